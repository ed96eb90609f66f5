//! How one parity spends the memory: its precisions, its filter, its groups, and where its vectors are.

use super::groups::{Manner, Task, first_count, next_group};
use super::loaded::LEAST_TANDEM_DIMENSION;
use super::planning::{Bases, Wanted};
use super::{Plan, Solver, Stage, default_tolerance};
use crate::matvec::lawson::LoweredBases;
use crate::problem::Block;
use crate::states::memory::{Placement, Room, grant_spare, table_bytes};
use crate::{Error, MemoryPlan, Precision, Problem, Result, Shortage};

/// The filter pays if B leads to at most one in so many of the basis's states.
const LEAST_LOWERING: u128 = 5;

impl Solver {
    /// Chooses the precisions of the coupled vectors and of the work vectors. Where memory is short and the tolerance
    /// allows it, first the former become single, and then the latter.
    pub(super) fn fit(
        &self,
        plan: &Plan,
        block: &Block,
        wanted: &Wanted,
        room: Room,
    ) -> Result<(Bases, Stage)> {
        use Precision::{Double, Single};
        let fit = |precisions| self.fit_with(plan, block, wanted, room, precisions);
        let stays =
            |(_, stage): &(Bases, Stage)| stage.memory.vectors_on_host + stage.memory.vectors_on_disk == 0;
        let usual = fit([self.precision; 2]);
        if self.precision == Single {
            // The wider work vectors hold a tandem.
            let usual = usual?;
            let fills_tandems = usual.0.levels.iter().sum::<usize>() > 1
                && usual.0.matvec.basis.dimension >= LEAST_TANDEM_DIMENSION;
            let wider = fills_tandems.then(|| fit([Single, Double]).ok()).flatten();
            let groups = usual.1.memory.groups;
            return Ok(wider
                .filter(|wider| stays(wider) && wider.1.memory.groups == groups)
                .unwrap_or(usual));
        }
        let is_loose = self.residual_bound() >= default_tolerance(Single);
        let usual_stays = match &usual {
            Ok(fitted) if !is_loose || stays(fitted) && self.is_roomy(fitted) => return usual,
            Ok(fitted) => stays(fitted),
            Err(Error::TooLarge(_)) => false,
            Err(_) => return usual,
        };
        if let Some(narrow) = is_loose.then(|| fit([Single, Double]).ok()).flatten().filter(stays) {
            return Ok(narrow);
        }
        if usual_stays {
            return usual;
        }
        match (fit([Single; 2]), usual) {
            (Ok(single), usual) if is_loose && (usual.is_err() || stays(&single)) => Ok(single),
            (Ok(_), Err(Error::TooLarge(shortage))) => {
                Err(Shortage { fits_loosely: true, ..*shortage }.into())
            }
            (_, usual) => usual,
        }
    }

    /// Whether all J go together, with vectors at least halfway from the fewest to the preferred. With the fewest, a
    /// search can take twice the products.
    fn is_roomy(&self, (bases, stage): &(Bases, Stage)) -> bool {
        let bytes = |task: &Task| {
            (task.least().vectors + task.preferred().vectors) as u64 / 2 * task.least().vector_bytes()
        };
        let halfway = self.first_tasks(bases, stage.manner).iter().map(bytes).sum::<u64>();
        stage.memory.groups == 1 && stage.memory.vectors as u64 * stage.memory.vector_bytes >= halfway
    }

    /// The bases of the Lawson term's filter, if any search would use it and it is small, in work and in memory.
    fn lowering(
        &self,
        problem: &Problem,
        bases: &Bases,
        dimension: u128,
        room: Option<Room>,
    ) -> Result<Option<LoweredBases>> {
        let tasks = self.first_tasks(bases, Manner { precision: self.precision, has_filter: true });
        if problem.beta_cm() <= 0.0 || !tasks.iter().any(Task::is_preconditioned) {
            return Ok(None);
        }
        let basis = &bases.matvec.basis;
        let lowered = LoweredBases::new(basis, problem.interaction().space(), dimension / LEAST_LOWERING)?;
        Ok(lowered.filter(|lowered| room.is_some_and(|room| lowered.bytes(basis) <= room.device / 8)))
    }

