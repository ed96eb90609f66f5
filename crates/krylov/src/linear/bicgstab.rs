//! BiCGSTAB, preconditioned on the right so that its residual is that of the system.

use super::run::{FIRST_FREE, ONE, R, Space, Watch, X, ratio};
use crate::Error;

pub(super) const VECTORS: usize = 5;
/// Next to `R`, so that one pass gives ⟨r|r⟩ and ⟨r̂|r⟩.
const SHADOW: usize = FIRST_FREE;
const T: usize = FIRST_FREE + 1;
const P: usize = FIRST_FREE + 2;
const V: usize = FIRST_FREE + 3;
const Z: usize = FIRST_FREE + 4;

pub(super) fn cycle(space: &mut dyn Space, watch: &mut Watch<'_>) -> Result<(), Error> {
    space.combine(SHADOW, &[(ONE, R)])?;
    space.combine(P, &[(ONE, R)])?;
    let mut rho = space.dot(SHADOW, R)?;
    loop {
        // v = A M⁻¹ p, α = ρ / ⟨r̂|v⟩, x += α M⁻¹ p, r −= α v
        space.precondition(Z, P)?;
        space.apply(V, Z)?;
        let Some(alpha) = ratio(rho, space.dot(SHADOW, V)?) else { return Ok(()) };
        space.combine(X, &[(ONE, X), (alpha, Z)])?;
        space.combine(R, &[(ONE, R), (-alpha, V)])?;

        // t = A M⁻¹ r, ω = ⟨t|r⟩ / ⟨t|t⟩, x += ω M⁻¹ r, r −= ω t. If t is zero, then so is ω.
        space.precondition(Z, R)?;
        space.apply(T, Z)?;
        let with_t = space.inner_products(R..T + 1, T)?;
        let omega = ratio(with_t[0].conj(), with_t[T - R]).unwrap_or_default();
        space.combine(X, &[(ONE, X), (omega, Z)])?;
        space.combine(R, &[(ONE, R), (-omega, T)])?;

        // ρ = ⟨r̂|r⟩, β = (ρ / ρ_old) (α / ω), p = r + β (p − ω v)
        let with_r = space.inner_products(R..SHADOW + 1, R)?;
        let goes_on = watch.goes_on(with_r[0].re.sqrt());
        let beta = ratio(with_r[1], rho).and_then(|growth| ratio(growth * alpha, omega));
        let Some(beta) = beta.filter(|_| goes_on) else { return Ok(()) };
        space.combine(P, &[(beta, P), (ONE, R), (-beta * omega, V)])?;
        rho = with_r[1];
    }
}
