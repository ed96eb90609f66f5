//! One validated problem: a nucleus, an interaction and the basis states that count.

use crate::basis::{Bound, Fock, MOST_BOUNDS};
use crate::interaction::Elements;
use crate::{Doubled, Error, Interaction, Nucleus, Parity, Species};
use std::ops::RangeInclusive;

/// Collects the settings of a [`Problem`].
#[derive(Clone, Debug)]
pub struct ProblemBuilder {
    nucleus: Nucleus,
    interaction: Interaction,
    parity: Option<Parity>,
    two_m: Option<i32>,
    excitations: Option<RangeInclusive<u32>>,
    occupations: Vec<(Vec<usize>, RangeInclusive<u32>)>,
}

/// A nucleus in the space of an interaction, with at least one basis state.
#[derive(Clone, Debug)]
pub struct Problem {
    nucleus: Nucleus,
    interaction: Interaction,
    valence: [u32; 2],
    two_m: i32,
    pub(crate) elements: Elements,
    pub(crate) blocks: Vec<Block>,
}

/// The basis states of one parity.
#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub parity: Parity,
    pub dimension: u128,
    pub fock: Fock,
}

impl Problem {
    /// Starts from every state of the lowest M, of either parity.
    pub fn builder(nucleus: Nucleus, interaction: Interaction) -> ProblemBuilder {
        ProblemBuilder {
            nucleus,
            interaction,
            parity: None,
            two_m: None,
            excitations: None,
            occupations: vec![],
        }
    }

    /// The nucleus.
    pub fn nucleus(&self) -> Nucleus {
        self.nucleus
    }

    /// The interaction.
    pub fn interaction(&self) -> &Interaction {
        &self.interaction
    }

    /// Protons or neutrons outside the core.
    pub fn valence(&self, species: Species) -> u32 {
        self.valence[species.index()]
    }

    /// Twice the projection of angular momentum.
    pub fn two_m(&self) -> i32 {
        self.two_m
    }

    /// The number of basis states, summed over the parities.
    pub fn dimension(&self) -> u128 {
        self.blocks.iter().map(|block| block.dimension).sum()
    }

    /// Each parity that has states, and how many.
    pub fn dimensions(&self) -> impl Iterator<Item = (Parity, u128)> {
        self.blocks.iter().map(|block| (block.parity, block.dimension))
    }
}

impl ProblemBuilder {
    /// Keeps one parity.
    pub fn parity(mut self, parity: Parity) -> Self {
        self.parity = Some(parity);
        self
    }

    /// Twice the projection M. Only states with J ≥ |M| remain.
    pub fn two_m(mut self, two_m: i32) -> Self {
        self.two_m = Some(two_m);
        self
    }

    /// Bounds the oscillator quanta Σ (2n + l), counted from the lowest that the Pauli principle allows.
    pub fn excitations(mut self, quanta: RangeInclusive<u32>) -> Self {
        self.excitations = Some(quanta);
        self
    }

    /// Bounds the number of nucleons in some orbits, which are numbered from 0. All bounds apply together.
    pub fn occupy(mut self, orbits: &[usize], nucleons: RangeInclusive<u32>) -> Self {
        self.occupations.push((orbits.to_vec(), nucleons));
        self
    }

    /// Checks the settings and counts the basis states, without building them.
    pub fn build(self) -> Result<Problem, Error> {
        let valence = [self.valence(Species::Proton)?, self.valence(Species::Neutron)?];
        let two_m = self.checked_two_m(valence)?;
        let bounds = self.bounds(valence)?;
        let mut blocks = vec![];
        for parity in [Parity::Positive, Parity::Negative] {
            let fock = Fock::new(self.interaction.space(), valence, two_m, parity, &bounds);
            let dimension = fock.dimension()?;
            if dimension > 0 {
                blocks.push(Block { parity, dimension, fock });
            }
        }

        let within = if bounds.is_empty() { "in this space" } else { "within this truncation" };
        let nothing = format!("{} has no states with M = {} {within}", self.nucleus, Doubled(two_m));
        if blocks.is_empty() {
            return Err(Error::Request(nothing));
        }
        blocks.retain(|block| self.parity.is_none_or(|parity| parity == block.parity));
        if let (Some(parity), []) = (self.parity, &blocks[..]) {
            return Err(Error::Request(format!("impossible parity: {nothing} that have parity {parity}")));
        }
        let elements = self.interaction.at_mass(self.nucleus.mass())?;
        Ok(Problem { nucleus: self.nucleus, interaction: self.interaction, valence, two_m, elements, blocks })
    }

