//! Which shapes of blocks and of matrices are allowed, and which go together.

use crate::error::check_limit;
use crate::{BlockShape, Error, Result};
use std::str::FromStr;

impl BlockShape {
    /// A shape whose sides are from 1 to [`MAX`](Self::MAX).
    pub fn new(rows: usize, columns: usize) -> Result<Self> {
        if [rows, columns].iter().all(|side| (1..=Self::MAX).contains(side)) {
            Ok(Self { rows, columns })
        } else {
            Err(Error::BlockShape(format!("{rows}x{columns}")))
        }
    }
}

impl FromStr for BlockShape {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (rows, columns) = text.split_once(['x', 'X', '×', ',']).unwrap_or((text, text));
        match (rows.trim().parse(), columns.trim().parse()) {
            (Ok(rows), Ok(columns)) => Self::new(rows, columns),
            _ => Err(Error::BlockShape(text.to_owned())),
        }
    }
}

/// The true shape of a matrix, and the blocks that cover it. The last ones may reach past it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Frame {
    pub shape: [usize; 2],
    pub block: BlockShape,
}

impl Frame {
    /// Block rows and block columns have 32-bit numbers, and the last one marks an empty place.
    pub const MAX_BLOCKS_ACROSS: usize = u32::MAX as usize - 1;

    pub fn new(shape: [usize; 2], block: BlockShape) -> Result<Self> {
        let frame = Self { shape, block };
        check_limit("block rows", frame.block_rows(), Self::MAX_BLOCKS_ACROSS)?;
        check_limit("block columns", frame.block_columns(), Self::MAX_BLOCKS_ACROSS)?;
        Ok(frame)
    }

    pub fn block_rows(self) -> usize {
        self.shape[0].div_ceil(self.block.rows)
    }

    pub fn block_columns(self) -> usize {
        self.shape[1].div_ceil(self.block.columns)
    }

    pub fn is_padded(self) -> bool {
        !(self.shape[0].is_multiple_of(self.block.rows) && self.shape[1].is_multiple_of(self.block.columns))
    }

    pub fn transposed(self) -> Self {
        Self { shape: [self.shape[1], self.shape[0]], block: self.block.transposed() }
    }

    /// The number of rows, if it is also that of columns.
    pub fn order(self) -> Result<usize> {
        if self.shape[0] == self.shape[1] { Ok(self.shape[0]) } else { Err(Error::NotSquare(self.shape)) }
    }

    /// The order of the blocks, if both they and the matrix are square.
    pub fn square_block(self) -> Result<usize> {
        self.order()?;
        if self.block.rows == self.block.columns {
            Ok(self.block.rows)
        } else {
            Err(Error::BlockNotSquare(self.block))
        }
    }

    pub fn plus(self, other: Self) -> Result<Self> {
        self.check("add", other, self.shape == other.shape, self.block == other.block).map(|()| self)
    }

    pub fn times(self, other: Self) -> Result<Self> {
        self.check(
            "multiply",
            other,
            self.shape[1] == other.shape[0],
            self.block.columns == other.block.rows,
        )?;
        let block = BlockShape { rows: self.block.rows, columns: other.block.columns };
        Ok(Self { shape: [self.shape[0], other.shape[1]], block })
    }

    fn check(self, operation: &'static str, other: Self, shapes_fit: bool, blocks_fit: bool) -> Result<()> {
        match (shapes_fit, blocks_fit) {
            (false, _) => Err(Error::Shapes { operation, left: self.shape, right: other.shape }),
            (_, false) => Err(Error::Blocks { operation, left: self.block, right: other.block }),
            _ => Ok(()),
        }
    }
}
