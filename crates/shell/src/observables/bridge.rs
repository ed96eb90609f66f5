//! A [`Map`] on a device, with room there for one vector of each of its two bases.

use super::map::{BLOCK, Entry, Map, Patch, Term};
use crate::basis::Basis;
use crate::{Backend, Error, wave::Wave};
use deuteron_krylov::{DeviceVectors, HostVectors, Precision, Storage, StoredVector, Vectors};
use deuteron_runtime::{Buffer, Grid, Module, Program};
use std::sync::Arc;

const THREADS: usize = 128;
const BLOCKS_PER_LAUNCH: u64 = 1 << 24;
const KERNELS: [&str; 2] = ["one_body<false>", "one_body<true>"];
const SOURCE: usize = 0;
const TARGET: usize = 1;

pub(super) struct Bridge {
    to: Arc<Basis>,
    terms: usize,
    place: Place,
    /// What the two vectors hold now.
    loaded: [Option<Arc<StoredVector>>; 2],
}

enum Place {
    Host(Map, [HostVectors; 2]),
    Device(Box<OnDevice>),
}

struct OnDevice {
    module: Module,
    entries: Buffer<Entry>,
    patches: Buffer<Patch>,
    blocks: u64,
    vectors: [DeviceVectors; 2],
}

pub(crate) fn program() -> Program {
    let program =
        crate::gpu::program("one_body.cu", include_str!("../../kernels/one_body.cu"), Precision::Double);
    KERNELS
        .into_iter()
        .fold(program.constant("THREADS", THREADS as u32).constant("BLOCK", BLOCK as u32), Program::kernel)
}

impl OnDevice {
    /// Runs a kernel with these numbers per term, and returns them afterwards.
    fn run(&self, kernel: &str, terms: &[f64], second: usize) -> Result<Vec<f64>, Error> {
        self.vectors[TARGET].stream().synchronize()?;
        let (stream, kernel) = (self.vectors[SOURCE].stream(), self.module.kernel(kernel)?);
        let (x, y, terms) =
            (self.vectors[SOURCE].view(0)?, self.vectors[second].view(0)?, stream.buffer_from(terms)?);
        for first in (0..self.blocks).step_by(BLOCKS_PER_LAUNCH as usize) {
            let grid = Grid::new((self.blocks - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                &kernel,
                grid,
                &[&self.patches, &(self.patches.len() as u32), &first, &self.entries, &x, &y, &terms],
            )?;
        }
        Ok(stream.to_vec(&terms)?)
    }
}

impl Bridge {
    /// The bases have the same shape.
    pub fn new(backend: &Backend, from: &Basis, to: &Arc<Basis>, terms: &[Term]) -> Result<Self, Error> {
        let map = Map::new(from, to, terms);
        let place = match backend {
            Backend::Gpu(device) => {
                let (stream, vector) = (device.stream()?, |basis: &Basis| {
                    DeviceVectors::new(device, basis.dimension, 1, Precision::Double)
                });
                Place::Device(Box::new(OnDevice {
                    module: device.load(&program())?,
                    entries: stream.buffer_from(&map.entries)?,
                    patches: stream.buffer_from(&map.patches)?,
                    blocks: map.blocks,
                    vectors: [vector(from)?, vector(to)?],
                }))
            }
            _ => Place::Host(map, [HostVectors::new(from.dimension, 1)?, HostVectors::new(to.dimension, 1)?]),
        };
        Ok(Self { to: to.clone(), terms: terms.len(), place, loaded: [None, None] })
    }

    fn vector(&mut self, which: usize) -> &mut dyn Vectors {
        match &mut self.place {
            Place::Host(_, vectors) => &mut vectors[which],
            Place::Device(device) => &mut device.vectors[which],
        }
    }

    fn load(&mut self, which: usize, wave: &Wave) -> Result<(), Error> {
        if !self.loaded[which].as_ref().is_some_and(|held| Arc::ptr_eq(held, &wave.vector)) {
            wave.vector.load_into(self.vector(which), 0)?;
            self.loaded[which] = Some(wave.vector.clone());
        }
        Ok(())
    }

    /// ⟨target|term|source⟩ for each term.
    pub fn overlaps(&mut self, source: &Wave, target: &Wave) -> Result<Vec<f64>, Error> {
        let second = if Arc::ptr_eq(&source.vector, &target.vector) { SOURCE } else { TARGET };
        self.load(SOURCE, source)?;
        self.load(second, target)?;
        match &mut self.place {
            Place::Host(map, [x, y]) => {
                let x = &*x.get_mut(0)?;
                Ok(map.overlaps(x, if second == SOURCE { x } else { y.get_mut(0)? }, self.terms))
            }
            Place::Device(device) => device.run(KERNELS[0], &vec![0.0; self.terms], second),
        }
    }

    /// Σ weight · term · source.
    pub fn apply(&mut self, weights: &[f64], source: &Wave, storage: &mut Storage) -> Result<Wave, Error> {
        self.load(SOURCE, source)?;
        self.loaded[TARGET] = None;
        match &mut self.place {
            Place::Host(map, [x, y]) => map.apply(weights, x.get_mut(0)?, &self.to, y.get_mut(0)?),
            Place::Device(device) => {
                device.vectors[TARGET].combine(&[], &[], 0..1)?;
                device.run(KERNELS[1], weights, TARGET)?;
            }
        }
        let mut vector = storage.allocate(self.to.dimension, source.vector.precision())?;
        vector.store_from(self.vector(TARGET), 0)?;
        Ok(Wave { basis: self.to.clone(), vector: Arc::new(vector) })
    }
}
