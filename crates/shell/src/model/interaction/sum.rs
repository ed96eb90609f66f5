//! Sums of interactions.

use super::{Cuts, Interaction, MassScaling, usable};
use crate::{Error, ModelSpace, Nucleus, Result};

impl ModelSpace {
    /// For each of its orbits, the number of the same orbit in another space.
    pub(super) fn places_in(&self, other: &Self) -> Vec<Option<usize>> {
        self.orbits().iter().map(|orbit| other.orbits().iter().position(|own| own == orbit)).collect()
    }

    /// Its core and its orbits, for messages.
    pub(super) fn describe(&self) -> String {
        let [protons, neutrons] = crate::Species::BOTH.map(|species| self.core(species));
        let orbits = Vec::from_iter(self.orbits().iter().map(|orbit| orbit.name()));
        format!("{} above Z = {protons} and N = {neutrons}", orbits.join(" "))
    }

    pub(super) fn has_core_of(&self, other: &Self) -> bool {
        crate::Species::BOTH.iter().all(|&species| self.core(species) == other.core(species))
    }
}

impl Interaction {
    /// Adds a multiple of another that has the same core and orbits, in any order. Two no-core files may differ in
    /// their highest shell.
    ///
    /// The sum keeps this one's dependence on mass. If the other's differs, the sum is made for the mass of a
    /// `nucleus`, and refuses any other.
    pub fn add(&mut self, other: &Self, factor: f64, nucleus: Option<Nucleus>) -> Result<()> {
        let is_unscaled = [&*self, other].iter().all(|part| part.scaling == MassScaling::None);
        let Some(files) = self.files.plus(&other.files, factor).filter(|_| is_unscaled) else {
            self.detach()?;
            return self.add_elements(&*other.whole()?, factor, nucleus.map(Nucleus::mass));
        };
        self.add_elements(other, factor, nucleus.map(Nucleus::mass))?;
        self.files = files;
        Ok(())
    }

    /// What is added to a no-core Hamiltonian is V alone, in the same oscillator.
    pub(super) fn check_addition(&self, added: &Self) -> Result<()> {
        let fault = match self.hbar_omega().zip(added.hbar_omega()) {
            _ if !self.is_intrinsic() => return Ok(()),
            _ if added.is_intrinsic() => "has the kinetic energy too, which would count twice".to_owned(),
            Some((own, other)) if (own - other).abs() > 1e-3 => format!("is for ħω = {other} MeV, not {own}"),
            _ => return Ok(()),
        };
        Err(Error::mismatch(format!("{} cannot be added to {}: it {fault}", added.name, self.name)))
    }

    pub(super) fn add_elements(&mut self, other: &Self, factor: f64, mass: Option<u32>) -> Result<()> {
        let places = other.space.places_in(&self.space);
        let missing = self.space.orbits().iter().filter(|orbit| !other.space.orbits().contains(orbit));
        let lowest_missing = missing.map(|orbit| orbit.quanta()).min();
        let have_same_orbits = lowest_missing.is_none() && !places.contains(&None);
        let are_no_core = self.is_intrinsic() && self.space.is_no_core() && other.space.is_no_core();
        if !(self.space.has_core_of(&other.space) && (have_same_orbits || are_no_core)) {
            return Err(Error::mismatch(format!(
                "{} is in another model space than {}: it has {}, not {}",
                other.name,
                self.name,
                other.space.describe(),
                self.space.describe()
            )));
        }
        if self.holes != other.holes {
            return Err(Error::mismatch(format!(
                "{} and {} cannot be added: only one of them is for holes",
                self.name, other.name
            )));
        }
        let in_own_units =
            |mass: u32| other.scaled(mass, Cuts::NONE).times(self.factors(mass).map(f64::recip));
        let scale_alike = in_own_units(10).agrees_with(&in_own_units(100));
        let only_mass = self.stated.only_mass.or(other.stated.only_mass);
        let mass = mass.or(only_mass);
        let added = match mass {
            Some(mass) => {
                self.check_mass(mass)?;
                other.check_mass(mass)?;
                in_own_units(mass)
            }
            None if scale_alike => in_own_units(10),
            None => {
                let reason = format!(
                    "{} and {} depend on the mass in unlike ways, so their sum needs a nucleus (--nucleus)",
                    self.name, other.name
                );
                return Err(Error::invalid("nucleus", reason));
            }
        };
        let mut elements = self.elements.clone();
        elements.add(factor, &added.renumbered(&self.space, &places)?);
        for value in elements.values().chain([factor]) {
            usable(value)?;
        }
        self.elements = elements;
        self.stated.only_mass = if scale_alike { only_mass } else { mass };
        let cuts = [self.pair_cut(), other.pair_cut(), lowest_missing.map(|quanta| quanta.saturating_sub(1))];
        self.stated.pair_cut = cuts.into_iter().flatten().min();
        self.stated.zero_body += factor * other.stated.zero_body;
        self.stated.is_imsrg |= other.stated.is_imsrg;
        self.schematic &= other.schematic;
        let weight = if factor == 1.0 { "+".to_owned() } else { format!("{factor:+}") };
        self.name = format!("{}{weight}{}", self.short_name(), other.short_name());
        self.sources.0.extend_from_slice(other.sources());
        Ok(())
    }

    pub(super) fn check_mass(&self, mass: u32) -> Result<()> {
        match self.stated.only_mass {
            Some(only) if only != mass => Err(Error::mismatch(format!(
                "{} was summed for A = {only}, and its parts depend on the mass in unlike ways: for A = {mass}, add them anew (--add)",
                self.name
            ))),
            _ => Ok(()),
        }
    }
}
