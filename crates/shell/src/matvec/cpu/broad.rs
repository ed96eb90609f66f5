//! The broad cells on CPUs. SIMD lanes are spectators of one sheet, of whichever cells. The twin is `kernels/broad.cu`.

use super::batch::Task;
use super::number::{Number, Sum};
use crate::basis::{Basis, COLUMNS, ROWS};
use crate::matvec::tables::{BLOCKED, BroadCell, NO_SECTOR, PairMixture, Portion, Schedule, Sheet, WorkUnit};
use bytemuck::{Zeroable, cast_slice, cast_slice_mut};
use deuteron_support::memory::Pages;
use pulp::{Simd, WithSimd};
use std::ops::Range;

/// SIMD registers of lanes, and the rows of V_J whose sums stay in registers with them.
const REGISTERS: usize = 3;
const OUTPUTS: usize = 4;

type Entry<S> = [<S as Simd>::f64s; REGISTERS];

/// The spectators of a sheet that fill the lanes once.
pub(super) struct Bundle {
    sheet: usize,
    spectators: Range<usize>,
}

/// Those of a work unit.
pub(super) struct Bundles {
    /// The widest come first, so that the threads finish together.
    pub list: Vec<Bundle>,
    /// Per sheet and cell: where its spectators end, counted through the sheet row by row, and which they are.
    portions: Vec<Vec<(usize, Portion)>>,
}

/// Neighbouring lanes that have one cell and one row spectator.
struct Stretch<'a> {
    cell: &'a BroadCell,
    portion: &'a Portion,
    row: usize,
    first_column: usize,
    lanes: Range<usize>,
}

impl Bundles {
    pub fn new(schedule: &Schedule, unit: &WorkUnit, register: usize) -> Self {
        let lanes = REGISTERS * register;
        let mut bundles = Self { list: vec![], portions: vec![] };
        for (index, sheet) in schedule.broad.sheets.iter().enumerate() {
            let mut end = 0;
            let portions = sheet.cells.iter().map(|cell| unit.portion(schedule, cell)).map(|portion| {
                end += portion.counts[ROWS] * portion.counts[COLUMNS];
                (end, portion)
            });
            bundles.portions.push(portions.collect());
            let bundle = |first| Bundle { sheet: index, spectators: first..end.min(first + lanes) };
            bundles.list.extend((0..end).step_by(lanes).map(bundle));
        }
        bundles
            .list
            .sort_by_key(|bundle| std::cmp::Reverse(schedule.broad.sheets[bundle.sheet].coupling.len()));
        bundles
    }

    fn stretches<'a>(
        &'a self,
        sheet: &'a Sheet,
        Bundle { sheet: index, spectators }: &Bundle,
    ) -> Vec<Stretch<'a>> {
        let portions = &self.portions[*index];
        let mut stretches = vec![];
        let mut next = spectators.start;
        while next < spectators.end {
            let cell = portions.partition_point(|&(end, _)| end <= next);
            let (end, portion) = &portions[cell];
            let [rows, columns] = portion.counts;
            let within = next + rows * columns - end;
            let first_column = within % columns;
            let length = (columns - first_column).min(spectators.end - next);
            let lanes = next - spectators.start..next - spectators.start + length;
            stretches.push(Stretch {
                cell: &sheet.cells[cell],
                portion,
                row: within / columns,
                first_column,
                lanes,
            });
            next += length;
        }
        stretches
    }
}

/// Two matrices of an entry for each pair.
pub(super) struct Scratch([Pages; 2]);

impl Scratch {
    /// Those in each.
    pub fn numbers(schedule: &Schedule, register: usize) -> usize {
        schedule.broad.sheets.iter().map(|sheet| sheet.coupling.len()).max().unwrap_or(0)
            * REGISTERS
            * register
    }

    pub fn new(schedule: &Schedule, register: usize) -> Option<Self> {
        let pages = || Pages::zeros(8 * Self::numbers(schedule, register));
        Some(Self([pages()?, pages()?]))
    }
}

pub(super) struct Work<'a, 'y, T> {
    pub basis: &'a Basis,
    pub bundles: &'a Bundles,
    pub bundle: &'a Bundle,
    pub task: &'a Task<'a, 'y, T>,
    pub scratch: &'a mut Scratch,
}

/// Where one pair takes a stretch: its row in a sector, that row's factor, and the jump of each lane.
struct Reached<'a, A> {
    sector: usize,
    row: usize,
    factor: A,
    /// From that of the first lane on, `step` apart. With a step of 0 the columns stay.
    jumps: &'a [u32],
    step: usize,
}

impl<A> Reached<'_, A> {
    #[inline(always)]
    fn jump(&self, stretch: &Stretch<'_>, lane: usize) -> u32 {
        if self.step == 0 { 2 * (stretch.first_column + lane) as u32 } else { self.jumps[lane * self.step] }
    }
}

#[inline(always)]
fn reached<'a, T: Number>(
    task: &Task<'a, '_, T>,
    stretch: &Stretch<'_>,
    pair: usize,
) -> Option<Reached<'a, T::Sum>> {
    let link = Some(stretch.cell.links[pair]).filter(|link| link.sector != NO_SECTOR)?;
    let Portion { jumps, slots, is_two_sided, .. } = *stretch.portion;
    let place =
        |side: usize, spectator: usize| jumps[side] + spectator * slots[side] + link.slots[side] as usize;
    let of_rows = if is_two_sided { task.two_sided_jumps } else { task.jumps[ROWS] };
    let jump = if slots[ROWS] == 0 { 2 * stretch.row as u32 } else { of_rows[place(ROWS, stretch.row)] };
    // The jumps have the signs of the first half. At an image, the other signature has the opposite one.
    let second = if task.scope.is_mixed() && link.rotated == 1 { -1.0 } else { 1.0 };
    (jump != BLOCKED).then(|| Reached {
        sector: link.sector as usize,
        row: jump as usize / 2,
        factor: T::Sum::of([1.0, second]).signed(jump),
        jumps: if slots[COLUMNS] == 0 {
            &[]
        } else {
            &task.jumps[COLUMNS][place(COLUMNS, stretch.first_column)..]
        },
        step: slots[COLUMNS],
    })
}

