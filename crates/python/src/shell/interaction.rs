//! Interactions, element by element.

use super::table::{Arrays, arrays};
use crate::columns::columns;
use crate::error::{Result, bad_value};
use crate::work::brief;
use deuteron_shell::{self as shell, Lookup, MassScaling, Schematic, Species, Table};
use deuteron_support::with;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;

#[pyclass(from_py_object, module = "deuteron._native")]
#[derive(Clone)]
pub struct Interaction(pub shell::Interaction);

/// The entries of a dict; those that are optional may be absent.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
struct Reading {
    #[pyo3(default)]
    space: Option<PathBuf>,
    #[pyo3(default)]
    core: Option<[u32; 2]>,
    /// A₀ and the power, which is 0 for none.
    #[pyo3(default)]
    mass_scaling: Option<(f64, f64)>,
    #[pyo3(default)]
    int_format: Option<String>,
    #[pyo3(default)]
    hbar_omega: Option<f64>,
    kinetic: bool,
    #[pyo3(default)]
    nmax: Option<u32>,
}

impl Interaction {
    /// The work of a call on one element, for [`brief`]. A large file may have to be read again.
    fn work(&self) -> usize {
        if self.0.is_large() { usize::MAX } else { 0 }
    }

    fn whole(&self, py: Python<'_>) -> Result<shell::Interaction> {
        brief(py, self.work(), || Ok(self.0.whole()?.into_owned()))
    }

    /// Before a change, which needs every element.
    fn make_whole(&mut self, py: Python<'_>) -> Result<()> {
        if self.0.is_large() {
            self.0 = self.whole(py)?;
        }
        Ok(())
    }

    pub(super) fn places<const N: usize>(&self, names: [String; N]) -> Result<[usize; N]> {
        let mut places = [0; N];
        for (place, name) in places.iter_mut().zip(names) {
            let [only] = self.0.space().orbits_named(&name)?[..] else {
                return Err(bad_value(format!(
                    "{name:?} names several orbits: write one like p:0f7/2 or n:0f7/2"
                )));
            };
            *place = only;
        }
        Ok(places)
    }
}

#[pymethods]
impl Interaction {
    /// With what was assumed in reading it.
    #[staticmethod]
    fn load(
        py: Python<'_>,
        name: Option<PathBuf>,
        nucleus: Option<&str>,
        reading: Reading,
        stored: Option<Self>,
    ) -> Result<(Self, Vec<String>)> {
        let Reading { space, core, mass_scaling: scaling, int_format, hbar_omega, kinetic, nmax } = reading;
        let lookup = with(
            name.map_or_else(|| Lookup::built_in(Schematic::default()), Lookup::new),
            space,
            Lookup::space,
        );
        let lookup = with(lookup, core, |lookup, [protons, neutrons]| lookup.core(protons, neutrons));
        let lookup = with(lookup, scaling, |lookup, (reference_mass, power)| {
            lookup.mass_scaling(if power == 0.0 {
                MassScaling::None
            } else {
                MassScaling::Power { reference_mass, power }
            })
        });
        let lookup = with(lookup, int_format.map(|text| text.parse()).transpose()?, Lookup::int_format);
        let lookup = with(lookup, stored.as_ref().map(|stored| &stored.0), Lookup::resuming);
        let lookup = with(with(lookup, hbar_omega, Lookup::hbar_omega), nmax, Lookup::for_nmax);
        let lookup = if kinetic { lookup } else { lookup.without_kinetic_energy() };
        let nucleus = nucleus.map(str::parse).transpose()?;
        let mut notes = vec![];
        let interaction =
            brief(py, usize::MAX, || Ok(lookup.load(nucleus, |note| notes.push(note.to_owned()))?))?;
        Ok((Self(interaction), notes))
    }

    #[staticmethod]
    fn parse(py: Python<'_>, name: &str, text: &str) -> Result<Self> {
        brief(py, usize::MAX, || Ok(Self(shell::Interaction::parse_snt(name, text)?)))
    }

