//! A tally in a device's memory.

use std::sync::OnceLock;

use deuteron_runtime::{Argument, Buffer, Grid, Kernel, Program, Stream, View};

use crate::layout::MAX_AXES;
use crate::{Layout, Result, Tally, declare};

const THREADS: usize = 512;
/// With the sum and the count of what is outside, this many cells take 48 KiB of shared memory.
const SMALL_CELLS: usize = 6142;
/// Fewer entries are not worth a block's own copy of a small tally.
const ENTRIES_PER_BLOCK: usize = 8 * THREADS;

/// Sums of scores on a device, which any number of threads add into at once.
#[derive(Debug)]
pub struct DeviceTally {
    layout: Layout,
    words: Buffer<i64>,
    fill: OnceLock<Kernel>,
}

impl DeviceTally {
    /// An empty tally on the stream's device.
    pub fn new(stream: &Stream, layout: &Layout) -> Result<Self> {
        let words = stream.zeros(layout.words())?;
        Ok(Self { layout: layout.clone(), words, fill: OnceLock::new() })
    }

    /// Its axes and accumulator.
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    /// Lets a program's kernels score into it. For the name `flux`, the source has `#include "tally/flux.h"` and
    /// calls `flux.add(score, x, y, …)` from any thread. A program may have several tallies.
    ///
    /// Names that start with `flux_tally` are taken too. A bad name is reported when the program is compiled.
    pub fn attach(&self, program: Program, name: &str) -> Program {
        declare::declare(program, name, &self.layout, &self.words)
    }

    /// Queues the adding of entries, as [`Tally::fill`] does it. The first call compiles a kernel.
    pub fn fill(
        &self,
        stream: &Stream,
        coordinates: &[View<'_, f64>],
        scores: Option<View<'_, f64>>,
    ) -> Result<()> {
        let lengths: Vec<_> = coordinates.iter().map(View::len).collect();
        let count = self.layout.count_entries(&lengths, scores.map(|scores| scores.len()))?;
        let device = self.words.device();
        let kernel = match self.fill.get() {
            Some(kernel) => kernel,
            None => {
                let kernel = device.load(&self.fill_program())?.kernel("fill")?;
                self.fill.get_or_init(|| kernel)
            }
        };
        let info = device.info();
        let resident = info.multiprocessors * info.threads_per_multiprocessor.div_ceil(THREADS);
        let grid = Grid::new(count.div_ceil(ENTRIES_PER_BLOCK).min(resident), THREADS);

        // The kernel ignores the arrays that stand in for absent ones.
        let columns = (0..MAX_AXES).map(|axis| coordinates.get(axis)).chain([scores.as_ref()]);
        let mut arguments: Vec<&dyn Argument> =
            columns.map(|column| column.unwrap_or(&coordinates[0]) as _).collect();
        let (has_scores, count) = (scores.is_some(), count as u64);
        arguments.extend([&has_scores as &dyn Argument, &count]);
        Ok(stream.launch(kernel, grid, &arguments)?)
    }

    /// The program behind [`fill`](Self::fill), to compile for other targets.
    #[doc(hidden)]
    pub fn fill_program(&self) -> Program {
        let program = Program::new("fill.cu", include_str!("../kernels/fill.cu"))
            .constant("THREADS", THREADS as u32)
            .constant("IS_SMALL", self.layout.cells() <= SMALL_CELLS);
        self.attach(program.kernel("fill"), "filled")
    }

    /// Waits for the work that adds into it, and copies it to main memory.
    pub fn download(&self, stream: &Stream) -> Result<Tally> {
        let mut tally = Tally::new(&self.layout)?;
        stream.download(&self.words, tally.words_mut())?;
        Ok(tally)
    }

    /// Replaces its contents by those of a tally of the same layout.
    pub fn upload(&self, stream: &Stream, tally: &Tally) -> Result<()> {
        self.layout.check_same(tally.layout())?;
        Ok(stream.upload(tally.words(), &self.words)?)
    }

    /// Queues its emptying.
    pub fn clear(&self, stream: &Stream) -> Result<()> {
        Ok(stream.zero(&self.words)?)
    }

    /// Its whole state on the device, in the order of [`Tally::words`].
    pub fn words(&self) -> View<'_, i64> {
        self.words.view()
    }
}
