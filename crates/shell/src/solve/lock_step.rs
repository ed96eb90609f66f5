//! The searches of several J side by side. Each step of products serves every one that still needs any.

use super::Stage;
use super::groups::Task;
use super::loaded::Loaded;
use super::member::Member;
use super::search::{Run, ceiling_of};
use crate::files::stored::{Live, Source, write_checkpoint};
use crate::matvec::lawson::LawsonFilter;
use crate::states::memory::Placement;
use crate::states::solution::RunRecord;
use crate::{Error, Event, Progress, Result, SpinProgress};
use deuteron_support::Due;
use std::collections::VecDeque;
use std::time::Instant;

/// Asks every idle search for its next products, and preconditions what it needs for that.
fn propose(
    loaded: &Loaded<'_>,
    filter: Option<&LawsonFilter>,
    members: &mut [Member],
    ceiling: f64,
) -> Result<()> {
    let is_idle = |member: &Member| member.queue.is_empty() && member.search.pairs().is_none();
    while members.iter().any(is_idle) {
        for member in members.iter_mut().filter(|member| is_idle(member)) {
            member.propose(loaded.origin, ceiling)?;
        }
        if let Some(filter) = filter {
            let queues = members.iter_mut().map(|member| (&mut member.states, &mut member.corrections));
            loaded.products.drain(filter, &mut Vec::from_iter(queues))?;
        }
        members.iter_mut().for_each(|member| member.corrections.clear());
    }
    Ok(())
}

