//! Writers. Text holds the shortest digits that read back as the same `f64`.

use crate::error::check_length;
use crate::{BlockMatrix, Scalar};
use ndarray_npy::npy::header::{Header, Layout};
use std::io::{self, BufWriter, Write};

fn start<T: Scalar, W: Write>(writer: W, layout: &str) -> io::Result<BufWriter<W>> {
    let (mut writer, field) = (BufWriter::new(writer), if T::IS_COMPLEX { "complex" } else { "real" });
    writeln!(writer, "%%MatrixMarket matrix {layout} {field} general")?;
    writeln!(writer, "% Written by Deuteron {}", env!("CARGO_PKG_VERSION"))?;
    Ok(writer)
}

fn end_line<T: Scalar>(writer: &mut impl Write, value: T) -> io::Result<()> {
    let value = value.widen();
    if T::IS_COMPLEX {
        writeln!(writer, "{:e} {:e}", value.re, value.im)
    } else {
        writeln!(writer, "{:e}", value.re)
    }
}

fn check_shape(rows: usize, columns: usize, found: usize) -> io::Result<()> {
    check_length("the array", rows, columns, found)
        .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))
}

/// Writes the values that are not zero as a Matrix Market coordinate file, and says how many they are.
pub fn write_sparse<T: Scalar>(writer: impl Write, matrix: &BlockMatrix<T>) -> io::Result<usize> {
    let entries = || matrix.triplets().filter(|entry| entry.2 != T::ZERO);
    let (mut writer, [rows, columns], count) =
        (start::<T, _>(writer, "coordinate")?, matrix.shape(), entries().count());
    writeln!(writer, "{rows} {columns} {count}")?;
    for (row, column, value) in entries() {
        write!(writer, "{} {} ", row + 1, column + 1)?;
        end_line(&mut writer, value)?;
    }
    writer.flush().map(|()| count)
}

/// Writes values that are stored row by row as a Matrix Market array.
pub fn write_dense<T: Scalar>(
    writer: impl Write,
    [rows, columns]: [usize; 2],
    values: &[T],
) -> io::Result<()> {
    check_shape(rows, columns, values.len())?;
    let mut writer = start::<T, _>(writer, "array")?;
    writeln!(writer, "{rows} {columns}")?;
    (0..values.len())
        .try_for_each(|place| end_line(&mut writer, values[place % rows * columns + place / rows]))?;
    writer.flush()
}

/// Writes values that are stored row by row as a `.npy` array of this shape.
pub fn write_npy<T: Scalar>(mut writer: impl Write, shape: &[usize], values: &[T]) -> io::Result<()> {
    check_shape(shape.iter().fold(1, |count, &side| side.saturating_mul(count)), 1, values.len())?;
    let (order, kind) =
        (if cfg!(target_endian = "big") { '>' } else { '<' }, if T::IS_COMPLEX { 'c' } else { 'f' });
    let type_descriptor = format!("'{order}{kind}{}'", size_of::<T>()).parse().map_err(io::Error::other)?;
    let header = Header { type_descriptor, layout: Layout::Standard, shape: shape.to_vec() };
    writer.write_all(&header.to_bytes().map_err(io::Error::other)?)?;
    writer.write_all(bytemuck::cast_slice(values))
}
