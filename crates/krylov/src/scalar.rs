//! The numbers of a linear system, on the host and in kernels.

use bytemuck::Pod;
use deuteron_runtime::Program;
use num_complex::{Complex32, Complex64};
use std::fmt::Debug;
use std::ops::{Add, AddAssign, Mul, Neg, Sub};

/// `f32`, `f64`, [`Complex32`] or [`Complex64`].
pub trait Scalar:
    Sealed
    + Pod
    + Debug
    + PartialEq
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Neg<Output = Self>
    + AddAssign
{
    /// 0.
    const ZERO: Self;
    /// 1.
    const ONE: Self;
    /// Whether it has an imaginary part.
    const IS_COMPLEX: bool;
    /// Whether its parts are `f32`.
    const IS_SINGLE: bool;
    /// The distance from 1 to the next number.
    const EPSILON: f64 = if Self::IS_SINGLE { f32::EPSILON as f64 } else { f64::EPSILON };

    /// The same number, exactly.
    fn widen(self) -> Complex64;

    /// The nearest number of this type.
    fn nearest(value: Complex64) -> Self;

    /// The complex conjugate.
    #[inline]
    fn conjugate(self) -> Self {
        if Self::IS_COMPLEX { Self::nearest(self.widen().conj()) } else { self }
    }
}

pub trait Sealed {}

macro_rules! scalars {
    ($real:ty, $complex:ty) => {
        impl Sealed for $real {}
        impl Sealed for $complex {}

        impl Scalar for $real {
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;
            const IS_COMPLEX: bool = false;
            const IS_SINGLE: bool = size_of::<$real>() == 4;

            #[inline]
            fn widen(self) -> Complex64 {
                Complex64::new(self.into(), 0.0)
            }

            #[inline]
            fn nearest(value: Complex64) -> Self {
                value.re as $real
            }
        }

        impl Scalar for $complex {
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);
            const IS_COMPLEX: bool = true;
            const IS_SINGLE: bool = size_of::<$real>() == 4;

            #[inline]
            fn widen(self) -> Complex64 {
                Complex64::new(self.re.into(), self.im.into())
            }

            #[inline]
            fn nearest(value: Complex64) -> Self {
                Self::new(value.re as $real, value.im as $real)
            }
        }
    };
}

scalars!(f32, Complex32);
scalars!(f64, Complex64);

/// A program whose source can include `scalar.h`, which declares `T` and its arithmetic.
pub fn scalar_program<T: Scalar>(file: &str, source: &str) -> Program {
    Program::new(file, source)
        .include("scalar.h", include_str!("../kernels/scalar.h"))
        .constant("SINGLE", T::IS_SINGLE)
        .constant("COMPLEX", T::IS_COMPLEX)
}
