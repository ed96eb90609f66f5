//! The only large tables: (spectator, steps) → (determinant, sign), for each side.

use super::{Schedule, Slot};
use crate::basis::{Basis, COLUMNS, Determinant, ROWS, occupied};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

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
    /// One per class of symmetry. They differ only in signs, and only in passes that move both sides.
    pub rows: Vec<Vec<u32>>,
    pub columns: Vec<u32>,
}

impl Hops {
    pub fn new(basis: &Basis, schedule: &Schedule) -> Self {
        let (rows, columns) =
            rayon::join(|| of_side(basis, schedule, ROWS), || of_side(basis, schedule, COLUMNS));
        Self { rows: vec![rows], columns }
    }
}

fn of_side(basis: &Basis, schedule: &Schedule, side: usize) -> Vec<u32> {
    let graph = &basis.graphs[side];
    let reached: FxHashMap<usize, Vec<Determinant>> =
        basis.classes(side).into_par_iter().map(|class| (class, graph.determinants(class))).collect();
    let mut table = vec![BLOCKED; schedule.hops(side)];
    let mut rest = &mut table[..];
    let mut pieces = vec![];
    for class in &schedule.spectators[side] {
        pieces.extend(rest.split_off_mut(..class.count * class.slots.len()).map(|piece| (class, piece)));
    }

    pieces.into_par_iter().with_max_len(1).for_each(|(class, piece)| {
        let spectators = &schedule.graphs[side];
        let elsewhere = basis.fock.total.size() - spectators.label(class.class).conserved.size();
        let walk = |slot: &Slot| {
            // A step in the second run also passes the spectators of the first.
            let passes_odd = graph.modes.start > 0 && (elsewhere % 2 != 0) != slot.odd;
            Walk::new(slot, passes_odd.into(), &reached[&slot.reached])
        };
        let mut walks: Vec<_> = class.slots.iter().map(walk).collect();
        for (spectator, hops) in
            spectators.determinants(class.class).into_iter().zip(piece.chunks_exact_mut(walks.len()))
        {
            for (hop, walk) in hops.iter_mut().zip(&mut walks) {
                *hop = walk.hop(spectator);
            }
        }
    });
    table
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
