//! Osborne's p-files: blocks headed `count psinorm name(unit) derivative`, and one that lists the ions.

use super::{Curve, FileIon, MOST_IONS, ProfileFile, Text};
use crate::Result;
use crate::tables::lines::is_comment;
use crate::tables::names::plain;
use deuteron_support::text::quoted;
use std::collections::HashMap;

/// Carbon in deuterium, with a deuterium beam: the charge and the mass of each.
const USUAL_IONS: [[f64; 2]; 3] = [[6.0, 12.0], [1.0, 2.0], [1.0, 2.0]];

pub fn is_heading(line: &str) -> bool {
    let mut words = line.split_whitespace();
    words.next().is_some_and(|count| count.parse::<usize>().is_ok()) && words.next() == Some("psinorm")
}

/// The size of a block's unit; nothing for a block that is not read.
fn unit(name: &str, given: &str) -> Option<Result<f64, String>> {
    let known: &[(&str, f64)] = match name {
        "te" | "ti" => &[("kev", 1e3), ("ev", 1.0)],
        "omeg" => &[("krads", 1e3), ("rads", 1.0)],
        "er" => &[("kvm", 1e3), ("vm", 1.0)],
        _ if ["ne", "ni", "nb"].contains(&name) || name.starts_with("nz") => {
            &[("1020m3", 1e20), ("1019m3", 1e19), ("1013cm3", 1e19), ("m3", 1.0)]
        }
        _ => return None,
    };
    let found = known.iter().find(|(own, _)| given.is_empty() || plain(given) == *own);
    Some(found.map(|&(_, size)| size).ok_or_else(|| format!("{} is no known unit of {name}", quoted(given))))
}

pub fn read(text: &Text) -> Result<ProfileFile> {
    let (mut blocks, mut species) = (HashMap::new(), None);
    let filled = (0..text.lines.len())
        .filter(|&index| !text.words(index).is_empty() && !is_comment(&text.lines[index]));
    let mut indices = filled.skip_while(|&index| text.words(index)[0].parse::<usize>().is_err());
    while let Some(head) = indices.next() {
        let heading = text.lines[head].to_lowercase();
        let words: Vec<&str> = heading.split_whitespace().collect();
        let (Some(Ok(count)), Some(&kind @ ("psinorm" | "n")), Some(title)) =
            (words.first().map(|word| word.parse::<usize>()), words.get(1), words.get(2))
        else {
            return Err(text
                .error(head, format!("{} is cut off, or heads no block", quoted(text.lines[head].trim()))));
        };
        let (name, given) =
            if kind == "n" { ("the ions", "") } else { title.split_once('(').unwrap_or((title, "")) };
        let is_row = |&index: &usize| {
            text.words(index).len() >= 3 && text.words(index)[1].starts_with(|c: char| !c.is_alphabetic())
        };
        let rows: Vec<usize> = indices.by_ref().take(count).take_while(is_row).collect();
        if rows.len() < count {
            return Err(text.error(
                head,
                format!("the block of {name} is cut off after {} of its {count} rows", rows.len()),
            ));
        }
        let rows = || rows.iter().map(|&index| text.numbers(index, 0)).collect::<Result<Vec<_>>>();
        if kind == "n" {
            species = Some(rows()?.iter().map(|row| [row[1], row[2]]).collect::<Vec<_>>());
        } else if let Some(size) = unit(name, given.trim_end_matches(')')) {
            let size = size.map_err(|reason| text.error(head, reason))?;
            let (xs, values): (Vec<f64>, _) = rows()?.iter().map(|row| (row[0], size * row[1])).unzip();
            text.check_points(&format!("the psinorm of {name}"), &xs, head)?;
            blocks.insert(name.to_owned(), Curve { xs, values });
        }
    }
    let mut file = ProfileFile {
        format: "a p-file",
        electron_density: blocks.remove("ne"),
        electron_temperature: blocks.remove("te"),
        ion_temperature: blocks.remove("ti"),
        rotation: blocks.remove("omeg"),
        radial_field: blocks.remove("er"),
        ..ProfileFile::default()
    };
    if species.as_ref().is_some_and(|species| !(2..=MOST_IONS).contains(&species.len())) {
        return Err(text.error(
            None,
            format!("the file must list from 2 to {MOST_IONS} ions: impurities, the main ion and the beam"),
        ));
    } else if species.is_none() {
        file.warnings.push(
            "the p-file names no ions, or is cut off, so they are taken for deuterium and carbon".to_owned(),
        );
    }
    add_ions(&mut file, species.as_deref().unwrap_or(&USUAL_IONS), blocks);
    Ok(file)
}

/// The impurities come first, then the main ion, then the beam. Neutrality gives one density that is missing.
fn add_ions(file: &mut ProfileFile, species: &[[f64; 2]], mut blocks: HashMap<String, Curve>) {
    let (main, mut absent) = (species.len().max(3) - 2, vec![]);
    for index in [main].into_iter().chain((0..species.len()).filter(|&index| index != main)) {
        let name =
            if index < main { format!("nz{}", index + 1) } else { ["ni", "nb"][index - main].to_owned() };
        let [charge_e, mass_amu] = species[index];
        match blocks.remove(&name) {
            Some(density) => file.ions.push(FileIon {
                mass_amu,
                charge_e,
                density,
                temperature: None,
                is_fast: index > main,
            }),
            None if index <= main => absent.push((name, charge_e, mass_amu)),
            None => {}
        }
    }
    if let (Some((name, charge_e, mass_amu)), Some(electrons)) =
        (absent.into_iter().next(), &file.electron_density)
    {
        let charge = |x: f64| file.ions.iter().map(|ion| ion.charge_e * ion.density.at(x)).sum::<f64>();
        let density = electrons.map(|x, electrons| (electrons - charge(x)).max(0.0) / charge_e);
        let place = if name == "ni" { 0 } else { file.ions.len() };
        file.ions.insert(place, FileIon { mass_amu, charge_e, density, temperature: None, is_fast: false });
        file.warnings.push(format!("the p-file has no block {name}, or is cut off, so neutrality gives it"));
    }
}
