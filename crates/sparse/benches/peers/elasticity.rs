//! Solves a problem of 3-D elasticity on the best device. `benches/cupy_elasticity.py` gives CuPy the same one.

use crate::Result;
use deuteron_sparse::linear::{DeviceSystem, Method, Solver};
use deuteron_sparse::{
    Device, DeviceFactors, DeviceMatrix, FactorSettings, JacobiSweeps, LinearSystem, Preconditioned,
    Preconditioner, SolveSettings, bench,
};
use std::time::Instant;

/// The force on each node.
const LOAD: [f64; 3] = [0.3, 0.5, -1.0];
/// The loads that are solved for at once.
const COLUMNS: usize = 8;

fn norm(values: &[f64]) -> f64 {
    values.iter().map(|value| value * value).sum::<f64>().sqrt()
}

/// Each solve runs twice, so that the second finds its kernels compiled.
pub fn run(edge: usize) -> Result {
    let stream = &Device::best()?.stream()?;
    let a = bench::elasticity(edge)?;
    let b = LOAD.repeat(a.shape()[0] / 3);
    println!("{} unknowns on {}", b.len(), stream.device().info().model);
    let matrix = DeviceMatrix::upload(stream, &a)?;
    let right = stream.buffer_from(&b)?;
    let cholesky = FactorSettings::new().cholesky();
    for name in ["block-Jacobi", "sweeps in f32", "IC(0) in f32"].into_iter().flat_map(|name| [name; 2]) {
        let start = Instant::now();
        let inverse: Box<dyn DeviceSystem<f64>> = match name {
            "block-Jacobi" => Box::new(matrix.block_jacobi(stream, 3)?),
            "sweeps in f32" => {
                Box::new(JacobiSweeps::<f32>::new(stream, &matrix, &matrix.block_jacobi(stream, 3)?)?)
            }
            _ => Box::new(DeviceFactors::<f32>::rounded(stream, &matrix, cholesky)?),
        };
        let setup = start.elapsed().as_secs_f64();
        let x = stream.zeros(b.len())?;
        let system = Preconditioned::new(&matrix, &*inverse);
        let outcome =
            Solver::new(Method::Cg).solve_on(stream, &system, right.view(), x.view(), &mut |_| {})?;
        stream.synchronize()?;
        println!(
            "CG, {name}: {:.3} s, of which {setup:.3} s to set up; {} steps, residual {:.1e}, ‖x‖ = {:.7e}",
            start.elapsed().as_secs_f64(),
            outcome.iterations,
            outcome.residual,
            norm(&stream.to_vec(&x)?)
        );
    }
    for preconditioner in [Preconditioner::Auto, Preconditioner::Auto, Preconditioner::Ilu] {
        let start = Instant::now();
        let system = LinearSystem::on(stream, &a, SolveSettings::new().preconditioner(preconditioner))?;
        let setup = start.elapsed().as_secs_f64();
        let mut x = vec![0.0; b.len()];
        let report = system.solve(&b, &mut x, &mut |_| {})?;
        println!(
            "LinearSystem, {}: {:.3} s, of which {setup:.3} s to set up; {} steps, {}, residual {:.1e}, ‖x‖ = {:.7e}",
            report.preconditioner,
            start.elapsed().as_secs_f64(),
            report.iterations,
            report.verdict,
            report.residual,
            norm(&x)
        );
    }
    let loads: Vec<_> = (0..b.len() * COLUMNS)
        .map(|at| LOAD[(at / COLUMNS + at % COLUMNS) % 3] + 0.1 * (at % COLUMNS) as f64)
        .collect();
    for _ in 0..2 {
        let start = Instant::now();
        let mut x = vec![0.0; loads.len()];
        let report = LinearSystem::on(stream, &a, SolveSettings::new())?.solve_columns(
            COLUMNS,
            &loads,
            &mut x,
            &mut |_| {},
        )?;
        let seconds = start.elapsed().as_secs_f64();
        println!(
            "LinearSystem, {COLUMNS} loads: {seconds:.3} s; {} steps, {}",
            report.iterations, report.verdict
        );
    }
    Ok(())
}
