//! A user's operator of one and two bodies, of any rank.

use super::{Cuts, Interaction, ScalarOperator, usable};
use crate::model::angular::{hats, phase};
use crate::model::cluster::{Cluster, Move, changes_parity, protons_gained, ranks};
use crate::{Error, ModelSpace, Orbit, Result};
use std::collections::BTreeMap;

/// An operator from a file or from lists of elements. It has one rank and parity, and may turn one or two nucleons
/// into the other kind.
#[derive(Clone, Debug, PartialEq)]
pub struct TensorOperator {
    /// Its name, space and zero-body term; and the elements of one that is given as a Hamiltonian is.
    pub(super) scalar: Interaction,
    /// Otherwise, its reduced elements.
    reduced: BTreeMap<Move, f64>,
    rank: u32,
    is_odd: bool,
    charge: u32,
}

impl From<Interaction> for TensorOperator {
    fn from(scalar: Interaction) -> Self {
        Self { scalar, reduced: BTreeMap::new(), rank: 0, is_odd: false, charge: 0 }
    }
}

/// Collects reduced elements, and learns from them what kind of operator they make.
pub(super) struct Listing {
    frame: Interaction,
    elements: BTreeMap<Move, f64>,
    /// The lowest and the highest rank that all so far allow.
    ranks: [u32; 2],
    /// Whether they change the parity, and by how many protons the charge.
    kind: Option<(bool, u32)>,
}

impl Listing {
    pub fn new(frame: Interaction, rank: Option<u32>) -> Self {
        Self {
            frame,
            elements: BTreeMap::new(),
            ranks: rank.map_or([0, u32::MAX], |rank| [rank; 2]),
            kind: None,
        }
    }

    pub fn orbits(&self) -> &[Orbit] {
        self.frame.space.orbits()
    }

    pub fn add_one_body(&mut self, orbits: [usize; 2], value: f64) -> Result<()> {
        self.check(&orbits)?;
        self.add(orbits.map(Cluster::One), value)
    }

    pub fn add_two_body(
        &mut self,
        indices @ [a, b, c, d]: [usize; 4],
        spins: [u32; 2],
        value: f64,
    ) -> Result<()> {
        self.check(&indices)?;
        match [Cluster::pair(self.orbits(), [a, b], spins[0]), Cluster::pair(self.orbits(), [c, d], spins[1])]
        {
            [Some((filled, first)), Some((emptied, second))] => {
                self.add([filled, emptied], first * second * value)
            }
            _ if value == 0.0 => Ok(()),
            _ => Err(Error::invalid(
                "elements",
                "the element breaks angular momentum: a pair cannot couple to its J",
            )),
        }
    }

    fn check(&self, orbits: &[usize]) -> Result<()> {
        let count = self.orbits().len();
        match orbits.iter().all(|&orbit| orbit < count) {
            true => Ok(()),
            false => Err(Error::invalid("elements", format!("unknown orbit: the space has {count}"))),
        }
    }

    fn add(&mut self, ends: Move, value: f64) -> Result<()> {
        let refuse = |reason: String| Err(Error::invalid("elements", reason));
        if let Some(old) = self.elements.insert(ends, usable(value)?).filter(|old| (old - value).abs() > 1e-9)
        {
            return refuse(format!(
                "the element is given twice with different values: {value} and {old}, with the orbits in order"
            ));
        }
        if value == 0.0 {
            return Ok(());
        }
        let [lowest, highest] = ranks(self.orbits(), ends);
        if lowest > self.ranks[1] || highest < self.ranks[0] {
            let [own, others] = [[lowest, highest], self.ranks].map(span);
            return refuse(format!(
                "the element has the wrong rank: it needs {own}, but the operator has {others}"
            ));
        }
        self.ranks = [lowest.max(self.ranks[0]), highest.min(self.ranks[1])];
        let own = (changes_parity(self.orbits(), ends), protons_gained(self.orbits(), ends).unsigned_abs());
        match *self.kind.get_or_insert(own) {
            (is_odd, _) if is_odd != own.0 => {
                refuse("the element has another parity than those before it".to_owned())
            }
            (_, charge) if charge != own.1 => refuse(format!(
                "the element changes the charge by {}, and those before it by {charge}",
                own.1
            )),
            _ => Ok(()),
        }
    }

    /// An element that is not listed follows from its transpose: ⟨b‖O‖a⟩ = ±(−1)^(J_a − J_b) ⟨a‖O‖b⟩. The sign is that of
    /// a Hermitian operator, unless the elements that are listed both ways have the other.
    pub fn finish(self) -> Result<TensorOperator> {
        let Self { frame, mut elements, ranks, kind } = self;
        let (is_odd, charge) =
            kind.ok_or_else(|| Error::invalid("elements", "the operator has no elements"))?;
        if ranks[0] != ranks[1] {
            return Err(Error::invalid(
                "rank",
                format!("the elements allow any rank from {}: state it (--rank)", span(ranks)),
            ));
        }
        let orbits = frame.space.orbits();
        let transposed = Vec::from_iter(
            elements
                .iter()
                .map(|(&[a, b], value)| ([b, a], phase(a.two_j(orbits) - b.two_j(orbits)) * value)),
        );
        let agreement: f64 =
            transposed.iter().filter_map(|(ends, value)| Some(elements.get(ends)? * value)).sum();
        for (ends, value) in transposed {
            elements.entry(ends).or_insert(if agreement < 0.0 { -value } else { value });
        }
        elements.retain(|_, value| *value != 0.0);
        Ok(TensorOperator { scalar: frame, reduced: elements, rank: ranks[0], is_odd, charge })
    }
}

