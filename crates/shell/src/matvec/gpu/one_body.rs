//! Tables and launches of `kernels/one_body.cu`.

use super::kernels::{Kernels, program, scalars};
use super::transfer::Transfer;
use crate::basis::{COLUMNS, ROWS, narrow};
use crate::matvec::distribution::{Area, IN_PLACE};
use crate::matvec::one_body::{Entry, OneBodyPlan, OneBodyProduct, Patch};
use deuteron_krylov::{self as krylov, VectorMut};
use deuteron_runtime::{Buffer, Device, Grid, Kernel, Result, Stream, View};
use std::sync::Arc;

const THREADS: usize = 128;
/// Coefficients per block of threads.
const BLOCK: u64 = 4096;
const BLOCKS_PER_LAUNCH: u64 = 1 << 24;

pub(crate) struct GpuOneBody {
    plan: Arc<OneBodyPlan>,
    kernel: Kernel,
    entries: Buffer<Entry>,
    /// For each work unit, its patches and their number of blocks.
    units: Vec<(Buffer<Patch>, u64)>,
    transfer: Transfer,
}

impl GpuOneBody {
    pub(super) fn kernels() -> Kernels {
        let program = program("one_body.cu", include_str!("../../../kernels/one_body.cu"))
            .declare::<Entry>()
            .declare::<Patch>()
            .constant("THREADS", THREADS as u32)
            .constant("BLOCK", BLOCK as u32);
        Kernels::new(program, ["one_body"])
    }

    pub fn new(device: &Device, plan: &Arc<OneBodyPlan>) -> Result<Self> {
        let stream = device.stream()?;
        let mut units = vec![];
        for mut patches in plan.units.iter().cloned() {
            let mut blocks = 0;
            for patch in &mut patches {
                patch.first = blocks;
                blocks += (u64::from(patch.counts[ROWS]) * u64::from(patch.counts[COLUMNS])).div_ceil(BLOCK);
            }
            units.push((stream.buffer_from(&patches)?, blocks));
        }
        let ranks = &plan.source.layout.ranks;
        Ok(Self {
            plan: plan.clone(),
            kernel: Self::kernels().get(device, plan.numbers)?[0].clone(),
            entries: stream.buffer_from(&plan.entries)?,
            units,
            transfer: Transfer::load(&stream, ranks, plan.numbers, plan.buffers, &plan.phases, None)?,
        })
    }

    fn launch(
        &self,
        stream: &Stream,
        unit: usize,
        [x, y]: [View<'_, u8>; 2],
        terms: &Buffer<u8>,
    ) -> Result<()> {
        let (patches, blocks) = &self.units[unit];
        for first in (0..*blocks).step_by(BLOCKS_PER_LAUNCH as usize) {
            let grid = Grid::new((blocks - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                &self.kernel,
                grid,
                &[patches, &narrow::<u32>(patches.len()), &first, &self.entries, &x, &y, terms],
            )?;
        }
        Ok(())
    }
}

impl OneBodyProduct for GpuOneBody {
    fn add(&self, weights: &[[f64; 2]], x: &mut VectorMut<'_>, y: &mut VectorMut<'_>) -> krylov::Result<()> {
        let (_, x) = x.on_gpu()?;
        let (stream, y) = y.on_gpu()?;
        let weights = scalars(stream, self.plan.numbers, weights.as_flattened())?;
        Ok(self.transfer.follow(
            stream,
            self.plan.numbers,
            (&self.plan.phases, &self.transfer.of_product),
            [x, y],
            |unit| {
                let source = if unit == IN_PLACE { x } else { self.transfer.buffer(Area::WorkSource) };
                self.launch(stream, unit, [source, y], &weights)
            },
        )?)
    }
}
