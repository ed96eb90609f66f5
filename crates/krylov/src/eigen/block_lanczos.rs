//! Block Lanczos with thick restarts (Wu and Simon, SIAM J. Matrix Anal. Appl. 22 (2000) 602).
//!
//! With S the basis and Q the next block, both orthonormal, it keeps A S = S T + Q B. A Ritz vector S y then has the
//! residual ‖B y‖, so no images are stored. A step reads the basis twice, whatever the width of the block.

use super::search::Next;
use super::{Goal, Guesses};
use crate::{Result, Vectors, dense, random};
use faer::Mat;

/// The estimates must reach this share of the tolerance, which leaves room for the products' rounding.
const MARGIN: f64 = 0.7;
/// With this share of its squared length left, a direction is orthonormal to rounding after one pass.
const SAFE: f64 = 1e-3;
/// A Gram matrix does not resolve a smaller share.
const NOISE: f64 = 1e-13;
const MOST_PASSES: usize = 8;
/// Eigenvalues that are further apart count as distinct at any tolerance.
const WIDEST_LEVEL: f64 = 3e-4;
/// An interrupted search goes on if its vectors keep the recurrence to this share of the tolerance.
const RECURRENCE_ERROR: f64 = 0.2;
/// Up to this multiple of it, as rough products leave them, it goes on too, and its result may need refining.
const ROUGH_RECURRENCE_ERROR: f64 = 10.0;

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Unstarted,
    /// It waits for the images of combinations of so many vectors of an interrupted search.
    Probing(usize),
    /// It has their S, T and Q again. The next step gives B.
    Rejoining,
    Running,
}

pub(super) struct BlockLanczos {
    phase: Phase,
    /// Whether it has just taken up the vectors of a search with rough products.
    pub has_rejoined_roughly: bool,
    goal: Goal,
    width: usize,
    capacity: usize,
    /// T, and B below it. It is empty before the start.
    matrix: Mat<f64>,
    /// The first vector of S that B joins to Q.
    first_coupled: usize,
    /// The size of S when T is next diagonalised.
    next_check: usize,
    /// How often that has been done. These are its steps.
    pub checks: usize,
    seed: u64,
    values: Vec<f64>,
    residuals: Vec<f64>,
}

impl BlockLanczos {
    /// For a set of so many vectors.
    pub fn new(goal: Goal, vectors: usize) -> Self {
        // A wider block makes the algebra cheaper, and takes more products.
        let width = if goal.count < 400 { 4 } else { 8 };
        Self {
            phase: Phase::Unstarted,
            has_rejoined_roughly: false,
            goal,
            width,
            capacity: vectors - width,
            matrix: Mat::new(),
            first_coupled: 0,
            next_check: 4 * width,
            checks: 0,
            seed: goal.seed << 32,
            values: vec![],
            residuals: vec![],
        }
    }

    fn size(&self) -> usize {
        self.matrix.ncols()
    }

    pub fn is_probing(&self) -> bool {
        matches!(self.phase, Phase::Probing(_))
    }

    pub fn estimates(&self) -> (&[f64], &[f64]) {
        (&self.values, &self.residuals)
    }

    fn randomize(&mut self, vectors: &mut dyn Vectors, vector: usize) -> Result<()> {
        self.seed += 1;
        vectors.randomize(vector, self.seed)
    }

    /// The first block is random: within the span of so many vectors of an interrupted search, or else in the whole
    /// space. Any other guesses could hide an eigenvector.
    fn start(&mut self, vectors: &mut dyn Vectors, resumed: Option<usize>) -> Result<()> {
        match resumed {
            Some(count) => dense::rotate(vectors, 0, self.probes(count).subcols(0, self.width))?,
            None => (0..self.width).try_for_each(|vector| self.randomize(vectors, vector))?,
        }
        self.orthonormalize(vectors, 0)?;
        self.matrix = Mat::zeros(self.width, 0);
        self.phase = Phase::Running;
        Ok(())
    }

    /// The weights P of two blocks of random combinations.
    fn probes(&self, count: usize) -> Mat<f64> {
        Mat::from_fn(count, 2 * self.width, |i, j| random(j as u64, i as u64))
    }

