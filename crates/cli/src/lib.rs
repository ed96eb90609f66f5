//! The `deuteron` command. Only this crate prints or exits.
//!
//! It is a library only so that the Python package can hold the command too. Nothing here is stable.
#![doc(hidden)]

mod arguments;
mod bench;
mod checkpoint;
mod destination;
mod devices;
mod failure;
mod orbit;
mod output;
mod picture;
mod progress;
mod shell;
mod signal;
mod sparse;

use arguments::{Arguments, Command};
use clap::Parser;
use output::Output;
use std::ffi::OsString;

pub use checkpoint::check as check_checkpoint;
pub use destination::Destination;
pub use devices::document as devices;
pub use failure::{CANNOT_BE_DONE, Failure};
pub use shell::{describe_at as describe_interaction, quenching};
pub use sparse::tolerance as linear_tolerance;

/// Runs a command line, and returns its exit status.
pub fn main(words: impl IntoIterator<Item = OsString>) -> u8 {
    let arguments = Arguments::parse_from(words);
    match run(&arguments) {
        Ok(()) => 0,
        Err(failure) => {
            // A reader that has seen enough needs no message.
            if !matches!(&failure, Failure::Output(error) if error.kind() == std::io::ErrorKind::BrokenPipe) {
                output::note(format_args!("error: {failure}"));
            }
            failure.status()
        }
    }
}

fn run(arguments: &Arguments) -> Result<(), Failure> {
    if let Some(threads) = arguments.threads {
        rayon::ThreadPoolBuilder::new().num_threads(threads.into()).build_global()?;
    }
    let (output, device) = (Output { json: arguments.json }, arguments.device.0);
    match &arguments.command {
        Command::Shell(command) => shell::run(command, device, output),
        Command::Orbit(command) => orbit::run(command, device, output),
        Command::Sparse(command) => sparse::run(command, device, output),
        Command::Bench(command) => bench::run(command, device, output),
        Command::Devices => devices::run(output),
    }
}
