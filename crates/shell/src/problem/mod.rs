//! One validated problem: a nucleus, an interaction and the basis states that count.

mod builder;
mod checks;
mod lawson;
mod levels;
mod nmax;
mod parameters;
mod reach;

pub use builder::ProblemBuilder;
pub(crate) use builder::Settings;
pub(crate) use lawson::is_spurious;
pub use levels::Levels;
pub use nmax::NmaxSequence;
pub(crate) use parameters::Choices;
pub use parameters::{OperatorParameters, Origin, Parameter};

use crate::basis::BasisSpec;
use crate::model::interaction::{Cuts, ScalarOperator};
use crate::{Error, Interaction, Nucleus, Parity, Result, Species};
use deuteron_support::get_or_make;
use std::ops::RangeInclusive;
use std::sync::OnceLock;

/// A nucleus in the space of an interaction, with at least one basis state.
#[derive(Clone, Debug)]
pub struct Problem {
    nucleus: Nucleus,
    interaction: Interaction,
    valence: [u32; 2],
    two_m: i32,
    pub(crate) settings: Settings,
    lawson: Parameter<f64>,
    operators: OperatorParameters,
    /// What its basis states can reach.
    pub(crate) cuts: Cuts,
    elements: OnceLock<ScalarOperator>,
    centre_of_mass: OnceLock<Option<ScalarOperator>>,
    pub(crate) blocks: Vec<Block>,
}

/// The basis states of one parity.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parity: Parity,
    pub dimension: u128,
    /// The eigenstates that count: all, or those of one J.
    pub states: u128,
    pub spec: BasisSpec,
    /// Whether the centre of mass can.
    can_move: bool,
}