    /// Ritz vectors S have a diagonal T, so the images A S P = S T P + Q B P give T and the span of Q. One block of them
    /// finds Q, and the other shows whether the vectors were those of a Lanczos search at all.
    fn rejoin(&mut self, vectors: &mut dyn Vectors, count: usize) -> Result<()> {
        let (width, probes) = (self.width, self.probes(count));
        let (found, checks) = (count..count + width, count + width..count + 2 * width);
        let along = dense::inner_products(vectors, 0..count, count..checks.end)?;
        let value = |i: usize| (along.row(i) * probes.row(i).transpose()) / probes.row(i).squared_norm_l2();
        let values: Vec<f64> = (0..count).map(value).collect();
        let known = Mat::from_fn(count, 2 * width, |i, j| -values[i] * probes[(i, j)]);
        let weights = faer::concat![[known], [Mat::<f64>::identity(2 * width, 2 * width)]];
        dense::combine(vectors, std::slice::from_ref(&(0..checks.end)), weights.as_ref(), count)?;
        self.orthonormalize(vectors, count)?;

        let overlaps = dense::inner_products(vectors, found, checks.clone())?;
        let weights = faer::concat![[-overlaps], [Mat::<f64>::identity(width, width)]];
        dense::combine(vectors, std::slice::from_ref(&(count..checks.end)), weights.as_ref(), checks.start)?;
        let left = dense::inner_products(vectors, checks.clone(), checks)?;
        let error = |j: usize| left[(j, j)].sqrt() / (self.goal.tolerance * probes.col(width + j).norm_l2());
        let error = (0..width).map(error).fold(0.0, f64::max);
        if error > ROUGH_RECURRENCE_ERROR {
            return self.start(vectors, Some(count));
        }
        self.has_rejoined_roughly = error > RECURRENCE_ERROR;
        self.matrix = Mat::from_fn(count + width, count, |i, j| if i == j { values[j] } else { 0.0 });
        self.next_check = count + width;
        self.phase = Phase::Rejoining;
        Ok(())
    }

    pub fn propose(&mut self, vectors: &mut dyn Vectors, ceiling: f64) -> Result<Next> {
        match (self.phase, self.goal.guesses) {
            (Phase::Unstarted, Guesses::Resumed(count)) if count >= self.goal.count => {
                let (count, block) = (count.min(self.goal.count + self.goal.spare), 2 * self.width);
                dense::combine(
                    vectors,
                    std::slice::from_ref(&(0..count)),
                    self.probes(count).as_ref(),
                    count + block,
                )?;
                self.phase = Phase::Probing(count);
                return Ok(Next::Products(
                    (count..count + block).map(|image| [image + block, image]).collect(),
                ));
            }
            (Phase::Unstarted, _) => self.start(vectors, None)?,
            _ => {}
        }
        let is_full = self.size() + self.width > self.capacity;
        if is_full || self.size() >= self.next_check {
            let (values, ritz) = self.diagonalise(vectors, ceiling)?;
            self.checks += 1;
            let wanted = self.goal.wanted(&values, ceiling);
            let needed = self.goal.count.min(wanted + 1);
            let bounds = self.goal.bounds(&self.values, ceiling);
            let has_converged = self.values.len() == needed
                && self.residuals.iter().zip(bounds).all(|(&residual, bound)| residual <= MARGIN * bound);
            if has_converged || self.checks >= self.goal.max_iterations {
                dense::rotate(vectors, 0, ritz.subcols(0, wanted))?;
                return Ok(match has_converged && self.may_lack_members(&values[..wanted]) {
                    true => Next::Doubt(wanted),
                    false => Next::Measure(wanted, has_converged),
                });
            }
            if is_full {
                self.restart(vectors, &values, &ritz, needed + (self.capacity - needed) * 2 / 5)?;
            }
            self.next_check = self.size() + (self.size() / 4).max(4 * self.width);
        }
        let block = self.size()..self.size() + self.width;
        Ok(Next::Products(block.map(|source| [source, source + self.width]).collect()))
    }

    /// A block finds no more members of a degenerate level than it is wide. That matters below the last value.
    fn may_lack_members(&self, values: &[f64]) -> bool {
        let span = self.goal.tolerance.min(WIDEST_LEVEL * self.goal.spacing);
        let is_last =
            |value: f64| values.len() == self.goal.count && values[values.len() - 1] - value <= span;
        values.windows(self.width).any(|level| level[self.width - 1] - level[0] <= span && !is_last(level[0]))
    }

    /// All Ritz pairs. It also sets the estimates of those that are needed.
    fn diagonalise(&mut self, vectors: &mut dyn Vectors, ceiling: f64) -> Result<(Vec<f64>, Mat<f64>)> {
        let size = self.size();
        let (values, ritz) = dense::agreed_eigen(vectors, self.matrix.subrows(0, size))?;
        let needed = self.goal.count.min(self.goal.wanted(&values, ceiling) + 1).min(size);
        let couplings = self.matrix.subrows(size, self.width) * ritz.subcols(0, needed);
        self.values = values[..needed].to_vec();
        self.residuals = couplings.col_iter().map(|column| column.norm_l2()).collect();
        Ok((values, ritz))
    }

