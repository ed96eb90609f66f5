//! The product on GPUs. Each part lays out its tables on the host, which sizes them and fixes the
//! constants of its kernels, and then loads both onto a device.

mod crossed;
mod damp;
mod one_sided;

use crate::Error;
use crate::basis::{COLUMNS, ROWS};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::build_hops;
use crossed::{Crossed, CrossedTables};
use damp::Damp;
use deuteron_krylov::{self as krylov, DeviceVectors, Precision};
use deuteron_runtime::{Buffer, Device, Program};
use one_sided::{OneSided, OneSidedTables};
use std::sync::Arc;

pub(crate) struct Gpu {
    device: Device,
    blueprint: Arc<Blueprint>,
    hops: [Buffer<u32>; 2],
    crossed: Crossed,
    one_sided: OneSided,
    damp: Damp,
}

pub(crate) fn program(file: &str, source: &str, precision: Precision) -> Program {
    Program::new(file, source)
        .include("spectator.h", include_str!("../../kernels/spectator.h"))
        .constant("SINGLE", precision == Precision::Single)
}

impl Gpu {
    pub fn new(device: &Device, blueprint: &Arc<Blueprint>, hamiltonian: &Elements) -> Result<Self, Error> {
        let stream = device.stream()?;
        let hops = [ROWS, COLUMNS].map(|side| build_hops(&blueprint.basis, &blueprint.schedule, side));
        let centroids = blueprint.centroids(hamiltonian);
        Ok(Self {
            device: device.clone(),
            blueprint: blueprint.clone(),
            crossed: CrossedTables::new(blueprint).load(&stream, blueprint, &hops[COLUMNS])?,
            one_sided: OneSidedTables::new(blueprint).load(&stream, blueprint.precision)?,
            hops: [stream.buffer_from(&hops[ROWS])?, stream.buffer_from(&hops[COLUMNS])?],
            damp: Damp::load(&stream, &blueprint.basis, &centroids, blueprint.precision)?,
        })
    }

    /// The bytes that it needs on the device beside the vectors.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        blueprint.table_bytes()
            + CrossedTables::new(blueprint).bytes()
            + OneSidedTables::new(blueprint).bytes()
    }
}

impl Engine for Gpu {
    type Vectors = DeviceVectors;
    type Matrix = Buffer<f64>;

    fn vectors(&self, count: usize) -> Result<DeviceVectors, Error> {
        Ok(DeviceVectors::new(&self.device, self.blueprint.basis.dimension, count, self.blueprint.precision)?)
    }

    fn load(&self, elements: &Elements) -> Result<Buffer<f64>, Error> {
        Ok(self.device.stream()?.buffer_from(&self.blueprint.blocks(elements).0)?)
    }

    fn apply(
        &self,
        blocks: &Buffer<f64>,
        vectors: &mut DeviceVectors,
        source: usize,
        target: usize,
    ) -> Result<(), krylov::Error> {
        let (stream, (x, y)) = (vectors.stream(), vectors.source_and_target(source, target)?);
        stream.zero(y)?;
        self.crossed.add(stream, &self.hops[ROWS], blocks, x, y)?;
        Ok(self.one_sided.add(stream, &self.hops, blocks, x, y)?)
    }

    fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error> {
        Ok(self.damp.replace_factors(&self.device.stream()?, &self.blueprint.centroids(hamiltonian))?)
    }

    fn damp(&self, shift: f32, vectors: &mut DeviceVectors, vector: usize) -> Result<(), krylov::Error> {
        Ok(self.damp.apply(vectors.stream(), shift, vectors.view(vector)?)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::basis::Layout;
    use crate::{Problem, Schematic};
    use rayon::prelude::*;

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() {
        // The pf shell, and a space whose hops need 32 bits.
        for (name, precision) in [("Ni56", Precision::Double), ("Ce120", Precision::Single)] {
            let nucleus = name.parse().unwrap();
            let problem = Problem::builder(nucleus, Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap())
                .build()
                .unwrap();
            let blueprint = Blueprint::new(&problem.blocks[0].fock, Layout::Wide, precision).unwrap();
            for program in [
                CrossedTables::new(&blueprint).program(precision),
                OneSidedTables::new(&blueprint).program(precision),
                Damp::program(6, precision),
                crate::observables::program(),
            ] {
                ["sm_90", "sm_75", "sm_80", "gfx1100", "gfx90a"].into_par_iter().for_each(|target| {
                    let report = program.compile(target.parse().unwrap()).unwrap();
                    assert!(
                        report.kernels.iter().all(|kernel| kernel.shared_bytes <= 48 << 10),
                        "{report:?}"
                    );
                });
            }
        }
    }
}
