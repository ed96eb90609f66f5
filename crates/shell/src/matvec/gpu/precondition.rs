//! Tables and launch of `kernels/precondition.cu`.

use super::kernels::{program, with_numbers};
use crate::basis::coupled::{CoupledBasis, PartitionLists};
use crate::basis::{COLUMNS, ROWS, Shared, narrow};
use crate::matvec::precondition::{Centroids, Preconditioner, SOFTENING};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::{self as krylov, Precision, VectorMut};
use deuteron_runtime::kernel_struct;
use deuteron_runtime::{Buffer, Device, Grid, Kernel, Program, Result};

const THREADS: usize = 256;

kernel_struct! {
    #[derive(Clone, Copy, Pod, Zeroable)]
    struct PreconditionedBlock {
        /// Where it starts in the vector, and its rows and columns in the lists of partitions.
        first: u64,
        first_row: u64,
        first_column: u64,
        columns: u64,
    }
}

pub(crate) struct GpuPreconditioner {
    kernel: Kernel,
    length: usize,
    blocks: Buffer<PreconditionedBlock>,
    /// Per side, each multiplet's partition and each partition's factors.
    sides: [(Buffer<u32>, Buffer<f32>); 2],
}

impl GpuPreconditioner {
    pub fn program(factors: usize, precision: Precision) -> Program {
        with_numbers(
            program("precondition.cu", include_str!("../../../kernels/precondition.cu")),
            precision.into(),
        )
        .declare::<PreconditionedBlock>()
        .constant("FACTORS", factors as i32)
        .constant("SOFTENING", SOFTENING)
        .kernel("precondition")
    }

    pub fn new(
        device: &Device,
        basis: &CoupledBasis,
        centroids: &Centroids,
        precision: Precision,
    ) -> Result<Self> {
        let stream = device.stream()?;
        let PartitionLists { lists, starts } = basis.partition_lists();
        let blocks = basis.blocks.iter().zip(starts).map(|(block, starts)| PreconditionedBlock {
            first: block.offset as u64,
            first_row: starts[ROWS] as u64,
            first_column: starts[COLUMNS] as u64,
            columns: block.own_columns.len() as u64,
        });
        let upload = |side: usize| -> Result<_> {
            Ok((stream.buffer_from(&lists[side])?, stream.buffer_from(&centroids.factors[side])?))
        };
        Ok(Self {
            kernel: device.load(&Self::program(centroids.width, precision))?.kernel("precondition")?,
            length: basis.length(),
            blocks: stream.buffer_from(&blocks.collect::<Vec<_>>())?,
            sides: [upload(ROWS)?, upload(COLUMNS)?],
        })
    }
}

impl Preconditioner for GpuPreconditioner {
    fn apply(&self, shift: f32, vector: &mut VectorMut<'_>) -> krylov::Result<()> {
        let (stream, vector) = vector.on_gpu()?;
        let [(rows, row_factors), (columns, column_factors)] = &self.sides;
        let count = narrow::<u32>(self.blocks.len());
        let length = self.length as u64;
        Ok(stream.launch(
            &self.kernel,
            Grid::covering(self.length, THREADS),
            &[&self.blocks, &count, rows, row_factors, columns, column_factors, &shift, &vector, &length],
        )?)
    }
}
