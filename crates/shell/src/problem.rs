//! One validated problem: a nucleus, an interaction and the basis states that count.

use crate::basis::{Bound, Fock, MOST_BOUNDS};
use crate::interaction::Elements;
use crate::{Doubled, Error, Interaction, Nucleus, Parity, Species, oscillator};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// Collects the settings of a [`Problem`].
#[derive(Clone, Debug)]
pub struct ProblemBuilder {
    nucleus: Nucleus,
    interaction: Interaction,
    settings: Settings,
}

/// As they were given, and as results store them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Settings {
    parity: Option<Parity>,
    two_m: Option<i32>,
    two_j: Option<u32>,
    excitations: Option<RangeInclusive<u32>>,
    occupations: Vec<(Vec<usize>, RangeInclusive<u32>)>,
    beta_cm: f64,
    hbar_omega: Option<f64>,
    pub charges: [f64; 2],
    pub gl: [f64; 2],
    pub gs: [f64; 2],
}

/// A nucleus in the space of an interaction, with at least one basis state.
#[derive(Clone, Debug)]
pub struct Problem {
    nucleus: Nucleus,
    interaction: Interaction,
    valence: [u32; 2],
    two_m: i32,
    pub(crate) settings: Settings,
    /// H for this mass, with any Lawson term.
    pub(crate) elements: Elements,
    /// Where it does not vanish, or was asked for.
    pub(crate) centre_of_mass: Option<Elements>,
    pub(crate) blocks: Vec<Block>,
}

/// The basis states of one parity.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parity: Parity,
    pub dimension: u128,
    /// The eigenstates that count: all, or those of one J.
    pub states: u128,
    pub fock: Fock,
}

impl Problem {
    /// Starts from every state of the lowest M, of either parity.
    pub fn builder(nucleus: Nucleus, interaction: Interaction) -> ProblemBuilder {
        let settings = Settings {
            parity: None,
            two_m: None,
            two_j: None,
            excitations: None,
            occupations: vec![],
            beta_cm: 0.0,
            hbar_omega: None,
            charges: [1.5, 0.5],
            gl: [1.0, 0.0],
            gs: [5.585, -3.826],
        };
        ProblemBuilder { nucleus, interaction, settings }
    }

    /// The same interaction, truncation and parameters for this or another nucleus, with every parity and J.
    pub fn related(&self, nucleus: Nucleus) -> ProblemBuilder {
        let settings = Settings { parity: None, two_m: None, two_j: None, ..self.settings.clone() };
        ProblemBuilder { nucleus, interaction: self.interaction.clone(), settings }
    }

    pub(crate) fn with_settings(
        nucleus: Nucleus,
        interaction: Interaction,
        settings: Settings,
    ) -> Result<Self, Error> {
        ProblemBuilder { nucleus, interaction, settings }.build()
    }

    /// The nucleus.
    pub fn nucleus(&self) -> Nucleus {
        self.nucleus
    }

    /// The interaction.
    pub fn interaction(&self) -> &Interaction {
        &self.interaction
    }

    /// Protons or neutrons outside the core.
    pub fn valence(&self, species: Species) -> u32 {
        self.valence[species.index()]
    }

    /// Twice the projection of angular momentum.
    pub fn two_m(&self) -> i32 {
        self.two_m
    }

    /// Twice the one J that is kept, if one was named.
    pub fn two_j(&self) -> Option<u32> {
        self.settings.two_j
    }

    /// The strength of the Lawson term, in MeV.
    pub fn beta_cm(&self) -> f64 {
        self.settings.beta_cm
    }

    /// The oscillator energy of the radial functions in MeV: as set, else the file's, else 41 A^(−1/3).
    pub fn hbar_omega(&self) -> f64 {
        self.settings
            .hbar_omega
            .or(self.interaction.hbar_omega())
            .unwrap_or(oscillator::hbar_omega(self.nucleus.mass()))
    }

    /// Whether both species have an even number of nucleons.
    pub(crate) fn is_paired(&self) -> bool {
        self.valence.iter().all(|nucleons| nucleons.is_multiple_of(2))
    }

