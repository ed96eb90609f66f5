//! The options that store a long run, interrupt it and take it up again.

use crate::checkpoint::{Stores, beside, is_same_file};
use crate::destination::{Destination, Sink};
use crate::failure::Failure;
use crate::job::{ask_first, on_first};
use crate::output::note;
use deuteron_runtime::Ranks;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

pub const LONG_RUNS: &str = "Results and long runs";

#[derive(clap::Args)]
#[command(next_help_heading = LONG_RUNS)]
pub struct PersistenceOptions {
    /// Store the results and their inputs in exactly this file
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace an earlier result or checkpoint
    #[arg(long)]
    force: bool,
    /// Save the run here at intervals, and on Ctrl-C, SIGTERM or SIGUSR1 [default: the --out path plus .checkpoint]
    #[arg(long, value_name = "PATH")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = interval)]
    pub checkpoint_interval: Duration,
    /// Continue from the checkpoint, or from this one. A shell-model result of the same problem will do too
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    resume: Option<Option<PathBuf>>,
}

fn interval(text: &str) -> Result<Duration, &'static str> {
    text.parse()
        .ok()
        .and_then(|seconds| Duration::try_from_secs_f64(seconds).ok())
        .ok_or("write a number of seconds")
}

/// The files of a run, checked before it starts.
pub struct Files {
    pub out: Option<Destination>,
    pub checkpoint: Option<PathBuf>,
    pub resumed: Option<PathBuf>,
    /// Whether this is the rank that removes the checkpoint.
    is_first: bool,
}

impl PersistenceOptions {
    /// Collective.
    pub fn files(&self, stores: Stores, ranks: &Ranks) -> Result<Files, Failure> {
        let out = self.out.as_ref().map(|path| Destination::shared(path, self.force, ranks)).transpose()?;
        let named = self.resume.clone().flatten();
        let mut checkpoint = self.checkpoint.clone().or(self.out.as_deref().map(beside));
        let names_result = || named.as_ref().is_some_and(|path| stores.is_result(path));
        if checkpoint.is_none() && !ask_first(ranks, names_result)? {
            checkpoint.clone_from(&named);
        }
        if checkpoint.as_ref().is_some_and(|path| is_same_file(path, self.out.as_deref())) {
            return Err(Failure::BadInput("the checkpoint and --out must be different files".to_owned()));
        }
        let resumed = match self.resume {
            Some(None) => self.latest(stores, checkpoint.as_deref(), ranks)?,
            _ => named,
        };
        if let Some(path) = &checkpoint {
            on_first(ranks, || stores.check_checkpoint(path, resumed.as_deref(), self.force))?;
        }
        Ok(Files { out, checkpoint, resumed, is_first: ranks.is_first() })
    }

    /// Where `--resume` without a path goes on. The earlier run may have died before its first checkpoint, and
    /// a solve that ended unconverged may have left only a result.
    fn latest(
        &self,
        stores: Stores,
        checkpoint: Option<&Path>,
        ranks: &Ranks,
    ) -> Result<Option<PathBuf>, Failure> {
        let needs = "--resume needs a path, or the --out or --checkpoint of the earlier run";
        let checkpoint = checkpoint.ok_or_else(|| Failure::BadInput(needs.to_owned()))?;
        for path in [checkpoint].into_iter().chain(self.out.as_deref().filter(|_| stores == Stores::Shell)) {
            if ask_first(ranks, || path.exists())? {
                return Ok(Some(path.to_owned()));
            }
        }
        let name = checkpoint.display();
        note(format_args!("warning: there is no checkpoint {name}, so the run starts from the beginning"));
        Ok(None)
    }
}

impl Files {
    /// Collective: writes any `--out`. A result that `is_final` makes the checkpoint needless.
    pub fn store(
        &self,
        is_final: bool,
        fill: impl FnOnce(&mut dyn Sink) -> io::Result<()>,
    ) -> Result<(), Failure> {
        let Some(out) = &self.out else { return Ok(()) };
        out.write(fill)?;
        if let Some(checkpoint) = self.checkpoint.as_ref().filter(|_| is_final && self.is_first) {
            // Most runs end before their first checkpoint.
            let _ = std::fs::remove_file(checkpoint);
        }
        Ok(())
    }
}
