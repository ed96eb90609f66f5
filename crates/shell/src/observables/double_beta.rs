//! Double-β decay between states of J = 0: with two neutrinos by the resolvent, and with none in closure.

use super::selection::{gained, orbits};
use super::strength::check_steps;
use super::transitions::check_quenching;
use super::two_body::scalar_keys;
use crate::basis::Basis;
use crate::model::angular::hats;
use crate::model::neutrinoless::{AXIAL_COUPLING, Parts, elements};
use crate::states::{LoadedOperator, States};
use crate::{Analyzer, Correlation, Error, Multipole, Nucleus, Result, Solution, Species};
use deuteron_krylov::{Vectors, spectral_weights};

/// A pole with a smaller share of the strength may be rounding, and is not taken for the lowest level.
const LEAST_SHARE: f64 = 1e-10;
/// The resolvent has converged when the last Lanczos vector has no more of it than this.
const TOLERANCE: f64 = 1e-4;

/// Which matrix elements to compute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DoubleBetaRequest {
    /// The initial state. Default 0.
    pub state: usize,
    /// The final state. Default 0.
    pub to_state: usize,
    /// For 0νββ: the closure energy Ē in MeV. Default 1.12 √A.
    pub closure_energy: Option<f64>,
    /// For 2νββ: the factor on each Gamow–Teller operator. Default 1.
    pub quenching: f64,
    /// For 2νββ: the denominator of the lowest intermediate 1⁺ level in MeV, which shifts all. Default: as calculated.
    pub denominator: Option<f64>,
    /// For 2νββ: Lanczos steps. Default 100.
    pub steps: usize,
}

impl Default for DoubleBetaRequest {
    fn default() -> Self {
        Self { state: 0, to_state: 0, closure_energy: None, quenching: 1.0, denominator: None, steps: 100 }
    }
}

/// M⁰ᵛ with one short-range correlation. The sign is such that `gamow_teller` is positive without any.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct NeutrinolessElement {
    /// Which.
    pub correlation: Correlation,
    /// M_GT.
    pub gamow_teller: f64,
    /// M_F.
    pub fermi: f64,
    /// M_T.
    pub tensor: f64,
}

impl NeutrinolessElement {
    /// M_GT − M_F/g_A² + M_T, with g_A = 1.27.
    pub fn total(&self) -> f64 {
        self.gamow_teller - self.fermi / AXIAL_COUPLING.powi(2) + self.tensor
    }
}

/// The matrix elements of 0νββ decay.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Neutrinoless {
    /// Ē in MeV.
    pub closure_energy: f64,
    /// One for each [`Correlation`].
    pub elements: Vec<NeutrinolessElement>,
}

/// The matrix element of 2νββ decay. The sign is such that it is positive.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct TwoNeutrino {
    /// The nucleus between the two.
    pub intermediate: Nucleus,
    /// Σ ⟨f‖σt‖m⟩⟨m‖σt‖i⟩/(E_m − (E_i + E_f)/2) in 1/MeV, with the quenching of both operators.
    pub matrix_element: f64,
    /// The same sum without the denominators.
    pub closure: f64,
    /// The denominator in MeV and the numerator of each pole, ascending. The lowest are eigenstates.
    pub poles: Vec<[f64; 2]>,
    /// What is in doubt.
    pub warnings: Vec<String>,
}

/// The nucleus between the two.
fn check(from: &Solution, to: &Solution, request: &DoubleBetaRequest) -> Result<Nucleus> {
    let [initial, last] = [from, to].map(|solution| solution.problem().nucleus());
    if !matches!(gained(from.problem(), to.problem())?, [2, -2] | [-2, 2]) {
        return Err(Error::mismatch(format!(
            "double-β decay joins nuclei of one mass whose Z differ by 2, not {initial} and {last}"
        )));
    }
    let levels = [from.level(request.state)?, to.level(request.to_state)?];
    if levels.iter().any(|level| level.two_j != 0 || level.spurious) || levels[0].parity != levels[1].parity {
        let [first, second] = levels.map(|level| {
            format!(
                "{}{}{}",
                crate::Doubled(level.two_j as i32),
                level.parity,
                if level.spurious { " (spurious)" } else { "" }
            )
        });
        return Err(Error::mismatch(format!(
            "double-β decay is computed between levels of J = 0 and one parity, not from {first} to {second}"
        )));
    }
    let [protons, neutrons] = Species::BOTH.map(|species| (initial.count(species) + last.count(species)) / 2);
    Nucleus::new(protons, neutrons)
}

impl Analyzer {
    /// By the exchange of light neutrinos, with every correlation, from one sweep for the densities.
    pub fn neutrinoless_double_beta(
        &self,
        from: &Solution,
        to: &Solution,
        request: &DoubleBetaRequest,
    ) -> Result<Neutrinoless> {
        let mass = check(from, to, request)?.mass();
        self.given.check()?;
        let closure_energy = request.closure_energy.unwrap_or(1.12 * f64::from(mass).sqrt());
        if !(0.01..=100.0).contains(&closure_energy) {
            return Err(Error::invalid("closure_energy", "the closure energy must be from 0.01 to 100 MeV"));
        }
        let orbits = orbits(from.problem());
        let keys = Vec::from_iter(scalar_keys(from.problem(), to.problem())?);
        let moves = Vec::from_iter(keys.iter().map(|&(ends, _)| ends));
        let operator = elements(
            orbits,
            &moves,
            mass,
            self.operator_parameters(from.problem()).hbar_omega.value,
            closure_energy,
        );
        let mut sums = Parts::default();
        self.sweep([from, to], &keys, &[[request.state, request.to_state]], &mut |_, allowed, densities| {
            for (&key, density) in allowed.iter().zip(densities) {
                let weight = hats(&[moves[key][0].two_j(orbits)]) * density;
                sums.as_flattened_mut()
                    .iter_mut()
                    .zip(operator[key].as_flattened())
                    .for_each(|(sum, element)| *sum += weight * element);
            }
        })?;
        let element = |(correlation, parts): (Correlation, [f64; 3])| {
            let [gamow_teller, fermi, tensor] = parts.map(|part| part * sums[0][0].signum());
            NeutrinolessElement { correlation, gamow_teller, fermi, tensor }
        };
        Ok(Neutrinoless {
            closure_energy,
            elements: Correlation::ALL.into_iter().zip(sums).map(element).collect(),
        })
    }

