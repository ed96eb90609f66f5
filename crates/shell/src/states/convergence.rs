//! The levels of one nucleus at rising N_max.

use crate::{Level, Solution};

/// The levels at one N_max of a sequence.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Convergence {
    /// The most quanta above the lowest.
    pub nmax: u32,
    /// The basis states.
    pub dimension: u128,
    /// As in [`Solution::levels`].
    pub levels: Vec<Level>,
    /// Whether they are final for this N_max.
    pub converged: bool,
}

impl Convergence {
    /// How many levels of its J lie below a state.
    pub fn order(&self, state: usize) -> usize {
        self.levels[..state].iter().filter(|level| level.two_j == self.levels[state].two_j).count()
    }
}

impl From<&Solution> for Convergence {
    fn from(solution: &Solution) -> Self {
        Self {
            nmax: solution.problem().nmax().unwrap_or(u32::MAX),
            dimension: solution.problem().dimension(),
            levels: solution.levels().to_vec(),
            converged: solution.converged(),
        }
    }
}
