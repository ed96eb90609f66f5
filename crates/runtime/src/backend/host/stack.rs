//! The stacks of fibers.

use std::sync::atomic::{AtomicUsize, Ordering};

use corosensei::stack::{DefaultStack, Stack, StackPointer};

/// Twice the local memory that a launch allows a thread. Only the pages in use take memory.
pub(super) const STACK_BYTES: usize = 1 << 20;
/// A guard page costs two of the 65,530 mappings that Linux gives a process, which 32 cores with blocks of
/// 1,024 threads would use up. Stacks beyond this many go without.
const MAX_GUARDED: usize = 8192;

static GUARDED: AtomicUsize = AtomicUsize::new(0);

pub(super) enum FiberStack {
    Guarded(DefaultStack),
    /// The spare capacity of an empty vector.
    Plain(Vec<u128>),
}

impl FiberStack {
    pub fn new() -> Option<Self> {
        if GUARDED.load(Ordering::Relaxed) < MAX_GUARDED {
            let stack = DefaultStack::new(STACK_BYTES).ok()?;
            GUARDED.fetch_add(1, Ordering::Relaxed);
            return Some(Self::Guarded(stack));
        }
        let mut memory = Vec::new();
        memory.try_reserve_exact(STACK_BYTES / size_of::<u128>()).ok()?;
        Some(Self::Plain(memory))
    }
}

impl Drop for FiberStack {
    fn drop(&mut self) {
        if matches!(self, Self::Guarded(_)) {
            GUARDED.fetch_sub(1, Ordering::Relaxed);
        }
    }
}

// SAFETY: the memory is owned, and aligned to 16 bytes. A launch checks the frames of the kernel and of all it
// may call, so only deep recursion or `alloca` can overflow it; kernel source is trusted to use neither.
unsafe impl Stack for FiberStack {
    fn base(&self) -> StackPointer {
        match self {
            Self::Guarded(stack) => stack.base(),
            Self::Plain(_) => self.limit().saturating_add(STACK_BYTES),
        }
    }

    fn limit(&self) -> StackPointer {
        match self {
            Self::Guarded(stack) => stack.limit(),
            Self::Plain(memory) => StackPointer::MIN.saturating_add(memory.as_ptr() as usize - 1),
        }
    }
}
