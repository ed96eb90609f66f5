//! The block-Jacobi preconditioner: the inverses of the diagonal blocks, as a matrix of their own.

use crate::diagonal::diagonal;
use crate::gpu::{Recipe, THREADS};
use crate::{BlockMatrix, BlockShape, Complex64, DeviceMatrix, Error, Result, Scalar};
use deuteron_runtime::{Grid, Stream};
use rayon::prelude::*;
use std::ops::Range;

fn rows_of(block: usize, size: usize, order: usize) -> Range<usize> {
    block * size..order.min((block + 1) * size)
}

/// A pivot is rounding error if it is this small beside both its row and its column. Elimination can leave
/// a hundred roundings where a pivot is exactly zero. Single precision has no digits to spare for that.
pub(crate) fn tolerance<T: Scalar>(size: usize) -> f64 {
    size as f64 * T::EPSILON.max(128.0 * f64::EPSILON)
}

impl<T: Scalar> BlockMatrix<T> {
    /// The inverses of the `size` × `size` blocks on the diagonal, whatever blocks the matrix is stored in.
    /// The last one is smaller if `size` does not divide the order.
    pub fn block_jacobi(&self, size: usize) -> Result<Self> {
        self.map_diagonal_blocks(size, &|values, order| invert(values, order, tolerance::<T>(size)))
    }

    /// The same for an equilibrated matrix, whose entries are at most about 1. A block that is singular, or
    /// whose inverse has an entry above `largest`, is replaced by its diagonal, with 1 where that is small.
    pub(crate) fn block_jacobi_or_diagonal(&self, size: usize, largest: f64) -> Result<Self> {
        const SMALL: f64 = 1e-2;
        self.map_diagonal_blocks(size, &|values, order| {
            let diagonal: Vec<_> = values.iter().step_by(order + 1).copied().collect();
            let is_inverted = invert(values, order, tolerance::<T>(size)).is_some();
            if !(is_inverted && values.iter().all(|value| value.l1_norm() <= largest)) {
                values.fill(Complex64::ZERO);
                for (value, entry) in values.iter_mut().step_by(order + 1).zip(diagonal) {
                    *value = if entry.l1_norm() < SMALL { Complex64::ONE } else { entry.finv() };
                }
            }
            Some(())
        })
    }

    /// The block-diagonal matrix of what `change` makes of each block, given its values and its order. A block
    /// for which it gives nothing is singular.
    fn map_diagonal_blocks(&self, size: usize, change: &BlockChange<'_>) -> Result<Self> {
        let mut changed = Self::zeros(diagonal(self.pattern.frame(), size)?)?;
        let order = self.shape()[0];
        let blocks = changed.values_mut().par_chunks_mut(size * size).enumerate().with_min_len(256);
        let singular = blocks.find_map_first(|(block, stored)| {
            let rows = rows_of(block, size, order);
            let line = |row| rows.clone().map(move |column| self.get(row, column).widen());
            let mut values: Vec<_> = rows.clone().flat_map(line).collect();
            if change(&mut values, rows.len()).is_none() {
                return Some(rows);
            }
            for (to, from) in stored.chunks_mut(size).zip(values.chunks(rows.len())) {
                to.iter_mut().zip(from).for_each(|(to, &from)| *to = T::nearest(from));
            }
            None
        });
        if let Some(rows) = singular { Err(Error::SingularBlock { rows }) } else { Ok(changed) }
    }
}

type BlockChange<'a> = dyn Fn(&mut [Complex64], usize) -> Option<()> + Sync + 'a;

/// Gauss–Jordan elimination in place, with pivots chosen relative to their rows.
fn invert(a: &mut [Complex64], size: usize, tolerance: f64) -> Option<()> {
    let (mut row_sizes, mut column_sizes) = ([0f64; BlockShape::MAX], [0f64; BlockShape::MAX]);
    for (place, value) in a.iter().enumerate() {
        row_sizes[place / size] = row_sizes[place / size].max(value.l1_norm());
        column_sizes[place % size] = column_sizes[place % size].max(value.l1_norm());
    }
    let mut pivots = [0; BlockShape::MAX];
    for k in 0..size {
        let merit = |row: usize| a[row * size + k].l1_norm() / row_sizes[row];
        let best = (k..size).reduce(|best, row| if merit(row) > merit(best) { row } else { best })?;
        (a[best * size + k].l1_norm() > tolerance * row_sizes[best].min(column_sizes[k])).then_some(())?;
        (pivots[k], row_sizes[best]) = (best, row_sizes[k]);
        (0..size).for_each(|column| a.swap(k * size + column, best * size + column));
        let inverse = std::mem::replace(&mut a[k * size + k], Complex64::ONE).finv();
        a[k * size..][..size].iter_mut().for_each(|value| *value *= inverse);
        for row in (0..size).filter(|&row| row != k) {
            let factor = std::mem::take(&mut a[row * size + k]);
            for column in 0..size {
                a[row * size + column] -= factor * a[k * size + column];
            }
        }
    }
    for k in (0..size).rev() {
        a.chunks_mut(size).for_each(|row| row.swap(k, pivots[k]));
    }
    Some(())
}

impl<T: Scalar> DeviceMatrix<T> {
    /// [`BlockMatrix::block_jacobi`], computed on the device from the values there.
    pub fn block_jacobi(&self, stream: &Stream, size: usize) -> Result<Self> {
        let (structure, order) = (&self.structure, self.shape()[0]);
        let inverses = Self::zeros(stream, &diagonal(structure.frame, size)?)?;
        let (singular, tolerance) = (stream.buffer_from(&[u32::MAX])?, tolerance::<T>(size));
        stream.launch(
            &self.kernel(Recipe::Jacobi { block: self.block(), size }, 0)?,
            Grid::covering(order.div_ceil(size), THREADS),
            &[
                &structure.offsets,
                &structure.columns.buffer,
                &self.values(),
                &order,
                &T::ONE,
                &tolerance,
                &inverses.values(),
                &singular,
            ],
        )?;
        match stream.to_vec(&singular)?[0] {
            u32::MAX => Ok(inverses),
            block => Err(Error::SingularBlock { rows: rows_of(block as usize, size, order) }),
        }
    }
}
