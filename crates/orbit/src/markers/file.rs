//! Markers in a CSV file, as programs and spreadsheets save it.

use super::columns::{self, Columns, ID, NAMES};
use super::list::Builder;
use crate::text::{self, excerpt};
use crate::{Error, Result};
use std::io::{BufRead, Read};
use std::path::Path;

const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ' '];
const LONGEST_LINE: u64 = 1 << 16;

/// A file's lines, whichever of CR, LF and CRLF ends them.
struct Lines<'a, R> {
    path: &'a Path,
    reader: R,
    bytes: Vec<u8>,
    number: usize,
}

impl<R: BufRead> Lines<'_, R> {
    fn next(&mut self) -> Result<Option<String>> {
        self.bytes.clear();
        self.number += 1;
        let mut bytes = (&mut self.reader).take(LONGEST_LINE).bytes();
        let end = loop {
            match bytes.next().transpose().map_err(Error::reading(self.path))? {
                end @ (None | Some(b'\r' | b'\n')) => break end,
                Some(byte) => self.bytes.push(byte),
            }
        };
        if self.bytes.len() as u64 == LONGEST_LINE {
            return Err(self.error(format!("the line is longer than the limit of {LONGEST_LINE} bytes")));
        }
        if end == Some(b'\r') && self.reader.fill_buf().map_err(Error::reading(self.path))?.starts_with(b"\n")
        {
            self.reader.consume(1);
        }
        Ok((end.is_some() || !self.bytes.is_empty())
            .then(|| String::from_utf8_lossy(&self.bytes).into_owned()))
    }

    fn error(&self, reason: String) -> Error {
        Error::file(self.path, self.number, reason)
    }
}

/// A separator within quotes is text.
fn fields(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let fields = line.split(move |c| {
        is_quoted ^= c == '"';
        c == separator && !is_quoted
    });
    fields
        .filter(move |field| separator != ' ' || !field.is_empty())
        .map(|field| field.trim().trim_matches('"').trim())
}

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
        let quoted = || format!("{name} is {}", excerpt(field));
        let value = match text::number(field) {
            Some(value) => value,
            None if field.is_empty() => return Err(format!("{name} is empty")),
            None => {
                self.has_commas = true;
                let value = text::number(&field.replace(',', "."));
                value.ok_or_else(|| quoted() + ", which is not a finite number")?
            }
        };
        if may_group(field, name, ',') {
            return Err(quoted() + ", whose comma may mark decimals or thousands: write a point, or nothing");
        }
        if self.doubtful.is_none() && may_group(field, name, '.') {
            self.doubtful = Some(quoted());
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
    let mut lines = Lines { path, reader: text::open(path)?, bytes: vec![], number: 0 };
    // The header is the first line that names three columns. NumPy puts # before it.
    let (header, separator) = loop {
        let line = lines.next()?.filter(|_| lines.number <= 1000).ok_or_else(|| {
            Error::file(path, None, "no header names the columns, as in `id,R_m,phi_rad,Z_m,energy_eV,pitch`")
        })?;
        let line = line.trim_start_matches('#');
        let names_columns =
            |&separator: &char| fields(line, separator).filter_map(columns::known).count() >= 3;
        if let Some(separator) = SEPARATORS.into_iter().find(names_columns) {
            break (fields(line, separator).map(str::to_owned).collect::<Vec<_>>(), separator);
        }
    };
    let Columns(places) =
        Columns::new(header.iter().map(String::as_str)).map_err(|reason| lines.error(reason))?;
    for name in header.iter().filter(|name| !name.is_empty() && columns::known(name).is_none()) {
        warnings.push(format!("{}: {}, and is ignored", path.display(), columns::unknown(name)));
    }
    let named = header.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);

    let mut numbers = Numbers::default();
    while let Some(line) = lines.next()? {
        let row: Vec<&str> = fields(&line, separator).collect();
        if row.iter().all(|field| field.is_empty()) || line.trim_start().starts_with('#') {
            continue;
        }
        if row.len() < named || row[named..].iter().any(|field| !field.is_empty()) {
            return Err(
                lines.error(format!("the row has {} values, but the header has {named} columns", row.len()))
            );
        }
        let mut values = [None; NAMES.len()];
        for ((value, place), name) in values.iter_mut().zip(places).zip(NAMES) {
            *value = place
                .map(|place| numbers.read(row[place], name))
                .transpose()
                .map_err(|reason| lines.error(reason))?;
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
