//! Matrices on a device, whose kernels are compiled for the shapes in hand.

mod apply;
mod matrix;
mod programs;
mod spgemm;
mod structure;
mod symbolic;
mod tiling;

pub use matrix::DeviceMatrix;
pub use spgemm::DeviceProductPlan;

pub(crate) use programs::{Recipe, THREADS};
