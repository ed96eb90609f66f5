//! What statistical models of γ decay take from a spectrum: its level density, its γ-ray strength function
//!
//!   f(Eγ) = a ⟨B↓⟩(Eγ, Ex, Jπ) ρ(Ex, Jπ), in the mean over the bins of Ex and the Jπ that have such decays,
//!
//! and how the B scatter around their means.

use super::selection::allowed_pairs;
use super::transitions::LEAST_ENERGY;
use crate::{Analyzer, Error, Level, Multipole, Result, Solution, Transition};
use std::collections::BTreeMap;
use std::f64::consts::FRAC_2_PI;
use std::ops::Range;

const MOST_BINS: f64 = 1e6;
/// The mean of fewer decays follows each of them, which narrows the distribution of B/⟨B⟩.
const LEAST_DECAYS_FOR_A_MEAN: usize = 10;
const RATIO_BINS: usize = 40;

/// How levels and decays are sorted into bins, which start at 0.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Binning {
    /// Of each bin, in MeV. Default 0.2.
    pub width: f64,
    /// The excitation energies of the levels whose decays count. Default: all.
    pub initial: Range<f64>,
}

impl Default for Binning {
    fn default() -> Self {
        Self { width: 0.2, initial: 0.0..f64::INFINITY }
    }
}

/// A value for each bin of energy, from 0.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Statistics {
    /// What causes the decays.
    pub operator: Multipole,
    /// Of each bin, in MeV.
    pub bin_width: f64,
    /// Levels per MeV of excitation, with no factor 2J + 1.
    pub level_density: Vec<f64>,
    /// The excitation up to which that has every level of the J that were solved, in MeV.
    pub complete_to: f64,
    /// By the photon's energy, in MeV^−(2λ + 1). `None` where there is no decay.
    pub gamma_strength: Vec<Option<f64>>,
    /// The decays in each of those bins.
    pub transitions: Vec<usize>,
    /// The scatter of their B.
    pub porter_thomas: PorterThomas,
}

/// The distribution of B/⟨B⟩, where the mean is over the decays of one bin of Ex, one Jπ and one bin of Eγ, if they
/// are ten or more.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PorterThomas {
    /// How many decays it holds.
    pub transitions: usize,
    /// The probability density in each bin from 0.
    pub density: Vec<f64>,
    /// That of χ² with one degree of freedom, which random amplitudes would give.
    pub expected: Vec<f64>,
}

impl PorterThomas {
    /// Of each bin of B/⟨B⟩.
    pub const BIN_WIDTH: f64 = 0.25;

