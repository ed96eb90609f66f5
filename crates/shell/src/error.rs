use crate::{Nucleus, Shortage};
use deuteron_krylov as krylov;
use deuteron_runtime as runtime;
use std::path::{Path, PathBuf};

/// A result with this crate's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a problem was refused or a run failed. Not converging is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name that is no nucleus.
    #[error("unknown nucleus {name:?}: {reason}")]
    #[non_exhaustive]
    UnknownNucleus {
        /// What was given.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A name that is neither a file nor a built-in interaction.
    #[error("unknown interaction {name:?}: {reason}")]
    #[non_exhaustive]
    UnknownInteraction {
        /// What was given.
        name: String,
        /// Where it was looked for.
        reason: String,
    },
    /// A file that cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// A file that cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    #[non_exhaustive]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// The run was asked to stop.
    #[error("{}", deuteron_support::stopped(checkpoint.as_deref()))]
    #[non_exhaustive]
    Stopped {
        /// Where its vectors were saved.
        checkpoint: Option<PathBuf>,
    },
    /// A file with a fault in it; or a result or checkpoint that is damaged, too new, or of another problem.
    #[error("{}{}: {reason}", path.display(), line.map_or(String::new(), |line| format!(":{line}")))]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line of a text, from 1.
        line: Option<usize>,
        /// What is wrong there.
        reason: String,
    },
    /// A nucleus with too few or too many nucleons for the space.
    #[error("{nucleus} does not fit the model space: {reason}")]
    #[non_exhaustive]
    DoesNotFit {
        /// The nucleus.
        nucleus: Nucleus,
        /// Its numbers beside those of the space.
        reason: String,
    },
    /// An orbit, an element or a setting that is impossible, or past a limit.
    #[error("{0}")]
    Request(String),
    /// A problem too large for the memory.
    #[error("{0}")]
    TooLarge(Box<Shortage>),
    /// The device or its compiler is absent, or failed.
    #[error(transparent)]
    Device(#[from] runtime::Error),
    /// The eigensolver failed.
    #[error(transparent)]
    Eigensolver(krylov::Error),
}

impl Error {
    pub(crate) fn file(
        path: impl AsRef<Path>,
        line: impl Into<Option<usize>>,
        reason: impl ToString,
    ) -> Self {
        Self::File { path: path.as_ref().to_owned(), line: line.into(), reason: reason.to_string() }
    }
}

impl From<krylov::Error> for Error {
    fn from(error: krylov::Error) -> Self {
        match error {
            krylov::Error::Device(error) => Self::Device(error),
            other => Self::Eigensolver(other),
        }
    }
}
