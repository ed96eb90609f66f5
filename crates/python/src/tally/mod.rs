//! `deuteron.tally`.

mod axis;

pub use axis::Axis;

use crate::error::{Result, bad_value};
use crate::exclusive::Exclusive;
use crate::runtime::{Context, Dtype, Operand};
use crate::work::brief;
use deuteron_runtime::Program;
use deuteron_tally::{self as tally, Accumulator, Batches, DeviceTally, Layout};
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::exceptions::PyOverflowError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

type Words<'py> = Bound<'py, PyArray1<i64>>;

enum Sums {
    /// Never locked inside the pool, whose threads take up other jobs while they wait.
    Host(Exclusive<tally::Tally>),
    Device(Context, DeviceTally),
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Tally(Sums, Layout);

impl From<tally::Tally> for Tally {
    fn from(sums: tally::Tally) -> Self {
        let layout = sums.layout().clone();
        Self(Sums::Host(Exclusive::new(sums)), layout)
    }
}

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
        &self.1
    }

    fn read<T: Send>(
        &self,
        py: Python<'_>,
        read: impl FnOnce(&tally::Tally) -> Result<T> + Send,
    ) -> Result<T> {
        let cells = self.layout().cells();
        match &self.0 {
            Sums::Host(sums) => {
                let sums = &*sums.lock(py)?;
                brief(py, cells, || read(sums))
            }
            Sums::Device(context, sums) => brief(py, cells, || read(&sums.download(&context.0)?)),
        }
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
        let layout = Layout::new(
            axes.into_iter().map(|axis| axis.axis),
            accumulator.unwrap_or_else(Accumulator::float),
        )?;
        Ok(match context {
            Some(context) => {
                Self(Sums::Device(context.clone(), DeviceTally::new(&context.0, &layout)?), layout)
            }
            None => tally::Tally::new(&layout)?.into(),
        })
    }

    /// The quantum, the words, the bound and the losses.
    fn state<'py>(&self, py: Python<'py>) -> Result<(Option<f64>, Words<'py>, Option<f64>, Words<'py>)> {
        let (words, losses) = self.read(py, |sums| Ok((sums.words().to_vec(), sums.losses().to_vec())))?;
        let accumulator = self.layout().accumulator();
        Ok((
            accumulator.quantum(),
            PyArray1::from_vec(py, words),
            accumulator.bound(),
            PyArray1::from_vec(py, losses),
        ))
    }

    fn restore(
        &self,
        py: Python<'_>,
        words: PyReadonlyArray1<'_, i64>,
        losses: Option<PyReadonlyArray1<'_, i64>>,
    ) -> Result<()> {
        let Sums::Host(sums) = &self.0 else { return Err(bad_value("a tally is restored in main memory")) };
        let sums = &mut *sums.lock(py)?;
        let copy = |stored: &[i64], own: &mut [i64]| {
            if stored.len() != own.len() {
                return Err(bad_value("the sums do not fit the tally"));
            }
            own.copy_from_slice(stored);
            Ok(())
        };
        if let Some(losses) = losses {
            copy(losses.as_slice()?, sums.losses_mut())?;
        }
        copy(words.as_slice()?, sums.words_mut())
    }

    /// The arrays are the coordinates, and then any weights.
    fn fill(&self, py: Python<'_>, arrays: Vec<Bound<'_, PyAny>>, is_weighted: bool) -> Result<()> {
        let count = arrays.len().saturating_sub(is_weighted.into());
        match &self.0 {
            Sums::Host(sums) => {
                let arrays = in_main_memory(&arrays)?;
                let slices = slices(&arrays)?;
                let entries = slices.first().map_or(0, |slice| slice.len());
                let sums = &mut *sums.lock(py)?;
                brief(py, entries, || Ok(sums.fill(&slices[..count], slices.get(count).copied())?))
            }
            Sums::Device(context, sums) => {
                let operands = on_device(&arrays, context)?;
                let views = operands.iter().map(Operand::view).collect::<Result<Vec<_>>>()?;
                let fill = || Ok(sums.fill(&context.0, &views[..count], views.get(count).copied())?);
                brief(py, context.host_work(), || Operand::ordered(&operands, fill))
            }
        }
    }

    /// Raises unless every cell holds all its scores.
    fn values<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyArray1<f64>>> {
        Ok(PyArray1::from_vec(py, self.read(py, |sums| check(sums).map(|()| sums.values()))?))
    }

    /// The fields of the report, in its order.
    fn report<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyTuple>> {
        let report = self.read(py, |sums| Ok(sums.report()))?;
        let fields = (
            report.inside,
            report.outside,
            report.total,
            report.outside_entries,
            report.nan_entries,
            report.oversized_entries,
            report.has_overflowed,
            report.coarse_entries,
            report.is_too_coarse,
        );
        Ok(fields.into_pyobject(py)?)
    }

    fn project(&self, py: Python<'_>, kept: Vec<usize>) -> Result<Self> {
        self.read(py, |sums| Ok(sums.project(&kept)?.into()))
    }

    fn plus(&self, py: Python<'_>, other: &Self) -> Result<Self> {
        let mut both = tally::Tally::new(self.layout())?;
        [self, other].iter().try_for_each(|term| term.read(py, |sums| Ok(both.merge(sums)?)))?;
        Ok(both.into())
    }

    /// Adds another tally's entries in place, where kernels that hold this one see them.
    fn merge(&self, py: Python<'_>, other: &Self) -> Result<()> {
        // With a copy, no two locks are held at once, and `other` may be this tally.
        let mut copy = tally::Tally::new(other.layout())?;
        other.read(py, |sums| Ok(copy.merge(sums)?))?;
        match &self.0 {
            Sums::Host(sums) => {
                let sums = &mut *sums.lock(py)?;
                brief(py, self.layout().cells(), || Ok(sums.merge(&copy)?))
            }
            Sums::Device(context, sums) => {
                brief(py, context.host_work(), || Ok(sums.merge(&context.0, &copy)?))
            }
        }
    }

    fn clear(&self, py: Python<'_>) -> Result<()> {
        match &self.0 {
            Sums::Host(sums) => sums.lock(py)?.clear(),
            Sums::Device(context, sums) => brief(py, context.host_work(), || Ok(sums.clear(&context.0)?))?,
        }
        Ok(())
    }
}

