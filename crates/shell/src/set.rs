//! An engine's vectors and operators as the eigensolver sees them: whole, although each rank holds a part.

use crate::Error;
use crate::basis::EVEN_J;
use crate::engine::Engine;
use crate::interaction::Elements;
use deuteron_krylov::{self as krylov, TieredVectors, Vectors, in_stages, random};
use rayon::prelude::*;
use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Only `read` and `write` are of this rank's part.
pub(crate) struct Set<'a, E: Engine> {
    engine: &'a E,
    own: TieredVectors<E::Vectors>,
    /// The class of symmetry of all its vectors.
    pub class: usize,
}

impl<'a, E: Engine> Set<'a, E> {
    pub fn new(engine: &'a E, own: TieredVectors<E::Vectors>) -> Self {
        Self { engine, own, class: EVEN_J }
    }
}

impl<E: Engine> Vectors for Set<'_, E> {
    fn dimension(&self) -> usize {
        self.engine.blueprint().basis.dimension
    }

    fn count(&self) -> usize {
        self.own.count()
    }

    /// The numbers do not depend on the ranks, so neither does the course of an iteration.
    fn randomize(&mut self, vector: usize, seed: u64) -> Result<(), krylov::Error> {
        let (engine, basis) = (self.engine, &*self.engine.blueprint().basis);
        self.own.on_device(vector, vector, |vectors, _, vector| {
            match basis.length() == basis.dimension {
                true => vectors.randomize(vector, seed),
                false => in_stages(basis.length(), |first, staged| {
                    staged.par_iter_mut().enumerate().with_min_len(1 << 12).for_each(|(place, value)| {
                        *value = random(seed, basis.position_in_whole(first + place) as u64);
                    });
                    vectors.write(vector, first, staged)
                }),
            }?;
            engine.symmetrise(self.class, [1.0; 2], vectors, vector)
        })
    }

    fn inner_products(&mut self, left: Range<usize>, right: Range<usize>) -> Result<Vec<f64>, krylov::Error> {
        let mut products = self.own.inner_products(left, right)?;
        self.engine.blueprint().basis.form.ranks.sum(&mut products)?;
        Ok(products)
    }

    fn combine(
        &mut self,
        sources: &[Range<usize>],
        weights: &[f64],
        targets: Range<usize>,
    ) -> Result<(), krylov::Error> {
        // Unlike processors can round a small eigenproblem differently, which may turn a vector's sign.
        let mut weights = weights.to_vec();
        self.engine.blueprint().basis.form.ranks.broadcast(&mut weights)?;
        self.own.combine(sources, &weights, targets)
    }

    fn read(&mut self, vector: usize, first: usize, values: &mut [f64]) -> Result<(), krylov::Error> {
        self.own.read(vector, first, values)
    }

    fn write(&mut self, vector: usize, first: usize, values: &[f64]) -> Result<(), krylov::Error> {
        self.own.write(vector, first, values)
    }
}

/// An operator on an engine. It counts and times its products.
pub(crate) struct Timed<'a, E: Engine> {
    engine: &'a E,
    matrix: E::Matrix,
    pub spent: Cell<(usize, Duration)>,
}

impl<'a, E: Engine> Timed<'a, E> {
    pub fn new(engine: &'a E, elements: &Elements) -> Result<Self, Error> {
        Ok(Self { engine, matrix: engine.load(elements)?, spent: Cell::default() })
    }

    /// Becomes another operator, and goes on counting.
    pub fn reload(&mut self, elements: &Elements) -> Result<(), Error> {
        self.matrix = self.engine.load(elements)?;
        Ok(())
    }
}

impl<E: Engine> krylov::Operator<Set<'_, E>> for Timed<'_, E> {
    fn apply(&self, set: &mut Set<'_, E>, source: usize, target: usize) -> Result<(), krylov::Error> {
        set.own.on_device(source, target, |vectors, source, target| {
            vectors.wait()?;
            let (start, (products, time)) = (Instant::now(), self.spent.get());
            self.engine.apply(&self.matrix, set.class, vectors, source, target)?;
            vectors.wait()?;
            self.spent.set((products + 1, time + start.elapsed()));
            Ok(())
        })
    }

    /// Each new direction is also freed of what rounding has added of the other classes.
    fn precondition(&self, set: &mut Set<'_, E>, vector: usize, shift: f64) -> Result<(), krylov::Error> {
        set.own.on_device(vector, vector, |vectors, _, vector| {
            self.engine.damp(shift as f32, vectors, vector)?;
            self.engine.symmetrise(set.class, [1.0; 2], vectors, vector)
        })
    }
}
