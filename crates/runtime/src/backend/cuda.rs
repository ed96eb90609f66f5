//! NVIDIA GPUs, through cudarc's bindings of the driver. Every function used exists in CUDA 12.0 and in 13.

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::time::Duration;

use cudarc::driver::sys::{
    self, CUdevice_attribute as Attribute, CUfunction_attribute as Property, CUresult,
};

use super::{Address, Backend, Direction, Function, Handle, MemoryKind};
use crate::{DeviceInfo, DeviceName, Error, Grid, Result, Target};

const OLDEST_DRIVER: i32 = 12_000;

/// Calls the driver, and names the function if it fails.
macro_rules! call {
    ($ordinal:expr, $function:ident($($argument:expr),*)) => {
        check($ordinal, stringify!($function), sys::$function($($argument),*))
    };
}

fn check(ordinal: u32, call: &'static str, status: CUresult) -> Result<()> {
    if status == CUresult::CUDA_SUCCESS {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver is loaded, since it returned `status`; it writes a static string or null.
    let message = unsafe {
        sys::cuGetErrorString(status, &mut text);
        if text.is_null() {
            "unknown error".into()
        } else {
            CStr::from_ptr(text).to_string_lossy().into_owned()
        }
    };
    Err(Error::Driver { device: DeviceName::Cuda(ordinal), call, code: status as i32, message })
}

/// Starts the driver, and returns the device and the driver's CUDA version.
fn find(ordinal: u32) -> Result<(sys::CUdevice, i32)> {
    let unavailable = |reason: String| Error::Unavailable { device: DeviceName::Cuda(ordinal), reason };
    let (mut version, mut count, mut device) = (0, 0, 0);
    // SAFETY: cudarc is called only once the library is known to be there; each call writes one integer.
    unsafe {
        if !sys::is_culib_present() {
            let reason = "libcuda was not found; install NVIDIA's driver, version 525 or later";
            return Err(unavailable(reason.to_owned()));
        }
        call!(ordinal, cuInit(0)).map_err(|error| {
            unavailable(format!("{error}; check that `nvidia-smi` shows a GPU, and CUDA_VISIBLE_DEVICES"))
        })?;
        call!(ordinal, cuDriverGetVersion(&mut version))?;
        if version < OLDEST_DRIVER {
            let runs = version / 1000;
            return Err(unavailable(format!("the driver runs CUDA {runs}; install version 525 or later")));
        }
        call!(ordinal, cuDeviceGetCount(&mut count))?;
        if ordinal >= count.cast_unsigned() {
            return Err(unavailable(format!("the driver shows {count} GPUs, numbered from 0")));
        }
        call!(ordinal, cuDeviceGet(&mut device, ordinal.cast_signed()))?;
    }
    Ok((device, version))
}

pub(super) fn describe(ordinal: u32) -> Result<DeviceInfo> {
    let (device, _) = find(ordinal)?;
    let attribute = |attribute| {
        let mut value = 0;
        // SAFETY: it writes one integer.
        unsafe { call!(ordinal, cuDeviceGetAttribute(&mut value, attribute, device)) }
            .map(|()| value as usize)
    };
    let (mut model, mut total_memory) = ([0u8; 256], 0);
    // SAFETY: the name is cut to the length given, which leaves a final NUL.
    unsafe {
        call!(ordinal, cuDeviceGetName(model.as_mut_ptr().cast(), 255, device))?;
        call!(ordinal, cuDeviceTotalMem_v2(&mut total_memory, device))?;
    }
    let major = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?;
    let minor = attribute(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?;
    Ok(DeviceInfo {
        name: DeviceName::Cuda(ordinal),
        model: CStr::from_bytes_until_nul(&model).unwrap_or_default().to_string_lossy().into_owned(),
        target: Target::Sm((10 * major + minor) as u32),
        total_memory: total_memory as u64,
        multiprocessors: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
        threads_per_multiprocessor: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR)?,
        shared_memory_per_block: attribute(Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
    })
}

/// Holds the device's primary context, which other CUDA libraries in the process share.
pub(super) struct Cuda {
    ordinal: u32,
    device: sys::CUdevice,
    context: Handle,
    driver_version: i32,
    shared_memory_per_block: usize,
}

/// Calls the driver in this device's context, on whichever thread this is.
macro_rules! in_context {
    ($cuda:expr, $($call:tt)+) => {
        $cuda.enter().and_then(|()| call!($cuda.ordinal, $($call)+))
    };
}

impl Cuda {
    pub fn open(ordinal: u32, info: &DeviceInfo) -> Result<Self> {
        let (device, driver_version) = find(ordinal)?;
        let mut context = null_mut();
        // SAFETY: it writes one handle, which `drop` releases.
        unsafe { call!(ordinal, cuDevicePrimaryCtxRetain(&mut context, device))? };
        let shared_memory_per_block = info.shared_memory_per_block;
        Ok(Self { ordinal, device, context: context as Handle, driver_version, shared_memory_per_block })
    }
}

impl Drop for Cuda {
    fn drop(&mut self) {
        // SAFETY: `open` retained it, and everything made in it held the device alive.
        unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.device) };
    }
}

