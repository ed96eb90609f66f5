//! What the caller lends for longer than one call: a stream, a way to reach other ranks, and functions for
//! progress and for preconditioning.

use crate::status::{Result, bad};
use deuteron_runtime::internal::transport::{Place, RawMessage, Transport, failure};
use deuteron_runtime::{Device, DeviceName, Stream};
use deuteron_sparse::Scalar;
use deuteron_sparse::linear::HostSystem;
use std::ffi::{CStr, c_char, c_void};
use std::ptr::NonNull;

pub(crate) fn borrow_stream(device: &Device, stream: *mut c_void) -> Stream {
    // SAFETY: it is the default stream, or one that the caller promises to be this device's and to keep.
    unsafe { device.borrow_stream(stream) }
}

/// Gets a line of progress, on the thread that started the work. Anything but 0 stops the work.
pub type deuteron_progress = Option<unsafe extern "C" fn(line: *const c_char, context: *mut c_void) -> i32>;

pub(crate) fn asks_to_stop(progress: deuteron_progress, line: &CStr, context: usize) -> bool {
    // SAFETY: the caller gave the function with its context.
    progress.is_some_and(|progress| unsafe { progress(line.as_ptr(), context as *mut c_void) } != 0)
}

/// Sets y to a fixed linear approximation of the inverse of A times x. Both are in main memory on any device, and hold
/// `count` numbers of the matrix's type. It runs on the thread that solves, and anything but 0 ends the solve.
pub type deuteron_preconditioner =
    Option<unsafe extern "C" fn(x: *const c_void, y: *mut c_void, count: i64, context: *mut c_void) -> i32>;

#[derive(Clone, Copy)]
pub(crate) struct OwnPreconditioner {
    function: unsafe extern "C" fn(*const c_void, *mut c_void, i64, *mut c_void) -> i32,
    context: *mut c_void,
}

impl OwnPreconditioner {
    pub fn new(function: deuteron_preconditioner, context: Option<NonNull<c_void>>) -> Option<Self> {
        Some(Self { function: function?, context: context.map_or(std::ptr::null_mut(), NonNull::as_ptr) })
    }
}

impl<T: Scalar> HostSystem<T> for OwnPreconditioner {
    fn apply(&self, x: &[T], y: &mut [T]) -> std::result::Result<(), deuteron_krylov::Error> {
        let count = x.len().min(y.len()) as i64;
        // SAFETY: the caller gave the function with its context, and both vectors hold `count` numbers.
        match unsafe { (self.function)(x.as_ptr().cast(), y.as_mut_ptr().cast(), count, self.context) } {
            0 => Ok(()),
            code => Err(deuteron_krylov::Error::Operator(
                format!("the preconditioner gave the code {code}").into(),
            )),
        }
    }
}

/// Bytes for or from another rank.
#[repr(C)]
pub struct deuteron_parcel {
    /// The other rank.
    pub rank: i64,
    /// Where they start.
    pub data: *mut c_void,
    /// How many they are.
    pub bytes: i64,
}

/// How one rank reaches the others. `deuteron_mpi.h` fills it in from a communicator.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub struct deuteron_transport {
    /// This rank's number.
    pub rank: i32,
    /// How many ranks there are.
    pub count: i32,
    /// The lowest rank on this machine.
    pub machine: i32,
    /// This rank's number among those of its machine.
    pub local_rank: i32,
    /// Whether parcels may lie in a GPU's memory.
    pub is_gpu_aware: bool,
    /// Sends and receives all at once, and waits. It returns 0 for success, and runs on the thread that called Deuteron.
    pub transfer: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            sends: *const deuteron_parcel,
            send_count: i64,
            receives: *const deuteron_parcel,
            receive_count: i64,
        ) -> i32,
    >,
    /// Called once, when nothing uses the ranks any more. It may be null.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Passed to both.
    pub context: *mut c_void,
}

#[derive(Debug)]
pub(crate) struct Lent(deuteron_transport);

// SAFETY: the context is only handed back to the caller's functions, on threads from which the caller calls.
unsafe impl Send for Lent {}
// SAFETY: as above.
unsafe impl Sync for Lent {}

impl Lent {
    pub fn new(transport: deuteron_transport) -> Result<Self> {
        let deuteron_transport { rank, count, machine, local_rank, transfer, .. } = transport;
        let is_sound =
            (0..count).contains(&rank) && (0..=rank).contains(&machine) && (0..=rank).contains(&local_rank);
        if count > 0 && (!is_sound || transfer.is_none()) {
            return Err(bad("a transport needs its `transfer`, and 0 ≤ machine, local_rank ≤ rank < count"));
        }
        if count <= 0 {
            return Err(bad(
                "the transport has no ranks: MPI must be running, and the communicator not null",
            ));
        }
        Ok(Self(transport))
    }
}

impl Transport for Lent {
    fn place(&self) -> Place {
        let deuteron_transport { rank, count, machine, local_rank, .. } = self.0;
        let [rank, count, machine, local_rank] =
            [rank, count, machine, local_rank].map(|number| number as usize);
        Place { rank, count, machine, local_rank }
    }

    fn reaches(&self, _gpu: DeviceName) -> bool {
        self.0.is_gpu_aware
    }

    unsafe fn transfer(&self, sends: &[RawMessage], receives: &[RawMessage]) -> deuteron_runtime::Result<()> {
        let parcel = |message: &RawMessage| deuteron_parcel {
            rank: message.rank as i64,
            data: message.address as *mut c_void,
            bytes: message.bytes as i64,
        };
        let [out, back] = [sends, receives].map(|messages| Vec::from_iter(messages.iter().map(parcel)));
        // SAFETY: the caller gave the function with its context, and the parcels are as this method's contract says.
        let code = self.0.transfer.map(|transfer| unsafe {
            transfer(self.0.context, out.as_ptr(), out.len() as i64, back.as_ptr(), back.len() as i64)
        });
        match (code, receives.iter().chain(sends).next()) {
            (Some(code), Some(message)) if code != 0 => Err(failure(
                message.rank,
                format!(
                    "the transport gave the code {code}; all ranks must make the same calls, with the same options"
                ),
            )),
            _ => Ok(()),
        }
    }
}

impl Drop for Lent {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: the caller gave the function with its context, and this is the last use of both.
            unsafe { release(self.0.context) }
        }
    }
}
