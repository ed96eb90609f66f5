//! Where vectors live, decided before anything large is allocated.

use super::States;
use crate::basis::{Basis, BasisSpec, Shared, VectorLayout};
use crate::matvec::cpu::Cpu;
use crate::matvec::plan::MatvecPlan;
use crate::{Backend, Error, Result, Shortage};
use deuteron_krylov::{BlockPlan, DeviceVectors, Precision, Storage, VectorBlock};
use deuteron_runtime::{Device, DeviceName, Ranks};
use std::{path::Path, sync::Arc};

/// The share of the free memory that is left for the system, the driver and the kernels' code.
const RESERVED_SHARE: u64 = 64;
const LARGEST_BAND: u64 = 64 << 20;
/// A band on a GPU has up to so many rows, which cross the bus at its full speed, and up to this share of its memory.
const DEVICE_BAND_ROWS: u64 = 1 << 23;
const DEVICE_BAND_SHARE: u64 = 16;
const LEAST_BAND_ROWS: u64 = 512;

/// The memory of a run, in bytes. With several ranks, it is that of each.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct MemoryPlan {
    /// How many vectors the solver works with, in the mean over the J that it takes together.
    pub vectors: usize,
    /// The size of one vector of each of those J.
    pub vector_bytes: u64,
    /// Tables, scratch and the two M-scheme vectors of a product, on the device.
    pub other_bytes: u64,
    /// All that the device holds.
    pub device_bytes: u64,
    /// What the device could hold.
    pub available_bytes: u64,
    /// How many of the vectors are in main memory because a GPU has no room for them.
    pub vectors_on_host: usize,
    /// How many are on disk.
    pub vectors_on_disk: usize,
    /// In about how many groups the J take turns.
    pub groups: usize,
    /// Whether the vectors of each J are in single precision during the search.
    pub has_single_vectors: bool,
    /// Whether those two M-scheme vectors are in single precision, and so the products.
    pub has_single_products: bool,
}

/// The bytes that are left. Every rank has the same numbers.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Room {
    /// On the device that does the work.
    pub device: u64,
    /// In main memory, if that device is a GPU.
    pub host: Option<u64>,
    /// Whether vectors may go to disk. That is many times slower, so a plan takes it only under a stated budget.
    pub allows_disk: bool,
}

/// The size of a block of vectors.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Demand {
    /// The most numbers of a vector on any rank.
    pub length: usize,
    pub vectors: usize,
    pub precision: Precision,
    /// How many must be able to visit the device together.
    pub visitors: usize,
}

