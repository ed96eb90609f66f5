//! Tables and launches of `kernels/one_sided.cu`.

use crate::basis::{COLUMNS, ROWS};
use crate::engine::Blueprint;
use crate::operator::{Moving, Pass, Piece};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Grid, Kernel, Program, Result, Stream, View};
use std::ops::Range;

/// Determinants per block of `repack`. Strips start on a multiple of it.
const REPACK_TILE: usize = 32;
const REPACK_THREADS: usize = 256;
/// Lines per matrix instruction.
const TILE: usize = 16;
const MOST_LINES: usize = 128;
/// The two panels of a band fill half of a 50 MB L2 cache.
const NUMBERS_PER_BAND: usize = 3 << 19;
const NUMBERS_PER_LAUNCH: usize = 1 << 24;
const MOST_BANDS_PER_LAUNCH: usize = 65535;

/// Lines of one pass that share a panel.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Band {
    panel: u64,
    first_line: u32,
    lines: u32,
    pitch: u32,
    first_strip: u32,
    strips: u32,
    first_cell: u32,
    cells: u32,
    spectators: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PanelStrip {
    sector_offset: u64,
    /// Its first row in the panel.
    first: u32,
    length: u32,
    columns: u32,
    unused: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PanelCell {
    hops: u64,
    /// Its first spectator, counted through the pass.
    first: u32,
    slots: u32,
    block: u32,
    width: u32,
    links: u32,
    link_count: u32,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct PanelLink {
    strip_first: u32,
    pair: u32,
    slot: u32,
}

/// Bands that are packed, multiplied and unpacked together.
#[derive(Clone)]
struct Launch {
    piece: usize,
    moving_side: usize,
    bands: Range<usize>,
    /// Numbers in its panels, and the most rows and spectators of any of its bands.
    size: usize,
    rows: usize,
    spectators: usize,
}

#[derive(Default)]
pub(super) struct OneSidedTables {
    launches: Vec<Launch>,
    bands: Vec<Band>,
    strips: Vec<PanelStrip>,
    cells: Vec<PanelCell>,
    links: Vec<PanelLink>,
}

pub(super) struct OneSided {
    multiply: Kernel,
    /// By moving side, then to pack and to unpack.
    repack: [[Kernel; 2]; 2],
    warps: usize,
    launches: Vec<Launch>,
    bands: Buffer<Band>,
    strips: Buffer<PanelStrip>,
    cells: Buffer<PanelCell>,
    links: Buffer<PanelLink>,
    source: Buffer<f64>,
    target: Buffer<f64>,
}

fn repack_name(moving_side: usize, unpack: bool) -> String {
    format!("repack<{}, {unpack}>", moving_side == COLUMNS)
}

impl OneSidedTables {
    pub fn new(blueprint: &Blueprint) -> Self {
        let mut tables = Self::default();
        for (index, piece) in blueprint.pieces.iter().enumerate() {
            for (pass, lanes) in blueprint.schedule.passes.iter().zip(&piece.lanes) {
                if pass.moving != Moving::Both && lanes.count > 0 {
                    tables.add_pass(blueprint, (index, piece), pass, lanes.count);
                }
            }
        }
        tables
    }

    fn add_pass(
        &mut self,
        blueprint: &Blueprint,
        (index, piece): (usize, &Piece),
        pass: &Pass,
        count: usize,
    ) {
        let moving_side = pass.sides()[1];
        let (first_strip, first_cell) = (self.strips.len(), self.cells.len());
        let (mut rows, mut spectators) = (0, 0);
        for strip in &pass.strips {
            let sector = &piece.sectors[strip.sector];
            let [first, length, columns] =
                [rows, sector.shape[moving_side], sector.shape[COLUMNS]].map(|size| size as u32);
            self.strips.push(PanelStrip {
                sector_offset: sector.offset as u64,
                first,
                length,
                columns,
                unused: 0,
            });
            rows += sector.shape[moving_side].next_multiple_of(REPACK_TILE);
        }
        for cell in &pass.cells {
            let class = &blueprint.schedule.spectators[moving_side][cell.swept];
            let [first, slots, block, width, links, link_count] =
                [spectators, class.slots.len(), cell.block, cell.width, self.links.len(), cell.links.len()]
                    .map(|size| size as u32);
            self.cells.push(PanelCell {
                hops: class.offset as u64,
                first,
                slots,
                block,
                width,
                links,
                link_count,
            });
            self.links.extend(cell.links.iter().map(|link| PanelLink {
                strip_first: self.strips[first_strip + link.strip as usize].first,
                pair: link.pair,
                slot: link.slot,
            }));
            spectators += class.count;
        }

        let most_lines = ((NUMBERS_PER_BAND / rows) / TILE * TILE).clamp(2 * TILE, MOST_LINES);
        for first_line in (0..count).step_by(most_lines) {
            let lines = most_lines.min(count - first_line);
            let pitch = lines.next_multiple_of(TILE);
            let panel = self.place_band(index, moving_side, rows * pitch, rows, spectators) as u64;
            let [first_line, lines, pitch, first_strip, strips, first_cell, cells, spectators] = [
                first_line,
                lines,
                pitch,
                first_strip,
                pass.strips.len(),
                first_cell,
                pass.cells.len(),
                spectators,
            ]
            .map(|size| size as u32);
            self.bands.push(Band {
                panel,
                first_line,
                lines,
                pitch,
                first_strip,
                strips,
                first_cell,
                cells,
                spectators,
            });
        }
    }

    /// Finds room for the next band in the last launch or a new one, and returns where its panel starts.
    fn place_band(
        &mut self,
        piece: usize,
        moving_side: usize,
        size: usize,
        rows: usize,
        spectators: usize,
    ) -> usize {
        let band = self.bands.len();
        match self.launches.last_mut() {
            Some(last)
                if (last.piece, last.moving_side) == (piece, moving_side)
                    && last.size + size <= NUMBERS_PER_LAUNCH
                    && last.bands.len() < MOST_BANDS_PER_LAUNCH =>
            {
                (last.bands.end, last.size) = (band + 1, last.size + size);
                (last.rows, last.spectators) = (last.rows.max(rows), last.spectators.max(spectators));
                last.size - size
            }
            _ => {
                self.launches.push(Launch {
                    piece,
                    moving_side,
                    bands: band..band + 1,
                    size,
                    rows,
                    spectators,
                });
                0
            }
        }
    }

    fn panel_length(&self) -> usize {
        self.launches.iter().map(|launch| launch.size).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> u128 {
        let tables = size_of_val(&self.bands[..])
            + size_of_val(&self.strips[..])
            + size_of_val(&self.cells[..])
            + size_of_val(&self.links[..]);
        (16 * self.panel_length() + tables) as u128
    }

    fn most_links(&self) -> usize {
        self.cells.iter().map(|cell| cell.link_count as usize).max().unwrap_or(1).next_multiple_of(8)
    }

    /// Each warp lists its pairs in shared memory, 8 bytes each, of which a block has 48 KB.
    fn warps(&self) -> usize {
        (5000 / self.most_links()).clamp(1, 4)
    }

    pub fn program(&self, precision: Precision) -> Program {
        let program = super::program("one_sided.cu", include_str!("../../kernels/one_sided.cu"), precision)
            .constant("WARPS", self.warps() as i32)
            .constant("MOST_LINKS", self.most_links() as i32)
            .constant("REGISTER_GROUPS", (self.most_links() / 8).min(3) as i32);
        let repacks = [ROWS, COLUMNS]
            .into_iter()
            .flat_map(|side| [false, true].map(|unpack| repack_name(side, unpack)));
        repacks.fold(program.kernel("one_sided"), Program::kernel)
    }

    pub fn load(&self, stream: &Stream, precision: Precision) -> Result<OneSided> {
        let module = stream.device().load(&self.program(precision))?;
        let repack = |side| {
            Ok::<_, deuteron_runtime::Error>([
                module.kernel(&repack_name(side, false))?,
                module.kernel(&repack_name(side, true))?,
            ])
        };
        Ok(OneSided {
            multiply: module.kernel("one_sided")?,
            repack: [repack(ROWS)?, repack(COLUMNS)?],
            warps: self.warps(),
            launches: self.launches.clone(),
            bands: stream.buffer_from(&self.bands)?,
            strips: stream.buffer_from(&self.strips)?,
            cells: stream.buffer_from(&self.cells)?,
            links: stream.buffer_from(&self.links)?,
            source: stream.device().allocate(self.panel_length())?,
            target: stream.device().allocate(self.panel_length())?,
        })
    }
}

impl OneSided {
    /// Adds these terms of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        piece: usize,
        hops: [&Buffer<u32>; 2],
        blocks: &Buffer<f64>,
        x: View<'_, u8>,
        y: View<'_, u8>,
    ) -> Result<()> {
        let Self { strips, cells, links, source, target, .. } = self;
        for launch in self.launches.iter().filter(|launch| launch.piece == piece) {
            let (bands, [pack, unpack]) =
                (self.bands.slice(launch.bands.clone())?, &self.repack[launch.moving_side]);
            let over_panels =
                Grid::new_3d([launch.rows / REPACK_TILE, bands.len(), 1], [REPACK_THREADS, 1, 1]);
            let over_spectators = Grid::new_3d(
                [launch.spectators.div_ceil(self.warps), bands.len(), 1],
                [32 * self.warps, 1, 1],
            );
            stream.launch(pack, over_panels, &[&bands, strips, &x, source, target])?;
            stream.launch(
                &self.multiply,
                over_spectators,
                &[&bands, cells, links, hops[launch.moving_side], blocks, source, target],
            )?;
            stream.launch(unpack, over_panels, &[&bands, strips, &y, source, target])?;
        }
        Ok(())
    }
}