impl Run<'_> {
    /// Runs the searches of a group to their ends, and keeps what they find.
    pub fn search_group(
        &mut self,
        stage: &Stage,
        loaded: &Loaded<'_>,
        group: &[(Task, Placement)],
    ) -> Result<()> {
        let request = self.request_of(group[0].0.spin);
        let spins = self.plan.requests[request].spins.clone();
        let is_shared = spins.len() > 1;
        let mut ceiling = if is_shared { self.ceiling(request) } else { f64::INFINITY };
        let others = spins.filter(|&spin| group.iter().all(|(task, _)| task.spin != spin));
        let rivals: Vec<f64> = others.flat_map(|spin| &self.spins[spin].found).map(|state| state.0).collect();
        let has_ceiling = is_shared && (group.len() > 1 || ceiling.is_finite());
        let plan = self.plan;
        let allocate = |(task, placement): &(Task, Placement)| {
            placement.allocate(&plan.backend, &plan.spins[task.spin], &plan.solver.scratch)
        };
        let mut sets = group.iter().map(allocate).collect::<Result<Vec<_>>>()?;
        let preconditioned = sets.iter_mut().zip(group).filter(|(_, (task, _))| task.is_preconditioned());
        let filter = match preconditioned.max_by_key(|(states, _)| states.basis.dimension) {
            Some((states, _)) => loaded.filter(plan, stage, states)?,
            None => None,
        };
        let members = group
            .iter()
            .zip(sets)
            .map(|((task, _), states)| self.member(stage, loaded, task, states, has_ceiling));
        let mut members = members.collect::<Result<Vec<_>>>()?;

        for step in 0.. {
            // A checkpoint waits until no search is in the middle of a block.
            let due = self.schedule.due(&self.plan.solver.ranks)?;
            let is_draining = due == Due::Checkpoint && members.iter().any(|member| !member.queue.is_empty());
            if due == Due::Stop {
                self.save(&mut members)?;
                return Err(Error::Stopped { checkpoint: self.schedule.path().map(ToOwned::to_owned) });
            }
            if due == Due::Checkpoint && !is_draining && step > 0 {
                let event =
                    self.save(&mut members).map_or_else(Event::CheckpointFailed, |()| Event::CheckpointSaved);
                (self.report)(event);
                self.schedule.begin_interval();
            }

            if is_shared {
                let estimates = members.iter().flat_map(|member| &member.estimates);
                ceiling = ceiling.min(ceiling_of(estimates.chain(&rivals).copied(), self.sought[request]));
            }
            // The filter's passes are shared only if the searches keep in step.
            let is_in_step = filter.is_none()
                || members
                    .iter()
                    .all(|member| member.queue.is_empty() || member.search.needs_exact_products());
            if !is_draining && is_in_step {
                // The state that sets the ceiling must stay below it, however it is rounded.
                propose(loaded, filter.as_ref(), &mut members, ceiling + plan.tolerance())?;
            }
            if members.iter().all(|member| member.queue.is_empty()) {
                break;
            }
            self.multiply(loaded, &mut members)?;
            let progress = self.progress(&members, step, ceiling);
            (self.report)(Event::Step(progress));
        }
        for member in
            members.extract_if(.., |member| member.search.pairs().is_some_and(|pairs| pairs.lacks_vectors))
        {
            self.set_aside(member)?;
        }
        self.label(loaded, members)
    }

    /// A tandem, if it can be filled. The products that must be exact wait for the others, so that they can be shared.
    fn multiply(&mut self, loaded: &Loaded<'_>, members: &mut [Member]) -> Result<()> {
        let products = &loaded.products;
        let lengths = Vec::from_iter(members.iter().map(|member| member.queue.len()));
        let flexible = members.iter_mut().filter(|member| !member.search.needs_exact_products());
        let mut queues = Vec::from_iter(flexible.map(|member| (&mut member.states, &mut member.queue)));
        let least = if self.plan.backend.prefers_single() { 1 } else { 2 };
        let tandem =
            if products.backlog(&queues).iter().sum::<usize>() >= least { loaded.tandem()? } else { None };
        let operator = tandem.map_or_else(|| loaded.exact(), Ok)?;

        let start = Instant::now();
        self.record.products += if tandem.is_some() {
            products.serve(operator, &mut queues)?
        } else {
            let mut jobs = Vec::from_iter(
                members.iter_mut().map(|member| VecDeque::from_iter(member.queue.pop_front())),
            );
            let queues = members.iter_mut().map(|member| &mut member.states).zip(&mut jobs);
            products.drain(operator, &mut Vec::from_iter(queues))?
        };
        self.record.product_time += start.elapsed();
        for (member, _) in
            members.iter_mut().zip(lengths).filter(|(member, before)| member.queue.len() < *before)
        {
            member.is_rough |= tandem.is_some();
            if member.queue.is_empty() {
                member.search.absorb(&mut member.states, std::mem::take(&mut member.is_rough))?;
                let values = member.search.estimates().0.iter().map(|value| loaded.origin + value);
                member.estimates.splice(..values.len().min(member.estimates.len()), values);
            }
        }
        Ok(())
    }

    fn progress(&self, members: &[Member], iteration: usize, ceiling: f64) -> Progress {
        let mut progress = Progress {
            parity: members[0].states.basis.parity(),
            spins: vec![],
            iteration,
            energy: members
                .iter()
                .filter_map(|member| member.estimates.first().copied())
                .fold(f64::INFINITY, f64::min),
            residual: 0.0,
            converged: 0,
            wanted: 0,
        };
        for Member { goal, search, states, estimates, .. } in members {
            let wanted = if goal.has_ceiling {
                estimates.partition_point(|&value| value <= ceiling).min(goal.count)
            } else {
                goal.count
            };
            let residuals =
                search.estimates().1.iter().copied().take(wanted).filter(|residual| residual.is_finite());
            let converged = residuals.clone().filter(|&residual| residual <= goal.tolerance).count();
            progress.residual = residuals.fold(progress.residual, f64::max);
            progress.converged += converged;
            progress.wanted += wanted;
            progress.spins.push(SpinProgress { two_j: states.basis.two_j, converged, wanted });
        }
        progress
    }

    /// Writes the best vectors of these members, and those of every other spin.
    pub fn save(&self, members: &mut [Member]) -> Result<()> {
        let Some(path) = self.schedule.path() else { return Ok(()) };
        let mut searches: Vec<_> = self.spins.iter().map(|spin| spin.record).collect();
        let mut is_live = vec![false; self.spins.len()];
        let mut live = vec![];
        for member in members {
            let count = member.search.pause(&mut member.states)?;
            // Until a search has taken in its guesses, those are the best vectors.
            if count >= member.goal.guesses.count().min(member.goal.count) || member.search.pairs().is_some()
            {
                is_live[member.spin] = true;
                searches[member.spin] = Some(member.record());
                live.push(Live { basis: member.states.basis.clone(), vectors: &mut member.states, count });
            }
        }
        let resting = self.spins.iter().zip(is_live).filter(|(_, is_live)| !is_live);
        let source = Source { waves: resting.flat_map(|(spin, _)| &spin.waves).collect(), live };
        let record = RunRecord { searches: searches.into_iter().flatten().collect(), ..self.record.clone() };
        write_checkpoint(path, &self.plan.problem, &record, &self.plan.solver.ranks, source)
    }
}
