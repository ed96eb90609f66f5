//! The engine on CPUs.

mod batch;
mod broad;
mod coupling;
mod density;
mod mixing;
mod number;
mod one_body;
mod open;
mod panel;
mod precondition;
mod product;
mod route;
mod stored;
mod sweep;
mod transfer;

pub(crate) use coupling::CpuCoupling;
pub(crate) use density::CpuDensity;
pub(crate) use one_body::CpuOneBody;
pub(crate) use precondition::CpuPreconditioner;

use super::distribution::IN_PLACE;
use super::engine::Engine;
use super::engine::Terms;
use super::numbers::{Numbers, Scope};
use super::plan::MatvecPlan;
use crate::Error;
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::VectorMut;
use deuteron_krylov::{self as krylov};
use number::{Number, as_numbers};
use product::{Matrix, Product};
use pulp::Arch;
use std::sync::Arc;
use transfer::Buffers;

pub(crate) struct Cpu {
    matvec: Arc<MatvecPlan>,
    product: Product,
    buffers: Buffers,
}

impl Cpu {
    pub fn new(matvec: &Arc<MatvecPlan>, arch: Arch) -> Result<Self, krylov::Error> {
        let ranks = &matvec.basis.layout.ranks;
        Ok(Self {
            buffers: Buffers::new(ranks, matvec.distribution.buffers(ranks.rank()), matvec.precision.into())?,
            matvec: matvec.clone(),
            product: Product::new(matvec, matvec.jumps(), arch)?,
        })
    }

    /// The bytes that it needs beside the vectors.
    pub fn bytes(matvec: &MatvecPlan) -> u128 {
        matvec.table_bytes() + Product::bytes(matvec)
    }

    /// The bytes beyond those that would speed it up.
    pub fn optional_bytes(matvec: &MatvecPlan) -> usize {
        Product::optional_bytes(matvec)
    }

    fn multiply<T: Number>(
        &self,
        matrix: &Matrix,
        scope: Scope,
        x: &[T],
        y: &mut [T],
    ) -> Result<(), krylov::Error> {
        transfer::clear(y);
        self.buffers.follow(&self.matvec.distribution.phases, x, y, &|unit, fetched, sums, y| {
            if unit == IN_PLACE {
                return self.product.add(unit, scope, matrix, x, y);
            }
            transfer::clear(&mut sums[..self.matvec.units[unit].length()]);
            self.product.add(unit, scope, matrix, fetched, sums);
        })
    }
}

impl Engine for Cpu {
    fn matvec(&self) -> &MatvecPlan {
        &self.matvec
    }

    fn load(self: Arc<Self>, operator: &ScalarOperator, numbers: Numbers) -> Result<Terms, Error> {
        let matrix = self.product.load(operator, numbers);
        Ok(Box::new(move |scope, x, y| as_numbers!(numbers, x, y => self.multiply(&matrix, scope, x, y)?)))
    }

    fn reflect(
        &self,
        numbers: Numbers,
        a: f64,
        b: [f64; 2],
        vector: &mut VectorMut<'_>,
    ) -> Result<(), krylov::Error> {
        let Some(reflection) = self.matvec.distribution.reflection.as_ref() else {
            return Ok(());
        };
        as_numbers!(numbers, vector => self.buffers.reflect(reflection, a, b, vector)?)
    }
}

/// Does tasks that cover so many numbers in all: on this thread, unless they are enough to repay waking others.
fn share_out<I: Send>(numbers: usize, tasks: impl Iterator<Item = I>, work: impl Fn(I) + Sync) {
    if numbers < 1 << 15 || rayon::current_num_threads() == 1 {
        tasks.for_each(work);
    } else {
        deuteron_support::parallel::map(tasks, work);
    }
}
