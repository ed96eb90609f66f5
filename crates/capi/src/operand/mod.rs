//! A caller's array during one call: checked, and reached from the host or the device.

mod staged;

pub(crate) use staged::Staged;

use crate::array::{Coded, DEUTERON_IN_PLACE, DEUTERON_ON_DEVICE, DEUTERON_ON_HOST, deuteron_array, name_of};
use crate::buffer::Buffer;
use crate::columns::Columns;
use crate::handle::{self, Shared};
use crate::pack::Pack;
use crate::pointers::given;
use crate::status::{Result, bad};
use deuteron_runtime::internal::untyped::{Axis, Class, Element};
use deuteron_runtime::{self as runtime, DeviceName, Stream};
use std::borrow::Cow;
use std::ops::Range;

pub(crate) struct Operand<'a> {
    pub array: &'a deuteron_array,
    pub element: Element,
    pub axes: Vec<Axis>,
    /// From its first element to the end of its last.
    pub span: Range<u64>,
    owner: Option<Shared>,
    /// The device that it is known to be on.
    home: Option<DeviceName>,
    what: &'a str,
}

impl<'a> Operand<'a> {
    pub fn new(array: Option<&'a deuteron_array>, what: &'a str) -> Result<Self> {
        Self::checked(given(array, what)?, what).map_err(|error| error.about(what))
    }

    pub fn checked(array: &'a deuteron_array, what: &'a str) -> Result<Self> {
        let (element, (axes, bytes)) = (array.kernel_element()?, array.axes()?);
        let address = match array.place {
            DEUTERON_ON_HOST | DEUTERON_ON_DEVICE => array.data as u64,
            DEUTERON_IN_PLACE if axes.is_empty() && bytes <= size_of_val(&array.value) => {
                array.value.as_ptr() as u64
            }
            other => return Err(bad(format!("{other} is no place for it, as DEUTERON_ON_HOST would be"))),
        };
        let alignment = if element.class == Class::Struct { 1 } else { element.bytes as u64 };
        if bytes > 0 && (address == 0 || !address.is_multiple_of(alignment)) {
            return Err(bad(if address == 0 { "its data is null" } else { "its data is not aligned" }));
        }
        let span = address..address.saturating_add(bytes as u64);
        let mut operand = Self { array, element, axes, span, owner: None, home: None, what };
        if array.owner != 0 {
            operand.find_owner()?;
        }
        Ok(operand)
    }

    fn find_owner(&mut self) -> Result<()> {
        let (kind, owner) = handle::any(self.array.owner, "array's owner")?;
        let holds = |held: Range<u64>| held.start <= self.span.start && self.span.end <= held.end;
        let (is_held, home) = if let Some(buffer) = owner.downcast_ref::<Buffer>() {
            (self.is_on_device() && holds(buffer.span()), Some(buffer.device()))
        } else if let Some(pack) = owner.downcast_ref::<Pack>() {
            (pack.spans(self.is_on_device()).any(holds), self.is_on_device().then(|| pack.device()))
        } else if owner.is::<Columns>() {
            (!self.is_on_device(), None)
        } else {
            return Err(handle::other_kind("array's owner", kind));
        };
        if !is_held && !self.span.is_empty() {
            return Err(bad(format!("it does not lie within its {kind}")));
        }
        (self.owner, self.home) = (Some(owner), home);
        Ok(())
    }

    pub fn refusal(&self, reason: impl std::fmt::Display) -> crate::status::Error {
        bad(format!("{} {reason}", self.what))
    }

    pub fn is_on_device(&self) -> bool {
        self.array.place == DEUTERON_ON_DEVICE
    }

    pub fn len(&self) -> usize {
        self.axes.iter().map(|axis| axis.extent).product()
    }

    pub fn bytes(&self) -> usize {
        (self.span.end - self.span.start) as usize
    }

    pub fn shape(&self) -> Vec<usize> {
        self.axes.iter().map(|axis| axis.extent).collect()
    }

    pub fn is_row_major(&self) -> bool {
        Axis::are_dense(self.axes.iter().rev())
    }

    pub fn dense(self) -> Result<Self> {
        match self.is_row_major() || Axis::are_dense(&self.axes) {
            true => Ok(self),
            false => Err(self.refusal("has gaps between its elements")),
        }
    }

    pub fn writable(self) -> Result<Self> {
        match self.array.is_read_only || self.array.place == DEUTERON_IN_PLACE {
            true => Err(self.refusal("is read-only, but would be written")),
            false => Ok(self),
        }
    }

