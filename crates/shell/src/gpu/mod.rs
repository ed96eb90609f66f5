//! The product on GPUs. Each part lays out its tables on the host, which sizes them and fixes the
//! constants of its kernels, and then loads both onto a device.

mod cell_links;
mod crossed;
mod damp;
mod one_sided;
mod product;
mod round_plan;
mod rounds;
mod tiles;
mod transfer;

use crate::Error;
use crate::division::{Area, IN_PLACE, Image};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use damp::Damp;
use deuteron_krylov::{self as krylov, DeviceVectors, Precision};
use deuteron_runtime::{Device, Program};
use product::{Matrix, Product};
use std::sync::Arc;
use transfer::Transfer;

pub(crate) struct Gpu {
    device: Device,
    blueprint: Arc<Blueprint>,
    product: Product,
    transfer: Transfer,
    damp: Damp,
}

pub(crate) fn program(file: &str, source: &str, precision: Precision) -> Program {
    Program::new(file, source)
        .include("spectator.h", include_str!("../../kernels/spectator.h"))
        .include("panel.h", include_str!("../../kernels/panel.h"))
        .include("instructions.h", include_str!("../../kernels/instructions.h"))
        .constant("SINGLE", precision == Precision::Single)
}

impl Gpu {
    pub fn new(device: &Device, blueprint: &Arc<Blueprint>, hamiltonian: &Elements) -> Result<Self, Error> {
        let stream = device.stream()?;
        let centroids = blueprint.centroids(hamiltonian);
        Ok(Self {
            device: device.clone(),
            blueprint: blueprint.clone(),
            product: Product::new(&stream, blueprint, &blueprint.hops())?,
            transfer: Transfer::load(&stream, blueprint)?,
            damp: Damp::load(&stream, &blueprint.basis, &centroids, blueprint.precision)?,
        })
    }

    /// The bytes that it needs on the device beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        blueprint.table_bytes() + Product::bytes(blueprint)
    }
}

impl Engine for Gpu {
    type Vectors = DeviceVectors;
    type Matrix = Matrix;

    fn blueprint(&self) -> &Blueprint {
        &self.blueprint
    }

    fn vectors(&self, count: usize) -> Result<DeviceVectors, Error> {
        Ok(DeviceVectors::new(&self.device, self.blueprint.basis.length(), count, self.blueprint.precision)?)
    }

    fn load(&self, elements: &Elements) -> Result<Matrix, Error> {
        Ok(self.product.load(&self.device.stream()?, &self.blueprint, elements)?)
    }

    fn multiply(
        &self,
        matrix: &Matrix,
        class: usize,
        vectors: &mut DeviceVectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        let (stream, (x, y)) = (vectors.stream(), vectors.source_and_target(source, target)?);
        stream.zero(y)?;
        let script = (&self.blueprint.division.phases[..], &self.transfer.of_product);
        Ok(self.transfer.follow(stream, script, [x, y], |piece| {
            if piece == IN_PLACE {
                return self.product.add(stream, piece, class, matrix, x, y);
            }
            let bytes = self.blueprint.pieces[piece].length() * self.blueprint.precision.bytes();
            let sums = self.transfer.buffer(Area::WorkTarget).slice(..bytes)?;
            stream.zero(sums)?;
            self.product.add(stream, piece, class, matrix, self.transfer.buffer(Area::WorkSource), sums)
        })?)
    }

    fn reflect(
        &self,
        image: Image,
        weights: [f64; 2],
        vectors: &mut DeviceVectors,
        vector: usize,
    ) -> Result<(), krylov::Error> {
        let Some(reflection) = self.blueprint.division.reflections.get(image as usize) else { return Ok(()) };
        Ok(self.transfer.reflect(vectors.stream(), (image, reflection), weights, vectors.view(vector)?)?)
    }

    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error> {
        Ok(self.damp.replace_factors(&self.device.stream()?, &self.blueprint.centroids(hamiltonian))?)
    }

    fn damp(&self, shift: f32, vectors: &mut DeviceVectors, vector: usize) -> Result<(), krylov::Error> {
        Ok(self.damp.apply(vectors.stream(), shift, vectors.view(vector)?)?)
    }
}
