//! What a user can ask of a factorisation, and what it tells of itself.

use crate::{Error, Result};
use std::fmt;
use std::str::FromStr;

/// The order in which block rows are eliminated. It reads and displays as `natural` or `coloured`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Ordering {
    /// As they are numbered. It usually takes the fewest steps, but on a mesh each row waits for many others.
    Natural,
    /// Colour by colour, where no two rows of a colour are coupled, so that a GPU takes them all at once.
    Coloured,
}

impl fmt::Display for Ordering {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Natural => "natural",
            Self::Coloured => "coloured",
        })
    }
}

impl FromStr for Ordering {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "natural" => Ok(Self::Natural),
            "coloured" | "colored" => Ok(Self::Coloured),
            _ => Err(Error::Setting(r#"the ordering is "natural" or "coloured""#)),
        }
    }
}

/// The settings of [`Factors`](crate::Factors) and [`DeviceFactors`](crate::DeviceFactors).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct FactorSettings {
    pub(crate) fill: usize,
    pub(crate) ordering: Option<Ordering>,
    pub(crate) is_cholesky: bool,
}

impl FactorSettings {
    /// ILU(0).
    pub fn new() -> Self {
        Self::default()
    }

    /// The level of fill. The blocks of A have level 0, and one that arises from blocks of levels a and b has
    /// a + b + 1. Those of a higher level than this are dropped. Default 0.
    pub fn fill(self, fill: usize) -> Self {
        Self { fill, ..self }
    }

    /// By default natural, but coloured on a device from 262,144 blocks on.
    pub fn ordering(self, ordering: impl Into<Option<Ordering>>) -> Self {
        Self { ordering: ordering.into(), ..self }
    }

    /// Incomplete Cholesky, for a Hermitian definite matrix. The factors are then definite too, as CG needs.
    pub fn cholesky(self) -> Self {
        Self { is_cholesky: true, ..self }
    }
}

/// What a factorisation is, and what it did about pivots that failed. It displays as a phrase, such as
/// `IC(1) with its diagonal raised by 0.4%`.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct FactorReport {
    /// Whether it is incomplete Cholesky, and not ILU.
    pub is_cholesky: bool,
    /// The level of fill.
    pub fill: usize,
    /// The order of the rows.
    pub ordering: Ordering,
    /// The blocks of D, L and U together.
    pub blocks: usize,
    /// The wavefronts: sets of block rows that do not wait for each other.
    pub wavefronts: usize,
    /// Cholesky factored A + shift · diag A, since a pivot of A had the wrong sign.
    pub shift: f64,
    /// Rows that a [`LinearSystem`](crate::LinearSystem) exchanged, to bring large entries to the diagonal.
    pub exchanged_rows: usize,
    /// Block rows that ILU moved to the end since their pivots were zero, as at a saddle point.
    pub deferred_rows: usize,
    /// Block rows in which a pivot was zero nonetheless, and was replaced by about the largest entry of its row.
    pub replaced_pivots: usize,
}

impl fmt::Display for FactorReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let order = if self.ordering == Ordering::Coloured { "coloured " } else { "" };
        write!(f, "{order}{}({})", if self.is_cholesky { "IC" } else { "ILU" }, self.fill)?;
        let plural = |count: usize| if count == 1 { "" } else { "s" };
        let mut joint = "with";
        if self.shift > 0.0 {
            write!(f, " with its diagonal raised by {:.2}%", 100.0 * self.shift)?;
        }
        if let count @ 1.. = self.exchanged_rows {
            write!(f, " with {count} rows exchanged")?;
            joint = "and";
        }
        if let count @ 1.. = self.deferred_rows {
            write!(f, " {joint} {count} block row{} of zero pivots moved last", plural(count))?;
            joint = "and";
        }
        if let count @ 1.. = self.replaced_pivots {
            write!(f, " {joint} {count} zero pivot{} replaced", plural(count))?;
        }
        Ok(())
    }
}
