//! A matrix of one type, in main memory or on a device.

use super::{AnyMatrix, Matrix};
use crate::error::{Result, bad_type, bad_value};
use crate::runtime::{Context, Dtype, Operand};
use crate::work::brief;
use deuteron_sparse::{Apply, BlockMatrix, Complex32, Complex64, DeviceMatrix, Scalar};
use numpy::{Element, PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyReadwriteArrayDyn};
use pyo3::prelude::*;
use std::borrow::Cow;

pub trait Number: Scalar + Element {
    const DTYPE: Dtype;
    /// The same kind of number in double precision.
    type Double: Number;

    fn wrap(stored: Stored<Self>) -> Matrix;
    fn unwrap(matrix: &Matrix) -> Option<&Stored<Self>>;
}

macro_rules! numbers {
    ($($type:ty: $variant:ident, $double:ty);+) => {$(
        impl Number for $type {
            const DTYPE: Dtype = Dtype::$variant;
            type Double = $double;

            fn wrap(stored: Stored<Self>) -> Matrix {
                Matrix(AnyMatrix::$variant(stored))
            }

            fn unwrap(matrix: &Matrix) -> Option<&Stored<Self>> {
                if let AnyMatrix::$variant(stored) = &matrix.0 { Some(stored) } else { None }
            }
        }
    )+};
}
numbers!(f32: F32, f64; f64: F64, f64; Complex32: C64, Complex64; Complex64: C128, Complex64);

pub enum Stored<T> {
    Host(BlockMatrix<T>),
    Device(Context, Box<DeviceMatrix<T>>),
}

/// What is made from a matrix's diagonal.
#[derive(Clone, Copy)]
pub enum Diagonal {
    /// Its blocks of this order.
    Blocks(usize),
    Inverses(usize),
    /// A + λ diag A.
    Damped(Complex64),
}

/// Whether to transpose and to conjugate, the number of vectors, α and β.
pub type How = (bool, bool, usize, Complex64, Complex64);

fn factor<T: Number>(value: Complex64) -> Result<T> {
    if value.im != 0.0 && !T::IS_COMPLEX {
        return Err(bad_type("a real matrix takes only real factors"));
    }
    let held = T::nearest(value).widen();
    if held.is_finite() != value.is_finite() || (held == Complex64::ZERO) != (value == Complex64::ZERO) {
        return Err(bad_value(format!(
            "a factor of {:e} is outside the range of {}",
            value.norm(),
            T::DTYPE.name()
        )));
    }
    Ok(T::nearest(value))
}

pub fn readable<'py, T: Number>(array: &Bound<'py, PyAny>) -> Result<PyReadonlyArrayDyn<'py, T>> {
    Ok(array.cast::<PyArrayDyn<T>>().map_err(PyErr::from)?.try_readonly()?)
}

pub fn writable<'py, T: Number>(array: &Bound<'py, PyAny>) -> Result<PyReadwriteArrayDyn<'py, T>> {
    let refusal = |_| bad_value("the result is read-only, or shares memory with the input");
    array.cast::<PyArrayDyn<T>>().map_err(PyErr::from)?.try_readwrite().map_err(refusal)
}

/// An input and an output on a device.
pub fn operands<T: Number>(
    context: &Context,
    x: &Bound<'_, PyAny>,
    y: &Bound<'_, PyAny>,
) -> Result<[Operand; 2]> {
    Ok([
        Operand::of(x, context)?.of_dtype(T::DTYPE)?,
        Operand::of(y, context)?.of_dtype(T::DTYPE)?.writable()?,
    ])
}

impl<T: Number> Stored<T> {
    pub fn describe(&self) -> ([usize; 2], [usize; 2], &'static str) {
        let (shape, block) = match self {
            Self::Host(a) => (a.shape(), a.block()),
            Self::Device(_, a) => (a.shape(), a.block()),
        };
        (shape, [block.rows(), block.columns()], T::DTYPE.name())
    }

