//! Running work without the GIL: on the package's own threads, with progress and Ctrl-C.

use crate::error::{Result, bad_value};
use parking_lot::Mutex;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::Duration;

const POLL: Duration = Duration::from_millis(200);
/// Work on fewer numbers than this is done before another thread has woken.
const LEAST_FOR_THREADS: usize = 1 << 15;
const MOST_THREADS: usize = 4096;

/// With the process that made it, as a forked child has none of its threads.
static POOL: Mutex<Option<(u32, Arc<ThreadPool>)>> = Mutex::new(None);

/// Zero threads mean all cores.
fn start(threads: usize) -> Result<(u32, Arc<ThreadPool>)> {
    Ok((std::process::id(), Arc::new(ThreadPoolBuilder::new().num_threads(threads).build()?)))
}

fn pool(_: Python<'_>) -> Result<Arc<ThreadPool>> {
    let mut held = POOL.lock();
    let current = match held.take() {
        Some(own) if own.0 == std::process::id() => own,
        inherited => start(inherited.map_or(0, |(_, pool)| Box::leak(Box::new(pool)).current_num_threads()))?,
    };
    Ok(held.insert(current).1.clone())
}

/// Sets how many CPU threads later calls use. The default is one for each core.
#[pyfunction]
pub fn set_threads(py: Python<'_>, threads: usize) -> Result<()> {
    if !(1..=MOST_THREADS).contains(&threads) {
        return Err(bad_value(format!("the number of threads must be from 1 to {MOST_THREADS}")));
    }
    pool(py)?;
    *POOL.lock() = Some(start(threads)?);
    Ok(())
}

/// For one pass over so many numbers, which is not worth interrupting.
pub fn brief<T: Send>(py: Python<'_>, numbers: usize, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    let pool = (numbers >= LEAST_FOR_THREADS).then(|| pool(py)).transpose()?;
    py.detach(|| match pool {
        Some(pool) => pool.install(work),
        None => work(),
    })
}

/// A Python function that takes a line of status.
pub type Progress<'a, 'py> = Option<&'a Bound<'py, PyAny>>;

/// What long work shares with the thread that waits for it.
#[derive(Default)]
pub struct Watch {
    pub stop: Arc<AtomicBool>,
    status: Mutex<Option<String>>,
}

impl Watch {
    pub fn show(&self, status: String) {
        *self.status.lock() = Some(status);
    }

    /// Meanwhile it passes the latest status to `progress`. An exception there, or a signal's, sets the flag.
    pub fn run<T: Send>(
        &self,
        py: Python<'_>,
        progress: Progress<'_, '_>,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        let ((done, finished), mut outcome) = (channel::<()>(), None);
        let (finished, mut polled) = (Mutex::new(finished), Ok(()));
        self.stop.store(false, Ordering::Relaxed);
        pool(py)?.in_place_scope(|scope| {
            scope.spawn(|_| {
                let _hangs_up_at_the_end = done;
                outcome = Some(work());
            });
            while py.detach(|| finished.lock().recv_timeout(POLL)) == Err(RecvTimeoutError::Timeout) {
                if polled.is_ok() {
                    let status = self.status.lock().clone();
                    let report = progress.zip(status).map(|(progress, status)| progress.call1((status,)));
                    polled = report.transpose().and_then(|_| py.check_signals());
                    self.stop.store(polled.is_err(), Ordering::Relaxed);
                }
            }
        });
        polled?;
        outcome.expect("the scope waits for its work, and passes on a panic")
    }
}
