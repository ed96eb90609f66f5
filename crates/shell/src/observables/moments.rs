//! The occupations and the static moments of levels.

use super::reduced::Tensors;
use super::selection::{dot, orbits};
use crate::angular::{HIGHEST_TWO_J, clebsch_gordan};
use crate::{Analyzer, Error, Multipole, Result, Solution};
use std::f64::consts::PI;

impl Analyzer {
    /// Fills in the occupations and the moments of every level.
    pub(crate) fn describe_levels(&self, solution: &mut Solution) -> Result<()> {
        let (mut workshop, problem) = (self.workshop(solution)?, solution.problem().clone());
        let occupations = workshop.occupations(&solution.waves, orbits(&problem).len())?;
        solution
            .levels
            .iter_mut()
            .zip(occupations)
            .for_each(|(level, occupations)| level.occupations = occupations);
        // One state of J = 0 is the largest kind of run, and has no moments.
        if solution.levels.iter().any(|level| level.two_j > 0) {
            workshop.unfold(&mut solution.waves)?;
        }
        let mut diagonal = |solution: &Solution, tensors: &Tensors| {
            let has_moment = |&state: &usize| {
                (tensors.two_rank / 2..=HIGHEST_TWO_J).contains(&(solution.levels[state].two_j as i32))
            };
            let pairs: Vec<_> =
                (0..solution.levels.len()).filter(has_moment).map(|state| [state; 2]).collect();
            // The expectation value at M = J.
            let stretched = |([state, _], values): ([usize; 2], Vec<f64>)| {
                let two_j = solution.levels[state].two_j as i32;
                let factor =
                    clebsch_gordan(two_j, two_j, tensors.two_rank, 0, two_j) / f64::from(two_j + 1).sqrt();
                (state, values.into_iter().map(|value| factor * value).collect::<Vec<_>>())
            };
            let values = workshop.reduced([solution; 2], tensors, &pairs)?;
            Ok::<Vec<_>, Error>(pairs.into_iter().zip(values).map(stretched).collect())
        };

        let (tensors, elements) = self.operator(&problem, &problem, Multipole::M1)?;
        for (state, values) in diagonal(solution, &tensors)? {
            solution.levels[state].magnetic_moment = Some((4.0 * PI / 3.0).sqrt() * dot(&values, &elements));
        }
        let (tensors, elements) = self.operator(&problem, &problem, Multipole::E2)?;
        for (state, values) in diagonal(solution, &tensors)? {
            solution.levels[state].quadrupole_moment =
                Some((16.0 * PI / 5.0).sqrt() * dot(&values, &elements));
        }
        Ok(())
    }
}
