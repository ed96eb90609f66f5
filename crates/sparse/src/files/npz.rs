//! The archives of `scipy.sparse.save_npz`, in every format that it writes, and those of `numpy.savez` that
//! hold one array.

use super::header::Header;
use super::npy::{self, Array, Numbers};
use super::{Field, MatrixFile, Symmetry};
use crate::shape::Frame;
use crate::{Error, Result, memory};
use deuteron_support::text::quoted;
use std::io::{Cursor, Read};
use std::path::Path;
use zip::ZipArchive;

pub(super) const MAGIC: &[u8] = b"PK\x03\x04";

struct Archive<'a> {
    path: &'a Path,
    zip: ZipArchive<Cursor<&'a [u8]>>,
}

/// The entries of a matrix, as they are found.
struct Collector<'a> {
    shape: [usize; 2],
    data: Numbers<'a>,
    /// Zeros that only fill a block or a diagonal are no entries.
    keeps_zeros: bool,
    places: Vec<[u32; 2]>,
    parts: Vec<f64>,
}

pub(super) fn parse(path: &Path, bytes: &[u8]) -> Result<MatrixFile> {
    let zip = ZipArchive::new(Cursor::new(bytes)).map_err(|error| {
        refusal(path, format!("it is a .npz archive that is cut off or damaged: {error}"))
    })?;
    let mut archive = Archive { path, zip };
    if archive.has("format") {
        return archive.sparse();
    }
    let only = archive.zip.name_for_index(0).filter(|_| archive.zip.len() == 1);
    let Some(name) = only.and_then(|name| name.strip_suffix(".npy")).map(str::to_owned) else {
        return Err(refusal(path, "it holds neither a matrix of scipy.sparse.save_npz nor just one array"));
    };
    npy::parse(path, &archive.member(&name)?)
}

fn refusal(path: &Path, reason: impl Into<String>) -> Error {
    Error::File { path: path.to_owned(), line: None, reason: reason.into() }
}

fn in_array(path: &Path, name: &str) -> impl Fn(String) -> Error {
    move |reason| refusal(path, format!("in its array {}, {reason}", quoted(name)))
}

/// The place of the number at these indices among those that an array stores.
fn place<const RANK: usize>(array: &Array<'_>, indices: [usize; RANK]) -> usize {
    let axes = indices.into_iter().zip(&array.shape);
    let nest = |place: usize, (index, extent): (usize, &usize)| place * extent + index;
    if array.is_fortran { axes.rfold(0, nest) } else { axes.fold(0, nest) }
}

impl Archive<'_> {
    fn has(&self, name: &str) -> bool {
        self.zip.index_for_name(&format!("{name}.npy")).is_some()
    }

    fn member(&mut self, name: &str) -> Result<Vec<u8>> {
        let unreadable = |error: &dyn std::fmt::Display| {
            refusal(self.path, format!("its array {} cannot be read: {error}", quoted(name)))
        };
        let file = self.zip.by_name(&format!("{name}.npy")).map_err(|error| unreadable(&error))?;
        let size = file.size();
        memory::check("reading the file", 3 * u128::from(size))?;
        let mut bytes = vec![];
        // One byte more makes the library reach the end, where it tests the checksum.
        file.take(size + 1).read_to_end(&mut bytes).map_err(|error| unreadable(&error))?;
        Ok(bytes)
    }

    /// The whole numbers of an array, row by row.
    fn integers(&mut self, name: &str) -> Result<Vec<i64>> {
        let bytes = self.member(name)?;
        let refuse = in_array(self.path, name);
        let array = Array::new(&bytes).map_err(&refuse)?;
        let numbers = array.numbers().map_err(&refuse)?;
        if numbers.field != Field::Integer {
            return Err(refuse("the numbers are not whole".to_owned()));
        }
        let stored = |number: usize| match array.shape[..] {
            [_, columns] => place(&array, [number / columns, number % columns]),
            _ => number,
        };
        memory::check("the file's indices", 8 * numbers.len() as u128)?;
        Ok((0..numbers.len()).flat_map(|number| numbers.parts(stored(number))).map(|x| x as i64).collect())
    }

    fn format(&mut self) -> Result<String> {
        let bytes = self.member("format")?;
        let array = Array::new(&bytes).map_err(in_array(self.path, "format"))?;
        // Bytes, or in old files characters of four bytes.
        Ok(array.bytes.iter().filter(|&&byte| byte != 0).take(16).map(|&byte| char::from(byte)).collect())
    }

    fn shape(&mut self) -> Result<[usize; 2]> {
        let limit = Frame::MAX_BLOCKS_ACROSS;
        match self.integers("shape")?[..] {
            [rows, columns] if [rows, columns].iter().all(|side| (0..=limit as i64).contains(side)) => {
                Ok([rows as usize, columns as usize])
            }
            [_] => Err(refusal(self.path, "it holds a sparse vector: save it as a column, or densely")),
            _ => Err(refusal(self.path, format!("its shape should be two numbers from 0 to {limit}"))),
        }
    }

    fn sparse(&mut self) -> Result<MatrixFile> {
        let path = self.path;
        let format = self.format()?;
        let shape = self.shape()?;
        let bytes = self.member("data")?;
        let array = Array::new(&bytes).map_err(in_array(path, "data"))?;
        let data = array.numbers().map_err(in_array(path, "data"))?;
        let field = data.field;
        memory::check("the file's entries", 2 * 8 * (1 + field.parts()) as u128 * data.len() as u128)?;
        let keeps_zeros = array.shape.len() == 1;
        let mut found = Collector { shape, data, keeps_zeros, places: vec![], parts: vec![] };
        match (format.as_str(), array.shape.len()) {
            ("coo", 1) if self.has("coords") => {
                let both = self.integers("coords")?;
                let (rows, columns) = both.split_at(both.len() / 2);
                found.coordinates(rows, columns)
            }
            ("coo", 1) => found.coordinates(&self.integers("row")?, &self.integers("col")?),
            ("csr" | "csc", 1) => {
                found.compressed(&self.integers("indptr")?, &self.integers("indices")?, format == "csc")
            }
            ("bsr", 3) => found.blocks(&self.integers("indptr")?, &self.integers("indices")?, &array),
            ("dia", 2) => found.diagonals(&self.integers("offsets")?, &array),
            (format, dimensions) => Err(format!(
                "it has the format {} with data of {dimensions} dimensions: expected a matrix in coo, csr, \
                 csc, bsr or dia",
                quoted(format)
            )),
        }
        .map_err(|reason| refusal(path, reason))?;
        let Collector { places, parts, .. } = found;
        let count = places.len() as u64;
        let header = Header { shape, is_dense: false, field, symmetry: Symmetry::General, count };
        Ok(MatrixFile { header, places, parts, is_vector: false })
    }
}

