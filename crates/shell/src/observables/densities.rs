//! One-body transition densities.

use super::selection::{allowed_pairs, tensors};
use crate::{Analyzer, Result, Solution};

/// The one-body transition density of one pair of states and one pair of orbits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// The orbit a that gains a nucleon, from 0.
    pub filled: usize,
    /// The orbit b that loses one.
    pub emptied: usize,
    /// ⟨f‖[a†ₐ ã_b]^λ‖i⟩/√(2λ + 1), so that ⟨f‖O‖i⟩ = Σ value · ⟨a‖O‖b⟩.
    pub value: f64,
}

impl Analyzer {
    /// The densities of one rank for every pair of states and of orbits that J and parity allow. The
    /// nuclei are the same, or differ by turning one nucleon into the other kind.
    pub fn densities(&self, from: &Solution, to: &Solution, rank: u32) -> Result<Vec<Density>> {
        let (mut workshop, mut found) = (self.workshop(from)?, vec![]);
        for odd in [false, true] {
            let tensors = tensors(from.problem(), to.problem(), rank, odd)?;
            let pairs = if tensors.orbits.is_empty() {
                vec![]
            } else {
                allowed_pairs(from, to, tensors.two_rank, odd)
            };
            for (&[state, to_state], values) in
                pairs.iter().zip(workshop.reduced([from, to], &tensors, &pairs)?)
            {
                let density = |(&(filled, emptied), value): (&(usize, Option<usize>), f64)| {
                    Some(Density { state, to_state, filled, emptied: emptied?, value })
                };
                found.extend(tensors.orbits.iter().zip(values).filter_map(density));
            }
        }
        found.sort_by_key(|density| (density.state, density.to_state));
        Ok(found)
    }
}
