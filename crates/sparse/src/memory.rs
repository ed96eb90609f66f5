//! Large arrays in main memory, refused by name if they cannot fit.

use crate::{Error, Result};
use bytemuck::Pod;
use deuteron_runtime::internal::ask_for_huge_pages;
use deuteron_support::memory::{self, Shortfall};
use rayon::prelude::*;

/// The fewest items that are worth a thread's while.
const LEAST_ITEMS: usize = 1024;

fn named(what: &'static str) -> impl Fn(Shortfall) -> Error {
    move |Shortfall { needed, free }| Error::TooLarge { what, needed, free }
}

pub(crate) fn check(what: &'static str, needed: u128) -> Result<()> {
    memory::check(needed).map_err(named(what))
}

pub(crate) fn zeros<T: Pod>(what: &'static str, length: u128) -> Result<Vec<T>> {
    memory::zeros(length).map_err(named(what))
}

/// The values of a function, for a vector that its matrix dwarfs. Threads share the work and the page faults, which
/// would otherwise take longer than a product with the matrix.
pub(crate) fn tabulated<T: Send>(length: usize, value: impl Fn(usize) -> T + Sync) -> Vec<T> {
    let mut values = Vec::with_capacity(length);
    ask_for_huge_pages(values.as_ptr() as usize, length * size_of::<T>());
    values.par_extend((0..length).into_par_iter().with_min_len(LEAST_ITEMS).map(&value));
    values
}
