//! Estimates ‖A⁻¹‖ of the equilibrated matrix, by solving for a right side that has a share of every mode.
//!
//! The residuals of a solve need not show it. If b = A x for an ordinary x, a mode with a tiny eigenvalue has next to
//! no share in any of them, however wrong x is along it.

use super::LinearSystem;
use super::measure::norm;
use super::scaled::Scaled;
use super::steps::Run;
use crate::linear::Method;
use crate::memory::tabulated;
use crate::scattered::scattered;
use crate::{Complex64, Result};

/// A mode's share of the probe is about 1/√n, and seldom so much less.
const LEAST_SHARE: f64 = 0.03;
/// A run that leaves more of the probe has met a singular matrix, whose null vectors are no error.
const SINGULAR: f64 = 0.1;

/// The estimate, within so many steps of a method with the preconditioner of `scaled`. It is 0 if A is singular.
pub(super) fn inverse_norm(
    system: &LinearSystem<'_>,
    scaled: &Scaled<'_>,
    method: Method,
    steps: usize,
) -> Result<f64> {
    let scaling = &system.equilibrated.scaling;
    let order = scaling.rows.len();
    let root = (order as f64).sqrt();
    // The slowest modes are often of one sign.
    let probe = |row: usize| 1.0 + 2.0 * scattered(row);
    let right = tabulated(order, |row| Complex64::from(probe(row) / scaling.rows[row]));
    if !scaled.norm(&right).is_normal() {
        return Ok(0.0);
    }
    let solver = system.settings.solver(method, LEAST_SHARE / root, steps);
    let (found, outcome) =
        scaled.solve(&[&right], Run { solver, stop: system.stop, progress: &mut |_| {} })?;
    let image = |row: usize| found[0][row] / scaling.columns[row];
    let length = norm(order, image);
    // If one mode has the share s of the probe and dominates its image, that is s/λ long, and their overlap is s²/λ.
    let overlap: Complex64 = (0..order).map(|row| probe(row) * image(row)).sum();
    let estimate = (length / overlap.norm() * length).min(root * length / system.equilibrated.norm(&right));
    Ok(if outcome.residual < SINGULAR && estimate * f64::EPSILON < 1.0 { estimate } else { 0.0 })
}
