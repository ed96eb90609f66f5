//! Times H·v alone, for the command. It is no part of the stable API.

use crate::backend::Job;
use crate::basis::Form;
use crate::engine::Engine;
use crate::memory::{self, Demand};
use crate::set::{Set, Timed};
use crate::{Backend, Precision, Problem, Result};
use deuteron_krylov::{Operator, TieredVectors, Vectors};
use deuteron_runtime::{Device, Ranks};
use std::time::Duration;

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
    let backend = &Backend::from(device);
    let demand = Demand::exactly(&|_, _| [2, 2], precision);
    let (blueprint, placement) =
        memory::fit(backend, &problem.blocks[0].fock, &Form::new(false, ranks), demand)?;
    let (median, mean_energy) =
        backend.build(&blueprint, &problem.elements)?.run(Products { problem, repeats: repeats.max(1) })?;
    Ok(ProductTiming {
        dimension: blueprint.basis.dimension,
        median,
        other_bytes: placement.plan.other_bytes,
        mean_energy,
    })
}

struct Products<'a> {
    problem: &'a Problem,
    repeats: usize,
}

impl Job for Products<'_> {
    type Output = (Duration, f64);

    fn run(self, engine: &impl Engine) -> Result<Self::Output> {
        let (hamiltonian, mut vectors) = (
            Timed::new(engine, &self.problem.elements)?,
            Set::new(engine, TieredVectors::resident(engine.vectors(2)?)),
        );
        vectors.randomize(0, 1)?;
        let mut times = vec![];
        for _ in 0..=self.repeats {
            hamiltonian.apply(&mut vectors, 0, 1)?;
            times.push(hamiltonian.spent.take().1.as_secs_f64());
        }
        engine.blueprint().basis.form.ranks.combine(&mut times, f64::max)?;
        times[1..].sort_by(f64::total_cmp);
        let products = vectors.inner_products(0..2, 0..1)?;
        Ok((Duration::from_secs_f64(times[1 + self.repeats / 2]), products[1] / products[0]))
    }
}
