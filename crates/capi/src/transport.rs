//! The caller's way to reach other ranks.

use crate::status::{Result, bad};
use deuteron_runtime::DeviceName;
use deuteron_runtime::internal::transport::{Place, RawMessage, Transport, failure};
use std::ffi::c_void;

/// Bytes for or from another rank.
#[repr(C)]
pub struct deuteron_transport_message {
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
    /// Whether messages may lie in a GPU's memory.
    pub is_gpu_aware: bool,
    /// Sends and receives all at once, and waits. It returns 0 for success, and runs on the thread that called Deuteron.
    pub transfer: Option<
        unsafe extern "C" fn(
            context: *mut c_void,
            sends: *const deuteron_transport_message,
            send_count: i64,
            receives: *const deuteron_transport_message,
            receive_count: i64,
        ) -> i32,
    >,
    /// Called once, when nothing uses the ranks any more. It may be null.
    pub release: Option<unsafe extern "C" fn(context: *mut c_void)>,
    /// Passed to both.
    pub context: *mut c_void,
}

#[derive(Debug)]
pub(crate) struct CheckedTransport(deuteron_transport);

// SAFETY: the context is only handed back to the caller's functions, on threads from which the caller calls.
unsafe impl Send for CheckedTransport {}
// SAFETY: as above.
unsafe impl Sync for CheckedTransport {}

impl CheckedTransport {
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

impl Transport for CheckedTransport {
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
        let described = |message: &RawMessage| deuteron_transport_message {
            rank: message.rank as i64,
            data: message.address as *mut c_void,
            bytes: message.bytes as i64,
        };
        let [out, back] = [sends, receives].map(|messages| Vec::from_iter(messages.iter().map(described)));
        // SAFETY: the caller gave the function with its context, and the messages are as this method's contract says.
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

impl Drop for CheckedTransport {
    fn drop(&mut self) {
        if let Some(release) = self.0.release {
            // SAFETY: the caller gave the function with its context, and this is the last use of both.
            unsafe { release(self.0.context) }
        }
    }
}
