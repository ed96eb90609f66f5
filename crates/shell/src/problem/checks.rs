//! From settings to a problem, or to the reason why no state satisfies them.

use super::{Block, OperatorParameters, Parameter, Problem, ProblemBuilder, Settings};
use crate::basis::{BasisSpec, Bound, MOST_BOUNDS};
use crate::model::interaction::{Cuts, lowest_quanta};
use crate::{Doubled, Error, Interaction, Parity, Result, Species};
use std::ops::RangeInclusive;
use std::sync::OnceLock;

impl ProblemBuilder {
    /// Checks the settings and counts the basis states, without building them.
    pub fn build(mut self) -> Result<Problem> {
        self.check_parameters()?;
        self.apply_nmax()?;
        let valence = self.valences()?;
        let two_m = self.checked_two_m(valence)?;
        let space = self.interaction.space();
        let bounds = self.bounds()?;
        let mut blocks = vec![];
        for parity in [Parity::Positive, Parity::Negative] {
            let spec = BasisSpec::new(space, valence, two_m, parity, &bounds);
            let dimension = spec.dimension()?;
            let states =
                dimension - self.settings.two_j.map_or(Ok(0), |_| spec.at_two_m(two_m + 2).dimension())?;
            if states > 0 {
                blocks.push(Block { parity, dimension, states, spec, can_move: false });
            }
        }

        let within = if bounds.is_empty() { "in this space" } else { "within this truncation" };
        let nothing =
            format!("{} has no states with {} = {} {within}", self.nucleus, self.letter(), Doubled(two_m));
        if blocks.is_empty() {
            return Err(Error::no_states(nothing));
        }
        blocks.retain(|block| self.settings.parity.is_none_or(|parity| parity == block.parity));
        if let (Some(parity), []) = (self.settings.parity, &blocks[..]) {
            return Err(Error::no_states(format!("impossible parity: {nothing} that have parity {parity}")));
        }
        let cuts = self.cuts(&blocks)?;
        for block in &mut blocks {
            block.can_move = block.centre_of_mass_can_move(space, cuts);
        }
        let Self { nucleus, interaction, settings, .. } = self;
        let can_move = blocks.iter().any(|block| block.can_move);
        let lawson = Parameter::beta_cm(can_move, &settings.given, &settings.stored);
        let empty = Interaction::new("", interaction.space().clone());
        let mut problem = Problem {
            nucleus,
            operators: OperatorParameters::usual(&empty, nucleus.mass()),
            interaction: empty,
            lawson,
            valence,
            two_m,
            settings,
            cuts,
            elements: OnceLock::new(),
            centre_of_mass: OnceLock::new(),
            blocks,
        };
        problem.replace_interaction(interaction).map(|()| problem)
    }

    fn check_parameters(&self) -> Result<()> {
        let Settings { given, stored, two_j, two_m, .. } = self.settings;
        if two_j.zip(two_m).is_some_and(|(two_j, two_m)| i64::from(two_j) != i64::from(two_m)) {
            let fault = "keeping one J sets M = J, so a different M cannot be given too";
            return Err(Error::invalid("m", fault));
        }
        given.check().and(stored.check())
    }

    fn letter(&self) -> char {
        if self.settings.two_j.is_some() { 'J' } else { 'M' }
    }

    pub(super) fn valences(&self) -> Result<[u32; 2]> {
        Ok([self.valence(Species::Proton)?, self.valence(Species::Neutron)?])
    }

    /// The least Σ (2n + l) that the Pauli principle allows.
    pub(super) fn lowest_quanta(&self) -> Result<i32> {
        Ok(lowest_quanta(self.interaction.space(), self.valences()?) as i32)
    }

    /// That of the states with so many quanta above the lowest.
    pub(super) fn parity_with(&self, excitations: u32) -> Result<Parity> {
        let is_odd = (self.lowest_quanta()? as u32 ^ excitations) % 2 == 1;
        Ok(if is_odd { Parity::Negative } else { Parity::Positive })
    }

    fn cuts(&self, blocks: &[Block]) -> Result<Cuts> {
        let Some(excitations) = &self.settings.excitations else { return Ok(Cuts::NONE) };
        let mut most = *excitations.end();
        let parity = self.parity_with(most)?;
        if blocks.iter().all(|block| block.parity != parity) {
            most = most.saturating_sub(1);
        }
        Ok(Cuts::of_basis(self.interaction.space(), self.valences()?, most))
    }

    fn valence(&self, species: Species) -> Result<u32> {
        let space = self.interaction.space();
        let count = self.nucleus.count(species);
        let core = space.core(species);
        let states = space.states(species);
        count.checked_sub(core).filter(|&valence| valence <= states).ok_or_else(|| Error::DoesNotFit {
            nucleus: self.nucleus.to_string(),
            reason: format!(
                "it has {count} {species}s, and {} holds from {core} (the core) to {}",
                self.interaction.name(),
                core.saturating_add(states)
            ),
        })
    }

    fn checked_two_m(&self, valence: [u32; 2]) -> Result<i32> {
        let nucleons = valence[0] + valence[1];
        let two_m = self
            .settings
            .two_j
            .map(|two_j| two_j.min(1 << 30) as i32)
            .or(self.settings.two_m)
            .unwrap_or(nucleons as i32 % 2);
        let highest = -self.interaction.space().least_sum(valence, |_, two_m| two_m);
        let reason = if two_m.unsigned_abs() % 2 != nucleons % 2 {
            format!(
                "its {nucleons} valence nucleons give {} value",
                ["a whole", "a half-integer"][nucleons as usize % 2]
            )
        } else if two_m.unsigned_abs() > highest.unsigned_abs() {
            format!("the highest in this space is {}", Doubled(highest))
        } else {
            return Ok(two_m);
        };
        Err(Error::invalid(
            "m",
            format!("{} = {} is impossible for {}: {reason}", self.letter(), Doubled(two_m), self.nucleus),
        ))
    }

    fn bounds(&self) -> Result<Vec<Bound>> {
        let orbits = self.interaction.space().orbits();
        if self.settings.occupations.len() >= MOST_BOUNDS {
            return Err(Error::past_limit(format!(
                "at most {} occupation bounds can be combined",
                MOST_BOUNDS - 1
            )));
        }
        let shifted = |range: &RangeInclusive<u32>, by: i32| match range.is_empty() {
            true => {
                Err(Error::invalid("occupy", format!("the bound {}:{} is empty", range.start(), range.end())))
            }
            false => Ok([*range.start(), *range.end()].map(|end| end.min(1 << 20) as i32 + by)),
        };
        let mut bounds = vec![];
        if let Some(range) = &self.settings.excitations {
            bounds.push(Bound {
                weights: orbits.iter().map(|orbit| orbit.quanta() as i16).collect(),
                range: shifted(range, self.lowest_quanta()?)?,
            });
        }
        for (members, range) in &self.settings.occupations {
            if members.iter().any(|&member| member >= orbits.len()) {
                return Err(Error::invalid(
                    "occupy",
                    format!("an occupation bound names an unknown orbit: the space has {}", orbits.len()),
                ));
            }
            let weights = (0..orbits.len()).map(|orbit| members.contains(&orbit).into()).collect();
            bounds.push(Bound { weights, range: shifted(range, 0)? });
        }
        Ok(bounds)
    }
}