    pub fn context(&self) -> Option<&Context> {
        if let Self::Device(context, _) = self { Some(context) } else { None }
    }

    pub fn on_host(&self) -> Result<Cow<'_, BlockMatrix<T>>> {
        Ok(match self {
            Self::Host(a) => Cow::Borrowed(a),
            Self::Device(context, a) => Cow::Owned(a.download(&context.0)?),
        })
    }

    fn on(context: &Context, matrix: DeviceMatrix<T>) -> Self {
        Self::Device(context.clone(), Box::new(matrix))
    }

    pub fn to(&self, context: Option<Context>) -> Result<Self> {
        Ok(match context {
            Some(context) => Self::on(&context, DeviceMatrix::upload(&context.0, &*self.on_host()?)?),
            None => Self::Host(self.on_host()?.into_owned()),
        })
    }

    /// A copy in double precision, in the same place.
    pub fn widened(&self) -> Result<Stored<T::Double>> {
        let a = self.on_host()?;
        let values = a.values().iter().map(|value| deuteron_krylov::Scalar::nearest(value.widen())).collect();
        let wide = Stored::Host(BlockMatrix::new(a.pattern().clone(), values)?);
        if let Some(context) = self.context() { wide.to(Some(context.clone())) } else { Ok(wide) }
    }

    pub fn arrays<'py>(&self, py: Python<'py>) -> Result<[Bound<'py, PyAny>; 3]> {
        let a = brief(py, usize::MAX, || self.on_host())?;
        Ok([
            PyArray1::from_iter(py, a.pattern().offsets().iter().map(|&offset| offset as i64)).into_any(),
            PyArray1::from_iter(py, a.pattern().columns().iter().copied().map(i64::from)).into_any(),
            PyArray1::from_slice(py, a.values()).into_any(),
        ])
    }

    pub fn set_values(&mut self, values: &Bound<'_, PyAny>) -> Result<()> {
        let py = values.py();
        match self {
            Self::Host(a) => {
                let values = readable::<T>(values)?;
                let values = values.as_slice()?;
                *a = brief(py, values.len(), || Ok(BlockMatrix::new(a.pattern().clone(), values.to_vec())?))?;
                Ok(())
            }
            Self::Device(context, a) => {
                let values = Operand::of(values, context)?.of_dtype(T::DTYPE)?;
                let ([rows, columns], block, stream) = (a.shape(), a.block(), &context.0);
                let copy = || match rows % block.rows() + columns % block.columns() {
                    0 => Ok(stream.copy(values.view()?, a.values())?),
                    // The host clears the padding.
                    _ => {
                        let cleared = BlockMatrix::<T>::new(
                            a.pattern(stream)?.clone(),
                            stream.to_vec(values.view()?)?,
                        )?;
                        Ok(stream.upload(cleared.values(), a.values())?)
                    }
                };
                brief(py, context.host_work(), || Operand::ordered([&values], copy))
            }
        }
    }

    pub fn apply(
        &self,
        (transposes, conjugates, vectors, alpha, beta): How,
        x: &Bound<'_, PyAny>,
        y: &Bound<'_, PyAny>,
    ) -> Result<()> {
        let (py, how) = (x.py(), Apply::new().alpha(factor(alpha)?).beta(factor(beta)?).vectors(vectors));
        let how = match (transposes, conjugates) {
            (true, true) => how.adjoint(),
            (true, false) => how.transposed(),
            (false, _) => how,
        };
        match self {
            Self::Host(a) => {
                let (x, mut y) = (readable::<T>(x)?, writable::<T>(y)?);
                let (x, y) = (x.as_slice()?, y.as_slice_mut()?);
                brief(py, a.values().len().saturating_mul(vectors), || Ok(a.apply(how, x, y)?))
            }
            Self::Device(context, a) => {
                let both @ [x, y] = &operands::<T>(context, x, y)?;
                let apply = || Ok(a.apply(&context.0, how, x.view()?, y.view()?)?);
                brief(py, context.host_work(), || Operand::ordered(both, apply))
            }
        }
    }

    pub fn transpose(&self, conjugates: bool) -> Result<Self> {
        Ok(match self {
            Self::Host(a) => Self::Host(if conjugates { a.adjoint() } else { a.transpose() }?),
            Self::Device(context, a) => {
                Self::on(context, if conjugates { a.adjoint(&context.0) } else { a.transpose(&context.0) }?)
            }
        })
    }

    pub fn scaled(&self, by: Complex64) -> Result<Self> {
        Ok(match self {
            Self::Host(a) => {
                let mut scaled = a.clone();
                scaled.scale(factor(by)?);
                Self::Host(scaled)
            }
            Self::Device(context, a) => Self::on(context, a.add(&context.0, factor(by)?, a, T::ZERO)?),
        })
    }

    pub fn in_square_blocks(&self) -> Result<Self> {
        let a = self.on_host()?;
        let square = Self::Host(a.with_block(a.best_square_block())?);
        if let Some(context) = self.context() { square.to(Some(context.clone())) } else { Ok(square) }
    }

    pub fn diagonal(&self, part: Diagonal) -> Result<Self> {
        Ok(match self {
            Self::Host(a) => Self::Host(match part {
                Diagonal::Blocks(size) => a.diagonal_blocks(size),
                Diagonal::Inverses(size) => a.block_jacobi(size),
                Diagonal::Damped(lambda) => a.damped(factor(lambda)?),
            }?),
            Self::Device(context, a) => {
                let made = match part {
                    Diagonal::Blocks(size) => a.diagonal_blocks(&context.0, size),
                    Diagonal::Inverses(size) => a.block_jacobi(&context.0, size),
                    Diagonal::Damped(lambda) => a.damped(&context.0, factor(lambda)?),
                };
                Self::on(context, made?)
            }
        })
    }

    /// The numbers of an array in the matrix's place.
    pub fn read_vector<V: Number>(&self, array: &Bound<'_, PyAny>) -> Result<Vec<V>> {
        let Some(context) = self.context() else { return Ok(readable::<V>(array)?.as_slice()?.to_vec()) };
        let source = Operand::of(array, context)?.of_dtype(V::DTYPE)?;
        let download = || Ok(context.0.to_vec(source.view::<V>()?)?);
        brief(array.py(), context.host_work(), || Operand::ordered([&source], download))
    }

    /// Fills an array in the matrix's place, which is as long as the values.
    pub fn write_vector<V: Number>(&self, values: &[V], array: &Bound<'_, PyAny>) -> Result<()> {
        let py = array.py();
        let Some(context) = self.context() else {
            writable::<V>(array)?.as_slice_mut()?.copy_from_slice(values);
            return Ok(());
        };
        let target = Operand::of(array, context)?.of_dtype(V::DTYPE)?.writable()?;
        let upload = || Ok(context.0.upload(values, target.view::<V>()?)?);
        brief(py, context.host_work(), || Operand::ordered([&target], upload))
    }

    pub fn combine(&self, other: &Matrix, factors: Option<[Complex64; 2]>) -> Result<Self> {
        let factors = factors
            .map(|[alpha, beta]| Ok::<_, crate::error::Error>((factor(alpha)?, factor(beta)?)))
            .transpose()?;
        Ok(match (self, T::unwrap(other)) {
            (Self::Host(a), Some(Self::Host(b))) => {
                Self::Host(factors.map_or_else(|| a.product(b), |(alpha, beta)| a.add(alpha, b, beta))?)
            }
            (Self::Device(context, a), Some(Self::Device(_, b))) => {
                let stream = &context.0;
                Self::on(
                    context,
                    factors.map_or_else(
                        || a.product(stream, b),
                        |(alpha, beta)| a.add(stream, alpha, b, beta),
                    )?,
                )
            }
            _ => return Err(bad_type("the two matrices must have one dtype and one device")),
        })
    }
}
