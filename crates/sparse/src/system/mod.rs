//! Solves A x = b to a stated accuracy of x. The command and Python choose nothing themselves: it is all here.
//!
//! The Krylov methods take their steps on an equilibrated copy of A (`scaling`, `scaled`), in main memory or
//! on a device (`steps`), with the preconditioner that is expected to be fastest (`choice`, `costs`).
//! The host checks what they give against A itself (`measure`), and has them correct it until
//! the correction is within the tolerance (`refine`). Several columns share their steps (`together`).

mod choice;
mod costs;
mod entries;
mod least_squares;
mod matching;
mod measure;
mod passes;
mod probe;
mod refine;
mod report;
mod scaled;
mod scaling;
mod settings;
mod stacked;
mod steps;
mod together;

pub use least_squares::{LeastSquares, LeastSquaresReport, LeastSquaresSettings};
pub use report::{Preconditioning, SolveReport, SolveStep, Verdict};
pub use settings::{Preconditioner, SolveSettings};

use crate::linear::{DeviceSystem, HostSystem, Method};
use crate::memory::tabulated;
use crate::{BlockMatrix, Complex32, Complex64, Error, Result, Scalar};
use choice::{Chooser, if_it_fits};
use deuteron_runtime::Stream;
use entries::Entries;
use rayon::prelude::*;
use refine::Refinement;
use scaled::Scaled;
use scaling::Scaling;
use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use steps::{DeviceSteps, HostSteps, Steps};
use together::{MOST_COLUMNS, run_together};

/// A square matrix, prepared for any number of right-hand sides.
///
/// ```
/// use deuteron_sparse::{BlockMatrix, BlockShape, LinearSystem, SolveSettings};
///
/// // The first row pins x₀ to 3 by a penalty, beside which the other row's residual is invisible.
/// let entries = [(0, 0, 1e30), (0, 1, -1.0), (1, 0, -1.0), (1, 1, 2.0)];
/// let a = BlockMatrix::from_triplets([2, 2], BlockShape::SCALAR, entries)?;
/// let mut x = [0f64; 2];
/// let report = LinearSystem::new(&a, SolveSettings::new())?.solve(&[3e30, 1.0], &mut x, &mut |_| {})?;
/// assert!(report.converged() && (x[1] - 2.0).abs() < 1e-8);
/// # Ok::<(), deuteron_sparse::Error>(())
/// ```
pub struct LinearSystem<'a> {
    matrix: &'a dyn Entries,
    stop: Option<&'a AtomicBool>,
    settings: SolveSettings,
    tolerance: f64,
    chooser: Chooser<'a>,
    build: Box<Builder<'a>>,
    equilibrated: Scaled<'a>,
    /// The preconditioner that the next solve starts with, which is the last one that succeeded.
    start: Cell<Preconditioning>,
    /// The steps after which a run gives way to a stronger preconditioner.
    patience: Cell<usize>,
    /// That of the equilibrated matrix, once a solve has needed it.
    inverse_norm: Cell<Option<f64>>,
}

/// Makes the steps for a scaling.
type Builder<'a> = dyn Fn(&Scaling) -> Result<Box<dyn Steps + 'a>> + 'a;

/// That for steps in `T`, whose single precision is `Single`.
fn builder<'a, T: Scalar, Single: Scalar>(
    stream: Option<&'a Stream>,
    matrix: &'a dyn Entries,
) -> Box<Builder<'a>> {
    Box::new(move |scaling| match stream {
        Some(stream) => DeviceSteps::<T, Single>::boxed(stream, matrix, scaling, None),
        None => HostSteps::<T>::boxed(matrix, scaling, None),
    })
}

impl<'a> LinearSystem<'a> {
    /// A system whose steps run in main memory.
    pub fn new<T: Scalar>(matrix: &'a BlockMatrix<T>, settings: SolveSettings) -> Result<Self> {
        Self::choosing(None, matrix, settings)
    }

