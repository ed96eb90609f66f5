//! `deuteron sparse`.

mod info;
mod least_squares;
mod multiply;
mod operands;
mod solve;

use crate::context::Context;
use crate::failure::Failure;

pub use operands::{Backend, Precision};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Describe a matrix, and find its best block shape
    #[command(after_help = "Examples:\n  deuteron sparse info A.mtx")]
    Info(info::Options),
    /// Multiply a matrix by a vector, a dense matrix or a sparse one
    #[command(after_help = "Examples:\n  deuteron sparse multiply A.mtx x.npy --block 2x3 --out y.npy\n  \
        deuteron sparse multiply A.mtx A.mtx --transpose --out AtA.mtx")]
    Multiply(multiply::Options),
    /// Solve A x = b by a Krylov method, to a stated accuracy of x
    #[command(after_help = "Examples:\n  deuteron sparse solve A.mtx b.mtx --out x.mtx\n  \
        deuteron sparse solve A.mtx b.npy --method gmres --tolerance 1e-10 --out x.npy")]
    Solve(solve::Options),
    /// Minimise ‖b − A x‖ by LSMR, for a matrix of any shape
    #[command(after_help = "Examples:\n  deuteron sparse least-squares J.npz r.npy --out x.npy\n  \
        deuteron sparse least-squares J.mtx r.mtx --damping 0.1 --out x.mtx")]
    LeastSquares(least_squares::Options),
}

pub fn run(command: &Command, context: Context) -> Result<(), Failure> {
    match command {
        Command::Info(options) => info::run(options, context),
        Command::Multiply(options) => multiply::run(options, context),
        Command::Solve(options) => solve::run(options, context),
        Command::LeastSquares(options) => least_squares::run(options, context),
    }
}
