//! Tables and launches of `kernels/broad.cu`.

use super::kernels::{Kernels, program};
use super::matrix::Matrix;
use crate::basis::{COLUMNS, ROWS, narrow};
use crate::matvec::numbers::Scope;
use crate::matvec::plan::MatvecPlan;
use crate::matvec::tables::{BroadLink, NO_SECTOR, PairMixture, WorkUnit};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::{Argument, Buffer, Grid, Result, Stream, View, kernel_struct};
use std::ops::Range;

const WARPS: usize = 8;
const PAIRS_PER_BLOCK: usize = 64;
const TILE_ROWS: usize = 32;
const TILE_SPECTATORS: usize = 128;

kernel_struct! {
    /// The spectators of a cell that a work unit takes, row by row.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct BroadPortion {
        /// Counted through the sheet.
        first: u64,
        links: u64,
        jumps: [u64; 2],
        slots: [u32; 2],
        columns: u32,
        is_two_sided: u32,
        is_halved: u32,
        unused: u32,
    }
}

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct BroadSector {
        offset: u64,
        columns: u32,
        distance: u32,
    }
}

kernel_struct! {
    /// Some rows of a product with V_J.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct BroadTile {
        block: u64,
        width: u32,
        /// Those of the sheet that have this J, and the first of them in the tile.
        first_row: u32,
        rows: u32,
        first_output: u32,
    }
}

/// A sheet in one work unit.
#[derive(Clone)]
struct Job {
    unit: usize,
    portions: Range<usize>,
    spectators: usize,
    /// Those of one launch, and the length of the rows of its matrices.
    pitch: usize,
    pairs: usize,
    /// Where C starts among the mixtures. Cᵀ follows.
    mixtures: usize,
    tiles: Range<usize>,
}

pub(super) struct BroadTables {
    jobs: Vec<Job>,
    portions: Vec<BroadPortion>,
    tiles: Vec<BroadTile>,
}

pub(super) struct Broad {
    pub kernels: Kernels,
    jobs: Vec<Job>,
    portions: Buffer<BroadPortion>,
    tiles: Buffer<BroadTile>,
    links: Buffer<BroadLink>,
    mixtures: Buffer<PairMixture>,
    places: Buffer<u32>,
    /// Per work unit.
    sectors: Vec<Buffer<BroadSector>>,
    matrices: [Buffer<u8>; 2],
}

impl BroadTables {
    /// Nothing if no cell is broad.
    pub fn new(matvec: &MatvecPlan) -> Option<Self> {
        let mut tables = Self { jobs: vec![], portions: vec![], tiles: vec![] };
        let mut first_link = 0;
        let mut mixtures = 0;
        for sheet in &matvec.schedule.broad.sheets {
            let pairs = sheet.coupling.len();
            let first_tile = tables.tiles.len();
            for spin in &sheet.spins {
                let [width, first_row, rows] = [spin.width, spin.rows.start, spin.rows.len()].map(narrow);
                let tile = |first_output| BroadTile {
                    block: spin.block as u64,
                    width,
                    first_row,
                    rows,
                    first_output,
                };
                tables.tiles.extend((0..rows).step_by(TILE_ROWS).map(tile));
            }
            for (index, unit) in matvec.units.iter().enumerate() {
                let first_portion = tables.portions.len();
                let mut spectators = 0;
                for (place, cell) in sheet.cells.iter().enumerate() {
                    let portion = unit.portion(&matvec.schedule, cell);
                    let count = portion.counts[ROWS] * portion.counts[COLUMNS];
                    tables.portions.extend((count > 0).then(|| BroadPortion {
                        first: spectators as u64,
                        links: (first_link + place * pairs) as u64,
                        jumps: portion.jumps.map(|start| start as u64),
                        slots: portion.slots.map(narrow),
                        columns: narrow(portion.counts[COLUMNS]),
                        is_two_sided: portion.is_two_sided.into(),
                        is_halved: cell.is_halved.into(),
                        unused: 0,
                    }));
                    spectators += count;
                }
                let most = (matvec.tuning.gathered / pairs).max(1).next_multiple_of(TILE_SPECTATORS);
                tables.jobs.extend((spectators > 0).then(|| Job {
                    unit: index,
                    portions: first_portion..tables.portions.len(),
                    spectators,
                    pitch: most.min(spectators.next_multiple_of(4)),
                    pairs,
                    mixtures,
                    tiles: first_tile..tables.tiles.len(),
                }));
            }
            first_link += sheet.cells.len() * pairs;
            mixtures += 2 * pairs;
        }
        (!tables.jobs.is_empty()).then_some(tables)
    }

    fn matrix_bytes(&self) -> usize {
        self.jobs.iter().map(|job| 8 * job.pairs * job.pitch).max().unwrap_or(0)
    }

