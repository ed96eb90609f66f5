//! Solves A x = b, real or complex, by CG, BiCGSTAB or GMRES, and minimises ‖b − A x‖ by [`Lsmr`].
//!
//! A [`Solver`] needs only products with A, from a [`HostSystem`] or a [`DeviceSystem`]. On a device the
//! vectors and the scalars stay there, and the host reads the residuals once in up to 32 steps.
//!
//! These are the bare methods. They never see an entry of A, so all that they can bound is the residual, and
//! the error of x may exceed that by the condition number. For a stored matrix, use `LinearSystem` of
//! `deuteron-sparse`, which runs them until x itself is right.
//!
//! ```
//! use deuteron_krylov::Error;
//! use deuteron_krylov::linear::{HostSystem, Method, Solver};
//!
//! /// The second difference on a line.
//! struct Chain;
//!
//! impl HostSystem<f64> for Chain {
//!     fn apply(&self, x: &[f64], y: &mut [f64]) -> Result<(), Error> {
//!         for i in 0..x.len() {
//!             y[i] = 2.0 * x[i] - x.get(i.wrapping_sub(1)).unwrap_or(&0.0) - x.get(i + 1).unwrap_or(&0.0);
//!         }
//!         Ok(())
//!     }
//! }
//!
//! let mut x = [0.0; 9];
//! let outcome = Solver::new(Method::Cg).solve(&Chain, &[2.0; 9], &mut x, &mut |_| {})?;
//! assert!(outcome.converged() && (x[4] - 25.0).abs() < 1e-10);
//! # Ok::<(), Error>(())
//! ```

mod bicgstab;
mod cg;
mod device;
mod gmres;
mod host;
mod lsmr;
mod run;
mod space;

pub use device::DeviceSystem;
pub use host::HostSystem;
pub use lsmr::Lsmr;

use crate::Error;
use std::fmt;

/// A Krylov method.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Method {
    /// Conjugate gradients, for a Hermitian definite matrix and preconditioner. 7 vectors.
    Cg,
    /// The stabilised biconjugate gradients, for any matrix: two products a step. 9 vectors.
    BiCgStab,
    /// Restarted GMRES, for any matrix. Its residual never grows. 6 vectors more than the restart length.
    Gmres,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Cg => "CG",
            Self::BiCgStab => "BiCGSTAB",
            Self::Gmres => "GMRES",
        })
    }
}

/// Why a solver stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ending {
    /// The residual is within the tolerance.
    Converged,
    /// Several restarts in a row brought no progress.
    Stalled,
    /// It took as many steps as it was allowed.
    IterationLimit,
}

/// What a solver reached. Whatever the ending, x is the best solution that it checked.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Outcome {
    /// Why it stopped.
    pub ending: Ending,
    /// ‖b − A x‖ / ‖b‖, computed afresh from x. For [`Lsmr`] it is ‖Aᴴ(b − A x)‖ / ‖Aᴴ b‖, as the method
    /// estimates it.
    pub residual: f64,
    /// Steps taken.
    pub iterations: usize,
}

impl Outcome {
    /// Whether the residual is within the tolerance.
    pub fn converged(&self) -> bool {
        self.ending == Ending::Converged
    }
}

/// The state after a step.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Step {
    /// Steps taken.
    pub number: usize,
    /// The method's own estimate of [`Outcome::residual`].
    pub residual: f64,
}

impl fmt::Display for Step {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "step {}: residual {:.1e}", self.number, self.residual)
    }
}

/// A method with its settings.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Solver {
    method: Method,
    tolerance: f64,
    max_iterations: usize,
    restart: Option<usize>,
}

impl Solver {
    /// A solver with the default settings.
    pub fn new(method: Method) -> Self {
        Self { method, tolerance: 1e-8, max_iterations: 100_000, restart: None }
    }

    /// The bound on ‖b − A x‖ / ‖b‖. Default 1e-8; single precision reaches about 1e-6 at best.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives up after this many steps. Default 100,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// The steps of GMRES between restarts, at least 1. Default 1000 up to order 4,194, falling to 50.
    pub fn restart(self, restart: usize) -> Self {
        Self { restart: Some(restart.max(1)), ..self }
    }

    fn cycle_length(&self, order: usize) -> usize {
        // A longer basis makes GMRES surer, and up to this size it costs little.
        const BASIS_NUMBERS: usize = 1 << 22;
        self.restart.unwrap_or((BASIS_NUMBERS / order.max(1)).clamp(50, 1000)).min(order)
    }

    /// How many vectors it allocates for a system of this order.
    pub fn vectors(&self, order: usize) -> usize {
        run::FIRST_FREE
            + match self.method {
                Method::Cg => cg::VECTORS,
                Method::BiCgStab => bicgstab::VECTORS,
                Method::Gmres => gmres::vectors(self.cycle_length(order)),
            }
    }
}

fn check_lengths(expected: usize, found: usize) -> Result<(), Error> {
    if expected == found { Ok(()) } else { Err(Error::Length { expected, found }) }
}
