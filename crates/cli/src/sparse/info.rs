//! `deuteron sparse info`.

use super::operands::sparse;
use crate::context::Context;
use crate::failure::Failure;
use crate::output::{Output, bytes, grouped};
use deuteron_runtime::DeviceName;
use deuteron_sparse::files::{Field, MatrixFile};
use deuteron_sparse::{BlockShape, Blocking, Complex64, Scalar};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Options {
    /// A Matrix Market, .npz or .npy file
    matrix: PathBuf,
}

pub fn run(options: &Options, Context { output, .. }: Context) -> Result<(), Failure> {
    let file = MatrixFile::read(&options.matrix)?;
    let describe = if file.field() == Field::Complex { describe::<Complex64> } else { describe::<f64> };
    describe(options, file, output)
}

/// The best square blocks. They are 1×1 if no others are better.
fn best_square(blockings: &[Blocking]) -> &Blocking {
    blockings.iter().find(|blocking| blocking.block == blocking.block.transposed()).unwrap_or(&blockings[0])
}

fn describe<T: Scalar>(options: &Options, file: MatrixFile, output: Output) -> Result<(), Failure> {
    let (layout, field, symmetry) =
        (if file.is_dense() { "array" } else { "coordinate" }, file.field(), file.symmetry());
    let matrix = sparse::<T>(&options.matrix, file)?;
    let (blockings, shape, entries) = (matrix.blockings(), matrix.shape(), matrix.values().len());
    let (best, square) = (&blockings[0], best_square(&blockings));
    let document = json!({
        "format": layout,
        "field": field.to_string(),
        "symmetry": symmetry.to_string(),
        "shape": shape,
        "nnz": entries,
        "nnz_nonzero": matrix.values().iter().filter(|&&value| value != T::ZERO).count(),
        "best_block": [best.block.rows(), best.block.columns()],
        "best_block_count": best.count,
        "best_fill": best.fill,
        "best_square_block": square.block.rows(),
        "best_square_fill": square.fill,
        "device": DeviceName::Cpu.to_string(),
    });
    let [rows, columns, entries] = [shape[0], shape[1], entries].map(|count| grouped(count as u128));
    let mut text = format!("{rows} × {columns}, {entries} entries ({layout} {field} {symmetry})\n");
    text += &format!("\n{:13}{:>7}{:>15}{:>8}{:>11}", "", "block", "blocks", "fill", "storage");
    let scalar = blockings.iter().find(|blocking| blocking.block == BlockShape::SCALAR).unwrap_or(best);
    for (name, blocking) in [("Best", best), ("Best square", square), ("Unblocked", scalar)] {
        let (count, size) = (grouped(blocking.count as u128), bytes(blocking.bytes as u64).to_string());
        text +=
            &format!("\n{name:13}{:>7}{count:>15}{:>7.1}%{size:>11}", blocking.block, 100.0 * blocking.fill);
    }
    Ok(output.result(&document, text)?)
}
