//! Profiles in other codes' files, and in tables. Their contents tell the formats apart.

mod gacode;
mod p_file;
mod table;

use crate::numerics::interpolated;
use crate::tables::lines::Lines;
use crate::{Error, Result};
use deuteron_support::text::real;
use sha2::{Digest, Sha256};
use std::path::Path;

const MOST_LINES: usize = 500_000;
const MOST_BYTES: usize = 64 << 20;
const MOST_POINTS: usize = 10_000;
pub const MOST_IONS: usize = 100;

/// What a file's profiles are functions of.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Coordinate {
    /// ψ_N.
    #[default]
    PoloidalFlux,
    /// Whatever labels the equilibrium's surfaces.
    Label,
    /// The root of the normalised toroidal flux.
    RhoTor,
}

/// Straight between its points, and level beyond them.
#[derive(Clone)]
pub struct Curve {
    pub xs: Vec<f64>,
    pub values: Vec<f64>,
}

impl Curve {
    pub fn at(&self, x: f64) -> f64 {
        interpolated(&self.xs, &self.values, x)
    }

    /// Another at the same points, from each point and its value.
    pub fn map(&self, of: impl Fn(f64, f64) -> f64) -> Self {
        Self {
            xs: self.xs.clone(),
            values: self.xs.iter().zip(&self.values).map(|(&x, &value)| of(x, value)).collect(),
        }
    }
}

pub struct FileIon {
    pub mass_amu: f64,
    pub charge_e: f64,
    pub density: Curve,
    pub temperature: Option<Curve>,
    pub is_fast: bool,
}

/// In m⁻³, eV, rad/s along +φ, and V/m.
#[derive(Default)]
pub struct ProfileFile {
    pub format: &'static str,
    pub coordinate: Coordinate,
    /// Where the file has it beside ψ_N.
    pub rho_tor: Option<Curve>,
    pub electron_density: Option<Curve>,
    pub electron_temperature: Option<Curve>,
    pub ion_temperature: Option<Curve>,
    pub ions: Vec<FileIon>,
    pub z_eff: Option<Curve>,
    pub rotation: Option<Curve>,
    pub radial_field: Option<Curve>,
    pub findings: Vec<String>,
    pub warnings: Vec<String>,
    /// Of its words.
    pub hash: Sha256,
}

/// A file's lines, and how to blame one.
struct Text<'a> {
    path: &'a Path,
    lines: Vec<String>,
}

impl Text<'_> {
    fn error(&self, index: impl Into<Option<usize>>, reason: impl ToString) -> Error {
        Error::file(self.path, index.into().map(|index| index + 1), reason)
    }

    fn words(&self, index: usize) -> Vec<&str> {
        self.lines[index]
            .split(|c: char| c.is_whitespace() || c == ';')
            .filter(|word| !word.is_empty())
            .collect()
    }

    /// Those of a line, from its word `first`.
    fn numbers(&self, index: usize, first: usize) -> Result<Vec<f64>> {
        self.words(index)
            .into_iter()
            .skip(first)
            .map(|word| real(word).map_err(|reason| self.error(index, reason)))
            .collect()
    }

    /// Refuses points that do not rise, or are too few or too many. They end at line `index`.
    fn check_points(&self, name: &str, xs: &[f64], index: impl Into<Option<usize>>) -> Result<()> {
        if !(2..=MOST_POINTS).contains(&xs.len()) {
            return Err(self
                .error(index, format!("{name} has {} points, but needs from 2 to {MOST_POINTS}", xs.len())));
        } else if !xs.is_sorted_by(|a, b| a < b) || xs[0] < 0.0 || xs[xs.len() - 1] > 4.0 {
            return Err(
                self.error(index, format!("{name} must rise from point to point, from 0 to at most 4"))
            );
        }
        Ok(())
    }
}

impl ProfileFile {
    pub fn read(path: &Path) -> Result<Self> {
        let (mut lines, mut text, mut bytes) = (Lines::open(path)?, Text { path, lines: vec![] }, 0);
        while let Some(line) = lines.next()? {
            bytes += line.len();
            if text.lines.len() == MOST_LINES || bytes > MOST_BYTES {
                return Err(text
                    .error(None, format!("the file is over the limit of {MOST_LINES} lines, or of 64 MiB")));
            }
            text.lines.push(line);
        }
        let has = |is_it: fn(&str) -> bool| text.lines.iter().any(|line| is_it(&line.to_lowercase()));
        let mut file = if has(p_file::is_heading) {
            p_file::read(&text)?
        } else if has(|line| line.replace(' ', "").starts_with("n_exp=")) {
            gacode::read_profiles(&text)?
        } else if has(|line| {
            line.starts_with('#') && ["#rho|-", "#nexp"].contains(&&line.replace([' ', '\t'], "")[..])
        }) {
            gacode::read(&text)?
        } else {
            table::read(&text)?
        };
        file.check_range();
        text.lines
            .iter()
            .flat_map(|line| line.split_whitespace())
            .for_each(|word| file.hash.update([word, " "].concat()));
        Ok(file)
    }

    fn check_range(&mut self) {
        if let Some([first, .., last]) = self.electron_density.as_ref().map(|density| &density.xs[..])
            && (*first > 0.2 || *last < 0.9)
        {
            self.warnings.push(format!(
                "the profiles reach only from {first:.2} to {last:.2} of the way out, and are level beyond: is the file cut off?"
            ));
        }
    }
}
