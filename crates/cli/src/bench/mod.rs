//! `deuteron bench`.

mod orbit;
mod pack;
mod shell;
mod sparse;
mod tally;

use crate::failure::Failure;
use crate::output::Output;
use clap::Subcommand;
use deuteron_runtime::{DeviceName, Ranks};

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
    Tally(tally::Options),
    /// Time packed transfers, launches and the kernel cache
    Pack,
}

pub fn run(
    command: &Command,
    device: Option<DeviceName>,
    ranks: &Ranks,
    output: Output,
) -> Result<(), Failure> {
    match command {
        Command::Shell(options) => shell::run(options, crate::shell::agreed(device, ranks)?, ranks, output),
        Command::Orbit(options) => orbit::run(options, device, ranks, output),
        Command::Sparse(options) => sparse::run(options, device, output),
        Command::Tally(options) => tally::run(options, device, output),
        Command::Pack => pack::run(device, output),
    }
}
