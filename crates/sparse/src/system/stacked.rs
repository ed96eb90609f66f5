//! The matrix [A; λ I] C of a damped least-squares problem with scaled columns, and runs of LSMR on it.

use super::entries::Entries;
use super::steps::{check_stop, narrowed};
use crate::linear::{DeviceSystem, HostSystem, Lsmr, Outcome, Step};
use crate::{Apply, BlockMatrix, BlockShape, Complex64, DeviceMatrix, Result, Scalar};
use deuteron_krylov::Error as SolverError;
use deuteron_runtime::{Stream, View};
use std::sync::atomic::AtomicBool;

/// Gives the x that one run finds for a right side.
pub(super) type Runner<'a> = dyn Fn(Lsmr, &[Complex64], Option<&AtomicBool>, &mut dyn FnMut(Step)) -> Result<(Vec<Complex64>, Outcome)>
    + 'a;

/// [A C; λ C] or its adjoint, as its two parts. Without damping the second is absent.
struct Stacked<'a, M> {
    matrix: &'a M,
    damping: Option<&'a M>,
    is_adjoint: bool,
    stop: Option<&'a AtomicBool>,
}

impl<T: Scalar> HostSystem<T> for Stacked<'_, BlockMatrix<T>> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        let [rows, columns] = self.matrix.shape();
        self.matrix.apply(Apply::new(), &x[..columns], &mut y[..rows])?;
        Ok(match self.damping {
            Some(damping) if self.is_adjoint => damping.apply(Apply::new().beta(T::ONE), &x[columns..], y),
            Some(damping) => damping.apply(Apply::new(), x, &mut y[rows..]),
            None => Ok(()),
        }?)
    }
}

impl<T: Scalar> DeviceSystem<T> for Stacked<'_, DeviceMatrix<T>> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), SolverError> {
        check_stop(self.stop)?;
        let [rows, columns] = self.matrix.shape();
        self.matrix.apply(stream, Apply::new(), x.slice(..columns)?, y.slice(..rows)?)?;
        Ok(match self.damping {
            Some(damping) if self.is_adjoint => {
                damping.apply(stream, Apply::new().beta(T::ONE), x.slice(columns..)?, y)
            }
            Some(damping) => damping.apply(stream, Apply::new(), x, y.slice(rows..)?),
            None => Ok(()),
        }?)
    }
}

/// The stacked matrix and its adjoint, from A C, its adjoint, and λ C if there is damping.
fn stacked<'a, M>(parts: &'a [M], stop: Option<&'a AtomicBool>) -> [Stacked<'a, M>; 2] {
    [0, 1].map(|part| Stacked { matrix: &parts[part], damping: parts.get(2), is_adjoint: part == 1, stop })
}

/// `factors` is the diagonal of C.
pub(super) fn runner<'a, T: Scalar>(
    stream: Option<&'a Stream>,
    matrix: &dyn Entries,
    factors: &[f64],
    damping: f64,
) -> Result<Box<Runner<'a>>> {
    let length = factors.len();
    let scaled = matrix.map(|_, column, value| T::nearest(value * factors[column]))?;
    let adjoint = scaled.adjoint()?;
    let mut parts = vec![scaled, adjoint];
    if damping > 0.0 {
        let entries =
            factors.iter().enumerate().map(|(i, factor)| (i, i, T::nearest((damping * factor).into())));
        parts.push(BlockMatrix::from_triplets([length; 2], BlockShape::SCALAR, entries)?);
    }
    let widen = |x: Vec<T>| x.into_iter().map(|value| value.widen()).collect();
    let Some(stream) = stream else {
        return Ok(Box::new(move |solver, right, stop, progress| {
            let [matrix, adjoint] = stacked(&parts, stop);
            let mut x = vec![T::ZERO; length];
            let outcome = solver.solve(
                &matrix,
                &adjoint,
                &narrowed(right.len(), &|place| right[place]),
                &mut x,
                progress,
            )?;
            Ok((widen(x), outcome))
        }));
    };
    let parts = parts.iter().map(|part| DeviceMatrix::upload(stream, part)).collect::<Result<Vec<_>>>()?;
    Ok(Box::new(move |solver, right, stop, progress| {
        let [matrix, adjoint] = stacked(&parts, stop);
        let b = stream.buffer_from(&narrowed::<T>(right.len(), &|place| right[place]))?;
        let x = stream.zeros(length)?;
        let outcome = solver.solve_on(stream, &matrix, &adjoint, b.view(), x.view(), progress)?;
        Ok((widen(stream.to_vec(&x)?), outcome))
    }))
}
