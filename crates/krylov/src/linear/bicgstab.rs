//! BiCGSTAB, preconditioned on the right so that its residual is that of the system.

use super::run::{FIRST_FREE, R, Records, Watch, X};
use super::space::{Advance, Quotient, Space, Weight, is_divisor};
use crate::Error;

pub(super) const VECTORS: usize = 5;
/// Next to `R`, so that one pass gives ⟨r|r⟩ and ⟨r̂|r⟩.
const SHADOW: usize = FIRST_FREE;
const T: usize = FIRST_FREE + 1;
const P: usize = FIRST_FREE + 2;
const V: usize = FIRST_FREE + 3;
const Z: usize = FIRST_FREE + 4;

/// A step records ⟨r|r⟩, ρ = ⟨r̂|r⟩, σ = ⟨r̂|v⟩, and the products of r, r̂ and t with t.
pub(super) const RECORDS: Records = Records { width: 6 };
const R_R: usize = 0;
const RHO: usize = 1;
const SIGMA: usize = 2;
const R_T: usize = 3;
const T_T: usize = R_T + T - R;

pub(super) fn cycle(space: &mut dyn Space, watch: &mut Watch<'_>) -> Result<(), Error> {
    space.copy(SHADOW, R)?;
    space.copy(P, R)?;
    space.inner_products(R..SHADOW + 1, R, RECORDS.start(0))?;
    let small = watch.small();
    let queue = |space: &mut dyn Space, step: usize| {
        let old = RECORDS.start(step - 1);
        let new = RECORDS.start(step);
        let along = |weight: Quotient, image| Advance {
            weight: weight.into(),
            targets: [X, R],
            sources: [Z, image],
            residual: old + R_R,
            small,
        };
        // v = A M⁻¹ p, α = ρ_old / σ, x += α M⁻¹ p, r −= α v
        space.precondition(Z, P)?;
        space.apply(V, Z)?;
        space.dot(SHADOW, V, new + SIGMA)?;
        space.advance(along(Quotient::new(old + RHO, new + SIGMA), V))?;

        // t = A M⁻¹ r, ω = ⟨t|r⟩ / ⟨t|t⟩, x += ω M⁻¹ r, r −= ω t. If t is zero, then so is ω.
        space.precondition(Z, R)?;
        space.apply(T, Z)?;
        space.inner_products(R..T + 1, T, new + R_T)?;
        space.advance(along(Quotient::new(new + R_T, new + T_T).conjugated(), T))?;

        // β = (ρ / ρ_old) (α / ω) = ρ / (σ ω), p = r + β (p − ω v)
        space.inner_products(R..SHADOW + 1, R, new)?;
        let beta_omega = Quotient::new(new + RHO, new + SIGMA);
        let beta = Weight::product(beta_omega, Quotient::new(new + T_T, new + R_T).conjugated());
        space.combine(P, &[(beta, P), (Weight::ONE, R), (Weight::from(beta_omega).negated(), V)])
    };
    RECORDS.take_steps(space, watch, usize::MAX, &queue, &mut |watch, record| {
        is_divisor(record[SIGMA])
            && watch.goes_on(record[R_R].re.sqrt())
            && is_divisor(record[RHO])
            && is_divisor(record[R_T])
    })
}
