//! An operator's blocks on a GPU, and the f16 in which the matrix unit takes a tandem: see `kernels/matrix_unit.h`.

use super::kernels::{Kernels, program, scalars};
use crate::matvec::numbers::Numbers;
use crate::matvec::plan::{Arithmetic, MatvecPlan};
use crate::matvec::tables::Blocks;
use deuteron_runtime::{Buffer, Grid, Kernel, Result, Stream, View};

const THREADS: usize = 256;
/// Coefficients are multiplied by this before they are split. They may then be up to 63, where a sum of unit vectors
/// stays below 20, and are kept to 10⁻¹⁴.
const SOURCE_SCALE: f32 = 1024.0;
/// The largest element of V is scaled to within a factor 2 of this. An f16 ends at 65,504.
const LARGEST_ELEMENT: f64 = 16384.0;
/// 2¹¹², by which an f32 with the bits of an f16 is too small.
const BIAS: f32 = (1u128 << 112) as f32;

pub(super) struct Matrix {
    pub numbers: Numbers,
    /// As the kernels' `Element`s.
    pub blocks: Buffer<u8>,
    /// V_J, and the weights that couple pairs, as `Scalar`s.
    pub coupled: Buffer<u8>,
    pub weights: Buffer<u8>,
    /// What sums with the `blocks` must be multiplied by.
    pub scale: f32,
    /// If the source must be split.
    split: Option<Kernel>,
}

fn from_f16(bits: u32) -> f32 {
    f32::from_bits((bits & 0x8000) << 16 | (bits & 0x7fff) << 13) * BIAS
}

fn to_f16(value: f32) -> u32 {
    let bits = (value / BIAS).to_bits();
    bits >> 16 & 0x8000 | ((bits & 0x7fff_ffff) + 0x1000) >> 13
}

/// The words of a `SplitElement`.
fn words(element: f64) -> [u32; 2] {
    let high = from_f16(to_f16(element as f32));
    [high, (element - f64::from(high)) as f32].map(|part| to_f16(part) | to_f16(part / 2048.0) << 16)
}

impl Matrix {
    pub fn kernels() -> Kernels {
        let program = program("split.cu", include_str!("../../../kernels/split.cu"));
        Kernels::new(program.constant("THREADS", THREADS as u32).constant("SCALE", SOURCE_SCALE), ["split"])
    }

    pub fn new(stream: &Stream, matvec: &MatvecPlan, numbers: Numbers, elements: &Blocks) -> Result<Self> {
        let arithmetic = matvec.tuning.arithmetic;
        let blocks = &elements.uncoupled;
        let coupled = scalars(stream, numbers, &elements.coupled)?;
        let weights = scalars(stream, numbers, &matvec.schedule.broad.weights)?;
        if arithmetic == Arithmetic::Portable || numbers != Numbers::Tandem {
            let of_elements = if arithmetic == Arithmetic::Portable { numbers } else { Numbers::Double };
            return Ok(Self {
                numbers,
                blocks: scalars(stream, of_elements, blocks)?,
                coupled,
                weights,
                scale: 1.0,
                split: None,
            });
        }
        let largest = blocks.iter().fold(1e-20, |most: f64, element| most.max(element.abs()));
        let factor = (LARGEST_ELEMENT / largest).log2().floor().exp2();
        let words = Vec::from_iter(blocks.iter().map(|element| words(factor * element)));
        Ok(Self {
            numbers,
            blocks: stream.buffer_from(bytemuck::cast_slice(&words))?,
            coupled,
            weights,
            scale: (factor as f32 * SOURCE_SCALE).recip(),
            split: Some(Self::kernels().get(stream.device(), numbers)?[0].clone()),
        })
    }

    /// What a prepared source has been multiplied by, if it is split.
    pub fn source_scale(&self) -> Option<f32> {
        self.split.as_ref().map(|_| SOURCE_SCALE)
    }

    /// Puts a source vector into the form that the kernels read.
    pub fn prepare(&self, stream: &Stream, source: View<'_, u8>) -> Result<()> {
        let Some(split) = &self.split else { return Ok(()) };
        let length = source.len() / self.numbers.bytes();
        stream.launch(split, Grid::covering(length, THREADS), &[&source, &(length as u64)])
    }
}
