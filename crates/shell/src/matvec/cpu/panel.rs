//! Packing lanes into a panel, and adding the panel back.

use super::number::{Number, Sum};
use crate::basis::{COLUMNS, Sector, by_sector};
use crate::matvec::tables::BLOCKED;
use bytemuck::{Zeroable, bytes_of_mut, cast_slice, cast_slice_mut, pod_read_unaligned};
use pulp::Simd;
use std::array::from_fn;
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Rows are transposed this many at a time, so a panel's lanes are a multiple of it.
pub(super) const QUAD: usize = 4;
/// Columns transposed at a time: few enough to stay in the L1 cache while each quad of lanes visits them.
const STRETCH: usize = 128;
/// The most numbers in a SIMD register.
const MOST_COLUMNS: usize = 8;

/// The result vector, a lock per row.
pub(super) struct Rows<'y, T> {
    rows: Vec<Mutex<&'y mut [T]>>,
    /// Per sector.
    firsts: Vec<usize>,
}

impl<'y, T> Rows<'y, T> {
    pub fn new(sectors: &[Sector], y: &'y mut [T]) -> Self {
        let mut rows = vec![];
        let mut firsts = vec![];
        for (sector, values) in by_sector(sectors, y) {
            firsts.push(rows.len());
            rows.extend(values.chunks_mut(sector.shape[COLUMNS].max(1)).map(Mutex::new));
        }
        Self { rows, firsts }
    }

