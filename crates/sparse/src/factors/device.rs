//! Factors on a device, and their triangular solves.

use super::breakdown::{Breakdown, with_deferral};
use super::{FactorReport, FactorSettings, Factors, Plan, Request};
use crate::diagonal::diagonal;
use crate::error::check_length;
use crate::gpu::{FACTOR_THREADS, Recipe, Substitution, THREADS};
use crate::jacobi::tolerance;
use crate::{BlockMatrix, DeviceMatrix, Error, Result, Scalar};
use deuteron_runtime::{Buffer, Grid, Stream, View};
use parking_lot::Mutex;
use std::ops::Range;

/// The rows that a thread block eliminates at once.
const ROWS_AT_ONCE: usize = FACTOR_THREADS / 32;

/// [`Factors`] on a device. The host analyses the pattern, and the values never leave the device.
#[derive(Debug)]
pub struct DeviceFactors<T> {
    plan: Plan,
    breakdown: Breakdown,
    lower: DeviceMatrix<T>,
    inverses: Buffer<T>,
    upper: DeviceMatrix<T>,
    /// Those of the plan.
    rows: Buffer<u32>,
    places: Buffer<u32>,
    starts: Buffer<usize>,
    /// How many pivots failed, and then their rows.
    failed: Buffer<u32>,
    forward: Substitution,
    backward: Substitution,
    work: Mutex<Buffer<T>>,
}

fn check_field<T: Scalar, Other: Scalar>() -> Result<()> {
    if T::IS_COMPLEX == Other::IS_COMPLEX { Ok(()) } else { Err(Error::MixedFields) }
}

impl<T: Scalar> DeviceFactors<T> {
    /// Analyses the pattern, factors the values, and waits for that.
    pub fn new(stream: &Stream, matrix: &DeviceMatrix<T>, settings: FactorSettings) -> Result<Self> {
        Self::rounded(stream, matrix, settings)
    }

    /// The same for a matrix of another precision. A solve with `f32` factors reads half as much, and they
    /// precondition an `f64` matrix about as well if its entries are within their range.
    pub fn rounded<A: Scalar>(
        stream: &Stream,
        matrix: &DeviceMatrix<A>,
        settings: FactorSettings,
    ) -> Result<Self> {
        let pattern = matrix.pattern(stream)?;
        Self::by_plan(stream, matrix, Plan::new(pattern, Request::new(pattern, settings, true))?)
    }

    pub(crate) fn by_plan<A: Scalar>(stream: &Stream, matrix: &DeviceMatrix<A>, plan: Plan) -> Result<Self> {
        let device = stream.device();
        let factor = |plan: Plan| {
            let numbers = plan.rows.len() * plan.size();
            let mut factors = Self {
                breakdown: Breakdown::default(),
                lower: DeviceMatrix::unfilled(stream, &plan.lower)?,
                inverses: device.allocate(numbers * plan.size())?,
                upper: DeviceMatrix::unfilled(stream, &plan.upper)?,
                rows: stream.buffer_from(&plan.rows)?,
                places: stream.buffer_from(&plan.places)?,
                starts: stream.buffer_from(&plan.starts)?,
                failed: device.allocate(1 + plan.rows.len())?,
                forward: Substitution::new::<T>(stream, &plan.lower, &plan.starts, false)?,
                backward: Substitution::new::<T>(stream, &plan.upper, &plan.starts, true)?,
                work: Mutex::new(device.allocate(numbers)?),
                plan,
            };
            factors.refactor(stream, matrix).map(|()| factors)
        };
        with_deferral(plan, factor, |factors| (&factors.plan, &factors.breakdown))
    }

    /// Factors other values on the same pattern, without a new analysis, and waits for that.
    pub fn refactor<A: Scalar>(&mut self, stream: &Stream, matrix: &DeviceMatrix<A>) -> Result<()> {
        check_field::<T, A>()?;
        self.plan.check(matrix.pattern(stream)?)?;
        self.breakdown = Breakdown::overcome(&self.plan, &mut |shift| self.eliminate(stream, matrix, shift))?;
        Ok(())
    }

