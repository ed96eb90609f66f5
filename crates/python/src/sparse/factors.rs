//! Incomplete factors of one type, in main memory or on a device.

use super::stored::{Number, Stored, operands, readable, writable};
use super::{AnyMatrix, Matrix};
use crate::error::{Result, bad_type};
use crate::runtime::{Context, Operand};
use crate::work::brief;
use deuteron_sparse::{DeviceFactors, FactorReport, FactorSettings};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::any::Any;

pub enum StoredFactors<T> {
    Host(Box<deuteron_sparse::Factors<T>>),
    Device(Context, Box<DeviceFactors<T>>),
}

trait AnyFactors: Any + Send + Sync {
    fn report(&self) -> FactorReport;
    fn refactor(&mut self, matrix: &Matrix) -> Result<()>;
    fn solve(&self, columns: usize, b: &Bound<'_, PyAny>, x: &Bound<'_, PyAny>) -> Result<()>;
}

fn factor<T: Number>(matrix: &Stored<T>, settings: FactorSettings) -> Result<Factors> {
    Ok(Factors(Box::new(match matrix {
        Stored::Host(a) => StoredFactors::Host(deuteron_sparse::Factors::new(a, settings)?.into()),
        Stored::Device(context, a) => {
            StoredFactors::Device(context.clone(), DeviceFactors::new(&context.0, a, settings)?.into())
        }
    })))
}

impl<T: Number> AnyFactors for StoredFactors<T> {
    fn report(&self) -> FactorReport {
        match self {
            Self::Host(factors) => factors.report(),
            Self::Device(_, factors) => factors.report(),
        }
    }

    fn refactor(&mut self, matrix: &Matrix) -> Result<()> {
        match (self, T::unwrap(matrix)) {
            (Self::Host(factors), Some(Stored::Host(a))) => Ok(factors.refactor(a)?),
            (Self::Device(context, factors), Some(Stored::Device(_, a))) => {
                Ok(factors.refactor(&context.0, a)?)
            }
            _ => Err(bad_type("the matrix and the factors must have one dtype and one device")),
        }
    }

    fn solve(&self, columns: usize, b: &Bound<'_, PyAny>, x: &Bound<'_, PyAny>) -> Result<()> {
        let py = b.py();
        match self {
            Self::Host(factors) => {
                let (b, mut x) = (readable::<T>(b)?, writable::<T>(x)?);
                let (b, x) = (b.as_slice()?, x.as_slice_mut()?);
                brief(py, usize::MAX, || Ok(factors.solve_columns(columns, b, x)?))
            }
            Self::Device(context, factors) => {
                let both @ [b, x] = &operands::<T>(context, b, x)?;
                let solve =
                    || Ok(factors.solve_columns(&context.0, columns, b.view::<T>()?, x.view::<T>()?)?);
                brief(py, context.host_work(), || Operand::ordered(both, solve))
            }
        }
    }
}

#[pyclass(module = "deuteron._native")]
pub struct Factors(Box<dyn AnyFactors>);

impl Factors {
    pub fn typed<T: Number>(&self) -> Option<&StoredFactors<T>> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

/// The fields of Python's `FactorReport`.
pub fn described(py: Python<'_>, report: FactorReport) -> PyResult<Bound<'_, PyDict>> {
    let fields = PyDict::new(py);
    fields.set_item("cholesky", report.is_cholesky)?;
    fields.set_item("fill", report.fill)?;
    fields.set_item("ordering", report.ordering.to_string())?;
    fields.set_item("blocks", report.blocks)?;
    fields.set_item("wavefronts", report.wavefronts)?;
    fields.set_item("shift", report.shift)?;
    fields.set_item("exchanged_rows", report.exchanged_rows)?;
    fields.set_item("deferred_rows", report.deferred_rows)?;
    fields.set_item("replaced_pivots", report.replaced_pivots)?;
    fields.set_item("description", report.to_string())?;
    Ok(fields)
}

#[pymethods]
impl Factors {
    #[new]
    fn new(
        py: Python<'_>,
        matrix: &Matrix,
        fill: usize,
        ordering: Option<&str>,
        is_cholesky: bool,
    ) -> Result<Self> {
        let settings = FactorSettings::new().fill(fill).ordering(ordering.map(str::parse).transpose()?);
        let settings = if is_cholesky { settings.cholesky() } else { settings };
        typed!(&matrix.0, stored => brief(py, usize::MAX, || factor(stored, settings)))
    }

    fn refactor(&mut self, py: Python<'_>, matrix: &Matrix) -> Result<()> {
        brief(py, usize::MAX, || self.0.refactor(matrix))
    }

    fn solve(&self, columns: usize, b: &Bound<'_, PyAny>, x: &Bound<'_, PyAny>) -> Result<()> {
        self.0.solve(columns, b, x)
    }

    fn report<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        described(py, self.0.report())
    }
}
