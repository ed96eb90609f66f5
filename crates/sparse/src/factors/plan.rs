//! The analysis: all that a factorisation knows from the pattern alone.

use super::fill::Filled;
use super::ordering::{Sequence, places, sequence, sorted_by, wavefronts};
use super::{FactorSettings, Ordering};
use crate::shape::Frame;
use crate::{Error, Pattern, Result, memory, tasks};
use std::ops::Range;

/// From so many blocks on, a GPU gains more from colours than it loses in steps.
const LEAST_COLOURED: usize = 1 << 18;

/// What an analysis is asked for.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub fill: usize,
    pub ordering: Ordering,
    pub is_cholesky: bool,
    /// Whether the rows and columns of A have norms near 1, so that a pivot can be judged by its row alone.
    pub is_equilibrated: bool,
    /// The block row of A that is to have its pivot in each block column. If empty, each has its own.
    pub matching: Vec<u32>,
    /// The block columns whose pivots come last.
    pub deferred: Vec<u32>,
}

impl Request {
    pub fn new(pattern: &Pattern, settings: FactorSettings, is_on_device: bool) -> Self {
        let FactorSettings { fill, ordering, is_cholesky } = settings;
        let is_coloured = is_on_device && pattern.block_count() >= LEAST_COLOURED;
        let ordering = ordering.unwrap_or(if is_coloured { Ordering::Coloured } else { Ordering::Natural });
        Self { fill, ordering, is_cholesky, is_equilibrated: false, matching: vec![], deferred: vec![] }
    }
}

/// The rows of the factors are sorted by wavefront. That changes no number, and makes each wavefront a range.
#[derive(Clone, Debug)]
pub(crate) struct Plan {
    /// That of A.
    pub pattern: Pattern,
    pub request: Request,
    /// The block row of A that each row of the factors stands for.
    pub rows: Vec<u32>,
    /// The column of the factors that each block column of A becomes.
    pub places: Vec<u32>,
    /// Where each wavefront starts, and the end.
    pub starts: Vec<usize>,
    pub lower: Pattern,
    pub upper: Pattern,
}

impl Plan {
    pub fn new(pattern: &Pattern, request: Request) -> Result<Self> {
        Self::within(pattern, request, usize::MAX)?.ok_or(Error::Setting("the level of fill is too high"))
    }

    /// The same, unless its fill brings it to more than about `most_blocks`.
    pub fn within(given: &Pattern, request: Request, most_blocks: usize) -> Result<Option<Self>> {
        given.frame().square_block()?;
        let block = given.block();
        memory::check("the factors", 64 * given.frame().block_rows() as u128)?;
        let Request { fill, ordering, matching, deferred, .. } = &request;
        let mut pattern = given.clone();
        if !matching.is_empty() {
            let columns_of = |row: usize| given.columns_of(matching[row] as usize).iter().copied();
            pattern = Pattern::from_distinct(given.frame(), &given.tasks(16), columns_of)?;
        }
        let Sequence { rows: sequence, colours } = sequence(&pattern, *ordering, deferred);
        let mut filled = None;
        if *fill > 0 {
            let Some(found) = Filled::new(&pattern, &sequence, *fill, most_blocks)? else { return Ok(None) };
            filled = Some(found);
        }
        let columns_of = |row: usize| match &filled {
            Some(filled) => filled.columns_of(row),
            None => pattern.columns_of(row),
        };
        let (starts, rows) = match colours {
            Some(starts) if filled.is_none() => (starts, sequence),
            _ => sorted_by(&wavefronts(&sequence, columns_of)),
        };
        let places = places(&rows);
        let frame = Frame::new([rows.len() * block.rows; 2], block)?;
        let length = pattern.block_count() / rows.len().max(1) + 1;
        let ranges = tasks::balanced(rows.len(), |row| 16 * length * row);
        let triangle = |is_lower: bool| {
            Pattern::from_distinct(frame, &ranges, |row| {
                let placed = columns_of(rows[row] as usize).iter().map(|&column| places[column as usize]);
                placed.filter(move |&column| if is_lower { column < row as u32 } else { column > row as u32 })
            })
        };
        let (lower, upper) = rayon::join(|| triangle(true), || triangle(false));
        let rows =
            if matching.is_empty() { rows } else { rows.iter().map(|&row| matching[row as usize]).collect() };
        Ok(Some(Self { pattern: given.clone(), request, lower: lower?, upper: upper?, rows, places, starts }))
    }

    /// The order of a block.
    pub fn size(&self) -> usize {
        self.pattern.block().rows
    }

    pub fn blocks(&self) -> usize {
        self.rows.len() + self.lower.block_count() + self.upper.block_count()
    }

    pub fn wavefronts(&self) -> impl DoubleEndedIterator<Item = Range<usize>> + ExactSizeIterator {
        self.starts.windows(2).map(|ends| ends[0]..ends[1])
    }

    /// The pairs of a block of L and a block in its pivot's row of U, each of which may make an update.
    pub fn pairs(&self) -> f64 {
        // Every 16th row is a fair sample of a large matrix.
        let stride = if self.rows.len() > 1 << 14 { 16 } else { 1 };
        let pivots = (0..self.rows.len()).step_by(stride).flat_map(|row| self.lower.columns_of(row));
        stride as f64 * pivots.map(|&pivot| self.upper.row(pivot as usize).len() as f64).sum::<f64>()
    }

    pub fn check(&self, pattern: &Pattern) -> Result<()> {
        if self.pattern == *pattern { Ok(()) } else { Err(Error::Pattern("matrix")) }
    }
}
