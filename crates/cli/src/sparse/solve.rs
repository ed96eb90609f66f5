//! `deuteron sparse solve`.

use super::operands::{Backend, Precision, ResultFile, dense, is_complex, named, sparse, zeros};
use crate::context::Context;
use crate::failure::Failure;
use crate::out_options::OutOptions;
use crate::output::{Output, grouped};
use crate::progress::StatusLine;
use deuteron_sparse::files::MatrixFile;
use deuteron_sparse::linear::Method;
use deuteron_sparse::{
    BlockShape, Complex32, Complex64, Error, FactorReport, LinearSystem, Ordering, Preconditioner, Scalar,
    SolveReport, SolveSettings, SolveStep, Verdict,
};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A square matrix, in a Matrix Market, .npz or .npy file
    a: PathBuf,
    /// The right-hand side, of one column or several
    b: PathBuf,
    #[command(flatten)]
    out: OutOptions,
    /// [default: cg if A is Hermitian with a diagonal of one sign, else bicgstab; then gmres if that stalls]
    #[arg(long, value_enum, ignore_case = true)]
    method: Option<MethodName>,
    /// The blocks of A, and if they are square those of the preconditioner [default: the best square ones]
    #[arg(long, value_name = "MxN")]
    block: Option<BlockShape>,
    /// What approximates the inverse of A; ilu is incomplete Cholesky for cg, and auto takes the faster
    #[arg(long, value_enum, ignore_case = true, default_value = "auto")]
    preconditioner: PreconditionerName,
    /// Asks for ilu with this level of fill [default: the fastest, and more if that stalls]
    #[arg(long, value_name = "LEVEL")]
    fill: Option<usize>,
    /// The order of the rows in ilu: natural or coloured [default: coloured for a large matrix on a GPU]
    #[arg(long)]
    ordering: Option<Ordering>,
    /// The bound on the relative error of x [default: 1e-8, or 1e-5 with f32]
    #[arg(long, value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The most steps for each column
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_iterations: usize,
    /// The steps of GMRES between restarts [default: 1000 for small systems, falling to 50 for large ones]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    restart: Option<u16>,
    /// The precision of the steps and of x, which is refined against A and b in f64
    #[arg(long, value_enum, ignore_case = true, default_value = "f64")]
    precision: Precision,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum MethodName {
    Cg,
    Bicgstab,
    Gmres,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum PreconditionerName {
    Auto,
    Ilu,
    BlockJacobi,
    None,
}

pub fn tolerance(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|bound| *bound > 0.0 && *bound < 1.0).ok_or("expected a number between 0 and 1")
}

pub fn run(options: &Options, Context { device, output, .. }: Context) -> Result<(), Failure> {
    let result = ResultFile::new(&options.out, [&options.a, &options.b])?;
    let backend = device.map(Backend::open).transpose()?;
    let (a, b) = (MatrixFile::read(&options.a)?, MatrixFile::read(&options.b)?);
    let [rows, columns] = a.shape();
    if rows != columns || rows != b.shape()[0] {
        let reason =
            if rows != columns { "the matrix must be square" } else { "they must have as many rows" };
        let (a, b) = (named(&options.a, a.shape()), named(&options.b, b.shape()));
        return Err(Failure::BadInput(format!("cannot solve {a} for {b}: {reason}")));
    }
    let solve = match (is_complex([&a, &b]), options.precision) {
        (false, Precision::F64) => solve::<f64, f64>,
        (false, Precision::F32) => solve::<f64, f32>,
        (true, Precision::F64) => solve::<Complex64, Complex64>,
        (true, Precision::F32) => solve::<Complex64, Complex32>,
    };
    solve(options, [a, b], backend, &result, output)
}

