//! What a run would ask of a number of ranks, without them.

use super::Solver;
use super::groups::{Manner, Task};
use crate::basis::{Orientation, VectorLayout};
use crate::matvec::gpu::Gpu;
use crate::matvec::plan::MatvecPlan;
use crate::{Backend, Error, Problem};
use deuteron_krylov::DeviceVectors;
use deuteron_runtime::Ranks;

/// The work of planning grows as the square of the ranks.
const MOST_RANKS: usize = 4096;
const MOST_DIMENSION: u128 = 1_000_000_000_000_000;

/// The memory and the messages of a run with one GPU a rank, in bytes, for the parity that needs most.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Estimate {
    /// Whether even and odd J take a product each, in little over half an M-scheme vector.
    pub folded: bool,
    /// The largest part of one coupled vector of each J that any rank holds.
    pub vector_bytes: u64,
    /// The fewest vectors with which all J are searched together.
    pub fewest_vectors: usize,
    /// The number that converges fastest.
    pub preferred_vectors: usize,
    /// Tables, scratch, buffers and the two M-scheme vectors of a rank.
    pub other_bytes: u64,
    /// The buffers among those, on the rank that has the largest.
    pub buffer_bytes: u64,
    /// What all ranks together send in one product.
    pub exchanged_bytes: u64,
    /// The most that any one of them sends. It receives as much.
    pub most_sent_bytes: u64,
}

impl Estimate {
    /// What a rank's device needs for so many vectors.
    pub fn bytes_per_rank(&self, vectors: usize) -> u64 {
        self.vector_bytes.saturating_mul(vectors as u64).saturating_add(self.other_bytes)
    }
}

impl Solver {
    /// Divides the problem as so many ranks would, up to 4096. That takes time and memory like a run's tables.
    pub fn estimate(&self, problem: &Problem, ranks: usize) -> Result<Estimate, Error> {
        self.check(problem)?;
        if !(1..=MOST_RANKS).contains(&ranks) {
            return Err(Error::invalid(
                "ranks",
                format!("the number of ranks must be from 1 to {MOST_RANKS}"),
            ));
        }
        let largest = problem
            .blocks
            .iter()
            .fold(&problem.blocks[0], |a, b| if b.dimension > a.dimension { b } else { a });
        if largest.dimension > MOST_DIMENSION
            || MatvecPlan::new(&largest.spec, Orientation::Tall, &VectorLayout::default(), self.precision)?
                .table_bytes()
                > Backend::Cpu.free_memory()?.into()
        {
            return Err(Error::past_limit("the problem is too large to be planned in this machine's memory"));
        }
        let wanted = self.wanted(problem, largest)?;
        if wanted.as_ref().is_some_and(Vec::is_empty) {
            return Err(Error::no_states("the larger parity has none of these levels"));
        }
        let (spec, layout) = self.product_basis(largest, &wanted, &Ranks::in_threads(ranks)[0])?;
        let bases = self.bases(
            problem,
            MatvecPlan::new(&spec, Orientation::for_gpus(ranks), &layout, self.precision)?,
            &wanted,
        )?;
        let distribution = &bases.matvec.distribution;
        let bytes = |numbers: usize| (numbers * self.precision.bytes()) as u64;
        let tasks = self.first_tasks(&bases, Manner { precision: self.precision, has_filter: false });
        let vector_bytes = tasks.iter().map(|task| task.least().vector_bytes()).sum();
        let [fewest_vectors, preferred_vectors] = [Task::least, Task::preferred].map(|demand| {
            let all = tasks
                .iter()
                .map(demand)
                .map(|demand| demand.vector_bytes().saturating_mul(demand.vectors as u64));
            all.fold(0, u64::saturating_add).div_ceil(vector_bytes) as usize
        });
        let scratch = tasks
            .iter()
            .map(Task::preferred)
            .map(|demand| DeviceVectors::overhead(demand.length, demand.vectors));
        // A change of basis sends all but a rank's own share of a vector, there and back.
        let transposed = 2 * (bases.matvec.basis.longest() * (ranks - 1)).div_ceil(ranks);
        Ok(Estimate {
            folded: layout.folded,
            vector_bytes,
            fewest_vectors,
            preferred_vectors,
            other_bytes: u64::try_from(
                Gpu::bytes(&bases.matvec) + u128::from(bases.work_bytes()) + scratch.sum::<u128>(),
            )
            .unwrap_or(u64::MAX),
            buffer_bytes: bytes(distribution.most_buffered()),
            exchanged_bytes: bytes(distribution.sent().sum::<usize>() + ranks * transposed),
            most_sent_bytes: bytes(distribution.sent().max().unwrap_or(0) + transposed),
        })
    }
}
