//! Tables and launch of `kernels/two_sided.cu` and `kernels/two_sided_portable.cu`.

use super::cell_links::{CellLinks, TwoSidedLink};
use super::kernels::{Kernels, program};
use super::matrix::Matrix;
use super::tiles::{Format, Tiling};
use crate::basis::narrow;
use crate::basis::{COLUMNS, ROWS};
use crate::matvec::numbers::Scope;
use crate::matvec::plan::{Arithmetic, MatvecPlan};
use crate::matvec::tables::{Cell, Moving, Pass, WorkUnit};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;
use deuteron_runtime::{Buffer, Grid, Result, Stream, View};
use std::collections::BTreeMap;
use std::ops::Range;

/// Links that a block can list beside V in 48 KB. It cuts them further once it knows which are open.
const MOST_LINKS: usize = 280;
/// Rows of V in shared memory.
const MOST_OUTPUTS: usize = 64;
/// Sums in the registers of a thread. More would gather the inputs less often, but leave fewer threads.
const MOST_PORTABLE_OUTPUTS: usize = 24;
/// Longer work items put more row spectators in flight than the L2 cache can serve.
const TILES_PER_ITEM: usize = 96;
const THREADS: usize = 128;
const BLOCKS_PER_LAUNCH: u64 = 1 << 22;

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct RowClass {
        /// Its first block.
        first: u64,
        jumps: u64,
        slots: u32,
        first_item: u32,
        items: u32,
        unused: u32,
    }
}

kernel_struct! {
    /// What one block does for its row spectator.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct WorkItem {
        /// In bytes.
        first_tile: u64,
        tiles: u32,
        tile_bytes: u32,
        block: u32,
        width: u32,
        /// Inputs, outputs, and outputs to merge.
        links: [u32; 3],
        link_count: [u32; 3],
    }
}

pub(super) struct TwoSidedTables {
    classes: Vec<RowClass>,
    items: Vec<WorkItem>,
    links: Vec<TwoSidedLink>,
    /// Per work unit, its classes and its number of blocks.
    units: Vec<(Range<usize>, u64)>,
    format: Format,
    /// By class of column spectators.
    tilings: BTreeMap<usize, Tiling>,
    tile_bytes: usize,
}

pub(super) struct TwoSided {
    pub kernels: Kernels,
    classes: Buffer<RowClass>,
    items: Buffer<WorkItem>,
    links: Buffer<TwoSidedLink>,
    tiles: Buffer<u32>,
    units: Vec<(Range<usize>, u64)>,
}

/// The column spectators that a row spectator meets in a cell, averaged over all its links.
fn mean_item(matvec: &MatvecPlan) -> f64 {
    let spectators = &matvec.schedule.spectators;
    let mut sums = [0.0; 2];
    for pass in matvec.schedule.passes.iter().filter(|pass| pass.moving == Moving::Both) {
        for cell in &pass.cells {
            let weight = spectators[ROWS][pass.lines].count as f64 * cell.links.len() as f64;
            sums = [sums[0] + weight * spectators[COLUMNS][cell.swept].count as f64, sums[1] + weight];
        }
    }
    sums[0] / sums[1].max(1.0)
}

impl TwoSidedTables {
    pub fn new(matvec: &MatvecPlan) -> Self {
        let is_narrow =
            matvec.basis.sectors.iter().all(|sector| 2 * sector.shape[COLUMNS] < usize::from(u16::MAX));
        let portable = matvec.tuning.arithmetic == Arithmetic::Portable;
        let long = !portable && mean_item(matvec) >= matvec.tuning.long_item;
        let format = Format { long, portable, narrow: is_narrow };
        let mut tables = Self {
            classes: vec![],
            items: vec![],
            links: vec![],
            units: vec![],
            format,
            tilings: BTreeMap::new(),
            tile_bytes: 0,
        };
        matvec.units.iter().for_each(|unit| tables.add_unit(matvec, unit));
        tables
    }

    fn add_unit(&mut self, matvec: &MatvecPlan, unit: &WorkUnit) {
        let first_class = self.classes.len();
        let mut blocks = 0;
        for (pass, lanes) in matvec.schedule.passes.iter().zip(&unit.lines) {
            if pass.moving != Moving::Both || lanes.count == 0 || pass.cells.is_empty() {
                continue;
            }
            let first_item = self.items.len();
            pass.cells.iter().for_each(|cell| self.add_cell(matvec, unit, pass, cell));
            let slots = matvec.schedule.spectators[ROWS][pass.lines].slots.len();
            let [slots, first_item, items] = [slots, first_item, self.items.len() - first_item].map(narrow);
            self.classes.push(RowClass {
                first: blocks,
                jumps: lanes.jumps as u64,
                slots,
                first_item,
                items,
                unused: 0,
            });
            blocks += lanes.count as u64 * u64::from(items);
        }
        self.units.push((first_class..self.classes.len(), blocks));
    }

