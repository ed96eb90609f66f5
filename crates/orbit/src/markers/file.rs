//! Markers in a CSV file, as programs and spreadsheets save it.

use super::columns::{self, Columns, ID, NAMES};
use super::list::Builder;
use crate::{Error, Result};
use deuteron_support::text::quoted;
use encoding_rs_io::DecodeReaderBytesBuilder;
use std::cmp::Reverse;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ' '];
const LONGEST_LINE: u64 = 1 << 16;
const MOST_LINES_BEFORE_DATA: usize = 1000;
const MOST_WARNINGS: usize = 20;

/// A file's lines, whichever of CR, LF and CRLF ends them.
struct Lines<'a, R> {
    path: &'a Path,
    reader: R,
    bytes: Vec<u8>,
    number: usize,
    /// Lines that were read too early, and come next.
    again: std::vec::IntoIter<String>,
}

impl<R: BufRead> Lines<'_, R> {
    fn next(&mut self) -> Result<Option<String>> {
        self.bytes.clear();
        self.number += 1;
        if let Some(line) = self.again.next() {
            return Ok(Some(line));
        }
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

    /// Of the lines above the numbers that name three columns, the one least like a title or a comment.
    fn header(&mut self) -> Result<(Vec<String>, char)> {
        let (mut read, mut candidates) = (vec![], vec![]);
        while let Some(line) = self.next()? {
            // NumPy puts # before the header.
            let (names, is_comment) = (line.trim_start_matches('#'), line.starts_with('#'));
            let names_columns =
                |&separator: &char| fields(names, separator).filter_map(columns::known).count() >= 3;
            let words = line.split(SEPARATORS).map(|word| word.trim_matches('"'));
            let mut is_data = !is_comment && !candidates.is_empty() && words.filter_map(finite).count() >= 4;
            if let Some(separator) = SEPARATORS.into_iter().find(names_columns) {
                // Several tabs together align the columns.
                let separator =
                    if separator == '\t' && names.trim().contains("\t\t") { ' ' } else { separator };
                let names: Vec<String> = fields(names, separator).map(str::to_owned).collect();
                let is_prose = separator == ' ' && names.iter().any(|name| columns::known(name).is_none());
                is_data = false;
                candidates.push(((is_prose, is_comment, Reverse(self.number)), names, separator));
            }
            read.push(line);
            if is_data || read.len() == MOST_LINES_BEFORE_DATA {
                break;
            }
        }
        let ((_, _, Reverse(number)), names, separator) = candidates.into_iter().min().ok_or_else(|| {
            Error::file(
                self.path,
                None,
                "no header names the columns, as in `id,R_m,phi_rad,Z_m,energy_eV,pitch`",
            )
        })?;
        (self.number, self.again) = (number, read.split_off(number).into_iter());
        Ok((names, separator))
    }

    fn error(&self, reason: String) -> Error {
        Error::file(self.path, self.number, reason)
    }
}

fn finite(field: &str) -> Option<f64> {
    deuteron_support::text::number(field).filter(|value| value.is_finite())
}

/// A separator within quotes is text. A blank stands for any run of blanks and tabs.
fn fields(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let fields = line.split(move |c| {
        is_quoted ^= c == '"';
        (c == separator || (c, separator) == ('\t', ' ')) && !is_quoted
    });
    fields
        .filter(move |field| separator != ' ' || !field.is_empty())
        .map(|field| field.trim().trim_matches('"').trim())
}

/// A row's values, without a remark after them, if there are `count`. Its separator need not be the header's.
fn values_of(line: &str, separator: char, count: usize) -> Option<Vec<&str>> {
    let remark = line.match_indices('#').find(|&(at, _)| line[..at].ends_with([' ', '\t']));
    let texts = [remark.map_or(line, |(at, _)| &line[..at]), line];
    let ways =
        [separator].into_iter().chain(SEPARATORS).flat_map(|separator| texts.map(|text| (text, separator)));
    ways.map(|(text, separator)| fields(text, separator).collect::<Vec<_>>())
        .find(|row| row.get(count..).is_some_and(|rest| rest.iter().all(|field| field.is_empty())))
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
    let file = File::open(path).map_err(Error::reading(path))?;
    let reader =
        BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file));
    let mut lines = Lines { path, reader, bytes: vec![], number: 0, again: Default::default() };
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
        if fields(&line, separator).all(str::is_empty) || line.trim_start().starts_with('#') {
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
