//! Products of a large matrix of 1×1 blocks with one vector. See `kernels/spans.cu`.

use super::programs::{SPAN, SPAN_THREADS};
use super::{DeviceMatrix, Recipe, THREADS};
use crate::{Apply, BlockShape, Pattern, Result, Scalar};
use deuteron_runtime::{Buffer, Grid, Stream, View};

/// A smaller matrix cannot keep a GPU busy with spans, and takes tiles.
const LEAST_ENTRIES: usize = 1 << 20;
/// The thread blocks for each multiprocessor. More even out their times, and fewer load less of x twice.
const MOST_TURNS: usize = 4;
/// The most of y that a thread block of the transposed product sums in shared memory.
const WINDOW_BYTES: usize = 96 << 10;
const WINDOW_NUMBERS: usize = 12 << 10;

/// The median of a sample.
fn typical(columns: &[u32]) -> u32 {
    let mut sample: Vec<_> = columns.iter().step_by(columns.len() / 256 + 1).copied().collect();
    let middle = sample.len() / 2;
    *sample.select_nth_unstable(middle).1
}

/// Whether its rows are of like lengths, and neighbouring ones read the same parts of x, as on a mesh. Tiles are
/// then the faster way to A x.
fn is_regular(pattern: &Pattern) -> bool {
    let longest = pattern.offsets().windows(2).map(|ends| ends[1] - ends[0]).max().unwrap_or(0);
    let is_local = |span: &[u32]| {
        let mut sectors: Vec<_> = span.iter().map(|column| column / 4).collect();
        sectors.sort_unstable();
        sectors.dedup();
        sectors.len() <= SPAN / 4
    };
    let samples = pattern.columns().chunks(SPAN).step_by(pattern.block_count() / (32 * SPAN) + 1);
    longest <= 8 + 4 * pattern.block_count() / pattern.offsets().len()
        && 2 * samples.clone().filter(|span| is_local(span)).count() > samples.count()
}

#[derive(Debug)]
pub(super) struct Spans {
    /// How many rows end before each span, and in all.
    ranks: Buffer<u32>,
    /// The rows that have entries, and then the others. It is empty if all have entries.
    rows: Buffer<u32>,
    /// A bit for each entry, which is set if it ends its row.
    ends: Buffer<u32>,
    /// A typical column for each thread block of the transposed product.
    centres: Buffer<u32>,
    empty_rows: usize,
    is_regular: bool,
}

impl Spans {
    pub fn new(stream: &Stream, pattern: &Pattern) -> Result<Self> {
        let height = pattern.shape()[0] as u32;
        let has_entries = |row: &u32| !pattern.row(*row as usize).is_empty();
        let mut ends = vec![0u32; pattern.block_count().div_ceil(32)];
        for row in (0..height).filter(has_entries) {
            let last = pattern.row(row as usize).end - 1;
            ends[last / 32] |= 1 << (last % 32);
        }
        let mut ranks = vec![0];
        for span in ends.chunks(SPAN / 32) {
            ranks.push(ranks[ranks.len() - 1] + span.iter().map(|bits| bits.count_ones()).sum::<u32>());
        }
        let empty_rows = (height - ranks[ranks.len() - 1]) as usize;
        let mut rows = vec![];
        if empty_rows > 0 {
            rows.extend((0..height).filter(has_entries).chain((0..height).filter(|row| !has_entries(row))));
        }
        let centres = pattern.columns().chunks(SPAN_THREADS / 32 * SPAN).map(typical).collect();
        let [ranks, rows, ends, centres] = [ranks, rows, ends, centres].map(|list| stream.buffer_from(&list));
        Ok(Self {
            ranks: ranks?,
            rows: rows?,
            ends: ends?,
            centres: centres?,
            empty_rows,
            is_regular: is_regular(pattern),
        })
    }
}

impl<T: Scalar> DeviceMatrix<T> {
    pub(super) fn takes_spans(&self, stream: &Stream, how: Apply<T>) -> Result<bool> {
        let is_possible =
            self.block() == BlockShape::SCALAR && how.vectors == 1 && self.values.len >= LEAST_ENTRIES;
        Ok(is_possible && (how.is_transposed || !self.structure.spans(stream)?.is_regular))
    }

    /// The transposed product adds to y as it is.
    pub(super) fn by_spans(
        &self,
        stream: &Stream,
        how: Apply<T>,
        x: View<'_, T>,
        y: View<'_, T>,
    ) -> Result<()> {
        let Spans { ranks, rows, ends, centres, empty_rows, .. } = self.structure.spans(stream)?;
        let Apply { alpha, beta, .. } = how;
        let recipe = Recipe::Spans { has_gaps: *empty_rows > 0 };
        let (columns, values) = (&self.structure.columns.buffer, &self.values.buffer);
        let (count, spans) = (self.values.len, ranks.len() - 1);
        if how.is_transposed {
            let bytes = WINDOW_BYTES.min(self.device().info().shared_memory_per_block);
            let window = (bytes / size_of::<T>()).min(WINDOW_NUMBERS);
            return Ok(stream.launch(
                &self.kernel(recipe, 2)?,
                Grid::new(centres.len(), SPAN_THREADS).shared_bytes(window * size_of::<T>()),
                &[
                    ranks,
                    rows,
                    ends,
                    columns,
                    values,
                    &count,
                    centres,
                    &(window as u32),
                    &x,
                    &y,
                    &alpha,
                    &how.is_conjugated,
                ],
            )?);
        }
        let multiprocessors = self.device().info().multiprocessors;
        let turns = (32 * spans / (SPAN_THREADS * multiprocessors)).clamp(1, MOST_TURNS);
        let rests = self.partial_sums(2 * spans)?;
        stream.launch(
            &self.kernel(recipe, 0)?,
            Grid::new(turns * multiprocessors, SPAN_THREADS),
            &[ranks, rows, ends, columns, values, &count, &x, &y, &*rests, &alpha, &beta],
        )?;
        Ok(stream.launch(
            &self.kernel(recipe, 1)?,
            Grid::covering(spans + empty_rows, THREADS),
            &[ranks, rows, &spans, &self.shape()[0], &*rests, &y, &alpha, &beta],
        )?)
    }
}
