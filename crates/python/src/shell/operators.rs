//! Two-body densities and users' operators.

use super::table::{Arrays, arrays};
use super::{Analyzer, Interaction, Solution};
use crate::error::Result;
use crate::work::Progress;
use crate::work::brief;
use deuteron_shell::{self as shell, Table};
use pyo3::prelude::*;
use std::path::PathBuf;

#[pyclass(frozen, module = "deuteron._native")]
pub struct TensorOperator(pub shell::TensorOperator);

#[pymethods]
impl TensorOperator {
    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, rank: Option<u32>) -> Result<Self> {
        brief(py, usize::MAX, || Ok(Self(shell::TensorOperator::read(path, rank)?)))
    }

    #[staticmethod]
    fn of_interaction(interaction: Interaction) -> Self {
        Self(interaction.0.into())
    }

    /// In the space of an interaction, with orbits by their names or numbers.
    #[staticmethod]
    fn of_reduced(
        space: &Interaction,
        rank: u32,
        one_body: Vec<([String; 2], f64)>,
        two_body: Vec<([String; 4], [u32; 2], f64)>,
    ) -> Result<Self> {
        let one_body = one_body
            .into_iter()
            .map(|(names, value)| Ok((space.places(names)?, value)))
            .collect::<Result<Vec<_>>>()?;
        let two_body = two_body
            .into_iter()
            .map(|(names, spins, value)| Ok((space.places(names)?, spins, value)))
            .collect::<Result<Vec<_>>>()?;
        Ok(Self(shell::TensorOperator::from_reduced(
            "the operator",
            space.0.space(),
            rank,
            &one_body,
            &two_body,
        )?))
    }

    /// Its name, rank, parity and change of charge.
    fn kind(&self) -> (&str, u32, i32, u32) {
        (self.0.name(), self.0.rank(), if self.0.changes_parity() { -1 } else { 1 }, self.0.charge_change())
    }

    fn expect<'py>(
        &self,
        py: Python<'py>,
        analyzer: &Analyzer,
        solution: &Solution,
        progress: Progress<'_, '_>,
    ) -> Result<Arrays<'py>> {
        let rows = analyzer
            .run(py, "densities", progress, |analyzer| analyzer.expectation_values(&solution.0, &self.0))?;
        arrays(py, &Table::of_expectation_values(&rows, &solution.0))
    }

    fn transitions<'py>(
        &self,
        py: Python<'py>,
        analyzer: &Analyzer,
        initial: &Solution,
        last: &Solution,
        progress: Progress<'_, '_>,
    ) -> Result<Arrays<'py>> {
        let rows = analyzer.run(py, "densities", progress, |analyzer| {
            analyzer.reduced_elements(&initial.0, &last.0, &self.0)
        })?;
        arrays(py, &Table::of_reduced_elements(&rows, &initial.0, &last.0))
    }
}

#[pyfunction]
pub fn two_body_densities<'py>(
    py: Python<'py>,
    analyzer: &Analyzer,
    initial: &Solution,
    last: &Solution,
    ranks: Option<Vec<u32>>,
    progress: Progress<'_, '_>,
) -> Result<Arrays<'py>> {
    let rows = analyzer.run(py, "densities", progress, |analyzer| {
        analyzer.two_body_densities(&initial.0, &last.0, ranks.as_deref())
    })?;
    arrays(py, &Table::of_two_body_densities(&rows))
}

#[pyfunction]
pub fn two_nucleon_amplitudes<'py>(
    py: Python<'py>,
    analyzer: &Analyzer,
    heavier: &Solution,
    lighter: &Solution,
    progress: Progress<'_, '_>,
) -> Result<Arrays<'py>> {
    let rows = analyzer.run(py, "two-nucleon amplitudes", progress, |analyzer| {
        analyzer.two_nucleon_amplitudes(&heavier.0, &lighter.0)
    })?;
    arrays(py, &Table::of_two_nucleon_amplitudes(&rows))
}
