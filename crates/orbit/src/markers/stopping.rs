//! The cross-section σ with which a beam's atoms are ionised, at the rate n_e σ per metre.
//!
//! Suzuki's fit is for hydrogen atoms, and includes ionisation by way of excited states. With E in keV/amu,
//! ε = ln E, N = n_e / 10¹⁹ m⁻³ and U = ln(T_e / keV),
//!
//!   σ_H = 10⁻²⁰ m² (A₁/E) (1 + A₂ε + A₃ε²) [1 + (1 − exp(−A₄N))^A₅ (A₆ + A₇ε + A₈ε²)] (1 + A₉U + A₁₀U²),
//!   σ = σ_H [1 + Σ_Z (n_Z/n_e) Z (Z − 1) S_Z],   S_Z = Σ B_ijk ε^(i−1) (ln N)^(j−1) U^(k−1).

use super::suzuki::{CHARGES, HIGH, LOW, Table};
use crate::numerics::constants::{AMU, CHARGE, Species};
use crate::plasma::Plasma;
use crate::{Error, Result};

/// The fit starts at 10, but 20 keV of deuterium is a little less.
const ENERGIES_KEV_PER_AMU: [f64; 2] = [9.0, 1e4];
/// The fit has logarithms of these, so it is held level beyond them.
const DENSITIES_M3: [f64; 2] = [1e17, 1e22];
const TEMPERATURES_EV: [f64; 2] = [10.0, 1e5];
/// The part of σ that may come from ions of a higher charge than iron's, which are treated as iron.
const MOST_BEYOND_IRON: f64 = 0.1;

#[derive(Clone, Copy)]
pub enum Stopping {
    Constant(f64),
    Suzuki { kev_per_amu: f64 },
}

pub struct CrossSection {
    pub area_m2: f64,
    pub is_within_fit: bool,
}

pub fn refusal(reason: String) -> Error {
    Error::invalid("markers.beam.cross_section_m2", format!("is needed, because {reason}"))
}

fn is_hydrogen(species: Species) -> bool {
    (species.charge / CHARGE - 1.0).abs() < 0.01 && (0.9..3.1).contains(&(species.mass / AMU))
}

impl Stopping {
    pub fn of_hydrogen(species: Species, energy_ev: f64) -> Result<Self> {
        if !is_hydrogen(species) {
            return Err(refusal("Suzuki's cross-sections are for beams of H, D or T".to_owned()));
        }
        let kev_per_amu = 1e-3 * energy_ev / (species.mass / AMU);
        let [low, high] = ENERGIES_KEV_PER_AMU;
        if !(low..=high).contains(&kev_per_amu) {
            return Err(refusal(format!(
                "the beam has {kev_per_amu:.3} keV/amu, and Suzuki's cross-sections are used from {low} to {high}"
            )));
        }
        Ok(Self::Suzuki { kev_per_amu })
    }

    /// For atoms of a part of the energy. Those below the fit's range have its cross-section there.
    pub fn slower(self, part: f64) -> Self {
        match self {
            Self::Suzuki { kev_per_amu } => {
                Self::Suzuki { kev_per_amu: (part * kev_per_amu).max(ENERGIES_KEV_PER_AMU[0]) }
            }
            constant => constant,
        }
    }

    pub fn at(&self, plasma: &Plasma, label: f64) -> CrossSection {
        match *self {
            Self::Constant(area_m2) => CrossSection { area_m2, is_within_fit: true },
            Self::Suzuki { kev_per_amu } => suzuki(kev_per_amu, plasma, label),
        }
    }
}

/// The fit's variables at one place.
struct Fit {
    table: &'static Table,
    energy: f64,
    n: f64,
    u: f64,
}

