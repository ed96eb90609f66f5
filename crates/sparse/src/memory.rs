//! Large arrays in main memory, refused by name if they cannot fit.

use crate::{Error, Result};
use bytemuck::Pod;
use deuteron_support::memory::{self, Shortfall};

fn named(what: &'static str) -> impl Fn(Shortfall) -> Error {
    move |Shortfall { needed, free }| Error::TooLarge { what, needed, free }
}

pub(crate) fn check(what: &'static str, needed: u128) -> Result<()> {
    memory::check(needed).map_err(named(what))
}

pub(crate) fn zeros<T: Pod>(what: &'static str, length: u128) -> Result<Vec<T>> {
    memory::zeros(length).map_err(named(what))
}
