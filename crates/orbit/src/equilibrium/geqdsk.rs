//! The G-EQDSK format, read as a stream of numbers, since real codes do not keep to its columns.

use crate::polygon::Point;
use crate::text::{self, excerpt};
use crate::{Error, Result};
use std::collections::VecDeque;
use std::path::Path;

const MOST_NODES: usize = 2049;
const MOST_CORNERS: usize = 20_000;
const LARGEST_FILE_MIB: u64 = 128;

/// What the field needs of a file, in the file's own conventions.
pub struct Geqdsk {
    pub nodes: [usize; 2],
    pub bounds: [Point; 2],
    /// The header gives the axis twice, and likewise the flux on the axis and on the boundary.
    pub axes: [Point; 2],
    pub fluxes: [[f64; 2]; 2],
    pub current: f64,
    pub f: Vec<f64>,
    pub psi: Vec<f64>,
    pub boundary: Vec<Point>,
    pub limiter: Vec<Point>,
}

pub fn read(path: &Path) -> Result<Geqdsk> {
    let text = text::read(path, LARGEST_FILE_MIB)?;
    let lines = text.split_inclusive('\n').flat_map(|line| line.trim_end_matches(['\r', '\n']).split('\r'));
    let mut lines = (1..).zip(lines).filter(|(_, line)| !line.trim().is_empty()).peekable();
    let mut title = (1, "");
    let is_data =
        |line: &str| line.matches('.').count() >= 4 && words(line).all(|word| value(word).is_some());
    while let Some(line) = lines.next_if(|(_, line)| !is_data(line)) {
        title = line;
    }
    let nodes = grid_size(title.1).filter(|_| lines.peek().is_some()).ok_or_else(|| {
        let reason = "this is no G-EQDSK file, or it is cut off: it must start with a line that ends in the \
                      grid's two sizes, and go on with rows of five numbers";
        Error::file(path, None, reason)
    })?;
    if nodes.iter().any(|count| !(4..=MOST_NODES).contains(count)) {
        let reason =
            format!("the grid is {} × {}, but each size must be from 4 to {MOST_NODES}", nodes[0], nodes[1]);
        return Err(Error::file(path, title.0, reason));
    }

    let mut numbers = Numbers { path, lines, line: title.0, words: VecDeque::new(), last_words: ["", ""] };
    let header = numbers.take(20, "the header")?;
    let f = numbers.take(nodes[0], "F")?;
    numbers.take(3 * nodes[0], "the pressure and the derivatives")?;
    let psi = numbers.take(nodes[0] * nodes[1], "the flux")?;
    numbers.take(nodes[0], "q")?;
    let [boundary, limiter] = numbers.counts()?;
    let (boundary, limiter) =
        (numbers.points(boundary, "the boundary")?, numbers.points(limiter, "the limiter")?);
    if !text.ends_with(char::is_whitespace) && numbers.is_cut_in_last_word() {
        return Err(Error::file(path, numbers.line, "the file is cut off inside its last number"));
    }
    let [width, height, left, middle] = [header[0], header[1], header[3], header[4]];
    if !(width > 0.0 && height > 0.0 && left >= 0.0) {
        let reason = format!("the grid is {width} m wide and {height} m high, and starts at R = {left} m");
        return Err(Error::file(path, title.0 + 1, reason));
    }
    Ok(Geqdsk {
        nodes,
        bounds: [[left, middle - height / 2.0], [left + width, middle + height / 2.0]],
        axes: [[header[5], header[6]], [header[13], header[15]]],
        fluxes: [[header[7], header[8]], [header[11], header[17]]],
        current: header[10],
        f,
        psi,
        boundary,
        limiter,
    })
}

/// The last two words, or else the fixed columns, where sizes may touch and a remark may follow.
fn grid_size(title: &str) -> Option<[usize; 2]> {
    let mut last = title.split_whitespace().rev().map(|word| word.parse().ok().filter(|_| word.len() <= 6));
    let (height, width) = (last.next().flatten(), last.next().flatten());
    let column = |start: usize| title.get(start..start + 4)?.trim().parse().ok();
    width.zip(height).or_else(|| column(52).zip(column(56))).map(<[usize; 2]>::from)
}

