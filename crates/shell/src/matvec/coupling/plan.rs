//! The tables of a change of basis.

use super::Mixture;
use super::window::{TileKind, Window};
use crate::Result;
use crate::basis::coupled::{CoupledBasis, CoupledSpace, Matrices, Rotation, coupling_matrix};
use crate::basis::{Basis, COLUMNS, ROWS, Shared, narrow};
use bytemuck::{Pod, Zeroable};
use deuteron_krylov::Precision;
use deuteron_runtime::{Message, kernel_struct};
use deuteron_support::parallel;
use rustc_hash::FxHashMap;
use std::f64::consts::SQRT_2;
use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

/// A bound on the tables for each determinant: its place, its sign, and its member and share of a group in a stage.
const BYTES_PER_DETERMINANT: usize = 16;
const BYTES_PER_STAGE: usize = 8;

kernel_struct! {
    /// The multiplets of one J of the rows, and this rank's of one J of the columns.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(crate) struct CouplingTile {
        /// Its first pair of multiplets, counted through all tiles.
        pub first: u64,
        pub first_row: u32,
        pub rows: u32,
        pub first_column: u32,
        pub columns: u32,
        /// The sectors of Z in which it lies, among the projections; and the J that it couples to, among the terms.
        pub first_projection: u32,
        pub projections: u32,
        pub first_term: u32,
        pub terms: u32,
        /// Where its coefficients start, as [projection][term].
        pub weights: u64,
    }
}

kernel_struct! {
    /// A sector of Z.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(crate) struct Projection {
        pub offset: u64,
        /// The length of its rows.
        pub pitch: u64,
        /// Where the table of the places of its row multiplets starts.
        pub places: u32,
        /// [That of the sector](Basis::distance), here and below.
        pub distance: u32,
    }
}

kernel_struct! {
    /// A tile in the vector of one J.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(crate) struct CouplingTerm {
        pub spin: u64,
        pub offset: u64,
    }
}

kernel_struct! {
    /// A row-major matrix whose columns are some lines of a transposed sector.
    #[derive(Clone, Copy, Pod, Zeroable)]
    pub(crate) struct Transposed {
        /// Its first block of threads on a GPU.
        pub first: u64,
        /// Where it starts, and where that sector does.
        pub offset: u64,
        pub lines_offset: u64,
        /// Tables: its rows have their signs from the first, and column k its line and sign from entry k · `step`
        /// of the second.
        pub row_table: u64,
        pub column_table: u64,
        pub step: u32,
        pub distance: u32,
        pub rows: u32,
        pub columns: u32,
    }
}

/// A sector whose lines one rotation mixes.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub rotation: usize,
    pub offset: usize,
    pub count: usize,
    pub length: usize,
    pub distance: u32,
}

/// The messages of one sector, on the way from Z to the rows of their ranks. This rank's own rows are copied.
pub(crate) struct Exchange {
    pub of_z: Vec<Message>,
    pub of_rows: Vec<Message>,
    pub own: [Range<usize>; 2],
}

pub(crate) struct CouplingPlan {
    pub basis: Arc<Basis>,
    pub spins: Vec<Arc<CoupledBasis>>,
    pub precision: Precision,
    /// The numbers that each work vector must hold.
    pub room: usize,
    pub rotations: Vec<Rotation>,
    pub matrices: Vec<f64>,
    /// Entries are twice a line, plus 1 for a minus sign. Each class has the line of each multiplet, and then each
    /// line itself with its sign.
    pub tables: Vec<u32>,
    pub tiles: Vec<CouplingTile>,
    pub projections: Vec<Projection>,
    pub terms: Vec<CouplingTerm>,
    pub weights: Vec<f64>,
    kinds: Vec<TileKind>,
    /// For the rows, the sectors of Z; and for the columns, the transposed ones.
    pub lines: [Vec<Lines>; 2],
    pub exchanges: Vec<Exchange>,
    /// The parts of Z that this rank has for its rows; and the sectors of X.
    pub transposed: [Vec<Transposed>; 2],
}

impl CouplingPlan {
    /// About the bytes of its tables.
    pub fn bytes(basis: &Basis, space: &CoupledSpace, spins: &[Arc<CoupledBasis>]) -> u64 {
        let of_side = |side: usize| {
            let multiplets = &space.sides[side];
            let open = |nucleons: &[u8]| {
                multiplets
                    .orbits
                    .iter()
                    .zip(nucleons)
                    .filter(|(orbit, count)| (1..orbit.modes.len()).contains(&usize::from(**count)))
                    .count()
            };
            let stages = 2 * multiplets
                .partitions
                .iter()
                .map(|partition| open(&partition.nucleons))
                .max()
                .unwrap_or(0);
            basis.determinants(side) * (BYTES_PER_DETERMINANT + stages.saturating_sub(1) * BYTES_PER_STAGE)
        };
        let blocks: usize = spins.iter().map(|spin| spin.blocks.len()).sum();
        (of_side(ROWS) + of_side(COLUMNS) + 64 * space.tiles().count() + 128 * blocks) as u64
    }