impl Fit {
    /// σ_H. A mean mass such as 2.5 lies between two isotopes.
    fn in_hydrogen(&self, mass_amu: f64) -> f64 {
        let Self { energy, n, u, .. } = *self;
        let e = energy.ln();
        let of_isotope = |a: &[f64; 10]| {
            let excited = (-(-a[3] * n).exp_m1()).powf(a[4]) * (a[5] + e * (a[6] + e * a[7]));
            1e-20 * a[0] / energy
                * (1.0 + e * (a[1] + e * a[2]))
                * (1.0 + excited)
                * (1.0 + u * (a[8] + u * a[9]))
        };
        let mass_number = (10.0 * mass_amu).round() / 10.0;
        let rows = (1..).zip(&self.table.hydrogen);
        rows.map(|(isotope, a)| (1.0 - (mass_number - f64::from(isotope)).abs()).max(0.0) * of_isotope(a))
            .sum()
    }

    /// S_Z, linear in ln Z between the elements of the table.
    fn of_impurity(&self, charge: f64, z_eff: f64) -> f64 {
        let of_element = |index: usize| {
            let is_much_carbon = CHARGES[index] == 6.0 && z_eff > 5.0;
            let b = if is_much_carbon { &self.table.much_carbon } else { &self.table.impurities[index] };
            let term = |b: &[f64]| b[0] + b[1] * self.u + (b[2] + b[3] * self.u) * self.n.ln();
            b.chunks(4).rev().fold(0.0, |sum, b| sum * self.energy.ln() + term(b))
        };
        let above = CHARGES.partition_point(|&known| known < charge).clamp(1, CHARGES.len() - 1);
        let part = (charge / CHARGES[above - 1]).ln() / (CHARGES[above] / CHARGES[above - 1]).ln();
        of_element(above - 1) + part.clamp(0.0, 1.0) * (of_element(above) - of_element(above - 1))
    }
}

fn suzuki(kev_per_amu: f64, plasma: &Plasma, label: f64) -> CrossSection {
    let electrons = plasma.electrons().density.at(label).max(1.0);
    let temperature = plasma.electrons().temperature_ev.at(label);
    let fit = Fit {
        table: if kev_per_amu < 100.0 { &LOW } else { &HIGH },
        energy: kev_per_amu,
        n: electrons.clamp(DENSITIES_M3[0], DENSITIES_M3[1]) / 1e19,
        u: (temperature.clamp(TEMPERATURES_EV[0], TEMPERATURES_EV[1]) / 1e3).ln(),
    };
    let ions = || plasma.ions().iter().map(|ion| (ion.species, ion.density.at(label)));

    // The isotopes count by their densities. A plasma with none, such as helium, starts from deuterium's σ_H.
    let isotopes = || ions().filter(|&(species, _)| is_hydrogen(species));
    let hydrogen: f64 = isotopes().map(|(_, density)| density).sum();
    let pure = if hydrogen > 0.0 {
        isotopes()
            .map(|(species, density)| {
                density / hydrogen * fit.in_hydrogen((species.mass / AMU).clamp(1.0, 3.0))
            })
            .sum()
    } else {
        fit.in_hydrogen(2.0)
    };

    // Each impurity's charge, and its part of Z_eff − 1.
    let impurities = || {
        let charges = ions().map(|(species, density)| (species.charge / CHARGE, density / electrons));
        charges.filter(|&(z, _)| z > 1.01).map(|(z, fraction)| (z, fraction * z * (z - 1.0)))
    };
    let z_eff = 1.0 + impurities().map(|(_, part)| part).sum::<f64>();
    let highest_z_eff = if impurities().all(|(z, _)| z < 6.01) { 6.01 } else { 5.01 };
    let held = ((highest_z_eff - 1.0) / (z_eff - 1.0)).min(1.0);
    let term = |(z, part): (f64, f64)| held * part * fit.of_impurity(z, z_eff);
    let factor = 1.0 + impurities().map(term).sum::<f64>();
    let beyond_iron: f64 = impurities().filter(|&(z, _)| z > 26.01).map(term).sum();
    CrossSection {
        // Far from where it was fitted, the sum can turn negative.
        area_m2: pure * factor.max(0.1),
        is_within_fit: electrons <= DENSITIES_M3[1]
            && held == 1.0
            && beyond_iron.abs() < MOST_BEYOND_IRON * factor,
    }
}
