//! Factors on a device, and their triangular solves.

use super::breakdown::{Breakdown, with_deferral};
use super::{FactorReport, FactorSettings, Factors, Plan, Request};
use crate::diagonal::diagonal;
use crate::error::{check_field, check_length, check_limit};
use crate::gpu::{FACTOR_THREADS, MOST_VECTORS, Recipe, Substitution, THREADS};
use crate::jacobi::tolerance;
use crate::{BlockMatrix, DeviceMatrix, Result, Scalar};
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
        self.solve_columns(stream, 1, b, x)
    }

    /// The same for up to 131,072 columns at once, stored row by row.
    pub fn solve_columns<'a, 'b, V: Scalar>(
        &self,
        stream: &Stream,
        count: usize,
        b: impl Into<View<'a, V>>,
        x: impl Into<View<'b, V>>,
    ) -> Result<()> {
        let (b, x) = (b.into(), x.into());
        let order = self.plan.pattern.shape()[0];
        check_field::<T, V>()?;
        check_length("b", order, count, b.len())?;
        check_length("x", order, count, x.len())?;
        check_limit("vectors in one solve on a GPU", count, MOST_VECTORS)?;
        if x.is_empty() {
            return Ok(());
        }
        let length = self.lower.shape()[0] * count;
        let mut room = self.work.lock();
        if room.len() < length {
            *room = stream.device().allocate(length)?;
        }
        let work = room.slice(..length)?;
        let recipe =
            Recipe::Permute { size: self.plan.size(), is_given_single: V::IS_SINGLE, is_several: count > 1 };
        let grid = Grid::covering(length, 2 * THREADS);
        let vectors = count as u32;
        stream.launch(
            &self.lower.kernel(recipe, 0)?,
            grid,
            &[&b, &order, &self.rows, &self.inverses, &work, &vectors],
        )?;
        self.forward.run(stream, &self.lower, count, work)?;
        self.backward.run(stream, &self.upper, count, work)?;
        Ok(stream.launch(
            &self.lower.kernel(recipe, 1)?,
            grid,
            &[&work, &order, &self.places, &x, &vectors],
        )?)
    }
}
