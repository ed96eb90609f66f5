//! A matrix of any type of number, read in double precision, so that a solve is compiled only once.

use crate::error::check_length;
use crate::{BlockMatrix, BlockShape, Complex64, Error, Pattern, Result, Scalar};
use rayon::prelude::*;
use std::ops::Range;

/// The fewest rows that are worth a thread's while.
const LEAST_ROWS: usize = 1024;

/// The columns and values of a row.
pub(super) type Row = [(usize, Complex64)];

pub(super) trait Entries: Sync {
    fn pattern(&self) -> &Pattern;
    fn is_complex(&self) -> bool;
    fn is_single(&self) -> bool;
    fn is_finite(&self) -> bool;
    fn at(&self, row: usize, column: usize) -> Complex64;

    /// Replaces the contents of `entries` by those of a row.
    fn read_row(&self, row: usize, entries: &mut Vec<(usize, Complex64)>);

    /// Replaces the contents of `values` by those of some blocks.
    fn read_blocks(&self, blocks: Range<usize>, values: &mut Vec<Complex64>);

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

    fn read_blocks(&self, blocks: Range<usize>, values: &mut Vec<Complex64>) {
        let area = self.block().area();
        values.clear();
        values.extend(self.storage[blocks.start * area..blocks.end * area].iter().map(|value| value.widen()));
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

    /// The matrix of the same pattern whose entries are a function of the row, the column and the entry.
    /// The function keeps 0.
    pub fn map<T: Scalar>(
        &self,
        function: impl Fn(usize, usize, Complex64) -> T + Sync,
    ) -> Result<BlockMatrix<T>> {
        let pattern = self.pattern();
        let BlockShape { rows, columns } = pattern.block();
        let [last_row, last_column] = pattern.shape().map(|side| side.saturating_sub(1));
        BlockMatrix::from_each_row(pattern.clone(), &|block_row, block_columns, values| {
            let mut given = vec![];
            self.read_blocks(pattern.row(block_row), &mut given);
            let mut lines = values.chunks_exact_mut(columns).zip(given.chunks_exact(columns));
            for &block_column in block_columns {
                for (row, (to, from)) in (block_row * rows..(block_row + 1) * rows).zip(&mut lines) {
                    for (column, (to, &from)) in
                        (block_column as usize * columns..).zip(to.iter_mut().zip(from))
                    {
                        *to = function(row.min(last_row), column.min(last_column), from);
                    }
                }
            }
        })
    }

    /// Whether it is Hermitian, but for the rounding of its assembly, with a diagonal of one sign, as a definite matrix is.
    pub fn may_be_definite(&self) -> bool {
        let rows = (0..self.order()).into_par_iter().with_min_len(LEAST_ROWS);
        let diagonal: Vec<_> = rows.map(|row| self.at(row, row).re).collect();
        if !diagonal.iter().all(|entry| entry * diagonal[0].signum() > 0.0) {
            return false;
        }
        let roots: Vec<_> = diagonal.iter().map(|entry| entry.abs().sqrt()).collect();
        let rounding = if self.is_single() { 1e-5 } else { 1e-10 };
        let are_mirrored = |row: usize, column: usize, value: Complex64, image: Complex64| {
            value == image.conj() || (value - image.conj()).l1_norm() <= rounding * roots[row] * roots[column]
        };
        let pattern = self.pattern();
        let Ok(size) = pattern.frame().square_block() else {
            let is_mirrored = self.map_rows(|row, entries| {
                entries.iter().all(|&(column, value)| are_mirrored(row, column, value, self.at(column, row)))
            });
            return !is_mirrored.contains(&false);
        };
        // With square blocks, one search serves a whole block and its image.
        let check_row = |(own, image): &mut (Vec<_>, Vec<_>), row: usize| {
            pattern.row(row).zip(pattern.columns_of(row)).all(|(block, &column)| {
                let column = column as usize;
                match pattern.find(column, row) {
                    Some(_) if column < row => return true,
                    Some(found) => self.read_blocks(found..found + 1, image),
                    None => *image = vec![Complex64::ZERO; size * size],
                }
                self.read_blocks(block..block + 1, own);
                (0..size).all(|i| {
                    (0..size).all(|j| {
                        are_mirrored(
                            row * size + i,
                            column * size + j,
                            own[i * size + j],
                            image[j * size + i],
                        )
                    })
                })
            })
        };
        let rows = (0..pattern.frame().block_rows()).into_par_iter().with_min_len(LEAST_ROWS);
        rows.map_init(Default::default, check_row).all(|is_mirrored| is_mirrored)
    }
}
