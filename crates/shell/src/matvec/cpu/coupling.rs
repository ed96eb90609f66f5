//! The change of basis on CPUs. Its twin is `kernels/coupling.cu`.

use super::mixing::Mixing;
use super::number::{Number, Sum, as_numbers};
use super::share_out;
use crate::basis::ROWS;
use crate::matvec::coupling::{ABSENT, CouplingPlan, CouplingSteps, CouplingTile, Mixture, Transposed, Way};
use crate::matvec::numbers::Numbers;
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use deuteron_krylov::{self as krylov, Real, VectorMut};
use pulp::{Arch, Simd, WithSimd};
use std::sync::Arc;

/// Lines that are transposed together: two cache lines of each row.
const STRIP: usize = 16;
/// Rows of a tile that one task takes.
const TILE_ROWS: usize = 64;

pub(crate) struct CpuCoupling {
    plan: Arc<CouplingPlan>,
    arch: Arch,
    /// For each sector of Z, the tiles that lie in it, each with the index of that projection among its own.
    tiles_of: Vec<Vec<(usize, usize)>>,
    /// For each J, the tiles that it has, each with the index of that term among its own.
    tiles_in: Vec<Vec<(usize, usize)>>,
}

/// Runs a closure, which must be inlined, with the processor's widest instructions. `Arch::dispatch` would call it
/// through a shim that is compiled without them.
fn vectorized(arch: Arch, work: impl FnMut()) {
    struct Work<F>(F);

    impl<F: FnMut()> WithSimd for Work<F> {
        type Output = ();

        #[inline(always)]
        fn with_simd<S: Simd>(mut self, _: S) {
            (self.0)();
        }
    }
    arch.dispatch(Work(work));
}

/// The lines of a sector, to be dealt out among tasks.
fn lines_of<T>(sector: &mut [T], length: usize) -> Vec<&mut [T]> {
    sector.chunks_mut(length.max(1)).collect()
}

impl CpuCoupling {
    pub fn new(plan: &Arc<CouplingPlan>) -> Self {
        let sectors = &plan.lines[ROWS];
        let mut tiles_of = vec![vec![]; sectors.len()];
        let mut tiles_in = vec![vec![]; plan.spins.len()];
        for (index, tile) in plan.tiles.iter().enumerate() {
            for projection in 0..tile.projections as usize {
                let offset = plan.projections[tile.first_projection as usize + projection].offset as usize;
                tiles_of[sectors.partition_point(|sector| sector.offset <= offset) - 1]
                    .push((index, projection));
            }
            for term in 0..tile.terms as usize {
                tiles_in[plan.terms[tile.first_term as usize + term].spin as usize].push((index, term));
            }
        }
        Self { plan: plan.clone(), arch: Arch::new(), tiles_of, tiles_in }
    }

    /// Z = Σ_J weight · C_J. A task takes some row multiplets of one J in one sector.
    fn spread<T: Number>(&self, mixture: &Mixture, coupled: &[T], mut z: &mut [T]) {
        let coupled: &[T::Half] = cast_slice(coupled);
        let plan = &*self.plan;
        let mut tasks = vec![];
        for (sector, tiles) in plan.lines[ROWS].iter().zip(&self.tiles_of) {
            let mut lines =
                lines_of(z.split_off_mut(..sector.count * sector.length).unwrap_or_default(), sector.length);
            let places = &plan.rotations[sector.rotation].places;
            for tiles in tiles.chunk_by(|a, b| plan.tiles[a.0].first_row == plan.tiles[b.0].first_row) {
                let tile = &plan.tiles[tiles[0].0];
                for (part, places) in
                    places[tile.first_row as usize..][..tile.rows as usize].chunks(TILE_ROWS).enumerate()
                {
                    let own: Vec<_> =
                        places.iter().map(|&place| std::mem::take(&mut lines[place as usize])).collect();
                    tasks.push((tiles, part * TILE_ROWS, own));
                }
            }
        }
        share_out(plan.room, tasks.into_iter(), |(tiles, first_row, mut lines)| {
            vectorized(
                self.arch,
                #[inline(always)]
                || {
                    lines.iter_mut().for_each(|line| line.fill(T::zeroed()));
                    for &(tile, projection) in tiles {
                        let tile = &plan.tiles[tile];
                        let columns = tile.columns as usize;
                        let terms = &plan.terms[tile.first_term as usize..][..tile.terms as usize];
                        for (index, half) in
                            (0..terms.len() * T::HALVES).map(|both| (both / T::HALVES, both % T::HALVES))
                        {
                            let start = mixture.start([terms[index].spin as usize, half]);
                            if start == ABSENT {
                                continue;
                            }
                            let mut weight = [0.0; 2];
                            weight[half] = plan.weights[place_of_weight(tile, projection, index)];
                            let weight = T::Sum::of(weight);
                            let rows = coupled
                                [(start + terms[index].offset) as usize + first_row * columns..]
                                .chunks(columns);
                            for (line, row) in lines.iter_mut().zip(rows) {
                                let sums = line[tile.first_column as usize..].iter_mut().zip(row);
                                sums.for_each(|(sum, &term)| {
                                    sum.add_times(weight, T::repeated(term).widened())
                                });
                            }
                        }
                    }
                },
            );
        });
    }