impl Demand {
    pub fn vector_bytes(self) -> u64 {
        (self.length as u64).saturating_mul(self.precision.bytes() as u64)
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Placement {
    pub demand: Demand,
    pub resident: usize,
    pub on_host: usize,
    band_bytes: u64,
    pub device_bytes: u64,
}

impl Room {
    /// Collective: what is free, within any budget.
    pub fn measure(backend: &Backend, ranks: &Ranks, budget: Option<u64>) -> Result<Self> {
        let usable =
            |backend: &Backend| backend.share_of_memory(ranks).map(|free| free - free / RESERVED_SHARE);
        Ok(Self {
            device: usable(backend)?.min(budget.unwrap_or(u64::MAX)),
            host: backend.gpu().map(|_| usable(&Backend::Cpu)).transpose()?,
            allows_disk: budget.is_some(),
        })
    }

    /// What so many bytes on the device leave.
    pub fn without(self, bytes: u64) -> Option<Self> {
        Some(Self { device: self.device.checked_sub(bytes)?, ..self })
    }

    /// The bytes of all vectors on the device, with the scratch of their algebra.
    pub fn resident_bytes(self, demand: Demand) -> u64 {
        let scratch =
            self.host.map_or(0, |_| DeviceVectors::overhead(demand.length, demand.vectors.min(1 << 28)));
        demand
            .vector_bytes()
            .saturating_mul(demand.vectors as u64)
            .saturating_add(u64::try_from(scratch).unwrap_or(u64::MAX))
    }

    /// As many on the device as it holds, and the others in main memory or on disk.
    pub fn place(self, demand: Demand) -> Option<Placement> {
        let all = self.resident_bytes(demand);
        if all <= self.device {
            return Some(Placement {
                demand,
                resident: demand.vectors,
                on_host: 0,
                band_bytes: 0,
                device_bytes: all,
            });
        }
        let vector = demand.vector_bytes().max(1);
        let row = (demand.vectors as u64).checked_mul(demand.precision.bytes() as u64)?;
        let least_band = row.checked_mul(LEAST_BAND_ROWS)?;
        let band_bytes = match self.host {
            Some(_) => {
                row.saturating_mul(DEVICE_BAND_ROWS).min(self.device / DEVICE_BAND_SHARE).max(least_band)
            }
            None => (self.device / 4).min(LARGEST_BAND).max(least_band),
        };
        let scratch = self.resident_bytes(Demand { length: (band_bytes / row) as usize, ..demand });
        let other = scratch.checked_add(all.saturating_sub(vector.saturating_mul(demand.vectors as u64)))?;
        let slots = (self.device.checked_sub(other)? / vector) as usize;
        let mut resident = slots.checked_sub(demand.visitors)?.min(demand.vectors);
        let host_slots = (self.host.unwrap_or(0) / vector) as usize;
        // Algebra on a GPU takes every other vector over the bus, which pays only if those are few.
        if 2 * resident < demand.vectors && host_slots >= demand.vectors {
            resident = 0;
        }
        let on_host = host_slots.min(demand.vectors - resident);
        let device_bytes = other + (resident + demand.visitors) as u64 * vector;
        let placement = Placement { demand, resident, on_host, band_bytes, device_bytes };
        (self.allows_disk || placement.on_disk() == 0).then_some(placement)
    }
}

impl Placement {
    pub fn on_disk(&self) -> usize {
        self.demand.vectors - self.resident - self.on_host
    }

    pub fn host_bytes(&self) -> u64 {
        self.on_host as u64 * self.demand.vector_bytes()
    }

    /// Collective: refuses it if the scratch folder cannot hold its vectors on disk, and so many bytes more.
    pub fn check_disk(&self, ranks: &Ranks, scratch: &Path, more: u64) -> Result<()> {
        if self.on_disk() == 0 {
            return Ok(());
        }
        let sharing = ranks.sharing(&Device::open(DeviceName::Cpu)?)?;
        let free_bytes = fs4::available_space(scratch)
            .map_err(|source| Error::Read { path: scratch.to_owned(), source })?;
        let needed_bytes = sharing as u128
            * (self.on_disk() as u128 * u128::from(self.demand.vector_bytes()) + u128::from(more));
        if needed_bytes > free_bytes.into() {
            return Err(Error::ScratchFull { folder: scratch.to_owned(), needed_bytes, free_bytes });
        }
        Ok(())
    }

    pub fn allocate<B: Shared>(
        &self,
        backend: &Backend,
        basis: &Arc<B>,
        scratch: &Path,
    ) -> Result<States<B>> {
        let Demand { vectors, precision, visitors, .. } = self.demand;
        let mut plan = BlockPlan::resident(basis.length(), self.resident, precision);
        let storage = Storage::new(self.host_bytes(), scratch);
        let stored =
            (self.resident..vectors).map(|_| storage.allocate(basis.length(), precision).map(Arc::new));
        if self.resident < vectors {
            plan.visitors = visitors;
            plan.band_bytes = self.band_bytes as usize;
            plan.has_band_on_host = self.resident == 0;
        }
        let block = VectorBlock::new(backend.gpu(), plan, stored.collect::<Result<_, _>>()?)?;
        Ok(States { basis: basis.clone(), block })
    }
}

/// Collective: the most bytes that any rank needs for the tables of a product.
pub(crate) fn table_bytes(backend: &Backend, matvec: &MatvecPlan) -> Result<u64> {
    let mut tables = [u64::try_from(backend.table_bytes(matvec)).unwrap_or(u64::MAX).min(1 << 60)];
    matvec.basis.ranks().combine(&mut tables, u64::max)?;
    Ok(tables[0])
}

/// Lets a CPU spend up to so many bytes on what only speeds up its product. Returns those that it will.
pub(crate) fn grant_spare(backend: &Backend, matvec: &mut Arc<MatvecPlan>, most: u64) -> Result<u64> {
    let (Backend::Cpu, Some(own)) = (backend, Arc::get_mut(matvec)) else { return Ok(0) };
    own.spare_bytes = Cpu::optional_bytes(own).min(most as usize);
    let mut granted = [own.spare_bytes as u64];
    own.basis.ranks().combine(&mut granted, u64::max)?;
    Ok(granted[0])
}

/// Some vectors of an M-scheme basis, and the tables of its products.
pub(crate) struct Fitted {
    pub matvec: Arc<MatvecPlan>,
    pub placement: Placement,
    pub table_bytes: u64,
}

impl Fitted {
    /// Collective: plans them within the free memory and any budget.
    pub fn new(
        backend: &Backend,
        spec: &BasisSpec,
        ranks: &Ranks,
        vectors: usize,
        precision: Precision,
        budget: Option<u64>,
    ) -> Result<Self> {
        let room = Room::measure(backend, ranks, budget)?;
        let dimension = spec.dimension()?;
        let vector_bytes =
            dimension.div_ceil(ranks.count() as u128).saturating_mul(precision.bytes() as u128);
        // With a budget, only what a product needs has to fit.
        let least = if budget.is_some() { 2 } else { vectors };
        let shortage = Shortage::new(backend.device_name(), dimension, least, vector_bytes, room.device);
        // Even planning takes time and memory that grow with the basis.
        if vector_bytes.saturating_mul(2) > room.device.into() {
            return Err(shortage.into());
        }
        let mut matvec = backend.matvec(spec, &VectorLayout::new(false, ranks), precision)?;
        let tables = table_bytes(backend, &matvec)?;
        let demand = Demand { length: matvec.basis.longest(), vectors, precision, visitors: 2 };
        let Some(placement) = room.without(tables).and_then(|room| room.place(demand)) else {
            return Err(Shortage { other_bytes: Some(tables.into()), ..shortage }.into());
        };
        let spare = grant_spare(backend, &mut matvec, room.device - tables - placement.device_bytes)?;
        Ok(Self { matvec, placement, table_bytes: tables + spare })
    }

    pub fn allocate(&self, backend: &Backend, scratch: &Path) -> Result<States<Basis>> {
        self.placement.allocate(backend, &self.matvec.basis, scratch)
    }
}
