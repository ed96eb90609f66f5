//! A sequence of N_max, each started from the last.

use super::{Plan, Solver, Start};
use crate::{Convergence, Error, Event, Problem, Result};

impl Plan {
    /// Solves its problem at these `lower` N_max in turn. It returns their levels, and a plan that starts from the last
    /// of them, unless it resumes a run. An N_max that has none of the states asked for is left out.
    ///
    /// If a run with a checkpoint is stopped, this returns what it has: that plan's run then stops at once, and saves
    /// its start.
    pub fn approach(
        self,
        lower: &[u32],
        mut report: impl FnMut(u32, Event),
    ) -> Result<(Vec<Convergence>, Self)> {
        // A checkpoint is of the problem itself.
        let is_resumed = matches!(self.solver.start, Start::Checkpoint(_));
        let mut solver = self.solver.clone();
        solver.schedule.checkpoint = None;
        if is_resumed {
            solver.start = Start::Random;
        }
        let mut steps = vec![];
        for &nmax in lower {
            let solve = |problem: Problem| solver.plan(&problem)?.run(|event| report(nmax, event));
            match self.problem.at_nmax(nmax).and_then(solve) {
                Ok(solution) => {
                    steps.push(Convergence::from(&solution));
                    solver = solver.start_from(solution);
                }
                Err(Error::NoStates { .. } | Error::AllSpurious { .. }) => {}
                Err(Error::Stopped { .. }) if self.solver.schedule.checkpoint.is_some() => break,
                Err(error) => return Err(error),
            }
        }
        if is_resumed || steps.is_empty() {
            return Ok((steps, self));
        }
        // The start has taken some of the memory that this plan counted on.
        Ok((steps, Solver { start: solver.start, ..self.solver }.plan(&self.problem)?))
    }
}
