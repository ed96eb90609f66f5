//! Conversion to and from compressed rows of single numbers, in this crate's form and those of sprs and faer.

use crate::pattern::accumulate;
use crate::{BlockMatrix, BlockShape, Result, Scalar};
use faer::sparse::{SparseColMat, SparseColMatRef, SymbolicSparseColMat};
use sprs::{CsMat, CsMatViewI, SpIndex};

impl<T: Scalar> BlockMatrix<T> {
    /// The row offsets, columns and values of its [entries](Self::triplets).
    pub fn to_csr(&self) -> (Vec<usize>, Vec<usize>, Vec<T>) {
        let mut offsets = vec![0; self.shape()[0] + 1];
        let count = |(row, column, value): (usize, usize, T)| {
            offsets[row + 1] += 1;
            (column, value)
        };
        let (columns, values) = self.triplets().map(count).unzip();
        accumulate(&mut offsets);
        (offsets, columns, values)
    }

    /// From a matrix of sprs 0.11, compressed by rows or by columns.
    pub fn from_sprs<I: SpIndex, P: SpIndex>(
        matrix: CsMatViewI<'_, T, I, P>,
        block: BlockShape,
    ) -> Result<Self> {
        let triplets = matrix.iter().map(|(&value, (row, column))| (row.index(), column.index(), value));
        Self::from_triplets(matrix.shape().into(), block, triplets)
    }

    /// Its [entries](Self::triplets) for sprs, compressed by rows.
    pub fn to_sprs(&self) -> CsMat<T> {
        let (offsets, columns, values) = self.to_csr();
        CsMat::new(self.shape().into(), offsets, columns, values)
    }

    /// From a matrix of faer 0.24.
    pub fn from_faer<I: faer::Index>(matrix: SparseColMatRef<'_, I, T>, block: BlockShape) -> Result<Self> {
        let column = |column| {
            let entries = matrix.row_idx_of_col(column).zip(matrix.val_of_col(column));
            entries.map(move |(row, &value)| (row, column, value))
        };
        Self::from_triplets(matrix.shape().into(), block, (0..matrix.ncols()).flat_map(column))
    }

    /// Its [entries](Self::triplets) for faer, compressed by columns.
    pub fn to_faer(&self) -> Result<SparseColMat<usize, T>> {
        let ([rows, columns], (offsets, indices, values)) = (self.shape(), self.transpose()?.to_csr());
        Ok(SparseColMat::new(
            SymbolicSparseColMat::new_checked(rows, columns, offsets, None, indices),
            values,
        ))
    }
}
