//! The diagonal blocks of a square matrix, and the damping of its diagonal.

use crate::gpu::{Recipe, THREADS};
use crate::shape::Frame;
use crate::{BlockMatrix, BlockShape, DeviceMatrix, Pattern, Result, Scalar};
use deuteron_runtime::{Grid, Stream};

/// The block-diagonal pattern that goes with a square matrix.
pub(crate) fn diagonal(frame: Frame, size: usize) -> Result<Pattern> {
    let frame = Frame::new([frame.order()?; 2], BlockShape::new(size, size)?)?;
    let count = frame.block_rows();
    Pattern::new(frame.shape, frame.block, (0..=count).collect(), (0..count as u32).collect())
}

impl<T: Scalar> BlockMatrix<T> {
    /// The `size` × `size` blocks on the diagonal, as a matrix of those blocks, whatever blocks this one is
    /// stored in. [`block_jacobi`](Self::block_jacobi) gives its inverse.
    pub fn diagonal_blocks(&self, size: usize) -> Result<Self> {
        self.diagonal_part(size, true)
    }

    /// A + λ diag A, the damping of Levenberg and Marquardt, for square blocks. For A + λ D with any other D,
    /// use [`add`](Self::add).
    pub fn damped(&self, lambda: T) -> Result<Self> {
        self.add(T::ONE, &self.diagonal_part(self.pattern.frame().square_block()?, false)?, lambda)
    }

    /// Without `is_whole`, only the diagonal of each block is filled.
    fn diagonal_part(&self, size: usize, is_whole: bool) -> Result<Self> {
        Self::from_each_row(diagonal(self.pattern.frame(), size)?, &|block, _, values| {
            let places = values.iter_mut().enumerate().step_by(if is_whole { 1 } else { size + 1 });
            for (place, value) in places {
                *value = self.get(block * size + place / size, block * size + place % size);
            }
        })
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    /// [`BlockMatrix::diagonal_blocks`], from the values on the device.
    pub fn diagonal_blocks(&self, stream: &Stream, size: usize) -> Result<Self> {
        self.diagonal_part(stream, size, true)
    }

    /// [`BlockMatrix::damped`], from the values on the device.
    pub fn damped(&self, stream: &Stream, lambda: T) -> Result<Self> {
        let diagonal = self.diagonal_part(stream, self.structure.frame.square_block()?, false)?;
        self.add(stream, T::ONE, &diagonal, lambda)
    }

    fn diagonal_part(&self, stream: &Stream, size: usize, is_whole: bool) -> Result<Self> {
        let structure = &self.structure;
        let part = Self::unfilled(stream, &diagonal(structure.frame, size)?)?;
        let (order, count) = (self.shape()[0], part.values().len());
        stream.launch(
            &self.kernel(Recipe::Jacobi { block: self.block(), size }, 1)?,
            Grid::covering(count, THREADS),
            &[
                &structure.offsets,
                &structure.columns.buffer,
                &self.values(),
                &order,
                &is_whole,
                &part.values(),
                &count,
            ],
        )?;
        Ok(part)
    }
}
