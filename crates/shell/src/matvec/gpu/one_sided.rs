//! Tables and launches of `kernels/one_sided.cu` and `kernels/one_sided_portable.cu`.

use super::kernels::{Kernels, program};
use super::matrix::Matrix;
use super::one_sided_planned as planned;
use super::one_sided_planned::Planned;
use crate::basis::COLUMNS;
use crate::basis::narrow;
use crate::matvec::plan::{Arithmetic, MatvecPlan};
use crate::matvec::tables::{Moving, Pass, WorkUnit};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;
use deuteron_runtime::{Buffer, Grid, Result, Stream, View};
use std::ops::Range;

/// Determinants per block of `repack`. Strips start on a multiple of it.
pub(super) const REPACK_TILE: usize = 32;
const REPACK_THREADS: usize = 256;
/// Lines per matrix instruction.
const TILE: usize = 16;
const MOST_LINES: usize = 128;
/// The two panels of a band fill half of a 50 MB L2 cache.
const NUMBERS_PER_BAND: usize = 3 << 19;
const NUMBERS_PER_LAUNCH: usize = 1 << 24;
/// For moving rows and then for moving columns, those that pack and unpack; and the one that multiplies.
const KERNELS: [&str; 5] =
    ["repack<false, false>", "repack<false, true>", "repack<true, false>", "repack<true, true>", "one_sided"];
const STREAMS: usize = 2;
const MOST_BANDS_PER_LAUNCH: usize = 65535;

kernel_struct! {
    /// Lines of one pass that share a panel.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(super) struct Band {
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
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct PanelStrip {
        sector_offset: u64,
        /// Its first row in the panel.
        first: u32,
        length: u32,
        columns: u32,
        unused: u32,
    }
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct PanelCell {
        jumps: u64,
        /// Its first spectator, counted through the pass.
        first: u32,
        slots: u32,
        block: u32,
        width: u32,
        links: u32,
        link_count: u32,
    }
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct PanelLink {
        strip_first: u32,
        pair: u32,
        slot: u32,
    }
}

/// Bands that are packed, multiplied and unpacked together.
#[derive(Clone)]
struct Launch {
    unit: usize,
    moving_side: usize,
    /// The pass, if it is planned.
    is_planned: Option<usize>,
    bands: Range<usize>,
    /// Numbers in its panels, and the most rows and spectators of any of its bands.
    size: usize,
    rows: usize,
    spectators: usize,
}

#[derive(Default)]
pub(super) struct OneSidedTables {
    is_portable: bool,
    launches: Vec<Launch>,
    /// Of each band's sectors. They rise within a launch.
    distances: Vec<u32>,
    bands: Vec<Band>,
    strips: Vec<PanelStrip>,
    cells: Vec<PanelCell>,
    links: Vec<PanelLink>,
}

pub(super) struct OneSided {
    pub kernels: Kernels,
    distances: Vec<u32>,
    warps: usize,
    pub planned: Option<Planned>,
    launches: Vec<Launch>,
    bands: Buffer<Band>,
    strips: Buffer<PanelStrip>,
    cells: Buffer<PanelCell>,
    links: Buffer<PanelLink>,
    /// Source and target, for the caller's stream and each of the others.
    panels: Vec<[Buffer<u8>; 2]>,
    other_streams: Vec<Stream>,
}

impl OneSidedTables {
    /// `is_planned` says which passes have been planned so.
    pub fn new(matvec: &MatvecPlan, is_planned: impl Fn(usize) -> bool) -> Self {
        let is_portable = matvec.tuning.arithmetic == Arithmetic::Portable;
        let mut tables = Self { is_portable, ..Self::default() };
        let passes = matvec.schedule.passes.iter().enumerate();
        let mut passes =
            Vec::from_iter(passes.filter(|(_, pass)| pass.moving != Moving::Both && !pass.cells.is_empty()));
        passes.sort_by_key(|&(number, pass)| {
            (pass.moving, is_planned(number), matvec.distance(&pass.strips[0]))
        });
        for (index, unit) in matvec.units.iter().enumerate() {
            for &(number, pass) in passes.iter().filter(|(number, _)| unit.lines[*number].count > 0) {
                let planned = is_planned(number).then_some(number);
                tables.add_pass(matvec, (index, unit), pass, unit.lines[number].count, planned);
            }
        }
        tables
    }

