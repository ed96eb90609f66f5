//! The M-scheme basis, as dense matrices.
//!
//! The modes are cut into two ranges, usually protons and neutrons. A basis state is a determinant of
//! each: a row and a column. A row class and a column class that go together form a sector, in which
//! a vector is a dense row-major matrix. Basis states are never listed.

pub(crate) mod agreement;
pub(crate) mod coupled;
mod cut;
mod determinant;
mod graph;
mod label;
mod listing;
mod narrow;
mod shares;
mod signature;
mod spec;

pub(crate) use cut::{Orientation, Shape};
pub(crate) use determinant::{BIT_MODES, Determinant, set_bits};
pub(crate) use graph::Graph;
pub(crate) use label::{Conserved, Label, MOST_BOUNDS};
pub(crate) use narrow::narrow;
pub(crate) use shares::{Shared, cut_evenly, line_up};
pub(crate) use signature::{EVEN_J, ODD_J, SignatureMap, rotation_sign, signature_of};
pub(crate) use spec::{BasisSpec, Bound, Mode};

use crate::Error;
use deuteron_runtime::Ranks;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Indexes what comes once for the rows and once for the columns.
pub(crate) const ROWS: usize = 0;
pub(crate) const COLUMNS: usize = 1;

const MOST_SECTORS: usize = 1 << 22;

/// How a vector is held.
#[derive(Clone, Debug, Default)]
pub(crate) struct VectorLayout {
    /// Whether half of it stands for the whole, as `signature.rs` explains. M must be 0.
    pub folded: bool,
    /// Each holds some of the rows.
    pub ranks: Ranks,
}

impl VectorLayout {
    pub fn new(folded: bool, ranks: &Ranks) -> Self {
        Self { folded, ranks: ranks.clone() }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Sector {
    pub classes: [usize; 2],
    /// Rows and columns.
    pub shape: [usize; 2],
    /// Where it starts in a vector.
    pub offset: usize,
}

impl Sector {
    pub fn length(&self) -> usize {
        self.shape[ROWS] * self.shape[COLUMNS]
    }
}

#[derive(Debug)]
pub(crate) struct Basis {
    pub spec: BasisSpec,
    pub shape: Shape,
    pub layout: VectorLayout,
    pub graphs: [Graph; 2],
    /// Where R keeps each side to itself, as it must in a folded basis.
    pub signatures: [Option<SignatureMap>; 2],
    pub sectors: Vec<Sector>,
    /// The numbers in a vector, over all ranks.
    pub dimension: usize,
    /// This rank's part of each sector.
    pub own: Vec<Sector>,
    /// Per rank, how many numbers it holds.
    pub lengths: Vec<usize>,
    /// Per row class, where each rank's rows start and the last end.
    row_cuts: FxHashMap<usize, Vec<usize>>,
    by_classes: FxHashMap<[usize; 2], usize>,
    listings: OnceLock<[listing::Listing; 2]>,
}

impl Basis {
    /// The caller has checked that the dimension fits in memory.
    pub fn new(spec: &BasisSpec, orientation: Orientation, layout: &VectorLayout) -> Result<Self, Error> {
        Self::with_shape(spec, Shape::balanced(spec, orientation)?, layout)
    }

    pub fn with_shape(spec: &BasisSpec, shape: Shape, layout: &VectorLayout) -> Result<Self, Error> {
        let cut = shape.cut;
        let modes = spec.modes.len();
        if !shape.fits(spec) {
            return Err(Error::mismatch(format!("{modes} states cannot be cut at {cut}")));
        }
        let spec = &spec.ordered(shape.moved);
        let graphs = shape.ordered([Graph::new(spec, 0..cut)?, Graph::new(spec, cut..modes)?]);
        let signatures = graphs.each_ref().map(|graph| SignatureMap::new(spec, graph.modes.clone()));
        if layout.folded && (spec.total.two_m != 0 || signatures[ROWS].is_none()) {
            return Err(Error::mismatch("this basis cannot be folded"));
        }
        let is_kept =
            |classes: &[usize; 2]| !layout.folded || graphs[ROWS].label(classes[ROWS]).conserved.two_m >= 0;
        let mut sectors = vec![];
        let mut dimension = 0;
        for classes in spec.sectors(&graphs[ROWS], &graphs[COLUMNS]).filter(is_kept) {
            let shape = [ROWS, COLUMNS].map(|side| graphs[side].len(classes[side]));
            sectors.push(Sector { classes, shape, offset: dimension });
            dimension += shape[ROWS] * shape[COLUMNS];
            if sectors.len() > MOST_SECTORS {
                let reason = format!("the truncation splits the basis into more than {MOST_SECTORS} sectors");
                return Err(Error::past_limit(format!("{reason}: use fewer or tighter bounds")));
            }
        }
        let by_classes = sectors.iter().enumerate().map(|(index, sector)| (sector.classes, index)).collect();
        let mut basis = Self {
            spec: spec.clone(),
            shape,
            layout: layout.clone(),
            graphs,
            signatures,
            sectors,
            dimension,
            own: vec![],
            lengths: vec![],
            row_cuts: FxHashMap::default(),
            by_classes,
            listings: OnceLock::new(),
        };
        basis.share_out();
        Ok(basis)
    }

    /// The modes of a side that count holes, as a mask.
    pub fn holes(&self, side: usize) -> u128 {
        let modes = self.spec.modes[self.graphs[side].modes.clone()].iter().enumerate();
        modes.filter(|(_, mode)| mode.hole).map(|(bit, _)| 1 << bit).sum()
    }

    pub fn sector(&self, classes: [usize; 2]) -> Option<usize> {
        self.by_classes.get(&classes).copied()
    }

    /// The classes of one side that are in some sector, ascending.
    pub fn classes(&self, side: usize) -> Vec<usize> {
        distinct(self.sectors.iter().map(|sector| sector.classes[side]))
    }

    /// How many determinants those classes hold.
    pub fn determinants(&self, side: usize) -> usize {
        self.classes(side).into_iter().map(|class| self.graphs[side].len(class)).sum()
    }
}

/// A vector cut into sectors that follow each other.
pub(crate) fn by_sector<'s, 'v, T>(
    sectors: &'s [Sector],
    mut vector: &'v mut [T],
) -> impl Iterator<Item = (&'s Sector, &'v mut [T])> {
    sectors.iter().map_while(move |sector| Some((sector, vector.split_off_mut(..sector.length())?)))
}

fn distinct(classes: impl Iterator<Item = usize>) -> Vec<usize> {
    classes.collect::<std::collections::BTreeSet<_>>().into_iter().collect()
}
