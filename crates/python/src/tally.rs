//! `deuteron.tally`.

use crate::error::{Result, bad_value};
use crate::runtime::{Context, Dtype, Operand};
use crate::work::brief;
use deuteron_runtime::Program;
use deuteron_tally::{self as tally, Accumulator, Batches, DeviceTally, Layout};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;

/// One axis of a tally. A bin holds its lower edge, and the last one its upper edge too, as in NumPy.
#[pyclass(frozen, from_py_object, module = "deuteron.tally")]
#[derive(Clone)]
pub struct Axis(tally::Axis, &'static str);

#[pymethods]
impl Axis {
    /// Bins of equal width, with the edges of `numpy.linspace(min, max, bins + 1)`.
    #[staticmethod]
    fn uniform(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self(tally::Axis::uniform(bins, min, max)?, "uniform"))
    }

    /// Like `uniform`, but values wrap with the period `max - min`.
    #[staticmethod]
    fn periodic(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self(tally::Axis::periodic(bins, min, max)?, "periodic"))
    }

    /// Bins of equal width in the logarithm.
    #[staticmethod]
    fn logarithmic(bins: usize, min: f64, max: f64) -> Result<Self> {
        Ok(Self(tally::Axis::logarithmic(bins, min, max)?, "logarithmic"))
    }

    /// Bins between edges that rise strictly.
    #[staticmethod]
    fn from_edges(edges: Vec<f64>) -> Result<Self> {
        Ok(Self(tally::Axis::from_edges(edges)?, "from_edges"))
    }

    /// The edges, of which there is one more than bins.
    #[getter]
    fn edges<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<f64>> {
        PyArray1::from_vec(py, self.0.edges())
    }

    /// The method that made it.
    fn _kind(&self) -> &'static str {
        self.1
    }

    fn __len__(&self) -> usize {
        self.0.bins()
    }
}

enum Sums {
    Host(tally::Tally),
    Device(Context, DeviceTally),
}

#[pyclass(module = "deuteron._native")]
pub struct Tally(Sums);

impl Tally {
    pub fn attach(&self, program: Program, name: &str) -> Result<Program> {
        match &self.0 {
            Sums::Device(_, sums) => Ok(sums.attach(program, name)),
            Sums::Host(_) => {
                Err(bad_value("a kernel scores only into a tally that was made with its `device`"))
            }
        }
    }

    fn layout(&self) -> &Layout {
        match &self.0 {
            Sums::Host(sums) => sums.layout(),
            Sums::Device(_, sums) => sums.layout(),
        }
    }

    fn on_host<T>(&self, read: impl FnOnce(&tally::Tally) -> Result<T>) -> Result<T> {
        match &self.0 {
            Sums::Host(sums) => read(sums),
            Sums::Device(context, sums) => read(&sums.download(&context.0)?),
        }
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&tally::Tally) -> Result<T> + Send,
    ) -> Result<T> {
        brief(py, self.layout().cells(), || self.on_host(read))
    }
}

#[pymethods]
impl Tally {
    #[new]
    fn new(
        axes: Vec<Axis>,
        bound: Option<f64>,
        quantum: Option<f64>,
        context: Option<Context>,
    ) -> Result<Self> {
        let accumulator =
            bound.map(Accumulator::bounded).or(quantum.map(Accumulator::with_quantum)).transpose()?;
        let layout =
            Layout::new(axes.into_iter().map(|axis| axis.0), accumulator.unwrap_or_else(Accumulator::float))?;
        Ok(Self(match context {
            Some(context) => Sums::Device(context.clone(), DeviceTally::new(&context.0, &layout)?),
            None => Sums::Host(tally::Tally::new(&layout)?),
        }))
    }

    /// The quantum, and all the sums and counts.
    fn state<'py>(&self, py: Python<'py>) -> Result<(Option<f64>, Bound<'py, PyArray1<i64>>)> {
        let words = self.read(py, |sums| Ok(sums.words().to_vec()))?;
        Ok((self.layout().accumulator().quantum(), PyArray1::from_vec(py, words)))
    }

    fn restore(&mut self, words: PyReadonlyArray1<'_, i64>) -> Result<()> {
        match (&mut self.0, words.as_slice()?) {
            (Sums::Host(sums), words) if words.len() == sums.words().len() => {
                sums.words_mut().copy_from_slice(words)
            }
            _ => return Err(bad_value("the sums do not fit the tally")),
        }
        Ok(())
    }

    /// The arrays are the coordinates, and then any weights.
    fn fill(&mut self, py: Python<'_>, arrays: Vec<Bound<'_, PyAny>>, is_weighted: bool) -> Result<()> {
        let count = arrays.len().saturating_sub(is_weighted.into());
        match &mut self.0 {
            Sums::Host(sums) => {
                let arrays = arrays.iter().map(|array| array.extract());
                let arrays: Vec<PyReadonlyArray1<'_, f64>> = arrays.collect::<PyResult<_>>()?;
                let slices = arrays.iter().map(|array| Ok(array.as_slice()?)).collect::<Result<Vec<_>>>()?;
                let entries = slices.first().map_or(0, |slice| slice.len());
                brief(py, entries, || Ok(sums.fill(&slices[..count], slices.get(count).copied())?))
            }
            Sums::Device(context, sums) => {
                let operands = arrays.iter().map(|array| Operand::of(array, context)?.of_dtype(Dtype::F64));
                let operands = operands.collect::<Result<Vec<_>>>()?;
                let views = operands.iter().map(Operand::view).collect::<Result<Vec<_>>>()?;
                let fill = || Ok(sums.fill(&context.0, &views[..count], views.get(count).copied())?);
                brief(py, context.host_work(), || Operand::ordered(&operands, fill))
            }
        }
    }

    fn values<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, self.read(py, |sums| Ok(sums.values()))?))
    }

    /// The sums inside and outside, the entries outside and NaN, and whether anything overflowed.
    fn report(&self, py: Python<'_>) -> Result<(f64, f64, u64, u64, bool)> {
        let report = self.read(py, |sums| Ok(sums.report()))?;
        let has_overflowed = report.has_overflowed || report.oversized_entries > 0;
        Ok((report.inside, report.outside, report.outside_entries, report.nan_entries, has_overflowed))
    }

    fn project(&self, py: Python<'_>, kept: Vec<usize>) -> Result<Self> {
        self.read(py, |sums| Ok(Self(Sums::Host(sums.project(&kept)?))))
    }

    fn plus(&self, py: Python<'_>, other: &Self) -> Result<Self> {
        self.read(py, |sums| {
            let mut both = tally::Tally::new(sums.layout())?;
            both.merge(sums)?;
            other.on_host(|sums| Ok(both.merge(sums)?))?;
            Ok(Self(Sums::Host(both)))
        })
    }

    fn clear(&mut self, py: Python<'_>) -> Result<()> {
        brief(py, self.layout().cells(), || {
            match &mut self.0 {
                Sums::Host(sums) => sums.clear(),
                Sums::Device(context, sums) => sums.clear(&context.0)?,
            }
            Ok(())
        })
    }
}

#[pyfunction]
pub fn standard_errors<'py>(
    py: Python<'py>,
    tallies: Vec<PyRef<'py, Tally>>,
) -> Result<Bound<'py, PyArray1<f64>>> {
    let mut batches =
        Batches::new(tallies.first().ok_or_else(|| bad_value("there are no batches"))?.layout())?;
    tallies.iter().try_for_each(|tally| tally.read(py, |sums| Ok(batches.push(sums)?)))?;
    Ok(PyArray1::from_vec(py, batches.standard_errors()?))
}
