//! The settings of a run, and its plan.
//!
//! Each J and parity has a search of its own, in the coupled basis. `search` decides how many states each must look
//! for, `groups` which of them fit in memory together, and `lock_step` serves a group with one product at a time.

mod budget;
mod chain;
mod convergence;
mod decays;
mod estimate;
mod groups;
pub(crate) mod hamiltonian;
mod labels;
mod loaded;
mod lock_step;
mod member;
mod model;
mod planning;
mod products;
mod resume;
mod run;
mod search;

pub use estimate::Estimate;
pub use model::Model;

use crate::basis::coupled::CoupledBasis;
use crate::matvec::lawson::LoweredBases;
use crate::matvec::plan::MatvecPlan;
use crate::states::memory::Room;
use crate::{Backend, Levels, MemoryPlan, Precision, Problem, Solution};
use deuteron_krylov::Goal;
use deuteron_runtime::{Device, Ranks};
use deuteron_support::Schedule;
use groups::Manner;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Arc, atomic::AtomicBool};
use std::time::Duration;

/// What to find, how well, and with which resources.
#[derive(Clone, Debug)]
#[must_use]
pub struct Solver {
    states: usize,
    levels: Option<Levels>,
    stores_m_scheme: bool,
    tolerance: Option<f64>,
    precision: Precision,
    max_iterations: usize,
    backend: Option<Backend>,
    is_portable: bool,
    memory: Option<u64>,
    scratch: PathBuf,
    schedule: Schedule,
    start: Start,
    moments: bool,
    keeps_spurious: Option<bool>,
    /// Whether these two were set. If not, a resumed run has its own.
    has_states: bool,
    has_precision: bool,
    ranks: Ranks,
}

#[derive(Clone, Debug)]
enum Start {
    Random,
    Solution(Box<Solution>),
    Checkpoint(PathBuf),
}

/// A run that is known to fit. Nothing large has been allocated yet.
#[derive(Debug)]
pub struct Plan {
    problem: Problem,
    solver: Solver,
    backend: Backend,
    device: Device,
    /// One per parity. They run in turn.
    stages: Vec<Stage>,
    /// Every J and parity that is searched, stage by stage.
    spins: Vec<Arc<CoupledBasis>>,
    requests: Vec<Request>,
}

#[derive(Debug)]
struct Stage {
    matvec: Arc<MatvecPlan>,
    manner: Manner,
    /// If its searches filter the Lawson term.
    lowering: Option<LoweredBases>,
    /// Its part of the plan's spins.
    spins: Range<usize>,
    /// What is left for their vectors.
    room: Room,
    memory: MemoryPlan,
    /// The main memory for states at rest.
    storage_bytes: u64,
}

/// The lowest levels of some spins together.
#[derive(Clone, Debug)]
struct Request {
    spins: Range<usize>,
    levels: usize,
}

impl Request {
    /// The vectors that a checkpoint holds above a search for so many. Spins that share a request need none: each
    /// seeks more states than it is likely to give.
    fn spare(&self, count: usize, dimension: usize) -> usize {
        if self.spins.len() == 1 { Goal::new(count).useful_spare(dimension) } else { 0 }
    }
}

/// The bound on each residual in MeV, unless one is set.
fn default_tolerance(precision: Precision) -> f64 {
    if precision == Precision::Single { 1e-3 } else { 1e-4 }
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            states: 10,
            levels: None,
            stores_m_scheme: false,
            tolerance: None,
            precision: Precision::Double,
            max_iterations: 5000,
            backend: None,
            is_portable: false,
            memory: None,
            scratch: std::env::temp_dir(),
            schedule: Schedule::default(),
            start: Start::Random,
            moments: true,
            keeps_spurious: None,
            has_states: false,
            has_precision: false,
            ranks: Ranks::alone(),
        }
    }
}

impl Solver {
    /// The lowest ten states, on the fastest device, in the memory that is free.
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds the lowest `states` that are not spurious, or all if there are fewer.
    pub fn states(mut self, states: usize) -> Self {
        (self.states, self.has_states) = (states, true);
        self
    }

    /// Finds so many levels of each J and parity, or all that there are, in place of the lowest [`states`](Self::states).
    pub fn levels(mut self, levels: Levels) -> Self {
        self.levels = Some(levels);
        self
    }

    /// Whether the solution [is stored](Solution::save) with its M-scheme coefficients. By default it has the coupled
    /// ones, which take a tenth of the room or less.
    pub fn m_scheme(mut self, stores_m_scheme: bool) -> Self {
        self.stores_m_scheme = stores_m_scheme;
        self
    }

    /// The bound on each ‖Hv − Ev‖, in MeV. Default 1e-4, or 1e-3 in single precision.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// How the vectors of each J are stored.
    pub fn precision(mut self, precision: Precision) -> Self {
        (self.precision, self.has_precision) = (precision, true);
        self
    }

    /// Gives up after this many steps of one search. Default 5000.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Whether levels get their occupations and moments, as they do by default. A fit to energies needs none.
    pub fn moments(mut self, moments: bool) -> Self {
        self.moments = moments;
        self
    }

    /// Whether [spurious](crate::Level::spurious) states count among the lowest, and are kept. By default they are not.
    pub fn keep_spurious(mut self, keep: bool) -> Self {
        self.keeps_spurious = Some(keep);
        self
    }

    /// Runs on this device and nowhere else. The CPU needs no compiler, and uses the threads of the current rayon pool.
    pub fn device(mut self, device: &Device) -> Self {
        self.backend = Some(device.into());
        self
    }

    /// Whether a GPU takes the portable kernels even if it has a fast matrix unit. Other cards always do.
    pub fn portable(mut self, is_portable: bool) -> Self {
        self.is_portable = is_portable;
        self
    }

    /// Uses at most this many bytes of the device's memory. Further vectors go to main memory if the
    /// device is a GPU, and then to disk.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// The folder for vectors on disk. Default: the system's temporary one.
    pub fn scratch(mut self, folder: impl Into<PathBuf>) -> Self {
        self.scratch = folder.into();
        self
    }

    /// Replaces this file with the current vectors at each interval, and when the run is stopped.
    pub fn checkpoint(mut self, path: impl Into<PathBuf>, interval: Duration) -> Self {
        self.schedule.checkpoint = Some((path.into(), interval));
        self
    }

    /// Continues from a checkpoint or a result of the same problem, which may come from another device.
    /// Its settings apply wherever this solver and the problem make none.
    pub fn resume(mut self, path: impl Into<PathBuf>) -> Self {
        self.start = Start::Checkpoint(path.into());
        self
    }

    /// Starts from the states of the same nucleus and space, with any truncation or interaction.
    /// One more state of each J is still sought from a random vector, which shows whether the start lacked a lower one.
    pub fn start_from(mut self, solution: Solution) -> Self {
        self.start = Start::Solution(Box::new(solution));
        self
    }

    /// When this flag is set, the run writes its checkpoint and ends with [`Error::Stopped`](crate::Error::Stopped).
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.schedule.stop = flag;
        self
    }

    /// Shares out the vectors and the work among these ranks. All of them must make the same calls, from
    /// [`plan`](Self::plan) to those on its solution, with a [`device`](Self::device) of the same kind.
    pub fn ranks(mut self, ranks: Ranks) -> Self {
        self.ranks = ranks;
        self
    }
}