impl Options {
    fn settings(&self) -> SolveSettings {
        let method = self.method.map(|name| match name {
            MethodName::Cg => Method::Cg,
            MethodName::Bicgstab => Method::BiCgStab,
            MethodName::Gmres => Method::Gmres,
        });
        let preconditioner = match self.preconditioner {
            PreconditionerName::Auto => Preconditioner::Auto,
            PreconditionerName::Ilu => Preconditioner::Ilu,
            PreconditionerName::BlockJacobi => Preconditioner::BlockJacobi,
            PreconditionerName::None => Preconditioner::None,
        };
        let settings = SolveSettings::new()
            .method(method)
            .preconditioner(preconditioner)
            .fill(self.fill)
            .ordering(self.ordering)
            .tolerance(self.tolerance)
            .max_iterations(self.max_iterations)
            .restart(self.restart.map(usize::from));
        if self.precision == Precision::F32 { settings.single_precision() } else { settings }
    }
}

/// A and b are read as `T`, and x is written as `X`.
fn solve<T: Scalar, X: Scalar>(
    options: &Options,
    [a, b]: [MatrixFile; 2],
    backend: Option<Backend>,
    result: &ResultFile,
    output: Output,
) -> Result<(), Failure> {
    let shape = b.shape();
    let is_vector = b.is_vector();
    let a = sparse::<T>(&options.a, a)?;
    let b = dense::<T>(&options.b, b)?;
    let block = options.block.unwrap_or_else(|| a.best_square_block());
    let a = if block == a.block() { a } else { a.with_block(block)? };
    let backend = backend.unwrap_or_else(|| Backend::for_solving(a.values().len()));
    let system = match &backend.0 {
        Some(stream) => LinearSystem::on(stream, &a, options.settings()),
        None => LinearSystem::new(&a, options.settings()),
    };
    let system = system.map_err(|error| match error {
        Error::SingularBlock { .. } => {
            Failure::BadInput(format!("{}: {error}; use --preconditioner auto", options.a.display()))
        }
        other => other.into(),
    })?;
    let mut x = zeros::<X>(shape)?;
    let mut status = StatusLine::new("Solving");
    let report = system.solve_columns(shape[1], &b, &mut x, &mut |step: SolveStep| {
        if step.number.is_multiple_of(20) {
            status.show(step.to_string());
        }
    })?;
    drop(status);
    result.write_dense(shape, is_vector, &x)?;

    let SolveReport { verdict, error, residual, iterations, method, preconditioner, .. } = report;
    let document = json!({
        "shape": shape,
        "converged": report.converged(),
        "error": error,
        "residual": residual,
        "tolerance": system.tolerance(),
        "iterations": iterations,
        "method": method.to_string().to_lowercase(),
        "preconditioner": preconditioner.name(),
        "factors": preconditioner.factors().map(described),
        "block": [block.rows(), block.columns()],
        "device": backend.name().to_string(),
    });
    let text = format!(
        "Wrote {}: error {} and residual {residual:.1e} after {} steps of {method} and {preconditioner}, in {block} \
         blocks on {}",
        named(&options.out.path, shape),
        error_text(error),
        grouped(iterations as u128),
        backend.name()
    );
    output.result(&document, text)?;
    check_verdict(method, verdict, &options.out)
}

fn described(report: FactorReport) -> Value {
    json!({
        "cholesky": report.is_cholesky,
        "fill": report.fill,
        "ordering": report.ordering.to_string(),
        "blocks": report.blocks,
        "wavefronts": report.wavefronts,
        "shift": report.shift,
        "exchanged_rows": report.exchanged_rows,
        "deferred_rows": report.deferred_rows,
        "replaced_pivots": report.replaced_pivots,
    })
}

pub fn error_text(error: Option<f64>) -> String {
    error.map_or("unknown".to_owned(), |error| format!("{error:.1e}"))
}

/// Fails unless the solve has converged.
pub fn check_verdict(
    method: impl std::fmt::Display,
    verdict: Verdict,
    out: &OutOptions,
) -> Result<(), Failure> {
    let cause = match verdict {
        Verdict::Converged => return Ok(()),
        Verdict::IterationLimit => "reached --max-iterations".to_owned(),
        verdict => verdict.to_string(),
    };
    Err(Failure::NotConverged(format!(
        "not converged: {method} {cause}; {} holds the best x found, which may be far from the solution",
        out.path.display()
    )))
}
