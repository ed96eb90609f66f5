//! `deuteron completions`.

use crate::arguments::Arguments;
use crate::failure::Failure;
use crate::output::Output;
use clap::CommandFactory;
use serde_json::json;

pub fn run(shell: clap_complete::Shell, output: Output) -> Result<(), Failure> {
    let mut script = vec![];
    clap_complete::generate(shell, &mut Arguments::command(), "deuteron", &mut script);
    let script = String::from_utf8_lossy(&script);
    Ok(output.result(&json!({ "script": script }), script.trim_end())?)
}
