//! The banner and the size line of a Matrix Market file.

use super::text::{Text, data_lines, fields, is_line_end, whole};
use crate::shape::Frame;
use crate::{Result, Scalar};
use deuteron_support::text::quoted;
use std::fmt;

/// The banner is looked for in so much of a file.
pub(super) const BANNER_BYTES: u64 = 1 << 16;

/// The kind of number in a file. It displays as Matrix Market spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Field {
    /// Real numbers.
    Real,
    /// Whole numbers, which are read as real ones.
    Integer,
    /// Pairs of a real and an imaginary part.
    Complex,
    /// No numbers: every entry is 1.
    Pattern,
}

/// How the entries above the diagonal follow from those below. It displays as Matrix Market spells it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Symmetry {
    /// They do not.
    General,
    /// They are equal.
    Symmetric,
    /// They are opposite.
    SkewSymmetric,
    /// They are conjugate.
    Hermitian,
}

const LAYOUTS: [(&str, bool); 2] = [("coordinate", false), ("array", true)];
const FIELDS: [(&str, Field); 6] = [
    ("real", Field::Real),
    ("integer", Field::Integer),
    ("complex", Field::Complex),
    ("pattern", Field::Pattern),
    ("double", Field::Real),
    ("unsigned-integer", Field::Integer),
];
const SYMMETRIES: [(&str, Symmetry); 4] = [
    ("general", Symmetry::General),
    ("symmetric", Symmetry::Symmetric),
    ("skew-symmetric", Symmetry::SkewSymmetric),
    ("hermitian", Symmetry::Hermitian),
];

fn spell<V: PartialEq>(words: &[(&str, V)], value: V, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    f.pad(words.iter().find(|word| word.1 == value).map_or("", |word| word.0))
}

impl fmt::Display for Field {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        spell(&FIELDS, *self, f)
    }
}

impl fmt::Display for Symmetry {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        spell(&SYMMETRIES, *self, f)
    }
}

impl Field {
    /// The `f64`s that hold a value.
    pub(super) fn parts(self) -> usize {
        if self == Self::Complex { 2 } else { 1 }
    }
}

impl Symmetry {
    pub(super) fn mirror<T: Scalar>(self, value: T) -> Option<T> {
        match self {
            Self::General => None,
            Self::Symmetric => Some(value),
            Self::SkewSymmetric => Some(-value),
            Self::Hermitian => Some(value.conjugate()),
        }
    }

    /// The first row of a column that a dense file stores.
    pub(super) fn first_row(self, column: usize) -> usize {
        match self {
            Self::General => 0,
            Self::SkewSymmetric => column + 1,
            _ => column,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Header {
    pub shape: [usize; 2],
    pub is_dense: bool,
    pub field: Field,
    pub symmetry: Symmetry,
    /// The entries that follow.
    pub count: u64,
}

/// The banner's line. A title may stand above it.
pub(super) fn find_banner<'a>(text: &'a Text<'_>) -> Result<&'a str> {
    let is_banner = |line: &&str| {
        let word = fields::<1>(line).0[0];
        word.starts_with('%') && word.trim_start_matches('%').eq_ignore_ascii_case("MatrixMarket")
    };
    let mut lines =
        text.all.split(is_line_end).take_while(|line| (text.position(line) as u64) < BANNER_BYTES);
    let reason = "expected a banner such as `%%MatrixMarket matrix coordinate real general`, or a .npy or .npz \
                  file; one that is compressed by other means than gzip must be unpacked first";
    lines.find(is_banner).ok_or_else(|| text.error_at(&text.all, reason))
}

fn choose<V: Copy>(words: &[(&str, V)], what: &str, given: &str) -> Result<V, String> {
    let found = words.iter().find(|word| word.0.eq_ignore_ascii_case(given)).map(|word| word.1);
    found.ok_or_else(|| {
        let known: Vec<_> = words.iter().take(4).map(|word| word.0).collect();
        let given = if given.is_empty() { "missing".to_owned() } else { quoted(given) };
        format!("the banner's {what} is {given}: expected {}", known.join(" or "))
    })
}

impl Header {
    /// The header, and its size line.
    pub fn parse<'a>(text: &'a Text<'_>) -> Result<(Self, &'a str)> {
        let banner = find_banner(text)?;
        let kind = Self::from_banner(banner).map_err(|reason| text.error_at(banner, reason))?;
        let line = data_lines(text.after(banner)).next();
        let line =
            line.ok_or_else(|| text.error_at(banner, "the file ends before the line that gives its size"))?;
        Ok((kind.with_size(line).map_err(|reason| text.error_at(line, reason))?, line))
    }

    fn from_banner(banner: &str) -> Result<Self, String> {
        let ([_, object, layout, field, symmetry], _) = fields(banner);
        choose(&[("matrix", ())], "object", object)?;
        let (is_dense, field) = (choose(&LAYOUTS, "format", layout)?, choose(&FIELDS, "field", field)?);
        if is_dense && field == Field::Pattern {
            return Err("an array cannot be a pattern".to_owned());
        }
        Ok(Self {
            shape: [0, 0],
            is_dense,
            field,
            symmetry: choose(&SYMMETRIES, "symmetry", symmetry)?,
            count: 0,
        })
    }

    fn with_size(self, line: &str) -> Result<Self, String> {
        let ([rows, columns, listed], found) = fields(line);
        let (expected, names) =
            if self.is_dense { (2, "rows and columns") } else { (3, "rows, columns and entries") };
        if found != expected {
            return Err(format!("the size line should give {names}, but is {}", quoted(line)));
        }
        let (rows, columns, limit) = (whole(rows)?, whole(columns)?, Frame::MAX_BLOCKS_ACROSS as u64);
        if rows.max(columns) > limit {
            return Err(format!(
                "the matrix is {rows}×{columns}, and the limit for a file is {limit} rows or columns"
            ));
        }
        if self.symmetry != Symmetry::General && rows != columns {
            return Err(format!("a {} matrix must be square, not {rows}×{columns}", self.symmetry));
        }
        let count = match self.symmetry {
            _ if !self.is_dense => whole(listed)?,
            Symmetry::General => rows * columns,
            Symmetry::SkewSymmetric => rows * rows.saturating_sub(1) / 2,
            _ => rows * (rows + 1) / 2,
        };
        Ok(Self { shape: [rows as usize, columns as usize], count, ..self })
    }
}
