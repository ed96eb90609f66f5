//! The settings of a product with dense vectors.

use crate::error::check_length;
use crate::{Result, Scalar};

/// y = α op(A) x + β y. By default α = 1, β = 0, op does nothing, and there is one vector.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Apply<T> {
    pub(crate) alpha: T,
    pub(crate) beta: T,
    pub(crate) is_transposed: bool,
    pub(crate) is_conjugated: bool,
    pub(crate) vectors: usize,
}

impl<T: Scalar> Default for Apply<T> {
    fn default() -> Self {
        Self { alpha: T::ONE, beta: T::ZERO, is_transposed: false, is_conjugated: false, vectors: 1 }
    }
}

impl<T: Scalar> Apply<T> {
    /// y = A x.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets α.
    pub fn alpha(self, alpha: T) -> Self {
        Self { alpha, ..self }
    }

    /// Sets β. With β = 0, y is not read, so it may hold NaN.
    pub fn beta(self, beta: T) -> Self {
        Self { beta, ..self }
    }

    /// op(A) = Aᵀ, which is not formed.
    pub fn transposed(self) -> Self {
        Self { is_transposed: true, is_conjugated: false, ..self }
    }

    /// op(A) is the conjugate of Aᵀ, which is not formed.
    pub fn adjoint(self) -> Self {
        Self { is_transposed: true, is_conjugated: T::IS_COMPLEX, ..self }
    }

    /// x and y are dense matrices with this many columns, stored row by row.
    pub fn vectors(self, vectors: usize) -> Self {
        Self { vectors, ..self }
    }

    /// The rows of y and of x.
    pub(crate) fn sides(&self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        if self.is_transposed { [columns, rows] } else { [rows, columns] }
    }

    pub(crate) fn check(&self, shape: [usize; 2], x: usize, y: usize) -> Result<()> {
        let [outputs, inputs] = self.sides(shape);
        check_length("x", inputs, self.vectors, x)?;
        check_length("y", outputs, self.vectors, y)
    }
}
