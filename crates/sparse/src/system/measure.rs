//! Residuals and errors, in measures that do not depend on the units of the rows or the columns.
//!
//! Row i has the weight wᵢ = (|A| |x| + |b|)ᵢ, the size of the terms that must cancel in it. Scaling a row
//! scales its weight with it, and scaling a column changes none. So the backward error max |b − A x|ᵢ / wᵢ
//! and the size max (|A| |d|)ᵢ / wᵢ of a correction d are the same in all units.

use super::entries::Entries;
use super::passes::RowFold;
use super::scaling::Scaling;
use crate::Complex64;
use crate::memory::tabulated;
use rayon::prelude::*;

/// The numbers of a vector in a task. Sums are formed task by task, so they do not depend on the threads.
const TASK: usize = 1 << 14;

/// Where x is zero or decays to nothing, it has no relative accuracy to speak of. A weight therefore counts as
/// at least this share of what the row would weigh at the largest x, in the units that make that least: the
/// user's or the equilibrated ones.
const NEGLIGIBLE: f64 = 1e-6;

/// The largest of some sizes, or NaN if one is.
fn largest_of(length: usize, size: impl Fn(usize) -> f64 + Sync) -> f64 {
    reduced(length, size, |most, size| if size > most || size.is_nan() { size } else { most })
}

/// size / scale, where 0 / 0 is 0.
pub(super) fn relative(size: f64, scale: f64) -> f64 {
    if size == 0.0 { 0.0 } else { size / scale }
}

pub(super) fn max_norm(vector: &[Complex64]) -> f64 {
    largest_of(vector.len(), |row| vector[row].l1_norm())
}

/// Reduces the numbers of each task, and then those results.
fn reduced(
    length: usize,
    number: impl Fn(usize) -> f64 + Sync,
    combine: impl Fn(f64, f64) -> f64 + Sync,
) -> f64 {
    let task = |first: usize| (first..length.min(first + TASK)).map(&number).fold(0.0, &combine);
    let shares: Vec<_> = (0..length).into_par_iter().step_by(TASK).map(task).collect();
    shares.into_iter().fold(0.0, &combine)
}

/// The Euclidean norm, without overflow or underflow in the squares.
pub(super) fn norm(length: usize, value: impl Fn(usize) -> Complex64 + Sync) -> f64 {
    let unit = largest_of(length, |row| value(row).l1_norm());
    if unit == 0.0 {
        0.0
    } else {
        unit * reduced(length, |row| (value(row) / unit).norm_sqr(), |a, b| a + b).sqrt()
    }
}

pub(super) fn sum(a: &[Complex64], b: &[Complex64]) -> Vec<Complex64> {
    tabulated(a.len(), |row| a[row] + b[row])
}

/// A sum of products that carries its own rounding errors, which doubles its precision.
struct CompensatedSum {
    sum: f64,
    lost: f64,
}

impl CompensatedSum {
    #[inline(always)]
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.sum + product;
        let added = sum - self.sum;
        self.lost += (self.sum - (sum - added)) + (product - added) + a.mul_add(b, -product);
        self.sum = sum;
    }
}

/// The terms of a row cancel almost wholly, and what is left decides the last digits of x.
struct Residual<'a> {
    b: &'a [Complex64],
    x: &'a [Complex64],
    is_complex: bool,
}

impl RowFold for Residual<'_> {
    type Sum = [CompensatedSum; 2];
    type Output = Complex64;

    fn start(&self, row: usize) -> Self::Sum {
        [self.b[row].re, self.b[row].im].map(|sum| CompensatedSum { sum, lost: 0.0 })
    }

    #[inline(always)]
    fn add(&self, [re, im]: &mut Self::Sum, column: usize, value: Complex64) {
        let x = self.x[column];
        re.add_product(-value.re, x.re);
        if self.is_complex {
            re.add_product(value.im, x.im);
            im.add_product(-value.re, x.im);
            im.add_product(-value.im, x.re);
        }
    }

    fn finish(&self, _: usize, [re, im]: Self::Sum) -> Complex64 {
        Complex64::new(re.sum + re.lost, im.sum + im.lost)
    }
}

/// b − A x.
pub(super) fn residual(matrix: &dyn Entries, b: &[Complex64], x: &[Complex64]) -> Vec<Complex64> {
    if max_norm(x) == 0.0 {
        return tabulated(b.len(), |row| b[row]);
    }
    matrix.fold_rows(&Residual { b, x, is_complex: matrix.is_complex() })
}

/// The weights of the rows at one x.
pub(super) struct Weights {
    pub rows: Vec<f64>,
    largest_x: f64,
}

impl Weights {
    pub fn new(matrix: &dyn Entries, scaling: &Scaling, b: &[Complex64], x: &[Complex64]) -> Self {
        let largest_x = max_norm(x);
        if largest_x == 0.0 {
            return Self { rows: tabulated(b.len(), |row| b[row].l1_norm()), largest_x };
        }
        let sums = matrix.fold_rows(&Weighing { scaling, x });
        let largest_coupling = largest_of(sums.len(), |row| sums[row].coupling);
        let weight = |row: usize| {
            let sums = &sums[row];
            let at_largest = (sums.entries * largest_x).min(largest_coupling / scaling.rows[row]);
            (sums.terms + b[row].l1_norm()).max(NEGLIGIBLE * at_largest)
        };
        Self { rows: tabulated(sums.len(), weight), largest_x }
    }