    /// No rank's work vectors are longer.
    pub fn most_room(basis: &Basis) -> usize {
        let share = |sector: &crate::basis::Sector| {
            sector.shape[ROWS] * sector.shape[COLUMNS].div_ceil(basis.ranks().count())
        };
        basis.longest().max(basis.sectors.iter().map(share).sum())
    }

    /// The spins are of one space, with the shape of the basis, and none is below its M.
    pub fn new(basis: &Arc<Basis>, spins: &[Arc<CoupledBasis>], precision: Precision) -> Result<Self> {
        let space = &*spins[0].space;
        let classes: Vec<(usize, usize)> = [ROWS, COLUMNS]
            .into_iter()
            .flat_map(|side| basis.classes(side).into_iter().map(move |class| (side, class)))
            .collect();
        let matrices = Mutex::new(Matrices::default());
        let rotations = parallel::map(&classes, |&(side, class)| {
            let holes = basis.holes(side);
            let nucleons: Vec<_> =
                basis.graphs[side].determinants(class).into_iter().map(|bits| bits ^ holes).collect();
            Rotation::new(&space.sides[side], &nucleons, &matrices)
        });
        let mut plan = Self {
            basis: basis.clone(),
            spins: spins.to_vec(),
            precision,
            room: 0,
            rotations: rotations.into_iter().collect::<Result<_>>()?,
            matrices: matrices.into_inner().unwrap_or_else(PoisonError::into_inner).values,
            tables: vec![],
            tiles: vec![],
            projections: vec![],
            terms: vec![],
            weights: vec![],
            kinds: vec![],
            lines: [vec![], vec![]],
            exchanges: vec![],
            transposed: [vec![], vec![]],
        };
        let mut of_class = FxHashMap::default();
        for (index, (class, rotation)) in classes.into_iter().zip(&plan.rotations).enumerate() {
            of_class.insert(class, (index, plan.tables.len()));
            plan.tables.extend(rotation.places.iter().map(|place| 2 * place));
            plan.tables.extend(
                (0..).zip(&rotation.flips).map(|(line, &flips): (u32, _)| 2 * line + u32::from(flips)),
            );
        }
        let by_pair = plan.lay_out_sectors(space, &of_class);
        plan.lay_out_tiles(space, by_pair)?;
        Ok(plan)
    }

    /// The fewest sectors that determine the vectors of a mixture, unless they are most of the basis.
    pub fn window(&self, mixture: &Mixture) -> Option<Window> {
        let spins_in = |half: usize| {
            mixture.members.iter().filter(|member| member[1] == half).map(|member| member[0]).collect()
        };
        let halves: Vec<Vec<usize>> = (0..mixture.numbers.halves()).map(spins_in).collect();
        let sectors = self.basis.sectors.iter().map(|sector| (self.basis.distance(sector), sector.length()));
        Window::narrowest(&self.kinds, &self.weights, &Vec::from_iter(sectors), &halves)
    }

    /// `of_class` has the rotation and the tables of each side and class. Returns the sectors of Z for each pair of
    /// families, with twice the M of their rows.
    fn lay_out_sectors(
        &mut self,
        space: &CoupledSpace,
        of_class: &FxHashMap<(usize, usize), (usize, usize)>,
    ) -> Vec<Vec<(i32, Projection)>> {
        let basis = self.basis.clone();
        let me = space.ranks.rank();
        let ranks = space.ranks.count();
        let size = self.precision.bytes();
        let mut by_pair = vec![vec![]; space.pairs.len()];
        let mut offset = 0;
        for (sector, own) in basis.sectors.iter().zip(&basis.own) {
            let labels = [ROWS, COLUMNS].map(|side| basis.graphs[side].label(sector.classes[side]));
            let families = [ROWS, COLUMNS].map(|side| space.sides[side].family_of(labels[side]));
            let pair = space.pairs.partition_point(|other| *other < families);
            let [(row_rotation, row_table), (column_rotation, column_table)] =
                [ROWS, COLUMNS].map(|side| of_class[&(side, sector.classes[side])]);
            let [rows, columns] = sector.shape;
            let own_rows = basis.own_rows(sector.classes[ROWS]);
            let pitch = space.columns_of(me, pair, columns);
            let distance = basis.distance(sector);
            let projection = Projection {
                offset: offset as u64,
                pitch: pitch as u64,
                places: narrow(row_table),
                distance,
            };
            by_pair[pair].push((labels[ROWS].conserved.two_m.into(), projection));
            self.lines[ROWS].push(Lines {
                rotation: row_rotation,
                offset,
                count: rows,
                length: pitch,
                distance,
            });
            self.lines[COLUMNS].push(Lines {
                rotation: column_rotation,
                offset: own.offset,
                count: columns,
                length: own_rows.len(),
                distance,
            });

            let whole = Transposed {
                first: 0,
                offset: own.offset as u64,
                lines_offset: own.offset as u64,
                row_table: (row_table + rows + own_rows.start) as u64,
                column_table: (column_table + columns) as u64,
                step: 1,
                distance,
                rows: narrow(own_rows.len()),
                columns: narrow(columns),
            };
            self.transposed[COLUMNS].push(whole);
            let mut exchange = Exchange { of_z: vec![], of_rows: vec![], own: [0..0, 0..0] };
            let mut start = own.offset;
            for rank in 0..ranks {
                let width = space.columns_of(rank, pair, columns);
                self.transposed[ROWS].push(Transposed {
                    offset: start as u64,
                    row_table: row_table as u64,
                    column_table: (column_table + space.first_column_of(rank, pair)) as u64,
                    step: narrow(ranks),
                    columns: narrow(width),
                    ..whole
                });
                let theirs = basis.rows_of(rank, sector.classes[ROWS]);
                let in_z = (offset + theirs.start * pitch) * size..(offset + theirs.end * pitch) * size;
                let in_rows = start * size..(start + own_rows.len() * width) * size;
                if rank == me {
                    exchange.own = [in_z, in_rows];
                } else {
                    exchange.of_z.push(Message { rank, bytes: in_z });
                    exchange.of_rows.push(Message { rank, bytes: in_rows });
                }
                start += own_rows.len() * width;
            }
            self.exchanges.extend((ranks > 1).then_some(exchange));
            offset += rows * pitch;
        }
        self.transposed.iter_mut().for_each(|list| list.retain(|part| part.rows > 0 && part.columns > 0));
        self.room = offset.max(basis.length());
        by_pair
    }

