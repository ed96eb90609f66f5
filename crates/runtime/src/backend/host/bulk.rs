//! Large copies and fills, spread over the rayon pool because one core cannot use all the memory's bandwidth.
//!
//! As in a launch, the caller works too and never takes up unrelated jobs, which could need its device.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use parking_lot::RwLock;

use crate::backend::Address;

/// A smaller piece is done before another thread has woken.
const MIN_PIECE: usize = 1 << 20;

/// # Safety
/// Both ranges must be valid during the call, and must not overlap.
pub(super) unsafe fn copy(from: Address, to: Address, bytes: usize) {
    // SAFETY: the pieces are disjoint parts of the ranges, and none outlasts the call.
    in_pieces(bytes, move |start, len| unsafe {
        (to as *mut u8).add(start).copy_from_nonoverlapping((from as *const u8).add(start), len);
    });
}

/// # Safety
/// The range must be valid for writing during the call.
pub(super) unsafe fn fill(to: Address, value: u8, bytes: usize) {
    // SAFETY: the pieces are disjoint parts of the range, and none outlasts the call.
    in_pieces(bytes, move |start, len| unsafe { (to as *mut u8).add(start).write_bytes(value, len) });
}

/// Calls `work(start, len)` once for each piece of `0..bytes`, and returns when all have ended.
fn in_pieces(bytes: usize, work: impl Fn(usize, usize) + Copy + Send + 'static) {
    if bytes < 2 * MIN_PIECE {
        return work(0, bytes);
    }
    // One piece a thread, because `memcpy` bypasses the cache only for long ranges.
    let pieces = rayon::current_num_threads().min(bytes / MIN_PIECE);
    let piece = bytes.div_ceil(pieces).next_multiple_of(4096);
    let (next, working) = (Arc::new(AtomicUsize::new(0)), Arc::new(RwLock::new(())));
    let take_pieces = {
        let working = working.clone();
        move || {
            let _working = working.read();
            let starts = std::iter::repeat_with(|| next.fetch_add(piece, Ordering::Relaxed));
            starts.take_while(|&start| start < bytes).for_each(|start| work(start, piece.min(bytes - start)));
        }
    };
    (1..pieces).for_each(|_| rayon::spawn(take_pieces.clone()));
    take_pieces();
    // Every piece has been taken, under the lock. A thread that comes later finds none.
    drop(working.write());
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::*;

    #[test]
    fn the_pieces_run_at_once_and_end_before_the_call() {
        static BEGUN: AtomicUsize = AtomicUsize::new(0);
        static DONE_IN_COMPANY: AtomicUsize = AtomicUsize::new(0);
        let (bytes, deadline) = (8 * MIN_PIECE + 3, Instant::now() + Duration::from_secs(30));
        let work = move |_, len| {
            BEGUN.fetch_add(1, Ordering::SeqCst);
            while Instant::now() < deadline {
                std::thread::sleep(Duration::from_millis(1));
                if BEGUN.load(Ordering::SeqCst) == 4 {
                    DONE_IN_COMPANY.fetch_add(len, Ordering::SeqCst);
                    return;
                }
            }
        };
        rayon::ThreadPoolBuilder::new().num_threads(4).build().unwrap().install(|| in_pieces(bytes, work));
        assert_eq!(DONE_IN_COMPANY.load(Ordering::SeqCst), bytes);
    }
}
