//! Wave functions: in a block on their device, at rest in a solution, and from one basis to another.

mod block;
pub(crate) mod chain;
pub(crate) mod combined;
pub(crate) mod convergence;
mod loaded;
pub(crate) mod memory;
mod occupations;
mod partitions;
pub(crate) mod rebase;
pub(crate) mod solution;
pub(crate) mod wave_function;
mod work;

pub(crate) use block::States;
pub(crate) use loaded::LoadedOperator;
pub(crate) use work::WorkVectors;
