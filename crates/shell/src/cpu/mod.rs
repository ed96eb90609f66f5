//! The product on CPUs. SIMD lanes are spectators of one side: a thread packs what they reach into a
//! panel, sweeps the spectators of the other side over it, and adds the result back under row locks.

mod panel;
mod route;
mod sweep;

use crate::Error;
use crate::basis::{Basis, COLUMNS, ROWS};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::{Blocks, Centroids, Pass, build_hops, damping};
use deuteron_krylov::{self as krylov, HostVectors, Pages, Precision, Real};
use panel::{Batch, Rows, Scratch};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use route::{PanelShape, sweep_order};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A line of a panel is this many SIMD registers.
const REGISTERS: usize = 2;
/// Below this many basis states per thread, more threads cost more than they save.
const LEAST_STATES_PER_THREAD: usize = 2000;

pub(crate) struct Cpu {
    blueprint: Arc<Blueprint>,
    hops: [Vec<u32>; 2],
    centroids: Centroids,
    arch: Arch,
    /// Per pass.
    routes: Vec<Route>,
    batches: Vec<Batch>,
    scratch: Vec<Mutex<Scratch>>,
}

struct Route {
    shape: PanelShape,
    runs: Vec<(usize, Range<usize>)>,
}

struct LineLanes;

impl WithSimd for LineLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        REGISTERS * S::F64_LANES
    }
}

fn threads(basis: &Basis) -> usize {
    rayon::current_num_threads().min(basis.dimension.div_ceil(LEAST_STATES_PER_THREAD))
}

impl Cpu {
    pub fn new(
        blueprint: &Arc<Blueprint>,
        hamiltonian: &Elements,
        arch: Arch,
    ) -> Result<Self, krylov::Error> {
        let Blueprint { basis, schedule, .. } = &**blueprint;
        let determinants = [ROWS, COLUMNS].map(|side| {
            schedule.spectators[side]
                .par_iter()
                .map(|class| schedule.graphs[side].determinants(class.class))
                .collect::<Vec<_>>()
        });
        let route = |pass: &Pass| {
            let shape = PanelShape::new(blueprint, pass, arch.dispatch(LineLanes));
            let cells: Vec<_> =
                pass.cells.iter().map(|cell| &determinants[pass.sides()[1]][cell.swept][..]).collect();
            Route { runs: sweep_order(&shape, &cells), shape }
        };
        let routes: Vec<Route> = schedule.passes.par_iter().map(route).collect();
        drop(determinants);

        let mut batches = vec![];
        for (index, (pass, Route { shape, .. })) in schedule.passes.iter().zip(&routes).enumerate() {
            let count = schedule.spectators[pass.sides()[0]][pass.lanes].count;
            batches.extend(
                (0..count)
                    .step_by(shape.lanes)
                    .map(|first| Batch { pass: index, lanes: first..count.min(first + shape.lanes) }),
            );
        }
        // Long batches first, so that the threads finish together.
        batches.sort_by_key(|batch| std::cmp::Reverse(routes[batch.pass].shape.numbers()));
        let largest = routes.iter().map(|route| route.shape.numbers()).max().unwrap_or(0);
        let panel = || {
            Pages::zeros(8 * largest)
                .ok_or(krylov::Error::OutOfMemory { count: 2 * threads(basis), dimension: largest })
        };
        let scratch =
            (0..threads(basis)).map(|_| Ok(Mutex::new(Scratch { source: panel()?, target: panel()? })));
        Ok(Self {
            blueprint: blueprint.clone(),
            hops: [ROWS, COLUMNS].map(|side| build_hops(basis, schedule, side)),
            centroids: blueprint.centroids(hamiltonian),
            arch,
            routes,
            batches,
            scratch: scratch.collect::<Result<_, krylov::Error>>()?,
        })
    }

    fn multiply<T: Real>(&self, blocks: &Blocks, x: &[T], y: &mut [T]) {
        y.par_chunks_mut(1 << 16).for_each(|chunk| chunk.fill(T::rounded(0.0)));
        let (y, next) = (&Rows::new(&self.blueprint.basis, y), &AtomicUsize::new(0));
        self.scratch.par_iter().with_max_len(1).for_each(|scratch| {
            let scratch = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
            self.arch.dispatch(Worker { cpu: self, blocks, x, y, next, scratch });
        });
    }

