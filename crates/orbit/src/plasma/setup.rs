//! A plasma from the keys of a case, and from its file where they are silent.

use super::files::{Coordinate, Curve, FileIon, MOST_IONS, ProfileFile};
use super::neutrality::{IMBALANCES, imbalance};
use super::profile::{DENSITIES, Profile, Radial, Range, TEMPERATURES};
use super::{Plasma, Population};
use crate::error::within;
use crate::field::Field;
use crate::numerics::constants::{AMU, CHARGE, ELECTRON_MASS, Species};
use crate::{Error, Result, case};

const ROTATIONS: Range = [-1e8, 1e8];
pub const FIELDS: Range = [-1e9, 1e9];
/// Fits leave densities and temperatures at the edge this far below zero, relative to their peaks.
const UNDERSHOOT: f64 = 0.01;

fn species(key: &str, mass_amu: f64, charge_e: f64) -> Result<Species> {
    Ok(Species {
        mass: AMU * within(&format!("{key}mass_amu"), mass_amu, 0.5, 1e3)?,
        charge: CHARGE * within(&format!("{key}charge_e"), charge_e, 0.1, 200.0)?,
    })
}

struct Sources<'a> {
    given: &'a case::Plasma,
    file: ProfileFile,
    radial: Radial<'a>,
    prefers_rho: bool,
}

impl Sources<'_> {
    fn of_file(&self, name: &str, curve: &Curve, range: Range) -> Result<Profile> {
        let least = -UNDERSHOOT * curve.values.iter().copied().fold(0.0, f64::max);
        let mut curve =
            curve.map(|_, value| if (least..range[0]).contains(&value) { range[0] } else { value });
        let mut coordinate = self.file.coordinate;
        if let Some(rho_tor) = self.file.rho_tor.as_ref().filter(|_| self.prefers_rho) {
            (curve.xs, coordinate) = (rho_tor.values.clone(), Coordinate::RhoTor);
        }
        self.radial.of_curve(&format!("plasma.file: {name}"), curve, coordinate, range)
    }

    /// The case's own, or else the file's.
    fn optional(
        &self,
        name: &str,
        given: &Option<case::Profile>,
        stored: &Option<Curve>,
        range: Range,
    ) -> Result<Option<Profile>> {
        match given {
            Some(given) => self.radial.profile(&format!("plasma.{name}"), given, range).map(Some),
            None => stored.as_ref().map(|curve| self.of_file(name, curve, range)).transpose(),
        }
    }

    fn required(
        &self,
        name: &str,
        given: &Option<case::Profile>,
        stored: &Option<Curve>,
        range: Range,
    ) -> Result<Profile> {
        let reason = if self.given.file.is_some() {
            "is missing, and `plasma.file` lacks it or is cut off"
        } else {
            "is missing"
        };
        self.optional(name, given, stored, range)?
            .ok_or_else(|| Error::invalid(format!("plasma.{name}"), reason))
    }

    fn given_ion(
        &self,
        key: &str,
        ion: &case::Ion,
        electrons: &Profile,
        common: &Profile,
    ) -> Result<Population> {
        let own = ion
            .temperature_ev
            .as_ref()
            .map(|own| self.radial.profile(&format!("{key}temperature_eV"), own, TEMPERATURES));
        let species = species(key, ion.mass_amu, ion.charge_e)?;
        let density = match (&ion.density_m3, ion.fraction) {
            (Some(density), None) => self.radial.profile(&format!("{key}density_m3"), density, DENSITIES)?,
            (None, Some(fraction)) => {
                let fraction = within(&format!("{key}fraction"), fraction, 0.0, 1.0)?;
                Profile { curve: electrons.curve.map(|_, density| fraction * density), is_confined: false }
            }
            _ => {
                return Err(Error::invalid(
                    format!("{key}density_m3"),
                    "or else `fraction` must be given, but not both",
                ));
            }
        };
        Ok(Population {
            species,
            density,
            temperature_ev: own.transpose()?.unwrap_or_else(|| common.clone()),
        })
    }

    fn stored_ion(&self, ion: &FileIon, common: &Profile) -> Result<Population> {
        let own = ion.temperature.as_ref().filter(|_| self.given.ion_temperature_ev.is_none());
        let own = own.map(|own| self.of_file("an ion's temperature", own, TEMPERATURES)).transpose()?;
        Ok(Population {
            species: species("plasma.file: an ion's ", ion.mass_amu, ion.charge_e)?,
            density: self.of_file("an ion's density", &ion.density, DENSITIES)?,
            temperature_ev: own.unwrap_or_else(|| common.clone()),
        })
    }

    fn populations(&self) -> Result<Vec<Population>> {
        let Self { given, file, .. } = self;
        let electrons = Population {
            species: Species { mass: ELECTRON_MASS, charge: -CHARGE },
            density: self.required(
                "electron_density_m3",
                &given.electron_density_m3,
                &file.electron_density,
                DENSITIES,
            )?,
            temperature_ev: self.required(
                "electron_temperature_eV",
                &given.electron_temperature_ev,
                &file.electron_temperature,
                TEMPERATURES,
            )?,
        };
        let common = self.required(
            "ion_temperature_eV",
            &given.ion_temperature_ev,
            &file.ion_temperature,
            TEMPERATURES,
        )?;
        let ions: Result<Vec<Population>> = match &given.ions {
            Some(ions) => {
                within("plasma.ions: the number", ions.len() as f64, 0.0, MOST_IONS as f64)?;
                let key = |index: usize| format!("plasma.ions[{index}].");
                ions.iter()
                    .enumerate()
                    .map(|(index, ion)| self.given_ion(&key(index), ion, &electrons.density, &common))
                    .collect()
            }
            None if file.ions.is_empty() => Err(Error::invalid("plasma.ions", "is missing")),
            None => {
                let is_thermal =
                    |ion: &&FileIon| !ion.is_fast && ion.density.values.iter().any(|&density| density != 0.0);
                file.ions.iter().filter(is_thermal).map(|ion| self.stored_ion(ion, &common)).collect()
            }
        };
        Ok([electrons].into_iter().chain(ions?).collect())
    }
}

