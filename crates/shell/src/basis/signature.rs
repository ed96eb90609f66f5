//! The rotation R by π about y, which turns every m into −m.
//!
//! It commutes with any scalar operator, and at M = 0 its eigenvalue is (−1)^J. So a vector of even or of odd J
//! is fixed by its sectors with M_row ≥ 0. A folded basis has only those. It stores √2 times the coefficients of
//! M_row > 0, which keeps inner products as they are, and the sectors that are their own images in full.

use super::{Basis, BasisSpec, COLUMNS, Conserved, Determinant, Label, ROWS, Sector, narrow};
use std::ops::Range;

/// The two signatures. A basis that is not folded holds both, and takes either as its class of symmetry.
pub(crate) const EVEN_J: usize = 0;
pub(crate) const ODD_J: usize = 1;

pub(crate) fn signature_of(two_j: u32) -> usize {
    two_j as usize / 2 % 2
}

/// (−1)^J, the eigenvalue of R.
pub(crate) fn rotation_sign(signature: usize) -> f64 {
    if signature == ODD_J { -1.0 } else { 1.0 }
}

/// R on the determinants of a range of modes: a†(j, m) → (−1)^(j − m) a†(j, −m).
#[derive(Debug)]
pub(crate) struct SignatureMap {
    /// Per mode, its image and j − m.
    modes: Vec<(usize, u32)>,
}

impl SignatureMap {
    /// Nothing if R leads out of the range.
    pub fn new(spec: &BasisSpec, range: Range<usize>) -> Option<Self> {
        let numbers = spec.numbers();
        let images = spec.modes[range.clone()].iter().map(|mode| {
            let image =
                numbers.get(&(mode.orbit, -mode.two_m)).filter(|image| range.contains(image))? - range.start;
            Some((image, (mode.two_j - mode.two_m) as u32 / 2))
        });
        Some(Self { modes: images.collect::<Option<_>>()? })
    }

    /// The image of a determinant of nucleons, and a number that is odd for a minus sign.
    pub fn of(&self, nucleons: Determinant) -> (Determinant, u32) {
        let mut image = Determinant::default();
        let images = nucleons.occupied().map(|mode| self.modes[mode]);
        let swaps = images.map(|(mode, phase)| phase + image.append(mode)).sum();
        (image, swaps)
    }
}

impl Label {
    pub fn rotated(self) -> Self {
        Self { conserved: Conserved { two_m: -self.conserved.two_m, ..self.conserved }, ..self }
    }
}

impl Basis {
    pub fn is_own_image(&self, sector: &Sector) -> bool {
        self.graphs[ROWS].label(sector.classes[ROWS]).conserved.two_m == 0
    }

    pub fn rotated_class(&self, side: usize, class: usize) -> Option<usize> {
        self.graphs[side].find(&self.graphs[side].label(class).rotated())
    }

    /// The sector that holds the coefficients of two classes, and whether it holds their images.
    pub fn holder(&self, classes: [usize; 2]) -> Option<(usize, bool)> {
        if !self.layout.folded || self.graphs[ROWS].label(classes[ROWS]).conserved.two_m >= 0 {
            return Some((self.sector(classes)?, false));
        }
        let images =
            [self.rotated_class(ROWS, classes[ROWS])?, self.rotated_class(COLUMNS, classes[COLUMNS])?];
        Some((self.sector(images)?, true))
    }

    /// Per determinant of a class of a folded basis: twice the index of its image, plus 1 for a minus sign.
    pub fn signature_jumps(&self, side: usize, class: usize) -> Vec<u32> {
        let (Some(signature), Some(images)) = (&self.signatures[side], self.rotated_class(side, class))
        else {
            return vec![];
        };
        let holes = self.holes(side);
        let images = self.graphs[side].determinants(images);
        let jump = |determinant: Determinant| {
            let (image, swaps) = signature.of(determinant ^ holes);
            narrow::<u32>(2 * images.partition_point(|&other| other < image ^ holes)) + swaps % 2
        };
        self.graphs[side].determinants(class).into_iter().map(jump).collect()
    }
}
