//! A matrix of one type of number, in main memory or on a device.

use super::factors::{AnyFactors, StoredFactors};
use super::systems::{self, Solve};
use super::{DEUTERON_ADJOINT, DEUTERON_PLAIN, DEUTERON_TRANSPOSED, deuteron_matrix_facts};
use crate::array::{Coded, name_of};
use crate::operand::{Operand, Staged};
use crate::status::{Result, bad};
use deuteron_runtime::{DeviceName, Stream};
use deuteron_sparse::{
    Apply, BlockMatrix, BlockShape, Complex64, DeviceMatrix, Error, FactorSettings, LeastSquaresReport,
    LeastSquaresSettings, Pattern, Scalar, SolveReport,
};
use std::any::Any;
use std::borrow::Cow;

pub(super) trait AnyMatrix: Any + Send + Sync {
    fn facts(&self) -> deuteron_matrix_facts;
    fn pattern(&self, stream: &Stream) -> Result<Pattern>;
    fn get_values(&self, stream: &Stream, to: Operand<'_>) -> Result<()>;
    fn set_values(&mut self, stream: &Stream, from: Operand<'_>) -> Result<()>;
    fn apply(
        &self,
        stream: &Stream,
        operation: i32,
        factors: [Complex64; 2],
        x: Operand<'_>,
        y: Operand<'_>,
    ) -> Result<()>;
    /// αA + βB, or AB without the factors.
    fn combine(
        &self,
        stream: &Stream,
        other: &dyn AnyMatrix,
        factors: Option<[Complex64; 2]>,
    ) -> Result<Box<dyn AnyMatrix>>;
    fn transpose(&self, stream: &Stream, operation: i32) -> Result<Box<dyn AnyMatrix>>;
    fn diagonal(&self, stream: &Stream, part: Diagonal) -> Result<Box<dyn AnyMatrix>>;
    fn factor(&self, stream: &Stream, settings: FactorSettings) -> Result<Box<dyn AnyFactors>>;
    /// The operands are b and x.
    fn solve(&self, stream: &Stream, how: Solve<'_>, operands: [Operand<'_>; 2]) -> Result<SolveReport>;
    fn least_squares(
        &self,
        stream: &Stream,
        settings: LeastSquaresSettings,
        operands: [Operand<'_>; 2],
    ) -> Result<LeastSquaresReport>;
}

/// What is made from a matrix's diagonal.
pub(super) enum Diagonal {
    /// Its blocks of this order.
    Blocks(usize),
    Inverses(usize),
    /// A + λ diag A.
    Damped(f64),
}

pub(super) trait Number: Scalar + Coded {}
impl<T: Scalar + Coded> Number for T {}

pub(super) enum Stored<T> {
    Host(BlockMatrix<T>),
    Device(Box<DeviceMatrix<T>>),
}

/// The CPU's products are Rust, and need no compiler.
pub(super) fn store<T: Number>(stream: &Stream, matrix: BlockMatrix<T>) -> Result<Box<dyn AnyMatrix>> {
    match stream.device().name() {
        DeviceName::Cpu => Ok(Box::new(Stored::Host(matrix))),
        _ => Ok(on_device(DeviceMatrix::upload(stream, &matrix)?)),
    }
}

fn on_device<T: Number>(matrix: DeviceMatrix<T>) -> Box<dyn AnyMatrix> {
    Box::new(Stored::Device(Box::new(matrix)))
}

fn narrowed<T: Number>(factor: Complex64) -> Result<T> {
    let held = T::nearest(factor).widen();
    let is_lost =
        held.is_finite() != factor.is_finite() || (held == Complex64::ZERO) != (factor == Complex64::ZERO);
    if is_lost || (factor.im != 0.0 && !T::IS_COMPLEX) {
        return Err(bad(format!("the factor {factor:e} does not fit {}", name_of(T::CODE))));
    }
    Ok(T::nearest(factor))
}

/// Whether an array of blocks has each column by column. It is (count, M, N) row-major, (M, N, count) column-major, or
/// flat with each block row by row.
pub(super) fn has_blocks_by_columns(values: &Operand<'_>, block: BlockShape) -> Result<bool> {
    let own = [block.rows(), block.columns()];
    match values.shape()[..] {
        [_] => Ok(false),
        [rows, columns, _] if values.array.is_column_major && [rows, columns] == own => Ok(true),
        [_, rows, columns]
            if !values.array.is_column_major && values.is_row_major() && [rows, columns] == own =>
        {
            Ok(false)
        }
        ref shape => {
            Err(values.refusal(format_args!("has the shape {shape:?}, which is no list of {block} blocks")))
        }
    }
}

/// The same blocks, each transposed. They have the shape `block` now.
pub(super) fn transposed_blocks<T: Copy>(values: &[T], block: BlockShape) -> Vec<T> {
    let (rows, columns) = (block.rows(), block.columns());
    let turned =
        |own: &[T]| Vec::from_iter((0..own.len()).map(|place| own[place % rows * columns + place / rows]));
    values.chunks_exact(block.area()).flat_map(turned).collect()
}

/// How many vectors x and y hold, and whether they lie one after another instead of interleaved.
pub(super) fn vectors(x: &Operand<'_>, y: &Operand<'_>) -> Result<(usize, bool)> {
    let layout = |operand: &Operand<'_>| match operand.axes[..] {
        [_] => Ok((1, false)),
        [_, across] => Ok((across.extent, !operand.is_row_major())),
        _ => Err(operand.refusal("must have one axis, or a second for several vectors")),
    };
    let ((count, x_apart), (y_count, y_apart)) = (layout(x)?, layout(y)?);
    let has_order = x.axes[0].extent > 1 && y.axes[0].extent > 1;
    if count != y_count || (has_order && x_apart != y_apart) {
        return Err(bad("the two arrays must hold as many vectors, in the same order"));
    }
    Ok((count, x_apart || y_apart))
}

impl<T: Number> Stored<T> {
    pub fn on_host(&self, stream: &Stream) -> Result<Cow<'_, BlockMatrix<T>>> {
        Ok(match self {
            Self::Host(a) => Cow::Borrowed(a),
            Self::Device(a) => Cow::Owned(a.download(stream)?),
        })
    }