    fn valence(&self, species: Species) -> Result<u32, Error> {
        let (space, count) = (self.interaction.space(), self.nucleus.count(species));
        let (core, states) = (space.core(species), space.states(species));
        count.checked_sub(core).filter(|&valence| valence <= states).ok_or_else(|| Error::DoesNotFit {
            nucleus: self.nucleus,
            reason: format!(
                "it has {count} {species}s, and {} holds from {core} (the core) to {}",
                self.interaction.name(),
                core.saturating_add(states)
            ),
        })
    }

    /// Σ over the valence nucleons of a single-particle quantity, filling from its lowest values.
    fn lowest_sum(&self, valence: [u32; 2], value: impl Fn(crate::Orbit, i32) -> i32) -> i32 {
        let of_species = |species: Species| {
            let orbits = self.interaction.space().orbits().iter().filter(|orbit| orbit.species == species);
            let states = orbits.flat_map(|&orbit| orbit.projections().map(move |two_m| (orbit, two_m)));
            let mut values: Vec<i32> = states.map(|(orbit, two_m)| value(orbit, two_m)).collect();
            values.sort_unstable();
            values[..valence[species.index()] as usize].iter().sum::<i32>()
        };
        Species::BOTH.map(of_species).iter().sum()
    }

    fn checked_two_m(&self, valence: [u32; 2]) -> Result<i32, Error> {
        let nucleons = valence[0] + valence[1];
        let two_m = self.two_m.unwrap_or(nucleons as i32 % 2);
        let highest = -self.lowest_sum(valence, |_, two_m| two_m);
        let reason = if two_m.unsigned_abs() % 2 != nucleons % 2 {
            format!(
                "its {nucleons} valence nucleons give {} M",
                ["a whole", "a half-integer"][nucleons as usize % 2]
            )
        } else if two_m.unsigned_abs() > highest.unsigned_abs() {
            format!("the highest in this space is {}", Doubled(highest))
        } else {
            return Ok(two_m);
        };
        Err(Error::Request(format!("M = {} is impossible for {}: {reason}", Doubled(two_m), self.nucleus)))
    }

    fn bounds(&self, valence: [u32; 2]) -> Result<Vec<Bound>, Error> {
        let orbits = self.interaction.space().orbits();
        if self.occupations.len() >= MOST_BOUNDS {
            return Err(Error::Request(format!(
                "at most {} occupation bounds can be combined",
                MOST_BOUNDS - 1
            )));
        }
        let shifted = |range: &RangeInclusive<u32>, by: i32| match range.is_empty() {
            true => Err(Error::Request(format!("the bound {}:{} is empty", range.start(), range.end()))),
            false => Ok([*range.start(), *range.end()].map(|end| end.min(1 << 20) as i32 + by)),
        };
        let mut bounds = vec![];
        if let Some(range) = &self.excitations {
            let lowest = self.lowest_sum(valence, |orbit, _| orbit.quanta() as i32);
            bounds.push(Bound {
                weights: orbits.iter().map(|orbit| orbit.quanta() as i16).collect(),
                range: shifted(range, lowest)?,
            });
        }
        for (members, range) in &self.occupations {
            if members.iter().any(|&member| member >= orbits.len()) {
                return Err(Error::Request(format!(
                    "an occupation bound names an unknown orbit: the space has {}",
                    orbits.len()
                )));
            }
            let weights = (0..orbits.len()).map(|orbit| members.contains(&orbit).into()).collect();
            bounds.push(Bound { weights, range: shifted(range, 0)? });
        }
        Ok(bounds)
    }
}
