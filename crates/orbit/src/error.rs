//! What can go wrong.

use bytesize::ByteSize;
use std::path::{Path, PathBuf};

/// The result of this crate's functions.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages explain the fields")]
pub enum Error {
    /// A file cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read { path: PathBuf, source: std::io::Error },
    /// A checkpoint or a temporary file cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    Write { path: PathBuf, source: std::io::Error },
    /// A file's contents are wrong.
    #[error("{}{}: {reason}", path.display(), line.map_or(String::new(), |line| format!(", line {line}")))]
    File { path: PathBuf, line: Option<usize>, reason: String },
    /// A value in the case is wrong, or does not suit the rest.
    #[error("`{key}` {reason}")]
    Invalid { key: String, reason: String },
    /// Something does not fit in memory.
    #[error("{what} needs {}, but only {} of memory is free", ByteSize(*needed).display().si(), ByteSize(*free).display().si())]
    TooLarge { what: String, needed: u64, free: u64 },
    /// The stop flag was set.
    #[error("stopped{}", checkpoint.as_ref().map_or(String::new(), |path| format!("; resume from the checkpoint {}", path.display())))]
    Stopped { checkpoint: Option<PathBuf> },
    /// Another rank has failed, and has the reason.
    #[error("another rank has failed")]
    OtherRank,
    /// The device failed.
    #[error(transparent)]
    Device(#[from] deuteron_runtime::Error),
    /// The distribution cannot be made.
    #[error("the distribution: {0}")]
    Tally(#[from] deuteron_tally::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, line: impl Into<Option<usize>>, reason: impl ToString) -> Self {
        Self::File { path: path.to_owned(), line: line.into(), reason: reason.to_string() }
    }

    pub(crate) fn invalid(key: impl Into<String>, reason: impl Into<String>) -> Self {
        Self::Invalid { key: key.into(), reason: reason.into() }
    }

    pub(crate) fn reading(path: &Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Read { path: path.to_owned(), source }
    }

    pub(crate) fn writing(path: &Path) -> impl Fn(std::io::Error) -> Self {
        |source| Self::Write { path: path.to_owned(), source }
    }
}

/// A number as a person would type it.
pub(crate) fn shown(value: f64) -> String {
    if value == 0.0 || (1e-3..1e6).contains(&value.abs()) { format!("{value}") } else { format!("{value:e}") }
}

/// Refuses a value outside a range, and NaN.
pub(crate) fn within(key: &str, value: f64, low: f64, high: f64) -> Result<f64> {
    if (low..=high).contains(&value) {
        return Ok(value);
    }
    let is = if value < 0.0 && low >= 0.0 { "is negative," } else { "is" };
    Err(Error::invalid(
        key,
        format!("{is} {}, but must be from {} to {}", shown(value), shown(low), shown(high)),
    ))
}
