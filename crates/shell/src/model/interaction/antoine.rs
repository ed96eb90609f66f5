//! ANTOINE's format, which TAURUS reads as `.sho`. `docs/interactions.md` describes it.

use super::filling::Misfit;
use super::isospin::{Listed, PairFactors, TwoBodyList};
use super::lines::{Line, Reader, check_last_number, data_lines};
use super::listing::{VALUE, element, positive};
use super::{Interaction, MassScaling};
use crate::{ModelSpace, Orbit, Result, Species};

/// `Tmin Tmax a b c d Jmin Jmax`.
const HEADING_FIELDS: usize = 8;

/// Whether the line after the title lists orbits in ANTOINE's way, and a block follows. Its files have no one
/// extension.
pub(super) fn is_antoine(text: &str) -> bool {
    data_lines("", text).take(2).any(|line| line.number > 1 && orbit_line(&line).is_ok())
        && data_lines("", text).any(|line| line.fields() == HEADING_FIELDS)
}

pub(super) fn parse(name: &str, text: &str) -> Result<Interaction> {
    let is_title = |line: &Line<'_>| line.is_text() || line.number == 1 && orbit_line(line).is_err();
    let mut reader = Reader::new(name, text, is_title);
    let line = reader.next(|| "before its orbits: it is empty, or not in ANTOINE's format".to_owned())?;
    let (has_two_lists, valence) = orbit_line(&line)?;
    let count = valence.orbits().len() / 2;

    let mut energies = record(&mut reader, count, "a single-particle energy")?;
    match has_two_lists {
        true => energies.extend(record(&mut reader, count, "a single-particle energy")?),
        false => energies.extend_from_within(..),
    }
    let line = reader.next(|| "before the mass scaling and the core".to_owned())?;
    let mut interaction = core_line(name, &line, &valence)?;
    interaction.elements.one_body =
        (0..).zip(energies).map(|(orbit, (_, energy))| ([orbit; 2], energy)).collect();

    let mut list = TwoBodyList::new(name, &valence);
    let mut next = Some(reader.next(|| "before the two-body elements: it is cut short".to_owned())?);
    while let Some(heading) = next {
        block(&mut reader, &heading, &valence.orbits()[..count], &mut list)?;
        next = reader.next_if(|_| true);
    }
    check_last_number(name, text)?;
    interaction.elements.two_body = list.into_elements(false)?;
    Ok(interaction)
}

/// The proton orbit whose label, 1000 n + 100 l + 2j, is in this place.
fn labelled_orbit(line: &Line<'_>, place: usize) -> Result<Orbit> {
    let label = line.natural(place, "an orbit, as 1000 n + 100 l + 2j")?;
    Orbit::new(Species::Proton, label / 1000, label / 100 % 10, label % 100)
        .map_err(|error| line.error(error))
}

/// Reads `type count labels…`. With type 2, each species has its own energies.
fn orbit_line(line: &Line<'_>) -> Result<(bool, ModelSpace)> {
    let kind = line.natural(0, "the type")?;
    let count = line.natural(1, "the number of orbits")? as usize;
    if !(1..=2).contains(&kind) || count == 0 || line.fields() != 2 + count {
        return Err(
            line.error("expected the type, 1 or 2, the number of orbits, and each as 1000 n + 100 l + 2j")
        );
    }
    let mut space = ModelSpace::new(0, 0, &[])?;
    for species in Species::BOTH {
        for place in 2..2 + count {
            space
                .push(Orbit { species, ..labelled_orbit(line, place)? })
                .map_err(|error| line.error(error))?;
        }
    }
    Ok((kind == 2, space))
}

/// Reads `scaled Z N x`, and the two numbers that TAURUS adds for ħω.
fn core_line(name: &str, line: &Line<'_>, valence: &ModelSpace) -> Result<Interaction> {
    let core = [line.natural(1, "the core's Z")?, line.natural(2, "the core's N")?];
    let space = ModelSpace::new(core[0], core[1], valence.orbits())?;
    for species in Species::BOTH {
        if let Some(misfit) = Misfit::find(space.core(species), &space.orbits_of(species)) {
            return Err(line.error(format!("{misfit}: correct this line")));
        }
    }
    let mut interaction = Interaction::new(name, space);
    let x = line.real(3, "the power of the mass scaling")?;
    interaction.scaling = match line.integer(0, "the kind of mass scaling")? {
        0 => MassScaling::None,
        1 => MassScaling::Power { reference_mass: f64::from(core[0]) + f64::from(core[1]) + 2.0, power: -x },
        other => {
            return Err(line.error(format!(
                "mass scaling {other} is not supported: it must be 0, or 1 to scale the two-body elements alone"
            )));
        }
    };
    if line.fields() > 5 {
        match line.integer(4, "the formula for ħω")? {
            0 => interaction.stated.has_fitted_radius = true,
            1 => {}
            2 => interaction.offer_hbar_omega(positive(line, 5, "ħω")?),
            other => return Err(line.error(format!("unknown formula for ħω, {other}: it must be 0, 1 or 2"))),
        }
    }
    Ok(interaction)
}

/// Reads the values under the heading `Tmin Tmax a b c d Jmin Jmax`: for each T, a record of those for each J.
fn block(
    reader: &mut Reader<'_>,
    heading: &Line<'_>,
    shared: &[Orbit],
    list: &mut TwoBodyList<'_>,
) -> Result<()> {
    if heading.fields() != HEADING_FIELDS {
        return Err(heading.error("expected the heading of a block, `Tmin Tmax a b c d Jmin Jmax`"));
    }
    let isospins = heading.natural(0, "the lowest T")?..=heading.natural(1, "the highest T")?;
    let spins = heading.natural(6, "the lowest J")?..=heading.natural(7, "the highest J")?;
    if isospins.is_empty() || *isospins.end() > 1 || spins.is_empty() {
        return Err(heading.error("T must run upwards within 0 and 1, and J must run upwards"));
    }
    let mut orbits = [0; 4];
    for (place, index) in (2..).zip(&mut orbits) {
        let orbit = labelled_orbit(heading, place)?;
        let unknown = || heading.error(format!("unknown orbit {orbit}: the space does not list it"));
        *index = shared.iter().position(|&listed| listed == orbit).ok_or_else(unknown)?;
    }
    for t in isospins {
        let values = record(reader, (spins.end() - spins.start()) as usize + 1, VALUE)?;
        // Blocks are filled up with zeros, also where J is impossible.
        for (j, (line, value)) in spins.clone().zip(values).filter(|(_, (_, value))| *value != 0.0) {
            list.add_isospin(&Listed { line, orbits, j, t, value }, PairFactors::ISOSCALAR)?;
        }
    }
    Ok(())
}

/// So many numbers, each with its line. They start on a new line, and may wrap.
fn record(reader: &mut Reader<'_>, count: usize, what: &str) -> Result<Vec<(usize, f64)>> {
    let mut numbers = vec![];
    while numbers.len() < count {
        let line = reader.next(|| format!("before {what}: it is cut short"))?;
        let missing = count - numbers.len();
        if line.fields() > missing {
            return Err(line.error(format!(
                "expected {missing} more numbers, each {what}, but found {}",
                line.fields()
            )));
        }
        for place in 0..line.fields() {
            numbers.push((line.number, element(&line, place, what)?));
        }
    }
    Ok(numbers)
}
