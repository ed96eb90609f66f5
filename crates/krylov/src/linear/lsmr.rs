//! LSMR, of Fong and Saunders: MINRES on Aᴴ A x = Aᴴ b, through the Golub–Kahan bidiagonalisation of A.

use super::run::LEAST_NORM;
use super::space::{FIRST_FREE_SCALAR, Quotient, Sizes, Space, Weight};
use super::{Ending, Outcome, Step};
use crate::Error;

/// b, and later u. It and `A_V` have a number for each row of A, and the others for each column.
pub(super) const B: usize = 0;
const U: usize = B;
const A_V: usize = 1;
pub(super) const X: usize = 2;
const V: usize = 3;
const ADJOINT_U: usize = 4;
const H: usize = 5;
const H_BAR: usize = 6;

/// The scalars β² and α².
const BETA: usize = FIRST_FREE_SCALAR;
const ALPHA: usize = FIRST_FREE_SCALAR + 1;

pub(super) fn sizes(rows: usize, columns: usize) -> Sizes {
    Sizes { lengths: [&[rows; X][..], &[columns; H_BAR + 1 - X]].concat(), scalars: ALPHA + 1 }
}

/// A system whose preconditioner is the adjoint of its matrix.
pub(super) struct WithAdjoint<M> {
    pub matrix: M,
    pub adjoint: M,
}

/// The solver of least-squares problems, for a matrix of any shape and rank. It takes 2 vectors like b and 5
/// like x, and a product with A and with Aᴴ in each step.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Lsmr {
    tolerance: f64,
    max_iterations: usize,
}

impl Default for Lsmr {
    fn default() -> Self {
        Self { tolerance: 1e-8, max_iterations: 100_000 }
    }
}

/// The rotation that takes (a, b) to (r, 0), as its cosine, its sine and r.
fn rotation(a: f64, b: f64) -> [f64; 3] {
    let length = a.hypot(b);
    [a / length, b / length, length]
}

/// β u = A v − α u and α v = Aᴴ u − β v, with u and v of norm 1. It gives β and α.
fn bidiagonalize(space: &mut dyn Space, alpha: f64) -> Result<[f64; 2], Error> {
    space.apply(A_V, V)?;
    space.combine(U, &[(Weight::known(-alpha), U), (Weight::ONE, A_V)])?;
    next_v(space)
}

/// Normalises u, and goes on from there.
fn next_v(space: &mut dyn Space) -> Result<[f64; 2], Error> {
    space.dot(U, U, BETA)?;
    space.combine(U, &[(Quotient::normalizing(BETA).into(), U)])?;
    space.precondition(ADJOINT_U, U)?;
    space.combine(V, &[(Weight::from(Quotient::norm(BETA)).negated(), V), (Weight::ONE, ADJOINT_U)])?;
    space.dot(V, V, ALPHA)?;
    space.combine(V, &[(Quotient::normalizing(ALPHA).into(), V)])?;
    let squares = space.read(BETA..ALPHA + 1)?;
    Ok([squares[0].re.sqrt(), squares[1].re.sqrt()])
}

impl Lsmr {
    /// A solver with the default settings.
    pub fn new() -> Self {
        Self::default()
    }

    /// The bound on ‖Aᴴ(b − A x)‖ / ‖Aᴴ b‖. Default 1e-8. It has also converged once ‖Aᴴ(b − A x)‖ is below
    /// the rounding of Aᴴ b.
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Gives up after this many steps. Default 100,000.
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Starts from x = 0. The names are those of the paper.
    pub(super) fn run(
        &self,
        space: &mut dyn Space,
        epsilon: f64,
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        [X, V, H_BAR].into_iter().try_for_each(|vector| space.combine(vector, &[]))?;
        space.combine(A_V, &[(Weight::known(1e300), B)])?;
        let is_zero = space.norm(A_V)? == 0.0;
        let [norm_b, mut alpha] = next_v(space)?;
        if !(norm_b * alpha).is_finite() || (norm_b < LEAST_NORM && !is_zero) {
            return Err(Error::OutOfRange);
        }
        space.copy(H, V)?;
        let scale = norm_b * alpha;
        // |ζ̄| = ‖Aᴴ(b − A x)‖.
        let mut zeta_bar = scale;
        let mut alpha_bar = alpha;
        let [mut rho_old, mut rho_bar_old, mut cosine_bar, mut sine_bar] = [1.0, 1.0, 1.0, 0.0];
        // The largest entry of the bidiagonal matrix, which is within a factor of 2 of its norm.
        let mut norm_a = alpha;
        let mut steps = 0;
        let ending = loop {
            if zeta_bar.abs() <= (self.tolerance * scale).max(epsilon * norm_a * norm_b) {
                break Ending::Converged;
            } else if steps == self.max_iterations {
                break Ending::IterationLimit;
            }
            let [beta, next_alpha] = bidiagonalize(space, alpha)?;
            alpha = next_alpha;
            norm_a = norm_a.max(alpha).max(beta);

            // One rotation makes the bidiagonal matrix upper triangular, and a second does so to its transpose.
            let [cosine, sine, rho] = rotation(alpha_bar, beta);
            let theta = sine * alpha;
            let theta_bar = sine_bar * rho;
            let [next_cosine, next_sine, rho_bar] = rotation(cosine_bar * rho, theta);
            let length = next_cosine * zeta_bar / (rho * rho_bar);
            if !length.is_finite() {
                break Ending::Stalled;
            }

            // h̄ = h − h̄ θ̄ ρ / (ρ_old ρ̄_old), x += h̄ ζ / (ρ ρ̄), h = v − h θ / ρ
            let kept = -theta_bar * rho / (rho_old * rho_bar_old);
            space.combine(H_BAR, &[(Weight::known(kept), H_BAR), (Weight::ONE, H)])?;
            space.combine(X, &[(Weight::ONE, X), (Weight::known(length), H_BAR)])?;
            space.combine(H, &[(Weight::known(-theta / rho), H), (Weight::ONE, V)])?;
            alpha_bar = cosine * alpha;
            zeta_bar *= -next_sine;
            [rho_old, rho_bar_old, cosine_bar, sine_bar] = [rho, rho_bar, next_cosine, next_sine];
            steps += 1;
            progress(Step { number: steps, residual: zeta_bar.abs() / scale });
        };
        let residual = if scale == 0.0 { 0.0 } else { zeta_bar.abs() / scale };
        Ok(Outcome { ending, residual, iterations: steps })
    }
}
