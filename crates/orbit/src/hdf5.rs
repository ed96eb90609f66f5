//! An HDF5 file that may be damaged. Nothing is allocated on the word of a header alone.

use crate::{Error, Result};
use deuteron_support::memory;
use hdf5_pure::{Dataset, File};
use std::path::Path;

/// No dataset is more than this many times as large as its file, even if it is deflated.
const MOST_COMPRESSION: u64 = 1100;

pub fn open(path: &Path) -> Result<File> {
    let damaged = |cause: String| Error::file(path, None, format!("the file is damaged or cut off: {cause}"));
    let file = File::open_streaming(path).map_err(|error| damaged(error.to_string()))?;
    let (held, whole) = (file.file_size(), file.superblock().eof_address);
    if held < whole {
        return Err(damaged(format!("it has {held} of its {whole} bytes")));
    }
    Ok(file)
}

/// One that the file can hold, and the memory too as values of `T`. `refusal` makes an error of any other cause.
pub fn dataset<T>(
    file: &File,
    path: &Path,
    name: &str,
    refusal: impl Fn(String) -> Error,
) -> Result<Dataset> {
    let damaged = |error: hdf5_pure::Error| refusal(error.to_string());
    let dataset = file.dataset(name).map_err(damaged)?;
    let (element, held) = (dataset.element_size().map_err(damaged)?, file.file_size());
    let overstated = || Err(refusal("it claims more than the file can hold".to_owned()));
    let chunk = dataset.chunk_shape().map_err(damaged)?.unwrap_or_default();
    for shape in [dataset.shape().map_err(damaged)?, chunk] {
        let count = shape.into_iter().fold(1, u64::saturating_mul);
        if count.saturating_mul(element) / MOST_COMPRESSION > held {
            return overstated();
        }
        memory::check(u128::from(count) * (u128::from(element) + size_of::<T>() as u128))
            .map_err(Error::too_large(format!("{name} of {}", path.display())))?;
    }
    let chunks = if dataset.is_chunked() { dataset.chunks().map_err(damaged)? } else { vec![] };
    if chunks.iter().map(|chunk| chunk.storage_size).fold(0, u64::saturating_add) > held {
        return overstated();
    }
    Ok(dataset)
}
