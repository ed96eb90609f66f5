//! Markers in a CSV file.

use super::columns::{self, Columns, ID, NAMES};
use super::lines::{COMMENTS, Lines, SEPARATORS, fields, finite, values_of};
use super::list::Builder;
use crate::{Error, Result};
use deuteron_support::text::quoted;
use std::path::Path;

const MOST_WARNINGS: usize = 20;

/// Whether `mark` could be separating thousands. No length, angle or pitch is that large.
fn may_group(field: &str, name: &str, mark: char) -> bool {
    let (whole, rest) = field.trim_start_matches(['-', '+']).split_once(mark).unwrap_or_default();
    let is_group = rest.len() == 3 && rest.bytes().all(|c| c.is_ascii_digit());
    let is_small = name.ends_with("_m") || name.ends_with("_rad") || name == "pitch";
    is_group && !is_small && (1..=3).contains(&whole.len()) && !whole.starts_with('0')
}

/// Reads numbers with a decimal point or a decimal comma, but never guesses what 80,000 or 80.000 means.
#[derive(Default)]
struct Numbers {
    has_commas: bool,
    /// A number whose point would separate thousands in a file with decimal commas.
    doubtful: Option<String>,
}

impl Numbers {
    fn read(&mut self, field: &str, name: &str) -> Result<f64, String> {
        let named = || format!("{name} is {}", quoted(field));
        let value = match finite(field) {
            Some(value) => value,
            None if field.is_empty() => return Err(format!("{name} is empty")),
            None => {
                self.has_commas = true;
                let value = finite(&field.replace(',', "."));
                value.ok_or_else(|| named() + ", which is not a finite number")?
            }
        };
        if may_group(field, name, ',') {
            return Err(named() + ", whose comma may mark decimals or thousands: write a point, or nothing");
        }
        if self.doubtful.is_none() && may_group(field, name, '.') {
            self.doubtful = Some(named());
        }
        match &self.doubtful {
            Some(number) if self.has_commas => {
                Err(format!("the file has decimal commas, but {number}: remove any separator of thousands"))
            }
            _ => Ok(value),
        }
    }
}

pub fn read(path: &Path, list: &mut Builder, warnings: &mut Vec<String>) -> Result<()> {
    let mut lines = Lines::open(path)?;
    let (header, separator) = lines.header()?;
    let Columns(places) =
        Columns::new(header.iter().map(String::as_str)).map_err(|reason| lines.error(reason))?;
    for name in
        header.iter().filter(|name| !name.is_empty() && columns::known(name).is_none()).take(MOST_WARNINGS)
    {
        warnings.push(format!("{}: {}, and is ignored", path.display(), columns::unknown(name)));
    }
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);

    let mut numbers = Numbers::default();
    while let Some(line) = lines.next()? {
        if fields(&line, separator).all(str::is_empty) || line.trim_start().starts_with(COMMENTS) {
            continue;
        }
        let refusal = |reason| match line.split(SEPARATORS).find_map(|word| finite(word.trim_matches('"'))) {
            Some(_) => lines.error(reason),
            None => {
                lines.error("the row holds no number: start a row of units or a remark with #".to_owned())
            }
        };
        let row = values_of(&line, separator, named).ok_or_else(|| {
            let count = fields(&line, separator).count();
            refusal(format!("the row has {count} values, but the header has {named} columns"))
        })?;
        let mut values = [None; NAMES.len()];
        for ((value, place), name) in values.iter_mut().zip(places).zip(NAMES) {
            *value = place.map(|place| numbers.read(row[place], name)).transpose().map_err(refusal)?;
        }
        let id = match places[ID].zip(values[ID]) {
            Some((place, value)) => row[place].parse().or_else(|_| columns::whole_id(value)),
            None => Ok(list.count() + 1),
        };
        list.push(columns::start(id.map_err(|reason| lines.error(reason))?, values), |reason| {
            lines.error(reason)
        })?;
    }
    if list.count() == 0 { Err(Error::file(path, None, "no marker follows the header")) } else { Ok(()) }
}
