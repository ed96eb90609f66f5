//! A vector as an operator sees it.

use crate::precision::{PIECE, convert};
use crate::{Error, Precision};
use deuteron_runtime::{Stream, View};
use rayon::prelude::*;

/// One vector, where a product can read and write it.
#[derive(Debug)]
pub enum VectorMut<'a> {
    /// In main memory.
    Double(&'a mut [f64]),
    /// The same in single precision.
    Single(&'a mut [f32]),
    /// On a GPU.
    Device {
        /// It orders the work on the vector.
        stream: &'a Stream,
        /// The numbers.
        bytes: View<'a, u8>,
    },
}

impl<'a> VectorMut<'a> {
    /// Its first `length` numbers, which are of this precision.
    pub fn shortened(&mut self, length: usize, precision: Precision) -> Result<VectorMut<'_>, Error> {
        Ok(match self {
            Self::Double(values) => VectorMut::Double(values.get_mut(..length).ok_or(Error::Misplaced)?),
            Self::Single(values) => VectorMut::Single(values.get_mut(..length).ok_or(Error::Misplaced)?),
            Self::Device { stream, bytes } => {
                VectorMut::Device { stream, bytes: bytes.slice(..length * precision.bytes())? }
            }
        })
    }

    /// Sets every number to 0.
    pub fn clear(&mut self) -> Result<(), Error> {
        match self {
            Self::Double(values) => values.par_chunks_mut(PIECE).for_each(|piece| piece.fill(0.0)),
            Self::Single(values) => values.par_chunks_mut(PIECE).for_each(|piece| piece.fill(0.0)),
            Self::Device { stream, bytes } => stream.zero(*bytes)?,
        }
        Ok(())
    }

    /// Sets it to a vector of the same length, precision and device.
    pub fn copy_from(&mut self, other: &VectorMut<'_>) -> Result<(), Error> {
        match (self, other) {
            (Self::Double(to), VectorMut::Double(from)) => convert(from, to),
            (Self::Single(to), VectorMut::Single(from)) => convert(from, to),
            (Self::Device { stream, bytes }, from) => stream.copy(from.on_gpu()?.1, *bytes)?,
            _ => return Err(Error::Misplaced),
        }
        Ok(())
    }

    /// The stream and the bytes of a vector that is on a GPU.
    pub fn on_gpu(&self) -> Result<(&'a Stream, View<'a, u8>), Error> {
        if let Self::Device { stream, bytes } = *self { Ok((stream, bytes)) } else { Err(Error::Misplaced) }
    }
}
