//! The only large tables: (spectator, steps) → (determinant, sign), for each side.

use super::{Moving, Schedule, Slot, Spectators, WorkUnit};
use crate::basis::{Basis, COLUMNS, Determinant, ROWS};
use deuteron_support::parallel;
use rustc_hash::FxHashMap;
use std::{cmp::Reverse, ops::Range};

/// The jump of a spectator that cannot take the steps. Any other jump is twice the index of the
/// determinant reached, plus 1 for a minus sign.
pub(crate) const BLOCKED: u32 = u32::MAX;

/// The tables of both sides: class by class, spectator by spectator, slot by slot.
pub(crate) struct Jumps {
    /// One per class of symmetry. That of odd J serves only the lines that move both sides, and ends with them.
    pub rows: Vec<Vec<u32>>,
    pub columns: Vec<u32>,
}

impl Jumps {
    /// `first_rows` are the jumps that the schedule has reserved room for.
    pub fn new(basis: &Basis, schedule: &Schedule, units: &[WorkUnit], first_rows: &[u32]) -> Self {
        let (mut even, columns) =
            rayon::join(|| of_side(basis, schedule, ROWS), || of_side(basis, schedule, COLUMNS));
        even[..first_rows.len()].copy_from_slice(first_rows);
        // For odd J an image has the opposite sign.
        let odd = basis.layout.folded.then(|| {
            let mut odd = even[..Self::two_sided_length(schedule, units)].to_vec();
            for (span, slots) in two_sided_lines(schedule, units) {
                let jumps = odd[span].iter_mut().zip(slots.iter().cycle());
                jumps.for_each(|(jump, slot)| *jump ^= u32::from(slot.rotated && *jump != BLOCKED));
            }
            odd
        });
        Self { rows: [even].into_iter().chain(odd).collect(), columns }
    }

    /// The length of the table of odd J.
    pub fn two_sided_length(schedule: &Schedule, units: &[WorkUnit]) -> usize {
        two_sided_lines(schedule, units).map(|(span, _)| span.end).max().unwrap_or(0)
    }
}

/// The jumps and the slots of all lines that move both sides.
fn two_sided_lines<'a>(
    schedule: &'a Schedule,
    units: &[WorkUnit],
) -> impl Iterator<Item = (Range<usize>, &'a [Slot])> {
    let passes = units.iter().flat_map(|unit| schedule.passes.iter().zip(&unit.lines));
    passes.filter(|(pass, lines)| pass.moving == Moving::Both && lines.count > 0).map(|(pass, lines)| {
        let slots = &schedule.spectators[ROWS][pass.lines].slots[..];
        (lines.jumps..lines.jumps + lines.count * slots.len(), slots)
    })
}

fn of_side(basis: &Basis, schedule: &Schedule, side: usize) -> Vec<u32> {
    let mut table = vec![0; schedule.jumps(side)];
    let mut classes = Vec::from_iter(&schedule.spectators[side]);
    classes.sort_by_key(|class| Reverse(class.offset));
    let mut rest = &mut table[..];
    let parts: Vec<_> =
        classes.into_iter().filter_map(|class| Some((class, rest.split_off_mut(class.offset..)?))).collect();
    let targets = Targets::new(basis, side);
    parallel::map(parts, |(class, part)| targets.fill(schedule, class, part));
    table
}

/// The determinants of one side that steps can reach.
pub(crate) struct Targets<'a> {
    basis: &'a Basis,
    side: usize,
    /// By the class that holds them, and whether as images: themselves, and the jumps to those images.
    classes: FxHashMap<(usize, bool), (Vec<Determinant>, Vec<u32>)>,
}

impl<'a> Targets<'a> {
    pub fn new(basis: &'a Basis, side: usize) -> Self {
        let graph = &basis.graphs[side];
        let of_class = |class: usize| {
            let image =
                basis.rotated_class(side, class).filter(|&image| basis.layout.folded && image != class);
            let images = image.map(|image| {
                ((class, true), (graph.determinants(image), basis.signature_jumps(side, image)))
            });
            images.into_iter().chain([((class, false), (graph.determinants(class), vec![]))])
        };
        Self {
            basis,
            side,
            classes: parallel::map(basis.classes(side), |class| Vec::from_iter(of_class(class)))
                .into_iter()
                .flatten()
                .collect(),
        }
    }

    /// Writes the jumps of one class of spectators.
    pub fn fill<'s>(&'s self, schedule: &Schedule, class: &'s Spectators, table: &mut [u32]) {
        let basis = self.basis;
        let spectators = &schedule.graphs[self.side];
        let elsewhere = basis.spec.total.size() - spectators.label(class.class).conserved.size();
        let walk = |slot: &'s Slot| {
            // A step on the second side also passes the spectators of the first.
            let passes_odd = basis.graphs[self.side].modes.start > 0 && (elsewhere % 2 != 0) != slot.odd;
            let (targets, images) = &self.classes[&(slot.reached, slot.rotated)];
            (Walk { slot, passed: passes_odd.into(), targets, index: 0 }, images)
        };
        let mut walks: Vec<_> = class.slots.iter().map(walk).collect();
        for (spectator, jumps) in
            spectators.determinants(class.class).into_iter().zip(table.chunks_exact_mut(walks.len()))
        {
            for (jump, (walk, images)) in jumps.iter_mut().zip(&mut walks) {
                let own = walk.jump(spectator);
                *jump = images.get(own as usize / 2).map_or(own, |image| image ^ (own % 2));
            }
        }
    }
}

/// Fixed steps keep determinants in order, so one forward walk finds every index.
struct Walk<'a> {
    slot: &'a Slot,
    /// The swaps of each step with the other side.
    passed: u32,
    targets: &'a [Determinant],
    index: usize,
}

impl Walk<'_> {
    fn jump(&mut self, spectator: Determinant) -> u32 {
        let mut reached = spectator;
        let mut swaps = 0;
        for (mode, adds) in self.slot.steps() {
            if spectator.has(mode) == adds {
                return BLOCKED;
            }
            swaps += spectator.below(mode) + self.passed;
            reached = reached.toggled(mode);
        }
        // Few spectators leave long gaps in a large class, so the strides double.
        let mut stride = 1;
        while self.targets.get(self.index + stride).is_some_and(|&target| target <= reached) {
            self.index += stride;
            stride *= 2;
        }
        let further = &self.targets[self.index + 1..self.targets.len().min(self.index + stride)];
        self.index += further.partition_point(|&target| target <= reached);
        debug_assert_eq!(self.targets[self.index], reached);
        2 * self.index as u32 + swaps % 2
    }
}
