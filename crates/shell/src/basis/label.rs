//! The additive quantum numbers that sort determinants into classes.

use std::ops::{Add, Neg, Sub};

/// The oscillator quanta and eleven occupation bounds.
pub(crate) const MOST_BOUNDS: usize = 12;

/// What the Hamiltonian conserves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Conserved {
    /// Quasiparticles of each species.
    pub particles: [i16; 2],
    pub two_m: i16,
    pub odd: bool,
}

/// What the Hamiltonian conserves, and the sums that a truncation bounds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Label {
    pub conserved: Conserved,
    pub sums: [i16; MOST_BOUNDS],
}

impl Conserved {
    pub fn size(self) -> i16 {
        self.particles[0] + self.particles[1]
    }
}

impl Add for Conserved {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let particles = [0, 1].map(|species| self.particles[species] + other.particles[species]);
        Self { particles, two_m: self.two_m + other.two_m, odd: self.odd != other.odd }
    }
}

impl Neg for Conserved {
    type Output = Self;

    fn neg(self) -> Self {
        Self { particles: self.particles.map(Neg::neg), two_m: -self.two_m, odd: self.odd }
    }
}

impl Sub for Conserved {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self + -other
    }
}

impl Label {
    /// Only what the bounds see: without M and parity.
    pub fn bounded(self) -> Self {
        Self { conserved: Conserved { two_m: 0, odd: false, ..self.conserved }, ..self }
    }
}

impl Neg for Label {
    type Output = Self;

    fn neg(self) -> Self {
        Self { conserved: -self.conserved, sums: self.sums.map(Neg::neg) }
    }
}

impl Add for Label {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            conserved: self.conserved + other.conserved,
            sums: std::array::from_fn(|i| self.sums[i] + other.sums[i]),
        }
    }
}
