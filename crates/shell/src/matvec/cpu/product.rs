//! The work units of a product on CPUs. SIMD lanes are spectators of one side: a thread packs what they reach
//! into a panel, sweeps the spectators of the other side over it, and adds the result back under row locks.

use super::batch::{Batch, Scratch, Task, Work};
use super::broad::{self, Bundles};
use super::number::{Number, Sum, Tandem};
use super::open::MOST_ENTRIES;
use super::panel::Rows;
use super::route::{PanelShape, Route, sweep_order};
use super::stored::{self, Stored, Swept};
use crate::basis::{Basis, COLUMNS, ROWS};
use crate::matvec::numbers::{Numbers, Scope};
use crate::matvec::plan::MatvecPlan;
use crate::matvec::tables::{Blocks, Cell, Jumps, Moving, Pass, WorkUnit};
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::{self as krylov};
use pulp::{Arch, Simd, WithSimd};
use rayon::prelude::*;
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// Below this many basis states per thread, more threads cost more than they save.
const LEAST_STATES_PER_THREAD: usize = 2000;
/// With fewer lanes, a pass costs less to sweep in every product than to store.
const LEAST_STORED_LANES: usize = 12;
/// The stored passes of all operators may take this many bytes, or half a vector if that is more.
const STORED_BYTES: usize = 16 << 20;

/// An operator's elements.
pub(crate) struct Matrix {
    /// With the bytes of a [`Sum`] for each element.
    pub(super) blocks: Blocks,
    /// Per pass.
    pub(super) stored: Vec<Option<Stored>>,
    allowance: Arc<AtomicUsize>,
}

impl Drop for Matrix {
    fn drop(&mut self) {
        self.allowance.fetch_add(self.stored.iter().flatten().map(Stored::bytes).sum(), Ordering::Relaxed);
    }
}

pub(super) struct Product {
    matvec: Arc<MatvecPlan>,
    jumps: Jumps,
    arch: Arch,
    /// Per pass.
    routes: Vec<Route>,
    /// The passes worth storing, each with a bound on its bytes, and the bytes that are left for them.
    storable: Vec<(usize, usize)>,
    allowance: Arc<AtomicUsize>,
    /// Per work unit.
    batches: Vec<Vec<Batch>>,
    bundles: Vec<Bundles>,
    scratch: Vec<Mutex<(Scratch, broad::Scratch)>>,
}

struct RegisterLanes;

impl WithSimd for RegisterLanes {
    type Output = usize;

    fn with_simd<S: Simd>(self, _: S) -> usize {
        S::F64_LANES
    }
}

fn threads(basis: &Basis) -> usize {
    rayon::current_num_threads().min(basis.dimension.div_ceil(LEAST_STATES_PER_THREAD))
}

/// The passes worth storing, those with most lanes first, and the bytes that may be spent on them.
fn storable<'s>(matvec: &MatvecPlan, shape: impl Fn(usize) -> &'s PanelShape) -> (Vec<usize>, usize) {
    let MatvecPlan { schedule, units, .. } = matvec;
    let lanes = |pass: usize| units.iter().map(|unit| unit.lines[pass].count).sum::<usize>();
    let mut passes: Vec<usize> = (0..schedule.passes.len())
        .filter(|&pass| {
            schedule.passes[pass].moving != Moving::Both && !schedule.passes[pass].cells.is_empty()
        })
        .filter(|&pass| lanes(pass) >= LEAST_STORED_LANES)
        .collect();
    passes.sort_by_key(|&pass| Reverse(lanes(pass)));
    let unblocked = |&index: &usize| {
        let pass = &schedule.passes[index];
        let of_cell =
            |cell: &Cell| schedule.spectators[pass.sides()[1]][cell.swept].count * cell.links.len().pow(2);
        stored::bytes(shape(index).entries(), pass.cells.iter().map(of_cell).sum())
    };
    // Each side's passes cover the vector once.
    let numbers = passes.iter().map(|&pass| lanes(pass) * shape(pass).entries()).sum::<usize>() / 2;
    let budget = STORED_BYTES.max(numbers * matvec.precision.bytes() / 2);
    let budget = budget.min(2 * passes.iter().map(unblocked).sum::<usize>());
    (passes, budget)
}