    fn add_pass(
        &mut self,
        matvec: &MatvecPlan,
        (index, unit): (usize, &WorkUnit),
        pass: &Pass,
        count: usize,
        is_planned: Option<usize>,
    ) {
        let moving_side = pass.sides()[1];
        let first_strip = self.strips.len();
        let first_cell = self.cells.len();
        let mut rows = 0;
        let mut spectators = 0;
        for strip in &pass.strips {
            let sector = &unit.sectors[strip.sector];
            let [first, length, columns] =
                [rows, sector.shape[moving_side], sector.shape[COLUMNS]].map(narrow::<u32>);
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
            let class = &matvec.schedule.spectators[moving_side][cell.swept];
            let [first, slots, block, width, links, link_count] =
                [spectators, class.slots.len(), cell.block, cell.width, self.links.len(), cell.links.len()]
                    .map(narrow::<u32>);
            self.cells.push(PanelCell {
                jumps: class.offset as u64,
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

        let (most_lines, step) = match is_planned {
            Some(_) => (planned::LINES, planned::LINES),
            None if self.is_portable => (((NUMBERS_PER_BAND / rows) / 32 * 32).clamp(32, MOST_LINES), TILE),
            None => (((NUMBERS_PER_BAND / rows) / TILE * TILE).clamp(2 * TILE, MOST_LINES), TILE),
        };
        for first_line in (0..count).step_by(most_lines) {
            let lines = most_lines.min(count - first_line);
            let pitch = lines.next_multiple_of(step);
            let bands = self.bands.len()..self.bands.len() + 1;
            let size = rows * pitch;
            let alone = Launch { unit: index, moving_side, is_planned, bands, size, rows, spectators };
            let panel = self.place_band(alone) as u64;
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
            .map(narrow::<u32>);
            self.distances.push(matvec.distance(&pass.strips[0]));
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

    /// Joins the launch of one band to the last if there is room, and returns where its panel starts.
    fn place_band(&mut self, band: Launch) -> usize {
        let kind = |launch: &Launch| (launch.unit, launch.moving_side, launch.is_planned);
        match self.launches.last_mut() {
            Some(last)
                if kind(last) == kind(&band)
                    && last.size + band.size <= NUMBERS_PER_LAUNCH
                    && last.bands.len() < MOST_BANDS_PER_LAUNCH =>
            {
                (last.bands.end, last.size) = (band.bands.end, last.size + band.size);
                (last.rows, last.spectators) =
                    (last.rows.max(band.rows), last.spectators.max(band.spectators));
                last.size - band.size
            }
            _ => {
                self.launches.push(band);
                0
            }
        }
    }

    fn streams(&self) -> usize {
        self.launches.len().clamp(1, STREAMS)
    }

    fn panel_length(&self) -> usize {
        self.launches.iter().map(|launch| launch.size).max().unwrap_or(0)
    }

    pub fn bytes(&self) -> u128 {
        let tables = size_of_val(&self.bands[..])
            + size_of_val(&self.strips[..])
            + size_of_val(&self.cells[..])
            + size_of_val(&self.links[..]);
        (16 * self.streams() * self.panel_length() + tables) as u128
    }

    fn most_links(&self) -> usize {
        self.cells.iter().map(|cell| cell.link_count as usize).max().unwrap_or(1).next_multiple_of(8)
    }

    /// Each warp lists its pairs in shared memory, 8 bytes each, of which a block has 48 KB. The portable kernel has
    /// up to 24 × 24 elements there too.
    fn warps(&self) -> usize {
        (5000 / (self.most_links() + if self.is_portable { 24 * 24 } else { 0 })).clamp(1, 4)
    }

    pub fn kernels(&self) -> Kernels {
        let program = match self.is_portable {
            true => program("one_sided_portable.cu", include_str!("../../../kernels/one_sided_portable.cu")),
            false => program("one_sided.cu", include_str!("../../../kernels/one_sided.cu")),
        };
        let program = program
            .include("one_sided_lists.h", include_str!("../../../kernels/one_sided_lists.h"))
            .declare::<Band>()
            .declare::<PanelStrip>()
            .declare::<PanelCell>()
            .declare::<PanelLink>()
            .constant("WARPS", self.warps() as i32)
            .constant("MOST_LINKS", self.most_links() as i32)
            .constant("REGISTER_GROUPS", (self.most_links() / 8).min(3) as i32);
        Kernels::new(program, KERNELS)
    }

    pub fn load(&self, stream: &Stream, planned: Option<Planned>) -> Result<OneSided> {
        let panel = || stream.device().allocate(8 * self.panel_length());
        Ok(OneSided {
            kernels: self.kernels(),
            distances: self.distances.clone(),
            warps: self.warps(),
            planned,
            launches: self.launches.clone(),
            bands: stream.buffer_from(&self.bands)?,
            strips: stream.buffer_from(&self.strips)?,
            cells: stream.buffer_from(&self.cells)?,
            links: stream.buffer_from(&self.links)?,
            panels: (0..self.streams()).map(|_| Ok([panel()?, panel()?])).collect::<Result<_>>()?,
            other_streams: (1..self.streams()).map(|_| stream.device().stream()).collect::<Result<_>>()?,
        })
    }
}

impl OneSided {
    /// Adds these terms of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        unit: usize,
        window: u32,
        jumps: [&Buffer<u32>; 2],
        matrix: &Matrix,
        [x, y]: [View<'_, u8>; 2],
    ) -> Result<()> {
        let kernels = self.kernels.get(stream.device(), matrix.numbers)?;
        let Self { strips, cells, links, other_streams, .. } = self;
        // Launches take turns on several streams, so that they fill each other's tails. All add to `y` with
        // atomics, so they take the vectors by address, and events order them with all other work.
        let start = stream.record()?;
        other_streams.iter().try_for_each(|other| other.wait(&start))?;
        let x = x.address();
        let y = y.address();
        let turns = [stream].into_iter().chain(other_streams).zip(&self.panels).cycle();
        for (launch, (stream, [source, target])) in
            self.launches.iter().filter(|launch| launch.unit == unit).zip(turns)
        {
            let wanted = self.distances[launch.bands.clone()].partition_point(|&distance| distance <= window);
            if wanted == 0 {
                continue;
            }
            let bands = self.bands.slice(launch.bands.start..launch.bands.start + wanted)?;
            let [pack, unpack] = [0, 1].map(|step| &kernels[2 * launch.moving_side + step]);
            let over_panels =
                Grid::new_3d([launch.rows / REPACK_TILE, bands.len(), 1], [REPACK_THREADS, 1, 1]);
            let over_spectators = Grid::new_3d(
                [launch.spectators.div_ceil(self.warps), bands.len(), 1],
                [32 * self.warps, 1, 1],
            );
            let evens_first = u32::from(launch.is_planned.is_some());
            stream.launch(
                pack,
                over_panels,
                &[&bands, strips, &x, source, target, &evens_first, &matrix.scale],
            )?;
            match self.planned.as_ref().zip(launch.is_planned) {
                Some((planned, pass)) => planned.add(stream, pass, bands, matrix, source, target)?,
                None => stream.launch(
                    &kernels[4],
                    over_spectators,
                    &[&bands, cells, links, jumps[launch.moving_side], &matrix.blocks, source, target],
                )?,
            }
            stream.launch(
                unpack,
                over_panels,
                &[&bands, strips, &y, source, target, &evens_first, &matrix.scale],
            )?;
        }
        other_streams.iter().try_for_each(|other| stream.wait(&other.record()?))
    }
}
