//! `deuteron._native`: the compiled half of the Python package. The half in `python/` has the public names
//! and their documentation, and converts arrays. Neither holds any physics.

mod columns;
mod error;
mod exclusive;
mod orbit;
mod program;
mod runtime;
mod shell;
mod sparse;
mod tally;
mod work;

use pyo3::prelude::*;
use std::ffi::OsString;

/// Runs a command line, and returns its exit status.
#[pyfunction]
fn main(py: Python<'_>, words: Vec<OsString>) -> u8 {
    py.detach(|| deuteron::main(words))
}

/// The entries of `deuteron devices --json`: each has `device` and `available`, and then `model` or `reason`.
#[pyfunction]
fn devices(py: Python<'_>) -> error::Result<Bound<'_, PyAny>> {
    let entries = py.detach(deuteron_support::devices::survey)?.0.to_string();
    Ok(py.import("json")?.call_method1("loads", (entries,))?)
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        devices, main,
        orbit::{Field, Outcome, follow, profiles, read_case, save_field},
        program::{DeviceProgram, Table},
        runtime::{Array, Context, Kernel, Pack},
        shell::{
            Analyzer, Hamiltonian, Interaction, Model, Problem, Solution, Solver, StrengthReport,
            TensorOperator, beta_decay, compositions, decay_scheme, gradients, isotopes, measured_levels,
            neutrinoless, nmax_sequence, overlaps, radii, save_strength, two_body_densities, two_neutrino,
            two_nucleon_amplitudes,
        },
        sparse::Factors,
        sparse::Matrix,
        tally::{Axis, Tally, histogram, standard_errors},
        work::set_threads,
    };

    #[pymodule_init]
    fn init(module: &pyo3::Bound<'_, pyo3::types::PyModule>) -> pyo3::PyResult<()> {
        use pyo3::prelude::*;
        let folders = module.py().import("sys")?.getattr("path")?.try_iter()?;
        deuteron_runtime::internal::look_for_wheels_in(
            folders.filter_map(|folder| folder.ok()?.extract().ok()).collect(),
        );
        Ok(())
    }

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
