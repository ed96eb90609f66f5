//! Results and checkpoints as HDF5 files. docs/orbit-files.md describes them, and tests/stored/ keeps some.
//! Loads on triangles are also written as VTK.

pub mod checkpoint;
pub mod markers;
mod moments;
mod reader;
mod result;
mod summary;
mod triangles;
mod vtk;
mod writer;

use deuteron_support::files::{Content, Stores};

/// A kind of file, and its latest version.
#[derive(Clone, Copy)]
struct Format {
    name: &'static str,
    version: i64,
}

/// The attribute with the CRC-32 of a dataset's values, or of the summary. HDF5 itself checks only its headers.
const CHECKSUM: &str = "crc32";

const _: () = assert!(cfg!(target_endian = "little"), "checksums and digests are of little-endian bytes");

/// How the fronts recognise these files.
pub const STORES: Stores = Stores {
    content: Content::ORBIT_RESULT,
    holds_result: |path| crate::Outcome::is_stored_at(path),
    holds_checkpoint: checkpoint::is_checkpoint,
    resumes_results: false,
};