    /// Beyond the schedule's own tables.
    pub fn bytes(&self) -> u128 {
        (2 * self.matrix_bytes() + size_of_val(&self.portions[..]) + size_of_val(&self.tiles[..])) as u128
    }

    pub fn kernels() -> Kernels {
        let program = program("broad.cu", include_str!("../../../kernels/broad.cu"))
            .declare::<BroadPortion>()
            .declare::<BroadSector>()
            .declare::<BroadTile>()
            .declare::<BroadLink>()
            .declare::<PairMixture>()
            .constant("WARPS", WARPS as u32)
            .constant("PAIRS", PAIRS_PER_BLOCK as u32)
            .constant("TILE_ROWS", TILE_ROWS as u32)
            .constant("TILE_SPECTATORS", TILE_SPECTATORS as u32)
            .constant("NO_SECTOR", NO_SECTOR);
        Kernels::new(program, ["gather", "couple", "multiply", "scatter"])
    }

    pub fn load(&self, stream: &Stream, matvec: &MatvecPlan) -> Result<Broad> {
        let sheets = &matvec.schedule.broad.sheets;
        let links = Vec::from_iter(
            sheets.iter().flat_map(|sheet| &sheet.cells).flat_map(|cell| &cell.links).copied(),
        );
        let mixtures = Vec::from_iter(
            sheets.iter().flat_map(|sheet| sheet.coupling.iter().chain(&sheet.uncoupling)).copied(),
        );
        let sectors = |unit: &WorkUnit| {
            stream.buffer_from(&Vec::from_iter(unit.sectors.iter().map(|sector| BroadSector {
                offset: sector.offset as u64,
                columns: narrow(sector.shape[COLUMNS]),
                distance: matvec.basis.distance(sector),
            })))
        };
        let matrix = || stream.device().allocate(self.matrix_bytes());
        Ok(Broad {
            kernels: Self::kernels(),
            jobs: self.jobs.clone(),
            portions: stream.buffer_from(&self.portions)?,
            tiles: stream.buffer_from(&self.tiles)?,
            links: stream.buffer_from(&links)?,
            mixtures: stream.buffer_from(&mixtures)?,
            places: stream.buffer_from(&matvec.schedule.broad.places)?,
            sectors: matvec.units.iter().map(sectors).collect::<Result<_>>()?,
            matrices: [matrix()?, matrix()?],
        })
    }
}

impl Broad {
    /// Adds these terms of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        unit: usize,
        scope: Scope,
        [two_sided, rows, columns]: [&Buffer<u32>; 3],
        matrix: &Matrix,
        [x, y]: [View<'_, u8>; 2],
    ) -> Result<()> {
        let kernels = self.kernels.get(stream.device(), matrix.numbers)?;
        let Self { links, places, matrices: [first, second], .. } = self;
        let Matrix { coupled, weights, .. } = matrix;
        let sectors = &self.sectors[unit];
        let is_mixed = &u32::from(scope.is_mixed());
        let unscale = &matrix.source_scale().map_or(0.0, f32::recip);
        for job in self.jobs.iter().filter(|job| job.unit == unit) {
            let portions = &self.portions.slice(job.portions.clone())?;
            let tiles = &self.tiles.slice(job.tiles.clone())?;
            let coupling = &self.mixtures.slice(job.mixtures..job.mixtures + job.pairs)?;
            let uncoupling = &self.mixtures.slice(job.mixtures + job.pairs..job.mixtures + 2 * job.pairs)?;
            let [portion_count, pairs, pitch] = &[portions.len(), job.pairs, job.pitch].map(narrow::<u32>);
            for done in (0..job.spectators).step_by(job.pitch) {
                let count = job.pitch.min(job.spectators - done);
                let threads = [32 * WARPS, 1, 1];
                let over_pairs =
                    Grid::new_3d([count.div_ceil(32), job.pairs.div_ceil(PAIRS_PER_BLOCK), 1], threads);
                let over_tiles = Grid::new_3d([count.div_ceil(TILE_SPECTATORS), tiles.len(), 1], threads);
                let count = &narrow::<u32>(count);
                let done = &(done as u64);
                let sheet: [&dyn Argument; 12] = [
                    portions,
                    portion_count,
                    links,
                    sectors,
                    two_sided,
                    rows,
                    columns,
                    is_mixed,
                    done,
                    count,
                    pairs,
                    pitch,
                ];
                stream.launch(&kernels[0], over_pairs, &[&sheet[..], &[unscale, &x, first]].concat())?;
                stream.launch(
                    &kernels[1],
                    over_pairs,
                    &[coupling, weights, places, count, pairs, pitch, first, second],
                )?;
                stream.launch(&kernels[2], over_tiles, &[tiles, coupled, count, pitch, second, first])?;
                let rest: [&dyn Argument; 6] = [&scope.window, uncoupling, weights, places, first, &y];
                stream.launch(&kernels[3], over_pairs, &[&sheet[..], &rest].concat())?;
            }
        }
        Ok(())
    }
}
