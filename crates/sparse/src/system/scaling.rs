//! Equilibration: factors for the rows and columns of A that take its units away.

use super::entries::Entries;
use crate::memory::tabulated;
use crate::{Apply, Result};

/// Balancing ends when a sweep changes no column by more than this share.
const BALANCED: f64 = 0.05;
/// A sweep costs two products. Few are needed unless the columns differ by many powers of ten.
const MOST_SWEEPS: usize = 300;

/// The diagonals of R and C in the system (R A C) y = R b, whose solution gives x = C y. They are powers of
/// two, so scaling rounds nothing.
#[derive(Clone)]
pub(super) struct Scaling {
    pub rows: Vec<f64>,
    pub columns: Vec<f64>,
}

/// 1 / size, or 1 for an empty row or column.
fn reciprocal(size: f64) -> f64 {
    if size.recip().is_normal() { size.recip() } else { 1.0 }
}

pub(super) fn power_of_two(factor: f64) -> f64 {
    factor.log2().round().min(1023.0).exp2()
}

impl Scaling {
    /// R = C = |diag A|^−½, which keeps a Hermitian matrix so.
    pub fn by_diagonal(matrix: &dyn Entries) -> Self {
        let factor = |row| power_of_two(reciprocal(matrix.at(row, row).l1_norm().sqrt()));
        let rows = tabulated(matrix.order(), factor);
        Self { columns: rows.clone(), rows }
    }

    /// Divides the rows and the columns of |A| by their sums in turn, until all sums are near 1: the
    /// iteration of Sinkhorn and Knopp.
    pub fn by_sums(matrix: &dyn Entries) -> Result<Self> {
        let magnitudes = matrix.map(|_, _, value| value.l1_norm())?;
        let mut rows = vec![1.0; matrix.order()];
        let mut columns = rows.clone();
        let mut sums = rows.clone();
        for _ in 0..MOST_SWEEPS {
            magnitudes.apply(Apply::new(), &columns, &mut sums)?;
            rows.iter_mut().zip(&sums).for_each(|(factor, &sum)| *factor = reciprocal(sum));
            magnitudes.apply(Apply::new().transposed(), &rows, &mut sums)?;
            if columns
                .iter()
                .zip(&sums)
                .all(|(factor, &sum)| (factor / reciprocal(sum) - 1.0).abs() < BALANCED)
            {
                break;
            }
            columns.iter_mut().zip(&sums).for_each(|(factor, &sum)| *factor = reciprocal(sum));
        }
        rows.iter_mut().chain(&mut columns).for_each(|factor| *factor = power_of_two(*factor));
        Ok(Self { rows, columns })
    }

    /// The scaling that divides each row by its weight. The columns make up for it, so the scaled matrix keeps
    /// its diagonal and its eigenvalues, and only the norm of a residual changes.
    pub fn weighted(&self, weights: &[f64]) -> Self {
        let mut scaling = self.clone();
        for (index, weight) in weights.iter().enumerate().filter(|(_, weight)| weight.is_normal()) {
            scaling.rows[index] = power_of_two(weight.recip());
            scaling.columns[index] *= self.rows[index] / scaling.rows[index];
        }
        scaling
    }
}
