//! The scaled matrix with its preconditioner, in one precision, in main memory or on a device.

mod device;
mod host;

pub(super) use device::DeviceSteps;
pub(super) use host::HostSteps;

use super::entries::Entries;
use super::report::Preconditioning;
use super::scaling::Scaling;
use crate::factors::Plan;
use crate::linear::{Outcome, Solver, Step};
use crate::memory::tabulated;
use crate::{BlockMatrix, BlockShape, Complex64, Error, Pattern, Result, Scalar};
use std::sync::atomic::{AtomicBool, Ordering};

/// One run of a Krylov method.
pub(super) struct Run<'a> {
    pub solver: Solver,
    pub stop: Option<&'a AtomicBool>,
    pub progress: &'a mut dyn FnMut(Step),
}

/// A preconditioner that is to be made.
pub(super) enum Preparation {
    None,
    /// A singular block is an error.
    Jacobi,
    /// A block that is singular is replaced by its diagonal. If `is_wary`, so is one that is nearly singular.
    JacobiOrDiagonal {
        is_wary: bool,
    },
    /// Sweeps with the same, in single precision. Only a device has them.
    Sweeps,
    /// On a device they are kept in single precision if `is_rounded`.
    Factors {
        plan: Box<Plan>,
        is_rounded: bool,
    },
}

pub(super) trait Steps {
    /// That of the scaled matrix, whose blocks are square.
    fn pattern(&self) -> &Pattern;

    /// Replaces the preconditioner. After a failure there is none.
    fn prepare(&mut self, preparation: Preparation) -> Result<Preconditioning>;

    /// The solution that a run finds, starting from zero. Several columns are stored row by row, and go through the
    /// method as one long vector, so that each pass over the matrix serves them all.
    fn solve(
        &self,
        columns: usize,
        right: &Numbers<'_>,
        run: Run<'_>,
    ) -> Result<(Box<Numbers<'static>>, Outcome)>;
}

/// The numbers of a vector of any type, by their places.
pub(super) type Numbers<'a> = dyn Fn(usize) -> Complex64 + Sync + 'a;

fn widening<T: Scalar>(vector: Vec<T>) -> Box<Numbers<'static>> {
    Box::new(move |place| vector[place].widen())
}

pub(super) fn narrowed<T: Scalar>(length: usize, numbers: &Numbers<'_>) -> Vec<T> {
    tabulated(length, |place| T::nearest(numbers(place)))
}

/// An entry of R A C.
fn scaled_entry<T: Scalar>(scaling: &Scaling) -> impl Fn(usize, usize, Complex64) -> T + Sync {
    |row, column, value| T::nearest(value * scaling.rows[row] * scaling.columns[column])
}

/// R A C, in square blocks.
fn scaled<T: Scalar>(matrix: &dyn Entries, scaling: &Scaling) -> Result<BlockMatrix<T>> {
    let scaled = matrix.map(scaled_entry(scaling))?;
    let size = matrix.square_block();
    let block = BlockShape::new(size, size)?;
    if scaled.block() == block { Ok(scaled) } else { scaled.with_block(block) }
}

/// R⁻¹ and C⁻¹. With them a user's approximation M⁻¹ of A⁻¹ becomes one of (R A C)⁻¹, namely C⁻¹ M⁻¹ R⁻¹.
fn unscaling<T: Scalar>(scaling: &Scaling) -> Result<[BlockMatrix<T>; 2]> {
    let inverse = |factors: &[f64]| {
        let entries = factors.iter().enumerate().map(|(i, factor)| (i, i, T::nearest(factor.recip().into())));
        BlockMatrix::from_triplets([factors.len(); 2], BlockShape::SCALAR, entries)
    };
    Ok([inverse(&scaling.rows)?, inverse(&scaling.columns)?])
}

fn jacobi<T: Scalar>(matrix: &BlockMatrix<T>, preparation: &Preparation) -> Result<BlockMatrix<T>> {
    let size = matrix.block().rows;
    match preparation {
        // Such an inverse would cost half the digits.
        Preparation::JacobiOrDiagonal { is_wary: true } => {
            matrix.block_jacobi_or_diagonal(size, T::EPSILON.sqrt().recip())
        }
        Preparation::JacobiOrDiagonal { is_wary: false } | Preparation::Sweeps => {
            matrix.block_jacobi_or_diagonal(size, f64::MAX)
        }
        _ => matrix.block_jacobi(size),
    }
}

pub(super) fn check_stop(stop: Option<&AtomicBool>) -> Result<()> {
    if stop.is_some_and(|flag| flag.load(Ordering::Relaxed)) { Err(Error::Stopped) } else { Ok(()) }
}

/// Steps on so many columns, whose products fail once the flag is set.
struct Running<'a, S> {
    steps: &'a S,
    columns: usize,
    stop: Option<&'a AtomicBool>,
}
