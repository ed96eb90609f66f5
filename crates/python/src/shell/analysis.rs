//! What follows from solutions.

use super::occupations;
use super::table::arrays;
use super::{Solution, TensorOperator, bytes, named_device};
use crate::error::{Result, bad_value};
use crate::work::{Progress, Watch, brief};
use deuteron_shell::{self as shell, Table};
use deuteron_support::files::{Content, Destination};
use deuteron_support::with;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

/// The entries of a dict; all but `memory` may be absent.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    #[pyo3(default)]
    hbar_omega: Option<f64>,
    #[pyo3(default)]
    charges: Option<[f64; 2]>,
    #[pyo3(default)]
    gl: Option<[f64; 2]>,
    #[pyo3(default)]
    gs: Option<[f64; 2]>,
    #[pyo3(default)]
    device: Option<String>,
    memory: Option<String>,
    #[pyo3(default)]
    scratch: Option<PathBuf>,
}

/// A strength function, as far as it is given.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct StrengthOptions<'py> {
    op: Option<String>,
    given: Option<Bound<'py, TensorOperator>>,
    state: usize,
    steps: usize,
    to: Option<Bound<'py, Solution>>,
    daughter: Option<String>,
    hw: Option<[u32; 2]>,
    occupy: Option<Vec<(String, [u32; 2])>>,
    beta_cm: Option<f64>,
}

/// What to write where, and the files that it must not replace.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Export {
    path: PathBuf,
    format: String,
    densities: bool,
    force: bool,
    inputs: Vec<PathBuf>,
}

/// A strength function that can be stored.
#[pyclass(frozen, module = "deuteron._native")]
pub struct StrengthReport(shell::StrengthReport);

#[pymethods]
impl StrengthReport {
    fn poles<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        arrays(py, &Table::of_poles(&self.0.file))
    }

    fn document(&self) -> String {
        format!("{:#}\n", self.0.document())
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings.clone()
    }
}