    /// Through all the 1⁺ states that the Gamow–Teller operator reaches from the initial state, none of which is solved.
    ///
    /// With v = σ₁t|i⟩ and w = σ₁t†|f⟩, it is 3 ⟨w|(H − (E_i + E_f)/2)⁻¹|v⟩, by Lanczos steps from v.
    pub fn two_neutrino_double_beta(
        &self,
        from: &Solution,
        to: &Solution,
        request: &DoubleBetaRequest,
    ) -> Result<TwoNeutrino> {
        const W: usize = 3;
        let intermediate = check(from, to, request)?;
        let DoubleBetaRequest { state, to_state, quenching, denominator, steps, .. } = *request;
        check_quenching(quenching)?;
        check_steps(steps)?;
        from.check_single("start a double-β decay")?;
        if denominator.is_some_and(|energy| !(1e-3..=100.0).contains(&energy)) {
            return Err(Error::invalid(
                "denominator",
                "the lowest denominator must be from 0.001 to 100 MeV",
            ));
        }
        let level = &from.levels[state];
        let target = from
            .problem()
            .reached_by(Multipole::GamowTeller, intermediate)?
            .parity(level.parity)
            .two_m(2)
            .build()?;
        target.check_hamiltonian()?;
        let workspace = self.workspace(to)?;
        let fitted = self.fitted(&workspace, to, &target.blocks[0].spec, W + 1)?;
        let mut pivots = vec![];
        for (solution, state) in [(from, state), (to, to_state)] {
            let tensor = self.tensor(solution.problem(), &target, Multipole::GamowTeller)?;
            pivots.push(workspace.image(&solution.waves[state], 0, &tensor, &fitted.matvec.basis)?);
        }
        let engine = workspace.backend.build(&fitted.matvec)?;
        let mut states = fitted.allocate(&workspace.backend, &self.scratch_folder())?;
        pivots.into_iter().zip([0, W]).try_for_each(|(pivot, place)| pivot.load_into(&mut states, place))?;
        let mut overlaps = vec![];
        let visit = |states: &mut States<Basis>, vector: usize| {
            states.inner_products(vector..vector + 1, W..W + 1).map(|found| overlaps.push(found[0]))
        };
        let found = spectral_weights(
            &LoadedOperator::new(&engine, target.elements()?)?,
            &mut states,
            steps,
            self.lanczos_stop(from),
            visit,
        )?;
        workspace.check_stop()?;

        let total: f64 = found.poles.iter().map(|pole| pole.1).sum();
        let lowest = found.poles.iter().find(|pole| pole.1 > LEAST_SHARE * total).ok_or_else(|| {
            Error::no_states(format!(
                "the Gamow–Teller operator takes the initial state to no state of {intermediate}"
            ))
        })?;
        let middle =
            (level.energy + to.levels[to_state].energy + to.problem().core_energy_above(from.problem()))
                / 2.0;
        let zero = denominator.map_or(middle, |denominator| lowest.0 - denominator);
        if lowest.0 <= zero {
            return Err(Error::invalid(
                "denominator",
                format!(
                    "the lowest 1⁺ level of {intermediate} is calculated {:.3} MeV below the mean of the two states: give its measured denominator (--denominator), or leave out this decay (--mode 0nu)",
                    zero - lowest.0
                ),
            ));
        }
        let mut poles = vec![];
        // The coefficients of the first and of the last Lanczos vector in the solution.
        let mut ends = [0.0; 2];
        for (&(energy, _), ritz) in
            found.poles.iter().zip(found.ritz.chunks(overlaps.len())).filter(|(pole, _)| pole.0 >= lowest.0)
        {
            let with_w: f64 =
                ritz.iter().zip(&overlaps).map(|(coefficient, overlap)| coefficient * overlap).sum();
            poles.push([energy - zero, 3.0 * quenching.powi(2) * with_w * ritz[0] * total.sqrt()]);
            ends = [
                ends[0] + ritz[0] * ritz[0] / (energy - zero),
                ends[1] + ritz[0] * ritz[ritz.len() - 1] / (energy - zero),
            ];
        }
        let sum: f64 = poles.iter().map(|[denominator, numerator]| numerator / denominator).sum();
        poles.iter_mut().for_each(|pole| pole[1] *= sum.signum());
        let mut warnings = vec![];
        if overlaps.len() == steps && ends[1].abs() > TOLERANCE * ends[0] {
            warnings.push(format!(
                "the sum over the states of {intermediate} has not converged in {steps} steps: raise --steps"
            ));
        }
        Ok(TwoNeutrino {
            intermediate,
            matrix_element: sum.abs(),
            closure: poles.iter().map(|pole| pole[1]).sum(),
            poles,
            warnings,
        })
    }
}
