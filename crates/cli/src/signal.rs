//! Ctrl-C and SIGTERM.

use crate::failure::Failure;
use crate::output::note;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The first Ctrl-C or SIGTERM sets the flag, and the second ends the process.
pub fn stop_on_signal() -> Result<Arc<AtomicBool>, Failure> {
    let flag = Arc::new(AtomicBool::new(false));
    let set = flag.clone();
    ctrlc::set_handler(move || {
        if set.swap(true, Ordering::Relaxed) {
            std::process::exit(1);
        }
        note("stopping after this step, to write a checkpoint; a second signal stops at once");
    })?;
    Ok(flag)
}