    /// S becomes the lowest `keep` Ritz vectors, and Q follows them.
    fn restart(
        &mut self,
        vectors: &mut dyn Vectors,
        values: &[f64],
        ritz: &Mat<f64>,
        keep: usize,
    ) -> Result<()> {
        let size = self.size();
        let kept = ritz.subcols(0, keep);
        dense::rotate(vectors, 0, kept)?;
        let block = size..size + self.width;
        dense::combine(vectors, &[block], Mat::identity(self.width, self.width).as_ref(), keep)?;
        let couplings = self.matrix.subrows(size, self.width) * kept;
        self.matrix = Mat::from_fn(keep + self.width, keep, |i, j| match i.checked_sub(keep) {
            Some(row) => couplings[(row, j)],
            None => f64::from(i == j) * values[j],
        });
        self.first_coupled = 0;
        Ok(())
    }

    pub fn pause(&mut self, vectors: &mut dyn Vectors) -> Result<usize> {
        let size = self.size();
        if size > 0 {
            let (values, ritz) = dense::agreed_eigen(vectors, self.matrix.subrows(0, size))?;
            self.restart(vectors, &values, &ritz, size)?;
        }
        Ok(size.min(self.goal.count + self.goal.spare))
    }

    /// Q joins S, and what its image W adds is the next block.
    pub fn absorb(&mut self, vectors: &mut dyn Vectors) -> Result<()> {
        if let Phase::Probing(count) = self.phase {
            return self.rejoin(vectors, count);
        }
        let old = self.size();
        let new = old + self.width;
        // Nearly all of W lies along the few vectors that the recurrence names. Without that, one full pass does.
        let near = self.first_coupled..new;
        let overlaps = dense::inner_products(vectors, near.clone(), new..new + self.width)?;
        let weights = faer::concat![[-&overlaps], [Mat::<f64>::identity(self.width, self.width)]];
        let sources = near.start..new + self.width;
        dense::combine(vectors, &[sources], weights.as_ref(), new)?;
        let coupling = self.orthonormalize(vectors, new)?;
        // Only the lower triangle of T is read.
        self.matrix.resize_with(new + self.width, new, |i, j| {
            match (i.checked_sub(new), j.checked_sub(old)) {
                (Some(row), Some(column)) => coupling[(row, column)],
                (None, Some(column)) if i >= old => overlaps[(i - near.start, column)],
                _ => 0.0,
            }
        });
        if self.phase == Phase::Rejoining {
            self.matrix
                .submatrix_mut(old, 0, self.width, old)
                .copy_from(overlaps.subrows(0, old).transpose());
            self.phase = Phase::Running;
        }
        self.first_coupled = old;
        Ok(())
    }

    /// Makes the block W at `first` orthonormal to itself and to all before it. Returns R, with which the new block
    /// times R is the part of W that was not along those. A direction that vanishes is replaced by a random one.
    fn orthonormalize(&mut self, vectors: &mut dyn Vectors, first: usize) -> Result<Mat<f64>> {
        let width = self.width;
        let all = 0..first + width;
        let mut factor = Mat::<f64>::identity(width, width);
        for pass in 0..MOST_PASSES {
            let products = dense::inner_products(vectors, all.clone(), first..all.end)?;
            let squares: Vec<f64> = (0..width).map(|j| products[(first + j, j)]).collect();
            let is_lost = |&j: &usize| squares[j] < if pass < MOST_PASSES / 2 { 1e-60 } else { 1e-6 };
            let lost: Vec<usize> = (0..width).filter(is_lost).collect();
            for &j in &lost {
                self.randomize(vectors, first + j)?;
                factor.row_mut(j).fill(0.0);
            }
            if !lost.is_empty() {
                continue;
            }
            // W − S C has the Gram matrix WᵀW − CᵀC = U Σ² Uᵀ, so (W − S C) U Σ⁻¹ is orthonormal.
            let overlaps = products.subrows(0, first);
            let gram = products.subrows(first, width) - overlaps.transpose() * overlaps;
            let (shares, directions) = dense::agreed_eigen(vectors, gram.as_ref())?;
            let longest = squares.into_iter().fold(0.0, f64::max);
            let length = |j: usize| shares[j].max(NOISE * longest).sqrt();
            let whiten = Mat::from_fn(width, width, |i, j| directions[(i, j)] / length(j));
            let weights = faer::concat![[-(overlaps * &whiten)], [whiten]];
            dense::combine(vectors, std::slice::from_ref(&all), weights.as_ref(), first)?;
            factor = Mat::from_fn(width, width, |i, j| length(i) * directions[(j, i)]) * factor;
            if shares[0] > SAFE * longest {
                break;
            }
        }
        Ok(factor)
    }
}
