//! What the work vectors of a product hold, and how much of the product is wanted.

use crate::basis::{Basis, COLUMNS, ROWS, Sector};
use deuteron_krylov::Precision;

/// One entry of a work vector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Numbers {
    Double,
    Single,
    /// An f32 of each of two vectors, its halves, in the bytes of one f64. They share every index, load and atomic, so
    /// both products take about the time of one.
    Tandem,
}

impl From<Precision> for Numbers {
    fn from(precision: Precision) -> Self {
        if precision == Precision::Single { Self::Single } else { Self::Double }
    }
}

impl Numbers {
    /// That of each half.
    pub fn precision(self) -> Precision {
        if self == Self::Double { Precision::Double } else { Precision::Single }
    }

    pub fn halves(self) -> usize {
        if self == Self::Tandem { 2 } else { 1 }
    }

    pub fn bytes(self) -> usize {
        self.halves() * self.precision().bytes()
    }
}

/// The symmetry of a product's source, and the sectors of its target that are wanted.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scope {
    /// Of each half. They are equal unless it is a tandem in a folded basis.
    pub signatures: [usize; 2],
    /// The largest [distance](Basis::distance) of those sectors. The others are left with any numbers.
    pub window: u32,
}

impl Scope {
    pub fn whole(signature: usize) -> Self {
        Self { signatures: [signature; 2], window: u32::MAX }
    }

    pub fn is_mixed(self) -> bool {
        self.signatures[0] != self.signatures[1]
    }
}

impl Basis {
    /// Twice the difference between the M of a sector's rows and that of its columns. The largest sectors have the least.
    pub fn distance(&self, sector: &Sector) -> u32 {
        let [rows, columns] =
            [ROWS, COLUMNS].map(|side| self.graphs[side].label(sector.classes[side]).conserved.two_m);
        rows.abs_diff(columns).into()
    }
}