// Releasing fails only in a context that an earlier, reported fault has already destroyed.
impl Backend for Cuda {
    fn newest_compiler(&self) -> Option<u32> {
        Some(self.driver_version.cast_unsigned() / 1000)
    }

    fn uuid(&self) -> Result<u128> {
        let mut uuid = sys::CUuuid { bytes: [0; 16] };
        // SAFETY: it writes one identifier. This version tells the partitions of a card apart.
        unsafe { call!(self.ordinal, cuDeviceGetUuid_v2(&mut uuid, self.device))? };
        Ok(bytemuck::cast(uuid.bytes))
    }

    fn enter(&self) -> Result<()> {
        // SAFETY: the context is retained for as long as `self` lives.
        unsafe { call!(self.ordinal, cuCtxSetCurrent(self.context as _)) }
    }

    fn finish_all(&self) -> Result<()> {
        // SAFETY: it takes no arguments.
        unsafe { in_context!(self, cuCtxSynchronize()) }
    }

    fn free_memory(&self) -> Result<u64> {
        let (mut free, mut total) = (0, 0);
        // SAFETY: it writes two sizes.
        unsafe { in_context!(self, cuMemGetInfo_v2(&mut free, &mut total))? };
        Ok(free as u64)
    }

    fn allocate(&self, bytes: usize, kind: MemoryKind) -> Result<Option<Address>> {
        let mut address = 0;
        // SAFETY: it writes one address.
        let outcome = unsafe {
            match kind {
                MemoryKind::Device => in_context!(self, cuMemAlloc_v2(&mut address, bytes)),
                MemoryKind::Pinned => in_context!(self, cuMemHostAlloc((&raw mut address).cast(), bytes, 0)),
            }
        };
        match outcome {
            Err(Error::Driver { code, .. }) if code == CUresult::CUDA_ERROR_OUT_OF_MEMORY as i32 => Ok(None),
            _ => outcome.map(|()| Some(address)),
        }
    }

    unsafe fn free(&self, address: Address, _: usize, kind: MemoryKind) {
        // SAFETY: the trait's contract.
        let _ = unsafe {
            in_context!(self, cuCtxSynchronize()).and_then(|()| match kind {
                MemoryKind::Device => in_context!(self, cuMemFree_v2(address)),
                MemoryKind::Pinned => in_context!(self, cuMemFreeHost(address as _)),
            })
        };
    }

    fn create_stream(&self) -> Result<Handle> {
        let (mut stream, flags) = (null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: it writes one handle.
        unsafe { in_context!(self, cuStreamCreate(&mut stream, flags))? };
        Ok(stream as Handle)
    }

    unsafe fn destroy_stream(&self, stream: Handle) {
        // SAFETY: the trait's contract.
        let _ = unsafe { in_context!(self, cuStreamDestroy_v2(stream as _)) };
    }

    unsafe fn synchronize(&self, stream: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { in_context!(self, cuStreamSynchronize(stream as _)) }
    }

    unsafe fn zero(&self, stream: Handle, to: Address, bytes: usize) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { in_context!(self, cuMemsetD8Async(to, 0, bytes, stream as _)) }
    }

