//! Linear systems in a GPU's memory.

use super::run::{B, BEST, KEPT_STEPS, X};
use super::space::{Advance, Sizes, Space, TERMS, Weight};
use super::{Lsmr, Outcome, Solver, Step, check_lengths, lsmr};
use crate::{Complex64, Error, Scalar, scalar_program};
use deuteron_runtime::{Buffer, Grid, Kernel, Program, Stream, View};
use std::ops::Range;

const THREADS: usize = 256;
/// The most vectors whose inner products with another one thread block takes.
const GROUP: usize = THREADS / 32;
/// The numbers that a thread updates.
const EACH: usize = 4;
/// A batch of steps on vectors of this many numbers in all outlasts a wait for the device by far.
const BATCH_NUMBERS: usize = 1 << 23;
/// Vectors start on a boundary of this many numbers.
const ALIGNMENT: usize = 32;
const PRODUCTS: [&str; 3] = ["inner_products<1>", "inner_products<2>", "inner_products<GROUP>"];
const UPDATES: [&str; 3] = ["combine", "subtract", "advance"];

/// A matrix A whose vectors are on a device. It queues its work on the stream given.
pub trait DeviceSystem<T: Scalar> {
    /// Sets y to A x, whatever it held.
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error>;

    /// Sets y to a fixed linear approximation of A⁻¹ x. The default copies x.
    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        Ok(stream.copy(x, y)?)
    }
}

fn program<T: Scalar>() -> Program {
    let program = scalar_program::<T>("linear.cu", include_str!("../../kernels/linear.cu"))
        .constant("THREADS", THREADS as i32)
        .constant("EACH", EACH as i32)
        .constant("GROUP", GROUP as i32)
        .constant("TERMS", TERMS as i32);
    PRODUCTS.into_iter().chain(UPDATES).fold(program, Program::kernel)
}

impl Solver {
    /// Solves A x = b on the stream's device, starting from the x given. `progress` is called for each
    /// step, in bursts as the batches of steps end.
    pub fn solve_on<T: Scalar>(
        &self,
        stream: &Stream,
        system: &dyn DeviceSystem<T>,
        b: View<'_, T>,
        x: View<'_, T>,
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        check_lengths(b.len(), x.len())?;
        let mut space = DeviceSpace::new(stream, system, self.sizes(b.len()))?;
        stream.copy(b, space.view(B)?)?;
        stream.copy(x, space.view(X)?)?;
        let outcome = self.run(&mut space, b.len(), progress)?;
        stream.copy(space.view(BEST)?, x)?;
        Ok(outcome)
    }
}

impl Lsmr {
    /// [`solve`](Self::solve) on the stream's device.
    pub fn solve_on<T: Scalar>(
        &self,
        stream: &Stream,
        matrix: &dyn DeviceSystem<T>,
        adjoint: &dyn DeviceSystem<T>,
        b: View<'_, T>,
        x: View<'_, T>,
        progress: &mut dyn FnMut(Step),
    ) -> Result<Outcome, Error> {
        let system = lsmr::WithAdjoint { matrix, adjoint };
        let mut space = DeviceSpace::new(stream, &system, lsmr::sizes(b.len(), x.len()))?;
        stream.copy(b, space.view(lsmr::B)?)?;
        let outcome = self.run(&mut space, T::EPSILON, progress)?;
        stream.copy(space.view(lsmr::X)?, x)?;
        Ok(outcome)
    }
}

impl<T: Scalar> DeviceSystem<T> for lsmr::WithAdjoint<&dyn DeviceSystem<T>> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        self.matrix.apply(stream, x, y)
    }

    fn precondition(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        self.adjoint.apply(stream, x, y)
    }
}

struct DeviceSpace<'a, T> {
    stream: &'a Stream,
    system: &'a dyn DeviceSystem<T>,
    vectors: Buffer<T>,
    /// Where each vector is.
    places: Vec<Range<usize>>,
    scalars: Buffer<Complex64>,
    /// Each band's share of each inner product. A band is the part of the vectors that one thread block takes.
    shares: Buffer<Complex64>,
    /// How many bands of each group of inner products are done.
    arrivals: Buffer<u32>,
    products: Vec<Kernel>,
    combine: Kernel,
    subtract: Kernel,
    advance: Kernel,
}

fn bands(stream: &Stream, length: usize) -> usize {
    length.div_ceil(4 * THREADS).clamp(1, 4 * stream.device().info().multiprocessors)
}

