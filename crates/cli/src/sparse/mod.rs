//! `deuteron sparse`.

use crate::failure::Failure;
use crate::output::Output;
use deuteron_runtime::DeviceName;

#[derive(clap::Subcommand)]
pub enum Command {}

pub fn run(command: &Command, _: Option<DeviceName>, _: Output) -> Result<(), Failure> {
    match *command {}
}

/// The exit status of a failure.
pub fn status(_: &deuteron_sparse::Error) -> u8 {
    crate::failure::OTHER
}
