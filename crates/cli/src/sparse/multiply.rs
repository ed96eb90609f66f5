//! `deuteron sparse multiply`.

use super::operands::{Backend, Precision, ResultFile, check_finite, dense, is_complex, named, sparse};
use crate::context::Context;
use crate::failure::Failure;
use crate::out_options::OutOptions;
use crate::output::grouped;
use deuteron_sparse::files::{MatrixFile, write_sparse};
use deuteron_sparse::{Apply, BlockMatrix, BlockShape, Complex32, Complex64, DeviceMatrix, Scalar};
use serde_json::{Value, json};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A Matrix Market, .npz or .npy file
    a: PathBuf,
    /// An array or a .npy file gives a dense product, and a coordinate file a sparse one
    b: PathBuf,
    #[command(flatten)]
    out: OutOptions,
    /// The blocks of A, which is padded if they do not divide it [default: the best]
    #[arg(long, value_name = "MxN")]
    block: Option<BlockShape>,
    /// Multiply by the transpose of A
    #[arg(long)]
    transpose: bool,
    /// Multiply by the conjugate transpose of A
    #[arg(long, conflicts_with = "transpose")]
    adjoint: bool,
    /// The precision of the numbers, or of their parts if they are complex
    #[arg(long, value_enum, ignore_case = true, default_value = "f64")]
    precision: Precision,
}

struct Job<'a> {
    options: &'a Options,
    backend: Option<Backend>,
    result: ResultFile,
    shape: [usize; 2],
}

pub fn run(options: &Options, Context { device, output, .. }: Context) -> Result<(), Failure> {
    let result = ResultFile::new(&options.out, [&options.a, &options.b])?;
    let backend = device.map(Backend::open).transpose()?;
    let (a, b) = (MatrixFile::read(&options.a)?, MatrixFile::read(&options.b)?);
    let is_flipped = options.transpose || options.adjoint;
    let [rows, inner] = if is_flipped { [a.shape()[1], a.shape()[0]] } else { a.shape() };
    if inner != b.shape()[0] {
        return Err(Failure::BadInput(format!(
            "cannot multiply {}{} by {}: the first has {inner} columns, and the second {} rows",
            if is_flipped { "the transpose of " } else { "" },
            named(&options.a, a.shape()),
            named(&options.b, b.shape()),
            b.shape()[0]
        )));
    }
    if result.is_npy && !b.is_dense() {
        return Err(Failure::BadInput(
            "a sparse B gives a sparse product, which .npy cannot hold; name it .mtx".to_owned(),
        ));
    }
    let multiply = match (is_complex([&a, &b]), options.precision) {
        (false, Precision::F64) => Job::multiply::<f64>,
        (false, Precision::F32) => Job::multiply::<f32>,
        (true, Precision::F64) => Job::multiply::<Complex64>,
        (true, Precision::F32) => Job::multiply::<Complex32>,
    };
    let (document, text) = multiply(Job { options, backend, result, shape: [rows, b.shape()[1]] }, a, b)?;
    Ok(output.result(&document, text)?)
}

impl Job<'_> {
    fn multiply<T: Scalar>(mut self, a: MatrixFile, b: MatrixFile) -> Result<(Value, String), Failure> {
        let a = sparse::<T>(&self.options.a, a)?;
        let block = self.options.block.unwrap_or_else(|| a.best_block());
        let a = if block == a.block() { a } else { a.with_block(block)? };
        let (format, entries) = if b.is_dense() {
            ("array", self.by_dense(&a, b)?)
        } else {
            ("coordinate", self.by_sparse(a, b)?)
        };
        let (device, shape) = (self.backend(0.0).name(), self.shape);
        let document = json!({
            "shape": shape,
            "format": format,
            "nnz": entries,
            "block": [block.rows(), block.columns()],
            "device": device.to_string(),
        });
        let (written, entries) = (named(&self.options.out.path, shape), grouped(entries as u128));
        Ok((document, format!("Wrote {written}: {entries} entries, from {block} blocks on {device}")))
    }

    fn backend(&mut self, work: f64) -> &Backend {
        self.backend.get_or_insert_with(|| Backend::for_work(work))
    }

    fn by_dense<T: Scalar>(&mut self, a: &BlockMatrix<T>, b: MatrixFile) -> Result<usize, Failure> {
        let (options, vectors, is_vector) = (self.options, self.shape[1], b.is_vector());
        let (x, how) = (dense(&options.b, b)?, Apply::new().vectors(vectors));
        let how = match (options.transpose, options.adjoint) {
            (true, _) => how.transposed(),
            (_, true) => how.adjoint(),
            _ => how,
        };
        let y = match &self.backend(a.values().len() as f64 * vectors as f64).0 {
            None => a.multiply_with(how, &x)?,
            Some(stream) => stream.to_vec(&DeviceMatrix::upload(stream, a)?.multiply_with(
                stream,
                how,
                &stream.buffer_from(&x)?,
            )?)?,
        };
        check_finite("the product", &y)?;
        self.result.write_dense(self.shape, is_vector, &y)?;
        Ok(y.iter().filter(|&&value| value != T::ZERO).count())
    }

    fn by_sparse<T: Scalar>(&mut self, a: BlockMatrix<T>, b: MatrixFile) -> Result<usize, Failure> {
        let a = match (self.options.transpose, self.options.adjoint) {
            (true, _) => a.transpose()?,
            (_, true) => a.adjoint()?,
            _ => a,
        };
        // The blocks of B are as tall as those of A are wide, and as wide as suits B.
        let (b, height) = (sparse::<T>(&self.options.b, b)?, a.block().columns());
        let best =
            b.blockings().into_iter().map(|blocking| blocking.block).find(|block| block.rows() == height);
        let b = b.with_block(BlockShape::new(height, best.map_or(1, BlockShape::columns))?)?;
        let work = a.values().len() as f64 * b.values().len() as f64 / b.shape()[0].max(1) as f64;
        let c = match &self.backend(work).0 {
            None => a.product(&b)?,
            Some(stream) => DeviceMatrix::upload(stream, &a)?
                .product(stream, &DeviceMatrix::upload(stream, &b)?)?
                .download(stream)?,
        };
        check_finite("the product", c.values())?;
        let mut entries = 0;
        self.result.destination.write(|file| write_sparse(file, &c).map(|count| entries = count))?;
        Ok(entries)
    }
}
