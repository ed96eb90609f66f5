//! Tables and launches of `kernels/one_sided_planned.cu`, which takes over from `one_sided` where a pass has so many
//! lines that a plan for its spectators pays.
//!
//! In the order of their bits, neighbouring spectators reach the same determinants. Summing these in shared
//! memory leaves a third of the atomics in ⁵⁶Ni.

use super::kernels::{Kernels, program};
use super::matrix::Matrix;
use super::one_sided::{Band, REPACK_TILE};
use super::turn_plan::{Open, Task, plan};
use super::two_sided::even_parts;
use crate::basis::ROWS;
use crate::basis::narrow;
use crate::matvec::plan::{Arithmetic, MatvecPlan};
use crate::matvec::tables::{BLOCKED, Jumps, Moving, Pass};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;
use deuteron_runtime::{Buffer, Grid, Result, Stream, View};
use deuteron_support::parallel;
use std::collections::BTreeMap;

/// The lines of one band.
pub(super) const LINES: usize = 64;
const WARPS: usize = 12;
/// A panel with more rows would not stay in the L2 cache.
const MOST_ROWS: usize = 1 << 16;
/// The most elements of V that fit in shared memory.
const MOST_ELEMENTS: usize = 5 << 10;

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct HeldBlock {
        from: u32,
        to: u32,
        length: u32,
    }
}

/// A pass that may be planned.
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
    first_turns: Buffer<u32>,
    tasks: Buffer<Task>,
    held: Buffer<HeldBlock>,
    elements: usize,
    slots: usize,
}

pub(super) struct Planned {
    pub kernels: Kernels,
    /// By pass.
    plans: BTreeMap<usize, Plan>,
}

impl<'a> Candidate<'a> {
    fn all(matvec: &'a MatvecPlan) -> impl Iterator<Item = Self> {
        (0..matvec.schedule.passes.len()).filter_map(|number| Self::new(matvec, number))
    }

    fn new(matvec: &'a MatvecPlan, number: usize) -> Option<Self> {
        let pass = &matvec.schedule.passes[number];
        let lines: usize = matvec.units.iter().map(|unit| unit.lines[number].count).sum();
        if matvec.tuning.arithmetic == Arithmetic::Portable
            || pass.moving == Moving::Both
            || pass.cells.is_empty()
            || lines < matvec.tuning.fewest_planned_lines
        {
            return None;
        }
        let side = pass.sides()[1];
        let mut rows = 0;
        let mut strip_starts = vec![];
        for strip in &pass.strips {
            strip_starts.push(rows);
            rows += matvec.basis.sectors[strip.sector].shape[side].next_multiple_of(REPACK_TILE);
        }
        let mut held = BTreeMap::new();
        let mut elements = 0;
        let mut spectators = 0;
        for cell in &pass.cells {
            held.entry(cell.block).or_insert_with(|| {
                let [from, to, length] = [cell.block, elements, cell.width.pow(2)].map(narrow);
                elements += cell.width.pow(2);
                HeldBlock { from, to, length }
            });
            spectators += matvec.schedule.spectators[side][cell.swept].count;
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
    fn plan(&self, matvec: &MatvecPlan, jumps: &Jumps, slots: usize) -> Vec<Vec<Task>> {
        let schedule = &matvec.schedule;
        let side = self.pass.sides()[1];
        let jumps = if side == ROWS { &jumps.rows[0] } else { &jumps.columns };
        let mut spectators = vec![];
        for cell in &self.pass.cells {
            let class = &schedule.spectators[side][cell.swept];
            let determinants = schedule.graphs[side].determinants(class.class).into_iter();
            let jumps = jumps[class.offset..].chunks(class.slots.len());
            spectators.extend(determinants.zip(jumps).map(|(bits, jumps)| (bits, cell, jumps)));
        }
        spectators.sort_by_key(|&(bits, ..)| bits);

        let block = |range: std::ops::Range<usize>| {
            let mut open = vec![];
            let mut ends = vec![0];
            for &(_, cell, jumps) in &spectators[range] {
                let first = self.held[&cell.block].to as usize;
                let links = cell.links.iter().map(|link| (link, jumps[link.slot as usize]));
                open.extend(links.filter(|&(_, jump)| jump != BLOCKED).map(|(link, jump)| Open {
                    row: narrow::<u32>(self.strip_starts[link.strip as usize]) + jump / 2,
                    pair: narrow(link.pair as usize),
                    elements: narrow(first + link.pair as usize * cell.width),
                    negative: jump % 2 == 1,
                }));
                ends.push(open.len());
            }
            plan(&ends.windows(2).map(|ends| &open[ends[0]..ends[1]]).collect::<Vec<_>>(), WARPS, slots)
        };
        let ranges: Vec<_> = even_parts(spectators.len(), matvec.tuning.spectators_per_block).collect();
        parallel::map(ranges, block).into_iter().filter(|tasks| !tasks.is_empty()).collect()
    }
}

impl Planned {
    /// The passes that may be planned, and the most bytes that each plan can take.
    pub fn candidates(matvec: &MatvecPlan) -> BTreeMap<usize, u128> {
        Candidate::all(matvec)
            .map(|pass| (pass.number, (pass.most_tasks * size_of::<Task>()) as u128))
            .collect()
    }

    pub fn kernels() -> Kernels {
        let program = program("one_sided_planned.cu", include_str!("../../../kernels/one_sided_planned.cu"))
            .declare::<Band>()
            .declare::<HeldBlock>()
            .constant("WARPS", WARPS as i32)
            .constant("LINES", LINES as i32);
        Kernels::new(program, ["one_sided_planned"])
    }

    /// None if no pass suits.
    pub fn new(stream: &Stream, matvec: &MatvecPlan, jumps: &Jumps) -> Result<Option<Self>> {
        let mut plans = BTreeMap::new();
        let room = stream.device().info().shared_memory_per_block / 8;
        for candidate in Candidate::all(matvec) {
            let slots = (room.saturating_sub(candidate.elements) / LINES).min(matvec.tuning.waiting_sums);
            if slots < matvec.tuning.waiting_sums / 3 {
                continue;
            }
            let blocks = candidate.plan(matvec, jumps, slots);
            let tasks = blocks.concat();
            if tasks.is_empty() || tasks.len() > candidate.most_tasks {
                continue;
            }
            let mut first_turns = vec![0];
            for block in &blocks {
                first_turns.push(first_turns[first_turns.len() - 1] + narrow::<u32>(block.len() / WARPS));
            }
            let plan = Plan {
                first_turns: stream.buffer_from(&first_turns)?,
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
        Ok(Some(Self { kernels: Self::kernels(), plans }))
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
        Matrix { numbers, blocks, .. }: &Matrix,
        source: &Buffer<u8>,
        target: &Buffer<u8>,
    ) -> Result<()> {
        let Plan { first_turns, tasks, held, elements, slots } = &self.plans[&pass];
        let grid = Grid::new_3d([first_turns.len() - 1, bands.len(), 1], [32 * WARPS, 1, 1]);
        stream.launch(
            &self.kernels.get(stream.device(), *numbers)?[0],
            grid.shared_bytes(8 * (slots * LINES + elements)),
            &[
                &bands,
                first_turns,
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
