//! Block-sparse matrices of any block shape up to 32×32, on GPUs and CPUs.
//!
//! - [`BlockMatrix`] is a matrix in main memory, of `f32`, `f64` or complex numbers. Its [`BlockShape`] is a
//!   run-time value, and its [`Pattern`] says which blocks it stores. [`TypedMatrix`] puts the shape in the type.
//! - [`DeviceMatrix`] is the same on a GPU, with kernels that are compiled for its shape.
//! - [`Apply`] describes y = α op(A) x + β y. [`ProductPlan`] and [`DeviceProductPlan`] repeat the product of
//!   two sparse matrices.
//! - [`LinearSystem`] solves A x = b to a stated accuracy of x. Both matrices are also operators for the bare
//!   Krylov methods of [`linear`], alone or [`Preconditioned`].
//! - [`Factors`] and [`DeviceFactors`] are incomplete factorisations, and [`LeastSquares`] solves with a
//!   matrix of any shape.
//! - [`files`] reads and writes Matrix Market and `.npy`, and reads SciPy's `.npz`.
//!
//! ```
//! use deuteron_sparse::{Apply, BlockMatrix, Device, DeviceMatrix};
//!
//! let entries = [(0, 0, 1.0), (1, 2, 2.0), (3, 4, 3.0)];
//! let a = BlockMatrix::from_triplets([4, 5], "2x3".parse()?, entries)?;
//! assert_eq!(a.multiply(&[1.0; 5])?, [1.0, 2.0, 0.0, 3.0]);
//!
//! let stream = Device::best()?.stream()?;
//! let (a, x) = (DeviceMatrix::upload(&stream, &a)?, stream.buffer_from(&[1.0; 4])?);
//! let y = a.multiply_with(&stream, Apply::new().transposed().alpha(2.0), &x)?;
//! assert_eq!(stream.to_vec(&y)?, [2.0, 0.0, 4.0, 0.0, 6.0]);
//! # Ok::<(), deuteron_sparse::Error>(())
//! ```
//!
//! `docs/sparse.md` is the guide.

#[doc(hidden)]
pub mod bench;
pub mod files;

mod apply;
mod assemble;
mod block_shape;
mod blocking;
mod cpu;
mod diagonal;
mod error;
mod factors;
mod gpu;
mod interop;
mod jacobi;
mod matrix;
mod memory;
mod operators;
mod pattern;
mod scattered;
mod shape;
mod system;
mod tasks;
mod tiles;
mod typed;

pub use apply::Apply;
pub use block_shape::BlockShape;
pub use blocking::Blocking;
pub use cpu::ProductPlan;
pub use deuteron_krylov::{Complex32, Complex64, linear};
pub use deuteron_runtime::{Buffer, Device, DeviceName, Stream, View};
pub use error::{Error, Result};
pub use factors::{DeviceFactors, FactorReport, FactorSettings, Factors, Ordering};
pub use gpu::{DeviceMatrix, DeviceProductPlan, JacobiSweeps};
pub use matrix::BlockMatrix;
pub use operators::{Preconditioned, ThroughHost};
pub use pattern::Pattern;
pub use system::{
    LeastSquares, LeastSquaresReport, LeastSquaresSettings, LinearSystem, Preconditioner, Preconditioning,
    SolveReport, SolveSettings, SolveStep, Verdict,
};
pub use tiles::Scalar;
pub use typed::{Block, TypedMatrix};
/// The versions whose matrices `from_faer`, `to_faer`, `from_sprs` and `to_sprs` take and give. Those methods
/// keep these versions.
pub use {faer, sprs};

/// Runs the code of the guide.
#[cfg(doctest)]
#[doc = include_str!("../guide.md")]
struct Guide;
