//! AMD GPUs, through HIP. The calls are checked against HIP's headers, but have never run on an AMD GPU.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_int, c_void};
use std::ptr::null_mut;
use std::time::Duration;

use bytemuck::Zeroable;
use parking_lot::Mutex;

use super::hip_api::{self, Api, Opaque, Properties};
use super::{Address, Backend, Direction, Entered, Function, Handle, MemoryKind};
use crate::{DeviceInfo, DeviceName, Error, Grid, Result};

pub(super) struct Hip {
    api: &'static Api,
    ordinal: u32,
    shared_memory_per_block: usize,
    images: Mutex<HashMap<Handle, Box<[u8]>>>,
}

/// Calls HIP, and names the function if it fails.
macro_rules! call {
    ($hip:expr, $function:ident($($argument:expr),*)) => {
        $hip.check(stringify!($function), ($hip.api.$function)($($argument),*))
    };
}

/// Calls HIP with this device selected, on whichever thread this is.
macro_rules! on_device {
    ($hip:expr, $($call:tt)+) => {
        $hip.enter().and_then(|_entered| call!($hip, $($call)+))
    };
}

fn text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().into_owned()
}

impl Hip {
    pub fn open(ordinal: u32) -> Result<(DeviceInfo, Self)> {
        let name = DeviceName::Hip(ordinal);
        let unavailable = |reason| Error::Unavailable { device: name, reason };
        let api = hip_api::api().map_err(unavailable)?;
        let hip = Self { api, ordinal, shared_memory_per_block: 0, images: Mutex::default() };
        let (mut count, mut properties) = (0, Properties::zeroed());
        // SAFETY: each call writes one value of the type given.
        unsafe {
            call!(hip, hipGetDeviceCount(&mut count)).map_err(|error| {
                unavailable(format!(
                    "{error}; check that `rocminfo` shows a GPU, and that you may open /dev/kfd"
                ))
            })?;
            if ordinal >= count.cast_unsigned() {
                return Err(unavailable(format!("HIP shows {count} GPUs, numbered from 0")));
            }
            call!(hip, hipGetDevicePropertiesR0600(&mut properties, ordinal.cast_signed()))?;
        }
        // Features follow the architecture, as in `gfx90a:xnack-`. Code compiled without them suits any setting.
        let architecture = text(&properties.gcnArchName);
        let target = architecture.split(':').next().unwrap_or_default().parse()?;
        let info = DeviceInfo {
            name,
            model: text(&properties.name),
            target,
            total_memory: properties.totalGlobalMem,
            multiprocessors: properties.multiProcessorCount as usize,
            threads_per_multiprocessor: properties.maxThreadsPerMultiProcessor as usize,
            shared_memory_per_block: properties.sharedMemPerBlock as usize,
            // HIP reports this only for NVIDIA's cards. These are the Instinct cards, and then Radeons before RDNA 3.
            f64_slowdown: match target {
                crate::Target::Gfx(0x906 | 0x908 | 0x90a | 0x940..=0x950) => 2,
                crate::Target::Gfx(..0x1100) => 16,
                _ => 32,
            },
        };
        let hip = Self { shared_memory_per_block: info.shared_memory_per_block, ..hip };
        Ok((info, hip))
    }

    fn check(&self, call: &'static str, code: c_int) -> Result<()> {
        if code == hip_api::SUCCESS {
            return Ok(());
        }
        // SAFETY: it returns a static string for any code.
        let message =
            unsafe { CStr::from_ptr((self.api.hipGetErrorString)(code)) }.to_string_lossy().into_owned();
        Err(Error::Driver { device: DeviceName::Hip(self.ordinal), call, code, message })
    }
}

/// Takes the handle or address that a call writes.
fn created(call: impl FnOnce(&mut Opaque) -> Result<()>) -> Result<Handle> {
    let mut handle = null_mut();
    call(&mut handle).map(|()| handle as Handle)
}

// Releasing fails only on a device that an earlier, reported fault has already stopped.
impl Backend for Hip {
    fn uuid(&self) -> Result<u128> {
        let mut properties = Properties::zeroed();
        // SAFETY: it writes one value of the type given.
        unsafe { call!(self, hipGetDevicePropertiesR0600(&mut properties, self.ordinal.cast_signed()))? };
        Ok(u128::from_ne_bytes(properties.uuid))
    }

    fn enter(&self) -> Result<Entered> {
        let mut previous = 0;
        // SAFETY: one writes a number, and the other takes one.
        unsafe {
            call!(self, hipGetDevice(&mut previous))?;
            call!(self, hipSetDevice(self.ordinal.cast_signed()))?;
        }
        let restore: fn(Handle) = |previous| {
            // SAFETY: it takes a number.
            _ = hip_api::api().map(|api| unsafe { (api.hipSetDevice)(previous as c_int) });
        };
        Ok(Entered((previous != self.ordinal.cast_signed()).then_some((restore, previous as Handle))))
    }

    fn finish_all(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { on_device!(self, hipDeviceSynchronize()) }
    }

    fn free_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        unsafe { on_device!(self, hipMemGetInfo(&mut free, &mut total)) }.map(|()| free as u64)
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Address> {
        // SAFETY: it writes one address.
        let outcome = created(|address| unsafe {
            match kind {
                MemoryKind::Device => on_device!(self, hipMalloc(address, bytes)),
                MemoryKind::Pinned => on_device!(self, hipHostMalloc(address, bytes, 0)),
            }
        });
        Ok(outcome? as Address)
    }

