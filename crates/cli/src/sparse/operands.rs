//! What the sparse commands share: where they run, in what numbers, and the file that they write.

use crate::devices::warn_of_idle_gpus;
use crate::failure::Failure;
use crate::out_options::OutOptions;
use deuteron_runtime::{Device, DeviceName, Stream};
use deuteron_sparse::files::{Field, MatrixFile, write_dense, write_npy};
use deuteron_sparse::{BlockMatrix, Scalar};
use deuteron_support::files::Content;
use deuteron_support::files::Destination;
use std::path::Path;

/// Below this many multiply-adds, a CPU is done before a GPU has started and received the matrix.
const LEAST_WORK_FOR_GPU: f64 = 5e9;

/// The GPU kernels on a stream, or else the Rust path.
pub struct Backend(pub Option<Stream>);

impl Backend {
    /// A device that is absent, or has no compiler, is an error.
    pub fn open(name: DeviceName) -> Result<Self, Failure> {
        if name == DeviceName::Cpu {
            return Ok(Self(None));
        }
        let device = Device::open(name)?;
        device.compiler()?;
        Ok(Self(Some(device.stream()?)))
    }

    /// The fastest for about so many multiply-adds.
    pub fn for_work(work: f64) -> Self {
        if work < LEAST_WORK_FOR_GPU {
            return Self(None);
        }
        let gpu = Device::best().ok().filter(|device| device.name().is_gpu());
        let stream = gpu.and_then(|device| device.stream().ok());
        if stream.is_none() {
            warn_of_idle_gpus(u64::MAX);
        }
        Self(stream)
    }

    /// Solving with so many stored values takes a thousand products, more or less.
    pub fn for_solving(values: usize) -> Self {
        Self::for_work(1e3 * values as f64)
    }

    pub fn name(&self) -> DeviceName {
        self.0.as_ref().map_or(DeviceName::Cpu, |stream| stream.device().name())
    }
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Precision {
    F64,
    F32,
}

pub fn is_complex(files: [&MatrixFile; 2]) -> bool {
    files.iter().any(|file| file.field() == Field::Complex)
}

/// `A.mtx (3×4)`.
pub fn named(path: &Path, [rows, columns]: [usize; 2]) -> String {
    format!("{} ({rows}×{columns})", path.display())
}

/// Files hold finite numbers only, so any other comes from an overflow.
pub fn check_finite<T: Scalar>(what: impl std::fmt::Display, values: &[T]) -> Result<(), Failure> {
    if values.iter().all(|value| value.widen().is_finite()) {
        return Ok(());
    }
    let precision = if T::IS_SINGLE { "f32" } else { "f64" };
    Err(Failure::BadInput(format!("{what} holds a number too large for {precision}")))
}

/// The matrix in 1×1 blocks. The file's own lists are freed.
pub fn sparse<T: Scalar>(path: &Path, file: MatrixFile) -> Result<BlockMatrix<T>, Failure> {
    let matrix = file.to_sparse().map_err(|error| in_file(path, error))?;
    check_finite(path.display(), matrix.values()).map(|()| matrix)
}

pub fn dense<T: Scalar>(path: &Path, file: MatrixFile) -> Result<Vec<T>, Failure> {
    let values = file.to_dense().map_err(|error| in_file(path, error))?;
    check_finite(path.display(), &values).map(|()| values)
}

/// Room for a dense result.
pub fn zeros<T: Scalar>([rows, columns]: [usize; 2]) -> Result<Vec<T>, Failure> {
    let refusal = |_| Failure::BadInput(format!("a result of {rows}×{columns} does not fit in memory"));
    deuteron_support::memory::zeros(rows as u128 * columns as u128).map_err(refusal)
}

fn in_file(path: &Path, error: deuteron_sparse::Error) -> Failure {
    Failure::BadInput(format!("{}: {error}", path.display()))
}

/// The result's file: NumPy's format if it is named `.npy`, and otherwise Matrix Market.
pub struct ResultFile {
    pub destination: Destination,
    pub is_npy: bool,
}

impl ResultFile {
    pub fn new(out: &OutOptions, inputs: [&Path; 2]) -> Result<Self, Failure> {
        let is_npy = out.path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
        Ok(Self { destination: out.destination(Content::MATRIX, &inputs)?, is_npy })
    }

    pub fn write_dense<T: Scalar>(
        &self,
        shape: [usize; 2],
        is_vector: bool,
        values: &[T],
    ) -> Result<(), Failure> {
        let axes = if is_vector { &shape[..1] } else { &shape };
        Ok(self.destination.write(|file| {
            if self.is_npy { write_npy(file, axes, values) } else { write_dense(file, shape, values) }
        })?)
    }
}
