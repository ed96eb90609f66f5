//! Arithmetic on square blocks, stored row by row.

use crate::{BlockShape, Complex64, Scalar};

/// A failed pivot becomes this times its scale. A round number could make later pivots cancel to zero.
const REPLACEMENT: f64 = 1.618;

/// Calls `function::<T, SIZE>`, where SIZE is the order of a small block and 0 for any other. Inside,
/// [`known`] gives the order, so the loops over a small block are unrolled.
macro_rules! for_size {
    ($size:expr, $function:ident::<$scalar:ty>($($argument:expr),*)) => {
        match $size {
            1 => $function::<$scalar, 1>($($argument),*),
            2 => $function::<$scalar, 2>($($argument),*),
            3 => $function::<$scalar, 3>($($argument),*),
            4 => $function::<$scalar, 4>($($argument),*),
            5 => $function::<$scalar, 5>($($argument),*),
            6 => $function::<$scalar, 6>($($argument),*),
            _ => $function::<$scalar, 0>($($argument),*),
        }
    };
}
pub(super) use for_size;

#[inline(always)]
pub(super) fn known<const SIZE: usize>(size: usize) -> usize {
    if SIZE == 0 { size } else { SIZE }
}

/// |re| + |im|.
#[inline(always)]
pub(super) fn magnitude<T: Scalar>(value: T) -> f64 {
    value.widen().l1_norm()
}

/// sums += block · x.
#[inline(always)]
pub(super) fn add_image<T: Scalar>(size: usize, sums: &mut [T], block: &[T], x: &[T]) {
    let x = &x[..size];
    for (sum, line) in sums[..size].iter_mut().zip(block[..size * size].chunks_exact(size)) {
        *sum += (1..size).fold(line[0] * x[0], |total, column| total + line[column] * x[column]);
    }
}

/// out += left · right, or −= if `IS_SUBTRACTED`.
#[inline(always)]
pub(super) fn add_product<T: Scalar, const IS_SUBTRACTED: bool>(
    size: usize,
    out: &mut [T],
    left: &[T],
    right: &[T],
) {
    let area = size * size;
    for (out, left) in out[..area].chunks_exact_mut(size).zip(left[..area].chunks_exact(size)) {
        for (&factor, right) in left.iter().zip(right[..area].chunks_exact(size)) {
            let factor = if IS_SUBTRACTED { -factor } else { factor };
            out.iter_mut().zip(right).for_each(|(sum, &value)| *sum += factor * value);
        }
    }
}

/// Inverts a pivot block in place by Gauss–Jordan elimination, and says whether all its pivots were sound. It
/// is the twin of `invert_pivot` in `kernels/factor.cu`.
///
/// A pivot fails unless it is more than `tolerance` times the scale of its row or that of its column, and is
/// then replaced by about the first. For Cholesky that has a sign, which the pivot must share, and no rows are exchanged.
#[inline(always)]
pub(super) fn invert_pivot<T: Scalar>(
    a: &mut [T],
    scales: &mut [f64],
    column_scales: &[f64],
    tolerance: f64,
    is_cholesky: bool,
) -> bool {
    let size = scales.len();
    let mut exchanged = [0u8; BlockShape::MAX];
    let mut is_sound = true;
    for k in 0..size {
        let merit = |row: usize| {
            let entry = a[row * size + k];
            let part = if is_cholesky { entry.widen().re } else { magnitude(entry) };
            if scales[row] == 0.0 { 0.0 } else { part / scales[row] }
        };
        let candidates = k + 1..if is_cholesky { k + 1 } else { size };
        let best = candidates.fold(k, |best, row| if merit(row) > merit(best) { row } else { best });
        let mut pivot = a[best * size + k].widen();
        let is_large =
            merit(best) > tolerance || (!is_cholesky && pivot.l1_norm() > tolerance * column_scales[k]);
        if !is_large || !pivot.is_finite() || !scales[best].is_finite() {
            pivot =
                if scales[best].is_normal() { (REPLACEMENT * scales[best]).into() } else { Complex64::ONE };
            is_sound = false;
        }
        exchanged[k] = best as u8;
        scales[best] = scales[k];
        (0..size).for_each(|column| a.swap(k * size + column, best * size + column));
        let inverse = T::nearest(if T::IS_COMPLEX { pivot.finv() } else { pivot.re.recip().into() });
        a[k * size + k] = T::ONE;
        a[k * size..][..size].iter_mut().for_each(|value| *value = inverse * *value);
        for row in (0..size).filter(|&row| row != k) {
            let factor = std::mem::replace(&mut a[row * size + k], T::ZERO);
            for column in 0..size {
                a[row * size + column] = a[row * size + column] - factor * a[k * size + column];
            }
        }
    }
    for k in (0..size).rev() {
        a.chunks_mut(size).for_each(|row| row.swap(k, exchanged[k].into()));
    }
    is_sound
}
