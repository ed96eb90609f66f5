//! Fusion with the thermal ions, by the cross-sections of Bosch and Hale, Nucl. Fusion 32 (1992) 611:
//!
//!   σ = 10⁻³¹ m² S(E) / (E exp(B_G / √E)),   with E the centre-of-mass energy in keV and S a ratio of polynomials.

use super::Plasma;
use crate::numerics::constants::{AMU, CHARGE, INVERSE_C2, Species};
use rayon::prelude::*;
use std::f64::consts::PI;

/// Intervals of the table, in the label and in the speed.
pub const SURFACES: usize = 101;
pub const SPEEDS: usize = 96;

struct Reaction {
    /// The mass numbers of the two nuclei, the lesser first.
    nuclei: [f64; 2],
    makes_neutron: bool,
    gamow: f64,
    reduced_mass_kev: f64,
    /// Each fit's highest energy, its numerator, and its denominator from the linear term.
    fits: &'static [(f64, [f64; 5], [f64; 4])],
}

const REACTIONS: [Reaction; 3] = [
    Reaction {
        nuclei: [2.0, 3.0],
        makes_neutron: true,
        gamow: 34.3827,
        reduced_mass_kev: 1_124_656.0,
        fits: &[
            (530.0, [6.927e4, 7.454e8, 2.05e6, 5.2002e4, 0.0], [63.8, -0.995, 6.981e-5, 1.728e-4]),
            (4700.0, [-1.4714e6, 0.0, 0.0, 0.0, 0.0], [-8.4127e-3, 4.7983e-6, -1.0748e-9, 8.5184e-14]),
        ],
    },
    Reaction {
        nuclei: [2.0, 2.0],
        makes_neutron: false,
        gamow: 31.397,
        reduced_mass_kev: 937_814.0,
        fits: &[(5000.0, [5.5576e4, 210.54, -3.2638e-2, 1.4987e-6, 1.8181e-10], [0.0; 4])],
    },
    Reaction {
        nuclei: [2.0, 2.0],
        makes_neutron: true,
        gamow: 31.397,
        reduced_mass_kev: 937_814.0,
        fits: &[(4900.0, [5.3701e4, 330.27, -0.12706, 2.9327e-5, -2.5151e-9], [0.0; 4])],
    },
];

impl Reaction {
    /// Above its last fit it keeps the value there.
    fn cross_section_m2(&self, kev: f64) -> f64 {
        let last = &self.fits[self.fits.len() - 1];
        let (highest, numerator, denominator) = self.fits.iter().find(|fit| kev <= fit.0).unwrap_or(last);
        let kev = kev.clamp(1e-3, *highest);
        let polynomial = |factors: &[f64]| factors.iter().rev().fold(0.0, |sum, factor| sum * kev + factor);
        1e-31 * polynomial(numerator)
            / (1.0 + kev * polynomial(denominator))
            / (kev * (self.gamow / kev.sqrt()).exp())
    }

    /// For an ion of speed v among Maxwellians of v_t = √(2T/m),
    ///
    ///   ⟨σv⟩ = ∫ σ(w) w² [exp(−(w − v)²/v_t²) − exp(−(w + v)²/v_t²)] dw / (√π v v_t).
    fn reactivity(&self, speed: f64, thermal: f64) -> f64 {
        let speed = speed.max(1e-3 * thermal);
        let (low, high) = ((speed - 4.0 * thermal).max(0.0), speed + 6.0 * thermal);
        let term = |node: u32| {
            let w = low + (high - low) * (f64::from(node) + 0.5) / 32.0;
            let spread =
                (-((w - speed) / thermal).powi(2)).exp() * -(-4.0 * w * speed / thermal.powi(2)).exp_m1();
            self.cross_section_m2(0.5 * self.reduced_mass_kev * w * w * INVERSE_C2) * w * w * spread
        };
        (0..32).map(term).sum::<f64>() * (high - low) / (32.0 * PI.sqrt() * speed * thermal)
    }
}

