//! Davidson's method on one operator, from start to finish.

use super::davidson::DavidsonSteps;
use super::search::Next;
use super::whole::WholeMatrix;
use super::{Eigenpairs, Goal, Guesses, Iteration, Monitor};
use crate::{Error, Operator, Result, Vectors};

/// Spaces up to this size are diagonalised whole.
const DENSE_DIMENSION: usize = 64;
/// A monitor is offered the best vectors after so many steps, if it does not ask sooner.
const STEPS_BETWEEN_RESTARTS: usize = 16;

/// The settings of the eigensolver.
#[derive(Clone, Debug)]
#[must_use]
pub struct Davidson(Goal);

impl Davidson {
    /// Looks for the lowest `count` eigenpairs, or all if there are fewer.
    pub fn new(count: usize) -> Self {
        Self(Goal::new(count))
    }

    /// The bound on each ‖Av − λv‖. Default 1e-6.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self(Goal { tolerance, ..self.0 })
    }

    /// Gives up after this many steps. Default 5000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self(Goal { max_iterations, ..self.0 })
    }

    /// Starts from the first `guesses` vectors of the set, which need not be orthonormal.
    pub fn guesses(self, guesses: usize) -> Self {
        Self(Goal { guesses: Guesses::Resumed(guesses), ..self.0 })
    }

    /// Selects the random start vectors. Default 0.
    pub fn seed(self, seed: u64) -> Self {
        Self(Goal { seed, ..self.0 })
    }

    /// The size of the set of vectors that converges fastest. Any size from the minimum up works.
    pub fn preferred_vectors(&self, dimension: usize) -> usize {
        self.0.count.saturating_mul(4).saturating_add(2).min(dimension).saturating_mul(2)
    }

    /// The smallest set of vectors that works: a basis of two more than the wanted pairs, and its image.
    pub fn minimum_vectors(&self, dimension: usize) -> usize {
        self.0.count.saturating_add(2).min(dimension).saturating_mul(2)
    }

    /// Runs the iteration.
    pub fn solve<V: Vectors>(
        &self,
        operator: &impl Operator<V>,
        vectors: &mut V,
        monitor: &mut dyn Monitor<V>,
    ) -> Result<Eigenpairs> {
        let dimension = vectors.dimension();
        let needed = self.minimum_vectors(dimension);
        if vectors.count() < needed {
            return Err(Error::TooFewVectors { needed, available: vectors.count() });
        }
        let goal = Goal { count: self.0.count.min(dimension), ..self.0 };
        if goal.count == 0 {
            Ok(Eigenpairs { converged: true, ..Eigenpairs::default() })
        } else if dimension <= DENSE_DIMENSION.max(vectors.count() / 2) {
            diagonalise(&goal, operator, vectors)
        } else {
            iterate(goal, operator, vectors, monitor)
        }
    }
}

fn diagonalise<V: Vectors>(goal: &Goal, operator: &impl Operator<V>, vectors: &mut V) -> Result<Eigenpairs> {
    let mut whole = WholeMatrix::new(vectors);
    loop {
        match whole.propose(goal, vectors, f64::INFINITY)? {
            Next::Ended(pairs) => return Ok(Eigenpairs { products: vectors.dimension(), ..pairs }),
            Next::Products(asked) => {
                asked.iter().try_for_each(|&[source, target]| operator.apply(vectors, source, target))?;
            }
            _ => unreachable!("the whole matrix asks only for products"),
        }
        whole.absorb(vectors)?;
    }
}

fn iterate<V: Vectors>(
    goal: Goal,
    operator: &impl Operator<V>,
    vectors: &mut V,
    monitor: &mut dyn Monitor<V>,
) -> Result<Eigenpairs> {
    let mut steps = DavidsonSteps::new(goal, vectors.count() / 2, false);
    let mut products = 0;
    let mut number = 0;
    loop {
        let mut stopped = false;
        if number > 0 && (number % STEPS_BETWEEN_RESTARTS == 0 || monitor.wants_restart()) {
            let count = steps.pause(vectors)?;
            stopped = monitor.restarted(vectors, count).is_break();
        }
        let mut next = match stopped {
            true => steps.end(vectors, goal.count, false)?,
            false => steps.propose(vectors, f64::INFINITY)?,
        };
        if let Next::Preconditioning(shifts) = next {
            shifts
                .into_iter()
                .try_for_each(|(vector, shift)| operator.precondition(vectors, vector, shift))?;
            next = steps.propose(vectors, f64::INFINITY)?;
        }
        match next {
            Next::Ended(pairs) => return Ok(Eigenpairs { products, stopped, ..pairs }),
            Next::Products(asked) => {
                if number > 0 {
                    let (values, residuals) = steps.estimates();
                    monitor.step(Iteration { number: number - 1, values, residuals });
                }
                asked.iter().try_for_each(|&[source, target]| operator.apply(vectors, source, target))?;
                products += asked.len();
                steps.absorb(vectors)?;
            }
            _ => unreachable!("Davidson asks for nothing else"),
        }
        number += 1;
    }
}