    fn add_cell(&mut self, matvec: &MatvecPlan, unit: &WorkUnit, pass: &Pass, cell: &Cell) {
        let tiling = self.tilings.entry(cell.swept).or_insert_with(|| {
            Tiling::new(
                &matvec.schedule.spectators[COLUMNS][cell.swept],
                self.format,
                self.tile_bytes,
                matvec.tuning.smallest_family,
            )
        });
        self.tile_bytes = self.tile_bytes.max(tiling.end());
        let CellLinks { merged, all, first_direct } = CellLinks::new(matvec, unit, pass, cell, tiling);
        let first = self.links.len();
        let lists = |from: usize| {
            even_parts(all.len() - from, MOST_LINKS)
                .map(move |part| first + from + part.start..first + from + part.end)
        };
        // The merged outputs go with the first list of the others, if there is one.
        let mut outputs: Vec<_> = lists(first_direct).map(|direct| [direct, 0..0]).collect();
        outputs.resize(outputs.len().max(1), [0..0, 0..0]);
        outputs[0][1] = first + all.len()..first + all.len() + merged.len();
        self.links.extend(all.iter().chain(&merged));

        let wide = self.format.long && all.len() > MOST_OUTPUTS;
        for tiles in even_parts(tiling.count, if wide { TILES_PER_ITEM / 2 } else { TILES_PER_ITEM }) {
            for inputs in lists(0) {
                self.items.extend(outputs.iter().map(|[direct, merged]| WorkItem {
                    first_tile: (tiling.start + tiles.start * tiling.tile_bytes()) as u64,
                    tiles: narrow(tiles.len()),
                    tile_bytes: narrow(tiling.tile_bytes()),
                    block: narrow(cell.block),
                    width: narrow(cell.width),
                    links: [&inputs, direct, merged].map(|list| narrow(list.start)),
                    link_count: [&inputs, direct, merged].map(|list| narrow(list.len())),
                }));
            }
        }
    }

    pub fn bytes(&self) -> u128 {
        (self.tile_bytes
            + size_of_val(&self.classes[..])
            + size_of_val(&self.items[..])
            + size_of_val(&self.links[..])) as u128
    }

    pub fn kernels(&self) -> Kernels {
        let most =
            |list: usize| self.items.iter().map(|item| item.link_count[list] as usize).max().unwrap_or(0);
        let links = most(0).max(most(1)).max(1).next_multiple_of(8);
        // The inputs take most of the registers, and so decide how many blocks fit a multiprocessor.
        let (inputs, blocks) = match (self.format.long, links) {
            _ if self.format.portable => (links.min(64), 4),
            (true, ..=32) => (links, 4),
            (true, _) => (links.min(56), 3),
            (false, ..=32) => (links, 6),
            (false, ..=48) => (links, 5),
            (false, _) => (links.min(64), 4),
        };
        let (program, outputs) = match self.format.portable {
            true => (
                program("two_sided_portable.cu", include_str!("../../../kernels/two_sided_portable.cu")),
                MOST_PORTABLE_OUTPUTS,
            ),
            false => (program("two_sided.cu", include_str!("../../../kernels/two_sided.cu")), MOST_OUTPUTS),
        };
        let program = program
            .include("two_sided_lists.h", include_str!("../../../kernels/two_sided_lists.h"))
            .declare::<RowClass>()
            .declare::<WorkItem>()
            .declare::<TwoSidedLink>()
            .constant("THREADS", THREADS as i32)
            .constant("BLOCKS", blocks)
            .constant("SETS", self.format.lines() as i32 / 16)
            .constant("INPUTS", inputs as i32)
            .constant("OUTPUTS", (links + most(2)).min(outputs) as i32)
            .constant("LIST", links.next_multiple_of(inputs) as i32)
            .constant("MERGED", most(2) as i32)
            .constant("NARROW", self.format.narrow);
        Kernels::new(program, ["two_sided"])
    }

    fn tiles(&self, matvec: &MatvecPlan, jumps: &[u32]) -> Vec<u32> {
        let mut tiles = vec![0; self.tile_bytes / 4];
        for (&index, tiling) in &self.tilings {
            let class = &matvec.schedule.spectators[COLUMNS][index];
            let jumps = &jumps[class.offset..][..class.count * class.slots.len()];
            tiling.fill(jumps, &mut tiles[tiling.start / 4..tiling.end() / 4]);
        }
        tiles
    }

    pub fn load(&self, stream: &Stream, matvec: &MatvecPlan, column_jumps: &[u32]) -> Result<TwoSided> {
        Ok(TwoSided {
            kernels: self.kernels(),
            classes: stream.buffer_from(&self.classes)?,
            items: stream.buffer_from(&self.items)?,
            links: stream.buffer_from(&self.links)?,
            tiles: stream.buffer_from(&self.tiles(matvec, column_jumps))?,
            units: self.units.clone(),
        })
    }
}

/// `0..length` in the fewest nearly equal parts of at most `most`.
pub(super) fn even_parts(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = length.div_ceil(most);
    (0..parts).map(move |part| length * part / parts..length * (part + 1) / parts)
}

impl TwoSided {
    /// Adds these terms of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        unit: usize,
        scope: Scope,
        row_jumps: &Buffer<u32>,
        Matrix { numbers, blocks, scale, .. }: &Matrix,
        [x, y]: [View<'_, u8>; 2],
    ) -> Result<()> {
        let Self { items, links, tiles, .. } = self;
        let kernel = &self.kernels.get(stream.device(), *numbers)?[0];
        let is_mixed = u32::from(scope.is_mixed());
        let (classes, count) = &self.units[unit];
        let classes = &self.classes.slice(classes.clone())?;
        (0..*count).step_by(BLOCKS_PER_LAUNCH as usize).try_for_each(|first| {
            let grid = Grid::new((count - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                kernel,
                grid,
                &[
                    classes,
                    &narrow::<u32>(classes.len()),
                    &first,
                    items,
                    links,
                    row_jumps,
                    &scope.window,
                    &is_mixed,
                    tiles,
                    blocks,
                    scale,
                    &x,
                    &y,
                ],
            )
        })
    }
}