    unsafe fn copy(
        &self,
        stream: Handle,
        direction: Direction,
        from: Address,
        to: Address,
        bytes: usize,
    ) -> Result<()> {
        let stream = stream as sys::CUstream;
        // SAFETY: the trait's contract.
        unsafe {
            match direction {
                Direction::Upload => in_context!(self, cuMemcpyHtoDAsync_v2(to, from as _, bytes, stream)),
                Direction::Download => in_context!(self, cuMemcpyDtoHAsync_v2(to as _, from, bytes, stream)),
                Direction::Within => in_context!(self, cuMemcpyDtoDAsync_v2(to, from, bytes, stream)),
            }
        }
    }

    unsafe fn record(&self, stream: Handle) -> Result<Handle> {
        let mut event = null_mut();
        // SAFETY: the trait's contract.
        unsafe {
            in_context!(self, cuEventCreate(&mut event, 0))?;
            call!(self.ordinal, cuEventRecord(event, stream as _))
                .inspect_err(|_| self.destroy_event(event as _))?;
        }
        Ok(event as Handle)
    }

    unsafe fn destroy_event(&self, event: Handle) {
        // SAFETY: the trait's contract.
        let _ = unsafe { in_context!(self, cuEventDestroy_v2(event as _)) };
    }

    unsafe fn wait(&self, stream: Handle, event: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { in_context!(self, cuStreamWaitEvent(stream as _, event as _, 0)) }
    }

    unsafe fn synchronize_event(&self, event: Handle) -> Result<()> {
        // SAFETY: the trait's contract.
        unsafe { in_context!(self, cuEventSynchronize(event as _)) }
    }

    unsafe fn elapsed(&self, start: Handle, end: Handle) -> Result<Duration> {
        let mut milliseconds = 0.0;
        // SAFETY: the trait's contract.
        unsafe { in_context!(self, cuEventElapsedTime(&mut milliseconds, start as _, end as _))? };
        Ok(super::from_milliseconds(milliseconds))
    }

    unsafe fn load(&self, image: &[u8]) -> Result<Handle> {
        let mut module = null_mut();
        // SAFETY: the trait's contract; the driver copies the image.
        unsafe { in_context!(self, cuModuleLoadData(&mut module, image.as_ptr().cast()))? };
        Ok(module as Handle)
    }

    unsafe fn unload(&self, module: Handle) {
        // SAFETY: the trait's contract.
        let _ = unsafe {
            in_context!(self, cuCtxSynchronize())
                .and_then(|()| in_context!(self, cuModuleUnload(module as _)))
        };
    }

    unsafe fn function(&self, module: Handle, symbol: &str) -> Result<Function> {
        let (mut function, symbol) = (null_mut(), CString::new(symbol).unwrap_or_default());
        // SAFETY: the trait's contract; each query writes one handle or integer.
        unsafe {
            in_context!(self, cuModuleGetFunction(&mut function, module as _, symbol.as_ptr()))?;
            let property = |property| {
                let mut value = 0;
                in_context!(self, cuFuncGetAttribute(&mut value, property, function)).map(|()| value as usize)
            };
            let max_threads = property(Property::CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?;
            let static_bytes = property(Property::CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)?;
            // A launch gets more than 48 KiB only if the function has opted in.
            let max_shared_bytes = self.shared_memory_per_block.saturating_sub(static_bytes);
            let limit = Property::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
            in_context!(self, cuFuncSetAttribute(function, limit, max_shared_bytes as i32))?;
            Ok(Function { handle: function as Handle, max_threads, max_shared_bytes })
        }
    }

    unsafe fn variable(&self, module: Handle, symbol: &str) -> Result<Address> {
        let (mut address, mut bytes, symbol) = (0, 0, CString::new(symbol).unwrap_or_default());
        // SAFETY: the trait's contract.
        unsafe {
            in_context!(self, cuModuleGetGlobal_v2(&mut address, &mut bytes, module as _, symbol.as_ptr()))?
        };
        Ok(address)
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
        // SAFETY: the trait's contract; the driver only reads the arguments, and copies them before returning.
        unsafe {
            call!(
                self.ordinal,
                cuLaunchKernel(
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
