//! The derivatives of energies by the elements of the interaction: ∂E/∂x = ⟨ψ|∂H/∂x|ψ⟩, by Hellmann and Feynman.

use super::reduced::Pair;
use super::selection::orbits;
use super::sweep::Key;
use super::two_body::listed;
use crate::model::angular::hats;
use crate::model::cluster::Cluster;
use crate::{Analyzer, MatrixElement, Orbit, Result, Solution, Species};
use std::collections::BTreeMap;

/// About what the derivative of H by one element takes, for each order of its pairs.
const BYTES_PER_ELEMENT: usize = 1024;

/// How the energies of some states change with the elements of their interaction.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Gradients {
    /// The interaction's [parameters](crate::Interaction::parameters).
    pub parameters: Vec<MatrixElement>,
    /// Each state, with the derivative of its energy by each of those.
    pub states: Vec<(usize, Vec<f64>)>,
}

/// The two-body elements that the symmetries allow, in both orders.
fn elements(orbits: &[Orbit]) -> usize {
    let mut alike = BTreeMap::<_, usize>::new();
    for pair in Cluster::pairs(orbits) {
        *alike
            .entry((pair.count(orbits, Species::Proton), pair.two_j(orbits), pair.is_odd(orbits)))
            .or_default() += 1;
    }
    alike.values().map(|pairs| pairs * pairs).sum()
}

impl Analyzer {
    /// For every state, with the partners of each element tied by `isospin` or not. The mass scaling is included.
    pub fn gradients(&self, solution: &Solution, isospin: bool) -> Result<Gradients> {
        let problem = solution.problem();
        self.check_table::<[u8; BYTES_PER_ELEMENT]>(elements(orbits(problem)), "elements", solution)?;
        let derivatives = problem.interaction().derivatives(isospin, problem.nucleus().mass())?;
        let (parameters, derivatives): (Vec<_>, Vec<_>) = derivatives
            .into_iter()
            .map(|(parameter, operator)| (parameter, operator.reduced(orbits(problem))))
            .unzip();
        let mut keys: Vec<Key> =
            derivatives.iter().flat_map(|elements| elements.keys()).map(|&ends| (ends, 0)).collect();
        keys.sort_unstable();
        keys.dedup();

        let pairs: Vec<Pair> = listed(solution).map(|state| [state; 2]).collect();
        self.check_table::<f64>(pairs.len() * parameters.len(), "gradients", solution)?;
        let mut states = Vec::from_iter(pairs.iter().map(|pair| (pair[0], vec![])));
        // Every one of these keys is allowed between a state and itself.
        self.sweep([solution; 2], &keys, &pairs, &mut |pair, _, densities| {
            let (state, gradient) = &mut states[pair];
            let norm = hats(&[solution.levels[*state].two_j as i32]);
            for elements in &derivatives {
                let density = |ends| densities[keys.partition_point(|key| key.0 < ends)];
                gradient
                    .push(elements.iter().map(|(&ends, value)| value * density(ends)).sum::<f64>() / norm);
            }
        })?;
        Ok(Gradients { parameters, states })
    }
}
