//! What the caller lends for longer than one call: a stream, and functions for progress and for preconditioning.

use deuteron_runtime::{Device, Stream};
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
