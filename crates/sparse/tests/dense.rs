//! The plain twin of every product, and random matrices to give it.

use deuteron_sparse::{BlockMatrix, BlockShape, Complex64, Scalar};

pub struct Random(pub u64);

impl Random {
    pub fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    pub fn number<T: Scalar>(&mut self) -> T {
        T::nearest(Complex64::new(self.below(7) as f64 - 3.0, self.below(7) as f64 - 3.0))
    }

    pub fn dense<T: Scalar>(&mut self, shape: [usize; 2]) -> Dense<T> {
        Dense::from_fn(shape, |_, _| self.number())
    }

    /// Its block rows are empty, sparse, half full or full.
    pub fn sparse<T: Scalar>(&mut self, shape: [usize; 2], block: BlockShape) -> Dense<T> {
        let across = shape[1].div_ceil(block.columns());
        let mut is_stored = vec![];
        for _ in 0..shape[0].div_ceil(block.rows()) {
            let percent = [0, 2, 10, 10, 50, 100][self.below(6)];
            is_stored.extend((0..across).map(|_| self.below(100) < percent));
        }
        Dense::from_fn(shape, |row, column| {
            if is_stored[row / block.rows() * across + column / block.columns()] {
                self.number()
            } else {
                T::ZERO
            }
        })
    }
}

/// Values row by row.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense<T> {
    pub shape: [usize; 2],
    pub values: Vec<T>,
}

impl<T: Scalar> Dense<T> {
    pub fn from_fn(shape: [usize; 2], mut value: impl FnMut(usize, usize) -> T) -> Self {
        Self {
            shape,
            values: (0..shape[0] * shape[1]).map(|at| value(at / shape[1], at % shape[1])).collect(),
        }
    }

    pub fn of(matrix: &BlockMatrix<T>) -> Self {
        Self::from_fn(matrix.shape(), |row, column| matrix.get(row, column))
    }

    pub fn at(&self, row: usize, column: usize) -> T {
        self.values[row * self.shape[1] + column]
    }

    pub fn blocked(&self, block: BlockShape) -> BlockMatrix<T> {
        let entries = self.values.iter().enumerate().filter(|entry| *entry.1 != T::ZERO);
        let triplets = entries.map(|(at, &value)| (at / self.shape[1], at % self.shape[1], value));
        BlockMatrix::from_triplets(self.shape, block, triplets).unwrap()
    }

    pub fn transpose(&self) -> Self {
        Self::from_fn([self.shape[1], self.shape[0]], |row, column| self.at(column, row))
    }

    pub fn adjoint(&self) -> Self {
        Self::from_fn([self.shape[1], self.shape[0]], |row, column| self.at(column, row).conjugate())
    }

    pub fn times(&self, other: &Self) -> Self {
        Self::from_fn([self.shape[0], other.shape[1]], |row, column| {
            (0..self.shape[1]).fold(T::ZERO, |sum, inner| sum + self.at(row, inner) * other.at(inner, column))
        })
    }

    pub fn add(&self, alpha: T, other: &Self, beta: T) -> Self {
        Self::from_fn(self.shape, |row, column| alpha * self.at(row, column) + beta * other.at(row, column))
    }

    pub fn widened(&self) -> Dense<Complex64> {
        Dense { shape: self.shape, values: self.values.iter().map(|value| value.widen()).collect() }
    }

    /// Whether it differs from the other by at most this share of that one's norm.
    pub fn is_near(&self, other: &Dense<Complex64>, share: f64) -> bool {
        let norm =
            |dense: &Dense<Complex64>| dense.values.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        norm(&self.widened().add(Complex64::ONE, other, -Complex64::ONE)) <= share * norm(other)
    }
}

impl Dense<Complex64> {
    /// By reducing [A I] to [I A⁻¹].
    pub fn inverse(&self) -> Self {
        let order = self.shape[0];
        let entry =
            |i: usize, j: usize| if j < order { self.at(i, j) } else { f64::from(j == order + i).into() };
        let mut rows =
            Vec::from_iter((0..order).map(|i| Vec::from_iter((0..2 * order).map(|j| entry(i, j)))));
        for k in 0..order {
            let best = (k..order).max_by(|&a, &b| rows[a][k].norm().total_cmp(&rows[b][k].norm())).unwrap();
            rows.swap(k, best);
            let top = Vec::from_iter(rows[k].iter().map(|value| value / rows[k][k]));
            for row in &mut rows {
                let factor = row[k];
                row.iter_mut().zip(&top).for_each(|(value, top)| *value -= factor * top);
            }
            rows[k] = top;
        }
        Self::from_fn(self.shape, |i, j| rows[i][order + j])
    }
}
