//! Linear systems and least squares.

use super::factors::{Factors, deuteron_factor_report, ordering};
use super::systems::{Inverse, Solve};
use super::{Matrix, deuteron_matrix};
use crate::array::deuteron_array;
use crate::callbacks::{OwnPreconditioner, deuteron_preconditioner};
use crate::handle::{any, deuteron_handle, get};
use crate::operand::Operand;
use crate::pointers::{chosen, deuteron_text, size};
use crate::status::{DEUTERON_NOT_CONVERGED, Error, Result, bad, call, deuteron_status};
use deuteron_sparse::linear::Method;
use deuteron_sparse::{LeastSquaresSettings, Preconditioner, Preconditioning, SolveSettings, Verdict};
use deuteron_support::with;
use std::any::Any;
use std::ffi::c_void;
use std::ptr::NonNull;

/// A solve had no preconditioner
pub const DEUTERON_NO_PRECONDITIONER: i32 = 0;
/// It had block-Jacobi
pub const DEUTERON_BLOCK_JACOBI: i32 = 1;
/// It had ILU or incomplete Cholesky
pub const DEUTERON_ILU: i32 = 2;
/// It had the caller's
pub const DEUTERON_OWN_PRECONDITIONER: i32 = 3;

/// How to solve A x = b. Whatever is 0 or null has the default of `deuteron sparse solve`.
#[derive(Default)]
#[repr(C)]
pub struct deuteron_solve_options {
    /// "cg", "bicgstab" or "gmres".
    pub method: deuteron_text,
    /// "auto", "ilu", "block-jacobi" or "none".
    pub preconditioner: deuteron_text,
    /// The bound on the relative error of x.
    pub tolerance: f64,
    /// When to give up.
    pub max_iterations: i64,
    /// The steps of GMRES between restarts.
    pub restart: i64,
    /// Whether x holds a first guess. Otherwise it is not read.
    pub starts_from_x: bool,
    /// Whether `fill` is given. Otherwise it is chosen.
    pub has_fill: bool,
    /// Asks for ILU or incomplete Cholesky with this level of fill.
    pub fill: i64,
    /// That of such factors: "natural" or "coloured".
    pub ordering: deuteron_text,
    /// Your own preconditioner: factors, or a matrix that approximates the inverse.
    pub inverse: deuteron_handle,
    /// Or a function.
    pub precondition: deuteron_preconditioner,
    /// Passed to it.
    pub context: Option<NonNull<c_void>>,
}

