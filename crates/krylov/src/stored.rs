//! Single vectors at rest: in main memory while an allowance lasts, and then on disk.

use crate::vectors::check_span;
use crate::{Error, Precision};
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_support::memory::Pages;
use rayon::prelude::*;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// Numbers that one thread converts or copies at a time.
const PIECE: usize = 1 << 16;

/// Hands out [`StoredVector`]s.
#[derive(Debug)]
pub struct Storage {
    memory_left: u64,
    folder: PathBuf,
    disk: Option<Arc<Disk>>,
    disk_used: u64,
}

/// A file without a name, so that the system removes it however the process ends.
#[derive(Debug)]
struct Disk {
    file: Mutex<File>,
    folder: PathBuf,
}

#[derive(Debug)]
enum Place {
    Memory(Pages),
    Disk(Arc<Disk>, u64),
}

/// One vector in main memory or on disk.
#[derive(Debug)]
pub struct StoredVector {
    place: Place,
    dimension: usize,
    precision: Precision,
}

impl Storage {
    /// Uses up to `memory` bytes of main memory, and then a temporary file in `folder`.
    pub fn new(memory: u64, folder: impl Into<PathBuf>) -> Self {
        Self { memory_left: memory, folder: folder.into(), disk: None, disk_used: 0 }
    }

    /// A vector of zeros.
    pub fn allocate(&mut self, dimension: usize, precision: Precision) -> Result<StoredVector, Error> {
        let too_large = || Error::OutOfMemory { count: 1, dimension };
        let bytes = dimension.checked_mul(precision.bytes()).ok_or_else(too_large)?;
        if let Some(left) = self.memory_left.checked_sub(bytes as u64) {
            self.memory_left = left;
            return Ok(StoredVector {
                place: Place::Memory(Pages::zeros(bytes).ok_or_else(too_large)?),
                dimension,
                precision,
            });
        }
        let disk = match self.disk.take() {
            Some(disk) => disk,
            None => {
                let file = tempfile::tempfile_in(&self.folder)
                    .map_err(|source| Error::Scratch { folder: self.folder.clone(), source })?;
                Arc::new(Disk { file: Mutex::new(file), folder: self.folder.clone() })
            }
        };
        let start = self.disk_used;
        self.disk_used += bytes as u64;
        self.disk.insert(disk.clone()).at(start, |file| file.set_len(self.disk_used))?;
        Ok(StoredVector { place: Place::Disk(disk, start), dimension, precision })
    }
}

impl Disk {
    fn at(&self, offset: u64, action: impl FnOnce(&mut File) -> std::io::Result<()>) -> Result<(), Error> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| action(&mut file))
            .map_err(|source| Error::Scratch { folder: self.folder.clone(), source })
    }
}

impl StoredVector {
    /// Its length.
    pub fn dimension(&self) -> usize {
        self.dimension
    }

    /// How its numbers are stored.
    pub fn precision(&self) -> Precision {
        self.precision
    }

    /// Copies out the numbers from position `first` on.
    pub fn read(&self, first: usize, values: &mut [f64]) -> Result<(), Error> {
        check_span(self.dimension, first, values.len())?;
        let (precision, size) = (self.precision, self.precision.bytes());
        values.par_chunks_mut(PIECE).enumerate().try_for_each(|(piece, values)| {
            let (start, bytes) = ((first + piece * PIECE) * size, values.len() * size);
            match &self.place {
                Place::Memory(pages) => precision.decode(&pages[start..][..bytes], values),
                Place::Disk(disk, offset) => {
                    let mut staged = vec![0.0f64; values.len()];
                    let staged = &mut cast_slice_mut(&mut staged)[..bytes];
                    disk.at(offset + start as u64, |file| file.read_exact(staged))?;
                    precision.decode(staged, values);
                }
            }
            Ok(())
        })
    }

    /// Sets the numbers from position `first` on.
    pub fn write(&mut self, first: usize, values: &[f64]) -> Result<(), Error> {
        check_span(self.dimension, first, values.len())?;
        let (precision, size) = (self.precision, self.precision.bytes());
        match &mut self.place {
            Place::Memory(pages) => {
                precision.encode(values, &mut pages[first * size..][..values.len() * size]);
                Ok(())
            }
            Place::Disk(disk, offset) => {
                let mut staged = vec![0.0f64; PIECE.min(values.len())];
                disk.at(*offset + (first * size) as u64, |file| {
                    values.chunks(PIECE).try_for_each(|values| {
                        let staged = &mut cast_slice_mut(&mut staged)[..values.len() * size];
                        precision.encode(values, staged);
                        file.write_all(staged)
                    })
                })
            }
        }
    }

    /// Copies it into a vector of a set.
    pub fn load_into(
        &self,
        vectors: &mut (impl crate::Vectors + ?Sized),
        vector: usize,
    ) -> Result<(), Error> {
        if let (Place::Memory(pages), Precision::Double) = (&self.place, self.precision) {
            return vectors.write(vector, 0, cast_slice(&pages[..8 * self.dimension]));
        }
        in_stages(self.dimension, |first, staged| {
            self.read(first, staged).and_then(|()| vectors.write(vector, first, staged))
        })
    }

    /// Makes it a copy of a vector of a set.
    pub fn store_from(
        &mut self,
        vectors: &mut (impl crate::Vectors + ?Sized),
        vector: usize,
    ) -> Result<(), Error> {
        if let (Place::Memory(pages), Precision::Double) = (&mut self.place, self.precision) {
            // The system clears a page on the thread that first writes to it, so all threads share that.
            pages
                .par_chunks_mut(4 << 20)
                .for_each(|part| part.iter_mut().step_by(4096).for_each(|byte| *byte = 0));
            return vectors.read(vector, 0, cast_slice_mut(&mut pages[..8 * self.dimension]));
        }
        in_stages(self.dimension, |first, staged| {
            vectors.read(vector, first, staged).and_then(|()| self.write(first, staged))
        })
    }
}

/// Calls `pass` with each stretch of `0..dimension` and a buffer of that length, of at most 8 MB.
pub fn in_stages<E>(
    dimension: usize,
    mut pass: impl FnMut(usize, &mut [f64]) -> Result<(), E>,
) -> Result<(), E> {
    let mut staged = vec![0.0; dimension.min(16 * PIECE)];
    (0..dimension)
        .step_by(16 * PIECE)
        .try_for_each(|first| pass(first, &mut staged[..(dimension - first).min(16 * PIECE)]))
}
