//! What can be passed to a kernel, and how it is checked against a parameter.

use std::sync::Arc;

use bytemuck::{NoUninit, Pod};

use crate::backend::Address;
use crate::memory::Allocation;
use crate::signature::{Form, Parameter};
use crate::types::{Class, Element};
use crate::{Buffer, View};

/// An argument of a launch.
///
/// | Rust | Kernel parameter |
/// |---|---|
/// | a scalar or `bool` | the scalar of the same kind and size |
/// | any other plain struct or array | a struct of the same size |
/// | [`Buffer<T>`] or [`View<T>`] | `T*`, `const T*` or `void*`, with `T` matched as above |
pub trait Argument {
    #[doc(hidden)]
    fn passed(&self) -> Passed<'_>;
}

/// An argument with its type erased. It cannot be named outside this crate, which seals [`Argument`].
pub struct Passed<'a> {
    pub(crate) element: Element,
    pub(crate) content: Content<'a>,
}

pub(crate) enum Content<'a> {
    Value(&'a [u8]),
    Memory { allocation: &'a Arc<Allocation>, address: Address },
}

impl Passed<'_> {
    pub(crate) fn check(&self, parameter: &Parameter) -> Result<(), String> {
        let form = match self.content {
            Content::Value(_) => Form::Value,
            Content::Memory { .. } => Form::Pointer,
        };
        let is_void = parameter.element.class == Class::Void;
        if form == parameter.form && (is_void || self.element == parameter.element) {
            return Ok(());
        }
        let given = Parameter { form, element: self.element, is_written: true };
        Err(format!("is {given}, but the kernel takes {parameter}"))
    }
}

impl<T: NoUninit> Argument for T {
    fn passed(&self) -> Passed<'_> {
        Passed { element: Element::of::<T>(), content: Content::Value(bytemuck::bytes_of(self)) }
    }
}

impl<'a, T: Pod> View<'a, T> {
    fn into_passed(self) -> Passed<'a> {
        let content = Content::Memory { allocation: self.allocation, address: self.address() };
        Passed { element: Element::of::<T>(), content }
    }
}

impl<T: Pod> Argument for View<'_, T> {
    fn passed(&self) -> Passed<'_> {
        self.into_passed()
    }
}

impl<T: Pod> Argument for Buffer<T> {
    fn passed(&self) -> Passed<'_> {
        self.view().into_passed()
    }
}

impl<T: Pod> Argument for &Buffer<T> {
    fn passed(&self) -> Passed<'_> {
        self.view().into_passed()
    }
}
