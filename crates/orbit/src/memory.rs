//! Refusing, before anything large exists, a run whose results could not be kept.

use crate::record::Record;
use crate::{EndState, Error, Result};
use deuteron_runtime::{Device, DeviceName};

pub fn check(device: &Device, cells: u64, batch: u64, end_states: u64) -> Result<()> {
    let parts = [
        (format!("a distribution of {cells} cells"), 8 * cells),
        (format!("batches of {batch} markers"), size_of::<Record>() as u64 * batch),
        (format!("{end_states} end states"), size_of::<EndState>() as u64 * end_states),
    ];
    // The host has the distribution's integers, their values and the file's copy. It has the batch's starts
    // and ends, the next batch, and a checkpoint's copy.
    for (device, copies) in [(device, [1, 1, 0]), (&Device::open(DeviceName::Cpu)?, [3, 4, 3])] {
        let sizes = || parts.iter().zip(copies).map(|((what, bytes), copies)| (bytes * copies, what));
        let (needed, free) = (sizes().map(|(bytes, _)| bytes).sum(), device.free_memory()?);
        if let Some((_, what)) = sizes().max().filter(|_| needed > free) {
            return Err(Error::TooLarge { what: format!("a run with {what}"), needed, free });
        }
    }
    Ok(())
}
