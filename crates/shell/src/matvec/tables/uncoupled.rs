//! Matrix elements between single-particle modes, in terms of nucleons.

use crate::basis::Mode;
use crate::model::angular::clebsch_gordan;
use crate::model::interaction::ScalarOperator;

/// Σ h(i, k) a†ᵢ aₖ + Σ_{i<j, k<l} V(ij, kl) a†ᵢ a†ⱼ aₗ aₖ.
pub(crate) struct Uncoupled<'a> {
    modes: &'a [Mode],
    elements: &'a ScalarOperator,
    /// Per ordered pair of modes and per J, the amplitude of a†ᵢ a†ⱼ in A†_JM of their orbits.
    amplitudes: Vec<Vec<f64>>,
}

impl<'a> Uncoupled<'a> {
    pub fn new(modes: &'a [Mode], elements: &'a ScalarOperator) -> Self {
        let amplitudes = |i: &Mode, j: &Mode| {
            let (a, b, factor) = match i.orbit.cmp(&j.orbit) {
                std::cmp::Ordering::Less => (i, j, 1.0),
                std::cmp::Ordering::Equal => (i, j, std::f64::consts::SQRT_2),
                std::cmp::Ordering::Greater => (j, i, -1.0),
            };
            let amplitude = |two_j: i32| factor * clebsch_gordan(a.two_j, a.two_m, b.two_j, b.two_m, two_j);
            (0..=a.two_j + b.two_j).step_by(2).map(amplitude).collect()
        };
        let amplitudes = modes.iter().flat_map(|i| modes.iter().map(|j| amplitudes(i, j))).collect();
        Self { modes, elements, amplitudes }
    }

    pub fn one_body(&self, i: usize, k: usize) -> f64 {
        let a = &self.modes[i];
        let b = &self.modes[k];
        let value = self.elements.one_body.get(&[a.orbit.min(b.orbit), a.orbit.max(b.orbit)]);
        value.filter(|_| a.two_m == b.two_m).copied().unwrap_or(0.0)
    }

    /// The antisymmetrised element, for pairs in any order that have the same M.
    pub fn two_body(&self, left: [usize; 2], right: [usize; 2]) -> f64 {
        let orbits = |pair: [usize; 2]| {
            let [a, b] = pair.map(|mode| self.modes[mode].orbit);
            [a.min(b), a.max(b)]
        };
        let [a, b] = orbits(left).min(orbits(right));
        let [c, d] = orbits(left).max(orbits(right));
        let [left, right] = [left, right].map(|[i, j]| &self.amplitudes[i * self.modes.len() + j]);
        self.elements
            .two_body
            .between([a, b, c, d])
            .map(|(j, value)| left[j as usize] * value * right[j as usize])
            .sum()
    }
}
