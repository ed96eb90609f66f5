//! Factors in main memory, and their triangular solves.

use super::blocks::{add_image, for_size, known};
use super::breakdown::{Breakdown, with_deferral};
use super::eliminate::{Values, eliminate};
use super::{FactorReport, FactorSettings, Plan, Request};
use crate::diagonal::diagonal;
use crate::error::check_length;
use crate::{BlockMatrix, BlockShape, Result, Scalar, memory, tasks};
use rayon::prelude::*;
use std::ops::Range;

/// The block ILU or incomplete Cholesky factors of a matrix with square blocks, in main memory:
/// P A Pᵀ ≈ D (I + L) (I + U). They do not depend on the number of threads.
///
/// ```
/// use deuteron_sparse::{BlockMatrix, BlockShape, FactorSettings, Factors};
///
/// let entries = [(0, 0, 4.0), (0, 1, 1.0), (1, 0, 2.0), (1, 1, 3.0)];
/// let mut a = BlockMatrix::from_triplets([2, 2], BlockShape::SCALAR, entries)?;
/// let mut factors = Factors::new(&a, FactorSettings::new().fill(1))?;
/// a.scale(2.0);
/// factors.refactor(&a)?;
/// let mut x = [0f64; 2];
/// factors.solve(&[10.0, 10.0], &mut x)?;
/// assert!((x[0] - 1.0).abs() < 1e-15 && (x[1] - 1.0).abs() < 1e-15);
/// # Ok::<(), deuteron_sparse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Factors<T> {
    pub(super) plan: Plan,
    pub(super) breakdown: Breakdown,
    pub(super) lower: BlockMatrix<T>,
    pub(super) inverses: BlockMatrix<T>,
    pub(super) upper: BlockMatrix<T>,
}

impl<T: Scalar> Factors<T> {
    /// Analyses the pattern, and factors the values.
    pub fn new(matrix: &BlockMatrix<T>, settings: FactorSettings) -> Result<Self> {
        Self::by_plan(matrix, Plan::new(matrix.pattern(), Request::new(matrix.pattern(), settings, false))?)
    }

    pub(crate) fn by_plan(matrix: &BlockMatrix<T>, plan: Plan) -> Result<Self> {
        let factor = |plan: Plan| {
            let mut factors = Self {
                breakdown: Breakdown::default(),
                lower: BlockMatrix::zeros(plan.lower.clone())?,
                inverses: BlockMatrix::zeros(diagonal(plan.lower.frame(), plan.size())?)?,
                upper: BlockMatrix::zeros(plan.upper.clone())?,
                plan,
            };
            factors.refactor(matrix).map(|()| factors)
        };
        with_deferral(plan, factor, |factors| (&factors.plan, &factors.breakdown))
    }

    /// Factors other values on the same pattern, without a new analysis. If Cholesky fails, the factors are of
    /// no use until it succeeds.
    pub fn refactor(&mut self, matrix: &BlockMatrix<T>) -> Result<()> {
        self.plan.check(matrix.pattern())?;
        self.breakdown = Breakdown::overcome(&self.plan, &mut |shift| {
            let [lower, inverses, upper] =
                [&mut self.lower, &mut self.inverses, &mut self.upper].map(BlockMatrix::values_mut);
            Ok(eliminate(&self.plan, matrix, shift, Values { lower, inverses, upper }))
        })?;
        Ok(())
    }

    /// What they are, and what was done about pivots that failed.
    pub fn report(&self) -> FactorReport {
        self.breakdown.report(&self.plan)
    }

    /// P: the block row of A that each block row of the factors stands for.
    pub fn permutation(&self) -> &[u32] {
        &self.plan.rows
    }

    /// L, D⁻¹ and U. If the block does not divide A, they are those of A padded with the identity.
    pub fn parts(&self) -> [&BlockMatrix<T>; 3] {
        [&self.lower, &self.inverses, &self.upper]
    }

    /// x = Pᵀ (I + U)⁻¹ (I + L)⁻¹ D⁻¹ P b, which approximates A⁻¹ b.
    pub fn solve(&self, b: &[T], x: &mut [T]) -> Result<()> {
        self.solve_columns(1, b, x)
    }

    /// The same for so many columns at once, stored row by row.
    pub fn solve_columns(&self, count: usize, b: &[T], x: &mut [T]) -> Result<()> {
        let order = self.plan.pattern.shape()[0];
        check_length("b", order, count, b.len())?;
        check_length("x", order, count, x.len())?;
        let mut work = memory::zeros("the vectors", self.lower.shape()[0] as u128 * count as u128)?;
        match count {
            _ if work.is_empty() => {}
            1 => for_size!(self.plan.size(), solve_one::<T>(self, b, &mut work, x)),
            _ => for_size!(self.plan.size(), solve_several::<T>(self, count, b, &mut work, x)),
        }
        Ok(())
    }
}

