//! Packing a batch of lanes into a panel, and adding the panel back.

use super::product::{REGISTERS, Task};
use super::sweep::{Line, Sweep, Wanted};
use crate::basis::{COLUMNS, ROWS, Sector, by_sector};
use crate::operator::{BLOCKED, Cell, sign};
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_krylov::{Pages, Real};
use pulp::Simd;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Panel entries added back at a time: few enough to stay in the L1 cache while each lane visits them.
const STRETCH_BYTES: usize = 16 << 10;

/// The result vector, a lock per row.
pub(super) struct Rows<'y, T>(Vec<Vec<Mutex<&'y mut [T]>>>);

impl<'y, T> Rows<'y, T> {
    pub fn new(sectors: &[Sector], y: &'y mut [T]) -> Self {
        Self(
            by_sector(sectors, y)
                .map(|(sector, values)| {
                    values.chunks_mut(sector.shape[COLUMNS].max(1)).map(Mutex::new).collect()
                })
                .collect(),
        )
    }

    fn lock(&self, sector: usize, row: usize) -> MutexGuard<'_, &'y mut [T]> {
        self.0[sector][row].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// One thread's panels.
pub(super) struct Scratch {
    pub source: Pages,
    /// All zero between batches.
    pub target: Pages,
}

/// Consecutive lane spectators of a pass.
pub(super) struct Batch {
    pub pass: usize,
    pub lanes: Range<usize>,
}

impl Batch {
    #[inline(always)]
    pub fn run<S: Simd, T: Real>(&self, simd: S, task: &Task<'_, '_, T>, scratch: &mut Scratch) {
        let (Task { piece, blocks, x, y, .. }, schedule) = (task, &task.blueprint.schedule);
        let (pass, route) = (&schedule.passes[self.pass], &task.routes[self.pass]);
        let starts = &route.shape.starts;
        let [lane_side, swept_side] = pass.sides();
        let depth = self.lanes.len().div_ceil(REGISTERS * S::F64_LANES);
        let width = depth * REGISTERS * S::F64_LANES;
        let size = starts[pass.strips.len()] * width;
        let (source, target) = (
            cast_slice_mut::<_, f64>(&mut scratch.source[..8 * size]),
            cast_slice_mut::<_, f64>(&mut scratch.target[..8 * size]),
        );

        let class = &schedule.spectators[lane_side][pass.lanes];
        let hops = &task.hops[lane_side][piece.lanes[self.pass].hops..];
        // Per strip, the hop of each lane. Neighbouring spectators share their high modes, so many
        // strips are blocked for the whole batch, and their pairs drop out.
        let mut lane_hops = vec![BLOCKED; pass.strips.len() * width];
        for (strip, strip_hops) in pass.strips.iter().zip(lane_hops.chunks_exact_mut(width)) {
            for (hop, lane) in strip_hops.iter_mut().zip(self.lanes.clone()) {
                *hop = hops[lane * class.slots.len() + strip.slot];
            }
        }
        let live: Vec<bool> =
            lane_hops.chunks_exact(width).map(|hops| hops.iter().any(|&hop| hop != BLOCKED)).collect();
        let live_strips = || {
            (0..live.len()).filter(|&strip| live[strip]).map(|strip| {
                (
                    pass.strips[strip].sector,
                    &lane_hops[strip * width..][..width],
                    starts[strip] * width..starts[strip + 1] * width,
                )
            })
        };

        for (index, hops, span) in live_strips() {
            let sector = &piece.sectors[index];
            let (x, columns) = (&x[sector.offset..], sector.shape[COLUMNS]);
            if lane_side == ROWS {
                pack_rows::<S, T>(x, columns, hops, cast_slice_mut(&mut source[span]));
            } else {
                for (row, entry) in source[span].chunks_exact_mut(width).enumerate() {
                    entry
                        .iter_mut()
                        .zip(&x[row * columns..][self.lanes.clone()])
                        .for_each(|(entry, &x)| *entry = x.into());
                    entry[self.lanes.len()..].fill(0.0);
                }
            }
        }

        let mut sweep = Sweep::new(simd, cast_slice(source), cast_slice_mut(target), depth);
        let wanted = |cell: &Cell| {
            let links = cell.links.iter().filter(|link| live[link.strip as usize]);
            links
                .map(|link| Wanted { pair: link.pair, slot: link.slot, start: starts[link.strip as usize] })
                .collect()
        };
        let wanted: Vec<Vec<Wanted>> = pass.cells.iter().map(wanted).collect();
        for (index, spectators) in &route.runs {
            let cell = &pass.cells[*index];
            let class = &schedule.spectators[swept_side][cell.swept];
            let slots = class.slots.len();
            let hops =
                &task.hops[swept_side][class.offset..][spectators.start * slots..spectators.end * slots];
            sweep.run(&blocks.0[cell.block..], cell.width, &wanted[*index], hops.chunks_exact(slots));
        }

        for (sector, hops, span) in live_strips() {
            if lane_side == ROWS {
                add_rows(y, sector, hops, &mut target[span]);
            } else {
                for (row, entry) in target[span].chunks_exact_mut(width).enumerate() {
                    y.lock(sector, row)[self.lanes.clone()]
                        .iter_mut()
                        .zip(&*entry)
                        .for_each(|(y, sum)| *y = T::rounded((*y).into() + sum));
                    entry.fill(0.0);
                }
            }
        }
    }
}

/// panel[column][lane] = ± x[row that the lane reaches][column], or 0 for a blocked lane.
#[inline(always)]
fn pack_rows<S: Simd, T: Real>(x: &[T], columns: usize, hops: &[u32], panel: &mut [Line<S>]) {
    /// Rows read together: as many as there are registers to hold their addresses.
    const TOGETHER: usize = 4;
    let together = TOGETHER.min(REGISTERS * S::F64_LANES);
    let panel = cast_slice_mut::<_, f64>(panel);
    let stretch = (STRETCH_BYTES / 8 / hops.len()).max(1);
    for (first, entries) in (0..).step_by(stretch).zip(panel.chunks_mut(stretch * hops.len())) {
        let length = entries.len() / hops.len();
        for (lane, group) in (0..).step_by(together).zip(hops.chunks_exact(together)) {
            let rows: [(&[T], f64); TOGETHER] = std::array::from_fn(|i| {
                let (row, factor) = match group[i % together] {
                    BLOCKED => (0, 0.0),
                    hop => (hop as usize / 2, sign(hop)),
                };
                (&x[row * columns + first..][..length], factor)
            });
            for column in 0..length {
                let values = rows.map(|(row, factor)| factor * row[column].into());
                entries[column * hops.len() + lane..][..together].copy_from_slice(&values[..together]);
            }
        }
    }
}

/// The transpose of [`pack_rows`], which also clears the panel.
#[inline(always)]
fn add_rows<T: Real>(y: &Rows<'_, T>, sector: usize, hops: &[u32], panel: &mut [f64]) {
    let stretch = (STRETCH_BYTES / 8 / hops.len()).max(1);
    for (first, entries) in (0..).step_by(stretch).zip(panel.chunks_mut(stretch * hops.len())) {
        for (lane, &hop) in hops.iter().enumerate().filter(|&(_, &hop)| hop != BLOCKED) {
            let (mut row, factor) = (y.lock(sector, hop as usize / 2), sign(hop));
            for (y, entry) in row[first..].iter_mut().zip(entries.chunks_exact(hops.len())) {
                *y = T::rounded((*y).into() + factor * entry[lane]);
            }
        }
        entries.fill(0.0);
    }
}