fn span([lowest, highest]: [u32; 2]) -> String {
    if lowest == highest { lowest.to_string() } else { format!("{lowest} to {highest}") }
}

impl ScalarOperator {
    /// Its reduced elements, in both orders.
    pub(crate) fn reduced(&self, orbits: &[Orbit]) -> BTreeMap<Move, f64> {
        let one_body = self.one_body.iter().map(|(ends, &value)| (ends.map(Cluster::One), value));
        let two_body = self
            .two_body
            .iter()
            .map(|(([a, b, c, d], j), value)| ([Cluster::Two([a, b], j), Cluster::Two([c, d], j)], value));
        let both = |([a, b], value): (Move, f64)| {
            [[a, b], [b, a]].map(|ends| (ends, hats(&[a.two_j(orbits)]) * value))
        };
        one_body.chain(two_body).filter(|(_, value)| *value != 0.0).flat_map(both).collect()
    }
}

impl TensorOperator {
    /// From the reduced elements ⟨a‖O‖b⟩ and ⟨ab J‖O‖cd J′⟩, between normalised pairs. Orbits count from 0. An element
    /// that is not listed is the Hermitian partner of its transpose, or else 0.
    pub fn from_reduced(
        name: &str,
        space: &ModelSpace,
        rank: u32,
        one_body: &[([usize; 2], f64)],
        two_body: &[([usize; 4], [u32; 2], f64)],
    ) -> Result<Self> {
        let mut listing = Listing::new(Interaction::new(name, space.clone()), Some(rank));
        let in_row = |kind: &'static str, row: usize| {
            move |error| Error::invalid("elements", format!("{kind} row {row}: {error}"))
        };
        for (row, &(orbits, value)) in one_body.iter().enumerate() {
            listing.add_one_body(orbits, value).map_err(in_row("one-body", row))?;
        }
        for (row, &(orbits, spins, value)) in two_body.iter().enumerate() {
            listing.add_two_body(orbits, spins, value).map_err(in_row("two-body", row))?;
        }
        listing.finish()
    }

    /// That of its file.
    pub fn name(&self) -> &str {
        self.scalar.name()
    }

    /// Its angular momentum.
    pub fn rank(&self) -> u32 {
        self.rank
    }

    /// Whether it joins states of opposite parity.
    pub fn changes_parity(&self) -> bool {
        self.is_odd
    }

    /// How many neutrons it turns into protons, or the reverse.
    pub fn charge_change(&self) -> u32 {
        self.charge
    }

    /// The constant term of a scalar operator.
    pub fn zero_body(&self) -> f64 {
        if (self.rank, self.is_odd, self.charge) == (0, false, 0) { self.scalar.zero_body() } else { 0.0 }
    }

    /// The place of each of its orbits in the space of a result, which has them in any order.
    fn places_in(&self, space: &ModelSpace) -> Result<Vec<usize>> {
        let own = &self.scalar.space;
        // In place of the core, imsrg++ gives a tensor's file the nucleus that it was made for.
        let has_core = !self.reduced.is_empty() || own.has_core_of(space);
        let places: Option<Vec<usize>> = own.places_in(space).into_iter().collect();
        places.filter(|places| has_core && places.len() == space.orbits().len()).ok_or_else(|| {
            Error::mismatch(format!(
                "{} is in another model space than the result: it has {}, not {}",
                self.name(),
                own.describe(),
                space.describe()
            ))
        })
    }

    /// Refuses states that need elements which its file lacks.
    pub(crate) fn check_pair_cut(&self, cuts: Cuts) -> Result<()> {
        if let Some(cut) = self.scalar.pair_cut().filter(|_| !self.scalar.has_pairs_of(cuts)) {
            let reason = format!("{} has pairs of up to {cut} quanta, and the states have more", self.name());
            return Err(Error::mismatch(reason));
        }
        Ok(())
    }

    /// The elements within some cuts of one that is given as a Hamiltonian is, in a no-core space. There the
    /// pairs are too many for their densities.
    pub(crate) fn scalar_in(
        &self,
        space: &ModelSpace,
        mass: u32,
        cuts: Cuts,
    ) -> Result<Option<ScalarOperator>> {
        if !self.reduced.is_empty() || !space.is_no_core() {
            return Ok(None);
        }
        let places = Vec::from_iter(self.places_in(space)?.into_iter().map(Some));
        self.check_pair_cut(cuts)?;
        self.scalar.at_mass(mass, cuts)?.renumbered(space, &places).map(Some)
    }

    /// Its reduced elements at a mass number, in the space of a result.
    pub(crate) fn elements_in(&self, space: &ModelSpace, mass: u32) -> Result<Vec<(Move, f64)>> {
        let own = &self.scalar.space;
        let places = self.places_in(space)?;
        let moved = |cluster: Cluster| match cluster {
            Cluster::One(orbit) => Some((Cluster::One(places[orbit]), 1.0)),
            Cluster::Two(orbits, j) => Cluster::pair(space.orbits(), orbits.map(|orbit| places[orbit]), j),
            Cluster::Empty => None,
        };
        let all = self
            .scalar
            .at_mass(mass, Cuts::NONE)?
            .reduced(own.orbits())
            .into_iter()
            .chain(self.reduced.clone());
        let element = |([filled, emptied], value): (Move, f64)| {
            let [(filled, first), (emptied, second)] = [moved(filled)?, moved(emptied)?];
            Some(([filled, emptied], first * second * value))
        };
        Ok(all.filter_map(element).collect())
    }
}
