//! Levels and wave functions.

use super::Problem;
use super::table::arrays;
use crate::error::Result;
use crate::work::brief;
use deuteron_shell as shell;
use deuteron_support::files::Content;
use deuteron_support::files::Destination;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

#[pyclass(frozen, module = "deuteron._native")]
pub struct Solution(pub shell::Solution);

#[pymethods]
impl Solution {
    fn problem(&self) -> Problem {
        Problem(self.0.problem().clone())
    }

    fn converged(&self) -> bool {
        self.0.converged()
    }

    fn warnings(&self) -> Vec<String> {
        self.0.warnings()
    }

    fn ground_energy(&self) -> f64 {
        self.0.ground_energy()
    }

    fn device(&self) -> &str {
        self.0.device()
    }

    fn levels<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        arrays(py, &shell::Table::of_states(&self.0))
    }

    fn occupations(&self) -> Vec<Vec<f64>> {
        self.0.levels().iter().map(|level| level.occupations.clone()).collect()
    }

    fn select(&self, states: Vec<usize>) -> Result<Self> {
        Ok(Self(self.0.select(&states)?))
    }

    #[staticmethod]
    fn combined(py: Python<'_>, solutions: Vec<Bound<'_, Self>>) -> Result<Self> {
        let solutions = Vec::from_iter(solutions.iter().map(|solution| solution.get().0.clone()));
        brief(py, usize::MAX, || Ok(Self(shell::Solution::combined(&solutions)?)))
    }

    fn shares_energy_scale(&self, other: &Self) -> bool {
        self.0.problem().shares_energy_scale(other.0.problem())
    }

    fn save(&self, py: Python<'_>, path: PathBuf, force: bool) -> Result<()> {
        let inputs = self.0.problem().interaction().sources();
        let destination = Destination::new(path, force, Content::SHELL_RESULT, inputs)?;
        brief(py, usize::MAX, || Ok(destination.write(|file| self.0.write(file))?))
    }
}
