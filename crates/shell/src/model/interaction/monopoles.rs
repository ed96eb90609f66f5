//! The monopole part of an interaction, and the effective single-particle energies that follow from it.

use super::{Cuts, Interaction};
use crate::model::cluster::Cluster;
use crate::{Error, Nucleus, Result, Species};

/// The means of an interaction over J, for one nucleus. Orbits count from 0, and energies are in MeV.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Monopoles {
    /// V(a, b) = Σ (2J + 1) V_J(ab, ab) / Σ (2J + 1), with the mass scaling, for every two orbits.
    pub centroids: Vec<Vec<f64>>,
    /// The nucleons in each orbit.
    pub occupations: Vec<f64>,
    /// ε(a, a).
    pub bare_energies: Vec<f64>,
    /// ε(a, a) + Σ V(a, b) n_b, where a nucleon does not meet itself: n_a counts 2j/(2j + 1) times.
    pub effective_energies: Vec<f64>,
}

impl Interaction {
    /// With these occupations, or by default those of the [lowest filling](Self::lowest_filling).
    pub fn monopoles(&self, nucleus: Nucleus, occupations: Option<&[f64]>) -> Result<Monopoles> {
        let orbits = self.space.orbits();
        let lowest = self.lowest_filling(nucleus)?;
        let occupations =
            occupations.map_or_else(|| lowest.into_iter().map(f64::from).collect(), <[f64]>::to_vec);
        let fits =
            |(count, orbit): (&f64, &crate::Orbit)| (-1e-4..f64::from(orbit.states()) + 1e-4).contains(count);
        if occupations.len() != orbits.len() || !occupations.iter().zip(orbits).all(fits) {
            return Err(Error::invalid(
                "occupations",
                format!("each of the {} orbits needs an occupation from 0 to 2j + 1", orbits.len()),
            ));
        }
        let elements = self.at_mass(nucleus.mass(), Cuts::NONE)?;
        let centroid = |a: usize, b: usize| {
            let spins = (0..=(orbits[a].two_j + orbits[b].two_j) / 2)
                .filter(|&j| Cluster::pair(orbits, [a, b], j).is_some());
            let weighted =
                spins.clone().map(|j| f64::from(2 * j + 1) * elements.element(&self.space, [a, b, a, b], j));
            weighted.sum::<f64>() / f64::from(spins.map(|j| 2 * j + 1).sum::<u32>())
        };
        let all = 0..orbits.len();
        let centroids =
            Vec::from_iter(all.clone().map(|a| Vec::from_iter(all.clone().map(|b| centroid(a, b)))));
        let bare_energies =
            Vec::from_iter(all.clone().map(|a| elements.one_body.get(&[a, a]).copied().unwrap_or(0.0)));
        let effective = |a: usize| {
            let field: f64 =
                centroids[a].iter().zip(&occupations).map(|(centroid, count)| centroid * count).sum();
            bare_energies[a] + field - centroids[a][a] * occupations[a] / f64::from(orbits[a].states())
        };
        Ok(Monopoles {
            effective_energies: all.map(effective).collect(),
            centroids,
            occupations,
            bare_energies,
        })
    }

    /// The nucleons in each orbit, if they fill the oscillator shells in order, and each shell by ε(a, a).
    pub fn lowest_filling(&self, nucleus: Nucleus) -> Result<Vec<u32>> {
        let orbits = self.space.orbits();
        let energies = self.at_mass(nucleus.mass(), Cuts::LEAST)?.one_body;
        let energy = |orbit: usize| energies.get(&[orbit; 2]).copied().unwrap_or(0.0);
        let mut order = Vec::from_iter(0..orbits.len());
        order.sort_by(|&a, &b| {
            orbits[a].quanta().cmp(&orbits[b].quanta()).then(energy(a).total_cmp(&energy(b)))
        });
        let mut filling = vec![0; orbits.len()];
        for species in Species::BOTH {
            let (core, states) = (self.space.core(species), self.space.states(species));
            let mut left = nucleus.count(species).checked_sub(core).filter(|&valence| valence <= states).ok_or_else(|| {
                let reason = format!("it has {} {species}s, and the space has {core} in its core and room for {states} more", nucleus.count(species));
                Error::DoesNotFit { nucleus: nucleus.to_string(), reason }
            })?;
            for &orbit in order.iter().filter(|&&orbit| orbits[orbit].species == species) {
                filling[orbit] = left.min(orbits[orbit].states());
                left -= filling[orbit];
            }
        }
        Ok(filling)
    }
}
