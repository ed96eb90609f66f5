//! Where text goes. With `--json`, standard output holds one document and everything else moves to
//! standard error.

use bytesize::ByteSize;
use std::fmt::Display;
use std::io::{self, Write};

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
        writeln!(io::stdout(), "{text}")
    }

    /// The result, in the form that was asked for.
    pub fn result(self, document: &serde_json::Value, text: impl Display) -> io::Result<()> {
        if self.json { writeln!(io::stdout(), "{document:#}") } else { writeln!(io::stdout(), "{text}") }
    }
}

/// A line on standard error. Losing it is no reason to lose a run.
pub fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{text}");
}

pub fn bytes(count: u64) -> impl Display {
    ByteSize(count).display().si()
}

/// 1,087,455,228.
pub fn grouped(count: u128) -> String {
    if count < 1000 { count.to_string() } else { format!("{},{:03}", grouped(count / 1000), count % 1000) }
}
