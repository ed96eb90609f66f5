//! Everything that can go wrong, with its place. Rows and columns in messages count from 0 unless they say
//! otherwise.

use crate::BlockShape;
use bytesize::ByteSize;
use deuteron_krylov::Scalar;
use deuteron_runtime::ErrorKind;
use std::path::PathBuf;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What can go wrong. A solver that does not converge gives a result, not an error.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A block is empty, too large, or not written like `2x3`.
    #[error("`{0}` is no block shape: expected rows x columns, each from 1 to 32, as in 2x3")]
    BlockShape(String),
    /// An entry, or a block, lies outside the matrix.
    #[error("{what} {entry} is at ({}, {}), outside {}×{} (counting from 0)", at[0], at[1], shape[0], shape[1])]
    #[non_exhaustive]
    Index {
        /// "entry" or "block".
        what: &'static str,
        /// Its place in the list given.
        entry: usize,
        /// Its row and column.
        at: [usize; 2],
        /// The rows and columns that exist.
        shape: [usize; 2],
    },
    /// Compressed rows are not in order.
    #[error("row {row} of the compressed matrix (counting from 0) {reason}")]
    #[non_exhaustive]
    Compressed {
        /// The row, or block row.
        row: usize,
        /// What is wrong with it.
        reason: &'static str,
    },
    /// An array does not have the length that goes with the other arguments.
    #[error("{what} should hold {expected} numbers, but holds {found}")]
    #[non_exhaustive]
    Length {
        /// Which array.
        what: &'static str,
        /// The length that fits.
        expected: u128,
        /// The length given.
        found: usize,
    },
    /// The shapes of two matrices do not go together.
    #[error("cannot {operation} a {}×{} matrix and a {}×{} one", left[0], left[1], right[0], right[1])]
    #[non_exhaustive]
    Shapes {
        /// What was asked, such as "add".
        operation: &'static str,
        /// Rows and columns of the first.
        left: [usize; 2],
        /// Rows and columns of the second.
        right: [usize; 2],
    },
    /// The blocks of two matrices do not go together.
    #[error(
        "cannot {operation} a matrix of {left} blocks and one of {right} blocks; change the blocks of one"
    )]
    #[non_exhaustive]
    Blocks {
        /// What was asked, such as "add".
        operation: &'static str,
        /// The first one's blocks.
        left: BlockShape,
        /// The second one's blocks.
        right: BlockShape,
    },
    /// A plan was given a matrix with another pattern than it was made for.
    #[error("the {0} does not have the pattern that the plan was made for")]
    Pattern(&'static str),
    /// A system or a preconditioner was asked of a matrix that is not square.
    #[error("the matrix is {}×{}, and must be square", .0[0], .0[1])]
    NotSquare([usize; 2]),
    /// A diagonal block has no inverse.
    #[error("the diagonal block of {} (counting from 1) is singular", counted_from_one(rows))]
    #[non_exhaustive]
    SingularBlock {
        /// Its rows, from 0.
        rows: std::ops::Range<usize>,
    },
    /// A factorisation or a damping was asked of blocks that are not square.
    #[error("the blocks are {0}, and must be square; change them")]
    BlockNotSquare(BlockShape),
    /// No shift of the diagonal lets incomplete Cholesky succeed.
    #[error("Cholesky fails at {} (counting from 1): the matrix is not definite", counted_from_one(rows))]
    #[non_exhaustive]
    NotDefinite {
        /// The rows of the pivot block, from 0.
        rows: std::ops::Range<usize>,
    },
    /// A linear system holds an infinity or a NaN.
    #[error("{0} holds a number that is not finite")]
    NotFinite(&'static str),
    /// A linear system is partly real and partly complex.
    #[error("the matrix, b and x must be all real or all complex")]
    MixedFields,
    /// A setting of a solve is out of its range.
    #[error("{0}")]
    Setting(&'static str),
    /// A solve was told to stop.
    #[error("the solve was stopped")]
    Stopped,
    /// The input and the output of a product share memory.
    #[error("x and y overlap")]
    Overlap,
    /// A count is past what the format or a kernel can index.
    #[error("{count} {what} exceed the limit of {limit}")]
    #[non_exhaustive]
    Limit {
        /// What was counted.
        what: &'static str,
        /// How many there are.
        count: usize,
        /// The most there can be.
        limit: usize,
    },
    /// Main memory cannot hold something.
    #[error("{what} would take {}, but only {} of memory is free", size(*needed), size((*free).into()))]
    #[non_exhaustive]
    TooLarge {
        /// What was to be held.
        what: &'static str,
        /// The bytes that it needs.
        needed: u128,
        /// The bytes that were free.
        free: u64,
    },
    /// A real matrix was asked of a complex file.
    #[error("the file is complex, and would lose its imaginary parts")]
    Complex,
    /// A file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// The system's reason.
        source: std::io::Error,
    },
    /// A file does not hold a valid matrix.
    #[error("{}{}: {reason}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
    #[non_exhaustive]
    File {
        /// The file.
        path: PathBuf,
        /// The line at fault, from 1, if it is a text file.
        line: Option<usize>,
        /// What is wrong there.
        reason: String,
    },
    /// A solver could not run.
    #[error(transparent)]
    Solver(#[from] deuteron_krylov::Error),
    /// The device failed.
    #[error(transparent)]
    Device(#[from] deuteron_runtime::Error),
}

fn counted_from_one(rows: &std::ops::Range<usize>) -> String {
    if rows.len() == 1 {
        format!("row {}", rows.end)
    } else {
        format!("rows {} to {}", rows.start + 1, rows.end)
    }
}

fn size(bytes: u128) -> String {
    u64::try_from(bytes)
        .map_or("more than 18 EB".to_owned(), |bytes| ByteSize(bytes).display().si().to_string())
}

impl From<Error> for deuteron_krylov::Error {
    fn from(error: Error) -> Self {
        match error {
            Error::Solver(error) => error,
            Error::Device(error) => Self::Device(error),
            other => Self::Operator(Box::new(other)),
        }
    }
}

/// Checks that an array holds `rows` × `columns` numbers.
pub(crate) fn check_length(what: &'static str, rows: usize, columns: usize, found: usize) -> Result<()> {
    let expected = rows as u128 * columns as u128;
    if expected == found as u128 { Ok(()) } else { Err(Error::Length { what, expected, found }) }
}

/// Refuses to mix real and complex numbers.
pub(crate) fn check_field<T: Scalar, Other: Scalar>() -> Result<()> {
    if T::IS_COMPLEX == Other::IS_COMPLEX { Ok(()) } else { Err(Error::MixedFields) }
}

pub(crate) fn check_limit(what: &'static str, count: usize, limit: usize) -> Result<()> {
    if count <= limit { Ok(()) } else { Err(Error::Limit { what, count, limit }) }
}

impl Error {
    /// What a caller can do about it.
    pub fn kind(&self) -> ErrorKind {
        match self {
            Self::Read { source, .. } => ErrorKind::Unreadable(source.kind()),
            Self::TooLarge { .. } => ErrorKind::TooLarge,
            Self::Stopped => ErrorKind::Stopped,
            Self::Device(error) | Self::Solver(deuteron_krylov::Error::Device(error)) => error.kind(),
            Self::Solver(deuteron_krylov::Error::OutOfMemory { .. }) => ErrorKind::TooLarge,
            Self::Solver(deuteron_krylov::Error::Operator(error)) => {
                error.downcast_ref().map_or(ErrorKind::Failed, Self::kind)
            }
            _ => ErrorKind::BadInput,
        }
    }
}
