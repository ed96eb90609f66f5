//! Reduced transition probabilities.

use super::selection::{allowed_pairs, dot};
use crate::{Analyzer, Multipole, Result, Solution, rates::log_ft};

/// Levels closer than this, in MeV, are degenerate.
const LEAST_ENERGY: f64 = 1e-6;

/// A reduced transition probability.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Transition {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// ⟨f‖O‖i⟩. Its sign depends on the arbitrary signs of the stored states.
    pub amplitude: f64,
    /// |⟨f‖O‖i⟩|²/(2Jᵢ + 1), in e² fm^(2λ), μ_N² or 1.
    pub b: f64,
    /// Initial less final, in MeV.
    pub energy: f64,
    /// B in Weisskopf units, for an electromagnetic operator.
    pub weisskopf_units: Option<f64>,
    /// Photons a second, where one can be emitted.
    pub photon_rate: Option<f64>,
}

impl Transition {
    /// A smaller B is the states' rounding, and gives no rate or log ft.
    pub const LEAST_STRENGTH: f64 = 1e-10;

    /// log ft of a Gamow–Teller transition, with this factor on the operator.
    pub fn log_ft(&self, quenching: f64) -> Option<f64> {
        (self.weisskopf_units.is_none() && self.b > Self::LEAST_STRENGTH)
            .then(|| log_ft(quenching.powi(2) * self.b))
    }
}

impl Analyzer {
    /// Every ordered pair that J and parity allow. Within one solution, a state is not paired with itself.
    pub fn transitions(
        &self,
        from: &Solution,
        to: &Solution,
        operator: Multipole,
    ) -> Result<Vec<Transition>> {
        let (tensors, elements) = self.operator(from.problem(), to.problem(), operator)?;
        let mut pairs = allowed_pairs(from, to, tensors.two_rank, operator.changes_parity());
        pairs.retain(|pair| !(std::ptr::eq(from, to) && pair[0] == pair[1]));
        let densities = self.workshop(from)?.reduced([from, to], &tensors, &pairs)?;
        let transition = |([state, to_state], densities): ([usize; 2], Vec<f64>)| {
            let amplitude = dot(&densities, &elements);
            let b = amplitude.powi(2) / f64::from(from.levels[state].two_j + 1);
            let energy = from.levels[state].energy - to.levels[to_state].energy;
            let emits = b > Transition::LEAST_STRENGTH && energy > LEAST_ENERGY;
            Transition {
                state,
                to_state,
                amplitude,
                b,
                energy,
                weisskopf_units: operator
                    .weisskopf_unit(from.problem().nucleus().mass())
                    .map(|unit| b / unit),
                photon_rate: operator.photon_rate(b, energy).filter(|_| emits),
            }
        };
        Ok(pairs.into_iter().zip(densities).map(transition).collect())
    }
}
