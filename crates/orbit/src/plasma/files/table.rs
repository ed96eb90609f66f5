//! Profiles in a table whose header names each column and its unit.

use super::{Coordinate, Curve, FileIon, ProfileFile, Text};
use crate::Result;
use crate::tables::lines::{SEPARATORS, fields, is_comment, values_of, with_units_attached};
use crate::tables::names::{PURE, Units, plain};
use crate::tables::numbers::Numbers;
use deuteron_support::text::quoted;

/// The symbol, the charge and the mass.
const ELEMENTS: [(&str, f64, f64); 14] = [
    ("i", 1.0, 2.0135532),
    ("h", 1.0, 1.0072765),
    ("d", 1.0, 2.0135532),
    ("t", 1.0, 3.0155007),
    ("he3", 2.0, 3.0149322),
    ("he", 2.0, 4.0015062),
    ("li", 3.0, 6.94),
    ("be", 4.0, 9.01),
    ("b", 5.0, 10.81),
    ("c", 6.0, 12.01),
    ("n", 7.0, 14.0),
    ("o", 8.0, 16.0),
    ("ne", 10.0, 20.17),
    ("ar", 18.0, 39.94),
];

const DENSITIES: Units = &[
    ("m3", 1.0),
    ("cm3", 1e6),
    ("1e19m3", 1e19),
    ("1019m3", 1e19),
    ("1e20m3", 1e20),
    ("1020m3", 1e20),
    ("1e13cm3", 1e19),
    ("1013cm3", 1e19),
];
const TEMPERATURES: Units = &[("ev", 1.0), ("kev", 1e3)];

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    PsiN,
    RhoPol,
    RhoTor,
    S,
    ElectronDensity,
    ElectronTemperature,
    IonTemperature,
    ZEff,
    Rotation,
    RadialField,
    /// Of one of `ELEMENTS`.
    Density(usize),
}

const NAMES: [(Kind, &[&str], Units); 10] = [
    (Kind::PsiN, &["psin", "psinorm"], PURE),
    (Kind::RhoPol, &["rhopol"], PURE),
    (Kind::RhoTor, &["rhotor"], PURE),
    (Kind::S, &["s"], PURE),
    (Kind::ElectronDensity, &["electrondensity", "ne"], DENSITIES),
    (Kind::ElectronTemperature, &["electrontemperature", "te"], TEMPERATURES),
    (Kind::IonTemperature, &["iontemperature", "ti"], TEMPERATURES),
    (Kind::ZEff, &["zeff"], PURE),
    (Kind::Rotation, &["rotation", "omega"], &[("rads", 1.0), ("krads", 1e3)]),
    (Kind::RadialField, &["radialfield", "er"], &[("vm", 1.0), ("kvm", 1e3)]),
];

/// What a column holds, and the size of its unit.
fn known(name: &str) -> Option<(Kind, f64)> {
    let name = plain(&name.replace('³', "3"));
    let size = |stem: &str, units: Units| {
        units.iter().find(|(unit, _)| name.strip_prefix(stem) == Some(unit)).map(|unit| unit.1)
    };
    let of_ion = || {
        (0..ELEMENTS.len())
            .find_map(|ion| Some((Kind::Density(ion), size(&format!("n{}", ELEMENTS[ion].0), DENSITIES)?)))
    };
    NAMES
        .iter()
        .find_map(|&(kind, stems, units)| Some((kind, stems.iter().find_map(|stem| size(stem, units))?)))
        .or_else(of_ion)
}

fn is_coordinate(kind: Kind) -> bool {
    matches!(kind, Kind::PsiN | Kind::RhoPol | Kind::RhoTor | Kind::S)
}

/// The names and the separator, if a line has a radial coordinate and a profile.
fn header(line: &str) -> Option<(Vec<String>, char)> {
    let line = with_units_attached(line);
    let mut is_in_brackets = false;
    let line = String::from_iter(line.chars().filter(|&c| {
        is_in_brackets = matches!(c, '(' | '[') || is_in_brackets && !matches!(c, ')' | ']');
        !(is_in_brackets && c == ' ')
    }));
    SEPARATORS.into_iter().find_map(|separator| {
        let names: Vec<String> =
            fields(line.trim_end_matches(SEPARATORS), separator).map(str::to_owned).collect();
        let has = |wanted: bool| {
            names.iter().filter_map(|name| known(name)).any(|(kind, _)| is_coordinate(kind) == wanted)
        };
        (has(true) && has(false)).then_some((names, separator))
    })
}