fn check(sums: &tally::Tally) -> Result<()> {
    match sums.report().check_values() {
        Err(error @ tally::Error::Overflow { .. }) => Err(PyOverflowError::new_err(error.to_string()).into()),
        outcome => Ok(outcome?),
    }
}

fn in_main_memory<'py>(arrays: &[Bound<'py, PyAny>]) -> PyResult<Vec<PyReadonlyArray1<'py, f64>>> {
    arrays.iter().map(|array| array.extract()).collect()
}

fn slices<'a>(arrays: &'a [PyReadonlyArray1<'_, f64>]) -> Result<Vec<&'a [f64]>> {
    arrays.iter().map(|array| Ok(array.as_slice()?)).collect()
}

fn on_device(arrays: &[Bound<'_, PyAny>], context: &Context) -> Result<Vec<Operand>> {
    arrays.iter().map(|array| Operand::of(array, context)?.of_dtype(Dtype::F64)).collect()
}

/// The weighted histogram of arrays: the coordinates, and then the weights.
#[pyfunction]
pub fn histogram<'py>(
    py: Python<'py>,
    axes: Vec<Axis>,
    arrays: Vec<Bound<'py, PyAny>>,
    context: Option<Context>,
) -> Result<Bound<'py, PyArray1<f64>>> {
    let axes: Vec<_> = axes.into_iter().map(|axis| axis.axis).collect();
    let count = arrays.len().checked_sub(1).ok_or_else(|| bad_value("there are no weights"))?;
    let values = if let Some(context) = context {
        let operands = on_device(&arrays, &context)?;
        let views = operands.iter().map(Operand::view).collect::<Result<Vec<_>>>()?;
        let sum = || Ok(tally::histogram_on_device(&context.0, &axes, &views[..count], views[count])?);
        brief(py, context.host_work(), || Operand::ordered(&operands, sum))?
    } else {
        let arrays = in_main_memory(&arrays)?;
        let slices = slices(&arrays)?;
        brief(py, slices[count].len(), || Ok(tally::histogram(&axes, &slices[..count], slices[count])?))?
    };
    Ok(PyArray1::from_vec(py, values))
}

#[pyfunction]
pub fn standard_errors<'py>(
    py: Python<'py>,
    tallies: Vec<PyRef<'py, Tally>>,
) -> Result<Bound<'py, PyArray1<f64>>> {
    let mut batches =
        Batches::new(tallies.first().ok_or_else(|| bad_value("there are no batches"))?.layout())?;
    tallies.iter().try_for_each(|tally| {
        tally.read(py, |sums| {
            check(sums)?;
            Ok(batches.push(sums)?)
        })
    })?;
    Ok(PyArray1::from_vec(py, batches.standard_errors()?))
}
