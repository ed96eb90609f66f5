//! What the three ways of applying an operator have in common.

use crate::Error;
use crate::basis::{Basis, COLUMNS, Fock, Form, Layout, ROWS, exchange_sign, j_class, rotation_sign};
use crate::division::{Division, Image};
use crate::interaction::Elements;
use crate::operator::{Blocks, Centroids, Channels, Hops, Piece, Schedule, Vacuum};
use deuteron_krylov::{self as krylov, Precision, Vectors};
use rayon::prelude::*;
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};
use std::sync::Arc;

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
    pub division: Division,
    /// The memory that an engine may spend on what only speeds it up.
    pub spare_bytes: usize,
}

/// A basis and its schedule, before the ranks divide it.
struct Draft(Basis, Schedule);

impl Draft {
    fn new(basis: Basis, channels: &Channels) -> Result<Self, Error> {
        Schedule::new(&basis, channels).map(|schedule| Self(basis, schedule))
    }

    fn table_bytes(&self) -> u128 {
        schedule_bytes(&self.0, &self.1)
    }
}

/// Bytes of the hops, the partitions and the links.
fn schedule_bytes(basis: &Basis, schedule: &Schedule) -> u128 {
    let hops = schedule.hops(ROWS) as u128 + schedule.hops(COLUMNS) as u128;
    4 * (hops + (basis.determinants(ROWS) + basis.determinants(COLUMNS)) as u128)
        + 12 * schedule.links() as u128
}

impl Blueprint {
    /// Where the usual cut makes the tables large, it moves to the boundary between shells that makes them smallest.
    pub fn new(fock: &Fock, layout: Layout, form: &Form, precision: Precision) -> Result<Arc<Self>, Error> {
        let channels = Channels::new(fock, Vacuum::nearest(fock)?);
        let mut best = Draft::new(Basis::new(fock, layout, form)?, &channels)?;
        if best.table_bytes() >= SMALL_TABLES.max(2 * best.0.dimension as u128) {
            let at = |cut| Draft::new(Basis::with_cut(fock, cut, layout, form).ok()?, &channels).ok();
            let others: Vec<_> =
                Basis::shell_boundaries(fock).collect::<Vec<_>>().into_par_iter().filter_map(at).collect();
            best = others.into_iter().fold(best, |best, other| {
                if other.table_bytes() < best.table_bytes() { other } else { best }
            });
        }
        Ok(Self::divided(best, channels, precision))
    }

    #[cfg(test)]
    pub fn for_basis(basis: Basis, vacuum: Vacuum, precision: Precision) -> Result<Arc<Self>, Error> {
        let channels = Channels::new(&basis.fock, vacuum);
        Ok(Self::divided(Draft::new(basis, &channels)?, channels, precision))
    }

    fn divided(Draft(basis, mut schedule): Draft, channels: Channels, precision: Precision) -> Arc<Self> {
        let (division, pieces) = Division::new(&basis, &mut schedule, precision.bytes());
        Arc::new(Self {
            basis: Arc::new(basis),
            precision,
            channels,
            schedule,
            pieces,
            division,
            spare_bytes: usize::MAX,
        })
    }

    pub fn hops(&self) -> Hops {
        Hops::new(&self.basis, &self.schedule, &self.pieces, &self.division.round_hops)
    }

    /// Each symmetry of the basis adds a copy, halved once more.
    pub fn blocks(&self, elements: &Elements) -> Blocks {
        let Blocks(mut blocks) = self.channels.blocks(&self.basis.fock, elements);
        for index in 0..self.division.reflections.len() * self.channels.elements {
            blocks.push(blocks[index] / 2.0);
        }
        Blocks(blocks)
    }

    pub fn centroids(&self, hamiltonian: &Elements) -> Centroids {
        Centroids::new(&self.basis, hamiltonian)
    }

    /// Bytes of the tables, of the blocks of H, J², T² and two more, and of the buffers.
    pub fn table_bytes(&self) -> u128 {
        let blocks = 40 * (1 + self.division.reflections.len()) * self.channels.elements;
        let odd_hops =
            if self.basis.form.folded { 4 * Hops::crossed_length(&self.schedule, &self.pieces) } else { 0 };
        let buffers = self.division.most_buffered() as u128 * self.precision.bytes() as u128;
        schedule_bytes(&self.basis, &self.schedule)
            + (blocks + odd_hops + self.division.table_bytes()) as u128
            + buffers
    }
}

/// The tables of one basis on one device. Any scalar operator can be applied with them.
pub(crate) trait Engine {
    type Vectors: Vectors;
    /// An operator's elements as this engine wants them.
    type Matrix;

    fn blueprint(&self) -> &Blueprint;

    /// This rank's parts of so many vectors.
    fn vectors(&self, count: usize) -> Result<Self::Vectors, Error>;

    fn load(&self, elements: &Elements) -> Result<Self::Matrix, Error>;

    /// Sets `target` to the sum of the schedule's terms on `source`, whose `class` is even or odd J.
    fn multiply(
        &self,
        matrix: &Self::Matrix,
        class: usize,
        vectors: &mut Self::Vectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error>;

    /// Sets v to a·v + b·(its image) wherever the basis holds both.
    fn reflect(
        &self,
        image: Image,
        weights: [f64; 2],
        vectors: &mut Self::Vectors,
        vector: usize,
    ) -> Result<(), krylov::Error>;

    /// Projects a vector on a class of symmetry. The scales apply where the rotation and the exchange act.
    fn symmetrise(
        &self,
        class: usize,
        scales: [f64; 2],
        vectors: &mut Self::Vectors,
        vector: usize,
    ) -> Result<(), krylov::Error> {
        let signs = [(Image::Rotated, Some(rotation_sign(class))), (Image::Exchanged, exchange_sign(class))];
        signs.into_iter().zip(scales).try_for_each(|((image, sign), scale)| {
            sign.map_or(Ok(()), |sign| {
                self.reflect(image, [scale / 2.0, sign * scale / 2.0], vectors, vector)
            })
        })
    }

    /// Sets `target` to `matrix` · `source`.
    ///
    /// Folded, that is P D Aᵀ H½ A D. H½ is half the terms, A reads a missing sector from its image, D is √2 where a
    /// sector is its own image, and P symmetrises there. The exchange halves the terms again, and adds their image.
    fn apply(
        &self,
        matrix: &Self::Matrix,
        class: usize,
        vectors: &mut Self::Vectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        self.reflect(Image::Rotated, [SQRT_2, 0.0], vectors, source)?;
        self.multiply(matrix, j_class(class), vectors, source, target)?;
        self.reflect(Image::Rotated, [FRAC_1_SQRT_2, 0.0], vectors, source)?;
        self.symmetrise(class, [SQRT_2, 2.0], vectors, target)
    }

    /// Makes [`damp`](Self::damp) suit another Hamiltonian than the one that the engine was built with.
    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error>;

    /// Preconditions a vector with the centroids of the Hamiltonian.
    fn damp(&self, shift: f32, vectors: &mut Self::Vectors, vector: usize) -> Result<(), krylov::Error>;
}
