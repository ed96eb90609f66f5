//! The options that store a long run, interrupt it and take it up again.

use crate::failure::Failure;
use crate::output::note;
use deuteron_runtime::Ranks;
use deuteron_support::files::{Request, RunFiles, Stores};
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const LONG_RUNS: &str = "Results and long runs";

#[derive(clap::Args)]
#[command(next_help_heading = LONG_RUNS)]
pub struct PersistenceOptions {
    /// Store the results and their inputs in exactly this file
    #[arg(long, value_name = "PATH")]
    pub out: Option<PathBuf>,
    /// Replace an earlier result or checkpoint
    #[arg(long)]
    pub force: bool,
    /// Save the run here at intervals, and when a signal stops it [default: the --out path plus .checkpoint]
    #[arg(long, value_name = "PATH")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = interval)]
    pub checkpoint_interval: Duration,
    /// Continue from the checkpoint, or from this file. In `shell solve` that may be a result, and supplies the
    /// options that are not given
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    resume: Option<Option<PathBuf>>,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds")
}

impl PersistenceOptions {
    /// Collective: claims the run's files, of which none may be among its `inputs`.
    pub fn files(&self, stores: Stores, inputs: &[&Path], ranks: &Ranks) -> Result<RunFiles, Failure> {
        let Self { out, force, checkpoint, resume, .. } = self;
        let request = Request {
            out: out.clone(),
            force: *force,
            checkpoint: checkpoint.clone(),
            resume: resume.clone(),
        };
        Ok(request.claim(stores, inputs, ranks, &|warning| note(format_args!("warning: {warning}")))?)
    }
}
