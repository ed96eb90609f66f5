//! Whether ions and electrons balance, and the ions that a file implies but does not list.

use super::files::{Curve, FileIon, ProfileFile};
use crate::Result;
use crate::numerics::constants::DEUTERON_AMU;
use std::path::Path;

/// How far the ions' charge may be from the electrons' without a warning, and in a file without a refusal.
pub const IMBALANCES: [f64; 2] = [0.05, 0.2];

/// The ions' charge over the electrons' where it is furthest from 1, with a sentence. Thin plasma counts less.
pub fn imbalance(electrons: &Curve, ions: &[(f64, &Curve)]) -> (f64, String) {
    let floor = 0.1 * electrons.values.iter().copied().fold(0.0, f64::max);
    let charge = |x: f64| ions.iter().map(|(charge_e, density)| charge_e * density.at(x)).sum::<f64>();
    let excess = |x: f64| (charge(x) - electrons.at(x)).abs() / electrons.at(x).max(floor).max(1.0);
    let worst = (0..=100)
        .rev()
        .map(|step| f64::from(step) / 100.0)
        .max_by(|&a, &b| excess(a).total_cmp(&excess(b)))
        .unwrap_or(0.0);
    let ratio = charge(worst) / electrons.at(worst);
    (
        excess(worst),
        format!("at {worst} of the way out the ions carry {ratio:.2} times the electrons' charge"),
    )
}

impl ProfileFile {
    /// How far its own ions are from neutrality, if that deserves a warning, and a sentence on it.
    pub fn imbalance(&self) -> Option<(f64, String)> {
        let ions: Vec<(f64, &Curve)> = self.ions.iter().map(|ion| (ion.charge_e, &ion.density)).collect();
        let (size, place) = imbalance(self.electron_density.as_ref().filter(|_| !ions.is_empty())?, &ions);
        (size > IMBALANCES[0]).then(|| (size, format!("the profiles are not quasineutral: {place}")))
    }

    /// Reads it, and adds the carbon that a Z_eff beside hydrogen alone implies.
    pub fn read_with_carbon(path: &Path) -> Result<Self> {
        let mut file = Self::read(path)?;
        if !file.ions.is_empty() && file.ions.iter().all(|ion| ion.charge_e == 1.0) {
            let is_neutral = file.imbalance().is_none();
            if file.add_carbon(is_neutral) {
                let diluted = if is_neutral { ", and thins the other ions to stay neutral" } else { "" };
                file.warnings.push(format!("the file lists no impurity, so carbon gives its Z_eff{diluted}"));
            }
        }
        Ok(file)
    }

    /// Adds n_C = n_e (Z_eff − 1)/30, and says whether that is any. It may take the place of other ions.
    fn add_carbon(&mut self, displaces: bool) -> bool {
        let (Some(electrons), Some(z_eff)) = (&self.electron_density, &self.z_eff) else { return false };
        let share = |x: f64| (z_eff.at(x).clamp(1.0, 6.0) - 1.0) / 30.0;
        for ion in self.ions.iter_mut().filter(|_| displaces) {
            ion.density = ion.density.map(|x, density| density * (1.0 - 6.0 * share(x)).max(0.0));
        }
        let density = electrons.map(|x, density| density * share(x));
        let is_any = density.values.iter().any(|&density| density > 0.0);
        let carbon = FileIon { mass_amu: 12.0, charge_e: 6.0, density, temperature: None, is_fast: false };
        self.ions.extend(is_any.then_some(carbon));
        is_any
    }

    /// Deuterium, with as much carbon as its Z_eff needs.
    pub fn assume_ions(&mut self, warnings: &mut Vec<String>) {
        let Some(density) = self.electron_density.clone().filter(|_| self.ions.is_empty()) else { return };
        self.ions.push(FileIon {
            mass_amu: DEUTERON_AMU,
            charge_e: 1.0,
            density,
            temperature: None,
            is_fast: false,
        });
        let assumed = if self.add_carbon(true) {
            "deuterium, and the carbon that gives its Z_eff"
        } else {
            "deuterium"
        };
        warnings.push(format!(
            "`plasma.file` lists no ions, so they are {assumed}; `plasma.ions` can name others"
        ));
    }
}
