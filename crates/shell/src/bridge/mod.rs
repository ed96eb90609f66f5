//! From one basis to another: a [`Map`] on a device, with room there for this rank's part of a vector of each.
//!
//! The parts of the source that other ranks hold come by one after another.

mod map;
mod rebase;

pub(crate) use map::Term;

use crate::basis::{Basis, EVEN_J, rotation_sign};
use crate::{Backend, Error, wave::Wave};
use bytemuck::{cast_slice, cast_slice_mut};
use deuteron_krylov::{DeviceVectors, HostVectors, Precision, Storage, StoredVector, Vectors};
use deuteron_runtime::{Buffer, Grid, Module, Parcel, Program};
use map::{BLOCK, Entry, Map, Patch};
use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

const THREADS: usize = 128;
const BLOCKS_PER_LAUNCH: u64 = 1 << 24;
const KERNELS: [&str; 2] = ["one_body<false>", "one_body<true>"];
const SOURCE: usize = 0;
const TARGET: usize = 1;
/// Numbers passed between two ranks at a time.
const STAGE: usize = 1 << 20;

pub(crate) struct Bridge {
    to: Arc<Basis>,
    map: Map,
    terms: usize,
    /// Row by row, whether a rank needs another's part of the source.
    needs: Vec<u8>,
    place: Place,
    /// What the two vectors hold now, and the part of how many ranks further on.
    loaded: [Option<(Arc<StoredVector>, usize)>; 2],
}

enum Place {
    Host([HostVectors; 2]),
    Device(Box<OnDevice>),
}

struct OnDevice {
    module: Module,
    entries: Buffer<Entry>,
    patches: Buffer<Patch>,
    vectors: [DeviceVectors; 2],
}

pub(crate) fn program() -> Program {
    let program =
        crate::gpu::program("one_body.cu", include_str!("../../kernels/one_body.cu"), Precision::Double);
    KERNELS
        .into_iter()
        .fold(program.constant("THREADS", THREADS as u32).constant("BLOCK", BLOCK as u32), Program::kernel)
}

fn check_ranks(from: &Basis, to: &Basis) -> Result<(), Error> {
    let [from, to] = [from, to].map(|basis| (basis.form.ranks.rank(), basis.form.ranks.count()));
    match from == to {
        true => Ok(()),
        false => Err(Error::Request(format!(
            "states held by {} ranks cannot be used with those of {}",
            from.1, to.1
        ))),
    }
}

impl OnDevice {
    /// Runs a kernel on one rank's patches with these numbers per term, and returns them afterwards.
    fn run(
        &self,
        kernel: &str,
        (map, rank): (&Map, usize),
        terms: &[f64],
        second: usize,
    ) -> Result<Vec<f64>, Error> {
        self.vectors[TARGET].stream().synchronize()?;
        let (stream, kernel) = (self.vectors[SOURCE].stream(), self.module.kernel(kernel)?);
        let (x, y, terms) =
            (self.vectors[SOURCE].view(0)?, self.vectors[second].view(0)?, stream.buffer_from(terms)?);
        let (patches, blocks) = (self.patches.slice(map.parts[rank].0.clone())?, map.parts[rank].1);
        for first in (0..blocks).step_by(BLOCKS_PER_LAUNCH as usize) {
            let grid = Grid::new((blocks - first).min(BLOCKS_PER_LAUNCH) as usize, THREADS);
            stream.launch(
                &kernel,
                grid,
                &[&patches, &(patches.len() as u32), &first, &self.entries, &x, &y, &terms],
            )?;
        }
        Ok(stream.to_vec(&terms)?)
    }
}

impl Bridge {
    /// The bases have the same shape.
    pub fn new(backend: &Backend, from: &Basis, to: &Arc<Basis>, terms: &[Term]) -> Result<Self, Error> {
        check_ranks(from, to)?;
        let map = Map::new(from, to, terms);
        let needs: Vec<u8> = map.parts.iter().map(|(patches, _)| u8::from(!patches.is_empty())).collect();
        let place = match backend {
            Backend::Gpu(device) => {
                let (stream, vector) =
                    (device.stream()?, |length| DeviceVectors::new(device, length, 1, Precision::Double));
                Place::Device(Box::new(OnDevice {
                    module: device.load(&program())?,
                    entries: stream.buffer_from(&map.entries)?,
                    patches: stream.buffer_from(&map.patches)?,
                    vectors: [vector(from.longest())?, vector(to.length())?],
                }))
            }
            _ => Place::Host([HostVectors::new(from.longest(), 1)?, HostVectors::new(to.length(), 1)?]),
        };
        let needs = to.form.ranks.gather(&needs)?;
        Ok(Self { to: to.clone(), map, terms: terms.len(), needs, place, loaded: [None, None] })
    }

