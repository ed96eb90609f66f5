//! Lines of numbers as Fortran programs write them and people edit them.

use crate::{Error, Result};
use deuteron_support::text;
use std::iter::Peekable;

/// A line that holds something besides comments.
pub(super) struct Line<'a> {
    file: &'a str,
    pub number: usize,
    fields: Vec<&'a str>,
}

/// More than the single-particle energies of the largest space.
const MOST_FIELDS: usize = 128;

pub(super) fn numbered_lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    (1..).zip(text.lines().flat_map(|line| line.trim_end_matches('\r').split('\r')))
}

/// A line that holds only a comment.
pub(super) struct Comment<'a> {
    file: &'a str,
    pub number: usize,
    /// What follows the `!` or `#`, without blanks around it.
    pub text: &'a str,
    /// Whether no blank follows that mark.
    pub touches_mark: bool,
}

impl Comment<'_> {
    pub fn error(&self, message: impl ToString) -> Error {
        Error::file(self.file, self.number, message)
    }
}

pub(super) fn comments<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = Comment<'a>> {
    let is_padding = |c: char| c.is_whitespace() || ",;\"".contains(c);
    numbered_lines(text).filter_map(move |(number, line)| {
        let rest = line.trim_start_matches(is_padding).strip_prefix(['!', '#'])?;
        Some(Comment {
            file,
            number,
            text: rest.trim_matches(is_padding),
            touches_mark: !rest.starts_with(is_padding),
        })
    })
}

/// The lines of a file that hold data. `!` and `#` start comments.
pub(super) fn data_lines<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = Line<'a>> {
    numbered_lines(text).filter_map(move |(number, line)| {
        let data = line.split(['!', '#', '\u{1a}']).next().unwrap_or_default();
        let mut fields = split(data, |c| c.is_whitespace() || c == ';');
        // Commas separate only where nothing else does: among blanks, 2,5 may be a decimal number.
        if let [field] = fields[..] {
            fields = split(field, |c| c == ',');
        }
        (!fields.is_empty()).then_some(Line { file, number, fields })
    })
}

/// Refuses a file that seems to be cut inside its last number: nothing follows that, and it has fewer
/// digits than the same column of the lines before it, which all have equally many.
pub(super) fn check_last_number(file: &str, text: &str) -> Result<()> {
    if text.ends_with(char::is_whitespace) {
        return Ok(());
    }
    // Per line, the fields and the decimals of the last.
    let mut widths = [(0, 0); 4];
    let mut last = None;
    for line in data_lines(file, text) {
        let number = line.fields.last().copied().unwrap_or_default();
        widths.rotate_left(1);
        widths[3] = (line.fields.len(), number.split_once('.').map_or(0, |(_, decimals)| 1 + decimals.len()));
        last = text.ends_with(number).then_some(line);
    }
    match (widths, last) {
        ([a, b, c, cut], Some(line)) if a == b && b == c && cut.0 == c.0 && cut.1 < c.1 => Err(line.error(
            "the file seems to be cut short inside its last number, which has fewer digits than those above it; if it is whole, end the line",
        )),
        _ => Ok(()),
    }
}

/// The data lines of a file, read in order.
pub(super) struct Reader<'a> {
    file: &'a str,
    lines: Peekable<Box<dyn Iterator<Item = Line<'a>> + 'a>>,
    last_line: usize,
}

impl<'a> Reader<'a> {
    /// Starts after the lines at the top that are titles.
    pub fn new(file: &'a str, text: &'a str, is_title: fn(&Line<'a>) -> bool) -> Self {
        let lines: Box<dyn Iterator<Item = _>> = Box::new(data_lines(file, text).skip_while(is_title));
        Self { file, lines: lines.peekable(), last_line: 1 }
    }

    pub fn next_if(&mut self, wanted: impl FnOnce(&Line<'a>) -> bool) -> Option<Line<'a>> {
        self.lines.next_if(wanted).inspect(|line| self.last_line = line.number)
    }

    pub fn next(&mut self, missing: impl FnOnce() -> String) -> Result<Line<'a>> {
        self.next_if(|_| true)
            .ok_or_else(|| Error::file(self.file, self.last_line, format!("the file ends {}", missing())))
    }

    /// The next of the `count` lines that `header` announces.
    pub fn listed(&mut self, header: &Line<'_>, done: u32, count: u32, what: &str) -> Result<Line<'a>> {
        self.next(|| header.ends_after(done.into(), count.into(), what))
    }

    /// Checks that nothing follows the `count` lines that `header` announces.
    pub fn finish(&mut self, header: &Line<'_>, count: u32, what: &str) -> Result<()> {
        match self.lines.next() {
            None => Ok(()),
            Some(line) => Err(line.error(header.goes_on_after(count.into(), what))),
        }
    }
}

fn split(text: &str, separator: fn(char) -> bool) -> Vec<&str> {
    let fields = text.split(separator).map(|field| field.trim_matches([',', '"']));
    fields.filter(|field| !field.is_empty()).take(MOST_FIELDS).collect()
}

impl Line<'_> {
    pub fn error(&self, message: impl ToString) -> Error {
        Error::file(self.file, self.number, message)
    }

    /// As a line of a text that has so many more lines before it.
    pub fn moved_down(self, lines: usize) -> Self {
        Self { number: self.number + lines, ..self }
    }

    /// Where a file ends, if it has too few of the lines that this one announces.
    pub fn ends_after(&self, done: u64, count: u64, what: &str) -> String {
        let announced = self.number;
        format!(
            "after {done} of the {count} {what} that line {announced} announces: it is cut short, or that count is wrong"
        )
    }

    /// The fault of a file that has too many.
    pub fn goes_on_after(&self, count: u64, what: &str) -> String {
        let announced = self.number;
        format!(
            "the file goes on after the {count} {what} that line {announced} announces: that count is wrong, or this line should be a comment"
        )
    }

    pub fn fields(&self) -> usize {
        self.fields.len()
    }

    pub fn first_word(&self) -> &str {
        self.fields[0]
    }

    /// How many fields at its start are numbers.
    pub fn numbers(&self) -> usize {
        self.fields.iter().take_while(|field| text::number(field).is_some()).count()
    }

    /// Whether it is prose rather than numbers: a title.
    pub fn is_text(&self) -> bool {
        self.fields
            .iter()
            .take(2)
            .any(|field| field.starts_with(char::is_alphabetic) && text::number(field).is_none())
    }

    pub fn real(&self, place: usize, what: &str) -> Result<f64> {
        let field =
            self.fields.get(place).ok_or_else(|| self.error(format!("the line ends before {what}")))?;
        text::real(field).map_err(|fault| self.error(format!("{what}: {fault}")))
    }

    pub fn integer(&self, place: usize, what: &str) -> Result<i32> {
        let value = self.real(place, what)?;
        match f64::from(value as i32) == value {
            true => Ok(value as i32),
            false => Err(self.error(format!("{what}, {value:?}, is not a whole number below 2³¹"))),
        }
    }

    /// A number of lines, which may be billions.
    pub fn count(&self, place: usize, what: &str) -> Result<u64> {
        let value = self.real(place, what)?;
        if value > 1e9 && value.fract() == 0.0 {
            Ok(value as u64)
        } else {
            self.natural(place, what).map(u64::from)
        }
    }

    pub fn natural(&self, place: usize, what: &str) -> Result<u32> {
        let value = self.integer(place, what)?;
        u32::try_from(value).map_err(|_| self.error(format!("{what}, {value}, is negative")))
    }
}
