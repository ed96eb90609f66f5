//! The lowest eigenpairs of a real symmetric operator, and the solution of [`linear`] systems, with vectors
//! that stay on their device.
//!
//! - [`Vectors`] is a numbered set of long vectors and the few things a solver does with them.
//!   [`HostVectors`] keeps them in main memory and [`DeviceVectors`] on a GPU. A [`VectorBlock`] keeps as
//!   many as fit in either place, and the others in main memory or on disk.
//! - [`Operator`] is the matrix: all that a user must supply is its product with a vector.
//! - [`Davidson`] is the solver. It sees only those two traits, and small matrices on the host.
//! - [`Search`] finds up to thousands of pairs, and leaves the products to its caller.
//!
//! ```
//! use deuteron_krylov::{Davidson, Error, HostVectors, Operator};
//!
//! /// The second difference on a line, whose eigenvalues are 2 − 2 cos(kπ/(n + 1)).
//! struct Chain;
//!
//! impl Operator<HostVectors> for Chain {
//!     fn apply(&self, vectors: &mut HostVectors, source: usize, target: usize) -> Result<(), Error> {
//!         let (x, y) = vectors.source_and_target::<f64>(source, target)?;
//!         for i in 0..x.len() {
//!             y[i] = 2.0 * x[i] - x.get(i.wrapping_sub(1)).unwrap_or(&0.0) - x.get(i + 1).unwrap_or(&0.0);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let solver = Davidson::new(3).tolerance(1e-8);
//! let mut vectors = HostVectors::new(199, solver.preferred_vectors(199))?;
//! let pairs = solver.solve(&Chain, &mut vectors, &mut ())?;
//! assert!((pairs.values[0] - (2.0 - 2.0 * (std::f64::consts::PI / 200.0).cos())).abs() < 1e-12);
//! # Ok::<(), Error>(())
//! ```

pub mod linear;

mod block;
mod dense;
mod device;
mod eigen;
mod error;
mod host;
mod lanczos;
mod precision;
mod scalar;
mod staging;
mod tile;
mod vector_mut;
mod vectors;

pub use block::{BlockPlan, Storage, StoredVector, VectorBlock};
pub use device::DeviceVectors;
pub use eigen::{
    Davidson, Eigenpairs, Goal, Guesses, Iteration, Monitor, Need, Product, Search, Symmetry, mean_and_spread,
};
pub use error::{Error, Result};
pub use host::HostVectors;
pub use num_complex::{Complex32, Complex64};
pub use precision::{Precision, Real};
pub use scalar::Scalar;
pub use vector_mut::VectorMut;
pub use vectors::{Operator, Vectors};

// For Deuteron's own crates. Like all that the documentation hides, they may change in any release.
#[doc(hidden)]
pub use {
    block::{RECAST_BYTES, in_stages},
    dense::{eigenvectors, orthonormalize},
    host::random,
    lanczos::{SpectralWeights, normalize, spectral_weights},
    scalar::scalar_program,
};
