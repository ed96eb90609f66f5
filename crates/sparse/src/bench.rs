//! Matrices to time products on, and the read bandwidth that bounds them. They serve `deuteron bench`, and
//! any release may change them.

use crate::shape::Frame;
use crate::{BlockMatrix, BlockShape, Complex64, DeviceMatrix, Pattern, Result, Scalar, memory, tasks};
use deuteron_runtime::{Grid, Program, Stream, View};
use rayon::prelude::*;
use std::time::Instant;

/// Values repeat after this prime.
const PERIOD: usize = 1_000_003;

/// Uniform in (0, 1), from SplitMix64.
fn uniform(key: usize) -> f64 {
    let bits = (key as u64).wrapping_add(1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    let bits = (bits ^ bits >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    let bits = (bits ^ bits >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
    (((bits ^ bits >> 31) >> 12) as f64 + 0.5) / (1u64 << 52) as f64
}

fn square(nodes: usize, block: BlockShape, list: impl Fn(usize, &mut Vec<u32>) + Sync) -> Result<Pattern> {
    memory::check("the pattern", 128 * nodes as u128)?;
    let frame = Frame::new([nodes * block.rows, nodes * block.columns], block)?;
    Pattern::from_rows(frame, &tasks::balanced(nodes, |row| 256 * row), &|| Box::new(&list))
}

/// The 27-point stencil on a cube with this many nodes along each edge, in their natural order.
pub fn stencil(edge: usize, block: BlockShape) -> Result<Pattern> {
    let near = |place: usize| (place % edge).saturating_sub(1)..edge.min(place % edge + 2);
    square(edge.saturating_pow(3), block, |node, listed| {
        for plane in near(node / (edge * edge)) {
            for line in near(node / edge) {
                listed.extend(near(node).map(|place| ((plane * edge + line) * edge + place) as u32));
            }
        }
    })
}

/// Rows whose lengths follow a Pareto law of index 1.5, from 9 blocks up, with a mean near 27. Their columns
/// are drawn at random from the 8,192 nearest to the diagonal, or from four times their length if that is
/// more.
pub fn irregular(nodes: usize, block: BlockShape) -> Result<Pattern> {
    square(nodes, block, |node, listed| {
        let length = ((9.0 / uniform(node).powf(1.0 / 1.5)) as usize).min(nodes);
        let span = (4 * length).max(8192).min(nodes);
        let first = node.saturating_sub(span / 2).min(nodes - span);
        listed.extend(
            (0..length)
                .map(|draw| (first + (uniform((node + 1) << 32 | draw) * span as f64) as usize) as u32),
        );
    })
}

/// Numbers between −½ and ½ that depend only on their place.
pub fn numbers<T: Scalar>(count: usize) -> Result<Vec<T>> {
    let mut values = memory::zeros("the vectors", count as u128)?;
    fill(&mut values);
    Ok(values)
}

fn fill<T: Scalar>(values: &mut [T]) {
    values.par_chunks_mut(PERIOD).for_each(|values| {
        for (place, value) in values.iter_mut().enumerate() {
            *value = T::nearest(Complex64::new(uniform(2 * place) - 0.5, uniform(2 * place + 1) - 0.5));
        }
    });
}

/// A matrix of such [`numbers`].
pub fn host_matrix<T: Scalar>(pattern: &Pattern) -> Result<BlockMatrix<T>> {
    let mut matrix = BlockMatrix::zeros(pattern.clone())?;
    fill(matrix.values_mut());
    Ok(matrix.with_clear_padding())
}

/// Adds to the diagonal of a stencil of such numbers, with square blocks, enough to make it dominant.
pub fn make_dominant<T: Scalar>(matrix: &mut BlockMatrix<T>) {
    let pattern = matrix.pattern().clone();
    let size = pattern.block().rows;
    for block in (0..pattern.frame().block_rows()).filter_map(|row| pattern.find(row, row)) {
        let diagonal = matrix.values_mut()[block * size * size..].iter_mut().step_by(size + 1).take(size);
        diagonal.for_each(|entry| *entry += T::nearest((14.0 * size as f64).into()));
    }
}

/// The stiffness of a cube of trilinear elements with this many free nodes along each edge, in 3×3 blocks. Its
/// Poisson ratio is 0.3, and one face is tied by a further layer of elements to a wall.
pub fn elasticity(edge: usize) -> Result<BlockMatrix<f64>> {
    const LAMBDA: f64 = 0.3 / (1.3 * 0.4);
    const MU: f64 = 1.0 / 2.6;
    let place = |node: usize| [node % edge, node / edge % edge, node / edge / edge];
    BlockMatrix::from_each_row(stencil(edge, BlockShape::new(3, 3)?)?, &|row, columns, values| {
        for (&column, block) in columns.iter().zip(values.chunks_mut(9)) {
            let [own, other] = [row, column as usize].map(place);
            let along = [0, 1, 2].map(|axis| hat_integrals(own[axis], other[axis], edge, axis == 2));
            // ∫ ∂ᵢφ ∂ⱼψ is a product of integrals along the axes.
            let integral = |i: usize, j: usize| -> f64 {
                (0..3).map(|axis| along[axis][usize::from(axis == i)][usize::from(axis == j)]).product()
            };
            let trace: f64 = (0..3).map(|axis| integral(axis, axis)).sum();
            for (at, value) in block.iter_mut().enumerate() {
                let (i, j) = (at / 3, at % 3);
                *value =
                    LAMBDA * integral(i, j) + MU * integral(j, i) + if i == j { MU * trace } else { 0.0 };
            }
        }
    })
}

/// [[∫ φ ψ, ∫ φ ψ′], [∫ φ′ ψ, ∫ φ′ ψ′]] for the hat functions of two nodes on a line. A tied line has an element
/// before its first node.
fn hat_integrals(own: usize, other: usize, nodes: usize, is_tied: bool) -> [[f64; 2]; 2] {
    if own != other {
        let slope = if other > own { 0.5 } else { -0.5 };
        return [[1.0 / 6.0, slope], [-slope, -1.0]];
    }
    let before = f64::from(own > 0 || is_tied);
    let after = f64::from(own + 1 < nodes);
    [[(before + after) / 3.0, (before - after) / 2.0], [(before - after) / 2.0, before + after]]
}

/// The same matrix on a device, for a pattern without padding.
pub fn device_matrix<T: Scalar>(stream: &Stream, pattern: &Pattern) -> Result<DeviceMatrix<T>> {
    let matrix = DeviceMatrix::zeros(stream, pattern)?;
    fill_on(stream, matrix.values())?;
    Ok(matrix)
}

/// Fills a device array with such [`numbers`].
pub fn fill_on<T: Scalar>(stream: &Stream, values: View<'_, T>) -> Result<()> {
    let period = stream.buffer_from(&numbers(PERIOD.min(values.len()))?)?;
    for first in (0..values.len()).step_by(PERIOD) {
        let length = PERIOD.min(values.len() - first);
        stream.copy(period.slice(..length)?, values.slice(first..first + length)?)?;
    }
    Ok(())
}

/// The bytes of a product with so many vectors: the values, 4 for each block and block row, and x and y once.
pub fn product_bytes<T>(pattern: &Pattern, vectors: usize) -> usize {
    let numbers =
        pattern.block_count() * pattern.block().area() + vectors * (pattern.shape()[0] + pattern.shape()[1]);
    numbers * size_of::<T>() + 4 * (pattern.block_count() + pattern.offsets().len())
}

/// The median time of an operation, after one call that warms up. With a stream it is the device's time.
pub fn median_seconds(
    stream: Option<&Stream>,
    repeats: usize,
    operation: &mut dyn FnMut() -> Result<()>,
) -> Result<f64> {
    operation()?;
    let mark = || Ok((stream.map(Stream::record).transpose()?, Instant::now()));
    let mut marks = vec![mark()?];
    for _ in 0..repeats.max(1) {
        marks.push(operation().and_then(|()| mark())?);
    }
    stream.map(Stream::synchronize).transpose()?;
    let mut times = vec![];
    for pair in marks.windows(2) {
        times.push(match pair {
            [(Some(start), _), (Some(end), _)] => end.elapsed_since(start)?,
            _ => pair[1].1 - pair[0].1,
        });
    }
    times.sort();
    Ok(times[times.len() / 2].as_secs_f64())
}

/// The bytes in a second that a sum over one large array reads: on a GPU's stream, or else on the current
/// threads.
pub fn read_bandwidth(stream: Option<&Stream>) -> Result<f64> {
    let Some(stream) = stream else {
        let values = numbers::<f64>(1 << 26)?;
        let sum = |part: &[u64]| part.iter().fold(0u64, |sum, &word| sum.wrapping_add(word));
        let seconds = median_seconds(None, 5, &mut || {
            std::hint::black_box(bytemuck::cast_slice(&values).par_chunks(1 << 18).map(sum).max());
            Ok(())
        })?;
        return Ok(size_of_val(&values[..]) as f64 / seconds);
    };
    let device = stream.device();
    let program = Program::new("read.cu", include_str!("../kernels/read.cu")).kernel("read_all");
    let kernel = device.load(&program)?.kernel("read_all")?;
    let blocks = (device.free_memory()? as usize / 8).min(2 << 30) / (256 * 8 * 16);
    let values = device.allocate::<f64>(blocks * 256 * 8 * 2)?;
    fill_on(stream, values.view())?;
    let pairs = values.view().cast::<[f64; 2]>()?;
    let seconds = median_seconds(Some(stream), 15, &mut || {
        Ok(stream.launch(&kernel, Grid::new(blocks, 256), &[&pairs])?)
    })?;
    Ok(8.0 * values.len() as f64 / seconds)
}
