//! From a problem to a plan, and from a plan to its solution.

mod classes;
mod estimate;
mod lift;
mod model;
mod projector;
mod search;
mod stage;
mod watch;

pub use estimate::Estimate;
pub use model::Model;

use crate::agreement::check_same;
use crate::backend::AnyEngine;
use crate::basis::Form;
use crate::engine::Blueprint;
use crate::memory::{self, Demand, Placement};
use crate::problem::Block;
use crate::solution::RunRecord;
use crate::stored::Stored;
use crate::{Analyzer, Backend, Error, Event, MemoryPlan, Parity, Precision, Problem, Solution, wave::Wave};
use deuteron_krylov::{Davidson, Storage};
use deuteron_runtime::Ranks;
use std::path::PathBuf;
use std::sync::{Arc, atomic::AtomicBool};
use std::time::{Duration, Instant};

/// A smaller basis is solved before folding would pay.
const LEAST_FOLDED_DIMENSION: u128 = 20_000;
/// The ground state of an even-even nucleus lies so far below odd J that searching there costs as much as folding
/// saves. So it is folded only from where the memory matters.
const LEAST_FOLDED_GROUND_STATE: u128 = 200_000_000;
/// Basis states per wanted state, at least, so that neither class of a folded basis can run out.
const LEAST_FOLDED_ROOM: u128 = 100;

/// What to find, how well, and with which resources.
#[derive(Clone, Debug)]
pub struct Solver {
    states: usize,
    tolerance: Option<f64>,
    precision: Precision,
    max_iterations: usize,
    backend: Option<Backend>,
    memory: Option<u64>,
    scratch: PathBuf,
    checkpoint: Option<(PathBuf, Duration)>,
    origin: Origin,
    moments: bool,
    stop: Arc<AtomicBool>,
    ranks: Ranks,
}

#[derive(Clone, Debug)]
enum Origin {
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
    /// One per parity. They run in turn.
    stages: Vec<Stage>,
}

#[derive(Debug)]
struct Stage {
    parity: Parity,
    /// How many states are wanted, and how many there are.
    states: usize,
    eigenstates: u128,
    blueprint: Arc<Blueprint>,
    placement: Placement,
}

impl Stage {
    /// Whether a wave function is of its parity and of this class of symmetry.
    fn holds(&self, wave: &Wave, class: usize) -> bool {
        wave.basis.fock.parity() == self.parity && wave.class == class
    }
}

/// What a run carries from one parity to the next.
struct Course<'a> {
    report: &'a mut dyn FnMut(Event),
    storage: Storage,
    /// The best vectors so far of every parity: found, or still to start from.
    waves: Vec<Wave>,
    /// The parities and classes that have been searched.
    searched: Vec<(Parity, usize)>,
    record: RunRecord,
    last_checkpoint: Instant,
}

impl Default for Solver {
    fn default() -> Self {
        Self {
            states: 10,
            tolerance: None,
            precision: Precision::Double,
            max_iterations: 5000,
            backend: None,
            memory: None,
            scratch: std::env::temp_dir(),
            checkpoint: None,
            origin: Origin::Random,
            moments: true,
            stop: Arc::default(),
            ranks: Ranks::alone(),
        }
    }
}

impl Solver {
    /// The lowest ten states, on the fastest device, in the memory that is free.
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds the lowest `states`, or all if there are fewer.
    pub fn states(mut self, states: usize) -> Self {
        self.states = states;
        self
    }

