//! Finding and opening devices.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use bytemuck::Pod;
use parking_lot::{Mutex, MutexGuard};

use crate::backend::{self, Backend};
use crate::compiler::Compiler;
use crate::timeline::Timeline;
use crate::{Buffer, DeviceName, Error, Module, Pack, PackLayout, Program, Result, Stream, Target};

/// What a device is, and its limits.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceInfo {
    /// The name that opens it.
    pub name: DeviceName,
    /// The maker's name for it.
    pub model: String,
    /// What its kernels are compiled for.
    pub target: Target,
    /// Its memory, in bytes.
    pub total_memory: u64,
    /// Multiprocessors of a GPU, or threads of the host's pool.
    pub multiprocessors: usize,
    /// Threads that one multiprocessor holds at a time.
    pub threads_per_multiprocessor: usize,
    /// The most shared memory that a block can have, static and dynamic together, in bytes.
    pub shared_memory_per_block: usize,
}

/// Lists every device that is present, GPUs first, and an [`Error::Unavailable`] for each back end that has
/// none. It creates no context and runs no compiler.
pub fn devices() -> Vec<Result<DeviceInfo>> {
    backend::survey()
}

/// An open device. Clones are cheap and share it; buffers, streams and modules work only with the
/// device that made them, or a clone of it.
#[derive(Clone)]
pub struct Device(Arc<Opened>);

struct Opened {
    info: DeviceInfo,
    backend: Box<dyn Backend>,
    timeline: Mutex<Timeline>,
    reserved_local_bytes: AtomicUsize,
}

impl Device {
    /// Opens the named device. One that is absent gives [`Error::Unavailable`], never another device.
    pub fn open(name: DeviceName) -> Result<Self> {
        let (info, backend) = backend::open(name)?;
        let (timeline, reserved_local_bytes) = Default::default();
        Ok(Self(Arc::new(Opened { info, backend, timeline, reserved_local_bytes })))
    }

    /// Opens the first GPU that has a driver and a compiler and is not taken, or else the CPU.
    pub fn best() -> Result<Self> {
        let mut gpus = backend::gpus()
            .filter_map(|kind| kind.iter().flatten().find_map(|gpu| Self::open(gpu.name).ok()));
        gpus.find(|gpu| gpu.compiler().is_ok()).map_or_else(|| Self::open(DeviceName::Cpu), Ok)
    }

    /// The name that opened it.
    pub fn name(&self) -> DeviceName {
        self.0.info.name
    }

    /// Its model, memory and limits.
    pub fn info(&self) -> &DeviceInfo {
        &self.0.info
    }

    /// The bytes that are free now. On the host, the limits of a container, a scheduler's job and `ulimit` count.
    pub fn free_memory(&self) -> Result<u64> {
        self.backend().free_memory()
    }

    /// The name and version of the compiler for this device, or [`Error::NoCompiler`].
    pub fn compiler(&self) -> Result<String> {
        Ok(self.find_compiler()?.version().to_owned())
    }

    /// Waits for all work on the device, that of other libraries in this process too.
    pub fn synchronize(&self) -> Result<()> {
        self.backend().finish_all()
    }

    /// Makes a new stream.
    pub fn stream(&self) -> Result<Stream> {
        Stream::new(self)
    }

    /// Allocates `len` elements with unspecified values. In emulation every bit is set, which is a NaN.
    pub fn allocate<T: Pod>(&self, len: usize) -> Result<Buffer<T>> {
        Buffer::allocate(self, len)
    }

    /// Allocates a pack with this layout, zeroed on the host and on the device.
    pub fn pack(&self, layout: &PackLayout) -> Result<Pack> {
        Pack::allocate(self, layout)
    }

    /// Compiles `program` for this device, or takes it from the cache, and loads it.
    pub fn load(&self, program: &Program) -> Result<Module> {
        Module::load(self, program).map_err(|error| self.explain(error))
    }

    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.0.backend
    }

    /// Held while work is queued. The host runs work as it is queued, so there it also excludes other threads.
    pub(crate) fn timeline(&self) -> MutexGuard<'_, Timeline> {
        self.0.timeline.lock()
    }

    /// The most local memory for each thread that a launch has had so far. The driver keeps it reserved.
    pub(crate) fn reserved_local_bytes(&self) -> &AtomicUsize {
        &self.0.reserved_local_bytes
    }

    pub(crate) fn find_compiler(&self) -> Result<Compiler> {
        Compiler::find(self.info().target, self.backend().newest_compiler())
    }

    pub(crate) fn check_owns(&self, owner: &Device) -> Result<()> {
        if Arc::ptr_eq(&self.0, &owner.0) {
            Ok(())
        } else {
            Err(Error::WrongDevice { owner: owner.name(), user: self.name() })
        }
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Device({})", self.name())
    }
}
