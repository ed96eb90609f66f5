//! Which blocks a matrix stores.

use crate::error::check_length;
use crate::shape::Frame;
use crate::{BlockShape, Error, Result, memory, tasks};
use std::ops::Range;
use std::sync::Arc;

/// Marks a block that one term of a sum lacks.
pub(crate) const ABSENT: usize = usize::MAX;

/// The shape of a matrix and the places of its blocks, as compressed rows. Clones share it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern(Arc<Compressed>);

/// The kernels rely on this: offsets rise from 0 to the number of columns, and within a row the columns rise
/// strictly and lie in the frame.
#[derive(Debug, PartialEq, Eq)]
struct Compressed {
    frame: Frame,
    offsets: Vec<usize>,
    columns: Vec<u32>,
}

/// Appends the block columns of a block row, in any order and with repeats.
pub(crate) type RowLister<'a> = Box<dyn FnMut(usize, &mut Vec<u32>) + 'a>;

impl Pattern {
    /// Block row i has the blocks `offsets[i]..offsets[i + 1]`, whose block columns must rise.
    /// `shape` counts numbers, and the block need not divide it.
    pub fn new(shape: [usize; 2], block: BlockShape, offsets: Vec<usize>, columns: Vec<u32>) -> Result<Self> {
        let frame = Frame::new(shape, block)?;
        check_offsets(frame, &offsets, columns.len())?;
        let shape = [frame.block_rows(), frame.block_columns()];
        for (row, ends) in offsets.windows(2).enumerate() {
            let listed = &columns[ends[0]..ends[1]];
            if !listed.is_sorted_by(|a, b| a < b) {
                return Err(Error::Compressed { row, reason: "has columns that do not rise" });
            }
            if let Some(&last) = listed.last().filter(|&&last| last as usize >= shape[1]) {
                return Err(Error::Index {
                    what: "block",
                    entry: ends[1] - 1,
                    at: [row, last as usize],
                    shape,
                });
            }
        }
        Ok(Self(Arc::new(Compressed { frame, offsets, columns })))
    }

    /// Lists every row twice, to count and to fill, so that a pattern too large for memory is refused.
    /// Each task makes its own `lister`, which must keep within the frame.
    pub(crate) fn from_rows<'a>(
        frame: Frame,
        tasks: &[Range<usize>],
        lister: &(dyn Fn() -> RowLister<'a> + Sync),
    ) -> Result<Self> {
        let mut offsets = memory::zeros("the rows", frame.block_rows() as u128 + 1)?;
        tasks::for_each(tasks, &mut offsets[1..], |row| row, &|rows, counts| {
            let (mut list, mut listed) = (lister(), vec![]);
            for (row, count) in rows.zip(counts) {
                *count = distinct(&mut list, row, &mut listed).len();
            }
        });
        let total = accumulate(&mut offsets);
        let mut columns = memory::zeros("the pattern", total as u128)?;
        tasks::for_each(tasks, &mut columns, |row| offsets[row], &|rows, columns| {
            let (mut list, mut listed, first) = (lister(), vec![], offsets[rows.start]);
            for row in rows {
                columns[offsets[row] - first..offsets[row + 1] - first].copy_from_slice(distinct(
                    &mut list,
                    row,
                    &mut listed,
                ));
            }
        });
        Ok(Self(Arc::new(Compressed { frame, offsets, columns })))
    }

    /// The same for rows whose columns are distinct, in any order.
    pub(crate) fn from_distinct<Columns: Iterator<Item = u32>>(
        frame: Frame,
        tasks: &[Range<usize>],
        columns_of: impl Fn(usize) -> Columns + Sync,
    ) -> Result<Self> {
        let mut offsets = memory::zeros("the rows", frame.block_rows() as u128 + 1)?;
        tasks::for_each(tasks, &mut offsets[1..], |row| row, &|rows, counts| {
            rows.zip(counts).for_each(|(row, count)| *count = columns_of(row).count());
        });
        let mut columns = memory::zeros("the pattern", accumulate(&mut offsets) as u128)?;
        tasks::for_each(tasks, &mut columns, |row| offsets[row], &|rows, mut rest| {
            for row in rows {
                let own = rest.split_off_mut(..offsets[row + 1] - offsets[row]).unwrap_or_default();
                own.iter_mut().zip(columns_of(row)).for_each(|(to, column)| *to = column);
                own.sort_unstable();
            }
        });
        Ok(Self(Arc::new(Compressed { frame, offsets, columns })))
    }

    /// The rows and columns of numbers.
    pub fn shape(&self) -> [usize; 2] {
        self.0.frame.shape
    }

    /// The shape of every block.
    pub fn block(&self) -> BlockShape {
        self.0.frame.block
    }

