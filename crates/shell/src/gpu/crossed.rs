//! Tables and launch of `kernels/crossed.cu`.

use super::cell_links::{CellLinks, CrossedLink};
use super::tiles::{Format, Tiling};
use crate::basis::{COLUMNS, ROWS};
use crate::engine::Blueprint;
use crate::operator::{Cell, Moving, Pass, Piece};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Grid, Kernel, Program, Result, Stream, View};
use std::collections::BTreeMap;
use std::ops::Range;

/// Links that a block can list beside V in 48 KB. It cuts them further once it knows which are open.
const MOST_LINKS: usize = 280;
/// Rows of V in shared memory.
const MOST_OUTPUTS: usize = 64;
/// Longer runs put more row spectators in flight than the L2 cache can serve.
const TILES_PER_RUN: usize = 96;
/// From this mean length of a run on, tiles are of 32 spectators and outputs are merged. Tests are small.
const LONG_RUN: f64 = if cfg!(test) { 4.0 } else { 800.0 };
const THREADS: usize = 128;
const BLOCKS_PER_LAUNCH: u64 = 1 << 22;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct RowClass {
    /// Its first block.
    first: u64,
    hops: u64,
    slots: u32,
    first_run: u32,
    runs: u32,
    unused: u32,
}

/// What one block does for its row spectator.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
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

pub(super) struct CrossedTables {
    classes: Vec<RowClass>,
    runs: Vec<Run>,
    links: Vec<CrossedLink>,
    /// Per piece, its classes and its number of blocks.
    pieces: Vec<(Range<usize>, u64)>,
    format: Format,
    /// By class of column spectators.
    tilings: BTreeMap<usize, Tiling>,
    tile_bytes: usize,
}

pub(super) struct Crossed {
    kernel: Kernel,
    classes: Buffer<RowClass>,
    runs: Buffer<Run>,
    links: Buffer<CrossedLink>,
    tiles: Buffer<u32>,
    pieces: Vec<(Range<usize>, u64)>,
}

/// The column spectators that a row spectator meets in a cell, averaged over all its links.
fn mean_run(blueprint: &Blueprint) -> f64 {
    let (spectators, mut sums) = (&blueprint.schedule.spectators, [0.0; 2]);
    for pass in blueprint.schedule.passes.iter().filter(|pass| pass.moving == Moving::Both) {
        for cell in &pass.cells {
            let weight = spectators[ROWS][pass.lanes].count as f64 * cell.links.len() as f64;
            sums = [sums[0] + weight * spectators[COLUMNS][cell.swept].count as f64, sums[1] + weight];
        }
    }
    sums[0] / sums[1].max(1.0)
}

impl CrossedTables {
    pub fn new(blueprint: &Blueprint) -> Self {
        let narrow =
            blueprint.basis.sectors.iter().all(|sector| 2 * sector.shape[COLUMNS] < usize::from(u16::MAX));
        let format = Format { long: mean_run(blueprint) >= LONG_RUN, narrow };
        let mut tables = Self {
            classes: vec![],
            runs: vec![],
            links: vec![],
            pieces: vec![],
            format,
            tilings: BTreeMap::new(),
            tile_bytes: 0,
        };
        blueprint.pieces.iter().for_each(|piece| tables.add_piece(blueprint, piece));
        tables
    }

    fn add_piece(&mut self, blueprint: &Blueprint, piece: &Piece) {
        let (first_class, mut blocks) = (self.classes.len(), 0);
        for (pass, lanes) in blueprint.schedule.passes.iter().zip(&piece.lanes) {
            if pass.moving != Moving::Both || lanes.count == 0 {
                continue;
            }
            let first_run = self.runs.len();
            pass.cells.iter().for_each(|cell| self.add_cell(blueprint, piece, pass, cell));
            let slots = blueprint.schedule.spectators[ROWS][pass.lanes].slots.len();
            let [slots, first_run, runs] =
                [slots, first_run, self.runs.len() - first_run].map(|size| size as u32);
            self.classes.push(RowClass {
                first: blocks,
                hops: lanes.hops as u64,
                slots,
                first_run,
                runs,
                unused: 0,
            });
            blocks += lanes.count as u64 * u64::from(runs);
        }
        self.pieces.push((first_class..self.classes.len(), blocks));
    }

