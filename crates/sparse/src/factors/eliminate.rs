//! The numeric pass in main memory. Row i starts as that of A, and is called W:
//!
//! ```text
//! for each k < i in the pattern:  W_ij −= W_ik U_kj  for each j in the patterns of both rows
//! D_i = W_ii,  L_ik = D_i⁻¹ W_ik,  U_ij = D_i⁻¹ W_ij
//! ```

use super::Plan;
use super::blocks::{add_product, for_size, invert_pivot, known, magnitude};
use crate::jacobi::tolerance;
use crate::{BlockMatrix, BlockShape, Scalar, tasks};
use rayon::prelude::*;
use std::cmp::Ordering::{Equal, Greater, Less};
use std::ops::Range;

/// The values of L, D⁻¹ and U, from some row on.
pub(super) struct Values<'a, T> {
    pub lower: &'a mut [T],
    pub inverses: &'a mut [T],
    pub upper: &'a mut [T],
}

impl<'a, T> Values<'a, T> {
    /// Splits off the values of its first rows.
    fn take(&mut self, plan: &Plan, rows: &Range<usize>) -> Self {
        let area = plan.size() * plan.size();
        let take = |values: &mut &'a mut [T], blocks: usize| {
            values.split_off_mut(..blocks * area).unwrap_or_default()
        };
        let [lower, upper] =
            [&plan.lower, &plan.upper].map(|part| part.offsets()[rows.end] - part.offsets()[rows.start]);
        Self {
            lower: take(&mut self.lower, lower),
            inverses: take(&mut self.inverses, rows.len()),
            upper: take(&mut self.upper, upper),
        }
    }
}

/// What the rows of one wavefront read.
struct Inputs<'a, T> {
    plan: &'a Plan,
    matrix: &'a BlockMatrix<T>,
    shift: f64,
    /// The values of U in the earlier wavefronts.
    upper: &'a [T],
}

/// The row W.
struct Row<T> {
    columns: Vec<u32>,
    values: Vec<T>,
}

impl<T> Row<T> {
    fn new() -> Self {
        Self { columns: vec![], values: vec![] }
    }
}

/// Factors A + shift · diag A, and gives the rows whose pivots failed. Cholesky stops at the first.
pub(super) fn eliminate<T: Scalar>(
    plan: &Plan,
    matrix: &BlockMatrix<T>,
    shift: f64,
    all: Values<'_, T>,
) -> Vec<u32> {
    let area = plan.size() * plan.size();
    let blocks_before = |row: usize| plan.lower.offsets()[row] + row + plan.upper.offsets()[row];
    let work = area * plan.size() * plan.blocks() / plan.rows.len().max(1) / 4 + 8;
    let mut failed = vec![];
    let mut row = Row::new();
    for rows in plan.wavefronts() {
        let (done, upper) = all.upper.split_at_mut(plan.upper.offsets()[rows.start] * area);
        let lower = &mut all.lower[plan.lower.offsets()[rows.start] * area..];
        let mut rest = Values { lower, inverses: &mut all.inverses[rows.start * area..], upper };
        let inputs = Inputs { plan, matrix, shift, upper: done };
        let run = |rows, values, row: &mut Row<T>| {
            for_size!(plan.size(), eliminate_rows::<T>(&inputs, rows, values, row))
        };
        let work_before =
            |count: usize| work * (blocks_before(rows.start + count) - blocks_before(rows.start));
        if work_before(rows.len()) < 4 * tasks::LEAST_WORK {
            failed.extend(run(rows, rest, &mut row));
        } else {
            let task = |range: Range<usize>| {
                let own = rows.start + range.start..rows.start + range.end;
                (rest.take(plan, &own), own)
            };
            let parts: Vec<_> = tasks::balanced(rows.len(), work_before).into_iter().map(task).collect();
            failed.par_extend(
                parts.into_par_iter().flat_map_iter(|(values, own)| run(own, values, &mut Row::new())),
            );
        }
        if plan.request.is_cholesky && !failed.is_empty() {
            break;
        }
    }
    failed
}

