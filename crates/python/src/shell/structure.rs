//! What states are made of, how their energies change with the interaction, and chains of isotopes.

use super::table::{Arrays, arrays};
use super::{Analyzer, Solution};
use crate::error::Result;
use crate::work::Progress;
use deuteron_shell::{Isotopes, NmaxSequence, Table};
use pyo3::prelude::*;

/// The partitions, the weights of excitations, and the lower orbits from 0.
#[pyfunction]
pub fn compositions<'py>(
    py: Python<'py>,
    analyzer: &Analyzer,
    solution: &Solution,
    leading: usize,
    lower: Option<&str>,
    progress: Progress<'_, '_>,
) -> Result<(Arrays<'py>, Arrays<'py>, Vec<usize>)> {
    let found = analyzer
        .run(py, "partitions", progress, |analyzer| analyzer.compositions(&solution.0, leading, lower))?;
    let partitions = arrays(py, &Table::of_partitions(&found, &solution.0))?;
    let weights = arrays(py, &Table::of_excitation_weights(&found))?;
    Ok((partitions, weights, found.lower_orbits))
}

#[pyfunction]
pub fn overlaps<'py>(
    py: Python<'py>,
    analyzer: &Analyzer,
    first: &Solution,
    second: &Solution,
    progress: Progress<'_, '_>,
) -> Result<Arrays<'py>> {
    let rows = analyzer.run(py, "overlaps", progress, |analyzer| analyzer.overlaps(&first.0, &second.0))?;
    arrays(py, &Table::of_overlaps(&rows, &first.0))
}

#[pyfunction]
pub fn radii<'py>(
    py: Python<'py>,
    analyzer: &Analyzer,
    solution: &Solution,
    progress: Progress<'_, '_>,
) -> Result<Arrays<'py>> {
    let rows = analyzer.run(py, "radii", progress, |analyzer| analyzer.radii(&solution.0))?;
    arrays(py, &Table::of_radii(&rows, &solution.0))
}

/// The lower values of a sequence like `0..8`, and its highest.
#[pyfunction]
pub fn nmax_sequence(text: &str) -> Result<(Vec<u32>, u32)> {
    let sequence: NmaxSequence = text.parse()?;
    Ok((sequence.lower().to_vec(), sequence.highest()))
}

/// A row for each state.
#[pyfunction]
pub fn gradients(
    py: Python<'_>,
    analyzer: &Analyzer,
    solution: &Solution,
    isospin: bool,
    progress: Progress<'_, '_>,
) -> Result<Vec<Vec<f64>>> {
    let found =
        analyzer.run(py, "densities", progress, |analyzer| analyzer.gradients(&solution.0, isospin))?;
    Ok(found.states.into_iter().map(|(_, gradient)| gradient).collect())
}

/// The names in a range.
#[pyfunction]
pub fn isotopes(range: &str, even: bool) -> Result<Vec<String>> {
    let all: Isotopes = range.parse()?;
    Ok(if even { all.even()? } else { all }.nuclei().iter().map(ToString::to_string).collect())
}
