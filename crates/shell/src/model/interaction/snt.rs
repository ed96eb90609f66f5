//! KSHELL's `.snt` format. `docs/interactions.md` describes it.

use super::comments::Comments;
use super::elements::{PAULI, one_body_key, two_body_fault, two_body_key};
use super::filling::{Misfit, has_whole_shell};
use super::lines::{Line, Reader, check_last_number, read_text};
use super::listing::{Seen, VALUE, element, orbits, positive, with_hint};
use super::snt_writer::SCHEMATIC_MARK;
use super::{Interaction, MassScaling, OneBodyUnits, Recoil, ScalarOperator};
use crate::{ModelSpace, Orbit, Result, Species};
use std::ops::RangeInclusive;
use std::path::Path;

/// A lone number after method 0, which KSHELL ignores, is ħω in MeV if it is in this range.
const PLAUSIBLE_HBAR_OMEGA: RangeInclusive<f64> = 4.0..=100.0;

impl Interaction {
    /// Reads an `.snt` file, and checks its core against its orbits.
    pub fn read_snt(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let mut interaction = parse_and_check(&path.display().to_string(), &read_text(path)?, &mut |_| {})?;
        interaction.sources.0.push(path.to_owned());
        Ok(interaction)
    }

    /// Reads the text of an `.snt` file, with its core as written. `name` stands for the file in messages.
    pub fn parse_snt(name: &str, text: &str) -> Result<Self> {
        parse(name, text, &mut |_| {})
    }
}

/// For a user's file. Only a space with a whole shell is checked: a model with a few orbits may have any core.
pub(super) fn parse_and_check(name: &str, text: &str, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
    let interaction = parse(name, text, assumed)?;
    for species in Species::BOTH {
        let orbits = interaction.space.orbits_of(species);
        let Some(misfit) =
            Misfit::find(interaction.space.core(species), &orbits).filter(|_| has_whole_shell(&orbits))
        else {
            continue;
        };
        let hint = match (interaction.has_holes(species), misfit.suggests_holes()) {
            (true, _) => "with the holes' orbits empty, ",
            (false, true) => "a core under holes is written negative; as it is, ",
            (false, false) => "",
        };
        let header = Reader::new(name, text, Line::is_text).next(String::new)?;
        return Err(header.error(format!("{hint}{misfit}: correct the core on this line, or the orbits' n")));
    }
    Ok(interaction)
}

fn parse(name: &str, text: &str, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
    let mut reader = Reader::new(name, text, Line::is_text);
    let mut interaction = reader.space(name)?;
    interaction.schematic = text.lines().any(|line| line.trim() == SCHEMATIC_MARK);
    let one_body = reader.one_body(&mut interaction)?;
    let two_body = reader.two_body(&mut interaction, &count_hint(&one_body)?)?;
    check_last_number(name, text)?;

    match [&one_body, &two_body].map(hbar_omega_after_method_zero) {
        [Some(first), Some(second)] if first != second => {
            let line = one_body.number;
            return Err(two_body.error(format!("ħω is {second} here, but {first} on line {line}")));
        }
        [Some(hbar_omega), _] | [_, Some(hbar_omega)] => interaction.offer_hbar_omega(hbar_omega),
        [None, None] => {}
    }
    Comments::read(name, text)?.apply(&mut interaction, assumed);
    // A negative charge for a hole is that of the hole, not of the nucleon.
    for (charge, is_hole) in interaction.stated.charges.iter_mut().flatten().zip(interaction.holes) {
        if is_hole {
            *charge = charge.abs();
        }
    }
    Ok(interaction)
}

/// IMSRG programs write `count 0 ħω`. Two numbers there are what is left of a mass scaling.
fn hbar_omega_after_method_zero(header: &Line<'_>) -> Option<f64> {
    let is_lone = header.integer(1, "").ok() == Some(0) && header.numbers() == 3;
    header.real(2, "").ok().filter(|value| is_lone && PLAUSIBLE_HBAR_OMEGA.contains(value))
}

/// For errors that a wrong count in the one-body `header` would cause further down.
fn count_hint(header: &Line<'_>) -> Result<String> {
    let count = header.natural(0, "the number of one-body elements")?;
    Ok(format!("is the count of {count} one-body elements on line {} right?", header.number))
}

