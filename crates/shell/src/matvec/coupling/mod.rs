//! Between coupled vectors and the M-scheme, for no particular device. One vector of each J goes into one of the
//! M-scheme, and the map is orthogonal, so its transpose takes a product apart again:
//!
//!   Z_M[α, β] = Σ_J ⟨J_α M J_β M₀ − M|J M₀⟩ C_J[α, β],    X_M = U_M Z_M U′ᵀ_(M₀ − M).
//!
//! A rotation mixes whole lines, so the vector is transposed for U′, and back. Ranks hold all rows of some columns of Z,
//! and some rows of X, so the first transposition is also their one exchange. All this goes back and forth between
//! the two work vectors of a product, and needs no other memory.

mod plan;
mod window;

pub(crate) use plan::{CouplingPlan, CouplingTerm, CouplingTile, Projection, Transposed};
pub(crate) use window::Window;

use super::numbers::Numbers;
use crate::basis::{COLUMNS, ROWS, Shared};
use deuteron_krylov::{self as krylov, VectorMut};
use std::sync::Arc;

/// Stands for the start of a J that takes no part.
pub(crate) const ABSENT: u64 = u64::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Way {
    /// From coupled vectors to the M-scheme.
    Expanding,
    Contracting,
}

/// The coupled vectors that share one work vector.
pub(crate) struct Mixture {
    pub numbers: Numbers,
    /// The spin and the half of each. In a folded basis, those of one half have one signature.
    pub members: Vec<[usize; 2]>,
    /// For each spin and then each half: where that vector starts, or [`ABSENT`]. They lie end to end, half by half
    /// and by rising J, as plain numbers.
    pub starts: Vec<u64>,
    /// The sectors that are contracted, unless all are.
    pub window: Option<Arc<Window>>,
}

impl Mixture {
    pub fn new(plan: &CouplingPlan, numbers: Numbers, members: Vec<[usize; 2]>) -> Self {
        let mut starts = vec![ABSENT; numbers.halves() * plan.spins.len()];
        let mut order = members.clone();
        order.sort_unstable_by_key(|&[spin, half]| (half, spin));
        let mut next = 0;
        for [spin, half] in order {
            starts[numbers.halves() * spin + half] = next;
            next += plan.spins[spin].length() as u64;
        }
        Self { numbers, members, starts, window: None }
    }

    pub fn start(&self, [spin, half]: [usize; 2]) -> u64 {
        self.starts[self.numbers.halves() * spin + half]
    }

    /// The largest distance of a sector that a step takes.
    pub fn reach(&self, way: Way) -> u32 {
        self.window.as_ref().filter(|_| way == Way::Contracting).map_or(u32::MAX, |window| window.distance)
    }
}

/// What a device must do for a change of basis. Expanding, each step sets its second vector from its first;
/// contracting, the first from the second, in the sectors of the mixture's window.
pub(crate) trait CouplingSteps: Send + Sync {
    /// Between the coupled vectors and Z.
    fn couple(
        &self,
        way: Way,
        mixture: &Mixture,
        coupled: &mut VectorMut<'_>,
        z: &mut VectorMut<'_>,
    ) -> krylov::Result<()>;

    /// Collective: between Z and the parts of it that belong to this rank's rows.
    fn exchange(&self, way: Way, z: &mut VectorMut<'_>, parts: &mut VectorMut<'_>) -> krylov::Result<()>;

    /// Mixes the lines of one side in place.
    fn rotate(
        &self,
        way: Way,
        mixture: &Mixture,
        side: usize,
        vector: &mut VectorMut<'_>,
        scratch: &mut VectorMut<'_>,
    ) -> krylov::Result<()>;

    /// Between the [matrices](CouplingPlan::transposed) of one list and the transposed sectors. It sets the latter from
    /// the list of the rows when expanding, and from that of the columns when contracting.
    fn transpose(
        &self,
        way: Way,
        mixture: &Mixture,
        list: usize,
        matrices: &mut VectorMut<'_>,
        lines: &mut VectorMut<'_>,
    ) -> krylov::Result<()>;
}

impl Way {
    /// Whether a transposition with this list sets the lines.
    pub fn leads_to_lines(self, list: usize) -> bool {
        (self == Self::Expanding) == (list == ROWS)
    }
}

/// A change of basis on a device.
pub(crate) struct Coupling {
    pub plan: Arc<CouplingPlan>,
    pub steps: Box<dyn CouplingSteps>,
}

impl Coupling {
    /// Which of the two work vectors holds the coupled ones, if the M-scheme vector is in this one.
    pub fn holder_of_coupled(&self, m_scheme: usize) -> usize {
        if self.plan.exchanges.is_empty() { 1 - m_scheme } else { m_scheme }
    }

    /// Collective: sets `x`.
    pub fn expand<'a>(
        &self,
        mixture: &Mixture,
        x: &mut VectorMut<'a>,
        other: &mut VectorMut<'a>,
    ) -> krylov::Result<()> {
        let steps = &self.steps;
        if self.plan.exchanges.is_empty() {
            steps.couple(Way::Expanding, mixture, other, x)?;
            steps.rotate(Way::Expanding, mixture, ROWS, x, other)?;
        } else {
            steps.couple(Way::Expanding, mixture, x, other)?;
            steps.rotate(Way::Expanding, mixture, ROWS, other, x)?;
            steps.exchange(Way::Expanding, other, x)?;
        }
        steps.transpose(Way::Expanding, mixture, ROWS, x, other)?;
        steps.rotate(Way::Expanding, mixture, COLUMNS, other, x)?;
        steps.transpose(Way::Expanding, mixture, COLUMNS, x, other)
    }

    /// Collective: the transpose, which takes `y` apart.
    pub fn contract<'a>(
        &self,
        mixture: &Mixture,
        y: &mut VectorMut<'a>,
        other: &mut VectorMut<'a>,
    ) -> krylov::Result<()> {
        let steps = &self.steps;
        steps.transpose(Way::Contracting, mixture, COLUMNS, y, other)?;
        steps.rotate(Way::Contracting, mixture, COLUMNS, other, y)?;
        steps.transpose(Way::Contracting, mixture, ROWS, y, other)?;
        if self.plan.exchanges.is_empty() {
            steps.rotate(Way::Contracting, mixture, ROWS, y, other)?;
            steps.couple(Way::Contracting, mixture, other, y)
        } else {
            steps.exchange(Way::Contracting, other, y)?;
            steps.rotate(Way::Contracting, mixture, ROWS, other, y)?;
            steps.couple(Way::Contracting, mixture, y, other)
        }
    }
}
