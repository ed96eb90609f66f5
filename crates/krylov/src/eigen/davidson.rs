//! Davidson's method (J. Comput. Phys. 17 (1975) 87), in blocks and with thick, locally optimal restarts.
//!
//! Each step adds the preconditioned residuals of unconverged Ritz pairs to the search space. Every pair that it
//! follows descends from a random vector of its own, which finds the lowest eigenvector that the others leave. So
//! it finds every member of a degenerate level.

use super::search::Next;
use super::subspace::Subspace;
use super::{Eigenpairs, Goal};
use crate::vectors::only;
use crate::{Error, Result, Vectors, normalize};

/// Steps without a lower eigenvalue or residual before the iteration counts as stalled.
const PATIENCE: usize = 50;
/// Under a ceiling, a further pair is taken up once the residuals are below this share of the goal's spacing.
const LOOSE: f64 = 0.1;
/// A block holds the pairs with at least this share of the largest residual. So a new random vector catches up
/// alone, and is not displaced by what the steps of the others bring in.
const SHARE_OF_WORST: f64 = 0.1;
/// With rough products, residuals must reach this share of the tolerance. Errors of up to 0.4 of it, which add in
/// squares, then need no refinement.
const ROUGH_MARGIN: f64 = 0.9;

pub(super) struct DavidsonSteps {
    goal: Goal,
    /// Whether some of its products were rough.
    pub is_rough: bool,
    space: Subspace,
    /// The places after the basis of the residuals that are being preconditioned.
    corrections: Vec<usize>,
    /// For each pair that it follows, the last that was measured.
    residuals: Vec<f64>,
    /// The pairs of the last block.
    moving: Vec<usize>,
    /// The values and the bounds before that block.
    earlier: Vec<[f64; 2]>,
    /// Whether guesses may hide an eigenvector. A pair beyond the wanted ones is then sought from a random vector,
    /// until that displaces none of them.
    is_in_doubt: bool,
    /// The values that were kept when the last random vector came in.
    kept: Option<Vec<f64>>,
    watch: StallWatch,
    pub steps: usize,
    seed: u64,
}

impl DavidsonSteps {
    /// For a basis of up to `capacity` vectors.
    pub fn new(goal: Goal, capacity: usize, is_in_doubt: bool) -> Self {
        Self {
            goal,
            is_rough: false,
            space: Subspace::new(capacity),
            corrections: vec![],
            residuals: vec![],
            moving: vec![],
            earlier: vec![],
            is_in_doubt,
            kept: None,
            watch: StallWatch::default(),
            steps: 0,
            // The random vectors that led to the guesses would add nothing new to a degenerate level.
            seed: (goal.seed << 32) + ((goal.guesses.count() as u64) << 16),
        }
    }

    pub fn estimates(&self) -> (&[f64], &[f64]) {
        let known = self.residuals.len().min(self.space.size());
        (&self.space.values[..known], &self.residuals[..known])
    }

    /// Follows further pairs, from the `guesses` after the basis and then random vectors, up to `count` in all.
    fn take_up(&mut self, vectors: &mut dyn Vectors, mut guesses: usize, count: usize) -> Result<Next> {
        let first = self.space.size();
        loop {
            for vector in first + guesses..count {
                self.seed += 1;
                vectors.randomize(vector, self.seed)?;
            }
            (first..count).try_for_each(|vector| normalize(vectors, vector).map(drop))?;
            let products = self.space.admit(vectors, &Vec::from_iter(0..count - first))?;
            if products.len() == count - first {
                self.residuals.resize(count, f64::INFINITY);
                self.moving.clear();
                self.earlier.clear();
                self.watch = StallWatch::default();
                return Ok(Next::Products(products));
            }
            guesses = products.len();
            self.space.withdraw();
        }
    }

