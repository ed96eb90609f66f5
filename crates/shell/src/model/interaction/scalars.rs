//! The scalar operators besides H, and the separable forces from which several are made.

use super::{Cuts, ScalarOperator};
use crate::model::angular::{phase, reduced_harmonic, six_j};
use crate::model::oscillator::radial_integral;
use crate::{ModelSpace, Orbit, Species};
use std::f64::consts::FRAC_1_SQRT_2;

impl ScalarOperator {
    /// T²  less |T_z|(|T_z| + 1): ‖Tψ‖², where T turns a nucleon of the `scarcer` species into the other
    /// in each orbit that both have.
    pub fn isospin_excess(space: &ModelSpace, cuts: Cuts, scarcer: Species) -> Self {
        let orbits = space.orbits();
        let shared = |a: Orbit| {
            a.species == scarcer && orbits.iter().any(|&b| b.species != scarcer && a.same_shape(b))
        };
        Self::tabulate_sparse(
            space,
            cuts,
            |a, c| a.species != c.species && a.same_shape(c),
            |a, b| f64::from(a == b && shared(orbits[a])),
            |indices, j| charge_exchange(indices.map(|index| orbits[index]), j),
        )
    }

    /// H_cm = Σ B†·B, with B the sum of the oscillator lowering operators between valence orbits.
    /// It is A times the quanta of the centre of mass.
    pub fn centre_of_mass(space: &ModelSpace, cuts: Cuts) -> Self {
        let raise = |a, c| ladder(a, c, 1);
        let lower = |a, c| ladder(a, c, -1);
        let orbits = space.orbits();
        let mut elements = Self::tabulate_sparse(
            space,
            cuts,
            are_one_quantum_apart,
            |a, b| self_energy(orbits, [orbits[a], orbits[b]], raise),
            |indices, j| {
                let pairs = indices.map(|index| orbits[index]);
                multipole(pairs, j, 1, raise, lower) + multipole(pairs, j, 1, lower, raise)
            },
        );
        elements.one_body.retain(|_, value| *value != 0.0);
        elements
    }

    /// Σ p²/(2m) and −Σ p₁·p₂/m over the pairs, in units of ħω. The kinetic energy about the centre of mass is
    /// (A − 1)/A of the first and 1/A of the second.
    pub fn kinetic_energy(space: &ModelSpace, cuts: Cuts) -> Self {
        let orbits = space.orbits();
        // p = i (b† − b)/√2 and r = (b† + b)/√2, so p² and r² differ only in the sign off the diagonal.
        let momentum = |a, c| ladder(a, c, 1) - ladder(a, c, -1);
        let mut elements = Self::tabulate_sparse(
            space,
            cuts,
            are_one_quantum_apart,
            |a, b| if a == b { 0.5 } else { -0.5 } * radius_squared(orbits[a], orbits[b]),
            |indices, j| multipole(indices.map(|index| orbits[index]), j, 1, momentum, momentum) / 2.0,
        );
        elements.one_body.retain(|_, value| *value != 0.0);
        elements
    }

    /// The mean of (r − R)²/b² over the nucleons of one species, with R the centre of mass of so many protons and
    /// neutrons. For protons it is Σ (δ (1 − 2/A)/Z + 1/A²) r² + Σ (2/A² − 2 (δ₁ + δ₂)/(ZA)) r₁·r₂, with δ = 1 for them.
    pub fn mean_square_radius(space: &ModelSpace, cuts: Cuts, nucleons: [u32; 2], species: Species) -> Self {
        let orbits = space.orbits();
        let mass = f64::from(nucleons[0] + nucleons[1]);
        let share = |a: usize| f64::from(orbits[a].species == species) / f64::from(nucleons[species.index()]);
        let position = |a, c| (ladder(a, c, 1) + ladder(a, c, -1)) * FRAC_1_SQRT_2;
        Self::tabulate_sparse(
            space,
            cuts,
            are_one_quantum_apart,
            |a, b| (share(a) * (1.0 - 2.0 / mass) + mass.powi(-2)) * radius_squared(orbits[a], orbits[b]),
            |indices @ [a, b, ..], j| {
                let weight = 2.0 / mass * (mass.recip() - share(a) - share(b));
                weight * multipole(indices.map(|index| orbits[index]), j, 1, position, position)
            },
        )
    }
}

