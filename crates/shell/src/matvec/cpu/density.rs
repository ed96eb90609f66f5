//! Densities on CPUs. Their twin is `kernels/density.cu`.
//!
//! The SIMD lanes are a rectangle of row and column spectators, which is long on one side. The few on the other side
//! close some links. For the rest a thread gathers two panels [link][lane], and multiplies them with the sums in registers.

use super::transfer::Buffers;
use crate::basis::{COLUMNS, ROWS};
use crate::matvec::density::{
    DensityCell, DensityLink, DensityPlan, DensitySweep, DensityUnit, FINAL, INITIAL,
};
use crate::matvec::distribution::IN_PLACE;
use crate::matvec::numbers::Numbers;
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_krylov::{Error, VectorMut};
use pulp::{Arch, Simd, WithSimd};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// The most lanes. Four lines of a panel stay in the L1 cache, and all in the L2.
const LANES: usize = 256;
/// With fewer column spectators, the lanes run down the rows, although their coefficients are not neighbours.
const LEAST_COLUMNS: usize = 12;
/// The lines of the final and of the initial panel that are multiplied at a time.
const TILE: [usize; 2] = [4, 3];
/// About the pairs of spectators in a task.
const TASK: usize = 1 << 13;
/// By the last two bits of a jump.
const FACTORS: [f64; 4] = [1.0, -1.0, 0.0, 0.0];

pub(crate) struct CpuDensity {
    plan: Arc<DensityPlan>,
    jumps: [Vec<u32>; 2],
    buffers: Buffers,
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C, align(64))]
struct CacheLine([f64; 8]);

/// The links that some lanes take, at one end.
#[derive(Default)]
struct Panel {
    /// The number of each among the cell's links.
    links: Vec<usize>,
    lines: Vec<CacheLine>,
}

/// What a thread keeps from task to task.
#[derive(Default)]
struct Scratch {
    panels: [Panel; 2],
    /// The task's sums, as [link to the final state][link to the initial one].
    sums: Vec<f64>,
}

impl CpuDensity {
    pub fn new(plan: &Arc<DensityPlan>) -> Result<Self, Error> {
        let buffers = Buffers::new(&plan.bases[INITIAL].layout.ranks, plan.buffers, Numbers::Double)?;
        Ok(Self { plan: plan.clone(), jumps: plan.jumps(), buffers })
    }

    fn add(&self, unit: &DensityUnit, vectors: [&[f64]; 2], sums: &Mutex<Vec<f64>>) {
        let mut tasks = vec![];
        for cell in &unit.cells {
            let rows = TASK.div_ceil(cell.spectators[COLUMNS]);
            let end = cell.spectators[ROWS];
            tasks.extend((0..end).step_by(rows).map(|first| (cell, first..end.min(first + rows))));
        }
        let next = AtomicUsize::new(0);
        let threads = 0..rayon::current_num_threads().min(tasks.len());
        super::share_out(vectors[FINAL].len() * TILE[0] * TILE[1], threads, |_| {
            let scratch = &mut Scratch::default();
            while let Some((cell, rows)) = tasks.get(next.fetch_add(1, Ordering::Relaxed)) {
                let links = cell.links.clone().map(|range| &unit.links[range]);
                let is_symmetric =
                    std::ptr::eq(vectors[FINAL], vectors[INITIAL]) && links[FINAL] == links[INITIAL];
                let width = links[INITIAL].len();
                scratch.sums.clear();
                scratch.sums.resize(links[FINAL].len() * width, 0.0);
                Arch::new().dispatch(Task {
                    jumps: &self.jumps,
                    cell,
                    links,
                    rows: rows.clone(),
                    vectors,
                    is_symmetric,
                    scratch,
                });

                let mut sums = sums.lock().unwrap_or_else(PoisonError::into_inner);
                for (i, left) in links[FINAL].iter().enumerate() {
                    let sums = &mut sums[cell.block + left.half as usize * cell.width..];
                    for (j, right) in links[INITIAL].iter().enumerate() {
                        sums[right.half as usize] +=
                            scratch.sums[if is_symmetric && j > i { j * width + i } else { i * width + j }];
                    }
                }
            }
        });
    }
}

