//! These matrices as the operators of `deuteron-krylov`.

use crate::{Apply, BlockMatrix, DeviceFactors, DeviceMatrix, Factors, JacobiSweeps, Scalar};
use deuteron_krylov::linear::{DeviceSystem, HostSystem};
use deuteron_krylov::{DeviceVectors, Error, HostVectors, Operator, Real};
use deuteron_runtime::{Stream, View};

/// A matrix with an approximation of its inverse, for a linear solver: [`Factors`], a matrix such as
/// [`BlockMatrix::block_jacobi`], or an operator of your own. Both are in main memory, or both on a device.
#[derive(Debug)]
pub struct Preconditioned<'a, M, Inverse: ?Sized = M> {
    matrix: &'a M,
    inverse: &'a Inverse,
}

impl<M, Inverse: ?Sized> Clone for Preconditioned<'_, M, Inverse> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<M, Inverse: ?Sized> Copy for Preconditioned<'_, M, Inverse> {}

impl<'a, M, Inverse: ?Sized> Preconditioned<'a, M, Inverse> {
    /// Pairs the two.
    pub fn new(matrix: &'a M, inverse: &'a Inverse) -> Self {
        Self { matrix, inverse }
    }
}

impl<T: Scalar> HostSystem<T> for BlockMatrix<T> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        Ok(self.apply(Apply::new(), x, y)?)
    }
}

/// As an operator, the factors are the approximate inverse.
impl<T: Scalar> HostSystem<T> for Factors<T> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        Ok(self.solve(x, y)?)
    }
}

impl<T: Scalar, Inverse: HostSystem<T> + ?Sized> HostSystem<T>
    for Preconditioned<'_, BlockMatrix<T>, Inverse>
{
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        HostSystem::apply(self.matrix, x, y)
    }

    fn precondition(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        HostSystem::apply(self.inverse, x, y)
    }
}

impl<T: Scalar> DeviceSystem<T> for DeviceMatrix<T> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        Ok(self.apply(stream, Apply::new(), x, y)?)
    }
}

impl<T: Scalar, Stored: Scalar> DeviceSystem<T> for JacobiSweeps<Stored> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        Ok(self.solve_columns(stream, 1, x, y)?)
    }
}

/// As an operator, the factors are the approximate inverse, for vectors of either precision.
impl<T: Scalar, Stored: Scalar> DeviceSystem<T> for DeviceFactors<Stored> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        Ok(self.solve(stream, x, y)?)
    }
}

impl<T: Scalar, Inverse: DeviceSystem<T> + ?Sized> DeviceSystem<T>
    for Preconditioned<'_, DeviceMatrix<T>, Inverse>
{
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        DeviceSystem::apply(self.matrix, stream, x, y)
    }

    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        DeviceSystem::apply(self.inverse, stream, x, y)
    }
}

/// Lets an operator in main memory work on a device's vectors, by copying each there and back.
#[derive(Clone, Copy, Debug)]
pub struct ThroughHost<M>(pub M);

impl<T: Scalar, M: HostSystem<T>> DeviceSystem<T> for ThroughHost<M> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        let mut image = vec![T::ZERO; y.len()];
        self.0.apply(&stream.to_vec(x)?, &mut image)?;
        Ok(stream.upload(&image, y)?)
    }
}

/// For the eigensolver. The matrix must be symmetric, and the vectors of its precision.
impl<T: Scalar + Real> Operator<HostVectors> for BlockMatrix<T> {
    fn apply(&self, vectors: &mut HostVectors, source: usize, target: usize) -> Result<(), Error> {
        let (x, y) = vectors.source_and_target(source, target)?;
        HostSystem::apply(self, x, y)
    }
}

/// For the eigensolver. The matrix must be symmetric, and the vectors of its precision and on its device.
impl<T: Scalar + Real> Operator<DeviceVectors> for DeviceMatrix<T> {
    fn apply(&self, vectors: &mut DeviceVectors, source: usize, target: usize) -> Result<(), Error> {
        let (x, y) = vectors.source_and_target(source, target)?;
        DeviceSystem::apply(self, vectors.stream(), x.cast()?, y.cast()?)
    }
}
