//! The entries of a vector that has a share of every mode of any matrix.

/// A number from −1 to 1. The multiplicative hash is repeated, so that no period is left.
pub(crate) fn scattered(index: usize) -> f64 {
    let hash = |bits: u64| (bits ^ bits >> 31).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    hash(hash(index as u64 + 1)) as i64 as f64 / i64::MAX as f64
}