    fn lay_out_tiles(
        &mut self,
        space: &CoupledSpace,
        mut by_pair: Vec<Vec<(i32, Projection)>>,
    ) -> Result<()> {
        let two_m = i32::from(self.basis.spec.total.two_m);
        let mut starts = vec![];
        for sectors in &mut by_pair {
            sectors.sort_by_key(|sector| sector.0);
            starts.push(self.projections.len());
            self.projections.extend(sectors.iter().map(|sector| sector.1));
        }
        let mut blocks: Vec<_> = self.spins.iter().map(|spin| spin.blocks.iter()).collect();
        let mut kinds = FxHashMap::default();
        let mut first = 0;
        for tile in space.tiles() {
            let first_term = self.terms.len();
            let mut two_js = vec![];
            for (spin, basis) in
                self.spins.iter().enumerate().filter(|(_, basis)| tile.couples_to(basis.two_j))
            {
                let offset = blocks[spin].next().map_or(0, |block| block.offset);
                self.terms.push(CouplingTerm { spin: spin as u64, offset: offset as u64 });
                two_js.push(basis.two_j as i32);
            }
            let spins = tile.spins.map(|spin| spin.two_j);
            let sectors = &by_pair[tile.pair];
            let lowest =
                sectors.partition_point(|sector| sector.0 < (-spins[ROWS]).max(two_m - spins[COLUMNS]));
            let end = sectors.partition_point(|sector| sector.0 <= spins[ROWS].min(two_m + spins[COLUMNS]));
            if lowest >= end {
                continue;
            }
            let kind = *kinds.entry(spins).or_insert(self.kinds.len());
            if kind == self.kinds.len() {
                self.kinds.push(TileKind {
                    weights: self.weights.len(),
                    distances: sectors[lowest..end].iter().map(|sector| sector.1.distance).collect(),
                    spins: self.terms[first_term..].iter().map(|term| term.spin as usize).collect(),
                    pairs: 0.0,
                });
            }
            self.kinds[kind].pairs += tile.spins[ROWS].count as f64 * tile.spins[COLUMNS].count as f64;
            let start = self.kinds[kind].weights;
            if start == self.weights.len() && !two_js.is_empty() {
                let [lower, upper] = space.shape.ordered(spins);
                let (size, matrix) = coupling_matrix([lower, upper, two_m])?;
                for &(of_rows, _) in &sectors[lowest..end] {
                    let column = (lower.min(two_m + upper)
                        - space.shape.ordered([of_rows, two_m - of_rows])[0])
                        as usize
                        / 2;
                    // A folded vector holds √2 times the coefficients whose images it lacks.
                    let scale = if self.basis.layout.folded && of_rows > 0 { SQRT_2 } else { 1.0 };
                    self.weights.extend(
                        two_js.iter().map(|two_j| {
                            scale * matrix[(lower + upper - two_j) as usize / 2 * size + column]
                        }),
                    );
                }
            }
            let columns = space.own_columns(&tile);
            if columns.is_empty() {
                continue;
            }
            self.tiles.push(CouplingTile {
                first,
                first_row: narrow(tile.spins[ROWS].first),
                rows: narrow(tile.spins[ROWS].count),
                first_column: narrow(columns.start),
                columns: narrow(columns.len()),
                first_projection: narrow(starts[tile.pair] + lowest),
                projections: narrow(end - lowest),
                first_term: narrow(first_term),
                terms: narrow(two_js.len()),
                weights: start as u64,
            });
            first += (tile.spins[ROWS].count * columns.len()) as u64;
        }
        Ok(())
    }
}
