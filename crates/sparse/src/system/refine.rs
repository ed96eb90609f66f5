//! Iterative refinement: solve A d = b − A x, add d to x, and repeat.
//!
//! A small residual does not make x right, since the error A⁻¹ r can exceed it by the condition number. But a
//! correction d that removes nearly all of the residual is that error. So x has converged when such a
//! correction is within the tolerance, and so is the error that could hide in what it leaves (`probe`).

use super::measure::{Weights, norm, relative, residual, residual_of_rounding, sum};
use super::probe::inverse_norm;
use super::scaled::Scaled;
use super::steps::Run;
use super::together::FinishedRun;
use super::{LinearSystem, Preconditioner, Preconditioning, SolveReport, SolveStep, Verdict};
use crate::linear::{Method, Step};
use crate::memory::tabulated;
use crate::{Complex32, Complex64, Result};
use deuteron_krylov::Scalar;
use std::collections::VecDeque;

/// A correction measures the error once it leaves no more than this share of the weighted residual.
pub(super) const CHECK: f64 = 1e-4;
/// The same for a residual that is only the rounding of x, in which no slow mode can hide below the others.
const CHECK_OF_ROUNDING: f64 = 1e-2;
/// A run aims at a backward error this far below the tolerance, so that the next correction usually passes.
pub(super) const MARGIN: f64 = 1e-2;
/// A run that leaves more than this share of its residual has stalled.
pub(super) const STALL: f64 = 0.25;
/// So many corrections in a row that halve neither their size nor the residual are a stall too.
const IDLE_CORRECTIONS: usize = 2;
/// A backward error that a direct solver would leave.
const ROUNDING: f64 = 32.0 * f64::EPSILON;
/// A system does not determine x if the rounding of its entries moves x by more than this and the tolerance.
const DETERMINED: f64 = 1e-3;
/// In double precision that is tested only if a correction has exceeded its backward error by this factor.
const ILL_CONDITIONED: f64 = 1e7;

/// Once x is as good as a direct solver's, a solve may take so many times its steps so far, and so many more. A
/// singular matrix would otherwise go through every method and preconditioner.
const PERSEVERANCE: [usize; 2] = [8, 500];

/// One solve.
pub(super) struct Refinement<'a, 'm> {
    system: &'a LinearSystem<'m>,
    b: &'a [Complex64],
    progress: &'a mut dyn FnMut(SolveStep),
    x: Vec<Complex64>,
    /// b − A x.
    residual: Vec<Complex64>,
    weights: Weights,
    /// Runs that were taken together with other columns, in their order.
    finished: VecDeque<FinishedRun>,
    method: Method,
    steps: usize,
    /// The steps after which the solve is given up.
    most_steps: usize,
    /// The steps after which the present method is given up.
    step_limit: usize,
    /// The most steps of one run.
    run_limit: usize,
    /// That of the last run.
    preconditioner: Preconditioning,
    /// The largest ratio of a correction to the backward error before it: a lower bound on the condition number.
    amplification: f64,
}

/// An x that has converged on the solution of the stored system.
#[derive(Clone, Copy)]
struct Accuracy {
    error: f64,
    /// Whether that is also the solution of the system that was meant, before its entries were rounded.
    is_determined: bool,
}

fn is_zero(vector: &[Complex64]) -> bool {
    vector.iter().all(|&value| value == Complex64::ZERO)
}

impl<'a, 'm> Refinement<'a, 'm> {
    pub fn new(
        system: &'a LinearSystem<'m>,
        b: &'a [Complex64],
        start: Vec<Complex64>,
        finished: VecDeque<FinishedRun>,
        progress: &'a mut dyn FnMut(SolveStep),
    ) -> Self {
        let x = if is_zero(b) { b.to_vec() } else { start };
        let residual = residual(system.matrix, b, &x);
        let weights = Weights::new(system.matrix, &system.equilibrated.scaling, b, &x);
        Self {
            system,
            b,
            progress,
            x,
            residual,
            weights,
            finished,
            method: system.method(),
            steps: 0,
            most_steps: system.settings.max_iterations,
            step_limit: system.settings.max_iterations,
            run_limit: usize::MAX,
            preconditioner: system.preconditioner(),
            amplification: 1.0,
        }
    }