impl Product {
    pub fn new(matvec: &Arc<MatvecPlan>, jumps: Jumps, arch: Arch) -> Result<Self, krylov::Error> {
        let MatvecPlan { basis, schedule, .. } = &**matvec;
        let determinants = [ROWS, COLUMNS].map(|side| {
            schedule.spectators[side]
                .par_iter()
                .map(|class| schedule.graphs[side].determinants(class.class))
                .collect::<Vec<_>>()
        });
        let route = |pass: &Pass| {
            let shape = PanelShape::new(matvec, pass, arch.dispatch(RegisterLanes));
            let cells: Vec<_> =
                pass.cells.iter().map(|cell| &determinants[pass.sides()[1]][cell.swept][..]).collect();
            let distances = pass.strips.iter().map(|strip| matvec.distance(strip)).collect();
            Route { ranges: sweep_order(&shape, &cells), shape, distances }
        };
        let routes: Vec<Route> = schedule.passes.par_iter().map(route).collect();
        drop(determinants);

        let batches = |unit: &WorkUnit| {
            let mut batches = vec![];
            for (pass, (lanes, Route { shape, .. })) in unit.lines.iter().zip(&routes).enumerate() {
                let batch = |first| Batch { pass, lanes: first..lanes.count.min(first + shape.lanes) };
                batches.extend(
                    (0..lanes.count).step_by(shape.lanes.max(1)).filter(|_| shape.entries() > 0).map(batch),
                );
            }
            // Long batches first, so that the threads finish together.
            batches.sort_by_key(|batch| Reverse(routes[batch.pass].shape.numbers()));
            batches
        };
        let batches = matvec.units.iter().map(batches).collect();
        let largest = routes.iter().map(|route| route.shape.numbers()).max().unwrap_or(0);
        let fits = routes.iter().all(|route| route.shape.entries() < MOST_ENTRIES);
        let register = arch.dispatch(RegisterLanes);
        let scratch = (0..threads(basis)).map(|_| {
            Some(Mutex::new((
                Scratch::new(largest).filter(|_| fits)?,
                broad::Scratch::new(schedule, register)?,
            )))
        });
        let scratch = scratch.collect::<Option<_>>();
        let mut product = Self {
            matvec: matvec.clone(),
            jumps,
            arch,
            storable: vec![],
            allowance: Arc::default(),
            routes,
            batches,
            bundles: matvec.units.iter().map(|unit| Bundles::new(schedule, unit, register)).collect(),
            scratch: scratch
                .ok_or(krylov::Error::OutOfMemory { count: 2 * threads(basis), dimension: largest })?,
        };

        let (passes, budget) = storable(matvec, |pass| &product.routes[pass].shape);
        product.storable = passes.into_par_iter().map(|pass| (pass, product.swept(pass).bytes())).collect();
        product.allowance = Arc::new(budget.min(matvec.spare_bytes).into());
        Ok(product)
    }

