//! The Maxwellian background, as functions of the surfaces' label.

pub(crate) mod collisions;
pub(crate) mod files;
pub(crate) mod fusion;
pub(crate) mod limit;
mod neutrality;
pub(crate) mod potential;
mod profile;
mod setup;

use crate::numerics::constants::{CHARGE, Species};
pub use profile::Profile;

pub struct Population {
    pub species: Species,
    pub density: Profile,
    pub temperature_ev: Profile,
}

pub struct Plasma {
    /// The electrons, then the ions.
    pub populations: Vec<Population>,
    /// Of all species, in rad/s along +φ; nothing at rest.
    pub rotation: Option<Profile>,
    /// That of its file, in V/m at the outer midplane.
    pub radial_field: Option<Profile>,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
}

impl Plasma {
    /// With no density outside the separatrix where its profile ends there.
    pub fn confined(mut self) -> Self {
        self.populations.iter_mut().for_each(|one| one.density.confine());
        self
    }

    pub fn ions(&self) -> &[Population] {
        &self.populations[1..]
    }

    pub fn z_eff(&self, label: f64) -> f64 {
        let sum = |power: i32| {
            self.ions()
                .iter()
                .map(|ion| ion.density.at(label) * (ion.species.charge / CHARGE).powi(power))
                .sum::<f64>()
        };
        (sum(2) / sum(1)).max(1.0)
    }

    pub fn is_confined(&self) -> bool {
        self.populations.iter().any(|one| one.density.is_confined)
    }

    /// The mean over the ions, by their highest densities. Without ions it is the electrons'.
    pub fn ion_temperature_ev(&self, label: f64) -> f64 {
        let sum = |of: &dyn Fn(&Population) -> f64| -> f64 {
            self.ions().iter().map(|ion| ion.density.highest() * of(ion)).sum()
        };
        match sum(&|_| 1.0) {
            0.0 => self.electrons().temperature_ev.at(label),
            density => sum(&|ion| ion.temperature_ev.at(label)) / density,
        }
    }

    pub fn electrons(&self) -> &Population {
        &self.populations[0]
    }

    /// The label beyond which nothing changes; zero if all is flat.
    pub fn reach(&self) -> f64 {
        let of_rotation = self.rotation.as_ref().map_or(0.0, Profile::reach);
        self.populations
            .iter()
            .map(|one| one.density.reach().max(one.temperature_ev.reach()))
            .fold(of_rotation, f64::max)
    }

    /// The lowest and the highest temperature anywhere, in eV.
    pub fn temperature_range(&self) -> [f64; 2] {
        let all = || self.populations.iter().flat_map(|one| one.temperature_ev.curve.values.iter().copied());
        [all().fold(f64::INFINITY, f64::min), all().fold(0.0, f64::max)]
    }
}
