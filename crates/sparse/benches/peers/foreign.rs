//! Calls C functions that return a status.
#![allow(unsafe_code)]

use crate::Result;
pub use libloading::Library;

pub fn open(path: &str) -> Result<Library> {
    // SAFETY: the user names a library that they trust.
    Ok(unsafe { Library::new(path) }?)
}

pub fn address<T: ?Sized>(value: &T) -> usize {
    std::ptr::from_ref(value).expose_provenance()
}

pub fn output<T: ?Sized>(value: &mut T) -> usize {
    std::ptr::from_mut(value).expose_provenance()
}

/// Calls a function of a library with arguments of any C types, and fails unless it returns 0.
macro_rules! call {
    ($library:expr, $name:expr $(, $argument:expr)* $(,)?) => {{
        let name: &str = $name;
        // SAFETY: each caller passes what the library's header declares, and memory that outlives its use.
        let status = unsafe {
            $library.get::<unsafe extern "C" fn($(call!(@any $argument)),*) -> i32>(name).map(|function| function($($argument),*))
        };
        match status {
            Ok(0) => $crate::Result::Ok(()),
            Ok(status) => Err(format!("{name} returned {status}").into()),
            Err(error) => Err(error.into()),
        }
    }};
    (@any $argument:expr) => { _ };
}
pub(crate) use call;
