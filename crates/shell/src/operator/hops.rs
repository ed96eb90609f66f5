//! The only large tables: (spectator, added modes) → (determinant, sign), for each side.

use super::Schedule;
use crate::basis::{Basis, Determinant, occupied};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The hop of a spectator that already holds an added mode. Any other hop is twice the index of the
/// determinant reached, plus 1 for a minus sign.
pub(crate) const BLOCKED: u32 = u32::MAX;

/// ±1, from the lowest bit of a hop.
#[inline(always)]
pub(crate) fn sign(hop: u32) -> f64 {
    f64::from_bits(1f64.to_bits() | u64::from(hop) << 63)
}

/// The hops of one side: class by class, spectator by spectator, slot by slot.
pub(crate) fn build_hops(basis: &Basis, schedule: &Schedule, side: usize) -> Vec<u32> {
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
        // A mode of the second run is also created past the spectators of the first.
        let other_side = basis.fock.total.size() - schedule.rank - graph.label(class.class).conserved.size();
        let passed = if graph.modes.start > 0 { other_side as u32 } else { 0 };
        let mut walks: Vec<_> =
            class.slots.iter().map(|&(bits, target)| Walk::new(bits, passed, &reached[&target])).collect();
        for (spectator, hops) in
            graph.determinants(class.class).into_iter().zip(piece.chunks_exact_mut(walks.len()))
        {
            for (hop, walk) in hops.iter_mut().zip(&mut walks) {
                *hop = walk.hop(spectator);
            }
        }
    });
    table
}

/// Adding fixed modes keeps determinants in order, so one forward walk finds every index.
struct Walk<'a> {
    added: Determinant,
    /// The modes that an odd number of the added ones must pass.
    crossed: Determinant,
    constant_swaps: u32,
    targets: &'a [Determinant],
    index: usize,
}

impl<'a> Walk<'a> {
    fn new(added: Determinant, passed: u32, targets: &'a [Determinant]) -> Self {
        let crossed = occupied(added).fold(0, |mask, bit| mask ^ ((1 << bit) - 1));
        Self { added, crossed, constant_swaps: passed * added.count_ones(), targets, index: 0 }
    }

    fn hop(&mut self, spectator: Determinant) -> u32 {
        if spectator & self.added != 0 {
            return BLOCKED;
        }
        while self.targets[self.index] < spectator | self.added {
            self.index += 1;
        }
        2 * self.index as u32 + ((spectator & self.crossed).count_ones() + self.constant_swaps) % 2
    }
}
