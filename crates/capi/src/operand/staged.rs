//! Operands on the device of their call.

use super::{Operand, on_host, on_host_mut};
use crate::status::Result;
use deuteron_runtime::{Buffer, DeviceName, Stream, View};
use std::ops::Range;

/// A call's arrays on its device. Those in main memory are copied there, and back if they are written. Arrays that
/// overlap share one copy, so that a kernel sees them overlap too.
pub(crate) struct Staged {
    /// The memory of each operand, or the copy that holds it and where.
    places: Vec<Place>,
    copies: Vec<(Range<u64>, Buffer<u8>)>,
}

enum Place {
    Borrowed(Buffer<u8>),
    Copied(Range<u64>),
}

/// A copy keeps its original's alignment up to this.
const ALIGNMENT: u64 = 256;

impl Staged {
    pub fn new<'a>(stream: &Stream, operands: impl IntoIterator<Item = &'a Operand<'a>>) -> Result<Self> {
        let is_host = stream.device().name() == DeviceName::Cpu;
        let place = |operand: &Operand<'_>| match is_host || operand.is_on_device() {
            true => operand.borrowed(stream).map(Place::Borrowed),
            false => Ok(Place::Copied(operand.span.clone())),
        };
        let operands = operands.into_iter();
        let mut places = Vec::with_capacity(operands.size_hint().0);
        for operand in operands {
            places.push(place(operand)?);
        }

        let copied = |place: &Place| if let Place::Copied(span) = place { Some(span.clone()) } else { None };
        let mut spans = Vec::from_iter(places.iter().filter_map(copied));
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|next, joined| {
            let meets = next.start <= joined.end;
            if meets {
                joined.end = joined.end.max(next.end);
            }
            meets
        });
        let copy = |span: Range<u64>| {
            let before = (span.start % ALIGNMENT) as usize;
            let buffer = stream.device().allocate(before + (span.end - span.start) as usize)?;
            stream.upload(on_host::<u8>(&span), buffer.slice(before..)?)?;
            Ok((span.start - before as u64..span.end, buffer))
        };
        Ok(Self { copies: spans.into_iter().map(copy).collect::<Result<_>>()?, places })
    }

    pub fn view<T: bytemuck::Pod>(&self, operand: usize) -> Result<View<'_, T>> {
        let bytes = match &self.places[operand] {
            Place::Borrowed(buffer) => buffer.view(),
            Place::Copied(span) => {
                // The copies rise, and only a copy's padding can reach into the one before.
                let holder = self.copies.partition_point(|(held, _)| held.end < span.end);
                let (held, buffer) = &self.copies[holder];
                buffer.slice((span.start - held.start) as usize..(span.end - held.start) as usize)?
            }
        };
        Ok(bytes.cast()?)
    }

    /// Copies back the operands of these numbers.
    pub fn finish(self, stream: &Stream, written: impl IntoIterator<Item = usize>) -> Result<()> {
        for operand in written {
            if let Place::Copied(span) = &self.places[operand] {
                stream.download(self.view::<u8>(operand)?, on_host_mut(span))?;
            }
        }
        Ok(())
    }
}
