//! Results and checkpoints on disk: NumPy `.npz` archives, described in `docs/results.md`.

mod arrays;
mod read;
mod relay;
mod write;

pub use read::Spectrum;
pub(crate) use read::Stored;
pub(crate) use write::{Live, Source, write_checkpoint};

use crate::basis::Shape;
use crate::problem::Settings;
use crate::solution::RunRecord;
use crate::{Level, Parity};
use serde::{Deserialize, Serialize};

const FORMAT: &str = "deuteron-shell";
const VERSION: u32 = 1;
const HEADER: &str = "header.json";
const INTERACTION: &str = "interaction.snt";

/// What every version of the header starts with.
#[derive(Serialize, Deserialize)]
struct Stamp {
    format: String,
    format_version: u32,
}

#[derive(Serialize, Deserialize)]
struct Header {
    stamp: Stamp,
    program_version: String,
    nucleus: String,
    interaction: String,
    settings: Settings,
    run: RunRecord,
    /// Absent in a checkpoint.
    levels: Option<Vec<Level>>,
    vectors: Vec<VectorHeader>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct VectorHeader {
    parity: Parity,
    shape: Shape,
    single_precision: bool,
    /// In a checkpoint, a vector can be folded, and this is its class of symmetry.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    folded: Option<usize>,
}

fn vector_name(index: usize) -> String {
    format!("state_{index}.npy")
}