    fn frame(&self) -> ([usize; 2], BlockShape, usize) {
        match self {
            Self::Host(a) => (a.shape(), a.block(), a.values().len()),
            Self::Device(a) => (a.shape(), a.block(), a.values().len()),
        }
    }
}

impl<T: Number> AnyMatrix for Stored<T> {
    fn facts(&self) -> deuteron_matrix_facts {
        let (shape, block, numbers) = self.frame();
        deuteron_matrix_facts {
            shape: shape.map(|extent| extent as i64),
            block_shape: [block.rows() as i64, block.columns() as i64],
            block_count: (numbers / block.area()) as i64,
            element: T::CODE,
        }
    }

    fn pattern(&self, stream: &Stream) -> Result<Pattern> {
        Ok(match self {
            Self::Host(a) => a.pattern().clone(),
            Self::Device(a) => a.pattern(stream)?.clone(),
        })
    }

    fn get_values(&self, stream: &Stream, to: Operand<'_>) -> Result<()> {
        let (_, block, numbers) = self.frame();
        let to = to.of::<T>()?.with_len(numbers)?;
        let (is_by_columns, a) = (has_blocks_by_columns(&to, block)?, self.on_host(stream)?);
        to.update(Some(stream), |values| {
            match is_by_columns {
                true => values.copy_from_slice(&transposed_blocks(a.values(), block)),
                false => values.copy_from_slice(a.values()),
            }
            Ok(())
        })
    }

    fn set_values(&mut self, stream: &Stream, from: Operand<'_>) -> Result<()> {
        let ([rows, columns], block, numbers) = self.frame();
        let from = from.of::<T>()?.with_len(numbers)?;
        let is_by_columns = has_blocks_by_columns(&from, block)?;
        // Only the host clears the padding of blocks that reach past the matrix's edge.
        let is_padded = rows % block.rows() + columns % block.columns() > 0;
        if let Self::Device(a) = self
            && from.is_on_device()
            && !(is_by_columns || is_padded)
        {
            return Ok(stream.copy(from.borrowed(stream)?.view().cast()?, a.values())?);
        }
        let given = from.read::<T>(Some(stream))?;
        let values =
            if is_by_columns { transposed_blocks(&given, block.transposed()) } else { given.into_owned() };
        let renewed = BlockMatrix::new(self.pattern(stream)?, values)?;
        match self {
            Self::Host(a) => *a = renewed,
            Self::Device(a) => stream.upload(renewed.values(), a.values())?,
        }
        Ok(())
    }

