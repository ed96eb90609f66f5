//! An uncompressed zip archive of texts and `.npy` arrays, each with a checksum.

use bytemuck::{Pod, cast_slice};
use ndarray_npy::WritableElement;
use ndarray_npy::npy::header::{Header, Layout};
use std::fs::File;
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::sync::Arc;
use zip::{CompressionMethod, ZipArchive, ZipWriter, result::ZipError, write::SimpleFileOptions};

/// The last record of an archive that has no comment.
const END_LENGTH: i64 = 22;
const END_MARK: &[u8] = b"PK\x05\x06";

/// The library's own conversion would say only "i/o error".
fn cause(error: ZipError) -> io::Error {
    match error {
        ZipError::Io(source) => source,
        other => other.into(),
    }
}

/// Clones read the same file, each at its own place.
#[derive(Clone)]
pub(super) struct Reader {
    zip: ZipArchive<SharedFile>,
    pub bytes: u64,
}

impl Reader {
    pub fn new(mut file: File) -> io::Result<Self> {
        // Without this look, all of a large file would be searched for that record.
        let bytes = file.metadata()?.len();
        let mut mark = [0; END_MARK.len()];
        if bytes >= END_LENGTH as u64 {
            file.seek(SeekFrom::End(-END_LENGTH))?;
            file.read_exact(&mut mark)?;
        }
        if mark != END_MARK {
            return Err(io::Error::other("it is cut short, or no zip archive"));
        }
        let file = SharedFile { file: Arc::new(file), position: 0, bytes };
        Ok(Self { zip: ZipArchive::new(file).map_err(cause)?, bytes })
    }

    /// Only reading to its end verifies its checksum.
    fn member(&mut self, name: &str) -> io::Result<impl Read + use<'_>> {
        let member =
            self.zip.by_name(name).map_err(|error| io::Error::other(format!("{name}: {}", cause(error))))?;
        Ok(member.take(self.bytes))
    }

    pub fn text(&mut self, name: &str, most_mib: u64) -> io::Result<String> {
        let mut bytes = vec![];
        if self.member(name)?.take((most_mib << 20) + 1).read_to_end(&mut bytes)? as u64 > most_mib << 20 {
            return Err(io::Error::other(format!("{name} is larger than the limit of {most_mib} MiB")));
        }
        String::from_utf8(bytes).map_err(io::Error::other)
    }

    /// The bytes of an array's numbers. The format fixes their type and order, so the array's own header is skipped.
    pub fn numbers(&mut self, name: &str) -> io::Result<impl Read + use<'_>> {
        let mut member = self.member(name)?;
        let mut start = [0; 10];
        member.read_exact(&mut start)?;
        let [0x93, b'N', b'U', b'M', b'P', b'Y', 1, 0, low, high] = start else {
            return Err(io::Error::other(format!("{name} is no .npy array of version 1.0")));
        };
        member.read_exact(&mut vec![0; u16::from_le_bytes([low, high]).into()])?;
        Ok(member)
    }

    pub fn rows<Row: Pod>(&mut self, name: &str) -> io::Result<Vec<Row>> {
        let mut bytes = vec![];
        if !self.numbers(name)?.read_to_end(&mut bytes)?.is_multiple_of(size_of::<Row>()) {
            return Err(io::Error::other(format!("{name} has the wrong shape")));
        }
        Ok(bytemuck::pod_collect_to_vec(&bytes))
    }
}

#[derive(Clone)]
struct SharedFile {
    file: Arc<File>,
    position: u64,
    bytes: u64,
}

impl Read for SharedFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        #[cfg(unix)]
        let count = std::os::unix::fs::FileExt::read_at(&*self.file, buffer, self.position)?;
        #[cfg(windows)]
        let count = std::os::windows::fs::FileExt::seek_read(&*self.file, buffer, self.position)?;
        self.position += count as u64;
        Ok(count)
    }
}

impl Seek for SharedFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.bytes.checked_add_signed(step),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

pub(super) struct Writer<W: Write + Seek>(ZipWriter<FailingOnce<BufWriter<W>>>);

impl<W: Write + Seek> Writer<W> {
    pub fn new(writer: W) -> Self {
        Self(ZipWriter::new(FailingOnce { writer: Some(BufWriter::new(writer)), written: 0 }))
    }

    pub fn member(&mut self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let options = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
        self.0.start_file(name, options.large_file(true)).map_err(cause)?;
        self.0.write_all(bytes)
    }

    /// An array with its first numbers.
    pub fn array<T: WritableElement + Pod>(
        &mut self,
        name: &str,
        shape: &[usize],
        values: &[T],
    ) -> io::Result<()> {
        let header =
            Header { type_descriptor: T::type_descriptor(), layout: Layout::Standard, shape: shape.to_vec() };
        self.member(name, &header.to_bytes().map_err(io::Error::other)?)?;
        self.more(values)
    }

    /// Further numbers of the last array.
    pub fn more<T: Pod>(&mut self, values: &[T]) -> io::Result<()> {
        self.0.write_all(cast_slice(values))
    }

    pub fn finish(self) -> io::Result<W> {
        Ok(self.0.finish().map_err(cause)?.writer.ok_or(io::ErrorKind::Other)?.into_inner()?)
    }
}

/// After its first failure it swallows everything: a `ZipWriter` that is dropped writes on, and prints what fails.
struct FailingOnce<W> {
    writer: Option<W>,
    /// No position is beyond this.
    written: u64,
}

impl<W> FailingOnce<W> {
    fn attempt<T>(&mut self, action: impl FnOnce(&mut W) -> io::Result<T>, otherwise: T) -> io::Result<T> {
        self.writer.as_mut().map_or(Ok(otherwise), action).inspect_err(|_| self.writer = None)
    }
}

impl<W: Write> Write for FailingOnce<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.written += bytes.len() as u64;
        self.attempt(|writer| writer.write_all(bytes), ()).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.attempt(W::flush, ())
    }
}

impl<W: Seek> Seek for FailingOnce<W> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.attempt(|writer| writer.seek(to), self.written)
    }
}
