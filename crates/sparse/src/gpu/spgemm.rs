//! The product of two sparse matrices on a device. See `kernels/numeric.cu`.

use super::DeviceMatrix;
use super::programs::{Loaded, Recipe, THREADS};
use super::structure::Structure;
use super::symbolic::{Symbolic, analyse};
use crate::{Error, Result, Scalar};
use deuteron_runtime::{Buffer, Grid, Kernel, Stream};
use std::marker::PhantomData;
use std::sync::Arc;

/// The shared memory in which 32 lanes sum their window of a row.
const WINDOW_BYTES: usize = 10 << 10;

/// The pattern of C = A B on a device, for M×K blocks times K×N. Its numeric pass can be repeated with any
/// values on the same two patterns. That pass allocates nothing, and repeats bit for bit.
#[derive(Debug)]
pub struct DeviceProductPlan<T> {
    factors: [Arc<Structure>; 2],
    product: Arc<Structure>,
    /// The row, and the window's first block in it.
    windows: Buffer<[u32; 2]>,
    capacity: u32,
    kernel: Kernel,
    grid: Grid,
    loaded: Loaded,
    scratch_bytes: usize,
    number: PhantomData<T>,
}

impl<T: Scalar> DeviceProductPlan<T> {
    /// Finds which blocks the product has, on the device.
    pub fn new(stream: &Stream, a: &DeviceMatrix<T>, b: &DeviceMatrix<T>) -> Result<Self> {
        let Symbolic { structure, counts, scratch_bytes } = analyse(stream, a, b)?;
        let block_bytes = structure.frame.block.area() * size_of::<T>() + 4;
        let longest = counts.iter().max().map_or(0, |&count| count as usize);
        let capacity = (WINDOW_BYTES / block_bytes).min(longest).max(1);
        let starts = |(row, &count): (u32, &u32)| (0..count).step_by(capacity).map(move |first| [row, first]);
        let windows = stream.buffer_from(&(0..).zip(&counts).flat_map(starts).collect::<Vec<_>>())?;
        let groups = if block_bytes > WINDOW_BYTES { 1 } else { THREADS / 32 };
        Ok(Self {
            factors: [a.structure.clone(), b.structure.clone()],
            product: Arc::new(structure),
            capacity: capacity as u32,
            kernel: a.kernel(Recipe::Numeric { left: a.block(), right: b.block() }, 0)?,
            grid: Grid::covering(32 * windows.len(), 32 * groups)
                .shared_bytes(groups * capacity * block_bytes),
            loaded: a.loaded.clone(),
            scratch_bytes: scratch_bytes + 8 * windows.len(),
            windows,
            number: PhantomData,
        })
    }

    /// How many blocks the product has.
    pub fn block_count(&self) -> usize {
        self.product.columns.len
    }

    /// All the device memory that planning and multiplying take besides the three matrices.
    pub fn scratch_bytes(&self) -> usize {
        self.scratch_bytes
    }

    /// A B, in a new matrix.
    pub fn multiply(
        &self,
        stream: &Stream,
        a: &DeviceMatrix<T>,
        b: &DeviceMatrix<T>,
    ) -> Result<DeviceMatrix<T>> {
        let mut c = DeviceMatrix::allocate(stream, self.product.clone(), self.loaded.clone())?;
        self.multiply_into(stream, a, b, &mut c).map(|()| c)
    }

    /// Queues the overwriting of the values of C, which has this plan's pattern, with those of A B.
    pub fn multiply_into(
        &self,
        stream: &Stream,
        a: &DeviceMatrix<T>,
        b: &DeviceMatrix<T>,
        c: &mut DeviceMatrix<T>,
    ) -> Result<()> {
        let ([left, right], product) = (&self.factors, &self.product);
        for (role, planned, given) in
            [("left factor", left, a), ("right factor", right, b), ("product", product, c)]
        {
            if !planned.is_same(stream, &given.structure)? {
                return Err(Error::Pattern(role));
            }
        }
        Ok(stream.launch(
            &self.kernel,
            self.grid,
            &[
                &self.windows,
                &self.windows.len(),
                &self.capacity,
                &left.offsets,
                &left.columns.buffer,
                &a.values(),
                &right.offsets,
                &right.columns.buffer,
                &b.values(),
                &product.offsets,
                &product.columns.buffer,
                &c.values(),
            ],
        )?)
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// A B, for a B whose blocks have as many rows as these have columns. A [`DeviceProductPlan`] repeats it
    /// faster.
    pub fn product(&self, stream: &Stream, other: &Self) -> Result<Self> {
        DeviceProductPlan::new(stream, self, other)?.multiply(stream, self, other)
    }
}
