//! `deuteron bench`.

mod orbit;
mod pack;
mod shell;
mod sparse;
mod tally;

use crate::context::Context;
use crate::failure::Failure;
use clap::Subcommand;

#[derive(Subcommand)]
pub enum Command {
    /// Time one product of the shell-model Hamiltonian with a vector
    #[command(after_help = "Example:\n  deuteron bench shell Ni56 -i gxpf1a.snt --device cuda")]
    Shell(shell::Options),
    /// Time the following of fast ions
    Orbit(orbit::Options),
    /// Time block-sparse products
    Sparse(sparse::Options),
    /// Time the filling of histograms
    #[command(after_help = "Example:\n  deuteron bench tally --arrays-only --threads 1")]
    Tally(tally::Options),
    /// Time packed transfers, launches and the kernel cache
    #[command(after_help = "Example:\n  deuteron bench pack --device cuda")]
    Pack,
}

pub fn run(command: &Command, context: Context) -> Result<(), Failure> {
    match command {
        Command::Shell(options) => shell::run(options, context.agreed()?),
        Command::Orbit(options) => orbit::run(options, context),
        Command::Sparse(options) => sparse::run(options, context),
        Command::Tally(options) => tally::run(options, context),
        Command::Pack => pack::run(context),
    }
}
