//! Matrix Market files in every field, symmetry and layout, also as `.gz` or `.tar.gz`; SciPy's `.npz`
//! matrices; and NumPy's `.npy` arrays.
//!
//! ```
//! use deuteron_sparse::files::MatrixFile;
//!
//! let text = "%%MatrixMarket matrix coordinate real symmetric\n2 2 1\n2 1 1.5D+02\n";
//! let matrix = MatrixFile::parse("example", text.as_bytes())?.to_sparse::<f64>()?;
//! assert_eq!(matrix.get(0, 1), 150.0);
//! # Ok::<(), deuteron_sparse::Error>(())
//! ```

mod entries;
mod header;
mod npy;
mod npz;
mod tarball;
mod text;
mod write;

pub use header::{Field, Symmetry};
pub use write::{write_dense, write_npy, write_sparse};

use crate::{BlockMatrix, BlockShape, Complex64, Error, Result, Scalar, memory};
use flate2::read::MultiGzDecoder;
use header::Header;
use std::io::Read;
use std::path::Path;

const GZIP_MAGIC: &[u8] = b"\x1f\x8b";

/// A matrix as a file holds it.
#[derive(Clone, Debug)]
pub struct MatrixFile {
    header: Header,
    /// The row and column of each value, unless the file is dense.
    places: Vec<[u32; 2]>,
    /// A complex value takes two. Dense ones run down each column, within the triangle that the symmetry
    /// stores.
    parts: Vec<f64>,
    is_vector: bool,
}

impl MatrixFile {
    /// Reads a file of any of these formats, whatever its name.
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let failed = |source| Error::Read { path: path.to_owned(), source };
        let mut file = std::fs::File::open(path).map_err(failed)?;
        let length = file.metadata().map_err(failed)?.len();
        Self::parse(path, &contents(path, &mut file, length, &failed)?)
    }

    /// The same from a file's contents. Errors call it `name`.
    pub fn parse(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self> {
        let path = name.as_ref();
        if !bytes.starts_with(GZIP_MAGIC) {
            return Self::parse_unpacked(path, bytes);
        }
        let damaged = |error| {
            let reason = format!("it is a gzip file that is cut off or damaged: {error}");
            Error::File { path: path.to_owned(), line: None, reason }
        };
        Self::parse_unpacked(path, &contents(path, &mut MultiGzDecoder::new(bytes), 0, &damaged)?)
    }

    fn parse_unpacked(path: &Path, bytes: &[u8]) -> Result<Self> {
        if bytes.starts_with(npy::MAGIC) {
            npy::parse(path, bytes)
        } else if bytes.starts_with(npz::MAGIC) {
            npz::parse(path, bytes)
        } else if tarball::is_tar(bytes) {
            let (member, bytes) = tarball::matrix_in(path, bytes)?;
            entries::parse(&text::Text::new(&member, bytes))
        } else {
            entries::parse(&text::Text::new(path, bytes))
        }
    }

    /// Its rows and columns. A one-dimensional array is a column.
    pub fn shape(&self) -> [usize; 2] {
        self.header.shape
    }

    /// Whether it is an array of all values, not a list of entries.
    pub fn is_dense(&self) -> bool {
        self.header.is_dense
    }

    /// Whether it is a one-dimensional `.npy` array.
    pub fn is_vector(&self) -> bool {
        self.is_vector
    }

    /// The kind of its numbers.
    pub fn field(&self) -> Field {
        self.header.field
    }

    /// The symmetry that it declares.
    pub fn symmetry(&self) -> Symmetry {
        self.header.symmetry
    }

    /// The matrix in 1×1 blocks, with its symmetry expanded and repeated entries added. Listed zeros are
    /// entries, and the zeros of a dense file are not.
    pub fn to_sparse<T: Scalar>(&self) -> Result<BlockMatrix<T>> {
        let count = self.parts.len() / self.field().parts()
            * if self.symmetry() == Symmetry::General { 1 } else { 2 };
        memory::check(
            "the matrix",
            24 * self.shape()[0] as u128 + (28 + 2 * size_of::<T>() as u128) * count as u128,
        )?;
        let entries = self.entries()?.filter(|entry| !self.is_dense() || entry.2 != T::ZERO);
        BlockMatrix::from_triplets(self.shape(), BlockShape::SCALAR, entries)
    }

    /// All its values, row by row.
    pub fn to_dense<T: Scalar>(&self) -> Result<Vec<T>> {
        let [rows, columns] = self.shape();
        let mut values = memory::zeros::<T>("the dense matrix", rows as u128 * columns as u128)?;
        self.entries()?.for_each(|(row, column, value)| values[row * columns + column] += value);
        Ok(values)
    }

    fn entries<T: Scalar>(&self) -> Result<impl Iterator<Item = (usize, usize, T)>> {
        let Header { shape, field, symmetry, is_dense, .. } = self.header;
        if field == Field::Complex && !T::IS_COMPLEX {
            return Err(Error::Complex);
        }
        let columns = if is_dense && !self.parts.is_empty() { shape[1] } else { 0 };
        let dense = (0..columns)
            .flat_map(move |column| (symmetry.first_row(column)..shape[0]).map(move |row| [row, column]));
        let places = self.places.iter().map(|place| place.map(|index| index as usize)).chain(dense);
        Ok(places.zip(self.parts.chunks(field.parts())).flat_map(move |([row, column], parts)| {
            let value = T::nearest(Complex64::new(parts[0], parts.get(1).copied().unwrap_or(0.0)));
            let mirrored = symmetry.mirror(value).filter(|_| row != column).map(|value| (column, row, value));
            std::iter::once((row, column, value)).chain(mirrored)
        }))
    }
}

/// All that a source holds, which is about `length` bytes if that is not 0.
fn contents(
    path: &Path,
    source: &mut dyn Read,
    length: u64,
    failed: &dyn Fn(std::io::Error) -> Error,
) -> Result<Vec<u8>> {
    let mut bytes = vec![];
    // What is no matrix is refused by its start, however long it is.
    source.take(header::BANNER_BYTES).read_to_end(&mut bytes).map_err(failed)?;
    let is_binary = [npy::MAGIC, npz::MAGIC, GZIP_MAGIC].iter().any(|magic| bytes.starts_with(magic));
    if !is_binary && !tarball::is_tar(&bytes) {
        header::find_banner(&text::Text::new(path, &bytes))?;
    }
    // A pipe has no length, so it is read in doubling parts.
    for part in std::iter::successors(Some(length.max(1 << 20)), |part| part.checked_mul(2)) {
        // The bytes, and the numbers made of them.
        memory::check("reading the file", 3 * u128::from(part))?;
        bytes.try_reserve_exact(part as usize).map_err(|error| failed(error.into()))?;
        if (source.take(part).read_to_end(&mut bytes).map_err(failed)? as u64) < part {
            break;
        }
    }
    Ok(bytes)
}
