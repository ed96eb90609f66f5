//! Orthonormalisation of a block against a basis and within itself, two sweeps over memory a pass.

use crate::{Error, Vectors, dense};
use faer::Mat;

/// A direction with less than this share of its squared length left is rounding noise.
const NOISE: f64 = 1e-13;
/// With this share left, one pass is orthonormal to rounding and does not amplify earlier errors.
const SAFE: f64 = 0.4;
const MOST_PASSES: usize = 4;

/// Given orthonormal vectors `0..size`, appends an orthonormal basis of what the vectors
/// `size + chosen[i]` add to their span, and returns how many that is. `chosen` ascends.
pub(crate) fn extend(vectors: &mut impl Vectors, size: usize, chosen: &[usize]) -> Result<usize, Error> {
    let mut chosen = chosen.to_vec();
    for _ in 0..MOST_PASSES {
        let Some(&last) = chosen.last() else { break };
        let end = size + last + 1;
        let products = dense::inner_products(vectors, 0..end, size..end)?;

        // With W the block scaled to unit columns and C = VᵀW, W − VC has the Gram matrix WᵀW − CᵀC.
        let scale = Mat::from_fn(last + 1, chosen.len(), |row, column| {
            let square = products[(size + row, row)];
            if row == chosen[column] && square > 0.0 { square.sqrt().recip() } else { 0.0 }
        });
        let overlap = products.subrows(0, size) * &scale;
        let gram =
            scale.transpose() * products.subrows(size, last + 1) * &scale - overlap.transpose() * &overlap;
        let (shares, directions) = dense::eigen(gram.as_ref())?;
        let lost = shares.partition_point(|&share| share < NOISE);
        let kept = shares.len() - lost;
        if kept == 0 {
            return Ok(0);
        }

        let whiten =
            Mat::from_fn(shares.len(), kept, |i, j| directions[(i, lost + j)] / shares[lost + j].sqrt());
        let weights = faer::concat![[-(&overlap * &whiten)], [&scale * &whiten]];
        dense::combine(vectors, std::slice::from_ref(&(0..end)), weights.as_ref(), size)?;
        chosen = (0..kept).collect();
        if shares[lost] > SAFE {
            break;
        }
    }
    Ok(chosen.len())
}
