//! The expected time of a solve with each preconditioner.
//!
//! The rates are fixed, those of one core or of an H100 with its host, so that a choice repeats on any machine.
//! Only their ratios matter.

use crate::factors::Plan;
use crate::gpu::SWEEPS;
use crate::linear::Method;
use crate::{Ordering, Pattern};

/// In nanoseconds.
struct Rates {
    /// To multiply by one stored number, and to find one block.
    number: f64,
    block: f64,
    /// To launch the kernels of a product and its sums.
    launches: f64,
    /// To pass from one wavefront to the next in a solve, and for each block of a row in the numeric pass.
    wavefront: f64,
    pivot: f64,
    /// The numeric pass, for each pair of blocks and for each multiply-add in it.
    pair: f64,
    multiply_add: f64,
    /// The analysis for each block, without fill.
    analysis: f64,
}

const HOST: Rates = Rates {
    number: 0.5,
    block: 0.7,
    launches: 2e3,
    wavefront: 10.0,
    pivot: 0.0,
    pair: 3.0,
    multiply_add: 0.3,
    analysis: 30.0,
};
const DEVICE: Rates = Rates {
    number: 0.003,
    block: 0.0015,
    launches: 25e3,
    wavefront: 3e3,
    pivot: 1.5e3,
    pair: 0.02,
    multiply_add: 0.0005,
    analysis: 6.0,
};
/// What one core takes for each block to find the fill.
const FILL: f64 = 30.0;
/// The time to multiply in single precision, beside that in double.
const SINGLE: f64 = 0.6;
/// Besides its products, the set-up of sweeps waits so long for the host.
const SWEEPS_START: f64 = 2e7;
/// The numbers that the sums of a step read and write, for each unknown.
const VECTOR_PASSES: f64 = 12.0;

/// What the time of a factorisation depends on.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub fill: usize,
    ordering: Ordering,
    blocks: f64,
    pairs: f64,
    wavefronts: f64,
    /// Whether it drops nothing.
    pub is_complete: bool,
}

impl Extent {
    pub fn of(plan: &Plan) -> Self {
        Self {
            fill: plan.request.fill,
            ordering: plan.request.ordering,
            blocks: plan.blocks() as f64,
            pairs: plan.pairs(),
            wavefronts: plan.wavefronts().len() as f64,
            is_complete: false,
        }
    }

    /// A hopeful guess for ILU(0), before any analysis.
    pub fn guessed(pattern: &Pattern, ordering: Ordering) -> Self {
        let blocks = pattern.block_count() as f64;
        let pairs = blocks * blocks / (4 * pattern.offsets().len()) as f64;
        Self { fill: 0, ordering, blocks, pairs, wavefronts: 8.0, is_complete: false }
    }

    /// A hopeful guess for a higher level of fill.
    pub fn grown(self, fill: usize) -> Self {
        Self { fill, blocks: 1.4 * self.blocks, pairs: 2.0 * self.pairs, ..self }
    }
}

pub(super) struct Costs {
    rates: &'static Rates,
    pattern: Pattern,
    /// Products in a step.
    products: f64,
    /// The steps that block-Jacobi is expected to take.
    pub jacobi_steps: f64,
}

impl Costs {
    pub fn new(pattern: Pattern, is_on_device: bool, method: Method, jacobi_steps: f64) -> Self {
        let products = if method == Method::BiCgStab { 2.0 } else { 1.0 };
        Self { rates: if is_on_device { &DEVICE } else { &HOST }, pattern, products, jacobi_steps }
    }

    fn multiplying(&self, blocks: f64) -> f64 {
        blocks * (self.rates.block + self.rates.number * self.pattern.block().area() as f64)
    }

    /// A step with block-Jacobi, which is also what any other does besides its triangular solves.
    fn step(&self) -> f64 {
        let blocks = self.pattern.block_count() + self.pattern.offsets().len();
        let vectors = VECTOR_PASSES * self.pattern.shape()[0] as f64 * self.rates.number;
        self.products * (self.multiplying(blocks as f64) + vectors + self.rates.launches)
    }

    pub fn jacobi(&self) -> f64 {
        self.jacobi_steps * self.step()
    }

    /// Sweeps take a tenth more products than block-Jacobi, and however easy the system a few tens of steps.
    pub fn steps_with_sweeps(&self) -> f64 {
        (1.1 * self.jacobi_steps / SWEEPS as f64).max(30.0)
    }

    /// With their set-up, which takes about twenty products.
    pub fn sweeps(&self) -> f64 {
        let sweep = SINGLE * self.step();
        SWEEPS_START + 20.0 * sweep + self.steps_with_sweeps() * (self.step() + (SWEEPS - 1) as f64 * sweep)
    }

    /// ILU(0) typically takes a third of the steps of block-Jacobi, or with colours a half.
    pub fn steps(&self, extent: Extent) -> f64 {
        let gain = if extent.ordering == Ordering::Natural { 3.0 } else { 2.0 };
        let incomplete = self.jacobi_steps / (gain * (1.0 + extent.fill as f64));
        if extent.is_complete { 2.0 } else { 2.0 + incomplete }
    }

    /// The numeric pass and the steps, but not the analysis.
    pub fn factors(&self, extent: Extent) -> f64 {
        let Rates { wavefront, pivot, pair, multiply_add, .. } = *self.rates;
        let volume = (self.pattern.block().area() * self.pattern.block().rows) as f64;
        let row_length = extent.blocks / self.pattern.offsets().len() as f64;
        let numeric = (extent.pairs + extent.blocks) * (pair + multiply_add * volume)
            + extent.wavefronts * (4.0 + row_length / 2.0) * pivot;
        // Coloured factors are kept in single precision.
        let share = if extent.ordering == Ordering::Coloured { SINGLE } else { 1.0 };
        let solve = share * self.multiplying(extent.blocks) + 2.0 * extent.wavefronts * wavefront;
        numeric + self.steps(extent) * (self.step() + self.products * solve)
    }

    pub fn analysis(&self, extent: Extent) -> f64 {
        let filling = if extent.fill == 0 { 0.0 } else { FILL * extent.blocks + extent.pairs };
        self.rates.analysis * extent.blocks + filling
    }
}
