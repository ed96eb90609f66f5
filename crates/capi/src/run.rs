//! What long runs of the shell model and of orbits share: their place, files and progress.

use crate::callbacks::{asks_to_stop, deuteron_progress};
use crate::device::{Context, deuteron_device};
use crate::handle::optional;
use crate::pointers::{chosen, deuteron_text};
use crate::ranks::{deuteron_ranks, or_alone};
use crate::status::{Result, bad, c_string};
use deuteron_runtime::{Device, Ranks};
use deuteron_support::files::{Request, RunFiles, Stores};
use parking_lot::Mutex;
use std::ffi::{CString, c_void};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

/// Where a long run works, and its files. Whatever is 0 or null has the command's default.
#[repr(C)]
pub struct deuteron_run {
    /// By default the best that suits the problem.
    pub device: deuteron_device,
    /// By default this process alone.
    pub ranks: deuteron_ranks,
    /// As `--out`: the file for the result, which is claimed before the work, and has a checkpoint beside it meanwhile.
    pub out: deuteron_text,
    /// As `--checkpoint`.
    pub checkpoint: deuteron_text,
    /// The seconds between checkpoints; by default 600.
    pub checkpoint_interval: f64,
    /// As `--resume`: a file to go on from, or "" for the later of the run's own, if there is any.
    pub resume: deuteron_text,
    /// As `--force`: whether an earlier result or checkpoint may be replaced.
    pub force: bool,
    /// It may be null.
    pub progress: deuteron_progress,
    /// Passed to it.
    pub progress_context: *mut c_void,
}

impl Default for deuteron_run {
    fn default() -> Self {
        let none = deuteron_text::default();
        Self {
            device: 0,
            ranks: 0,
            out: none,
            checkpoint: none,
            checkpoint_interval: 0.0,
            resume: none,
            force: false,
            progress: None,
            progress_context: std::ptr::null_mut(),
        }
    }
}

/// A run's checked settings, and what it has to tell.
pub(crate) struct Session {
    pub device: Option<Device>,
    pub ranks: Ranks,
    pub files: RunFiles,
    pub interval: Duration,
    pub stop: Arc<AtomicBool>,
    warnings: Mutex<Vec<String>>,
    progress: (deuteron_progress, usize),
}

impl Session {
    pub fn new(run: &deuteron_run, stores: Stores, inputs: &[&Path]) -> Result<Self> {
        let device = optional::<Context>(run.device)?.map(|context| context.device.clone());
        let ranks = or_alone(run.ranks)?;
        let interval = Duration::try_from_secs_f64(chosen(run.checkpoint_interval).unwrap_or(600.0));
        let interval = interval.map_err(|_| bad("checkpoint_interval is not a number of seconds"))?;
        let request = Request {
            out: run.out.path("out")?,
            force: run.force,
            checkpoint: run.checkpoint.path("checkpoint")?,
            resume: run.resume.path("resume")?.map(chosen),
        };
        let warnings = Mutex::new(vec![]);
        let files = request.claim(stores, inputs, &ranks, &|warning| warnings.lock().push(warning))?;
        let progress = (run.progress, run.progress_context as usize);
        Ok(Self { device, ranks, files, interval, stop: Arc::default(), warnings, progress })
    }

    pub fn show(&self, line: impl ToString) {
        if self.progress.0.is_some() && asks_to_stop(self.progress.0, &c_string(line), self.progress.1) {
            self.stop.store(true, Ordering::Relaxed);
        }
    }

    pub fn warn(&self, warning: impl ToString) {
        self.warnings.lock().push(warning.to_string());
    }

    /// Its own and these, a line each.
    pub fn warnings(&self, more: &[String]) -> CString {
        c_string([&self.warnings.lock(), more].concat().join("\n"))
    }
}
