//! Pairs of modes sorted by what they conserve, and the dense block V between the pairs of each channel.

use super::Uncoupled;
use crate::basis::{Conserved, Fock, Label, Mode};
use crate::interaction::Elements;
use rayon::prelude::*;
use std::collections::BTreeMap;

#[derive(Debug)]
pub(crate) struct Channel {
    pub conserved: Conserved,
    /// The modes of each pair, ascending. With fewer than two quasiparticles in all, a "pair" is all of them.
    pub pairs: Vec<Vec<usize>>,
    /// Where its block starts in [`Blocks`].
    pub offset: usize,
}

#[derive(Debug)]
pub(crate) struct Channels {
    pub list: Vec<Channel>,
    /// The length of [`Blocks`].
    pub elements: usize,
}

/// The symmetric blocks of every channel, one after another. They hold the whole operator.
#[derive(Debug)]
pub(crate) struct Blocks(pub Vec<f64>);

impl Channels {
    pub fn new(fock: &Fock) -> Self {
        let count = fock.modes.len();
        let pairs: Vec<Vec<usize>> = match fock.total.size() {
            0 => vec![vec![]],
            1 => (0..count).map(|i| vec![i]).collect(),
            _ => (0..count).flat_map(|j| (0..j).map(move |i| vec![i, j])).collect(),
        };
        let mut by_conserved = BTreeMap::<_, Vec<_>>::new();
        for pair in pairs {
            let label = pair.iter().fold(Label::default(), |sum, &mode| sum + fock.modes[mode].label);
            if fock.can_complete(&label) {
                by_conserved.entry(label.conserved).or_default().push(pair);
            }
        }
        let mut channels = Self { list: vec![], elements: 0 };
        for (conserved, pairs) in by_conserved {
            let offset = channels.elements;
            channels.elements += pairs.len() * pairs.len();
            channels.list.push(Channel { conserved, pairs, offset });
        }
        channels
    }

    /// Among n quasiparticles each is in n − 1 pairs, so the one-body part h and the constant c join
    /// the pairs' elements as (h₁ + h₂)/(n − 1) + 2c/(n(n − 1)), and need no pass of their own.
    pub fn blocks(&self, fock: &Fock, elements: &Elements) -> Blocks {
        let operator = NormalOrdered::new(&fock.modes, elements);
        let n = f64::from(fock.total.size());
        let element = |left: &[usize], right: &[usize]| match (left, right) {
            (&[i, j], &[k, l]) => {
                let watched = |moving: [usize; 2], watching: [usize; 2]| match watching[0] == watching[1] {
                    true => operator.one_body(moving[0], moving[1]),
                    false => 0.0,
                };
                let one_body = watched([i, k], [j, l]) + watched([j, l], [i, k])
                    - watched([i, l], [j, k])
                    - watched([j, k], [i, l]);
                let constant = if left == right { 2.0 * operator.constant / n } else { 0.0 };
                operator.two_body([i, j], [k, l]) + (one_body + constant) / (n - 1.0)
            }
            (&[i], &[k]) => operator.one_body(i, k) + if i == k { operator.constant } else { 0.0 },
            _ => operator.constant,
        };
        let block = |channel: &Channel| {
            let pairs = &channel.pairs;
            pairs.iter().flat_map(|left| pairs.iter().map(|right| element(left, right))).collect::<Vec<_>>()
        };
        Blocks(self.list.par_iter().flat_map_iter(block).collect())
    }
}

/// The operator in terms of quasiparticles.
///
/// A hole is made by b†ᵢ = (−1)ⁱ aᵢ. With that phase a determinant has the same sign whether it is
/// written in nucleons or in holes.
struct NormalOrdered<'a> {
    modes: &'a [Mode],
    nucleons: Uncoupled<'a>,
    constant: f64,
    /// h(i, k) + Σ over filled modes f of V(if, kf).
    mean_field: Vec<f64>,
}

impl<'a> NormalOrdered<'a> {
    fn new(modes: &'a [Mode], elements: &'a Elements) -> Self {
        let (nucleons, count) = (Uncoupled::new(modes, elements), modes.len());
        let filled = || (0..count).filter(|&f| modes[f].hole);
        let field = |i: usize, k: usize| match modes[i].label.conserved == modes[k].label.conserved {
            true => {
                nucleons.one_body(i, k) + filled().map(|f| nucleons.two_body([i, f], [k, f])).sum::<f64>()
            }
            false => 0.0,
        };
        let mean_field: Vec<f64> =
            (0..count * count).map(|place| field(place / count, place % count)).collect();
        let constant = filled().map(|f| (nucleons.one_body(f, f) + mean_field[f * count + f]) / 2.0).sum();
        Self { modes, nucleons, constant, mean_field }
    }

    /// b†ᵢ bₖ is a†ᵢ aₖ for nucleons, and −(−1)^(i+k) a†ₖ aᵢ in normal order for holes.
    fn as_nucleons(&self, i: usize, k: usize) -> (usize, usize, f64) {
        match self.modes[i].hole {
            true => (k, i, if (i + k).is_multiple_of(2) { -1.0 } else { 1.0 }),
            false => (i, k, 1.0),
        }
    }

    fn one_body(&self, i: usize, k: usize) -> f64 {
        let (i, k, sign) = self.as_nucleons(i, k);
        sign * self.mean_field[i * self.modes.len() + k]
    }

    fn two_body(&self, [i, j]: [usize; 2], [k, l]: [usize; 2]) -> f64 {
        let ((i, k, first_sign), (j, l, second_sign)) = (self.as_nucleons(i, k), self.as_nucleons(j, l));
        first_sign * second_sign * self.nucleons.two_body([i, j], [k, l])
    }
}