    /// 1 and R between two bases of one nucleus, of which either may be folded.
    pub fn folding(backend: &Backend, from: &Basis, to: &Arc<Basis>) -> Result<Self, Error> {
        let terms =
            [false, true].map(|own_images| [false, true].map(|turned| Term::Keep { own_images, turned }));
        Self::new(backend, from, to, terms.as_flattened())
    }

    /// (1 ± R)/√2, or (1 ± R)/2 where a sector is its own image.
    pub fn folding_weights(class: usize) -> [f64; 4] {
        let sign = rotation_sign(class);
        [FRAC_1_SQRT_2, sign * FRAC_1_SQRT_2, 0.5, sign * 0.5]
    }

    fn vector(&mut self, which: usize) -> &mut dyn Vectors {
        match &mut self.place {
            Place::Host(vectors) => &mut vectors[which],
            Place::Device(device) => &mut device.vectors[which],
        }
    }

    /// Loads the part that lies `shift` ranks further on, while its own goes as far back. Returns that rank.
    fn load(&mut self, which: usize, wave: &Wave, shift: usize) -> Result<usize, Error> {
        let ranks = &wave.basis.form.ranks;
        let (me, count) = (ranks.rank(), ranks.count());
        let (from, to) = ((me + shift) % count, (me + count - shift) % count);
        let held = self.loaded[which].replace((wave.vector.clone(), shift));
        if held.is_some_and(|held| Arc::ptr_eq(&held.0, &wave.vector) && held.1 == shift) {
            return Ok(from);
        }
        if shift == 0 {
            wave.vector.load_into(self.vector(which), 0)?;
            return Ok(me);
        }
        let lengths = [(to, me), (me, from)].map(|(user, holder)| {
            usize::from(self.needs[user * count + holder]) * wave.basis.lengths[holder]
        });
        for first in (0..lengths[0].max(lengths[1])).step_by(STAGE) {
            let [mut outbox, mut inbox] =
                lengths.map(|length| vec![0.0; length.saturating_sub(first).min(STAGE)]);
            let parcel = |rank, values: &[f64]| {
                Vec::from_iter((!values.is_empty()).then(|| Parcel { rank, bytes: 0..size_of_val(values) }))
            };
            let (sends, receives) = (parcel(to, &outbox), parcel(from, &inbox));
            wave.vector.read(first.min(lengths[0]), &mut outbox)?;
            ranks.exchange(cast_slice(&outbox), &sends, cast_slice_mut(&mut inbox), &receives)?;
            self.vector(which).write(0, first.min(lengths[1]), &inbox)?;
        }
        Ok(from)
    }

    /// ⟨target|term|source⟩ for each source and target, and each term. `before_each` can end the work.
    pub fn overlaps(
        &mut self,
        pairs: &[[&Wave; 2]],
        before_each: impl Fn() -> Result<(), Error>,
    ) -> Result<Vec<Vec<f64>>, Error> {
        let mut sums = vec![vec![0.0; self.terms]; pairs.len()];
        for shift in 0..self.to.form.ranks.count() {
            for (&[source, target], sums) in pairs.iter().zip(&mut sums) {
                before_each()?;
                let second =
                    if shift == 0 && Arc::ptr_eq(&source.vector, &target.vector) { SOURCE } else { TARGET };
                let rank = self.load(SOURCE, source, shift)?;
                self.load(second, target, 0)?;
                match &mut self.place {
                    Place::Host([x, y]) => {
                        let x = &*x.get_mut(0)?;
                        self.map.add_overlaps(
                            rank,
                            x,
                            if second == SOURCE { x } else { y.get_mut(0)? },
                            sums,
                        );
                    }
                    Place::Device(device) => {
                        *sums = device.run(KERNELS[0], (&self.map, rank), sums, second)?
                    }
                }
            }
        }
        sums.iter_mut().try_for_each(|sums| self.to.form.ranks.sum(sums))?;
        Ok(sums)
    }

    /// Leaves Σ weight · term · source in its target.
    pub fn apply(&mut self, weights: &[f64], source: &Wave) -> Result<(), Error> {
        self.loaded[TARGET] = None;
        self.target().combine(&[], &[], 0..1)?;
        for shift in 0..self.to.form.ranks.count() {
            let rank = self.load(SOURCE, source, shift)?;
            match &mut self.place {
                Place::Host([x, y]) => {
                    self.map.add_products(rank, weights, x.get_mut(0)?, &self.to, y.get_mut(0)?)
                }
                Place::Device(device) => drop(device.run(KERNELS[1], (&self.map, rank), weights, TARGET)?),
            }
        }
        Ok(())
    }

    pub fn target(&mut self) -> &mut dyn Vectors {
        self.vector(TARGET)
    }

    /// A copy of its target.
    pub fn store(&mut self, precision: Precision, storage: &mut Storage) -> Result<Wave, Error> {
        let mut vector = storage.allocate(self.to.length(), precision)?;
        vector.store_from(self.target(), 0)?;
        Ok(Wave { basis: self.to.clone(), class: EVEN_J, vector: Arc::new(vector) })
    }
}