impl<'a, T: Scalar> DeviceSpace<'a, T> {
    fn new(stream: &'a Stream, system: &'a dyn DeviceSystem<T>, sizes: Sizes) -> Result<Self, Error> {
        let device = stream.device();
        let module = device.load(&program::<T>())?;
        let mut end = 0usize;
        let place = |&length: &usize| {
            let start = end;
            end = end.saturating_add(length.next_multiple_of(ALIGNMENT));
            start..start.saturating_add(length)
        };
        let places: Vec<_> = sizes.lengths.iter().map(place).collect();
        let groups = places.len().div_ceil(GROUP);
        let longest = sizes.lengths.iter().copied().max().unwrap_or(0);
        let [combine, subtract, advance] = UPDATES.map(|name| module.kernel(name));
        Ok(Self {
            stream,
            system,
            vectors: device.allocate(end)?,
            places,
            scalars: stream.buffer_from(&sizes.first_scalars())?,
            shares: device.allocate(groups * GROUP * bands(stream, longest))?,
            arrivals: stream.zeros(groups)?,
            products: PRODUCTS.iter().map(|name| module.kernel(name)).collect::<Result<_, _>>()?,
            combine: combine?,
            subtract: subtract?,
            advance: advance?,
        })
    }

    fn view(&self, vector: usize) -> Result<View<'_, T>, Error> {
        Ok(self.vectors.slice(self.places[vector].clone())?)
    }

    fn start(&self, vector: usize) -> usize {
        self.places[vector].start
    }

    /// The length of a vector, and the distance from it to the next one.
    fn extents(&self, vector: usize) -> [usize; 2] {
        let length = self.places[vector].len();
        [length, length.next_multiple_of(ALIGNMENT)]
    }
}

impl<T: Scalar> Space for DeviceSpace<'_, T> {
    fn inner_products(&mut self, left: Range<usize>, right: usize, first: usize) -> Result<(), Error> {
        let [length, stride] = self.extents(right);
        let bands = bands(self.stream, length);
        Ok(self.stream.launch(
            &self.products[left.len().min(PRODUCTS.len()) - 1],
            Grid::new(bands * left.len().div_ceil(GROUP), THREADS),
            &[
                &self.vectors.slice(self.start(left.start)..)?,
                &stride,
                &(left.len() as u32),
                &self.view(right)?,
                &length,
                &(bands as u32),
                &self.shares,
                &self.arrivals,
                &self.scalars.slice(first..)?,
            ],
        )?)
    }

    fn combine(&mut self, target: usize, terms: &[(Weight, usize)]) -> Result<(), Error> {
        let term = |index| terms.get(index).copied().unwrap_or((Weight::known(0.0), target));
        let weights: [_; TERMS] = std::array::from_fn(|index| term(index).0);
        let sources: [_; TERMS] = std::array::from_fn(|index| self.start(term(index).1));
        let length = self.places[target].len();
        Ok(self.stream.launch(
            &self.combine,
            Grid::new(length.div_ceil(EACH * THREADS), THREADS),
            &[&self.vectors, &length, &self.start(target), &weights, &sources, &self.scalars],
        )?)
    }

    fn subtract(&mut self, target: usize, basis: Range<usize>, first: usize) -> Result<(), Error> {
        let [length, stride] = self.extents(target);
        let vectors = self.vectors.slice(self.start(basis.start)..)?;
        Ok(self.stream.launch(
            &self.subtract,
            Grid::covering(length, THREADS),
            &[&self.view(target)?, &length, &vectors, &stride, &basis.len(), &self.scalars.slice(first..)?],
        )?)
    }

    fn advance(&mut self, step: Advance) -> Result<(), Error> {
        let Advance { weight, targets: [x, r], sources: [direction, image], residual, small } = step;
        let length = self.places[x].len();
        let [x, r, direction, image] =
            [self.view(x)?, self.view(r)?, self.view(direction)?, self.view(image)?];
        Ok(self.stream.launch(
            &self.advance,
            Grid::new(length.div_ceil(EACH * THREADS), THREADS),
            &[&x, &r, &direction, &image, &length, &weight, &residual, &small, &self.scalars],
        )?)
    }

    fn read(&mut self, scalars: Range<usize>) -> Result<Vec<Complex64>, Error> {
        let mut values = vec![Complex64::ZERO; scalars.len()];
        self.stream.download(self.scalars.slice(scalars)?, &mut values)?;
        Ok(values)
    }

    fn write(&mut self, first: usize, values: &[Complex64]) -> Result<(), Error> {
        Ok(self.stream.upload(values, self.scalars.slice(first..first + values.len())?)?)
    }

    fn longest_batch(&self) -> usize {
        (BATCH_NUMBERS / self.places[0].len().max(1)).clamp(1, KEPT_STEPS)
    }

    fn apply(&mut self, target: usize, source: usize) -> Result<(), Error> {
        self.system.apply(self.stream, self.view(source)?, self.view(target)?)
    }

    fn precondition(&mut self, target: usize, source: usize) -> Result<(), Error> {
        self.system.precondition(self.stream, self.view(source)?, self.view(target)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() {
        for target in ["sm_75", "sm_90", "gfx90a"] {
            for program in [program::<f32>(), program::<Complex64>()] {
                let report = program.compile(target.parse().unwrap()).unwrap();
                assert!(report.kernels.iter().all(|kernel| kernel.local_bytes == 0), "{report}");
            }
        }
    }
}