    /// The number of basis states, summed over the parities.
    pub fn dimension(&self) -> u128 {
        self.blocks.iter().map(|block| block.dimension).sum()
    }

    /// Each parity that has states, and its dimension.
    pub fn dimensions(&self) -> impl Iterator<Item = (Parity, u128)> {
        self.blocks.iter().map(|block| (block.parity, block.dimension))
    }

    /// The number of eigenstates: the dimension, or fewer if one J is kept.
    pub fn states(&self) -> u128 {
        self.blocks.iter().map(|block| block.states).sum()
    }

    /// Whether differences between the energies of the two mean anything: they have one interaction and,
    /// within one nucleus, the same Hamiltonian and the same truncation of each parity that both have.
    pub fn shares_energy_scale(&self, other: &Self) -> bool {
        let file = |problem: &Self| {
            std::path::Path::new(problem.interaction.name()).file_stem().map(ToOwned::to_owned)
        };
        if self.nucleus != other.nucleus {
            return file(self) == file(other);
        }
        let same_basis =
            |a: &Block, b: &Block| a.parity != b.parity || a.fock.at_two_m(0) == b.fock.at_two_m(0);
        self.elements.agrees_with(&other.elements)
            && self.blocks.iter().all(|a| other.blocks.iter().all(|b| same_basis(a, b)))
    }

    /// Whether a state of the other can be written in this one's basis, as far as the truncations allow.
    pub(crate) fn has_states_like(&self, other: &Self) -> bool {
        (self.nucleus, self.two_m, self.interaction.space())
            == (other.nucleus, other.two_m, other.interaction.space())
    }

    /// Keeps the basis and every setting.
    pub(crate) fn replace_interaction(&mut self, interaction: Interaction) -> Result<(), Error> {
        if interaction.space() != self.interaction.space() {
            return Err(Error::Request(format!(
                "{} has another model space than {}",
                interaction.name(),
                self.interaction.name()
            )));
        }
        self.elements = interaction.at_mass(self.nucleus.mass())?;
        if let Some(centre_of_mass) = self.centre_of_mass.as_ref().filter(|_| self.settings.beta_cm > 0.0) {
            self.elements.add(self.settings.beta_cm, centre_of_mass);
        }
        self.interaction = interaction;
        Ok(())
    }

    /// The first thing in which two eigenvalue problems differ.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        let same_bases =
            self.blocks.iter().map(|block| &block.fock).eq(other.blocks.iter().map(|block| &block.fock));
        let checks = [
            ("nucleus", self.nucleus == other.nucleus),
            ("model space", self.interaction.space() == other.interaction.space()),
            ("J or M", (self.two_j(), self.two_m) == (other.two_j(), other.two_m)),
            ("parity or truncation", same_bases),
            ("Lawson term", self.beta_cm() == other.beta_cm()),
            ("interaction", self.elements.agrees_with(&other.elements)),
        ];
        checks.into_iter().find(|(_, same)| !same).map(|(what, _)| what)
    }
}

impl ProblemBuilder {
    /// Keeps one parity.
    pub fn parity(mut self, parity: Parity) -> Self {
        self.settings.parity = Some(parity);
        self
    }

    /// Twice the projection M. Only states with J ≥ |M| remain.
    pub fn two_m(mut self, two_m: i32) -> Self {
        self.settings.two_m = Some(two_m);
        self
    }

    /// Keeps the states of one J, given twice, and sets M = J.
    pub fn two_j(mut self, two_j: u32) -> Self {
        self.settings.two_j = Some(two_j);
        self
    }

    /// Bounds the oscillator quanta Σ (2n + l), counted from the lowest that the Pauli principle allows.
    pub fn excitations(mut self, quanta: RangeInclusive<u32>) -> Self {
        self.settings.excitations = Some(quanta);
        self
    }

