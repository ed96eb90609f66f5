//! The settings of a problem.

use crate::{Interaction, Nucleus, Parity, Problem, Result};
use std::ops::RangeInclusive;

/// Collects the settings of a [`Problem`].
#[derive(Clone, Debug)]
#[must_use]
pub struct ProblemBuilder {
    pub(super) nucleus: Nucleus,
    pub(super) interaction: Interaction,
    pub(super) settings: Settings,
}

/// As they were given.
#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub parity: Option<Parity>,
    pub two_m: Option<i32>,
    pub two_j: Option<u32>,
    pub excitations: Option<RangeInclusive<u32>>,
    pub occupations: Vec<(Vec<usize>, RangeInclusive<u32>)>,
    pub beta_cm: f64,
    pub hbar_omega: Option<f64>,
    pub charges: [f64; 2],
    pub gl: [f64; 2],
    pub gs: [f64; 2],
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
    ) -> Result<Self> {
        ProblemBuilder { nucleus, interaction, settings }.build()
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
}
