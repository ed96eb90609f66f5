//! Markers in a CSV file.

use super::columns::{self, Column, Columns, ID};
use super::list::Builder;
use crate::tables::lines::{Lines, SEPARATORS, fields, is_comment, values_of};
use crate::tables::names::{NAMES, is_description, is_species, known};
use crate::tables::numbers::{Numbers, decimal, finite};
use crate::{Error, Result};
use deuteron_support::text::quoted;
use std::path::Path;

const MOST_WARNINGS: usize = 20;

/// Nothing in metres, degrees and the like reaches a thousand.
fn may_be_large(name: &str) -> bool {
    !["_m", "_rad", "_deg", "pitch", "_amu", "_MeV"].iter().any(|end| name.ends_with(end))
}

/// `is_read` says which of the header's names count; the other columns are passed over.
pub fn read(
    path: &Path,
    is_read: fn(&str) -> bool,
    list: &mut Builder,
    warnings: &mut Vec<String>,
) -> Result<()> {
    let mut lines = Lines::open(path)?;
    let (header, separator) = lines.header()?;
    let names = || header.iter().map(|name| if is_read(name) { name.as_str() } else { "" });
    let Columns(places) = Columns::new(names()).map_err(|reason| lines.error(reason))?;
    // These may hold text, but a number there could be a weight or an angle.
    let unknown: Vec<(usize, &str)> =
        names().enumerate().filter(|(_, name)| known(name).is_none() && !is_description(name)).collect();
    for (_, name) in unknown.iter().take(MOST_WARNINGS) {
        warnings.push(format!(
            "{}: the column {} holds only text, and is ignored",
            path.display(),
            quoted(name)
        ));
    }
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);

    let mut numbers = Numbers::default();
    while let Some(line) = lines.next()? {
        if fields(&line, separator).all(str::is_empty) || is_comment(&line) {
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
        for ((value, column), name) in values.iter_mut().zip(places).zip(NAMES) {
            if let Some(Column { place, factor }) = column {
                let name = if factor == 1.0 { name } else { &header[place] };
                *value = Some(factor * numbers.read(row[place], name, may_be_large(name)).map_err(refusal)?);
            }
        }
        if let Some((_, name)) =
            unknown.iter().find(|&&(place, name)| is_species(name) || decimal(row[place]).is_some())
        {
            return Err(lines.error(format!(
                "{}: rename it, or put _ before its name to have it ignored",
                columns::unknown(name)
            )));
        }
        let id = match places[ID].zip(values[ID]) {
            Some((column, value)) => row[column.place].parse().or_else(|_| columns::whole_id(value)),
            None => Ok(list.count() + 1),
        };
        let start = id.and_then(|id| columns::start(id, values, list.species));
        list.push(start.map_err(|reason| lines.error(reason))?, |reason| lines.error(reason))?;
    }
    if list.count() == 0 { Err(Error::file(path, None, "no marker follows the header")) } else { Ok(()) }
}
