//! Large arrays in main memory. What cannot fit must be refused: the system would grant it, and then kill the
//! process.

use std::ops::{Deref, DerefMut};

use bytemuck::Pod;
pub use deuteron_runtime::internal::free_main_memory as free;
use deuteron_runtime::internal::{ask_for_huge_pages, fits_main_memory};
use deuteron_runtime::{Device, Ranks};
use memmap2::MmapMut;

/// More bytes were needed than main memory has free.
#[derive(Clone, Copy, Debug)]
pub struct Shortfall {
    /// The bytes asked for.
    pub needed: u128,
    /// The bytes free at the time.
    pub free: u64,
}

/// Refuses more bytes than are free.
pub fn check(needed: u128) -> Result<(), Shortfall> {
    let fits = usize::try_from(needed).is_ok_and(fits_main_memory);
    if fits { Ok(()) } else { Err(Shortfall { needed, free: free() }) }
}

/// Zeros, on huge pages, if they fit.
pub fn zeros<T: Pod>(length: u128) -> Result<Vec<T>, Shortfall> {
    let needed = length.saturating_mul(size_of::<T>() as u128);
    check(needed)?;
    let values =
        bytemuck::try_zeroed_vec(length as usize).map_err(|()| Shortfall { needed, free: free() })?;
    ask_for_huge_pages(values.as_ptr() as usize, needed as usize);
    Ok(values)
}

/// Collective: the least bytes that any rank can count on, where those on one device share it equally.
pub fn share(device: &Device, ranks: &Ranks) -> deuteron_runtime::Result<u64> {
    let sharing = ranks.sharing(device)? as u64;
    let mut share = [device.free_memory()? / sharing];
    ranks.combine(&mut share, u64::min)?;
    Ok(share[0])
}

/// Bytes on huge pages of their own, so aligned for any SIMD register. They take memory only once they are
/// used, and so are not [checked](check).
#[derive(Debug)]
pub struct Pages(MmapMut);

impl Pages {
    /// `length` zeros, or nothing if the system refuses them.
    pub fn zeros(length: usize) -> Option<Self> {
        let map = MmapMut::map_anon(length).ok()?;
        ask_for_huge_pages(map.as_ptr() as usize, length);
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
