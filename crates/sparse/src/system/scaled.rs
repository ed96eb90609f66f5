//! A system in one scaling, with the preconditioner that it has at present.

use super::measure::norm;
use super::report::Preconditioning;
use super::scaling::Scaling;
use super::steps::{Preparation, Run, Steps};
use crate::linear::Outcome;
use crate::memory::tabulated;
use crate::{Complex64, Result};
use std::cell::{Cell, RefCell};

pub(super) struct Scaled<'a> {
    pub scaling: Scaling,
    steps: RefCell<Box<dyn Steps + 'a>>,
    preconditioning: Cell<Preconditioning>,
}

impl<'a> Scaled<'a> {
    /// The steps have the user's own preconditioner if `has_own`, and otherwise none yet.
    pub fn new(scaling: Scaling, steps: Box<dyn Steps + 'a>, has_own: bool) -> Self {
        let preconditioning = if has_own { Preconditioning::Own } else { Preconditioning::None };
        Self { scaling, steps: steps.into(), preconditioning: preconditioning.into() }
    }

    pub fn preconditioning(&self) -> Preconditioning {
        self.preconditioning.get()
    }

    pub fn prepare(&self, preparation: Preparation) -> Result<()> {
        self.preconditioning.set(Preconditioning::None);
        self.preconditioning.set(self.steps.borrow_mut().prepare(preparation)?);
        Ok(())
    }

    /// ‖R r‖, which is what the steps lower.
    pub fn norm(&self, residual: &[Complex64]) -> f64 {
        let rows = &self.scaling.rows;
        norm(residual.len(), |row| residual[row] * rows[row])
    }

    /// An approximate solution d of A d = r for each of some r. The method is given columns of norm 1, which any
    /// precision holds.
    pub fn solve(&self, residuals: &[&[Complex64]], run: Run<'_>) -> Result<(Vec<Vec<Complex64>>, Outcome)> {
        let Scaling { rows, columns } = &self.scaling;
        let count = residuals.len();
        let sizes: Vec<_> = residuals.iter().map(|residual| self.norm(residual)).collect();
        let right = |place: usize| {
            residuals[place % count][place / count] * rows[place / count] / sizes[place % count]
        };
        let (found, outcome) = self.steps.borrow().solve(count, &right, run)?;
        let change = |index: usize| {
            tabulated(rows.len(), |row| found(row * count + index) * sizes[index] * columns[row])
        };
        Ok(((0..count).map(change).collect(), outcome))
    }
}
