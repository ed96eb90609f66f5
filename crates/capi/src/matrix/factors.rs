//! Incomplete factorisations.

use super::stored::{AnyMatrix, Number, Stored};
use super::{Matrix, deuteron_matrix};
use crate::array::deuteron_array;
use crate::device::Context;
use crate::handle::{Object, create, deuteron_handle, get};
use crate::operand::{Operand, Staged};
use crate::pointers::{deuteron_text, given, size};
use crate::status::{Result, bad, call, deuteron_status};
use deuteron_runtime::Stream;
use deuteron_sparse::{DeviceFactors, FactorReport, FactorSettings, Ordering};
use parking_lot::RwLock;
use std::any::Any;
use std::sync::Arc;

/// The ILU or incomplete Cholesky factors of a matrix, on its device.
pub type deuteron_factors = deuteron_handle;

pub(super) struct Factors {
    context: Arc<Context>,
    pub stored: RwLock<Box<dyn AnyFactors>>,
}

impl Object for Factors {
    const KIND: &str = "factors";
}

pub(super) trait AnyFactors: Any + Send + Sync {
    fn report(&self) -> FactorReport;
    fn refactor(&mut self, stream: &Stream, matrix: &dyn AnyMatrix) -> Result<()>;
    fn solve(&self, stream: &Stream, b: Operand<'_>, x: Operand<'_>) -> Result<()>;
}

pub(super) enum StoredFactors<T> {
    Host(Box<deuteron_sparse::Factors<T>>),
    Device(Box<DeviceFactors<T>>),
}

impl<T: Number> StoredFactors<T> {
    pub fn new(stream: &Stream, matrix: &Stored<T>, settings: FactorSettings) -> Result<Self> {
        Ok(match matrix {
            Stored::Host(a) => Self::Host(deuteron_sparse::Factors::new(a, settings)?.into()),
            Stored::Device(a) => Self::Device(DeviceFactors::new(stream, a, settings)?.into()),
        })
    }
}

impl<T: Number> AnyFactors for StoredFactors<T> {
    fn report(&self) -> FactorReport {
        match self {
            Self::Host(factors) => factors.report(),
            Self::Device(factors) => factors.report(),
        }
    }

    fn refactor(&mut self, stream: &Stream, matrix: &dyn AnyMatrix) -> Result<()> {
        match (self, (matrix as &dyn Any).downcast_ref::<Stored<T>>()) {
            (Self::Host(factors), Some(Stored::Host(a))) => Ok(factors.refactor(a)?),
            (Self::Device(factors), Some(Stored::Device(a))) => Ok(factors.refactor(stream, a)?),
            _ => Err(bad("the matrix and the factors must have one type of number and one device")),
        }
    }

    fn solve(&self, stream: &Stream, b: Operand<'_>, x: Operand<'_>) -> Result<()> {
        let (b, x) = (b.of::<T>()?, x.of::<T>()?);
        match self {
            Self::Host(factors) => {
                // A copy, so that x may replace b.
                let b = b.read::<T>(Some(stream))?.into_owned();
                x.update(Some(stream), |x| Ok(factors.solve(&b, x)?))
            }
            Self::Device(factors) => {
                let staged = Staged::new(stream, [&b, &x])?;
                factors.solve(stream, staged.view::<T>(0)?, staged.view::<T>(1)?)?;
                staged.finish(stream, [1])
            }
        }
    }
}

pub(super) fn ordering(name: &deuteron_text) -> Result<Option<Ordering>> {
    Ok(name.optional("the ordering")?.map(str::parse).transpose()?)
}

/// How to factor. All zero is ILU(0).
#[derive(Default)]
#[repr(C)]
pub struct deuteron_factor_options {
    /// The level of fill.
    pub fill: i64,
    /// "natural" or "coloured". By default it is coloured only for a large matrix on a GPU.
    pub ordering: deuteron_text,
    /// Incomplete Cholesky, for a Hermitian definite matrix.
    pub is_cholesky: bool,
}

/// What factors are, and what was done about pivots that failed.
#[derive(Default)]
#[repr(C)]
pub struct deuteron_factor_report {
    /// The level of fill.
    pub fill: i64,
    /// How many blocks they store.
    pub block_count: i64,
    /// How many sets of block rows are solved one after another.
    pub wavefronts: i64,
    /// Rows that a solve exchanged, to bring large entries to the diagonal.
    pub exchanged_rows: i64,
    /// Block rows that ILU moved to the end, since their pivots were zero.
    pub deferred_rows: i64,
    /// Block rows in which a zero pivot was replaced.
    pub replaced_pivots: i64,
    /// Cholesky factored A + shift diag(A).
    pub shift: f64,
    /// Whether they are incomplete Cholesky, and not ILU.
    pub is_cholesky: bool,
    /// Whether the rows are ordered by colours.
    pub is_coloured: bool,
}

impl From<FactorReport> for deuteron_factor_report {
    fn from(report: FactorReport) -> Self {
        Self {
            fill: report.fill as i64,
            block_count: report.blocks as i64,
            wavefronts: report.wavefronts as i64,
            exchanged_rows: report.exchanged_rows as i64,
            deferred_rows: report.deferred_rows as i64,
            replaced_pivots: report.replaced_pivots as i64,
            shift: report.shift,
            is_cholesky: report.is_cholesky,
            is_coloured: report.ordering == Ordering::Coloured,
        }
    }
}

/// Analyses and factors a square matrix of square blocks. The options may be null.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_factors_create(
    matrix: deuteron_matrix,
    options: Option<&deuteron_factor_options>,
    factors: Option<&mut deuteron_factors>,
) -> deuteron_status {
    create(factors, || {
        let (matrix, defaults) = (get::<Matrix>(matrix)?, deuteron_factor_options::default());
        let options = options.unwrap_or(&defaults);
        let settings =
            FactorSettings::new().fill(size(options.fill, "fill")?).ordering(ordering(&options.ordering)?);
        let settings = if options.is_cholesky { settings.cholesky() } else { settings };
        let stored = matrix.stored.read().factor(&matrix.context.stream(), settings)?;
        Ok(Factors { context: matrix.context.clone(), stored: RwLock::new(stored) })
    })
}

/// Factors other values on the same pattern, without a new analysis.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_factors_refactor(
    factors: deuteron_factors,
    matrix: deuteron_matrix,
) -> deuteron_status {
    call(|| {
        let (factors, matrix) = (get::<Factors>(factors)?, get::<Matrix>(matrix)?);
        let matrix = matrix.stored.read();
        factors.stored.write().refactor(&factors.context.stream(), &**matrix)
    })
}

/// The two triangular solves, whose x approximates that of A x = b. With arrays on the device it returns at once.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_factors_solve(
    factors: deuteron_factors,
    b: Option<&deuteron_array>,
    x: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let factors = get::<Factors>(factors)?;
        let (b, x) = (Operand::new(b, "b")?, Operand::new(x, "x")?.writable()?);
        factors.stored.read().solve(&factors.context.stream(), b, x)
    })
}

/// Says what factors are.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_factors_describe(
    factors: deuteron_factors,
    report: Option<&mut deuteron_factor_report>,
) -> deuteron_status {
    call(|| {
        *given(report, "the place for the report")? = get::<Factors>(factors)?.stored.read().report().into();
        Ok(())
    })
}
