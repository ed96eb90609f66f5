//! The options that store a run, interrupt it and take it up again.

use crate::checkpoint;
use crate::destination::Destination;
use crate::failure::Failure;
use crate::job::{ask_first, on_first};
use crate::signal::stop_on_signal;
use clap::Args;
use deuteron_runtime::Ranks;
use deuteron_shell::{Analyzer, Solution, Solver, Spectrum};
use std::path::PathBuf;
use std::time::Duration;

#[derive(Args)]
#[command(next_help_heading = "Results and long runs")]
pub struct PersistenceOptions {
    /// Store the levels, wave functions, interaction and settings in exactly this file
    #[arg(long, value_name = "PATH")]
    out: Option<PathBuf>,
    /// Replace an earlier result or checkpoint
    #[arg(long)]
    force: bool,
    /// Save the vectors here at intervals, and on Ctrl-C, SIGTERM or SIGUSR1 [default: the --out path plus .checkpoint]
    #[arg(long, value_name = "PATH")]
    checkpoint: Option<PathBuf>,
    /// The time between checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = checkpoint::interval)]
    checkpoint_interval: Duration,
    /// Continue from the checkpoint, or from this checkpoint or result of the same problem
    #[arg(long, value_name = "PATH", num_args = 0..=1)]
    resume: Option<Option<PathBuf>>,
    /// Start from a result of the same nucleus and space, such as a more truncated one, unless there is one to resume
    #[arg(long, value_name = "RESULT")]
    start: Option<PathBuf>,
}

/// The files of a run, checked before it starts.
pub struct Files {
    out: Option<Destination>,
    /// On the rank that removes it.
    checkpoint: Option<PathBuf>,
}

impl PersistenceOptions {
    /// Collective.
    pub fn prepare(
        &self,
        mut solver: Solver,
        loader: &Analyzer,
        ranks: &Ranks,
    ) -> Result<(Solver, Files), Failure> {
        let out = self.out.as_ref().map(|path| Destination::shared(path, self.force, ranks)).transpose()?;
        let is_result = |path: &PathBuf| Spectrum::load(path).is_ok();
        let named = self.resume.clone().flatten();
        let mut checkpoint = self.checkpoint.clone().or(self.out.as_deref().map(checkpoint::beside));
        if checkpoint.is_none() && !ask_first(ranks, || named.as_ref().is_some_and(is_result))? {
            checkpoint.clone_from(&named);
        }
        if let Some(path) = &checkpoint {
            checkpoint::check_apart(path, self.out.as_deref())?;
        }

        // A run that ended unconverged may have left a result and no checkpoint.
        let exists = |path: &Option<PathBuf>| path.as_ref().is_some_and(|path| path.exists());
        let is_unfinished = ask_first(ranks, || exists(&self.out) && !exists(&checkpoint))?;
        let unfinished = self.out.clone().filter(|_| is_unfinished);
        let resumed = match (&self.resume, named.or(unfinished)) {
            (None, _) => None,
            (Some(_), None) => checkpoint::to_resume(checkpoint.as_deref(), ranks)?,
            (Some(_), path) => path,
        };
        match (&resumed, &self.start) {
            (Some(path), _) => solver = solver.resume(path),
            (None, Some(path)) => solver = solver.start_from(loader.load(path)?),
            (None, None) => {}
        }
        if let Some(path) = &checkpoint {
            on_first(ranks, || checkpoint::check(path, is_result(path), resumed.as_deref(), self.force))?;
            solver = solver.checkpoint(path, self.checkpoint_interval).stop_flag(stop_on_signal()?);
        }
        Ok((solver, Files { out, checkpoint: checkpoint.filter(|_| ranks.is_first()) }))
    }
}

impl Files {
    pub fn out(&self) -> Option<&Destination> {
        self.out.as_ref()
    }

    /// Writes the result. A converged one makes the checkpoint needless.
    pub fn finish(&self, solution: &Solution) -> Result<(), Failure> {
        let Some(out) = &self.out else { return Ok(()) };
        out.write(|file| solution.write(file))?;
        if let Some(checkpoint) = self.checkpoint.as_ref().filter(|_| solution.converged()) {
            // Most runs end before their first checkpoint.
            let _ = std::fs::remove_file(checkpoint);
        }
        Ok(())
    }
}
