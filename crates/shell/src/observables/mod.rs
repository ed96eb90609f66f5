//! What follows from stored states: moments, transitions, densities, decays and strength functions.

mod beta_decay;
mod composition;
mod densities;
mod double_beta;
pub(crate) mod elements;
mod excitations;
mod gamma_decay;
mod gradients;
mod moments;
mod operators;
mod radii;
mod reduced;
mod scalars;
mod selection;
mod sketch;
mod spectroscopic;
mod statistics;
mod strength;
pub(crate) mod sweep;
mod tensor;
mod transitions;
pub(crate) mod two_body;
mod workspace;

pub use beta_decay::{BetaBranch, BetaDecay, BetaRequest};
pub use composition::{Composition, Compositions, Overlap, Partition};
pub use densities::Density;
pub use double_beta::{DoubleBetaRequest, Neutrinoless, NeutrinolessElement, TwoNeutrino};
pub use excitations::Excitation;
pub use gamma_decay::{DecayScheme, GammaBranch};
pub use gradients::Gradients;
pub use operators::{Expectation, ReducedElement};
pub use radii::Radii;
pub use spectroscopic::{SpectroscopicFactor, TwoNucleonAmplitude};
pub use statistics::{Binning, PorterThomas, Statistics};
pub(crate) use strength::Probe;
pub use strength::{Pole, Strength};
pub use transitions::{Transition, Transitions};
pub use two_body::TwoBodyDensity;
pub(crate) use workspace::LEAST_BUDGET;

use crate::problem::Choices;
use crate::{Backend, OperatorParameters, Problem, Result, Solution};
use deuteron_krylov::Storage;
use deuteron_runtime::{Device, Ranks};
use std::path::PathBuf;
use std::sync::{Arc, atomic::AtomicBool};

/// Computes observables between the states of solutions in one model space, whatever their M,
/// truncations and devices.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Analyzer {
    backend: Option<Backend>,
    given: Choices,
    pub(crate) memory: Option<u64>,
    scratch: Option<PathBuf>,
    pub(crate) stop: Arc<AtomicBool>,
    pub(crate) ranks: Ranks,
}

impl Analyzer {
    /// On the fastest device, with the operator parameters of each initial solution.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs on this device and nowhere else.
    pub fn device(mut self, device: &Device) -> Self {
        self.backend = Some(device.into());
        self
    }

    /// Other electric charges of the proton and the neutron, for E1 too.
    pub fn charges(mut self, charges: [f64; 2]) -> Self {
        self.given.charges = Some(charges);
        self
    }

    /// Other orbital g-factors.
    pub fn gl(mut self, gl: [f64; 2]) -> Self {
        self.given.gl = Some(gl);
        self
    }

    /// Other spin g-factors.
    pub fn gs(mut self, gs: [f64; 2]) -> Self {
        self.given.gs = Some(gs);
        self
    }

    /// Another oscillator energy in MeV.
    pub fn hbar_omega(mut self, hbar_omega: f64) -> Self {
        self.given.hbar_omega = Some(hbar_omega);
        self
    }

    /// What it applies to the states of this problem. Unless charges were set here, E1 has (N/A, −Z/A).
    pub fn operator_parameters(&self, problem: &Problem) -> OperatorParameters {
        problem.operator_parameters().inherited().replaced(&self.given, &Choices::default())
    }

    /// A budget of main memory, and of a GPU's, in bytes; default what is free. What two M-scheme vectors leave of it
    /// is shared equally by two loaded results and the intermediate vectors, and the rest of those go to disk.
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

    /// When this flag is set, a calculation ends with [`Error::Stopped`](crate::Error::Stopped).
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.stop = flag;
        self
    }

    /// Where it works on the states of this solution.
    pub fn device_for(&self, solution: &Solution) -> Result<Device> {
        self.backend(solution).device()
    }

    fn backend(&self, solution: &Solution) -> Backend {
        let work = solution.problem().dimension() * solution.levels.len() as u128;
        self.backend.clone().unwrap_or_else(|| Backend::for_work(work))
    }

    /// Collective: the main memory, less two M-scheme vectors, that each of two results and the work may take.
    fn share(&self, problem: &Problem, ranks: &Ranks) -> Result<u64> {
        let budget = self.memory.map_or_else(|| Backend::Cpu.share_of_memory(ranks), Ok)?;
        Ok(budget.saturating_sub(vector_bytes(problem, ranks).saturating_mul(2)) / 3)
    }

    pub(crate) fn scratch_folder(&self) -> PathBuf {
        self.scratch.clone().unwrap_or_else(std::env::temp_dir)
    }

    /// For the wave functions of one result.
    pub(crate) fn storage(&self, problem: &Problem, ranks: &Ranks) -> Result<Storage> {
        Ok(Storage::new(self.share(problem, ranks)?, self.scratch_folder()))
    }
}

/// A rank's part of an unfolded vector in double precision.
fn vector_bytes(problem: &Problem, ranks: &Ranks) -> u64 {
    let largest = problem.dimensions().map(|(_, dimension)| dimension).max().unwrap_or(0);
    u64::try_from(largest.saturating_mul(8) / ranks.count() as u128).unwrap_or(u64::MAX)
}
