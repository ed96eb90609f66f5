//! Interactions: their matrix elements, how these scale with mass, and where they come from.

mod antoine;
mod collected;
mod comments;
mod cuts;
mod description;
mod elements;
mod excerpt;
mod filling;
mod fitting;
mod holes;
mod input;
mod int;
mod isospin;
mod lines;
mod listing;
mod lookup;
mod monopoles;
mod no_core;
mod operator_file;
mod scalars;
mod schematic;
mod search_path;
mod shells;
mod snt;
mod snt_writer;
mod stated;
mod sum;
mod tensor_operator;
mod text;
mod two_body;

pub(crate) use cuts::{Cuts, lowest_quanta};
pub(crate) use elements::{ScalarOperator, two_body_key};
pub(crate) use excerpt::{FilePart, StoredFiles};
pub use fitting::MatrixElement;
pub use int::IntFormat;
pub use lookup::Lookup;
pub use monopoles::Monopoles;
pub use no_core::PairChannel;
pub(crate) use no_core::checked_hbar_omega;
pub use schematic::Schematic;
pub(crate) use stated::Stated;
pub use tensor_operator::TensorOperator;

use crate::{Error, ModelSpace, Result, Species};
use std::path::PathBuf;

/// Larger elements are a mistake of units or of typing, and their squares could overflow.
const LARGEST_ELEMENT: f64 = 1e12;

/// How the two-body elements depend on the mass number A.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum MassScaling {
    /// They do not.
    None,
    /// They are multiplied by (A / `reference_mass`)^`power`.
    Power {
        /// The mass number at which they hold as given.
        reference_mass: f64,
        /// The exponent.
        power: f64,
    },
}

/// The units of the one-body elements. The numbers are ħω in MeV.
#[derive(Clone, Copy, Debug, PartialEq)]
enum OneBodyUnits {
    /// MeV, with or without a stated oscillator.
    Mev(Option<f64>),
    /// ħω (A − 1)/A: the kinetic energy, less that of the centre of mass.
    Kinetic(f64),
}

/// The two-body part of the centre-of-mass kinetic energy, which no-core files take out.
#[derive(Clone, Debug, PartialEq)]
struct Recoil {
    hbar_omega: f64,
    /// In units of ħω/A.
    elements: ScalarOperator,
}

/// The files that an interaction was read from. They are no part of its value, so all compare equal.
#[derive(Clone, Debug, Default)]
struct Sources(Vec<PathBuf>);

impl PartialEq for Sources {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// A shell-model Hamiltonian in its valence space. Energies are in MeV.
#[derive(Clone, Debug, PartialEq)]
pub struct Interaction {
    name: String,
    schematic: bool,
    space: ModelSpace,
    elements: ScalarOperator,
    scaling: MassScaling,
    one_body_units: OneBodyUnits,
    /// Never together with a `scaling`.
    recoil: Option<Recoil>,
    /// For each species, whether `elements` are those of holes in the filled orbits. `space` is always that of nucleons.
    holes: [bool; 2],
    pub(crate) stated: Stated,
    sources: Sources,
    files: excerpt::Files,
}

impl Interaction {
    /// An interaction whose elements are all zero.
    pub fn new(name: &str, space: ModelSpace) -> Self {
        Self {
            name: name.to_owned(),
            schematic: false,
            space,
            elements: ScalarOperator::default(),
            scaling: MassScaling::None,
            one_body_units: OneBodyUnits::Mev(None),
            recoil: None,
            holes: [false; 2],
            stated: Stated::default(),
            sources: Sources::default(),
            files: excerpt::Files::default(),
        }
    }

    /// The file's name, or the built-in one.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The files that it was read from: the interaction, and any space file.
    pub fn sources(&self) -> &[PathBuf] {
        &self.sources.0
    }

    /// Whether the file describes this species by holes in its filled orbits. The elements are then those of
    /// holes, and energies count from the filled orbits; nuclei, occupations and moments are those of nucleons.
    pub fn has_holes(&self, species: Species) -> bool {
        self.holes[species.index()]
    }

    /// Whether it comes from a simple formula rather than a fit or a nuclear force.
    pub fn is_schematic(&self) -> bool {
        self.schematic
    }

    /// The core and the orbits.
    pub fn space(&self) -> &ModelSpace {
        &self.space
    }

    /// How the two-body elements depend on the mass number.
    pub fn mass_scaling(&self) -> MassScaling {
        self.scaling
    }

    /// Replaces the mass scaling.
    pub fn set_mass_scaling(&mut self, scaling: MassScaling) -> Result<()> {
        if let MassScaling::Power { reference_mass, power } = scaling {
            if !(reference_mass > 0.0 && reference_mass.is_finite() && power.is_finite()) {
                return Err(Error::invalid(
                    "mass_scaling",
                    "a mass scaling needs a positive reference mass and a finite power",
                ));
            }
            if self.recoil.is_some() {
                return Err(Error::invalid(
                    "mass_scaling",
                    format!("{} has two-body method 10, which takes no other mass scaling", self.name),
                ));
            }
        }
        self.scaling = scaling;
        Ok(())
    }

    /// Whether the kinetic energy of the centre of mass is taken out for each mass, as in no-core files.
    pub fn is_intrinsic(&self) -> bool {
        self.recoil.is_some() || matches!(self.one_body_units, OneBodyUnits::Kinetic(_))
    }

