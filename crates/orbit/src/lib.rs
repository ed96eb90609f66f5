//! Fast ions in tokamaks, on GPUs and CPUs.

/// What can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device failed.
    #[error(transparent)]
    Device(#[from] deuteron_runtime::Error),
}
