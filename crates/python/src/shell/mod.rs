//! `deuteron.shell`.

mod analysis;
mod decays;
mod interaction;
mod operators;
mod problem;
mod solution;
mod solver;
mod structure;
mod table;

pub use analysis::{Analyzer, StrengthReport, save_strength};
pub use decays::{beta_decay, decay_scheme, measured_levels, neutrinoless, two_neutrino};
pub use interaction::Interaction;
pub use operators::{TensorOperator, two_body_densities, two_nucleon_amplitudes};
pub use problem::{Hamiltonian, Problem};
pub use solution::Solution;
pub use solver::{Model, Solver};
pub use structure::{compositions, gradients, isotopes, nmax_sequence, overlaps, radii};

use crate::error::{Result, bad_value};
use crate::runtime::device_name;
use bytesize::ByteSize;
use deuteron_runtime::Device;

/// Nothing for `auto`.
fn named_device(name: &str) -> Result<Option<Device>> {
    Ok(device_name(name)?.map(Device::open).transpose()?)
}

fn bytes(size: Option<&str>) -> Result<Option<u64>> {
    size.map(|size| size.parse().map(|ByteSize(bytes)| bytes).map_err(bad_value)).transpose()
}

fn occupations(bounds: Vec<(String, [u32; 2])>) -> Vec<(String, std::ops::RangeInclusive<u32>)> {
    bounds.into_iter().map(|(names, [least, most])| (names, least..=most)).collect()
}