    unsafe fn free(&self, address: Address, _: usize, kind: MemoryKind) {
        // SAFETY: the trait's contract.
        let _ = unsafe {
            on_device!(self, hipDeviceSynchronize()).and_then(|()| match kind {
                MemoryKind::Device => on_device!(self, hipFree(address as _)),
                MemoryKind::Pinned => on_device!(self, hipHostFree(address as _)),
            })
        };
    }

    fn create_stream(&self) -> Result<Handle> {
        // SAFETY: it writes one handle.
        created(|stream| unsafe { on_device!(self, hipStreamCreateWithFlags(stream, hip_api::NON_BLOCKING)) })
    }

    unsafe fn destroy_stream(&self, stream: Handle) {
        // SAFETY: the trait's contract.
        let _ = unsafe { on_device!(self, hipStreamDestroy(stream as _)) };
    }

    unsafe fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { on_device!(self, hipStreamSynchronize(stream as _)) }
    }

    unsafe fn zero(&self, stream: Handle, to: Address, bytes: usize) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { on_device!(self, hipMemsetD8Async(to as _, 0, bytes, stream as _)) }
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        direction: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()> {
        let (from, to, stream) = (from as Opaque, to as Opaque, stream as Opaque);
        // SAFETY: the trait's contract.
        unsafe {
            match direction {
                Direction::Upload => on_device!(self, hipMemcpyHtoDAsync(to, from, bytes, stream)),
                Direction::Download => on_device!(self, hipMemcpyDtoHAsync(to, from, bytes, stream)),
                Direction::Within => on_device!(self, hipMemcpyDtoDAsync(to, from, bytes, stream)),
            }
        }
    }

    unsafe fn record(&self, stream: Handle) -> Result<Handle> {
        // SAFETY: the trait's contract.
        unsafe {
            let event = created(|event| on_device!(self, hipEventCreate(event)))?;
            on_device!(self, hipEventRecord(event as _, stream as _))
                .inspect_err(|_| self.destroy_event(event))?;
            Ok(event)
        }
    }

    unsafe fn destroy_event(&self, event: Handle) {
        // SAFETY: the trait's contract.
        let _ = unsafe { on_device!(self, hipEventDestroy(event as _)) };
    }

    unsafe fn wait(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { on_device!(self, hipStreamWaitEvent(stream as _, event as _, 0)) }
    }

    unsafe fn synchronize_event(&self, event: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { on_device!(self, hipEventSynchronize(event as _)) }
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the trait's contract.
        unsafe { on_device!(self, hipEventElapsedTime(&mut milliseconds, start as _, end as _))? };
        Ok(super::from_milliseconds(milliseconds))
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Handle> {
        // HIP may read the image again when a function is first used, so the module owns a copy.
        let image = Box::<[u8]>::from(image);
        // SAFETY: the trait's contract.
        let handle =
            created(|module| unsafe { on_device!(self, hipModuleLoadData(module, image.as_ptr() as _)) })?;
        self.images.lock().insert(handle, image);
        Ok(handle)
    }

    unsafe fn unload(&self, module: Handle) {
        let _image = self.images.lock().remove(&module);
        // SAFETY: the trait's contract.
        let _ = unsafe {
            on_device!(self, hipDeviceSynchronize())
                .and_then(|()| on_device!(self, hipModuleUnload(module as _)))
        };
    }

    unsafe fn function(&self, module: Handle, symbol: &str) -> Result<Function> {
        let symbol = CString::new(symbol).unwrap_or_default();
        let (mut threads, mut static_bytes) = (0, 0);
        // SAFETY: the trait's contract; each query writes one handle or integer.
        unsafe {
            let handle =
                created(|found| on_device!(self, hipModuleGetFunction(found, module as _, symbol.as_ptr())))?;
            on_device!(self, hipFuncGetAttribute(&mut threads, hip_api::MAX_THREADS, handle as _))?;
            on_device!(
                self,
                hipFuncGetAttribute(&mut static_bytes, hip_api::STATIC_SHARED_BYTES, handle as _)
            )?;
            let max_shared_bytes = self.shared_memory_per_block.saturating_sub(static_bytes as usize);
            Ok(Function { handle, max_threads: threads as usize, max_shared_bytes })
        }
    }

    unsafe fn variable(&self, module: Handle, symbol: &str) -> Result<Address> {
        let (mut bytes, symbol) = (0, CString::new(symbol).unwrap_or_default());
        // SAFETY: the trait's contract.
        let address = created(|found| unsafe {
            on_device!(self, hipModuleGetGlobal(found, &mut bytes, module as _, symbol.as_ptr()))
        });
        Ok(address? as Address)
    }

    unsafe fn launch(
        &self,
        stream: Handle,
        function: Handle,
        grid: &Grid,
        arguments: &[*const c_void],
    ) -> Result<()> {
        let [x, y, z, tx, ty, tz, shared] = grid.driver_sizes();
        let arguments = arguments.as_ptr().cast_mut().cast();
        // SAFETY: the trait's contract; HIP only reads the arguments, and copies them before returning.
        unsafe {
            call!(
                self,
                hipModuleLaunchKernel(
                    function as _,
                    x,
                    y,
                    z,
                    tx,
                    ty,
                    tz,
                    shared,
                    stream as _,
                    arguments,
                    null_mut()
                )
            )
        }
    }
}
