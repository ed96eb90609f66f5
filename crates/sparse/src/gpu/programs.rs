//! Specialises the kernels, and keeps those that are loaded.

use super::tiling::LINE_BYTES;
use crate::shape::Frame;
use crate::{BlockShape, Result, Scalar};
use deuteron_krylov::scalar_program;
use deuteron_runtime::{Device, Kernel, Program};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::Arc;

/// The threads of a block, in most kernels.
pub(crate) const THREADS: usize = 128;
pub(crate) const FACTOR_THREADS: usize = 256;
/// The entries of a span.
pub(super) const SPAN: usize = 1024;
/// A thread block of spans fills a multiprocessor, so that its L1 cache holds only one part of x.
pub(super) const SPAN_THREADS: usize = 1024;
/// The most blocks in a row of a product that a hash table collects.
pub(super) const LIGHT_ROW: usize = 512;
/// The bytes of x that a lane loads at a time, for one vector and for a pack.
const AHEAD_BYTES: [usize; 2] = [64, 96];
/// The vectors of `f32` that a lane takes together. Wider numbers gain nothing from that.
const PACK: usize = 4;

/// All that a program depends on, besides the type of number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Recipe {
    /// A x. x is aligned if 16 bytes at a time can be read from it. A lane takes `pack` vectors.
    Forward {
        pack: usize,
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
    /// Both products by spans. It has gaps if some rows are empty.
    Spans {
        has_gaps: bool,
    },
    Substitute {
        pack: usize,
        block: BlockShape,
        is_several: bool,
    },
    /// The matrix or the vectors that are given may have another precision than the factors.
    Factor {
        size: usize,
        is_given_single: bool,
    },
    Permute {
        size: usize,
        is_given_single: bool,
        is_several: bool,
    },
    Sweeps {
        is_given_single: bool,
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
    pub fn forward<T>(frame: Frame, vectors: usize, [x, y]: [u64; 2]) -> Self {
        let (is_padded, is_several) = (frame.is_padded(), vectors > 1);
        let is_aligned = !is_padded && !is_several && x.is_multiple_of(16);
        let pack = if (x | y).is_multiple_of(16) { pack_of::<T>(vectors) } else { 1 };
        Self::Forward { pack, block: frame.block, is_padded, is_several, is_aligned }
    }

    pub fn substitute<T>(block: BlockShape, vectors: usize) -> Self {
        Self::Substitute { pack: pack_of::<T>(vectors), block, is_several: vectors > 1 }
    }

    /// The program, and its kernels.
    fn program<T: Scalar>(self) -> (Program, Vec<String>) {
        let shaped = |file, source, block: BlockShape| {
            scalar_program::<T>(file, source)
                .include("search.h", include_str!("../../kernels/search.h"))
                .include("tile.h", include_str!("../../kernels/tile.h"))
                .include("update.h", include_str!("../../kernels/update.h"))
                .constant("M", block.rows as u32)
                .constant("N", block.columns as u32)
        };
        let apply = |block: BlockShape, is_padded: bool, pack: usize| {
            let ahead = AHEAD_BYTES[usize::from(pack > 1)] / (block.columns * pack * size_of::<T>());
            shaped("apply.cu", include_str!("../../kernels/apply.cu"), block)
                .constant("PADDED", is_padded)
                .constant("THREADS", THREADS as u32)
                .constant("LINE_BYTES", LINE_BYTES as u32)
                .constant("AHEAD", ahead.clamp(1, 8) as u32)
                .constant("PACK", pack as u32)
        };
        let mixed = |file, source, size: usize, is_given_single: bool| {
            shaped(file, source, BlockShape { rows: size, columns: size })
                .constant("GIVEN_SINGLE", is_given_single)
        };
        let (program, kernels) = match self {
            Self::Forward { pack, block, is_padded, is_several, is_aligned } => {
                let rows = strip_rows::<T>(block, is_several, pack);
                (
                    apply(block, is_padded, pack),
                    vec![format!("multiply<{rows}, {is_several}, {is_aligned}>"), "join".into()],
                )
            }
            Self::Backward { block, is_padded, is_several, is_conjugated } => (
                apply(block, is_padded, 1),
                vec![format!("multiply_transposed<{is_conjugated}, {is_several}>")],
            ),
            Self::Spans { has_gaps } => (
                shaped("spans.cu", include_str!("../../kernels/spans.cu"), BlockShape::SCALAR)
                    .constant("GAPS", has_gaps)
                    .constant("SPAN", SPAN as u32)
                    .constant("THREADS", SPAN_THREADS as u32),
                ["multiply", "join", "multiply_transposed"].map(String::from).into(),
            ),
            Self::Substitute { pack, block, is_several } => {
                let rows = strip_rows::<T>(block, is_several, pack);
                (apply(block, false, pack), vec![format!("substitute<{rows}, {is_several}>")])
            }
            Self::Factor { size, is_given_single } => (
                mixed("factor.cu", include_str!("../../kernels/factor.cu"), size, is_given_single)
                    .constant("THREADS", FACTOR_THREADS as u32),
                vec!["eliminate".into()],
            ),
            Self::Permute { size, is_given_single, is_several } => (
                mixed("permute.cu", include_str!("../../kernels/permute.cu"), size, is_given_single)
                    .constant("SEVERAL", is_several),
                ["enter", "leave"].map(String::from).into(),
            ),
            Self::Sweeps { is_given_single } => (
                mixed("sweeps.cu", include_str!("../../kernels/sweeps.cu"), 1, is_given_single),
                ["from_given", "to_given", "accumulate"].map(String::from).into(),
            ),
            Self::Values(block) => (
                shaped("values.cu", include_str!("../../kernels/values.cu"), block),
                ["scale", "add", "transpose"].map(String::from).into(),
            ),
            Self::Jacobi { block, size } => (
                shaped("jacobi.cu", include_str!("../../kernels/jacobi.cu"), block)
                    .constant("SIZE", size as u32),
                ["invert_diagonal", "copy_diagonal"].map(String::from).into(),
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

/// How many of so many aligned vectors a lane takes together.
fn pack_of<T>(vectors: usize) -> usize {
    if size_of::<T>() == 4 && vectors.is_multiple_of(PACK) { PACK } else { 1 }
}

/// The rows of a block that one lane multiplies. More rows share their reading of x, and fewer leave less to
/// add across lanes.
fn strip_rows<T>(block: BlockShape, is_several: bool, pack: usize) -> usize {
    if pack > 1 {
        return packed_strip_rows(block);
    }
    if is_several {
        return if block.rows <= 5 { block.rows } else { 2 };
    }
    // Strips of an odd size lie in different banks from lane to lane, however large they are.
    let most_numbers = if block.area() % 2 == 1 { 400 } else { 80 } / size_of::<T>();
    (1..=7)
        .rfind(|&rows| block.rows.is_multiple_of(rows) && rows * block.columns <= most_numbers)
        .unwrap_or(1)
}

/// The same for a pack, whose sums take four times the registers.
fn packed_strip_rows(block: BlockShape) -> usize {
    match block.rows {
        ..=3 => block.rows,
        4..16 => 2,
        _ => 1,
    }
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
            Recipe::Forward { pack: 1, block, is_padded, is_several: false, is_aligned: !is_padded },
            Recipe::Forward {
                pack: if size_of::<T>() == 4 { PACK } else { 1 },
                block,
                is_padded,
                is_several: true,
                is_aligned: false,
            },
            Recipe::substitute::<T>(BlockShape::new(block.rows, block.rows).unwrap(), 1),
            Recipe::substitute::<T>(BlockShape::new(block.rows, block.rows).unwrap(), 8),
            Recipe::Factor { size: block.rows, is_given_single: false },
            Recipe::Permute { size: block.rows, is_given_single: false, is_several: is_padded },
            Recipe::Spans { has_gaps: is_padded },
            Recipe::Backward { block, is_padded, is_several: false, is_conjugated: T::IS_COMPLEX },
            Recipe::Sweeps { is_given_single: false },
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
