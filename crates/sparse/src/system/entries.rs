//! A matrix of any type of number, read in double precision, so that a solve is compiled only once.

use crate::error::check_length;
use crate::{BlockMatrix, BlockShape, Complex32, Complex64, Error, Pattern, Result, Scalar};
use bytemuck::cast_slice;
use rayon::prelude::*;

/// The fewest rows that are worth a thread's while.
pub(super) const LEAST_ROWS: usize = 1024;

/// The columns and values of a row.
pub(super) type Row = [(usize, Complex64)];

/// The values of its blocks, for the passes that are compiled for each type.
pub(super) enum Values<'a> {
    F32(&'a [f32]),
    F64(&'a [f64]),
    Complex32(&'a [Complex32]),
    Complex64(&'a [Complex64]),
}

pub(super) trait Entries: Sync {
    fn pattern(&self) -> &Pattern;
    fn is_complex(&self) -> bool;
    fn is_single(&self) -> bool;
    fn is_finite(&self) -> bool;
    fn typed_values(&self) -> Values<'_>;
    fn at(&self, row: usize, column: usize) -> Complex64;

    /// Replaces the contents of `entries` by those of a row.
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, Complex64)>);

    /// The order of its blocks if they are square, and otherwise of the square blocks that suit it best.
    fn square_block(&self) -> usize;
}

impl<T: Scalar> Entries for BlockMatrix<T> {
    fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    fn is_complex(&self) -> bool {
        T::IS_COMPLEX
    }

    fn is_single(&self) -> bool {
        T::IS_SINGLE
    }

    fn is_finite(&self) -> bool {
        self.values().par_chunks(1 << 16).all(|values| values.iter().all(|value| value.widen().is_finite()))
    }

    fn at(&self, row: usize, column: usize) -> Complex64 {
        self.get(row, column).widen()
    }

    fn read_row(&self, row: usize, entries: &mut Vec<(usize, Complex64)>) {
        entries.clear();
        let BlockShape { rows, columns } = self.block();
        for (block, &first) in self.pattern.row(row / rows).zip(self.pattern.columns_of(row / rows)) {
            let line = &self.storage[(block * rows + row % rows) * columns..][..columns];
            for (column, &value) in (first as usize * columns..self.shape()[1]).zip(line) {
                if value != T::ZERO {
                    entries.push((column, value.widen()));
                }
            }
        }
    }

    fn typed_values(&self) -> Values<'_> {
        match (T::IS_COMPLEX, T::IS_SINGLE) {
            (false, true) => Values::F32(cast_slice(self.values())),
            (false, false) => Values::F64(cast_slice(self.values())),
            (true, true) => Values::Complex32(cast_slice(self.values())),
            (true, false) => Values::Complex64(cast_slice(self.values())),
        }
    }

    fn square_block(&self) -> usize {
        let block = self.block();
        if block.rows == block.columns { block.rows } else { self.best_square_block().rows }
    }
}

impl dyn Entries + '_ {
    pub fn order(&self) -> usize {
        self.pattern().shape()[0]
    }

    /// Checks that b and x are of its field, and have `count` columns of its lengths.
    pub fn check_sides<B: Scalar, X: Scalar>(&self, count: usize, b: usize, x: usize) -> Result<()> {
        if [B::IS_COMPLEX, X::IS_COMPLEX] != [self.is_complex(); 2] {
            return Err(Error::MixedFields);
        }
        let [rows, columns] = self.pattern().shape();
        check_length("b", rows, count, b)?;
        check_length("x", columns, count, x)
    }

    /// A function of each row's number and entries, on all threads.
    pub fn map_rows<R: Send>(&self, function: impl Fn(usize, &Row) -> R + Sync) -> Vec<R> {
        let rows = (0..self.order()).into_par_iter().with_min_len(LEAST_ROWS);
        rows.map_init(Vec::new, |entries, row| {
            self.read_row(row, entries);
            function(row, entries)
        })
        .collect()
    }
}
