//! MAKEGRID's coils files. A row is x, y, z and the current to the next row, and a coil's last adds its group.

use crate::numerics::polygon::FURTHEST_M;
use crate::numerics::vector::{less, norm};
use crate::tables::lines::{Lines, is_comment};
use crate::{Error, Result};
use deuteron_support::text::{quoted, real};
use sha2::{Digest, Sha256};
use std::collections::HashSet;
use std::path::Path;

const MOST_ROWS: usize = 4_000_000;
const MOST_LINES_BEFORE: usize = 1000;
const LARGEST_CURRENT_A: f64 = 1e12;

pub struct CoilsFile {
    pub coils: Vec<Coil>,
    /// Their numbers, in the order in which they first come. That is the order of an mgrid file and of `extcur`.
    pub groups: Vec<u32>,
}

pub struct Coil {
    pub group: u32,
    /// One alone is a circle of radius x at the height z.
    pub rows: Vec<[f64; 4]>,
}

impl Coil {
    /// Whether it ends further from its start than a hundredth of its mean segment.
    fn is_open(&self) -> bool {
        let distance = |a: &[f64; 4], b: &[f64; 4]| norm(less([a[0], a[1], a[2]], [b[0], b[1], b[2]]));
        let length: f64 = self.rows.windows(2).map(|pair| distance(&pair[0], &pair[1])).sum();
        distance(&self.rows[0], &self.rows[self.rows.len() - 1]) > 0.01 * length / self.rows.len() as f64
    }
}

impl CoilsFile {
    fn new(coils: Vec<Coil>) -> Self {
        let mut seen = HashSet::new();
        let groups = coils.iter().map(|coil| coil.group).filter(|&group| seen.insert(group)).collect();
        Self { coils, groups }
    }

    pub fn hash(&self) -> Sha256 {
        let mut hash = Sha256::new();
        for coil in &self.coils {
            hash.update(coil.group.to_le_bytes());
            hash.update(bytemuck::cast_slice(&coil.rows));
        }
        hash
    }

    pub fn warnings(&self, has_currents: bool) -> Vec<String> {
        let mut warnings = vec![];
        let open = self.coils.iter().filter(|coil| coil.is_open()).count();
        if open > 0 {
            warnings.push(format!("{open} of the {} coils do not end where they start", self.coils.len()));
        }
        if let Some([first, second]) = self.groups.windows(2).find(|pair| has_currents && pair[0] > pair[1]) {
            warnings.push(format!(
                "group {first} comes before group {second} in the coils file, and so it does in `currents`, as in MAKEGRID"
            ));
        }
        warnings
    }
}

fn words(line: &str) -> Vec<&str> {
    let separators: &[char] = if line.contains(['.']) { &[' ', '\t', ';', ','] } else { &[' ', '\t', ';'] };
    line.split(|c: char| separators.contains(&c) || c.is_whitespace())
        .filter(|word| !word.is_empty())
        .collect()
}

fn starts_with(words: &[&str], keyword: &str) -> bool {
    words.first().is_some_and(|word| word.eq_ignore_ascii_case(keyword))
}

/// Nothing if no line near its start begins with `periods`.
pub fn read(path: &Path) -> Result<Option<CoilsFile>> {
    let mut lines = Lines::open(path)?;
    let mut opening = std::iter::from_fn(|| lines.next().ok().flatten()).take(MOST_LINES_BEFORE);
    if !opening.any(|line| starts_with(&words(&line), "periods")) {
        return Ok(None);
    }
    let (mut coils, mut rows, mut count) = (vec![], vec![], 0);
    loop {
        let Some(line) = lines.next()? else {
            return Err(Error::file(path, None, "the coils file is cut off: it has no line `end`"));
        };
        let words = words(&line);
        if starts_with(&words, "end") {
            break;
        } else if words.is_empty()
            || is_comment(&line)
            || starts_with(&words, "begin")
            || starts_with(&words, "mirror")
        {
            continue;
        } else if words.len() < 4 {
            let reason = format!("{} is cut off, or is no row of x, y, z and a current", quoted(line.trim()));
            return Err(lines.error(reason));
        }
        let mut row = [0.0; 4];
        for (value, word) in row.iter_mut().zip(&words) {
            *value = real(word).map_err(|reason| lines.error(reason))?;
        }
        if row[..3].iter().any(|x| x.abs() > FURTHEST_M) || row[3].abs() > LARGEST_CURRENT_A {
            return Err(lines.error("a coil is beyond the limit of 10 km, or of 1e12 A".to_owned()));
        }
        count += 1;
        if count > MOST_ROWS {
            return Err(lines.error(format!("the coils have more than the limit of {MOST_ROWS} rows")));
        }
        lines.push(&mut rows, row)?;
        if let Some(word) = words.get(4).filter(|word| !is_comment(word)) {
            let group = real(word).ok().filter(|group| group.fract() == 0.0 && (0.0..1e6).contains(group));
            let group =
                group.ok_or_else(|| lines.error(format!("{} is no number of a group", quoted(word))))?;
            if rows.len() == 1 && row[0] <= 0.0 {
                return Err(
                    lines.error("a coil of one row is a circle, whose radius x must be positive".to_owned())
                );
            }
            lines.push(&mut coils, Coil { group: group as u32, rows: rows.clone() })?;
            rows.clear();
        }
    }
    match (coils.is_empty(), rows.is_empty()) {
        (_, false) => {
            Err(lines.error("the last coil is cut off: its last row must give its group".to_owned()))
        }
        (true, _) => Err(lines.error("the file holds no coil".to_owned())),
        _ => Ok(Some(CoilsFile::new(coils))),
    }
}
