//! A tally in a device's memory.

use deuteron_support::get_or_make;
use std::sync::OnceLock;

use deuteron_runtime::{Argument, Buffer, Device, Grid, Kernel, Program, Stream, View};

use crate::guide::Guide;
use crate::layout::MAX_AXES;
use crate::scorer::{Scorer, guides};
use crate::{Layout, Result, Tally, declare, losses};

pub(crate) const THREADS: usize = 512;
/// With the sum and the count of what is outside, this many cells take 48 KiB of shared memory.
pub(crate) const SMALL_CELLS: usize = 6142;
/// Fewer entries are not worth a block's own copy of a small tally.
const ENTRIES_PER_BLOCK: usize = 8 * THREADS;

/// Sums of scores on a device, which any number of threads add into at once.
#[derive(Debug)]
pub struct DeviceTally {
    layout: Layout,
    words: Buffer<i64>,
    losses: Buffer<i64>,
    fill: OnceLock<Kernel>,
    merge: OnceLock<Kernel>,
    /// The first bins and the edges of each guide, once a scorer needs them.
    guides: OnceLock<Vec<(Buffer<i32>, Buffer<f64>)>>,
}

impl DeviceTally {
    /// An empty tally on the stream's device.
    pub fn new(stream: &Stream, layout: &Layout) -> Result<Self> {
        let words = stream.zeros(layout.words())?;
        let losses = stream.zeros(losses::len(layout.cells()))?;
        Ok(Self {
            layout: layout.clone(),
            words,
            losses,
            fill: OnceLock::new(),
            merge: OnceLock::new(),
            guides: OnceLock::new(),
        })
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
        declare::declare(program, name, &self.layout, Some([&self.words, &self.losses]))
    }

    /// Lets kernels that Deuteron did not compile score into it. It waits for the stream.
    pub fn scorer(&self, stream: &Stream) -> Result<Scorer> {
        let upload =
            |guide: &Guide| Ok((stream.buffer_from(&guide.first_bins)?, stream.buffer_from(&guide.edges)?));
        let kept = get_or_make(&self.guides, || guides(&self.layout).map(upload).collect::<Result<_>>())?;
        stream.synchronize()?;
        let addresses = kept.iter().map(|(bins, edges)| [bins.view().address(), edges.view().address()]);
        Ok(Scorer::new(&self.layout, [self.words.view().address(), self.losses.view().address()], addresses))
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
        let kernel = self.kernel(&self.fill, "fill", Self::fill_program)?;
        let grid = grid(self.words.device(), count);
        let has_scores = scores.is_some();
        let count = count as u64;
        let mut arguments = columns(coordinates);
        arguments.extend([scores.as_ref().unwrap_or(&coordinates[0]) as &dyn Argument, &has_scores, &count]);
        Ok(stream.launch(kernel, grid, &arguments)?)
    }

    /// The program behind [`fill`](Self::fill), to compile for other targets.
    pub(crate) fn fill_program(&self) -> Program {
        let program = Program::new("fill.cu", include_str!("../kernels/fill.cu"))
            .constant("THREADS", THREADS as u32)
            .constant("IS_SMALL", self.layout.cells() <= SMALL_CELLS);
        self.attach(program.kernel("fill"), "filled")
    }

    /// Adds a tally of the same layout, as [`Tally::merge`] does. The first call compiles a kernel.
    pub fn merge(&self, stream: &Stream, other: &Tally) -> Result<()> {
        self.layout.check_same(other.layout())?;
        let kernel = self.kernel(&self.merge, "merge", Self::merge_program)?;
        let words = stream.buffer_from(other.words())?;
        let losses = stream.buffer_from(other.losses())?;
        let grid = grid(self.words.device(), words.len());
        Ok(stream.launch(kernel, grid, &[&words.view().cast::<u64>()?, &losses.view().cast::<u64>()?])?)
    }

    /// The program behind [`merge`](Self::merge), to compile for other targets.
    pub(crate) fn merge_program(&self) -> Program {
        self.attach(Program::new("merge.cu", include_str!("../kernels/merge.cu")).kernel("merge"), "merged")
    }

    /// Waits for the work that adds into it, and copies it to main memory.
    pub fn download(&self, stream: &Stream) -> Result<Tally> {
        let mut tally = Tally::new(&self.layout)?;
        stream.download(&self.words, tally.words_mut())?;
        stream.download(&self.losses, tally.losses_mut())?;
        Ok(tally)
    }

    /// Replaces its contents by those of a tally of the same layout.
    pub fn upload(&self, stream: &Stream, tally: &Tally) -> Result<()> {
        self.layout.check_same(tally.layout())?;
        stream.upload(tally.losses(), &self.losses)?;
        Ok(stream.upload(tally.words(), &self.words)?)
    }

    /// Queues its emptying.
    pub fn clear(&self, stream: &Stream) -> Result<()> {
        stream.zero(&self.losses)?;
        Ok(stream.zero(&self.words)?)
    }

    /// Its sums and counts on the device, in the order of [`Tally::words`].
    pub fn words(&self) -> View<'_, i64> {
        self.words.view()
    }

    /// The kernel that `slot` keeps, which is compiled at the first call.
    fn kernel<'a>(
        &self,
        slot: &'a OnceLock<Kernel>,
        name: &str,
        program: fn(&Self) -> Program,
    ) -> Result<&'a Kernel> {
        get_or_make(slot, || Ok(self.words.device().load(&program(self))?.kernel(name)?))
    }
}

/// Blocks that stride over `count` entries: no more than the device holds at once.
pub(crate) fn grid(device: &Device, count: usize) -> Grid {
    let info = device.info();
    let resident = info.multiprocessors * info.threads_per_multiprocessor.div_ceil(THREADS);
    Grid::new(count.div_ceil(ENTRIES_PER_BLOCK).min(resident), THREADS)
}

/// An argument for each of the six axes. A kernel ignores the arrays that stand in for absent ones.
pub(crate) fn columns<'a>(coordinates: &'a [View<'_, f64>]) -> Vec<&'a dyn Argument> {
    (0..MAX_AXES).map(|axis| coordinates.get(axis).unwrap_or(&coordinates[0]) as _).collect()
}
