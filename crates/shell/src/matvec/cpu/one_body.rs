//! One-body terms on CPUs. Their twin is `kernels/one_body.cu`.

use super::number::{Number, Sum, as_numbers};
use super::transfer::Buffers;
use crate::basis::{COLUMNS, ROWS, by_sector};
use crate::matvec::distribution::IN_PLACE;
use crate::matvec::numbers::Numbers;
use crate::matvec::one_body::{OneBodyPlan, OneBodyProduct, Patch};
use deuteron_krylov::{Error, VectorMut};
use std::sync::Arc;

pub(crate) struct CpuOneBody {
    plan: Arc<OneBodyPlan>,
    buffers: Buffers,
}

impl CpuOneBody {
    pub fn new(plan: &Arc<OneBodyPlan>) -> Result<Self, Error> {
        Ok(Self {
            plan: plan.clone(),
            buffers: Buffers::new(&plan.source.layout.ranks, plan.buffers, plan.numbers)?,
        })
    }

    /// y += Σ weight · term · x for the patches of one work unit. A thread takes a whole sector of y.
    fn add_unit<T: Number>(&self, patches: &[Patch], weights: &[[f64; 2]], x: &[T], y: &mut [T]) {
        let numbers = y.len();
        let sectors = by_sector(&self.plan.target.own, y).filter(|(_, y)| !y.is_empty());
        super::share_out(numbers, sectors, |(sector, y)| {
            let first = patches.partition_point(|patch| patch.offsets[1] < sector.offset as u64);
            for patch in patches[first..].iter().take_while(|patch| patch.offsets[1] == sector.offset as u64)
            {
                for row in self.plan.entries_of(patch, ROWS) {
                    let x = &x[patch.offsets[0] as usize + row.index as usize * patch.pitches[0] as usize..];
                    let y = &mut y[row.jump as usize / 2 * patch.pitches[1] as usize..];
                    let weight = T::Sum::of(weights[patch.term as usize]).signed(row.jump);
                    for column in self.plan.entries_of(patch, COLUMNS) {
                        y[column.jump as usize / 2]
                            .add_times(weight.signed(column.jump), x[column.index as usize].widened());
                    }
                }
            }
        });
    }
}

impl OneBodyProduct for CpuOneBody {
    fn add(&self, weights: &[[f64; 2]], x: &mut VectorMut<'_>, y: &mut VectorMut<'_>) -> Result<(), Error> {
        as_numbers!(self.plan.numbers, x, y => self.buffers.follow(&self.plan.phases, x, y, &|unit, fetched, _, y| {
            self.add_unit(&self.plan.units[unit], weights, if unit == IN_PLACE { x } else { fetched }, y);
        })?)
    }
}
