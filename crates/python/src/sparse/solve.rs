//! Linear systems and least squares, with progress and Ctrl-C.

use super::factors::described;
use super::inverse::{Given, Inverse};
use super::stored::{Number, Stored};
use crate::error::{Result, bad_value};
use crate::work::{Progress, Watch};
use deuteron_sparse::linear::Method;
use deuteron_sparse::{
    LeastSquares, LeastSquaresReport, LeastSquaresSettings, LinearSystem, Preconditioning, SolveReport,
    SolveSettings, Verdict,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// The entries of a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options<'py> {
    method: Option<String>,
    preconditioner: String,
    inverse: Option<Given<'py>>,
    fill: Option<usize>,
    ordering: Option<String>,
    columns: usize,
    tolerance: Option<f64>,
    max_iterations: usize,
    restart: Option<usize>,
    /// Whether the vectors are of double precision, whatever the matrix is.
    is_double: bool,
}

fn method_named(name: &str) -> Result<Method> {
    let is_named = |method: &Method| method.to_string().eq_ignore_ascii_case(name);
    let method = [Method::Cg, Method::BiCgStab, Method::Gmres].into_iter().find(is_named);
    method.ok_or_else(|| bad_value("the method is cg, bicgstab or gmres"))
}

impl Options<'_> {
    fn settings(&self) -> Result<SolveSettings> {
        Ok(SolveSettings::new()
            .method(self.method.as_deref().map(method_named).transpose()?)
            .preconditioner(self.preconditioner.parse()?)
            .fill(self.fill)
            .ordering(self.ordering.as_deref().map(str::parse).transpose()?)
            .tolerance(self.tolerance)
            .max_iterations(self.max_iterations)
            .restart(self.restart))
    }
}

/// b, the start, and the array that receives x, all in the matrix's place.
pub type Vectors<'a, 'py> = [&'a Bound<'py, PyAny>; 3];

/// The fields of Python's `SolveResult` but x, and the verdict.
struct Outcome {
    method: String,
    preconditioner: Preconditioning,
    verdict: Verdict,
    error: Option<f64>,
    residual: f64,
    iterations: usize,
}

impl Outcome {
    fn into_dict(self, py: Python<'_>) -> Result<Bound<'_, PyDict>> {
        let fields = PyDict::new(py);
        fields.set_item("method", self.method)?;
        fields.set_item("preconditioner", self.preconditioner.name())?;
        fields.set_item(
            "factors",
            self.preconditioner.factors().map(|report| described(py, report)).transpose()?,
        )?;
        fields.set_item("verdict", self.verdict.to_string())?;
        fields.set_item("error", self.error)?;
        fields.set_item("residual", self.residual)?;
        fields.set_item("iterations", self.iterations)?;
        Ok(fields)
    }
}

pub fn solve<'py, T: Number>(
    matrix: &Stored<T>,
    options: &Options<'_>,
    vectors: Vectors<'_, 'py>,
    progress: Progress<'_, '_>,
) -> Result<Bound<'py, PyDict>> {
    let solve = if options.is_double { solve_for::<T, T::Double> } else { solve_for::<T, T> };
    solve(matrix, options, vectors, progress)?.into_dict(vectors[0].py())
}

fn solve_for<T: Number, V: Number>(
    matrix: &Stored<T>,
    options: &Options<'_>,
    [b, start, result]: Vectors<'_, '_>,
    progress: Progress<'_, '_>,
) -> Result<Outcome> {
    let (settings, columns) = (options.settings()?, options.columns);
    let inverse = options.inverse.as_ref().map(Inverse::new).transpose()?;
    let b = matrix.read_vector::<V>(b)?;
    let mut x = matrix.read_vector::<V>(start)?;
    let watch = Watch::default();
    let report = watch.run(result.py(), progress, || {
        let a = matrix.on_host()?;
        let system = match (&inverse, matrix.context()) {
            (Some(inverse), _) => inverse.system(matrix, &a, settings)?,
            (None, Some(context)) => LinearSystem::on(&context.0, &a, settings)?,
            (None, None) => LinearSystem::new(&a, settings)?,
        };
        Ok(system
            .stop_on(&watch.stop)
            .solve_columns(columns, &b, &mut x, &mut |step| watch.show(step.to_string()))?)
    });
    if let Some(raised) = inverse.as_ref().and_then(Inverse::raised) {
        return Err(raised.into());
    }
    let SolveReport { method, preconditioner, verdict, error, residual, iterations, .. } = report?;
    matrix.write_vector(&x, result)?;
    Ok(Outcome { method: method.to_string(), preconditioner, verdict, error, residual, iterations })
}

/// The entries of a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct LeastSquaresOptions {
    damping: f64,
    tolerance: Option<f64>,
    max_iterations: usize,
    columns: usize,
    is_double: bool,
}

/// The vectors are b and the array that receives x.
pub fn least_squares<'py, T: Number>(
    matrix: &Stored<T>,
    options: &LeastSquaresOptions,
    vectors: [&Bound<'py, PyAny>; 2],
    progress: Progress<'_, '_>,
) -> Result<Bound<'py, PyDict>> {
    let solve = if options.is_double { least_squares_for::<T, T::Double> } else { least_squares_for::<T, T> };
    solve(matrix, options, vectors, progress)?.into_dict(vectors[0].py())
}

fn least_squares_for<T: Number, V: Number>(
    matrix: &Stored<T>,
    options: &LeastSquaresOptions,
    [b, result]: [&Bound<'_, PyAny>; 2],
    progress: Progress<'_, '_>,
) -> Result<Outcome> {
    let settings = LeastSquaresSettings::new()
        .damping(options.damping)
        .tolerance(options.tolerance)
        .max_iterations(options.max_iterations);
    let b = matrix.read_vector::<V>(b)?;
    let mut x = matrix.read_vector::<V>(result)?;
    let watch = Watch::default();
    let report = watch.run(result.py(), progress, || {
        let a = matrix.on_host()?;
        let problem = match matrix.context() {
            Some(context) => LeastSquares::on(&context.0, &a, settings)?,
            None => LeastSquares::new(&a, settings)?,
        };
        let mut show = |step| watch.show(format!("LSMR {step}"));
        Ok(problem.stop_on(&watch.stop).solve_columns(options.columns, &b, &mut x, &mut show)?)
    })?;
    matrix.write_vector(&x, result)?;
    let LeastSquaresReport { verdict, error, residual, iterations, .. } = report;
    let preconditioner = Preconditioning::None;
    Ok(Outcome { method: "LSMR".to_owned(), preconditioner, verdict, error, residual, iterations })
}
