//! The steps in main memory.

use super::{
    Numbers, Preparation, Run, Running, Steps, check_stop, jacobi, narrowed, scaled, unscaling, widening,
};
use crate::linear::{HostSystem, Outcome};
use crate::system::entries::Entries;
use crate::system::report::Preconditioning;
use crate::system::scaling::Scaling;
use crate::{Apply, BlockMatrix, Factors, Pattern, Result, Scalar};
use deuteron_krylov::Error as SolverError;

/// Sets y to M⁻¹ x, for so many columns. A user's own takes one.
type Inverse<'a, T> = dyn Fn(usize, &[T], &mut [T]) -> Result<(), SolverError> + 'a;

pub struct HostSteps<'a, T> {
    matrix: BlockMatrix<T>,
    inverse: Option<Box<Inverse<'a, T>>>,
}

impl<'a, T: Scalar> HostSteps<'a, T> {
    pub(in crate::system) fn boxed(
        matrix: &dyn Entries,
        scaling: &Scaling,
        own: Option<&'a dyn HostSystem<T>>,
    ) -> Result<Box<dyn Steps + 'a>> {
        let mut steps = Self { matrix: scaled(matrix, scaling)?, inverse: None };
        if let Some(own) = own {
            let [rows, columns] = unscaling::<T>(scaling)?;
            steps.inverse = Some(Box::new(move |_, x, y| {
                let mut image = vec![T::ZERO; y.len()];
                own.apply(&rows.multiply(x)?, &mut image)?;
                Ok(columns.apply(Apply::new(), &image, y)?)
            }));
        }
        Ok(Box::new(steps))
    }
}

impl<T: Scalar> Steps for HostSteps<'_, T> {
    fn pattern(&self) -> &Pattern {
        self.matrix.pattern()
    }

    fn prepare(&mut self, preparation: Preparation) -> Result<Preconditioning> {
        self.inverse = None;
        Ok(match preparation {
            Preparation::None => Preconditioning::None,
            Preparation::Factors { plan, .. } => {
                let factors = Factors::by_plan(&self.matrix, *plan)?;
                let report = factors.report();
                self.inverse = Some(Box::new(move |count, x, y| Ok(factors.solve_columns(count, x, y)?)));
                Preconditioning::Factors(report)
            }
            _ => {
                let inverse = jacobi(&self.matrix, &preparation)?;
                self.inverse = Some(Box::new(move |count, x, y| {
                    Ok(inverse.apply(Apply::new().vectors(count), x, y)?)
                }));
                Preconditioning::BlockJacobi
            }
        })
    }

    fn solve(
        &self,
        columns: usize,
        right: &Numbers<'_>,
        run: Run<'_>,
    ) -> Result<(Box<Numbers<'static>>, Outcome)> {
        let system = Running { steps: self, columns, stop: run.stop };
        let b = narrowed::<T>(self.matrix.shape()[0] * columns, right);
        let mut x = vec![T::ZERO; b.len()];
        let outcome = run.solver.solve(&system, &b, &mut x, run.progress)?;
        Ok((widening(x), outcome))
    }
}

impl<T: Scalar> HostSystem<T> for Running<'_, HostSteps<'_, T>> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        Ok(self.steps.matrix.apply(Apply::new().vectors(self.columns), x, y)?)
    }

    fn precondition(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        let Some(inverse) = &self.steps.inverse else { return self.steps.matrix.precondition(x, y) };
        inverse(self.columns, x, y)
    }
}
