//! Central forces from a formula, by the Talmi–Moshinsky transformation.
//!
//! Such a force conserves the spin S and the orbital momentum Λ of a pair. So
//! V_J(ab, cd) = Σ ⟨ab J|ΛS⟩ W ⟨ΛS|cd J⟩, where W is a small matrix between the spatial states of each Λ and parity.

use super::shells::HIGHEST_SHELL;
use crate::model::interaction::two_body::{PackedKey, TwoBodyElements};
use crate::model::interaction::{Cuts, Interaction, usable};
use crate::model::moshinsky::{Brackets, State, in_ls_coupling, state_of};
use crate::model::oscillator::{length, radial_function, reach, simpson};
use crate::{Error, ModelSpace, Orbit, Result};
use deuteron_support::parallel;
use std::f64::consts::SQRT_2;

/// e² in MeV fm.
const CHARGE_SQUARED: f64 = 1.439964;
const RADIAL_STEPS: u32 = 2000;

/// What the potential between two nucleons may depend on, beside their distance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PairChannel {
    /// S: 0 or 1.
    pub spin: u32,
    /// T: 0 or 1. The relative l has the parity of S + T + 1.
    pub isospin: u32,
    /// How many of the two are protons.
    pub protons: u32,
}

/// Of a pair with no, one and two neutrons, and for S = 0 and 1.
type ByChannel<T> = [[T; 2]; 3];

/// ⟨n l|V|n′ l⟩ of the relative motion, by l, n and n′. It is 0 where the Pauli principle forbids that l.
struct RadialIntegrals(Vec<Vec<Vec<ByChannel<f64>>>>);

impl RadialIntegrals {
    fn new(hbar_omega: f64, pair_cut: u32, potential: &(impl Fn(f64, PairChannel) -> f64 + Sync)) -> Self {
        // The relative coordinate is (r₁ − r₂)/√2. The origin has no weight, and V may be infinite there.
        let points = Vec::from_iter(simpson(reach(pair_cut), RADIAL_STEPS).skip(1));
        let of_l = |l: u32| {
            let nodes = 0..=(pair_cut - l) / 2;
            let mut sums =
                vec![vec![ByChannel::<f64>::default(); nodes.clone().count()]; nodes.clone().count()];
            for &(x, weight) in &points {
                let functions = Vec::from_iter(nodes.clone().map(|n| x * radial_function(n, l, x)));
                for (protons, spin) in (0..3).flat_map(|protons| [(protons, 0), (protons, 1)]) {
                    let channel = PairChannel { spin, isospin: (l + spin + 1) % 2, protons };
                    if protons == 1 || channel.isospin == 1 {
                        let value = weight * potential(SQRT_2 * length(hbar_omega) * x, channel);
                        for (row, left) in sums.iter_mut().zip(&functions) {
                            for (sum, right) in row.iter_mut().zip(&functions) {
                                sum[2 - protons as usize][spin as usize] += left * value * right;
                            }
                        }
                    }
                }
            }
            sums
        };
        Self(parallel::map(0..=pair_cut, of_l))
    }

    fn between(&self, [left, l]: State, [right, _]: State) -> &ByChannel<f64> {
        &self.0[l as usize][(left - l) as usize / 2][(right - l) as usize / 2]
    }
}

/// W for one Λ and parity.
struct SpatialMatrix {
    /// In lexical order: the states of the two nucleons, and likewise of the centre of mass and the relative motion.
    pairs: Vec<[State; 2]>,
    rows: Vec<Vec<ByChannel<f64>>>,
}

impl SpatialMatrix {
    fn new(orbital: i32, parity: i32, pair_cut: i32, integrals: &RadialIntegrals) -> Self {
        let shells =
            Vec::from_iter((parity..=pair_cut).step_by(2).map(|quanta| Brackets::new(quanta, orbital)));
        let mut pairs = Vec::from_iter(shells.iter().flat_map(|shell| &shell.pairs).copied());
        pairs.sort_unstable();
        let place = |pair: &[State; 2]| pairs.partition_point(|other| other < pair);
        // Each state's brackets, with the places of the states that they are with.
        let expanded = |&pair: &[State; 2]| {
            let shell = &shells[(pair[0][0] + pair[1][0]) as usize / 2];
            Vec::from_iter(shell.pairs.iter().map(place).zip(shell.of(pair)))
        };
        let brackets: Vec<Vec<(usize, f64)>> = parallel::map(&pairs, expanded);
        let add = |sum: &mut ByChannel<f64>, factor: f64, term: &ByChannel<f64>| {
            sum.as_flattened_mut()
                .iter_mut()
                .zip(term.as_flattened())
                .for_each(|(sum, term)| *sum += factor * term)
        };
        let row = |left: &Vec<(usize, f64)>| {
            // V changes only the n of the relative motion.
            let mut image = vec![ByChannel::default(); pairs.len()];
            for &(from, bracket) in left {
                let [centre, relative] = pairs[from];
                for quanta in (relative[1]..=pair_cut - centre[0]).step_by(2) {
                    let to = [quanta, relative[1]];
                    add(&mut image[place(&[centre, to])], bracket, integrals.between(relative, to));
                }
            }
            let element = |right: &Vec<(usize, f64)>| {
                let mut sum = ByChannel::default();
                right.iter().for_each(|&(to, bracket)| add(&mut sum, bracket, &image[to]));
                sum
            };
            brackets.iter().map(element).collect()
        };
        let rows = parallel::map(&brackets, row);
        Self { pairs, rows }
    }
}

