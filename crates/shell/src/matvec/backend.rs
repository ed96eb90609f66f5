//! The choice of where a problem runs, and the one place that builds an engine for it.

use super::coupling::{Coupling, CouplingPlan, CouplingSteps};
use super::cpu::{Cpu, CpuCoupling, CpuDensity, CpuOneBody, CpuPreconditioner};
use super::density::{Density, DensityPlan, DensitySweep};
use super::engine::Engine;
use super::gpu::{Gpu, GpuCoupling, GpuDensity, GpuOneBody, GpuPreconditioner};
use super::numbers::Numbers;
use super::one_body::{OneBody, OneBodyPlan, OneBodyProduct};
use super::plan::{Arithmetic, MatvecPlan};
use super::precondition::{Centroids, Preconditioner};
#[cfg(test)]
use super::reference::Reference;
use super::term::Term;
use crate::Error;
use crate::basis::Basis;
use crate::basis::coupled::CoupledBasis;
use crate::basis::{BasisSpec, Orientation, VectorLayout};
use deuteron_krylov::Precision;
use deuteron_runtime::{Device, DeviceName, Ranks, Target};
use std::sync::Arc;

/// Below this many basis states times wanted states, a CPU is done before a GPU has started.
const LEAST_WORK_FOR_GPU: u128 = 500_000;
/// On a card with a larger `f64_slowdown`, the f64 matrix instruction is no faster than plain arithmetic.
const FAST_F64: usize = 4;
/// The f32 multiply-adds of a multiprocessor in one cycle, and the f64 ones that a CPU's thread does usefully meanwhile.
const MULTIPROCESSOR_RATE: usize = 128;
const THREAD_RATE: usize = 6;

/// Where products are computed.
#[derive(Clone, Debug)]
pub(crate) enum Backend {
    /// Threads and SIMD, in Rust. It needs no compiler at run time.
    Cpu,
    /// The GPU kernels, compiled for the model space, on a GPU or in emulation.
    Gpu(Device, Arithmetic),
    /// The plain definition, on one thread. It is a thousand times slower, and checks the others.
    #[cfg(test)]
    Reference,
}

impl From<&Device> for Backend {
    fn from(device: &Device) -> Self {
        let card = device.info();
        match card.target {
            Target::Cpu => Self::Cpu,
            Target::Sm(..80) | Target::Gfx(_) => Self::Gpu(device.clone(), Arithmetic::Portable),
            _ if card.f64_slowdown > FAST_F64 => Self::Gpu(device.clone(), Arithmetic::Portable),
            _ => Self::Gpu(device.clone(), Arithmetic::MatrixUnit),
        }
    }
}

impl Backend {
    #[cfg(test)]
    pub fn open(name: DeviceName) -> Result<Self, Error> {
        Ok(Self::from(&Device::open(name)?))
    }

    /// The fastest for so many coefficients in all: small work is done before a GPU has started.
    pub fn for_work(work: u128) -> Self {
        if work < LEAST_WORK_FOR_GPU {
            Self::Cpu
        } else {
            Device::best().as_ref().map_or(Self::Cpu, Self::from)
        }
    }

    /// The same for work that is all in f64, which a small card for graphics does more slowly than many cores.
    pub fn for_double_work(work: u128) -> Self {
        let backend = Self::for_work(work);
        let is_slower = backend.gpu().map(Device::info).is_some_and(|card| {
            card.multiprocessors * MULTIPROCESSOR_RATE
                < card.f64_slowdown * THREAD_RATE * rayon::current_num_threads()
        });
        if is_slower { Self::Cpu } else { backend }
    }

    /// Collective: a GPU takes the portable kernels if any rank asks for them or needs them. Ranks exchange the forms
    /// that their kernels read, so all must have the same.
    pub fn portable(self, is_asked: bool, ranks: &Ranks) -> Result<Self, Error> {
        Ok(match (ranks.any(is_asked || self.prefers_single())?, self) {
            (true, Self::Gpu(device, _)) => Self::Gpu(device, Arithmetic::Portable),
            (_, other) => other,
        })
    }

    /// Whether even a lone vector is multiplied faster in f32.
    pub fn prefers_single(&self) -> bool {
        matches!(self, Self::Gpu(_, Arithmetic::Portable))
    }

    pub fn gpu(&self) -> Option<&Device> {
        if let Self::Gpu(device, _) = self { Some(device) } else { None }
    }