    pub fn propose(&mut self, vectors: &mut dyn Vectors, ceiling: f64) -> Result<Next> {
        let margin = if self.is_rough { ROUGH_MARGIN } else { 1.0 };
        let goal = Goal { tolerance: margin * self.goal.tolerance, ..self.goal };
        if self.space.size() == 0 {
            let guesses = goal.guesses.count().min(goal.count);
            return self.take_up(
                vectors,
                guesses,
                if goal.has_ceiling { guesses.max(1) } else { goal.count },
            );
        }
        let wanted = goal.wanted(self.estimates().0, ceiling);
        if !self.corrections.is_empty() {
            if self.is_rough {
                // The preconditioner shortens them, and a rough product errs by as much as its longest vector makes it.
                let first = self.space.size();
                self.corrections.iter().try_for_each(|place| normalize(vectors, first + place).map(drop))?;
            }
            let products = self.space.admit(vectors, &std::mem::take(&mut self.corrections))?;
            return if products.is_empty() {
                self.end(vectors, wanted, false)
            } else {
                Ok(Next::Products(products))
            };
        }
        let needed = if wanted < goal.count || self.is_in_doubt { wanted + 1 } else { wanted };
        self.residuals.truncate(needed);
        let followed = self.residuals.len();
        self.moving.retain(|&pair| pair < followed);
        let bounds = goal.bounds(self.estimates().0, ceiling);
        if self.steps >= goal.max_iterations {
            return self.end(vectors, wanted, false);
        }
        self.steps += 1;

        let chosen = self.choose(vectors, &bounds)?;
        let is_near =
            !self.is_in_doubt && self.residuals.iter().all(|&residual| residual <= LOOSE * goal.spacing);
        let has_displaced = |kept: &Vec<f64>| {
            kept.iter().zip(&self.space.values).map(|(before, after)| before - after).sum::<f64>()
                > goal.tolerance
        };
        let needs_check = self.is_in_doubt && self.kept.as_ref().is_none_or(has_displaced);
        if followed < needed && (chosen.is_empty() || is_near) || chosen.is_empty() && needs_check {
            self.kept = Some(self.space.values[..wanted].to_vec());
            self.residuals.truncate(wanted);
            self.space.restart(vectors, wanted, &[])?;
            return self.take_up(vectors, 0, wanted + 1);
        }
        let drift = if self.is_rough { goal.tolerance } else { 0.0 };
        if chosen.is_empty() || self.watch.stalled(&self.space.values[..followed], &self.residuals, drift) {
            return self.end(vectors, wanted, chosen.is_empty());
        }
        let mut shifts = vec![];
        for &(place, pair) in &chosen {
            // Searches share a product, where the rounding of a long vector would swamp a short one.
            let vector = self.space.size() + place;
            vectors.combine(&[only(vector)], &[self.residuals[pair].recip()], only(vector))?;
            shifts.push((vector, self.space.values[pair]));
        }
        self.earlier = self.space.values.iter().zip(bounds).map(|(&value, bound)| [value, bound]).collect();
        (self.corrections, self.moving) = chosen.into_iter().unzip();
        Ok(Next::Preconditioning(shifts))
    }

    /// The pairs of the next block, with the places of their residuals after the basis. It restarts if it must.
    fn choose(&mut self, vectors: &mut dyn Vectors, bounds: &[f64]) -> Result<Vec<(usize, usize)>> {
        let followed = self.residuals.len();
        // A larger basis would cost more in algebra than it saves.
        let spare = self.space.capacity.min(4 * followed + 4) - followed;
        // Worst first, so that a small block visits every pair in turn.
        let urgency =
            |pair: usize| if self.residuals[pair] > bounds[pair] { self.residuals[pair] } else { 0.0 };
        let mut queue = Vec::from_iter(0..followed);
        queue.sort_by(|&a, &b| urgency(b).total_cmp(&urgency(a)));
        let least = (SHARE_OF_WORST * urgency(queue[0])).max(f64::MIN_POSITIVE);
        let block = queue.iter().filter(|&&pair| urgency(pair) >= least).count().min(spare / 2).max(1);
        if self.space.size() + block > followed + spare {
            // Of the room beyond the pairs, their last steps and a block, the next Ritz vectors keep 2/5.
            self.moving.truncate(spare - block);
            let extra = (spare - block - self.moving.len()) * 2 / 5;
            self.space.restart(vectors, (followed + extra).min(self.space.size()), &self.moving)?;
        }
        Self::next_block(&self.space, vectors, &queue, block, bounds, &mut self.residuals)
    }

