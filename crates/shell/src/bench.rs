//! Times H·v and the two-body densities alone, as `deuteron bench shell` does.

use crate::basis::{EVEN_J, Shared};
use crate::matvec::density::DensityPlan;
use crate::matvec::engine::{Scalar, ScalarProduct};
use crate::matvec::numbers::{Numbers, Scope};
use crate::observables::sweep::Recoupling;
use crate::observables::two_body::scalar_keys;
use crate::states::memory::Fitted;
use crate::states::{LoadedOperator, WorkVectors};
use crate::{Backend, Precision, Problem, Result};
use deuteron_krylov::{Operator, Vectors};
use deuteron_runtime::{Device, Ranks};
use std::path::Path;
use std::time::{Duration, Instant};

/// The measurements of [`time_product`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProductTiming {
    /// Basis states of the parity that was timed.
    pub dimension: usize,
    /// The median time of one H·v, each time on the slowest rank.
    pub median: Duration,
    /// The memory beyond the two vectors, in bytes.
    pub other_bytes: u64,
    /// ⟨v|H|v⟩/⟨v|v⟩ for the random vector, in MeV.
    pub mean_energy: f64,
    /// With vectors in f64: the median time of a tandem, in which two vectors are multiplied in f32, for each of them.
    pub in_tandem: Option<Duration>,
}

/// Times `repeats` products of H with a random vector of the problem's first parity, after one that warms up.
/// No symmetry is used. Every rank must call it.
pub fn time_product(
    problem: &Problem,
    device: &Device,
    ranks: &Ranks,
    precision: Precision,
    repeats: usize,
) -> Result<ProductTiming> {
    time_product_on(problem, &Backend::from(device).portable(false, ranks)?, ranks, precision, repeats)
}

/// The same with the [portable](crate::Solver::portable) kernels.
pub fn time_portable_product(
    problem: &Problem,
    device: &Device,
    ranks: &Ranks,
    precision: Precision,
    repeats: usize,
) -> Result<ProductTiming> {
    time_product_on(problem, &Backend::from(device).portable(true, ranks)?, ranks, precision, repeats)
}

/// Collective: the median of all but the first of these times, each on the slowest rank.
fn median(mut times: Vec<f64>, ranks: &Ranks) -> Result<Duration> {
    ranks.combine(&mut times, f64::max)?;
    times[1..].sort_by(f64::total_cmp);
    Ok(Duration::from_secs_f64(times[times.len().div_ceil(2)]))
}

fn time_tandem(product: &ScalarProduct, backend: &Backend, repeats: usize) -> Result<Duration> {
    let basis = &product.engine.matvec().basis;
    let mut work = WorkVectors::new(backend, basis.length(), Precision::Double)?;
    work.block.recast(Precision::Single)?;
    work.block.randomize(WorkVectors::SOURCE, 1)?;
    let mut times = vec![];
    for _ in 0..=repeats.max(1) {
        work.block.wait()?;
        let start = Instant::now();
        work.map(Numbers::Tandem, [basis.length(); 2], |x, y| product.multiply(Scope::whole(EVEN_J), x, y))?;
        work.block.wait()?;
        times.push(start.elapsed().as_secs_f64() / 2.0);
    }
    median(times, basis.ranks())
}

fn time_product_on(
    problem: &Problem,
    backend: &Backend,
    ranks: &Ranks,
    precision: Precision,
    repeats: usize,
) -> Result<ProductTiming> {
    let fitted = Fitted::new(backend, &problem.blocks[0].spec, ranks, 2, precision, None)?;
    let engine = backend.build(&fitted.matvec)?;
    let hamiltonian = LoadedOperator::new(&engine, problem.elements()?)?;
    let mut vectors = fitted.allocate(backend, Path::new(""))?;
    vectors.randomize(0, 1)?;
    let mut times = vec![];
    for _ in 0..=repeats.max(1) {
        hamiltonian.apply(&mut vectors, 0, 1)?;
        times.push(hamiltonian.spent.take().1.as_secs_f64());
    }
    let products = vectors.inner_products(0..2, 0..1)?;
    drop((vectors, hamiltonian));
    let tandem = || {
        time_tandem(
            &ScalarProduct::with_numbers(&engine, problem.elements()?, Numbers::Tandem)?,
            backend,
            repeats,
        )
    };
    Ok(ProductTiming {
        dimension: fitted.matvec.basis.dimension,
        median: median(times, ranks)?,
        in_tandem: (precision == Precision::Double).then(tandem).transpose()?,
        other_bytes: fitted.table_bytes,
        mean_energy: products[1] / products[0],
    })
}

/// The measurements of [`time_densities`], each on the slowest rank.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DensityTiming {
    /// The time to build their tables, which all states of one J share.
    pub tables: Duration,
    /// The median time of one sweep.
    pub median: Duration,
}

/// Times all scalar two-body densities of the random vector of [`time_product`], in the same way.
pub fn time_densities(
    problem: &Problem,
    device: &Device,
    ranks: &Ranks,
    repeats: usize,
) -> Result<DensityTiming> {
    let backend = &Backend::from(device);
    let fitted = Fitted::new(backend, &problem.blocks[0].spec, ranks, 2, Precision::Double, None)?;
    let basis = &fitted.matvec.basis;
    let mut vectors = fitted.allocate(backend, Path::new(""))?;
    vectors.randomize(0, 1)?;
    let start = Instant::now();
    let keys = Vec::from_iter(scalar_keys(problem, problem)?);
    let terms = Recoupling::new([basis; 2], keys.iter(), u64::MAX)?.terms;
    let density = backend.density(DensityPlan::new([basis; 2], &terms)?)?;
    let mut tables = [start.elapsed().as_secs_f64()];
    let mut times = vec![];
    for _ in 0..=repeats.max(1) {
        let start = Instant::now();
        density.elements(None, &vectors.block.resident_mut()?[0])?;
        times.push(start.elapsed().as_secs_f64());
    }
    ranks.combine(&mut tables, f64::max)?;
    Ok(DensityTiming { tables: Duration::from_secs_f64(tables[0]), median: median(times, ranks)? })
}
