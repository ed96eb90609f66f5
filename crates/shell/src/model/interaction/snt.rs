//! KSHELL's `.snt` format. `docs/interactions.md` describes it.

use super::collected::Collected;
use super::comments::Comments;
use super::elements::{one_body_key, placed};
use super::excerpt::Keep;
use super::filling::{Misfit, has_whole_shell};
use super::lines::{Line, Reader};
use super::listing::{Seen, VALUE, element, orbits, positive, with_hint};
use super::no_core::{ListedOrbit, Parsed, Places, space_of};
use super::snt_writer::SCHEMATIC_MARK;
use super::text::Text;
use super::{Interaction, MassScaling, OneBodyUnits, Recoil, ScalarOperator};
use crate::{ModelSpace, Result, Species};
use std::ops::RangeInclusive;

/// A lone number after method 0, which KSHELL ignores, is ħω in MeV if it is in this range.
const PLAUSIBLE_HBAR_OMEGA: RangeInclusive<f64> = 4.0..=100.0;

impl Interaction {
    /// Reads the text of an `.snt` file, with its core as written. `name` stands for the file in messages.
    pub fn parse_snt(name: &str, text: &str) -> Result<Self> {
        Ok(parse(text, Text::ended(name), Keep::All, &mut |_| {})?.interaction)
    }
}

/// For a user's file. Only a space with a whole shell is checked: a model with a few orbits may have any core.
pub(super) fn parse_and_check(
    head: &str,
    rest: Text<'_>,
    keep: Keep,
    assumed: &mut dyn FnMut(&str),
) -> Result<Parsed> {
    let parsed = parse(head, rest, keep, assumed)?;
    let interaction = &parsed.interaction;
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
        let header = Reader::new(interaction.name(), head, Line::is_text).next(String::new)?;
        return Err(header.error(format!("{hint}{misfit}: correct the core on this line, or the orbits' n")));
    }
    Ok(parsed)
}

