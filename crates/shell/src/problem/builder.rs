//! The settings of a problem.

use super::Choices;
use crate::{Interaction, Nucleus, Parity, Problem, Result};
use std::ops::RangeInclusive;

/// Collects the settings of a [`Problem`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ProblemBuilder {
    pub(super) nucleus: Nucleus,
    pub(super) interaction: Interaction,
    pub(super) settings: Settings,
    /// It becomes a bound on the quanta and a parity.
    pub(super) nmax: Option<u32>,
}

/// As they were given.
#[derive(Clone, Debug, Default)]
pub(crate) struct Settings {
    pub parity: Option<Parity>,
    pub two_m: Option<i32>,
    pub two_j: Option<u32>,
    pub excitations: Option<RangeInclusive<u32>>,
    pub occupations: Vec<(Vec<usize>, RangeInclusive<u32>)>,
    pub given: Choices,
    /// What applied in a stored run without being given. Files and defaults can change, and its results must not.
    pub stored: Choices,
}

impl Problem {
    /// Starts from every state of the lowest M, of either parity.
    pub fn builder(nucleus: Nucleus, interaction: Interaction) -> ProblemBuilder {
        ProblemBuilder { nucleus, interaction, settings: Settings::default(), nmax: None }
    }

    /// The same interaction, truncation and parameters for this or another nucleus, with every parity and J.
    /// Unless a Lawson term was given, the new basis chooses its own.
    pub fn related(&self, nucleus: Nucleus) -> ProblemBuilder {
        let stored = Choices { beta_cm: None, ..self.settings.stored };
        let settings = Settings { parity: None, two_m: None, two_j: None, stored, ..self.settings.clone() };
        ProblemBuilder { nucleus, interaction: self.interaction.clone(), settings, nmax: None }
    }

    /// This problem again, to change some of it.
    pub(crate) fn rebuild(&self) -> ProblemBuilder {
        ProblemBuilder { settings: self.settings.clone(), ..self.related(self.nucleus) }
    }

    pub(crate) fn with_settings(
        nucleus: Nucleus,
        interaction: Interaction,
        settings: Settings,
    ) -> Result<Self> {
        ProblemBuilder { nucleus, interaction, settings, nmax: None }.build()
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

    /// The truncation of the no-core shell model: up to so many quanta above the lowest, with the parity of that
    /// number. An interaction whose shells or pairs end too soon for it is refused.
    pub fn nmax(mut self, nmax: u32) -> Self {
        self.nmax = Some(nmax);
        self
    }

    /// Bounds the number of nucleons in some orbits, which are numbered from 0. All bounds apply together.
    pub fn occupy(mut self, orbits: &[usize], nucleons: RangeInclusive<u32>) -> Self {
        self.settings.occupations.push((orbits.to_vec(), nucleons));
        self
    }

    /// The same for orbits by their [names](crate::ModelSpace::orbits_named), with any number of bounds.
    pub fn occupy_named(mut self, bounds: &[(String, RangeInclusive<u32>)]) -> crate::Result<Self> {
        for (names, nucleons) in bounds {
            let orbits = self.interaction.space().orbits_named(names)?;
            self = self.occupy(&orbits, nucleons.clone());
        }
        Ok(self)
    }

    /// Drops the bounds that [`occupy`](Self::occupy) has set.
    pub fn occupy_freely(mut self) -> Self {
        self.settings.occupations.clear();
        self
    }

    /// The β in MeV of the Lawson term β H_cm, which lifts a spurious state by β A per quantum. Default: 10 where
    /// the centre of mass can move, else 0.
    pub fn beta_cm(mut self, beta_cm: f64) -> Self {
        self.settings.given.beta_cm = Some(beta_cm);
        self
    }

    /// The oscillator energy in MeV for electric moments and transitions. It does not change H,
    /// whose kinetic energy has that of [`Lookup`](crate::Lookup::hbar_omega).
    /// Default: the file's, else 41 A^(−1/3).
    pub fn hbar_omega(mut self, hbar_omega: f64) -> Self {
        self.settings.given.hbar_omega = Some(hbar_omega);
        self
    }

    /// The effective charges of proton and neutron for E2 and E3. Default: the file's, else 1.5 and 0.5 above a
    /// core, and 1 and 0 without one.
    pub fn charges(mut self, charges: [f64; 2]) -> Self {
        self.settings.given.charges = Some(charges);
        self
    }

    /// The orbital g-factors of proton and neutron. Default: the file's, else 1 and 0.
    pub fn gl(mut self, gl: [f64; 2]) -> Self {
        self.settings.given.gl = Some(gl);
        self
    }

    /// The spin g-factors of proton and neutron. Default: the file's, else 5.585 and −3.826.
    pub fn gs(mut self, gs: [f64; 2]) -> Self {
        self.settings.given.gs = Some(gs);
        self
    }

    /// Takes every setting that has not been made from the problem of a [stored run](Problem::stored).
    pub fn resuming(mut self, stored: &Problem) -> Self {
        let own = &mut self.settings;
        let theirs = &stored.settings;
        if self.nmax.is_none() {
            own.parity = own.parity.or(theirs.parity);
            own.excitations = own.excitations.take().or(theirs.excitations.clone());
        }
        if own.two_j.is_none() && own.two_m.is_none_or(|two_m| two_m == stored.two_m()) {
            (own.two_j, own.two_m) = (theirs.two_j, theirs.two_m);
        }
        if own.occupations.is_empty() {
            own.occupations.clone_from(&theirs.occupations);
        }
        own.given = own.given.or(theirs.given);
        own.stored = Choices {
            beta_cm: Some(stored.beta_cm()),
            hbar_omega: Some(stored.hbar_omega()),
            charges: Some(stored.charges()),
            gl: Some(stored.gl()),
            gs: Some(stored.gs()),
        };
        self
    }
}
