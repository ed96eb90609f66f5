//! The scaled matrix with its preconditioner, in one precision, in main memory or on a device.

use super::entries::Entries;
use super::report::Preconditioning;
use super::scaling::Scaling;
use crate::factors::Plan;
use crate::linear::{DeviceSystem, HostSystem, Outcome, Solver, Step};
use crate::{
    Apply, BlockMatrix, BlockShape, Complex64, DeviceFactors, DeviceMatrix, Error, Factors, Pattern, Result,
    Scalar,
};
use deuteron_krylov::Error as SolverError;
use deuteron_runtime::{Buffer, Stream, View};
use std::marker::PhantomData;
use std::sync::atomic::{AtomicBool, Ordering};

/// One run of a Krylov method.
pub(super) struct Run<'a> {
    pub solver: Solver,
    pub stop: Option<&'a AtomicBool>,
    pub progress: &'a mut dyn FnMut(Step),
}

/// A preconditioner that is to be made.
pub(super) enum Preparation {
    None,
    /// A singular block is an error.
    Jacobi,
    /// A block that is singular is replaced by its diagonal. If `is_wary`, so is one that is nearly singular.
    JacobiOrDiagonal {
        is_wary: bool,
    },
    /// On a device they are kept in single precision if `is_rounded`.
    Factors {
        plan: Box<Plan>,
        is_rounded: bool,
    },
}

pub(super) trait Steps {
    /// That of the scaled matrix, whose blocks are square.
    fn pattern(&self) -> &Pattern;

    /// Replaces the preconditioner. After a failure there is none.
    fn prepare(&mut self, preparation: Preparation) -> Result<Preconditioning>;

    /// Replaces a right side by the solution that a run finds, starting from zero.
    fn solve(&self, vector: &mut [Complex64], run: Run<'_>) -> Result<Outcome>;
}

/// R A C, in square blocks.
fn scaled<T: Scalar>(matrix: &dyn Entries, scaling: &Scaling) -> Result<BlockMatrix<T>> {
    let scaled =
        matrix.map(|row, column, value| T::nearest(value * scaling.rows[row] * scaling.columns[column]))?;
    let size = matrix.square_block();
    let block = BlockShape::new(size, size)?;
    if scaled.block() == block { Ok(scaled) } else { scaled.with_block(block) }
}

/// R⁻¹ and C⁻¹. With them a user's approximation M⁻¹ of A⁻¹ becomes one of (R A C)⁻¹, namely C⁻¹ M⁻¹ R⁻¹.
fn unscaling<T: Scalar>(scaling: &Scaling) -> Result<[BlockMatrix<T>; 2]> {
    let inverse = |factors: &[f64]| {
        let entries = factors.iter().enumerate().map(|(i, factor)| (i, i, T::nearest(factor.recip().into())));
        BlockMatrix::from_triplets([factors.len(); 2], BlockShape::SCALAR, entries)
    };
    Ok([inverse(&scaling.rows)?, inverse(&scaling.columns)?])
}

fn jacobi<T: Scalar>(matrix: &BlockMatrix<T>, preparation: &Preparation) -> Result<BlockMatrix<T>> {
    let size = matrix.block().rows;
    match preparation {
        // Such an inverse would cost half the digits.
        Preparation::JacobiOrDiagonal { is_wary: true } => {
            matrix.block_jacobi_or_diagonal(size, T::EPSILON.sqrt().recip())
        }
        Preparation::JacobiOrDiagonal { is_wary: false } => matrix.block_jacobi_or_diagonal(size, f64::MAX),
        _ => matrix.block_jacobi(size),
    }
}

pub(super) fn narrowed<T: Scalar>(vector: &[Complex64]) -> Vec<T> {
    vector.iter().map(|&value| T::nearest(value)).collect()
}

pub(super) fn check_stop(stop: Option<&AtomicBool>) -> Result<()> {
    if stop.is_some_and(|flag| flag.load(Ordering::Relaxed)) { Err(Error::Stopped) } else { Ok(()) }
}

/// Steps whose products fail once the flag is set.
struct Stoppable<'a, S> {
    steps: &'a S,
    stop: Option<&'a AtomicBool>,
}

pub(super) struct HostSteps<'a, T> {
    matrix: BlockMatrix<T>,
    inverse: Option<Box<dyn HostSystem<T> + 'a>>,
}

struct HostUnscaled<'a, T> {
    own: &'a dyn HostSystem<T>,
    factors: [BlockMatrix<T>; 2],
}

impl<T: Scalar> HostSystem<T> for HostUnscaled<'_, T> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        let mut image = vec![T::ZERO; y.len()];
        self.own.apply(&self.factors[0].multiply(x)?, &mut image)?;
        Ok(self.factors[1].apply(Apply::new(), &image, y)?)
    }
}

