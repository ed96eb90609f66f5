//! The single-particle modes of a problem, and the rule for which determinants are in its basis.
//!
//! A species more than half full is described by its holes, so that no product ever removes more
//! pairs than it must. "Quasiparticle" means a nucleon of the one kind of species or a hole of the other.

use super::determinant::BIT_MODES;
use super::graph::Graph;
use super::label::{Conserved, Label};
use crate::{Error, ModelSpace, Parity, Species};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// Counting tries each pair of classes, and takes a few seconds for so many.
const MOST_PAIRS: usize = 1 << 26;

/// A bound on the sum over nucleons of a weight per orbit. Both ends are included.
#[derive(Clone, Debug)]
pub(crate) struct Bound {
    pub weights: Vec<i16>,
    pub range: [i32; 2],
}

/// One single-particle state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mode {
    pub species: Species,
    pub orbit: usize,
    pub quanta: u32,
    pub two_j: i32,
    pub two_m: i32,
    pub hole: bool,
    /// What a quasiparticle in it adds.
    pub label: Label,
}

impl Mode {
    /// Whether its orbit has a bit in this mask.
    pub(super) fn is_among(&self, orbits: u128) -> bool {
        orbits.unbounded_shr(self.orbit as u32) & 1 == 1
    }
}

#[derive(Clone, Debug, PartialEq)]
struct Limit {
    /// The allowed sum over quasiparticles.
    range: [i32; 2],
    /// Per species and number of quasiparticles, the least and the most that they can add.
    reach: [Vec<[i32; 2]>; 2],
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct BasisSpec {
    /// Protons, then neutrons. This order fixes the sign of every determinant.
    pub modes: Vec<Mode>,
    /// The label of every basis state.
    pub total: Conserved,
    limits: Vec<Limit>,
}

impl BasisSpec {
    pub fn new(space: &ModelSpace, valence: [u32; 2], two_m: i32, parity: Parity, bounds: &[Bound]) -> Self {
        let holes = Species::BOTH.map(|species| {
            let states = space.states(species);
            2 * valence[species.index()] > states && states as usize <= BIT_MODES
        });
        let mut modes = vec![];
        for (index, orbit) in space.orbits().iter().enumerate() {
            let species = orbit.species;
            let hole = holes[orbit.species.index()];
            let sign = if hole { -1 } else { 1 };
            let sums = std::array::from_fn(|i| bounds.get(i).map_or(0, |bound| sign * bound.weights[index]));
            modes.extend(orbit.projections().map(|two_m| {
                let particles = Species::BOTH.map(|other| i16::from(other == species));
                let conserved = Conserved { particles, two_m: sign * two_m as i16, odd: orbit.l % 2 == 1 };
                Mode {
                    species,
                    orbit: index,
                    quanta: orbit.quanta(),
                    two_j: orbit.two_j as i32,
                    two_m,
                    hole,
                    label: Label { conserved, sums },
                }
            }));
        }

        let particles = Species::BOTH.map(|species| {
            let nucleons = valence[species.index()];
            (if holes[species.index()] { space.states(species) - nucleons } else { nucleons }) as i16
        });
        let total = Conserved { particles, two_m: two_m as i16, odd: parity == Parity::Negative };
        let limits =
            bounds.iter().enumerate().map(|(index, bound)| Limit::new(&modes, index, bound)).collect();
        Self { modes, total, limits }.ordered(0)
    }

    /// With its modes in the order for a cut, where the `moved` orbits lie next to the other species.
    pub fn ordered(&self, moved: u128) -> Self {
        // The lowest oscillator shells of the two species meet in the middle, so that a cut can keep them together.
        // With equal m side by side in the low bits, neighbouring spectators reach neighbouring determinants.
        // Where some modes must be listed, though, those are the highest of either species.
        let is_all_bits = self.is_all_bits();
        let place = |mode: &Mode| {
            let outwards = if mode.species == Species::Proton && is_all_bits { -1 } else { 1 };
            let stays = i32::from(!mode.is_among(moved));
            (
                mode.species,
                outwards * stays,
                outwards * mode.quanta as i32,
                mode.two_m.abs(),
                mode.two_m,
                mode.orbit,
            )
        };
        let mut ordered = self.clone();
        ordered.modes.sort_by_cached_key(place);
        ordered
    }

    /// Whether the modes of each species fit the bits of a determinant.
    pub fn is_all_bits(&self) -> bool {
        Species::BOTH.iter().all(|&species| self.modes_of(species).len() <= BIT_MODES)
    }

    /// False if the bounds leave no room for a quasiparticle in it.
    pub fn can_occupy(&self, mode: usize) -> bool {
        self.can_complete(&self.modes[mode].label)
    }

    pub fn parity(&self) -> Parity {
        if self.total.odd { Parity::Negative } else { Parity::Positive }
    }

