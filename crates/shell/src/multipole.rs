//! Electromagnetic and Gamow–Teller operators, by their reduced elements between orbits.

use crate::angular::{phase, reduced_harmonic, six_j};
use crate::oscillator::{length, radial_integral};
use crate::{Error, Orbit, Problem, Result};
use std::{f64::consts::PI, fmt, str::FromStr};

/// A one-body transition operator. It parses from and displays as `E1`, `E2`, `E3`, `M1` or `GT`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Multipole {
    /// Σ e r Y₁ in e fm, by default with the charges (N/A, −Z/A).
    E1,
    /// Σ e r² Y₂ in e fm².
    E2,
    /// Σ e r³ Y₃ in e fm³.
    E3,
    /// √(3/4π) Σ (g_l l + g_s s) in μ_N.
    M1,
    /// Σ σ t±, without g_A or quenching.
    GamowTeller,
}

impl Multipole {
    /// Its angular momentum.
    pub fn rank(self) -> u32 {
        match self {
            Self::E1 | Self::M1 | Self::GamowTeller => 1,
            Self::E2 => 2,
            Self::E3 => 3,
        }
    }

    /// Whether it joins states of opposite parity.
    pub fn changes_parity(self) -> bool {
        matches!(self, Self::E1 | Self::E3)
    }

    /// ⟨a‖O‖b⟩, with the parameters of a problem unless other electric charges are given.
    pub(crate) fn reduced(self, problem: &Problem, charges: Option<[f64; 2]>, a: Orbit, b: Orbit) -> f64 {
        let (settings, species) = (&problem.settings, b.species.index());
        match self {
            Self::GamowTeller => 2.0 * spin(a, b),
            Self::M1 => {
                let j = f64::from(b.two_j) / 2.0;
                let total = if a.same_shape(b) { (j * (j + 1.0) * (2.0 * j + 1.0)).sqrt() } else { 0.0 };
                (0.75 / PI).sqrt()
                    * (settings.gl[species] * (total - spin(a, b)) + settings.gs[species] * spin(a, b))
            }
            _ => {
                let share = f64::from(problem.nucleus().count(crate::Species::Proton))
                    / f64::from(problem.nucleus().mass());
                let usual = if self == Self::E1 { [1.0 - share, -share] } else { settings.charges };
                let radial = length(problem.hbar_omega()).powi(self.rank() as i32)
                    * radial_integral(a, self.rank(), b);
                charges.unwrap_or(usual)[species] * radial * reduced_harmonic(a, self.rank(), b)
            }
        }
    }
}

/// ⟨a‖s‖b⟩.
fn spin(a: Orbit, b: Orbit) -> f64 {
    if (a.n, a.l) != (b.n, b.l) {
        return 0.0;
    }
    let (two_l, two_ja, two_jb) = (2 * a.l as i32, a.two_j as i32, b.two_j as i32);
    phase(two_l + two_ja + 3)
        * (1.5 * f64::from(a.states() * b.states())).sqrt()
        * six_j([1, two_ja, two_l], [two_jb, 1, 2])
}

impl fmt::Display for Multipole {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::E1 => "E1",
            Self::E2 => "E2",
            Self::E3 => "E3",
            Self::M1 => "M1",
            Self::GamowTeller => "GT",
        })
    }
}

impl FromStr for Multipole {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let found = [Self::E1, Self::E2, Self::E3, Self::M1, Self::GamowTeller]
            .into_iter()
            .find(|op| op.to_string().eq_ignore_ascii_case(name.trim()));
        found.ok_or_else(|| {
            Error::Request(format!("unknown operator {name:?}: it must be E1, E2, E3, M1 or GT"))
        })
    }
}