fn solve_one<T: Scalar, const SIZE: usize>(factors: &Factors<T>, b: &[T], work: &mut [T], x: &mut [T]) {
    solve::<T, SIZE, 1>(factors, 1, b, work, x);
}

fn solve_several<T: Scalar, const SIZE: usize>(
    factors: &Factors<T>,
    count: usize,
    b: &[T],
    work: &mut [T],
    x: &mut [T],
) {
    solve::<T, SIZE, 0>(factors, count, b, work, x);
}

/// For each block row, `work` holds the part of one column after that of another. `COUNT` is like `SIZE`.
fn solve<T: Scalar, const SIZE: usize, const COUNT: usize>(
    factors: &Factors<T>,
    count: usize,
    b: &[T],
    work: &mut [T],
    x: &mut [T],
) {
    let plan = &factors.plan;
    let size = plan.size();
    let width = size * count;
    let per_task = (tasks::LEAST_WORK / (size * width)).max(1);
    work.par_chunks_mut(per_task * width).enumerate().for_each(|(task, work)| {
        let size = known::<SIZE>(size);
        let count = known::<COUNT>(count);
        let mut part = [T::ZERO; BlockShape::MAX];
        for (row, sums) in (task * per_task..).zip(work.chunks_exact_mut(size * count)) {
            let given = &b[plan.rows[row] as usize * size * count..];
            for (column, sums) in sums.chunks_exact_mut(size).enumerate() {
                for (line, value) in part[..size].iter_mut().enumerate() {
                    *value = given.get(line * count + column).copied().unwrap_or(T::ZERO);
                }
                add_image(size, sums, &factors.inverses.storage[row * size * size..], &part);
            }
        }
    });
    for rows in plan.wavefronts() {
        let (earlier, own) = work.split_at_mut(rows.start * width);
        substitute::<T, SIZE, COUNT>(&factors.lower, count, rows, own, earlier, 0);
    }
    for rows in plan.wavefronts().rev() {
        let (own, later) = work[rows.start * width..].split_at_mut(rows.len() * width);
        substitute::<T, SIZE, COUNT>(&factors.upper, count, rows.clone(), own, later, rows.end);
    }
    x.par_chunks_mut(per_task * width).zip(plan.places.par_chunks(per_task)).for_each(|(x, places)| {
        let size = known::<SIZE>(size);
        let count = known::<COUNT>(count);
        for (part, &place) in x.chunks_mut(size * count).zip(places) {
            let solved = &work[place as usize * size * count..];
            for (line, values) in part.chunks_exact_mut(count).enumerate() {
                values.iter_mut().enumerate().for_each(|(column, to)| *to = solved[column * size + line]);
            }
        }
    });
}

/// Subtracts from `own` the product of a wavefront's rows with `solved`, which starts at a block column.
#[inline(always)]
fn substitute<T: Scalar, const SIZE: usize, const COUNT: usize>(
    triangle: &BlockMatrix<T>,
    count: usize,
    rows: Range<usize>,
    own: &mut [T],
    solved: &[T],
    first_column: usize,
) {
    let size = triangle.block().rows;
    let (offsets, columns) = (&triangle.pattern.offsets()[rows.start..], triangle.pattern.columns());
    let run = |range: Range<usize>, own: &mut [T]| {
        let size = known::<SIZE>(size);
        let count = known::<COUNT>(count);
        let mut sums = [T::ZERO; BlockShape::MAX];
        for (row, parts) in range.zip(own.chunks_exact_mut(size * count)) {
            for (index, part) in parts.chunks_exact_mut(size).enumerate() {
                sums[..size].fill(T::ZERO);
                let blocks = triangle.storage[offsets[row] * size * size..].chunks_exact(size * size);
                for (block, &column) in blocks.zip(&columns[offsets[row]..offsets[row + 1]]) {
                    let place = (column as usize - first_column) * count + index;
                    add_image(size, &mut sums, block, &solved[place * size..]);
                }
                part.iter_mut().zip(&sums).for_each(|(value, &sum)| *value = *value - sum);
            }
        }
    };
    let work_before = |row: usize| (offsets[row] - offsets[0]) * size * size * count;
    if work_before(rows.len()) < 2 * tasks::LEAST_WORK {
        run(0..rows.len(), own);
    } else {
        tasks::for_each(&tasks::balanced(rows.len(), work_before), own, |row| row * size * count, &run);
    }
}
