//! From a problem to a plan: the device, the J and the basis of the products.

use super::groups::{Manner, Task, first_count};
use super::loaded::LEAST_TANDEM_TOLERANCE;
use super::{Plan, Request, Solver, Start, default_tolerance};
use crate::basis::agreement::check_same;
use crate::basis::coupled::{CoupledBasis, CoupledSpace};
use crate::basis::{BasisSpec, Shared, VectorLayout, signature_of};
use crate::files::stored::Stored;
use crate::matvec::coupling::CouplingPlan;
use crate::matvec::plan::MatvecPlan;
use crate::problem::Block;
use crate::states::memory::Room;
use crate::{Backend, Doubled, Error, Parity, Problem, Result};
use deuteron_runtime::Ranks;
use std::sync::Arc;

/// A smaller basis is solved before folding would pay.
const LEAST_FOLDED_DIMENSION: u128 = 20_000;

/// Twice each J of one parity with its count of levels, or else every J that the problem allows.
pub(super) type Wanted = Option<Vec<(u32, usize)>>;

/// The bases of one parity, before their memory is known.
pub(super) struct Bases {
    pub matvec: Arc<MatvecPlan>,
    pub spins: Vec<Arc<CoupledBasis>>,
    /// The levels that are wanted of each, alone or together with the others.
    pub levels: Vec<usize>,
}

impl Bases {
    /// The two M-scheme vectors and the tables of the change of basis.
    pub fn work_bytes(&self) -> u64 {
        let basis = &self.matvec.basis;
        (2 * CouplingPlan::most_room(basis) * self.matvec.precision.bytes()) as u64
            + CouplingPlan::bytes(basis, &self.spins[0].space, &self.spins)
    }
}

impl Solver {
    pub(super) fn residual_bound(&self) -> f64 {
        self.tolerance.unwrap_or(default_tolerance(self.precision))
    }

    pub(super) fn check(&self, problem: &Problem) -> Result<()> {
        if self.states == 0 {
            return Err(Error::invalid("states", "the number of states must be at least 1"));
        }
        if let Some(tolerance) =
            self.tolerance.filter(|&tolerance| !(tolerance > 0.0 && tolerance.is_finite()))
        {
            return Err(Error::invalid(
                "tolerance",
                format!("the tolerance must be a positive number, not {tolerance}"),
            ));
        }
        if matches!(&self.start, Start::Solution(start) if !problem.can_start_from(start.problem())) {
            return Err(Error::mismatch(
                "a run can start only from a result with the same nucleus and model space, or both with no core",
            ));
        }
        let Some(levels) = &self.levels else { return Ok(()) };
        if self.has_states || problem.two_j().is_some() {
            return Err(Error::invalid(
                "levels",
                "--levels names each J and its count, so leave out --states and --j",
            ));
        }
        let two_m = problem.two_m().unsigned_abs();
        for (two_j, parity, _) in levels.each(&Vec::from_iter(problem.dimensions().map(|(parity, _)| parity)))
        {
            let reason = if two_j % 2 != two_m % 2 {
                format!(
                    "{} has {} J",
                    problem.nucleus(),
                    if two_m.is_multiple_of(2) { "whole" } else { "half-integer" }
                )
            } else if two_j < two_m {
                format!("M is {}", Doubled(problem.two_m()))
            } else if problem.settings.parity.is_some_and(|only| only != parity) {
                "only the other parity is solved".to_owned()
            } else {
                continue;
            };
            return Err(Error::invalid(
                "levels",
                format!("there is no level {}{parity}: {reason}", Doubled(two_j as i32)),
            ));
        }
        Ok(())
    }

    /// Chooses the device and the number of vectors, or refuses a problem that cannot fit.
    pub fn plan(&self, problem: &Problem) -> Result<Plan> {
        let Start::Checkpoint(path) = &self.start else { return self.plan_settled(problem) };
        let stored = Stored::open(path, &self.ranks)?;
        let problem = problem.rebuild().resuming(&stored.problem).build()?;
        stored.check_problem(&problem)?;
        self.resuming(&stored).plan_settled(&problem)
    }

    fn plan_settled(&self, problem: &Problem) -> Result<Plan> {
        self.check(problem)?;
        problem.check_hamiltonian()?;
        if let Some(backend) = &self.backend {
            return self.plan_on(problem, backend.clone());
        }
        let most = self
            .levels
            .as_ref()
            .and_then(|levels| levels.each(&[Parity::Positive]).iter().map(|entry| entry.2).max());
        let states = problem.eigenstates().min(most.unwrap_or(self.states) as u128);
        let work = problem.dimension().saturating_mul(states);
        let is_all_double = self.residual_bound() < LEAST_TANDEM_TOLERANCE;
        match if is_all_double { Backend::for_double_work(work) } else { Backend::for_work(work) } {
            Backend::Cpu => self.plan_on(problem, Backend::Cpu),
            gpu => self.plan_on(problem, gpu).or_else(|error| match error {
                Error::TooLarge(_) => self.plan_on(problem, Backend::Cpu).map_err(|_| error),
                other => Err(other),
            }),
        }
    }

