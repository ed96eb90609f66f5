//! Each term as a sum of products P Q†, which fill dense blocks.
//!
//! Terms are put in normal order about a vacuum, so that Q† and P† mostly remove quasiparticles, and leave few
//! spectators. That is Wick's theorem: a b† on the right of its own b also leaves a term without the two.

use crate::basis::BasisSpec;
use crate::matvec::term::{Factor, Term};
use rustc_hash::FxHashMap;

/// The P and the Q that can follow the same spectators. The sums of its block are ⟨P Q†⟩, row by row.
#[derive(Default)]
pub(super) struct Channel {
    /// The P, which lead from spectators to the final state; and the Q, which lead to the initial one.
    pub halves: [Vec<Term>; 2],
    pub offset: usize,
}

/// One of the sums, with the sign that it has in a term.
pub(super) struct Part {
    pub term: u32,
    pub sum: u32,
    pub is_negative: bool,
}

pub(super) struct Channels {
    pub list: Vec<Channel>,
    pub parts: Vec<Part>,
    pub sums: usize,
}

/// The nucleons of each species, the M and the parity that Q adds; and the b† in P and in Q.
type Kind = ([i32; 2], i32, bool, [usize; 3]);

impl Channels {
    /// The vacuum has nucleons in the `filled` modes. The terms have 0, 2 or 4 factors.
    pub fn new(spec: &BasisSpec, filled: &[bool], terms: &[Term]) -> Self {
        let excites = |factor: &Factor| factor.fills != filled[usize::from(factor.mode)];
        let kind = |halves: [Term; 2]| {
            let [left, right] = halves.map(|half| half.factors().iter().copied().filter(excites).count());
            let mut kind: Kind = ([0; 2], 0, false, [left, right, halves[1].factors().len()]);
            for factor in halves[1].factors() {
                let mode = &spec.modes[usize::from(factor.mode)];
                let sign = if factor.fills { 1 } else { -1 };
                kind.0[mode.species.index()] += sign;
                kind.1 += sign * mode.two_m;
                kind.2 ^= mode.label.conserved.odd;
            }
            kind
        };
        let mut products = vec![];
        let mut numbers = FxHashMap::<Kind, usize>::default();
        for (index, &term) in terms.iter().enumerate() {
            normal_order(term.factors(), false, &excites, &mut |factors, is_negative| {
                let (left, right) = factors.split_at(factors.len() / 2);
                let [left, right] = [left, right].map(|half| half.iter().copied().collect::<Term>());
                let halves = [left, right.adjoint()];
                let next = numbers.len();
                products.push((index, *numbers.entry(kind(halves)).or_insert(next), halves, is_negative));
            });
        }

        let mut list = Vec::from_iter((0..numbers.len()).map(|_| Channel::default()));
        for &(_, channel, halves, _) in &products {
            for (known, half) in list[channel].halves.iter_mut().zip(halves) {
                if let Err(place) = known.binary_search(&half) {
                    known.insert(place, half);
                }
            }
        }
        let mut sums = 0;
        for channel in &mut list {
            channel.offset = sums;
            sums += channel.halves[0].len() * channel.halves[1].len();
        }
        let part = |(term, channel, halves, is_negative): (usize, usize, [Term; 2], bool)| {
            let Channel { halves: known, offset } = &list[channel];
            let [row, column] = [0, 1].map(|end| known[end].partition_point(|&half| half < halves[end]));
            Part { term: term as u32, sum: (offset + row * known[1].len() + column) as u32, is_negative }
        };
        Self { parts: products.into_iter().map(part).collect(), list, sums }
    }
}

/// Visits each product of the normal order, with its sign. The b† rise in their modes, and then the b fall.
fn normal_order(
    factors: &[Factor],
    is_negative: bool,
    excites: &impl Fn(&Factor) -> bool,
    visit: &mut impl FnMut(&[Factor], bool),
) {
    let place = |factor: &Factor| {
        if excites(factor) { i32::from(factor.mode) } else { i32::MAX - i32::from(factor.mode) }
    };
    let Some(first) = factors.windows(2).position(|two| place(&two[0]) >= place(&two[1])) else {
        return visit(factors, is_negative);
    };
    let [left, right] = [factors[first], factors[first + 1]];
    if left == right {
        return;
    }
    let around = |middle: &[Factor]| -> Term {
        factors[..first].iter().chain(middle).chain(&factors[first + 2..]).copied().collect()
    };
    if left.mode == right.mode {
        normal_order(around(&[]).factors(), is_negative, excites, visit);
    }
    normal_order(around(&[right, left]).factors(), !is_negative, excites, visit);
}
