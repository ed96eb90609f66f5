//! What a run reports, during and after.

use super::combined::Parts;
use super::wave_function::WaveFunction;
use crate::basis::Shared;
use crate::{Doubled, Error, Levels, Parity, Precision, Problem, Result};
use deuteron_runtime::Ranks;
use std::{fmt, time::Duration};

/// One eigenstate.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Level {
    /// In MeV, relative to the core, and without the Lawson term.
    pub energy: f64,
    /// Twice its J, which is exact.
    pub two_j: u32,
    /// J(J + 1).
    pub j_squared: f64,
    /// Its parity.
    pub parity: Parity,
    /// ‖Hv − Ev‖ in MeV, for the unit vector v.
    pub residual: f64,
    /// Twice the isospin, unless `t_squared` is more than 1/2 from every T(T + 1).
    pub two_t: Option<u32>,
    /// ⟨T²⟩ of the whole nucleus.
    pub t_squared: f64,
    /// ⟨H_cm⟩, A times the quanta of the centre of mass, in spaces where it can move.
    pub centre_of_mass: Option<f64>,
    /// Whether it is motion of the centre of mass, and no level: ⟨H_cm⟩ is above 0.5, and the Lawson term lifts it
    /// by over 5 MeV. A converged run leaves such states out unless it [keeps them](crate::Solver::keep_spurious).
    pub spurious: bool,
    /// The mean number of nucleons in each orbit.
    pub occupations: Vec<f64>,
    /// The spectroscopic quadrupole moment in e fm², for J ≥ 1.
    pub quadrupole_moment: Option<f64>,
    /// The magnetic moment in μ_N, for J > 0.
    pub magnetic_moment: Option<f64>,
}

impl Level {
    /// The index of the one from which excitation energies count: the lowest in energy that is not spurious, if
    /// any is not. With a Lawson term that need not be the first.
    pub fn lowest(levels: &[Self]) -> Option<usize> {
        (0..levels.len()).min_by(|&a, &b| {
            let a = &levels[a];
            let b = &levels[b];
            a.spurious.cmp(&b.spurious).then(a.energy.total_cmp(&b.energy))
        })
    }
}

pub(crate) fn ground_energy(levels: &[Level]) -> f64 {
    Level::lowest(levels).map_or(f64::NAN, |lowest| levels[lowest].energy)
}

/// The result of a run: its problem, levels and wave functions.
#[derive(Clone, Debug)]
pub struct Solution {
    pub(crate) problem: Problem,
    pub(crate) levels: Vec<Level>,
    pub(crate) waves: Vec<WaveFunction>,
    pub(crate) run: RunRecord,
}

/// How a solution was reached.
#[derive(Clone, Debug, Default)]
pub(crate) struct RunRecord {
    pub states: usize,
    /// If these were asked for in place of the lowest `states`.
    pub levels: Option<Levels>,
    pub precision: Precision,
    pub tolerance: f64,
    pub device: String,
    pub converged: bool,
    pub products: usize,
    pub product_time: Duration,
    /// Each J and parity whose vectors come from a search of its own, and not from a start.
    pub searches: Vec<SearchRecord>,
    /// Whether the result is stored in the M-scheme.
    pub stores_m_scheme: bool,
    pub keeps_spurious: bool,
    /// How many spurious states were left out.
    pub spurious: usize,
    /// If it is several solutions combined.
    pub parts: Option<Parts>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct SearchRecord {
    pub two_j: u32,
    pub parity: Parity,
    /// If it has converged: its vectors are all the eigenstates up to this eigenvalue.
    pub complete_to: Option<f64>,
}

impl RunRecord {
    /// Whether tables list this state. Only files of earlier releases and unconverged runs have any that they do not.
    pub fn lists(&self, level: &Level) -> bool {
        self.keeps_spurious || !level.spurious
    }
}

impl Solution {
    /// What was solved.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// The lowest states, in the order of their eigenvalues with any Lawson term.
    pub fn levels(&self) -> &[Level] {
        &self.levels
    }

    /// The energy from which excitation counts: that of the [lowest level](Level::lowest).
    pub fn ground_energy(&self) -> f64 {
        ground_energy(&self.levels)
    }

    /// Whether the run was asked to [keep spurious states](crate::Solver::keep_spurious). Only then do they have
    /// transitions, densities and spectroscopic factors.
    pub fn keeps_spurious(&self) -> bool {
        self.run.keeps_spurious
    }