    /// Measures residuals along the queue until a block holds an unconverged pair. Returns those
    /// pairs with the places of their residuals after the basis; none means that all have converged.
    fn next_block(
        space: &Subspace,
        vectors: &mut dyn Vectors,
        queue: &[usize],
        block: usize,
        bounds: &[f64],
        residuals: &mut [f64],
    ) -> Result<Vec<(usize, usize)>, Error> {
        let (first, rest) = queue.split_at(block.min(queue.len()));
        for pairs in [first].into_iter().chain(rest.chunks(space.room())) {
            for (&pair, norm) in pairs.iter().zip(space.residuals(vectors, pairs)?) {
                residuals[pair] = norm;
            }
            let open: Vec<_> = pairs
                .iter()
                .copied()
                .enumerate()
                .filter(|&(_, pair)| residuals[pair] > bounds[pair])
                .collect();
            if !open.is_empty() {
                return Ok(open);
            }
        }
        Ok(vec![])
    }

    pub fn absorb(&mut self, vectors: &mut dyn Vectors) -> Result<()> {
        self.space.absorb(vectors)?;
        // A converged value that moves has been displaced by a state that was missing.
        for (pair, &[before, bound]) in self.earlier.iter().enumerate() {
            let fall = before - self.space.values[pair];
            if self.residuals[pair] <= bound && fall > bound {
                self.residuals[pair] = fall;
            }
        }
        Ok(())
    }

    /// Puts the best vectors first, and returns how many they are.
    pub fn pause(&mut self, vectors: &mut dyn Vectors) -> Result<usize> {
        self.space.withdraw();
        self.corrections.clear();
        let size = self.space.size();
        if size == 0 {
            return Ok(0);
        }
        self.residuals.truncate(size);
        self.space.restart(vectors, self.residuals.len(), &self.moving)?;
        Ok(self.residuals.len().min(self.goal.count))
    }

    pub fn end(&mut self, vectors: &mut dyn Vectors, wanted: usize, is_complete: bool) -> Result<Next> {
        let values = self.space.values[..wanted].to_vec();
        let residuals = self.space.finish(vectors, wanted)?;
        // Under a ceiling, or in doubt, the pair beyond the wanted ones must have converged too.
        let is_complete = is_complete || wanted == self.goal.count && !self.is_in_doubt;
        let converged = is_complete && residuals.iter().all(|&residual| residual <= self.goal.tolerance);
        Ok(Next::Ended(Eigenpairs {
            values,
            residuals,
            converged,
            iterations: self.steps,
            ..Eigenpairs::default()
        }))
    }
}

/// Notices when only rounding is left, as with a tolerance that the arithmetic cannot reach.
#[derive(Default)]
struct StallWatch {
    /// The lowest sums of the values and of the residuals so far.
    best: Option<(f64, f64)>,
    idle_steps: usize,
}

impl StallWatch {
    /// Errors alone may lower the values by the `drift`.
    fn stalled(&mut self, values: &[f64], residuals: &[f64], drift: f64) -> bool {
        let value = values.iter().sum::<f64>();
        let residual = residuals.iter().sum::<f64>();
        let rounding = drift + 1e-13 * values.iter().map(|value| value.abs()).sum::<f64>();
        let (best_value, best_residual) = self.best.unwrap_or((f64::INFINITY, f64::INFINITY));
        if value < best_value - rounding || residual < 0.9 * best_residual {
            *self = Self { best: Some((value.min(best_value), residual.min(best_residual))), idle_steps: 0 };
        } else {
            self.idle_steps += 1;
        }
        self.idle_steps > PATIENCE + values.len()
    }
}
