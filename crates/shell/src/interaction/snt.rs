//! KSHELL's `.snt` format. `docs/interactions.md` describes it.

use super::elements::{PAULI, one_body_key, two_body_fault, two_body_key};
use super::lines::{Line, Reader, check_last_number, read_text};
use super::listing::{Seen, VALUE, element, orbits, positive, with_hint};
use super::snt_writer::SCHEMATIC_MARK;
use super::{Elements, Interaction, MassScaling, OneBodyUnits, Recoil};
use crate::{ModelSpace, Orbit, Result, Species};
use std::path::Path;

impl Interaction {
    /// Reads an `.snt` file.
    pub fn read_snt(path: impl AsRef<Path>) -> Result<Self> {
        Self::parse_snt(&path.as_ref().display().to_string(), &read_text(path.as_ref())?)
    }

    /// Reads the text of an `.snt` file. `name` stands for the file in messages.
    pub fn parse_snt(name: &str, text: &str) -> Result<Self> {
        let mut reader = Reader::new(name, text, Line::is_text);
        let mut interaction = Self::new(name, reader.space()?);
        interaction.schematic = text.lines().any(|line| line.trim() == SCHEMATIC_MARK);
        let after_one_body = reader.one_body(&mut interaction)?;
        reader.two_body(&mut interaction, &after_one_body)?;
        check_last_number(name, text)?;
        Ok(interaction)
    }
}

impl Reader<'_> {
    fn space(&mut self) -> Result<ModelSpace> {
        let header = self.next(|| "before the model space: it is empty, or not an .snt file".to_owned())?;
        let counts = [
            header.natural(0, "the number of proton orbits")?,
            header.natural(1, "the number of neutron orbits")?,
        ];
        let mut space =
            ModelSpace::new(header.natural(2, "the core's Z")?, header.natural(3, "the core's N")?, &[])?;
        let total = counts[0] + counts[1];
        for done in 0..total {
            let line = self.listed(&header, done, total, "orbits")?;
            let (species, two_tz) =
                if done < counts[0] { (Species::Proton, -1) } else { (Species::Neutron, 1) };
            let (index, announced) = (done + 1, header.number);
            if line.natural(0, "the orbit's index")? != index || line.fields() < 5 {
                return Err(line.error(format!("expected orbit {index} of the {total} that line {announced} announces, as `{index} n l 2j 2tz`")));
            }
            if line.integer(4, "2tz")? != two_tz {
                return Err(line.error(format!(
                    "by the counts on line {announced}, orbit {index} is a {species}'s and has 2tz = {two_tz}"
                )));
            }
            let orbit =
                Orbit::new(species, line.natural(1, "n")?, line.natural(2, "l")?, line.natural(3, "2j")?);
            orbit.and_then(|orbit| space.push(orbit)).map_err(|error| line.error(error))?;
        }
        Ok(space)
    }

    /// Returns a hint for errors that a wrong count would cause further down.
    fn one_body(&mut self, interaction: &mut Interaction) -> Result<String> {
        let header = self.next(|| "before the one-body elements: it is cut short".to_owned())?;
        let count = header.natural(0, "the number of one-body elements")?;
        interaction.one_body_units = match header.integer(1, "the one-body method")? {
            0 => OneBodyUnits::Mev(None),
            1 => OneBodyUnits::Mev(Some(positive(&header, 2, "ħω")?)),
            10 => OneBodyUnits::Kinetic(positive(&header, 2, "ħω")?),
            other => {
                return Err(header.error(format!("unknown one-body method {other}: it must be 0, 1 or 10")));
            }
        };
        let hint = format!("is the count of {count} one-body elements on line {} right?", header.number);
        let mut seen = Seen::default();
        for done in 0..count {
            let line = self.listed(&header, done, count, "one-body elements")?;
            let orbits =
                orbits(&line, interaction.space.orbits().len()).map_err(|error| with_hint(error, &hint))?;
            let key = one_body_key(&interaction.space, orbits).map_err(|error| line.error(error))?;
            let value = element(&line, 2, VALUE)?;
            seen.record(&line, key, [value, 0.0])?;
            interaction.elements.one_body.insert(key, value);
        }
        Ok(hint)
    }

    fn two_body(&mut self, interaction: &mut Interaction, hint: &str) -> Result<()> {
        let header =
            self.next(|| format!("before the two-body elements: it is cut short, or else {hint}"))?;
        let count = two_body_header(&header, interaction).map_err(|error| with_hint(error, hint))?;
        let mut seen = Seen::default();
        for done in 0..count {
            let line = self.listed(&header, done, count, "two-body elements")?;
            if done == 0 && line.fields() < 6 {
                return Err(line.error(format!("expected a two-body element, `a b c d J V`; {hint}")));
            }
            let (orbits, j, value) = (
                orbits(&line, interaction.space.orbits().len())?,
                line.natural(4, "J")?,
                element(&line, 5, VALUE)?,
            );
            let kinetic = if interaction.recoil.is_some() {
                element(&line, 6, "the seventh column, which method 10 needs")?
            } else {
                0.0
            };
            // Some programs list the pairs that the Pauli principle forbids, as zeros.
            if [value, kinetic] == [0.0; 2] && two_body_fault(&interaction.space, orbits, j) == Some(PAULI) {
                continue;
            }
            let (key, sign) =
                two_body_key(&interaction.space, orbits, j).map_err(|error| line.error(error))?;
            seen.record(&line, key, [sign * value, sign * kinetic])?;
            interaction.elements.two_body.insert(key, sign * value);
            if let Some(recoil) = interaction.recoil.as_mut().filter(|_| kinetic != 0.0) {
                recoil.elements.two_body.insert(key, sign * kinetic);
            }
        }
        self.finish(&header, count)
    }
}

/// Sets the dependence on mass, and returns the count.
fn two_body_header(header: &Line<'_>, interaction: &mut Interaction) -> Result<u32> {
    let count = header.natural(0, "the number of two-body elements")?;
    match header.integer(1, "the two-body method")? {
        0 => Ok(count),
        1 => {
            let (reference_mass, power) = (
                positive(header, 2, "the reference mass")?,
                header.real(3, "the power of the mass scaling")?,
            );
            interaction.scaling = MassScaling::Power { reference_mass, power };
            Ok(count)
        }
        10 => {
            let hbar_omega = positive(header, 2, "ħω")?;
            interaction.recoil = Some(Recoil { hbar_omega, elements: Elements::default() });
            Ok(count)
        }
        other => Err(header.error(format!("unknown two-body method {other}: it must be 0, 1 or 10"))),
    }
}
