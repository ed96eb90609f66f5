//! Passes over all entries of a matrix, on all threads. Each costs as much as a hundred products on a GPU, so they
//! alone are compiled for each type of number.

use super::entries::{Entries, LEAST_ROWS, Values};
use crate::memory::tabulated;
use crate::{BlockMatrix, BlockShape, Complex64, Pattern, Result, Scalar, tasks};
use rayon::prelude::*;
use std::ops::Range;

macro_rules! typed {
    ($matrix:expr, $values:ident => $body:expr) => {
        match $matrix.typed_values() {
            Values::F32($values) => $body,
            Values::F64($values) => $body,
            Values::Complex32($values) => $body,
            Values::Complex64($values) => $body,
        }
    };
}

/// What is made of each row, entry by entry. The zeros that fill its blocks are entries too.
pub(super) trait RowFold: Sync {
    type Sum;
    type Output: Send;

    fn start(&self, row: usize) -> Self::Sum;
    fn add(&self, sum: &mut Self::Sum, column: usize, value: Complex64);
    fn finish(&self, row: usize, sum: Self::Sum) -> Self::Output;
}

fn fold_rows<T: Scalar, F: RowFold>(pattern: &Pattern, values: &[T], fold: &F) -> Vec<F::Output> {
    let BlockShape { rows, columns } = pattern.block();
    let [height, width] = pattern.shape();
    // For the fused multiply-add, which is otherwise a call.
    let arch = pulp::Arch::new();
    tabulated(height, |row| {
        arch.dispatch(
            #[inline(always)]
            || {
                let mut sum = fold.start(row);
                let line = row % rows * columns;
                for (block, &first) in pattern.row(row / rows).zip(pattern.columns_of(row / rows)) {
                    let first = first as usize * columns;
                    let entries = &values[block * rows * columns + line..][..columns.min(width - first)];
                    for (column, value) in (first..).zip(entries) {
                        fold.add(&mut sum, column, value.widen());
                    }
                }
                fold.finish(row, sum)
            },
        )
    })
}

/// Maps the values of one block row.
fn map_block_row<S: Scalar, T>(
    pattern: &Pattern,
    block_row: usize,
    from: &[S],
    to: &mut [T],
    function: &impl Fn(usize, usize, Complex64) -> T,
) {
    let BlockShape { rows, columns } = pattern.block();
    let [last_row, last_column] = pattern.shape().map(|side| side.saturating_sub(1));
    let mut lines = to.chunks_exact_mut(columns).zip(from.chunks_exact(columns));
    for &block_column in pattern.columns_of(block_row) {
        for (row, (to, from)) in (block_row * rows..(block_row + 1) * rows).zip(&mut lines) {
            for (column, (to, from)) in (block_column as usize * columns..).zip(to.iter_mut().zip(from)) {
                *to = function(row.min(last_row), column.min(last_column), from.widen());
            }
        }
    }
}

/// Whether each entry of a matrix of square blocks passes a test with its mirror image. One search serves a block.
fn all_with_images<T: Scalar>(
    pattern: &Pattern,
    values: &[T],
    test: &(impl Fn(usize, usize, Complex64, Complex64) -> bool + Sync),
) -> bool {
    let size = pattern.block().rows;
    let zeros = vec![T::ZERO; size * size];
    let block_at = |block: usize| &values[block * size * size..][..size * size];
    let check_row = |row: usize| {
        pattern.row(row).zip(pattern.columns_of(row)).all(|(block, &column)| {
            let column = column as usize;
            let image = match pattern.find(column, row) {
                Some(_) if column < row => return true,
                Some(found) => block_at(found),
                None => &zeros,
            };
            let own = block_at(block);
            let passes = |i: usize, j: usize| {
                test(
                    row * size + i,
                    column * size + j,
                    own[i * size + j].widen(),
                    image[j * size + i].widen(),
                )
            };
            (0..size).all(|i| (0..size).all(|j| passes(i, j)))
        })
    };
    (0..pattern.frame().block_rows()).into_par_iter().with_min_len(LEAST_ROWS).all(check_row)
}

impl dyn Entries + '_ {
    pub fn fold_rows<F: RowFold>(&self, fold: &F) -> Vec<F::Output> {
        typed!(self, values => fold_rows(self.pattern(), values, fold))
    }

    /// The matrix of the same pattern whose entries are a function of the row, the column and the entry.
    /// The function keeps 0.
    pub fn map<T: Scalar>(
        &self,
        function: impl Fn(usize, usize, Complex64) -> T + Sync,
    ) -> Result<BlockMatrix<T>> {
        let mut mapped = BlockMatrix::zeros(self.pattern().clone())?;
        self.map_part(0..self.pattern().frame().block_rows(), mapped.values_mut(), &function);
        Ok(mapped)
    }

    /// The values of some block rows of that matrix.
    pub fn map_part<T: Scalar>(
        &self,
        block_rows: Range<usize>,
        mapped: &mut [T],
        function: &(impl Fn(usize, usize, Complex64) -> T + Sync),
    ) {
        let pattern = self.pattern();
        let start_of = |index: usize| pattern.offsets()[block_rows.start + index] * pattern.block().area();
        let ranges = tasks::balanced(block_rows.len(), |index| start_of(index) - start_of(0) + index);
        tasks::for_each(&ranges, mapped, start_of, &|indices, mapped| {
            let first = start_of(indices.start);
            for index in indices {
                let to = &mut mapped[start_of(index) - first..];
                let row = block_rows.start + index;
                typed!(self, values => map_block_row(pattern, row, &values[start_of(index)..], to, function));
            }
        });
    }

    /// Whether it is Hermitian, but for the rounding of its assembly, with a diagonal of one sign, as a definite
    /// matrix is.
    pub fn may_be_definite(&self) -> bool {
        let diagonal = tabulated(self.order(), |row| self.at(row, row).re);
        if !diagonal.iter().all(|entry| entry * diagonal[0].signum() > 0.0) {
            return false;
        }
        let root = |row: usize| diagonal[row].abs().sqrt();
        let rounding = if self.is_single() { 1e-5 } else { 1e-10 };
        let are_mirrored = |row: usize, column: usize, value: Complex64, image: Complex64| {
            value == image.conj() || (value - image.conj()).l1_norm() <= rounding * root(row) * root(column)
        };
        if self.pattern().frame().square_block().is_ok() {
            return typed!(self, values => all_with_images(self.pattern(), values, &are_mirrored));
        }
        let is_mirrored = self.map_rows(|row, entries| {
            entries.iter().all(|&(column, value)| are_mirrored(row, column, value, self.at(column, row)))
        });
        !is_mirrored.contains(&false)
    }
}
