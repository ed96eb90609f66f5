//! A search that is driven from outside, with whichever method suits its goal.

use super::block_lanczos::BlockLanczos;
use super::davidson::DavidsonSteps;
use super::goal::Method;
use super::whole::WholeMatrix;
use super::{Goal, Guesses, Product, mean_and_spread};
use crate::{Error, Result, Vectors};

/// The lowest eigenvalues. Their eigenvectors are the first vectors of the set, in the same order.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Eigenpairs {
    /// The eigenvalues, ascending.
    pub values: Vec<f64>,
    /// ‖Av − λv‖ for each unit eigenvector v.
    pub residuals: Vec<f64>,
    /// Whether every residual is within the tolerance.
    pub converged: bool,
    /// Whether the [`Monitor`](crate::Monitor) ended the run.
    pub stopped: bool,
    /// Whether a set of [scarce vectors](Goal::scarce_vectors) was too small to finish in. There are no pairs then.
    pub lacks_vectors: bool,
    /// Steps taken.
    pub iterations: usize,
    /// Products of A with one vector.
    pub products: usize,
}

/// What a [`Search`] needs before it can go on.
#[derive(Clone, Debug, PartialEq)]
pub enum Need {
    /// These products, and then a call of [`absorb`](Search::absorb). None means that it has ended.
    Products(Vec<Product>),
    /// [The preconditioner](crate::Operator::precondition) on each of these vectors, with its shift.
    Preconditioning(Vec<(usize, f64)>),
}

/// What a method asks for next.
pub(super) enum Next {
    Products(Vec<Product>),
    Preconditioning(Vec<(usize, f64)>),
    /// Its vectors are in place, with their true residuals.
    Ended(Eigenpairs),
    /// So many vectors are in place, and their residuals must be measured. If they are all that is wanted, says so.
    Measure(usize, bool),
    /// So many are in place, and a degenerate level may lack members.
    Doubt(usize),
}

enum State {
    Whole(WholeMatrix),
    Davidson(Box<DavidsonSteps>),
    Lanczos(Box<BlockLanczos>),
    /// One product for each of `count` vectors.
    Measuring {
        count: usize,
        found: Eigenpairs,
    },
    Ended(Eigenpairs),
}

/// Call [`propose`](Self::propose), do what it needs, and repeat until it has its [`pairs`](Self::pairs). Small
/// spaces are diagonalised whole, few pairs are found by Davidson's method, and many by block Lanczos with thick
/// restarts.
///
/// Most products may be rough, with errors of a fraction of the tolerance. The result is then measured by exact ones,
/// and refined by further exact ones if it falls short.
pub struct Search {
    goal: Goal,
    state: State,
    /// Whether a rough product has entered the vectors, since they were last measured.
    is_rough: bool,
    is_refining: bool,
    /// The vectors that were last handed over to Davidson. They are the best until it has their images.
    handed: usize,
}

impl Search {
    /// The set must have the [vectors](Goal::vectors) of the goal.
    pub fn new(mut goal: Goal, vectors: &dyn Vectors) -> Result<Self> {
        goal.count = goal.count.min(vectors.dimension());
        let needed = goal.scarce_vectors(vectors.dimension()).unwrap_or(goal.vectors(vectors.dimension())[0]);
        if vectors.count() < needed {
            return Err(Error::TooFewVectors { needed, available: vectors.count() });
        }
        let state = match goal.guesses {
            _ if goal.count == 0 => State::measuring(0, true),
            Guesses::Settled(count) => State::measuring(count.min(goal.count), true),
            _ => State::iterating(&goal, vectors),
        };
        Ok(Self { goal, state, is_rough: false, is_refining: false, handed: 0 })
    }

    /// What it needs next. Pairs above the `ceiling` are not wanted, and it must never rise.
    pub fn propose(&mut self, vectors: &mut dyn Vectors, ceiling: f64) -> Result<Need> {
        loop {
            let next = match &mut self.state {
                State::Whole(whole) => whole.propose(&self.goal, vectors, ceiling)?,
                State::Davidson(steps) => steps.propose(vectors, ceiling)?,
                State::Lanczos(lanczos) => lanczos.propose(vectors, ceiling)?,
                State::Measuring { count, found } if found.values.len() < *count => {
                    Next::Products(vec![[found.values.len(), *count]])
                }
                State::Measuring { count, found } => {
                    let is_short = found.residuals.iter().any(|&residual| residual > self.goal.tolerance);
                    if is_short && matches!(self.goal.guesses, Guesses::Settled(_)) {
                        self.goal.guesses = Guesses::Unchecked(*count);
                        self.state = State::iterating(&self.goal, vectors);
                        continue;
                    }
                    if std::mem::take(&mut self.is_rough) && is_short && found.converged {
                        let guesses = Guesses::Resumed(*count);
                        let goal = Goal { count: *count, has_ceiling: false, guesses, ..self.goal };
                        self.handed = *count;
                        self.state = State::handed_over(goal, vectors, false);
                        self.is_refining = true;
                        continue;
                    }
                    found.converged &= !is_short;
                    Next::Ended(std::mem::take(found))
                }
                State::Ended(_) => return Ok(Need::Products(vec![])),
            };
            if matches!(next, Next::Ended(_) | Next::Measure(..) | Next::Doubt(_)) {
                // Whatever method comes next has only the steps that are left.
                self.goal.max_iterations = self.goal.max_iterations.saturating_sub(self.state.steps());
            }
            self.state = match next {
                Next::Products(products) => return Ok(Need::Products(products)),
                Next::Preconditioning(vectors) => return Ok(Need::Preconditioning(vectors)),
                Next::Ended(pairs) if !self.is_rough => State::Ended(pairs),
                Next::Ended(pairs) if pairs.converged || self.goal.max_iterations == 0 => {
                    State::measuring(pairs.values.len(), pairs.converged)
                }
                // Rounding has kept it from converging.
                Next::Ended(pairs) => {
                    self.is_rough = false;
                    self.is_refining = true;
                    self.handed = pairs.values.len();
                    self.goal.guesses = Guesses::Unchecked(self.handed);
                    State::iterating(&self.goal, vectors)
                }
                Next::Measure(count, is_complete) => State::measuring(count, is_complete),
                Next::Doubt(count) => {
                    let goal = Goal { guesses: Guesses::Unchecked(count), ..self.goal };
                    self.handed = count;
                    State::handed_over(goal, vectors, true)
                }
            };
        }
    }

