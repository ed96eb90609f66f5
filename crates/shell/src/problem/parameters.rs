//! The numbers that a problem needs beside its matrix elements, and where each comes from.

use crate::model::interaction::checked_hbar_omega;
use crate::model::oscillator;
use crate::{Error, Interaction, Result, Species};
use std::fmt;

/// The Lawson term in MeV, wherever the centre of mass can move.
const BETA_CM: f64 = 10.0;
const EFFECTIVE_CHARGES: [f64; 2] = [1.5, 0.5];
const BARE_CHARGES: [f64; 2] = [1.0, 0.0];
const FREE_GL: [f64; 2] = [1.0, 0.0];
const FREE_GS: [f64; 2] = [5.585, -3.826];

/// Where a parameter comes from. It displays as `option`, `stored`, `file` or `default`, and the first of these
/// that has a value applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Origin {
    /// The user gave it.
    Option,
    /// A result or checkpoint has it, and neither from the file nor as today's default.
    Stored,
    /// The interaction's file states it.
    File,
    /// Nothing else does.
    Default,
}

/// A value and its origin.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter<T> {
    /// What applies.
    pub value: T,
    /// Why.
    pub origin: Origin,
}

/// What sets the size of moments and transitions. Each pair is of the proton and the neutron.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct OperatorParameters {
    /// The oscillator energy of the radial functions, in MeV.
    pub hbar_omega: Parameter<f64>,
    /// The effective charges for E2 and E3.
    pub charges: Parameter<[f64; 2]>,
    /// The orbital g-factors.
    pub gl: Parameter<[f64; 2]>,
    /// The spin g-factors.
    pub gs: Parameter<[f64; 2]>,
}

/// The parameters that one origin has.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Choices {
    pub beta_cm: Option<f64>,
    pub hbar_omega: Option<f64>,
    pub charges: Option<[f64; 2]>,
    pub gl: Option<[f64; 2]>,
    pub gs: Option<[f64; 2]>,
}

impl<T: Copy + PartialEq> Parameter<T> {
    fn usual(of_file: Option<T>, default: T) -> Self {
        match of_file {
            Some(value) => Self { value, origin: Origin::File },
            None => Self { value: default, origin: Origin::Default },
        }
    }

    fn inherited(self) -> Self {
        Self { origin: if self.origin == Origin::Option { Origin::Stored } else { self.origin }, ..self }
    }

    fn replaced(self, given: Option<T>, stored: Option<T>) -> Self {
        match (given, stored) {
            (Some(value), _) => Self { value, origin: Origin::Option },
            (None, Some(value)) if value != self.value => Self { value, origin: Origin::Stored },
            _ => self,
        }
    }
}

impl Parameter<f64> {
    pub(super) fn beta_cm(can_move: bool, given: &Choices, stored: &Choices) -> Self {
        Self::usual(None, if can_move { BETA_CM } else { 0.0 }).replaced(given.beta_cm, stored.beta_cm)
    }
}

impl OperatorParameters {
    /// The file's, and otherwise the defaults. Effective charges stand for a polarised core, so they need one.
    pub(super) fn usual(interaction: &Interaction, mass: u32) -> Self {
        let stated = &interaction.stated;
        let has_core = Species::BOTH.iter().any(|&species| interaction.space().core(species) > 0);
        let by_formula = stated.has_fitted_radius.then(|| oscillator::fitted_hbar_omega(mass));
        Self {
            hbar_omega: Parameter::usual(
                interaction.hbar_omega().or(by_formula),
                oscillator::hbar_omega(mass),
            ),
            charges: Parameter::usual(
                stated.charges,
                if has_core { EFFECTIVE_CHARGES } else { BARE_CHARGES },
            ),
            gl: Parameter::usual(stated.gl, FREE_GL),
            gs: Parameter::usual(stated.gs, FREE_GS),
        }
    }

    /// As a later calculation on the result sees them: what was an option then is stored now.
    pub(crate) fn inherited(self) -> Self {
        Self {
            hbar_omega: self.hbar_omega.inherited(),
            charges: self.charges.inherited(),
            gl: self.gl.inherited(),
            gs: self.gs.inherited(),
        }
    }

    pub(crate) fn replaced(self, given: &Choices, stored: &Choices) -> Self {
        Self {
            hbar_omega: self.hbar_omega.replaced(given.hbar_omega, stored.hbar_omega),
            charges: self.charges.replaced(given.charges, stored.charges),
            gl: self.gl.replaced(given.gl, stored.gl),
            gs: self.gs.replaced(given.gs, stored.gs),
        }
    }
}

impl Choices {
    /// These, and the others where these have none.
    pub fn or(self, others: Self) -> Self {
        Self {
            beta_cm: self.beta_cm.or(others.beta_cm),
            hbar_omega: self.hbar_omega.or(others.hbar_omega),
            charges: self.charges.or(others.charges),
            gl: self.gl.or(others.gl),
            gs: self.gs.or(others.gs),
        }
    }

    pub fn check(&self) -> Result<()> {
        self.hbar_omega.map(checked_hbar_omega).transpose()?;
        let mut factors = [self.charges, self.gl, self.gs].into_iter().flatten().flatten();
        let (setting, fault) = if self.beta_cm.is_some_and(|beta_cm| !(0.0..=1e6).contains(&beta_cm)) {
            ("beta_cm", "the strength of the Lawson term must be from 0 to 1e6 MeV")
        } else if !factors.all(|value| value.abs() <= 1e6) {
            ("charges", "charges and g-factors must be finite, and at most 1e6")
        } else {
            return Ok(());
        };
        Err(Error::invalid(setting, fault))
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Option => "option",
            Self::Stored => "stored",
            Self::File => "file",
            Self::Default => "default",
        })
    }
}

impl fmt::Display for OperatorParameters {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ħω = {:.5} MeV ({})", self.hbar_omega.value, self.hbar_omega.origin)?;
        for (name, pair) in [("charges", self.charges), ("gl", self.gl), ("gs", self.gs)] {
            write!(f, ", {name} {},{} ({})", pair.value[0], pair.value[1], pair.origin)?;
        }
        Ok(())
    }
}
