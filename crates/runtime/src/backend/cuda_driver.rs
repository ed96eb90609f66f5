//! Starting CUDA's driver, describing its GPUs, and reading its errors.

use std::ffi::{CStr, c_char};
use std::ptr::null;

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use super::cuda_status::status;
use crate::{DeviceInfo, DeviceName, Error, Result, Target};

const OLDEST_DRIVER: i32 = 12_000;

/// Calls the driver, and names the function if it fails.
macro_rules! call {
    ($ordinal:expr, $function:ident($($argument:expr),*)) => {
        check($ordinal, stringify!($function), status!($function($($argument),*)))
    };
}
pub(super) use call;

pub(super) fn check(ordinal: u32, call: &'static str, status: i32) -> Result<()> {
    const NOT_INITIALIZED: i32 = CUresult::CUDA_ERROR_NOT_INITIALIZED as i32;
    const STUB_LIBRARY: i32 = CUresult::CUDA_ERROR_STUB_LIBRARY as i32;
    if status == CUresult::CUDA_SUCCESS as i32 {
        return Ok(());
    }
    let mut text = null();
    // SAFETY: the driver is loaded, since it returned `status`. This is the function's type in `cuda.h`, and it
    // writes a static string or null.
    let message = unsafe {
        type Describe = unsafe extern "C" fn(i32, *mut *const c_char) -> i32;
        if let Ok(describe) = sys::culib().get::<Describe>(b"cuGetErrorString") {
            describe(status, &mut text);
        }
        if text.is_null() {
            "unknown error".to_owned()
        } else {
            CStr::from_ptr(text).to_string_lossy().into_owned()
        }
    };
    let remedy = match status {
        NOT_INITIALIZED => {
            "; a process cannot use CUDA if it was forked from one that had, so start it with `spawn`"
        }
        STUB_LIBRARY => "; take the toolkit's `stubs` folder out of LD_LIBRARY_PATH",
        _ => "",
    };
    Err(Error::Driver { device: DeviceName::Cuda(ordinal), call, code: status, message: message + remedy })
}

/// Starts the driver, and returns the device and the driver's CUDA version.
pub(super) fn find(ordinal: u32) -> Result<(sys::CUdevice, i32)> {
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
        f64_slowdown: attribute(Attribute::CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO)?,
    })
}
