//! Matrices on a device, whose kernels are compiled for the shapes in hand.

mod apply;
mod matrix;
mod programs;
mod spans;
mod spgemm;
mod structure;
mod substitution;
mod symbolic;
mod tiling;

pub use matrix::DeviceMatrix;
pub use spgemm::DeviceProductPlan;

pub(crate) use programs::{FACTOR_THREADS, Recipe, THREADS};
pub(crate) use substitution::Substitution;
