//! A polynomial preconditioner: Chebyshev's iteration on A y = b from y = 0, for a fixed number of sweeps.
//!
//! With an inner preconditioner M, it leaves the share Tₙ((θ − λ)/δ) / Tₙ(θ/δ) of the error along an eigenvector of
//! M⁻¹A, which is least for λ within δ of θ. CG then takes about n times fewer steps. The products are as many in
//! all, but a preconditioner may be rounded, so they read half as much. Rounding A in CG itself costs 40% more steps.

use super::{DeviceMatrix, Recipe, THREADS};
use crate::error::{check_field, check_length};
use crate::scattered::scattered;
use crate::{Apply, Error, Result, Scalar, memory};
use deuteron_runtime::{Buffer, Grid, Stream, View};
use parking_lot::Mutex;

/// n. As it is odd, the polynomial is definite even if the largest λ was underestimated.
pub(crate) const SWEEPS: usize = 11;
/// (θ + δ) / (θ − δ).
const SPREAD: f64 = 400.0;
/// The power method takes so many rounds, each of as many products, and then is within this factor of the largest λ.
const POWERS: [usize; 2] = [2, 8];
const MARGIN: f64 = 1.1;

/// The kernels of `kernels/sweeps.cu`.
#[derive(Clone, Copy)]
enum Operation {
    FromGiven,
    ToGiven,
    Accumulate,
}

/// Eleven sweeps of Chebyshev's iteration with block-Jacobi, as a preconditioner for CG on a device.
///
/// It keeps the matrix rounded to `T`, whose range must hold its entries and the vectors. With `f32` it nearly halves
/// the time of an `f64` solve that block-Jacobi would take many hundreds of steps for.
#[derive(Debug)]
pub struct JacobiSweeps<T> {
    matrix: DeviceMatrix<T>,
    inverse: DeviceMatrix<T>,
    /// θ + δ.
    bound: f64,
    /// The residual, the direction and y.
    vectors: Mutex<Buffer<T>>,
}

fn real<T: Scalar>(value: f64) -> T {
    T::nearest(value.into())
}

/// Launches one of the kernels for this matrix's `T`, where the other precision is that of `Given`.
fn launch<T: Scalar, Given: Scalar>(
    stream: &Stream,
    matrix: &DeviceMatrix<T>,
    operation: Operation,
    from: View<'_, impl Scalar>,
    to: View<'_, impl Scalar>,
) -> Result<()> {
    let kernel = matrix.kernel(Recipe::Sweeps { is_given_single: Given::IS_SINGLE }, operation as usize)?;
    Ok(stream.launch(&kernel, Grid::covering(to.len(), 4 * THREADS), &[&from, &to, &to.len()])?)
}

fn rounded<T: Scalar, A: Scalar>(stream: &Stream, given: &DeviceMatrix<A>) -> Result<DeviceMatrix<T>> {
    let copy = DeviceMatrix::unfilled(stream, given.pattern(stream)?)?;
    launch::<T, A>(stream, &copy, Operation::FromGiven, given.values(), copy.values())?;
    Ok(copy)
}

/// An estimate from below of the largest |λ| of M⁻¹A.
fn largest_eigenvalue<T: Scalar>(
    stream: &Stream,
    matrix: &DeviceMatrix<T>,
    inverse: &DeviceMatrix<T>,
) -> Result<f64> {
    let mut values = memory::tabulated(matrix.shape()[0], |row| real::<T>(scattered(row)));
    let vector = stream.buffer_from(&values)?;
    let image = stream.zeros::<T>(values.len())?;
    let mut norm = || -> Result<f64> {
        stream.download(&vector, &mut values)?;
        Ok(values.iter().map(|value| value.widen().norm_sqr()).sum::<f64>().sqrt())
    };
    let power = |factor: f64| {
        matrix.apply(stream, Apply::new().alpha(real(factor)), &vector, &image)?;
        inverse.apply(stream, Apply::new(), &image, &vector)
    };
    let [rounds, products] = POWERS;
    let mut size = 1f64;
    for _ in 0..rounds {
        (0..products).try_for_each(|product| power(if product == 0 { size.recip() } else { 1.0 }))?;
        size = norm()?;
    }
    power(size.recip())?;
    norm()
}

impl<T: Scalar> JacobiSweeps<T> {
    /// For a Hermitian definite matrix and a definite approximation of its inverse, such as
    /// [`DeviceMatrix::block_jacobi`]. It copies both, and waits.
    pub fn new<A: Scalar>(
        stream: &Stream,
        matrix: &DeviceMatrix<A>,
        inverse: &DeviceMatrix<A>,
    ) -> Result<Self> {
        check_field::<T, A>()?;
        let order = matrix.structure.frame.order()?;
        let matrix = rounded(stream, matrix)?;
        let inverse = rounded(stream, inverse)?;
        let bound = if order == 0 { 1.0 } else { MARGIN * largest_eigenvalue(stream, &matrix, &inverse)? };
        if !bound.is_normal() {
            return Err(Error::NotFinite("the rounded matrix, or a power of it,"));
        }
        Ok(Self { matrix, inverse, bound, vectors: Mutex::new(stream.device().allocate(0)?) })
    }

    /// The bound on the eigenvalues of the inverse times the matrix, for which the sweeps are made.
    pub fn bound(&self) -> f64 {
        self.bound
    }

    /// Queues the sweeps for so many columns of either precision, stored row by row. x approximates A⁻¹ b.
    pub fn solve_columns<V: Scalar>(
        &self,
        stream: &Stream,
        count: usize,
        b: View<'_, V>,
        x: View<'_, V>,
    ) -> Result<()> {
        let Self { matrix, inverse, bound, vectors } = self;
        check_field::<T, V>()?;
        check_length("b", matrix.shape()[0], count, b.len())?;
        check_length("x", matrix.shape()[0], count, x.len())?;
        // Each starts where the product can read 16 bytes at a time.
        let stride = b.len().next_multiple_of(32);
        let mut room = vectors.lock();
        if room.len() < 3 * stride {
            *room = stream.device().allocate(3 * stride)?;
        }
        let [residual, direction, y] =
            [0, 1, 2].map(|index| room.slice(index * stride..index * stride + b.len()));
        let [residual, direction, y] = [residual?, direction?, y?];
        let times = |alpha: f64, beta: f64| Apply::new().vectors(count).alpha(real(alpha)).beta(real(beta));
        let centre = bound * (1.0 + SPREAD.recip()) / 2.0;
        let radius = bound - centre;

        // d = M⁻¹ b / θ, y = d
        launch::<T, V>(stream, matrix, Operation::FromGiven, b, residual)?;
        inverse.apply(stream, times(centre.recip(), 0.0), residual, direction)?;
        stream.copy(direction, y)?;
        let mut ratio = radius / centre;
        for _ in 1..SWEEPS {
            // r −= A d, ρ = 1 / (2θ/δ − ρ_old), d = ρ ρ_old d + (2ρ/δ) M⁻¹ r, y += d
            let old = ratio;
            ratio = (2.0 * centre / radius - old).recip();
            matrix.apply(stream, times(-1.0, 1.0), direction, residual)?;
            inverse.apply(stream, times(2.0 * ratio / radius, ratio * old), residual, direction)?;
            launch::<T, V>(stream, matrix, Operation::Accumulate, direction, y)?;
        }
        launch::<T, V>(stream, matrix, Operation::ToGiven, y, x)
    }
}
