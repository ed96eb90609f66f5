//! One thread's unit of work: pack some lanes, multiply the panel, and add it back.

use super::number::{Number, Sum};
use super::panel::{QUAD, Rows, Turned, add_columns, add_rows, pack_columns, pack_rows};
use super::product::Matrix;
use super::route::Route;
use super::sweep::{Lists, Role, Sweep};
use crate::basis::{COLUMNS, ROWS};
use crate::matvec::numbers::Scope;
use crate::matvec::tables::{BLOCKED, Moving, Schedule, Strip, WorkUnit};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use deuteron_support::memory::Pages;
use pulp::{Simd, WithSimd};
use std::ops::Range;

/// Consecutive lane spectators of a pass.
pub(super) struct Batch {
    pub pass: usize,
    pub lanes: Range<usize>,
}

/// What the threads of one work unit share.
pub(super) struct Task<'a, 'y, T> {
    pub schedule: &'a Schedule,
    pub unit: &'a WorkUnit,
    pub routes: &'a [Route],
    pub jumps: [&'a [u32]; 2],
    /// The jumps of the lines that move both sides. Their signs depend on the class of symmetry.
    pub two_sided_jumps: &'a [u32],
    pub scope: Scope,
    pub matrix: &'a Matrix,
    pub x: &'a [T],
    pub y: Rows<'y, T>,
}

/// What one thread keeps from batch to batch.
pub(super) struct Scratch {
    source: Pages,
    /// All zero between batches.
    target: Pages,
    turned: Box<Turned>,
    /// Per strip, the jump of each lane.
    lane_jumps: Vec<u32>,
    roles: Vec<Role>,
    lists: Lists,
}

impl Scratch {
    /// Scratch for panels of this many numbers.
    pub fn new(numbers: usize) -> Option<Self> {
        Some(Self {
            source: Pages::zeros(8 * numbers)?,
            target: Pages::zeros(8 * numbers)?,
            turned: Box::default(),
            lane_jumps: vec![],
            roles: vec![],
            lists: Lists::default(),
        })
    }
}

pub(super) struct Work<'a, 'y, T> {
    pub batch: &'a Batch,
    pub task: &'a Task<'a, 'y, T>,
    pub scratch: &'a mut Scratch,
}

impl<T: Number> WithSimd for Work<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { batch: Batch { pass: index, lanes }, task, scratch } = self;
        let Task { schedule, unit, scope, matrix, x, y, .. } = task;
        let route = &task.routes[*index];
        let Scratch { source, target, turned, lane_jumps, roles, lists } = scratch;
        let pass = &schedule.passes[*index];
        let starts = &route.shape.starts;
        let [lane_side, swept_side] = pass.sides();
        let width = lanes.len().next_multiple_of(QUAD.max(S::F64_LANES));
        let size = starts[pass.strips.len()] * width;
        let [source, target] =
            [source, target].map(|panel| cast_slice_mut::<_, T::Sum>(&mut panel[..8 * size]));
        let stored = matrix.stored[*index].as_ref();

        // Neighbouring spectators share their high modes, so many strips are blocked for the whole batch,
        // and their pairs drop out.
        let lane_slots = &schedule.spectators[lane_side][pass.lines].slots;
        let slots = lane_slots.len();
        let jumps = if pass.moving == Moving::Both { task.two_sided_jumps } else { task.jumps[lane_side] };
        let jumps = &jumps[unit.lines[*index].jumps..][lanes.start * slots..lanes.end * slots];
        lane_jumps.clear();
        lane_jumps.resize(pass.strips.len() * width, BLOCKED);
        roles.clear();
        for ((strip, &distance), lane_jumps) in
            pass.strips.iter().zip(&route.distances).zip(lane_jumps.chunks_exact_mut(width))
        {
            let mut all = BLOCKED;
            for (lane, jump) in lane_jumps[..lanes.len()].iter_mut().enumerate() {
                *jump = jumps[lane * slots + strip.slot];
                all &= *jump;
            }
            roles.push(match all {
                BLOCKED => Role::Blocked,
                _ if distance > scope.window => Role::Input,
                _ => Role::InputAndOutput,
            });
        }
        if !roles.contains(&Role::InputAndOutput) {
            return;
        }
        // The jumps have the signs of the first half. At an image, the other signature has the opposite one.
        let factor = |strip: &Strip| {
            T::Sum::of([1.0, if scope.is_mixed() && lane_slots[strip.slot].rotated { -1.0 } else { 1.0 }])
        };
        for (number, (strip, lane_jumps)) in
            pass.strips.iter().zip(lane_jumps.chunks_exact(width)).enumerate()
        {
            let sector = &unit.sectors[strip.sector];
            let panel = &mut source[starts[number] * width..starts[number + 1] * width];
            let x = &x[sector.offset..];
            let columns = sector.shape[COLUMNS];
            match (roles[number] != Role::Blocked, lane_side) {
                (true, ROWS) => pack_rows(simd, x, columns, lane_jumps, factor(strip), panel),
                (true, _) => pack_columns(&x[lanes.start..], columns, lanes.len(), width, panel),
                (false, _) if stored.is_some() => panel.fill(Zeroable::zeroed()),
                (false, _) => {}
            }
        }

        let registers = width / S::F64_LANES;
        match stored {
            Some(stored) => simd.vectorize(stored.product::<T::Sum>(
                registers,
                cast_slice(source),
                cast_slice_mut(target),
            )),
            None => simd.vectorize(Sweep {
                pass,
                route,
                classes: &schedule.spectators[swept_side],
                jumps: task.jumps[swept_side],
                blocks: cast_slice::<_, T::Sum>(&matrix.blocks.uncoupled),
                roles,
                lists,
                registers,
                source: cast_slice(source),
                target: cast_slice_mut(target),
            }),
        }

        for (number, (strip, lane_jumps)) in
            pass.strips.iter().zip(lane_jumps.chunks_exact(width)).enumerate()
        {
            let panel = &mut target[starts[number] * width..starts[number + 1] * width];
            match (roles[number] == Role::InputAndOutput, lane_side) {
                (true, ROWS) => add_rows(simd, y, strip.sector, lane_jumps, factor(strip), panel, turned),
                (true, _) => add_columns(y, strip.sector, lanes.clone(), width, panel),
                (false, _) if stored.is_some() => panel.fill(Zeroable::zeroed()),
                (false, _) => {}
            }
        }
    }
}
