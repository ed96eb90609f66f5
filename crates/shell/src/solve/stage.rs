//! The states of one parity, on one engine.

use super::{
    Course, Origin, Plan, Stage,
    projector::{Confined, PROJECTOR_VECTORS, Projector},
    watch::Watch,
};
use crate::angular::{nearest_doubled, square};
use crate::backend::Job;
use crate::engine::{Engine, Timed};
use crate::interaction::Elements;
use crate::{Error, Level, Species, wave::Wave};
use deuteron_krylov::{
    Davidson, Eigenpairs, Operator, Symmetry, TieredVectors, Vectors, means_and_spreads, normalize,
};
use std::sync::Arc;

/// The bound on ‖J²v − ⟨J²⟩v‖. Neighbouring values of J(J + 1) are at least 2 apart, so it lets less
/// than 0.1% of another J into a state.
const SPREAD: f64 = 0.05;
/// J² + 0.61 T² separates both at once, and its eigenvalues are multiples of 1/400.
const ISOSPIN_WEIGHT: f64 = 0.61;
/// The random share of a vector from another result. It lets in the symmetries which that result lacks.
const START_NOISE: f64 = 0.3;

pub(super) struct Solve<'a, 'c> {
    pub plan: &'a Plan,
    pub stage: &'a Stage,
    pub course: &'a mut Course<'c>,
    /// Taken so far in this parity.
    pub steps: usize,
}

pub(super) struct Found {
    pub eigenvalue: f64,
    pub level: Level,
    pub wave: Wave,
}

/// How far an iteration goes.
pub(super) enum Goal<'a, S> {
    /// To the plan's tolerance, with this symmetry sharp.
    Sharp(&'a Symmetry<'a, S>),
    /// To this residual, in MeV.
    Rough(f64),
}

pub(super) type Set<E> = TieredVectors<<E as Engine>::Vectors>;

impl Job for Solve<'_, '_> {
    type Output = Vec<Found>;

