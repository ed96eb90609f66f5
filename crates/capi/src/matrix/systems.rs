//! Linear systems and least squares, for a matrix of one type of number.

use super::factors::StoredFactors;
use super::stored::{Number, Stored, vectors};
use crate::callbacks::OwnPreconditioner;
use crate::operand::Operand;
use crate::status::{Result, bad};
use deuteron_runtime::Stream;
use deuteron_sparse::linear::{DeviceSystem, HostSystem};
use deuteron_sparse::{
    LeastSquares, LeastSquaresReport, LeastSquaresSettings, LinearSystem, SolveReport, SolveSettings,
    ThroughHost,
};
use std::any::Any;

/// The caller's approximation of A⁻¹.
pub(super) enum Inverse<'a> {
    /// A `Stored` matrix, or `StoredFactors`.
    Stored(&'a dyn Any),
    Function(OwnPreconditioner),
}

pub(super) struct Solve<'a> {
    pub settings: SolveSettings,
    pub inverse: Option<Inverse<'a>>,
    pub starts_from_x: bool,
}

/// b and x, with one column or several.
struct Sides<'a> {
    stream: &'a Stream,
    b: Operand<'a>,
    x: Operand<'a>,
    count: usize,
    /// Whether the columns lie one after another.
    are_apart: bool,
}

/// The transpose of a dense matrix with so many rows.
fn transposed<T: Copy>(values: &[T], rows: usize) -> Vec<T> {
    (0..values.len()).map(|place| values[place % rows * (values.len() / rows) + place / rows]).collect()
}

impl<'a> Sides<'a> {
    fn new<T: Number>(
        stream: &'a Stream,
        [rows, columns]: [usize; 2],
        [b, x]: [Operand<'a>; 2],
    ) -> Result<Self> {
        let (b, x) = (b.of::<T>()?, x.of::<T>()?);
        let has_columns = b.axes.len() == 2 && b.axes[0].extent == rows;
        let (count, are_apart) = if has_columns && b.len() != rows { vectors(&b, &x)? } else { (1, false) };
        let (b, x) = (b.with_len(rows.saturating_mul(count))?, x.with_len(columns.saturating_mul(count))?);
        Ok(Self { stream, b, x, count, are_apart })
    }

    /// Calls `solve` with copies of b and x, row by row, so that x may replace b.
    fn solve<T: Number, R>(
        self,
        reads_x: bool,
        solve: impl FnOnce(&[T], &mut [T]) -> Result<R>,
    ) -> Result<R> {
        let read = |operand: &Operand<'_>| {
            let values = operand.read::<T>(Some(self.stream))?;
            Result::Ok(if self.are_apart { transposed(&values, self.count) } else { values.into_owned() })
        };
        let mut solution = if reads_x { read(&self.x)? } else { vec![T::ZERO; self.x.len()] };
        let report = solve(&read(&self.b)?, &mut solution)?;
        if self.are_apart {
            solution = transposed(&solution, self.x.axes[0].extent);
        }
        self.x.update(Some(self.stream), |x| {
            x.copy_from_slice(&solution);
            Ok(report)
        })
    }
}

const MISMATCH: &str = "the matrix and its approximate inverse must have one type of number and one device";

impl Inverse<'_> {
    fn on_host<T: Number>(&self) -> Result<&dyn HostSystem<T>> {
        match self {
            Self::Function(function) => Ok(function),
            Self::Stored(any) => {
                match (any.downcast_ref::<Stored<T>>(), any.downcast_ref::<StoredFactors<T>>()) {
                    (Some(Stored::Host(matrix)), _) => Ok(matrix),
                    (_, Some(StoredFactors::Host(factors))) => Ok(&**factors),
                    _ => Err(bad(MISMATCH)),
                }
            }
        }
    }
}

fn on_device<T: Number>(any: &dyn Any) -> Result<&dyn DeviceSystem<T>> {
    match (any.downcast_ref::<Stored<T>>(), any.downcast_ref::<StoredFactors<T>>()) {
        (Some(Stored::Device(matrix)), _) => Ok(&**matrix),
        (_, Some(StoredFactors::Device(factors))) => Ok(&**factors),
        _ => Err(bad(MISMATCH)),
    }
}

pub(super) fn solve<T: Number>(
    matrix: &Stored<T>,
    stream: &Stream,
    Solve { settings, inverse, starts_from_x }: Solve<'_>,
    operands: [Operand<'_>; 2],
) -> Result<SolveReport> {
    let a = matrix.on_host(stream)?;
    let sides = Sides::new::<T>(stream, a.shape(), operands)?;
    let through_host;
    let system = match (matrix, &inverse) {
        (Stored::Host(_), None) => LinearSystem::new(&a, settings),
        (Stored::Host(_), Some(inverse)) => LinearSystem::preconditioned(&a, inverse.on_host()?, settings),
        (Stored::Device(_), None) => LinearSystem::on(stream, &a, settings),
        (Stored::Device(_), Some(Inverse::Stored(any))) => {
            LinearSystem::preconditioned_on(stream, &a, on_device(*any)?, settings)
        }
        (Stored::Device(_), Some(Inverse::Function(function))) => {
            through_host = ThroughHost(*function);
            LinearSystem::preconditioned_on(stream, &a, &through_host, settings)
        }
    }?;
    let count = sides.count;
    sides.solve::<T, _>(starts_from_x, |b, x| Ok(system.solve_columns(count, b, x, &mut |_| {})?))
}

pub(super) fn least_squares<T: Number>(
    matrix: &Stored<T>,
    stream: &Stream,
    settings: LeastSquaresSettings,
    operands: [Operand<'_>; 2],
) -> Result<LeastSquaresReport> {
    let a = matrix.on_host(stream)?;
    let sides = Sides::new::<T>(stream, a.shape(), operands)?;
    let problem = match matrix {
        Stored::Host(_) => LeastSquares::new(&a, settings),
        Stored::Device(_) => LeastSquares::on(stream, &a, settings),
    }?;
    let count = sides.count;
    sides.solve::<T, _>(false, |b, x| Ok(problem.solve_columns(count, b, x, &mut |_| {})?))
}