    fn fit_with(
        &self,
        plan: &Plan,
        block: &Block,
        wanted: &Wanted,
        whole_room: Room,
        [precision, of_products]: [Precision; 2],
    ) -> Result<(Bases, Stage)> {
        let backend = &plan.backend;
        let (spec, layout) = self.product_basis(block, wanted, &self.ranks)?;
        let dimension = spec.dimension()?;
        let share = dimension.div_ceil(self.ranks.count() as u128 * if layout.folded { 2 } else { 1 });
        let work_vector = share.saturating_mul(of_products.bytes() as u128);
        let shortage =
            Shortage::new(backend.device_name(), block.dimension, 2, work_vector, whole_room.device);
        // Even planning takes time and memory that grow with the basis.
        if work_vector.saturating_mul(2) > whole_room.device.into() {
            return Err(shortage.into());
        }
        let mut bases = self.bases(&plan.problem, backend.matvec(&spec, &layout, of_products)?, wanted)?;
        let tables = table_bytes(backend, &bases.matvec)?;
        let mut other_bytes = tables + bases.work_bytes();
        let lowering = self.lowering(&plan.problem, &bases, dimension, whole_room.without(other_bytes))?;
        other_bytes += lowering.as_ref().map_or(0, |lowered| lowered.bytes(&bases.matvec.basis));
        let manner = Manner { precision, has_filter: lowering.is_some() };
        let tasks = self.first_tasks(&bases, manner);
        let largest = *tasks.iter().max_by_key(|task| task.least_bytes(whole_room)).expect("a stage has a J");
        // A GPU's tables are built on the host.
        let room = Room { host: whole_room.host.map(|host| host.saturating_sub(tables)), ..whole_room }
            .without(other_bytes);
        let Some((mut room, least)) = room.and_then(|room| Some((room, largest.place_alone(room)?))) else {
            let fits = |&levels: &usize| {
                let count = first_count(levels, self.levels.is_none() && tasks.len() > 1);
                room.is_some_and(|room| {
                    Task::new(0, &bases.spins[largest.spin], count, manner).place_alone(room).is_some()
                })
            };
            let least = largest.least();
            return Err(Shortage {
                vectors: if self.memory.is_some() { least.visitors } else { least.vectors },
                vector_bytes: least.vector_bytes().into(),
                other_bytes: Some(u128::from(other_bytes) + u128::from(largest.dense_bytes_in(whole_room))),
                states_that_fit: (1..bases.levels[largest.spin].min(bases.spins[largest.spin].dimension))
                    .take_while(fits)
                    .count(),
                has_budget: self.memory.is_some(),
                ..shortage
            }
            .into());
        };
        let results = tasks.iter().map(|task| task.result_bytes(self.precision)).fold(0, u64::saturating_add);
        least.check_disk(&self.ranks, &self.scratch, results)?;

        // On a CPU, the states that are found and their guesses share the memory of the search.
        let spare = room.device.saturating_sub(largest.least_bytes(room));
        let storage_bytes =
            room.host.map_or(results.saturating_mul(2).min(spare / 2), |host| host - least.host_bytes());
        let granted = grant_spare(backend, &mut bases.matvec, spare / 8)?;
        other_bytes += granted;
        room.device -= granted + if room.host.is_none() { storage_bytes } else { 0 };

        let mut groups = vec![];
        let mut pending = tasks;
        while !pending.is_empty() {
            groups.push(next_group(&mut pending, room).ok_or_else(|| shortage.clone())?);
        }
        let count = groups.len();
        let bytes = |group: &Vec<(Task, Placement)>| {
            let all =
                |placement: &Placement| placement.demand.vector_bytes() * placement.demand.vectors as u64;
            group.iter().map(|(_, placement)| all(placement)).sum::<u64>()
        };
        let group = groups.into_iter().max_by_key(bytes).unwrap_or_default();
        let sum = |of: fn(&Placement) -> u64| group.iter().map(|(_, placement)| of(placement)).sum::<u64>();
        let vector_bytes = sum(|placement| placement.demand.vector_bytes());
        // One J at a time is diagonalised.
        other_bytes += group.iter().map(|(task, _)| task.dense_bytes_in(room)).max().unwrap_or(0);
        let memory = MemoryPlan {
            vectors: bytes(&group).div_ceil(vector_bytes) as usize,
            vector_bytes,
            other_bytes,
            device_bytes: other_bytes + sum(|placement| placement.device_bytes),
            available_bytes: whole_room.device,
            vectors_on_host: sum(|placement| placement.on_host as u64) as usize,
            vectors_on_disk: sum(|placement| placement.on_disk() as u64) as usize,
            groups: count,
            has_single_vectors: precision == Precision::Single,
            has_single_products: of_products == Precision::Single,
        };
        let stage = Stage {
            matvec: bases.matvec.clone(),
            manner,
            lowering,
            spins: 0..0,
            room,
            memory,
            storage_bytes,
        };
        Ok((bases, stage))
    }
}
