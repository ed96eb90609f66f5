//! A pattern on a device, with what has been worked out from it.

use super::spans::Spans;
use super::tiling::{SPARE_BYTES, Tiling};
use crate::shape::Frame;
use crate::{Pattern, Result};
use bytemuck::Pod;
use deuteron_runtime::{Buffer, Stream, View};
use deuteron_support::get_or_make;
use std::sync::OnceLock;

#[derive(Debug)]
pub(crate) struct Structure {
    pub frame: Frame,
    pub offsets: Buffer<usize>,
    pub columns: Spared<u32>,
    /// A product's pattern is fetched only if the host needs it.
    host: OnceLock<Pattern>,
    tiling: OnceLock<Tiling>,
    spans: OnceLock<Spans>,
}

impl Structure {
    pub fn new(frame: Frame, offsets: Buffer<usize>, columns: Spared<u32>) -> Self {
        Self {
            frame,
            offsets,
            columns,
            host: OnceLock::new(),
            tiling: OnceLock::new(),
            spans: OnceLock::new(),
        }
    }

    pub fn upload(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        let columns = Spared::new(stream, pattern.block_count())?;
        stream.upload(pattern.columns(), columns.view())?;
        let uploaded = Self::new(pattern.frame(), stream.buffer_from(pattern.offsets())?, columns);
        Ok(Self { host: pattern.clone().into(), ..uploaded })
    }

    pub fn pattern(&self, stream: &Stream) -> Result<&Pattern> {
        get_or_make(&self.host, || {
            let (offsets, columns) = (stream.to_vec(&self.offsets)?, stream.to_vec(self.columns.view())?);
            Pattern::new(self.frame.shape, self.frame.block, offsets, columns)
        })
    }

    /// All matrices that share a structure have one type of number.
    pub(super) fn tiling<T>(&self, stream: &Stream) -> Result<&Tiling> {
        get_or_make(&self.tiling, || {
            Tiling::new::<T>(stream, self.pattern(stream)?, &[0, self.frame.block_rows()])
        })
    }

    pub(super) fn spans(&self, stream: &Stream) -> Result<&Spans> {
        get_or_make(&self.spans, || Spans::new(stream, self.pattern(stream)?))
    }

    pub fn is_same(&self, stream: &Stream, other: &Self) -> Result<bool> {
        Ok(std::ptr::eq(self, other) || self.pattern(stream)? == other.pattern(stream)?)
    }
}

/// An array with room to spare after it, which kernels may read but never use.
#[derive(Debug)]
pub(crate) struct Spared<T> {
    pub buffer: Buffer<T>,
    pub len: usize,
}

impl<T: Pod> Spared<T> {
    /// Its values are unspecified.
    pub fn new(stream: &Stream, len: usize) -> Result<Self> {
        Ok(Self { buffer: stream.device().allocate(len.saturating_add(SPARE_BYTES / size_of::<T>()))?, len })
    }

    pub fn view(&self) -> View<'_, T> {
        self.buffer.slice(..self.len).expect("the buffer is longer than the array")
    }
}
