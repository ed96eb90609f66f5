//! Tables and launches of `kernels/rounds.cu`, which takes over from `one_sided` where a pass has so many
//! lines that a plan for its spectators pays.
//!
//! In the order of their bits, neighbouring spectators reach the same determinants. Summing these in shared
//! memory leaves a third of the atomics in ⁵⁶Ni.

use super::crossed::even_parts;
use super::one_sided::{Band, REPACK_TILE};
use super::round_plan::{Open, Task, plan};
use crate::basis::ROWS;
use crate::engine::Blueprint;
use crate::operator::{BLOCKED, Hops, Moving, Pass};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Grid, Kernel, Program, Result, Stream, View};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// Of a band.
pub(super) const LINES: usize = 64;
const WARPS: usize = 12;
/// Tests are small, so their limits are too.
const FEWEST_LINES: usize = if cfg!(test) { 8 } else { 1024 };
const SPECTATORS_PER_BLOCK: usize = if cfg!(test) { 100 } else { 1000 };
/// More would take too much from the L1 cache, and with less than a third a plan saves little.
const SLOTS: usize = if cfg!(test) { 15 } else { 300 };
/// A panel with more rows would not stay in the L2 cache.
const MOST_ROWS: usize = 1 << 16;
/// Of V, in shared memory.
const MOST_ELEMENTS: usize = 5 << 10;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct HeldBlock {
    from: u32,
    to: u32,
    length: u32,
}

/// A pass that may go in rounds.
struct Candidate<'a> {
    number: usize,
    pass: &'a Pass,
    /// The first row of each strip in the panel.
    strip_starts: Vec<usize>,
    /// By their start among all blocks.
    held: BTreeMap<usize, HeldBlock>,
    elements: usize,
    /// A plan with more tasks is dropped: its spectators have too many pairs, or too many in common.
    most_tasks: usize,
}

struct Plan {
    /// Of each block, and then their number.
    first_rounds: Buffer<u32>,
    tasks: Buffer<Task>,
    held: Buffer<HeldBlock>,
    elements: usize,
    slots: usize,
}

pub(super) struct Rounds {
    kernel: Kernel,
    /// By pass.
    plans: BTreeMap<usize, Plan>,
}

impl<'a> Candidate<'a> {
    fn all(blueprint: &'a Blueprint) -> impl Iterator<Item = Self> {
        (0..blueprint.schedule.passes.len()).filter_map(|number| Self::new(blueprint, number))
    }

    fn new(blueprint: &'a Blueprint, number: usize) -> Option<Self> {
        let pass = &blueprint.schedule.passes[number];
        let lines: usize = blueprint.pieces.iter().map(|piece| piece.lanes[number].count).sum();
        if pass.moving == Moving::Both || lines < FEWEST_LINES {
            return None;
        }
        let (side, mut rows, mut strip_starts) = (pass.sides()[1], 0, vec![]);
        for strip in &pass.strips {
            strip_starts.push(rows);
            rows += blueprint.basis.sectors[strip.sector].shape[side].next_multiple_of(REPACK_TILE);
        }
        let (mut held, mut elements, mut spectators) = (BTreeMap::new(), 0, 0);
        for cell in &pass.cells {
            held.entry(cell.block).or_insert_with(|| {
                let [from, to, length] = [cell.block, elements, cell.width.pow(2)].map(|size| size as u32);
                elements += cell.width.pow(2);
                HeldBlock { from, to, length }
            });
            spectators += blueprint.schedule.spectators[side][cell.swept].count;
        }
        let most_tasks = spectators + spectators / 2 + 64 * WARPS;
        (rows <= MOST_ROWS && elements <= MOST_ELEMENTS).then_some(Self {
            number,
            pass,
            strip_starts,
            held,
            elements,
            most_tasks,
        })
    }

