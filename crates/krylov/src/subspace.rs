//! The search space: an orthonormal basis V, its image AV, and the projection VᵀAV.

use crate::{Error, Operator, Vectors, dense, orthonormal};
use faer::{Mat, MatRef};

const MOST_CONFINEMENTS: usize = 4;

/// V is vectors `0..size` of the set, and AV starts at vector `capacity`.
pub(crate) struct Subspace {
    capacity: usize,
    projection: Mat<f64>,
    /// The Ritz values, ascending.
    pub values: Vec<f64>,
    /// The Ritz vectors in the basis V.
    coordinates: Mat<f64>,
    /// The Ritz vectors before the last expansion.
    previous: Mat<f64>,
    /// Products with A so far.
    pub products: usize,
}

impl Subspace {
    pub fn new(capacity: usize) -> Self {
        let empty = Mat::new;
        Self {
            capacity,
            projection: empty(),
            values: vec![],
            coordinates: empty(),
            previous: empty(),
            products: 0,
        }
    }

    pub fn size(&self) -> usize {
        self.values.len()
    }

    pub fn room(&self) -> usize {
        self.capacity - self.size()
    }

    /// Takes in the vectors `size + chosen[i]`, and returns how many new directions they held.
    pub fn expand<V: Vectors>(
        &mut self,
        operator: &impl Operator<V>,
        vectors: &mut V,
        chosen: &[usize],
    ) -> Result<usize, Error> {
        let old = self.size();
        let mut new = old + orthonormal::extend(vectors, old, chosen)?;
        // Orthogonalising can magnify what confining left, so the two take turns.
        for _ in 0..MOST_CONFINEMENTS {
            if new == old || !operator.confine(vectors, old..new)? {
                break;
            }
            new = old + orthonormal::extend(vectors, old, &(0..new - old).collect::<Vec<_>>())?;
        }
        if new == old {
            return Ok(0);
        }
        for vector in old..new {
            operator.apply(vectors, vector, self.capacity + vector)?;
            self.products += 1;
        }
        let border = dense::inner_products(vectors, 0..new, self.capacity + old..self.capacity + new)?;
        self.projection.resize_with(new, new, |i, j| border[(i.min(j), i.max(j) - old)]);
        let (values, coordinates) = dense::eigen(self.projection.as_ref())?;
        self.values = values;
        self.previous = std::mem::replace(&mut self.coordinates, coordinates);
        Ok(new - old)
    }

    /// Writes (A − θ)x for the given Ritz pairs after the basis, and returns their norms.
    pub fn residuals(&self, vectors: &mut impl Vectors, pairs: &[usize]) -> Result<Vec<f64>, Error> {
        self.residuals_at(vectors, pairs, self.size())
    }

    fn residuals_at(
        &self,
        vectors: &mut impl Vectors,
        pairs: &[usize],
        first: usize,
    ) -> Result<Vec<f64>, Error> {
        let size = self.size();
        let weights = Mat::from_fn(2 * size, pairs.len(), |row, column| {
            let pair = pairs[column];
            self.coordinates[(row % size, pair)] * if row < size { -self.values[pair] } else { 1.0 }
        });
        dense::combine(vectors, &[0..size, self.capacity..self.capacity + size], weights.as_ref(), first)?;
        dense::norms(vectors, first..first + pairs.len())
    }

    /// Shrinks to the lowest `keep` Ritz vectors and the last steps of the pairs in `moving`. Those
    /// steps play the part of the search direction in conjugate gradients.
    pub fn restart(
        &mut self,
        vectors: &mut impl Vectors,
        keep: usize,
        moving: &[usize],
    ) -> Result<(), Error> {
        let size = self.size();
        let steps = moving.len().min(size - keep);
        let mut kept = self.coordinates.subcols(0, keep).to_owned();
        let mut values = self.values[..keep].to_vec();
        if steps > 0 {
            // Among the Ritz vectors that are dropped, keep the span of the previous ones.
            let dropped = self.coordinates.subcols(keep, size - keep);
            let before = Mat::from_fn(size, steps, |row, column| {
                let known = row < self.previous.nrows() && moving[column] < self.previous.ncols();
                if known { self.previous[(row, moving[column])] } else { 0.0 }
            });
            let span = dropped * (dropped.transpose() * before).qr().compute_thin_Q();
            let (step_values, turn) = dense::eigen((span.transpose() * &self.projection * &span).as_ref())?;
            kept = faer::concat![[kept, span * turn]];
            values.extend(step_values);
        }
        self.rebase(vectors, kept.as_ref(), values)
    }

    /// Takes as the basis combinations in which the projection is diagonal.
    fn rebase(
        &mut self,
        vectors: &mut impl Vectors,
        kept: MatRef<'_, f64>,
        values: Vec<f64>,
    ) -> Result<(), Error> {
        dense::rotate(vectors, 0, kept)?;
        dense::rotate(vectors, self.capacity, kept)?;
        let size = values.len();
        self.projection = Mat::from_fn(size, size, |i, j| if i == j { values[i] } else { 0.0 });
        self.coordinates = Mat::identity(size, size);
        self.values = values;
        Ok(())
    }

    /// Leaves the lowest Ritz vectors in vectors `0..count`, and returns their residual norms.
    pub fn finish(mut self, vectors: &mut impl Vectors, count: usize) -> Result<Vec<f64>, Error> {
        self.restart(vectors, count, &[])?;
        self.residuals_at(vectors, &(0..count).collect::<Vec<_>>(), self.capacity)
    }
}
