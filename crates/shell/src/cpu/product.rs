//! The pieces of a product on CPUs. SIMD lanes are spectators of one side: a thread packs what they reach
//! into a panel, sweeps the spectators of the other side over it, and adds the result back under row locks.

use super::panel::{Batch, Rows, Scratch};
use super::route::{PanelShape, sweep_order};
use crate::basis::{Basis, COLUMNS, ROWS};
use crate::engine::Blueprint;
use crate::interaction::Elements;
use crate::operator::{Blocks, Hops, Pass, Piece};
use deuteron_krylov::{self as krylov, Pages, Real};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A line of a panel is this many SIMD registers.
pub(super) const REGISTERS: usize = 2;
/// Below this many basis states per thread, more threads cost more than they save.
const LEAST_STATES_PER_THREAD: usize = 2000;

/// An operator's elements.
pub(crate) type Matrix = Blocks;

pub(super) struct Product {
    blueprint: Arc<Blueprint>,
    hops: Hops,
    arch: Arch,
    /// Per pass.
    routes: Vec<Route>,
    /// Per piece.
    batches: Vec<Vec<Batch>>,
    scratch: Vec<Mutex<Scratch>>,
}

pub(super) struct Route {
    pub shape: PanelShape,
    pub runs: Vec<(usize, Range<usize>)>,
}

/// What the threads of one piece share.
pub(super) struct Task<'a, 'y, T> {
    pub blueprint: &'a Blueprint,
    pub piece: &'a Piece,
    pub routes: &'a [Route],
    pub hops: [&'a [u32]; 2],
    pub blocks: &'a Blocks,
    pub x: &'a [T],
    pub y: Rows<'y, T>,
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

impl Product {
    pub fn new(blueprint: &Arc<Blueprint>, hops: Hops, arch: Arch) -> Result<Self, krylov::Error> {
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

        let batches = |piece: &Piece| {
            let mut batches = vec![];
            for (pass, (lanes, Route { shape, .. })) in piece.lanes.iter().zip(&routes).enumerate() {
                let batch = |first| Batch { pass, lanes: first..lanes.count.min(first + shape.lanes) };
                batches.extend((0..lanes.count).step_by(shape.lanes).map(batch));
            }
            // Long batches first, so that the threads finish together.
            batches.sort_by_key(|batch| std::cmp::Reverse(routes[batch.pass].shape.numbers()));
            batches
        };
        let batches = blueprint.pieces.iter().map(batches).collect();
        let largest = routes.iter().map(|route| route.shape.numbers()).max().unwrap_or(0);
        let panel = || {
            Pages::zeros(8 * largest)
                .ok_or(krylov::Error::OutOfMemory { count: 2 * threads(basis), dimension: largest })
        };
        let scratch =
            (0..threads(basis)).map(|_| Ok(Mutex::new(Scratch { source: panel()?, target: panel()? })));
        Ok(Self {
            blueprint: blueprint.clone(),
            hops,
            arch,
            routes,
            batches,
            scratch: scratch.collect::<Result<_, krylov::Error>>()?,
        })
    }

    pub fn load(&self, elements: &Elements) -> Matrix {
        self.blueprint.blocks(elements)
    }

    /// Adds one piece of the product with `x` to `y`, with the row hops of one class of symmetry.
    pub fn add<T: Real>(&self, piece: usize, class: usize, blocks: &Matrix, x: &[T], y: &mut [T]) {
        let Self { blueprint, routes, hops, .. } = self;
        let (batches, piece, next) = (&self.batches[piece], &blueprint.pieces[piece], &AtomicUsize::new(0));
        let hops = [&hops.rows[class][..], &hops.columns];
        let task = &Task { blueprint, piece, routes, hops, blocks, x, y: Rows::new(&piece.sectors, y) };
        self.scratch.par_iter().with_max_len(1).for_each(|scratch| {
            let scratch = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
            self.arch.dispatch(Worker { task, batches, next, scratch });
        });
    }

    /// The bytes that it needs beyond the blueprint's tables.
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
        (16 * largest * threads(&blueprint.basis) + locks) as u128
    }
}

/// One thread's share of a product.
struct Worker<'a, 'y, T> {
    task: &'a Task<'a, 'y, T>,
    batches: &'a [Batch],
    next: &'a AtomicUsize,
    scratch: &'a mut Scratch,
}

impl<T: Real> WithSimd for Worker<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        while let Some(batch) = self.batches.get(self.next.fetch_add(1, Ordering::Relaxed)) {
            batch.run(simd, self.task, self.scratch);
        }
    }
}