    /// The bound on each ‖Hv − Ev‖, in MeV. Default 1e-4, or 1e-3 in single precision.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = Some(tolerance);
        self
    }

    /// How vectors are stored. Sums are always in double precision.
    pub fn precision(mut self, precision: Precision) -> Self {
        self.precision = precision;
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

    /// Runs here and nowhere else.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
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
        self.checkpoint = Some((path.into(), interval));
        self
    }

    /// Continues from a checkpoint or a result of the same problem, which may come from another device.
    pub fn resume(mut self, path: impl Into<PathBuf>) -> Self {
        self.origin = Origin::Checkpoint(path.into());
        self
    }

    /// Starts from the states of the same nucleus, space and M, with any truncation or interaction.
    pub fn start_from(mut self, solution: Solution) -> Self {
        self.origin = Origin::Solution(Box::new(solution));
        self
    }

    /// When this flag is set, the run writes its checkpoint and ends with [`Error::Stopped`].
    pub fn stop_flag(mut self, flag: Arc<AtomicBool>) -> Self {
        self.stop = flag;
        self
    }

    /// Shares out the vectors and the work among these ranks. All of them must make the same calls, from
    /// [`plan`](Self::plan) to those on its solution, with a [`backend`](Self::backend) of the same kind.
    pub fn ranks(mut self, ranks: Ranks) -> Self {
        self.ranks = ranks;
        self
    }

    fn check(&self, problem: &Problem) -> Result<(), Error> {
        if self.states == 0 {
            return Err(Error::Request("the number of states must be at least 1".to_owned()));
        }
        if let Some(tolerance) =
            self.tolerance.filter(|&tolerance| !(tolerance > 0.0 && tolerance.is_finite()))
        {
            return Err(Error::Request(format!("the tolerance must be a positive number, not {tolerance}")));
        }
        if matches!(&self.origin, Origin::Solution(start) if !problem.has_states_like(start.problem())) {
            return Err(Error::Request(
                "a run can start only from a result with the same nucleus, model space and M".to_owned(),
            ));
        }
        Ok(())
    }

    /// Chooses the device and the number of vectors, or refuses a problem that cannot fit.
    pub fn plan(&self, problem: &Problem) -> Result<Plan, Error> {
        self.check(problem)?;
        if let Some(backend) = &self.backend {
            return self.plan_on(problem, backend.clone());
        }
        match Backend::for_work(problem.dimension().saturating_mul(problem.states().min(self.states as u128)))
        {
            Backend::Cpu => self.plan_on(problem, Backend::Cpu),
            gpu => self.plan_on(problem, gpu).or_else(|error| match error {
                Error::TooLarge(_) => self.plan_on(problem, Backend::Cpu).map_err(|_| error),
                other => Err(other),
            }),
        }
    }

    /// Whether even and odd J are solved in turn, each in half the basis.
    fn folds(&self, problem: &Problem, block: &Block) -> bool {
        let least = match self.states {
            1 if problem.is_paired() && problem.two_j().is_none() => LEAST_FOLDED_GROUND_STATE,
            states => LEAST_FOLDED_DIMENSION.max(LEAST_FOLDED_ROOM.saturating_mul(states as u128)),
        };
        problem.two_m() == 0 && block.dimension >= least && !matches!(self.backend, Some(Backend::Reference))
    }

    /// The fewest and the most vectors for so many states. One state of one J can do without the projector's.
    fn vectors(&self, problem: &Problem, states: usize, dimension: usize) -> [usize; 2] {
        let projects = problem.two_j().is_some() && self.precision != Precision::Single;
        let solver = |projects| {
            Davidson::new(states).reserved(if projects { projector::PROJECTOR_VECTORS } else { 0 })
        };
        [
            solver(projects && states > 1).minimum_vectors(dimension),
            solver(projects).preferred_vectors(dimension),
        ]
    }

    fn plan_on(&self, problem: &Problem, backend: Backend) -> Result<Plan, Error> {
        check_same(&self.ranks, "its problem, its interaction, its settings or its kind of device", || {
            let search =
                (self.states, self.tolerance, self.precision, self.max_iterations, self.memory, self.moments);
            let kinds = (std::mem::discriminant(&backend), std::mem::discriminant(&self.origin));
            (
                format!("{} {:?} {search:?}", problem.nucleus(), problem.settings),
                problem.interaction().to_snt(),
                kinds,
            )
        })?;
        let vectors = &|states, dimension| self.vectors(problem, states, dimension);
        let mut stages = vec![];
        for block in &problem.blocks {
            let states = block.states.min(self.states as u128) as usize;
            let demand = Demand {
                states,
                vectors,
                precision: self.precision,
                budget: self.memory,
                scratch: &self.scratch,
            };
            let form = Form { folded: self.folds(problem, block), ranks: self.ranks.clone() };
            let (blueprint, placement) = memory::fit(&backend, &block.fock, &form, demand)?;
            stages.push(Stage {
                parity: block.parity,
                states,
                eigenstates: block.states,
                blueprint,
                placement,
            });
        }
        Ok(Plan { problem: problem.clone(), solver: self.clone(), backend, stages })
    }
}