fn eliminate_rows<T: Scalar, const SIZE: usize>(
    inputs: &Inputs<'_, T>,
    rows: Range<usize>,
    mut rest: Values<'_, T>,
    row: &mut Row<T>,
) -> Vec<u32> {
    let plan = inputs.plan;
    let size = known::<SIZE>(plan.size());
    let area = size * size;
    let mut failed = vec![];
    let mut scales = [0.0; BlockShape::MAX];
    let scales = &mut scales[..size];
    let mut column_scales = [f64::INFINITY; BlockShape::MAX];
    for own in rows {
        let diagonal = plan.lower.row(own).len();
        load(inputs, own, row);
        for (line, scale) in scales.iter_mut().enumerate() {
            let given = &row.values[diagonal * area..][..area];
            *scale = given[line * (size + 1)].widen().re;
            if !plan.request.is_equilibrated {
                column_scales[line] =
                    given[line..].iter().step_by(size).map(|&value| magnitude(value)).fold(0.0, f64::max);
            }
        }
        for (block, &pivot) in plan.lower.columns_of(own).iter().enumerate() {
            let (left, later) = row.values[block * area..].split_at_mut(area);
            let columns = &row.columns[block + 1..];
            let first = plan.upper.offsets()[pivot as usize];
            let others = plan.upper.columns_of(pivot as usize);
            // Each list leaps to the other's next column, so a very long row costs little beside a short one.
            let (mut at, mut other) = (0, 0);
            while at < columns.len() && other < others.len() {
                match columns[at].cmp(&others[other]) {
                    Less => at += first_from(&columns[at..], others[other]),
                    Greater => other += first_from(&others[other..], columns[at]),
                    Equal => {
                        add_product::<T, true>(
                            size,
                            &mut later[at * area..],
                            left,
                            &inputs.upper[(first + other) * area..],
                        );
                        at += 1;
                        other += 1;
                    }
                }
            }
        }
        if !plan.request.is_cholesky {
            scales.fill(0.0);
            for block in row.values.chunks_exact(area) {
                for (scale, line) in scales.iter_mut().zip(block.chunks_exact(size)) {
                    *scale = line.iter().fold(*scale, |most, &value| most.max(magnitude(value)));
                }
            }
        }
        let Values { lower, inverses, upper } = rest.take(plan, &(own..own + 1));
        inverses.copy_from_slice(&row.values[diagonal * area..][..area]);
        if !invert_pivot(inverses, scales, &column_scales, tolerance::<T>(size), plan.request.is_cholesky) {
            failed.push(own as u32);
        }
        for (scaled, first) in [(lower, 0), (upper, diagonal + 1)] {
            scaled.fill(T::ZERO);
            for (out, block) in
                scaled.chunks_exact_mut(area).zip(row.values[first * area..].chunks_exact(area))
            {
                add_product::<T, false>(size, out, inverses, block);
            }
        }
    }
    failed
}

/// The number of columns below this one. It is usually small.
#[inline(always)]
fn first_from(columns: &[u32], column: u32) -> usize {
    let near = columns.iter().take(8).position(|&other| other >= column);
    near.unwrap_or_else(|| columns.partition_point(|&other| other < column))
}

/// Sets W to the shifted row of A, with 1 on the diagonal where a block reaches past the matrix.
fn load<T: Scalar>(inputs: &Inputs<'_, T>, own: usize, row: &mut Row<T>) {
    let Inputs { plan, matrix, shift, .. } = *inputs;
    let size = plan.size();
    let area = size * size;
    row.columns.clear();
    row.columns.extend_from_slice(plan.lower.columns_of(own));
    row.columns.push(own as u32);
    row.columns.extend_from_slice(plan.upper.columns_of(own));
    row.values.clear();
    row.values.resize(row.columns.len() * area, T::ZERO);
    let original = plan.rows[own] as usize;
    for (block, &column) in matrix.pattern.row(original).zip(matrix.pattern.columns_of(original)) {
        let at = row.columns.partition_point(|&other| other < plan.places[column as usize]);
        row.values[at * area..][..area].copy_from_slice(&matrix.storage[block * area..][..area]);
    }
    let diagonal = row.values[plan.lower.row(own).len() * area..][..area].iter_mut().step_by(size + 1);
    for (index, entry) in (original * size..).zip(diagonal) {
        *entry = if index < matrix.shape()[0] { T::nearest(entry.widen() * (1.0 + shift)) } else { T::ONE };
    }
}
