//! What the methods share: batches of steps, and the loop that restarts them from the true residual.

use super::space::{FIRST_FREE_SCALAR, Sizes, Space, Weight};
use super::{Ending, Method, Outcome, Solver, Step, bicgstab, cg, gmres};
use crate::{Complex64, Error};

pub(super) const B: usize = 0;
pub(super) const BEST: usize = 1;
pub(super) const X: usize = 2;
/// A cycle finds b − A x here, and may overwrite it.
pub(super) const R: usize = 3;
pub(super) const FIRST_FREE: usize = 4;

/// So many cycles that do not lower the residual by a thousandth are a stall.
const IDLE_CYCLES: usize = 3;
/// A cycle ends if its least estimate is this many steps old, and older than twice the steps that led to it.
const PATIENCE: usize = 2000;
/// With a smaller ‖b‖, the squares of a residual could underflow, and it would pass for zero.
pub(super) const LEAST_NORM: f64 = 1e-130;

/// The steps whose scalars are kept, and so the most in a batch.
pub(super) const KEPT_STEPS: usize = 32;

/// Where the scalars of each step are: `width` of them, in a ring of `KEPT_STEPS` records.
#[derive(Clone, Copy)]
pub(super) struct Records {
    pub width: usize,
}

type Queue<'a> = dyn Fn(&mut dyn Space, usize) -> Result<(), Error> + 'a;

impl Records {
    /// The first scalar of a step's record. Step 0 is the start of the cycle.
    pub fn start(self, step: usize) -> usize {
        FIRST_FREE_SCALAR + step % KEPT_STEPS * self.width
    }

    /// Queues steps 1 to `most` in batches, and after each batch shows their records to `review` until that
    /// says to stop. A batch is at most a quarter of the steps before it, so little is queued in vain.
    pub fn take_steps(
        self,
        space: &mut dyn Space,
        watch: &mut Watch<'_>,
        most: usize,
        queue: &Queue<'_>,
        review: &mut dyn FnMut(&mut Watch<'_>, &[Complex64]) -> bool,
    ) -> Result<(), Error> {
        let most = most.min(watch.solver.max_iterations - watch.steps);
        let mut step = 1;
        while step <= most {
            let before_wrap = KEPT_STEPS - step % KEPT_STEPS;
            let batch = (step / 4).clamp(1, space.longest_batch()).min(before_wrap).min(most - step + 1);
            (step..step + batch).try_for_each(|step| queue(space, step))?;
            let records = space.read(self.start(step)..self.start(step) + batch * self.width)?;
            if !records.chunks(self.width).all(|record| review(watch, record)) {
                break;
            }
            step += batch;
        }
        Ok(())
    }
}

/// Counts steps, and tells a cycle when to end.
pub(super) struct Watch<'a> {
    solver: &'a Solver,
    progress: &'a mut dyn FnMut(Step),
    scale: f64,
    steps: usize,
    cycle_start: usize,
    least: f64,
    least_at: usize,
}

impl Watch<'_> {
    /// The residual that ends a cycle. It is below the tolerance, because the true one lags behind the estimate.
    pub fn small(&self) -> f64 {
        0.9 * self.solver.tolerance * self.scale
    }

    /// Records a step that left a residual of this norm.
    pub fn goes_on(&mut self, norm: f64) -> bool {
        self.steps += 1;
        (self.progress)(Step { number: self.steps, residual: norm / self.scale });
        if norm < self.least {
            (self.least, self.least_at) = (norm, self.steps);
        }
        let is_hopeful = self.steps - self.least_at < PATIENCE.max(2 * (self.least_at - self.cycle_start));
        norm.is_finite() && norm > self.small() && is_hopeful && self.steps < self.solver.max_iterations
    }
}

impl Solver {
    pub(super) fn sizes(&self, order: usize) -> Sizes {
        let records = match self.method {
            Method::Cg => cg::RECORDS,
            Method::BiCgStab => bicgstab::RECORDS,
            Method::Gmres => gmres::records(self.cycle_length(order)),
        };
        let scalars = FIRST_FREE_SCALAR + KEPT_STEPS * records.width;
        Sizes { lengths: vec![order; self.vectors(order)], scalars }
    }

    /// Starts from `X` and leaves the solution in `BEST`.
    pub(super) fn run(
        &self,
        space: &mut dyn Space,
        order: usize,
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        let scale = space.norm(B)?;
        if scale < LEAST_NORM {
            // Either b is zero and so is x, or b is too small.
            space.combine(BEST, &[(Weight::known(1e300), B)])?;
            let outcome = Outcome { ending: Ending::Converged, residual: 0.0, iterations: 0 };
            return if space.norm(BEST)? == 0.0 { Ok(outcome) } else { Err(Error::OutOfRange) };
        }
        let mut watch =
            Watch { solver: self, progress, scale, steps: 0, cycle_start: 0, least: 0.0, least_at: 0 };
        let mut best = f64::INFINITY;
        let mut idle = 0;
        loop {
            space.apply(R, X)?;
            space.combine(R, &[(Weight::known(-1.0), R), (Weight::ONE, B)])?;
            let norm = space.norm(R)?;
            if best.is_infinite() && !(norm.is_finite() && scale.is_finite()) {
                return Err(Error::OutOfRange);
            }
            idle = if norm < 0.999 * best { 0 } else { idle + 1 };
            if norm < best {
                best = norm;
                space.copy(BEST, X)?;
            }
            let ending = if best <= self.tolerance * scale {
                Some(Ending::Converged)
            } else if watch.steps >= self.max_iterations {
                Some(Ending::IterationLimit)
            } else {
                (idle == IDLE_CYCLES || !norm.is_finite()).then_some(Ending::Stalled)
            };
            if let Some(ending) = ending {
                return Ok(Outcome { ending, residual: best / scale, iterations: watch.steps });
            }
            (watch.cycle_start, watch.least, watch.least_at) = (watch.steps, f64::INFINITY, watch.steps);
            match self.method {
                Method::Cg => cg::cycle(space, &mut watch)?,
                Method::BiCgStab => bicgstab::cycle(space, &mut watch)?,
                Method::Gmres => gmres::cycle(space, &mut watch, norm, self.cycle_length(order))?,
            }
        }
    }
}