    /// The wavefronts of each launch: a wide one alone, or narrow ones that one thread block takes in turn.
    fn launches(&self) -> Vec<Range<usize>> {
        let mut launches: Vec<Range<usize>> = vec![];
        let mut follows_narrow = false;
        for (index, rows) in self.plan.wavefronts().enumerate() {
            let is_narrow = rows.len() <= ROWS_AT_ONCE;
            match launches.last_mut() {
                Some(last) if is_narrow && follows_narrow => last.end += 1,
                _ => launches.push(index..index + 1),
            }
            follows_narrow = is_narrow;
        }
        launches
    }

    /// One numeric pass. It gives the rows whose pivots failed.
    fn eliminate<A: Scalar>(
        &self,
        stream: &Stream,
        matrix: &DeviceMatrix<A>,
        shift: f64,
    ) -> Result<Vec<u32>> {
        let plan = &self.plan;
        let kernel =
            self.lower.kernel(Recipe::Factor { size: plan.size(), is_given_single: A::IS_SINGLE }, 0)?;
        let [given, lower, upper] = [&matrix.structure, &self.lower.structure, &self.upper.structure];
        stream.zero(self.failed.slice(..1)?)?;
        for wavefronts in self.launches() {
            let width = plan.starts[wavefronts.start + 1] - plan.starts[wavefronts.start];
            stream.launch(
                &kernel,
                Grid::new(width.div_ceil(ROWS_AT_ONCE), FACTOR_THREADS),
                &[
                    &self.starts.slice(wavefronts.start..)?,
                    &wavefronts.len(),
                    &given.offsets,
                    &given.columns.buffer,
                    &matrix.values(),
                    &matrix.shape()[0],
                    &self.rows,
                    &self.places,
                    &lower.offsets,
                    &lower.columns.buffer,
                    &self.lower.values(),
                    &self.inverses,
                    &upper.offsets,
                    &upper.columns.buffer,
                    &self.upper.values(),
                    &shift,
                    &tolerance::<T>(plan.size()),
                    &plan.request.is_cholesky,
                    &plan.request.is_equilibrated,
                    &self.failed,
                ],
            )?;
        }
        let count = stream.to_vec(self.failed.slice(..1)?)?[0] as usize;
        let mut failed = stream.to_vec(self.failed.slice(1..1 + count)?)?;
        failed.sort_unstable();
        Ok(failed)
    }

    /// What they are, and what was done about pivots that failed.
    pub fn report(&self) -> FactorReport {
        self.breakdown.report(&self.plan)
    }

    /// As in [`Factors::permutation`].
    pub fn permutation(&self) -> &[u32] {
        &self.plan.rows
    }

    /// Copies them to main memory.
    pub fn download(&self, stream: &Stream) -> Result<Factors<T>> {
        let blocks = diagonal(self.plan.lower.frame(), self.plan.size())?;
        Ok(Factors {
            plan: self.plan.clone(),
            breakdown: self.breakdown.clone(),
            lower: self.lower.download(stream)?,
            inverses: BlockMatrix::new(blocks, stream.to_vec(&self.inverses)?)?,
            upper: self.upper.download(stream)?,
        })
    }

    /// Queues [`Factors::solve`]. The vectors may have either precision, and may be the same.
    pub fn solve<'a, 'b, V: Scalar>(
        &self,
        stream: &Stream,
        b: impl Into<View<'a, V>>,
        x: impl Into<View<'b, V>>,
    ) -> Result<()> {
        let (b, x) = (b.into(), x.into());
        let order = self.plan.pattern.shape()[0];
        check_field::<T, V>()?;
        check_length("b", order, 1, b.len())?;
        check_length("x", order, 1, x.len())?;
        let recipe = Recipe::Permute { size: self.plan.size(), is_given_single: V::IS_SINGLE };
        let work = self.work.lock();
        let grid = Grid::covering(work.len(), 2 * THREADS);
        stream.launch(
            &self.lower.kernel(recipe, 0)?,
            grid,
            &[&b, &order, &self.rows, &self.inverses, &*work],
        )?;
        self.forward.run(stream, &self.lower, work.view())?;
        self.backward.run(stream, &self.upper, work.view())?;
        Ok(stream.launch(&self.lower.kernel(recipe, 1)?, grid, &[&*work, &order, &self.places, &x])?)
    }
}
