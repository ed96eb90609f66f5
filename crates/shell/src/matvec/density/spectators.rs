//! The spectators of one side, and the tables of where the halves of terms take them in two bases.

use super::{BLOCKED, FINAL, INITIAL};
use crate::Result;
use crate::basis::{Basis, Determinant, Graph, Label};
use crate::matvec::term::{Step, Term, follow};
use deuteron_support::parallel;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// Spectators that any steps take to one class of each basis.
pub(super) struct Class {
    /// In the final and in the initial basis.
    pub labels: [Label; 2],
    /// In nucleons.
    pub determinants: Vec<Determinant>,
}

/// The jumps of one class of spectators, by some steps, into one basis.
struct Table {
    class: usize,
    end: usize,
    steps: usize,
}

pub(super) struct Spectators {
    side: usize,
    graph: Graph,
    pub classes: Vec<Class>,
    by_label: FxHashMap<Label, Range<usize>>,
    steps: Vec<Vec<Step>>,
    step_numbers: FxHashMap<Vec<Step>, usize>,
    tables: Vec<Table>,
    starts: FxHashMap<[usize; 3], usize>,
    /// The jumps in all tables.
    pub jumps: usize,
}

/// What the factors of a term that lie on one side add to the label of a determinant.
pub(super) fn change(basis: &Basis, side: usize, term: Term) -> Label {
    let own = term.factors().iter().filter(|factor| basis.graphs[side].modes.contains(&factor.mode.into()));
    own.fold(Label::default(), |sum, factor| {
        let mode = &basis.spec.modes[usize::from(factor.mode)];
        sum + if factor.fills == mode.hole { -mode.label } else { mode.label }
    })
}

impl Spectators {
    /// They are states of the initial basis with at most two quasiparticles more, in modes that `may_gain`.
    pub fn new(initial: &Basis, side: usize, may_gain: &[bool]) -> Result<Self> {
        let modes = initial.graphs[side].modes.clone();
        let gains = modes.clone().filter(|&mode| may_gain[mode]);
        let mut kinds = Vec::from_iter(gains.map(|mode| initial.spec.modes[mode].label.bounded()));
        kinds.push(Label::default());
        kinds.sort_unstable();
        kinds.dedup();
        let surpluses = (0..kinds.len()).flat_map(|a| (0..=a).map(move |b| [a, b]));
        let surpluses = Vec::from_iter(surpluses.map(|[a, b]| kinds[a] + kinds[b]));
        Ok(Self {
            side,
            graph: Graph::with_surpluses(&initial.spec, modes, &surpluses)?,
            classes: vec![],
            by_label: FxHashMap::default(),
            steps: vec![],
            step_numbers: FxHashMap::default(),
            tables: vec![],
            starts: FxHashMap::default(),
            jumps: 0,
        })
    }

    /// The classes that have this label in the initial basis. The other may have other bounds, which divide them.
    pub fn with_label(&mut self, bases: [&Basis; 2], label: Label) -> Range<usize> {
        if let Some(known) = self.by_label.get(&label) {
            return known.clone();
        }
        let holes = bases.map(|basis| basis.holes(self.side));
        let modes = &bases[FINAL].spec.modes[self.graph.modes.clone()];
        let mut divided = BTreeMap::<Label, Vec<Determinant>>::new();
        // Neighbours differ in few modes, so each label follows from the last.
        let sum = |has: Determinant, lacks| {
            has.without(lacks).fold(Label::default(), |sum, bit| sum + modes[bit].label)
        };
        let (mut last, mut other) = (Determinant::default(), Label::default());
        for bits in self.graph.find(&label).map(|class| self.graph.determinants(class)).unwrap_or_default() {
            let nucleons = bits ^ holes[INITIAL];
            let own = nucleons ^ holes[FINAL];
            other = other + sum(own, last) + -sum(last, own);
            last = own;
            divided.entry(other).or_default().push(nucleons);
        }
        let first = self.classes.len();
        self.classes.extend(
            divided.into_iter().map(|(other, determinants)| Class { labels: [other, label], determinants }),
        );
        self.by_label.insert(label, first..self.classes.len());
        first..self.classes.len()
    }

    /// The number of a term's steps on this side.
    pub fn number_steps(&mut self, basis: &Basis, term: Term) -> usize {
        *self.step_numbers.entry(term.steps(basis, self.side)).or_insert_with_key(|steps| {
            self.steps.push(steps.clone());
            self.steps.len() - 1
        })
    }

    /// Where the jumps of a class start, by these steps and into the basis at this end.
    pub fn table(&mut self, class: usize, end: usize, steps: usize) -> usize {
        *self.starts.entry([class, end, steps]).or_insert_with(|| {
            self.tables.push(Table { class, end, steps });
            self.jumps += self.classes[class].determinants.len();
            self.jumps - self.classes[class].determinants.len()
        })
    }

    /// All tables, end to end.
    pub fn tabulate(&self, bases: [&Basis; 2]) -> Vec<u32> {
        let listings = bases.map(|basis| &basis.listings()[self.side]);
        let mut jumps = vec![BLOCKED; self.jumps];
        let mut rest = &mut jumps[..];
        let length = |table: &Table| self.classes[table.class].determinants.len();
        let parts =
            self.tables.iter().filter_map(|table| Some((table, rest.split_off_mut(..length(table))?)));
        parallel::map(parts, |(&Table { class, end, steps }, jumps)| {
            let mut reached: &[Determinant] = &[];
            let holes = bases[end].holes(self.side);
            let mut index = 0;
            for (jump, &spectator) in jumps.iter_mut().zip(&self.classes[class].determinants) {
                let Some((nucleons, swaps)) = follow(&self.steps[steps], spectator) else { continue };
                // Fixed steps keep determinants in order, so the next is seldom far.
                let ahead = &reached[index..reached.len().min(index + 4)];
                match ahead.iter().position(|&other| other == nucleons) {
                    Some(distance) => index += distance,
                    None if reached.is_empty() => {
                        let Some([class, place]) = listings[end].place(nucleons) else { continue };
                        (reached, index) = (&listings[end].determinants[&class], place);
                    }
                    None => index = reached.partition_point(|&other| other ^ holes < nucleons ^ holes),
                }
                *jump = 4 * index as u32 + swaps % 2;
            }
        });
        jumps
    }
}