    fn share(&self, residual: &[Complex64], row: usize) -> f64 {
        relative(residual[row].l1_norm(), self.rows[row])
    }

    /// The least relative change of the entries of A and b that makes x exact.
    pub fn backward_error(&self, residual: &[Complex64]) -> f64 {
        largest_of(residual.len(), |row| self.share(residual, row))
    }

    /// The Euclidean norm of a residual whose rows are divided by their weights.
    pub fn norm(&self, residual: &[Complex64]) -> f64 {
        norm(residual.len(), |row| self.share(residual, row).into())
    }

    /// The size of a change d of x: the most that it changes the terms of any row, and at least
    /// max |d| / max |x|.
    pub fn size_of(&self, matrix: &dyn Entries, change: &[Complex64]) -> f64 {
        let terms = matrix.fold_rows(&Terms(change));
        let of_x = relative(max_norm(change), self.largest_x);
        largest_of(terms.len() + 1, |row| terms.get(row).map_or(of_x, |&sum| relative(sum, self.rows[row])))
    }
}

/// |A| |x|.
struct Terms<'a>(&'a [Complex64]);

impl RowFold for Terms<'_> {
    type Sum = f64;
    type Output = f64;

    fn start(&self, _: usize) -> f64 {
        0.0
    }

    #[inline(always)]
    fn add(&self, sum: &mut f64, column: usize, value: Complex64) {
        *sum += value.l1_norm() * self.0[column].l1_norm();
    }

    fn finish(&self, _: usize, sum: f64) -> f64 {
        sum
    }
}

#[derive(Default)]
struct RowSums {
    /// Σ |aᵢⱼ|.
    entries: f64,
    /// Σ |aᵢⱼ xⱼ|.
    terms: f64,
    /// The largest equilibrated term but for that of the row's largest entry. A penalty, which is huge and
    /// acts on no other row, thus sets no scale for the others.
    coupling: f64,
}

struct Weighing<'a> {
    scaling: &'a Scaling,
    x: &'a [Complex64],
}

impl RowFold for Weighing<'_> {
    /// With the largest entry so far, and its term.
    type Sum = (RowSums, f64, f64);
    type Output = RowSums;

    fn start(&self, _: usize) -> Self::Sum {
        Default::default()
    }

    #[inline(always)]
    fn add(&self, (sums, largest_entry, its_term): &mut Self::Sum, column: usize, value: Complex64) {
        let mut term = value.l1_norm() * self.x[column].l1_norm();
        sums.entries += value.l1_norm();
        sums.terms += term;
        let entry = value.l1_norm() * self.scaling.columns[column];
        if entry > *largest_entry {
            *largest_entry = entry;
            std::mem::swap(&mut term, its_term);
        }
        if term > sums.coupling {
            sums.coupling = term;
        }
    }

    fn finish(&self, row: usize, (sums, ..): Self::Sum) -> RowSums {
        RowSums { coupling: sums.coupling * self.scaling.rows[row], ..sums }
    }
}

/// An error such as rounding may have left in a number: to `f32` if it may be single and is one, else to `f64`.
/// Equal numbers get equal errors, as they do in rounding. One whose last byte is zero is taken for exact.
fn likely_rounding(value: f64, may_be_single: bool) -> f64 {
    let (bits, epsilon) = if may_be_single && f64::from(value as f32) == value {
        ((value as f32).abs().to_bits().into(), f32::EPSILON.into())
    } else {
        (value.abs().to_bits(), f64::EPSILON)
    };
    // The top bit of a multiplicative hash.
    let sign = if bits.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 63 == 0 { 1.0 } else { -1.0 };
    if bits.is_multiple_of(256) { 0.0 } else { sign * value * epsilon / 2.0 }
}

/// δb − δA x, for errors δA and δb such as rounding leaves.
pub(super) fn residual_of_rounding(matrix: &dyn Entries, b: &[Complex64], x: &[Complex64]) -> Vec<Complex64> {
    let is_single = matrix.is_single();
    let error =
        |z: Complex64| Complex64::new(likely_rounding(z.re, is_single), likely_rounding(z.im, is_single));
    matrix.map_rows(|row, entries| {
        error(b[row]) - entries.iter().map(|&(column, value)| error(value) * x[column]).sum::<Complex64>()
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BlockMatrix, BlockShape};

    #[test]
    fn a_residual_keeps_what_plain_arithmetic_cancels() {
        // (2³⁰ + 1)(2³⁰ − 1) = 2⁶⁰ − 1, which rounds to 2⁶⁰.
        let big = f64::from(1 << 30);
        let row = [(0, 0, Complex64::new(0.0, big + 1.0)), (0, 1, Complex64::from(0.25))];
        let a = BlockMatrix::from_triplets([1, 2], BlockShape::SCALAR, row).unwrap();
        let x = [Complex64::new(0.0, 1.0 - big), Complex64::new(1.0, 2.0)];
        assert_eq!(residual(&a, &[(big * big).into()], &x), [Complex64::new(0.75, -0.5)]);
    }
}