    /// Gives x, rounded to `f32` if asked, with its report.
    pub fn run(mut self, rounds_x: bool) -> Result<(Vec<Complex64>, SolveReport)> {
        let LinearSystem { settings, tolerance, equilibrated, chooser, start, .. } = self.system;
        if equilibrated.preconditioning() != start.get() {
            chooser.imitate(equilibrated, start.get(), false)?;
        }
        let backward_error = self.weights.backward_error(&self.residual);
        // A start that is as good as a direct solver's answer is left alone.
        let is_solved = backward_error <= ROUNDING && self.relative_residual() <= *tolerance;
        let accuracy =
            if is_solved { Some(self.accuracy(equilibrated, backward_error)?) } else { self.try_in_turn()? };
        let mut error = accuracy.filter(|accuracy| accuracy.is_determined).map(|accuracy| accuracy.error);
        let rounding = if rounds_x { self.round_x() } else { 0.0 };
        let is_too_coarse = error.is_some() && (rounding > *tolerance || rounding.is_nan());
        error = error.filter(|_| !is_too_coarse).map(|error| error.max(rounding));
        let verdict = match error {
            Some(_) => Verdict::Converged,
            None if self.steps >= settings.max_iterations => Verdict::IterationLimit,
            None if settings.is_single || is_too_coarse => Verdict::BeyondSingle,
            None if accuracy.is_some() => Verdict::Undetermined,
            None => Verdict::Stalled,
        };
        let residual = self.relative_residual();
        let Self { x, steps: iterations, method, preconditioner, .. } = self;
        Ok((x, SolveReport { verdict, error, residual, iterations, method, preconditioner }))
    }

    /// Refines in one way after another, each going on from the last one's x, until one converges.
    fn try_in_turn(&mut self) -> Result<Option<Accuracy>> {
        let system = self.system;
        let LinearSystem { settings, equilibrated, chooser, .. } = system;
        let mut accuracy = self.strengthen_until_converged()?;
        if self.goes_on(accuracy) {
            accuracy = self.try_methods()?;
        }
        let is_auto = settings.preconditioner == Preconditioner::Auto;
        if is_auto && equilibrated.preconditioning() != Preconditioning::BlockJacobi && self.goes_on(accuracy)
        {
            chooser.jacobi(equilibrated)?;
            accuracy = self.try_methods()?;
        }
        if is_auto && self.goes_on(accuracy) {
            chooser.imitate(equilibrated, Preconditioning::None, false)?;
            accuracy = self.refine(equilibrated)?;
        }
        if accuracy.is_some() {
            system.start.set(equilibrated.preconditioning());
        }
        Ok(accuracy)
    }

    /// Takes the first method with ever stronger preconditioners, each for a limited number of steps.
    fn strengthen_until_converged(&mut self) -> Result<Option<Accuracy>> {
        let LinearSystem { equilibrated, chooser, patience, .. } = self.system;
        while patience.get() < usize::MAX {
            self.limit(patience.get(), patience.get().saturating_mul(2));
            let accuracy = self.refine(equilibrated)?;
            if !self.goes_on(accuracy) {
                return Ok(accuracy);
            }
            let is_stronger = chooser.strengthen(equilibrated)?;
            patience.set(if is_stronger {
                patience.get().saturating_add(patience.get() / 2)
            } else {
                usize::MAX
            });
        }
        Ok(None)
    }

    /// With the present preconditioner: the first method, then GMRES, and then the same with weighted rows.
    fn try_methods(&mut self) -> Result<Option<Accuracy>> {
        let system = self.system;
        let LinearSystem { settings, equilibrated, chooser, .. } = system;
        self.method = system.method();
        let gives_way = settings.method.is_none() && self.method == Method::BiCgStab;
        let steps = if gives_way { system.ample_steps() } else { usize::MAX };
        self.limit(steps, steps);
        let mut accuracy = self.refine(equilibrated)?;
        self.limit(usize::MAX, usize::MAX);
        if settings.method.is_none() && self.goes_on(accuracy) {
            self.method = Method::Gmres;
            let present = equilibrated.preconditioning();
            // The matrix is probably not definite, and so the shift only does harm.
            if present.factors().is_some_and(|factors| factors.shift > 0.0) {
                chooser.imitate(equilibrated, present, true)?;
            }
            accuracy = self.refine(equilibrated)?;
        }
        // Rows whose terms are small beside those of the others get no attention until they are weighted.
        if self.method != Method::Cg && self.goes_on(accuracy) {
            accuracy = self.refine(&system.rescaled(equilibrated.scaling.weighted(&self.weights.rows))?)?;
        }
        Ok(accuracy)
    }

    /// Allows so many steps in a run, and starts no run after so many more in all.
    fn limit(&mut self, run: usize, all: usize) {
        self.run_limit = run;
        self.step_limit = self.most_steps.min(self.steps.saturating_add(all));
    }