/// Splits at blanks, at commas, and where a number touches the one before.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split(|c: char| c.is_whitespace() || c == ',').flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let bytes = rest.as_bytes();
            let begins = |&i: &usize| match bytes[i..] {
                [b'+' | b'-', ..] => !bytes[i - 1].is_ascii_alphabetic() && !has_bare_exponent(rest, i),
                [b'0'..=b'9', b'.', ..] => {
                    matches!(
                        bytes[..i],
                        [.., b'E' | b'e' | b'D' | b'd', b'+' | b'-', b'0'..=b'9', b'0'..=b'9']
                    )
                }
                _ => false,
            };
            let word;
            (word, rest) = rest.split_at((1..bytes.len()).find(begins).unwrap_or(bytes.len()));
            Some(word).filter(|word| !word.is_empty())
        })
    })
}

/// Fortran drops the E of an exponent of three digits: 0.123456789-100.
fn has_bare_exponent(word: &str, sign: usize) -> bool {
    let digits = word[sign + 1..].split(['+', '-']).next().unwrap_or_default();
    digits.len() == 3
        && digits.bytes().all(|c| c.is_ascii_digit())
        && !word[..sign].contains(char::is_alphabetic)
}

fn value(word: &str) -> Option<f64> {
    text::number(word).or_else(|| {
        let sign = word.rfind(['+', '-']).filter(|&sign| has_bare_exponent(word, sign))?;
        text::number(&format!("{}e{}", &word[..sign], &word[sign..]))
    })
}

struct Numbers<'a, Lines> {
    path: &'a Path,
    lines: Lines,
    line: usize,
    words: VecDeque<&'a str>,
    last_words: [&'a str; 2],
}

impl<'a, Lines: Iterator<Item = (usize, &'a str)>> Numbers<'a, Lines> {
    fn word(&mut self) -> Option<&'a str> {
        while self.words.is_empty() {
            let (number, line) = self.lines.next()?;
            self.line = number;
            self.words.extend(words(line));
        }
        self.last_words = [self.last_words[1], self.words.pop_front()?];
        Some(self.last_words[1])
    }

    fn error(&self, reason: String) -> Error {
        Error::file(self.path, self.line, reason)
    }

    fn take(&mut self, count: usize, part: &str) -> Result<Vec<f64>> {
        let one = |read| match self.word().map(|word| (word, value(word))) {
            Some((_, Some(value))) => Ok(value),
            Some((word, None)) if !self.words.is_empty() || self.lines.next().is_some() => {
                Err(self.error(format!("{} in {part} is not a finite number", excerpt(word))))
            }
            _ => {
                Err(self.error(format!("the file is cut off in {part}, after {read} of its {count} numbers")))
            }
        };
        (0..count).map(one).collect()
    }

    fn points(&mut self, count: usize, part: &str) -> Result<Vec<Point>> {
        Ok(self.take(2 * count, part)?.chunks(2).map(|pair| [pair[0], pair[1]]).collect())
    }

    fn counts(&mut self) -> Result<[usize; 2]> {
        let mut count = || {
            match self.word() {
            Some(word) => word.parse().ok().filter(|&count| count <= MOST_CORNERS).ok_or_else(|| {
                self.error(format!(
                    "{} stands where the numbers of boundary and limiter points belong (at most {MOST_CORNERS} \
                     each): numbers are missing above, or the grid's sizes are wrong",
                    excerpt(word)
                ))
            }),
            None => Err(self.error("the file is cut off before the boundary and the limiter".to_owned())),
        }
        };
        Ok([count()?, count()?])
    }

    /// Whether the file's very last word lacks digits of an exponent like its neighbour's.
    fn is_cut_in_last_word(&mut self) -> bool {
        let exponent = |word: &str| word.find(char::is_alphabetic).map_or(0, |start| word.len() - start);
        let [before, last] = self.last_words;
        exponent(last) < exponent(before).min(4) && last != "0" && self.word().is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_may_touch_and_have_any_exponent() {
        let line = "+1.5e+00-2.0D-01+3.0E+01 0.25-100-0.5+101,7\t-1.0-2.0";
        let values: Vec<_> = words(line).map(|word| value(word).unwrap()).collect();
        assert_eq!(values, [1.5, -0.2, 30.0, 0.25e-100, -0.5e101, 7.0, -1.0, -2.0]);
    }

    #[test]
    fn sizes_may_touch_or_precede_a_remark() {
        assert_eq!(grid_size(&format!("{:48}   310251025", "EFIT")), Some([1025, 1025]));
        assert_eq!(grid_size(&format!("{:48}   3  65 129 kinetic", "EFIT")), Some([65, 129]));
        assert_eq!(grid_size("run 7 of 2015   0 33 65"), Some([33, 65]));
    }
}
