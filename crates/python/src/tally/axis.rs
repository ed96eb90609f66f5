//! The axes of a tally.

use crate::error::Result;
use deuteron_tally as tally;
use numpy::PyArray1;
use pyo3::prelude::*;
use pyo3::types::PyType;

/// One axis of a tally. A bin holds its lower edge, and the last one its upper edge too, as in NumPy.
#[pyclass(frozen, eq, from_py_object, module = "deuteron.tally")]
#[derive(Clone, PartialEq)]
pub struct Axis {
    pub(super) axis: tally::Axis,
    /// The method that made it, and its `min` and `max` if it takes them.
    method: &'static str,
    range: Option<[f64; 2]>,
}

#[pymethods]
impl Axis {
    /// Bins of equal width, with the edges of `numpy.linspace(min, max, bins + 1)`.
    #[staticmethod]
    fn uniform(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self { axis: tally::Axis::uniform(bins, min, max)?, method: "uniform", range: Some([min, max]) })
    }

    /// Like `uniform`, but values wrap with the period `max - min`.
    #[staticmethod]
    fn periodic(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self { axis: tally::Axis::periodic(bins, min, max)?, method: "periodic", range: Some([min, max]) })
    }

    /// Bins of equal width in the logarithm.
    #[staticmethod]
    fn logarithmic(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self {
            axis: tally::Axis::logarithmic(bins, min, max)?,
            method: "logarithmic",
            range: Some([min, max]),
        })
    }

    /// Bins between edges that rise strictly.
    #[staticmethod]
    fn from_edges(edges: Vec<f64>) -> Result<Self> {
        Ok(Self { axis: tally::Axis::from_edges(edges)?, method: "from_edges", range: None })
    }

    /// The edges, of which there is one more than bins.
    #[getter]
    fn edges<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, self.axis.edges())
    }

    fn __len__(&self) -> usize {
        self.axis.bins()
    }

    /// A pickle calls the public method again, so it opens in every later release.
    fn __reduce__<'py>(&self, py: Python<'py>) -> PyResult<(Bound<'py, PyAny>, (Bound<'py, PyType>,))> {
        let caller = py.import("operator")?.getattr("methodcaller")?;
        let call = match self.range {
            Some([min, max]) => caller.call1((self.method, self.axis.bins(), min, max)),
            None => caller.call1((self.method, self.axis.edges())),
        };
        Ok((call?, (py.get_type::<Self>(),)))
    }

    fn __repr__(&self) -> String {
        let (method, bins) = (self.method, self.axis.bins());
        match self.range {
            Some([min, max]) => format!("Axis.{method}({bins}, {min:?}, {max:?})"),
            None => format!("Axis.{method}(<{} edges>)", bins + 1),
        }
    }
}
