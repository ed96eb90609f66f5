//! Specialises the kernels, and keeps those that are loaded.

use super::tiling::LINE_BYTES;
use crate::shape::Frame;
use crate::{BlockShape, Result, Scalar};
use deuteron_krylov::scalar_program;
use deuteron_runtime::{Device, Kernel, Program};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

/// The threads of a block, in every kernel.
pub(crate) const THREADS: usize = 128;
/// The most blocks in a row of a product that a hash table collects.
pub(super) const LIGHT_ROW: usize = 512;
/// The bytes of x that a lane loads at a time.
const AHEAD_BYTES: usize = 64;

/// All that a program depends on, besides the type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Recipe {
    /// A x. x is aligned if 16 bytes at a time can be read from it.
    Forward {
        block: BlockShape,
        is_padded: bool,
        is_several: bool,
        is_aligned: bool,
    },
    /// Aᵀ x.
    Backward {
        block: BlockShape,
        is_padded: bool,
        is_several: bool,
        is_conjugated: bool,
    },
    Values(BlockShape),
    Jacobi {
        block: BlockShape,
        size: usize,
    },
    Symbolic,
    Numeric {
        left: BlockShape,
        right: BlockShape,
    },
}

impl Recipe {
    pub fn forward(frame: Frame, vectors: usize, address: u64) -> Self {
        let (is_padded, is_several) = (frame.is_padded(), vectors > 1);
        let is_aligned = !is_padded && !is_several && address.is_multiple_of(16);
        Self::Forward { block: frame.block, is_padded, is_several, is_aligned }
    }

    /// The program, and its kernels.
    fn program<T: Scalar>(self) -> (Program, Vec<String>) {
        let shaped = |file, source, block: BlockShape| {
            scalar_program::<T>(file, source)
                .include("search.h", include_str!("../../kernels/search.h"))
                .include("tile.h", include_str!("../../kernels/tile.h"))
                .constant("M", block.rows as u32)
                .constant("N", block.columns as u32)
        };
        let apply = |block: BlockShape, is_padded: bool| {
            shaped("apply.cu", include_str!("../../kernels/apply.cu"), block)
                .constant("PADDED", is_padded)
                .constant("THREADS", THREADS as u32)
                .constant("LINE_BYTES", LINE_BYTES as u32)
                .constant("AHEAD", (AHEAD_BYTES / (block.columns * size_of::<T>())).clamp(1, 8) as u32)
        };
        let (program, kernels) = match self {
            Self::Forward { block, is_padded, is_several, is_aligned } => {
                let rows = strip_rows::<T>(block, is_several);
                (
                    apply(block, is_padded),
                    vec![format!("multiply<{rows}, {is_several}, {is_aligned}>"), "join".into()],
                )
            }
            Self::Backward { block, is_padded, is_several, is_conjugated } => {
                (apply(block, is_padded), vec![format!("multiply_transposed<{is_conjugated}, {is_several}>")])
            }
            Self::Values(block) => (
                shaped("values.cu", include_str!("../../kernels/values.cu"), block),
                ["scale", "add", "transpose"].map(String::from).into(),
            ),
            Self::Jacobi { block, size } => (
                shaped("jacobi.cu", include_str!("../../kernels/jacobi.cu"), block)
                    .constant("SIZE", size as u32),
                vec!["invert_diagonal".into()],
            ),
            Self::Symbolic => (
                Program::new("symbolic.cu", include_str!("../../kernels/symbolic.cu"))
                    .constant("THREADS", THREADS as u32)
                    .constant("LIGHT_ROW", LIGHT_ROW as u32),
                ["light_rows<false>", "heavy_rows<false>", "light_rows<true>", "heavy_rows<true>"]
                    .map(String::from)
                    .into(),
            ),
            Self::Numeric { left, right } => {
                let block = BlockShape { rows: left.rows, columns: right.columns };
                // A lane holds about 128 bytes of B.
                let passes = (128 / (right.rows * size_of::<T>())).clamp(1, right.columns.min(4));
                let program = shaped("numeric.cu", include_str!("../../kernels/numeric.cu"), block)
                    .constant("K", right.rows as u32)
                    .constant("PASSES", passes as u32);
                (program, vec!["multiply_rows".into()])
            }
        };
        (kernels.iter().fold(program, Program::kernel), kernels)
    }
}

/// The rows of a block that one lane multiplies. More rows share their reading of x, and fewer leave less to
/// add across lanes.
fn strip_rows<T>(block: BlockShape, is_several: bool) -> usize {
    if is_several {
        return if block.rows <= 5 { block.rows } else { 2 };
    }
    // Strips of an odd size lie in different banks from lane to lane, however large they are.
    let most_numbers = if block.area() % 2 == 1 { 400 } else { 80 } / size_of::<T>();
    (1..=7)
        .rfind(|&rows| block.rows.is_multiple_of(rows) && rows * block.columns <= most_numbers)
        .unwrap_or(1)
}

/// The kernels loaded so far for one device and type of number. A matrix shares them with those made from it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Loaded(Arc<Mutex<HashMap<Recipe, Vec<Kernel>>>>);

impl Loaded {
    /// The kernel at this place in the recipe's list.
    pub fn kernel<T: Scalar>(&self, device: &Device, recipe: Recipe, place: usize) -> Result<Kernel> {
        let mut loaded = self.0.lock();
        if let Some(kernels) = loaded.get(&recipe) {
            return Ok(kernels[place].clone());
        }
        let (program, names) = recipe.program::<T>();
        let module = device.load(&program)?;
        let kernels = names.iter().map(|name| module.kernel(name)).collect::<Result<_, _>>()?;
        Ok(loaded.entry(recipe).or_insert(kernels)[place].clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Complex64;

    fn check<T: Scalar>(target: &str, block: &str) {
        let block: BlockShape = block.parse().unwrap();
        let is_padded = T::IS_COMPLEX;
        for recipe in [
            Recipe::Forward { block, is_padded, is_several: false, is_aligned: !is_padded },
            Recipe::Forward { block, is_padded, is_several: true, is_aligned: false },
            Recipe::Backward { block, is_padded, is_several: false, is_conjugated: T::IS_COMPLEX },
            Recipe::Values(block),
            Recipe::Jacobi { block, size: block.rows },
            Recipe::Symbolic,
            Recipe::Numeric { left: block, right: block.transposed() },
        ] {
            let report = recipe.program::<T>().0.compile(target.parse().unwrap()).unwrap();
            assert!(report.kernels.iter().all(|kernel| kernel.spill_bytes == 0), "{recipe:?}\n{report}");
        }
    }

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() {
        check::<f64>("sm_90", "3x3");
        check::<f32>("sm_90", "16x16");
        check::<Complex64>("sm_90", "31x32");
        check::<f32>("sm_80", "2x3");
        check::<f64>("sm_75", "1x1");
        check::<Complex64>("gfx90a", "2x3");
        check::<f32>("gfx1100", "4x4");
    }
}
