//! The product on GPUs. Each part lays out its tables on the host, which sizes them and fixes the
//! constants of its kernels, and then loads both onto a device.

mod broad;
mod cell_links;
mod coupling;
#[cfg(test)]
mod cross_compile;
mod density;
mod kernels;
mod matrix;
mod one_body;
mod one_sided;
mod one_sided_planned;
mod precondition;
mod product;
mod tiles;
mod transfer;
mod turn_plan;
mod two_sided;

pub(crate) use coupling::GpuCoupling;
pub(crate) use density::GpuDensity;
pub(crate) use one_body::GpuOneBody;
pub(crate) use precondition::GpuPreconditioner;

use super::distribution::Distribution;
use super::distribution::{Area, IN_PLACE};
use super::engine::Engine;
use super::engine::Terms;
use super::numbers::{Numbers, Scope};
use super::plan::MatvecPlan;
use crate::Error;
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::{self as krylov, VectorMut};
use deuteron_runtime::Device;
use matrix::Matrix;
use product::Product;
use std::sync::Arc;
use transfer::Transfer;

pub(crate) struct Gpu {
    device: Device,
    matvec: Arc<MatvecPlan>,
    product: Product,
    transfer: Transfer,
}

impl Gpu {
    pub fn new(device: &Device, matvec: &Arc<MatvecPlan>) -> Result<Self, Error> {
        let stream = device.stream()?;
        let ranks = &matvec.basis.layout.ranks;
        let Distribution { phases, reflection, .. } = &matvec.distribution;
        let buffers = matvec.distribution.buffers(ranks.rank());
        Ok(Self {
            device: device.clone(),
            matvec: matvec.clone(),
            product: Product::new(&stream, matvec, &matvec.jumps())?,
            transfer: Transfer::load(
                &stream,
                ranks,
                matvec.precision.into(),
                buffers,
                phases,
                reflection.as_ref(),
            )?,
        })
    }

    /// The bytes that it needs on the device beside the vectors.
    pub fn bytes(matvec: &MatvecPlan) -> u128 {
        matvec.table_bytes() + Product::bytes(matvec)
    }

    fn multiply(
        &self,
        matrix: &Matrix,
        scope: Scope,
        x: &VectorMut<'_>,
        y: &VectorMut<'_>,
    ) -> Result<(), krylov::Error> {
        let (_, x) = x.on_gpu()?;
        let (stream, y) = y.on_gpu()?;
        stream.zero(y)?;
        matrix.prepare(stream, x)?;
        let script = (&self.matvec.distribution.phases[..], &self.transfer.of_product);
        Ok(self.transfer.follow(stream, matrix.numbers, script, [x, y], |unit| {
            if unit == IN_PLACE {
                return self.product.add(stream, unit, scope, matrix, x, y);
            }
            let bytes = self.matvec.units[unit].length() * self.matvec.precision.bytes();
            let sums = self.transfer.buffer(Area::WorkTarget).slice(..bytes)?;
            stream.zero(sums)?;
            self.product.add(stream, unit, scope, matrix, self.transfer.buffer(Area::WorkSource), sums)
        })?)
    }
}

impl Engine for Gpu {
    fn matvec(&self) -> &MatvecPlan {
        &self.matvec
    }

    fn load(self: Arc<Self>, operator: &ScalarOperator, numbers: Numbers) -> Result<Terms, Error> {
        let matrix = self.product.load(&self.device.stream()?, &self.matvec, operator, numbers)?;
        Ok(Box::new(move |scope, x, y| self.multiply(&matrix, scope, x, y)))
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
        let (stream, vector) = vector.on_gpu()?;
        Ok(self.transfer.reflect(stream, numbers, reflection, (a, b), vector)?)
    }
}
