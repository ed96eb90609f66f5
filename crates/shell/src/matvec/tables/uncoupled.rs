//! Matrix elements between single-particle modes, in terms of nucleons.

use crate::basis::Mode;
use crate::model::angular::pair_coefficients;
use crate::model::interaction::ScalarOperator;

/// Σ h(i, k) a†ᵢ aₖ + Σ_{i<j, k<l} V(ij, kl) a†ᵢ a†ⱼ aₗ aₖ.
pub(crate) struct Uncoupled<'a> {
    modes: &'a [Mode],
    elements: &'a ScalarOperator,
}

/// The amplitude of a†ᵢ a†ⱼ in A†_JM of their orbits, as a factor times a coefficient for each J.
pub(super) fn amplitudes(i: &Mode, j: &Mode) -> (f64, &'static [f64]) {
    let (a, b, factor) = match i.orbit.cmp(&j.orbit) {
        std::cmp::Ordering::Less => (i, j, 1.0),
        std::cmp::Ordering::Equal => (i, j, std::f64::consts::SQRT_2),
        std::cmp::Ordering::Greater => (j, i, -1.0),
    };
    (factor, pair_coefficients([a.two_j, a.two_m], [b.two_j, b.two_m]))
}

/// The lower first.
pub(super) fn orbits_of(modes: &[Mode], pair: [usize; 2]) -> [usize; 2] {
    let [a, b] = pair.map(|mode| modes[mode].orbit);
    [a.min(b), a.max(b)]
}

impl<'a> Uncoupled<'a> {
    pub fn new(modes: &'a [Mode], elements: &'a ScalarOperator) -> Self {
        Self { modes, elements }
    }

    pub fn one_body(&self, i: usize, k: usize) -> f64 {
        let value = self.elements.one_body.get(&orbits_of(self.modes, [i, k]));
        value.filter(|_| self.modes[i].two_m == self.modes[k].two_m).copied().unwrap_or(0.0)
    }

    /// The antisymmetrised element, for pairs in any order that have the same M.
    pub fn two_body(&self, left: [usize; 2], right: [usize; 2]) -> f64 {
        let orbits = [left, right].map(|pair| orbits_of(self.modes, pair));
        let [a, b] = orbits[0].min(orbits[1]);
        let [c, d] = orbits[0].max(orbits[1]);
        let elements = self.elements.two_body.between([a, b, c, d]);
        let [left, right] = [left, right].map(|[i, j]| amplitudes(&self.modes[i], &self.modes[j]));
        left.0
            * right.0
            * elements.map(|(j, value)| left.1[j as usize] * value * right.1[j as usize]).sum::<f64>()
    }
}
