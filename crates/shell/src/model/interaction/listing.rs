//! What the lists of matrix elements in every format share.

use super::lines::Line;
use super::usable;
use crate::{Error, Result};
use std::collections::BTreeMap;

pub(super) const VALUE: &str = "the element's value";

pub(super) fn with_hint(error: Error, hint: &str) -> Error {
    match error {
        Error::File { path, line, reason } => Error::file(path, line, format!("{reason}; {hint}")),
        other => other,
    }
}

pub(super) fn positive(line: &Line<'_>, place: usize, what: &str) -> Result<f64> {
    let value = line.real(place, what)?;
    if value > 0.0 { Ok(value) } else { Err(line.error(format!("{what}, {value}, is not positive"))) }
}

pub(super) fn element(line: &Line<'_>, place: usize, what: &str) -> Result<f64> {
    usable(line.real(place, what)?).map_err(|error| line.error(error))
}

/// The orbits that start a line, numbered from 0, in a space of `count`.
pub(super) fn orbits<const N: usize>(line: &Line<'_>, count: usize) -> Result<[usize; N]> {
    let mut orbits = [0; N];
    for (place, orbit) in orbits.iter_mut().enumerate() {
        let index = line.integer(place, "an orbit's index")?;
        if index < 1 || index as usize > count {
            return Err(line.error(format!("unknown orbit {index}: the space has orbits 1 to {count}")));
        }
        *orbit = index as usize - 1;
    }
    Ok(orbits)
}

/// An element that is listed again counts once, and must agree. Each is given with its line.
pub(super) fn check_repeat(
    file: &str,
    (first_line, old): (usize, f64),
    (line, new): (usize, f64),
) -> Result<()> {
    if (old - new).abs() <= 1e-9 {
        return Ok(());
    }
    let values = format!("{new} here and {old} on line {first_line}, with the orbits in the same order");
    Err(Error::file(file, line, format!("the element is given twice with different values: {values}")))
}

/// The line and the value of each one-body element so far.
#[derive(Default)]
pub(super) struct Seen(BTreeMap<[usize; 2], (usize, f64)>);

impl Seen {
    pub fn record(&mut self, file: &str, line: usize, key: [usize; 2], value: f64) -> Result<()> {
        check_repeat(file, *self.0.entry(key).or_insert((line, value)), (line, value))
    }
}
