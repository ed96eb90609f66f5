//! A status line on standard error: redrawn on a terminal, and repeated now and then in a log.

use crate::output;
use indicatif::{ProgressBar, ProgressFinish};
use std::time::{Duration, Instant};

const LOG_INTERVAL: Duration = Duration::from_secs(2);

pub struct StatusLine {
    bar: ProgressBar,
    last_logged: Option<Instant>,
}

impl StatusLine {
    pub fn new(first: &'static str) -> Self {
        let bar = if output::is_silent() { ProgressBar::hidden() } else { ProgressBar::new_spinner() };
        let bar = bar.with_message(first).with_finish(ProgressFinish::AndClear);
        if !bar.is_hidden() {
            bar.enable_steady_tick(Duration::from_millis(120));
        }
        Self { bar, last_logged: None }
    }

    /// A line that stays.
    pub fn announce(&self, text: impl std::fmt::Display) {
        self.suspend(|| output::note(text));
    }

    /// Clears the status while something else prints.
    pub fn suspend(&self, print: impl FnOnce()) {
        self.bar.suspend(print);
    }

    pub fn show(&mut self, status: String) {
        if !self.bar.is_hidden() {
            self.bar.set_message(status);
        } else if self.last_logged.is_none_or(|last| last.elapsed() >= LOG_INTERVAL) {
            self.last_logged = Some(Instant::now());
            output::note(status);
        }
    }
}
