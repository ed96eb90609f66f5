//! `deuteron bench`.

mod bandwidth;
mod shell;

use crate::failure::Failure;
use crate::output::Output;
use clap::Subcommand;
use deuteron_runtime::DeviceName;

#[derive(Subcommand)]
pub enum Command {
    /// Time one product of the shell-model Hamiltonian with a vector
    #[command(after_help = "Example:\n  deuteron bench shell Ni56 -i gxpf1a.snt --device cuda")]
    Shell(shell::Options),
}

pub fn run(command: &Command, device: Option<DeviceName>, output: Output) -> Result<(), Failure> {
    match command {
        Command::Shell(options) => shell::run(options, device, output),
    }
}
