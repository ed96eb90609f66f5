//! The choice of where a problem runs, and the one place that builds an engine for it.

use crate::basis::{Fock, Form, Layout};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
#[cfg(test)]
use crate::reference::Reference;
use crate::{Error, cpu::Cpu, gpu::Gpu};
use deuteron_krylov::{DeviceVectors, Precision};
use deuteron_runtime::{Device, DeviceName, Ranks};
use std::sync::Arc;

/// Below this many basis states times wanted states, a CPU is done before a GPU has started.
const LEAST_WORK_FOR_GPU: u128 = 500_000;

/// How H·v is computed.
#[derive(Clone, Debug)]
pub(crate) enum Backend {
    /// Threads and SIMD, in Rust. It needs no compiler at run time.
    Cpu,
    /// The GPU kernels, compiled for the model space, on a GPU or in emulation.
    Gpu(Device),
    /// The plain definition, on one thread. It is a thousand times slower, and checks the others.
    #[cfg(test)]
    Reference,
}

impl From<&Device> for Backend {
    fn from(device: &Device) -> Self {
        if device.name() == DeviceName::Cpu { Self::Cpu } else { Self::Gpu(device.clone()) }
    }
}

/// Work that can be done on any engine.
pub(crate) trait Job {
    type Output;

    fn run(self, engine: &impl Engine) -> Result<Self::Output, Error>;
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

    pub fn device_name(&self) -> DeviceName {
        if let Self::Gpu(device) = self { device.name() } else { DeviceName::Cpu }
    }

    pub fn device(&self) -> Result<Device, Error> {
        Ok(if let Self::Gpu(device) = self { device.clone() } else { Device::open(DeviceName::Cpu)? })
    }

    pub fn free_memory(&self) -> Result<u64, Error> {
        Ok(self.device()?.free_memory()?)
    }

    /// The least that any rank can count on, where those on one device share it equally.
    pub fn share_of_memory(&self, ranks: &Ranks) -> Result<u64, Error> {
        Ok(deuteron_support::memory::share(&self.device()?, ranks)?)
    }

    pub fn blueprint(&self, fock: &Fock, form: &Form, precision: Precision) -> Result<Arc<Blueprint>, Error> {
        let layout =
            if let Self::Gpu(_) = self { Layout::for_gpus(form.ranks.count()) } else { Layout::Tall };
        Blueprint::new(fock, layout, form, precision)
    }

    /// The bytes of tables and scratch for products.
    pub fn table_bytes(&self, blueprint: &Blueprint) -> u128 {
        if let Self::Gpu(_) = self { Gpu::bytes(blueprint) } else { Cpu::bytes(blueprint) }
    }

    /// The bytes of scratch for the algebra on so many vectors. On the host, the dense eigenproblem in
    /// half of them takes about eight matrices.
    pub fn algebra_bytes(&self, dimension: usize, vectors: u64) -> u64 {
        let vectors = vectors.min(1 << 28);
        if let Self::Gpu(_) = self {
            DeviceVectors::overhead(dimension, vectors as usize) as u64
        } else {
            16 * vectors * vectors
        }
    }

    pub fn build(&self, blueprint: &Arc<Blueprint>, hamiltonian: &Elements) -> Result<AnyEngine, Error> {
        Ok(match self {
            Self::Cpu => AnyEngine::Cpu(Box::new(Cpu::new(blueprint, hamiltonian, pulp::Arch::new())?)),
            Self::Gpu(device) => AnyEngine::Gpu(Box::new(Gpu::new(device, blueprint, hamiltonian)?)),
            #[cfg(test)]
            Self::Reference => AnyEngine::Reference(Box::new(Reference::new(blueprint, hamiltonian))),
        })
    }
}

/// The engine of any back end.
pub(crate) enum AnyEngine {
    Cpu(Box<Cpu>),
    Gpu(Box<Gpu>),
    #[cfg(test)]
    Reference(Box<Reference>),
}

impl AnyEngine {
    pub fn run<J: Job>(&self, job: J) -> Result<J::Output, Error> {
        match self {
            Self::Cpu(engine) => job.run(&**engine),
            Self::Gpu(engine) => job.run(&**engine),
            #[cfg(test)]
            Self::Reference(engine) => job.run(&**engine),
        }
    }

    pub fn retune(&mut self, hamiltonian: &Elements) -> Result<(), Error> {
        match self {
            Self::Cpu(engine) => engine.retune(hamiltonian),
            Self::Gpu(engine) => engine.retune(hamiltonian),
            #[cfg(test)]
            Self::Reference(engine) => engine.retune(hamiltonian),
        }
    }
}
