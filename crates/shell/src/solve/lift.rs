//! The states of one J without a projector, as the lowest of H + α (J² − J(J + 1)).
//!
//! At M = J that term leaves the wanted states alone and lifts all others. A large α widens the spectrum and
//! slows the iteration, so it grows only until it is enough.

use super::search::{Goal, Search};
use crate::angular::square;
use crate::engine::Engine;
use crate::interaction::Elements;
use crate::set::{Set, Timed};
use crate::{Error, Problem, Species};
use deuteron_krylov::{Eigenpairs, Symmetry, Vectors, means_and_spreads};

/// How far the next J is lifted, in MeV: at first, by what factor that grows, and at most.
const FIRST_LIFT: f64 = 4.0;
const GROWTH: f64 = 3.0;
const MOST_LIFT: f64 = 1e4;
/// At this residual, in MeV, a state of another J already shows.
const ROUGH: f64 = 0.3;

fn lifted(problem: &Problem, two_j: u32, lift: f64) -> Elements {
    let (space, alpha) = (problem.interaction().space(), lift / f64::from(two_j + 2));
    let nucleons: u32 = Species::BOTH.map(|species| problem.valence(species)).iter().sum();
    let mut elements = problem.elements.clone();
    elements.add(alpha, &Elements::j_squared(space));
    for orbit in 0..space.orbits().len() {
        *elements.one_body.entry([orbit; 2]).or_default() -= alpha * square(two_j) / f64::from(nucleons);
    }
    elements
}

impl Search<'_, '_> {
    /// The energies and residuals that it returns are those of H.
    pub(super) fn converge_lifted<'e, E: Engine>(
        &mut self,
        two_j: u32,
        hamiltonian: &mut Timed<'e, E>,
        j_squared: &Timed<'e, E>,
        symmetry: &Symmetry<'_, Timed<'e, E>>,
        vectors: &mut Set<'_, E>,
        mut guesses: usize,
    ) -> Result<Eigenpairs, Error> {
        let (plan, count) = (self.plan, self.states);
        let of_wanted_j = |vectors: &mut Set<'_, E>| -> Result<Vec<usize>, Error> {
            let (means, _) = means_and_spreads(j_squared, vectors, count)?;
            Ok((0..count).filter(|&state| means[state] < square(two_j) + 1.0).collect())
        };
        loop {
            let lift = *self.course.record.lift.get_or_insert(FIRST_LIFT);
            hamiltonian.reload(&lifted(&plan.problem, two_j, lift))?;
            let rough = self.converge(hamiltonian, j_squared, Goal::Rough(ROUGH), vectors, guesses)?;
            let mut kept = of_wanted_j(vectors)?;
            if kept.len() == count || !rough.converged || lift > MOST_LIFT {
                let mut pairs =
                    self.converge(hamiltonian, j_squared, Goal::Sharp(symmetry), vectors, count)?;
                hamiltonian.reload(&plan.problem.elements)?;
                (pairs.values, pairs.residuals) = means_and_spreads(hamiltonian, vectors, count)?;
                kept = of_wanted_j(vectors)?;
                let is_done =
                    kept.len() == count && pairs.residuals.iter().all(|&norm| norm <= plan.tolerance());
                if is_done || !pairs.converged || lift > MOST_LIFT {
                    pairs.converged &= is_done;
                    return Ok(pairs);
                }
            }
            // A state of another J is an eigenvector for every α, and would stay.
            for (place, &state) in kept.iter().enumerate() {
                vectors.combine(std::slice::from_ref(&(state..state + 1)), &[1.0], place..place + 1)?;
            }
            (guesses, self.course.record.lift) = (kept.len(), Some(GROWTH * lift));
        }
    }
}