    fn goes_on(&self, accuracy: Option<Accuracy>) -> bool {
        accuracy.is_none() && self.steps < self.most_steps
    }

    /// Corrects x until it has converged, or the method stalls.
    fn refine(&mut self, scaled: &Scaled<'_>) -> Result<Option<Accuracy>> {
        let tolerance = self.system.tolerance();
        let mut least_size = f64::INFINITY;
        let mut least_norm = scaled.norm(&self.residual);
        let mut idle = 0;
        // The scaled norm that a correction may leave, once one has left too much.
        let mut most_left = f64::INFINITY;
        while idle < IDLE_CORRECTIONS {
            if is_zero(&self.residual) {
                return self.accuracy(scaled, 0.0).map(Some);
            }
            let backward_error = self.weights.backward_error(&self.residual);
            if backward_error <= ROUNDING {
                self.most_steps = self.most_steps.min(PERSEVERANCE[0] * self.steps + PERSEVERANCE[1]);
                self.step_limit = self.step_limit.min(self.most_steps);
            }
            let check = (f64::EPSILON / backward_error).clamp(CHECK, CHECK_OF_ROUNDING);
            let check = check.min(STALL * most_left / self.system.equilibrated.norm(&self.residual));
            let goal = Goal { check, aim: MARGIN * tolerance / backward_error, largest: tolerance };
            let right = std::mem::take(&mut self.residual);
            let correction = self.correct(scaled, &right, goal)?;
            self.residual = right;
            self.amplification = self.amplification.max(correction.size / backward_error);
            // A failed correction of mere rounding errors would only move x along a near null vector.
            let is_useless = correction.ending == Ending::Stalled && backward_error <= ROUNDING;
            if let Some(weights) = correction.weights.filter(|_| !is_useless) {
                self.move_to(sum(&self.x, &correction.change), weights);
            }
            match correction.ending {
                Ending::Stalled => return Ok(None),
                Ending::Checked if self.is_residual_small() => {
                    let hidden = self.sensitivity(scaled)? * correction.left;
                    if hidden <= tolerance {
                        return self.accuracy(scaled, correction.size).map(Some);
                    }
                    if most_left.is_infinite() {
                        // The corrections so far have missed the slowest modes, so the next may well be larger.
                        (least_size, idle) = (f64::INFINITY, 0);
                        self.amplification = self.amplification.max(ILL_CONDITIONED);
                        most_left = correction.left * tolerance / hidden;
                        continue;
                    }
                    most_left *= tolerance / hidden;
                }
                Ending::Checked | Ending::TooLarge => {}
            }
            let norm = scaled.norm(&self.residual);
            idle = if correction.size < least_size / 2.0 || norm < least_norm / 2.0 { 0 } else { idle + 1 };
            least_size = least_size.min(correction.size);
            least_norm = least_norm.min(norm);
        }
        Ok(None)
    }

    /// The relative error of x that a residual of scaled norm 1 can stand for.
    fn sensitivity(&self, scaled: &Scaled<'_>) -> Result<f64> {
        let system = self.system;
        let gain = match system.inverse_norm.get() {
            Some(gain) => gain,
            None => inverse_norm(system, scaled, self.method, 2 * self.steps + 50)?,
        };
        system.inverse_norm.set(Some(gain));
        let columns = &system.equilibrated.scaling.columns;
        let x = &self.x;
        Ok(relative(gain, norm(x.len(), |row| x[row] / columns[row])))
    }

    /// Solves A d = r by as many runs as it takes to pass the check, unless d outgrows its bound first.
    fn correct(&mut self, scaled: &Scaled<'_>, right: &[Complex64], goal: Goal) -> Result<Correction> {
        let matrix = self.system.matrix;
        let change = tabulated(right.len(), |_| Complex64::ZERO);
        let mut correction =
            Correction { change, size: 0.0, left: f64::INFINITY, weights: None, ending: Ending::Stalled };
        let mut left = tabulated(right.len(), |row| right[row]);
        let mut reduction = goal.aim.min(STALL * goal.check);
        loop {
            let norm = scaled.norm(&left);
            if !norm.is_normal() || self.steps >= self.step_limit {
                return Ok(correction);
            }
            let change = sum(&correction.change, &self.run_method(scaled, &left, reduction)?);
            left = residual(matrix, right, &change);
            let share = scaled.norm(&left) / norm;
            if share >= 1.0 || share.is_nan() {
                return Ok(correction);
            }
            let weights = self.weights_at(&sum(&self.x, &change));
            let size = weights.size_of(matrix, &change);
            let weighted_share = relative(weights.norm(&left), weights.norm(right));
            let ending = if size <= goal.largest && weighted_share <= goal.check {
                Some(Ending::Checked)
            } else if share > STALL {
                Some(Ending::Stalled)
            } else {
                (size > goal.largest).then_some(Ending::TooLarge)
            };
            let left = self.system.equilibrated.norm(&left);
            correction = Correction { change, size, left, weights: Some(weights), ending: Ending::Stalled };
            if let Some(ending) = ending {
                return Ok(Correction { ending, ..correction });
            }
            reduction = (STALL * goal.check / weighted_share).min(0.1);
        }
    }

