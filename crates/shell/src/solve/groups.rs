//! Which J are searched together, and with how many vectors each.

use crate::Precision;
use crate::basis::coupled::CoupledBasis;
use crate::basis::signature_of;
use crate::states::memory::{Demand, Placement, Room};
use deuteron_krylov::Goal;

/// The steps in which the vectors of a group grow from the fewest to the preferred.
const STEPS: usize = 32;
/// The Lawson term doubles the products of Lanczos's method alone, so Davidson's keeps ahead for longer.
const LEAST_FOR_LANCZOS_WITH_FILTER: usize = 50;

/// The most states that a J looks for at first, if it `is_shared` with others among the lowest `levels`. One that has
/// more of them is searched again.
pub(super) fn first_count(levels: usize, is_shared: bool) -> usize {
    if is_shared { levels.min(levels.saturating_mul(2).div_ceil(5) + 1) } else { levels }
}

/// What the searches of a stage have in common.
#[derive(Clone, Copy, Debug)]
pub(super) struct Manner {
    /// That of their vectors.
    pub precision: Precision,
    /// Whether Davidson's method can filter the Lawson term.
    pub has_filter: bool,
}

/// One search.
#[derive(Clone, Copy, Debug)]
pub(super) struct Task {
    pub spin: usize,
    /// The most states that it finds.
    pub count: usize,
    /// Whether it may do with fewer than the fewest vectors, to keep them on the device.
    pub may_be_scarce: bool,
    has_filter: bool,
    two_j: u32,
    dimension: usize,
    length: usize,
    precision: Precision,
}

impl Task {
    pub fn new(
        spin: usize,
        basis: &CoupledBasis,
        count: usize,
        Manner { precision, has_filter }: Manner,
    ) -> Self {
        let CoupledBasis { two_j, dimension, longest, .. } = *basis;
        Self {
            spin,
            count: count.min(dimension),
            may_be_scarce: true,
            has_filter,
            two_j,
            dimension,
            length: longest,
            precision,
        }
    }

    /// As far as it decides the method and the memory.
    pub fn goal(&self) -> Goal {
        let mut goal = Goal::new(self.count);
        if self.has_filter {
            goal.least_for_lanczos = LEAST_FOR_LANCZOS_WITH_FILTER;
        }
        goal
    }

    /// With so many of the [`STEPS`] from the fewest vectors to the preferred.
    fn demand(&self, steps: usize) -> Demand {
        let [fewest, preferred] = self.goal().vectors(self.dimension);
        let vectors = fewest + (preferred - fewest) / 2 * steps / STEPS * 2;
        Demand { length: self.length, vectors, precision: self.precision, visitors: 1 }
    }

    pub fn least(&self) -> Demand {
        self.demand(0)
    }

    pub fn preferred(&self) -> Demand {
        self.demand(STEPS)
    }

    pub fn is_preconditioned(&self) -> bool {
        self.goal().is_preconditioned(self.dimension)
    }

    pub fn result_bytes(&self, precision: Precision) -> u64 {
        Demand { precision, ..self.least() }.vector_bytes().saturating_mul(self.count as u64)
    }

    /// Its dense matrices are in main memory.
    fn dense_bytes(&self) -> u64 {
        self.goal().dense_bytes(self.dimension)
    }

    /// What they take of the device, which is nothing unless that is the CPU.
    pub fn dense_bytes_in(&self, room: Room) -> u64 {
        if room.host.is_none() { self.dense_bytes() } else { 0 }
    }

    fn bytes(&self, steps: usize, room: Room) -> u64 {
        room.resident_bytes(self.demand(steps)).saturating_add(self.dense_bytes_in(room))
    }

    pub fn least_bytes(&self, room: Room) -> u64 {
        self.bytes(0, room)
    }

    /// With the fewest vectors, wherever they fit; or with all that the device holds, if those may do.
    pub fn place_alone(&self, room: Room) -> Option<Placement> {
        let room = match room.host {
            Some(host) => Room { host: Some(host.checked_sub(self.dense_bytes())?), ..room },
            None => room.without(self.dense_bytes())?,
        };
        let least = self.least();
        let scarce = self.goal().scarce_vectors(self.dimension).filter(|_| self.may_be_scarce);
        let mut demands =
            (scarce.unwrap_or(least.vectors)..=least.vectors).map(|vectors| Demand { vectors, ..least });
        room.place(demands.rfind(|&demand| room.resident_bytes(demand) <= room.device).unwrap_or(least))
    }
}

/// Takes as many of the tasks as fit on the device together, or else one that does not. A folded product serves one
/// signature, so those go together. Nothing, if that one cannot be placed at all.
pub(super) fn next_group(pending: &mut Vec<Task>, room: Room) -> Option<Vec<(Task, Placement)>> {
    pending.sort_by_key(|task| (signature_of(task.two_j), task.two_j));
    let fit = |tasks: &[Task], steps| {
        tasks.iter().map(|task| task.bytes(steps, room)).fold(0, u64::saturating_add) <= room.device
    };
    let Some(count) = (1..=pending.len()).take_while(|&count| fit(&pending[..count], 0)).last() else {
        let task = pending.remove(0);
        return Some(vec![(task, task.place_alone(room)?)]);
    };
    // A few J of the second signature would take as many products as all of them.
    let first = pending.partition_point(|task| signature_of(task.two_j) == signature_of(pending[0].two_j));
    let mut group: Vec<Task> =
        pending.drain(..if count < pending.len() { count.min(first) } else { count }).collect();
    group.sort_by_key(|task| task.spin);
    let steps = (0..=STEPS).rfind(|&steps| fit(&group, steps))?;
    group.into_iter().map(|task| Some((task, room.place(task.demand(steps))?))).collect()
}