    pub(super) fn wanted(&self, problem: &Problem, block: &Block) -> Result<Wanted> {
        let Some(levels) = &self.levels else {
            return Ok(problem.two_j().map(|two_j| vec![(two_j, self.states)]));
        };
        let mut wanted = vec![];
        let states_from = |two_j: u32| block.spec.at_two_m(two_j as i32).dimension();
        for (two_j, _, count) in
            levels.each(&[block.parity]).into_iter().filter(|entry| entry.1 == block.parity)
        {
            match states_from(two_j)? {
                0 => break,
                states if states > states_from(two_j + 2)? => wanted.push((two_j, count)),
                _ => {}
            }
        }
        Ok(Some(wanted))
    }

    /// The cheapest M-scheme basis that holds these J: that with M at the lowest, or the folded one of M = 0, where
    /// each signature takes half a product.
    pub(super) fn product_basis(
        &self,
        block: &Block,
        wanted: &Wanted,
        ranks: &Ranks,
    ) -> Result<(BasisSpec, VectorLayout)> {
        let lowest =
            wanted.as_ref().map_or(i32::from(block.spec.total.two_m).unsigned_abs(), |wanted| wanted[0].0);
        let spec = block.spec.at_two_m(lowest as i32);
        let is_mixed = wanted
            .as_ref()
            .is_none_or(|wanted| wanted.iter().any(|entry| signature_of(entry.0) != signature_of(lowest)));
        let whole = if lowest.is_multiple_of(2) { spec.at_two_m(0).dimension().unwrap_or(0) } else { 0 };
        let folds =
            whole >= LEAST_FOLDED_DIMENSION && whole / if is_mixed { 1 } else { 2 } <= spec.dimension()?;
        Ok((if folds { spec.at_two_m(0) } else { spec }, VectorLayout::new(folds, ranks)))
    }

    pub(super) fn bases(&self, problem: &Problem, matvec: Arc<MatvecPlan>, wanted: &Wanted) -> Result<Bases> {
        let space = CoupledSpace::new(&matvec.basis.spec, matvec.basis.shape, matvec.basis.ranks())?;
        let every = || {
            let spins = space.spins().into_iter().filter(|&two_j| two_j >= problem.two_m().unsigned_abs());
            spins.map(|two_j| (two_j, self.states)).collect()
        };
        let (spins, levels) = wanted
            .clone()
            .unwrap_or_else(every)
            .into_iter()
            .map(|(two_j, levels)| (CoupledBasis::new(&space, two_j), levels))
            .unzip();
        Ok(Bases { matvec, spins, levels })
    }

    /// The first search of each J.
    pub(super) fn first_tasks(&self, bases: &Bases, manner: Manner) -> Vec<Task> {
        let is_shared = self.levels.is_none() && bases.spins.len() > 1;
        let task = |(spin, (basis, &levels)): (usize, (&Arc<CoupledBasis>, &usize))| {
            Task::new(spin, basis, first_count(levels, is_shared), manner)
        };
        bases.spins.iter().zip(&bases.levels).enumerate().map(task).collect()
    }

    fn plan_on(&self, problem: &Problem, backend: Backend) -> Result<Plan> {
        check_same(&self.ranks, "its problem, its interaction, its settings or its kind of device", || {
            let search =
                (self.states, &self.levels, self.tolerance, self.precision, self.max_iterations, self.memory);
            let output = (self.moments, self.keeps_spurious, self.stores_m_scheme);
            let kinds = (std::mem::discriminant(&backend), std::mem::discriminant(&self.start));
            (
                format!("{} {:?} {search:?} {output:?}", problem.nucleus(), problem.settings),
                problem.interaction().identity(),
                kinds,
            )
        })?;
        let backend = backend.portable(self.is_portable, &self.ranks)?;
        if let Some(device) = backend.gpu() {
            device.compiler()?;
        }
        let room = Room::measure(&backend, &self.ranks, self.memory)?;
        if self.stores_m_scheme {
            // A state is expanded in main memory, with two work vectors.
            let dimension = problem.dimensions().map(|(_, dimension)| dimension).max().unwrap_or(0);
            let vector = dimension.saturating_mul(8).div_ceil(self.ranks.count() as u128);
            let free = Backend::Cpu.share_of_memory(&self.ranks)?;
            if vector.saturating_mul(3) > free.into() {
                let reason =
                    "main memory cannot hold the three whole vectors that --m-scheme takes: leave it out";
                return Err(Error::past_limit(reason));
            }
        }
        let mut plan = Plan {
            problem: problem.clone(),
            solver: self.clone(),
            device: backend.device()?,
            backend,
            stages: vec![],
            spins: vec![],
            requests: vec![],
        };
        for block in &problem.blocks {
            let wanted = self.wanted(problem, block)?;
            if wanted.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let (bases, mut stage) = self.fit(&plan, block, &wanted, room)?;
            stage.spins = plan.spins.len()..plan.spins.len() + bases.spins.len();
            let requests = stage.spins.clone().zip(bases.levels);
            plan.requests.extend(requests.map(|(spin, levels)| Request { spins: spin..spin + 1, levels }));
            plan.spins.extend(bases.spins);
            plan.stages.push(stage);
        }
        match &self.levels {
            Some(levels) if plan.spins.is_empty() => {
                return Err(Error::no_states(format!(
                    "{} has none of the levels {levels} in this basis",
                    problem.nucleus()
                )));
            }
            Some(_) => {}
            None => plan.requests = vec![Request { spins: 0..plan.spins.len(), levels: self.states }],
        }
        Ok(plan)
    }
}
