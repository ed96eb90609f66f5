//! What happens beside the iteration: progress, checkpoints, and the watch on J.

use super::{Course, Plan, Stage, projector::Projector};
use crate::stored::{Source, write_checkpoint};
use crate::{Error, Event, Progress};
use deuteron_krylov::{Iteration, Monitor, Operator, Vectors};
use std::ops::ControlFlow;
use std::sync::atomic::Ordering;
use std::time::Instant;

pub(super) struct Watch<'a, 'c, S> {
    pub plan: &'a Plan,
    pub stage: &'a Stage,
    pub course: &'a mut Course<'c>,
    pub projector: Option<&'a Projector<'a, S>>,
    pub steps: usize,
    /// Why the run must end. Without one, a stop means that J has leaked.
    pub ending: Option<Error>,
}

impl<S> Watch<'_, '_, S> {
    fn checkpoint_due(&self) -> bool {
        self.plan
            .solver
            .checkpoint
            .as_ref()
            .is_some_and(|(_, interval)| self.course.last_checkpoint.elapsed() >= *interval)
    }

    /// Writes the current vectors, and those of the other parity.
    fn save(&mut self, vectors: &mut dyn Vectors, count: usize) -> Result<(), Error> {
        let Some((path, _)) = &self.plan.solver.checkpoint else { return Ok(()) };
        let (basis, precision) = (&self.stage.blueprint.basis, self.plan.solver.precision);
        let others = self.course.waves.iter().filter(|wave| wave.basis.fock.parity() != self.stage.parity);
        let source = Source { waves: others.collect(), live: Some((basis, precision, vectors, count)) };
        write_checkpoint(path, &self.plan.problem, &self.course.record, source)
    }

    fn act<V: Vectors>(&mut self, vectors: &mut V, count: usize) -> Result<bool, Error>
    where
        S: Operator<V>,
    {
        if self.plan.solver.stop.load(Ordering::Relaxed) {
            self.save(vectors, count)?;
            return Err(Error::Stopped {
                checkpoint: self.plan.solver.checkpoint.clone().map(|(path, _)| path),
            });
        }
        if self.checkpoint_due() {
            let event =
                self.save(vectors, count).map_or_else(Event::CheckpointFailed, |()| Event::CheckpointSaved);
            (self.course.report)(event);
            self.course.last_checkpoint = Instant::now();
        }
        Ok(self.projector.map_or(Ok(false), |projector| projector.has_leaked(vectors, count))?)
    }
}

impl<V: Vectors, S: Operator<V>> Monitor<V> for Watch<'_, '_, S> {
    fn step(&mut self, step: Iteration<'_>) {
        (self.course.report)(Event::Step(Progress {
            parity: self.stage.parity,
            iteration: self.steps,
            energy: step.values[0],
            residual: step
                .residuals
                .iter()
                .copied()
                .filter(|residual| residual.is_finite())
                .fold(0.0, f64::max),
            converged: step.residuals.iter().filter(|&&residual| residual <= self.plan.tolerance()).count(),
            wanted: step.values.len(),
        }));
        self.steps += 1;
    }

    fn wants_restart(&mut self) -> bool {
        self.plan.solver.stop.load(Ordering::Relaxed) || self.checkpoint_due()
    }

    fn restarted(&mut self, vectors: &mut V, count: usize) -> ControlFlow<()> {
        match self.act(vectors, count) {
            Ok(false) => return ControlFlow::Continue(()),
            Ok(true) => {}
            Err(error) => self.ending = Some(error),
        }
        ControlFlow::Break(())
    }
}