impl Problem {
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
        self.lawson.value
    }

    /// The same, with its origin.
    pub fn lawson_term(&self) -> Parameter<f64> {
        self.lawson
    }

    /// ħω, the charges and the g-factors, with their origins.
    pub fn operator_parameters(&self) -> OperatorParameters {
        self.operators
    }

    /// The oscillator energy of the radial functions, in MeV.
    pub fn hbar_omega(&self) -> f64 {
        self.operators.hbar_omega.value
    }

    /// The effective charges of proton and neutron for E2 and E3.
    pub fn charges(&self) -> [f64; 2] {
        self.operators.charges.value
    }

    /// The orbital g-factors of proton and neutron.
    pub fn gl(&self) -> [f64; 2] {
        self.operators.gl.value
    }

    /// The spin g-factors of proton and neutron.
    pub fn gs(&self) -> [f64; 2] {
        self.operators.gs.value
    }

    /// Its bounds as the command's options, like `--hw 0:2 --occupy 1,5=14:16`, if it has any.
    pub fn truncation(&self) -> Option<String> {
        let ends = |bound: &RangeInclusive<u32>| format!("{}:{}", bound.start(), bound.end());
        let mut options =
            Vec::from_iter(self.settings.excitations.iter().map(|hw| format!("--hw {}", ends(hw))));
        for (orbits, nucleons) in &self.settings.occupations {
            let numbers: Vec<String> = orbits.iter().map(|orbit| (orbit + 1).to_string()).collect();
            options.push(format!("--occupy {}={}", numbers.join(","), ends(nucleons)));
        }
        (!options.is_empty()).then(|| options.join(" "))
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
    pub fn eigenstates(&self) -> u128 {
        self.blocks.iter().map(|block| block.states).sum()
    }

    /// What to add to a difference of energies, this problem's less the other's, for their unlike cores. Only
    /// where both files state the energy of the core is that known.
    pub fn core_energy_above(&self, other: &Self) -> f64 {
        match [self, other].map(|problem| problem.interaction.zero_body()) {
            [0.0, _] | [_, 0.0] => 0.0,
            [ours, theirs] => ours - theirs,
        }
    }

    /// Whether differences between the energies of the two mean anything: they have one interaction and,
    /// within one nucleus, the same truncation and Lawson term for each parity that both have.
    pub fn shares_energy_scale(&self, other: &Self) -> bool {
        let [ours, theirs] = [self, other].map(Self::interaction);
        let agree = |test: fn(&ScalarOperator, &ScalarOperator) -> bool| {
            let elements = || [ours, theirs].map(|force| force.at_mass(self.nucleus.mass(), self.cuts));
            ours.has_files_of(theirs) || matches!(elements(), [Ok(ours), Ok(theirs)] if test(&ours, &theirs))
        };
        if self.nucleus != other.nucleus {
            // The strength of a built-in force follows the nucleus. Two files of one force differ by rounding.
            return ours.is_schematic() && theirs.is_schematic() && ours.name() == theirs.name()
                || agree(|ours, theirs| ours.is_within(1e-3, theirs));
        }
        let same_basis = |a: &Block, b: &Block| {
            a.parity != b.parity
                || a.spec.at_two_m(0) == b.spec.at_two_m(0)
                    && (self.beta_cm() == other.beta_cm() || !a.can_move || !b.can_move)
        };
        agree(ScalarOperator::agrees_with)
            && self.blocks.iter().all(|a| other.blocks.iter().all(|b| same_basis(a, b)))
    }

    /// Whether a state of the other can be written in this one's basis, as far as the truncations allow.
    pub(crate) fn has_states_like(&self, other: &Self) -> bool {
        (self.nucleus, self.interaction.space()) == (other.nucleus, other.interaction.space())
    }

    /// The same, or both have no core, so that a larger file has all the orbits of a smaller one.
    pub(crate) fn can_start_from(&self, other: &Self) -> bool {
        let are_no_core = [self, other].iter().all(|problem| problem.interaction.space().is_no_core());
        self.has_states_like(other) || are_no_core && self.nucleus == other.nucleus
    }

    /// Refuses to apply an H that would be wrong, or whose files are gone or changed.
    pub(crate) fn check_hamiltonian(&self) -> Result<()> {
        self.check_lawson_term()?;
        self.check_pair_cut()?;
        self.elements().map(drop)
    }

    /// H for this mass within the cuts, with any Lawson term.
    pub(crate) fn elements(&self) -> Result<&ScalarOperator> {
        get_or_make(&self.elements, || self.hamiltonian(&self.interaction))
    }

    fn hamiltonian(&self, interaction: &Interaction) -> Result<ScalarOperator> {
        let mut elements = interaction.at_mass(self.nucleus.mass(), self.cuts)?;
        if self.lawson.value > 0.0
            && let Some(centre_of_mass) = self.centre_of_mass()
        {
            elements.add(self.lawson.value, centre_of_mass);
        }
        Ok(elements)
    }

    /// H_cm within the cuts, where it does not vanish or a Lawson term was asked for.
    pub(crate) fn centre_of_mass(&self) -> Option<&ScalarOperator> {
        let make = || {
            Some(ScalarOperator::centre_of_mass(self.interaction.space(), self.cuts))
                .filter(|found| self.lawson.value > 0.0 || !found.one_body.is_empty())
        };
        self.centre_of_mass.get_or_init(make).as_ref()
    }

    /// Keeps the basis and every setting.
    pub(crate) fn replace_interaction(&mut self, interaction: Interaction) -> Result<()> {
        if interaction.space() != self.interaction.space() {
            return Err(Error::mismatch(format!(
                "{} has another model space than {}",
                interaction.name(),
                self.interaction.name()
            )));
        }
        // Large files may have to be read again, which only a product with H is worth.
        self.elements =
            if interaction.is_large() { OnceLock::new() } else { self.hamiltonian(&interaction)?.into() };
        self.operators = OperatorParameters::usual(&interaction, self.nucleus.mass())
            .replaced(&self.settings.given, &self.settings.stored);
        self.interaction = interaction;
        Ok(())
    }

    /// The first thing in which two eigenvalue problems differ.
    pub(crate) fn difference(&self, other: &Self) -> Option<&'static str> {
        let same_bases =
            self.blocks.iter().map(|block| &block.spec).eq(other.blocks.iter().map(|block| &block.spec));
        let checks = [
            ("nucleus", self.nucleus == other.nucleus),
            ("model space", self.interaction.space() == other.interaction.space()),
            ("J or M", (self.two_j(), self.two_m) == (other.two_j(), other.two_m)),
            ("parity or truncation", same_bases),
            ("Lawson term", self.beta_cm() == other.beta_cm()),
        ];
        let has_same_elements = || {
            self.interaction.has_files_of(&other.interaction)
                || matches!([self, other].map(Self::elements), [Ok(ours), Ok(theirs)] if ours.agrees_with(theirs))
        };
        let first = checks.into_iter().find(|(_, same)| !same).map(|(what, _)| what);
        first.or_else(|| (!has_same_elements()).then_some("interaction"))
    }
}