    /// A system whose steps run on the stream's device, to which it uploads the equilibrated matrix.
    pub fn on<T: Scalar>(
        stream: &'a Stream,
        matrix: &'a BlockMatrix<T>,
        settings: SolveSettings,
    ) -> Result<Self> {
        Self::choosing(Some(stream), matrix, settings)
    }

    /// A system in main memory with your own preconditioner: an operator that applies a fixed linear
    /// approximation of A⁻¹, such as [`Factors`](crate::Factors). The steps have the precision of the matrix,
    /// and the default method is BiCGSTAB.
    pub fn preconditioned<T: Scalar>(
        matrix: &'a BlockMatrix<T>,
        inverse: &'a dyn HostSystem<T>,
        settings: SolveSettings,
    ) -> Result<Self> {
        let build = move |scaling: &Scaling| HostSteps::boxed(matrix, scaling, Some(inverse));
        Self::prepare(matrix, settings.for_own(T::IS_SINGLE)?, Box::new(build), false, true)
    }

    /// The same on the stream's device.
    pub fn preconditioned_on<T: Scalar>(
        stream: &'a Stream,
        matrix: &'a BlockMatrix<T>,
        inverse: &'a dyn DeviceSystem<T>,
        settings: SolveSettings,
    ) -> Result<Self> {
        let build =
            move |scaling: &Scaling| DeviceSteps::<T, T>::boxed(stream, matrix, scaling, Some(inverse));
        Self::prepare(matrix, settings.for_own(T::IS_SINGLE)?, Box::new(build), true, true)
    }

    fn choosing(
        stream: Option<&'a Stream>,
        matrix: &'a dyn Entries,
        settings: SolveSettings,
    ) -> Result<Self> {
        let builder = match (matrix.is_complex(), settings.is_single || matrix.is_single()) {
            (false, false) => builder::<f64, f32>,
            (false, true) => builder::<f32, f32>,
            (true, false) => builder::<Complex64, Complex32>,
            (true, true) => builder::<Complex32, Complex32>,
        };
        Self::prepare(matrix, settings, builder(stream, matrix), stream.is_some(), false)
    }

