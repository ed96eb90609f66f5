//! Minimises ‖b − A x‖² + λ² ‖x‖² by LSMR, to a stated accuracy of x.
//!
//! The steps solve the plain problem of the matrix [A; λ I] C, where C scales the columns. The host then forms
//! the residual with twice the digits, and the next run solves for a correction, whose size is the error of x.

use super::entries::Entries;
use super::measure::{norm, relative, residual};
use super::scaling::power_of_two;
use super::stacked::{Runner, runner};
use super::{Verdict, set_column, widened};
use crate::linear::{Lsmr, Step};
use crate::{BlockMatrix, Complex64, Error, Result, Scalar, memory};
use deuteron_runtime::Stream;
use std::sync::atomic::AtomicBool;

/// The settings of [`LeastSquares`].
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct LeastSquaresSettings {
    damping: f64,
    tolerance: Option<f64>,
    max_iterations: usize,
}

impl Default for LeastSquaresSettings {
    fn default() -> Self {
        Self { damping: 0.0, tolerance: None, max_iterations: 100_000 }
    }
}

impl LeastSquaresSettings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// λ. Default 0.
    pub fn damping(self, damping: f64) -> Self {
        Self { damping, ..self }
    }

    /// The bound on the relative error of x, between 0 and 1. Default 1e-8, or 1e-5 for a matrix of single
    /// precision.
    pub fn tolerance(self, tolerance: impl Into<Option<f64>>) -> Self {
        Self { tolerance: tolerance.into(), ..self }
    }

    /// Gives up after this many steps. Default 100,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }
}

/// What a least-squares solve reached. For several columns it has the worst of each figure, and all the steps.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct LeastSquaresReport {
    /// How it ended.
    pub verdict: Verdict,
    /// The relative error of x, as its last correction estimates it. There is none without convergence.
    pub error: Option<f64>,
    /// ‖b − A x‖ / ‖b‖, which is not small unless b is in the range of A.
    pub residual: f64,
    /// Steps taken.
    pub iterations: usize,
}

impl LeastSquaresReport {
    /// Whether the error of x is within the tolerance.
    pub fn converged(&self) -> bool {
        self.verdict == Verdict::Converged
    }
}

/// A matrix of any shape, prepared to minimise ‖b − A x‖² + λ² ‖x‖² for any number of right-hand sides.
///
/// If several x are equally good, it finds the least. Without damping, a matrix with at least as many rows as columns
/// has its columns scaled to one norm, and x is then least in those units.
///
/// ```
/// use deuteron_sparse::{BlockMatrix, LeastSquares, LeastSquaresSettings};
///
/// // A line through (0, 1), (1, 2) and (2, 4).
/// let entries = [(0, 0, 1.0), (1, 0, 1.0), (1, 1, 1.0), (2, 0, 1.0), (2, 1, 2.0)];
/// let a = BlockMatrix::from_triplets([3, 2], "1x2".parse()?, entries)?;
/// let mut x = [0f64; 2];
/// let report = LeastSquares::new(&a, LeastSquaresSettings::new())?.solve(&[1.0, 2.0, 4.0], &mut x, &mut |_| {})?;
/// assert!(report.converged() && (x[1] - 1.5).abs() < 1e-8);
/// # Ok::<(), deuteron_sparse::Error>(())
/// ```
pub struct LeastSquares<'a> {
    matrix: &'a dyn Entries,
    stop: Option<&'a AtomicBool>,
    settings: LeastSquaresSettings,
    tolerance: f64,
    /// Those of the columns of [A; λ I].
    norms: Vec<f64>,
    /// The diagonal of C.
    columns: Vec<f64>,
    run: Box<Runner<'a>>,
}

impl<'a> LeastSquares<'a> {
    /// A problem whose steps run in main memory.
    pub fn new<T: Scalar>(matrix: &'a BlockMatrix<T>, settings: LeastSquaresSettings) -> Result<Self> {
        Self::prepare(None, matrix, settings)
    }

