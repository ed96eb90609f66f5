//! A preconditioner of the user's own.

use super::Matrix;
use super::factors::{Factors, StoredFactors};
use super::stored::{Number, Stored};
use crate::error::{Result, bad_type};
use deuteron_krylov::Error as SolverError;
use deuteron_sparse::linear::{DeviceSystem, HostSystem};
use deuteron_sparse::{BlockMatrix, LinearSystem, SolveSettings, ThroughHost};
use numpy::{PyArray1, PyReadonlyArray1};
use parking_lot::Mutex;
use pyo3::prelude::*;

#[derive(FromPyObject)]
pub enum Given<'py> {
    Matrix(PyRef<'py, Matrix>),
    Factors(PyRef<'py, Factors>),
    Function(Py<PyAny>),
}

/// A function from one NumPy vector to another as long.
pub struct Function<'a> {
    function: &'a Py<PyAny>,
    /// What it raised, to be raised again as it was.
    raised: Mutex<Option<PyErr>>,
}

impl<T: Number> HostSystem<T> for Function<'_> {
    fn apply(&self, x: &[T], y: &mut [T]) -> std::result::Result<(), SolverError> {
        let call = |py: Python<'_>| {
            let result = self.function.bind(py).call1((PyArray1::from_slice(py, x),))?;
            y.copy_from_slice(result.extract::<PyReadonlyArray1<'_, T>>()?.as_slice()?);
            Ok(())
        };
        Python::attach(call).map_err(|error| {
            *self.raised.lock() = Some(error);
            SolverError::Operator("the preconditioner failed".into())
        })
    }
}

/// The same in a form that other threads can use.
pub enum Inverse<'a, T> {
    Matrix(&'a Stored<T>),
    Factors(&'a StoredFactors<T>),
    Function(ThroughHost<Function<'a>>),
}

const MISMATCH: &str = "the matrix and its preconditioner must have one dtype and one device";

impl<'a, T: Number> Inverse<'a, T> {
    pub fn new(given: &'a Given<'_>) -> Result<Self> {
        let inverse = match given {
            Given::Matrix(matrix) => T::unwrap(matrix).map(Self::Matrix),
            Given::Factors(factors) => factors.typed().map(Self::Factors),
            Given::Function(function) => {
                Some(Self::Function(ThroughHost(Function { function, raised: None.into() })))
            }
        };
        inverse.ok_or_else(|| bad_type(MISMATCH))
    }

    /// The system of `a`, which is `matrix` in main memory.
    pub fn system(
        &'a self,
        matrix: &'a Stored<T>,
        a: &'a BlockMatrix<T>,
        settings: SolveSettings,
    ) -> Result<LinearSystem<'a>> {
        let Some(context) = matrix.context() else {
            let inverse: &dyn HostSystem<T> = match self {
                Self::Matrix(Stored::Host(inverse)) => inverse,
                Self::Factors(StoredFactors::Host(factors)) => &**factors,
                Self::Function(function) => &function.0,
                _ => return Err(bad_type(MISMATCH)),
            };
            return Ok(LinearSystem::preconditioned(a, inverse, settings)?);
        };
        let inverse: &dyn DeviceSystem<T> = match self {
            Self::Matrix(Stored::Device(_, inverse)) => &**inverse,
            Self::Factors(StoredFactors::Device(_, factors)) => &**factors,
            Self::Function(function) => function,
            _ => return Err(bad_type(MISMATCH)),
        };
        Ok(LinearSystem::preconditioned_on(&context.0, a, inverse, settings)?)
    }

    pub fn raised(&self) -> Option<PyErr> {
        if let Self::Function(function) = self { function.0.raised.lock().take() } else { None }
    }
}