    /// C_J = Σ_M weight · Z_M. A task takes some rows of one tile of one J.
    fn gather<T: Number>(&self, mixture: &Mixture, coupled: &mut [T], z: &[T]) {
        let mut coupled: &mut [T::Half] = cast_slice_mut(coupled);
        let reach = mixture.reach(Way::Contracting);
        let plan = &*self.plan;
        let mut tasks = vec![];
        let mut members = mixture.members.clone();
        members.sort_by_key(|&member| mixture.start(member));
        for [spin, half] in members {
            let tiles = &self.tiles_in[spin];
            for &(tile, term) in tiles {
                let tile = &plan.tiles[tile];
                let block =
                    coupled.split_off_mut(..tile.rows as usize * tile.columns as usize).unwrap_or_default();
                let parts = block.chunks_mut(TILE_ROWS * tile.columns as usize).enumerate();
                tasks.extend(parts.map(|(part, rows)| {
                    (tile, [term, half], tile.first_row as usize + part * TILE_ROWS, rows)
                }));
            }
        }
        share_out(plan.room, tasks.into_iter(), |(tile, [term, half], first_row, rows)| {
            let weights = mixture
                .window
                .as_ref()
                .map_or(&plan.weights[..], |window| &window.weights[half * plan.weights.len()..]);
            vectorized(
                self.arch,
                #[inline(always)]
                || {
                    rows.fill(Zeroable::zeroed());
                    let projections =
                        &plan.projections[tile.first_projection as usize..][..tile.projections as usize];
                    for (index, sector) in
                        projections.iter().enumerate().filter(|(_, sector)| sector.distance <= reach)
                    {
                        let weight = weights[place_of_weight(tile, index, term)];
                        let places = &plan.tables[sector.places as usize + first_row..];
                        for (row, &place) in rows.chunks_mut(tile.columns as usize).zip(places) {
                            let start = sector.offset
                                + u64::from(place / 2) * sector.pitch
                                + u64::from(tile.first_column);
                            let sums = row.iter_mut().zip(&z[start as usize..]);
                            sums.for_each(|(sum, term)| sum.add_times(weight, term.half(half).into()));
                        }
                    }
                },
            );
        });
    }

    /// A task takes one chunk of one sector.
    fn mix<T: Number>(&self, way: Way, reach: u32, side: usize, mut vector: &mut [T]) {
        let plan = &*self.plan;
        let mut tasks = vec![];
        for sector in plan.lines[side].iter().filter(|sector| sector.length > 0) {
            let numbers = vector.split_off_mut(..sector.count * sector.length).unwrap_or_default();
            if sector.distance > reach {
                continue;
            }
            let mut lines = lines_of(numbers, sector.length);
            for chunk in &plan.rotations[sector.rotation].chunks {
                tasks.push((
                    chunk,
                    Vec::from_iter(chunk.lines.iter().map(|&line| std::mem::take(&mut lines[line as usize]))),
                ));
            }
        }
        share_out(plan.room, tasks.into_iter(), |(chunk, lines)| {
            self.arch.dispatch(Mixing { matrices: &plan.matrices, way, chunk, lines });
        });
    }

    fn signed<T: Number>(value: T, entries: u32) -> T {
        T::narrowed(value.widened().signed(entries))
    }

    /// A task takes a strip of columns.
    fn fill_lines<T: Number>(&self, list: &[Transposed], reach: u32, matrices: &[T], mut vector: &mut [T]) {
        let tables = &self.plan.tables;
        let entry = |part: &Transposed, column: usize| {
            tables[part.column_table as usize + column * part.step as usize]
        };
        let mut tasks = vec![];
        for parts in list.chunk_by(|a, b| a.lines_offset == b.lines_offset) {
            let rows = parts[0].rows as usize;
            let count: usize = parts.iter().map(|part| part.columns as usize).sum();
            let mut lines = lines_of(vector.split_off_mut(..count * rows).unwrap_or_default(), rows);
            for part in parts.iter().filter(|part| part.distance <= reach) {
                for first in (0..part.columns as usize).step_by(STRIP) {
                    let entries =
                        (first..(first + STRIP).min(part.columns as usize)).map(|column| entry(part, column));
                    tasks.push((
                        part,
                        first,
                        Vec::from_iter(
                            entries.map(|entry| (entry, std::mem::take(&mut lines[entry as usize / 2]))),
                        ),
                    ));
                }
            }
        }
        share_out(self.plan.room, tasks.into_iter(), |(part, first, mut lines)| {
            let pitch = part.columns as usize;
            let signs = tables[part.row_table as usize..][..part.rows as usize].chunks(STRIP);
            for (strip, signs) in signs.enumerate() {
                let corner = part.offset as usize + strip * STRIP * pitch + first;
                for (column, (entry, line)) in lines.iter_mut().enumerate() {
                    for (row, (value, sign)) in line[strip * STRIP..].iter_mut().zip(signs).enumerate() {
                        *value = Self::signed(matrices[corner + row * pitch + column], *entry ^ sign);
                    }
                }
            }
        });
    }

