//! The M-scheme basis, as dense matrices.
//!
//! The modes are cut into two runs, usually protons and neutrons. A basis state is a determinant of
//! each: a row and a column. A row class and a column class that go together form a sector, in which
//! a vector is a dense row-major matrix. Basis states are never listed.

mod class;
mod exchange;
mod fock;
mod graph;
mod label;
mod listing;
mod mirror;
mod shares;

pub(crate) use class::{CLASSES, EVEN_J, ODD_J, exchange_sign, has_even_t, j_class, rotation_sign};
pub(crate) use fock::{Bound, Fock, Mode};
pub(crate) use graph::{Determinant, Graph, occupied};
pub(crate) use label::{Conserved, Label, MOST_BOUNDS};
pub(crate) use mirror::Mirror;
pub(crate) use shares::{cut_evenly, line_up};

use crate::{Error, Species, space::MOST_STATES};
use deuteron_runtime::Ranks;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Indexes what comes once for the rows and once for the columns.
pub(crate) const ROWS: usize = 0;
pub(crate) const COLUMNS: usize = 1;

/// When one species has this many times the determinants of the other, the cut moves into it.
const LOPSIDED: u128 = 1000;
const MOST_SECTORS: usize = 1 << 22;

/// Which run of modes gives the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Layout {
    /// The one with more determinants: short rows keep a CPU's panels in cache.
    Tall,
    /// The one with fewer: long rows give a GPU's blocks more to do per row.
    Wide,
}

impl Layout {
    /// Ranks share out the rows, and so want many.
    pub fn for_gpus(count: usize) -> Self {
        if count == 1 { Self::Wide } else { Self::Tall }
    }
}

/// How a vector is held.
#[derive(Clone, Debug, Default)]
pub(crate) struct Form {
    /// Whether half of it stands for the whole, as `mirror.rs` explains. M must be 0.
    pub folded: bool,
    /// Whether every operator will treat protons and neutrons alike, and products should use that if they can.
    pub may_exchange: bool,
    /// Each holds some of the rows.
    pub ranks: Ranks,
}

impl Form {
    pub fn new(folded: bool, ranks: &Ranks) -> Self {
        Self { folded, may_exchange: false, ranks: ranks.clone() }
    }

    pub fn exchanging(self, may_exchange: bool) -> Self {
        Self { may_exchange, ..self }
    }
}

/// Where the modes are cut, and which run gives the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// The first mode of the second run.
    pub cut: usize,
    pub second_run_is_rows: bool,
}

impl Shape {
    /// Turns the order first run, second run into rows, columns; or back.
    pub fn ordered<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self.second_run_is_rows { [b, a] } else { [a, b] }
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
    pub fock: Fock,
    pub shape: Shape,
    pub form: Form,
    pub graphs: [Graph; 2],
    /// Where R keeps each side to itself, as it must in a folded basis.
    pub mirrors: [Option<Mirror>; 2],
    /// Where products use the exchange of protons and neutrons.
    exchanges: Option<[Mirror; 2]>,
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
    pub fn new(fock: &Fock, layout: Layout, form: &Form) -> Result<Self, Error> {
        let (best, modes) = (choose_cut(fock)?, fock.modes.len());
        let usable = |&cut: &usize| {
            cut.max(modes - cut) <= MOST_STATES as usize
                && (!form.folded || Mirror::new(fock, 0..cut).is_some())
        };
        let cut = (0..=modes).filter(usable).min_by_key(|cut| cut.abs_diff(best)).unwrap_or(best);
        Self::with_cut(fock, cut, layout, form)
    }

    /// The cuts between two oscillator shells of one species.
    pub fn shell_boundaries(fock: &Fock) -> impl Iterator<Item = usize> {
        let modes = &fock.modes;
        let fits = move |cut: usize| cut.max(modes.len() - cut) <= MOST_STATES as usize;
        (1..modes.len()).filter(move |&cut| {
            fits(cut)
                && modes[cut - 1].species == modes[cut].species
                && modes[cut - 1].quanta != modes[cut].quanta
        })
    }

    pub fn with_cut(fock: &Fock, cut: usize, layout: Layout, form: &Form) -> Result<Self, Error> {
        let graphs = [Graph::new(fock, 0..cut)?, Graph::new(fock, cut..fock.modes.len())?];
        let [first, second] = used_determinants(fock, &graphs);
        let second_run_is_rows = if layout == Layout::Tall { second > first } else { second < first };
        Self::from_graphs(fock, Shape { cut, second_run_is_rows }, form, graphs)
    }

    pub fn with_shape(fock: &Fock, shape: Shape, form: &Form) -> Result<Self, Error> {
        let (cut, modes) = (shape.cut, fock.modes.len());
        if cut > modes || cut.max(modes - cut) > MOST_STATES as usize {
            return Err(Error::Request(format!("{modes} states cannot be cut at {cut}")));
        }
        Self::from_graphs(fock, shape, form, [Graph::new(fock, 0..cut)?, Graph::new(fock, cut..modes)?])
    }

