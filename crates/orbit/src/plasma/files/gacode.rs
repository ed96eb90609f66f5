//! GACODE's `input.gacode`, and the older `input.profiles`. Their toroidal angle runs against φ.

use super::{Curve, FileIon, MOST_IONS, ProfileFile, Text};
use crate::Result;
use deuteron_support::text::number;
use std::collections::HashMap;

/// Under the names of `input.profiles`, in lower case, such as `ni_2`.
type Columns = HashMap<String, Vec<f64>>;

struct Species {
    charge_e: f64,
    mass_amu: f64,
    is_fast: bool,
}

/// Each comment, with the lines of data that follow it.
fn blocks<'a>(text: &'a Text) -> Vec<(usize, &'a str, Vec<usize>)> {
    let mut blocks = vec![];
    for (index, line) in text.lines.iter().map(|line| line.trim()).enumerate() {
        match (line.strip_prefix('#'), blocks.last_mut()) {
            (Some(title), _) => blocks.push((index, title.trim(), vec![])),
            (None, Some((_, _, rows))) if !line.is_empty() && !line.contains('=') => rows.push(index),
            _ => {}
        }
    }
    blocks
}

/// The columns of a block from the `first`. It must have `points` rows of one width.
fn columns_of(
    text: &Text,
    (head, name): (usize, &str),
    rows: &[usize],
    points: usize,
    first: usize,
) -> Result<Vec<Vec<f64>>> {
    let width = rows.first().map_or(0, |&row| text.words(row).len());
    if width > 1 + MOST_IONS {
        return Err(
            text.error(head, format!("the block of {name} has more than the limit of {MOST_IONS} columns"))
        );
    }
    let whole = rows.iter().take_while(|&&row| text.words(row).len() == width).count();
    if whole != points || rows.len() != points {
        let fault = if whole < points { "is cut off" } else { "is too long" };
        return Err(
            text.error(head, format!("the block of {name} {fault}: it has {whole} whole rows, not {points}"))
        );
    }
    let rows = rows.iter().map(|&row| text.numbers(row, first)).collect::<Result<Vec<_>>>()?;
    Ok((0..width.saturating_sub(first)).map(|column| rows.iter().map(|row| row[column]).collect()).collect())
}

/// Blocks are headed `# name | unit`. A profile's rows start with their number, and have a column for each ion.
pub fn read(text: &Text) -> Result<ProfileFile> {
    let name_of = |title: &str| title.split('|').next().unwrap_or_default().trim().to_lowercase();
    let blocks: Vec<_> =
        blocks(text).into_iter().map(|(head, title, rows)| (head, name_of(title), rows)).collect();
    let rows_of = |name: &str| blocks.iter().find(|block| block.1 == name).map_or(&[][..], |block| &block.2);
    let list = |name: &str| {
        Ok(rows_of(name).iter().map(|&row| text.numbers(row, 0)).collect::<Result<Vec<_>>>()?.concat())
    };
    let (announced, charges, masses): (Result<Vec<f64>>, Vec<f64>, Vec<f64>) =
        (list("nexp"), list("z")?, list("mass")?);
    let points = announced?.first().map_or(rows_of("rho").len(), |&count| count as usize);
    let types: Vec<&str> = rows_of("type").iter().flat_map(|&row| text.words(row)).collect();
    let is_fast = |ion: usize| types.get(ion).is_some_and(|kind| kind.eq_ignore_ascii_case("[fast]"));
    let species = charges.into_iter().zip(masses).enumerate();
    let species =
        species.map(|(ion, (charge_e, mass_amu))| Species { charge_e, mass_amu, is_fast: is_fast(ion) });

    let mut columns = Columns::new();
    let from_rho = blocks.iter().skip_while(|block| block.1 != "rho");
    for (head, name, rows) in
        from_rho.filter(|(head, _, rows)| !rows.is_empty() || text.lines[*head].contains('|'))
    {
        let (is_of_ions, own) =
            (["ni", "ti", "vtor"].contains(&&name[..]), if name == "w0" { "omega0" } else { name });
        // From row 1,000 GACODE writes asterisks for the number.
        for (column, values) in (1..).zip(columns_of(text, (*head, name), rows, points, 1)?) {
            columns.insert(if is_of_ions { format!("{own}_{column}") } else { own.to_owned() }, values);
        }
    }
    assemble(text, "an input.gacode file", &columns, &species.collect::<Vec<_>>())
}

