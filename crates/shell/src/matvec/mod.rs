//! Operators, and their products with vectors on each device.
//!
//! A scalar operator such as H gets a `plan`, whose `tables` and `distribution` over the ranks know no device. An
//! `engine` in `cpu` or `gpu` follows that plan, and tests compare both with `reference`. `one_body` has the
//! operators that lead to another basis, and `coupling` leads between coupled vectors and the M-scheme. `density` gives the
//! element of many a `term` between two vectors. `lawson` has H_cm as B†·B, and `numbers` says what the
//! work vectors hold. `backend` is the one place that chooses between the devices.

pub(crate) mod backend;
pub(crate) mod coupling;
pub(crate) mod cpu;
pub(crate) mod density;
pub(crate) mod distribution;
pub(crate) mod engine;
pub(crate) mod gpu;
pub(crate) mod lawson;
pub(crate) mod numbers;
pub(crate) mod one_body;
pub(crate) mod operator;
pub(crate) mod plan;
pub(crate) mod precondition;
#[cfg(test)]
pub(crate) mod reference;
pub(crate) mod tables;
pub(crate) mod term;