    /// The bytes that it needs beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        let line = Arch::new().dispatch(LineLanes);
        let largest = blueprint
            .schedule
            .passes
            .iter()
            .map(|pass| PanelShape::new(blueprint, pass, line).numbers())
            .max()
            .unwrap_or(0);
        let rows: usize = blueprint.basis.sectors.iter().map(|sector| sector.shape[ROWS]).sum();
        let locks = rows * size_of::<Mutex<&mut [f64]>>();
        blueprint.table_bytes() + (16 * largest * threads(&blueprint.basis) + locks) as u128
    }
}

/// One thread's share of a product.
struct Worker<'a, 'y, T> {
    cpu: &'a Cpu,
    blocks: &'a Blocks,
    x: &'a [T],
    y: &'a Rows<'y, T>,
    next: &'a AtomicUsize,
    scratch: &'a mut Scratch,
}

impl<T: Real> WithSimd for Worker<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        while let Some(batch) = self.cpu.batches.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            batch.run(simd, self.cpu, self.blocks, self.x, self.y, self.scratch);
        }
    }
}

impl Engine for Cpu {
    type Vectors = HostVectors;
    type Matrix = Blocks;

    fn vectors(&self, count: usize) -> Result<HostVectors, Error> {
        Ok(HostVectors::with_precision(self.blueprint.basis.dimension, count, self.blueprint.precision)?)
    }

    fn load(&self, elements: &Elements) -> Result<Blocks, Error> {
        Ok(self.blueprint.blocks(elements))
    }

    fn apply(
        &self,
        blocks: &Blocks,
        vectors: &mut HostVectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        match vectors.precision() {
            Precision::Single => {
                vectors.source_and_target::<f32>(source, target).map(|(x, y)| self.multiply(blocks, x, y))
            }
            _ => vectors.source_and_target::<f64>(source, target).map(|(x, y)| self.multiply(blocks, x, y)),
        }
    }

    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error> {
        self.centroids = self.blueprint.centroids(hamiltonian);
        Ok(())
    }

    fn damp(&self, shift: f32, vectors: &mut HostVectors, vector: usize) -> Result<(), krylov::Error> {
        damp(&self.blueprint.basis, &self.centroids, shift, vectors, vector)
    }
}

/// Multiplies each coefficient by the damping at its centroid.
pub(crate) fn damp(
    basis: &Basis,
    centroids: &Centroids,
    shift: f32,
    vectors: &mut HostVectors,
    vector: usize,
) -> Result<(), krylov::Error> {
    match vectors.precision() {
        Precision::Single => {
            vectors.get_mut::<f32>(vector).map(|vector| damp_numbers(basis, centroids, shift, vector))
        }
        _ => vectors.get_mut::<f64>(vector).map(|vector| damp_numbers(basis, centroids, shift, vector)),
    }
}

fn damp_numbers<T: Real>(basis: &Basis, centroids: &Centroids, shift: f32, vector: &mut [T]) {
    basis.by_sector(vector).collect::<Vec<_>>().into_par_iter().for_each(|(sector, values)| {
        let [(rows, row_partitions), (columns, column_partitions)] = [ROWS, COLUMNS].map(|side| {
            let (first, partitions) = &centroids.sides[side].classes[&sector.classes[side]];
            (&centroids.sides[side].of_determinant[*first..][..sector.shape[side]], partitions)
        });
        let of_row =
            |row| centroids.energies(row, column_partitions.clone()).map(|energy| damping(energy, shift));
        let factors: Vec<f64> = row_partitions.clone().flat_map(of_row).collect();
        let lines = values.par_chunks_mut(columns.len()).zip(rows).with_min_len((1 << 14) / columns.len());
        lines.for_each(|(line, &row)| {
            let factors = &factors[(row as usize - row_partitions.start) * column_partitions.len()..];
            for (value, &column) in line.iter_mut().zip(columns) {
                *value = T::rounded((*value).into() * factors[column as usize - column_partitions.start]);
            }
        });
    });
}
