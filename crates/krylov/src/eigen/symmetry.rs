//! Makes eigenvectors of A eigenvectors of a second operator S that commutes with it.
//!
//! Only degenerate or nearly degenerate states come out mixed. Where a whole level was found, a
//! rotation within it separates them. Where the wanted count cuts through a level, its vectors are
//! projected onto one eigenvalue of S, which keeps them in the level.

use super::{Davidson, Eigenpairs, Goal, orthonormal};
use crate::{Error, Operator, Vectors, dense, vectors::only};
use crate::{dense::dot, lanczos::Lanczos};
use faer::Mat;

/// Each round after the first converges ten times further before it separates the states.
const MOST_ROUNDS: usize = 4;
/// Lanczos ends after as many steps as S has distinct eigenvalues, or a few times that with rounding.
const MOST_PROJECTION_STEPS: usize = 300;

/// An operator that commutes with the one being solved, and whose few eigenvalues are known.
#[derive(Debug)]
pub struct Symmetry<'a, S> {
    operator: &'a S,
    label: fn(f64) -> u32,
    tolerance: f64,
}

impl<'a, S> Symmetry<'a, S> {
    /// `label` numbers the eigenvalue of S nearest to its argument.
    /// A vector v counts as an eigenvector of S when ‖Sv − ⟨S⟩v‖ is within `tolerance`.
    pub fn new(operator: &'a S, label: fn(f64) -> u32, tolerance: f64) -> Self {
        Self { operator, label, tolerance }
    }

    /// Makes the converged eigenvectors of `operator` at the start of the set eigenvectors of the symmetry too.
    pub fn sharpen<V: Vectors>(
        &self,
        operator: &impl Operator<V>,
        vectors: &mut V,
        goal: &Goal,
        pairs: &mut Eigenpairs,
    ) -> Result<(), Error>
    where
        S: Operator<V>,
    {
        let count = pairs.values.len();
        let mut tolerance = goal.tolerance;
        for round in 1.. {
            separate(self, vectors, &pairs.values)?;
            project_mixed(self, vectors, count)?;
            (pairs.values, pairs.residuals) = means_and_spreads(operator, vectors, count)?;
            pairs.converged = pairs.residuals.iter().all(|&residual| residual <= goal.tolerance);
            if pairs.converged || round == MOST_ROUNDS {
                break;
            }
            tolerance /= 10.0;
            let finer =
                Davidson::new(count).guesses(count).tolerance(tolerance).max_iterations(goal.max_iterations);
            *pairs = finer.solve(operator, vectors, &mut ())?;
        }
        sort(pairs, vectors)
    }
}

/// ⟨S⟩ and ‖Sv − ⟨S⟩v‖ for a unit vector v whose `image` is Sv. Overwrites the image.
pub fn mean_and_spread(vectors: &mut dyn Vectors, vector: usize, image: usize) -> Result<(f64, f64), Error> {
    // In f32 a norm is 1 only to 1e-7, and the mean would err by that share.
    let mean = dot(vectors, vector, image)? / dot(vectors, vector, vector)?;
    vectors.combine(&[only(vector), only(image)], &[-mean, 1.0], only(image))?;
    Ok((mean, dot(vectors, image, image)?.sqrt()))
}

/// The same for the vectors `0..count`. Overwrites vector `count`.
fn means_and_spreads<V: Vectors>(
    operator: &impl Operator<V>,
    vectors: &mut V,
    count: usize,
) -> Result<(Vec<f64>, Vec<f64>), Error> {
    let measure = |vector| {
        operator.apply(vectors, vector, count).and_then(|()| mean_and_spread(vectors, vector, count))
    };
    (0..count).map(measure).collect()
}

