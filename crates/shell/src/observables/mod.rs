//! What follows from stored states: moments, transitions, spectroscopic factors and strength functions.

mod reduced;
mod strength;

pub use strength::{Pole, Strength};

use crate::angular::{HIGHEST_TWO_J, clebsch_gordan, triangle};
use crate::{Backend, Error, Multipole, Orbit, Problem, Solution, Species, rates::log_ft};
use deuteron_krylov::Storage;
use deuteron_runtime::Ranks;
use reduced::{Tensors, Workshop};
use std::sync::{Arc, atomic::AtomicBool};
use std::{f64::consts::PI, path::PathBuf};

/// Levels closer than this, in MeV, are degenerate.
const LEAST_ENERGY: f64 = 1e-6;

/// Computes observables between the states of solutions in one model space, whatever their M,
/// truncations and devices.
#[derive(Clone, Debug, Default)]
pub struct Analyzer {
    backend: Option<Backend>,
    charges: Option<[f64; 2]>,
    memory: Option<u64>,
    scratch: Option<PathBuf>,
    stop: Arc<AtomicBool>,
    pub(crate) ranks: Ranks,
}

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

/// The one-body transition density of one pair of states and one pair of orbits.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Density {
    /// The initial state, in the first solution.
    pub state: usize,
    /// The final state, in the second.
    pub to_state: usize,
    /// The orbit a that gains a nucleon, from 0.
    pub filled: usize,
    /// The orbit b that loses one.
    pub emptied: usize,
    /// ⟨f‖[a†ₐ ã_b]^λ‖i⟩/√(2λ + 1), so that ⟨f‖O‖i⟩ = Σ value · ⟨a‖O‖b⟩.
    pub value: f64,
}

/// The strength with which a state is a lighter one plus a nucleon in an orbit.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpectroscopicFactor {
    /// The state of the heavier nucleus.
    pub state: usize,
    /// The state of the lighter.
    pub lighter_state: usize,
    /// The orbit, from 0.
    pub orbit: usize,
    /// |⟨heavier‖a†‖lighter⟩|²/(2J + 1) with the heavier's J, and no mass correction.
    pub c2s: f64,
}

impl Analyzer {
    /// On the fastest device, with the operator parameters of each initial solution.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs here and nowhere else.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Other electric charges of the proton and the neutron, for E1 too.
    pub fn charges(mut self, charges: [f64; 2]) -> Self {
        self.charges = Some(charges);
        self
    }

    /// A budget of main memory, in bytes; default what is free. What three working vectors leave of it is
    /// shared equally by two loaded results and the intermediate vectors, and the rest of those go to disk.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// The folder for vectors on disk. Default: the system's temporary one.
    pub fn scratch(mut self, folder: impl Into<PathBuf>) -> Self {
        self.scratch = Some(folder.into());
        self
    }

    /// Shares out the wave functions that it [loads](Self::load) among these ranks. All of them must then make
    /// the same calls, and all get the same results.
    pub fn ranks(mut self, ranks: Ranks) -> Self {
        self.ranks = ranks;
        self
    }

