//! What the examples' `main` functions share.

use std::process::ExitCode;

use deuteron_runtime::{Device, Result};

/// Runs an example on the device that the command line names, or else on the best one.
pub fn main(run: fn(&Device) -> Result<()>) -> ExitCode {
    let device = match std::env::args().skip(1).find(|argument| !argument.starts_with('-')) {
        Some(name) => name.parse().and_then(Device::open),
        None => Device::best(),
    };
    match device.and_then(|device| run(&device)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
