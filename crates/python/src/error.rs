//! The command's failures as Python's exceptions, with the same messages.

use deuteron::{CANNOT_BE_DONE, Failure};
use deuteron_krylov as krylov;
use deuteron_orbit as orbit;
use deuteron_runtime as runtime;
use deuteron_shell as shell;
use deuteron_sparse as sparse;
use deuteron_tally as tally;
use pyo3::exceptions::{PyIndexError, PyMemoryError, PyRuntimeError, PyTypeError, PyValueError};
use pyo3::prelude::*;
use std::io;

pub type Result<T> = std::result::Result<T, Error>;

pub struct Error(PyErr);

pub fn bad_value(message: impl ToString) -> Error {
    Error(PyValueError::new_err(message.to_string()))
}

pub fn bad_type(message: impl ToString) -> Error {
    Error(PyTypeError::new_err(message.to_string()))
}

impl From<Error> for PyErr {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<PyErr> for Error {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

fn of_device(error: &runtime::Error) -> fn(String) -> PyErr {
    use runtime::Error::{Compile, Divergence, Driver, Index, Io, NoCompiler, OutOfMemory, Unavailable};
    match error {
        OutOfMemory { .. } => PyMemoryError::new_err,
        Index { .. } => PyIndexError::new_err,
        Unavailable { .. }
        | NoCompiler { .. }
        | Compile { .. }
        | Divergence { .. }
        | Driver { .. }
        | Io { .. } => PyRuntimeError::new_err,
        _ => PyValueError::new_err,
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let message = failure.to_string();
        let exception = match &failure {
            Failure::Write { source, .. }
            | Failure::Shell(shell::Error::Read { source, .. } | shell::Error::Write { source, .. })
            | Failure::Orbit(orbit::Error::Read { source, .. } | orbit::Error::Write { source, .. })
            | Failure::Sparse(sparse::Error::Read { source, .. })
            | Failure::Device(runtime::Error::Io { source, .. }) => {
                return Self(io::Error::new(source.kind(), message).into());
            }
            Failure::Device(error)
            | Failure::Shell(shell::Error::Device(error))
            | Failure::Orbit(orbit::Error::Device(error))
            | Failure::Sparse(sparse::Error::Device(error))
            | Failure::Tally(tally::Error::Device(error)) => of_device(error),
            Failure::Shell(
                shell::Error::TooLarge(_) | shell::Error::Eigensolver(krylov::Error::OutOfMemory { .. }),
            )
            | Failure::Orbit(orbit::Error::TooLarge { .. })
            | Failure::Sparse(sparse::Error::TooLarge { .. })
            | Failure::Tally(tally::Error::TooLarge { .. }) => PyMemoryError::new_err,
            other if other.status() == CANNOT_BE_DONE => PyValueError::new_err,
            _ => PyRuntimeError::new_err,
        };
        Self(exception(message))
    }
}

macro_rules! through_failure {
    ($($source:ty),+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Failure::from(error).into()
            }
        }
    )+};
}
through_failure!(
    runtime::Error,
    shell::Error,
    orbit::Error,
    sparse::Error,
    tally::Error,
    rayon::ThreadPoolBuildError
);

macro_rules! through_python {
    ($($source:ty),+) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self(error.into())
            }
        }
    )+};
}
through_python!(numpy::AsSliceError, numpy::BorrowError, pythonize::PythonizeError);
