//! The sizes and shapes of a nucleus with no core.

use super::moments::quadrupole_factor;
use super::reduced::Sets;
use super::two_body::listed;
use crate::model::interaction::ScalarOperator;
use crate::model::oscillator::length;
use crate::{Analyzer, Error, Multipole, Origin, Result, Solution, Species};

/// How the point nucleons of one state are spread. Each pair is of the protons and the neutrons.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Radii {
    /// The state.
    pub state: usize,
    /// The root-mean-square distance from the centre of mass in fm, if the nucleus has that species.
    pub of_species: [Option<f64>; 2],
    /// The same of all nucleons.
    pub matter: f64,
    /// The quadrupole moments in fm², with unit charge. A centre of mass at rest adds nothing to them.
    pub quadrupole_moments: [f64; 2],
}

impl Analyzer {
    /// For every level of a solution with no core.
    pub fn radii(&self, solution: &Solution) -> Result<Vec<Radii>> {
        let problem = solution.problem();
        let space = problem.interaction().space();
        if Species::BOTH.iter().any(|&species| space.core(species) > 0) {
            return Err(Error::mismatch(format!(
                "radii need a result with no core, and {} has one: for a valence space, give its own radius operator to `expect`",
                problem.interaction().name()
            )));
        }
        let hbar_omega = self.operator_parameters(problem).hbar_omega;
        if hbar_omega.origin == Origin::Default {
            let name = problem.interaction().name();
            let reason =
                format!("radii need the ħω of the basis, and {name} does not state it: give --hbar-omega");
            return Err(Error::invalid("hbar_omega", reason));
        }
        let nucleons = Species::BOTH.map(|species| problem.valence(species));
        let present =
            Vec::from_iter(Species::BOTH.into_iter().filter(|species| nucleons[species.index()] > 0));
        let operator =
            |&species: &Species| ScalarOperator::mean_square_radius(space, problem.cuts, nucleons, species);
        let states = Vec::from_iter(listed(solution));
        let means = self.scalar_means(solution, &states, &Vec::from_iter(present.iter().map(operator)))?;

        let length = length(hbar_omega.value);
        let radius = |mean_square: f64| length * mean_square.max(0.0).sqrt();
        let mut found = vec![];
        for (&state, means) in states.iter().zip(means) {
            let mut of_species = [None; 2];
            let mut sum = 0.0;
            for (species, mean) in present.iter().zip(means) {
                of_species[species.index()] = Some(radius(mean));
                sum += f64::from(nucleons[species.index()]) * mean;
            }
            let matter = radius(sum / f64::from(problem.nucleus().mass()));
            found.push(Radii { state, of_species, matter, quadrupole_moments: [0.0; 2] });
        }
        self.add_quadrupole_moments(solution, &mut found)?;
        Ok(found)
    }

    fn add_quadrupole_moments(&self, solution: &Solution, radii: &mut [Radii]) -> Result<()> {
        let problem = solution.problem();
        let moment = |charges| {
            let tensor = self.clone().charges(charges).tensor(problem, problem, Multipole::E2);
            tensor.map(|tensor| (tensor, quadrupole_factor()))
        };
        let moments = [moment([1.0, 0.0])?, moment([0.0, 1.0])?];
        let workspace = self.workspace(solution)?;
        let sets = Sets::new(solution, listed(solution).filter(|&state| solution.levels[state].two_j >= 2));
        for (states, waves) in sets.states.iter().zip(&sets.waves) {
            for (&state, values) in
                states.iter().zip(workspace.moments(&workspace.backend, waves, &moments)?)
            {
                let row = radii.partition_point(|radii| radii.state < state);
                radii[row].quadrupole_moments = [values[0], values[1]];
            }
        }
        Ok(())
    }
}