/// Blocks of five columns, whose titles may touch. Only comments name the ions.
pub fn read_profiles(text: &Text) -> Result<ProfileFile> {
    let announced =
        |line: &String| line.to_lowercase().replace(' ', "").strip_prefix("n_exp=")?.trim().parse().ok();
    let points = text
        .lines
        .iter()
        .find_map(announced)
        .ok_or_else(|| text.error(None, "N_EXP is no number of points"))?;
    let (mut columns, mut species) = (Columns::new(), vec![]);
    for (head, title, rows) in blocks(text) {
        let title = title.to_lowercase().replace(" (", "(");
        let words: Vec<&str> =
            title.split_whitespace().flat_map(|word| word.split_inclusive([')', ']'])).collect();
        if let [.., charge, mass, kind @ ("[therm]" | "[fast]")] = words[..]
            && let (Some(charge_e), Some(mass_amu)) = (number(charge), number(mass))
        {
            species.push(Species { charge_e, mass_amu, is_fast: kind == "[fast]" });
        } else if let (Some(first), false) = (words.first(), rows.is_empty()) {
            let names = words.iter().map(|word| word.split('(').next().unwrap_or_default().to_owned());
            columns.extend(names.zip(columns_of(text, (head, first), &rows, points, 0)?));
        }
    }
    let mut file = assemble(text, "an input.profiles file", &columns, &species)?;
    if file.rotation.is_none() && !columns.contains_key("vtor_1") {
        file.warnings
            .push("the file has no block vtor, or is cut off, so the plasma does not rotate".to_owned());
    }
    Ok(file)
}

fn assemble(
    text: &Text,
    format: &'static str,
    columns: &Columns,
    species: &[Species],
) -> Result<ProfileFile> {
    let needed = |name: &str| {
        columns.get(name).ok_or_else(|| text.error(None, format!("the file is cut off, or lacks `{name}`")))
    };
    let flux = needed("polflux")?;
    let psi_n: Vec<f64> =
        flux.iter().map(|own| ((own - flux[0]) / (flux[flux.len() - 1] - flux[0])).abs()).collect();
    text.check_points("polflux, over its last value,", &psi_n, None)?;
    text.check_points("rho", needed("rho")?, None)?;
    let curve = |values: &[f64], unit: f64| Curve {
        xs: psi_n.clone(),
        values: values.iter().map(|value| unit * value).collect(),
    };
    let filled = |name: &str| columns.get(name).filter(|values| values.iter().any(|&value| value != 0.0));
    let mut file = ProfileFile {
        format,
        rho_tor: Some(curve(needed("rho")?, 1.0)),
        electron_density: Some(curve(needed("ne")?, 1e19)),
        electron_temperature: Some(curve(needed("te")?, 1e3)),
        ion_temperature: Some(curve(needed("ti_1")?, 1e3)),
        z_eff: filled("z_eff").map(|values| curve(values, 1.0)),
        rotation: filled("omega0").map(|values| curve(values, -1.0)),
        ..ProfileFile::default()
    };
    if species.len() > MOST_IONS {
        return Err(text.error(None, format!("the file has more than the limit of {MOST_IONS} ions")));
    }
    for (ion, &Species { charge_e, mass_amu, is_fast }) in (1..).zip(species) {
        let density = curve(needed(&format!("ni_{ion}"))?, 1e19);
        let temperature = filled(&format!("ti_{ion}")).map(|values| curve(values, 1e3));
        file.ions.push(FileIon { mass_amu, charge_e, density, temperature, is_fast });
    }
    let measured = (1..=species.len()).find_map(|ion| Some((ion, filled(&format!("vtor_{ion}"))?)));
    if let (None, Some((ion, speeds)), Some(major), Some(minor)) =
        (&file.rotation, measured, filled("rmaj"), filled("rmin"))
    {
        let rates: Vec<f64> =
            (0..speeds.len()).map(|point| speeds[point] / (major[point] + minor[point])).collect();
        file.rotation = Some(curve(&rates, -1.0));
        file.findings.push(format!(
            "the file's own rotation is zero, so that of its ion {ion} at the outer midplane is used"
        ));
    }
    Ok(file)
}
