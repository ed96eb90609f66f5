//! The lowest eigenpairs of a real symmetric operator A.
//!
//! A [`Search`] never applies A itself. It asks for products and is told when they are done, so that a caller with
//! a block-diagonal operator can serve the searches of all blocks with one product. [`Davidson`] is the plain way
//! to run a single one.

mod block_lanczos;
mod davidson;
mod goal;
mod monitor;
mod orthonormal;
mod search;
mod solver;
mod subspace;
mod symmetry;
mod whole;

pub use goal::{Goal, Guesses};
pub use monitor::{Iteration, Monitor};
pub use search::{Eigenpairs, Need, Search};
pub use solver::Davidson;
pub use symmetry::{Symmetry, mean_and_spread};

/// The numbers of two vectors: set the second to A times the first.
pub type Product = [usize; 2];
