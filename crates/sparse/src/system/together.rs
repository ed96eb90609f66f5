//! Takes the runs of several columns together, so that one pass over the matrix serves them all.
//!
//! These are the runs that the refinement of each column would ask for if all goes well. That refinement then
//! checks them as its own, and goes on alone where they fall short.

use super::measure::{max_norm, residual, sum};
use super::refine::{CHECK, MARGIN, STALL};
use super::steps::Run;
use super::{LinearSystem, SolveStep};
use crate::linear::Step;
use crate::{Complex64, Result, memory};
use std::collections::VecDeque;

/// A product with more vectors takes no less time for each.
pub(super) const MOST_COLUMNS: usize = 8;
/// Single precision needs about five.
const MOST_RUNS: usize = 6;

/// One column's part of a run.
pub(super) struct FinishedRun {
    /// The scaled norm of the residual that it was given.
    norm: f64,
    pub change: Vec<Complex64>,
    pub steps: usize,
}

impl FinishedRun {
    /// Whether it was made for a residual of this scaled norm, and within these steps.
    pub fn fits(&self, norm: f64, steps: usize) -> bool {
        (self.norm / norm - 1.0).abs() < 1e-2 && self.steps <= steps
    }
}

/// The runs of each of these right sides, from x = 0. It has none if the first one fails.
pub(super) fn run_together(
    system: &LinearSystem<'_>,
    rights: &[&[Complex64]],
    progress: &mut dyn FnMut(SolveStep),
) -> Result<Vec<VecDeque<FinishedRun>>> {
    let LinearSystem { matrix, settings, tolerance, equilibrated, patience, stop, .. } = system;
    let numbers = matrix.order() as u128 * rights.len() as u128;
    memory::check("the vectors", numbers * ((MOST_RUNS + 4) * size_of::<Complex64>()) as u128)?;
    let method = system.method();
    let steps = patience.get().min(system.ample_steps()).min(settings.max_iterations);
    let mut runs: Vec<_> = rights.iter().map(|_| VecDeque::new()).collect();
    let mut solutions = vec![vec![Complex64::ZERO; matrix.order()]; rights.len()];
    let mut number = 0;
    let mut reduction = (MARGIN * tolerance).min(STALL * CHECK);
    for _ in 0..MOST_RUNS {
        let residuals: Vec<_> = rights.iter().zip(&solutions).map(|(b, x)| residual(*matrix, b, x)).collect();
        let norms: Vec<_> = residuals.iter().map(|residual| equilibrated.norm(residual)).collect();
        if !norms.iter().all(|norm| norm.is_normal()) {
            break;
        }
        // One column may be left with all of the residual.
        let solver = settings.solver(method, reduction / (rights.len() as f64).sqrt(), steps);
        let share = norms[0] / equilibrated.norm(rights[0]);
        let mut progress = |step: Step| {
            progress(SolveStep { method, number: number + step.number, residual: share * step.residual });
        };
        let residuals: Vec<_> = residuals.iter().map(Vec::as_slice).collect();
        let (changes, outcome) =
            equilibrated.solve(&residuals, Run { solver, stop: *stop, progress: &mut progress })?;
        if !outcome.converged() {
            break;
        }
        number += outcome.iterations;
        let mut are_small = true;
        for (index, change) in changes.into_iter().enumerate() {
            solutions[index] = sum(&solutions[index], &change);
            are_small &= max_norm(&change) <= tolerance * max_norm(&solutions[index]);
            runs[index].push_back(FinishedRun { norm: norms[index], change, steps: outcome.iterations });
        }
        if are_small {
            break;
        }
        reduction = STALL * CHECK;
    }
    Ok(runs)
}
