//! How many oscillator quanta one nucleon, and one pair, can have.

use crate::{ModelSpace, Orbit};

/// Upper bounds on the quanta 2n + l. They say which two-body elements a basis needs, or a file has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cuts {
    /// Of a proton, and of a neutron.
    pub orbit: [u32; 2],
    /// Of a pair with no, one and two neutrons.
    pub pair: [u32; 3],
}

impl Cuts {
    pub const NONE: Self = Self::of_pairs(u32::MAX);

    /// Two nucleons in 0s, which any cuts allow.
    pub const LEAST: Self = Self::of_pairs(0);

    pub const fn of_pairs(pair: u32) -> Self {
        Self { orbit: [pair; 2], pair: [pair; 3] }
    }

    /// For so many `valence` protons and neutrons with at most `excitations` quanta above their lowest number.
    /// One or two nucleons have the most when all others have their least.
    pub fn of_basis(space: &ModelSpace, valence: [u32; 2], excitations: u32) -> Self {
        let total = lowest_quanta(space, valence).saturating_add(excitations);
        let most = |taken: [u32; 2]| match [0, 1].map(|species| valence[species].checked_sub(taken[species]))
        {
            [Some(protons), Some(neutrons)] => total - lowest_quanta(space, [protons, neutrons]),
            _ => 0,
        };
        Self { orbit: [[1, 0], [0, 1]].map(most), pair: [[2, 0], [1, 1], [0, 2]].map(most) }
    }

    /// What both allow.
    pub fn common(self, other: Self) -> Self {
        Self {
            orbit: std::array::from_fn(|species| self.orbit[species].min(other.orbit[species])),
            pair: std::array::from_fn(|kind| self.pair[kind].min(other.pair[kind])),
        }
    }

    /// The most quanta of any nucleon.
    pub fn highest_orbit(&self) -> u32 {
        self.orbit[0].max(self.orbit[1])
    }

    /// The most quanta of any pair.
    pub fn highest_pair(&self) -> u32 {
        self.pair.into_iter().fold(0, u32::max)
    }

    pub fn has_orbit(&self, orbit: Orbit) -> bool {
        orbit.quanta() <= self.orbit[orbit.species.index()]
    }

    pub fn has_pair(&self, a: Orbit, b: Orbit) -> bool {
        self.has_orbit(a)
            && self.has_orbit(b)
            && a.quanta() + b.quanta() <= self.pair[a.species.index() + b.species.index()]
    }

    pub fn has_element(&self, space: &ModelSpace, orbits: [usize; 4]) -> bool {
        let [a, b, c, d] = orbits.map(|orbit| space.orbits()[orbit]);
        self.has_pair(a, b) && self.has_pair(c, d)
    }

    /// The pairs of orbits a ≤ b within them, in lexical order.
    pub fn pairs(&self, space: &ModelSpace) -> Vec<[usize; 2]> {
        let orbits = space.orbits();
        let all = (0..orbits.len()).flat_map(|a| (a..orbits.len()).map(move |b| [a, b]));
        all.filter(|&[a, b]| self.has_pair(orbits[a], orbits[b])).collect()
    }
}

/// The least Σ (2n + l) that the Pauli principle allows to so many protons and neutrons.
pub(crate) fn lowest_quanta(space: &ModelSpace, nucleons: [u32; 2]) -> u32 {
    space.least_sum(nucleons, |orbit, _| orbit.quanta() as i32) as u32
}
