//! `deuteron bench`.

mod pack;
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
    /// Time packed transfers, launches and the kernel cache
    Pack,
}

pub fn run(command: &Command, device: Option<DeviceName>, output: Output) -> Result<(), Failure> {
    match command {
        Command::Shell(options) => shell::run(options, device, output),
        Command::Pack => pack::run(device, output),
    }
}