    #[inline(always)]
    pub fn lock(&self, sector: usize, row: usize) -> MutexGuard<'_, &'y mut [T]> {
        self.rows[self.firsts[sector] + row].lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// panel[row][lane] = x[row][lane], and 0 past the `count` lanes.
#[inline(always)]
pub(super) fn pack_columns<T: Number>(
    x: &[T],
    columns: usize,
    count: usize,
    width: usize,
    panel: &mut [T::Sum],
) {
    for (entry, row) in panel.chunks_exact_mut(width).zip(x.chunks(columns)) {
        entry.iter_mut().zip(&row[..count]).for_each(|(entry, &x)| *entry = x.widened());
        entry[count..].fill(Zeroable::zeroed());
    }
}

/// The transpose of [`pack_columns`], which also clears the panel.
#[inline(always)]
pub(super) fn add_columns<T: Number>(
    y: &Rows<'_, T>,
    sector: usize,
    lanes: std::ops::Range<usize>,
    width: usize,
    panel: &mut [T::Sum],
) {
    for (row, entry) in panel.chunks_exact(width).enumerate() {
        add_scaled(&mut y.lock(sector, row)[lanes.clone()], Sum::all(1.0), entry);
    }
    panel.fill(Zeroable::zeroed());
}

#[inline(always)]
fn add_scaled<T: Number>(y: &mut [T], factor: T::Sum, values: &[T::Sum]) {
    y.iter_mut().zip(values).for_each(|(y, &value)| y.add_times(factor, value));
}

/// Interleaving a quad of registers gives a quad per column, in an order that is the processor's own.
#[inline(always)]
fn column_order<S: Simd>(simd: S) -> [usize; MOST_COLUMNS] {
    let numbers: [f64; MOST_COLUMNS] = from_fn(|column| column as f64);
    let quads = simd.interleave_shfl_f64s([register::<S, f64>(simd, &numbers); QUAD]);
    from_fn(|quad| cast_slice::<_, f64>(&quads)[quad % S::F64_LANES * QUAD] as usize % S::F64_LANES)
}

/// The first numbers of a row.
#[inline(always)]
fn register<S: Simd, T: Number>(simd: S, row: &[T]) -> S::f64s {
    let row = &row[..S::F64_LANES];
    if const { size_of::<T>() == size_of::<f64>() } {
        return pod_read_unaligned(cast_slice(row));
    }
    let mut wide = simd.splat_f64s(0.0);
    cast_slice_mut::<_, T::Sum>(bytes_of_mut(&mut wide))
        .iter_mut()
        .zip(row)
        .for_each(|(to, &x)| *to = x.widened());
    wide
}

/// panel[column][lane] = ± factor · x[row that the lane reaches][column], or 0 for a blocked lane.
#[inline(always)]
pub(super) fn pack_rows<S: Simd, T: Number>(
    simd: S,
    x: &[T],
    columns: usize,
    jumps: &[u32],
    factor: T::Sum,
    panel: &mut [T::Sum],
) {
    let order = column_order(simd);
    let across = jumps.len() / QUAD;
    let panel = cast_slice_mut::<_, [T::Sum; QUAD]>(panel);
    for first in (0..columns).step_by(STRETCH) {
        let length = STRETCH.min(columns - first);
        for (quad, jumps) in jumps.as_chunks::<QUAD>().0.iter().enumerate() {
            let entries = &mut panel[first * across + quad..];
            let mut rows = [&x[..length]; QUAD];
            let mut factors = [T::Sum::zeroed(); QUAD];
            for lane in (0..QUAD).filter(|&lane| jumps[lane] != BLOCKED) {
                rows[lane] = &x[jumps[lane] as usize / 2 * columns + first..][..length];
                factors[lane] = factor.signed(jumps[lane]);
            }
            let whole = length - length % S::F64_LANES;
            for column in (0..whole).step_by(S::F64_LANES) {
                let mut registers = [simd.splat_f64s(0.0); QUAD];
                for lane in 0..QUAD {
                    let values = register(simd, &rows[lane][column..]);
                    registers[lane] = T::Sum::times(simd, factors[lane].splat(simd), values);
                }
                let quads = simd.interleave_shfl_f64s(registers);
                for (place, quad) in cast_slice::<_, [T::Sum; QUAD]>(&quads).iter().enumerate() {
                    entries[(column + order[place]) * across] = *quad;
                }
            }
            for column in whole..length {
                entries[column * across] = from_fn(|lane| factors[lane] * rows[lane][column].widened());
            }
        }
    }
}

/// Room for a quad of rows on their way back. Going through it, a thread holds one lock at a time.
#[repr(align(64))]
pub(super) struct Turned(pub [[f64; STRETCH]; QUAD]);

impl Default for Turned {
    fn default() -> Self {
        Self([[0.0; STRETCH]; QUAD])
    }
}

/// The transpose of [`pack_rows`], which also clears the panel.
#[inline(always)]
pub(super) fn add_rows<S: Simd, T: Number>(
    simd: S,
    y: &Rows<'_, T>,
    sector: usize,
    jumps: &[u32],
    factor: T::Sum,
    panel: &mut [T::Sum],
    Turned(turned): &mut Turned,
) {
    let order = column_order(simd);
    let across = jumps.len() / QUAD;
    let panel = cast_slice_mut::<_, [f64; QUAD]>(panel);
    for (first, entries) in (0..).step_by(STRETCH).zip(panel.chunks_mut(STRETCH * across)) {
        let length = (entries.len() / across).min(STRETCH);
        for (quad, jumps) in jumps.as_chunks::<QUAD>().0.iter().enumerate() {
            let entries = &entries[quad..];
            let whole = length / S::F64_LANES;
            for step in 0..whole {
                let mut quads = [simd.splat_f64s(0.0); QUAD];
                for (place, quad) in cast_slice_mut::<_, [f64; QUAD]>(&mut quads).iter_mut().enumerate() {
                    *quad = entries[(step * S::F64_LANES + order[place]) * across];
                }
                let registers = simd.deinterleave_shfl_f64s(quads);
                for lane in 0..QUAD {
                    S::as_mut_simd_f64s(&mut turned[lane]).0[step] = registers[lane];
                }
            }
            for column in whole * S::F64_LANES..length {
                (0..QUAD).for_each(|lane| turned[lane][column] = entries[column * across][lane]);
            }
            for (values, &jump) in turned.iter().zip(jumps) {
                if jump != BLOCKED {
                    add_scaled(
                        &mut y.lock(sector, jump as usize / 2)[first..],
                        factor.signed(jump),
                        cast_slice(&values[..length]),
                    );
                }
            }
        }
        entries.fill([0.0; QUAD]);
    }
}