    pub fn device_name(&self) -> DeviceName {
        if let Self::Gpu(device, _) = self { device.name() } else { DeviceName::Cpu }
    }

    pub fn device(&self) -> Result<Device, Error> {
        Ok(if let Self::Gpu(device, _) = self { device.clone() } else { Device::open(DeviceName::Cpu)? })
    }

    pub fn free_memory(&self) -> Result<u64, Error> {
        Ok(self.device()?.free_memory()?)
    }

    /// The least that any rank can count on, where those on one device share it equally.
    pub fn share_of_memory(&self, ranks: &Ranks) -> Result<u64, Error> {
        Ok(deuteron_support::memory::share(&self.device()?, ranks)?)
    }

    pub fn matvec(
        &self,
        spec: &BasisSpec,
        layout: &VectorLayout,
        precision: Precision,
    ) -> Result<Arc<MatvecPlan>, Error> {
        let Self::Gpu(_, arithmetic) = *self else {
            return MatvecPlan::new(spec, Orientation::Tall, layout, precision);
        };
        let mut matvec =
            MatvecPlan::new(spec, Orientation::for_gpus(layout.ranks.count()), layout, precision)?;
        if let Some(own) = Arc::get_mut(&mut matvec) {
            own.tuning.arithmetic = arithmetic;
        }
        Ok(matvec)
    }

    /// The bytes of tables and scratch for products.
    pub fn table_bytes(&self, matvec: &MatvecPlan) -> u128 {
        if let Self::Gpu(..) = self { Gpu::bytes(matvec) } else { Cpu::bytes(matvec) }
    }

    pub fn build(&self, matvec: &Arc<MatvecPlan>) -> Result<Arc<dyn Engine>, Error> {
        Ok(match self {
            Self::Cpu => Arc::new(Cpu::new(matvec, pulp::Arch::new())?),
            Self::Gpu(device, _) => Arc::new(Gpu::new(device, matvec)?),
            #[cfg(test)]
            Self::Reference => Arc::new(Reference::new(matvec)),
        })
    }

    /// The way between an M-scheme basis and these coupled ones of its shape, for work vectors of this precision.
    pub fn coupling(
        &self,
        basis: &Arc<Basis>,
        spins: &[Arc<CoupledBasis>],
        precision: Precision,
    ) -> Result<Coupling, Error> {
        let plan = Arc::new(CouplingPlan::new(basis, spins, precision)?);
        let steps: Box<dyn CouplingSteps> = match self.gpu() {
            Some(device) => Box::new(GpuCoupling::new(device, &plan)?),
            None => Box::new(CpuCoupling::new(&plan)),
        };
        Ok(Coupling { plan, steps })
    }

    pub fn preconditioner(
        &self,
        basis: &Arc<CoupledBasis>,
        centroids: &Arc<Centroids>,
        precision: Precision,
    ) -> Result<Box<dyn Preconditioner>, Error> {
        Ok(match self.gpu() {
            Some(device) => Box::new(GpuPreconditioner::new(device, basis, centroids, precision)?),
            None => Box::new(CpuPreconditioner::new(basis, centroids)),
        })
    }

    /// The tables of this plan.
    pub fn density(&self, plan: DensityPlan) -> Result<Density, Error> {
        let plan = Arc::new(plan);
        let sweep: Box<dyn DensitySweep> = match self.gpu() {
            Some(device) => Box::new(GpuDensity::new(device, &plan)?),
            None => Box::new(CpuDensity::new(&plan)?),
        };
        Ok(Density { plan, sweep })
    }

    /// Collective: the tables of these terms, between two bases of the same shape.
    pub fn one_body(
        &self,
        source: &Arc<Basis>,
        target: &Arc<Basis>,
        terms: &[Term],
    ) -> Result<OneBody, Error> {
        self.one_body_of(OneBodyPlan::new(source, target, terms, Numbers::Double)?)
    }

    pub fn one_body_of(&self, plan: OneBodyPlan) -> Result<OneBody, Error> {
        let plan = Arc::new(plan);
        let product: Box<dyn OneBodyProduct> = match self.gpu() {
            Some(device) => Box::new(GpuOneBody::new(device, &plan)?),
            None => Box::new(CpuOneBody::new(&plan)?),
        };
        Ok(OneBody { plan, product })
    }
}