    /// The tasks of each block.
    fn plan(&self, blueprint: &Blueprint, hops: &Hops, slots: usize) -> Vec<Vec<Task>> {
        let (schedule, side) = (&blueprint.schedule, self.pass.sides()[1]);
        let hops = if side == ROWS { &hops.rows[0] } else { &hops.columns };
        let mut spectators = vec![];
        for cell in &self.pass.cells {
            let class = &schedule.spectators[side][cell.swept];
            let determinants = schedule.graphs[side].determinants(class.class).into_iter();
            let hops = hops[class.offset..].chunks(class.slots.len());
            spectators.extend(determinants.zip(hops).map(|(bits, hops)| (bits, cell, hops)));
        }
        spectators.sort_by_key(|&(bits, ..)| bits);

        let block = |range: std::ops::Range<usize>| {
            let (mut open, mut ends) = (vec![], vec![0]);
            for &(_, cell, hops) in &spectators[range] {
                let first = self.held[&cell.block].to as usize;
                let links = cell.links.iter().map(|link| (link, hops[link.slot as usize]));
                open.extend(links.filter(|&(_, hop)| hop != BLOCKED).map(|(link, hop)| Open {
                    row: self.strip_starts[link.strip as usize] as u32 + hop / 2,
                    pair: link.pair as u8,
                    elements: (first + link.pair as usize * cell.width) as u16,
                    negative: hop % 2 == 1,
                }));
                ends.push(open.len());
            }
            plan(&ends.windows(2).map(|ends| &open[ends[0]..ends[1]]).collect::<Vec<_>>(), WARPS, slots)
        };
        let ranges: Vec<_> = even_parts(spectators.len(), SPECTATORS_PER_BLOCK).collect();
        ranges.into_par_iter().map(block).filter(|tasks| !tasks.is_empty()).collect()
    }
}

impl Rounds {
    /// The passes that may go in rounds, and the most bytes that each plan can take.
    pub fn candidates(blueprint: &Blueprint) -> BTreeMap<usize, u128> {
        Candidate::all(blueprint)
            .map(|pass| (pass.number, (pass.most_tasks * size_of::<Task>()) as u128))
            .collect()
    }

    pub fn program() -> Program {
        super::program("rounds.cu", include_str!("../../kernels/rounds.cu"), Precision::Double)
            .constant("WARPS", WARPS as i32)
            .constant("LINES", LINES as i32)
            .kernel("rounds")
    }

    /// None if no pass suits.
    pub fn new(stream: &Stream, blueprint: &Blueprint, hops: &Hops) -> Result<Option<Self>> {
        let (mut plans, room) = (BTreeMap::new(), stream.device().info().shared_memory_per_block / 8);
        for candidate in Candidate::all(blueprint) {
            let slots = (room.saturating_sub(candidate.elements) / LINES).min(SLOTS);
            if slots < SLOTS / 3 {
                continue;
            }
            let blocks = candidate.plan(blueprint, hops, slots);
            let tasks = blocks.concat();
            if tasks.is_empty() || tasks.len() > candidate.most_tasks {
                continue;
            }
            let mut first_rounds = vec![0];
            for block in &blocks {
                first_rounds.push(first_rounds[first_rounds.len() - 1] + (block.len() / WARPS) as u32);
            }
            let plan = Plan {
                first_rounds: stream.buffer_from(&first_rounds)?,
                tasks: stream.buffer_from(&tasks)?,
                held: stream.buffer_from(&candidate.held.into_values().collect::<Vec<_>>())?,
                elements: candidate.elements,
                slots,
            };
            plans.insert(candidate.number, plan);
        }
        if plans.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self { kernel: stream.device().load(&Self::program())?.kernel("rounds")?, plans }))
    }

    pub fn has(&self, pass: usize) -> bool {
        self.plans.contains_key(&pass)
    }

    /// Adds the terms of a pass, from the source panels of these bands to their target panels.
    pub fn add(
        &self,
        stream: &Stream,
        pass: usize,
        bands: View<'_, Band>,
        blocks: &Buffer<f64>,
        source: &Buffer<f64>,
        target: &Buffer<f64>,
    ) -> Result<()> {
        let Plan { first_rounds, tasks, held, elements, slots } = &self.plans[&pass];
        let grid = Grid::new_3d([first_rounds.len() - 1, bands.len(), 1], [32 * WARPS, 1, 1]);
        stream.launch(
            &self.kernel,
            grid.shared_bytes(8 * (slots * LINES + elements)),
            &[
                &bands,
                first_rounds,
                tasks,
                held,
                &(held.len() as u32),
                &(*slots as u32),
                blocks,
                source,
                target,
            ],
        )
    }
}
