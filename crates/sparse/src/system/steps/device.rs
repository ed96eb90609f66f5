//! The steps on a device.

use super::{
    Numbers, Preparation, Run, Running, Steps, check_stop, jacobi, narrowed, scaled, scaled_entry, unscaling,
    widening,
};
use crate::factors::Plan;
use crate::linear::{DeviceSystem, Outcome};
use crate::system::entries::Entries;
use crate::system::report::Preconditioning;
use crate::system::scaling::Scaling;
use crate::{Apply, DeviceFactors, DeviceMatrix, Error, JacobiSweeps, Pattern, Result, Scalar, memory};
use deuteron_krylov::Error as SolverError;
use deuteron_runtime::{Stream, View};
use std::marker::PhantomData;

/// The numbers of the matrix that the host scales and uploads at a time.
const PART: usize = 1 << 22;

/// Queues y = M⁻¹ x, for so many columns. A user's own takes one.
type Inverse<'a, T> = dyn Fn(usize, View<'_, T>, View<'_, T>) -> Result<(), SolverError> + 'a;

/// `Single` is `T` in single precision.
pub struct DeviceSteps<'a, T, Single> {
    stream: &'a Stream,
    pattern: Pattern,
    matrix: DeviceMatrix<T>,
    inverse: Option<Box<Inverse<'a, T>>>,
    single: PhantomData<Single>,
}

/// R A C on the device. If its blocks are square already, the host never holds it whole.
fn upload_scaled<T: Scalar>(
    stream: &Stream,
    matrix: &dyn Entries,
    scaling: &Scaling,
) -> Result<DeviceMatrix<T>> {
    let pattern = matrix.pattern();
    if pattern.frame().square_block().is_err() {
        return DeviceMatrix::upload(stream, &scaled(matrix, scaling)?);
    }
    let uploaded = DeviceMatrix::<T>::unfilled(stream, pattern)?;
    let area = pattern.block().area();
    let offsets = pattern.offsets();
    let mut part = vec![];
    let mut first = 0;
    while first + 1 < offsets.len() {
        let rows = offsets[first + 1..].partition_point(|&end| (end - offsets[first]) * area <= PART).max(1);
        let places = offsets[first] * area..offsets[first + rows] * area;
        if part.len() < places.len() {
            part = memory::zeros("the blocks", places.len().next_power_of_two() as u128)?;
        }
        let values = &mut part[..places.len()];
        matrix.map_part(first..first + rows, values, &scaled_entry(scaling));
        stream.upload(values, uploaded.values().slice(places)?)?;
        first += rows;
    }
    Ok(uploaded)
}

impl<'a, T: Scalar, Single: Scalar> DeviceSteps<'a, T, Single> {
    pub(in crate::system) fn boxed(
        stream: &'a Stream,
        matrix: &dyn Entries,
        scaling: &Scaling,
        own: Option<&'a dyn DeviceSystem<T>>,
    ) -> Result<Box<dyn Steps + 'a>> {
        let scaled = upload_scaled::<T>(stream, matrix, scaling)?;
        let pattern = scaled.pattern(stream)?.clone();
        let mut steps = Self { stream, pattern, matrix: scaled, inverse: None, single: PhantomData };
        if let Some(own) = own {
            let [rows, columns] = unscaling::<T>(scaling)?;
            let rows = DeviceMatrix::upload(stream, &rows)?;
            let columns = DeviceMatrix::upload(stream, &columns)?;
            let image = stream.zeros::<T>(matrix.order())?;
            steps.inverse = Some(Box::new(move |_, x, y| {
                rows.apply(stream, Apply::new(), x, y)?;
                own.apply(stream, y, image.view())?;
                Ok(columns.apply(stream, Apply::new(), &image, y)?)
            }));
        }
        Ok(Box::new(steps))
    }

    fn factor<Stored: Scalar>(&mut self, plan: Plan) -> Result<Preconditioning> {
        let stream = self.stream;
        let factors = DeviceFactors::<Stored>::by_plan(stream, &self.matrix, plan)?;
        let report = factors.report();
        self.inverse = Some(Box::new(move |count, x, y| Ok(factors.solve_columns(stream, count, x, y)?)));
        Ok(Preconditioning::Factors(report))
    }

    /// The host is asked only about blocks that may have to be replaced.
    fn jacobi(&self, preparation: &Preparation) -> Result<DeviceMatrix<T>> {
        let stream = self.stream;
        let size = self.pattern.block().rows;
        if !matches!(preparation, Preparation::JacobiOrDiagonal { is_wary: true }) {
            match self.matrix.block_jacobi(stream, size) {
                Err(Error::SingularBlock { .. }) => {}
                other => return other,
            }
        }
        let diagonal = self.matrix.diagonal_blocks(stream, size)?.download(stream)?;
        DeviceMatrix::upload(stream, &jacobi(&diagonal, preparation)?)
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
            Preparation::Sweeps => {
                let stream = self.stream;
                let sweeps = JacobiSweeps::<Single>::new(stream, &self.matrix, &self.jacobi(&preparation)?)?;
                self.inverse =
                    Some(Box::new(move |count, x, y| Ok(sweeps.solve_columns(stream, count, x, y)?)));
                Ok(Preconditioning::JacobiSweeps)
            }
            _ => {
                let stream = self.stream;
                let inverse = self.jacobi(&preparation)?;
                self.inverse = Some(Box::new(move |count, x, y| {
                    Ok(inverse.apply(stream, Apply::new().vectors(count), x, y)?)
                }));
                Ok(Preconditioning::BlockJacobi)
            }
        }
    }

    fn solve(
        &self,
        columns: usize,
        right: &Numbers<'_>,
        run: Run<'_>,
    ) -> Result<(Box<Numbers<'static>>, Outcome)> {
        let stream = self.stream;
        let system = Running { steps: self, columns, stop: run.stop };
        let mut vector = narrowed::<T>(self.pattern.shape()[0] * columns, right);
        let b = stream.buffer_from(&vector)?;
        let x = stream.zeros::<T>(vector.len())?;
        let outcome = run.solver.solve_on(stream, &system, b.view(), x.view(), run.progress)?;
        stream.download(&x, &mut vector)?;
        Ok((widening(vector), outcome))
    }
}

impl<T: Scalar, Single> DeviceSystem<T> for Running<'_, DeviceSteps<'_, T, Single>> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        Ok(self.steps.matrix.apply(stream, Apply::new().vectors(self.columns), x, y)?)
    }

    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        let Some(inverse) = &self.steps.inverse else { return Ok(stream.copy(x, y)?) };
        inverse(self.columns, x, y)
    }
}
