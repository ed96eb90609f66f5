//! The classic NetCDF formats, CDF-1, CDF-2 and CDF-5: a big-endian header, then each variable in one piece.

use crate::{Error, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufReader, Read, Seek, SeekFrom};
use std::path::Path;

const MOST_ENTRIES: u64 = 100_000;
const LONGEST_NAME: u64 = 1024;
/// The bytes of each type, from 1: byte, char, short, int, float, double, and the unsigned and long ones of CDF-5.
const WIDTHS: [u64; 11] = [1, 1, 2, 4, 4, 8, 1, 2, 4, 8, 8];
const CHARACTER: usize = 1;
/// Of an attribute.
pub const MOST_VALUES: usize = 16;

/// Those that hold numbers.
pub type Attributes = BTreeMap<String, Vec<f64>>;

fn numbers(kind: usize, bytes: &[u8]) -> Vec<f64> {
    let number = |bytes: &[u8]| {
        let bits = bytes.iter().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let spare = 64 - 8 * bytes.len();
        match kind {
            4 => f32::from_bits(bits as u32).into(),
            5 => f64::from_bits(bits),
            0 | 2 | 3 | 9 => ((bits << spare) as i64 >> spare) as f64,
            _ => bits as f64,
        }
    };
    bytes.chunks(WIDTHS[kind] as usize).map(number).collect()
}

struct Variable {
    name: String,
    shape: Vec<u64>,
    kind: usize,
    start: u64,
    attributes: Attributes,
}

impl Variable {
    fn bytes(&self) -> u64 {
        self.shape.iter().fold(WIDTHS[self.kind], |bytes, &length| bytes.saturating_mul(length))
    }
}

pub struct Classic {
    file: File,
    variables: Vec<Variable>,
}

/// Its readers give nothing where the header is damaged or ends.
struct Header {
    bytes: BufReader<File>,
    version: u8,
}

impl Header {
    fn whole(&mut self, width: usize) -> Option<u64> {
        let mut bytes = [0; 8];
        self.bytes.read_exact(&mut bytes[8 - width..]).ok()?;
        Some(u64::from_be_bytes(bytes))
    }

    fn count(&mut self) -> Option<u64> {
        self.whole(if self.version == 5 { 8 } else { 4 })
    }

    fn kind(&mut self) -> Option<usize> {
        (self.whole(4)? as usize).checked_sub(1).filter(|&kind| kind < WIDTHS.len())
    }

    fn name(&mut self) -> Option<String> {
        let length = self.count().filter(|&length| length <= LONGEST_NAME)? as usize;
        let mut bytes = vec![0; length.next_multiple_of(4)];
        self.bytes.read_exact(&mut bytes).ok()?;
        Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
    }

    fn list<T>(&mut self, mut entry: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let _tag = self.whole(4)?;
        (0..self.count().filter(|&count| count <= MOST_ENTRIES)?).map(|_| entry(self)).collect()
    }

    /// Texts and long lists are passed over.
    fn attributes(&mut self) -> Option<Attributes> {
        let attribute = |header: &mut Self| {
            let (name, kind, count) = (header.name()?, header.kind()?, header.count()?);
            let padded = i32::try_from(WIDTHS[kind].checked_mul(count)?.checked_next_multiple_of(4)?).ok()?;
            if kind == CHARACTER || count > MOST_VALUES as u64 {
                return header.bytes.seek_relative(padded.into()).ok().map(|()| None);
            }
            let mut bytes = vec![0; padded as usize];
            header.bytes.read_exact(&mut bytes).ok()?;
            Some(Some((name, numbers(kind, &bytes[..(WIDTHS[kind] * count) as usize]))))
        };
        Some(self.list(attribute)?.into_iter().flatten().collect())
    }

    /// Those along the unlimited dimension, whose length stands as 0, come out empty.
    fn variables(&mut self) -> Option<Vec<Variable>> {
        self.version =
            self.whole(4).map(|magic| magic as u8).filter(|version| [1, 2, 5].contains(version))?;
        let _records = self.count()?;
        let lengths = self.list(|header| header.name().and_then(|_| header.count()))?;
        self.attributes()?;
        self.list(|header| {
            let name = header.name()?;
            let rank = header.count().filter(|&rank| rank <= 32)?;
            let shape =
                (0..rank).map(|_| lengths.get(header.count()? as usize).copied()).collect::<Option<_>>()?;
            let attributes = header.attributes()?;
            let kind = header.kind()?;
            let _size = header.count()?;
            Some(Variable {
                name,
                shape,
                kind,
                attributes,
                start: header.whole(if header.version == 1 { 4 } else { 8 })?,
            })
        })
    }
}

impl Classic {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::reading(path))?;
        let held = file.metadata().map_err(Error::reading(path))?.len();
        let mut header = Header { bytes: BufReader::new(file), version: 0 };
        let damaged = || Error::file(path, None, "the NetCDF file is damaged or cut off in its header");
        let variables = header.variables().ok_or_else(damaged)?;
        let filled = variables.iter().filter(|variable| variable.bytes() > 0);
        let whole = filled.map(|variable| variable.start.saturating_add(variable.bytes())).max().unwrap_or(0);
        if held < whole {
            return Err(Error::file(
                path,
                None,
                format!("the file is cut off: it has {held} of its {whole} bytes"),
            ));
        }
        Ok(Self { file: header.bytes.into_inner(), variables })
    }

    fn find(&self, name: &str) -> Option<&Variable> {
        self.variables.iter().find(|variable| variable.name == name)
    }

    pub fn shape(&self, name: &str) -> Option<Vec<u64>> {
        self.find(name).map(|variable| variable.shape.clone())
    }

    pub fn attributes(&self, name: &str) -> Attributes {
        self.find(name).map(|variable| variable.attributes.clone()).unwrap_or_default()
    }

    /// A character gives its code.
    pub fn values(&self, name: &str) -> std::io::Result<Vec<f64>> {
        let Some(variable) = self.find(name) else { return Ok(vec![]) };
        let mut bytes = vec![0; variable.bytes() as usize];
        (&self.file).seek(SeekFrom::Start(variable.start))?;
        (&self.file).read_exact(&mut bytes)?;
        Ok(numbers(variable.kind, &bytes))
    }
}
