//! `deuteron.sparse`. The Python half converts every array to the dtype expected first.

/// Evaluates the expression for the matrix of whichever type it is.
macro_rules! typed {
    ($matrix:expr, $stored:ident => $body:expr) => {
        match $matrix {
            AnyMatrix::F32($stored) => $body,
            AnyMatrix::F64($stored) => $body,
            AnyMatrix::C64($stored) => $body,
            AnyMatrix::C128($stored) => $body,
        }
    };
}

mod factors;
mod inverse;
mod solve;
mod stored;

pub use factors::Factors;

use crate::error::{Result, bad_type};
use crate::runtime::{Context, Dtype};
use crate::work::{Progress, brief};
use deuteron_sparse::files::{Field, MatrixFile};
use deuteron_sparse::{BlockMatrix, BlockShape, Complex32, Complex64};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use pyo3::types::PyDict;
use std::path::PathBuf;
use stored::{Diagonal, Number, Stored};

enum AnyMatrix {
    F32(Stored<f32>),
    F64(Stored<f64>),
    C64(Stored<Complex32>),
    C128(Stored<Complex64>),
}

#[pyclass(module = "deuteron._native")]
pub struct Matrix(AnyMatrix);

/// Rows and columns; nothing for the best.
type Block = Option<[usize; 2]>;

fn blocked<T: Number>(entries: BlockMatrix<T>, block: Block) -> Result<Matrix> {
    let block =
        block.map_or_else(|| Ok(entries.best_block()), |[rows, columns]| BlockShape::new(rows, columns))?;
    Ok(T::wrap(Stored::Host(entries.with_block(block)?)))
}

fn from_csr<T: Number>(
    shape: [usize; 2],
    block: Block,
    [offsets, columns]: [&[usize]; 2],
    values: &Bound<'_, PyAny>,
) -> Result<Matrix> {
    let values: PyReadonlyArray1<'_, T> = values.extract()?;
    let slice = values.as_slice()?;
    brief(values.py(), usize::MAX, || {
        let [rows, width] = block.unwrap_or([1, 1]);
        let matrix = BlockMatrix::from_csr(shape, BlockShape::new(rows, width)?, offsets, columns, slice)?;
        if block.is_some() { Ok(T::wrap(Stored::Host(matrix))) } else { blocked(matrix, None) }
    })
}

#[pymethods]
impl Matrix {
    #[new]
    fn new(
        shape: [usize; 2],
        block: Block,
        dtype: &str,
        offsets: PyReadonlyArray1<'_, usize>,
        columns: PyReadonlyArray1<'_, usize>,
        values: &Bound<'_, PyAny>,
    ) -> Result<Self> {
        let build = match Dtype::named(dtype)? {
            Dtype::F32 => from_csr::<f32>,
            Dtype::F64 => from_csr::<f64>,
            Dtype::C64 => from_csr::<Complex32>,
            Dtype::C128 => from_csr::<Complex64>,
            _ => return Err(bad_type(format!("a matrix holds real or complex floats, not {dtype}"))),
        };
        build(shape, block, [offsets.as_slice()?, columns.as_slice()?], values)
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, block: Block) -> Result<Self> {
        brief(py, usize::MAX, || match MatrixFile::read(path)? {
            file if file.field() == Field::Complex => blocked(file.to_sparse::<Complex64>()?, block),
            file => blocked(file.to_sparse::<f64>()?, block),
        })
    }

    /// The shape, the block and the dtype.
    fn describe(&self) -> ([usize; 2], [usize; 2], &'static str) {
        typed!(&self.0, stored => stored.describe())
    }

    /// A copy on a device, or in main memory.
    fn to(&self, py: Python<'_>, context: Option<Context>) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.to(context).map(Number::wrap)))
    }

    /// A copy in double precision.
    fn widened(&self, py: Python<'_>) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.widened().map(Number::wrap)))
    }

    /// The offsets, block columns and values.
    fn arrays<'py>(&self, py: Python<'py>) -> Result<[Bound<'py, PyAny>; 3]> {
        typed!(&self.0, stored => stored.arrays(py))
    }

    fn set_values(&mut self, values: &Bound<'_, PyAny>) -> Result<()> {
        typed!(&mut self.0, stored => stored.set_values(values))
    }

    fn apply(&self, how: stored::How, x: &Bound<'_, PyAny>, y: &Bound<'_, PyAny>) -> Result<()> {
        typed!(&self.0, stored => stored.apply(how, x, y))
    }

    fn transpose(&self, py: Python<'_>, conjugates: bool) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.transpose(conjugates).map(Number::wrap)))
    }

    fn scaled(&self, py: Python<'_>, factor: Complex64) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.scaled(factor).map(Number::wrap)))
    }

    /// αA + βB, or AB without the factors.
    fn combine(&self, py: Python<'_>, other: &Self, factors: Option<[Complex64; 2]>) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.combine(other, factors).map(Number::wrap)))
    }

    /// A copy in the square blocks that suit it best.
    fn in_square_blocks(&self, py: Python<'_>) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.in_square_blocks().map(Number::wrap)))
    }

    fn diagonal_blocks(&self, py: Python<'_>, size: usize, is_inverted: bool) -> Result<Self> {
        let part = if is_inverted { Diagonal::Inverses(size) } else { Diagonal::Blocks(size) };
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.diagonal(part).map(Number::wrap)))
    }

    fn damped(&self, py: Python<'_>, factor: Complex64) -> Result<Self> {
        typed!(&self.0, stored => brief(py, usize::MAX, || stored.diagonal(Diagonal::Damped(factor)).map(Number::wrap)))
    }

    /// Sets `x`, and returns how that went.
    fn solve<'py>(
        &self,
        options: solve::Options<'py>,
        b: &Bound<'py, PyAny>,
        start: &Bound<'py, PyAny>,
        x: &Bound<'py, PyAny>,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        typed!(&self.0, stored => solve::solve(stored, &options, [b, start, x], progress))
    }

    /// The same for least squares.
    fn least_squares<'py>(
        &self,
        options: solve::LeastSquaresOptions,
        b: &Bound<'py, PyAny>,
        x: &Bound<'py, PyAny>,
        progress: Progress<'_, '_>,
    ) -> Result<Bound<'py, PyDict>> {
        typed!(&self.0, stored => solve::least_squares(stored, &options, [b, x], progress))
    }
}
