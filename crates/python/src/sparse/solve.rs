//! Linear systems, with progress and Ctrl-C.

use super::stored::{Number, Stored, operands, readable, writable};
use crate::error::{Result, bad_value};
use crate::runtime::Operand;
use crate::work::{Progress, Watch};
use deuteron_krylov::Error;
use deuteron_krylov::linear::{DeviceSystem, HostSystem, Method, Outcome, Solver, Step};
use deuteron_runtime::{Stream, View};
use deuteron_sparse::Preconditioned;
use pyo3::prelude::*;
use std::sync::atomic::Ordering;

/// The entries of a dict.
#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Options {
    method: String,
    tolerance: f64,
    max_iterations: usize,
    restart: Option<usize>,
    block_jacobi: bool,
}

/// A system whose products fail once the run is to stop.
struct Stoppable<'a, S: ?Sized>(&'a S, &'a Watch);

impl<S: ?Sized> Stoppable<'_, S> {
    fn system(&self) -> std::result::Result<&S, Error> {
        if self.1.stop.load(Ordering::Relaxed) { Err(Error::Operator("stopped".into())) } else { Ok(self.0) }
    }
}

impl<T, S: HostSystem<T> + ?Sized> HostSystem<T> for Stoppable<'_, S>
where
    T: Number,
{
    fn apply(&self, x: &[T], y: &mut [T]) -> std::result::Result<(), Error> {
        self.system()?.apply(x, y)
    }

    fn precondition(&self, x: &[T], y: &mut [T]) -> std::result::Result<(), Error> {
        self.0.precondition(x, y)
    }
}

impl<T, S: DeviceSystem<T> + ?Sized> DeviceSystem<T> for Stoppable<'_, S>
where
    T: Number,
{
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> std::result::Result<(), Error> {
        self.system()?.apply(stream, x, y)
    }

    fn precondition(
        &self,
        stream: &Stream,
        x: View<'_, T>,
        y: View<'_, T>,
    ) -> std::result::Result<(), Error> {
        self.0.precondition(stream, x, y)
    }
}

pub fn solve<T: Number>(
    matrix: &Stored<T>,
    options: &Options,
    b: &Bound<'_, PyAny>,
    x: &Bound<'_, PyAny>,
    progress: Progress<'_, '_>,
) -> Result<Outcome> {
    deuteron::linear_tolerance(&options.tolerance.to_string())
        .map_err(|reason| bad_value(format!("tolerance: {reason}")))?;
    if options.restart == Some(0) {
        return Err(bad_value("restart must be at least 1"));
    }
    let is_named = |method: &Method| method.to_string().eq_ignore_ascii_case(&options.method);
    let method = [Method::Cg, Method::BiCgStab, Method::Gmres].into_iter().find(is_named);
    let method = method.ok_or_else(|| bad_value("the method is cg, bicgstab or gmres"))?;
    let solver = Solver::new(method).tolerance(options.tolerance).max_iterations(options.max_iterations);
    let solver = options.restart.map_or(solver, |steps| solver.restart(steps));
    let (py, watch) = (b.py(), &Watch::default());
    let mut show =
        |step: Step| watch.show(format!("{method} step {}: residual {:.1e}", step.number, step.residual));
    let solved =
        |outcome: std::result::Result<Outcome, Error>| Ok(outcome.map_err(deuteron_sparse::Error::from)?);
    match matrix {
        Stored::Host(a) => {
            let (b, mut x) = (readable::<T>(b)?, writable::<T>(x)?);
            let (b, x) = (b.as_slice()?, x.as_slice_mut()?);
            watch.run(py, progress, || {
                let inverse = options.block_jacobi.then(|| a.block_jacobi(a.block().rows())).transpose()?;
                let pair = inverse.as_ref().map(|inverse| Preconditioned::new(a, inverse));
                let system = Stoppable(pair.as_ref().map_or(a as &dyn HostSystem<T>, |pair| pair), watch);
                solved(solver.solve(&system, b, x, &mut show))
            })
        }
        Stored::Device(context, a) => {
            let (both @ [b, x], stream, a) = (&operands::<T>(context, b, x)?, &context.0, &**a);
            watch.run(py, progress, || {
                let inverse =
                    options.block_jacobi.then(|| a.block_jacobi(stream, a.block().rows())).transpose()?;
                let pair = inverse.as_ref().map(|inverse| Preconditioned::new(a, inverse));
                let system = Stoppable(pair.as_ref().map_or(a as &dyn DeviceSystem<T>, |pair| pair), watch);
                Operand::ordered(both, || {
                    solved(solver.solve_on(stream, &system, b.view()?, x.view()?, &mut show))
                })
            })
        }
    }
}
