//! The G-EQDSK format, read as a stream of numbers, since real codes do not keep to its columns.

use super::NODES;
use crate::polygon::Point;
use crate::{Error, Result};
use deuteron_support::text::{self, quoted};
use sha2::{Digest, Sha256};
use std::path::Path;

const MOST_CORNERS: usize = 20_000;
const LARGEST_FILE_MIB: u64 = 128;
const LONGEST_NUMBER: usize = 64;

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
    pub digest: String,
}

pub fn read(path: &Path) -> Result<Geqdsk> {
    let text = text::read(path, LARGEST_FILE_MIB).map_err(Error::reading(path))?;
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
    if !nodes.iter().all(|count| NODES.contains(count)) {
        let ([width, height], (fewest, most)) = (nodes, NODES.into_inner());
        let reason = format!("the grid is {width} × {height}, but each size must be from {fewest} to {most}");
        return Err(Error::file(path, title.0, reason));
    }

    let words = lines.flat_map(|(number, line)| words(line).map(move |word| (number, word)));
    let mut numbers = Numbers { path, words, line: title.0, last_words: ["", ""], hash: Sha256::new() };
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
    if !(width >= 1e-3 && height >= 1e-3 && left >= 0.0) {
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
        digest: format!("{:x}", numbers.hash.finalize()),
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
        && sign < LONGEST_NUMBER
        && digits.bytes().all(|c| c.is_ascii_digit())
        && !word[..sign].contains(char::is_alphabetic)
}

fn value(word: &str) -> Option<f64> {
    text::number(word).filter(|value| value.is_finite())
}

struct Numbers<'a, Words> {
    path: &'a Path,
    /// Each with its line.
    words: Words,
    line: usize,
    last_words: [&'a str; 2],
    hash: Sha256,
}

impl<'a, Words: Iterator<Item = (usize, &'a str)>> Numbers<'a, Words> {
    fn word(&mut self) -> Option<&'a str> {
        let (line, word) = self.words.next()?;
        (self.line, self.last_words) = (line, [self.last_words[1], word]);
        Some(word)
    }

    fn error(&self, reason: String) -> Error {
        Error::file(self.path, self.line, reason)
    }

    fn take(&mut self, count: usize, part: &str) -> Result<Vec<f64>> {
        let one = |read| match self.word().map(|word| (word, value(word))) {
            Some((_, Some(value))) => Ok(value),
            Some((word, None)) if self.words.next().is_some() => {
                Err(self.error(format!("{} in {part} is not a finite number", quoted(word))))
            }
            _ => {
                Err(self.error(format!("the file is cut off in {part}, after {read} of its {count} numbers")))
            }
        };
        let values = (0..count).map(one).collect::<Result<Vec<f64>>>()?;
        self.hash.update(bytemuck::cast_slice(&values));
        Ok(values)
    }

    fn points(&mut self, count: usize, part: &str) -> Result<Vec<Point>> {
        Ok(self.take(2 * count, part)?.chunks(2).map(|pair| [pair[0], pair[1]]).collect())
    }

    fn counts(&mut self) -> Result<[usize; 2]> {
        let mut count = || {
            let cut_off = "the file is cut off before the boundary and the limiter";
            let word = self.word().ok_or_else(|| self.error(cut_off.to_owned()))?;
            word.parse().ok().filter(|&count| count <= MOST_CORNERS).ok_or_else(|| {
                self.error(format!(
                    "{} stands where the numbers of boundary and limiter points belong (at most \
                     {MOST_CORNERS} each): numbers are missing above, or the grid's sizes are wrong",
                    quoted(word)
                ))
            })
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
