//! The scalar operators besides H, and the separable forces from which several are made.

use super::{Cuts, ScalarOperator};
use crate::model::angular::{phase, reduced_harmonic, six_j};
use crate::model::oscillator::radial_integral;
use crate::{ModelSpace, Orbit, Species};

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