    fn run(mut self, engine: &impl Engine) -> Result<Vec<Found>, Error> {
        let (problem, basis) = (&self.plan.problem, &self.stage.blueprint.basis);
        let (space, [protons, neutrons]) =
            (problem.interaction().space(), Species::BOTH.map(|species| problem.nucleus().count(species)));
        let spin = Elements::j_squared(space);
        let isospin = Elements::isospin_excess(
            space,
            if protons > neutrons { Species::Neutron } else { Species::Proton },
        );
        let [hamiltonian, j_squared, t_excess] =
            [&problem.elements, &spin, &isospin].map(|elements| Timed::new(engine, elements));
        let (mut hamiltonian, j_squared, t_excess) = (hamiltonian?, j_squared?, t_excess?);
        let vectors = &mut self.stage.placement.allocate(engine, &self.plan.solver.scratch)?;

        let guesses = self.load_guesses(vectors)?;
        let nearest_two_j: fn(f64) -> u32 = if problem.two_m() % 2 == 0 {
            |square| nearest_doubled(square, 0)
        } else {
            |square| nearest_doubled(square, 1)
        };
        let symmetry = Symmetry::new(&j_squared, nearest_two_j, SPREAD);
        let mut pairs = self.find(&mut hamiltonian, &j_squared, &symmetry, vectors, guesses)?;
        let count = pairs.values.len();
        let (mut excesses, spreads) = means_and_spreads(&t_excess, vectors, count)?;
        // Where H conserves isospin, only degenerate states can be mixed in it.
        if pairs.converged
            && spreads.iter().any(|&spread| spread > SPREAD)
            && commute(&hamiltonian, &t_excess, vectors, count)?
        {
            let mut both = spin.clone();
            both.add(ISOSPIN_WEIGHT, &isospin);
            let both = Timed::new(engine, &both)?;
            let symmetry = Symmetry::new(&both, |value| (400.0 * value).round() as u32, SPREAD);
            pairs = self.find(&mut hamiltonian, &j_squared, &symmetry, vectors, count)?;
            pairs.symmetry_values = means_and_spreads(&j_squared, vectors, count)?.0;
            excesses = means_and_spreads(&t_excess, vectors, count)?.0;
        }
        let centre_of_mass =
            problem.centre_of_mass.as_ref().map(|elements| Timed::new(engine, elements)).transpose()?;
        let centre_of_mass =
            centre_of_mass.map(|operator| means_and_spreads(&operator, vectors, count)).transpose()?;

        let record = &mut self.course.record;
        let (products, time) = hamiltonian.spent.get();
        (record.products, record.product_time) = (record.products + products, record.product_time + time);
        self.course.waves.retain(|wave| wave.basis.fock.parity() != self.stage.parity);
        let (mut found, two_tz) = (vec![], protons.abs_diff(neutrons));
        let is_whole = self.is_whole(vectors);
        let wanted = |&index: &usize| {
            !is_whole
                || problem.two_j().is_none_or(|two_j| two_j == nearest_two_j(pairs.symmetry_values[index]))
        };
        for index in (0..count).filter(wanted).take(self.stage.states) {
            let (eigenvalue, j_squared) = (pairs.values[index], pairs.symmetry_values[index]);
            let (t_squared, centre_of_mass) =
                (square(two_tz) + excesses[index], centre_of_mass.as_ref().map(|(means, _)| means[index]));
            let two_t = nearest_doubled(t_squared, two_tz);
            let level = Level {
                energy: eigenvalue - problem.beta_cm() * centre_of_mass.unwrap_or(0.0),
                two_j: nearest_two_j(j_squared),
                j_squared,
                parity: self.stage.parity,
                residual: pairs.residuals[index],
                two_t: ((t_squared - square(two_t)).abs() <= 0.5).then_some(two_t),
                t_squared,
                centre_of_mass,
                occupations: vec![],
                quadrupole_moment: None,
                magnetic_moment: None,
            };
            let mut vector = self.course.storage.allocate(basis.dimension, self.plan.solver.precision)?;
            vector.store_from(vectors, index)?;
            found.push(Found {
                eigenvalue,
                level,
                wave: Wave { basis: basis.clone(), vector: Arc::new(vector) },
            });
        }
        let is_of_wanted_j = |state: &Found| problem.two_j().is_none_or(|two_j| two_j == state.level.two_j);
        self.course.record.converged &=
            pairs.converged && found.len() == self.stage.states && found.iter().all(is_of_wanted_j);
        self.course.waves.extend(found.iter().map(|state| state.wave.clone()));
        Ok(found)
    }
}

impl Solve<'_, '_> {
    /// Puts the earlier vectors of this parity first in the set, and returns how many they are.
    fn load_guesses(&mut self, vectors: &mut impl Vectors) -> Result<usize, Error> {
        let Course { waves, storage, .. } = &mut *self.course;
        let own: Vec<&Wave> = waves
            .iter()
            .filter(|wave| wave.basis.fock.parity() == self.stage.parity)
            .take(self.stage.states)
            .collect();
        let noise = vectors.count() - 1;
        for (index, wave) in own.iter().enumerate() {
            wave.projected(&self.stage.blueprint.basis, storage)?.vector.load_into(vectors, index)?;
            if let Origin::Solution(_) = self.plan.solver.origin {
                vectors.randomize(noise, u64::MAX - index as u64)?;
                normalize(vectors, noise)?;
                vectors.combine(
                    &[index..index + 1, noise..noise + 1],
                    &[1.0, START_NOISE],
                    index..index + 1,
                )?;
            }
        }
        Ok(own.len())
    }

    fn eigensolver(&self, states: usize) -> Davidson {
        let reserved = if self.plan.solver.projects(&self.plan.problem) { PROJECTOR_VECTORS } else { 0 };
        Davidson::new(states).tolerance(self.plan.tolerance()).reserved(reserved)
    }

    fn is_whole(&self, vectors: &impl Vectors) -> bool {
        self.eigensolver(self.stage.states).basis_size(vectors) == vectors.dimension()
    }

