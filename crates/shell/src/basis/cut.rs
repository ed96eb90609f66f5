//! Where the modes are cut into two sides. The cut falls between orbits, so that each side has a J of its own.

use super::{BIT_MODES, BasisSpec, Graph, Mode, distinct};
use crate::{Error, Species};
use deuteron_support::parallel;

/// When one species has this many times the determinants of the other, the cut moves into it.
const LOPSIDED: u128 = 1000;

/// Which range of modes gives the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Orientation {
    /// The one with more determinants: short rows keep a CPU's panels in cache.
    Tall,
    /// The one with fewer: long rows give a GPU's blocks more to do per row.
    Wide,
}

impl Orientation {
    /// Ranks share out the rows, and so want many.
    pub fn for_gpus(count: usize) -> Self {
        if count == 1 { Self::Wide } else { Self::Tall }
    }
}

/// Which modes make each side, and which side gives the rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Shape {
    /// The first mode of the upper side.
    pub cut: usize,
    /// A bit for each orbit that has joined the side of the other species. It sets [the order](BasisSpec::ordered).
    pub moved: u128,
    pub upper_modes_are_rows: bool,
}

impl Shape {
    /// Turns the order lower side, upper side into rows, columns; or back.
    pub fn ordered<T>(self, [a, b]: [T; 2]) -> [T; 2] {
        if self.upper_modes_are_rows { [b, a] } else { [a, b] }
    }

    /// Orbits can move only while every mode is a bit of its determinant.
    pub fn fits(self, spec: &BasisSpec) -> bool {
        let Some(upper) = spec.modes.len().checked_sub(self.cut) else { return false };
        self.moved == 0 || self.cut.max(upper) <= BIT_MODES
    }

    /// Tables grow with the determinants of the larger side. So where one species has nearly all of them, its orbits
    /// join the other's, one by one and the best first.
    pub fn balanced(spec: &BasisSpec, orientation: Orientation) -> Result<Self, Error> {
        let mut best = Sides::moving(spec, 0)?;
        let large =
            if best.determinants[0] > best.determinants[1] { Species::Proton } else { Species::Neutron };
        if spec.is_all_bits() && best.larger() > LOPSIDED.saturating_mul(best.determinants[1 - large.index()])
        {
            let orbits = distinct(spec.modes[spec.modes_of(large)].iter().map(|mode| mode.orbit));
            loop {
                let trials =
                    parallel::map(&orbits, |orbit| Sides::moving(spec, best.moved | 1 << orbit).ok());
                match trials.into_iter().flatten().min_by_key(Sides::larger) {
                    Some(better) if better.larger() < best.larger() => best = better,
                    _ => break,
                }
            }
        }
        Ok(best.shape(orientation))
    }

    /// The one whose lower side has these orbits. They are all protons' and some neutrons', or only some protons'.
    pub fn with_lower(spec: &BasisSpec, orbits: &[usize], upper_modes_are_rows: bool) -> Option<Self> {
        let is_lower = |mode: &&Mode| orbits.contains(&mode.orbit);
        let moved = spec.modes.iter().filter(|mode| is_lower(mode) != (mode.species == Species::Proton));
        let moved = moved
            .map(|mode| 1u128.checked_shl(mode.orbit as u32))
            .try_fold(0, |mask, bit| Some(mask | bit?))?;
        let cut = spec.modes.iter().filter(is_lower).count();
        let shape = Self { cut, moved, upper_modes_are_rows };
        (shape.fits(spec) && spec.ordered(moved).modes[..cut].iter().all(|mode| is_lower(&mode)))
            .then_some(shape)
    }

    /// The orbits of its lower side.
    pub fn lower_orbits(self, spec: &BasisSpec) -> Vec<usize> {
        distinct(spec.ordered(self.moved).modes[..self.cut].iter().map(|mode| mode.orbit))
    }

    /// Those whose cut falls between two oscillator shells of one species.
    pub fn between_shells(spec: &BasisSpec, orientation: Orientation) -> Vec<Self> {
        if !spec.is_all_bits() {
            return vec![];
        }
        let spec = &spec.ordered(0);
        let modes = &spec.modes;
        let is_boundary = |&cut: &usize| {
            modes[cut - 1].species == modes[cut].species && modes[cut - 1].quanta != modes[cut].quanta
        };
        let boundary = spec.modes_of(Species::Neutron).start;
        let moved = |cut: usize| {
            modes[cut.min(boundary)..cut.max(boundary)].iter().fold(0, |mask, mode| mask | 1 << mode.orbit)
        };
        let sides = (1..modes.len()).filter(is_boundary).flat_map(|cut| Sides::moving(spec, moved(cut)));
        sides.map(|sides| sides.shape(orientation)).collect()
    }
}

/// A cut, with the determinants that the basis uses on its lower and its upper side.
struct Sides {
    cut: usize,
    moved: u128,
    determinants: [u128; 2],
}

impl Sides {
    fn moving(spec: &BasisSpec, moved: u128) -> Result<Self, Error> {
        let is_lower = |mode: &&Mode| (mode.species == Species::Proton) != mode.is_among(moved);
        let cut = spec.modes.iter().filter(is_lower).count();
        let spec = &spec.ordered(moved);
        let modes = spec.modes.len();
        if !(Shape { cut, moved, upper_modes_are_rows: false }).fits(spec) {
            return Err(Error::mismatch(format!("{modes} states cannot be cut at {cut}")));
        }
        let graphs = [Graph::counts(spec, 0..cut)?, Graph::counts(spec, cut..modes)?];
        Ok(Self { cut, moved, determinants: used_determinants(spec, &graphs) })
    }

    fn larger(&self) -> u128 {
        self.determinants[0].max(self.determinants[1])
    }

    fn shape(&self, orientation: Orientation) -> Shape {
        let [lower, upper] = self.determinants;
        let upper_modes_are_rows =
            if orientation == Orientation::Tall { upper > lower } else { upper < lower };
        Shape { cut: self.cut, moved: self.moved, upper_modes_are_rows }
    }
}

fn used_determinants(spec: &BasisSpec, graphs: &[Graph; 2]) -> [u128; 2] {
    [0, 1].map(|side| {
        let classes = distinct(spec.sectors(&graphs[0], &graphs[1]).map(|classes| classes[side]));
        classes.into_iter().map(|class| graphs[side].count(class)).sum()
    })
}
