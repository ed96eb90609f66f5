//! Preconditioned conjugate gradients.

use super::run::{FIRST_FREE, ONE, R, Space, Watch, X, ratio};
use crate::Error;

pub(super) const VECTORS: usize = 3;
/// Next to `R`, so that one pass gives ⟨r|r⟩ and ⟨z|r⟩.
const Z: usize = FIRST_FREE;
const P: usize = FIRST_FREE + 1;
const Q: usize = FIRST_FREE + 2;

pub(super) fn cycle(space: &mut dyn Space, watch: &mut Watch<'_>) -> Result<(), Error> {
    space.precondition(P, R)?;
    let mut rho = space.dot(P, R)?;
    loop {
        // α = ⟨z|r⟩ / ⟨p|A p⟩, x += α p, r −= α A p
        space.apply(Q, P)?;
        let Some(alpha) = ratio(rho, space.dot(P, Q)?) else { return Ok(()) };
        space.combine(X, &[(ONE, X), (alpha, P)])?;
        space.combine(R, &[(ONE, R), (-alpha, Q)])?;

        // z = M⁻¹ r, p = z + p ⟨z|r⟩ / ⟨z|r⟩_old
        space.precondition(Z, R)?;
        let products = space.inner_products(R..Z + 1, R)?;
        let goes_on = watch.goes_on(products[0].re.sqrt());
        let Some(beta) = ratio(products[1], rho).filter(|_| goes_on) else { return Ok(()) };
        space.combine(P, &[(beta, P), (ONE, Z)])?;
        rho = products[1];
    }
}
