//! y = α op(A) x + β y on a device.

use super::DeviceMatrix;
use super::{Recipe, THREADS};
use crate::error::check_limit;
use crate::{Apply, Error, Result, Scalar};
use deuteron_runtime::{Buffer, Grid, Stream, View};

/// The work in a tile is counted in 32 bits.
pub(crate) const MOST_VECTORS: usize = 1 << 17;

impl<T: Scalar> DeviceMatrix<T> {
    /// A x, in a new buffer.
    pub fn multiply<'a>(&self, stream: &Stream, x: impl Into<View<'a, T>>) -> Result<Buffer<T>> {
        self.multiply_with(stream, Apply::new(), x)
    }

    /// α op(A) x, in a new buffer.
    pub fn multiply_with<'a>(
        &self,
        stream: &Stream,
        how: Apply<T>,
        x: impl Into<View<'a, T>>,
    ) -> Result<Buffer<T>> {
        let y = stream.device().allocate(how.sides(self.shape())[0].saturating_mul(how.vectors))?;
        self.apply(stream, how.beta(T::ZERO), x, &y).map(|()| y)
    }

    /// Queues y = α op(A) x + β y, for up to 131,072 vectors.
    ///
    /// A x repeats bit for bit. A transposed product adds with atomics, so its last bits vary from run to
    /// run.
    pub fn apply<'a, 'b>(
        &self,
        stream: &Stream,
        how: Apply<T>,
        x: impl Into<View<'a, T>>,
        y: impl Into<View<'b, T>>,
    ) -> Result<()> {
        let (x, y) = (x.into(), y.into());
        how.check(self.shape(), x.len(), y.len())?;
        check_limit("vectors in one product on a GPU", how.vectors, MOST_VECTORS)?;
        let end = |view: &View<'_, T>| view.address() + (view.len() * size_of::<T>()) as u64;
        if x.address().max(y.address()) < end(&x).min(end(&y)) {
            return Err(Error::Overlap);
        }
        match how.is_transposed {
            _ if y.is_empty() => Ok(()),
            false if self.takes_spans(stream, how)? => self.by_spans(stream, how, x, y),
            false => self.forward(stream, how, x, y),
            true => self.backward(stream, how, x, y),
        }
    }

    fn forward(&self, stream: &Stream, how: Apply<T>, x: View<'_, T>, y: View<'_, T>) -> Result<()> {
        let (tiling, block, [height, width]) =
            (self.structure.tiling::<T>(stream)?, self.block(), self.shape());
        let (Apply { alpha, beta, .. }, vectors) = (how, how.vectors as u32);
        let (recipe, sums) = (
            Recipe::forward::<T>(self.structure.frame, how.vectors, [x.address(), y.address()]),
            block.rows * how.vectors,
        );
        let pieces = self.partial_sums(tiling.pieces * sums)?;
        let (columns, values) = (&self.structure.columns.buffer, &self.values.buffer);
        stream.launch(
            &self.kernel(recipe, 0)?,
            tiling.grid(),
            &[
                &tiling.tiles,
                &tiling.ends,
                columns,
                values,
                &x,
                &y,
                &*pieces,
                &alpha,
                &beta,
                &height,
                &width,
                &vectors,
            ],
        )?;
        let long_rows = tiling.long_rows.len() - 1;
        Ok(stream.launch(
            &self.kernel(recipe, 1)?,
            Grid::covering(long_rows * sums, THREADS),
            &[&tiling.long_rows, &long_rows, &*pieces, &y, &alpha, &beta, &height, &vectors],
        )?)
    }

    fn backward(&self, stream: &Stream, how: Apply<T>, x: View<'_, T>, y: View<'_, T>) -> Result<()> {
        if how.beta == T::ZERO {
            stream.zero(y)?;
        } else if how.beta != T::ONE {
            self.scale_view(stream, y, how.beta)?;
        }
        if self.takes_spans(stream, how)? {
            return self.by_spans(stream, how, x, y);
        }
        let (tiling, block, [height, width]) =
            (self.structure.tiling::<T>(stream)?, self.block(), self.shape());
        let (is_padded, is_several) = (self.structure.frame.is_padded(), how.vectors > 1);
        let recipe = Recipe::Backward { block, is_padded, is_several, is_conjugated: how.is_conjugated };
        let (columns, values, vectors) =
            (&self.structure.columns.buffer, &self.values.buffer, how.vectors as u32);
        Ok(stream.launch(
            &self.kernel(recipe, 0)?,
            tiling.grid(),
            &[&tiling.tiles, &tiling.ends, columns, values, &x, &y, &how.alpha, &height, &width, &vectors],
        )?)
    }
}
