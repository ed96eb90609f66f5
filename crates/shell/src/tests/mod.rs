//! Tests that compare the engines, which are private.

mod densities;
mod distribution;
pub(crate) mod products;