    /// What the run left out or could not give, in sentences.
    pub fn warnings(&self) -> Vec<String> {
        let RunRecord { states, spurious, .. } = self.run;
        let mut warnings = vec![];
        if self.run.parts.is_some_and(|parts| !parts.have_one_scale) {
            warnings.push(
                "the results have different interactions or truncations, and the spectrum mixes their levels"
                    .to_owned(),
            );
        }
        if spurious > 0 {
            warnings.push(format!(
                "left out {spurious} spurious {}, in which the centre of mass moves; --keep-spurious keeps them",
                if spurious == 1 { "state" } else { "states" }
            ));
        }
        if self
            .levels
            .iter()
            .any(|level| level.two_j > 0 && level.magnetic_moment.is_none() && !level.occupations.is_empty())
        {
            warnings.push(
                "some moments are missing, because two M-scheme vectors of their J do not fit in memory"
                    .to_owned(),
            );
        }
        if let Some(levels) = &self.run.levels {
            let parities = Vec::from_iter(self.problem.dimensions().map(|(parity, _)| parity));
            let (mut short, mut absent) = (vec![], vec![]);
            for (two_j, parity, asked) in levels.each(&parities) {
                let name = format!("{}{parity}", Doubled(two_j as i32));
                match self
                    .levels
                    .iter()
                    .filter(|level| (level.two_j, level.parity) == (two_j, parity))
                    .count()
                {
                    0 => absent.push(name),
                    found if found < asked => short.push(format!("{found} of {name}")),
                    _ => {}
                }
            }
            short.extend(match &absent[..] {
                [] => None,
                [first, _, _, .., last] => {
                    Some(format!("none of {} more Jπ, from {first} to {last}", absent.len()))
                }
                few => Some(format!("none of {}", few.join(" or "))),
            });
            if !short.is_empty() && self.converged() {
                let but = if spurious > 0 { "were found" } else { "exist" };
                warnings.push(
                    format!("fewer levels {but} than were asked for: only {}", short.join(", "))
                        .replace("only none", "none"),
                );
            }
            return warnings;
        }
        let found = self.levels.len();
        let all = self.problem.eigenstates();
        if found < states && (found + spurious) as u128 >= all {
            warnings.push(format!("{states} states were asked for, but there are only {found}"));
        } else if found < states && spurious > 0 {
            let searched = found + spurious;
            warnings.push(format!(
                "{states} states were asked for, but only {found} of the lowest {searched} are levels"
            ));
        }
        warnings
    }

    /// Only these states, in this order. The wave functions are shared, not copied.
    pub fn select(&self, states: &[usize]) -> Result<Self> {
        states.iter().try_for_each(|&state| self.level(state).map(drop))?;
        let (levels, waves) =
            states.iter().map(|&state| (self.levels[state].clone(), self.waves[state].clone())).unzip();
        match states {
            [] => Err(Error::invalid("states", "select at least one state")),
            _ => {
                let run =
                    RunRecord { states: states.len(), levels: None, searches: vec![], ..self.run.clone() };
                Ok(Self { problem: self.problem.clone(), levels, waves, run })
            }
        }
    }

    /// Those that hold its wave functions.
    pub(crate) fn ranks(&self) -> &Ranks {
        self.waves[0].basis.ranks()
    }

    pub(crate) fn level(&self, state: usize) -> Result<&Level> {
        self.levels.get(state).ok_or(Error::NoSuchState { state, states: self.levels.len() })
    }

    /// Whether every residual reached the tolerance, and every parity was searched far enough.
    pub fn converged(&self) -> bool {
        self.run.converged
    }

    /// The name of the device that found it.
    pub fn device(&self) -> &str {
        &self.run.device
    }

    /// How many products of H with one M-scheme vector it took. Each advances every J.
    pub fn products(&self) -> usize {
        self.run.products
    }

    /// The time of those products, with their changes of basis.
    pub fn product_time(&self) -> Duration {
        self.run.product_time
    }
}

/// What a run tells its caller on the way.
#[derive(Debug)]
#[non_exhaustive]
pub enum Event {
    /// The eigensolver took a step.
    Step(Progress),
    /// A checkpoint was written.
    CheckpointSaved,
    /// A checkpoint could not be written. The one before is intact, and the run goes on.
    CheckpointFailed(Error),
    /// The states are found, and their moments and occupations are next.
    Observables,
}

/// The state of a run after a step of the eigensolver.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// The parity being solved.
    pub parity: Parity,
    /// Each J that is being solved.
    pub spins: Vec<SpinProgress>,
    /// Steps taken in this search.
    pub iteration: usize,
    /// The lowest eigenvalue so far, in MeV; infinite before there is one.
    pub energy: f64,
    /// The largest residual among the wanted states, in MeV.
    pub residual: f64,
    /// How many states are within the tolerance.
    pub converged: usize,
    /// How many are wanted.
    pub wanted: usize,
}

/// The state of the search for one J.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct SpinProgress {
    /// Twice that J.
    pub two_j: u32,
    /// How many of its states are within the tolerance.
    pub converged: usize,
    /// How many are wanted, as far as is known.
    pub wanted: usize,
}

impl fmt::Display for Progress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { parity, spins, iteration, energy, residual, converged, wanted } = self;
        write!(f, "parity {parity}, step {iteration}")?;
        if energy.is_finite() {
            write!(f, ": energy {energy:.6} MeV, ")?;
            if *residual > 0.0 {
                write!(f, "residual {residual:.1e}, ")?;
            }
            write!(f, "{converged} of {wanted} converged")?;
        }
        let mut open = spins.iter().filter(|spin| spins.len() > 1 && spin.converged < spin.wanted);
        open.try_for_each(|spin| {
            write!(f, "; J = {}: {}/{}", Doubled(spin.two_j as i32), spin.converged, spin.wanted)
        })
    }
}