    /// A problem whose steps run on the stream's device, to which it uploads the matrix and its adjoint.
    pub fn on<T: Scalar>(
        stream: &'a Stream,
        matrix: &'a BlockMatrix<T>,
        settings: LeastSquaresSettings,
    ) -> Result<Self> {
        Self::prepare(Some(stream), matrix, settings)
    }

    fn prepare(
        stream: Option<&'a Stream>,
        matrix: &'a dyn Entries,
        settings: LeastSquaresSettings,
    ) -> Result<Self> {
        let tolerance = super::settings::tolerance(settings.tolerance, matrix.is_single())?;
        if !(settings.damping >= 0.0 && settings.damping.is_finite()) {
            return Err(Error::Setting("the damping must be a number from 0 up"));
        }
        if !matrix.is_finite() {
            return Err(Error::NotFinite("the matrix"));
        }
        let norms = column_norms(matrix, settings.damping)?;
        let columns = column_factors(matrix, &norms, settings.damping, tolerance);
        let runner = if matrix.is_complex() { runner::<Complex64> } else { runner::<f64> };
        let run = runner(stream, matrix, &columns, settings.damping)?;
        Ok(Self { matrix, stop: None, settings, tolerance, norms, columns, run })
    }

    /// Makes a solve fail within a step of the flag being set.
    #[must_use]
    pub fn stop_on(self, flag: &'a AtomicBool) -> Self {
        Self { stop: Some(flag), ..self }
    }

    /// The bound on the relative error of x.
    pub fn tolerance(&self) -> f64 {
        self.tolerance
    }

    /// Sets x, whatever it held. b and x may have either precision, and are complex if the matrix is.
    pub fn solve<B: Scalar, X: Scalar>(
        &self,
        b: &[B],
        x: &mut [X],
        progress: &mut dyn FnMut(Step),
    ) -> Result<LeastSquaresReport> {
        self.solve_columns(1, b, x, progress)
    }

    /// The same for each column in turn of b and x, which have so many and are stored row by row.
    pub fn solve_columns<B: Scalar, X: Scalar>(
        &self,
        count: usize,
        b: &[B],
        x: &mut [X],
        progress: &mut dyn FnMut(Step),
    ) -> Result<LeastSquaresReport> {
        self.matrix.check_sides::<B, X>(count, b.len(), x.len())?;
        let mut all = LeastSquaresReport {
            verdict: Verdict::Converged,
            error: Some(0.0),
            residual: 0.0,
            iterations: 0,
        };
        for column in 0..count.min(b.len().max(x.len())) {
            let (solution, report) = self.refine(&widened("b", b, column, count)?, progress)?;
            set_column(x, column, count, &solution);
            all = LeastSquaresReport {
                verdict: if all.converged() { report.verdict } else { all.verdict },
                error: all.error.zip(report.error).map(|(a, b)| a.max(b).max(X::EPSILON / 2.0)),
                residual: all.residual.max(report.residual),
                iterations: all.iterations + report.iterations,
            };
        }
        let is_lost = x.iter().any(|value| !value.widen().is_finite());
        if X::IS_SINGLE && all.error.is_some_and(|error| error > self.tolerance || is_lost) {
            all = LeastSquaresReport { verdict: Verdict::BeyondSingle, error: None, ..all };
        }
        Ok(all)
    }

    /// Whether the residual is about orthogonal to each column. Unscaled, one that is 10⁻¹⁶ of the others is lost in
    /// their rounding, and no correction shows that.
    fn uses_every_column(&self, b: &[Complex64], x: &[Complex64]) -> bool {
        let damping = self.settings.damping;
        let mut gradient = Vec::from_iter(x.iter().map(|value| -damping * damping * value));
        let mut entries = vec![];
        for (row, residual) in residual(self.matrix, b, x).into_iter().enumerate() {
            self.matrix.read_row(row, &mut entries);
            entries.iter().for_each(|&(column, value)| gradient[column] += value.conj() * residual);
        }
        let bound = self.tolerance.sqrt() * norm(b.len(), |row| b[row]);
        !gradient.iter().zip(&self.norms).any(|(slope, norm)| slope.norm() > bound * norm)
    }