impl<T: Number> WithSimd for Work<'_, '_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Self { basis, bundles, bundle, task, scratch: Scratch([first, second]) } = self;
        let broad = &task.schedule.broad;
        let sheet = &broad.sheets[bundle.sheet];
        let width = REGISTERS * S::F64_LANES;
        let [first, second] = [first, second]
            .map(|pages| cast_slice_mut::<_, T::Sum>(&mut pages[..8 * width * sheet.coupling.len()]));
        let is_wanted = |sector: usize| basis.distance(&basis.sectors[sector]) <= task.scope.window;
        let mut stretches = bundles.stretches(sheet, bundle);
        stretches.retain(|stretch| {
            // Where one side stays, all sectors have the same distance.
            let mut sectors = stretch.cell.links.iter().filter(|link| link.sector != NO_SECTOR);
            stretch.portion.is_two_sided || sectors.next().is_some_and(|link| is_wanted(link.sector as usize))
        });
        if stretches.is_empty() {
            return;
        }

        first.fill(Zeroable::zeroed());
        for stretch in &stretches {
            for (pair, entry) in first.chunks_exact_mut(width).enumerate() {
                let Some(reached) = reached(task, stretch, pair) else { continue };
                let sector = &task.unit.sectors[reached.sector];
                let x =
                    &task.x[sector.offset + reached.row * sector.shape[COLUMNS]..][..sector.shape[COLUMNS]];
                for (lane, value) in entry[stretch.lanes.clone()].iter_mut().enumerate() {
                    let jump = reached.jump(stretch, lane);
                    if let Some(x) = x.get(jump as usize / 2) {
                        *value = reached.factor.signed(jump) * x.widened();
                    }
                }
            }
        }

        let tables = (&broad.weights[..], &broad.places[..]);
        mix::<S, T::Sum>(simd, &sheet.coupling, tables, cast_slice(first), cast_slice_mut(second));
        for spin in &sheet.spins {
            let block = cast_slice::<_, T::Sum>(&task.matrix.blocks.coupled[spin.block..]);
            let inputs = &cast_slice(second)[spin.rows.clone()];
            multiply(simd, block, spin.width, inputs, &mut cast_slice_mut(first)[spin.rows.clone()]);
        }
        mix::<S, T::Sum>(simd, &sheet.uncoupling, tables, cast_slice(first), cast_slice_mut(second));

        for stretch in &stretches {
            let share = T::Sum::all(if stretch.cell.is_halved { 0.5 } else { 1.0 });
            for (pair, entry) in second.chunks_exact(width).enumerate() {
                let Some(reached) = reached(task, stretch, pair).filter(|reached| is_wanted(reached.sector))
                else {
                    continue;
                };
                let factor = share * reached.factor;
                let mut y = task.y.lock(reached.sector, reached.row);
                for (lane, &value) in entry[stretch.lanes.clone()].iter().enumerate() {
                    let jump = reached.jump(stretch, lane);
                    if let Some(y) = y.get_mut(jump as usize / 2) {
                        y.add_times(factor.signed(jump), value);
                    }
                }
            }
        }
    }
}

/// Multiplies by C or Cᵀ, whose weights and places are in the tables.
#[inline(always)]
fn mix<S: Simd, A: Sum>(
    simd: S,
    mixtures: &[PairMixture],
    (weights, places): (&[f64], &[u32]),
    inputs: &[Entry<S>],
    outputs: &mut [Entry<S>],
) {
    for (mixture, output) in mixtures.iter().zip(outputs) {
        let weights = &weights[mixture.weights as usize..][..mixture.count as usize];
        let mut sum = [simd.splat_f64s(0.0); REGISTERS];
        for (&weight, &place) in weights.iter().zip(&places[mixture.places as usize..]) {
            let weight = A::all(weight).splat(simd);
            let input = &inputs[place as usize];
            for register in 0..REGISTERS {
                sum[register] = A::times_plus(simd, weight, input[register], sum[register]);
            }
        }
        *output = sum;
    }
}

/// Multiplies by the first rows and columns of a block.
#[inline(always)]
fn multiply<S: Simd, A: Sum>(
    simd: S,
    block: &[A],
    width: usize,
    inputs: &[Entry<S>],
    outputs: &mut [Entry<S>],
) {
    let count = inputs.len();
    for (group, outputs) in outputs.chunks_mut(OUTPUTS).enumerate() {
        let mut rows = [&block[..count]; OUTPUTS];
        for (place, row) in rows.iter_mut().enumerate() {
            *row = &block[(OUTPUTS * group + place).min(count - 1) * width..][..count];
        }
        let mut sums = [[simd.splat_f64s(0.0); REGISTERS]; OUTPUTS];
        for (column, input) in inputs.iter().enumerate() {
            for place in 0..OUTPUTS {
                let element = rows[place][column].splat(simd);
                for register in 0..REGISTERS {
                    sums[place][register] =
                        A::times_plus(simd, element, input[register], sums[place][register]);
                }
            }
        }
        outputs.iter_mut().zip(sums).for_each(|(output, sum)| *output = sum);
    }
}