impl<'a, T: Scalar> HostSteps<'a, T> {
    pub fn boxed(
        matrix: &dyn Entries,
        scaling: &Scaling,
        own: Option<&'a dyn HostSystem<T>>,
    ) -> Result<Box<dyn Steps + 'a>> {
        let mut steps = Self { matrix: scaled(matrix, scaling)?, inverse: None };
        if let Some(own) = own {
            steps.inverse = Some(Box::new(HostUnscaled { own, factors: unscaling(scaling)? }));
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
                self.inverse = Some(Box::new(factors));
                Preconditioning::Factors(report)
            }
            _ => {
                self.inverse = Some(Box::new(jacobi(&self.matrix, &preparation)?));
                Preconditioning::BlockJacobi
            }
        })
    }

    fn solve(&self, vector: &mut [Complex64], run: Run<'_>) -> Result<Outcome> {
        let system = Stoppable { steps: self, stop: run.stop };
        let mut x = vec![T::ZERO; vector.len()];
        let outcome = run.solver.solve(&system, &narrowed(vector), &mut x, run.progress)?;
        vector.iter_mut().zip(x).for_each(|(to, from)| *to = from.widen());
        Ok(outcome)
    }
}

impl<T: Scalar> HostSystem<T> for Stoppable<'_, HostSteps<'_, T>> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        HostSystem::apply(&self.steps.matrix, x, y)
    }

    fn precondition(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        let Some(inverse) = &self.steps.inverse else { return self.steps.matrix.precondition(x, y) };
        inverse.apply(x, y)
    }
}

/// `Single` is `T` in single precision.
pub(super) struct DeviceSteps<'a, T, Single> {
    stream: &'a Stream,
    pattern: Pattern,
    matrix: DeviceMatrix<T>,
    /// Its diagonal blocks, which the host inverts.
    diagonal: BlockMatrix<T>,
    inverse: Option<Box<dyn DeviceSystem<T> + 'a>>,
    single: PhantomData<Single>,
}

struct DeviceUnscaled<'a, T> {
    own: &'a dyn DeviceSystem<T>,
    factors: [DeviceMatrix<T>; 2],
    image: Buffer<T>,
}

impl<T: Scalar> DeviceSystem<T> for DeviceUnscaled<'_, T> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        self.factors[0].apply(stream, Apply::new(), x, y)?;
        self.own.apply(stream, y, self.image.view())?;
        Ok(self.factors[1].apply(stream, Apply::new(), &self.image, y)?)
    }
}

impl<'a, T: Scalar, Single: Scalar> DeviceSteps<'a, T, Single> {
    pub fn boxed(
        stream: &'a Stream,
        matrix: &dyn Entries,
        scaling: &Scaling,
        own: Option<&'a dyn DeviceSystem<T>>,
    ) -> Result<Box<dyn Steps + 'a>> {
        let scaled = scaled::<T>(matrix, scaling)?;
        let mut steps = Self {
            stream,
            pattern: scaled.pattern().clone(),
            matrix: DeviceMatrix::upload(stream, &scaled)?,
            diagonal: scaled.diagonal_blocks(scaled.block().rows)?,
            inverse: None,
            single: PhantomData,
        };
        if let Some(own) = own {
            let [rows, columns] = unscaling(scaling)?.map(|factors| DeviceMatrix::upload(stream, &factors));
            let image = stream.zeros(matrix.order())?;
            steps.inverse = Some(Box::new(DeviceUnscaled { own, factors: [rows?, columns?], image }));
        }
        Ok(Box::new(steps))
    }

    fn factor<Stored: Scalar>(&mut self, plan: Plan) -> Result<Preconditioning> {
        let factors = DeviceFactors::<Stored>::by_plan(self.stream, &self.matrix, plan)?;
        let report = factors.report();
        self.inverse = Some(Box::new(factors));
        Ok(Preconditioning::Factors(report))
    }
}

impl<T: Scalar, Single: Scalar> Steps for DeviceSteps<'_, T, Single> {
    fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    fn prepare(&mut self, preparation: Preparation) -> Result<Preconditioning> {
        self.inverse = None;
        match preparation {
            Preparation::None => Ok(Preconditioning::None),
            Preparation::Factors { plan, is_rounded: true } => self.factor::<Single>(*plan),
            Preparation::Factors { plan, is_rounded: false } => self.factor::<T>(*plan),
            _ => {
                let inverse = jacobi(&self.diagonal, &preparation)?;
                self.inverse = Some(Box::new(DeviceMatrix::upload(self.stream, &inverse)?));
                Ok(Preconditioning::BlockJacobi)
            }
        }
    }

    fn solve(&self, vector: &mut [Complex64], run: Run<'_>) -> Result<Outcome> {
        let stream = self.stream;
        let system = Stoppable { steps: self, stop: run.stop };
        let b = stream.buffer_from(&narrowed::<T>(vector))?;
        let x = stream.zeros::<T>(vector.len())?;
        let outcome = run.solver.solve_on(stream, &system, b.view(), x.view(), run.progress)?;
        vector.iter_mut().zip(stream.to_vec(&x)?).for_each(|(to, from)| *to = from.widen());
        Ok(outcome)
    }
}

impl<T: Scalar, Single> DeviceSystem<T> for Stoppable<'_, DeviceSteps<'_, T, Single>> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        DeviceSystem::apply(&self.steps.matrix, stream, x, y)
    }

    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        let Some(inverse) = &self.steps.inverse else { return Ok(stream.copy(x, y)?) };
        inverse.apply(stream, x, y)
    }
}
