//! How many vectors fit beside the tables, decided before either is allocated.

use crate::engine::Blueprint;
use crate::problem::Block;
use crate::{Backend, Error};
use bytesize::ByteSize;
use deuteron_runtime::DeviceName;
use std::fmt;

/// The share of the free memory that is left for the system, the driver and the kernels' code.
const RESERVED_SHARE: u64 = 64;

/// The memory of a run, in bytes, on the device that does it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryPlan {
    /// How many vectors are held.
    pub vectors: usize,
    /// The size of each.
    pub vector_bytes: u64,
    /// Tables and scratch.
    pub other_bytes: u64,
    /// What could be used.
    pub available_bytes: u64,
}

impl MemoryPlan {
    /// Vectors, tables and scratch together.
    pub fn total_bytes(&self) -> u64 {
        self.vectors as u64 * self.vector_bytes + self.other_bytes
    }
}

/// What a problem needs, and what would fit instead.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Shortage {
    /// Whose memory is short.
    pub device: DeviceName,
    /// Basis states of the parity that does not fit.
    pub dimension: u128,
    /// The fewest vectors that would do.
    pub vectors: usize,
    /// Tables and scratch, or zero if the vectors alone are too many.
    pub other_bytes: u128,
    /// What could be used.
    pub available_bytes: u64,
    /// How many states could be found in that memory, if any.
    pub states_that_fit: usize,
}

struct Bytes(f64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 < 1e18 {
            ByteSize(self.0 as u64).display().si().fmt(f)
        } else {
            write!(f, "{:.1e} bytes", self.0)
        }
    }
}

impl fmt::Display for Shortage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { device, dimension, vectors, .. } = self;
        let (vector, other) = (8.0 * *dimension as f64, self.other_bytes as f64);
        let [needed, available] = [*vectors as f64 * vector + other, self.available_bytes as f64].map(Bytes);
        write!(
            f,
            "not enough memory: dimension {dimension} needs at least {needed} ({vectors} vectors of {}",
            Bytes(vector)
        )?;
        if other > 0.0 {
            write!(f, ", and {} of tables", Bytes(other))?;
        }
        write!(f, "), but {available} is available on {device}. ")?;
        let fitting_dimension = (available.0 - other).max(0.0) as u64 / (8 * *vectors as u64).max(1);
        match (self.states_that_fit, fitting_dimension) {
            (0, 0) => write!(f, "Nothing of this size would fit: allow more memory, or truncate the basis"),
            (0, _) => write!(f, "A basis truncated to a dimension of about {fitting_dimension} would fit"),
            (1, _) => write!(f, "1 state would fit, or a dimension of about {fitting_dimension}"),
            (states, _) => {
                write!(f, "{states} states would fit, or a dimension of about {fitting_dimension}")
            }
        }
    }
}

/// The fewest and the most vectors that a job can use, for so many states in a space of this dimension.
pub(crate) type VectorRange = fn(usize, usize) -> [usize; 2];

/// Plans one parity within the free memory and an optional budget.
pub(crate) fn fit(
    backend: &Backend,
    block: &Block,
    budget: Option<u64>,
    states: usize,
    vector_range: VectorRange,
) -> Result<(Blueprint, MemoryPlan), Error> {
    let usable = |backend: &Backend| backend.free_memory().map(|free| free - free / RESERVED_SHARE);
    let available_bytes = usable(backend)?.min(budget.unwrap_or(u64::MAX));
    let dimension = usize::try_from(block.dimension).unwrap_or(usize::MAX);
    let fewest = |states: usize| vector_range(states, dimension)[0];
    let vector_bytes = block.dimension.saturating_mul(8);
    let shortage = |other_bytes, states_that_fit| Shortage {
        device: backend.device_name(),
        dimension: block.dimension,
        vectors: fewest(states),
        other_bytes,
        available_bytes,
        states_that_fit,
    };
    let refuse = |shortage| Err(Error::TooLarge(Box::new(shortage)));
    // Even planning takes time and memory that grow with the basis.
    if vector_bytes.saturating_mul(fewest(1) as u128) > available_bytes.into() {
        return refuse(shortage(0, 0));
    }

    let blueprint = backend.blueprint(&block.fock)?;
    let table_bytes = backend.table_bytes(&blueprint);
    let other_bytes = |vectors: usize| table_bytes + backend.algebra_bytes(dimension, vectors);
    let fits =
        |vectors: usize| vectors as u128 * vector_bytes + other_bytes(vectors) <= available_bytes.into();
    if !fits(fewest(states)) {
        return refuse(shortage(
            other_bytes(fewest(states)),
            (1..states).take_while(|&fewer| fits(fewest(fewer))).count(),
        ));
    }
    let more = (fewest(states)..=vector_range(states, dimension)[1]).step_by(2);
    let vectors = more.take_while(|&vectors| fits(vectors)).last().unwrap_or(fewest(states));

    // A GPU's tables are built on the host, which also solves the dense eigenproblem.
    if let Backend::Gpu(_) = backend {
        let (other_bytes, available_bytes) =
            (table_bytes + Backend::Cpu.algebra_bytes(dimension, vectors), usable(&Backend::Cpu)?);
        if other_bytes > available_bytes.into() {
            return refuse(Shortage {
                device: DeviceName::Cpu,
                vectors: 0,
                available_bytes,
                ..shortage(other_bytes, 0)
            });
        }
    }
    let plan = MemoryPlan {
        vectors,
        vector_bytes: vector_bytes as u64,
        other_bytes: other_bytes(vectors) as u64,
        available_bytes,
    };
    Ok((blueprint, plan))
}