/// ⟨a|r²/b²|c⟩ for orbits of one j.
fn radius_squared(a: Orbit, c: Orbit) -> f64 {
    if a.l == c.l && a.n.abs_diff(c.n) <= 1 { radial_integral(a, 2, c) } else { 0.0 }
}

/// Whether r and p join the two.
fn are_one_quantum_apart(a: Orbit, c: Orbit) -> bool {
    a.lowers_to(c) || c.lowers_to(a)
}

/// ⟨a‖b†‖c⟩ or ⟨a‖b‖c⟩: the parts of √2 r/b that add 1 or −1 `quanta`.
fn ladder(a: Orbit, c: Orbit, quanta: i32) -> f64 {
    if a.quanta() as i32 - c.quanta() as i32 != quanta {
        return 0.0;
    }
    (8.0 * std::f64::consts::PI / 3.0).sqrt() * radial_integral(a, 1, c) * reduced_harmonic(a, 1, c)
}

impl Orbit {
    /// Whether the oscillator's lowering operator takes a nucleon from here to that orbit.
    pub(crate) fn lowers_to(self, lower: Self) -> bool {
        self.lowering(lower) != 0.0
    }

    /// Its reduced element ⟨lower‖b‖self⟩.
    pub(crate) fn lowering(self, lower: Self) -> f64 {
        if self.species == lower.species { ladder(lower, self, -1) } else { 0.0 }
    }
}

/// The element of the operator that swaps the charges of a proton and a neutron.
pub(super) fn charge_exchange([a, b, c, d]: [Orbit; 4], j: u32) -> f64 {
    let swaps = a.species != b.species && a.same_shape(d) && b.same_shape(c);
    if swaps { -phase(two_j(c) + two_j(d) - 2 * j as i32) } else { 0.0 }
}

fn two_j(orbit: Orbit) -> i32 {
    orbit.two_j as i32
}

/// The element of T(1)·U(2) for tensors of this rank, given their reduced elements. For like nucleons
/// it is less the exchange, and normalised.
pub(super) fn multipole(
    [a, b, c, d]: [Orbit; 4],
    j: u32,
    rank: u32,
    first: impl Fn(Orbit, Orbit) -> f64,
    second: impl Fn(Orbit, Orbit) -> f64,
) -> f64 {
    let direct = |c: Orbit, d: Orbit| {
        let strength = first(a, c) * second(b, d);
        if strength == 0.0 {
            return 0.0;
        }
        let recoupling = six_j([two_j(a), two_j(b), 2 * j as i32], [two_j(d), two_j(c), 2 * rank as i32]);
        phase(two_j(b) + two_j(c) + 2 * j as i32) * recoupling * strength
    };
    if a.species != b.species {
        return direct(c, d);
    }
    let exchange = phase(two_j(c) + two_j(d) - 2 * j as i32) * direct(d, c);
    (direct(c, d) - exchange) / ((1.0 + f64::from(a == b)) * (1.0 + f64::from(c == d))).sqrt()
}

/// ⟨a|T·T†|b⟩ within the valence orbits: the part of a separable force that acts on one nucleon.
pub(super) fn self_energy(
    orbits: &[Orbit],
    [a, b]: [Orbit; 2],
    reduced: impl Fn(Orbit, Orbit) -> f64,
) -> f64 {
    let through = orbits.iter().filter(|orbit| orbit.species == a.species);
    through.map(|&c| reduced(a, c) * reduced(b, c)).sum::<f64>() / f64::from(a.states())
}
