//! Signals that should not end the process at once. SIGHUP is left alone: a handler would undo `nohup`.

use crate::failure::Failure;
use signal_hook::consts;
use signal_hook::flag::register;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// Makes a file that outgrows `ulimit -f` an error of writing, like a full disk.
pub fn survive_file_limit() -> Result<(), Failure> {
    #[cfg(unix)]
    register(consts::SIGXFSZ, Arc::default()).map_err(Failure::Signals)?;
    Ok(())
}

/// The flag is set by Ctrl-C, SIGTERM, and SIGUSR1, which launchers and schedulers pass on without a SIGKILL close
/// behind. A second Ctrl-C or SIGTERM ends the process.
pub fn stop_on_signal() -> Result<Arc<AtomicBool>, Failure> {
    let flag = Arc::default();
    listen(Arc::clone(&flag)).map_err(Failure::Signals)?;
    Ok(flag)
}

#[cfg(unix)]
fn listen(flag: Arc<AtomicBool>) -> std::io::Result<()> {
    use crate::output::note;
    use std::sync::atomic::Ordering;
    use std::time::{Duration, Instant};

    /// `timeout` and job schedulers signal both a process and its group, so one request can arrive twice.
    const SAME_REQUEST: Duration = Duration::from_secs(1);

    register(consts::SIGUSR1, flag.clone())?;
    let mut requests = signal_hook::iterator::Signals::new([consts::SIGINT, consts::SIGTERM])?;
    let answer = move || {
        let mut first = None;
        for _ in &mut requests {
            if first.get_or_insert_with(Instant::now).elapsed() > SAME_REQUEST {
                std::process::exit(1);
            }
            if !flag.swap(true, Ordering::Relaxed) {
                note("stopping after this step, to write a checkpoint; another signal stops at once");
            }
        }
    };
    std::thread::Builder::new().spawn(answer).map(drop)
}

#[cfg(not(unix))]
fn listen(flag: Arc<AtomicBool>) -> std::io::Result<()> {
    register(consts::SIGINT, flag).map(drop)
}