/// A normalised pair of orbits in LS coupling.
struct Pair {
    orbits: [usize; 2],
    /// Its neutrons, and its parity from 0.
    class: [usize; 2],
    /// For each Λ that it can have, its place in that matrix.
    places: Vec<Option<usize>>,
    /// For each J that it can have, the amplitudes of the [`couplings`].
    amplitudes: Vec<Option<[f64; 4]>>,
}

/// The Λ and S that give a J.
fn couplings(j: i32) -> [(i32, i32); 4] {
    [(j, 0), (j - 1, 1), (j, 1), (j + 1, 1)]
}

impl Pair {
    fn new(space: &ModelSpace, indices: [usize; 2], matrices: &[[SpatialMatrix; 2]]) -> Self {
        let orbits @ [a, b]: [Orbit; 2] = indices.map(|index| space.orbits()[index]);
        let parity = (a.l + b.l) as usize % 2;
        let places = Vec::from_iter(
            matrices.iter().map(|both| both[parity].pairs.binary_search(&orbits.map(state_of)).ok()),
        );
        // W acts on the antisymmetric part alone, which is half of a product of two different orbits.
        let norm = if a.species == b.species && a != b { SQRT_2 } else { 1.0 };
        let amplitudes = (0..=(a.two_j + b.two_j) / 2).map(|j| {
            let amplitude = |(orbital, spin): (i32, i32)| match places.get(orbital as usize) {
                Some(Some(_)) => norm * in_ls_coupling(orbits, orbital, spin, j as i32),
                _ => 0.0,
            };
            (2 * j >= a.two_j.abs_diff(b.two_j) && (a != b || j % 2 == 0))
                .then(|| couplings(j as i32).map(amplitude))
        });
        let amplitudes = amplitudes.collect();
        Self { orbits: indices, class: [a.species.index() + b.species.index(), parity], places, amplitudes }
    }

    fn element(&self, other: &Self, j: usize, matrices: &[[SpatialMatrix; 2]]) -> Option<f64> {
        let [left, right] = [self.amplitudes.get(j)?.as_ref()?, other.amplitudes.get(j)?.as_ref()?];
        let [neutrons, parity] = self.class;
        let term = |(coupling, (orbital, spin)): (usize, (i32, i32))| {
            let [row, column] =
                [self, other].map(|pair| pair.places.get(orbital as usize).copied().flatten());
            let spatial =
                matrices.get(orbital as usize)?[parity].rows[row?][column?][neutrons][spin as usize];
            Some(left[coupling] * spatial * right[coupling])
        };
        Some(couplings(j as i32).into_iter().enumerate().filter_map(term).sum())
    }
}

impl Interaction {
    /// The no-core Hamiltonian of a central `potential`, in MeV at a distance in fm, with the kinetic energy about the
    /// centre of mass. It has the orbits and pairs of up to `pair_cut` quanta, which is at most 16.
    pub fn central(
        name: &str,
        hbar_omega: f64,
        pair_cut: u32,
        potential: impl Fn(f64, PairChannel) -> f64 + Sync,
    ) -> Result<Self> {
        if !(2..=HIGHEST_SHELL).contains(&pair_cut) {
            return Err(Error::past_limit(format!("the pair cut must be from 2 to {HIGHEST_SHELL}")));
        }
        let integrals = RadialIntegrals::new(super::checked_hbar_omega(hbar_omega)?, pair_cut, &potential);
        let of_orbital = |orbital: u32| {
            [0, 1].map(|parity| SpatialMatrix::new(orbital as i32, parity, pair_cut as i32, &integrals))
        };
        let matrices = Vec::from_iter((0..=pair_cut).map(of_orbital));
        let space = ModelSpace::of_shells(pair_cut)?;
        let pairs = Cuts::of_pairs(pair_cut).pairs(&space);
        let pairs = parallel::map(pairs, |orbits| Pair::new(&space, orbits, &matrices));
        let row = |first: usize| {
            let left = &pairs[first];
            let mut entries = vec![];
            for right in pairs[first..].iter().filter(|right| right.class == left.class) {
                let orbits = [left.orbits[0], left.orbits[1], right.orbits[0], right.orbits[1]];
                for j in 0..left.amplitudes.len() {
                    let value = left.element(right, j, &matrices).filter(|&value| value != 0.0);
                    entries.extend(value.map(|value| (PackedKey::new((orbits, j as u32)), value)));
                }
            }
            entries
        };
        let two_body = TwoBodyElements::new(parallel::map(0..pairs.len(), row).concat());
        two_body.values().try_for_each(|value| usable(value).map(drop))?;
        let mut interaction = Self::new(name, space);
        interaction.elements.two_body = two_body;
        interaction.offer_pair_cut(pair_cut);
        interaction.add_kinetic_energy(hbar_omega);
        Ok(interaction)
    }

    /// The [central](Self::central) Minnesota potential of Thompson, LeMere and Tang with u = 1, which acts in even l
    /// only, and the Coulomb force between point protons.
    pub fn minnesota(hbar_omega: f64, pair_cut: u32) -> Result<Self> {
        Self::central("minnesota", hbar_omega, pair_cut, |r, PairChannel { spin, isospin, protons }| {
            let gaussian = |depth: f64, falloff: f64| depth * (-falloff * r * r).exp();
            let nuclear = match (spin, isospin) {
                (1, 0) => gaussian(200.0, 1.487) + gaussian(-178.0, 0.639),
                (0, 1) => gaussian(200.0, 1.487) + gaussian(-91.85, 0.465),
                _ => 0.0,
            };
            nuclear + if protons == 2 { CHARGE_SQUARED / r } else { 0.0 }
        })
    }
}
