//! The search of one J within a group.

use super::Stage;
use super::groups::Task;
use super::loaded::Loaded;
use super::search::{Run, Spin};
use crate::Result;
use crate::basis::coupled::CoupledBasis;
use crate::matvec::precondition::Preconditioner;
use crate::states::States;
use crate::states::solution::SearchRecord;
use crate::states::wave_function::WaveFunction;
use deuteron_krylov::{Goal, Guesses, Need, Product, Search};
use std::collections::VecDeque;

/// A few spacings of the lowest levels of one J, in MeV.
const SPACING: f64 = 3.0;

/// The search of one J, with its vectors.
pub(super) struct Member {
    pub spin: usize,
    pub goal: Goal,
    pub search: Search,
    pub states: States<CoupledBasis>,
    pub preconditioner: Box<dyn Preconditioner>,
    /// The products that it is waiting for.
    pub queue: VecDeque<Product>,
    /// Whether any of them so far was in a tandem.
    pub is_rough: bool,
    /// The vectors that wait for the filter, each as its own source and target.
    pub corrections: VecDeque<Product>,
    /// Upper bounds on its lowest eigenvalues.
    pub estimates: Vec<f64>,
    /// How far its guesses are known to be all the eigenstates, if they are settled.
    settled_to: Option<f64>,
    /// Once it has converged.
    pub complete_to: Option<f64>,
}

impl Member {
    /// Its search counts energies from the `origin`.
    pub fn propose(&mut self, origin: f64, ceiling: f64) -> Result<()> {
        let Self { search, states, preconditioner, .. } = self;
        match search.propose(states, ceiling - origin)? {
            Need::Products(products) => self.queue = products.into(),
            Need::Preconditioning(shifts) => {
                for (vector, shift) in shifts {
                    states.block.update(vector, &mut |vector| preconditioner.apply(shift as f32, vector))?;
                    self.corrections.push_back([vector; 2]);
                }
            }
        }
        if let Some(pairs) = search.pairs().filter(|pairs| pairs.converged) {
            let found = pairs.values.len();
            self.complete_to =
                Some(match self.settled_to.filter(|_| self.goal.guesses == Guesses::Settled(found)) {
                    _ if found == states.basis.dimension => f64::INFINITY,
                    // The same eigenvalue may come out a little higher this time.
                    Some(settled_to) => settled_to + self.goal.tolerance.powi(2),
                    None if found == self.goal.count => origin + pairs.values[found - 1],
                    None => ceiling,
                });
        }
        Ok(())
    }

    pub fn record(&self) -> SearchRecord {
        SearchRecord {
            two_j: self.states.basis.two_j,
            parity: self.states.basis.parity(),
            complete_to: self.complete_to,
        }
    }
}

impl Run<'_> {
    /// Keeps the best vectors of a search that lacks room. The next has more, and resumes from these.
    pub fn set_aside(&mut self, mut member: Member) -> Result<()> {
        let count = member.search.pause(&mut member.states)?;
        let basis = member.states.basis.clone();
        let record = Some(SearchRecord { complete_to: None, ..member.record() });
        let spin = &mut self.spins[member.spin];
        *spin = Spin { record, needs_room: true, ..Spin::default() };
        for state in 0..count {
            let precision = self.plan.solver.precision;
            spin.waves.push(WaveFunction::copied(
                &basis,
                &mut member.states,
                [state, 0],
                precision,
                &self.storage,
            )?);
        }
        Ok(())
    }

    pub fn member(
        &self,
        stage: &Stage,
        loaded: &Loaded<'_>,
        task: &Task,
        mut states: States<CoupledBasis>,
        has_ceiling: bool,
    ) -> Result<Member> {
        let plan = self.plan;
        let basis = &plan.spins[task.spin];
        let spin = &self.spins[task.spin];
        let record = spin.record.filter(|_| spin.count == 0);
        let settled_to = record.and_then(|record| record.complete_to);
        let mut goal = task.goal();
        goal.has_ceiling = has_ceiling;
        goal.tolerance = plan.tolerance();
        goal.spacing = SPACING;
        goal.max_iterations = plan.solver.max_iterations;
        goal.seed = u64::from(basis.two_j) + ((spin.count as u64) << 16);
        goal.spare = plan.requests[self.request_of(task.spin)].spare(task.count, basis.dimension);
        let guesses = spin.waves.len().min(task.count);
        goal.guesses = match record {
            Some(_) if settled_to.is_some() => Guesses::Settled(guesses),
            Some(_) => Guesses::Resumed(spin.waves.len().min(task.count + goal.spare)),
            None => Guesses::Unchecked(guesses),
        };
        for (index, wave) in spin.waves[..goal.guesses.count()].iter().enumerate() {
            wave.vector.load_into(&mut states, index)?;
        }
        Ok(Member {
            spin: task.spin,
            goal,
            search: Search::new(goal, &states)?,
            states,
            preconditioner: plan.backend.preconditioner(basis, &loaded.centroids, stage.manner.precision)?,
            queue: VecDeque::new(),
            is_rough: false,
            corrections: VecDeque::new(),
            estimates: vec![],
            settled_to: settled_to.filter(|_| guesses == spin.waves.len()),
            complete_to: None,
        })
    }
}
