//! Builds a matrix from entries or blocks in any order. Those in the same place add up, in the order given.

use crate::error::check_length;
use crate::pattern::{check_offsets, group};
use crate::shape::Frame;
use crate::{BlockMatrix, BlockShape, Error, Pattern, Result, Scalar, tasks};

impl<T: Scalar> BlockMatrix<T> {
    /// From (row, column, value) in any order. Repeated entries add up.
    pub fn from_triplets(
        shape: [usize; 2],
        block: BlockShape,
        triplets: impl IntoIterator<Item = (usize, usize, T)>,
    ) -> Result<Self> {
        let (places, values): (Vec<_>, Vec<_>) =
            triplets.into_iter().map(|(row, column, value)| ([row, column], value)).unzip();
        Self::assemble(Frame::new(shape, block)?, BlockShape::SCALAR, &places, &values)
    }

    /// From compressed rows of single numbers. A row's columns may be in any order, and repeat.
    pub fn from_csr(
        shape: [usize; 2],
        block: BlockShape,
        offsets: &[usize],
        columns: &[usize],
        values: &[T],
    ) -> Result<Self> {
        let frame = Frame::new(shape, block)?;
        check_offsets(Frame { shape, block: BlockShape::SCALAR }, offsets, columns.len())?;
        let row =
            |row: usize| columns[offsets[row]..offsets[row + 1]].iter().map(move |&column| [row, column]);
        Self::assemble(frame, BlockShape::SCALAR, &(0..shape[0]).flat_map(row).collect::<Vec<_>>(), values)
    }

    /// From blocks at `[block row, block column]` in any order, whose values follow one another, each row by
    /// row. Repeated blocks add up. `shape` counts numbers.
    pub fn from_blocks(
        shape: [usize; 2],
        block: BlockShape,
        places: &[[usize; 2]],
        values: &[T],
    ) -> Result<Self> {
        Ok(Self::assemble(Frame::new(shape, block)?, block, places, values)?.with_clear_padding())
    }

    /// Each item is one number or one whole block, and its place counts items.
    fn assemble(frame: Frame, item: BlockShape, places: &[[usize; 2]], values: &[T]) -> Result<Self> {
        check_length("the array of values", places.len(), item.area(), values.len())?;
        let items = Frame { block: item, ..frame };
        let shape = [items.block_rows(), items.block_columns()];
        if let Some(entry) = places.iter().position(|at| at[0] >= shape[0] || at[1] >= shape[1]) {
            let what = if item == BlockShape::SCALAR { "entry" } else { "block" };
            return Err(Error::Index { what, entry, at: places[entry], shape });
        }
        let (down, across) = (frame.block.rows / item.rows, frame.block.columns / item.columns);
        let (offsets, order) = group(frame.block_rows(), places.len(), |entry| places[entry][0] / down)?;
        let entries = |row: usize| &order[offsets[row]..offsets[row + 1]];
        let ranges = tasks::balanced(frame.block_rows(), |row| 8 * (offsets[row] + row));
        let pattern = Pattern::from_rows(frame, &ranges, &|| {
            Box::new(|row, listed| {
                listed.extend(entries(row).iter().map(|&entry| (places[entry][1] / across) as u32))
            })
        })?;
        Self::from_each_row(pattern, &|row, columns, sums| {
            for &entry in entries(row) {
                let [i, j] = places[entry];
                let block = columns.partition_point(|&column| (column as usize) < j / across);
                let sums = &mut sums[block * frame.block.area() + i % down * across + j % across..];
                sums.iter_mut()
                    .zip(&values[entry * item.area()..][..item.area()])
                    .for_each(|(sum, &value)| *sum += value);
            }
        })
    }

    /// The same [entries](Self::triplets) in other blocks.
    pub fn with_block(&self, block: BlockShape) -> Result<Self> {
        let (frame, BlockShape { rows, columns: across }) = (Frame::new(self.shape(), block)?, block);
        let lines = |row: usize| (row * rows..frame.shape[0]).take(rows);
        let work_before = |row: usize| {
            let own_row = (row * rows).div_ceil(self.block().rows).min(self.pattern.frame().block_rows());
            8 * (self.pattern.offsets()[own_row] * self.block().area() + row)
        };
        let pattern = Pattern::from_rows(frame, &tasks::balanced(frame.block_rows(), work_before), &|| {
            Box::new(|row, listed| {
                for (column, _) in lines(row).flat_map(|line| self.row(line)) {
                    let column = (column / across) as u32;
                    listed.extend(Some(column).filter(|column| listed.last() != Some(column)));
                }
            })
        })?;
        Self::from_each_row(pattern, &|row, columns, values| {
            for line in lines(row) {
                let mut at = 0;
                for (column, value) in self.row(line) {
                    while (columns[at] as usize + 1) * across <= column {
                        at += 1;
                    }
                    values[(at * rows + line % rows) * across + column - columns[at] as usize * across] =
                        value;
                }
            }
        })
    }
}
