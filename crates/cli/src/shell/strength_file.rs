//! A strength function on disk: the JSON document that `shell strength` prints.

use crate::failure::Failure;
use deuteron_shell::Error;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::fs::File;
use std::io::Read;
use std::path::Path;

pub const FORMAT: &str = "deuteron-strength";
pub const VERSION: u32 = 1;
/// Both are above what the most Lanczos steps give.
const LARGEST_FILE: u64 = 16 << 20;
const MOST_POLES: usize = 50_000;

#[derive(Serialize, Deserialize)]
pub struct StrengthFile {
    pub format: String,
    pub format_version: u32,
    pub program_version: String,
    pub nucleus: String,
    pub to_nucleus: String,
    pub interaction: String,
    pub device: String,
    pub op: String,
    pub state: usize,
    pub two_j: u32,
    pub parity: i32,
    pub steps: usize,
    pub initial_energy: f64,
    /// The lowest level of the final nucleus, if a result gave it.
    pub ground_energy: Option<f64>,
    pub total: f64,
    /// The mean `excitation`, unless there is no strength.
    pub centroid: Option<f64>,
    pub poles: Vec<Line>,
}

#[derive(Serialize, Deserialize)]
pub struct Line {
    pub energy: f64,
    /// Above `ground_energy`, or else above `initial_energy`.
    pub excitation: f64,
    pub b: f64,
}

impl StrengthFile {
    /// Nothing if the file is not JSON, as the results of `solve` are not.
    pub fn read(path: &Path) -> Result<Option<Self>, Failure> {
        let unusable = |reason: String| Failure::from(Error::Stored { path: path.to_owned(), reason });
        let mut bytes = vec![];
        let read = File::open(path).and_then(|file| file.take(LARGEST_FILE).read_to_end(&mut bytes));
        read.map_err(|source| Error::Read { path: path.to_owned(), source })?;
        if !bytes.trim_ascii_start().starts_with(b"{") {
            return Ok(None);
        }
        let damaged = |error: serde_json::Error| {
            unusable(format!("it is damaged, or not a strength function ({error})"))
        };
        let document: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        if document["format"] != FORMAT {
            return Err(unusable(
                "it is not what `shell solve` or `shell strength` writes with --out".to_owned(),
            ));
        }
        if document["format_version"] != VERSION {
            return Err(unusable(format!(
                "it has format version {}, and this program reads version {VERSION}",
                document["format_version"]
            )));
        }
        let file: Self = serde_json::from_value(document).map_err(damaged)?;
        let is_sane = |line: &Line| line.excitation.abs() < 1e15 && (0.0..1e100).contains(&line.b);
        match file.poles.len() <= MOST_POLES
            && file.poles.iter().all(is_sane)
            && file.poles.is_sorted_by_key(|line| line.excitation)
        {
            true => Ok(Some(file)),
            false => Err(unusable(format!(
                "its poles must be at most {MOST_POLES}, ascend in energy and have finite strengths from 0 up"
            ))),
        }
    }
}
