//! Preconditioned conjugate gradients.

use super::run::{FIRST_FREE, R, Records, Watch, X};
use super::space::{Advance, Quotient, Space, Weight, is_divisor};
use crate::Error;

pub(super) const VECTORS: usize = 3;
/// Next to `R`, so that one pass gives ⟨r|r⟩ and ⟨z|r⟩.
const Z: usize = FIRST_FREE;
const P: usize = FIRST_FREE + 1;
const Q: usize = FIRST_FREE + 2;

/// A step records ⟨r|r⟩, ⟨z|r⟩ and ⟨p|A p⟩.
pub(super) const RECORDS: Records = Records { width: 3 };
const R_R: usize = 0;
const Z_R: usize = 1;
const P_Q: usize = 2;

pub(super) fn cycle(space: &mut dyn Space, watch: &mut Watch<'_>) -> Result<(), Error> {
    space.precondition(Z, R)?;
    space.inner_products(R..Z + 1, R, RECORDS.start(0))?;
    space.copy(P, Z)?;
    let small = watch.small();
    let queue = |space: &mut dyn Space, step: usize| {
        let old = RECORDS.start(step - 1);
        let new = RECORDS.start(step);
        // α = ⟨z|r⟩ / ⟨p|A p⟩, x += α p, r −= α A p
        space.apply(Q, P)?;
        space.dot(P, Q, new + P_Q)?;
        let weight = Quotient::new(old + Z_R, new + P_Q).into();
        space.advance(Advance { weight, targets: [X, R], sources: [P, Q], residual: old + R_R, small })?;

        // z = M⁻¹ r, p = z + p ⟨z|r⟩ / ⟨z|r⟩_old
        space.precondition(Z, R)?;
        space.inner_products(R..Z + 1, R, new)?;
        space.combine(P, &[(Quotient::new(new + Z_R, old + Z_R).into(), P), (Weight::ONE, Z)])
    };
    RECORDS.take_steps(space, watch, usize::MAX, &queue, &mut |watch, record| {
        is_divisor(record[P_Q]) && watch.goes_on(record[R_R].re.sqrt()) && is_divisor(record[Z_R])
    })
}
