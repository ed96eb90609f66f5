//! The real binary, run as users run it.

mod commands;
mod formats;
mod held_gpu;
mod kernel;
mod long_runs;
mod lost_work;
mod no_core;
mod observables;
mod orbit;
mod orbit_fields;
mod papers;
mod presentation;
mod ranks;
mod reference;
mod reference_defaults;
mod reference_formats;
mod reference_no_core;
mod reference_observables;
mod reference_papers;
mod reference_spectra;
mod shell_defaults;
mod shell_faults;
mod sparse;
mod spectra;
mod tally;
mod workspace;

use serde_json::Value;
use std::process::{Command, Output};

/// The command with arguments that are separated by blanks.
fn deuteron(arguments: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_deuteron"));
    command.args(arguments.split_whitespace()).env_remove("DEUTERON_INTERACTIONS");
    command
}

fn finish(command: &mut Command, status: i32) -> Output {
    let output = command.output().unwrap();
    assert_eq!(
        output.status.code(),
        Some(status),
        "{command:?}: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    output
}

/// The one document that a successful command prints.
fn document(command: &mut Command) -> Value {
    serde_json::from_slice(&finish(command.arg("--json"), 0).stdout).unwrap()
}

/// What a command that is refused says.
fn refusal(command: &mut Command) -> String {
    let output = finish(command.arg("--json"), 2);
    assert!(output.stdout.is_empty());
    String::from_utf8(output.stderr).unwrap()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn real(value: &Value) -> f64 {
    value.as_f64().unwrap()
}