    /// Bounds the number of nucleons in some orbits, which are numbered from 0. All bounds apply together.
    pub fn occupy(mut self, orbits: &[usize], nucleons: RangeInclusive<u32>) -> Self {
        self.settings.occupations.push((orbits.to_vec(), nucleons));
        self
    }

    /// Adds the Lawson term β H_cm, which lifts a spurious state by β A per quantum. β is in MeV.
    pub fn beta_cm(mut self, beta_cm: f64) -> Self {
        self.settings.beta_cm = beta_cm;
        self
    }

    /// The oscillator energy in MeV for electric moments and transitions. It does not change H.
    pub fn hbar_omega(mut self, hbar_omega: f64) -> Self {
        self.settings.hbar_omega = Some(hbar_omega);
        self
    }

    /// The effective charges of proton and neutron for E2 and E3. Default 1.5 and 0.5.
    pub fn charges(mut self, charges: [f64; 2]) -> Self {
        self.settings.charges = charges;
        self
    }

    /// The orbital g-factors of proton and neutron. Default 1 and 0.
    pub fn gl(mut self, gl: [f64; 2]) -> Self {
        self.settings.gl = gl;
        self
    }

    /// The spin g-factors of proton and neutron. Default 5.585 and −3.826.
    pub fn gs(mut self, gs: [f64; 2]) -> Self {
        self.settings.gs = gs;
        self
    }

    /// Checks the settings and counts the basis states, without building them.
    pub fn build(self) -> Result<Problem, Error> {
        self.check_parameters()?;
        let valence = [self.valence(Species::Proton)?, self.valence(Species::Neutron)?];
        let (two_m, space) = (self.checked_two_m(valence)?, self.interaction.space());
        let bounds = self.bounds(valence)?;
        let mut blocks = vec![];
        for parity in [Parity::Positive, Parity::Negative] {
            let fock = Fock::new(space, valence, two_m, parity, &bounds);
            let dimension = fock.dimension()?;
            let states =
                dimension - self.settings.two_j.map_or(Ok(0), |_| fock.at_two_m(two_m + 2).dimension())?;
            if states > 0 {
                blocks.push(Block { parity, dimension, states, fock });
            }
        }

        let within = if bounds.is_empty() { "in this space" } else { "within this truncation" };
        let nothing =
            format!("{} has no states with {} = {} {within}", self.nucleus, self.letter(), Doubled(two_m));
        if blocks.is_empty() {
            return Err(Error::Request(nothing));
        }
        blocks.retain(|block| self.settings.parity.is_none_or(|parity| parity == block.parity));
        if let (Some(parity), []) = (self.settings.parity, &blocks[..]) {
            return Err(Error::Request(format!("impossible parity: {nothing} that have parity {parity}")));
        }
        let Self { nucleus, interaction, settings } = self;
        let centre_of_mass = Some(Elements::centre_of_mass(interaction.space()))
            .filter(|found| settings.beta_cm > 0.0 || !found.one_body.is_empty());
        let (empty, elements) = (Interaction::new("", interaction.space().clone()), Elements::default());
        let mut problem = Problem {
            nucleus,
            interaction: empty,
            valence,
            two_m,
            settings,
            elements,
            centre_of_mass,
            blocks,
        };
        problem.replace_interaction(interaction).map(|()| problem)
    }

    fn check_parameters(&self) -> Result<(), Error> {
        let Settings { beta_cm, hbar_omega, charges, gl, gs, two_j, two_m, .. } = self.settings;
        let fault = if !(0.0..=1e6).contains(&beta_cm) {
            "the strength of the Lawson term must be from 0 to 1e6 MeV"
        } else if hbar_omega.is_some_and(|energy| !(1e-3..=1e6).contains(&energy)) {
            "ħω must be a positive energy, from 1e-3 to 1e6 MeV"
        } else if ![charges, gl, gs].as_flattened().iter().all(|value| value.abs() <= 1e6) {
            "charges and g-factors must be finite, and at most 1e6"
        } else if two_j.zip(two_m).is_some_and(|(two_j, two_m)| i64::from(two_j) != i64::from(two_m)) {
            "keeping one J sets M = J, so a different M cannot be given too"
        } else {
            return Ok(());
        };
        Err(Error::Request(fault.to_owned()))
    }