    /// The oscillator energy ħω in MeV, if the file states one.
    pub fn hbar_omega(&self) -> Option<f64> {
        let of_one_body = match self.one_body_units {
            OneBodyUnits::Mev(stated) => stated,
            OneBodyUnits::Kinetic(hbar_omega) => Some(hbar_omega),
        };
        self.recoil.as_ref().map(|recoil| recoil.hbar_omega).or(of_one_body)
    }

    /// Takes this as the stated ħω, unless there is one.
    fn offer_hbar_omega(&mut self, hbar_omega: f64) {
        if self.hbar_omega().is_none() {
            self.one_body_units = OneBodyUnits::Mev(Some(hbar_omega));
        }
    }

    /// The constant term of H in MeV, which is 0 unless the file states the energy of its core.
    pub fn zero_body(&self) -> f64 {
        self.stated.zero_body
    }

    /// Sets ε(a, b) = ε(b, a), before any dependence on mass. Orbits are numbered from 0.
    pub fn set_one_body(&mut self, orbits: [usize; 2], value: f64) -> Result<()> {
        let key = elements::one_body_key(&self.space, orbits)?;
        self.detach()?;
        self.elements.one_body.insert(key, usable(value)?);
        Ok(())
    }

    /// Sets the normalised element V_J(ab, cd), before mass scaling, and with it every other order
    /// of its orbits.
    pub fn set_two_body(&mut self, orbits: [usize; 4], j: u32, value: f64) -> Result<()> {
        let (key, sign) = two_body_key(&self.space, orbits, j)?;
        self.detach()?;
        self.elements.two_body.insert(key, sign * usable(value)?);
        Ok(())
    }

    /// ε(a, b) before any dependence on mass.
    pub fn one_body(&self, orbits: [usize; 2]) -> Result<f64> {
        Ok(*self.elements.one_body.get(&elements::one_body_key(&self.space, orbits)?).unwrap_or(&0.0))
    }

    /// The orbits, J and value of each two-body element that was given, in one order of its orbits. Of a large
    /// no-core file they are those in memory, unless it is made [`whole`](Self::whole).
    pub fn two_body_elements(&self) -> impl Iterator<Item = ([usize; 4], u32, f64)> {
        self.elements.two_body.iter().map(|((orbits, j), value)| (orbits, j, value))
    }

    /// V_J(ab, cd) before mass scaling.
    pub fn two_body(&self, orbits: [usize; 4], j: u32) -> Result<f64> {
        let (key, sign) = two_body_key(&self.space, orbits, j)?;
        let [a, b, c, d] = orbits.map(|orbit| self.space.orbits()[orbit].quanta());
        Ok(sign * self.covering(Cuts::of_pairs((a + b).max(c + d)), None)?.elements.two_body.get(key))
    }

    /// The factors on the one-body and on the two-body elements, at this mass number.
    fn factors(&self, mass: u32) -> [f64; 2] {
        let one_body = match self.one_body_units {
            OneBodyUnits::Kinetic(hbar_omega) => hbar_omega * (1.0 - f64::from(mass).recip()),
            OneBodyUnits::Mev(_) => 1.0,
        };
        let two_body = match self.scaling {
            MassScaling::Power { reference_mass, power } => (f64::from(mass) / reference_mass).powf(power),
            MassScaling::None => 1.0,
        };
        [one_body, two_body]
    }

    /// The elements within some cuts, for a nucleus of this mass number.
    pub(crate) fn at_mass(&self, mass: u32, cuts: Cuts) -> Result<ScalarOperator> {
        self.check_mass(mass)?;
        // The field of a closed shell is a sum over elements that lie beyond the cuts too.
        let cuts = if self.holes.contains(&true) { Cuts::NONE } else { cuts };
        self.of_nucleons(self.covering(cuts, Some(mass))?.scaled(mass, cuts), mass)
    }

    /// The same, but still those of any holes.
    fn scaled(&self, mass: u32, cuts: Cuts) -> ScalarOperator {
        let mut elements = self.elements.within(&self.space, cuts).times(self.factors(mass));
        if let Some(recoil) = &self.recoil {
            elements.add(recoil.hbar_omega / f64::from(mass), &recoil.elements.within(&self.space, cuts));
        }
        elements
    }

    fn of_nucleons(&self, mut elements: ScalarOperator, mass: u32) -> Result<ScalarOperator> {
        if self.holes.contains(&true) {
            let core: u32 =
                Species::BOTH.iter().map(|&species| self.space.core(species)).fold(0, u32::saturating_add);
            let nucleons = mass.checked_sub(core).filter(|&nucleons| nucleons > 0).ok_or_else(|| {
                Error::invalid(
                    "nucleus",
                    format!("{} is for holes, and needs at least one nucleon in its orbits", self.name),
                )
            })?;
            elements = elements.of_nucleons(&self.space, self.holes, nucleons);
        }
        for value in elements.values() {
            usable(value).map_err(|error| {
                Error::invalid("mass_scaling", format!("{}, scaled to A = {mass}: {error}", self.name))
            })?;
        }
        Ok(elements)
    }
}

fn usable(value: f64) -> Result<f64> {
    match value.abs() <= LARGEST_ELEMENT {
        true => Ok(value),
        false => Err(Error::invalid(
            "value",
            format!("the element {value:e} is not a finite energy below {LARGEST_ELEMENT:e} MeV"),
        )),
    }
}