    /// A task takes a strip of rows.
    fn fill_matrices<T: Number>(&self, list: &[Transposed], reach: u32, mut matrices: &mut [T], lines: &[T]) {
        let tables = &self.plan.tables;
        let tasks = list.iter().flat_map(|part| {
            let matrix =
                matrices.split_off_mut(..part.rows as usize * part.columns as usize).unwrap_or_default();
            matrix
                .chunks_mut(STRIP * part.columns as usize)
                .enumerate()
                .map(move |(strip, rows)| (part, strip * STRIP, rows))
        });
        share_out(self.plan.room, tasks.filter(|task| task.0.distance <= reach), |(part, first, rows)| {
            let pitch = part.columns as usize;
            let signs = &tables[part.row_table as usize + first..];
            for left in (0..pitch).step_by(STRIP) {
                let width = STRIP.min(pitch - left);
                let mut entries = [0; STRIP];
                let mut starts = [0; STRIP];
                for column in 0..width {
                    entries[column] =
                        tables[part.column_table as usize + (left + column) * part.step as usize];
                    starts[column] = part.lines_offset as usize
                        + entries[column] as usize / 2 * part.rows as usize
                        + first;
                }
                for (row, (values, sign)) in rows.chunks_mut(pitch).zip(signs).enumerate() {
                    for (value, (entry, start)) in
                        values[left..][..width].iter_mut().zip(entries.iter().zip(starts))
                    {
                        *value = Self::signed(lines[start + row], entry ^ sign);
                    }
                }
            }
        });
    }

    fn pass<T: Real>(&self, way: Way, z: &mut [T], parts: &mut [T]) -> krylov::Result<()> {
        let (from, to, [out, back]) =
            if way == Way::Expanding { (z, parts, [0, 1]) } else { (parts, z, [1, 0]) };
        let from: &[u8] = cast_slice(from);
        let to: &mut [u8] = cast_slice_mut(to);
        for exchange in &self.plan.exchanges {
            let messages = [&exchange.of_z, &exchange.of_rows];
            to[exchange.own[back].clone()].copy_from_slice(&from[exchange.own[out].clone()]);
            self.plan.basis.layout.ranks.exchange(from, messages[out], to, messages[back])?;
        }
        Ok(())
    }
}

fn place_of_weight(tile: &CouplingTile, projection: usize, term: usize) -> usize {
    tile.weights as usize + projection * tile.terms as usize + term
}

impl CouplingSteps for CpuCoupling {
    fn couple(
        &self,
        way: Way,
        mixture: &Mixture,
        coupled: &mut VectorMut<'_>,
        z: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        match way {
            Way::Expanding => as_numbers!(mixture.numbers, coupled, z => self.spread(mixture, coupled, z)),
            Way::Contracting => as_numbers!(mixture.numbers, coupled, z => self.gather(mixture, coupled, z)),
        }
    }

    fn exchange(&self, way: Way, z: &mut VectorMut<'_>, parts: &mut VectorMut<'_>) -> krylov::Result<()> {
        match (z, parts) {
            (VectorMut::Double(z), VectorMut::Double(parts)) => self.pass(way, z, parts),
            (VectorMut::Single(z), VectorMut::Single(parts)) => self.pass(way, z, parts),
            _ => Err(krylov::Error::Misplaced),
        }
    }

    fn rotate(
        &self,
        way: Way,
        mixture: &Mixture,
        side: usize,
        vector: &mut VectorMut<'_>,
        _: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        as_numbers!(mixture.numbers, vector => self.mix(way, mixture.reach(way), side, vector))
    }

    fn transpose(
        &self,
        way: Way,
        mixture: &Mixture,
        list: usize,
        matrices: &mut VectorMut<'_>,
        lines: &mut VectorMut<'_>,
    ) -> krylov::Result<()> {
        let parts = &self.plan.transposed[list];
        let reach = mixture.reach(way);
        match way.leads_to_lines(list) {
            true => {
                as_numbers!(mixture.numbers, matrices, lines => self.fill_lines(parts, reach, matrices, lines))
            }
            false => {
                as_numbers!(mixture.numbers, matrices, lines => self.fill_matrices(parts, reach, matrices, lines))
            }
        }
    }
}