impl DensitySweep for CpuDensity {
    fn sums(&self, last: Option<&VectorMut<'_>>, initial: &VectorMut<'_>) -> Result<Vec<f64>, Error> {
        let (VectorMut::Double(last), VectorMut::Double(initial)) = (last.unwrap_or(initial), initial) else {
            return Err(Error::Misplaced);
        };
        let sums = Mutex::new(vec![0.0; self.plan.sums()]);
        self.buffers.follow(&self.plan.phases, initial, &mut [], &|unit, fetched, _, _| {
            self.add(&self.plan.units[unit], [last, if unit == IN_PLACE { initial } else { fetched }], &sums);
        })?;
        Ok(sums.into_inner().unwrap_or_else(PoisonError::into_inner))
    }
}

/// Some row spectators of a cell, with all its column spectators.
struct Task<'a> {
    jumps: &'a [Vec<u32>; 2],
    cell: &'a DensityCell,
    links: [&'a [DensityLink]; 2],
    rows: Range<usize>,
    vectors: [&'a [f64]; 2],
    /// Then one panel serves both ends, and only the sums on and below the diagonal are wanted.
    is_symmetric: bool,
    scratch: &'a mut Scratch,
}

/// A rectangle of spectators.
struct Lanes {
    spectators: [Range<usize>; 2],
    /// The side along which neighbouring lanes run.
    long_side: usize,
    /// The numbers in a line of a panel.
    pitch: usize,
}

impl WithSimd for Task<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { jumps, cell, links, rows, vectors, is_symmetric, scratch: Scratch { panels, sums } } =
            self;
        let columns = cell.spectators[COLUMNS];
        let counts = [rows.len(), columns];
        let long_side = if columns >= LEAST_COLUMNS.min(rows.len()) { COLUMNS } else { ROWS };
        let length = counts[long_side].div_ceil(counts[long_side].div_ceil(LANES));
        let steps = [ROWS, COLUMNS].map(|side| if side == long_side { length } else { LANES / length });
        for row in rows.clone().step_by(steps[ROWS]) {
            for column in (0..columns).step_by(steps[COLUMNS]) {
                let spectators =
                    [row..rows.end.min(row + steps[ROWS]), column..columns.min(column + steps[COLUMNS])];
                let pitch =
                    (spectators[ROWS].len() * spectators[COLUMNS].len()).next_multiple_of(S::F64_LANES);
                let lanes = Lanes { spectators, long_side, pitch };
                panels[INITIAL].gather(jumps, links[INITIAL], &lanes, vectors[INITIAL]);
                if panels[INITIAL].links.is_empty() {
                    continue;
                }
                if !is_symmetric {
                    panels[FINAL].gather(jumps, links[FINAL], &lanes, vectors[FINAL]);
                }
                let [left, right] = [&panels[if is_symmetric { INITIAL } else { FINAL }], &panels[INITIAL]];
                let [left_lines, right_lines] =
                    [left, right].map(|panel| cast_slice::<_, S::f64s>(&panel.lines));
                let registers = pitch / S::F64_LANES;
                for (i, lefts) in (0..).step_by(TILE[FINAL]).zip(left.links.chunks(TILE[FINAL])) {
                    let wanted =
                        if is_symmetric { &right.links[..i + lefts.len()] } else { &right.links[..] };
                    for (j, rights) in (0..).step_by(TILE[INITIAL]).zip(wanted.chunks(TILE[INITIAL])) {
                        let products = multiply(
                            simd,
                            [&left_lines[i * registers..], &right_lines[j * registers..]],
                            registers,
                        );
                        for (left, products) in lefts.iter().zip(products) {
                            let sums = &mut sums[left * links[INITIAL].len()..];
                            rights.iter().zip(products).for_each(|(&right, product)| sums[right] += product);
                        }
                    }
                }
            }
        }
    }
}

