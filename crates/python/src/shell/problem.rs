//! Problems, and their Hamiltonians.

use super::{Interaction, Solution, named_device, occupations};
use crate::error::Result;
use crate::exclusive::Exclusive;
use crate::work::brief;
use deuteron_shell::{self as shell, Doubled, ProblemBuilder};
use deuteron_support::with;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

/// The entries of a dict; those that are optional may be absent.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Options {
    #[pyo3(default)]
    parity: Option<String>,
    #[pyo3(default)]
    levels: Option<String>,
    #[pyo3(default)]
    resume: Option<std::path::PathBuf>,
    #[pyo3(default)]
    m: Option<String>,
    #[pyo3(default)]
    j: Option<String>,
    #[pyo3(default)]
    hw: Option<[u32; 2]>,
    #[pyo3(default)]
    nmax: Option<u32>,
    occupy: Vec<(String, [u32; 2])>,
    #[pyo3(default)]
    beta_cm: Option<f64>,
    #[pyo3(default)]
    hbar_omega: Option<f64>,
    #[pyo3(default)]
    charges: Option<[f64; 2]>,
    #[pyo3(default)]
    gl: Option<[f64; 2]>,
    #[pyo3(default)]
    gs: Option<[f64; 2]>,
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Problem(pub shell::Problem);

#[pymethods]
impl Problem {
    #[new]
    fn new(py: Python<'_>, nucleus: &str, interaction: Interaction, options: Options) -> Result<Self> {
        let mut builder = shell::Problem::builder(nucleus.parse()?, interaction.0);
        builder = with(builder, options.parity.map(|text| text.parse()).transpose()?, ProblemBuilder::parity);
        let levels =
            options.levels.filter(|_| options.resume.is_none()).map(|text| text.parse()).transpose()?;
        builder = with(builder, levels.as_ref(), ProblemBuilder::for_levels);
        builder = with(builder, options.m.map(|text| text.parse()).transpose()?, |builder, Doubled(m)| {
            builder.two_m(m)
        });
        builder = with(
            builder,
            options.j.map(|text| text.parse().and_then(Doubled::spin)).transpose()?,
            ProblemBuilder::two_j,
        );
        builder = with(builder, options.hw, |builder, [least, most]| builder.excitations(least..=most));
        builder = with(builder, options.nmax, ProblemBuilder::nmax);
        builder = builder.occupy_named(&occupations(options.occupy))?;
        builder = with(builder, options.beta_cm, ProblemBuilder::beta_cm);
        builder = with(builder, options.hbar_omega, ProblemBuilder::hbar_omega);
        builder = with(builder, options.charges, ProblemBuilder::charges);
        builder = with(with(builder, options.gl, ProblemBuilder::gl), options.gs, ProblemBuilder::gs);
        brief(py, usize::MAX, || Ok(Self(builder.build()?)))
    }

    /// That of a result or checkpoint.
    #[staticmethod]
    fn stored(py: Python<'_>, path: PathBuf) -> Result<Self> {
        brief(py, usize::MAX, || Ok(Self(shell::Problem::stored(path)?)))
    }

    /// Each one's value and origin.
    fn parameters<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let (found, operators) = (PyDict::new(py), self.0.operator_parameters());
        for (name, number) in [("beta_cm", self.0.lawson_term()), ("hbar_omega", operators.hbar_omega)] {
            found.set_item(name, (number.value, number.origin.to_string()))?;
        }
        for (name, pair) in [("charges", operators.charges), ("gl", operators.gl), ("gs", operators.gs)] {
            found.set_item(name, (<(f64, f64)>::from(pair.value), pair.origin.to_string()))?;
        }
        Ok(found)
    }

    fn describe_operators(&self) -> String {
        self.0.operator_parameters().to_string()
    }

    fn nucleus(&self) -> (String, u32) {
        (self.0.nucleus().to_string(), self.0.nucleus().mass())
    }

    fn interaction(&self) -> Interaction {
        Interaction(self.0.interaction().clone())
    }

    fn dimension(&self) -> u128 {
        self.0.dimension()
    }
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Hamiltonian(Exclusive<shell::Hamiltonian>);

#[pymethods]
impl Hamiltonian {
    #[new]
    fn new(py: Python<'_>, problem: &Problem, device: &str) -> Result<Self> {
        brief(py, usize::MAX, || {
            let hamiltonian = match named_device(device)? {
                Some(device) => shell::Hamiltonian::on(&problem.0, &device),
                None => shell::Hamiltonian::new(&problem.0),
            };
            Ok(Self(Exclusive::new(hamiltonian?)))
        })
    }

    fn is_torn(&self) -> bool {
        self.0.is_torn()
    }

    fn apply<'py>(
        &self,
        py: Python<'py>,
        x: PyReadonlyArray1<'py, f64>,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let (x, mut y) = (x.as_slice()?, vec![0.0; x.as_slice()?.len()]);
        // The lock is taken outside the pool, whose threads may take up another product while they wait.
        let mut hamiltonian = self.0.lock(py)?;
        let hamiltonian = &mut *hamiltonian;
        brief(py, usize::MAX, || Ok(hamiltonian.apply(x, &mut y)?))?;
        Ok(PyArray1::from_vec(py, y))
    }

    fn coefficients<'py>(
        &self,
        py: Python<'py>,
        solution: &Solution,
        state: usize,
    ) -> Result<Bound<'py, PyArray1<f64>>> {
        let mut hamiltonian = self.0.lock(py)?;
        let hamiltonian = &mut *hamiltonian;
        Ok(PyArray1::from_vec(
            py,
            brief(py, usize::MAX, move || Ok(hamiltonian.coefficients(&solution.0, state)?))?,
        ))
    }
}