impl deuteron_solve_options {
    fn settings(&self) -> Result<SolveSettings> {
        let method = match self.method.optional("the method")? {
            None | Some("auto") => None,
            Some("cg") => Some(Method::Cg),
            Some("bicgstab") => Some(Method::BiCgStab),
            Some("gmres") => Some(Method::Gmres),
            _ => return Err(bad(r#"the method is "cg", "bicgstab" or "gmres""#)),
        };
        let preconditioner: Preconditioner =
            self.preconditioner.optional("the preconditioner")?.unwrap_or("auto").parse()?;
        let fill = self.has_fill.then(|| size(self.fill, "fill")).transpose()?;
        if self.fill != 0 && fill.is_none() {
            return Err(bad("`fill` counts only with `has_fill`"));
        }
        let settings = SolveSettings::new().method(method).preconditioner(preconditioner);
        let settings = settings.fill(fill).ordering(ordering(&self.ordering)?);
        let settings =
            settings.tolerance(chosen(self.tolerance)).restart(chosen(size(self.restart, "restart")?));
        Ok(with(
            settings,
            chosen(size(self.max_iterations, "max_iterations")?),
            SolveSettings::max_iterations,
        ))
    }
}

/// How a solve went.
#[repr(C)]
pub struct deuteron_solve_report {
    /// Its steps.
    pub iterations: i64,
    /// An estimate of the relative error of x; NaN unless it converged.
    pub relative_error: f64,
    /// The relative residual.
    pub residual: f64,
    /// That of its last step, such as `DEUTERON_ILU`.
    pub preconditioner: i32,
    /// Those factors, or else all zero.
    pub factors: deuteron_factor_report,
}

/// Gives a failure unless the solve has converged.
fn check_verdict(method: impl std::fmt::Display, steps: usize, verdict: Verdict) -> Result<()> {
    if verdict == Verdict::Converged {
        return Ok(());
    }
    Err(Error::new(DEUTERON_NOT_CONVERGED, format!("{method} did not converge in {steps} steps: {verdict}")))
}

/// Solves A x = b, and waits. b and x may have a second axis for several. The options and the report may be null. If
/// it gives `DEUTERON_NOT_CONVERGED`, x and the report are those of its last step.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_solve(
    matrix: deuteron_matrix,
    b: Option<&deuteron_array>,
    x: Option<&deuteron_array>,
    options: Option<&deuteron_solve_options>,
    report: Option<&mut deuteron_solve_report>,
) -> deuteron_status {
    call(|| {
        let (matrix, defaults) = (get::<Matrix>(matrix)?, deuteron_solve_options::default());
        let options = options.unwrap_or(&defaults);
        let (b, x) = (Operand::new(b, "b")?, Operand::new(x, "x")?.writable()?);
        let stream = matrix.context.stream();
        let held = chosen(options.inverse).map(|handle| any(handle, "approximate inverse")).transpose()?;
        let stored = matrix.stored.read_recursive();
        let other_matrix = held.as_ref().and_then(|held| held.1.downcast_ref::<Matrix>());
        let other_matrix = other_matrix.map(|matrix| matrix.stored.read_recursive());
        let factors = held.as_ref().and_then(|held| held.1.downcast_ref::<Factors>());
        let factors = factors.map(|factors| factors.stored.read_recursive());
        let inverse =
            match (&other_matrix, &factors, OwnPreconditioner::new(options.precondition, options.context)) {
                (Some(matrix), _, None) => Some(Inverse::Stored(&***matrix as &dyn Any)),
                (_, Some(factors), None) => Some(Inverse::Stored(&***factors as &dyn Any)),
                (_, _, function) if held.is_none() => function.map(Inverse::Function),
                _ => {
                    return Err(bad(
                        "`inverse` must name a matrix or factors, and goes with no `precondition`",
                    ));
                }
            };
        let how = Solve { settings: options.settings()?, inverse, starts_from_x: options.starts_from_x };
        let found = stored.solve(&stream, how, [b, x])?;
        if let Some(report) = report {
            *report = deuteron_solve_report {
                iterations: found.iterations as i64,
                relative_error: found.error.unwrap_or(f64::NAN),
                residual: found.residual,
                preconditioner: match found.preconditioner {
                    Preconditioning::None => DEUTERON_NO_PRECONDITIONER,
                    Preconditioning::BlockJacobi | Preconditioning::JacobiSweeps => DEUTERON_BLOCK_JACOBI,
                    Preconditioning::Factors(_) => DEUTERON_ILU,
                    _ => DEUTERON_OWN_PRECONDITIONER,
                },
                factors: found.preconditioner.factors().map(Into::into).unwrap_or_default(),
            };
        }
        check_verdict(found.method, found.iterations, found.verdict)
    })
}

/// How to solve a least-squares problem. Whatever is 0 has the default of `deuteron sparse least-squares`.
#[derive(Default)]
#[repr(C)]
pub struct deuteron_least_squares_options {
    /// Adds its square times that of the norm of x to what is minimised.
    pub damping: f64,
    /// The bound on the relative error of x.
    pub tolerance: f64,
    /// When to give up.
    pub max_iterations: i64,
}

/// Minimises the norm of b - A x by LSMR, for a matrix of any shape. Otherwise it is as `deuteron_matrix_solve`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_matrix_least_squares(
    matrix: deuteron_matrix,
    b: Option<&deuteron_array>,
    x: Option<&deuteron_array>,
    options: Option<&deuteron_least_squares_options>,
    report: Option<&mut deuteron_solve_report>,
) -> deuteron_status {
    call(|| {
        let (matrix, defaults) = (get::<Matrix>(matrix)?, deuteron_least_squares_options::default());
        let options = options.unwrap_or(&defaults);
        let settings =
            LeastSquaresSettings::new().damping(options.damping).tolerance(chosen(options.tolerance));
        let most = chosen(size(options.max_iterations, "max_iterations")?);
        let settings = with(settings, most, LeastSquaresSettings::max_iterations);
        let operands = [Operand::new(b, "b")?, Operand::new(x, "x")?.writable()?];
        let found = matrix.stored.read().least_squares(&matrix.context.stream(), settings, operands)?;
        if let Some(report) = report {
            *report = deuteron_solve_report {
                iterations: found.iterations as i64,
                relative_error: found.error.unwrap_or(f64::NAN),
                residual: found.residual,
                preconditioner: DEUTERON_NO_PRECONDITIONER,
                factors: deuteron_factor_report::default(),
            };
        }
        check_verdict("LSMR", found.iterations, found.verdict)
    })
}
