//! From eigenvectors to levels: their isospin, and the motion of their centre of mass.

use super::loaded::Loaded;
use super::member::Member;
use super::products::Alone;
use super::search::{Run, Spin};
use crate::basis::coupled::CoupledBasis;
use crate::matvec::engine::ScalarProduct;
use crate::model::angular::{nearest_doubled, square};
use crate::model::interaction::ScalarOperator;
use crate::problem::is_spurious;
use crate::states::States;
use crate::states::wave_function::WaveFunction;
use crate::{Level, Result, Species};
use deuteron_krylov::{Eigenpairs, Operator, Symmetry, Vectors, mean_and_spread, normalize};
use std::collections::VecDeque;

/// The bound on ‖T²v − ⟨T²⟩v‖. Neighbouring values of T(T + 1) are at least 2 apart, so it lets less than 0.1% of
/// another T into a state.
const SPREAD: f64 = 0.05;

/// For each member, the mean and the spread of an operator in each of its first `counts` vectors.
fn measure(
    loaded: &Loaded<'_>,
    operator: &ScalarProduct,
    members: &mut [Member],
    counts: &[usize],
) -> Result<Vec<Vec<(f64, f64)>>> {
    let mut measured = vec![vec![]; members.len()];
    for vector in 0..counts.iter().copied().max().unwrap_or(0) {
        let job = |&count: &usize| VecDeque::from_iter(Some([vector, count]).filter(|_| vector < count));
        let mut jobs = Vec::from_iter(counts.iter().map(job));
        let queues = members.iter_mut().map(|member| &mut member.states).zip(&mut jobs);
        loaded.products.drain(operator, &mut Vec::from_iter(queues))?;
        for ((member, &count), measured) in members.iter_mut().zip(counts).zip(&mut measured) {
            if vector < count {
                measured.push(mean_and_spread(&mut member.states, vector, count)?);
            }
        }
    }
    Ok(measured)
}

/// Tests [A, B] = 0 on a random vector, in the three vectors from `first` on.
fn commute(a: &Alone<'_>, b: &Alone<'_>, vectors: &mut States<CoupledBasis>, first: usize) -> Result<bool> {
    let [v, w, u] = [first, first + 1, first + 2];
    vectors.randomize(v, 0)?;
    a.apply(vectors, v, w)?;
    b.apply(vectors, w, u)?;
    b.apply(vectors, v, w)?;
    a.apply(vectors, w, v)?;
    vectors.combine(&[v..v + 1, u..u + 1], &[1.0, -1.0], w..w + 1)?;
    Ok(normalize(vectors, w)? <= 1e-6 * normalize(vectors, u)?)
}

impl Run<'_> {
    /// Keeps the states of searches that have ended.
    pub fn label(&mut self, loaded: &Loaded<'_>, mut members: Vec<Member>) -> Result<()> {
        let problem = &self.plan.problem;
        let engine = &loaded.products.tables.engine;
        let [protons, neutrons] = Species::BOTH.map(|species| problem.nucleus().count(species));
        let fewer = if protons > neutrons { Species::Neutron } else { Species::Proton };
        // T² less its least value.
        let excess = ScalarProduct::new(
            engine,
            &ScalarOperator::isospin_excess(problem.interaction().space(), problem.cuts, fewer),
        )?;
        let mut pairs: Vec<Eigenpairs> =
            members.iter().map(|member| member.search.pairs().cloned().unwrap_or_default()).collect();
        let counts: Vec<usize> = pairs.iter().map(|pairs| pairs.values.len()).collect();
        let mut excesses = measure(loaded, &excess, &mut members, &counts)?;

        // Where H conserves isospin, only degenerate states can be mixed in it.
        let mut sharpened = vec![0; members.len()];
        let mut lacks_room = vec![false; members.len()];
        let mut conserves = true;
        for (index, Member { states, preconditioner, goal, .. }) in members.iter_mut().enumerate() {
            if conserves
                && pairs[index].converged
                && excesses[index].iter().any(|&(_, spread)| spread > SPREAD)
            {
                let alone = |operator| Alone {
                    products: &loaded.products,
                    operator,
                    preconditioner: Some(&**preconditioner),
                };
                conserves = commute(&alone(loaded.exact()?), &alone(&excess), states, counts[index])?;
                lacks_room[index] = conserves && states.count() < goal.vectors(states.dimension())[0];
                if conserves && !lacks_room[index] {
                    let symmetry = alone(&excess);
                    let symmetry = Symmetry::new(&symmetry, |value| value.round() as u32, SPREAD);
                    symmetry.sharpen(&alone(loaded.exact()?), states, goal, &mut pairs[index])?;
                    sharpened[index] = counts[index];
                }
            }
        }
        for (excesses, again) in excesses.iter_mut().zip(measure(loaded, &excess, &mut members, &sharpened)?)
        {
            excesses.splice(..again.len(), again);
        }
        let centre_of_mass = match problem.centre_of_mass() {
            Some(operator) => {
                Some(measure(loaded, &ScalarProduct::new(engine, operator)?, &mut members, &counts)?)
            }
            None => None,
        };

        let two_tz = protons.abs_diff(neutrons);
        for (index, (mut member, pairs)) in members.into_iter().zip(pairs).enumerate() {
            if lacks_room[index] {
                self.set_aside(member)?;
                continue;
            }
            member.complete_to = member.complete_to.filter(|_| pairs.converged);
            self.record.converged &= pairs.converged;
            let basis = member.states.basis.clone();
            let spin = &mut self.spins[member.spin];
            *spin = Spin {
                record: Some(member.record()),
                count: member.goal.count,
                needs_room: spin.needs_room,
                ..Spin::default()
            };
            for (state, eigenvalue) in pairs.values.iter().map(|value| value + loaded.origin).enumerate() {
                let t_squared = square(two_tz) + excesses[index][state].0;
                let two_t = nearest_doubled(t_squared, two_tz);
                let centre_of_mass = centre_of_mass.as_ref().map(|measured| measured[index][state].0);
                let level = Level {
                    energy: eigenvalue - problem.beta_cm() * centre_of_mass.unwrap_or(0.0),
                    two_j: basis.two_j,
                    j_squared: square(basis.two_j),
                    parity: basis.parity(),
                    residual: pairs.residuals[state],
                    two_t: ((t_squared - square(two_t)).abs() <= 0.5).then_some(two_t),
                    t_squared,
                    centre_of_mass,
                    spurious: centre_of_mass.is_some_and(|hcm| is_spurious(problem.beta_cm(), hcm)),
                    occupations: vec![],
                    quadrupole_moment: None,
                    magnetic_moment: None,
                };
                spin.found.push((eigenvalue, level));
                spin.waves.push(WaveFunction::copied(
                    &basis,
                    &mut member.states,
                    [state, 0],
                    self.plan.solver.precision,
                    &self.storage,
                )?);
            }
            // Sharpening may have moved the last eigenvalue within its tolerance.
            if let (Some(record), Some(&last)) =
                (&mut spin.record, pairs.values.iter().max_by(|a, b| a.total_cmp(b)))
            {
                record.complete_to =
                    record.complete_to.map(|complete_to| complete_to.max(last + loaded.origin));
            }
        }
        Ok(())
    }
}
