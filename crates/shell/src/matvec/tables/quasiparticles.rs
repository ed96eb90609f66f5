//! An operator in terms of quasiparticles, in normal order about a vacuum.

use super::{Uncoupled, Vacuum};
use crate::basis::{BasisSpec, Mode};
use crate::model::angular::phase;
use crate::model::interaction::ScalarOperator;
use std::collections::BTreeMap;

/// The place of a mode that no basis state can occupy.
const LEFT_OUT: usize = usize::MAX;

/// c + Σ h(i, k) :b†ᵢ bₖ: + Σ_{i<j, k<l} V(ij, kl) :b†ᵢ b†ⱼ bₗ bₖ:.
///
/// A hole is made by b†ᵢ = (−1)ⁱ aᵢ. With that phase a determinant has the same sign whether it is
/// written in nucleons or in holes.
pub(crate) struct NormalOrdered<'a> {
    modes: &'a [Mode],
    nucleons: Uncoupled<'a>,
    pub constant: f64,
    /// Per mode: the first of those with its species, m and parity, where its row starts, and its column.
    places: Vec<[usize; 3]>,
    one_body: Vec<f64>,
    /// What `one_body` and `constant` become when they are merged into the two-body part.
    merged: Option<Vec<f64>>,
    /// Per orbit, its mode with m = 1/2.
    middles: Vec<usize>,
}

impl<'a> NormalOrdered<'a> {
    pub fn new(spec: &'a BasisSpec, vacuum: &Vacuum, elements: &'a ScalarOperator) -> Self {
        let modes = &spec.modes[..];
        let count = spec.modes.len();
        let nucleons = Uncoupled::new(modes, elements);
        let present = Vec::from_iter((0..count).filter(|&f| modes[f].hole != vacuum.filled[f]));
        let mean_field = |i: usize, k: usize| {
            nucleons.one_body(i, k) + present.iter().map(|&f| nucleons.two_body([i, f], [k, f])).sum::<f64>()
        };
        let constant: f64 = present.iter().map(|&f| (nucleons.one_body(f, f) + mean_field(f, f)) / 2.0).sum();
        let mut by_conserved = BTreeMap::<_, Vec<usize>>::new();
        for mode in (0..count).filter(|&mode| vacuum.filled[mode] || spec.can_occupy(mode)) {
            by_conserved.entry(modes[mode].label.conserved).or_default().push(mode);
        }
        let mut places = vec![[LEFT_OUT; 3]; count];
        let mut entries = vec![];
        for alike in by_conserved.values() {
            for (column, &i) in alike.iter().enumerate() {
                places[i] = [alike[0], entries.len(), column];
                entries.extend(alike.iter().map(|&k| (i, k)));
            }
        }
        let entries = || entries.iter().copied();
        let one_body: Vec<f64> = entries()
            .map(|(i, k)| as_nucleons(modes, i, k))
            .map(|(i, k, sign)| sign * mean_field(i, k))
            .collect();

        // With ν = Σⱼ :b†ⱼ bⱼ: fixed, Σⱼ :b†ᵢ b†ⱼ bⱼ bₖ: = (ν − 1 + nᵢ + nₖ) :b†ᵢ bₖ:, where n is 1 if filled.
        let excess = f64::from(vacuum.excess(spec));
        let merge = |((i, k), element): ((usize, usize), &f64)| {
            let partners = excess - 1.0 + f64::from(vacuum.filled[i]) + f64::from(vacuum.filled[k]);
            (element + if i == k { constant / excess } else { 0.0 }) / partners
        };
        let merged = is_all_two_body(spec, vacuum).then(|| entries().zip(&one_body).map(merge).collect());
        let mut middles = Vec::from_iter((0..count).filter(|&mode| modes[mode].two_m == 1));
        middles.sort_by_key(|&mode| modes[mode].orbit);
        Self { modes, nucleons, constant, places, one_body, merged, middles }
    }

    fn entry(&self, matrix: &[f64], i: usize, k: usize) -> f64 {
        let [first, row, _] = self.places[i];
        let [other, _, column] = self.places[k];
        if first == other && first != LEFT_OUT { matrix[row + column] } else { 0.0 }
    }

    pub fn one_body(&self, i: usize, k: usize) -> f64 {
        self.entry(&self.one_body, i, k)
    }

    /// What the one-body part and the constant add to V_J between two pairs of orbits, for nucleons and a vacuum of whole
    /// orbits. `two_body` has the same uncoupled.
    pub fn merged(&self, [a, b]: [usize; 2], [c, d]: [usize; 2], j: u32) -> f64 {
        let has_common_orbit = a == c || a == d || b == c || b == d;
        let Some(merged) = self.merged.as_ref().filter(|_| has_common_orbit) else { return 0.0 };
        let watched = |[a, c]: [usize; 2], [b, d]: [usize; 2]| {
            if b == d { self.entry(merged, self.middles[a], self.middles[c]) } else { 0.0 }
        };
        let [direct, exchanged] =
            [[c, d], [d, c]].map(|[c, d]| watched([a, c], [b, d]) + watched([b, d], [a, c]));
        let two_j = |orbit: usize| self.modes[self.middles[orbit]].two_j;
        let norm = ((1.0 + f64::from(a == b)) * (1.0 + f64::from(c == d))).sqrt();
        (direct - phase(two_j(c) + two_j(d) - 2 * j as i32) * exchanged) / norm
    }

    /// V(ij, kl) for modes in any order. Where the operator [`is_all_two_body`], this is all of it.
    pub fn two_body(&self, [i, j]: [usize; 2], [k, l]: [usize; 2]) -> f64 {
        let watched = |[i, k]: [usize; 2], [j, l]: [usize; 2]| match &self.merged {
            Some(merged) if j == l => self.entry(merged, i, k),
            _ => 0.0,
        };
        let merged = watched([i, k], [j, l]) + watched([j, l], [i, k])
            - watched([i, l], [j, k])
            - watched([j, k], [i, l]);
        // Each of the two nucleons keeps its species.
        let (k, l, order) =
            if self.modes[i].species == self.modes[k].species { (k, l, 1.0) } else { (l, k, -1.0) };
        let (i, k, first) = as_nucleons(self.modes, i, k);
        let (j, l, second) = as_nucleons(self.modes, j, l);
        merged + order * first * second * self.nucleons.two_body([i, j], [k, l])
    }
}

/// Whether the constant and the one-body part can join the two-body part, and so need no pass of their own.
pub(crate) fn is_all_two_body(spec: &BasisSpec, vacuum: &Vacuum) -> bool {
    vacuum.excess(spec).abs() >= 2
}

/// b†ᵢ bₖ is a†ᵢ aₖ for nucleons, and −(−1)^(i+k) a†ₖ aᵢ in normal order for holes.
fn as_nucleons(modes: &[Mode], i: usize, k: usize) -> (usize, usize, f64) {
    match modes[i].hole {
        true => (k, i, if (i + k).is_multiple_of(2) { -1.0 } else { 1.0 }),
        false => (i, k, 1.0),
    }
}