    fn refine(
        &self,
        b: &[Complex64],
        progress: &mut dyn FnMut(Step),
    ) -> Result<(Vec<Complex64>, LeastSquaresReport)> {
        let LeastSquaresSettings { damping, max_iterations, .. } = self.settings;
        let length = |vector: &[Complex64]| norm(vector.len(), |i| vector[i]);
        let columns = &self.columns;
        let scaled_length = |vector: &[Complex64]| norm(vector.len(), |i| vector[i] / columns[i]);
        let mut x = vec![Complex64::ZERO; columns.len()];
        let mut steps = 0;
        let mut size = f64::INFINITY;
        let verdict = loop {
            let mut right = residual(self.matrix, b, &x);
            right.extend(x.iter().filter(|_| damping > 0.0).map(|value| -damping * value));
            let unit = length(&right).max(f64::MIN_POSITIVE);
            right.iter_mut().for_each(|value| *value /= unit);
            let solver = Lsmr::new().tolerance(1e-2 * self.tolerance).max_iterations(max_iterations - steps);
            let mut counted = |mut step: Step| {
                step.number += steps;
                progress(step);
            };
            let (mut change, outcome) = (self.run)(solver, &right, self.stop, &mut counted)?;
            steps += outcome.iterations;
            change.iter_mut().zip(columns).for_each(|(value, column)| *value *= unit * column);
            x.iter_mut().zip(&change).for_each(|(value, change)| *value += change);
            let last_size = size;
            size = relative(length(&change), length(&x))
                .max(relative(scaled_length(&change), scaled_length(&x)));
            if outcome.converged() && size <= self.tolerance {
                break if self.uses_every_column(b, &x) { Verdict::Converged } else { Verdict::Stalled };
            } else if steps >= max_iterations {
                break Verdict::IterationLimit;
            } else if !outcome.converged() || size > 0.9 * last_size || size.is_nan() {
                break Verdict::Stalled;
            }
        };
        let error = Some(size).filter(|_| verdict == Verdict::Converged);
        let residual = relative(length(&residual(self.matrix, b, &x)), length(b));
        Ok((x, LeastSquaresReport { verdict, error, residual, iterations: steps }))
    }
}

fn column_norms(matrix: &dyn Entries, damping: f64) -> Result<Vec<f64>> {
    let [rows, columns] = matrix.pattern().shape();
    memory::check("the vectors", 256 * (rows as u128 + columns as u128))?;
    let mut norms = vec![damping; columns];
    let mut entries = vec![];
    for row in 0..rows {
        matrix.read_row(row, &mut entries);
        entries.iter().for_each(|&(column, value)| norms[column] = norms[column].hypot(value.l1_norm()));
    }
    Ok(norms)
}

/// Powers of two that bring the columns near norm 1. Different ones change which x is least, so all get the same
/// where that matters: in a wide matrix, and where λ is too small for the steps to see it. Along a null vector of A,
/// rounding would leave an error of ε (‖A‖/λ)².
fn column_factors(matrix: &dyn Entries, norms: &[f64], damping: f64, tolerance: f64) -> Vec<f64> {
    let [rows, columns] = matrix.pattern().shape();
    let largest = norms.iter().copied().fold(0.0, f64::max);
    let is_faint = damping > 0.0 && f64::EPSILON * (largest / damping).powi(2) > tolerance;
    let factor = |norm: f64| if norm.is_normal() { power_of_two(norm.recip()) } else { 1.0 };
    norms.iter().map(|&norm| factor(if rows < columns || is_faint { largest } else { norm })).collect()
}
