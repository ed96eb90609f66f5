//! How the numbers of a vector are stored. Sums over them are always in double precision.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use faer::{Mat, MatRef};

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
            Self::Double => values.copy_from_slice(cast_slice(stored)),
            Self::Single => {
                values.iter_mut().zip(cast_slice::<_, f32>(stored)).for_each(|(to, &from)| *to = from.into())
            }
        }
    }

    /// The inverse of [`decode`](Self::decode).
    pub(crate) fn encode(self, values: &[f64], stored: &mut [u8]) {
        match self {
            Self::Double => stored.copy_from_slice(cast_slice(values)),
            Self::Single => cast_slice_mut::<_, f32>(stored)
                .iter_mut()
                .zip(values)
                .for_each(|(to, &from)| *to = from as f32),
        }
    }
}

/// `f64` or `f32`.
pub trait Real: Pod + Send + Sync + Into<f64> + Widen {
    /// Which of the two it is.
    const PRECISION: Precision;

    /// The nearest number of this type.
    fn rounded(value: f64) -> Self;
}

/// Seals [`Real`].
pub trait Widen: Sized {
    /// The tile in double precision, through `scratch` if it must be converted.
    fn widen<'a>(tile: MatRef<'a, Self>, scratch: &'a mut Mat<f64>) -> MatRef<'a, f64>;
}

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

impl Widen for f64 {
    fn widen<'a>(tile: MatRef<'a, f64>, _: &'a mut Mat<f64>) -> MatRef<'a, f64> {
        tile
    }
}

impl Widen for f32 {
    fn widen<'a>(tile: MatRef<'a, f32>, scratch: &'a mut Mat<f64>) -> MatRef<'a, f64> {
        scratch.resize_with(tile.nrows(), tile.ncols(), |_, _| 0.0);
        faer::zip!(scratch.as_mut(), tile).for_each(|faer::unzip!(to, from)| *to = f64::from(*from));
        Mat::as_ref(scratch)
    }
}
