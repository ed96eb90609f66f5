//! What the three ways of applying an operator have in common.

use crate::Error;
use crate::basis::{Basis, Fock, Layout};
use crate::interaction::Elements;
use crate::operator::{Blocks, Centroids, Channels, Damping, Schedule};
use deuteron_krylov::{self as krylov, Vectors};
use std::cell::Cell;
use std::time::{Duration, Instant};

/// A basis and the work of a product in it. It is small, and sizes everything that is not.
#[derive(Debug)]
pub(crate) struct Blueprint {
    pub basis: Basis,
    pub channels: Channels,
    pub schedule: Schedule,
}

impl Blueprint {
    pub fn new(fock: &Fock, layout: Layout) -> Result<Self, Error> {
        let (basis, channels) = (Basis::new(fock, layout)?, Channels::new(fock));
        Ok(Self { schedule: Schedule::new(&basis, &channels)?, basis, channels })
    }

    pub fn blocks(&self, elements: &Elements) -> Blocks {
        self.channels.blocks(&self.basis.fock, elements)
    }

    pub fn centroids(&self, hamiltonian: &Elements) -> Centroids {
        Centroids::new(&self.basis, &self.channels, &self.blocks(hamiltonian))
    }

    /// Bytes of the hops, the partitions, and the blocks of H and J².
    pub fn table_bytes(&self) -> u128 {
        let of_side = |side| self.schedule.hops(side) as u128 + self.basis.determinants(side) as u128;
        4 * (of_side(0) + of_side(1)) + 16 * self.channels.elements as u128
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

    /// The centroids of the Hamiltonian that it was built with.
    fn centroids(&self) -> &Centroids;

    fn damp(&self, damping: Damping, vectors: &mut Self::Vectors, vector: usize)
    -> Result<(), krylov::Error>;
}

/// An operator on an engine, as the eigensolver sees it. It times its products.
pub(crate) struct Timed<'a, E: Engine> {
    engine: &'a E,
    matrix: E::Matrix,
    pub spent: Cell<Duration>,
}

impl<'a, E: Engine> Timed<'a, E> {
    pub fn new(engine: &'a E, elements: &Elements) -> Result<Self, Error> {
        Ok(Self { engine, matrix: engine.load(elements)?, spent: Cell::default() })
    }
}

impl<E: Engine> krylov::Operator<E::Vectors> for Timed<'_, E> {
    fn apply(&self, vectors: &mut E::Vectors, source: usize, target: usize) -> Result<(), krylov::Error> {
        vectors.wait()?;
        let start = Instant::now();
        self.engine.apply(&self.matrix, vectors, source, target)?;
        vectors.wait()?;
        self.spent.set(self.spent.get() + start.elapsed());
        Ok(())
    }

    fn precondition(&self, vectors: &mut E::Vectors, vector: usize, shift: f64) -> Result<(), krylov::Error> {
        self.engine.damp(Centroids::inverse(shift), vectors, vector)
    }

    fn improve_guess(&self, vectors: &mut E::Vectors, vector: usize) -> Result<(), krylov::Error> {
        self.engine.damp(self.engine.centroids().tilt(), vectors, vector)
    }
}
