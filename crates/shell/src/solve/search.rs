//! Which J must be searched, and for how many states, until every request has its levels.
//!
//! Where several J share a request, each looks only for its states below a ceiling: the last wanted eigenvalue among
//! those of all, as far as they are known. Ritz values are upper bounds, so the ceiling only falls.

use super::groups::{Task, first_count, next_group};
use super::loaded::Loaded;
use super::products::Tables;
use super::{Plan, Request, Stage};
use crate::basis::Shared;
use crate::states::memory::Room;
use crate::states::solution::{RunRecord, SearchRecord};
use crate::states::wave_function::WaveFunction;
use crate::{Event, Level, MemoryPlan, Result, Shortage};
use deuteron_krylov::Storage;
use deuteron_support::Schedule;

/// The search gives up after so many eigenstates for each level wanted, or this many if that is more.
const MOST_STATES_PER_LEVEL: usize = 8;
const MOST_STATES: usize = 64;

/// How far one J and parity has got.
#[derive(Default)]
pub(super) struct Spin {
    /// Its best vectors: guesses, or what has been found.
    pub waves: Vec<WaveFunction>,
    /// Unless they are a start.
    pub record: Option<SearchRecord>,
    /// The most states that its last search looked for, and 0 before the first.
    pub count: usize,
    /// Whether a search of it has ended for lack of vectors.
    pub needs_room: bool,
    /// What that search found: each eigenvalue, with any Lawson term, and its level.
    pub found: Vec<(f64, Level)>,
}

/// A run on its way.
pub(super) struct Run<'a> {
    pub plan: &'a Plan,
    pub report: &'a mut dyn FnMut(Event),
    pub storage: Storage,
    pub record: RunRecord,
    pub schedule: Schedule,
    /// For each spin of the plan.
    pub spins: Vec<Spin>,
    /// For each request, the eigenstates that are sought. They are more than its levels where some are spurious.
    pub sought: Vec<usize>,
}

/// The `count`-th lowest, or infinity if there are fewer.
pub(super) fn ceiling_of(values: impl Iterator<Item = f64>, count: usize) -> f64 {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    values.get(count - 1).copied().unwrap_or(f64::INFINITY)
}