/// The `head` of the text holds all but the two-body elements, and the first of those.
fn parse(head: &str, rest: Text<'_>, keep: Keep, assumed: &mut dyn FnMut(&str)) -> Result<Parsed> {
    let name = &rest.name().to_owned();
    let mut reader = Reader::new(name, head, Line::is_text);
    let (mut interaction, places) = reader.space(name)?;
    interaction.schematic = head.lines().any(|line| line.trim() == SCHEMATIC_MARK);
    let one_body = reader.one_body(&mut interaction, &places)?;
    let hint = count_hint(&one_body)?;
    let two_body =
        reader.next(|| format!("before the two-body elements: it is cut short, or else {hint}"))?;
    let count = two_body_header(&two_body, &mut interaction).map_err(|error| with_hint(error, &hint))?;
    if let Some(line) = reader.next_if(|line| count > 0 && line.fields() < 6) {
        return Err(line.error(format!("expected a two-body element, `a b c d J V`; {hint}")));
    }
    let cuts = interaction.hold(keep, count);
    let listed = rest.collect(
        head,
        (&two_body, count),
        || Collected::new(cuts),
        |line, listed| two_body_element(line, &interaction, &places, listed),
        Collected::append,
    )?;
    let highest_pair = listed.highest_pair;
    interaction.set_listed(listed)?;

    match [&one_body, &two_body].map(hbar_omega_after_method_zero) {
        [Some(first), Some(second)] if first != second => {
            let line = one_body.number;
            return Err(two_body.error(format!("ħω is {second} here, but {first} on line {line}")));
        }
        [Some(hbar_omega), _] | [_, Some(hbar_omega)] => interaction.offer_hbar_omega(hbar_omega),
        [None, None] => {}
    }
    let comments = Comments::read(name, head)?;
    let is_nuhamil = comments.is_nuhamil;
    comments.apply(&mut interaction, assumed);
    if is_nuhamil || interaction.is_intrinsic() {
        interaction.offer_pair_cut(highest_pair);
    }
    // A negative charge for a hole is that of the hole, not of the nucleon.
    for (charge, is_hole) in interaction.stated.charges.iter_mut().flatten().zip(interaction.holes) {
        if is_hole {
            *charge = charge.abs();
        }
    }
    let is_bare = interaction.elements.one_body.is_empty() && !interaction.is_intrinsic();
    let lacks_kinetic_energy = is_bare && (is_nuhamil || interaction.space.is_no_core());
    Ok(Parsed { interaction, lacks_kinetic_energy, highest_pair })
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
    /// An interaction without elements, in the file's space, and the place there of each orbit of the file.
    pub(super) fn space(&mut self, name: &str) -> Result<(Interaction, Places)> {
        let header = self.next(|| "before the model space: it is empty, or not an .snt file".to_owned())?;
        let counts = [
            header.natural(0, "the number of proton orbits")?,
            header.natural(1, "the number of neutron orbits")?,
        ];
        let signed_core = [header.integer(2, "the core's Z")?, header.integer(3, "the core's N")?];
        let mut lines = vec![];
        let mut listed: Vec<ListedOrbit> = vec![];
        let mut alternates = false;
        let total = counts[0] + counts[1];
        for done in 0..total {
            let line = self.listed(&header, done, total, "orbits")?;
            let index = done + 1;
            let announced = header.number;
            if line.natural(0, "the orbit's index")? != index || line.fields() < 5 {
                return Err(line.error(format!("expected orbit {index} of the {total} that line {announced} announces, as `{index} n l 2j 2tz`")));
            }
            let shape = [line.natural(1, "n")?, line.natural(2, "l")?, line.natural(3, "2j")?];
            // NuHamil lists each orbit for a proton and then for a neutron.
            alternates |=
                done == 1 && counts[0] == counts[1] && shape == listed[0].1 && line.integer(4, "2tz")? == 1;
            let is_proton = if alternates { done % 2 == 0 } else { done < counts[0] };
            let (species, two_tz) = if is_proton { (Species::Proton, -1) } else { (Species::Neutron, 1) };
            if line.integer(4, "2tz")? != two_tz {
                return Err(line.error(format!(
                    "by the counts on line {announced}, orbit {index} is a {species}'s and has 2tz = {two_tz}"
                )));
            }
            listed.push((species, shape));
            lines.push(line);
        }
        let (space, places) = space_of(&listed).map_err(|(orbit, error)| lines[orbit].error(error))?;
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
        let space = ModelSpace::new(core[0], core[1], space.orbits())?;
        Ok((Interaction { holes, ..Interaction::new(name, space) }, places))
    }

    /// Returns the list's first line.
    fn one_body(&mut self, interaction: &mut Interaction, places: &[Option<usize>]) -> Result<Line<'a>> {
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
            let orbits = orbits(&line, places.len()).map_err(|error| with_hint(error, &hint))?;
            let Some(orbits) = placed(orbits, places) else { continue };
            let key = one_body_key(&interaction.space, orbits).map_err(|error| line.error(error))?;
            let value = element(&line, 2, VALUE)?;
            seen.record(&interaction.name, line.number, key, value)?;
            interaction.elements.one_body.insert(key, value);
        }
        Ok(header)
    }
}

fn two_body_element(
    line: &Line<'_>,
    interaction: &Interaction,
    places: &[Option<usize>],
    listed: &mut Collected,
) -> Result<()> {
    let orbits = orbits(line, places.len())?;
    let j = line.natural(4, "J")?;
    let value = element(line, 5, VALUE)?;
    let values = if interaction.recoil.is_none() {
        [value, 0.0]
    } else if line.fields() >= 8 && line.numbers() == 8 {
        // NuclearToolkit.jl puts a second part of V before the kinetic term.
        [value + element(line, 6, VALUE)?, element(line, 7, "the eighth column")?]
    } else {
        [value, element(line, 6, "the seventh column, which method 10 needs")?]
    };
    let Some(orbits) = placed(orbits, places) else { return Ok(()) };
    listed
        .push_in_any_order(&interaction.space, line.number, (orbits, j), values)
        .map_err(|error| line.error(error))
}

/// Sets the dependence on mass, and returns the count.
fn two_body_header(header: &Line<'_>, interaction: &mut Interaction) -> Result<u64> {
    let count = header.count(0, "the number of two-body elements")?;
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
