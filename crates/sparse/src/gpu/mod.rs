//! Matrices on a device, whose kernels are compiled for the shapes in hand.

mod apply;
mod matrix;
mod programs;
mod spans;
mod spgemm;
mod structure;
mod substitution;
mod sweeps;
mod symbolic;
mod tiling;

pub use matrix::DeviceMatrix;
pub use spgemm::DeviceProductPlan;
pub use sweeps::JacobiSweeps;

pub(crate) use apply::MOST_VECTORS;
pub(crate) use programs::{FACTOR_THREADS, Recipe, THREADS};
pub(crate) use substitution::Substitution;
pub(crate) use sweeps::SWEEPS;
