//! How a command can fail, and the exit status of each way.

use deuteron_krylov as krylov;
use deuteron_runtime as runtime;
use deuteron_shell as shell;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Shell(#[from] shell::Error),
    #[error(transparent)]
    Device(#[from] runtime::Error),
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    NotConverged(String),
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("cannot catch signals: {0}")]
    Signals(#[from] ctrlc::Error),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: std::path::PathBuf, source: std::io::Error },
    #[error("cannot write to standard output: {0}")]
    Output(#[from] std::io::Error),
}

const OTHER: u8 = 1;
const CANNOT_BE_DONE: u8 = 2;
const NOT_CONVERGED: u8 = 3;

impl Failure {
    pub fn status(&self) -> u8 {
        use runtime::Error::{NoCompiler, OutOfMemory, Unavailable};
        match self {
            Self::Device(error) | Self::Shell(shell::Error::Device(error)) => match error {
                Unavailable { .. } | NoCompiler { .. } | OutOfMemory { .. } => CANNOT_BE_DONE,
                _ => OTHER,
            },
            Self::Shell(shell::Error::Eigensolver(krylov::Error::OutOfMemory { .. })) => CANNOT_BE_DONE,
            Self::Shell(shell::Error::Eigensolver(_)) | Self::Threads(_) | Self::Output(_) => OTHER,
            Self::Write { .. }
            | Self::Signals(_)
            | Self::Shell(shell::Error::Write { .. } | shell::Error::Stopped { .. }) => OTHER,
            Self::Shell(_) | Self::BadInput(_) => CANNOT_BE_DONE,
            Self::NotConverged(_) => NOT_CONVERGED,
        }
    }
}
