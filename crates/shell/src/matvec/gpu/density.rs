//! Tables and launches of `kernels/density.cu`.

use super::kernels::{program, with_numbers};
use super::transfer::Transfer;
use crate::basis::{COLUMNS, ROWS, narrow};
use crate::matvec::density::{BLOCKED, DensityLink, DensityPlan, DensitySweep, DensityUnit, FINAL, INITIAL};
use crate::matvec::distribution::{Area, IN_PLACE};
use crate::matvec::numbers::Numbers;
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::{self as krylov, VectorMut};
use deuteron_runtime::{Buffer, Device, Grid, Kernel, Program, Result, kernel_struct};
use std::sync::Arc;

const WARPS: usize = 4;
/// At each end of a tile. It holds a whole cell of the pf shell.
const MOST_LINKS: usize = 64;
/// Column spectators for one warp. They repay its atomics many times.
const SPAN: usize = 2048;
const WARPS_PER_LAUNCH: u64 = 1 << 24;
const KERNEL: &str = "density";

kernel_struct! {
    /// A cell, with some of its links at each end.
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct DensityTile {
        /// Its first warp.
        first: u64,
        block: u64,
        /// Where its links to the final and to the initial state start, and how many they are.
        links: [u64; 2],
        counts: [u32; 2],
        width: u32,
        /// Its column spectators.
        columns: u32,
        /// 1 if it has the same links at both ends.
        is_symmetric: u64,
    }
}

struct Unit {
    tiles: Buffer<DensityTile>,
    links: Buffer<DensityLink>,
    warps: u64,
}

pub(crate) struct GpuDensity {
    plan: Arc<DensityPlan>,
    kernel: Kernel,
    jumps: [Buffer<u32>; 2],
    units: Vec<Unit>,
    sums: Buffer<f64>,
    transfer: Transfer,
}

/// The tiles, and their number of warps.
fn tiles(unit: &DensityUnit) -> (Vec<DensityTile>, u64) {
    let mut tiles = vec![];
    let mut warps = 0;
    for cell in &unit.cells {
        let [lefts, rights] = cell.links.clone().map(|links| {
            let size = links.len().div_ceil(links.len().div_ceil(MOST_LINKS));
            Vec::from_iter(links.clone().step_by(size).map(|first| first..links.end.min(first + size)))
        });
        for ends in lefts.iter().flat_map(|left| rights.iter().map(move |right| [left, right])) {
            tiles.push(DensityTile {
                first: warps,
                block: cell.block as u64,
                links: ends.map(|links| links.start as u64),
                counts: ends.map(|links| narrow(links.len())),
                width: narrow(cell.width),
                columns: narrow(cell.spectators[COLUMNS]),
                is_symmetric: (unit.links[ends[FINAL].clone()] == unit.links[ends[INITIAL].clone()]).into(),
            });
            warps += (cell.spectators[ROWS] * cell.spectators[COLUMNS].div_ceil(SPAN)) as u64;
        }
    }
    (tiles, warps)
}

impl GpuDensity {
    pub fn program() -> Program {
        with_numbers(program("density.cu", include_str!("../../../kernels/density.cu")), Numbers::Double)
            .declare::<DensityLink>()
            .declare::<DensityTile>()
            .constant("WARPS", WARPS as u32)
            .constant("MOST_LINKS", MOST_LINKS as u32)
            .constant("SPAN", SPAN as u32)
            .constant("CLOSED", BLOCKED)
            .kernel(KERNEL)
    }

    pub fn new(device: &Device, plan: &Arc<DensityPlan>) -> Result<Self> {
        let stream = device.stream()?;
        let unit = |unit: &DensityUnit| {
            let (tiles, warps) = tiles(unit);
            Ok(Unit { tiles: stream.buffer_from(&tiles)?, links: stream.buffer_from(&unit.links)?, warps })
        };
        let [rows, columns] = plan.jumps();
        let ranks = &plan.bases[INITIAL].layout.ranks;
        Ok(Self {
            plan: plan.clone(),
            kernel: device.load(&Self::program())?.kernel(KERNEL)?,
            jumps: [stream.buffer_from(&rows)?, stream.buffer_from(&columns)?],
            units: plan.units.iter().map(unit).collect::<Result<_>>()?,
            sums: stream.zeros(plan.sums())?,
            transfer: Transfer::load(&stream, ranks, Numbers::Double, plan.buffers, &plan.phases, None)?,
        })
    }
}

impl DensitySweep for GpuDensity {
    fn sums(&self, last: Option<&VectorMut<'_>>, initial: &VectorMut<'_>) -> krylov::Result<Vec<f64>> {
        let (stream, x) = initial.on_gpu()?;
        let (_, y) = last.unwrap_or(initial).on_gpu()?;
        stream.zero(&self.sums)?;
        self.transfer.follow(
            stream,
            Numbers::Double,
            (&self.plan.phases, &self.transfer.of_product),
            [x, x],
            |unit| {
                let x = if unit == IN_PLACE { x } else { self.transfer.buffer(Area::WorkSource) };
                let is_one = u32::from(unit == IN_PLACE && last.is_none());
                let Unit { tiles, links, warps } = &self.units[unit];
                let [rows, columns] = &self.jumps;
                let count = narrow::<u32>(tiles.len());
                for first in (0..*warps).step_by(WARPS_PER_LAUNCH as usize) {
                    let blocks = ((warps - first).min(WARPS_PER_LAUNCH) as usize).div_ceil(WARPS);
                    stream.launch(
                        &self.kernel,
                        Grid::new(blocks, 32 * WARPS),
                        &[tiles, &count, &first, warps, links, rows, columns, &y, &x, &is_one, &self.sums],
                    )?;
                }
                Ok(())
            },
        )?;
        Ok(stream.to_vec(&self.sums)?)
    }
}