impl Panel {
    /// Gives a line to each link that the short side of the lanes leaves open.
    #[inline(always)]
    fn gather(&mut self, jumps: &[Vec<u32>; 2], links: &[DensityLink], lanes: &Lanes, vector: &[f64]) {
        let numbers = (links.len() + TILE[FINAL]) * lanes.pitch;
        if 8 * self.lines.len() < numbers {
            self.lines.resize(numbers.div_ceil(8), CacheLine([0.0; 8]));
        }
        let lines = cast_slice_mut::<_, f64>(&mut self.lines);
        self.links.clear();
        for (number, link) in links.iter().enumerate() {
            let of_side =
                |side: usize| &jumps[side][link.jumps[side] as usize..][lanes.spectators[side].clone()];
            let (rows, columns) = (of_side(ROWS), of_side(COLUMNS));
            // The factor of a row, which is 0 unless it is at hand, and where it starts.
            let place = |jump: u32| {
                let row = (jump / 4).wrapping_sub(link.first_row);
                if row < link.rows {
                    (FACTORS[jump as usize % 4], row as usize * link.pitch as usize)
                } else {
                    (0.0, 0)
                }
            };
            let vector = &vector[link.offset as usize..];
            let line = &mut lines[self.links.len() * lanes.pitch..][..lanes.pitch];
            let (line, padding) = line.split_at_mut(rows.len() * columns.len());
            if lanes.long_side == COLUMNS {
                if rows.iter().all(|&jump| place(jump).0 == 0.0) {
                    continue;
                }
                for (&jump, line) in rows.iter().zip(line.chunks_exact_mut(columns.len())) {
                    let (sign, start) = place(jump);
                    if sign == 0.0 {
                        line.fill(0.0);
                        continue;
                    }
                    let (factors, values) = (FACTORS.map(|factor| sign * factor), &vector[start..]);
                    for (entry, &jump) in line.iter_mut().zip(columns) {
                        *entry = factors[jump as usize % 4] * values[jump as usize / 4];
                    }
                }
            } else {
                if columns.iter().all(|&jump| FACTORS[jump as usize % 4] == 0.0) {
                    continue;
                }
                for (&jump, line) in columns.iter().zip(line.chunks_exact_mut(rows.len())) {
                    let (sign, values) = (FACTORS[jump as usize % 4], &vector[jump as usize / 4..]);
                    if sign == 0.0 {
                        line.fill(0.0);
                        continue;
                    }
                    for (entry, &jump) in line.iter_mut().zip(rows) {
                        let (factor, start) = place(jump);
                        *entry = sign * factor * values[start];
                    }
                }
            }
            padding.fill(0.0);
            self.links.push(number);
        }
    }
}

/// The inner products of a tile of lines. Lines past the last link give products that are not used.
#[inline(always)]
fn multiply<S: Simd>(
    simd: S,
    [left, right]: [&[S::f64s]; 2],
    length: usize,
) -> [[f64; TILE[INITIAL]]; TILE[FINAL]] {
    let left: [_; TILE[FINAL]] = std::array::from_fn(|i| &left[i * length..][..length]);
    let right: [_; TILE[INITIAL]] = std::array::from_fn(|j| &right[j * length..][..length]);
    let mut sums = [[simd.splat_f64s(0.0); TILE[INITIAL]]; TILE[FINAL]];
    for step in 0..length {
        for i in 0..TILE[FINAL] {
            for j in 0..TILE[INITIAL] {
                sums[i][j] = simd.mul_add_e_f64s(left[i][step], right[j][step], sums[i][j]);
            }
        }
    }
    let mut products = [[0.0; TILE[INITIAL]]; TILE[FINAL]];
    for i in 0..TILE[FINAL] {
        for j in 0..TILE[INITIAL] {
            products[i][j] = simd.reduce_sum_f64s(sums[i][j]);
        }
    }
    products
}
