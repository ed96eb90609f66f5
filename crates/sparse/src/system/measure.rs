//! Residuals and errors, in measures that do not depend on the units of the rows or the columns.
//!
//! Row i has the weight wᵢ = (|A| |x| + |b|)ᵢ, the size of the terms that must cancel in it. Scaling a row
//! scales its weight with it, and scaling a column changes none. So the backward error max |b − A x|ᵢ / wᵢ
//! and the size max (|A| |d|)ᵢ / wᵢ of a correction d are the same in all units.

use super::entries::{Entries, Row};
use super::scaling::Scaling;
use crate::Complex64;
use rayon::prelude::*;

/// The numbers of a vector in a task. Sums are formed task by task, so they do not depend on the threads.
pub(super) const TASK: usize = 1 << 14;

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

fn max_norm(vector: &[Complex64]) -> f64 {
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

/// A sum of products that carries its own rounding errors, which doubles its precision.
struct CompensatedSum {
    sum: f64,
    lost: f64,
}

impl CompensatedSum {
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.sum + product;
        let added = sum - self.sum;
        self.lost += (self.sum - (sum - added)) + (product - added) + a.mul_add(b, -product);
        self.sum = sum;
    }
}

/// right − row · x. Its terms cancel almost wholly, and what is left decides the last digits of x.
fn row_residual(right: Complex64, row: &Row, x: &[Complex64], is_complex: bool) -> Complex64 {
    let mut re = CompensatedSum { sum: right.re, lost: 0.0 };
    let mut im = CompensatedSum { sum: right.im, lost: 0.0 };
    for &(column, value) in row {
        re.add_product(-value.re, x[column].re);
        if is_complex {
            re.add_product(value.im, x[column].im);
            im.add_product(-value.re, x[column].im);
            im.add_product(-value.im, x[column].re);
        }
    }
    Complex64::new(re.sum + re.lost, im.sum + im.lost)
}

/// b − A x.
pub(super) fn residual(matrix: &dyn Entries, b: &[Complex64], x: &[Complex64]) -> Vec<Complex64> {
    if max_norm(x) == 0.0 {
        return b.to_vec();
    }
    let is_complex = matrix.is_complex();
    matrix.map_rows(|row, entries| row_residual(b[row], entries, x, is_complex))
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
            return Self { rows: b.iter().map(Complex64::l1_norm).collect(), largest_x };
        }
        let sums = matrix.map_rows(|row, entries| RowSums::new(entries, scaling, row, x));
        let largest_coupling = largest_of(sums.len(), |row| sums[row].coupling);
        let weight = |(row, sums): (usize, &RowSums)| {
            let at_largest = (sums.entries * largest_x).min(largest_coupling / scaling.rows[row]);
            (sums.terms + b[row].l1_norm()).max(NEGLIGIBLE * at_largest)
        };
        Self { rows: sums.par_iter().enumerate().with_min_len(TASK).map(weight).collect(), largest_x }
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
        let mut shares = matrix.map_rows(|row, entries| {
            let terms = entries.iter().map(|&(column, value)| value.l1_norm() * change[column].l1_norm());
            relative(terms.sum(), self.rows[row])
        });
        shares.push(relative(max_norm(change), self.largest_x));
        largest_of(shares.len(), |row| shares[row])
    }
}

struct RowSums {
    /// Σ |aᵢⱼ|.
    entries: f64,
    /// Σ |aᵢⱼ xⱼ|.
    terms: f64,
    /// The largest equilibrated term but for that of the row's largest entry. A penalty, which is huge and
    /// acts on no other row, thus sets no scale for the others.
    coupling: f64,
}

impl RowSums {
    fn new(entries: &Row, scaling: &Scaling, row: usize, x: &[Complex64]) -> Self {
        let mut sums = Self { entries: 0.0, terms: 0.0, coupling: 0.0 };
        let mut largest_entry = 0.0;
        let mut its_term = 0.0;
        for &(column, value) in entries {
            let mut term = value.l1_norm() * x[column].l1_norm();
            sums.entries += value.l1_norm();
            sums.terms += term;
            let entry = value.l1_norm() * scaling.columns[column];
            if entry > largest_entry {
                largest_entry = entry;
                std::mem::swap(&mut term, &mut its_term);
            }
            sums.coupling = sums.coupling.max(term * scaling.rows[row]);
        }
        sums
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

    #[test]
    fn a_residual_keeps_what_plain_arithmetic_cancels() {
        // (2³⁰ + 1)(2³⁰ − 1) = 2⁶⁰ − 1, which rounds to 2⁶⁰.
        let big = f64::from(1 << 30);
        let row = [(0, Complex64::new(0.0, big + 1.0)), (1, Complex64::from(0.25))];
        let x = [Complex64::new(0.0, 1.0 - big), Complex64::new(1.0, 2.0)];
        assert_eq!(row_residual((big * big).into(), &row, &x, true), Complex64::new(0.75, -0.5));
    }
}