    fn add_cell(&mut self, blueprint: &Blueprint, piece: &Piece, pass: &Pass, cell: &Cell) {
        let tiling = self.tilings.entry(cell.swept).or_insert_with(|| {
            Tiling::new(&blueprint.schedule.spectators[COLUMNS][cell.swept], self.format, self.tile_bytes)
        });
        self.tile_bytes = self.tile_bytes.max(tiling.end());
        let CellLinks { merged, all, first_direct } = CellLinks::new(piece, pass, cell, tiling);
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
        for tiles in even_parts(tiling.count, if wide { TILES_PER_RUN / 2 } else { TILES_PER_RUN }) {
            for inputs in lists(0) {
                self.runs.extend(outputs.iter().map(|[direct, merged]| Run {
                    first_tile: (tiling.start + tiles.start * tiling.tile_bytes()) as u64,
                    tiles: tiles.len() as u32,
                    tile_bytes: tiling.tile_bytes() as u32,
                    block: cell.block as u32,
                    width: cell.width as u32,
                    links: [&inputs, direct, merged].map(|list| list.start as u32),
                    link_count: [&inputs, direct, merged].map(|list| list.len() as u32),
                }));
            }
        }
    }

    pub fn bytes(&self) -> u128 {
        (self.tile_bytes
            + size_of_val(&self.classes[..])
            + size_of_val(&self.runs[..])
            + size_of_val(&self.links[..])) as u128
    }

    pub fn program(&self, precision: Precision) -> Program {
        let most = |list: usize| self.runs.iter().map(|run| run.link_count[list] as usize).max().unwrap_or(0);
        let links = most(0).max(most(1)).max(1).next_multiple_of(8);
        // The inputs take most of the registers, and so decide how many blocks fit a multiprocessor.
        let (inputs, blocks) = match (self.format.long, links) {
            (true, ..=32) => (links, 4),
            (true, _) => (links.min(56), 3),
            (false, ..=32) => (links, 6),
            (false, ..=48) => (links, 5),
            (false, _) => (links.min(64), 4),
        };
        super::program("crossed.cu", include_str!("../../kernels/crossed.cu"), precision)
            .constant("THREADS", THREADS as i32)
            .constant("BLOCKS", blocks)
            .constant("SETS", self.format.lines() as i32 / 16)
            .constant("INPUTS", inputs as i32)
            .constant("OUTPUTS", (links + most(2)).min(MOST_OUTPUTS) as i32)
            .constant("LIST", links.next_multiple_of(inputs) as i32)
            .constant("MERGED", most(2) as i32)
            .constant("NARROW", self.format.narrow)
            .kernel("crossed")
    }

    fn tiles(&self, blueprint: &Blueprint, hops: &[u32]) -> Vec<u32> {
        let mut tiles = vec![0; self.tile_bytes / 4];
        for (&index, tiling) in &self.tilings {
            let class = &blueprint.schedule.spectators[COLUMNS][index];
            let hops = &hops[class.offset..][..class.count * class.slots.len()];
            tiling.fill(hops, &mut tiles[tiling.start / 4..tiling.end() / 4]);
        }
        tiles
    }

    pub fn load(&self, stream: &Stream, blueprint: &Blueprint, column_hops: &[u32]) -> Result<Crossed> {
        Ok(Crossed {
            kernel: stream.device().load(&self.program(blueprint.precision))?.kernel("crossed")?,
            classes: stream.buffer_from(&self.classes)?,
            runs: stream.buffer_from(&self.runs)?,
            links: stream.buffer_from(&self.links)?,
            tiles: stream.buffer_from(&self.tiles(blueprint, column_hops))?,
            pieces: self.pieces.clone(),
        })
    }
}

/// `0..length` in the fewest nearly equal parts of at most `most`.
pub(super) fn even_parts(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
    let parts = length.div_ceil(most);
    (0..parts).map(move |part| length * part / parts..length * (part + 1) / parts)
}

impl Crossed {
    /// Adds these terms of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        piece: usize,
        row_hops: &Buffer<u32>,
        blocks: &Buffer<f64>,
        x: View<'_, u8>,
        y: View<'_, u8>,
    ) -> Result<()> {
        let (Self { kernel, runs, links, tiles, .. }, (classes, count)) = (self, &self.pieces[piece]);
        let classes = &self.classes.slice(classes.clone())?;
        (0..*count).step_by(BLOCKS_PER_LAUNCH as usize).try_for_each(|first| {
            let grid = Grid::new((count - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                kernel,
                grid,
                &[classes, &(classes.len() as u32), &first, runs, links, row_hops, tiles, blocks, &x, &y],
            )
        })
    }
}
