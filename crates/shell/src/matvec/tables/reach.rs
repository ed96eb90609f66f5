//! Which pairs of a channel take some spectators into the basis.

use super::channels::{Channel, Pair};
use super::schedule::{Moving, Slot};
use crate::basis::{Basis, COLUMNS, Label, ROWS, narrow};
use std::collections::BTreeMap;

/// A pair that leads to a sector, or to its image.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub pair: usize,
    pub sector: usize,
    pub rotated: bool,
}

/// Pairs that add the same to each side lead to the same sector.
type Alike = BTreeMap<[Label; 2], Vec<usize>>;

pub(super) struct Reach<'a> {
    basis: &'a Basis,
    channel: &'a Channel,
    /// Of each pair, its steps on each side.
    pub slots: Vec<[Slot; 2]>,
    /// By what they add to both sides together, with whether any of them excites.
    by_sum: BTreeMap<Label, (bool, Alike)>,
}

impl<'a> Reach<'a> {
    pub fn new(basis: &'a Basis, channel: &'a Channel) -> Self {
        let mut reach = Self { basis, channel, slots: vec![], by_sum: BTreeMap::new() };
        for (index, pair) in channel.pairs.iter().enumerate() {
            let [rows, columns] = [ROWS, COLUMNS].map(|side| part(basis, pair, side));
            reach.slots.push([rows.0, columns.0]);
            let (excites, alike) = reach.by_sum.entry(rows.1 + columns.1).or_default();
            *excites |= pair.excites;
            alike.entry([rows.1, columns.1]).or_default().push(index);
        }
        reach
    }

    pub fn moving(&self) -> Moving {
        match [ROWS, COLUMNS].map(|side| self.slots.iter().any(|slots| slots[side].steps().next().is_some()))
        {
            [true, true] => Moving::Both,
            [true, false] => Moving::Rows,
            [false, _] => Moving::Columns,
        }
    }

    /// Those for spectators with these labels, unless none excites. They rise in their higher mode, and then the lower.
    pub fn open_pairs(&self, labels: [Label; 2]) -> Option<Vec<Reached>> {
        let Self { basis, channel, .. } = self;
        let both = labels[ROWS] + labels[COLUMNS];
        let fitting = self.by_sum.iter().filter(|&(&sum, _)| basis.spec.can_complete(&(both + sum)));
        fitting.clone().find(|(_, (excites, _))| *excites)?;
        let mut open = vec![];
        for (added, pairs) in fitting.flat_map(|(_, (_, alike))| alike) {
            let reached = |side: usize| basis.graphs[side].find(&(labels[side] + added[side]));
            let holder = || basis.holder([reached(ROWS)?, reached(COLUMNS)?]);
            if let Some((sector, rotated)) = holder() {
                open.extend(pairs.iter().map(|&pair| Reached { pair, sector, rotated }));
            }
        }
        match channel.is_broad {
            true => open.sort_by_cached_key(|open| {
                channel.pairs[open.pair].modes().into_iter().rfold(0, |key, mode| key << 16 | mode)
            }),
            false => open.sort_unstable_by_key(|open| open.pair),
        }
        open.iter().any(|open| channel.pairs[open.pair].excites).then_some(open)
    }
}

/// The steps of a pair that lie on one side, and what they add to a label.
fn part(basis: &Basis, pair: &Pair, side: usize) -> (Slot, Label) {
    let modes = &basis.graphs[side].modes;
    let mut slot = Slot { odd: pair.steps.len() % 2 == 1, ..Slot::default() };
    let mut label = Label::default();
    for (place, step) in pair.steps.iter().filter(|step| modes.contains(&step.mode)).enumerate() {
        slot.steps[place] = Some((narrow(step.mode - modes.start), step.adds));
        label = label + step.label(&basis.spec);
    }
    (slot, label)
}
