//! The matrix on a device, and what rearranges its values.

use super::programs::{Loaded, Recipe, THREADS};
use super::structure::{Spared, Structure};
use crate::{BlockMatrix, BlockShape, Pattern, Result, Scalar};
use deuteron_runtime::{Argument, Buffer, Device, Grid, Kernel, Stream, View};
use parking_lot::{Mutex, MutexGuard};
use std::sync::Arc;

/// A [`BlockMatrix`] on a device. Its operations are queued on the stream given, which must be of that
/// device.
///
/// A kernel is compiled for the block shape when it is first needed, or taken from the runtime's cache.
#[derive(Debug)]
pub struct DeviceMatrix<T> {
    pub(crate) structure: Arc<Structure>,
    pub(crate) values: Spared<T>,
    pub(super) loaded: Loaded,
    /// The sums of the pieces of long rows.
    pieces: Mutex<Buffer<T>>,
}

impl<T: Scalar> DeviceMatrix<T> {
    /// Copies a matrix to the stream's device.
    pub fn upload(stream: &Stream, matrix: &BlockMatrix<T>) -> Result<Self> {
        let uploaded = Self::unfilled(stream, matrix.pattern())?;
        stream.upload(matrix.values(), uploaded.values())?;
        Ok(uploaded)
    }

    /// A matrix of zeros on this pattern.
    pub fn zeros(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        let matrix = Self::unfilled(stream, pattern)?;
        stream.zero(matrix.values())?;
        Ok(matrix)
    }

    /// Its values are unspecified.
    pub(crate) fn unfilled(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        Self::on_pattern(stream, pattern, Loaded::default())
    }

    fn on_pattern(stream: &Stream, pattern: &Pattern, loaded: Loaded) -> Result<Self> {
        Self::allocate(stream, Arc::new(Structure::upload(stream, pattern)?), loaded)
    }

    pub(super) fn allocate(stream: &Stream, structure: Arc<Structure>, loaded: Loaded) -> Result<Self> {
        let values = Spared::new(stream, structure.columns.len * structure.frame.block.area())?;
        Ok(Self { structure, values, loaded, pieces: Mutex::new(stream.device().allocate(0)?) })
    }

    /// Copies it to main memory.
    pub fn download(&self, stream: &Stream) -> Result<BlockMatrix<T>> {
        let mut matrix = BlockMatrix::zeros(self.pattern(stream)?.clone())?;
        stream.download(self.values(), matrix.values_mut())?;
        Ok(matrix.with_clear_padding())
    }

    /// Which blocks are stored. The pattern of a product is fetched from the device the first time.
    pub fn pattern(&self, stream: &Stream) -> Result<&Pattern> {
        self.structure.pattern(stream)
    }

    /// The rows and columns of numbers.
    pub fn shape(&self) -> [usize; 2] {
        self.structure.frame.shape
    }

    /// The shape of every block.
    pub fn block(&self) -> BlockShape {
        self.structure.frame.block
    }

    /// The device that holds it.
    pub fn device(&self) -> &Device {
        self.values.buffer.device()
    }

    /// The values, in the order of [`BlockMatrix::values`]. An upload, a copy or a kernel of your own may
    /// change them at any time: nothing is analysed again, and plans stay valid. Padding must stay zero.
    pub fn values(&self) -> View<'_, T> {
        self.values.view()
    }

    pub(crate) fn kernel(&self, recipe: Recipe, place: usize) -> Result<Kernel> {
        self.loaded.kernel::<T>(self.device(), recipe, place)
    }

    /// Room for so many sums of pieces of rows.
    pub(super) fn partial_sums(&self, count: usize) -> Result<MutexGuard<'_, Buffer<T>>> {
        let mut pieces = self.pieces.lock();
        if pieces.len() < count {
            *pieces = self.device().allocate(count)?;
        }
        Ok(pieces)
    }

    /// Multiplies every value by a factor.
    pub fn scale(&self, stream: &Stream, factor: T) -> Result<()> {
        self.scale_view(stream, self.values(), factor)
    }

    pub(super) fn scale_view(&self, stream: &Stream, values: View<'_, T>, factor: T) -> Result<()> {
        self.for_each_value(stream, 0, values.len(), &[&values, &values.len(), &factor])
    }

    fn for_each_value(
        &self,
        stream: &Stream,
        kernel: usize,
        count: usize,
        arguments: &[&dyn Argument],
    ) -> Result<()> {
        let kernel = self.kernel(Recipe::Values(self.block()), kernel)?;
        Ok(stream.launch(&kernel, Grid::covering(count, 2 * THREADS), arguments)?)
    }

    /// αA + βB, for a B of the same shape and blocks. If their patterns differ, the host unites them.
    pub fn add(&self, stream: &Stream, alpha: T, other: &Self, beta: T) -> Result<Self> {
        let is_same = self.structure.is_same(stream, &other.structure)?;
        let (sum, sources) = if is_same {
            (Self::allocate(stream, self.structure.clone(), self.loaded.clone())?, vec![])
        } else {
            let (pattern, sources) = self.pattern(stream)?.union(other.pattern(stream)?)?;
            (Self::on_pattern(stream, &pattern, self.loaded.clone())?, sources)
        };
        let (sources, count) = (stream.buffer_from(sources.as_flattened())?, sum.values.len);
        let (a, b) = (self.values(), other.values());
        self.for_each_value(
            stream,
            1,
            count,
            &[&a, &b, &sources, &is_same, &alpha, &beta, &sum.values(), &count],
        )?;
        Ok(sum)
    }

    /// Aᵀ, in N×M blocks. The host transposes the pattern, and the values stay on the device.
    pub fn transpose(&self, stream: &Stream) -> Result<Self> {
        self.flipped(stream, false)
    }

    /// The conjugate of Aᵀ.
    pub fn adjoint(&self, stream: &Stream) -> Result<Self> {
        self.flipped(stream, true)
    }

    fn flipped(&self, stream: &Stream, is_adjoint: bool) -> Result<Self> {
        let (pattern, sources) = self.pattern(stream)?.transposed()?;
        let flipped = Self::on_pattern(stream, &pattern, self.loaded.clone())?;
        let (sources, count) = (stream.buffer_from(&sources)?, self.values.len);
        self.for_each_value(
            stream,
            2,
            count,
            &[&self.values(), &sources, &is_adjoint, &flipped.values(), &count],
        )?;
        Ok(flipped)
    }
}