    fn letter(&self) -> char {
        if self.settings.two_j.is_some() { 'J' } else { 'M' }
    }

    fn valence(&self, species: Species) -> Result<u32, Error> {
        let (space, count) = (self.interaction.space(), self.nucleus.count(species));
        let (core, states) = (space.core(species), space.states(species));
        count.checked_sub(core).filter(|&valence| valence <= states).ok_or_else(|| Error::DoesNotFit {
            nucleus: self.nucleus,
            reason: format!(
                "it has {count} {species}s, and {} holds from {core} (the core) to {}",
                self.interaction.name(),
                core.saturating_add(states)
            ),
        })
    }

    /// Σ over the valence nucleons of a single-particle quantity, filling from its lowest values.
    fn lowest_sum(&self, valence: [u32; 2], value: impl Fn(crate::Orbit, i32) -> i32) -> i32 {
        let of_species = |species: Species| {
            let orbits = self.interaction.space().orbits().iter().filter(|orbit| orbit.species == species);
            let states = orbits.flat_map(|&orbit| orbit.projections().map(move |two_m| (orbit, two_m)));
            let mut values: Vec<i32> = states.map(|(orbit, two_m)| value(orbit, two_m)).collect();
            values.sort_unstable();
            values[..valence[species.index()] as usize].iter().sum::<i32>()
        };
        Species::BOTH.map(of_species).iter().sum()
    }

    fn checked_two_m(&self, valence: [u32; 2]) -> Result<i32, Error> {
        let nucleons = valence[0] + valence[1];
        let two_m = self
            .settings
            .two_j
            .map(|two_j| two_j.min(1 << 30) as i32)
            .or(self.settings.two_m)
            .unwrap_or(nucleons as i32 % 2);
        let highest = -self.lowest_sum(valence, |_, two_m| two_m);
        let reason = if two_m.unsigned_abs() % 2 != nucleons % 2 {
            format!(
                "its {nucleons} valence nucleons give {} value",
                ["a whole", "a half-integer"][nucleons as usize % 2]
            )
        } else if two_m.unsigned_abs() > highest.unsigned_abs() {
            format!("the highest in this space is {}", Doubled(highest))
        } else {
            return Ok(two_m);
        };
        Err(Error::Request(format!(
            "{} = {} is impossible for {}: {reason}",
            self.letter(),
            Doubled(two_m),
            self.nucleus
        )))
    }

    fn bounds(&self, valence: [u32; 2]) -> Result<Vec<Bound>, Error> {
        let orbits = self.interaction.space().orbits();
        if self.settings.occupations.len() >= MOST_BOUNDS {
            return Err(Error::Request(format!(
                "at most {} occupation bounds can be combined",
                MOST_BOUNDS - 1
            )));
        }
        let shifted = |range: &RangeInclusive<u32>, by: i32| match range.is_empty() {
            true => Err(Error::Request(format!("the bound {}:{} is empty", range.start(), range.end()))),
            false => Ok([*range.start(), *range.end()].map(|end| end.min(1 << 20) as i32 + by)),
        };
        let mut bounds = vec![];
        if let Some(range) = &self.settings.excitations {
            let lowest = self.lowest_sum(valence, |orbit, _| orbit.quanta() as i32);
            bounds.push(Bound {
                weights: orbits.iter().map(|orbit| orbit.quanta() as i16).collect(),
                range: shifted(range, lowest)?,
            });
        }
        for (members, range) in &self.settings.occupations {
            if members.iter().any(|&member| member >= orbits.len()) {
                return Err(Error::Request(format!(
                    "an occupation bound names an unknown orbit: the space has {}",
                    orbits.len()
                )));
            }
            let weights = (0..orbits.len()).map(|orbit| members.contains(&orbit).into()).collect();
            bounds.push(Bound { weights, range: shifted(range, 0)? });
        }
        Ok(bounds)
    }
}
