//! The whole matrix, column by column, for a space that is hardly larger than the pairs wanted of it.

use super::search::Next;
use super::{Eigenpairs, Goal};
use crate::{Result, Vectors, dense};
use faer::{Mat, MatRef};
use std::ops::Range;

pub(super) struct WholeMatrix {
    dimension: usize,
    /// The most columns that it asks for at a time. A caller may do two products together.
    width: usize,
    /// Those so far, one after another.
    columns: Vec<f64>,
}

impl WholeMatrix {
    pub fn new(vectors: &dyn Vectors) -> Self {
        Self { dimension: vectors.dimension(), width: (vectors.count() / 2).min(2), columns: vec![] }
    }

    fn next_columns(&self) -> Range<usize> {
        let done = self.columns.len() / self.dimension;
        done..self.dimension.min(done + self.width)
    }

    pub fn propose(&mut self, goal: &Goal, vectors: &mut dyn Vectors, ceiling: f64) -> Result<Next> {
        let dimension = self.dimension;
        if self.columns.len() < dimension * dimension {
            let mut products = vec![];
            for (place, column) in self.next_columns().enumerate() {
                let mut unit = vec![0.0; dimension];
                unit[column] = 1.0;
                vectors.write_whole(place, &unit)?;
                products.push([place, self.width + place]);
            }
            return Ok(Next::Products(products));
        }
        let matrix = MatRef::from_column_major_slice(&self.columns, dimension, dimension);
        let symmetric = Mat::from_fn(dimension, dimension, |i, j| matrix[(i, j)].midpoint(matrix[(j, i)]));
        let (mut values, eigenvectors) = dense::agreed_eigen(vectors, symmetric.as_ref())?;
        values.truncate(goal.wanted(&values, ceiling));
        let images = matrix * eigenvectors.subcols(0, values.len());
        let mut residuals = vec![];
        for (pair, &value) in values.iter().enumerate() {
            vectors.write_whole(pair, eigenvectors.col_as_slice(pair))?;
            residuals.push((images.col(pair) - eigenvectors.col(pair) * value).norm_l2());
        }
        let converged = residuals.iter().all(|&residual| residual <= goal.tolerance);
        Ok(Next::Ended(Eigenpairs { values, residuals, converged, ..Eigenpairs::default() }))
    }

    pub fn absorb(&mut self, vectors: &mut dyn Vectors) -> Result<()> {
        for place in 0..self.next_columns().len() {
            self.columns.extend(vectors.to_vec(self.width + place)?);
        }
        Ok(())
    }
}