impl<'a> Reader<'a> {
    /// An interaction without elements, in the file's space.
    pub(super) fn space(&mut self, name: &str) -> Result<Interaction> {
        let header = self.next(|| "before the model space: it is empty, or not an .snt file".to_owned())?;
        let counts = [
            header.natural(0, "the number of proton orbits")?,
            header.natural(1, "the number of neutron orbits")?,
        ];
        let signed_core = [header.integer(2, "the core's Z")?, header.integer(3, "the core's N")?];
        let mut space = ModelSpace::new(0, 0, &[])?;
        let total = counts[0] + counts[1];
        for done in 0..total {
            let line = self.listed(&header, done, total, "orbits")?;
            let (species, two_tz) =
                if done < counts[0] { (Species::Proton, -1) } else { (Species::Neutron, 1) };
            let index = done + 1;
            let announced = header.number;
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
        // A negative core includes the orbits, which hold holes.
        let holes = signed_core.map(|core| core < 0);
        let mut core = signed_core.map(i32::unsigned_abs);
        for species in Species::BOTH.into_iter().filter(|species| holes[species.index()]) {
            let closed = core[species.index()];
            let states = space.states(species);
            core[species.index()] = closed.checked_sub(states).ok_or_else(|| {
                header
                    .error(format!("a core of {closed} {species}s has no room for holes in {states} states"))
            })?;
        }
        Ok(Interaction {
            holes,
            ..Interaction::new(name, ModelSpace::new(core[0], core[1], space.orbits())?)
        })
    }

    /// Returns the list's first line.
    fn one_body(&mut self, interaction: &mut Interaction) -> Result<Line<'a>> {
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
        let hint = count_hint(&header)?;
        let mut seen = Seen::default();
        for done in 0..count {
            let line = self.listed(&header, done, count, "one-body elements")?;
            let orbits =
                orbits(&line, interaction.space.orbits().len()).map_err(|error| with_hint(error, &hint))?;
            let key = one_body_key(&interaction.space, orbits).map_err(|error| line.error(error))?;
            let value = element(&line, 2, VALUE)?;
            seen.record(&interaction.name, line.number, key, [value, 0.0])?;
            interaction.elements.one_body.insert(key, value);
        }
        Ok(header)
    }

    /// Returns the list's first line.
    fn two_body(&mut self, interaction: &mut Interaction, hint: &str) -> Result<Line<'a>> {
        let header =
            self.next(|| format!("before the two-body elements: it is cut short, or else {hint}"))?;
        let count = two_body_header(&header, interaction).map_err(|error| with_hint(error, hint))?;
        let mut seen = Seen::default();
        for done in 0..count {
            let line = self.listed(&header, done, count, "two-body elements")?;
            if done == 0 && line.fields() < 6 {
                return Err(line.error(format!("expected a two-body element, `a b c d J V`; {hint}")));
            }
            let orbits = orbits(&line, interaction.space.orbits().len())?;
            let j = line.natural(4, "J")?;
            let value = element(&line, 5, VALUE)?;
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
            seen.record(&interaction.name, line.number, key, [sign * value, sign * kinetic])?;
        }
        let listed = Vec::from_iter(seen.into_values());
        interaction.elements.two_body = listed.iter().map(|&(key, [value, _])| (key, value)).collect();
        if let Some(recoil) = &mut interaction.recoil {
            let kinetic = listed.iter().map(|&(key, [_, kinetic])| (key, kinetic));
            recoil.elements.two_body = kinetic.filter(|&(_, kinetic)| kinetic != 0.0).collect();
        }
        self.finish(&header, count, "two-body elements")?;
        Ok(header)
    }
}

/// Sets the dependence on mass, and returns the count.
fn two_body_header(header: &Line<'_>, interaction: &mut Interaction) -> Result<u32> {
    let count = header.natural(0, "the number of two-body elements")?;
    match header.integer(1, "the two-body method")? {
        0 => Ok(count),
        1 => {
            let reference_mass = positive(header, 2, "the reference mass")?;
            let power = header.real(3, "the power of the mass scaling")?;
            interaction.scaling = MassScaling::Power { reference_mass, power };
            Ok(count)
        }
        10 => {
            let hbar_omega = positive(header, 2, "ħω")?;
            interaction.recoil = Some(Recoil { hbar_omega, elements: ScalarOperator::default() });
            Ok(count)
        }
        other => Err(header.error(format!("unknown two-body method {other}: it must be 0, 1 or 10"))),
    }
}
