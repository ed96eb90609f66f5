//! Solves a problem of 3-D elasticity on the best device. `benches/cupy_elasticity.py` gives CuPy the same one.

use crate::Result;
use deuteron_sparse::linear::{DeviceSystem, Method, Solver};
use deuteron_sparse::{
    Device, DeviceFactors, DeviceMatrix, FactorSettings, LinearSystem, Preconditioned, Preconditioner,
    SolveSettings, bench,
};
use std::time::Instant;

/// The force on each node.
const LOAD: [f64; 3] = [0.3, 0.5, -1.0];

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
    for name in ["block-Jacobi", "IC(0)", "IC(0) in f32"].into_iter().flat_map(|name| [name; 2]) {
        let start = Instant::now();
        let inverse: Box<dyn DeviceSystem<f64>> = match name {
            "block-Jacobi" => Box::new(matrix.block_jacobi(stream, 3)?),
            "IC(0)" => Box::new(DeviceFactors::new(stream, &matrix, cholesky)?),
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
    for preconditioner in [Preconditioner::Auto, Preconditioner::Auto, Preconditioner::BlockJacobi] {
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
    Ok(())
}
