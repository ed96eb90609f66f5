//! Lines of numbers as programs write them and people edit them.

use crate::Error;
use deuteron_support::text::{quoted, real};
use std::borrow::Cow;
use std::path::Path;

pub(super) struct Text<'a> {
    path: &'a Path,
    pub all: Cow<'a, str>,
}

impl<'a> Text<'a> {
    pub fn new(path: &'a Path, bytes: &'a [u8]) -> Self {
        Self { path, all: encoding_rs::UTF_8.decode(bytes).0 }
    }

    /// Where a part of the text starts.
    pub fn position(&self, part: &str) -> usize {
        part.as_ptr().addr() - self.all.as_ptr().addr()
    }

    /// What follows a part of the text.
    pub fn after(&self, part: &str) -> &str {
        &self.all[self.position(part) + part.len()..]
    }

    /// The line that holds a part of the text. Lines are counted only when something is wrong.
    pub fn line_number(&self, part: &str) -> usize {
        let before = &self.all[..self.position(part)];
        1 + before.matches(self.line_end()).count()
    }

    pub fn line_end(&self) -> char {
        if self.all.contains('\n') { '\n' } else { '\r' }
    }

    pub fn error_at(&self, part: &str, reason: impl Into<String>) -> Error {
        Error::File { path: self.path.to_owned(), line: Some(self.line_number(part)), reason: reason.into() }
    }
}

pub(super) fn is_line_end(c: char) -> bool {
    c == '\n' || c == '\r'
}

/// The lines that hold data, without their comments.
pub(super) fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    let data = text.split(is_line_end).filter_map(|line| line.split(['%', '#', '!', '\u{1a}']).next());
    data.map(|line| line.trim_matches(|c| is_separator(c) || c == ',')).filter(|line| !line.is_empty())
}

fn is_separator(c: char) -> bool {
    c.is_whitespace() || c == ';' || c == '"'
}

/// The fields of a line that should have `N` or fewer, and how many it has.
pub(super) fn fields<const N: usize>(line: &str) -> ([&str; N], usize) {
    // Commas separate only where nothing else does: among blanks, 2,5 may be a decimal number.
    let by_commas = line.contains(',') && !line.contains(|c| c != '"' && is_separator(c));
    let parts = line.split(|c| is_separator(c) || (by_commas && c == ','));
    first_fields(parts.map(|field| field.trim_matches(',')).filter(|field| !field.is_empty()))
}

/// The first `N` of some fields, and how many there are.
pub(super) fn first_fields<'a, const N: usize>(all: impl Iterator<Item = &'a str>) -> ([&'a str; N], usize) {
    let (mut fields, mut count) = ([""; N], 0);
    for field in all {
        if let Some(place) = fields.get_mut(count) {
            *place = field;
        }
        count += 1;
    }
    (fields, count)
}

/// A count or an index, which programs that know only reals write as 3.0.
pub(super) fn whole(field: &str) -> Result<u64, String> {
    let from_real = |_| {
        real(field)
            .ok()
            .filter(|value| *value >= 0.0 && value.fract() == 0.0)
            .map(|value| value as u64)
            .ok_or(())
    };
    field
        .parse()
        .or_else(from_real)
        .map_err(|()| format!("{} is not a whole number from 0 up", quoted(field)))
}
