//! `deuteron shell`.

mod convert;
mod interaction;
mod levels;
mod persistence;
mod picture;
mod problem;
mod solve;
mod summary;
mod table;

pub use problem::{ProblemOptions, describe, precision};

use crate::failure::Failure;
use crate::output::Output;
use clap::Subcommand;
use deuteron_runtime::DeviceName;
use deuteron_shell::Nucleus;

#[derive(Subcommand)]
pub enum Command {
    /// Find the lowest levels of a nucleus
    #[command(
        after_help = "Examples:\n  deuteron shell solve Mg24\n  deuteron shell solve Ni56 -i gxpf1a.snt --states 1 --tolerance 1e-3"
    )]
    Solve(Box<solve::Options>),
    /// Count the basis states without building them
    #[command(after_help = "Example:\n  deuteron shell count Ni56 -i gxpf1a.snt --occupy 1,5=10:16")]
    Count {
        /// Like Si28, 28Si or si-28
        nucleus: Nucleus,
        #[command(flatten)]
        problem: ProblemOptions,
    },
    /// Write an interaction as a KSHELL .snt file
    #[command(after_help = "Example:\n  deuteron shell convert usdb.int --space sd.sps --out usdb.snt")]
    Convert(convert::Options),
}

pub fn run(command: &Command, device: Option<DeviceName>, output: Output) -> Result<(), Failure> {
    match command {
        Command::Solve(options) => solve::run(options, device, output),
        Command::Convert(options) => convert::run(options, output),
        Command::Count { nucleus, problem } => {
            // Counting uses no device, but one that is named must exist.
            device.map(deuteron_runtime::Device::open).transpose()?;
            let (document, text) = describe(&problem.build(*nucleus)?);
            Ok(output.result(&document, text)?)
        }
    }
}
