//! Signals that should not end the process at once.

use crate::failure::Failure;
use crate::output::note;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// `timeout` and job schedulers signal both a process and its group, so one request can arrive twice.
const SAME_REQUEST: Duration = Duration::from_secs(1);

/// Makes a file that outgrows `ulimit -f` an error of writing, like a full disk.
pub fn survive_file_limit() -> Result<(), Failure> {
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default())
        .map_err(ctrlc::Error::System)?;
    Ok(())
}

/// The flag is set by Ctrl-C, SIGTERM, and SIGUSR1, which launchers and schedulers pass on without a SIGKILL close
/// behind. A second Ctrl-C or SIGTERM ends the process.
pub fn stop_on_signal() -> Result<Arc<AtomicBool>, Failure> {
    let flag = Arc::new(AtomicBool::new(false));
    let (set, mut first) = (flag.clone(), None);
    ctrlc::set_handler(move || {
        if first.get_or_insert_with(Instant::now).elapsed() > SAME_REQUEST {
            std::process::exit(1);
        }
        if !set.swap(true, Ordering::Relaxed) {
            note("stopping after this step, to write a checkpoint; another signal stops at once");
        }
    })?;
    #[cfg(unix)]
    signal_hook::flag::register(signal_hook::consts::SIGUSR1, flag.clone()).map_err(ctrlc::Error::System)?;
    Ok(flag)
}
