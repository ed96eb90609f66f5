//! Deuteron for C. `docs/c.md` is the guide.
//!
//! The public items here become `include/deuteron.h` and `fortran/bindings.f90`, with their comments, so they have C's
//! names. `tests/bindings` writes both files, and fails if they are out of date.
//!
//! # Safety
//!
//! Only C can call these functions, and it promises what any C library is promised: a pointer is null or points to what
//! its type and count say, a text ends in a zero, and no other thread writes them during the call. Handles need no
//! promise. The `unsafe` blocks that rely on this are in `pointers.rs`, `operand/`, `callbacks.rs` and
//! `transport.rs`.
#![allow(unsafe_code, reason = "every exported function is `no_mangle`")]
#![allow(non_camel_case_types, reason = "they are C's names")]

pub mod array;
mod buffer;
mod callbacks;
mod columns;
mod copy;
mod device;
mod handle;
mod launch;
mod matrix;
mod operand;
mod orbit;
mod pack;
mod pointers;
mod program;
mod ranks;
mod run;
mod shell;
mod status;
mod table;
pub mod tally;
mod transport;
mod value;
