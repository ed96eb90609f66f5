//! `deuteron sparse least-squares`.

use super::operands::{Backend, ResultFile, dense, is_complex, named, sparse, zeros};
use super::solve::{check_verdict, error_text, tolerance};
use crate::context::Context;
use crate::failure::Failure;
use crate::out_options::OutOptions;
use crate::output::{Output, grouped};
use crate::progress::StatusLine;
use deuteron_sparse::files::MatrixFile;
use deuteron_sparse::{
    BlockShape, Complex64, LeastSquares, LeastSquaresReport, LeastSquaresSettings, Scalar,
};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A matrix of any shape, in a Matrix Market, .npz or .npy file
    a: PathBuf,
    /// The right-hand side; each column is solved for in turn
    b: PathBuf,
    #[command(flatten)]
    out: OutOptions,
    /// Adds λ² ‖x‖² to what is minimised
    #[arg(long, value_name = "λ", default_value_t = 0.0, allow_negative_numbers = true)]
    damping: f64,
    /// The blocks of A [default: the best]
    #[arg(long, value_name = "MxN")]
    block: Option<BlockShape>,
    /// The bound on the relative error of x [default: 1e-8]
    #[arg(long, value_parser = tolerance)]
    tolerance: Option<f64>,
    /// The most steps for each column
    #[arg(long, value_name = "N", default_value_t = 100_000)]
    max_iterations: usize,
}

pub fn run(options: &Options, Context { device, output, .. }: Context) -> Result<(), Failure> {
    let result = ResultFile::new(&options.out, [&options.a, &options.b])?;
    let backend = device.map(Backend::open).transpose()?;
    let (a, b) = (MatrixFile::read(&options.a)?, MatrixFile::read(&options.b)?);
    if a.shape()[0] != b.shape()[0] {
        let (a, b) = (named(&options.a, a.shape()), named(&options.b, b.shape()));
        return Err(Failure::BadInput(format!("cannot fit {a} to {b}: they must have as many rows")));
    }
    let solve = if is_complex([&a, &b]) { solve::<Complex64> } else { solve::<f64> };
    solve(options, [a, b], backend, &result, output)
}

fn solve<T: Scalar>(
    options: &Options,
    [a, b]: [MatrixFile; 2],
    backend: Option<Backend>,
    result: &ResultFile,
    output: Output,
) -> Result<(), Failure> {
    let shape = [a.shape()[1], b.shape()[1]];
    let is_vector = b.is_vector();
    let a = sparse::<T>(&options.a, a)?;
    let b = dense::<T>(&options.b, b)?;
    let block = options.block.unwrap_or_else(|| a.best_block());
    let a = if block == a.block() { a } else { a.with_block(block)? };
    let backend = backend.unwrap_or_else(|| Backend::for_solving(a.values().len()));
    let settings = LeastSquaresSettings::new()
        .damping(options.damping)
        .tolerance(options.tolerance)
        .max_iterations(options.max_iterations);
    let problem = match &backend.0 {
        Some(stream) => LeastSquares::on(stream, &a, settings),
        None => LeastSquares::new(&a, settings),
    }?;
    let mut x = zeros::<T>(shape)?;
    let mut status = StatusLine::new("Solving");
    let report = problem.solve_columns(shape[1], &b, &mut x, &mut |step| {
        if step.number.is_multiple_of(20) {
            status.show(format!("LSMR {step}"));
        }
    })?;
    drop(status);
    result.write_dense(shape, is_vector, &x)?;

    let LeastSquaresReport { verdict, error, residual, iterations, .. } = report;
    let document = json!({
        "shape": shape,
        "converged": report.converged(),
        "error": error,
        "residual": residual,
        "tolerance": problem.tolerance(),
        "iterations": iterations,
        "method": "lsmr",
        "block": [block.rows(), block.columns()],
        "device": backend.name().to_string(),
    });
    let text = format!(
        "Wrote {}: error {} and residual {residual:.1e} after {} steps of LSMR, in {block} blocks on {}",
        named(&options.out.path, shape),
        error_text(error),
        grouped(iterations as u128),
        backend.name()
    );
    output.result(&document, text)?;
    check_verdict("LSMR", verdict, &options.out)
}
