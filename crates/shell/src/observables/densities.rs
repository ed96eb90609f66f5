//! One-body transition densities.

use super::selection::{allowed_pairs, unit_tensor};
use super::tensor::Tensor;
use crate::{Analyzer, Result, Solution};

/// The one-body transition density of one pair of states and one pair of orbits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// The angular momentum λ.
    pub rank: u32,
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
        let mut workspace = self.workspace(from)?;
        let mut found = vec![];
        for odd in [false, true] {
            let Tensor { two_rank, elements } = unit_tensor(from.problem(), to.problem(), rank, odd)?;
            let pairs = allowed_pairs(from, to, two_rank, odd);
            // Each pair of orbits takes a product for each initial state, and a sweep gives all for one pair of states.
            let values = if from.problem().has_many_modes() && elements.len() > to.levels.len() {
                let keys = Vec::from_iter(elements.iter().map(|&(ends, _)| (ends, rank)));
                let mut values = vec![vec![0.0; pairs.len()]; keys.len()];
                self.sweep([from, to], &keys, &pairs, &mut |pair, allowed, densities| {
                    allowed.iter().zip(densities).for_each(|(&key, &density)| values[key][pair] = density);
                })?;
                values
            } else {
                let alone = |&element| Tensor { two_rank, elements: vec![element] };
                workspace.reduced([from, to], &Vec::from_iter(elements.iter().map(alone)), &pairs)?
            };
            for (index, &[state, to_state]) in pairs.iter().enumerate() {
                for ((ends, _), values) in elements.iter().zip(&values) {
                    let [filled, emptied] = ends.map(|cluster| cluster.orbits()[0]);
                    found.push(Density { state, to_state, rank, filled, emptied, value: values[index] });
                }
            }
        }
        found.sort_by_key(|density| (density.state, density.to_state));
        Ok(found)
    }
}
