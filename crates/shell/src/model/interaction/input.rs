//! An interaction's file as a stream of bytes, so that gigabytes pass through little memory.

use crate::{Error, Result};
use bytemuck::Pod;
use flate2::{CrcReader, read::MultiGzDecoder};
use std::fs::File;
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

/// Enough to tell the formats apart.
const START_BYTES: u64 = 256;

/// An open file, which is unpacked if its name ends in `.gz`.
pub(super) struct Input {
    path: PathBuf,
    bytes: io::Chain<io::Cursor<Vec<u8>>, Unpacked>,
}

type Unpacked = CrcReader<BufReader<Box<dyn Read>>>;

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|found| found.eq_ignore_ascii_case(wanted))
}

/// The name without any `.gz`. Whatever follows from a file's name follows from this.
pub(super) fn unpacked_name(path: &Path) -> PathBuf {
    if has_extension(path, "gz") { path.with_extension("") } else { path.to_owned() }
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let failed = |source| Error::Read { path: path.to_owned(), source };
        let file = File::open(path).map_err(failed)?;
        let unpacked: Box<dyn Read> =
            if has_extension(path, "gz") { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) };
        let mut rest = CrcReader::new(BufReader::with_capacity(1 << 16, unpacked));
        let mut start = vec![];
        rest.by_ref().take(START_BYTES).read_to_end(&mut start).map_err(failed)?;
        Ok(Self { path: path.to_owned(), bytes: io::Cursor::new(start).chain(rest) })
    }

    pub fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// Before any `.gz`.
    pub fn has_extension(&self, wanted: &str) -> bool {
        has_extension(&unpacked_name(&self.path), wanted)
    }

    /// Its first bytes, however much has been read.
    pub fn start(&self) -> &[u8] {
        self.bytes.get_ref().0.get_ref()
    }

    /// The CRC-32 of all that has been read.
    pub fn checksum(&self) -> u32 {
        self.bytes.get_ref().1.crc().sum()
    }

    pub fn error(&self, reason: impl ToString) -> Error {
        Error::file(&self.path, None, reason)
    }

    /// Reads little-endian numbers, which are `what`.
    pub fn fill<T: Pod>(&mut self, numbers: &mut [T], what: &str) -> Result<()> {
        self.bytes.read_exact(bytemuck::cast_slice_mut(numbers)).map_err(|source| match source.kind() {
            io::ErrorKind::UnexpectedEof => {
                self.error(format!("the file ends within {what}: it is cut short"))
            }
            _ => Error::Read { path: self.path.clone(), source },
        })
    }

    pub fn numbers<T: Pod, const N: usize>(&mut self, what: &str) -> Result<[T; N]> {
        let mut numbers = [T::zeroed(); N];
        self.fill(&mut numbers, what).map(|()| numbers)
    }

    pub fn check_end(&mut self) -> Result<()> {
        match self.bytes.read(&mut [0]) {
            Ok(0) => Ok(()),
            Ok(_) => Err(self.error("the file goes on after the elements that its header announces")),
            Err(source) => Err(Error::Read { path: self.path.clone(), source }),
        }
    }
}

impl Read for Input {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.bytes.read(buffer)
    }
}