    fn from_graphs(fock: &Fock, shape: Shape, form: &Form, runs: [Graph; 2]) -> Result<Self, Error> {
        let graphs = shape.ordered(runs);
        let mirrors = graphs.each_ref().map(|graph| Mirror::new(fock, graph.modes.clone()));
        if form.folded && (fock.total.two_m != 0 || mirrors[ROWS].is_none()) {
            return Err(Error::Request("this basis cannot be folded".to_owned()));
        }
        let runs = graphs.each_ref().map(|graph| graph.modes.clone());
        let exchanges = exchange::exchanges(fock, runs).filter(|_| form.folded && form.may_exchange);
        let is_kept =
            |classes: &[usize; 2]| !form.folded || graphs[ROWS].label(classes[ROWS]).conserved.two_m >= 0;
        let (mut sectors, mut dimension) = (vec![], 0);
        for classes in fock.sectors(&graphs[ROWS], &graphs[COLUMNS]).filter(is_kept) {
            let shape = [ROWS, COLUMNS].map(|side| graphs[side].len(classes[side]));
            sectors.push(Sector { classes, shape, offset: dimension });
            dimension += shape[ROWS] * shape[COLUMNS];
            if sectors.len() > MOST_SECTORS {
                let reason = format!("the truncation splits the basis into more than {MOST_SECTORS} sectors");
                return Err(Error::Request(format!("{reason}: use fewer or tighter bounds")));
            }
        }
        let by_classes = sectors.iter().enumerate().map(|(index, sector)| (sector.classes, index)).collect();
        let mut basis = Self {
            fock: fock.clone(),
            shape,
            form: form.clone(),
            graphs,
            mirrors,
            exchanges,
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

    /// One of the same ranks that is not folded.
    pub fn unfolded(&self, fock: &Fock, shape: Shape) -> Result<Self, Error> {
        Self::with_shape(fock, shape, &Form { folded: false, ..self.form.clone() })
    }

    /// The modes of a side that count holes.
    pub fn holes(&self, side: usize) -> Determinant {
        let modes = self.fock.modes[self.graphs[side].modes.clone()].iter().enumerate();
        modes.map(|(bit, mode)| Determinant::from(mode.hole) << bit).sum()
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

fn used_determinants(fock: &Fock, graphs: &[Graph; 2]) -> [u128; 2] {
    [0, 1].map(|side| {
        let classes = distinct(fock.sectors(&graphs[0], &graphs[1]).map(|classes| classes[side]));
        classes.into_iter().map(|class| graphs[side].count(class)).sum()
    })
}

/// The first mode of the second run. Tables grow with the determinants of the larger run, so where
/// one species has nearly all of them, some of its modes join the other's.
fn choose_cut(fock: &Fock) -> Result<usize, Error> {
    let boundary = fock.modes_of(Species::Neutron).start;
    let counts = used_determinants(fock, &fock.species_graphs()?);
    let large = if counts[0] > counts[1] { Species::Proton } else { Species::Neutron };
    let few = counts[1 - large.index()];
    if counts[large.index()] <= LOPSIDED.saturating_mul(few) {
        return Ok(boundary);
    }
    let (states, particles) = (fock.modes_of(large).len(), fock.total.particles[large.index()] as usize);
    // Determinants of at most `particles` in so many modes: Σₖ C(modes, k).
    let determinants = |modes: usize| {
        let binomials = (0..particles.min(modes)).scan(1.0, |binomial, k| {
            *binomial *= (modes - k) as f64 / (k + 1) as f64;
            Some(*binomial)
        });
        1.0 + binomials.sum::<f64>()
    };
    let larger_run = |moved: usize| (few as f64 * determinants(moved)).max(determinants(states - moved));
    let room = MOST_STATES as usize - (fock.modes.len() - states);
    let cut = |moved: usize| if large == Species::Neutron { boundary + moved } else { boundary - moved };
    if !fock.is_truncated() {
        return Ok(cut((0..=states.min(room))
            .min_by(|&a, &b| larger_run(a).total_cmp(&larger_run(b)))
            .unwrap_or(0)));
    }

    // Bounds can keep most modes full or empty, so the runs are counted. One grows as the other shrinks.
    let counts_at = |moved| -> Result<_, Error> {
        let graphs =
            [Graph::counts(fock, 0..cut(moved))?, Graph::counts(fock, cut(moved)..fock.modes.len())?];
        Ok(used_determinants(fock, &graphs))
    };
    let (mut fewest, mut most) = (0, states.min(room));
    while fewest < most {
        let middle = fewest.midpoint(most) + 1;
        let counts = counts_at(middle)?;
        (fewest, most) = if counts[1 - large.index()] <= counts[large.index()] {
            (middle, most)
        } else {
            (fewest, middle - 1)
        };
    }
    Ok(cut(fewest))
}
