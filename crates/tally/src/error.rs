//! What can go wrong.

use bytesize::ByteSize;

/// The result of anything in this crate that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device failed.
    #[error(transparent)]
    Device(#[from] deuteron_runtime::Error),
    /// An axis or an accumulator cannot be made, or the axes do not make a tally.
    #[error("{0}")]
    Layout(String),
    /// Arrays, tallies or batches do not fit together.
    #[error("{0}")]
    Mismatch(String),
    /// The sums do not fit in memory.
    #[error("a tally of {cells} cells needs {}, which is more memory than there is", ByteSize(cells.saturating_mul(8)).display().si())]
    TooLarge {
        /// The product of the axes' bins, or `u64::MAX` if it is greater.
        cells: u64,
    },
    /// A score or a sum was too large for the accumulator.
    #[error("the tally overflowed: a score or a sum passed {limit:e}; give its accumulator a larger bound")]
    Overflow {
        /// The largest magnitude that a cell holds.
        limit: f64,
    },
    /// Entries were left out because of a NaN.
    #[error("{entries} of the tally's entries had a coordinate or a score that is NaN")]
    NotANumber {
        /// How many.
        entries: u64,
    },
}
