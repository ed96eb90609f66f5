//! The preconditioner: the mean diagonal energy of each partition of the nucleons over the orbits. Unlike the diagonal
//! itself, it is the same for every coupled state of a partition.

use super::tables::{NormalOrdered, Vacuum};
use crate::basis::coupled::CoupledSpace;
use crate::basis::{COLUMNS, ROWS};
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::{self as krylov, VectorMut};

/// Keeps the preconditioner finite. It is of the order of a level spacing, in MeV, and matters little.
pub(crate) const SOFTENING: f32 = 1.0;

/// For the vectors of one coupled basis, on a device.
pub(crate) trait Preconditioner {
    /// Multiplies each coefficient by 1/(max(centroid − shift, 0) + [`SOFTENING`]). That is flat below the shift, so
    /// while the energy is still high it favours no low partition over another, which could hide a deformed state.
    fn apply(&self, shift: f32, vector: &mut VectorMut<'_>) -> krylov::Result<()>;
}

/// E = Σ over pairs of quasiparticles w(orbit, orbit′) is the dot product of a row's factors,
/// (E_row, 1, Σₐ nₐ w(a, b) …), with a column's, (1, E_column, n_b …).
pub(crate) struct Centroids {
    /// For each side, `width` numbers for each of its partitions.
    pub factors: [Vec<f32>; 2],
    pub width: usize,
}

impl Centroids {
    pub fn new(space: &CoupledSpace, hamiltonian: &ScalarOperator) -> Self {
        let modes = &space.spec.modes;
        let orbits = modes.iter().map(|mode| mode.orbit + 1).max().unwrap_or(0);
        let mut sums = vec![vec![(0.0, 0.0); orbits]; orbits];
        let operator =
            NormalOrdered::new(&space.spec, &Vacuum { filled: vec![false; modes.len()] }, hamiltonian);
        let pairs =
            (0..modes.len()).filter(|&j| space.spec.can_occupy(j)).flat_map(|j| (0..j).map(move |i| (i, j)));
        for (i, j) in pairs.filter(|&(i, j)| space.spec.can_complete(&(modes[i].label + modes[j].label))) {
            let diagonal = operator.two_body([i, j], [i, j]);
            for (a, b) in [(i, j), (j, i)] {
                let (sum, count) = &mut sums[modes[a].orbit][modes[b].orbit];
                (*sum, *count) = (*sum + diagonal, *count + 1.0f64);
            }
        }
        let mean = |a: usize, b: usize| sums[a][b].0 / sums[a][b].1.max(1.0);

        let shared = &space.sides[COLUMNS].orbits;
        let factors = [ROWS, COLUMNS].map(|side| {
            let own = &space.sides[side].orbits;
            let mut factors = vec![];
            for partition in &space.sides[side].partitions {
                let counts = own
                    .iter()
                    .zip(&partition.nucleons)
                    .map(|(orbit, &nucleons)| (orbit.index, orbit.quasiparticles(nucleons.into()) as f64));
                let field = |b: usize| counts.clone().map(|(a, count)| count * mean(a, b)).sum::<f64>();
                let energy =
                    counts.clone().map(|(a, count)| count * (field(a) - mean(a, a)) / 2.0).sum::<f64>()
                        as f32;
                if side == ROWS {
                    factors.extend([energy, 1.0]);
                    factors.extend(shared.iter().map(|orbit| field(orbit.index) as f32));
                } else {
                    factors.extend([1.0, energy]);
                    factors.extend(counts.map(|(_, count)| count as f32));
                }
            }
            factors
        });
        Self { factors, width: 2 + shared.len() }
    }

    /// Takes the lowest energy from all, and returns it. It is sought one side at a time, so it may not be the very lowest.
    pub fn count_from_lowest(&mut self, space: &CoupledSpace) -> f64 {
        let mut lowest = f32::INFINITY;
        for families in &space.pairs {
            let choices = [ROWS, COLUMNS].map(|side| &space.sides[side].families[families[side]].partitions);
            let mut best = choices.map(|partitions| partitions[0] as u32);
            for side in [ROWS, COLUMNS, ROWS, COLUMNS] {
                for &partition in choices[side] {
                    let mut trial = best;
                    trial[side] = partition as u32;
                    if self.energy(trial) < self.energy(best) {
                        best = trial;
                    }
                }
            }
            lowest = lowest.min(self.energy(best));
        }
        self.factors[ROWS].iter_mut().step_by(self.width).for_each(|energy| *energy -= lowest);
        lowest.into()
    }

    /// That of a row's and a column's partition.
    pub fn energy(&self, partitions: [u32; 2]) -> f32 {
        let [row, column] = [ROWS, COLUMNS]
            .map(|side| &self.factors[side][partitions[side] as usize * self.width..][..self.width]);
        row.iter().zip(column).map(|(a, b)| a * b).sum()
    }
}
