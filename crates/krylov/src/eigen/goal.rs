//! What a search looks for, and which method and memory that takes.

/// From so many pairs on, Lanczos takes a third of Davidson's products or less.
const LEAST_FOR_LANCZOS: usize = 20;
/// Lanczos takes about so many products for each pair, and the whole matrix one for each dimension.
const PRODUCTS_PER_PAIR: usize = 6;
/// Beyond so many dimensions more than three for each pair, diagonalising it takes longer than the products saved.
const CHEAP_DIMENSIONS: usize = 900;
const MOST_SPARE: usize = 32;
/// A resumed search holds those, and four blocks.
const LEAST_BEYOND_PAIRS: usize = MOST_SPARE + 32;
/// A pair above the ceiling needs only a residual of this share of its distance from it. An eigenvector below the
/// ceiling would then have less than this amplitude in it, although every step has favoured it.
const SHARE_OF_DISTANCE: f64 = 0.02;

/// What the first vectors of a set hold when a search begins, and how many they are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guesses {
    /// Anything. They may all but lack an eigenvector, so a random vector checks the result.
    Unchecked(usize),
    /// The best vectors of a search with the same goal, which was interrupted.
    Resumed(usize),
    /// The result of such a search. Only its residuals are measured again.
    Settled(usize),
}

impl Guesses {
    /// How many they are.
    pub fn count(self) -> usize {
        let (Self::Unchecked(count) | Self::Resumed(count) | Self::Settled(count)) = self;
        count
    }
}

/// The settings of a [`Search`](super::Search).
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Goal {
    /// How many of the lowest pairs are wanted, at most.
    pub count: usize,
    /// Whether a ceiling will decide how many of those count.
    pub has_ceiling: bool,
    /// The bound on each ‖Av − λv‖.
    pub tolerance: f64,
    /// A few times the spacing of the lowest eigenvalues.
    pub spacing: f64,
    /// After so many steps the search gives up.
    pub max_iterations: usize,
    /// Selects the random vectors.
    pub seed: u64,
    /// What it starts from.
    pub guesses: Guesses,
    /// How many vectors above the last pair a [pause](super::Search::pause) keeps, and a resumed search takes: at
    /// most [`useful_spare`](Self::useful_spare).
    pub spare: usize,
    /// From so many pairs on it takes Lanczos's method, which has no preconditioner.
    pub least_for_lanczos: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Method {
    Whole,
    Davidson,
    Lanczos,
}

impl Goal {
    /// The lowest `count` pairs to a tolerance of 1e-6, from random vectors.
    pub fn new(count: usize) -> Self {
        Self {
            count,
            has_ceiling: false,
            tolerance: 1e-6,
            spacing: 1.0,
            max_iterations: 5000,
            seed: 0,
            guesses: Guesses::Unchecked(0),
            spare: 0,
            least_for_lanczos: LEAST_FOR_LANCZOS,
        }
    }

    pub(super) fn method(&self, dimension: usize) -> Method {
        let most_whole = (self.count.saturating_mul(PRODUCTS_PER_PAIR).saturating_add(8))
            .min(self.count.saturating_mul(3).saturating_add(CHEAP_DIMENSIONS));
        match self.count {
            _ if dimension <= most_whole => Method::Whole,
            count if count < self.least_for_lanczos => Method::Davidson,
            _ => Method::Lanczos,
        }
    }

    /// Whether its method uses a preconditioner.
    pub fn is_preconditioned(&self, dimension: usize) -> bool {
        self.method(dimension) == Method::Davidson
    }

    /// The fewest vectors that do, and the number that converges fastest.
    pub fn vectors(&self, dimension: usize) -> [usize; 2] {
        let count = self.count.min(dimension);
        // Davidson's basis and its image, with room for a pair that checks the others.
        let fewest = count.saturating_add(3).saturating_mul(2);
        match self.method(dimension) {
            Method::Whole => [fewest; 2],
            Method::Davidson => [fewest, 2 * (4 * count + 4)],
            Method::Lanczos => [fewest, fewest.saturating_add(40)],
        }
    }

    /// Fewer than the fewest of [`vectors`](Self::vectors) that mostly do, if its method has such a number. They leave
    /// Lanczos no room to hand over to Davidson, and if it had to, it ends with
    /// [`lacks_vectors`](super::Eigenpairs::lacks_vectors).
    pub fn scarce_vectors(&self, dimension: usize) -> Option<usize> {
        let scarce = self.count.saturating_add((self.count / 3).max(LEAST_BEYOND_PAIRS));
        (self.method(dimension) == Method::Lanczos && scarce < self.vectors(dimension)[0]).then_some(scarce)
    }

    /// Lanczos converges the last pair at a rate set by its gap to the first eigenvector that the basis lacks.
    pub fn useful_spare(&self, dimension: usize) -> usize {
        if self.method(dimension) == Method::Lanczos { (self.count / 2).min(MOST_SPARE) } else { 0 }
    }

    /// The main memory for its dense matrices, in bytes.
    pub fn dense_bytes(&self, dimension: usize) -> u64 {
        let side =
            if self.method(dimension) == Method::Whole { dimension } else { self.vectors(dimension)[1] };
        (side as u64).saturating_pow(2).saturating_mul(5 * 8)
    }

    /// How many of these ascending values are wanted.
    pub(super) fn wanted(&self, values: &[f64], ceiling: f64) -> usize {
        values.partition_point(|&value| value <= ceiling).min(self.count)
    }

    /// The residual that each pair must reach. One that is not wanted must only show that it is not.
    pub(super) fn bounds(&self, values: &[f64], ceiling: f64) -> Vec<f64> {
        let ceiling = values.get(self.count - 1).map_or(ceiling, |last| last.min(ceiling));
        // The steps hardly favour an eigenvector that is only a little lower, and one random vector in a hundred has
        // almost none of it. So near the ceiling the bound shrinks faster than the distance.
        let loose = |distance: f64| SHARE_OF_DISTANCE * distance * (distance / self.spacing).powi(2).min(1.0);
        values.iter().map(|value| self.tolerance.max(loose(value - ceiling))).collect()
    }
}
