//! These matrices as the operators of `deuteron-krylov`.

use crate::{Apply, BlockMatrix, DeviceMatrix, Scalar};
use deuteron_krylov::linear::{DeviceSystem, HostSystem};
use deuteron_krylov::{DeviceVectors, Error, HostVectors, Operator, Real};
use deuteron_runtime::{Stream, View};

/// A matrix with an approximation of its inverse, such as [`BlockMatrix::block_jacobi`], for a linear solver.
/// Both are in main memory, or both on a device.
#[derive(Clone, Copy, Debug)]
pub struct Preconditioned<'a, M> {
    matrix: &'a M,
    inverse: &'a M,
}

impl<'a, M> Preconditioned<'a, M> {
    /// Pairs the two.
    pub fn new(matrix: &'a M, inverse: &'a M) -> Self {
        Self { matrix, inverse }
    }
}

impl<T: Scalar> HostSystem<T> for BlockMatrix<T> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        Ok(self.apply(Apply::new(), x, y)?)
    }
}

impl<T: Scalar> HostSystem<T> for Preconditioned<'_, BlockMatrix<T>> {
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

impl<T: Scalar> DeviceSystem<T> for Preconditioned<'_, DeviceMatrix<T>> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        DeviceSystem::apply(self.matrix, stream, x, y)
    }

    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        DeviceSystem::apply(self.inverse, stream, x, y)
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