pub fn read(text: &Text) -> Result<ProfileFile> {
    let mut headers =
        text.lines.iter().take(1000).enumerate().filter_map(|(index, line)| Some((index, header(line)?)));
    let Some((head, (names, separator))) = headers.next_back() else {
        let reason = "this is no p-file, input.gacode or input.profiles, nor a table: that needs a header with psi_N, \
                      rho_pol, rho_tor or s, and profiles with their units, as in `rho_tor,n_e_m3,T_e_eV,T_i_eV`";
        return Err(text.error(None, reason));
    };
    let kinds: Vec<Option<(Kind, f64)>> = names.iter().map(|name| known(name)).collect();
    for (place, name) in names.iter().enumerate().filter(|(_, name)| !name.starts_with('_')) {
        let is_bare = |unit: &&str| known(&format!("{name}{unit}")).is_some();
        match kinds[place] {
            None if ["m3", "ev", "rads", "vm"].iter().any(is_bare) => {
                return Err(text.error(head, format!("the column {} must name its unit", quoted(name))));
            }
            Some((kind, _)) if kinds[..place].iter().flatten().any(|other| other.0 == kind) => {
                return Err(text.error(head, format!("the column {} comes twice", quoted(name))));
            }
            _ => {}
        }
    }
    let mut columns = vec![vec![]; names.len()];
    let mut numbers = Numbers::default();
    for (index, line) in text.lines.iter().enumerate().skip(head + 1) {
        if is_comment(line) || line.chars().all(|c| c.is_whitespace() || SEPARATORS.contains(&c)) {
            continue;
        }
        let row = values_of(line, separator, names.len());
        let row = row.ok_or_else(|| {
            text.error(index, format!("the row is cut off, or has other than {} values", names.len()))
        })?;
        for (place, (kind, unit)) in
            kinds.iter().enumerate().filter_map(|(place, kind)| Some((place, (*kind)?)))
        {
            // As eV, rad/s and V/m are.
            let may_be_large = unit == 1.0 && !is_coordinate(kind) && kind != Kind::ZEff;
            let value = numbers.read(row[place], &names[place], may_be_large);
            columns[place].push(unit * value.map_err(|reason| text.error(index, reason))?);
        }
    }
    let column = |wanted: Kind| {
        Some(&columns[kinds.iter().position(|kind| kind.is_some_and(|(kind, _)| kind == wanted))?])
    };
    let raised = |kind: Kind, power: f64| {
        column(kind).map(|xs| xs.iter().map(|x| x.powf(power).copysign(*x)).collect::<Vec<f64>>())
    };
    let label = raised(Kind::PsiN, 1.0).or(raised(Kind::RhoPol, 2.0));
    let rho_tor = raised(Kind::RhoTor, 1.0).or(raised(Kind::S, 0.5));
    let xs = label.as_ref().or(rho_tor.as_ref()).cloned().unwrap_or_default();
    [&label, &rho_tor]
        .into_iter()
        .flatten()
        .try_for_each(|xs| text.check_points("the radial coordinate", xs, None))?;
    let curve = |kind: Kind| column(kind).map(|values| Curve { xs: xs.clone(), values: values.clone() });
    let ion = |(ion, &(_, charge_e, mass_amu)): (usize, &(&str, f64, f64))| {
        Some(FileIon {
            mass_amu,
            charge_e,
            density: curve(Kind::Density(ion))?,
            temperature: None,
            is_fast: false,
        })
    };
    let unread: Vec<String> =
        names.iter().zip(&kinds).filter(|(_, kind)| kind.is_none()).map(|(name, _)| quoted(name)).collect();
    Ok(ProfileFile {
        format: "a table",
        coordinate: if label.is_some() { Coordinate::Label } else { Coordinate::RhoTor },
        rho_tor: label.and(rho_tor).map(|values| Curve { xs: xs.clone(), values }),
        electron_density: curve(Kind::ElectronDensity),
        electron_temperature: curve(Kind::ElectronTemperature),
        ion_temperature: curve(Kind::IonTemperature),
        ions: ELEMENTS.iter().enumerate().filter_map(ion).collect(),
        z_eff: curve(Kind::ZEff),
        rotation: curve(Kind::Rotation),
        radial_field: curve(Kind::RadialField),
        findings: Vec::from_iter(
            (!unread.is_empty())
                .then(|| format!("the table's columns {} are passed over", unread.join(", "))),
        ),
        ..ProfileFile::default()
    })
}
