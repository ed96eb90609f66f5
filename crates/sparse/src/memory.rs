//! Large arrays in main memory. What cannot fit is refused: the system would grant it, and then kill the
//! process.

use crate::{Error, Result};
use bytemuck::Pod;
use deuteron_runtime::{Device, DeviceName};

/// Less than this is not worth asking the system about.
const SMALL: u128 = 64 << 20;

pub(crate) fn check(what: &'static str, needed: u128) -> Result<()> {
    if needed <= SMALL {
        return Ok(());
    }
    let free = Device::open(DeviceName::Cpu)?.free_memory()?;
    if needed <= free.into() { Ok(()) } else { Err(Error::OutOfMemory { what, needed, free }) }
}

pub(crate) fn zeros<T: Pod>(what: &'static str, length: u128) -> Result<Vec<T>> {
    let needed = length.saturating_mul(size_of::<T>() as u128);
    check(what, needed)?;
    let values = bytemuck::try_zeroed_vec(length as usize).map_err(|()| Error::OutOfMemory {
        what,
        needed,
        free: 0,
    })?;
    #[cfg(target_os = "linux")]
    ask_for_huge_pages(bytemuck::cast_slice(&values));
    Ok(values)
}

/// With small pages, a product misses the TLB every few dozen blocks.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn ask_for_huge_pages(bytes: &[u8]) {
    const HUGE_PAGE: usize = 2 << 20;
    if let Some(pages) =
        bytes.get(bytes.as_ptr().align_offset(HUGE_PAGE)..).filter(|rest| rest.len() >= HUGE_PAGE)
    {
        // SAFETY: the range lies in the slice, and this advice changes no contents. A refusal does no harm.
        unsafe {
            libc::madvise(
                pages.as_ptr().cast_mut().cast(),
                pages.len() / HUGE_PAGE * HUGE_PAGE,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