    /// The same problem at another M.
    pub fn at_two_m(&self, two_m: i32) -> Self {
        Self { total: Conserved { two_m: two_m as i16, ..self.total }, ..self.clone() }
    }

    /// One that holds all that its states become when a nucleon goes to the first mode of any of these moves, from the
    /// second. All moves change M and parity alike. Nothing if there are none.
    pub fn after_moves(&self, moves: &[[usize; 2]]) -> Option<Self> {
        let change = |&[to, from]: &[usize; 2]| {
            let change = self.modes[to].label + -self.modes[from].label;
            if self.modes[to].hole { -change } else { change }
        };
        let mut after = Self { total: self.total + change(moves.first()?).conserved, ..self.clone() };
        for (index, limit) in after.limits.iter_mut().enumerate() {
            let changes = moves.iter().map(|modes| i32::from(change(modes).sums[index]));
            limit.range = [limit.range[0] + changes.clone().min()?, limit.range[1] + changes.max()?];
        }
        Some(after)
    }

    pub fn is_truncated(&self) -> bool {
        !self.limits.is_empty()
    }

    /// The basis states in which one mode holds no quasiparticle.
    pub fn with_empty_mode(&self, mode: usize) -> Self {
        let mut fewer = self.clone();
        fewer.modes.remove(mode);
        fewer
    }

    /// The number of each mode, by its orbit and 2m.
    pub fn numbers(&self) -> FxHashMap<(usize, i32), usize> {
        self.modes.iter().enumerate().map(|(number, mode)| ((mode.orbit, mode.two_m), number)).collect()
    }

    pub fn modes_of(&self, species: Species) -> Range<usize> {
        let protons = self.modes.partition_point(|mode| mode.species == Species::Proton);
        if species == Species::Proton { 0..protons } else { protons..self.modes.len() }
    }

    /// False if no more quasiparticles can bring this label within the bounds; exact for a full one.
    pub fn can_complete(&self, label: &Label) -> bool {
        let missing = (self.total - label.conserved).particles;
        missing.iter().all(|&count| count >= 0)
            && self.limits.iter().zip(label.sums).all(|(limit, sum)| {
                let reach = |species: usize| limit.reach[species].get(missing[species] as usize);
                let [Some(protons), Some(neutrons)] = [0, 1].map(reach) else { return false };
                let [least, most] = [0, 1].map(|end| i32::from(sum) + protons[end] + neutrons[end]);
                least <= limit.range[1] && most >= limit.range[0]
            })
    }

    /// Every pair of classes, one from each graph, whose determinants together are basis states.
    pub fn sectors<'a>(
        &'a self,
        first: &'a Graph,
        second: &'a Graph,
    ) -> impl Iterator<Item = [usize; 2]> + 'a {
        first.classes().flat_map(move |left| {
            let label = first.label(left);
            let partners = second.with_conserved(self.total - label.conserved);
            partners
                .filter(move |&right| self.can_complete(&(label + second.label(right))))
                .map(move |right| [left, right])
        })
    }

    /// The classes of each species, counted but not listed.
    pub fn species_graphs(&self) -> Result<[Graph; 2], Error> {
        Ok([
            Graph::counts(self, self.modes_of(Species::Proton))?,
            Graph::counts(self, self.modes_of(Species::Neutron))?,
        ])
    }

    /// The number of basis states.
    pub fn dimension(&self) -> Result<u128, Error> {
        let [protons, neutrons] = self.species_graphs()?;
        let partners = |class| neutrons.with_conserved(self.total - protons.label(class).conserved).count();
        if protons.classes().map(partners).sum::<usize>() > MOST_PAIRS {
            let reason =
                format!("the truncation gives more than {MOST_PAIRS} pairs of proton and neutron classes");
            return Err(Error::past_limit(format!("{reason}: use fewer or tighter bounds")));
        }
        self.sectors(&protons, &neutrons)
            .try_fold(0u128, |sum, [left, right]| {
                sum.checked_add(protons.count(left).checked_mul(neutrons.count(right))?)
            })
            .filter(|&dimension| dimension <= u128::MAX / 2)
            .ok_or_else(|| Error::past_limit("the dimension is above 10³⁸, too large even to count"))
    }
}

impl Limit {
    fn new(modes: &[Mode], index: usize, bound: &Bound) -> Self {
        let filled: i32 =
            modes.iter().filter(|mode| mode.hole).map(|mode| i32::from(bound.weights[mode.orbit])).sum();
        let reach = Species::BOTH.map(|species| {
            let own = modes.iter().filter(|mode| mode.species == species);
            let mut weights: Vec<i32> = own.map(|mode| mode.label.sums[index].into()).collect();
            weights.sort_unstable();
            let ends =
                |count: usize| [weights[..count].iter().sum(), weights[weights.len() - count..].iter().sum()];
            (0..=weights.len()).map(ends).collect()
        });
        Self { range: bound.range.map(|end| end - filled), reach }
    }
}
