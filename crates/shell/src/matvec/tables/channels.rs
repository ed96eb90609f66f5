//! Pairs of steps sorted by what they conserve, and the dense block V between the pairs of each channel.

use super::uncoupled::orbits_of;
use super::{NormalOrdered, Vacuum, is_all_two_body};
use crate::basis::{BasisSpec, Conserved, Label};
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// b† or b of one mode, on the way from spectators to a basis state.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Step {
    pub mode: usize,
    pub adds: bool,
}

/// A product of steps, in ascending order of their modes. There are two, except for the constant and the
/// one-body part of an operator where these cannot join the two-body part.
#[derive(Debug)]
pub(crate) struct Pair {
    pub steps: Vec<Step>,
    /// Whether every step leads away from the vacuum. V is zero between two pairs that do not, because
    /// those terms are in other channels.
    pub excites: bool,
}

#[derive(Debug)]
pub(crate) struct Channel {
    pub conserved: Conserved,
    pub pairs: Vec<Pair>,
    /// Whether V may be applied [coupled to J](super::broad). Its pairs then go by rising quanta, and by their orbits.
    pub is_broad: bool,
}

#[derive(Debug)]
pub(crate) struct Channels {
    pub vacuum: Vacuum,
    pub list: Vec<Channel>,
}

impl Step {
    pub fn label(self, spec: &BasisSpec) -> Label {
        if self.adds { spec.modes[self.mode].label } else { -spec.modes[self.mode].label }
    }
}

impl Pair {
    /// Those of its two steps.
    pub fn modes(&self) -> [usize; 2] {
        [self.steps[0].mode, self.steps[1].mode]
    }

    pub fn quanta(&self, spec: &BasisSpec) -> u32 {
        self.steps.iter().map(|step| spec.modes[step.mode].quanta).sum()
    }
}

impl Channels {
    /// Terms that excite three or four times are split so that one side adds twice or removes twice. A channel with
    /// more than `broad` pairs is broad, if these add two nucleons to whole orbits.
    pub fn new(spec: &BasisSpec, vacuum: Vacuum, broad: usize) -> Self {
        let excites = |step: &Step| step.adds != vacuum.filled[step.mode];
        let modes = (0..spec.modes.len()).filter(|&mode| vacuum.filled[mode] || spec.can_occupy(mode));
        let steps = Vec::from_iter(modes.flat_map(|mode| [true, false].map(|adds| Step { mode, adds })));
        let mut by_kind = BTreeMap::<_, Vec<_>>::new();
        let mut enter = |steps: &[Step]| {
            let add = |sum: Label, step: &Step| sum + step.label(spec);
            if spec.can_complete(&steps.iter().filter(|step| step.adds).fold(Label::default(), add)) {
                let kind = (steps.len(), steps.iter().fold(Label::default(), add).conserved);
                let pair = Pair { excites: steps.iter().all(excites), steps: steps.to_vec() };
                by_kind.entry(kind).or_default().push(pair);
            }
        };
        for &second in &steps {
            for &first in steps.iter().take_while(|first| first.mode < second.mode) {
                let is_term = match (first.adds, second.adds) {
                    (true, true) => true,
                    (false, false) => excites(&first) || excites(&second),
                    _ => excites(&first) && excites(&second),
                };
                if is_term {
                    enter(&[first, second]);
                }
            }
        }
        if !is_all_two_body(spec, &vacuum) {
            steps.iter().filter(|step| step.adds || excites(step)).for_each(|&step| enter(&[step]));
            enter(&[]);
        }

        let mut of_orbit = FxHashMap::default();
        let mut fillings = spec.modes.iter().zip(&vacuum.filled);
        let has_whole_orbits =
            fillings.all(|(mode, filled)| *of_orbit.entry(mode.orbit).or_insert(filled) == filled);
        let adds_nucleons = |pair: &Pair| {
            pair.steps.len() == 2 && pair.steps.iter().all(|step| step.adds && !spec.modes[step.mode].hole)
        };
        let mut list = vec![];
        for ((_, conserved), mut pairs) in by_kind {
            if pairs.iter().any(|pair| pair.excites) {
                let is_broad = has_whole_orbits && pairs.len() > broad && pairs.iter().all(adds_nucleons);
                if is_broad {
                    pairs
                        .sort_by_cached_key(|pair| (pair.quanta(spec), orbits_of(&spec.modes, pair.modes())));
                }
                list.push(Channel { conserved, pairs, is_broad });
            }
        }
        Self { vacuum, list }
    }
}

impl NormalOrdered<'_> {
    /// The operator is Σ V(P, Q) P Q† over the pairs of each channel.
    pub fn between(&self, left: &Pair, right: &Pair) -> f64 {
        // A mixed pair as ± b†(added) b(removed).
        let mixed = |a: Step, b: Step| if a.adds { (a.mode, b.mode, 1.0) } else { (b.mode, a.mode, -1.0) };
        match (&left.steps[..], &right.steps[..]) {
            _ if !left.excites && !right.excites => 0.0,
            (&[i, j], &[k, l]) if i.adds == j.adds => self.two_body([i.mode, j.mode], [k.mode, l.mode]),
            (&[i, j], &[k, l]) => {
                let (p, c, first) = mixed(i, j);
                let (q, d, second) = mixed(k, l);
                -first * second * self.two_body([p, d], [q, c])
            }
            (&[i], &[k]) => self.one_body(i.mode, k.mode) * if i.adds { 1.0 } else { -1.0 },
            _ => self.constant,
        }
    }
}