/// Stores the document of a strength function.
#[pyfunction]
pub fn save_strength(document: &str, path: PathBuf, force: bool, inputs: Vec<PathBuf>) -> Result<()> {
    let destination = Destination::new(path, force, Content::STRENGTH, &inputs)?;
    Ok(destination.write(|file| file.write_all(document.as_bytes()))?)
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Analyzer(shell::Analyzer);

impl Analyzer {
    pub(super) fn run<T: Send>(
        &self,
        py: Python<'_>,
        status: &str,
        progress: Progress<'_, '_>,
        work: impl FnOnce(shell::Analyzer) -> std::result::Result<T, shell::Error> + Send,
    ) -> Result<T> {
        let watch = Watch::default();
        watch.show(status.to_owned());
        watch.run(py, progress, || Ok(work(self.0.clone().stop_flag(watch.stop.clone()))?))
    }
}

#[pymethods]
impl Analyzer {
    #[new]
    fn new(options: Options) -> Result<Self> {
        use shell::Analyzer as Own;
        let device = named_device(options.device.as_deref().unwrap_or("auto"))?;
        let mut analyzer = with(Own::new(), device.as_ref(), Own::device);
        analyzer = with(analyzer, options.hbar_omega, Own::hbar_omega);
        analyzer = with(analyzer, options.charges, Own::charges);
        analyzer = with(analyzer, options.gl, Own::gl);
        analyzer = with(analyzer, options.gs, Own::gs);
        analyzer = with(analyzer, bytes(options.memory.as_deref())?, Own::memory);
        Ok(Self(with(analyzer, options.scratch, Own::scratch)))
    }

    fn load(&self, py: Python<'_>, path: PathBuf) -> Result<Solution> {
        brief(py, usize::MAX, || Ok(Solution(self.0.load(path)?)))
    }

    /// The transitions and the lifetimes.
    fn transitions<'py>(
        &self,
        py: Python<'py>,
        initial: &Solution,
        last: &Solution,
        ops: Vec<String>,
        quenching: f64,
        progress: Progress<'_, '_>,
    ) -> Result<(Bound<'py, PyDict>, Bound<'py, PyDict>)> {
        let operators = ops.iter().map(|op| op.parse()).collect::<shell::Result<Vec<_>>>()?;
        let (from, to) = (&initial.0, &last.0);
        let found = self.run(py, "transitions", progress, |analyzer| {
            analyzer.all_transitions(from, to, &operators, quenching)
        })?;
        let lines = arrays(py, &Table::of_transitions(&found, from, to))?;
        Ok((lines, arrays(py, &Table::of_lifetimes(&found))?))
    }

    fn spectroscopic_factors<'py>(
        &self,
        py: Python<'py>,
        heavier: &Solution,
        lighter: &Solution,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        let rows = self.run(py, "spectroscopic factors", progress, |analyzer| {
            analyzer.spectroscopic_factors(&heavier.0, &lighter.0)
        })?;
        arrays(py, &Table::of_spectroscopic_factors(&rows, heavier.0.problem()))
    }

    fn densities<'py>(
        &self,
        py: Python<'py>,
        initial: &Solution,
        last: &Solution,
        rank: u32,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        let rows =
            self.run(py, "densities", progress, |analyzer| analyzer.densities(&initial.0, &last.0, rank))?;
        arrays(py, &Table::of_densities(&rows))
    }

    fn strength(
        &self,
        py: Python<'_>,
        initial: &Solution,
        options: StrengthOptions<'_>,
        progress: Progress<'_, '_>,
    ) -> Result<StrengthReport> {
        let mut request = match &options.given {
            Some(given) => shell::StrengthRequest::of(&given.get().0),
            None => shell::StrengthRequest::new(options.op.unwrap_or_default().parse()?),
        };
        request.state = options.state;
        request.steps = options.steps;
        request.to = options.to.as_ref().map(|to| to.get().0.named(to.get().0.problem().nucleus()));
        request.daughter = options.daughter.map(|name| name.parse()).transpose()?;
        request.excitations = options.hw.map(|[least, most]| least..=most);
        request.occupations = options.occupy.map(occupations);
        request.beta_cm = options.beta_cm;
        let name = initial.0.problem().nucleus().to_string();
        self.run(py, "Lanczos steps", progress, |analyzer| {
            analyzer.strength_report(&initial.0, &name, &request)
        })
        .map(StrengthReport)
    }

    /// The bins of energy, and those of B/⟨B⟩, and how far the density is complete.
    fn statistics<'py>(
        &self,
        py: Python<'py>,
        solution: &Solution,
        op: &str,
        width: Option<f64>,
        initial: Option<[f64; 2]>,
        progress: Progress<'_, '_>,
    ) -> Result<(Bound<'py, PyDict>, Bound<'py, PyDict>, f64)> {
        let (operator, mut binning) = (op.parse()?, shell::Binning::default());
        binning.width = width.unwrap_or(binning.width);
        binning.initial = initial.map_or(binning.initial, |[low, high]| low..high);
        let found = self.run(py, "transitions", progress, |analyzer| {
            analyzer.statistics(&solution.0, operator, &binning)
        })?;
        Ok((
            arrays(py, &Table::of_statistics(&found))?,
            arrays(py, &Table::of_porter_thomas(&found.porter_thomas))?,
            found.complete_to,
        ))
    }

    /// Returns any warnings.
    fn export(
        &self,
        py: Python<'_>,
        solutions: Vec<Bound<'_, Solution>>,
        request: Export,
        progress: Progress<'_, '_>,
    ) -> Result<Vec<String>> {
        let Export { path, format, densities, force, mut inputs } = request;
        let solutions = Vec::from_iter(solutions.iter().map(|solution| solution.get().0.clone()));
        inputs.extend(
            solutions.iter().flat_map(|solution| solution.problem().interaction().sources()).cloned(),
        );
        let claim = |content| Destination::new(&path, force, content, &inputs);
        match format.as_str() {
            "csv" => {
                let results = Vec::from_iter(
                    solutions.iter().enumerate().map(|(index, solution)| solution.named(index)),
                );
                claim(Content::CSV)?.write(|file| Table::of_levels(&results).write_csv(file))?;
                Ok(vec![])
            }
            "summary" => {
                let destination = claim(Content::SUMMARY)?;
                let summary =
                    self.run(py, "transitions", progress, |analyzer| analyzer.summary(&solutions))?;
                destination.write(|file| summary.write(file))?;
                Ok(Vec::from_iter(summary.warning().map(str::to_owned)))
            }
            "logs" => self.run(py, "transitions", progress, |analyzer| {
                analyzer.export_logs(&solutions, &path, densities, force)
            }),
            _ => Err(bad_value(r#"the format is "summary", "logs" or "csv""#)),
        }
    }
}
