//! The rotation R by π about y, which turns every m into −m.
//!
//! It commutes with any scalar operator, and at M = 0 its eigenvalue is (−1)^J. So a vector of even or of odd J
//! is fixed by its sectors with M_row ≥ 0. A folded basis has only those. It stores √2 times the coefficients of
//! M_row > 0, which keeps inner products as they are, and the sectors that are their own images in full.

use super::{Basis, COLUMNS, Conserved, Determinant, Fock, Label, ROWS, Sector, occupied};
use std::ops::Range;

/// The classes of symmetry of a folded basis. Any other basis has only the first.
pub(crate) const EVEN_J: usize = 0;
pub(crate) const ODD_J: usize = 1;

/// R on the determinants of a run of modes: a†(j, m) → (−1)^(j − m) a†(j, −m).
#[derive(Debug)]
pub(crate) struct Mirror {
    /// Per mode, its image and j − m.
    modes: Vec<(usize, u32)>,
}

impl Mirror {
    /// Nothing if R leads out of the run.
    pub fn new(fock: &Fock, run: Range<usize>) -> Option<Self> {
        let modes = &fock.modes[run];
        let images = modes.iter().map(|mode| {
            let image =
                modes.iter().position(|other| (other.orbit, other.two_m) == (mode.orbit, -mode.two_m))?;
            Some((image, (mode.two_j - mode.two_m) as u32 / 2))
        });
        Some(Self { modes: images.collect::<Option<_>>()? })
    }

    /// The image of a determinant of nucleons, and a number that is odd for a minus sign.
    pub fn of(&self, nucleons: Determinant) -> (Determinant, u32) {
        occupied(nucleons).map(|bit| self.modes[bit]).fold((0, 0), |(image, swaps), (bit, phase)| {
            (image | 1 << bit, swaps + phase + (image >> bit).count_ones())
        })
    }
}

impl Basis {
    pub fn symmetry_classes(&self) -> usize {
        1 + usize::from(self.form.folded)
    }

    pub fn is_own_image(&self, sector: &Sector) -> bool {
        self.graphs[ROWS].label(sector.classes[ROWS]).conserved.two_m == 0
    }

    pub fn mirrored_class(&self, side: usize, class: usize) -> Option<usize> {
        let label = self.graphs[side].label(class);
        let conserved = Conserved { two_m: -label.conserved.two_m, ..label.conserved };
        self.graphs[side].find(&Label { conserved, ..label })
    }

    /// The sector that holds the coefficients of two classes, and whether it holds their images.
    pub fn holder(&self, classes: [usize; 2]) -> Option<(usize, bool)> {
        if !self.form.folded || self.graphs[ROWS].label(classes[ROWS]).conserved.two_m >= 0 {
            return Some((self.sector(classes)?, false));
        }
        let images =
            [self.mirrored_class(ROWS, classes[ROWS])?, self.mirrored_class(COLUMNS, classes[COLUMNS])?];
        Some((self.sector(images)?, true))
    }

    /// Per determinant of a class of a folded basis: twice the index of its image, plus 1 for a minus sign.
    pub fn mirror_hops(&self, side: usize, class: usize) -> Vec<u32> {
        let (graph, holes) = (&self.graphs[side], self.holes(side));
        let (Some(mirror), Some(images)) = (&self.mirrors[side], self.mirrored_class(side, class)) else {
            return vec![];
        };
        let images = graph.determinants(images);
        let hop = |determinant: Determinant| {
            let (image, swaps) = mirror.of(determinant ^ holes);
            2 * images.partition_point(|&other| other < image ^ holes) as u32 + swaps % 2
        };
        graph.determinants(class).into_iter().map(hop).collect()
    }
}
