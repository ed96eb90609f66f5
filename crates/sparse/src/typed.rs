//! A front for code that knows its block shape at compile time.

use crate::error::check_length;
use crate::{BlockMatrix, BlockShape, Error, Result, Scalar};
use std::ops::Deref;

/// A block of M rows and N columns.
pub type Block<const M: usize, const N: usize, T> = [[T; N]; M];

/// A [`BlockMatrix`] whose block shape is part of its type, so that a product of mismatched blocks does not
/// compile. Vectors are slices of arrays. It runs the same kernels, and dereferences to the untyped matrix.
///
/// ```compile_fail
/// # use deuteron_sparse::TypedMatrix;
/// let a = TypedMatrix::<2, 3, f32>::from_blocks([1, 1], []).unwrap();
/// a.product(&a);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct TypedMatrix<const M: usize, const N: usize, T>(BlockMatrix<T>);

impl<const M: usize, const N: usize, T: Scalar> TypedMatrix<M, N, T> {
    const BLOCK: BlockShape = {
        assert!(
            M >= 1 && M <= BlockShape::MAX && N >= 1 && N <= BlockShape::MAX,
            "a block has 1 to 32 rows and columns"
        );
        BlockShape { rows: M, columns: N }
    };

    /// From (block row, block column, block) in any order. `shape` counts blocks, and repeated blocks add up.
    pub fn from_blocks(
        shape: [usize; 2],
        blocks: impl IntoIterator<Item = (usize, usize, Block<M, N, T>)>,
    ) -> Result<Self> {
        let (places, blocks): (Vec<_>, Vec<_>) =
            blocks.into_iter().map(|(row, column, block)| ([row, column], block)).unzip();
        let shape = [shape[0].saturating_mul(M), shape[1].saturating_mul(N)];
        BlockMatrix::from_blocks(shape, Self::BLOCK, &places, blocks.as_flattened().as_flattened()).map(Self)
    }

    /// The stored blocks, in the order of the pattern.
    pub fn blocks(&self) -> &[Block<M, N, T>] {
        self.0.values().as_chunks().0.as_chunks().0
    }

    /// The stored blocks, to change on the same pattern.
    pub fn blocks_mut(&mut self) -> &mut [Block<M, N, T>] {
        self.0.values_mut().as_chunks_mut().0.as_chunks_mut().0
    }

    /// A x.
    pub fn multiply(&self, x: &[[T; N]]) -> Result<Vec<[T; M]>> {
        Ok(self.0.multiply(x.as_flattened())?.as_chunks().0.to_vec())
    }

    /// A B.
    pub fn product<const P: usize>(&self, other: &TypedMatrix<N, P, T>) -> Result<TypedMatrix<M, P, T>> {
        self.0.product(&other.0).map(TypedMatrix)
    }

    /// Aᵀ.
    pub fn transpose(&self) -> Result<TypedMatrix<N, M, T>> {
        self.0.transpose().map(TypedMatrix)
    }
}

impl<const M: usize, const N: usize, T> Deref for TypedMatrix<M, N, T> {
    type Target = BlockMatrix<T>;

    fn deref(&self) -> &BlockMatrix<T> {
        &self.0
    }
}

impl<const M: usize, const N: usize, T> From<TypedMatrix<M, N, T>> for BlockMatrix<T> {
    fn from(matrix: TypedMatrix<M, N, T>) -> Self {
        matrix.0
    }
}

/// The matrix must have M×N blocks that divide its shape.
impl<const M: usize, const N: usize, T: Scalar> TryFrom<BlockMatrix<T>> for TypedMatrix<M, N, T> {
    type Error = Error;

    fn try_from(matrix: BlockMatrix<T>) -> Result<Self> {
        if matrix.block() != Self::BLOCK {
            return Err(Error::Blocks {
                operation: "convert between",
                left: matrix.block(),
                right: Self::BLOCK,
            });
        }
        let [rows, columns] = matrix.shape();
        check_length("a column of whole blocks", rows.div_ceil(M), M, rows)?;
        check_length("a row of whole blocks", columns.div_ceil(N), N, columns)?;
        Ok(Self(matrix))
    }
}
