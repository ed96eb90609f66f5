//! The entries of a work vector on a CPU, and their arithmetic. The twins are in `kernels/numbers.h`.

use bytemuck::{Pod, Zeroable, bytes_of, cast, pod_read_unaligned};
use deuteron_krylov::Real;
use pulp::Simd;
use std::ops::{Add, Mul};

/// One coefficient each of two vectors.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Tandem([f32; 2]);

impl Add for Tandem {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self([self.0[0] + other.0[0], self.0[1] + other.0[1]])
    }
}

impl Mul for Tandem {
    type Output = Self;

    #[inline(always)]
    fn mul(self, other: Self) -> Self {
        Self([self.0[0] * other.0[0], self.0[1] * other.0[1]])
    }
}

/// What sums are made in. It has eight bytes, so panels, tables and registers carry it as if it were an f64.
pub(super) trait Sum: Pod + Send + Sync + Add<Output = Self> + Mul<Output = Self> {
    /// +1 and −1.
    const SIGNS: &[Self; 2];

    /// With only one half, the second value is not used.
    fn of(halves: [f64; 2]) -> Self;

    /// −self if the lowest bit is set.
    fn signed(self, sign: u32) -> Self;

    fn times<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s;

    /// a · b + c.
    fn times_plus<S: Simd>(simd: S, a: S::f64s, b: S::f64s, c: S::f64s) -> S::f64s;

    #[inline(always)]
    fn all(value: f64) -> Self {
        Self::of([value; 2])
    }

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> S::f64s {
        simd.splat_f64s(cast(self))
    }
}

impl Sum for f64 {
    const SIGNS: &[Self; 2] = &[1.0, -1.0];

    #[inline(always)]
    fn of(halves: [f64; 2]) -> Self {
        halves[0]
    }

    #[inline(always)]
    fn signed(self, sign: u32) -> Self {
        Self::from_bits(self.to_bits() ^ u64::from(sign) << 63)
    }

    #[inline(always)]
    fn times<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s {
        simd.mul_f64s(a, b)
    }

    #[inline(always)]
    fn times_plus<S: Simd>(simd: S, a: S::f64s, b: S::f64s, c: S::f64s) -> S::f64s {
        simd.mul_add_e_f64s(a, b, c)
    }
}

#[inline(always)]
fn same_bytes<A: Pod, B: Pod>(value: A) -> B {
    pod_read_unaligned(bytes_of(&value))
}

/// Without SIMD, a register of f64 is one tandem.
impl Sum for Tandem {
    const SIGNS: &[Self; 2] = &[Self([1.0; 2]), Self([-1.0; 2])];

    #[inline(always)]
    fn of(halves: [f64; 2]) -> Self {
        Self([halves[0] as f32, halves[1] as f32])
    }

    #[inline(always)]
    fn signed(self, sign: u32) -> Self {
        cast(cast::<_, u64>(self) ^ (u64::from(sign & 1) * (1 << 63 | 1 << 31)))
    }

    #[inline(always)]
    fn times<S: Simd>(simd: S, a: S::f64s, b: S::f64s) -> S::f64s {
        if const { S::F64_LANES == 1 } {
            return same_bytes(same_bytes::<_, Self>(a) * same_bytes(b));
        }
        same_bytes(simd.mul_f32s(same_bytes(a), same_bytes(b)))
    }

    #[inline(always)]
    fn times_plus<S: Simd>(simd: S, a: S::f64s, b: S::f64s, c: S::f64s) -> S::f64s {
        if const { S::F64_LANES == 1 } {
            return same_bytes(same_bytes::<_, Self>(a) * same_bytes(b) + same_bytes(c));
        }
        same_bytes(simd.mul_add_e_f32s(same_bytes(a), same_bytes(b), same_bytes(c)))
    }
}

/// An entry of a work vector.
pub(super) trait Number: Pod + Send + Sync {
    type Sum: Sum;
    /// One coefficient.
    type Half: Real;
    const HALVES: usize;

    fn widened(self) -> Self::Sum;

    fn narrowed(sum: Self::Sum) -> Self;

    /// An entry with this in every half.
    fn repeated(coefficient: Self::Half) -> Self;

    fn half(self, half: usize) -> Self::Half;

    /// self += factor · term.
    #[inline(always)]
    fn add_times(&mut self, factor: Self::Sum, term: Self::Sum) {
        *self = Self::narrowed(self.widened() + factor * term);
    }
}

impl<T: Real> Number for T {
    type Sum = f64;
    type Half = T;
    const HALVES: usize = 1;

    #[inline(always)]
    fn widened(self) -> f64 {
        self.into()
    }

    #[inline(always)]
    fn narrowed(sum: f64) -> Self {
        T::rounded(sum)
    }

    #[inline(always)]
    fn repeated(coefficient: T) -> Self {
        coefficient
    }

    #[inline(always)]
    fn half(self, _: usize) -> T {
        self
    }
}

impl Number for Tandem {
    type Sum = Self;
    type Half = f32;
    const HALVES: usize = 2;

    #[inline(always)]
    fn widened(self) -> Self {
        self
    }

    #[inline(always)]
    fn narrowed(sum: Self) -> Self {
        sum
    }

    #[inline(always)]
    fn repeated(coefficient: f32) -> Self {
        Self([coefficient; 2])
    }

    #[inline(always)]
    fn half(self, half: usize) -> f32 {
        if half == 0 { self.0[0] } else { self.0[1] }
    }
}

/// Evaluates a call with some `&mut VectorMut` as slices of these [`Numbers`](crate::matvec::numbers::Numbers).
macro_rules! as_numbers {
    ($numbers:expr, $($vector:ident),+ => $call:expr) => {{
        use deuteron_krylov::VectorMut::{Double, Single};
        match ($numbers, $($vector),+) {
            (Numbers::Double, $(Double($vector)),+) => Ok($call),
            (Numbers::Single, $(Single($vector)),+) => Ok($call),
            (Numbers::Tandem, $(Single($vector)),+) => {
                $(let $vector: &mut [$crate::matvec::cpu::number::Tandem] = bytemuck::cast_slice_mut($vector);)+
                Ok($call)
            }
            _ => Err(deuteron_krylov::Error::Misplaced),
        }
    }};
}
pub(super) use as_numbers;