impl Run<'_> {
    pub fn request_of(&self, spin: usize) -> usize {
        self.plan.requests.partition_point(|request| request.spins.end <= spin)
    }

    /// Each state that has been found for a request, as its spin and its index there, by eigenvalue.
    fn lowest(&self, request: usize) -> Vec<[usize; 2]> {
        let spins = self.plan.requests[request].spins.clone();
        let mut states: Vec<_> = spins
            .flat_map(|spin| (0..self.spins[spin].found.len()).map(move |index| [spin, index]))
            .collect();
        states.sort_by(|&a, &b| self.state(a).0.total_cmp(&self.state(b).0));
        states.truncate(self.sought[request]);
        states
    }

    pub fn state(&self, [spin, index]: [usize; 2]) -> &(f64, Level) {
        &self.spins[spin].found[index]
    }

    pub fn ceiling(&self, request: usize) -> f64 {
        let spins = &self.spins[self.plan.requests[request].spins.clone()];
        ceiling_of(spins.iter().flat_map(|spin| &spin.found).map(|state| state.0), self.sought[request])
    }

    /// The searches of a stage that are still due. If memory `is_short`, those under a known ceiling start smaller.
    fn tasks(&self, stage: &Stage, is_short: bool) -> Vec<Task> {
        let task = |spin: usize| {
            let Spin { waves, record, count, needs_room, found } = &self.spins[spin];
            let request = self.request_of(spin);
            let sought = self.sought[request];
            let ceiling = self.ceiling(request);
            let complete_to = record.and_then(|record| record.complete_to);
            if *count > 0 && complete_to.is_none_or(|complete_to| complete_to >= ceiling) {
                return None;
            }
            let is_shared = self.plan.requests[request].spins.len() > 1 && stage.spins.len() > 1;
            let mut first = first_count(sought, is_shared);
            if is_shared && is_short && ceiling.is_finite() {
                first = first / 3 + 1;
            }
            let least = match *count {
                0 => waves.len(),
                count if count == found.len() => 2 * count + 1,
                count => count,
            };
            let mut task =
                Task::new(spin, &self.plan.spins[spin], first.max(least).min(sought), stage.manner);
            task.may_be_scarce = !needs_room;
            Some(task)
        };
        stage.spins.clone().filter_map(task).collect()
    }

    /// A stage without `kept` tables builds its own, and frees them before the next.
    pub fn search(&mut self, kept: &[Tables]) -> Result<()> {
        let plan = self.plan;
        loop {
            let due: Vec<usize> = (0..plan.stages.len())
                .filter(|&stage| !self.tasks(&plan.stages[stage], false).is_empty())
                .collect();
            if due.is_empty() && !self.seek_more() {
                return Ok(());
            }
            for stage in due {
                match kept.get(stage) {
                    Some(tables) => self.search_stage(&plan.stages[stage], tables)?,
                    None => {
                        self.search_stage(&plan.stages[stage], &Tables::new(plan, &plan.stages[stage])?)?
                    }
                }
            }
        }
    }

    fn search_stage(&mut self, stage: &Stage, tables: &Tables) -> Result<()> {
        let plan = self.plan;
        let loaded = Loaded::new(plan, stage, tables)?;
        loop {
            let mut tasks = self.tasks(stage, stage.memory.groups > 1);
            // Every first search lowers the ceiling, and so may spare a second one.
            if tasks.iter().any(|task| self.spins[task.spin].count == 0) {
                tasks.retain(|task| self.spins[task.spin].count == 0);
            }
            let Some(largest) = tasks
                .iter()
                .map(Task::least)
                .max_by_key(|demand| demand.vectors.saturating_mul(demand.length))
            else {
                if plan.stages.len() > 1 || !self.seek_more() {
                    return Ok(());
                }
                continue;
            };
            // A search may need more vectors than the plan foresaw. The disk is then better than to lose the run.
            let Some(group) = next_group(&mut tasks, Room { allows_disk: true, ..stage.room }) else {
                let MemoryPlan { other_bytes, available_bytes, .. } = stage.memory;
                let dimension = stage.matvec.basis.dimension() as u128;
                let shortage = Shortage::new(
                    plan.backend.device_name(),
                    dimension,
                    largest.vectors,
                    largest.vector_bytes().into(),
                    available_bytes,
                );
                return Err(Shortage { other_bytes: Some(other_bytes.into()), ..shortage }.into());
            };
            for (_, placement) in &group {
                placement.check_disk(&plan.solver.ranks, &plan.solver.scratch, 0)?;
            }
            self.search_group(stage, &loaded, &group)?;
        }
    }

    fn counts(&self, state: [usize; 2]) -> bool {
        self.record.keeps_spurious || !self.state(state).1.spurious
    }

    /// Raises the states that are sought wherever spurious ones have taken the places of levels. Says whether it did.
    fn seek_more(&mut self) -> bool {
        let mut has_grown = false;
        for (request, Request { levels, .. }) in self.plan.requests.iter().enumerate() {
            let lowest = self.lowest(request);
            let spurious = lowest.iter().filter(|&&state| !self.counts(state)).count();
            let most = levels.saturating_mul(MOST_STATES_PER_LEVEL).max(MOST_STATES);
            // A vector that has not converged says nothing of the state that it would become.
            if self.record.converged
                && lowest.len() == self.sought[request]
                && lowest.len() < most.min(levels.saturating_add(spurious))
            {
                // The states beyond those wanted at least double, so this is seldom repeated.
                self.sought[request] = most.min(levels + 2 * spurious);
                has_grown = true;
            }
        }
        has_grown
    }

    /// The states of the solution, by eigenvalue. It counts the spurious ones below them, and notes for which spins
    /// they are still all the lowest.
    pub fn choose(&mut self) -> Vec<[usize; 2]> {
        let mut chosen = vec![];
        for (request, Request { levels, .. }) in self.plan.requests.iter().enumerate() {
            let mut lowest = self.lowest(request);
            if self.record.converged {
                let counted = lowest.iter().enumerate().filter(|(_, state)| self.counts(**state));
                lowest.truncate(counted.map(|(place, _)| place + 1).nth(levels - 1).unwrap_or(usize::MAX));
                self.record.spurious += lowest.iter().filter(|&&state| !self.counts(state)).count();
                lowest.retain(|&state| self.counts(state));
            } else {
                lowest.sort_by_key(|&state| !self.counts(state));
                lowest.truncate(*levels);
            }
            chosen.extend(lowest);
        }
        let mut kept = vec![vec![]; self.spins.len()];
        chosen.iter().for_each(|&[spin, index]| kept[spin].push(index));
        self.record.searches.clear();
        for (Spin { record, found, .. }, kept) in self.spins.iter().zip(kept) {
            if let Some(mut record) = record.filter(|_| kept.iter().all(|&index| index < kept.len())) {
                let first_dropped = found.get(kept.len()).map_or(f64::INFINITY, |state| state.0.next_down());
                record.complete_to = record.complete_to.map(|complete_to| complete_to.min(first_dropped));
                self.record.searches.push(record);
            }
        }
        chosen.sort_by(|&a, &b| self.state(a).0.total_cmp(&self.state(b).0));
        chosen
    }
}

#[cfg(test)]
mod tests {
    use crate::{Device, DeviceName, Problem, Result, Schematic, Solver};

    #[test]
    fn a_search_that_outgrows_its_plan_goes_to_disk_without_a_budget() -> Result<()> {
        let nucleus = "Mg24".parse()?;
        let problem =
            Problem::builder(nucleus, Schematic::SurfaceDelta.for_nucleus(nucleus)?).two_j(4).build()?;
        let mut plan = Solver::new().states(3).device(&Device::open(DeviceName::Cpu)?).plan(&problem)?;
        let expected = plan.run(|_| {})?;
        // The fewest vectors are twelve.
        plan.stages[0].room.device = 11 * plan.memory().vector_bytes;
        for (found, expected) in plan.run(|_| {})?.levels().iter().zip(expected.levels()) {
            assert!((found.energy - expected.energy).abs() < 1e-6, "{found:?}, not {expected:?}");
        }
        Ok(())
    }
}
