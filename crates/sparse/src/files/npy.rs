//! NumPy's arrays of one or two dimensions.

use super::header::Header;
use super::text::quoted;
use super::{Field, MatrixFile, Symmetry};
use crate::{Error, Result, memory};
use ndarray_npy::npy::header::Header as NpyHeader;

pub(super) const MAGIC: &[u8] = b"\x93NUMPY";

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

pub(super) fn parse(name: &str, mut bytes: &[u8]) -> Result<MatrixFile> {
    let refuse = |reason: String| Error::Format { file: name.to_owned(), line: None, reason };
    let header = NpyHeader::from_reader(&mut bytes)
        .map_err(|error| refuse(format!("its .npy header is damaged: {error}")))?;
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
