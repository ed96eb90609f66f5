//! The observables that count from the ground state, and so may have to solve it.

use super::Solver;
use crate::observables::LEAST_BUDGET;
use crate::{Analyzer, BetaDecay, BetaRequest, DecayScheme, Measured, Problem, Result, Solution};

impl Analyzer {
    /// The Fermi and Gamow–Teller decays of one state to the states of a daughter. If a solution has chosen J or
    /// parity, the ground state of its nucleus is solved too.
    pub fn beta_decay(
        &self,
        parent: &Solution,
        daughter: &Solution,
        request: &BetaRequest<'_>,
    ) -> Result<BetaDecay> {
        self.beta_decay_with(parent, daughter, request, &|problem, beside| self.solve_lowest(problem, beside))
    }

    /// With every multipole that the orbits allow, at calculated energies or at `measured` ones where there are any.
    pub fn decay_scheme(&self, solution: &Solution, measured: Option<&Measured>) -> Result<DecayScheme> {
        self.decay_scheme_with(solution, measured, &|problem, beside| self.solve_lowest(problem, beside))
    }

    /// This residual gives the energy to some eV.
    fn solve_lowest(&self, problem: &Problem, beside: &Solution) -> Result<Solution> {
        let mut solver = Solver::new().states(1).tolerance(1e-3).moments(false);
        solver = solver.scratch(self.scratch_folder()).stop_flag(self.stop.clone());
        solver = solver.device(&self.device_for(beside)?).ranks(beside.ranks().clone());
        solver =
            deuteron_support::with(solver, self.memory.map(|bytes| bytes.max(LEAST_BUDGET)), Solver::memory);
        solver.plan(problem)?.run(|_| {})
    }
}
