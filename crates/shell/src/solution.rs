//! What a run reports, during and after.

use crate::Parity;
use std::time::Duration;

/// One eigenstate.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// In MeV, relative to the core.
    pub energy: f64,
    /// Twice the J nearest to `j_squared`.
    pub two_j: u32,
    /// ⟨J²⟩, which is J(J + 1) for a converged state.
    pub j_squared: f64,
    /// Its parity.
    pub parity: Parity,
    /// ‖Hv − Ev‖ in MeV, for the unit vector v.
    pub residual: f64,
}

/// The result of a run.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Solution {
    /// The lowest states, by energy.
    pub levels: Vec<Level>,
    /// Whether every residual, of every parity, reached the tolerance.
    pub converged: bool,
    /// Products of H with one vector.
    pub products: usize,
    /// The time that they took.
    pub product_time: Duration,
}

/// The state of a run after a step of the eigensolver.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The parity being solved.
    pub parity: Parity,
    /// Steps taken in this parity.
    pub iteration: usize,
    /// The lowest energy so far, in MeV.
    pub energy: f64,
    /// The largest residual among the wanted states, in MeV.
    pub residual: f64,
    /// How many states are within the tolerance.
    pub converged: usize,
    /// How many are wanted.
    pub wanted: usize,
}