/// ⟨σv⟩ of D–T in m³/s, as the same paper fits it from 0.2 to 100 keV.
pub fn thermal_reactivity(temperature_ev: f64) -> f64 {
    let Reaction { gamow, reduced_mass_kev, .. } = REACTIONS[0];
    let t = temperature_ev / 1e3;
    let ratio = t * (1.51361e-2 + t * (4.60643e-3 - t * 1.0675e-4))
        / (1.0 + t * (7.51886e-2 + t * (1.35e-2 + t * 1.366e-5)));
    let theta = t / (1.0 - ratio);
    let xi = (gamow.powi(2) / (4.0 * theta)).cbrt();
    1.17302e-15 * theta * (xi / (reduced_mass_kev * t.powi(3))).sqrt() * (-3.0 * xi).exp()
}

/// The reactions a second of one fast ion.
pub struct FusionRates {
    /// For each surface, then each speed: all reactions and those with a neutron, then the rise of both to the next.
    pub rows: Vec<[f64; 4]>,
    pub surfaces_per_label: f64,
    pub nodes_per_speed: f64,
}

impl FusionRates {
    /// Nothing if the marker has no partner in the plasma.
    pub fn new(plasma: &Plasma, marker: Species, highest_speed: f64) -> Option<Self> {
        let mass_number = |species: Species| {
            if (species.charge / CHARGE - 1.0).abs() < 0.01 { species.mass / AMU } else { 0.0 }
        };
        let mut pairs = vec![];
        for ion in plasma.ions() {
            let (own, other) = (mass_number(marker), mass_number(ion.species));
            let is_theirs = |reaction: &&Reaction| {
                [own.min(other), own.max(other)].iter().zip(reaction.nuclei).all(|(a, b)| (a - b).abs() < 0.1)
            };
            pairs.extend(REACTIONS.iter().filter(is_theirs).map(|reaction| (ion, reaction)));
        }
        let (surfaces_per_label, nodes_per_speed) =
            ((SURFACES - 1) as f64 / plasma.reach().max(1.0), SPEEDS as f64 / highest_speed);
        let surface = |surface: usize| {
            let label = surface as f64 / surfaces_per_label;
            let rates = |node: usize| {
                pairs.iter().fold([0.0; 2], |[all, neutrons], (ion, reaction)| {
                    let thermal = (2.0 * CHARGE * ion.temperature_ev.at(label) / ion.species.mass).sqrt();
                    let rate =
                        ion.density.at(label) * reaction.reactivity(node as f64 / nodes_per_speed, thermal);
                    [all + rate, neutrons + rate * f64::from(reaction.makes_neutron)]
                })
            };
            let rates: Vec<[f64; 2]> = (0..=SPEEDS).map(rates).collect();
            let row = |ends: &[[f64; 2]]| {
                [ends[0][0], ends[0][1], ends[1][0] - ends[0][0], ends[1][1] - ends[0][1]]
            };
            rates.windows(2).map(row).collect::<Vec<_>>()
        };
        let rows = || (0..=SURFACES).into_par_iter().flat_map_iter(surface).collect();
        (!pairs.is_empty()).then(|| Self { rows: rows(), surfaces_per_label, nodes_per_speed })
    }

    pub fn highest(&self) -> f64 {
        self.rows.iter().map(|row| row[0] + row[2].max(0.0)).fold(1e-100, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_reactivity_is_that_of_the_published_table() {
        for (kev, tabulated) in [(1.0, 6.857e-27), (10.0, 1.136e-22), (20.0, 4.330e-22), (50.0, 8.649e-22)] {
            assert!((thermal_reactivity(1e3 * kev) / tabulated - 1.0).abs() < 1e-3, "{kev} keV");
        }
    }

    /// A beam that is itself Maxwellian gives the thermal reactivities of the paper's table VIII, at 10 keV.
    #[test]
    fn a_thermal_beam_has_the_published_reactivities() {
        for (reaction, tabulated) in REACTIONS.iter().zip([1.136e-22, 5.781e-25, 6.023e-25]) {
            let [beam, target] = reaction.nuclei.map(|number| (2e4 * CHARGE / (1.006 * number * AMU)).sqrt());
            let term = |x: f64| {
                0.02 * 4.0 / PI.sqrt() * x * x * (-x * x).exp() * reaction.reactivity(x * beam, target)
            };
            let mean: f64 = (0..300).map(|node| term(0.02 * (f64::from(node) + 0.5))).sum();
            assert!((mean / tabulated - 1.0).abs() < 0.025, "{mean:e}");
        }
    }
}