    /// When this flag is set, a calculation ends with [`Error::Stopped`].
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.stop = flag;
        self
    }

    fn workshop(&self, solution: &Solution) -> Result<Workshop, Error> {
        let backend = self.backend.clone().unwrap_or_else(|| {
            Backend::for_work(solution.problem().dimension() * solution.levels.len() as u128)
        });
        let ranks = solution.ranks().clone();
        Ok(Workshop {
            backend,
            storage: self.storage(solution.problem(), &ranks)?,
            stop: self.stop.clone(),
            ranks,
        })
    }

    pub(crate) fn storage(&self, problem: &Problem, ranks: &Ranks) -> Result<Storage, Error> {
        let budget = self.memory.map_or_else(|| Backend::Cpu.share_of_memory(ranks), Ok)?;
        let largest = problem.dimensions().map(|(_, dimension)| dimension).max().unwrap_or(0);
        let working = largest.saturating_mul(24) / ranks.count() as u128;
        let share = u128::from(budget).saturating_sub(working) / 3;
        Ok(Storage::new(share as u64, self.scratch.clone().unwrap_or_else(std::env::temp_dir)))
    }

    /// Every ordered pair that J and parity allow. Within one solution, a state is not paired with itself.
    pub fn transitions(
        &self,
        from: &Solution,
        to: &Solution,
        operator: Multipole,
    ) -> Result<Vec<Transition>, Error> {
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

    /// The densities of one rank for every pair of states and of orbits that J and parity allow. The
    /// nuclei are the same, or differ by turning one nucleon into the other kind.
    pub fn densities(&self, from: &Solution, to: &Solution, rank: u32) -> Result<Vec<Density>, Error> {
        let (mut workshop, mut found) = (self.workshop(from)?, vec![]);
        for odd in [false, true] {
            let tensors = tensors(from.problem(), to.problem(), rank, odd)?;
            let pairs = if tensors.orbits.is_empty() {
                vec![]
            } else {
                allowed_pairs(from, to, tensors.two_rank, odd)
            };
            for (&[state, to_state], values) in
                pairs.iter().zip(workshop.reduced([from, to], &tensors, &pairs)?)
            {
                let density = |(&(filled, emptied), value): (&(usize, Option<usize>), f64)| {
                    Some(Density { state, to_state, filled, emptied: emptied?, value })
                };
                found.extend(tensors.orbits.iter().zip(values).filter_map(density));
            }
        }
        found.sort_by_key(|density| (density.state, density.to_state));
        Ok(found)
    }

    /// For every pair of states and every orbit that J and parity allow.
    pub fn spectroscopic_factors(
        &self,
        heavier: &Solution,
        lighter: &Solution,
    ) -> Result<Vec<SpectroscopicFactor>, Error> {
        let species = match gained(lighter.problem(), heavier.problem())? {
            [1, 0] => Species::Proton,
            [0, 1] => Species::Neutron,
            _ => {
                let [heavier, lighter] = [heavier, lighter].map(|solution| solution.problem().nucleus());
                return Err(Error::Request(format!(
                    "{heavier} is not {lighter} plus one nucleon: name the heavier nucleus first"
                )));
            }
        };
        let (mut workshop, mut found) = (self.workshop(heavier)?, vec![]);
        for (index, orbit) in
            orbits(heavier.problem()).iter().enumerate().filter(|(_, orbit)| orbit.species == species)
        {
            let tensors = Tensors { two_rank: orbit.two_j as i32, orbits: vec![(index, None)] };
            let pairs = allowed_pairs(lighter, heavier, tensors.two_rank, orbit.l % 2 == 1);
            for (&[lighter_state, state], values) in
                pairs.iter().zip(workshop.reduced([lighter, heavier], &tensors, &pairs)?)
            {
                let c2s = values[0].powi(2) / f64::from(heavier.levels[state].two_j + 1);
                found.push(SpectroscopicFactor { state, lighter_state, orbit: index, c2s });
            }
        }
        found.sort_by_key(|factor| (factor.state, factor.lighter_state));
        Ok(found)
    }

    /// Fills in the occupations and the moments of every level.
    pub(crate) fn describe_levels(&self, solution: &mut Solution) -> Result<(), Error> {
        let (mut workshop, problem) = (self.workshop(solution)?, solution.problem().clone());
        let occupations = workshop.occupations(&solution.waves, orbits(&problem).len())?;
        solution
            .levels
            .iter_mut()
            .zip(occupations)
            .for_each(|(level, occupations)| level.occupations = occupations);
        // One state of J = 0 is the largest kind of run, and has no moments.
        if solution.levels.iter().any(|level| level.two_j > 0) {
            workshop.unfold(&mut solution.waves)?;
        }
        let mut diagonal = |solution: &Solution, tensors: &Tensors| {
            let has_moment = |&state: &usize| {
                (tensors.two_rank / 2..=HIGHEST_TWO_J).contains(&(solution.levels[state].two_j as i32))
            };
            let pairs: Vec<_> =
                (0..solution.levels.len()).filter(has_moment).map(|state| [state; 2]).collect();
            // The expectation value at M = J.
            let stretched = |([state, _], values): ([usize; 2], Vec<f64>)| {
                let two_j = solution.levels[state].two_j as i32;
                let factor =
                    clebsch_gordan(two_j, two_j, tensors.two_rank, 0, two_j) / f64::from(two_j + 1).sqrt();
                (state, values.into_iter().map(|value| factor * value).collect::<Vec<_>>())
            };
            let values = workshop.reduced([solution; 2], tensors, &pairs)?;
            Ok::<Vec<_>, Error>(pairs.into_iter().zip(values).map(stretched).collect())
        };

        let (tensors, elements) = self.operator(&problem, &problem, Multipole::M1)?;
        for (state, values) in diagonal(solution, &tensors)? {
            solution.levels[state].magnetic_moment = Some((4.0 * PI / 3.0).sqrt() * dot(&values, &elements));
        }
        let (tensors, elements) = self.operator(&problem, &problem, Multipole::E2)?;
        for (state, values) in diagonal(solution, &tensors)? {
            solution.levels[state].quadrupole_moment =
                Some((16.0 * PI / 5.0).sqrt() * dot(&values, &elements));
        }
        Ok(())
    }

    /// An operator as unit tensors and their reduced elements.
    fn operator(
        &self,
        from: &Problem,
        to: &Problem,
        operator: Multipole,
    ) -> Result<(Tensors, Vec<f64>), Error> {
        let change = gained(from, to)?;
        let (allowed, joins) = match operator {
            Multipole::GamowTeller => {
                (matches!(change, [1, -1] | [-1, 1]), "nuclei of one mass whose Z differ by 1")
            }
            _ => (change == [0, 0], "states of one nucleus"),
        };
        if !allowed {
            return Err(Error::Request(format!(
                "{operator} joins {joins}, not {} and {}",
                from.nucleus(),
                to.nucleus()
            )));
        }
        if self.charges.is_some_and(|charges| !charges.iter().all(|charge| charge.abs() <= 1e6)) {
            return Err(Error::Request("the charges must be finite, and at most 1e6".to_owned()));
        }
        let all = tensors(from, to, operator.rank(), operator.changes_parity())?;
        let element = |&(a, b): &(usize, Option<usize>)| {
            operator.reduced(from, self.charges, orbits(from)[a], orbits(from)[b.unwrap_or(a)])
        };
        let (orbits, elements) = all
            .orbits
            .iter()
            .map(|pair| (*pair, element(pair)))
            .filter(|(_, element)| *element != 0.0)
            .unzip();
        Ok((Tensors { orbits, ..all }, elements))
    }
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).fold(0.0, |sum, (a, b)| sum + a * b)
}