    fn apply(
        &self,
        stream: &Stream,
        operation: i32,
        [alpha, beta]: [Complex64; 2],
        x: Operand<'_>,
        y: Operand<'_>,
    ) -> Result<()> {
        let (x, y) = (x.of::<T>()?, y.of::<T>()?);
        if x.overlaps(&y) {
            return Err(Error::Overlap.into());
        }
        let how = Apply::new().alpha(narrowed(alpha)?).beta(narrowed(beta)?);
        let (how, [rows, columns]) = match (operation, self.frame().0) {
            (DEUTERON_PLAIN, shape) => (how, shape),
            (DEUTERON_TRANSPOSED, [rows, columns]) => (how.transposed(), [columns, rows]),
            (_, [rows, columns]) => (how.adjoint(), [columns, rows]),
        };
        let (count, are_apart) = vectors(&x, &y)?;
        for (operand, needed) in [(&x, columns), (&y, rows)] {
            if operand.axes[0].extent != needed {
                let held = operand.axes[0].extent;
                return Err(operand.refusal(format_args!("has {held} rows, but the matrix needs {needed}")));
            }
        }
        let (passes, together) = if are_apart { (count, 1) } else { (1, count) };
        let how = how.vectors(together);
        let part = |pass: usize, len: usize| pass * len * together..(pass + 1) * len * together;
        match self {
            Self::Host(a) => {
                let x = x.read::<T>(Some(stream))?;
                y.update(Some(stream), |y| {
                    Ok((0..passes).try_for_each(|pass| {
                        a.apply(how, &x[part(pass, columns)], &mut y[part(pass, rows)])
                    })?)
                })
            }
            Self::Device(a) => {
                let staged = Staged::new(stream, [&x, &y])?;
                let (x, y) = (staged.view::<T>(0)?, staged.view::<T>(1)?);
                for pass in 0..passes {
                    a.apply(stream, how, x.slice(part(pass, columns))?, y.slice(part(pass, rows))?)?;
                }
                staged.finish(stream, [1])
            }
        }
    }

    fn combine(
        &self,
        stream: &Stream,
        other: &dyn AnyMatrix,
        factors: Option<[Complex64; 2]>,
    ) -> Result<Box<dyn AnyMatrix>> {
        let factors = match factors {
            Some([alpha, beta]) => Some((narrowed::<T>(alpha)?, narrowed::<T>(beta)?)),
            None => None,
        };
        Ok(match (self, (other as &dyn Any).downcast_ref::<Self>(), factors) {
            (Self::Host(a), Some(Self::Host(b)), None) => Box::new(Self::Host(a.product(b)?)),
            (Self::Host(a), Some(Self::Host(b)), Some((alpha, beta))) => {
                Box::new(Self::Host(a.add(alpha, b, beta)?))
            }
            (Self::Device(a), Some(Self::Device(b)), None) => on_device(a.product(stream, b)?),
            (Self::Device(a), Some(Self::Device(b)), Some((alpha, beta))) => {
                on_device(a.add(stream, alpha, b, beta)?)
            }
            _ => return Err(bad("the two matrices must have one type of number and one device")),
        })
    }

    fn transpose(&self, stream: &Stream, operation: i32) -> Result<Box<dyn AnyMatrix>> {
        Ok(match (self, operation) {
            (Self::Host(a), DEUTERON_TRANSPOSED) => Box::new(Self::Host(a.transpose()?)),
            (Self::Host(a), DEUTERON_ADJOINT) => Box::new(Self::Host(a.adjoint()?)),
            (Self::Device(a), DEUTERON_TRANSPOSED) => on_device(a.transpose(stream)?),
            (Self::Device(a), DEUTERON_ADJOINT) => on_device(a.adjoint(stream)?),
            _ => store(stream, self.on_host(stream)?.into_owned())?,
        })
    }

    fn diagonal(&self, stream: &Stream, part: Diagonal) -> Result<Box<dyn AnyMatrix>> {
        Ok(match (self, part) {
            (Self::Host(a), Diagonal::Blocks(size)) => Box::new(Self::Host(a.diagonal_blocks(size)?)),
            (Self::Host(a), Diagonal::Inverses(size)) => Box::new(Self::Host(a.block_jacobi(size)?)),
            (Self::Host(a), Diagonal::Damped(by)) => Box::new(Self::Host(a.damped(narrowed(by.into())?)?)),
            (Self::Device(a), Diagonal::Blocks(size)) => on_device(a.diagonal_blocks(stream, size)?),
            (Self::Device(a), Diagonal::Inverses(size)) => on_device(a.block_jacobi(stream, size)?),
            (Self::Device(a), Diagonal::Damped(by)) => on_device(a.damped(stream, narrowed(by.into())?)?),
        })
    }

    fn factor(&self, stream: &Stream, settings: FactorSettings) -> Result<Box<dyn AnyFactors>> {
        Ok(Box::new(StoredFactors::new(stream, self, settings)?))
    }

    fn solve(&self, stream: &Stream, how: Solve<'_>, operands: [Operand<'_>; 2]) -> Result<SolveReport> {
        systems::solve(self, stream, how, operands)
    }

    fn least_squares(
        &self,
        stream: &Stream,
        settings: LeastSquaresSettings,
        operands: [Operand<'_>; 2],
    ) -> Result<LeastSquaresReport> {
        systems::least_squares(self, stream, settings, operands)
    }
}