/// Diagonalises S in the span of the eigenvectors, then A again among those of equal S.
fn separate<V: Vectors>(
    symmetry: &Symmetry<'_, impl Operator<V>>,
    vectors: &mut V,
    values: &[f64],
) -> Result<(), Error> {
    let count = values.len();
    for vector in 0..count {
        symmetry.operator.apply(vectors, vector, count + vector)?;
    }
    let (means, mut rotation) =
        dense::eigen(dense::inner_products(vectors, 0..count, count..2 * count)?.as_ref())?;
    let mut first = 0;
    for equal in means.chunk_by(|&a, &b| (symmetry.label)(a) == (symmetry.label)(b)) {
        let group = rotation.subcols(first, equal.len()).to_owned();
        let weighted = Mat::from_fn(count, equal.len(), |i, j| values[i] * group[(i, j)]);
        let (_, turn) = dense::eigen((group.transpose() * weighted).as_ref())?;
        rotation.subcols_mut(first, equal.len()).copy_from(group * turn);
        first += equal.len();
    }
    dense::rotate(vectors, 0, rotation.as_ref())
}

/// Projects each vector that is still mixed, keeping all of them orthonormal.
fn project_mixed<V: Vectors>(
    symmetry: &Symmetry<'_, impl Operator<V>>,
    vectors: &mut V,
    count: usize,
) -> Result<(), Error> {
    // With every direction of the space among the vectors, the rotation has left nothing mixed.
    if count == vectors.dimension() {
        return Ok(());
    }
    let (_, spreads) = means_and_spreads(symmetry.operator, vectors, count)?;
    let Some(first) = spreads.iter().position(|&spread| spread > symmetry.tolerance) else {
        return Ok(());
    };
    for (vector, &spread) in spreads.iter().enumerate().skip(first) {
        orthonormal::extend(vectors, vector)?;
        if spread > symmetry.tolerance {
            project(symmetry, vectors, vector, count)?;
            orthonormal::extend(vectors, vector)?;
        }
    }
    Ok(())
}

/// Replaces a unit vector by its largest component in an eigenspace of S. Lanczos runs twice, to
/// find the coefficients and then to sum with them, so it needs only three vectors from `scratch` on.
fn project<V: Vectors>(
    symmetry: &Symmetry<'_, impl Operator<V>>,
    vectors: &mut V,
    vector: usize,
    scratch: usize,
) -> Result<(), Error> {
    let start = |vectors: &mut V| {
        vectors.combine(&[only(vector)], &[1.0], only(scratch)).map(|()| Lanczos::new(scratch))
    };
    let mut lanczos = start(vectors)?;
    let mut weights = vec![];
    for step in 0..MOST_PROJECTION_STEPS {
        let beta = lanczos.advance(symmetry.operator, vectors)?;
        let (_, ritz) = lanczos.eigen()?;
        let largest =
            (0..=step).max_by(|&a, &b| ritz[(0, a)].abs().total_cmp(&ritz[(0, b)].abs())).unwrap_or(0);
        weights = ritz.col(largest).iter().copied().collect();
        if beta * weights[step].abs() < 1e-4 * symmetry.tolerance {
            break;
        }
    }

    lanczos = start(vectors)?;
    vectors.combine(&[only(vector)], &weights[..1], only(vector))?;
    for &weight in &weights[1..] {
        lanczos.advance(symmetry.operator, vectors)?;
        vectors.combine(&[only(vector), only(lanczos.current())], &[1.0, weight], only(vector))?;
    }
    Ok(())
}

fn sort(pairs: &mut Eigenpairs, vectors: &mut dyn Vectors) -> Result<(), Error> {
    let mut order: Vec<usize> = (0..pairs.values.len()).collect();
    order.sort_by(|&a, &b| pairs.values[a].total_cmp(&pairs.values[b]));
    for list in [&mut pairs.values, &mut pairs.residuals] {
        *list = order.iter().map(|&old| list[old]).collect();
    }
    dense::rotate(
        vectors,
        0,
        Mat::from_fn(order.len(), order.len(), |old, new| f64::from(order[new] == old)).as_ref(),
    )
}
