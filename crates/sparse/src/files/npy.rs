//! NumPy's arrays.

use super::header::Header;
use super::{Field, MatrixFile, Symmetry};
use crate::shape::Frame;
use crate::{Error, Result, memory};
use deuteron_support::text::quoted;
use ndarray_npy::npy::header::Header as NpyHeader;
use std::path::Path;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";
/// As in NumPy.
const LONGEST_HEADER: usize = 10_000;
const MOST_BRACKETS: usize = 4;

/// Converts the little-endian bytes of one real number, padded with zeros.
type Decoder = fn(u64) -> f64;

/// A `float16` has a sign, 5 bits of exponent and 10 of fraction.
fn half(bits: u64) -> f64 {
    let size = match (bits >> 10 & 31, bits & 1023) {
        (0, fraction) => fraction,
        (31, _) => return f64::NAN,
        (exponent, fraction) => (1024 + fraction) << (exponent - 1),
    };
    size as f64 / f64::from(if bits >> 15 == 0 { 1 << 24 } else { -1 << 24 })
}

/// The field, the bytes of one real number, and their meaning.
fn element(code: &str) -> Option<(Field, usize, Decoder)> {
    let (single, double): (Decoder, Decoder) = (|bits| f32::from_bits(bits as u32).into(), f64::from_bits);
    Some(match code {
        "f2" => (Field::Real, 2, half),
        "f4" => (Field::Real, 4, single),
        "f8" => (Field::Real, 8, double),
        "c8" => (Field::Complex, 4, single),
        "c16" => (Field::Complex, 8, double),
        "i1" => (Field::Integer, 1, |bits| (bits as i8).into()),
        "i2" => (Field::Integer, 2, |bits| (bits as i16).into()),
        "i4" => (Field::Integer, 4, |bits| (bits as i32).into()),
        "i8" => (Field::Integer, 8, |bits| bits as i64 as f64),
        "b1" | "u1" | "u2" | "u4" | "u8" => (Field::Integer, code[1..].parse().ok()?, |bits| bits as f64),
        _ => return None,
    })
}

/// The library allocates the length that a header claims, and its time doubles with each nested bracket.
fn header(bytes: &mut &[u8]) -> Result<NpyHeader, String> {
    let (length, rest) = match bytes[MAGIC.len()..] {
        [1, _, a, b, ref rest @ ..] => (u32::from_le_bytes([a, b, 0, 0]), rest),
        [_, _, a, b, c, d, ref rest @ ..] => (u32::from_le_bytes([a, b, c, d]), rest),
        _ => (u32::MAX, &[][..]),
    };
    let text = rest.get(..length as usize).filter(|text| text.len() <= LONGEST_HEADER);
    let text = text.ok_or(format!("it is cut off, or longer than the limit of {LONGEST_HEADER} bytes"))?;
    if text.iter().filter(|byte| b"([{".contains(byte)).count() > MOST_BRACKETS {
        return Err("it describes records, not plain numbers".to_owned());
    }
    NpyHeader::from_reader(bytes).map_err(|_| "it is damaged".to_owned())
}

/// The contents of a `.npy` file.
pub(super) struct Array<'a> {
    pub shape: Vec<usize>,
    pub is_fortran: bool,
    /// The type as NumPy spells it, such as `<f8`.
    code: String,
    pub bytes: &'a [u8],
}

/// The numbers of an array, in the order in which they are stored.
pub(super) struct Numbers<'a> {
    pub field: Field,
    bytes: &'a [u8],
    /// The bytes of one real number.
    size: usize,
    is_big_endian: bool,
    decode: Decoder,
}

impl<'a> Array<'a> {
    pub fn new(mut bytes: &'a [u8]) -> Result<Self, String> {
        if !bytes.starts_with(MAGIC) {
            return Err("it is no .npy array".to_owned());
        }
        let header =
            header(&mut bytes).map_err(|reason| format!("its .npy header cannot be used: {reason}"))?;
        let code = header.type_descriptor.as_string().map_or("a record", String::as_str).to_owned();
        Ok(Self { shape: header.shape, is_fortran: header.layout.is_fortran(), code, bytes })
    }

    pub fn numbers(&self) -> Result<Numbers<'a>, String> {
        let Some((field, size, decode)) = element(self.code.trim_start_matches(['<', '>', '|', '='])) else {
            let code = quoted(&self.code);
            return Err(format!(
                "its type is {code}: expected float16 to float64, complex64, complex128 or integers"
            ));
        };
        let each = field.parts() * size;
        let promised = self.shape.iter().fold(each, |bytes, &extent| bytes.saturating_mul(extent));
        if promised != self.bytes.len() {
            let extents: Vec<_> = self.shape.iter().map(usize::to_string).collect();
            let (shape, held) = (extents.join("×"), self.bytes.len());
            return Err(format!(
                "the header promises {shape} numbers of {each} bytes, but {held} bytes follow it"
            ));
        }
        Ok(Numbers { field, bytes: self.bytes, size, is_big_endian: self.code.starts_with('>'), decode })
    }
}

impl Numbers<'_> {
    pub fn len(&self) -> usize {
        self.bytes.len() / self.size / self.field.parts()
    }

    /// The real part of a number, and its imaginary part if the field has one.
    pub fn parts(&self, number: usize) -> impl Iterator<Item = f64> + Clone {
        let each = self.field.parts() * self.size;
        self.bytes[number * each..][..each].chunks(self.size).map(|part| {
            let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
            let bytes = part.iter();
            (self.decode)(if self.is_big_endian { bytes.fold(0, append) } else { bytes.rfold(0, append) })
        })
    }
}

/// An array of one or two dimensions.
pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<MatrixFile> {
    let refuse = |reason: String| Error::File { path: path.to_owned(), line: None, reason };
    let array = Array::new(bytes).map_err(refuse)?;
    let shape @ [rows, columns] = match array.shape[..] {
        [rows] => [rows, 1],
        [rows, columns] => [rows, columns],
        _ => {
            let dimensions = array.shape.len();
            return Err(refuse(format!("the array has {dimensions} dimensions, and should have 1 or 2")));
        }
    };
    let limit = Frame::MAX_BLOCKS_ACROSS;
    if rows.max(columns) > limit {
        return Err(refuse(format!(
            "the array is {rows}×{columns}, and the limit is {limit} rows or columns"
        )));
    }
    let numbers = array.numbers().map_err(refuse)?;
    let (field, count) = (numbers.field, numbers.len());
    let mut values = memory::zeros("the array", (count * field.parts()) as u128)?;
    for number in 0..count {
        let (row, column) = if array.is_fortran {
            (number % rows, number / rows)
        } else {
            (number / columns, number % columns)
        };
        for (part, value) in numbers.parts(number).enumerate() {
            if !value.is_finite() {
                return Err(refuse(format!("the number at [{row}, {column}] is not finite")));
            }
            values[(column * rows + row) * field.parts() + part] = value;
        }
    }
    let is_vector = array.shape.len() == 1;
    let header = Header { shape, is_dense: true, field, symmetry: Symmetry::General, count: count as u64 };
    Ok(MatrixFile { header, places: vec![], parts: values, is_vector })
}
