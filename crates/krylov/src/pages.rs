//! Large arrays in main memory.

use memmap2::MmapMut;
use std::ops::{Deref, DerefMut};

/// Bytes on pages of their own, so aligned for any SIMD register and untouched until first used.
/// Linux is asked for huge pages, without which scattered access is dominated by TLB misses.
#[derive(Debug)]
pub struct Pages(MmapMut);

impl Pages {
    /// `length` zeros, or nothing if the system refuses the memory.
    pub fn zeros(length: usize) -> Option<Self> {
        let map = MmapMut::map_anon(length).ok()?;
        // It is only advice.
        #[cfg(target_os = "linux")]
        let _ = map.advise(memmap2::Advice::HugePage);
        Some(Self(map))
    }
}

impl Deref for Pages {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl DerefMut for Pages {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.0
    }
}