    fn find<E: Engine>(
        &mut self,
        hamiltonian: &mut Timed<'_, E>,
        j_squared: &Timed<'_, E>,
        symmetry: &Symmetry<'_, Timed<'_, E>>,
        vectors: &mut Set<E>,
        guesses: usize,
    ) -> Result<Eigenpairs, Error> {
        match self.plan.problem.two_j() {
            Some(two_j) if !self.plan.solver.projects(&self.plan.problem) && !self.is_whole(vectors) => {
                self.converge_lifted(two_j, hamiltonian, j_squared, symmetry, vectors, guesses)
            }
            _ => self.converge(hamiltonian, j_squared, Goal::Sharp(symmetry), vectors, guesses),
        }
    }

    pub(super) fn converge<E: Engine>(
        &mut self,
        hamiltonian: &Timed<'_, E>,
        j_squared: &Timed<'_, E>,
        goal: Goal<'_, Timed<'_, E>>,
        vectors: &mut Set<E>,
        mut guesses: usize,
    ) -> Result<Eigenpairs, Error> {
        let (plan, stage) = (self.plan, self.stage);
        let (capacity, whole) = (self.eigensolver(stage.states).basis_size(vectors), self.is_whole(vectors));
        // A space that is diagonalised whole gives every J, and the wanted one is picked afterwards.
        let count = if plan.problem.two_j().is_some() && whole { capacity } else { stage.states };
        let projector =
            plan.problem.two_j().filter(|_| plan.solver.projects(&plan.problem) && !whole).map(|two_j| {
                Projector::new(
                    j_squared,
                    square(two_j),
                    plan.tolerance(),
                    vectors.count() - PROJECTOR_VECTORS,
                )
            });
        let solver = self.eigensolver(count);
        let mut watch = Watch {
            plan,
            stage,
            course: self.course,
            projector: projector.as_ref(),
            steps: self.steps,
            ending: None,
        };
        loop {
            if let Some(projector) = &projector {
                // Where all states of this J fit, their span is the answer; iterating would only breed rounding.
                let start =
                    if stage.eigenstates <= capacity as u128 { stage.eigenstates as usize } else { count };
                for vector in 0..start {
                    if vector >= guesses {
                        vectors.randomize(vector, ((watch.steps as u64 + 1) << 40) + vector as u64)?;
                    }
                    projector.project(vectors, vector)?;
                }
                guesses = start;
            }
            let steps_left = plan.solver.max_iterations.saturating_sub(watch.steps);
            let (solver, operator) = (
                solver.clone().max_iterations(steps_left).guesses(guesses),
                Confined(hamiltonian, projector.as_ref()),
            );
            let pairs = match goal {
                Goal::Sharp(symmetry) => solver.solve_with_symmetry(&operator, symmetry, vectors, &mut watch),
                Goal::Rough(tolerance) => solver.tolerance(tolerance).solve(&operator, vectors, &mut watch),
            }?;
            self.steps = watch.steps;
            if let Some(error) = watch.ending {
                return Err(error);
            }
            let strayed = pairs.stopped
                || projector.is_some() && {
                    let (means, spreads) = means_and_spreads(j_squared, vectors, count)?;
                    let wanted = square(plan.problem.two_m().unsigned_abs());
                    means
                        .into_iter()
                        .zip(spreads)
                        .any(|(mean, spread)| (mean - wanted).hypot(spread) > SPREAD)
                };
            if steps_left == 0 || !strayed {
                return Ok(pairs);
            }
            (guesses, watch.steps) = (count, watch.steps + 1);
        }
    }
}

/// Tests [A, B] = 0 on a random vector, in the three vectors from `first` on.
fn commute<V: Vectors>(
    a: &impl Operator<V>,
    b: &impl Operator<V>,
    vectors: &mut V,
    first: usize,
) -> Result<bool, Error> {
    // Only a space of one or two states leaves no room.
    if vectors.count() < first + 3 {
        return Ok(false);
    }
    let [v, w, u] = [first, first + 1, first + 2];
    vectors.randomize(v, 0)?;
    a.apply(vectors, v, w)?;
    b.apply(vectors, w, u)?;
    b.apply(vectors, v, w)?;
    a.apply(vectors, w, v)?;
    vectors.combine(&[v..v + 1, u..u + 1], &[1.0, -1.0], w..w + 1)?;
    Ok(normalize(vectors, w)? <= 1e-6 * normalize(vectors, u)?)
}