impl Plasma {
    /// The file's numbers become part of the field's digest.
    pub fn new(given: &case::Plasma, field: &mut Field) -> Result<Self> {
        let (mut file, mut warnings) = (ProfileFile::default(), vec![]);
        let has_own_charges = given.ions.is_some() || given.electron_density_m3.is_some();
        if let Some(path) = &given.file {
            file = ProfileFile::read_with_carbon(path)?;
            warnings.append(&mut file.warnings);
            field.add_to_digest(std::mem::take(&mut file.hash));
            match file.imbalance().filter(|_| !has_own_charges) {
                Some((size, sentence)) if size > IMBALANCES[1] => {
                    return Err(Error::file(path, None, sentence));
                }
                found => warnings.extend(found.map(|(_, sentence)| sentence)),
            }
            if given.ions.is_none() {
                file.assume_ions(&mut warnings);
            }
        }
        let sources = Sources {
            given,
            file,
            radial: Radial::new(field),
            prefers_rho: !field.has_axisymmetric_surfaces(),
        };
        let file = &sources.file;
        let rotation =
            sources.optional("rotation_rad_s", &given.rotation_rad_s, &file.rotation, ROTATIONS)?;
        let mut plasma = Self {
            populations: sources.populations()?,
            rotation: rotation.filter(|rotation| rotation.curve.values.iter().any(|&rate| rate != 0.0)),
            radial_field: sources.optional("E_r", &None, &file.radial_field, FIELDS)?,
            findings: file.findings.clone(),
            warnings,
        };
        plasma.describe(file, field);
        plasma.warnings.extend(plasma.doubt(has_own_charges));
        Ok(plasma)
    }

    fn describe(&mut self, file: &ProfileFile, field: &Field) {
        if !file.format.is_empty() {
            let ion = |ion: &Population| {
                format!("Z = {} and {:.2} amu", ion.species.charge / CHARGE, ion.species.mass / AMU)
            };
            let ions: Vec<String> = self.ions().iter().map(ion).collect();
            let has_fast = file
                .ions
                .iter()
                .any(|ion| ion.is_fast && ion.density.values.iter().any(|&density| density > 0.0));
            let fast = if has_fast { "; its fast ions are no part of the background" } else { "" };
            self.findings.push(format!(
                "the profiles are from {}, and the ions have {}{fast}",
                file.format,
                ions.join(", ")
            ));
        }
        if let Some(rotation) = &self.rotation {
            let rate = rotation.at(0.1);
            self.findings.push(format!(
                "the core rotates at {:.3e} rad/s {}",
                rate.abs(),
                field.describe_direction(rate)
            ));
        }
    }

    fn doubt(&self, checks_charges: bool) -> Option<String> {
        let ions: Vec<(f64, &Curve)> =
            self.ions().iter().map(|ion| (ion.species.charge / CHARGE, &ion.density.curve)).collect();
        let (size, place) = imbalance(&self.electrons().density.curve, &ions);
        let densest = self.electrons().density.highest();
        if checks_charges && size > IMBALANCES[0] {
            let degree = if size > IMBALANCES[1] { "far from neutral, and so " } else { "" };
            Some(format!("the plasma is {degree}not quasineutral: {place}"))
        } else if densest < 1e16 {
            Some(format!("the electron density is at most {densest:e} m⁻³: is it in m⁻³?"))
        } else {
            let hottest = self.electrons().temperature_ev.highest();
            (hottest < 30.0)
                .then(|| format!("the electron temperature is at most {hottest} eV: is it in eV?"))
        }
    }
}