    /// Where only one side moves, every class of symmetry has the same jumps.
    fn swept(&self, index: usize) -> Swept<'_> {
        let pass = &self.matvec.schedule.passes[index];
        let side = pass.sides()[1];
        let jumps = [&self.jumps.rows[0], &self.jumps.columns][side];
        Swept {
            pass,
            shape: &self.routes[index].shape,
            classes: &self.matvec.schedule.spectators[side],
            jumps,
        }
    }

    pub fn load(&self, elements: &ScalarOperator, numbers: Numbers) -> Matrix {
        let blocks = self.matvec.blocks(elements);
        if numbers == Numbers::Tandem { self.matrix::<Tandem>(blocks) } else { self.matrix::<f64>(blocks) }
    }

    fn matrix<A: Sum>(&self, mut blocks: Blocks) -> Matrix {
        let largest = blocks.uncoupled.iter().fold(0.0, |most: f64, element| most.max(element.abs()));
        let take = |size: usize| {
            self.allowance
                .fetch_update(Ordering::Relaxed, Ordering::Relaxed, |left| left.checked_sub(size))
                .is_ok()
        };
        let store = |&(pass, bound): &(usize, usize)| {
            let matrix = self.swept(pass).matrix::<A>(&blocks.uncoupled, largest);
            self.allowance.fetch_add(bound - matrix.bytes(), Ordering::Relaxed);
            (pass, matrix)
        };
        // Summing leaves much less than the bound, which makes room for more passes.
        let mut stored: Vec<_> = self.routes.iter().map(|_| None).collect();
        let mut waiting = self.storable.clone();
        loop {
            let round: Vec<_> = waiting.extract_if(.., |&mut (_, bound)| take(bound)).collect();
            if round.is_empty() {
                let all = blocks.uncoupled.par_iter_mut().chain(&mut blocks.coupled);
                all.for_each(|element| *element = bytemuck::cast(A::all(*element)));
                return Matrix { blocks, stored, allowance: self.allowance.clone() };
            }
            for (pass, matrix) in round.par_iter().map(store).collect::<Vec<_>>() {
                stored[pass] = Some(matrix);
            }
        }
    }

    /// Adds one work unit of the product with `x` to `y`.
    pub fn add<T: Number>(&self, unit: usize, scope: Scope, matrix: &Matrix, x: &[T], y: &mut [T]) {
        let Self { matvec, routes, jumps, .. } = self;
        let batches = &self.batches[unit];
        let bundles = &self.bundles[unit];
        let unit = &matvec.units[unit];
        let [next, next_bundle] = &[0; 2].map(AtomicUsize::new);
        let schedule = &matvec.schedule;
        let two_sided_jumps = &jumps.rows[scope.signatures[0]][..];
        let jumps = [&jumps.rows[0][..], &jumps.columns];
        let task = &Task {
            schedule,
            unit,
            routes,
            jumps,
            two_sided_jumps,
            scope,
            matrix,
            x,
            y: Rows::new(&unit.sectors, y),
        };
        self.scratch.par_iter().with_max_len(1).for_each(|scratch| {
            let (scratch, of_bundles) = &mut *scratch.lock().unwrap_or_else(PoisonError::into_inner);
            while let Some(batch) = batches.get(next.fetch_add(1, Ordering::Relaxed)) {
                self.arch.dispatch(Work { batch, task, scratch });
            }
            while let Some(bundle) = bundles.list.get(next_bundle.fetch_add(1, Ordering::Relaxed)) {
                self.arch.dispatch(broad::Work {
                    basis: &matvec.basis,
                    bundles,
                    bundle,
                    task,
                    scratch: of_bundles,
                });
            }
        });
    }

    fn shapes(matvec: &MatvecPlan) -> Vec<PanelShape> {
        let register = Arch::new().dispatch(RegisterLanes);
        matvec.schedule.passes.iter().map(|pass| PanelShape::new(matvec, pass, register)).collect()
    }

    /// The bytes that it needs beyond the plan's tables.
    pub fn bytes(matvec: &MatvecPlan) -> u128 {
        let largest = Self::shapes(matvec).iter().map(PanelShape::numbers).max().unwrap_or(0);
        let rows: usize = matvec.basis.sectors.iter().map(|sector| sector.shape[ROWS]).sum();
        let locks = rows * size_of::<Mutex<&mut [f64]>>();
        let largest =
            largest + broad::Scratch::numbers(&matvec.schedule, Arch::new().dispatch(RegisterLanes));
        (16 * largest * threads(&matvec.basis) + locks) as u128
    }

    /// The bytes that it would like for stored passes.
    pub fn optional_bytes(matvec: &MatvecPlan) -> usize {
        let shapes = Self::shapes(matvec);
        storable(matvec, |pass| &shapes[pass]).1
    }
}
