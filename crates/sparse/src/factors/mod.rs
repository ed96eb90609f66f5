//! Incomplete factorisations of a matrix with square blocks: P A Pᵀ ≈ D (I + L) (I + U).
//!
//! P orders the block rows, D is block diagonal, and L and U are strictly triangular. The analysis (`plan`)
//! chooses P and the patterns, on the host. The numeric pass and the triangular solves run in main memory
//! (`host`, `eliminate`) or on a device (`device`). `breakdown` says what happens when a pivot fails.

mod blocks;
mod breakdown;
mod device;
mod eliminate;
mod fill;
mod host;
mod ordering;
mod plan;
mod settings;

pub use device::DeviceFactors;
pub use host::Factors;
pub use settings::{FactorReport, FactorSettings, Ordering};

pub(crate) use plan::{Plan, Request};
