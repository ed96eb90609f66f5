//! The occupations and the static moments of levels. A moment is a factor times ⟨JJ|T₀|JJ⟩.

use super::reduced::Sets;
use super::selection::orbits;
use super::tensor::Tensor;
use super::workspace::{LEAST_BUDGET, Workspace};
use crate::basis::Shared;
use crate::matvec::density::DensityPlan;
use crate::states::WorkVectors;
use crate::states::memory::Room;
use crate::states::rebase::stretched;
use crate::states::wave_function::WaveFunction;
use crate::{Analyzer, Backend, Multipole, Precision, Result, Solution};
use deuteron_support::parallel;
use std::f64::consts::PI;

/// The bytes for each basis state: two vectors, and room for the tables.
const BYTES_PER_STATE: u128 = 17;

/// Q = √(16π/5) ⟨JJ|E2₀|JJ⟩.
pub(super) fn quadrupole_factor() -> f64 {
    (16.0 * PI / 5.0).sqrt()
}

impl Analyzer {
    /// Collective: fills in the occupations and the moments of every level.
    pub(crate) fn describe_levels(&self, solution: &mut Solution) -> Result<()> {
        let problem = solution.problem();
        let moments = [
            (self.tensor(problem, problem, Multipole::M1)?, (4.0 * PI / 3.0).sqrt()),
            (self.tensor(problem, problem, Multipole::E2)?, quadrupole_factor()),
        ];
        let workspace = self.workspace_of_any_size(solution)?;
        let mut levels = solution.levels.clone();
        let sets = Sets::new(solution, 0..levels.len());
        for (states, waves) in sets.states.iter().zip(&sets.waves) {
            let basis = &waves[0].basis;
            let partitions = basis.partition_lists();
            let occupations =
                parallel::map(waves, |wave| wave.occupations(&partitions, orbits(problem).len()));
            for (&state, occupations) in states.iter().zip(occupations) {
                levels[state].occupations = occupations?;
                basis.ranks().sum(&mut levels[state].occupations)?;
            }

            let moments = &moments[..basis.two_j.min(2) as usize];
            if let Some(backend) =
                self.backend_for_moments(&workspace.backend, waves[0])?.filter(|_| !moments.is_empty())
            {
                for (&state, values) in states.iter().zip(workspace.moments(&backend, waves, moments)?) {
                    levels[state].magnetic_moment = values.first().copied();
                    levels[state].quadrupole_moment = values.get(1).copied();
                }
            }
        }
        solution.levels = levels;
        Ok(())
    }

    /// Collective: the usual one or else the CPU, if either can hold this state in the M-scheme.
    fn backend_for_moments(&self, usual: &Backend, wave: &WaveFunction) -> Result<Option<Backend>> {
        let ranks = wave.basis.ranks();
        let bytes = BYTES_PER_STATE * wave.basis.space.spec.at_two_m(wave.basis.two_j as i32).dimension()?
            / ranks.count() as u128;
        // A budget is for the device that does the work.
        let budget = self.memory.map(|budget| budget.max(LEAST_BUDGET));
        for (backend, budget) in [(usual, budget), (&Backend::Cpu, budget.filter(|_| usual.gpu().is_none()))]
        {
            if bytes < LEAST_BUDGET.into() || bytes <= Room::measure(backend, ranks, budget)?.device.into() {
                return Ok(Some(backend.clone()));
            }
        }
        Ok(None)
    }
}

impl Workspace {
    /// Each of these moments, for states of one basis.
    pub(super) fn moments(
        &self,
        backend: &Backend,
        waves: &[&WaveFunction],
        moments: &[(Tensor, f64)],
    ) -> Result<Vec<Vec<f64>>> {
        let coupling = stretched(backend, &waves[0].basis)?;
        let basis = &coupling.plan.basis;
        let components = Vec::from_iter(moments.iter().map(|(tensor, _)| tensor.terms(basis, basis)));
        let terms = Vec::from_iter(components.iter().flat_map(|(terms, _)| terms).copied());
        let density = backend.density(DensityPlan::new([basis; 2], &terms)?)?;
        let mut work = WorkVectors::new(backend, coupling.plan.room, Precision::Double)?;
        let mut all = vec![];
        for wave in waves {
            self.check_stop()?;
            work.expand_one(&coupling, wave)?;
            let mut elements =
                density.elements(None, &work.block.resident_mut()?[WorkVectors::SOURCE])?.into_iter();
            let moment = |((_, weights), (_, factor)): (&(_, Vec<f64>), &(_, f64))| {
                factor
                    * weights.iter().zip(&mut elements).map(|(weight, element)| weight * element).sum::<f64>()
            };
            all.push(components.iter().zip(moments).map(moment).collect());
        }
        Ok(all)
    }
}