/// The line and the number of each item of `lines` compressed lines, of which there are `count` at most.
fn items(offsets: &[i64], lines: usize, count: usize) -> Result<impl Iterator<Item = (i64, usize)>, String> {
    if offsets.len() != lines + 1 || offsets[0] != 0 || !offsets.is_sorted() || offsets[lines] > count as i64
    {
        return Err(format!("its `indptr` should be {} numbers that rise from 0 to {count}", lines + 1));
    }
    Ok((0..)
        .zip(offsets.windows(2))
        .flat_map(|(line, ends)| (ends[0]..ends[1]).map(move |at| (line, at as usize))))
}

fn check_count(indices: &[i64], values: usize) -> Result<(), String> {
    let found = indices.len();
    if found == values { Ok(()) } else { Err(format!("it has {found} indices for {values} items of data")) }
}

impl Collector<'_> {
    fn push(&mut self, row: i64, column: i64, number: usize) -> Result<(), String> {
        let [rows, columns] = self.shape;
        if !(0..rows as i64).contains(&row) || !(0..columns as i64).contains(&column) {
            return Err(format!("an entry is at [{row}, {column}], outside {rows}×{columns}"));
        }
        let parts = self.data.parts(number);
        if !parts.clone().all(f64::is_finite) {
            return Err(format!("the number at [{row}, {column}] is not finite"));
        }
        if self.keeps_zeros || parts.clone().any(|part| part != 0.0) {
            self.places.push([row as u32, column as u32]);
            self.parts.extend(parts);
        }
        Ok(())
    }

    fn coordinates(&mut self, rows: &[i64], columns: &[i64]) -> Result<(), String> {
        check_count(rows, self.data.len())?;
        check_count(columns, self.data.len())?;
        (0..rows.len()).try_for_each(|number| self.push(rows[number], columns[number], number))
    }

    fn compressed(&mut self, offsets: &[i64], indices: &[i64], is_by_columns: bool) -> Result<(), String> {
        check_count(indices, self.data.len())?;
        for (line, number) in items(offsets, self.shape[usize::from(is_by_columns)], indices.len())? {
            let [row, column] = if is_by_columns { [indices[number], line] } else { [line, indices[number]] };
            self.push(row, column, number)?;
        }
        Ok(())
    }

    fn blocks(&mut self, offsets: &[i64], indices: &[i64], data: &Array<'_>) -> Result<(), String> {
        let [height, width] = [data.shape[1], data.shape[2]];
        check_count(indices, data.shape[0])?;
        if height == 0 || width == 0 || !self.shape[0].is_multiple_of(height) {
            return Err(format!("its blocks of {height}×{width} do not divide its shape"));
        }
        for (line, block) in items(offsets, self.shape[0] / height, indices.len())? {
            for within in 0..height * width {
                let (down, across) = (within / width, within % width);
                let column = indices[block].saturating_mul(width as i64).saturating_add(across as i64);
                self.push(line * height as i64 + down as i64, column, place(data, [block, down, across]))?;
            }
        }
        Ok(())
    }

    /// `data[k, j]` is in column j of the diagonal `offsets[k]`. What falls outside the matrix is ignored.
    fn diagonals(&mut self, offsets: &[i64], data: &Array<'_>) -> Result<(), String> {
        check_count(offsets, data.shape[0])?;
        for (diagonal, &offset) in offsets.iter().enumerate() {
            for column in 0..data.shape[1].min(self.shape[1]) {
                let row = (column as i64).saturating_sub(offset);
                if (0..self.shape[0] as i64).contains(&row) {
                    self.push(row, column as i64, place(data, [diagonal, column]))?;
                }
            }
        }
        Ok(())
    }
}