    /// Runs the method on A d = r, until the scaled residual has fallen by this factor.
    fn run_method(
        &mut self,
        scaled: &Scaled<'_>,
        right: &[Complex64],
        reduction: f64,
    ) -> Result<Vec<Complex64>> {
        self.preconditioner = scaled.preconditioning();
        let settings = &self.system.settings;
        let steps_left = self.most_steps - self.steps;
        if let Some(run) = self.finished.pop_front().filter(|run| run.fits(scaled.norm(right), steps_left)) {
            self.steps += run.steps;
            return Ok(run.change);
        }
        self.finished.clear();
        let solver = settings.solver(self.method, reduction, self.run_limit.min(steps_left));
        let share = scaled.norm(right) / scaled.norm(self.b);
        let mut progress = |step: Step| {
            let number = self.steps + step.number;
            (self.progress)(SolveStep { method: self.method, number, residual: share * step.residual });
        };
        let (mut changes, outcome) =
            scaled.solve(&[right], Run { solver, stop: self.system.stop, progress: &mut progress })?;
        self.steps += outcome.iterations;
        Ok(changes.remove(0))
    }

    fn weights_at(&self, x: &[Complex64]) -> Weights {
        Weights::new(self.system.matrix, &self.system.equilibrated.scaling, self.b, x)
    }

    fn move_to(&mut self, x: Vec<Complex64>, weights: Weights) {
        self.residual = residual(self.system.matrix, self.b, &x);
        self.weights = weights;
        self.x = x;
    }

    fn relative_residual(&self) -> f64 {
        let [residual, b] = [&self.residual, self.b].map(|vector| norm(vector.len(), |row| vector[row]));
        relative(residual, b)
    }

    /// Whether ‖b − A x‖ / ‖b‖ is within the tolerance too, or as small as rounding lets it be.
    fn is_residual_small(&self) -> bool {
        self.relative_residual() <= self.system.tolerance()
            || self.weights.backward_error(&self.residual) <= ROUNDING
    }

    /// Tests whether a converged x stays put when A and b are changed as their rounding may have changed them.
    fn accuracy(&mut self, scaled: &Scaled<'_>, error: f64) -> Result<Accuracy> {
        let system = self.system;
        if !system.matrix.is_single() && self.amplification < ILL_CONDITIONED {
            return Ok(Accuracy { error, is_determined: true });
        }
        // A test that is cut short would count as failed.
        self.most_steps = system.settings.max_iterations;
        self.step_limit = self.most_steps;
        let right = residual_of_rounding(system.matrix, self.b, &self.x);
        let goal = Goal { check: CHECK, aim: 1.0, largest: DETERMINED.max(system.tolerance()) };
        let is_determined = is_zero(&right) || self.correct(scaled, &right, goal)?.ending == Ending::Checked;
        Ok(Accuracy { error, is_determined })
    }

    /// Rounds x to `f32`, and gives the size of that change.
    fn round_x(&mut self) -> f64 {
        let rounded: Vec<_> = self.x.iter().map(|&value| Complex32::nearest(value).widen()).collect();
        let change: Vec<_> = rounded.iter().zip(&self.x).map(|(new, old)| new - old).collect();
        self.residual = residual(self.system.matrix, self.b, &rounded);
        self.x = rounded;
        self.weights.size_of(self.system.matrix, &change)
    }
}

/// What is asked of a correction.
#[derive(Clone, Copy)]
struct Goal {
    /// The share of the weighted residual that it may leave.
    check: f64,
    /// A share that its first run aims at, if that is smaller.
    aim: f64,
    /// The bound on its size.
    largest: f64,
}

struct Correction {
    change: Vec<Complex64>,
    size: f64,
    /// The scaled norm of the residual that it leaves.
    left: f64,
    /// Those at the corrected x, unless nothing was gained.
    weights: Option<Weights>,
    ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    /// It passed the check, and is within its bound.
    Checked,
    TooLarge,
    Stalled,
}
