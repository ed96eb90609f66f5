//! Where text goes. With `--json`, standard output holds one document and everything else moves to
//! standard error. Of several ranks, only the first prints.

use bytesize::ByteSize;
use std::fmt::Display;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};

static IS_SILENT: AtomicBool = AtomicBool::new(false);

/// From now on this process prints nothing but an `alarm`.
pub fn silence() {
    IS_SILENT.store(true, Ordering::Relaxed);
}

pub fn is_silent() -> bool {
    IS_SILENT.load(Ordering::Relaxed)
}

#[derive(Clone, Copy)]
pub struct Output {
    pub json: bool,
}

impl Output {
    /// A line that describes the work before it is done.
    pub fn heading(self, text: impl Display) -> io::Result<()> {
        if self.json {
            note(text);
            return Ok(());
        }
        print(text)
    }

    /// The same. A reader that has left is no reason to give up a result that will be stored.
    pub fn heading_of_run(self, text: impl Display, is_stored: bool) -> io::Result<()> {
        self.heading(text).or_else(|error| if is_stored { Ok(()) } else { Err(error) })
    }

    /// The result, in the form that was asked for.
    pub fn result(self, document: &serde_json::Value, text: impl Display) -> io::Result<()> {
        if self.json { print(format_args!("{document:#}")) } else { print(text) }
    }
}

fn print(text: impl Display) -> io::Result<()> {
    if is_silent() { Ok(()) } else { writeln!(io::stdout(), "{text}") }
}

/// A line on standard error. Losing it is no reason to lose a run.
pub fn note(text: impl Display) {
    if !is_silent() {
        alarm(text);
    }
}

/// The same, from any rank. It is written at once, so that a launcher's own lines do not split it.
pub fn alarm(text: impl Display) {
    let _ = io::stderr().write_all(format!("{text}\n").as_bytes());
}

pub fn bytes(count: u64) -> impl Display {
    ByteSize(count).display().si()
}

/// 1,087,455,228.
pub fn grouped(count: u128) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
