//! `deuteron bench sparse`.

use crate::failure::Failure;
use crate::output::Output;
use deuteron_runtime::DeviceName;

#[derive(clap::Args)]
pub struct Options {}

pub fn run(_: &Options, _: Option<DeviceName>, _: Output) -> Result<(), Failure> {
    Err(Failure::BadInput("not built yet".to_owned()))
}
