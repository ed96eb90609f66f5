//! A linear system, in main memory or on a device.

use super::operands::Backend;
use deuteron_krylov::linear::{DeviceSystem, HostSystem, Outcome, Solver, Step};
use deuteron_runtime::Stream;
use deuteron_sparse::{BlockMatrix, DeviceMatrix, Error, Preconditioned, Scalar};

/// The matrix and its preconditioner, where they are used.
pub enum System<'a, T> {
    Host(BlockMatrix<T>, Option<BlockMatrix<T>>),
    Device(&'a Stream, Box<(DeviceMatrix<T>, Option<DeviceMatrix<T>>)>),
}

impl<'a, T: Scalar> System<'a, T> {
    pub fn new(a: BlockMatrix<T>, has_jacobi: bool, backend: &'a Backend) -> Result<Self, Error> {
        let size = has_jacobi.then_some(a.block().rows());
        let Some(stream) = &backend.0 else {
            return size.map(|size| a.block_jacobi(size)).transpose().map(|inverse| Self::Host(a, inverse));
        };
        let a = DeviceMatrix::upload(stream, &a)?;
        let inverse = size.map(|size| a.block_jacobi(stream, size)).transpose()?;
        Ok(Self::Device(stream, Box::new((a, inverse))))
    }

    pub fn solve(
        &self,
        solver: Solver,
        b: &[T],
        x: &mut [T],
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        match self {
            Self::Host(a, inverse) => {
                let pair = inverse.as_ref().map(|inverse| Preconditioned::new(a, inverse));
                Ok(solver.solve(
                    pair.as_ref().map_or(a as &dyn HostSystem<T>, |pair| pair),
                    b,
                    x,
                    progress,
                )?)
            }
            Self::Device(stream, matrices) => {
                let pair = matrices.1.as_ref().map(|inverse| Preconditioned::new(&matrices.0, inverse));
                let system = pair.as_ref().map_or(&matrices.0 as &dyn DeviceSystem<T>, |pair| pair);
                let (b, solution) = (stream.buffer_from(b)?, stream.buffer_from(x)?);
                let outcome = solver.solve_on(stream, system, b.view(), solution.view(), progress)?;
                Ok(stream.download(&solution, x).map(|()| outcome)?)
            }
        }
    }
}
