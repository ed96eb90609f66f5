//! A scalar operator on coupled vectors of every J, by one M-scheme product.

use super::{Plan, Stage};
use crate::Result;
use crate::basis::coupled::CoupledBasis;
use crate::basis::{EVEN_J, ODD_J, Shared, signature_of};
use crate::matvec::coupling::{Coupling, Mixture, Window};
use crate::matvec::engine::{Engine, Scalar};
use crate::matvec::numbers::Scope;
use crate::matvec::precondition::Preconditioner;
use crate::states::{States, WorkVectors};
use deuteron_krylov::{self as krylov, Product, Vectors};
use rustc_hash::FxHashMap;
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::Arc;

/// The same few mixtures come again and again.
const MOST_WINDOWS: usize = 32;

/// What a stage has on its device, whatever the interaction.
pub(super) struct Tables {
    pub engine: Arc<dyn Engine>,
    coupling: Coupling,
}

impl Tables {
    pub fn new(plan: &Plan, stage: &Stage) -> Result<Self> {
        let matvec = &stage.matvec;
        let spins = &plan.spins[stage.spins.clone()];
        let coupling = plan.backend.coupling(&matvec.basis, spins, matvec.precision)?;
        Ok(Self { engine: plan.backend.build(matvec)?, coupling })
    }
}

/// The vectors of one J, and the products that they wait for.
pub(super) type Queue<'a> = (&'a mut States<CoupledBasis>, &'a mut VecDeque<Product>);

/// By the number of halves, and the members.
type Windows = FxHashMap<(usize, Vec<[usize; 2]>), Option<Arc<Window>>>;

pub(super) struct Products<'a> {
    pub tables: &'a Tables,
    work: RefCell<WorkVectors>,
    windows: RefCell<Windows>,
}

impl<'a> Products<'a> {
    pub fn new(plan: &Plan, tables: &'a Tables) -> Result<Self> {
        let work =
            WorkVectors::new(&plan.backend, tables.coupling.plan.room, tables.engine.matvec().precision)?;
        Ok(Self { tables, work: RefCell::new(work), windows: RefCell::default() })
    }

    /// Vectors of one signature can be summed. Without folding, all can.
    fn signature(&self, (states, _): &Queue<'_>) -> usize {
        if self.tables.coupling.plan.basis.layout.folded { signature_of(states.basis.two_j) } else { EVEN_J }
    }

    /// For each signature, the products that its longest queue waits for.
    pub fn backlog(&self, queues: &[Queue<'_>]) -> [usize; 2] {
        [EVEN_J, ODD_J].map(|signature| {
            let own = queues.iter().filter(|queue| self.signature(queue) == signature);
            own.map(|queue| queue.1.len()).max().unwrap_or(0)
        })
    }

    /// Collective: one pass through the work vectors. Each half takes the next product of every queue of one
    /// signature. Returns the halves that were used.
    pub fn serve(&self, operator: &dyn Scalar, queues: &mut [Queue<'_>]) -> krylov::Result<usize> {
        let coupling = &self.tables.coupling;
        let numbers = operator.numbers();
        let signatures = match self.backlog(queues) {
            [0, 0] => return Ok(0),
            [0, _] => [ODD_J; 2],
            [_, odd] if odd == 0 || numbers.halves() == 1 => [EVEN_J; 2],
            _ => [EVEN_J, ODD_J],
        };
        let mut members = vec![];
        let mut jobs = vec![];
        for (half, &signature) in signatures[..numbers.halves()].iter().enumerate() {
            for (index, queue) in
                queues.iter_mut().enumerate().filter(|(_, queue)| self.signature(queue) == signature)
            {
                let spin = coupling.plan.spins.partition_point(|spin| spin.two_j < queue.0.basis.two_j);
                if let Some(product) = queue.1.pop_front() {
                    members.push([spin, half]);
                    jobs.push((index, product));
                }
            }
        }
        let mut mixture = Mixture::new(&coupling.plan, numbers, members);
        mixture.window = self.window(&mixture);
        let scope =
            Scope { signatures, window: mixture.window.as_ref().map_or(u32::MAX, |window| window.distance) };

        let work = &mut *self.work.borrow_mut();
        work.expand(coupling, &mixture, &mut |job, block, place| {
            let (index, [source, _]) = jobs[job];
            let states = &mut *queues[index].0;
            block.copy_rows(place, &mut states.block, [source, 0], states.basis.length())
        })?;
        work.map(numbers, [coupling.plan.basis.length(); 2], |x, y| operator.multiply(scope, x, y))?;
        work.contract_mixture(coupling, &mixture, &mut |job, block, place| {
            let (index, [_, target]) = jobs[job];
            let states = &mut *queues[index].0;
            states.block.copy_rows([target, 0], block, place, states.basis.length())
        })?;
        work.block.wait()?;
        Ok(mixture.members.last().map_or(0, |[_, half]| half + 1))
    }

    /// Collective: serves the queues until they are empty. Returns the halves that this took.
    pub fn drain(&self, operator: &dyn Scalar, queues: &mut [Queue<'_>]) -> krylov::Result<usize> {
        let mut halves = 0;
        while self.backlog(queues) != [0, 0] {
            halves += self.serve(operator, queues)?;
        }
        Ok(halves)
    }

    fn window(&self, mixture: &Mixture) -> Option<Arc<Window>> {
        let windows = &mut *self.windows.borrow_mut();
        if windows.len() > MOST_WINDOWS {
            windows.clear();
        }
        let key = (mixture.numbers.halves(), mixture.members.clone());
        windows.entry(key).or_insert_with(|| self.tables.coupling.plan.window(mixture).map(Arc::new)).clone()
    }
}

/// An operator on the states of one J alone.
pub(super) struct Alone<'a> {
    pub products: &'a Products<'a>,
    pub operator: &'a dyn Scalar,
    pub preconditioner: Option<&'a dyn Preconditioner>,
}

impl krylov::Operator<States<CoupledBasis>> for Alone<'_> {
    fn apply(&self, states: &mut States<CoupledBasis>, source: usize, target: usize) -> krylov::Result<()> {
        self.products.serve(self.operator, &mut [(states, &mut [[source, target]].into())]).map(drop)
    }

    fn precondition(
        &self,
        states: &mut States<CoupledBasis>,
        vector: usize,
        shift: f64,
    ) -> krylov::Result<()> {
        let Some(preconditioner) = self.preconditioner else { return Ok(()) };
        states.block.update(vector, &mut |vector| preconditioner.apply(shift as f32, vector))
    }
}
