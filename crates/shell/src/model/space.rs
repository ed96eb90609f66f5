//! The valence space: a closed core and the orbits outside it.

use crate::{Error, Result};
use std::{fmt, str::FromStr};

/// Of one species. The oscillator shells up to 2n + l = 16 have 1,938.
pub(crate) const MOST_STATES: u32 = 2000;
/// Up to here the Wigner symbols keep eleven digits.
pub(super) const HIGHEST_L: u32 = 16;
const HIGHEST_N: u32 = 20;

/// Proton or neutron.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Species {
    /// A proton.
    Proton,
    /// A neutron.
    Neutron,
}

impl Species {
    /// Protons, then neutrons.
    pub const BOTH: [Self; 2] = [Self::Proton, Self::Neutron];

    pub(crate) fn index(self) -> usize {
        self as usize
    }
}

impl fmt::Display for Species {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(["proton", "neutron"][self.index()])
    }
}

/// The parity of a state. It displays as `+` or `-`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Parity {
    /// +1.
    Positive,
    /// −1.
    Negative,
}

impl Parity {
    /// +1 or −1.
    pub fn sign(self) -> i32 {
        if self == Self::Positive { 1 } else { -1 }
    }
}

impl FromStr for Parity {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.trim().to_lowercase().as_str() {
            "+" | "+1" | "1" | "p" | "positive" | "even" => Ok(Self::Positive),
            "-" | "−" | "-1" | "n" | "negative" | "odd" => Ok(Self::Negative),
            _ => Err(Error::invalid("parity", "a parity is + or -")),
        }
    }
}

impl fmt::Display for Parity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(if *self == Self::Positive { "+" } else { "-" })
    }
}

/// Twice an angular momentum, displayed as `2` or `5/2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Doubled(pub i32);

impl Doubled {
    /// Twice a J, which cannot be negative.
    pub fn spin(self) -> Result<u32> {
        u32::try_from(self.0).map_err(|_| Error::invalid("j", "J cannot be negative"))
    }
}

/// From `2`, `5/2` or `2.5`.
impl FromStr for Doubled {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (number, factor) =
            text.trim().strip_suffix("/2").map_or((text.trim(), 2.0), |halves| (halves, 1.0));
        match number.parse::<f64>().map(|value| factor * value) {
            Ok(value) if f64::from(value as i32) == value => Ok(Self(value as i32)),
            _ => Err(Error::invalid("j", "write a whole or half-integer number, like 2 or 5/2")),
        }
    }
}

impl fmt::Display for Doubled {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&if self.0 % 2 == 0 { (self.0 / 2).to_string() } else { format!("{}/2", self.0) })
    }
}

/// A spherical orbit of one species. It displays as `0f7/2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Orbit {
    /// Whose orbit it is.
    pub species: Species,
    /// Radial nodes, from 0.
    pub n: u32,
    /// Orbital angular momentum.
    pub l: u32,
    /// Twice the total angular momentum.
    pub two_j: u32,
}

impl Orbit {
    /// With its species, like `p0d5/2`.
    pub fn name(self) -> String {
        format!("{}{self}", if self.species == Species::Proton { 'p' } else { 'n' })
    }

    /// Checks that j = l ± 1/2.
    pub fn new(species: Species, n: u32, l: u32, two_j: u32) -> Result<Self> {
        if l > HIGHEST_L || n > HIGHEST_N {
            return Err(Error::past_limit(format!(
                "orbits are limited to n ≤ {HIGHEST_N} and l ≤ {HIGHEST_L}"
            )));
        }
        if two_j.abs_diff(2 * l) != 1 {
            return Err(Error::invalid("orbits", format!("an orbit with l = {l} cannot have 2j = {two_j}")));
        }
        Ok(Self { species, n, l, two_j })
    }

    /// Oscillator quanta, 2n + l.
    pub fn quanta(self) -> u32 {
        2 * self.n + self.l
    }

    /// Single-particle states, 2j + 1.
    pub fn states(self) -> u32 {
        self.two_j + 1
    }

    /// 2m from −2j to 2j.
    pub(crate) fn projections(self) -> impl Iterator<Item = i32> {
        (-(self.two_j as i32)..=self.two_j as i32).step_by(2)
    }

    /// Whether n, l and j agree, whatever the species.
    pub(crate) fn same_shape(self, other: Self) -> bool {
        (self.n, self.l, self.two_j) == (other.n, other.l, other.two_j)
    }
}

impl fmt::Display for Orbit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = "spdfghijklmnoqrtu".chars().nth(self.l as usize).unwrap_or('?');
        f.pad(&format!("{}{letter}{}/2", self.n, self.two_j))
    }
}