    #[staticmethod]
    fn minnesota(py: Python<'_>, hbar_omega: f64, pair_cut: u32) -> Result<Self> {
        brief(py, usize::MAX, || Ok(Self(shell::Interaction::minnesota(hbar_omega, pair_cut)?)))
    }

    fn pair_cut(&self) -> Option<u32> {
        self.0.pair_cut()
    }

    fn name(&self) -> &str {
        self.0.name()
    }

    fn zero_body(&self) -> f64 {
        self.0.zero_body()
    }

    fn describe(&self, mass: &str) -> String {
        self.0.describe(mass)
    }

    fn orbits(&self) -> Vec<String> {
        let name = |orbit: &shell::Orbit| {
            format!("{}:{orbit}", if orbit.species == Species::Proton { 'p' } else { 'n' })
        };
        self.0.space().orbits().iter().map(name).collect()
    }

    fn one_body(&self, orbits: [String; 2]) -> Result<f64> {
        Ok(self.0.one_body(self.places(orbits)?)?)
    }

    fn set_one_body(&mut self, py: Python<'_>, orbits: [String; 2], value: f64) -> Result<()> {
        self.make_whole(py)?;
        Ok(self.0.set_one_body(self.places(orbits)?, value)?)
    }

    fn two_body(&self, py: Python<'_>, orbits: [String; 4], j: u32) -> Result<f64> {
        brief(py, self.work(), || Ok(self.0.two_body(self.places(orbits)?, j)?))
    }

    fn set_two_body(&mut self, py: Python<'_>, orbits: [String; 4], j: u32, value: f64) -> Result<()> {
        self.make_whole(py)?;
        Ok(self.0.set_two_body(self.places(orbits)?, j, value)?)
    }

    fn elements<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyDict>> {
        let rows: Vec<_> = self
            .whole(py)?
            .two_body_elements()
            .map(|(orbits, j, value)| (orbits.map(|orbit| orbit as i64 + 1), j, value))
            .collect();
        Ok(
            columns!(py, rows, &([a, b, c, d], j, value) => { "a": a, "b": b, "c": c, "d": d, "j": i64::from(j), "value": value }),
        )
    }

    /// In the order of `elements`. If one is refused, none is set.
    fn set_values(&mut self, py: Python<'_>, values: Vec<f64>) -> Result<()> {
        let whole = self.whole(py)?;
        let (mut changed, count) = (whole.clone(), whole.two_body_elements().count());
        if values.len() != count {
            return Err(bad_value(format!("there are {count} two-body elements, not {}", values.len())));
        }
        whole
            .two_body_elements()
            .zip(values)
            .try_for_each(|((orbits, j, _), value)| changed.set_two_body(orbits, j, value))?;
        self.0 = changed;
        Ok(())
    }

    fn parameters<'py>(&self, py: Python<'py>, isospin: bool) -> Result<Arrays<'py>> {
        arrays(py, &Table::of_parameters(&self.whole(py)?.parameters(isospin)?))
    }

    fn set_parameters(&mut self, py: Python<'_>, values: Vec<f64>, isospin: bool) -> Result<()> {
        self.make_whole(py)?;
        Ok(self.0.set_parameters(isospin, &values)?)
    }

    fn add(&mut self, py: Python<'_>, other: Self, factor: f64, nucleus: Option<&str>) -> Result<()> {
        brief(py, usize::MAX, || Ok(self.0.add(&other.0, factor, nucleus.map(str::parse).transpose()?)?))
    }

    /// The monopoles, and the effective single-particle energies.
    fn monopoles<'py>(
        &self,
        py: Python<'py>,
        nucleus: &str,
        occupations: Option<Vec<f64>>,
    ) -> Result<(Arrays<'py>, Arrays<'py>)> {
        let found = self.whole(py)?.monopoles(nucleus.parse()?, occupations.as_deref())?;
        let monopoles = arrays(py, &Table::of_monopoles(&found))?;
        Ok((monopoles, arrays(py, &Table::of_effective_energies(&found, self.0.space()))?))
    }

    fn copy(&self) -> Self {
        self.clone()
    }

    fn to_snt(&self, py: Python<'_>) -> Result<String> {
        Ok(self.whole(py)?.to_snt())
    }
}
