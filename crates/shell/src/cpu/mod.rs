//! The product on CPUs. SIMD lanes are spectators of one side: a thread packs what they reach into a
//! panel, sweeps the spectators of the other side over it, and adds the result back under row locks.

mod panel;
mod sweep;

use crate::Error;
use crate::basis::{Basis, COLUMNS, ROWS, Sector};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::{Blocks, Centroids, Damping, Moving, Pass, build_hops};
use deuteron_krylov::{self as krylov, HostVectors};
use panel::{Batch, Rows, Scratch};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

/// A line of a panel is this many SIMD registers.
const REGISTERS: usize = 2;
/// Below this many basis states per thread, more threads cost more than they save.
const LEAST_STATES_PER_THREAD: usize = 2000;

pub(crate) struct Cpu<'a> {
    blueprint: &'a Blueprint,
    hops: [Vec<u32>; 2],
    centroids: Centroids,
    arch: Arch,
    /// Per pass, where each strip starts in the panel, and then the panel's length.
    strip_starts: Vec<Vec<usize>>,
    batches: Vec<Batch>,
    scratch: Vec<Mutex<Scratch>>,
}

struct LineLanes;

impl WithSimd for LineLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        REGISTERS * S::F64_LANES
    }
}

fn strip_starts(basis: &Basis, pass: &Pass) -> Vec<usize> {
    let mut starts = vec![0];
    for strip in &pass.strips {
        starts.push(starts[starts.len() - 1] + basis.sectors[strip.sector].shape[pass.sides()[1]]);
    }
    starts
}

/// Lines of lanes that share one sweep. Where only one side moves a spectator has few pairs, so
/// finding them must be shared among more lanes, as far as the cache allows.
fn depth(pass: &Pass, length: usize, lanes: usize) -> usize {
    let budget = krylov::tune("PANEL", 128) << 10;
    if pass.moving == Moving::Both { 1 } else { (budget / (length * lanes)).clamp(1, krylov::tune("DEPTH", 32) / lanes) }
}

fn threads(basis: &Basis) -> usize {
    rayon::current_num_threads().min(basis.dimension.div_ceil(LEAST_STATES_PER_THREAD))
}

impl<'a> Cpu<'a> {
    pub fn new(blueprint: &'a Blueprint, hamiltonian: &Elements, arch: Arch) -> Self {
        let Blueprint { basis, schedule, .. } = blueprint;
        let lanes = arch.dispatch(LineLanes);
        let strip_starts: Vec<_> = schedule.passes.iter().map(|pass| strip_starts(basis, pass)).collect();
        let mut batches = vec![];
        for (index, (pass, starts)) in schedule.passes.iter().zip(&strip_starts).enumerate() {
            let count = schedule.spectators[pass.sides()[0]][pass.lanes].count;
            let step = lanes * depth(pass, starts[pass.strips.len()], lanes);
            batches.extend((0..count).step_by(step).map(|first| Batch { pass: index, lanes: first..count.min(first + step) }));
        }
        // Long batches first, so that the threads finish together.
        batches.sort_by_key(|batch| std::cmp::Reverse(strip_starts[batch.pass].last().copied()));
        Self {
            blueprint,
            hops: [ROWS, COLUMNS].map(|side| build_hops(basis, schedule, side)),
            centroids: blueprint.centroids(hamiltonian),
            arch,
            strip_starts,
            batches,
            scratch: (0..threads(basis)).map(|_| Mutex::default()).collect(),
        }
    }

    /// The bytes that it needs beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        let lanes = Arch::new().dispatch(LineLanes);
        let panel = |pass: &Pass| {
            let length = strip_starts(&blueprint.basis, pass)[pass.strips.len()];
            length * lanes * depth(pass, length, lanes)
        };
        let largest = blueprint.schedule.passes.iter().map(panel).max().unwrap_or(0);
        let rows: usize = blueprint.basis.sectors.iter().map(|sector| sector.shape[ROWS]).sum();
        let locks = rows * size_of::<Mutex<&mut [f64]>>();
        blueprint.table_bytes() + (16 * largest * threads(&blueprint.basis) + locks + 12 * blueprint.schedule.links()) as u128
    }
}

/// One thread's share of a product.
struct Worker<'a, 'y> {
    cpu: &'a Cpu<'a>,
    blocks: &'a Blocks,
    x: &'a [f64],
    y: &'a Rows<'y>,
    next: &'a AtomicUsize,
    scratch: &'a mut Scratch,
}

impl WithSimd for Worker<'_, '_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        while let Some(batch) = self.cpu.batches.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            batch.run(simd, self.cpu, self.blocks, self.x, self.y, self.scratch);
        }
    }
}

impl Engine for Cpu<'_> {
    type Vectors = HostVectors;
    type Matrix = Blocks;

    fn vectors(&self, count: usize) -> Result<HostVectors, Error> {
        Ok(HostVectors::new(self.blueprint.basis.dimension, count)?)
    }

    fn load(&self, elements: &Elements) -> Result<Blocks, Error> {
        Ok(self.blueprint.blocks(elements))
    }

    fn apply(&self, blocks: &Blocks, vectors: &mut HostVectors, source: usize, target: usize) -> Result<(), krylov::Error> {
        let (x, y) = vectors.source_and_target(source, target)?;
        y.par_chunks_mut(1 << 16).for_each(|chunk| chunk.fill(0.0));
        let (y, next) = (&Rows::new(&self.blueprint.basis, y), &AtomicUsize::new(0));
        self.scratch.par_iter().with_max_len(1).for_each(|scratch| {
            let scratch = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
            self.arch.dispatch(Worker { cpu: self, blocks, x, y, next, scratch });
        });
        Ok(())
    }

    fn centroids(&self) -> &Centroids {
        &self.centroids
    }

    fn damp(&self, damping: Damping, vectors: &mut HostVectors, vector: usize) -> Result<(), krylov::Error> {
        damp(&self.blueprint.basis, &self.centroids, damping, vectors.get_mut(vector)?);
        Ok(())
    }
}

/// A vector cut into its sectors.
fn by_sector<'v>(basis: &'v Basis, mut vector: &'v mut [f64]) -> impl Iterator<Item = (&'v Sector, &'v mut [f64])> {
    basis.sectors.iter().map_while(move |sector| Some((sector, vector.split_off_mut(..sector.shape[ROWS] * sector.shape[COLUMNS])?)))
}

/// Multiplies each coefficient by the damping at its centroid.
pub(crate) fn damp(basis: &Basis, centroids: &Centroids, damping: Damping, vector: &mut [f64]) {
    by_sector(basis, vector).collect::<Vec<_>>().into_par_iter().for_each(|(sector, values)| {
        let [(rows, row_partitions), (columns, column_partitions)] = [ROWS, COLUMNS].map(|side| {
            let (first, partitions) = &centroids.sides[side].classes[&sector.classes[side]];
            (&centroids.sides[side].of_determinant[*first..][..sector.shape[side]], partitions)
        });
        let of_row = |row| centroids.energies(row, column_partitions.clone()).map(|energy| damping.at(energy));
        let factors: Vec<f64> = row_partitions.clone().flat_map(of_row).collect();
        let lines = values.par_chunks_mut(columns.len()).zip(rows).with_min_len((1 << 14) / columns.len());
        lines.for_each(|(line, &row)| {
            let factors = &factors[(row as usize - row_partitions.start) * column_partitions.len()..];
            for (value, &column) in line.iter_mut().zip(columns) {
                *value *= factors[column as usize - column_partitions.start];
            }
        });
    });
}
