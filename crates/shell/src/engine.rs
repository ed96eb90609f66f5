//! What the three ways of applying an operator have in common.

use crate::Error;
use crate::basis::{Basis, Fock, Layout};
use crate::interaction::Elements;
use crate::operator::{Blocks, Centroids, Channels, Hops, Piece, Schedule, Vacuum};
use deuteron_krylov::{self as krylov, Precision, TieredVectors, Vectors};
use rayon::prelude::*;
use std::cell::Cell;
use std::sync::Arc;
use std::time::{Duration, Instant};

const SMALL_TABLES: u128 = 256 << 20;

/// A basis and the work of a product in it. It is small, and sizes everything that is not.
#[derive(Debug)]
pub(crate) struct Blueprint {
    pub basis: Arc<Basis>,
    pub precision: Precision,
    pub channels: Channels,
    pub schedule: Schedule,
    /// Together they make one product.
    pub pieces: Vec<Piece>,
}

impl Blueprint {
    /// Where the usual cut makes the tables large, it moves to the boundary between shells that makes them smallest.
    pub fn new(fock: &Fock, layout: Layout, precision: Precision) -> Result<Arc<Self>, Error> {
        let vacuum = Vacuum::nearest(fock)?;
        let usual = Self::for_basis(Basis::new(fock, layout)?, vacuum.clone(), precision)?;

        if usual.table_bytes() < SMALL_TABLES.max(2 * usual.basis.dimension as u128) {
            return Ok(usual);
        }
        let at =
            |cut| Self::for_basis(Basis::with_cut(fock, cut, layout).ok()?, vacuum.clone(), precision).ok();
        let others: Vec<_> =
            Basis::shell_boundaries(fock).collect::<Vec<_>>().into_par_iter().filter_map(at).collect();
        Ok(others
            .into_iter()
            .fold(usual, |best, other| if other.table_bytes() < best.table_bytes() { other } else { best }))
    }

    pub fn for_basis(basis: Basis, vacuum: Vacuum, precision: Precision) -> Result<Arc<Self>, Error> {
        let channels = Channels::new(&basis.fock, vacuum);
        let schedule = Schedule::new(&basis, &channels)?;
        let pieces = vec![Piece::whole(&basis, &schedule)];
        Ok(Arc::new(Self { schedule, basis: Arc::new(basis), precision, channels, pieces }))
    }

    pub fn hops(&self) -> Hops {
        Hops::new(&self.basis, &self.schedule)
    }

    pub fn blocks(&self, elements: &Elements) -> Blocks {
        self.channels.blocks(&self.basis.fock, elements)
    }

    pub fn centroids(&self, hamiltonian: &Elements) -> Centroids {
        Centroids::new(&self.basis, hamiltonian)
    }

    /// Bytes of the hops, the links, the partitions, and the blocks of H, J², T² and two more.
    pub fn table_bytes(&self) -> u128 {
        let of_side = |side| self.schedule.hops(side) as u128 + self.basis.determinants(side) as u128;
        4 * (of_side(0) + of_side(1))
            + 12 * self.schedule.links() as u128
            + 40 * self.channels.elements as u128
    }
}

/// The tables of one basis on one device. Any scalar operator can be applied with them.
pub(crate) trait Engine {
    type Vectors: Vectors;
    /// An operator's elements as this engine wants them.
    type Matrix;

    fn vectors(&self, count: usize) -> Result<Self::Vectors, Error>;

    fn load(&self, elements: &Elements) -> Result<Self::Matrix, Error>;

    /// Sets `target` to `matrix` · `source`.
    fn apply(
        &self,
        matrix: &Self::Matrix,
        vectors: &mut Self::Vectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error>;

    /// Makes [`damp`](Self::damp) suit another Hamiltonian than the one that the engine was built with.
    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error>;

    /// Preconditions a vector with the centroids of the Hamiltonian.
    fn damp(&self, shift: f32, vectors: &mut Self::Vectors, vector: usize) -> Result<(), krylov::Error>;
}

/// An operator on an engine, as the eigensolver sees it. It counts and times its products.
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

impl<E: Engine> krylov::Operator<TieredVectors<E::Vectors>> for Timed<'_, E> {
    fn apply(
        &self,
        vectors: &mut TieredVectors<E::Vectors>,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        vectors.on_device(source, target, |vectors, source, target| {
            vectors.wait()?;
            let (start, (products, time)) = (Instant::now(), self.spent.get());
            self.engine.apply(&self.matrix, vectors, source, target)?;
            vectors.wait()?;
            self.spent.set((products + 1, time + start.elapsed()));
            Ok(())
        })
    }

    fn precondition(
        &self,
        vectors: &mut TieredVectors<E::Vectors>,
        vector: usize,
        shift: f64,
    ) -> Result<(), krylov::Error> {
        vectors
            .on_device(vector, vector, |vectors, _, vector| self.engine.damp(shift as f32, vectors, vector))
    }
}
