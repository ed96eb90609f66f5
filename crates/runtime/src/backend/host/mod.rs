//! The host as a device. Each operation runs to its end before the call returns, so streams need no state.

mod block;
mod bulk;
mod launch;
pub(crate) mod main_memory;
mod stack;

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::io::Write;
use std::time::{Duration, Instant};

use libloading::Library;
use sysinfo::{CpuRefreshKind, System};

use self::main_memory::{ask_for_huge_pages, free_main_memory};
use super::{Address, Backend, Direction, Entered, Function, Handle, MemoryKind};
use crate::{DeviceInfo, DeviceName, Error, Grid, Result, Target};

const ALIGNMENT: usize = 256;
/// An H100's, so that whatever runs there also runs here.
pub(crate) const SHARED_MEMORY_PER_BLOCK: usize = 227 << 10;

pub(super) fn describe(name: DeviceName) -> DeviceInfo {
    let mut system = System::new();
    system.refresh_cpu_list(CpuRefreshKind::nothing());
    DeviceInfo {
        name,
        model: system.cpus().first().map_or(std::env::consts::ARCH, |cpu| cpu.brand().trim()).to_owned(),
        target: match name {
            DeviceName::Emulated => Target::Emulated,
            DeviceName::Emulated64 => Target::Emulated64,
            _ => Target::Cpu,
        },
        total_memory: main_memory::total_and_free().0,
        multiprocessors: rayon::current_num_threads(),
        threads_per_multiprocessor: block::MAX_THREADS,
        shared_memory_per_block: SHARED_MEMORY_PER_BLOCK,
        f64_slowdown: 2,
    }
}

pub(super) struct Host {
    name: DeviceName,
    wave_lanes: usize,
    opened: Instant,
}

impl Host {
    pub fn new(info: &DeviceInfo) -> Self {
        Self { name: info.name, wave_lanes: info.target.wave_lanes(), opened: Instant::now() }
    }

    fn loader_error(&self, call: &'static str, error: &libloading::Error) -> Error {
        let message = std::error::Error::source(error).unwrap_or(error).to_string();
        let message =
            message + if call == "dlopen" { "; TMPDIR must name a folder that allows execution" } else { "" };
        Error::Driver { device: self.name, call, code: -1, message }
    }
}

impl Backend for Host {
    fn enter(&self) -> Result<Entered> {
        Ok(Entered(None))
    }

    fn finish_all(&self) -> Result<()> {
        Ok(())
    }

    fn free_memory(&self) -> Result<u64> {
        Ok(free_main_memory())
    }

    fn allocate(&self, bytes: usize, _: MemoryKind) -> Result<Address> {
        // SAFETY: the layout is not empty.
        let start = Layout::from_size_align(bytes, ALIGNMENT).map(|layout| unsafe { alloc::alloc(layout) });
        let start =
            start.ok().filter(|start| !start.is_null()).ok_or_else(|| Error::out_of_main_memory(bytes))?;
        ask_for_huge_pages(start as usize, bytes);
        // SAFETY: the block is fresh, and this long.
        unsafe { bulk::fill(start as Address, if self.name == DeviceName::Cpu { 0 } else { 0xFF }, bytes) };
        Ok(start as Address)
    }

    unsafe fn free(&self, address: Address, bytes: usize, _: MemoryKind) {
        // SAFETY: `allocate` made it with this layout.
        unsafe { alloc::dealloc(address as *mut u8, Layout::from_size_align_unchecked(bytes, ALIGNMENT)) };
    }

    fn create_stream(&self) -> Result<Handle> {
        Ok(0)
    }

    unsafe fn destroy_stream(&self, _: Handle) {}

    unsafe fn synchronize(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn zero(&self, _: Handle, to: Address, bytes: usize) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { bulk::fill(to, 0, bytes) };
        Ok(())
    }

    unsafe fn copy(&self, _: Handle, _: Direction, from: Address, to: Address, bytes: usize) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { bulk::copy(from, to, bytes) };
        Ok(())
    }

    // An event is the time, in nanoseconds since the device was opened.
    unsafe fn record(&self, _: Handle) -> Result<Handle> {
        Ok(self.opened.elapsed().as_nanos() as Handle)
    }

    unsafe fn destroy_event(&self, _: Handle) {}

    unsafe fn wait(&self, _: Handle, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn synchronize_event(&self, _: Handle) -> Result<()> {
        Ok(())
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        Ok(Duration::from_nanos(end.saturating_sub(start) as u64))
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Handle> {
        // A file of its own gives each module its own variables.
        let file = tempfile::Builder::new().prefix("deuteron-").rand_bytes(16).tempfile();
        let file = file.and_then(|mut file| file.write_all(image).map(|()| file));
        let file = file.map_err(Error::in_temporary_folder)?;
        // SAFETY: the trait's contract.
        let library =
            unsafe { Library::new(file.path()) }.map_err(|error| self.loader_error("dlopen", &error))?;
        Ok(Box::into_raw(Box::new(library)) as Handle)
    }

    unsafe fn unload(&self, module: Handle) {
        // SAFETY: `load` boxed it.
        drop(unsafe { Box::from_raw(module as *mut Library) });
    }

    unsafe fn function(&self, module: Handle, symbol: &str) -> Result<Function> {
        // SAFETY: the trait's contract.
        let handle = unsafe { self.variable(module, symbol)? } as Handle;
        Ok(Function { handle, max_threads: block::MAX_THREADS, max_shared_bytes: SHARED_MEMORY_PER_BLOCK })
    }

    unsafe fn variable(&self, module: Handle, symbol: &str) -> Result<Address> {
        // SAFETY: `load` boxed the library, and any symbol can be taken as an address.
        let found = unsafe { (*(module as *const Library)).get::<*mut c_void>(symbol.as_bytes()) };
        Ok(*found.map_err(|error| self.loader_error("dlsym", &error))? as Address)
    }

    unsafe fn launch(
        &self,
        _: Handle,
        function: Handle,
        grid: &Grid,
        arguments: &[*const c_void],
    ) -> Result<()> {
        // SAFETY: the trait's contract; every function is a generated entry point.
        unsafe {
            let entry = std::mem::transmute::<Handle, block::Entry>(function);
            launch::run(block::Job {
                entry,
                grid: *grid,
                arguments: arguments.as_ptr(),
                lanes: self.wave_lanes,
            })
        }
    }
}
