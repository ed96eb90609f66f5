//! The lines, the header and the fields of a table, as programs and spreadsheets save it.

use super::names::known;
use super::numbers::finite;
use crate::{Error, Result};
use deuteron_support::memory;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use std::cmp::Reverse;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

pub const SEPARATORS: [char; 5] = [',', ';', '\t', '|', ' '];
/// As NumPy, MATLAB and Fortran mark them.
pub const COMMENTS: [char; 3] = ['#', '%', '!'];
/// What spreadsheets write in a cell that has no value. These start no comment.
const CELL_ERRORS: [&str; 7] = ["#REF!", "#DIV/0!", "#N/A", "#VALUE!", "#NUM!", "#NAME?", "#NULL!"];
const LONGEST_LINE: u64 = 1 << 16;
const MOST_LINES_BEFORE_DATA: usize = 1000;

pub fn is_cell_error(text: &str) -> bool {
    CELL_ERRORS.iter().any(|error| text.starts_with(error))
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    line.starts_with(COMMENTS) && !is_cell_error(line)
}

/// A file's lines, whichever of CR, LF and CRLF ends them.
pub struct Lines<'a> {
    path: &'a Path,
    reader: BufReader<DecodeReaderBytes<File, Vec<u8>>>,
    bytes: Vec<u8>,
    number: usize,
    /// Lines that were read too early, and come next.
    again: std::vec::IntoIter<String>,
}

impl<'a> Lines<'a> {
    pub fn open(path: &'a Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::reading(path))?;
        let reader =
            BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).utf8_passthru(true).build(file));
        Ok(Self { path, reader, bytes: vec![], number: 0, again: Default::default() })
    }

    pub fn next(&mut self) -> Result<Option<String>> {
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
    pub fn header(&mut self) -> Result<(Vec<String>, char)> {
        let (mut read, mut candidates) = (vec![], vec![]);
        while let Some(line) = self.next()? {
            // NumPy puts # before the header.
            let (names, is_comment) = (line.trim_start_matches(COMMENTS), line.starts_with(COMMENTS));
            let names_columns = |&separator: &char| fields(names, separator).filter_map(known).count() >= 3;
            let words = line.split(SEPARATORS).map(|word| word.trim_matches('"'));
            let mut is_data = !is_comment && !candidates.is_empty() && words.filter_map(finite).count() >= 4;
            if let Some(separator) = SEPARATORS.into_iter().find(names_columns) {
                // Several tabs together align the columns.
                let separator =
                    if separator == '\t' && names.trim().contains("\t\t") { ' ' } else { separator };
                let names: Vec<String> = fields(names, separator).map(str::to_owned).collect();
                let is_prose = separator == ' ' && names.iter().any(|name| known(name).is_none());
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

    /// Adds to a list of what the file holds, unless that would outgrow the memory.
    pub fn push<T>(&self, list: &mut Vec<T>, item: T) -> Result<()> {
        if list.len() == list.capacity() {
            memory::check(2 * size_of_val(&list[..]) as u128)
                .map_err(Error::too_large(self.path.display().to_string()))?;
        }
        list.push(item);
        Ok(())
    }

    pub fn error(&self, reason: String) -> Error {
        Error::file(self.path, self.number, reason)
    }
}

/// A unit in brackets belongs to the name before it.
pub fn with_units_attached(header: &str) -> String {
    header.trim_start().trim_start_matches(COMMENTS).replace(" [", "[").replace(" (", "(")
}

/// A separator within quotes is text. A blank stands for any run of blanks and tabs.
pub fn fields(line: &str, separator: char) -> impl Iterator<Item = &str> {
    let mut is_quoted = false;
    let fields = line.split(move |c| {
        is_quoted ^= c == '"';
        (c == separator || (c, separator) == ('\t', ' ')) && !is_quoted
    });
    fields
        .filter(move |field| separator != ' ' || !field.is_empty())
        .map(|field| field.trim().trim_matches('"').trim())
}

pub fn without_remark(line: &str) -> &str {
    let remark = line.match_indices(COMMENTS).find(|&(at, _)| line[..at].ends_with([' ', '\t']));
    remark.map_or(line, |(at, _)| &line[..at])
}

/// A row's values, without a remark after them, if there are `count`. Its separator need not be the header's.
pub fn values_of(line: &str, separator: char, count: usize) -> Option<Vec<&str>> {
    let texts = [without_remark(line), line];
    let ways =
        [separator].into_iter().chain(SEPARATORS).flat_map(|separator| texts.map(|text| (text, separator)));
    ways.map(|(text, separator)| fields(text, separator).collect::<Vec<_>>())
        .find(|row| row.get(count..).is_some_and(|rest| rest.iter().all(|field| field.is_empty())))
}
