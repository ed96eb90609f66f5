//! NumPy's arrays of one or two dimensions.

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

pub(super) fn parse(path: &Path, mut bytes: &[u8]) -> Result<MatrixFile> {
    let refuse = |reason: String| Error::File { path: path.to_owned(), line: None, reason };
    let header =
        header(&mut bytes).map_err(|reason| refuse(format!("its .npy header cannot be used: {reason}")))?;
    let shape @ [rows, columns] = match header.shape[..] {
        [rows] => [rows, 1],
        [rows, columns] => [rows, columns],
        _ => {
            return Err(refuse(format!(
                "the array has {} dimensions, and should have 1 or 2",
                header.shape.len()
            )));
        }
    };
    let limit = Frame::MAX_BLOCKS_ACROSS;
    if rows.max(columns) > limit {
        return Err(refuse(format!(
            "the array is {rows}×{columns}, and the limit is {limit} rows or columns"
        )));
    }
    let code = header.type_descriptor.as_string().map_or("a record", String::as_str);
    let (field, size, decode) = element(code.trim_start_matches(['<', '>', '|', '='])).ok_or_else(|| {
        refuse(format!(
            "its type is {}: expected float16 to float64, complex64, complex128 or integers",
            quoted(code)
        ))
    })?;
    let (count, parts) = (rows as u128 * columns as u128, field.parts());
    if count.saturating_mul((parts * size) as u128) != bytes.len() as u128 {
        let held = bytes.len();
        return Err(refuse(format!(
            "the header promises {rows}×{columns} numbers of {} bytes, but {held} bytes follow it",
            parts * size
        )));
    }

    let mut values = memory::zeros("the array", count * parts as u128)?;
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    for (index, part) in bytes.chunks(size).enumerate() {
        let value = decode(if code.starts_with('>') {
            part.iter().fold(0, append)
        } else {
            part.iter().rfold(0, append)
        });
        let number = index / parts;
        let (row, column) = if header.layout.is_fortran() {
            (number % rows, number / rows)
        } else {
            (number / columns, number % columns)
        };
        if !value.is_finite() {
            return Err(refuse(format!("the number at [{row}, {column}] is not finite")));
        }
        values[(column * rows + row) * parts + index % parts] = value;
    }
    let is_vector = header.shape.len() == 1;
    let header = Header { shape, is_dense: true, field, symmetry: Symmetry::General, count: count as u64 };
    Ok(MatrixFile { header, places: vec![], parts: values, is_vector })
}
