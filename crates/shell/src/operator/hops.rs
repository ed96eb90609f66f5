//! The only large tables: (spectator, steps) → (determinant, sign), for each side.

use super::{Moving, Piece, Schedule, Slot, Spectators};
use crate::basis::{Basis, COLUMNS, Determinant, ROWS, occupied};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, ops::Range};

/// The hop of a spectator that cannot take the steps. Any other hop is twice the index of the
/// determinant reached, plus 1 for a minus sign.
pub(crate) const BLOCKED: u32 = u32::MAX;

/// ±1, from the lowest bit of a hop.
#[inline(always)]
pub(crate) fn sign(hop: u32) -> f64 {
    f64::from_bits(1f64.to_bits() | u64::from(hop) << 63)
}

/// The tables of both sides: class by class, spectator by spectator, slot by slot.
pub(crate) struct Hops {
    /// One per class of symmetry. That of odd J serves only the lanes that move both sides, and ends with them.
    pub rows: Vec<Vec<u32>>,
    pub columns: Vec<u32>,
}

impl Hops {
    /// `first_rows` are the hops that the schedule has reserved room for.
    pub fn new(basis: &Basis, schedule: &Schedule, pieces: &[Piece], first_rows: &[u32]) -> Self {
        let (mut even, columns) =
            rayon::join(|| of_side(basis, schedule, ROWS), || of_side(basis, schedule, COLUMNS));
        even[..first_rows.len()].copy_from_slice(first_rows);
        // For odd J an image has the opposite sign.
        let odd = basis.form.folded.then(|| {
            let mut odd = even[..Self::crossed_length(schedule, pieces)].to_vec();
            for (span, slots) in crossed_lanes(schedule, pieces) {
                let hops = odd[span].iter_mut().zip(slots.iter().cycle());
                hops.for_each(|(hop, slot)| *hop ^= u32::from(slot.mirrored && *hop != BLOCKED));
            }
            odd
        });
        Self { rows: [even].into_iter().chain(odd).collect(), columns }
    }

    /// The length of the table of odd J.
    pub fn crossed_length(schedule: &Schedule, pieces: &[Piece]) -> usize {
        crossed_lanes(schedule, pieces).map(|(span, _)| span.end).max().unwrap_or(0)
    }
}

/// The hops and the slots of all lanes that move both sides.
fn crossed_lanes<'a>(
    schedule: &'a Schedule,
    pieces: &[Piece],
) -> impl Iterator<Item = (Range<usize>, &'a [Slot])> {
    let passes = pieces.iter().flat_map(|piece| schedule.passes.iter().zip(&piece.lanes));
    passes.filter(|(pass, lanes)| pass.moving == Moving::Both && lanes.count > 0).map(|(pass, lanes)| {
        let slots = &schedule.spectators[ROWS][pass.lanes].slots[..];
        (lanes.hops..lanes.hops + lanes.count * slots.len(), slots)
    })
}

fn of_side(basis: &Basis, schedule: &Schedule, side: usize) -> Vec<u32> {
    let (mut table, mut classes) = (vec![0; schedule.hops(side)], Vec::from_iter(&schedule.spectators[side]));
    classes.sort_by_key(|class| Reverse(class.offset));
    let mut rest = &mut table[..];
    let parts: Vec<_> =
        classes.into_iter().filter_map(|class| Some((class, rest.split_off_mut(class.offset..)?))).collect();
    let targets = Targets::new(basis, side);
    parts.into_par_iter().with_max_len(1).for_each(|(class, part)| targets.fill(schedule, class, part));
    table
}

/// The determinants of one side that steps can reach.
pub(crate) struct Targets<'a> {
    basis: &'a Basis,
    side: usize,
    /// By the class that holds them, and whether as images: themselves, and the hops to those images.
    classes: FxHashMap<(usize, bool), (Vec<Determinant>, Vec<u32>)>,
}

impl<'a> Targets<'a> {
    pub fn new(basis: &'a Basis, side: usize) -> Self {
        let graph = &basis.graphs[side];
        let of_class = |class: usize| {
            let image =
                basis.mirrored_class(side, class).filter(|&image| basis.form.folded && image != class);
            let images = image
                .map(|image| ((class, true), (graph.determinants(image), basis.mirror_hops(side, image))));
            images.into_iter().chain([((class, false), (graph.determinants(class), vec![]))])
        };
        Self { basis, side, classes: basis.classes(side).into_par_iter().flat_map_iter(of_class).collect() }
    }

    /// Writes the hops of one class of spectators.
    pub fn fill(&self, schedule: &Schedule, class: &Spectators, table: &mut [u32]) {
        let (basis, spectators) = (self.basis, &schedule.graphs[self.side]);
        let elsewhere = basis.fock.total.size() - spectators.label(class.class).conserved.size();
        let walk = |slot: &Slot| {
            // A step in the second run also passes the spectators of the first.
            let passes_odd = basis.graphs[self.side].modes.start > 0 && (elsewhere % 2 != 0) != slot.odd;
            let (targets, images) = &self.classes[&(slot.reached, slot.mirrored)];
            (Walk::new(slot, passes_odd.into(), targets), images)
        };
        let mut walks: Vec<_> = class.slots.iter().map(walk).collect();
        for (spectator, hops) in
            spectators.determinants(class.class).into_iter().zip(table.chunks_exact_mut(walks.len()))
        {
            for (hop, (walk, images)) in hops.iter_mut().zip(&mut walks) {
                let own = walk.hop(spectator);
                *hop = images.get(own as usize / 2).map_or(own, |image| image ^ (own % 2));
            }
        }
    }
}

/// Fixed steps keep determinants in order, so one forward walk finds every index.
struct Walk<'a> {
    changed: Determinant,
    removed: Determinant,
    /// The modes that an odd number of the steps must pass.
    crossed: Determinant,
    constant_swaps: u32,
    targets: &'a [Determinant],
    index: usize,
}

impl<'a> Walk<'a> {
    fn new(slot: &Slot, passed: u32, targets: &'a [Determinant]) -> Self {
        let changed = slot.added | slot.removed;
        let crossed = occupied(changed).fold(0, |mask, bit| mask ^ ((1 << bit) - 1));
        let constant_swaps = passed * changed.count_ones();
        Self { changed, removed: slot.removed, crossed, constant_swaps, targets, index: 0 }
    }

    fn hop(&mut self, spectator: Determinant) -> u32 {
        if spectator & self.changed != self.removed {
            return BLOCKED;
        }
        while self.targets[self.index] < spectator ^ self.changed {
            self.index += 1;
        }
        2 * self.index as u32 + ((spectator & self.crossed).count_ones() + self.constant_swaps) % 2
    }
}