    /// Whether the products that it proposed last must not be rough.
    pub fn needs_exact_products(&self) -> bool {
        match &self.state {
            State::Measuring { .. } => true,
            State::Lanczos(lanczos) if lanczos.is_probing() => true,
            _ => self.is_refining,
        }
    }

    /// Takes in those products, of which some may be rough.
    pub fn absorb(&mut self, vectors: &mut dyn Vectors, are_rough: bool) -> Result<()> {
        self.is_rough |= are_rough;
        match &mut self.state {
            State::Whole(whole) => whole.absorb(vectors),
            State::Davidson(steps) => {
                steps.is_rough = self.is_rough;
                steps.absorb(vectors)
            }
            State::Lanczos(lanczos) => {
                lanczos.absorb(vectors)?;
                self.is_rough |= std::mem::take(&mut lanczos.has_rejoined_roughly);
                Ok(())
            }
            State::Measuring { count, found } => {
                let (value, residual) = mean_and_spread(vectors, found.values.len(), *count)?;
                found.values.push(value);
                found.residuals.push(residual);
                Ok(())
            }
            State::Ended(_) => Ok(()),
        }
    }

    /// Puts its best vectors first in the set, and says how many they are. It drops any products that it has proposed
    /// and not absorbed, and can go on.
    pub fn pause(&mut self, vectors: &mut dyn Vectors) -> Result<usize> {
        match &mut self.state {
            State::Whole(_) => Ok(0),
            State::Davidson(steps) => {
                steps.pause(vectors).map(|count| if count == 0 { self.handed } else { count })
            }
            State::Lanczos(lanczos) => lanczos.pause(vectors),
            State::Measuring { count, .. } => Ok(*count),
            State::Ended(pairs) if pairs.lacks_vectors => Ok(self.handed),
            State::Ended(pairs) => Ok(pairs.values.len()),
        }
    }

    /// Upper bounds on the lowest eigenvalues, and the last residual that is known of each.
    pub fn estimates(&self) -> (&[f64], &[f64]) {
        match &self.state {
            State::Whole(_) => (&[], &[]),
            State::Davidson(steps) => steps.estimates(),
            State::Lanczos(lanczos) => lanczos.estimates(),
            State::Measuring { found: pairs, .. } | State::Ended(pairs) => (&pairs.values, &pairs.residuals),
        }
    }

    /// The wanted pairs, once it proposes no more products.
    pub fn pairs(&self) -> Option<&Eigenpairs> {
        if let State::Ended(pairs) = &self.state { Some(pairs) } else { None }
    }
}

impl State {
    fn steps(&self) -> usize {
        match self {
            Self::Davidson(davidson) => davidson.steps,
            Self::Lanczos(lanczos) => lanczos.checks,
            _ => 0,
        }
    }

    fn measuring(count: usize, is_complete: bool) -> Self {
        Self::Measuring { count, found: Eigenpairs { converged: is_complete, ..Eigenpairs::default() } }
    }

    fn handed_over(goal: Goal, vectors: &dyn Vectors, is_in_doubt: bool) -> Self {
        if vectors.count() < goal.vectors(vectors.dimension())[0] {
            return Self::Ended(Eigenpairs { lacks_vectors: true, ..Eigenpairs::default() });
        }
        Self::Davidson(Box::new(DavidsonSteps::new(goal, vectors.count() / 2, is_in_doubt)))
    }

    fn iterating(goal: &Goal, vectors: &dyn Vectors) -> Self {
        match goal.method(vectors.dimension()) {
            Method::Whole => Self::Whole(WholeMatrix::new(vectors)),
            Method::Lanczos => Self::Lanczos(Box::new(BlockLanczos::new(*goal, vectors.count()))),
            Method::Davidson => {
                let mut goal = *goal;
                // The pair that checks a guess is all that a search for one pair has.
                if goal.count == 1 && matches!(goal.guesses, Guesses::Unchecked(_)) {
                    goal.guesses = Guesses::Unchecked(0);
                }
                Self::Davidson(Box::new(DavidsonSteps::new(
                    goal,
                    vectors.count() / 2,
                    goal.guesses.count() > 0,
                )))
            }
        }
    }
}
