//! From a problem to a plan, and from a plan to its levels.

use crate::backend::Job;
use crate::engine::{Blueprint, Engine, Timed};
use crate::interaction::Elements;
use crate::{Backend, Error, Level, MemoryPlan, Parity, Problem, Progress, Solution, memory};
use deuteron_krylov::{Davidson, Iteration, Symmetry};

/// Below this many basis states times wanted states, a CPU is done before a GPU has started.
const LEAST_WORK_FOR_GPU: u128 = 500_000;
/// The bound on ‖J²v − ⟨J²⟩v‖. Neighbouring values of J(J + 1) are at least 2 apart, so it lets less
/// than 0.1% of another J into a state.
const J_SQUARED_SPREAD: f64 = 0.05;

/// What to find, how well, and with which resources.
#[derive(Clone, Debug)]
pub struct Solver {
    states: usize,
    tolerance: f64,
    max_iterations: usize,
    backend: Option<Backend>,
    memory: Option<u64>,
}

/// A run that is known to fit. Nothing large has been allocated yet.
#[derive(Debug)]
pub struct Plan<'a> {
    problem: &'a Problem,
    solver: Solver,
    backend: Backend,
    /// One per parity. They run in turn.
    stages: Vec<Stage>,
}

#[derive(Debug)]
struct Stage {
    parity: Parity,
    blueprint: Blueprint,
    memory: MemoryPlan,
}

impl Default for Solver {
    fn default() -> Self {
        Self { states: 10, tolerance: 1e-4, max_iterations: 5000, backend: None, memory: None }
    }
}

impl Solver {
    /// The lowest ten states to 1e-4 MeV, on the fastest device, in the memory that is free.
    pub fn new() -> Self {
        Self::default()
    }

    /// Finds the lowest `states`, or all if there are fewer.
    pub fn states(mut self, states: usize) -> Self {
        self.states = states;
        self
    }

    /// The bound on each ‖Hv − Ev‖, in MeV.
    pub fn tolerance(mut self, tolerance: f64) -> Self {
        self.tolerance = tolerance;
        self
    }

    /// Gives up after this many steps in a parity. Default 5000.
    pub fn max_iterations(mut self, max_iterations: usize) -> Self {
        self.max_iterations = max_iterations;
        self
    }

    /// Runs here and nowhere else.
    pub fn backend(mut self, backend: Backend) -> Self {
        self.backend = Some(backend);
        self
    }

    /// Uses at most this many bytes of the device's memory.
    pub fn memory(mut self, bytes: u64) -> Self {
        self.memory = Some(bytes);
        self
    }

    /// Chooses the device and the number of vectors, or refuses a problem that cannot fit.
    pub fn plan<'a>(&self, problem: &'a Problem) -> Result<Plan<'a>, Error> {
        if self.states == 0 {
            return Err(Error::Request("the number of states must be at least 1".to_owned()));
        }
        if !(self.tolerance > 0.0 && self.tolerance.is_finite()) {
            return Err(Error::Request(format!(
                "the tolerance must be a positive number, not {}",
                self.tolerance
            )));
        }
        if let Some(backend) = &self.backend {
            return self.plan_on(problem, backend.clone());
        }
        let work = problem.dimension().saturating_mul(problem.dimension().min(self.states as u128));
        match if work < LEAST_WORK_FOR_GPU { Backend::Cpu } else { Backend::best() } {
            Backend::Cpu => self.plan_on(problem, Backend::Cpu),
            gpu => self.plan_on(problem, gpu).or_else(|error| match error {
                Error::TooLarge(_) => self.plan_on(problem, Backend::Cpu).map_err(|_| error),
                other => Err(other),
            }),
        }
    }

    fn plan_on<'a>(&self, problem: &'a Problem, backend: Backend) -> Result<Plan<'a>, Error> {
        let vector_range = |states, dimension| {
            let solver = Davidson::new(states);
            [solver.minimum_vectors(dimension), solver.preferred_vectors(dimension)]
        };
        let mut stages = vec![];
        for block in &problem.blocks {
            let (blueprint, memory) = memory::fit(&backend, block, self.memory, self.states, vector_range)?;
            stages.push(Stage { parity: block.parity, blueprint, memory });
        }
        Ok(Plan { problem, solver: self.clone(), backend, stages })
    }
}

impl Plan<'_> {
    /// Where it runs.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// The memory of the parity that needs most.
    pub fn memory(&self) -> MemoryPlan {
        let larger = |a: MemoryPlan, b: MemoryPlan| if b.total_bytes() > a.total_bytes() { b } else { a };
        self.stages.iter().map(|stage| stage.memory).fold(self.stages[0].memory, larger)
    }

    /// Finds the levels, calling `report` after each step.
    pub fn run(&self, report: &mut dyn FnMut(Progress)) -> Result<Solution, Error> {
        let mut solution = Solution { converged: true, ..Solution::default() };
        for stage in &self.stages {
            let job = Solve { plan: self, stage, solution: &mut solution, report };
            self.backend.run(&stage.blueprint, &self.problem.elements, job)?;
        }
        solution.levels.sort_by(|a, b| a.energy.total_cmp(&b.energy));
        solution.levels.truncate(self.solver.states);
        Ok(solution)
    }
}

/// Adds the levels of one parity to a solution.
struct Solve<'a> {
    plan: &'a Plan<'a>,
    stage: &'a Stage,
    solution: &'a mut Solution,
    report: &'a mut dyn FnMut(Progress),
}

impl Job for Solve<'_> {
    type Output = ();

    fn run(self, engine: &impl Engine) -> Result<(), Error> {
        let (Plan { problem, solver, .. }, parity) = (self.plan, self.stage.parity);
        let hamiltonian = Timed::new(engine, &problem.elements)?;
        let j_squared = Timed::new(engine, &Elements::j_squared(problem.interaction().space()))?;
        let nearest_two_j = if problem.two_m() % 2 == 0 { nearest_two_j::<0> } else { nearest_two_j::<1> };
        let mut report = |step: Iteration<'_>| {
            (self.report)(Progress {
                parity,
                iteration: step.number,
                energy: step.values[0],
                residual: step
                    .residuals
                    .iter()
                    .copied()
                    .filter(|residual| residual.is_finite())
                    .fold(0.0, f64::max),
                converged: step.residuals.iter().filter(|&&residual| residual <= solver.tolerance).count(),
                wanted: step.values.len(),
            });
        };
        let pairs = Davidson::new(solver.states)
            .tolerance(solver.tolerance)
            .max_iterations(solver.max_iterations)
            .solve_with_symmetry(
                &hamiltonian,
                &Symmetry::new(&j_squared, nearest_two_j, J_SQUARED_SPREAD),
                &mut engine.vectors(self.stage.memory.vectors)?,
                &mut report,
            )?;

        for ((&energy, &residual), &j_squared) in
            pairs.values.iter().zip(&pairs.residuals).zip(&pairs.symmetry_values)
        {
            self.solution.levels.push(Level {
                energy,
                two_j: nearest_two_j(j_squared),
                j_squared,
                parity,
                residual,
            });
        }
        self.solution.converged &= pairs.converged;
        self.solution.products += pairs.products;
        self.solution.product_time += hamiltonian.spent.get();
        Ok(())
    }
}

/// The even or odd 2J whose J(J + 1) is nearest: 2J + 1 = √(4⟨J²⟩ + 1).
fn nearest_two_j<const ODD: u32>(j_squared: f64) -> u32 {
    2 * (((4.0 * j_squared + 1.0).sqrt() - 1.0 - f64::from(ODD)) / 2.0).round() as u32 + ODD
}