    /// Checks that it is a dense array of `T`.
    pub fn of<T: Coded>(self) -> Result<Self> {
        if self.array.element != T::CODE {
            let (held, wanted) = (name_of(self.array.element), name_of(T::CODE));
            return Err(self.refusal(format_args!("holds {held}, but must hold {wanted}")));
        }
        if !self.span.start.is_multiple_of(align_of::<T>() as u64) {
            return Err(self.refusal("is not aligned"));
        }
        self.dense()
    }

    pub fn with_len(self, len: usize) -> Result<Self> {
        match self.len() {
            held if held == len => Ok(self),
            held => Err(self.refusal(format_args!("has {held} elements, but must have {len}"))),
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.span.start < other.span.end && other.span.start < self.span.end
    }

    /// Whether the host can read it where it is, if `stream` is that of the call's device.
    pub fn is_at_hand(&self, stream: Option<&Stream>) -> bool {
        let device = self.home.or(stream.map(|stream| stream.device().name()));
        !self.is_on_device() || device == Some(DeviceName::Cpu)
    }

    fn check_home(&self, stream: &Stream) -> Result<()> {
        match (self.home, stream.device().name()) {
            (Some(home), user) if home != user => {
                Err(self.refusal(format_args!("is on {home}, not on {user}")))
            }
            _ => Ok(()),
        }
    }

    /// Its memory itself, which must be the device's.
    pub fn borrowed(&self, stream: &Stream) -> Result<runtime::Buffer<u8>> {
        self.check_home(stream)?;
        if !self.is_on_device() && stream.device().name() != DeviceName::Cpu {
            return Err(self.refusal("must be on the device"));
        }
        // SAFETY: the caller says that the memory is this device's, and keeps it until its stream has finished.
        Ok(unsafe { stream.device().borrow(self.span.start, self.bytes(), self.owner.clone()) })
    }

    /// Its span as bytes, or as the `T` that [`of`](Self::of) has checked. It is copied if it is on a GPU.
    pub fn read<T: bytemuck::Pod>(&self, stream: Option<&Stream>) -> Result<Cow<'_, [T]>> {
        if self.is_at_hand(stream) {
            return Ok(Cow::Borrowed(on_host(&self.span)));
        }
        let stream = stream.ok_or_else(|| self.refusal("must be in main memory"))?;
        Ok(Cow::Owned(stream.to_vec(self.borrowed(stream)?.view().cast::<T>()?)?))
    }

    /// Lets `change` write its span, which no other operand in use may overlap. It is [`writable`](Self::writable).
    pub fn update<T: bytemuck::Pod, R>(
        &self,
        stream: Option<&Stream>,
        change: impl FnOnce(&mut [T]) -> Result<R>,
    ) -> Result<R> {
        if self.is_at_hand(stream) {
            return change(on_host_mut(&self.span));
        }
        let stream = stream.ok_or_else(|| self.refusal("must be in main memory"))?;
        let mut values = self.read::<T>(Some(stream))?.into_owned();
        let result = change(&mut values)?;
        stream.upload(&values, self.borrowed(stream)?.view().cast::<T>()?)?;
        Ok(result)
    }

    /// Where in its span each element is, with the last index running fastest.
    pub fn offsets(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.len()).map(|mut rest| {
            let step = |axis: &Axis| {
                let index = rest % axis.extent;
                rest /= axis.extent;
                index * axis.stride
            };
            self.axes.iter().rev().map(step).sum()
        })
    }
}

/// The first element and the length of a span of `T`.
fn parts<T>(span: &Range<u64>) -> (*mut T, usize) {
    let first = if span.is_empty() { std::ptr::dangling_mut() } else { span.start as *mut T };
    assert!(first.is_aligned(), "an operand is checked for its type before it is read");
    (first, (span.end - span.start) as usize / size_of::<T>())
}

fn on_host<T: bytemuck::Pod>(span: &Range<u64>) -> &[T] {
    let (first, len) = parts(span);
    // SAFETY: the span is an operand's, in main memory, which the caller keeps for the length of the call.
    unsafe { std::slice::from_raw_parts(first, len) }
}

#[allow(clippy::mut_from_ref, reason = "the memory is the caller's, and the span only says where")]
fn on_host_mut<T: bytemuck::Pod>(span: &Range<u64>) -> &mut [T] {
    let (first, len) = parts(span);
    // SAFETY: as above; and it is asked only of a writable operand, while no other that overlaps it is read.
    unsafe { std::slice::from_raw_parts_mut(first, len) }
}
