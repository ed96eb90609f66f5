//! What a factorisation does when a pivot fails, wherever it runs.
//!
//! - Cholesky needs each pivot to have the sign of its diagonal entry. Dropping fill can spoil that even for a
//!   definite matrix, so it starts again on A + s · diag A with a growing shift s, as Manteuffel proposed.
//! - ILU exchanges rows within a block. If a pivot is still zero, its block row moves to the end, where the
//!   elimination of its neighbours has filled its diagonal. A pivot that is zero even there is replaced.

use super::ordering::places;
use super::{FactorReport, Plan, Request};
use crate::{Error, Result};

const FIRST_SHIFT: f64 = 1.0 / 4096.0;
/// With this shift a definite matrix is diagonally dominant, unless a row has more entries.
const LAST_SHIFT: f64 = 4096.0;

/// How a numeric pass went.
#[derive(Clone, Debug, Default)]
pub(super) struct Breakdown {
    shift: f64,
    /// The rows of the factors whose pivots were replaced.
    replaced: Vec<u32>,
}

impl Breakdown {
    /// Runs the numeric pass as often as it takes. That gets a shift, and gives the rows of the factors whose
    /// pivots failed.
    pub fn overcome(plan: &Plan, pass: &mut dyn FnMut(f64) -> Result<Vec<u32>>) -> Result<Self> {
        let mut shift = 0.0;
        // A shift that barely suffices leaves pivots near zero, so it is doubled once more.
        let mut has_margin = true;
        loop {
            let failed = pass(shift)?;
            if !plan.request.is_cholesky || (failed.is_empty() && has_margin) {
                return Ok(Self { shift, replaced: failed });
            } else if !failed.is_empty() && shift >= LAST_SHIFT {
                let first = plan.rows[failed[0] as usize] as usize * plan.size();
                return Err(Error::NotDefinite {
                    rows: first..plan.pattern.shape()[0].min(first + plan.size()),
                });
            }
            has_margin = failed.is_empty();
            shift = FIRST_SHIFT.max(2.0 * shift);
        }
    }

    pub fn report(&self, plan: &Plan) -> FactorReport {
        FactorReport {
            is_cholesky: plan.request.is_cholesky,
            fill: plan.request.fill,
            ordering: plan.request.ordering,
            blocks: plan.blocks(),
            wavefronts: plan.wavefronts().len(),
            shift: self.shift,
            exchanged_rows: (0..).zip(&plan.request.matching).filter(|&(place, &row)| place != row).count()
                * plan.size(),
            deferred_rows: plan.request.deferred.len(),
            replaced_pivots: self.replaced.len(),
        }
    }
}

/// Factors by the plan, and once more with the rows of zero pivots last if there were any. It keeps the factors
/// that replaced fewer.
pub(super) fn with_deferral<F>(
    plan: Plan,
    factor: impl Fn(Plan) -> Result<F>,
    parts: impl Fn(&F) -> (&Plan, &Breakdown),
) -> Result<F> {
    let first = factor(plan)?;
    let (plan, Breakdown { replaced, .. }) = parts(&first);
    if replaced.is_empty() {
        return Ok(first);
    }
    // The moved rows can fill in far more than they did in place.
    let most_blocks = (1 << 20) + 4 * plan.blocks();
    let columns = places(&plan.places);
    let deferred = replaced.iter().map(|&row| columns[row as usize]).collect();
    let Some(plan) = Plan::within(&plan.pattern, Request { deferred, ..plan.request.clone() }, most_blocks)?
    else {
        return Ok(first);
    };
    let second = factor(plan)?;
    Ok(if parts(&second).1.replaced.len() < replaced.len() { second } else { first })
}