    fn of<'a>(groups: impl Iterator<Item = &'a Vec<f64>>) -> Self {
        let (mut transitions, mut counts) = (0, [0u64; RATIO_BINS]);
        for group in groups.filter(|group| group.len() >= LEAST_DECAYS_FOR_A_MEAN) {
            let mean = mean(group);
            if mean < Transition::LEAST_STRENGTH {
                continue;
            }
            transitions += group.len();
            for bin in
                group.iter().map(|b| (b / mean / Self::BIN_WIDTH) as usize).filter(|&bin| bin < RATIO_BINS)
            {
                counts[bin] += 1;
            }
        }
        // With u² = B/⟨B⟩ the density is a Gaussian, which the midpoint rule sums to 1e-7.
        let expected = |bin: usize| {
            let [low, high] = [bin, bin + 1].map(|edge| (edge as f64 * Self::BIN_WIDTH).sqrt());
            let step = (high - low) / 500.0;
            let sum: f64 = (0..500).map(|k| (-(low + (f64::from(k) + 0.5) * step).powi(2) / 2.0).exp()).sum();
            FRAC_2_PI.sqrt() * sum * step / Self::BIN_WIDTH
        };
        let density = counts.map(|count| count as f64 / transitions.max(1) as f64 / Self::BIN_WIDTH).to_vec();
        Self { transitions, density, expected: (0..RATIO_BINS).map(expected).collect() }
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The a of f, as the field quotes it. Today's constants would make that of M1 larger by 0.2%.
fn strength_factor(operator: Multipole) -> Result<f64> {
    match operator {
        Multipole::E1 => Ok(1.047e-6),
        Multipole::M1 => Ok(11.5473e-9),
        Multipole::E2 => Ok(0.80632e-12),
        _ => {
            Err(Error::invalid("op", format!("a γ-ray strength function is of E1, M1 or E2, not {operator}")))
        }
    }
}

impl Analyzer {
    /// Of the levels of a solution, which may be [combined](Solution::combined), and their decays by E1, M1 or E2.
    pub fn statistics(
        &self,
        solution: &Solution,
        operator: Multipole,
        binning: &Binning,
    ) -> Result<Statistics> {
        let factor = strength_factor(operator)?;
        let Binning { width, ref initial } = *binning;
        if !(initial.start >= 0.0 && initial.start < initial.end) {
            return Err(Error::invalid("ex", "--ex needs two rising energies from 0 up, like 5:16"));
        }
        let (levels, zero) = (solution.levels(), solution.ground_energy());
        let excitation = |level: &Level| level.energy - zero;
        let real = || levels.iter().filter(|level| !level.spurious);
        let highest = real().map(excitation).fold(0.0, f64::max);
        let reach = if initial.end.is_finite() { highest.max(initial.end) } else { highest };
        if !(width > 0.0 && width.is_finite() && reach / width < MOST_BINS) {
            return Err(Error::invalid(
                "bin",
                "--bin must be a positive energy, and give at most a million bins",
            ));
        }
        let bin = |energy: f64| (energy / width) as usize;
        let kind = |level: &Level| (bin(excitation(level)), level.two_j, level.parity.sign());
        let mut level_density = vec![0.0; bin(highest) + 1];
        let mut densities = BTreeMap::<_, f64>::new();
        for level in real() {
            level_density[kind(level).0] += width.recip();
            *densities.entry(kind(level)).or_default() += width.recip();
        }

        let mut decays =
            allowed_pairs(solution, solution, 2 * operator.rank() as i32, operator.changes_parity());
        decays.retain(|pair| {
            let [upper, lower] = pair.map(|state| &levels[state]);
            initial.contains(&excitation(upper))
                && upper.energy - lower.energy > LEAST_ENERGY
                && !(upper.spurious || lower.spurious)
        });
        let amplitudes = self.amplitudes(&mut self.workspace(solution)?, [solution; 2], operator, &decays)?;
        let mut groups = BTreeMap::<_, Vec<f64>>::new();
        for (pair, amplitude) in decays.iter().zip(amplitudes) {
            let [upper, lower] = pair.map(|state| &levels[state]);
            let b = amplitude.powi(2) / f64::from(upper.two_j + 1);
            groups.entry((bin(upper.energy - lower.energy), kind(upper))).or_default().push(b);
        }

        let bins = if initial.end.is_finite() {
            (initial.end / width - 1e-9).ceil() as usize
        } else {
            level_density.len()
        };
        let bins = groups.keys().last().map_or(bins, |(last, _)| bins.max(last + 1));
        let (mut transitions, mut sums) = (vec![0; bins], vec![(0.0, 0.0); bins]);
        for ((bin, kind), group) in &groups {
            transitions[*bin] += group.len();
            sums[*bin] = (sums[*bin].0 + factor * mean(group) * densities[kind], sums[*bin].1 + 1.0);
        }
        Ok(Statistics {
            operator,
            bin_width: width,
            level_density,
            complete_to: highest.min(solution.complete_to() - zero),
            gamma_strength: sums.into_iter().map(|(sum, count)| (count > 0.0).then(|| sum / count)).collect(),
            transitions,
            porter_thomas: PorterThomas::of(groups.values()),
        })
    }
}