fn orbits(problem: &Problem) -> &[Orbit] {
    problem.interaction().space().orbits()
}

/// The protons and neutrons that the second nucleus has more than the first.
fn gained(from: &Problem, to: &Problem) -> Result<[i32; 2], Error> {
    if from.interaction().space() != to.interaction().space() {
        return Err(Error::Request("the two results are in different model spaces: their cores and orbits must be the same, in the same order".to_owned()));
    }
    Ok(Species::BOTH.map(|species| to.valence(species) as i32 - from.valence(species) as i32))
}

/// Every a†ã of this rank and parity that leads from one nucleus to the other.
fn tensors(from: &Problem, to: &Problem, rank: u32, odd: bool) -> Result<Tensors, Error> {
    let (change, orbits, two_rank) = (gained(from, to)?, orbits(from), 2 * rank.min(1000) as i32);
    if !matches!(change, [0, 0] | [1, -1] | [-1, 1]) {
        return Err(Error::Request(format!(
            "no one-body operator leads from {} to {}",
            from.nucleus(),
            to.nucleus()
        )));
    }
    let fits = |a: Orbit, b: Orbit| {
        let protons = i32::from(a.species == Species::Proton) - i32::from(b.species == Species::Proton);
        protons == change[0]
            && ((a.l + b.l) % 2 == 1) == odd
            && triangle(a.two_j as i32, b.two_j as i32, two_rank)
    };
    let pairs = (0..orbits.len()).flat_map(|a| (0..orbits.len()).map(move |b| (a, b)));
    Ok(Tensors {
        two_rank,
        orbits: pairs.filter(|&(a, b)| fits(orbits[a], orbits[b])).map(|(a, b)| (a, Some(b))).collect(),
    })
}

fn allowed_pairs(from: &Solution, to: &Solution, two_rank: i32, odd: bool) -> Vec<[usize; 2]> {
    let pairs = (0..from.levels.len()).flat_map(|i| (0..to.levels.len()).map(move |f| [i, f]));
    let allowed = |&[i, f]: &[usize; 2]| {
        let (initial, last) = (&from.levels[i], &to.levels[f]);
        (initial.parity != last.parity) == odd && triangle(initial.two_j as i32, two_rank, last.two_j as i32)
    };
    pairs.filter(allowed).collect()
}
