//! What a solve tells of itself.

use crate::FactorReport;
use crate::gpu::SWEEPS;
use crate::linear::Method;
use std::fmt;

/// The state after a step. It displays as a line of status.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SolveStep {
    /// The method that took it.
    pub method: Method,
    /// Steps taken, by all methods.
    pub number: usize,
    /// The method's own estimate of ‖b − A x‖ / ‖b‖, with the rows equilibrated.
    pub residual: f64,
}

impl fmt::Display for SolveStep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} step {}: residual {:.1e}", self.method, self.number, self.residual)
    }
}

/// How a solve ended. It displays as the cause, with the remedy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Verdict {
    /// The error of x is within the tolerance.
    Converged,
    /// No method made further progress.
    Stalled,
    /// It took as many steps as it was allowed.
    IterationLimit,
    /// The rounding of A and b to double precision is enough to move x by more than a thousandth.
    Undetermined,
    /// Single precision is too coarse for this system or this tolerance.
    BeyondSingle,
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Converged => "converged",
            Self::Stalled => "stalled: the matrix may be singular, or too ill-conditioned for this tolerance",
            Self::IterationLimit => "reached the limit on iterations",
            Self::Undetermined => "found the matrix so nearly singular that rounding decides x",
            Self::BeyondSingle => "found the accuracy out of reach in single precision: solve in f64",
        })
    }
}

/// The preconditioner that a solve used. It displays as a phrase.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Preconditioning {
    /// None.
    None,
    /// The inverses of the diagonal blocks.
    BlockJacobi,
    /// [Sweeps](crate::JacobiSweeps) with those, in single precision.
    JacobiSweeps,
    /// ILU or incomplete Cholesky.
    Factors(FactorReport),
    /// The caller's.
    Own,
}

impl Preconditioning {
    /// `none`, `block-jacobi`, `ilu` or `own`. Incomplete Cholesky counts as `ilu`, which asks for it, and
    /// sweeps as `block-jacobi`.
    pub fn name(self) -> &'static str {
        match self {
            Self::None => "none",
            Self::BlockJacobi | Self::JacobiSweeps => "block-jacobi",
            Self::Factors(_) => "ilu",
            Self::Own => "own",
        }
    }

    /// The report of the factors, if there are any.
    pub fn factors(self) -> Option<FactorReport> {
        if let Self::Factors(report) = self { Some(report) } else { None }
    }
}

impl fmt::Display for Preconditioning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::None => f.pad("no preconditioner"),
            Self::BlockJacobi => f.pad("block-Jacobi"),
            Self::JacobiSweeps => write!(f, "{SWEEPS} sweeps of block-Jacobi"),
            Self::Factors(report) => report.fmt(f),
            Self::Own => f.pad("the given preconditioner"),
        }
    }
}

/// What a solve reached.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SolveReport {
    /// How it ended.
    pub verdict: Verdict,
    /// The relative error of x, as its last correction estimates it. There is none without convergence.
    pub error: Option<f64>,
    /// ‖b − A x‖ / ‖b‖, computed afresh from x. It can be tiny while x is far from the solution.
    pub residual: f64,
    /// Steps taken, by all methods.
    pub iterations: usize,
    /// The method that took the last of them.
    pub method: Method,
    /// Its preconditioner.
    pub preconditioner: Preconditioning,
}

impl SolveReport {
    /// Whether the error of x is within the tolerance.
    pub fn converged(&self) -> bool {
        self.verdict == Verdict::Converged
    }

    /// The report of these columns and one more. The first that failed, or else the last, tells how it ended.
    pub(super) fn with(self, next: Self) -> Self {
        Self {
            error: self.error.zip(next.error).map(|(a, b)| a.max(b)),
            residual: self.residual.max(next.residual),
            iterations: self.iterations + next.iterations,
            ..if self.converged() { next } else { self }
        }
    }
}
