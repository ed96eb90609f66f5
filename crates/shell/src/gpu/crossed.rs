//! Tables and launch of `kernels/crossed.cu`.

use crate::basis::{COLUMNS, ROWS};
use crate::engine::Blueprint;
use crate::operator::{BLOCKED, Cell, Moving, Pass, Piece, Spectators};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Grid, Kernel, Program, Result, Stream, View};
use std::collections::BTreeMap;
use std::ops::Range;

/// Column spectators per matrix instruction.
const TILE: usize = 16;
/// Pairs whose inputs fit in a warp's registers.
const MOST_PAIRS: usize = 64;
/// Links that a block can list beside V in 48 KB. It cuts them to `MOST_PAIRS` once it knows which are open.
const MOST_LINKS: usize = 320;
/// Longer runs put more row spectators in flight than the L2 cache can serve.
const TILES_PER_RUN: usize = 96;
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
    tile_hops: u64,
    tiles: u32,
    /// The class's slots and one more, which is always blocked.
    slots: u32,
    block: u32,
    width: u32,
    /// Inputs and outputs.
    links: [u32; 2],
    link_count: [u32; 2],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct CrossedLink {
    sector_offset: u64,
    columns: u32,
    pair: u32,
    row_slot: u32,
    column_slot: u32,
}

#[derive(Default)]
pub(super) struct CrossedTables {
    classes: Vec<RowClass>,
    runs: Vec<Run>,
    links: Vec<CrossedLink>,
    /// Per piece, its classes and its number of blocks.
    pieces: Vec<(Range<usize>, u64)>,
    /// Where each class of column spectators starts among the tiled hops, and their total, in pairs of hops.
    tiled_starts: BTreeMap<usize, usize>,
    tiled_length: usize,
    narrow: bool,
}

pub(super) struct Crossed {
    kernel: Kernel,
    classes: Buffer<RowClass>,
    runs: Buffer<Run>,
    links: Buffer<CrossedLink>,
    tile_hops: Buffer<u32>,
    pieces: Vec<(Range<usize>, u64)>,
}

/// Pairs of hops in one tile of a class.
fn tile_length(class: &Spectators) -> usize {
    (class.slots.len() + 1) * TILE / 2
}

impl CrossedTables {
    pub fn new(blueprint: &Blueprint) -> Self {
        let narrow =
            blueprint.basis.sectors.iter().all(|sector| 2 * sector.shape[COLUMNS] < usize::from(u16::MAX));
        let mut tables = Self { narrow, ..Self::default() };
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
        let columns = &blueprint.schedule.spectators[COLUMNS][cell.swept];
        let tiles = columns.count.div_ceil(TILE);
        let start = *self.tiled_starts.entry(cell.swept).or_insert_with(|| {
            self.tiled_length += tiles * tile_length(columns);
            self.tiled_length - tiles * tile_length(columns)
        });
        let first_link = self.links.len();
        self.links.extend(cell.links.iter().map(|link| {
            let strip = pass.strips[link.strip as usize];
            let sector = &piece.sectors[strip.sector];
            let (sector_offset, columns) = (sector.offset as u64, sector.shape[COLUMNS] as u32);
            CrossedLink {
                sector_offset,
                columns,
                pair: link.pair,
                row_slot: strip.slot as u32,
                column_slot: link.slot,
            }
        }));

        let lists = || even_parts(cell.links.len(), MOST_LINKS);
        for part in even_parts(tiles, TILES_PER_RUN) {
            for both in lists().flat_map(|inputs| lists().map(move |outputs| [inputs.clone(), outputs])) {
                self.runs.push(Run {
                    tile_hops: (start + part.start * tile_length(columns)) as u64,
                    tiles: part.len() as u32,
                    slots: columns.slots.len() as u32 + 1,
                    block: cell.block as u32,
                    width: cell.width as u32,
                    links: both.each_ref().map(|list| (first_link + list.start) as u32),
                    link_count: both.map(|list| list.len() as u32),
                });
            }
        }
    }

    pub fn bytes(&self) -> u128 {
        let tiled = self.tiled_length as u128 * if self.narrow { 4 } else { 8 };
        tiled
            + (size_of_val(&self.classes[..]) + size_of_val(&self.runs[..]) + size_of_val(&self.links[..]))
                as u128
    }

    pub fn program(&self, precision: Precision) -> Program {
        let links = self.runs.iter().map(|run| run.link_count[0] as usize).max().unwrap_or(1);
        let pairs = links.next_multiple_of(8).min(MOST_PAIRS);
        super::program("crossed.cu", include_str!("../../kernels/crossed.cu"), precision)
            .constant("THREADS", THREADS as i32)
            .constant("PAIRS", pairs as i32)
            .constant("LIST", links.next_multiple_of(pairs) as i32)
            .constant("NARROW", self.narrow)
            .kernel("crossed")
    }

    /// The column hops as [tile][slot][line g][g and g + 8], so that a warp reads them in unison.
    fn tile_hops(&self, blueprint: &Blueprint, hops: &[u32]) -> Vec<u32> {
        let words = if self.narrow { 1 } else { 2 };
        let mut tiled = vec![BLOCKED; self.tiled_length * words];
        for (&index, &start) in &self.tiled_starts {
            let class = &blueprint.schedule.spectators[COLUMNS][index];
            for (spectator, hops) in
                hops[class.offset..].chunks(class.slots.len()).take(class.count).enumerate()
            {
                let (first, half) =
                    (start + spectator / TILE * tile_length(class) + spectator % 8, spectator % TILE / 8);
                for (slot, &hop) in hops.iter().enumerate() {
                    let both = &mut tiled[(first + 8 * slot) * words..][..words];
                    match self.narrow {
                        true => bytemuck::cast_slice_mut(both)[half] = hop as u16,
                        false => both[half] = hop,
                    }
                }
            }
        }
        tiled
    }

    pub fn load(&self, stream: &Stream, blueprint: &Blueprint, column_hops: &[u32]) -> Result<Crossed> {
        Ok(Crossed {
            kernel: stream.device().load(&self.program(blueprint.precision))?.kernel("crossed")?,
            classes: stream.buffer_from(&self.classes)?,
            runs: stream.buffer_from(&self.runs)?,
            links: stream.buffer_from(&self.links)?,
            tile_hops: stream.buffer_from(&self.tile_hops(blueprint, column_hops))?,
            pieces: self.pieces.clone(),
        })
    }
}

/// `0..length` in the fewest nearly equal parts of at most `most`.
fn even_parts(length: usize, most: usize) -> impl Iterator<Item = Range<usize>> {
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
        let (Self { kernel, runs, links, tile_hops, .. }, (classes, count)) = (self, &self.pieces[piece]);
        let classes = &self.classes.slice(classes.clone())?;
        (0..*count).step_by(BLOCKS_PER_LAUNCH as usize).try_for_each(|first| {
            let grid = Grid::new((count - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                kernel,
                grid,
                &[classes, &(classes.len() as u32), &first, runs, links, row_hops, tile_hops, blocks, &x, &y],
            )
        })
    }
}
