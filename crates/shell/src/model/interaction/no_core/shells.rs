//! Spaces of whole oscillator shells from 0s up.

use crate::model::space::MOST_STATES;
use crate::{Error, ModelSpace, Orbit, Result, Species};

/// The most quanta of the whole shells that a space can have.
pub(super) const HIGHEST_SHELL: u32 = {
    let mut quanta = 0;
    while (quanta + 2) * (quanta + 3) * (quanta + 4) / 3 <= MOST_STATES {
        quanta += 1;
    }
    quanta
};

/// An orbit's species, and its n, l and 2j as a file gives them.
pub(crate) type ListedOrbit = (Species, [u32; 3]);

/// For each orbit of a file, its number in the space if it is kept.
pub(crate) type Places = Vec<Option<usize>>;

/// The protons' orbits and then the neutrons', by rising 2n + l and then j.
pub(super) fn oscillator_orbits(highest: u32) -> Vec<ListedOrbit> {
    let shell = |quanta: u32| {
        (0..=quanta).map(move |half| {
            let l = half + (quanta - half) % 2;
            [(quanta - l) / 2, l, 2 * half + 1]
        })
    };
    let of_species = |species| (0..=highest).flat_map(shell).map(move |shape| (species, shape));
    Species::BOTH.into_iter().flat_map(of_species).collect()
}

/// The space of a file's orbits, with no core, and the place of each in it; or the orbit that is at fault. A file
/// with more whole shells than a space can have loses the higher ones.
pub(crate) fn space_of(listed: &[ListedOrbit]) -> Result<(ModelSpace, Places), (usize, Error)> {
    let highest = oscillator_orbits(HIGHEST_SHELL);
    let is_overfull = listed.len() > highest.len() && highest.iter().all(|orbit| listed.contains(orbit));
    let mut kept = Vec::from_iter(0..listed.len());
    kept.retain(|&index| !is_overfull || highest.contains(&listed[index]));
    kept.sort_by_key(|&index| listed[index].0);
    let mut space = ModelSpace::new(0, 0, &[]).map_err(|error| (0, error))?;
    let mut places = vec![None; listed.len()];
    for (place, index) in kept.into_iter().enumerate() {
        let (species, [n, l, two_j]) = listed[index];
        Orbit::new(species, n, l, two_j)
            .and_then(|orbit| space.push(orbit))
            .map_err(|error| (index, error))?;
        places[index] = Some(place);
    }
    Ok((space, places))
}

impl ModelSpace {
    pub(super) fn of_shells(highest: u32) -> Result<Self> {
        space_of(&oscillator_orbits(highest)).map(|(space, _)| space).map_err(|(_, error)| error)
    }

    /// Whether it has no core, and the three lowest shells at least.
    pub(crate) fn is_no_core(&self) -> bool {
        self.highest_whole_shell() >= Some(2)
    }

    /// With no core: the quanta up to which it has every orbit of both species.
    pub fn highest_whole_shell(&self) -> Option<u32> {
        let is_whole = |&quanta: &u32| {
            self.orbits().iter().filter(|orbit| orbit.quanta() == quanta).count() == 2 * (quanta as usize + 1)
        };
        let has_core = Species::BOTH.iter().any(|&species| self.core(species) > 0);
        (0..).take_while(is_whole).last().filter(|_| !has_core)
    }

    pub(crate) fn highest_quanta(&self) -> u32 {
        self.orbits().iter().map(|orbit| orbit.quanta()).max().unwrap_or(0)
    }
}
