//! Where the centre of mass can move, and which states are that motion rather than levels.

use super::{Block, Problem};
use crate::model::interaction::Cuts;
use crate::{Error, ModelSpace, Result};

/// A spurious state has more ⟨H_cm⟩ than this, and the Lawson term lifts it by more MeV than this.
const LEAST_SPURIOUS_HCM: f64 = 0.5;
const LEAST_SPURIOUS_LIFT: f64 = 5.0;

pub(crate) fn is_spurious(beta_cm: f64, hcm: f64) -> bool {
    hcm > LEAST_SPURIOUS_HCM && beta_cm * hcm > LEAST_SPURIOUS_LIFT
}

impl Block {
    /// H_cm = B†·B vanishes unless B can act: from an orbit that some basis state occupies, to one a shell lower
    /// that some basis state leaves open.
    pub(super) fn centre_of_mass_can_move(&self, space: &ModelSpace, cuts: Cuts) -> bool {
        let orbits = space.orbits();
        let is_ever = |occupied: bool, orbit: usize| {
            let modes = self.spec.modes.iter().enumerate();
            modes.filter(|(_, mode)| mode.orbit == orbit).any(|(index, mode)| {
                // An empty mode holds no nucleon or, among holes, no hole.
                self.spec.with_empty_mode(index).dimension().map_or(true, |empty| {
                    match occupied == mode.hole {
                        true => empty > 0,
                        false => empty < self.dimension,
                    }
                })
            })
        };
        (0..orbits.len()).filter(|&upper| cuts.has_orbit(orbits[upper])).any(|upper| {
            let is_reached = |&lower: &usize| orbits[upper].lowers_to(orbits[lower]);
            let reached: Vec<usize> = (0..orbits.len()).filter(is_reached).collect();
            !reached.is_empty() && is_ever(true, upper) && reached.iter().any(|&lower| is_ever(false, lower))
        })
    }
}

impl Problem {
    /// Refuses to choose a Lawson term where the elements may hold one already.
    pub(super) fn check_lawson_term(&self) -> Result<()> {
        let is_chosen = self.settings.given.beta_cm.or(self.settings.stored.beta_cm).is_some();
        if self.interaction.stated.is_imsrg && self.can_move() && !is_chosen {
            return Err(Error::invalid(
                "beta_cm",
                format!(
                    "{} is from an IMSRG calculation and spans several shells, so it may hold a Lawson term already: \
                 give --beta-cm 0 if it does, and --beta-cm 10 if it does not",
                    self.interaction.name()
                ),
            ));
        }
        Ok(())
    }

    /// Whether the centre of mass can, in the basis of either parity.
    pub(crate) fn can_move(&self) -> bool {
        self.blocks.iter().any(|block| block.can_move)
    }
}
