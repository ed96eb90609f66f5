//! The order of the block rows that puts the largest product of determinants on the diagonal, after Duff and Koster.
//!
//! It is an assignment problem with the costs −log |det Aᵢⱼ|, so no scaling of rows or columns changes it. Each row that
//! a greedy pass leaves over gets its column by a shortest path, found by Dijkstra's method on reduced costs.

use super::entries::Entries;
use crate::memory::tabulated;
use crate::{Complex64, Pattern};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

const FREE: u32 = u32::MAX;
/// It gives up after visiting each entry so many times on average.
const MOST_VISITS: usize = 200;

struct Assignment {
    /// The columns and costs of each row.
    costs: Vec<Vec<(u32, f64)>>,
    /// A cost less the potentials of its row and column is never negative, and is 0 for a matched entry.
    row_potentials: Vec<f64>,
    column_potentials: Vec<f64>,
    row_of: Vec<u32>,
    column_of: Vec<u32>,
    /// For each column in a search, its distance and the row from which it was reached.
    distances: Vec<f64>,
    reached_from: Vec<u32>,
    visits_left: usize,
}

/// log |det A|, by elimination in place. It is −∞ or NaN for a singular block.
fn log_determinant(block: &mut [Complex64], size: usize) -> f64 {
    let mut sum = 0.0;
    for k in 0..size {
        let magnitude = |row: &usize| block[row * size + k].l1_norm();
        let best = (k..size).max_by(|a, b| magnitude(a).total_cmp(&magnitude(b))).unwrap_or(k);
        (k..size).for_each(|column| block.swap(k * size + column, best * size + column));
        let pivot = block[k * size + k];
        sum += pivot.l1_norm().ln();
        for row in k + 1..size {
            let factor = block[row * size + k].fdiv(pivot);
            for column in k + 1..size {
                block[row * size + column] -= factor * block[k * size + column];
            }
        }
    }
    sum
}

/// The columns and costs of the blocks of a block row that could be pivots. The least cost is 0.
fn row_costs(matrix: &dyn Entries, pattern: &Pattern, block_row: usize) -> Vec<(u32, f64)> {
    let size = pattern.block().rows;
    let columns = pattern.columns_of(block_row);
    let mut blocks = vec![Complex64::ZERO; columns.len() * size * size];
    let mut entries = vec![];
    for (line, row) in (block_row * size..(block_row + 1) * size).enumerate() {
        if row < matrix.order() {
            matrix.read_row(row, &mut entries);
        } else {
            // As in the factors, the padding is the identity.
            entries = vec![(row, Complex64::ONE)];
        }
        for &(column, value) in &entries {
            if let Ok(block) = columns.binary_search(&((column / size) as u32)) {
                blocks[(block * size + line) * size + column % size] = value;
            }
        }
    }
    let logs = blocks.chunks_mut(size * size).map(|block| log_determinant(block, size));
    let mut costs: Vec<_> = columns.iter().copied().zip(logs).filter(|entry| entry.1.is_finite()).collect();
    let largest = costs.iter().map(|entry| entry.1).fold(f64::MIN, f64::max);
    costs.iter_mut().for_each(|entry| entry.1 = largest - entry.1);
    costs
}

/// The block row that belongs in each place, for the matrix in the square blocks of this pattern. There is none
/// if every order leaves a singular block on the diagonal.
pub(super) fn matching(matrix: &dyn Entries, pattern: &Pattern) -> Option<Vec<u32>> {
    let order = pattern.frame().block_rows();
    let costs = tabulated(order, |row| row_costs(matrix, pattern, row));
    let mut column_potentials = vec![f64::INFINITY; order];
    for &(column, cost) in costs.iter().flatten() {
        column_potentials[column as usize] = cost.min(column_potentials[column as usize]);
    }
    let mut state = Assignment {
        visits_left: MOST_VISITS * costs.iter().map(Vec::len).sum::<usize>() + (1 << 24),
        costs,
        row_potentials: vec![0.0; order],
        column_potentials,
        row_of: vec![FREE; order],
        column_of: vec![FREE; order],
        distances: vec![f64::INFINITY; order],
        reached_from: vec![FREE; order],
    };
    (0..order).for_each(|row| state.match_if_free(row));
    for row in 0..order {
        if state.column_of[row] == FREE {
            state.augment(row)?;
        }
    }
    Some(state.row_of)
}

