//! A sequence of N_max, each started from the last.

use super::{Solver, Start};
use crate::{Convergence, Error, Event, Problem, Result};

impl Solver {
    /// Solves a problem at these `lower` N_max in turn. It returns their levels, and a solver that starts the problem
    /// itself from the last of them. An N_max that has none of the states asked for is left out.
    ///
    /// The problem is planned first, so that one that cannot fit is refused at once. A solver that resumes a run has
    /// no use for a start, and solves none of them. If one with a checkpoint is stopped, this returns what it has: the
    /// problem's own run then stops at once, and saves that start.
    pub fn approach(
        &self,
        problem: &Problem,
        lower: &[u32],
        mut report: impl FnMut(u32, Event),
    ) -> Result<(Vec<Convergence>, Self)> {
        let mut steps = vec![];
        let mut solver = self.clone();
        if lower.is_empty() || matches!(self.start, Start::Checkpoint(_)) {
            return Ok((steps, solver));
        }
        self.plan(problem)?;
        // A checkpoint is of the problem itself.
        solver.schedule.checkpoint = None;
        for &nmax in lower {
            let solve = |problem: Problem| solver.plan(&problem)?.run(|event| report(nmax, event));
            match problem.at_nmax(nmax).and_then(solve) {
                Ok(solution) => {
                    steps.push(Convergence::from(&solution));
                    solver = solver.start_from(solution);
                }
                Err(Error::NoStates { .. } | Error::AllSpurious { .. }) => {}
                Err(Error::Stopped { .. }) if self.schedule.checkpoint.is_some() => break,
                Err(error) => return Err(error),
            }
        }
        Ok((steps, Self { start: solver.start, ..self.clone() }))
    }
}
