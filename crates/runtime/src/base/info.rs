//! The description of a device.

use crate::{DeviceName, Target};

/// What a device is, and its limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that opens it.
    pub name: DeviceName,
    /// The maker's name for it.
    pub model: String,
    /// What its kernels are compiled for.
    pub target: Target,
    /// Its memory, in bytes.
    pub total_memory: u64,
    /// Multiprocessors of a GPU, or threads of the host's pool.
    pub multiprocessors: usize,
    /// Threads that one multiprocessor holds at a time.
    pub threads_per_multiprocessor: usize,
    /// The most shared memory that a block can have, static and dynamic together, in bytes.
    pub shared_memory_per_block: usize,
    /// How many times as fast it multiplies `f32` as `f64`: 2 or less on cards for computing, and 16 or more on those
    /// for graphics.
    pub f64_slowdown: usize,
}
