//! One basis for many interactions.

use super::products::Tables;
use super::{Plan, Start};
use crate::{Error, Event, Interaction, Solution};

/// A [`Plan`] whose basis, tables and kernels stay on their device, so that other interactions in the same
/// model space are solved without building them again. Fits and samplings of uncertainties need that.
pub struct Model {
    plan: Plan,
    /// One per stage.
    tables: Vec<Tables>,
}

impl Model {
    /// Builds the tables of every parity. The plan's memory counts those of one.
    pub fn new(plan: Plan) -> Result<Self, Error> {
        let tables = plan.stages.iter().map(|stage| Tables::new(&plan, stage)).collect::<Result<_, _>>()?;
        Ok(Self { plan, tables })
    }

    /// The plan, with the latest interaction.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Solves with this interaction in place of the problem's own.
    pub fn solve(
        &mut self,
        interaction: Interaction,
        mut report: impl FnMut(Event),
    ) -> Result<Solution, Error> {
        self.plan.problem.replace_interaction(interaction)?;
        self.plan.problem.check_hamiltonian()?;
        let solution = self.plan.run_on(&self.tables, &mut report)?;
        // A checkpoint is of one interaction.
        if matches!(self.plan.solver.start, Start::Checkpoint(_)) {
            self.plan.solver.start = Start::Random;
        }
        Ok(solution)
    }
}
