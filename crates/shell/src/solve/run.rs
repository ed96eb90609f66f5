//! From a plan to its solution: the search, and then the observables.

use super::groups::first_count;
use super::products::Tables;
use super::search::Run;
use super::{Plan, Solver};
use crate::files::stored::description_bytes;
use crate::states::solution::RunRecord;
use crate::{Analyzer, Backend, Error, Event, Levels, MemoryPlan, Problem, Solution};
use deuteron_krylov::Storage;
use deuteron_runtime::Device;

impl Plan {
    /// Where it runs.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// What it solves, with any settings that a resumed run has supplied.
    pub fn problem(&self) -> &Problem {
        &self.problem
    }

    /// How many levels it looks for.
    pub fn states(&self) -> usize {
        self.requests.iter().map(|request| request.levels).fold(0, usize::saturating_add)
    }

    /// Those of each J and parity, unless it looks for the lowest of all.
    pub fn levels(&self) -> Option<&Levels> {
        self.solver.levels.as_ref()
    }

    /// The bound on each residual, in MeV.
    pub fn tolerance(&self) -> f64 {
        self.solver.residual_bound()
    }

    /// The memory of the parity that needs most.
    pub fn memory(&self) -> MemoryPlan {
        let larger = |a: MemoryPlan, b: MemoryPlan| if b.device_bytes > a.device_bytes { b } else { a };
        self.stages.iter().map(|stage| stage.memory).fold(self.stages[0].memory, larger)
    }

    /// The most bytes that its stored result takes.
    pub fn result_bytes(&self) -> u128 {
        let whole = self
            .problem
            .dimensions()
            .map(|(_, dimension)| dimension)
            .max()
            .filter(|_| self.solver.stores_m_scheme);
        self.file_bytes(self.requests.iter().map(|request| {
            let dimensions = self.spins[request.spins.clone()].iter().map(|spin| spin.dimension);
            (
                request.levels.min(dimensions.clone().sum()),
                whole.unwrap_or(dimensions.max().unwrap_or(0) as u128),
            )
        }))
    }

    /// About the most bytes that a checkpoint takes. It has some vectors of every J that is searched.
    pub fn checkpoint_bytes(&self) -> u128 {
        self.file_bytes(self.requests.iter().flat_map(|request| {
            let count = first_count(request.levels, request.spins.len() > 2);
            self.spins[request.spins.clone()].iter().map(move |spin| {
                (count.min(spin.dimension) + request.spare(count, spin.dimension), spin.dimension as u128)
            })
        }))
    }

    /// For sets of so many vectors of such a length.
    fn file_bytes(&self, sets: impl Iterator<Item = (usize, u128)>) -> u128 {
        let (vectors, numbers) =
            sets.fold((0, 0), |sums, (count, length)| (sums.0 + count, sums.1 + count as u128 * length));
        let bases =
            self.stages.iter().map(|stage| (&*stage.matvec.basis, &*self.spins[stage.spins.start].space));
        numbers * self.solver.precision.bytes() as u128
            + description_bytes(&self.problem, bases, vectors, self.solver.stores_m_scheme)
    }

    /// Finds the levels and their observables, telling `report` how it goes.
    pub fn run(&self, mut report: impl FnMut(Event)) -> Result<Solution, Error> {
        self.run_on(&[], &mut report)
    }

    pub(super) fn run_on(&self, kept: &[Tables], report: &mut dyn FnMut(Event)) -> Result<Solution, Error> {
        let Solver { scratch, schedule, ranks, .. } = &self.solver;
        let spare = self.stages.iter().map(|stage| stage.storage_bytes).max().unwrap_or(0);
        let storage = Storage::new(spare, scratch);
        let record = RunRecord {
            states: self.states(),
            levels: self.solver.levels.clone(),
            precision: self.solver.precision,
            tolerance: self.tolerance(),
            device: self.backend.device_name().to_string(),
            converged: true,
            keeps_spurious: self.solver.keeps_spurious == Some(true),
            stores_m_scheme: self.solver.stores_m_scheme,
            ..RunRecord::default()
        };
        let spins = self.beginning(&storage)?;
        let sought = self.requests.iter().map(|request| request.levels).collect();
        let mut run = Run { plan: self, report, storage, record, schedule: schedule.clone(), spins, sought };
        run.schedule.begin_interval();

        let outcome = match run.search(kept) {
            Err(stopped @ Error::Stopped { .. }) => return Err(stopped),
            searched => searched.and_then(|()| self.conclude(&mut run, spare)),
        };
        let Err(error) = &outcome else { return outcome };
        // What has been found need not be sought again. But after most failures, other ranks could be anywhere.
        let are_in_step =
            ranks.count() == 1 || matches!(error, Error::Stopped { .. } | Error::AllSpurious { .. });
        let has_progress = run.spins.iter().any(|spin| spin.needs_room || !spin.found.is_empty());
        if let Some(path) = schedule.path().filter(|_| are_in_step && has_progress) {
            let saved = run.save(&mut []);
            if matches!(error, Error::Stopped { .. }) {
                return saved.and(Err(Error::Stopped { checkpoint: Some(path.to_owned()) }));
            }
            (run.report)(saved.map_or_else(Event::CheckpointFailed, |()| Event::CheckpointSaved));
        }
        outcome
    }

    /// Chooses the levels, and gives them their moments. The run's storage had `spare` bytes at first.
    fn conclude(&self, run: &mut Run<'_>, spare: u64) -> Result<Solution, Error> {
        let chosen = run.choose();
        let levels = chosen.iter().map(|&state| run.state(state).1.clone()).collect();
        let waves = chosen.iter().map(|&[spin, index]| run.spins[spin].waves[index].clone()).collect();
        let mut solution = Solution { problem: self.problem.clone(), levels, waves, run: run.record.clone() };
        if solution.levels.is_empty() {
            return Err(Error::AllSpurious { found: solution.run.spurious });
        }
        if self.solver.moments {
            (run.report)(Event::Observables);
            let analyzer =
                self.analyzer(spare - run.storage.memory_left()).stop_flag(run.schedule.stop.clone());
            analyzer.describe_levels(&mut solution)?;
        }
        Ok(solution)
    }

    /// For the moments, in what a budget leaves beside the bytes that the states hold.
    fn analyzer(&self, held: u64) -> Analyzer {
        let analyzer = Analyzer::new().device(&self.device).scratch(&self.solver.scratch);
        match (self.solver.memory, &self.backend) {
            (Some(budget), Backend::Cpu) => analyzer.memory(budget.saturating_sub(held)),
            (Some(budget), _) => analyzer.memory(budget),
            (None, _) => analyzer,
        }
    }
}