    fn prepare(
        matrix: &'a dyn Entries,
        given: SolveSettings,
        build: Box<Builder<'a>>,
        is_on_device: bool,
        has_own: bool,
    ) -> Result<Self> {
        matrix.pattern().frame().order()?;
        let settings = SolveSettings { is_single: given.is_single || matrix.is_single(), ..given };
        let tolerance = settings.check()?;
        if !matrix.is_finite() {
            return Err(Error::NotFinite("the matrix"));
        }
        // The caller's preconditioner need not be Hermitian, as CG would have it.
        let is_cholesky =
            !has_own && matches!(settings.method, None | Some(Method::Cg)) && matrix.may_be_definite();
        let method = settings.method.unwrap_or(if is_cholesky { Method::Cg } else { Method::BiCgStab });
        let scaling =
            if method == Method::Cg { Scaling::by_diagonal(matrix) } else { Scaling::by_sums(matrix)? };
        let steps = build(&scaling)?;
        let chooser =
            Chooser::new(matrix, settings, method, is_cholesky, steps.pattern().clone(), is_on_device);
        let equilibrated = Scaled::new(scaling, steps, has_own);
        let expected_steps = if has_own { f64::INFINITY } else { chooser.start(&equilibrated)? };
        let start = equilibrated.preconditioning().into();
        let patience = ((200.0 + 4.0 * expected_steps) as usize).into();
        Ok(Self {
            matrix,
            stop: None,
            settings,
            tolerance,
            chooser,
            build,
            equilibrated,
            start,
            patience,
            inverse_norm: None.into(),
        })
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

    /// The method that a solve tries first.
    pub fn method(&self) -> Method {
        self.chooser.method
    }

    /// The preconditioner that the next solve tries first. One that had to be replaced stays replaced.
    pub fn preconditioner(&self) -> Preconditioning {
        self.start.get()
    }

    /// Solves A x = b, starting from the x given. Whatever the verdict, x is the best solution found.
    ///
    /// b and x may have either precision, and are complex if the matrix is. `progress` is called after each
    /// step.
    pub fn solve<B: Scalar, X: Scalar>(
        &self,
        b: &[B],
        x: &mut [X],
        progress: &mut dyn FnMut(SolveStep),
    ) -> Result<SolveReport> {
        self.solve_columns(1, b, x, progress)
    }

    /// The same for so many columns of b and x, stored row by row. Up to eight that start from zero take their steps
    /// at once, unless the preconditioner is your own. The report has the worst error and residual, and the sum of
    /// the columns' steps.
    pub fn solve_columns<B: Scalar, X: Scalar>(
        &self,
        count: usize,
        b: &[B],
        x: &mut [X],
        progress: &mut dyn FnMut(SolveStep),
    ) -> Result<SolveReport> {
        self.matrix.check_sides::<B, X>(count, b.len(), x.len())?;
        let mut all = SolveReport {
            verdict: Verdict::Converged,
            error: Some(0.0),
            residual: 0.0,
            iterations: 0,
            method: self.method(),
            preconditioner: self.preconditioner(),
        };
        let mut may_share = self.preconditioner() != Preconditioning::Own;
        for first in (0..count.min(b.len())).step_by(MOST_COLUMNS) {
            let columns = first..count.min(first + MOST_COLUMNS);
            let mut runs: Vec<_> = columns.clone().map(|_| VecDeque::new()).collect();
            let is_fresh = |&column: &usize| {
                b[column..].iter().step_by(count).any(|&value| value != B::ZERO)
                    && x[column..].iter().step_by(count).all(|&value| value == X::ZERO)
            };
            let fresh: Vec<_> =
                columns.clone().filter(|_| may_share && columns.len() > 1).filter(is_fresh).collect();
            if fresh.len() > 1 {
                let rights =
                    fresh.iter().map(|&column| widened("b", b, column, count)).collect::<Result<Vec<_>>>()?;
                let rights: Vec<_> = rights.iter().map(Vec::as_slice).collect();
                let found = if_it_fits(run_together(self, &rights, progress))?.unwrap_or_default();
                may_share = found.iter().any(|runs| !runs.is_empty());
                fresh.iter().zip(found).for_each(|(column, found)| runs[column - first] = found);
            }
            for (column, runs) in columns.zip(runs) {
                let right = widened("b", b, column, count)?;
                let start = widened("the starting x", x, column, count)?;
                let (solution, report) =
                    Refinement::new(self, &right, start, runs, progress).run(X::IS_SINGLE)?;
                set_column(x, column, count, &solution);
                all = all.with(report);
            }
        }
        Ok(all)
    }

    /// In exact arithmetic a method ends within as many steps as the order. Far past that it only creeps.
    fn ample_steps(&self) -> usize {
        100 + 10 * self.matrix.order()
    }

    /// The system in another scaling, with a preconditioner like its present one.
    fn rescaled(&self, scaling: Scaling) -> Result<Scaled<'a>> {
        let model = self.equilibrated.preconditioning();
        let steps = (self.build)(&scaling)?;
        let scaled = Scaled::new(scaling, steps, model == Preconditioning::Own);
        self.chooser.imitate(&scaled, model, false).map(|()| scaled)
    }
}

/// One of `count` interleaved columns.
fn widened<T: Scalar>(what: &'static str, all: &[T], column: usize, count: usize) -> Result<Vec<Complex64>> {
    let wide = tabulated(all.len() / count, |row| all[row * count + column].widen());
    if wide.iter().all(|value| value.is_finite()) { Ok(wide) } else { Err(Error::NotFinite(what)) }
}

fn set_column<T: Scalar>(all: &mut [T], column: usize, count: usize, values: &[Complex64]) {
    let rows = all.par_chunks_mut(count).zip(values).with_min_len(entries::LEAST_ROWS);
    rows.for_each(|(row, &value)| row[column] = T::nearest(value));
}
