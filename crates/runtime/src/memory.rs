//! Untyped memory that is freed once nothing refers to it and the device has finished with it.
#![allow(unsafe_code)]

use parking_lot::Mutex;

use crate::backend::{Address, MemoryKind};
use crate::timeline::Usage;
use crate::{Device, Error, Result};

#[derive(Debug)]
pub(crate) struct Allocation {
    pub device: Device,
    /// Null when `bytes` is zero.
    pub address: Address,
    pub bytes: usize,
    pub usage: Mutex<Usage>,
    kind: MemoryKind,
}

impl Allocation {
    pub fn new(device: &Device, bytes: usize, kind: MemoryKind) -> Result<Self> {
        let address = match bytes {
            0 => Some(0),
            _ if kind == MemoryKind::Device && bytes as u64 > device.info().total_memory => None,
            _ => device.backend().allocate(bytes, kind)?,
        };
        let Some(address) = address else {
            let (requested, free) = (bytes as u64, device.free_memory()?);
            return Err(Error::OutOfMemory { device: device.name(), requested, free });
        };
        Ok(Self { device: device.clone(), address, bytes, usage: Mutex::default(), kind })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if self.bytes > 0 {
            // SAFETY: this is the only owner of what `allocate` returned.
            unsafe { self.device.backend().free(self.address, self.bytes, self.kind) };
        }
    }
}
