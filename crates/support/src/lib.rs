//! Plumbing that Deuteron's crates share.
//!
//! **This crate has no stable API.** Any release may change it, so the others depend on its exact version and
//! show none of its types.

pub mod devices;
pub mod files;
pub mod memory;
pub mod parallel;
pub mod text;
pub mod threads;

mod atomic_file;
mod claim;
mod schedule;

pub use atomic_file::AtomicFile;
pub use claim::Claim;
pub use schedule::{Due, Schedule, stopped};

use std::sync::OnceLock;

use deuteron_runtime::Ranks;

/// Collective: fails on every rank if `outcome` is a failure on any. Those that had none get `of_another`.
pub fn agree<T, E: From<deuteron_runtime::Error>>(
    ranks: &Ranks,
    outcome: Result<T, E>,
    of_another: E,
) -> Result<T, E> {
    match ranks.any(outcome.is_err()) {
        Ok(false) => outcome,
        Ok(true) => outcome.and(Err(of_another)),
        Err(error) => outcome.and(Err(error.into())),
    }
}

/// Makes a builder's setting if it was given.
pub fn with<B, T>(builder: B, value: Option<T>, set: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => set(builder, value),
        None => builder,
    }
}

/// What the cell holds, which is made when it is first needed, and may fail to be.
pub fn get_or_make<T, E>(cell: &OnceLock<T>, make: impl FnOnce() -> Result<T, E>) -> Result<&T, E> {
    match cell.get() {
        Some(made) => Ok(made),
        None => make().map(|made| cell.get_or_init(|| made)),
    }
}
