//! What the system says of main memory.

use sysinfo::System;

/// The total and the available bytes, within the limit of a container if there is one.
pub(super) fn total_and_free() -> (u64, u64) {
    let mut system = System::new();
    system.refresh_memory();
    let (total, available) = (system.total_memory(), system.available_memory());
    match system.cgroup_limits() {
        Some(limits) if limits.total_memory < total => {
            (limits.total_memory, available.min(limits.total_memory.saturating_sub(limits.rss)))
        }
        _ => (total, available),
    }
}

/// The bytes of main memory that this process can still take.
pub fn free_main_memory() -> u64 {
    total_and_free().1
}

/// Asks Linux to put a range on huge pages, without which scattered access mostly waits for the TLB.
pub fn ask_for_huge_pages(address: usize, bytes: usize) {
    const HUGE_PAGE: usize = 2 << 20;
    let start = address.next_multiple_of(HUGE_PAGE);
    let whole_pages = (address + bytes).saturating_sub(start) / HUGE_PAGE;
    if whole_pages > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no contents, whatever the range, and a refusal does no harm.
        unsafe {
            libc::madvise(start as *mut _, whole_pages * HUGE_PAGE, libc::MADV_HUGEPAGE)
        };
    }
}
