//! How a command can fail, and the exit status of each way.

use deuteron_runtime as runtime;
use deuteron_shell as shell;

#[derive(Debug, thiserror::Error)]
pub enum Failure {
    #[error(transparent)]
    Shell(#[from] shell::Error),
    #[error(transparent)]
    Device(#[from] runtime::Error),
    #[error(transparent)]
    Orbit(#[from] deuteron_orbit::Error),
    #[error(transparent)]
    Sparse(#[from] deuteron_sparse::Error),
    #[error(transparent)]
    Tally(#[from] deuteron_tally::Error),
    #[error(transparent)]
    Usage(clap::Error),
    #[error("rank 0 has failed")]
    OfFirstRank,
    #[error("{0}")]
    BadInput(String),
    #[error("{0}")]
    NotConverged(String),
    #[error("cannot start the threads: {0}")]
    Threads(#[from] rayon::ThreadPoolBuildError),
    #[error("cannot catch signals: {0}")]
    Signals(std::io::Error),
    #[error("cannot write {}: {source}", path.display())]
    Write { path: std::path::PathBuf, source: std::io::Error },
    #[error("cannot write to standard output: {0}")]
    Output(#[from] std::io::Error),
}

pub const OTHER: u8 = 1;
pub const CANNOT_BE_DONE: u8 = 2;
pub const NOT_CONVERGED: u8 = 3;

impl Failure {
    /// Whether another rank is sure to fail too, and should be the one to say so.
    pub fn is_left_to_another(&self, is_first: bool) -> bool {
        match self {
            Self::OfFirstRank | Self::Orbit(deuteron_orbit::Error::OtherRank) => true,
            // The first rank may still be storing or printing what there is.
            Self::NotConverged(_)
            | Self::Shell(shell::Error::Stopped { .. })
            | Self::Orbit(deuteron_orbit::Error::Stopped { .. }) => !is_first,
            _ => false,
        }
    }

    pub fn status(&self) -> u8 {
        match self {
            Self::Device(error) => device_status(error),
            Self::Shell(error) => crate::shell::status(error),
            Self::Orbit(error) => crate::orbit::status(error),
            Self::Sparse(error) => crate::sparse::status(error),
            Self::Tally(error) => tally_status(error),
            Self::Threads(_) | Self::Output(_) | Self::Write { .. } | Self::Signals(_) => OTHER,
            Self::OfFirstRank => OTHER,
            Self::BadInput(_) | Self::Usage(_) => CANNOT_BE_DONE,
            Self::NotConverged(_) => NOT_CONVERGED,
        }
    }
}

pub fn device_status(error: &runtime::Error) -> u8 {
    use runtime::Error::{NoCompiler, OutOfMemory, Unavailable};
    match error {
        Unavailable { .. } | NoCompiler { .. } | OutOfMemory { .. } => CANNOT_BE_DONE,
        _ => OTHER,
    }
}

pub fn tally_status(error: &deuteron_tally::Error) -> u8 {
    if let deuteron_tally::Error::Device(error) = error { device_status(error) } else { CANNOT_BE_DONE }
}
