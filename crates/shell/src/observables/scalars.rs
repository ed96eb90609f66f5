//! The expectation values of scalar operators, by one product each with the tables of H.

use super::reduced::Sets;
use super::tensor::Tensor;
use crate::model::cluster::Cluster;
use crate::model::interaction::ScalarOperator;
use crate::states::LoadedOperator;
use crate::{Analyzer, Result, Solution};
use deuteron_krylov::{Operator, mean_and_spread};

impl Analyzer {
    /// Collective: for each of these states, the mean of each operator. It is taken at M = J, where the basis is smallest.
    pub(super) fn scalar_means(
        &self,
        solution: &Solution,
        states: &[usize],
        operators: &[ScalarOperator],
    ) -> Result<Vec<Vec<f64>>> {
        let workspace = self.workspace(solution)?;
        let backend = workspace.backend.clone();
        let identity = Tensor::adding(Cluster::Empty, 0);
        let mut means = vec![vec![]; solution.levels.len()];
        let sets = Sets::new(solution, states.iter().copied());
        for (states, waves) in sets.states.iter().zip(&sets.waves) {
            let two_j = waves[0].basis.two_j as i32;
            let fitted = self.fitted(&workspace, solution, &waves[0].basis.space.spec.at_two_m(two_j), 2)?;
            let engine = backend.build(&fitted.matvec)?;
            // One operator's elements are on the device at a time.
            for operator in operators {
                let operator = LoadedOperator::new(&engine, operator)?;
                for (&state, wave) in states.iter().zip(waves) {
                    workspace.check_stop()?;
                    let expanded = workspace.image(wave, two_j, &identity, &fitted.matvec.basis)?;
                    let mut vectors = fitted.allocate(&backend, &self.scratch_folder())?;
                    expanded.load_into(&mut vectors, 0)?;
                    operator.apply(&mut vectors, 0, 1)?;
                    means[state].push(mean_and_spread(&mut vectors, 0, 1)?.0);
                }
            }
        }
        Ok(states.iter().map(|&state| means[state].clone()).collect())
    }
}
