//! What a user can ask of a solve.

use crate::linear::{Method, Solver};
use crate::{Error, Ordering, Result};
use std::str::FromStr;

/// What approximates the inverse of the equilibrated matrix. It reads as `auto`, `ilu`, `block-jacobi` or
/// `none`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preconditioner {
    /// Block-Jacobi, sweeps of it, or `Ilu`, whichever is expected to be fastest. If that stalls, the others in turn.
    Auto,
    /// Incomplete Cholesky if the method is CG, and otherwise ILU.
    Ilu,
    /// The inverses of the diagonal blocks. A singular one is an error.
    BlockJacobi,
    /// Nothing.
    None,
}

impl FromStr for Preconditioner {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name {
            "auto" => Ok(Self::Auto),
            "ilu" => Ok(Self::Ilu),
            "block-jacobi" => Ok(Self::BlockJacobi),
            "none" => Ok(Self::None),
            _ => Err(Error::Setting(r#"the preconditioner is "auto", "ilu", "block-jacobi" or "none""#)),
        }
    }
}

/// The bound on the relative error of x that was asked for, or else the default.
pub(super) fn tolerance(given: Option<f64>, is_single: bool) -> Result<f64> {
    let bound = given.unwrap_or(if is_single { 1e-5 } else { 1e-8 });
    if bound > 0.0 && bound < 1.0 {
        Ok(bound)
    } else {
        Err(Error::Setting("the tolerance must be a number between 0 and 1"))
    }
}

/// The settings of a [`LinearSystem`](crate::LinearSystem).
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct SolveSettings {
    pub(super) method: Option<Method>,
    pub(super) preconditioner: Preconditioner,
    pub(super) fill: Option<usize>,
    pub(super) ordering: Option<Ordering>,
    pub(super) tolerance: Option<f64>,
    pub(super) max_iterations: usize,
    pub(super) restart: Option<usize>,
    pub(super) is_single: bool,
}

impl Default for SolveSettings {
    fn default() -> Self {
        Self {
            method: None,
            preconditioner: Preconditioner::Auto,
            fill: None,
            ordering: None,
            tolerance: None,
            max_iterations: 100_000,
            restart: None,
            is_single: false,
        }
    }
}

impl SolveSettings {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The only method to use. By default it is CG if A is Hermitian with a diagonal of one sign, and
    /// otherwise BiCGSTAB; if that stalls, GMRES goes on.
    pub fn method(self, method: impl Into<Option<Method>>) -> Self {
        Self { method: method.into(), ..self }
    }

    /// Default [`Preconditioner::Auto`].
    pub fn preconditioner(self, preconditioner: Preconditioner) -> Self {
        Self { preconditioner, ..self }
    }

    /// Asks for ILU or incomplete Cholesky with just this [level of fill](crate::FactorSettings::fill). By
    /// default the level is that of the least expected time, and rises if the steps stall.
    pub fn fill(self, fill: impl Into<Option<usize>>) -> Self {
        Self { fill: fill.into(), ..self }
    }

    /// The [ordering](crate::FactorSettings::ordering) of such factors.
    pub fn ordering(self, ordering: impl Into<Option<Ordering>>) -> Self {
        Self { ordering: ordering.into(), ..self }
    }

    /// The bound on the relative error of x, between 0 and 1. Default 1e-8, or 1e-5 in single precision.
    pub fn tolerance(self, tolerance: impl Into<Option<f64>>) -> Self {
        Self { tolerance: tolerance.into(), ..self }
    }

    /// Gives up after this many steps. Default 100,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// The steps of GMRES between restarts, as in [`Solver::restart`].
    pub fn restart(self, restart: impl Into<Option<usize>>) -> Self {
        Self { restart: restart.into(), ..self }
    }

    /// Takes the steps in single precision although the matrix is in double. x is still refined against the
    /// matrix as given.
    pub fn single_precision(self) -> Self {
        Self { is_single: true, ..self }
    }

    /// Gives the tolerance.
    pub(super) fn check(&self) -> Result<f64> {
        if self.restart == Some(0) {
            return Err(Error::Setting("restart must be at least 1"));
        }
        let may_factor = matches!(self.preconditioner, Preconditioner::Auto | Preconditioner::Ilu);
        if !may_factor && (self.fill.is_some() || self.ordering.is_some()) {
            return Err(Error::Setting(
                "a level of fill and an ordering go only with the preconditioners ilu and auto",
            ));
        }
        tolerance(self.tolerance, self.is_single)
    }

    /// The settings of a system that has the caller's preconditioner, and so makes none.
    pub(super) fn for_own(self, is_matrix_single: bool) -> Result<Self> {
        if self.preconditioner != Preconditioner::Auto || (self.is_single && !is_matrix_single) {
            return Err(Error::Setting(
                "a preconditioner of your own goes with no other, and with the matrix's precision",
            ));
        }
        Ok(self.preconditioner(Preconditioner::None))
    }

    /// A method that is to lower a residual by this factor within so many steps.
    pub(super) fn solver(&self, method: Method, reduction: f64, steps: usize) -> Solver {
        // What a run can reach in its precision, if the matrix is not too ill-conditioned.
        let reachable = if self.is_single { 1e-3 } else { 1e-12 };
        let solver = Solver::new(method).tolerance(reduction.max(reachable)).max_iterations(steps);
        if let Some(restart) = self.restart { solver.restart(restart) } else { solver }
    }
}
