//! A wall of the user's: a table of R and Z.

use crate::field::equilibrium::MOST_CORNERS;
use crate::numerics::polygon::{FURTHEST_M, Point};
use crate::tables::lines::{
    Lines, SEPARATORS, fields, is_cell_error, is_comment, with_units_attached, without_remark,
};
use crate::tables::names::{LENGTHS, plain};
use crate::tables::numbers::{decimal, finite};
use crate::{Error, Result};
use deuteron_support::text::quoted;
use std::path::Path;

/// The comma is last, because between other separators it marks decimals.
const SEPARATORS_IN_TURN: [char; 5] = [';', '\t', '|', ' ', ','];

/// Where R and Z stand in a row, each with its unit in metres.
struct Header {
    columns: [(usize, f64); 2],
    separator: char,
    width: usize,
}

impl Header {
    fn parse(line: &str) -> Option<Self> {
        let line = with_units_attached(line);
        SEPARATORS.into_iter().find_map(|separator| {
            let names: Vec<String> = fields(&line, separator).map(plain).collect();
            let column = |letter: char| {
                names.iter().enumerate().find_map(|(place, name)| match name.strip_prefix(letter)? {
                    "" => Some((place, 1.0)),
                    unit => LENGTHS.iter().find(|known| known.0 == unit).map(|known| (place, known.1)),
                })
            };
            Some(Self { columns: [column('r')?, column('z')?], separator, width: names.len() })
        })
    }

    fn point(&self, line: &str) -> Option<Point> {
        let row: Vec<&str> = fields(line, self.separator).collect();
        let [r, z] = self.columns.map(|(place, unit)| Some(unit * decimal(row.get(place)?)?));
        (row.len() == self.width).then_some([r?, z?])
    }
}

/// The values of a line that holds nothing but two or more numbers.
fn numbers(line: &str) -> Option<Vec<f64>> {
    SEPARATORS_IN_TURN.into_iter().find_map(|separator| {
        let values = fields(line.trim_end_matches(SEPARATORS), separator).filter(|field| !field.is_empty());
        values.map(decimal).collect::<Option<Vec<f64>>>().filter(|values| values.len() > 1)
    })
}

/// Two numbers are R and Z, in the header's order and units. Of more, only a header can tell which they are.
fn point(line: &str, header: Option<&Header>) -> Option<Point> {
    let Some(header) = header else { return numbers(line)?.try_into().ok() };
    header.point(line).or_else(|| {
        let values = numbers(line)?;
        let [(r_place, r_unit), (z_place, z_unit)] = header.columns;
        let [r, z] = match values[..] {
            [r, z] if r_place < z_place => [r, z],
            [z, r] => [r, z],
            _ if values.len() == header.width => [values[r_place], values[z_place]],
            _ => return None,
        };
        Some([r * r_unit, z * z_unit])
    })
}

/// Tells a damaged first row from a title.
fn is_meant_as_point(words: &[&str]) -> bool {
    let is_number =
        |word: &&str| decimal(word).is_some() || word.parse::<f64>().is_ok() || is_cell_error(word);
    let has_decimals = |word: &&str| is_number(word) && word.contains('.');
    words.iter().take(2).all(is_number) || words.len() == 2 && words.iter().any(has_decimals)
}

pub fn read(path: &Path) -> Result<Vec<Point>> {
    let mut lines = Lines::open(path)?;
    let mut points: Vec<Point> = vec![];
    let mut header = None;
    let mut announced = None;
    while let Some(line) = lines.next()? {
        let is_comment = is_comment(&line);
        let row = without_remark(&line);
        let words: Vec<&str> = row
            .split(SEPARATORS)
            .map(|word| word.trim_matches('"'))
            .filter(|word| !word.is_empty())
            .collect();
        if let Some(point) = point(row, header.as_ref()).filter(|_| !is_comment) {
            if point[0] < 0.0 || point.iter().any(|x| x.abs() > FURTHEST_M) {
                return Err(lines.error(format!(
                    "R is {} m and Z is {} m, but R cannot be negative, and neither may exceed 10 km",
                    point[0], point[1]
                )));
            }
            if points.len() == MOST_CORNERS {
                return Err(
                    lines.error(format!("the `wall` has more than the limit of {MOST_CORNERS} points"))
                );
            }
            points.push(point);
        } else if let Some(found) = Header::parse(&line).filter(|_| points.is_empty()) {
            header = Some(found);
        } else if is_comment || words.is_empty() {
            continue;
        } else if let ([word], []) = (&words[..], &points[..])
            && let Ok(count) = word.parse::<usize>()
        {
            announced = Some(count);
        } else if !points.is_empty()
            || is_meant_as_point(&words)
            || header.is_some() && words.iter().any(|word| finite(word).is_some())
        {
            return Err(lines.error(format!(
                "{} is no point of a `wall`: a row holds R and Z, or more under a header that names those two, and \
                 a remark starts with #",
                quoted(row.trim())
            )));
        }
    }
    match announced {
        _ if points.len() < 3 => Err(Error::file(path, None, "a `wall` needs three or more rows of R and Z")),
        Some(count) if count != points.len() => Err(Error::file(
            path,
            None,
            format!("the `wall` announces {count} points, but has {}", points.len()),
        )),
        _ => Ok(points),
    }
}