    /// How many blocks are stored.
    pub fn block_count(&self) -> usize {
        self.0.columns.len()
    }

    /// Where each block row starts, and at the end the number of blocks.
    pub fn offsets(&self) -> &[usize] {
        &self.0.offsets
    }

    /// The block column of each block.
    pub fn columns(&self) -> &[u32] {
        &self.0.columns
    }

    /// The number of the block in this block row and block column, if it is stored.
    pub fn find(&self, block_row: usize, block_column: usize) -> Option<usize> {
        let blocks = (block_row < self.frame().block_rows()).then(|| self.row(block_row))?;
        Some(blocks.start + self.columns()[blocks].binary_search(&block_column.try_into().ok()?).ok()?)
    }

    pub(crate) fn frame(&self) -> Frame {
        self.0.frame
    }

    #[inline]
    pub(crate) fn row(&self, row: usize) -> Range<usize> {
        self.0.offsets[row]..self.0.offsets[row + 1]
    }

    #[inline]
    pub(crate) fn columns_of(&self, row: usize) -> &[u32] {
        &self.0.columns[self.row(row)]
    }

    /// Ranges of block rows for threads, where each block takes this much work.
    pub(crate) fn tasks(&self, work: usize) -> Vec<Range<usize>> {
        tasks::balanced(self.frame().block_rows(), |row| (self.offsets()[row] + row).saturating_mul(work))
    }

    /// The pattern of the transpose, and where each of its blocks is in this one.
    pub(crate) fn transposed(&self) -> Result<(Self, Vec<usize>)> {
        let (frame, count) = (self.frame().transposed(), self.block_count());
        let (offsets, sources) = group(frame.block_rows(), count, |block| self.columns()[block] as usize)?;
        let mut rows = memory::zeros("the pattern", count as u128)?;
        (0..frame.block_columns()).for_each(|row| rows[self.row(row)].fill(row as u32));
        let columns = sources.iter().map(|&block| rows[block]).collect();
        Ok((Self(Arc::new(Compressed { frame, offsets, columns })), sources))
    }

    /// The pattern of a sum, and where each of its blocks is in the two terms.
    pub(crate) fn union(&self, other: &Self) -> Result<(Self, Vec<[usize; 2]>)> {
        let union = Self::from_rows(self.frame().plus(other.frame())?, &self.tasks(8), &|| {
            Box::new(|row, listed| listed.extend(self.columns_of(row).iter().chain(other.columns_of(row))))
        })?;
        let mut sources = memory::zeros("the pattern", union.block_count() as u128)?;
        tasks::for_each(&union.tasks(8), &mut sources, |row| union.offsets()[row], &|rows, sources| {
            let places = rows.flat_map(|row| union.columns_of(row).iter().map(move |&column| (row, column)));
            for (source, (row, column)) in sources.iter_mut().zip(places) {
                *source = [self, other].map(|term| term.find(row, column as usize).unwrap_or(ABSENT));
            }
        });
        Ok((union, sources))
    }
}

fn distinct<'a>(list: &mut RowLister<'_>, row: usize, listed: &'a mut Vec<u32>) -> &'a [u32] {
    listed.clear();
    list(row, listed);
    listed.sort_unstable();
    listed.dedup();
    listed
}

/// Turns counts into running totals, and gives the last.
pub(crate) fn accumulate(counts: &mut [usize]) -> usize {
    counts.iter_mut().fold(0, |total, count| {
        *count += total;
        *count
    })
}

/// Sorts the numbers below `count` by a key below `keys`, stably. It gives where each key starts, and the
/// order.
pub(crate) fn group(
    keys: usize,
    count: usize,
    key: impl Fn(usize) -> usize,
) -> Result<(Vec<usize>, Vec<usize>)> {
    let mut offsets: Vec<usize> = memory::zeros("the rows", keys as u128 + 1)?;
    let mut order = memory::zeros("the pattern", count as u128)?;
    (0..count).for_each(|item| offsets[key(item)] += 1);
    accumulate(&mut offsets);
    for item in (0..count).rev() {
        let place = &mut offsets[key(item)];
        *place -= 1;
        order[*place] = item;
    }
    Ok((offsets, order))
}

pub(crate) fn check_offsets(frame: Frame, offsets: &[usize], count: usize) -> Result<()> {
    check_length("the array of offsets", frame.block_rows() + 1, 1, offsets.len())?;
    if offsets[0] != 0 {
        return Err(Error::Compressed { row: 0, reason: "does not start at offset 0" });
    }
    if let Some(row) = offsets.windows(2).position(|ends| ends[0] > ends[1]) {
        return Err(Error::Compressed { row, reason: "ends before it starts" });
    }
    check_length("the array of columns", offsets[frame.block_rows()], 1, count)
}
