//! MPI as a transport. MPI's own errors end the job with its own message.
#![allow(unsafe_code)]

use crate::Error;
use deuteron_runtime::DeviceName;
use deuteron_runtime::transport::{Message, Place, Transport, wrong_length};
use mpi::environment::{self, Universe};
use mpi::topology::SimpleCommunicator;
use mpi::traits::{AsRaw, Communicator, Root};
use mpi::{Threading, ffi};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use std::ffi::{c_int, c_void};

/// MPI counts in `int`, so a longer message goes in pieces. Those with one tag arrive in order.
const PIECE: usize = 1 << 30;
const TAG: c_int = 0;
/// After so many tests of its requests, a waiting thread lets others have its core between tests.
const EAGER_TESTS: u32 = 100;

pub struct Connection {
    parcels: SimpleCommunicator,
    /// For the end of the job, whose messages must never be taken for parcels.
    pub endings: SimpleCommunicator,
    /// If MPI was started here. Dropping it finalises MPI, so it comes last.
    _universe: Option<Universe>,
}

// SAFETY: with `MPI_THREAD_SERIALIZED` any thread may use the handles, one at a time.
unsafe impl Send for Connection {}

pub struct World {
    place: Place,
    /// Held for each call of MPI but not between them, so that a thread can abort while another waits.
    pub connection: Mutex<Option<Connection>>,
}

impl World {
    pub fn join(started: Option<usize>) -> Result<Self, Error> {
        if environment::is_finalized() {
            return Err(Error::Unusable("it has been finalised"));
        }
        let universe = mpi::initialize_with_threading(Threading::Serialized).map(|(universe, _)| universe);
        if environment::threading_support() < Threading::Serialized {
            return Err(Error::Unusable("it does not provide MPI_THREAD_SERIALIZED"));
        }
        let world = SimpleCommunicator::world();
        let (rank, count) = (world.rank() as usize, world.size() as usize);
        if let Some(started) = started.filter(|&started| started > 1 && count == 1) {
            return Err(Error::Unconnected { started, connected: count });
        }
        let (local, mut machine) = (world.split_shared(world.rank()), rank);
        local.process_at_rank(0).broadcast_into(&mut machine);
        let place = Place { rank, count, machine, local_rank: local.rank() as usize };
        let connection =
            Connection { parcels: world.duplicate(), endings: world.duplicate(), _universe: universe };
        Ok(Self { place, connection: Mutex::new(Some(connection)) })
    }

    /// None once the job has finished.
    pub fn lock(&self) -> Option<MappedMutexGuard<'_, Connection>> {
        MutexGuard::try_map(self.connection.lock(), Option::as_mut).ok()
    }
}

impl Drop for World {
    /// Finalising would wait for ranks that may be waiting for this one. Without it the launcher ends them.
    fn drop(&mut self) {
        std::mem::forget(self.connection.get_mut().take());
    }
}

impl std::fmt::Debug for World {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "MPI rank {} of {}", self.place.rank, self.place.count)
    }
}

/// Each piece's message, address and length.
fn pieces(messages: &[Message]) -> impl Iterator<Item = (&Message, *mut c_void, c_int)> {
    messages.iter().flat_map(|message| {
        (0..message.bytes).step_by(PIECE).map(move |offset| {
            (message, (message.address + offset as u64) as _, PIECE.min(message.bytes - offset) as c_int)
        })
    })
}

/// Calls an extension `int name(void)`, if this MPI has it.
#[cfg(unix)]
fn answers_yes(name: &str) -> bool {
    let program = libloading::os::unix::Library::this();
    // SAFETY: Open MPI and MPICH declare the queries so, and allow them once MPI has started.
    unsafe { program.get::<unsafe extern "C" fn() -> c_int>(name.as_bytes()).is_ok_and(|query| query() == 1) }
}

#[cfg(not(unix))]
fn answers_yes(_: &str) -> bool {
    false
}

impl Transport for World {
    fn place(&self) -> Place {
        self.place
    }

    fn reaches(&self, gpu: DeviceName) -> bool {
        let queries: &[&str] = match gpu {
            DeviceName::Cuda(_) => &["MPIX_Query_cuda_support"],
            DeviceName::Hip(_) => &["MPIX_Query_rocm_support", "MPIX_Query_hip_support"],
            _ => &[],
        };
        let is_declined = std::env::var_os("DEUTERON_GPU_AWARE_MPI").is_some_and(|value| value == "0");
        !is_declined && self.lock().is_some_and(|_connection| queries.iter().any(|name| answers_yes(name)))
    }

    unsafe fn transfer(&self, sends: &[Message], receives: &[Message]) -> deuteron_runtime::Result<()> {
        let lock = || {
            let rank = sends.iter().chain(receives).next().map_or(0, |message| message.rank);
            let finished =
                || deuteron_runtime::Error::Exchange { rank, reason: "the job has finished".into() };
            self.lock().ok_or_else(finished)
        };
        // SAFETY: MPI is called under the lock, with memory that the caller vouches for until all requests
        // have completed. A status is plain integers.
        unsafe {
            let (byte, mut requests) = (ffi::RSMPI_UINT8_T, vec![]);
            let connection = lock()?;
            let (communicator, mut request) = (connection.parcels.as_raw(), ffi::RSMPI_REQUEST_NULL);
            for (message, address, len) in pieces(receives) {
                ffi::MPI_Irecv(address, len, byte, message.rank as c_int, TAG, communicator, &mut request);
                requests.push(request);
            }
            for (message, address, len) in pieces(sends) {
                ffi::MPI_Isend(address, len, byte, message.rank as c_int, TAG, communicator, &mut request);
                requests.push(request);
            }
            drop(connection);

            let mut statuses = vec![std::mem::zeroed::<ffi::MPI_Status>(); requests.len()];
            let (mut are_complete, mut tests) = (0, 0u32);
            while are_complete == 0 {
                tests = tests.saturating_add(1);
                if tests > EAGER_TESTS {
                    std::thread::yield_now();
                }
                let (_connection, count) = (lock()?, requests.len() as c_int);
                ffi::MPI_Testall(count, requests.as_mut_ptr(), &mut are_complete, statuses.as_mut_ptr());
            }
            let _connection = lock()?;
            pieces(receives).zip(&statuses).try_for_each(|((message, _, len), status)| {
                let mut received = 0;
                ffi::MPI_Get_count(status, byte, &mut received);
                if received == len { Ok(()) } else { Err(wrong_length(message)) }
            })
        }
    }
}
