use crate::{Nucleus, Shortage};
use deuteron_krylov as krylov;
use deuteron_runtime as runtime;
use std::path::PathBuf;

/// Why a problem was refused or a run failed. Not converging is a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A name that is no nucleus.
    #[error("unknown nucleus {name:?}: {reason}")]
    UnknownNucleus {
        /// What was given.
        name: String,
        /// What is wrong with it.
        reason: String,
    },
    /// A name that is neither a file nor a built-in interaction.
    #[error("unknown interaction {name:?}: {reason}")]
    UnknownInteraction {
        /// What was given.
        name: String,
        /// Where it was looked for.
        reason: String,
    },
    /// A file that cannot be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// A file that cannot be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// A result or checkpoint that is damaged, too new, or of another problem.
    #[error("cannot use {}: {reason}", path.display())]
    Stored {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: String,
    },
    /// The run was asked to stop.
    #[error("stopped{}", checkpoint.as_ref().map_or(String::new(), |path| format!("; resume from the checkpoint {}", path.display())))]
    Stopped {
        /// Where its vectors were saved.
        checkpoint: Option<PathBuf>,
    },
    /// A fault in a file.
    #[error("{file}:{line}: {message}")]
    File {
        /// The file.
        file: String,
        /// The line, from 1.
        line: usize,
        /// What is wrong there.
        message: String,
    },
    /// An orbit or a model space that cannot exist, or is past a limit.
    #[error("{0}")]
    Space(String),
    /// A matrix element that breaks a symmetry, or is not a usable number.
    #[error("{0}")]
    Element(String),
    /// A nucleus with too few or too many nucleons for the space.
    #[error("{nucleus} does not fit the model space: {reason}")]
    DoesNotFit {
        /// The nucleus.
        nucleus: Nucleus,
        /// Its numbers beside those of the space.
        reason: String,
    },
    /// Settings that no state satisfies, or that are past a limit.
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

impl From<krylov::Error> for Error {
    fn from(error: krylov::Error) -> Self {
        match error {
            krylov::Error::Device(error) => Self::Device(error),
            other => Self::Eigensolver(other),
        }
    }
}