impl Plan {
    /// Where it runs.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// The bound on each residual, in MeV.
    pub fn tolerance(&self) -> f64 {
        self.solver.tolerance.unwrap_or(if self.solver.precision == Precision::Single { 1e-3 } else { 1e-4 })
    }

    /// The memory of the parity that needs most.
    pub fn memory(&self) -> MemoryPlan {
        let larger = |a: MemoryPlan, b: MemoryPlan| if b.vector_bytes > a.vector_bytes { b } else { a };
        self.stages.iter().map(|stage| stage.placement.plan).fold(self.stages[0].placement.plan, larger)
    }

    /// Finds the levels and their observables, telling `report` how it goes.
    pub fn run(&self, report: &mut dyn FnMut(Event)) -> Result<Solution, Error> {
        self.run_on(&[], report)
    }

    /// A stage without a kept engine builds its own, and frees it before the next.
    fn run_on(&self, kept: &[AnyEngine], report: &mut dyn FnMut(Event)) -> Result<Solution, Error> {
        let Solver { states, scratch, .. } = &self.solver;
        let spare = self.stages.iter().map(|stage| stage.placement.spare_host_bytes).min().unwrap_or(0);
        let mut storage = Storage::new(spare, scratch);
        let (lift, had_start, waves) = match &self.solver.origin {
            Origin::Random => (None, false, vec![]),
            Origin::Solution(start) => (None, true, start.waves.clone()),
            Origin::Checkpoint(path) => {
                let stored = Stored::open(path, &self.solver.ranks)?;
                (stored.lift(), stored.had_start(), stored.waves_of(&self.problem, &mut storage)?)
            }
        };
        let device = self.backend.device_name().to_string();
        let record = RunRecord {
            states: *states,
            tolerance: self.tolerance(),
            device,
            converged: true,
            lift,
            had_start,
            ..RunRecord::default()
        };
        let mut course =
            Course { report, storage, waves, searched: vec![], record, last_checkpoint: Instant::now() };

        let mut found: Vec<stage::Found> = vec![];
        for (index, stage) in self.stages.iter().enumerate() {
            let rivals = found.iter().map(|state| state.eigenvalue).collect();
            let job = stage::Solve { plan: self, stage, course: &mut course, rivals };
            found.extend(match kept.get(index) {
                Some(engine) => engine.run(job)?,
                None => self.backend.build(&stage.blueprint, &self.problem.elements)?.run(job)?,
            });
        }
        found.sort_by(|a, b| a.eigenvalue.total_cmp(&b.eigenvalue));
        let (levels, waves) = found.into_iter().take(*states).map(|state| (state.level, state.wave)).unzip();
        let mut solution = Solution { problem: self.problem.clone(), levels, waves, run: course.record };
        drop(course.waves);
        if !self.solver.moments {
            return Ok(solution);
        }

        (course.report)(Event::Observables);
        let mut analyzer = Analyzer::new().backend(self.backend.clone()).scratch(scratch);
        if let (Some(budget), Backend::Cpu) = (self.solver.memory, &self.backend) {
            let held = spare.saturating_add(self.memory().other_bytes);
            analyzer = analyzer.memory(budget.saturating_sub(held));
        }
        analyzer.describe_levels(&mut solution)?;
        Ok(solution)
    }
}
