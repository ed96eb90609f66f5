//! The classes of determinants over a range of modes: the terms of the generating function
//! Π (1 + x^label(mode)), and the steps by which each term arose.

use super::determinant::{BIT_MODES, Determinant, MOST_LISTED};
use super::label::{Conserved, Label};
use super::narrow;
use super::spec::BasisSpec;
use crate::Error;
use rustc_hash::FxHashMap;
use std::ops::Range;

const MOST_CLASSES: usize = 1 << 20;

#[derive(Debug)]
struct Class {
    label: Label,
    count: u128,
    /// For each possible highest mode, ascending: its number in the side, and the class of what lies below it.
    steps: Vec<(u16, u32)>,
    /// The most modes that any of its determinants lists.
    listed: usize,
}

/// Class 0 holds the empty determinant.
#[derive(Debug)]
pub(crate) struct Graph {
    pub modes: Range<usize>,
    classes: Vec<Class>,
    by_label: FxHashMap<Label, usize>,
    by_conserved: FxHashMap<Conserved, Vec<usize>>,
}

impl Graph {
    /// A graph that can list its determinants.
    pub fn new(spec: &BasisSpec, modes: Range<usize>) -> Result<Self, Error> {
        Self::with_surpluses(spec, modes, &[Label::default()])
    }

    /// The same for the parts of a basis state plus any one of the `surpluses`.
    pub fn with_surpluses(spec: &BasisSpec, modes: Range<usize>, surpluses: &[Label]) -> Result<Self, Error> {
        Self::build(spec, modes, surpluses, true)
    }

    /// A graph that can only count them.
    pub fn counts(spec: &BasisSpec, modes: Range<usize>) -> Result<Self, Error> {
        Self::build(spec, modes, &[Label::default()], false)
    }

    fn build(
        spec: &BasisSpec,
        modes: Range<usize>,
        surpluses: &[Label],
        keep_steps: bool,
    ) -> Result<Self, Error> {
        let mut classes = vec![Class { label: Label::default(), count: 1, steps: vec![], listed: 0 }];
        let mut by_label = FxHashMap::from_iter([(Label::default(), 0)]);
        let is_possible =
            |label: Label| surpluses.iter().any(|&surplus| spec.can_complete(&(label + -surplus)));
        // Those that can take a further mode, with what they were before this one.
        let mut open = vec![];
        let most = surpluses.iter().map(|surplus| surplus.conserved).fold([0; 2], |most, surplus| {
            [0, 1]
                .map(|species| most[species].max(spec.total.particles[species] + surplus.particles[species]))
        });
        for (bit, mode) in
            spec.modes[modes.clone()].iter().enumerate().filter(|(_, mode)| is_possible(mode.label))
        {
            let species = mode.species.index();
            let all = classes.iter().enumerate();
            let all = all.filter(|(_, class)| class.label.conserved.particles[species] < most[species]);
            open.extend(all.map(|(index, class)| (index, class.count, class.listed)));
            for (below, count, listed) in open.drain(..) {
                let label = classes[below].label + mode.label;
                if !is_possible(label) {
                    continue;
                }
                let class = *by_label.entry(label).or_insert_with(|| {
                    classes.push(Class { label, count: 0, steps: vec![], listed: 0 });
                    classes.len() - 1
                });
                let class = &mut classes[class];
                class.count = class.count.saturating_add(count);
                if keep_steps {
                    class.steps.push((narrow(bit), narrow(below)));
                    class.listed = class.listed.max(listed + usize::from(bit >= BIT_MODES));
                    if class.listed > MOST_LISTED {
                        return Err(Error::past_limit(format!(
                            "over {MOST_LISTED} nucleons of a species can leave its lowest {BIT_MODES} states at once: \
                             truncate the basis"
                        )));
                    }
                }
            }
            if classes.len() > MOST_CLASSES {
                let reason = format!("the truncation splits the basis into more than {MOST_CLASSES} classes");
                return Err(Error::past_limit(format!("{reason}: use fewer or tighter bounds")));
            }
        }
        let mut by_conserved = FxHashMap::<_, Vec<_>>::default();
        for (index, class) in classes.iter().enumerate() {
            by_conserved.entry(class.label.conserved).or_default().push(index);
        }
        Ok(Self { modes, classes, by_label, by_conserved })
    }

    /// Every class, in the order of the labels.
    pub fn classes(&self) -> impl Iterator<Item = usize> + use<> {
        let mut order: Vec<usize> = (0..self.classes.len()).collect();
        order.sort_by_key(|&class| self.classes[class].label);
        order.into_iter()
    }

    pub fn label(&self, class: usize) -> Label {
        self.classes[class].label
    }

    pub fn count(&self, class: usize) -> u128 {
        self.classes[class].count
    }

    /// The count of a class of a basis, which has been checked to be small.
    pub fn len(&self, class: usize) -> usize {
        usize::try_from(self.count(class)).unwrap_or(usize::MAX)
    }

    pub fn find(&self, label: &Label) -> Option<usize> {
        self.by_label.get(label).copied()
    }

    pub fn with_conserved(&self, conserved: Conserved) -> impl Iterator<Item = usize> {
        self.by_conserved.get(&conserved).into_iter().flatten().copied()
    }

    /// The determinants of a class, ascending. Every branch of the walk ends in one.
    pub fn determinants(&self, class: usize) -> Vec<Determinant> {
        let mut found = Vec::with_capacity(self.len(class));
        self.walk(class, u16::MAX, Determinant::default(), &mut found);
        found
    }

    fn walk(&self, class: usize, limit: u16, above: Determinant, found: &mut Vec<Determinant>) {
        if class == 0 {
            found.push(above);
        }
        for &(bit, below) in self.classes[class].steps.iter().take_while(|step| step.0 < limit) {
            self.walk(below as usize, bit, above.toggled(bit.into()), found);
        }
    }
}
