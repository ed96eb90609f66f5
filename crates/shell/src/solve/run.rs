//! From a plan to its solution: parity after parity, and then the observables.

use super::{Course, Origin, Plan, Solver, stage};
use crate::backend::AnyEngine;
use crate::solution::RunRecord;
use crate::stored::{Source, Stored, write_checkpoint};
use crate::{Analyzer, Backend, Error, Event, MemoryPlan, Precision, Solution};
use deuteron_krylov::Storage;
use deuteron_runtime::Device;

impl Plan {
    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The bound on each residual, in MeV.
    pub fn tolerance(&self) -> f64 {
        self.solver.tolerance.unwrap_or(if self.solver.precision == Precision::Single { 1e-3 } else { 1e-4 })
    }

    /// The memory of the parity that needs most.
    pub fn memory(&self) -> MemoryPlan {
        let larger = |a: MemoryPlan, b: MemoryPlan| if b.vector_bytes > a.vector_bytes { b } else { a };
        self.stages.iter().map(|stage| stage.placement.plan).fold(self.stages[0].placement.plan, larger)
    }

    /// Finds the levels and their observables, telling `report` how it goes.
    pub fn run(&self, mut report: impl FnMut(Event)) -> Result<Solution, Error> {
        self.run_on(&[], &mut report)
    }

    /// A stage without a kept engine builds its own, and frees it before the next.
    pub(super) fn run_on(
        &self,
        kept: &[AnyEngine],
        report: &mut dyn FnMut(Event),
    ) -> Result<Solution, Error> {
        let Solver { states, scratch, schedule, ranks, .. } = &self.solver;
        let spare = self.stages.iter().map(|stage| stage.placement.spare_host_bytes).min().unwrap_or(0);
        let mut storage = Storage::new(spare, scratch);
        let (lift, had_start, waves) = match &self.solver.origin {
            Origin::Random => (None, false, vec![]),
            Origin::Solution(start) => (None, true, start.waves.clone()),
            Origin::Checkpoint(path) => {
                let stored = Stored::open(path, ranks)?;
                (stored.lift(), stored.had_start(), stored.waves_of(&self.problem, &mut storage)?)
            }
        };
        let device = self.backend.device_name().to_string();
        let record = RunRecord {
            states: *states,
            tolerance: self.tolerance(),
            device,
            converged: true,
            lift,
            had_start,
            ..RunRecord::default()
        };
        let mut course =
            Course { report, storage, waves, searched: vec![], record, schedule: schedule.clone() };
        course.schedule.begin_interval();

        let mut found: Vec<stage::Found> = vec![];
        for (index, stage) in self.stages.iter().enumerate() {
            let rivals = found.iter().map(|state| state.eigenvalue).collect();
            let job = stage::Solve { plan: self, stage, course: &mut course, rivals };
            found.extend(match kept.get(index) {
                Some(engine) => engine.run(job)?,
                None => self.backend.build(&stage.blueprint, &self.problem.elements)?.run(job)?,
            });
        }
        found.sort_by(|a, b| a.eigenvalue.total_cmp(&b.eigenvalue));
        let (levels, waves) = found.into_iter().take(*states).map(|state| (state.level, state.wave)).unzip();
        let mut solution = Solution { problem: self.problem.clone(), levels, waves, run: course.record };
        drop(course.waves);
        if !self.solver.moments {
            return Ok(solution);
        }

        (course.report)(Event::Observables);
        let mut analyzer = Analyzer::new().device(&self.device).scratch(scratch);
        if let (Some(budget), Backend::Cpu) = (self.solver.memory, &self.backend) {
            let held = spare.saturating_add(self.memory().other_bytes);
            analyzer = analyzer.memory(budget.saturating_sub(held));
        }
        if let Err(error) = analyzer.describe_levels(&mut solution) {
            // The states are found, and need not be sought again. Other ranks could be anywhere by now.
            if let Some(path) = schedule.path().filter(|_| ranks.count() == 1) {
                let source = Source { waves: solution.waves.iter().collect(), live: None };
                let saved = write_checkpoint(path, &self.problem, &solution.run, source);
                (course.report)(saved.map_or_else(Event::CheckpointFailed, |()| Event::CheckpointSaved));
            }
            return Err(error);
        }
        Ok(solution)
    }
}