impl Assignment {
    fn match_if_free(&mut self, row: usize) {
        let is_tight = |&&(column, cost): &&(u32, f64)| {
            self.row_of[column as usize] == FREE && cost <= self.column_potentials[column as usize]
        };
        if let Some(&(column, _)) =
            self.costs[row].iter().filter(is_tight).min_by_key(|entry| entry.0 != row as u32)
        {
            self.row_of[column as usize] = row as u32;
            self.column_of[row] = column;
        }
    }

    /// Matches one more row, by moving others along the shortest path to a free column.
    fn augment(&mut self, start: usize) -> Option<()> {
        // The bits of a distance are in its order, since it is not negative.
        let mut waiting = BinaryHeap::new();
        let mut touched = vec![];
        let (mut row, mut distance) = (start, 0.0);
        let mut column = loop {
            self.visits_left = self.visits_left.checked_sub(self.costs[row].len())?;
            for &(column, cost) in &self.costs[row] {
                let column = column as usize;
                let through =
                    distance + (cost - self.row_potentials[row] - self.column_potentials[column]).max(0.0);
                if through < self.distances[column] {
                    touched.push(column);
                    self.distances[column] = through;
                    self.reached_from[column] = row as u32;
                    waiting.push(Reverse((through.to_bits(), self.row_of[column] != FREE, column)));
                }
            }
            let nearest = std::iter::from_fn(|| waiting.pop())
                .find(|entry| entry.0.0 == self.distances[entry.0.2].to_bits());
            let Reverse((_, is_matched, column)) = nearest?;
            distance = self.distances[column];
            if !is_matched {
                break column;
            }
            row = self.row_of[column] as usize;
        };
        self.row_potentials[start] += distance;
        for column in touched {
            let gain = distance - std::mem::replace(&mut self.distances[column], f64::INFINITY);
            if gain > 0.0 {
                self.column_potentials[column] -= gain;
                self.row_potentials[self.row_of[column] as usize] += gain;
            }
        }
        loop {
            let row = self.reached_from[column];
            self.row_of[column] = row;
            match std::mem::replace(&mut self.column_of[row as usize], column as u32) {
                FREE => return Some(()),
                given_up => column = given_up as usize,
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{BlockMatrix, BlockShape, bench};

    /// The largest product of one entry from each remaining column and each row from this one on.
    fn best(a: &BlockMatrix<f64>, row: usize, used: u32) -> f64 {
        let free = (0..a.shape()[0]).filter(|column| used >> column & 1 == 0);
        free.map(|column| a.get(row, column).abs() * best(a, row + 1, used | 1 << column))
            .reduce(f64::max)
            .unwrap_or(1.0)
    }

    #[test]
    fn no_order_has_a_larger_product() {
        for values in bench::numbers::<f64>(300 * 36).unwrap().chunks(36) {
            let entries = (0..36).filter(|&at| values[at] > -0.05).map(|at| (at / 6, at % 6, values[at]));
            let a = BlockMatrix::from_triplets([6, 6], BlockShape::SCALAR, entries).unwrap();
            let product =
                |rows: Vec<u32>| rows.iter().enumerate().map(|(j, &i)| a.get(i as usize, j).abs()).product();
            let expected = best(&a, 0, 0);
            assert!((matching(&a, a.pattern()).map_or(0.0, product) - expected).abs() <= 1e-12 * expected);
        }
    }
}
