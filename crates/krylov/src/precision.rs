//! How the numbers of a vector are stored. Sums over them are always in double precision.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;

/// The type of the numbers in a vector.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Precision {
    /// `f64`.
    #[default]
    Double,
    /// `f32`: half the memory, for residuals down to about 1e-6 of the operator's norm.
    Single,
}

impl std::str::FromStr for Precision {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.to_lowercase().as_str() {
            "f64" => Ok(Self::Double),
            "f32" => Ok(Self::Single),
            _ => Err("a precision is f64 or f32"),
        }
    }
}

impl Precision {
    /// The size of one number.
    pub fn bytes(self) -> usize {
        if self == Self::Single { 4 } else { 8 }
    }

    /// Converts stored numbers, which must be aligned and as many as `values`.
    pub(crate) fn decode(self, stored: &[u8], values: &mut [f64]) {
        match self {
            Self::Double => convert::<f64, f64>(cast_slice(stored), values),
            Self::Single => convert::<f32, f64>(cast_slice(stored), values),
        }
    }

    /// The inverse of [`decode`](Self::decode).
    pub(crate) fn encode(self, values: &[f64], stored: &mut [u8]) {
        match self {
            Self::Double => convert::<f64, f64>(values, cast_slice_mut(stored)),
            Self::Single => convert::<f64, f32>(values, cast_slice_mut(stored)),
        }
    }
}

/// The numbers that one thread copies at a time.
pub(crate) const PIECE: usize = 1 << 16;

/// Copies as many numbers as the shorter has, on all threads.
pub(crate) fn convert<A: Real, B: Real>(from: &[A], to: &mut [B]) {
    let pieces = to.par_chunks_mut(PIECE).zip(from.par_chunks(PIECE));
    pieces
        .for_each(|(to, from)| to.iter_mut().zip(from).for_each(|(to, &from)| *to = B::rounded(from.into())));
}

/// `f64` or `f32`.
pub trait Real: Pod + Send + Sync + Into<f64> + Sealed {
    /// Which of the two it is.
    const PRECISION: Precision;

    /// The nearest number of this type.
    fn rounded(value: f64) -> Self;
}

pub trait Sealed {}

impl Sealed for f64 {}
impl Sealed for f32 {}

impl Real for f64 {
    const PRECISION: Precision = Precision::Double;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value
    }
}

impl Real for f32 {
    const PRECISION: Precision = Precision::Single;

    #[inline(always)]
    fn rounded(value: f64) -> Self {
        value as f32
    }
}