/// A core and its valence orbits, numbered from 0 with the protons' first.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ModelSpace {
    core: [u32; 2],
    orbits: Vec<Orbit>,
}

impl ModelSpace {
    /// A space above a core of so many protons and neutrons, with at most 2,000 states a species.
    pub fn new(core_protons: u32, core_neutrons: u32, orbits: &[Orbit]) -> Result<Self> {
        let mut space = Self { core: [core_protons, core_neutrons], orbits: vec![] };
        orbits.iter().try_for_each(|&orbit| space.push(orbit))?;
        Ok(space)
    }

    pub(crate) fn push(&mut self, orbit: Orbit) -> Result<()> {
        let species = Orbit::new(orbit.species, orbit.n, orbit.l, orbit.two_j)?.species;
        let fault = if self.orbits.contains(&orbit) {
            format!("the {species} orbit {orbit} is listed twice")
        } else if self.orbits.last().is_some_and(|last| last.species > species) {
            "proton orbits must come before neutron orbits".to_owned()
        } else if self.states(species) + orbit.states() > MOST_STATES {
            format!("the space has more than {MOST_STATES} {species} states, which is the limit")
        } else {
            self.orbits.push(orbit);
            return Ok(());
        };
        Err(Error::invalid("orbits", fault))
    }

    /// Protons or neutrons in the core.
    pub fn core(&self, species: Species) -> u32 {
        self.core[species.index()]
    }

    /// The valence orbits.
    pub fn orbits(&self) -> &[Orbit] {
        &self.orbits
    }

    pub(crate) fn orbits_of(&self, species: Species) -> Vec<Orbit> {
        self.orbits.iter().copied().filter(|orbit| orbit.species == species).collect()
    }

    /// The least Σ value(orbit, 2m) that the Pauli principle allows to so many protons and neutrons.
    pub(crate) fn least_sum(&self, nucleons: [u32; 2], value: impl Fn(Orbit, i32) -> i32) -> i32 {
        let of_species = |species: Species| {
            let modes = self
                .orbits_of(species)
                .into_iter()
                .flat_map(|orbit| orbit.projections().map(move |two_m| (orbit, two_m)));
            let mut values = Vec::from_iter(modes.map(|(orbit, two_m)| value(orbit, two_m)));
            values.sort_unstable();
            values.iter().take(nucleons[species.index()] as usize).sum::<i32>()
        };
        Species::BOTH.map(of_species).iter().sum()
    }

    /// The orbits that a user's name stands for: a number from 1, as in the file; or a name like `f7/2` or
    /// `0f7/2`, for both species unless `p:` or `n:` comes first. Commas separate several.
    pub fn orbits_named(&self, names: &str) -> Result<Vec<usize>> {
        Ok(names
            .split(',')
            .map(|name| self.orbits_of_one_name(name))
            .collect::<Result<Vec<_>, _>>()?
            .concat())
    }

    fn orbits_of_one_name(&self, name: &str) -> Result<Vec<usize>> {
        let text = name.to_lowercase().replace([' ', '_'], "");
        let matches = |index: usize, orbit: &Orbit| {
            let full = orbit.to_string();
            let forms = [&full, full.trim_start_matches(|c: char| c.is_ascii_digit())];
            let prefixes = [["", "p:", "p", "π"], ["", "n:", "n", "ν"]][orbit.species.index()];
            text == (index + 1).to_string()
                || prefixes
                    .iter()
                    .any(|prefix| text.strip_prefix(prefix).is_some_and(|rest| forms.contains(&rest)))
        };
        let found: Vec<usize> =
            (0..self.orbits.len()).filter(|&index| matches(index, &self.orbits[index])).collect();
        let listed = |indices: &[usize]| {
            indices
                .iter()
                .map(|&index| format!("{}:{}", index + 1, self.orbits[index]))
                .collect::<Vec<_>>()
                .join(" ")
        };
        match found.first() {
            None => Err(Error::invalid(
                "orbits",
                format!(
                    "unknown orbit {name}: the space has {}",
                    listed(&Vec::from_iter(0..self.orbits.len()))
                ),
            )),
            Some(&first) if found.iter().all(|&other| self.orbits[other].same_shape(self.orbits[first])) => {
                Ok(found)
            }
            Some(_) => Err(Error::invalid(
                "orbits",
                format!("the orbit {name} could be any of {}: give its n too", listed(&found)),
            )),
        }
    }

    /// Valence single-particle states of one species.
    pub fn states(&self, species: Species) -> u32 {
        self.orbits.iter().filter(|orbit| orbit.species == species).map(|orbit| orbit.states()).sum()
    }
}
