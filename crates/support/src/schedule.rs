//! When a long run saves itself, and when it stops.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use deuteron_runtime::{Ranks, Result};

/// What a run should do now.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Due {
    /// Go on.
    Nothing,
    /// Write a checkpoint, and go on.
    Checkpoint,
    /// Write a checkpoint if there is a path for one, and end.
    Stop,
}

/// A run's checkpoint and stop flag.
#[derive(Clone, Debug)]
pub struct Schedule {
    /// Where to save, and how often.
    pub checkpoint: Option<(PathBuf, Duration)>,
    /// Set to stop the run.
    pub stop: Arc<AtomicBool>,
    interval_begun: Instant,
}

impl Default for Schedule {
    fn default() -> Self {
        Self { checkpoint: None, stop: Arc::default(), interval_begun: Instant::now() }
    }
}

impl Schedule {
    /// That of the checkpoint.
    pub fn path(&self) -> Option<&Path> {
        self.checkpoint.as_ref().map(|(path, _)| path.as_path())
    }

    /// Call it when the run starts, and after each checkpoint.
    pub fn begin_interval(&mut self) {
        self.interval_begun = Instant::now();
    }

    /// Collective: the most that any rank asks for.
    pub fn due(&self, ranks: &Ranks) -> Result<Due> {
        let is_time =
            self.checkpoint.as_ref().is_some_and(|(_, every)| self.interval_begun.elapsed() >= *every);
        let mut flags = [self.stop.load(Ordering::Relaxed), is_time].map(u8::from);
        ranks.combine(&mut flags, u8::max)?;
        Ok(match flags {
            [0, 0] => Due::Nothing,
            [0, _] => Due::Checkpoint,
            _ => Due::Stop,
        })
    }
}

/// The message of a run that was stopped.
pub fn stopped(checkpoint: Option<&Path>) -> String {
    checkpoint.map_or("stopped".to_owned(), |path| {
        format!("stopped; resume from the checkpoint {}", path.display())
    })
}
