//! The part of HIP's C interface that the back end uses. A test checks all of it against HIP's headers.
#![allow(non_snake_case)]

use std::ffi::{c_char, c_int, c_uint, c_void};
use std::sync::OnceLock;

use crate::compiler::{library::open_for_good, locate};

pub(super) type Opaque = *mut c_void;

macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal => $in_c:literal;)+) => {
        $(pub(super) const $name: $type = $value;)+
        #[cfg(test)]
        const CONSTANTS: &[(&str, u64)] = &[$(($in_c, $value)),+];
    };
}

constants! {
    SUCCESS: c_int = 0 => "hipSuccess";
    NON_BLOCKING: c_uint = 1 => "hipStreamNonBlocking";
    MAX_THREADS: c_int = 0 => "HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK";
    STATIC_SHARED_BYTES: c_int = 1 => "HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES";
}

/// The fields of `hipDeviceProp_tR0600` that are read, at their offsets.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Properties {
    pub name: [u8; 256],
    pub uuid: [u8; 16],
    gap_to_288: [u8; 16],
    pub totalGlobalMem: u64,
    pub sharedMemPerBlock: u64,
    gap_to_388: [u8; 84],
    pub multiProcessorCount: c_int,
    gap_to_624: [u8; 232],
    pub maxThreadsPerMultiProcessor: c_int,
    gap_to_1160: [u8; 532],
    pub gcnArchName: [u8; 256],
    gap_to_1472: [u8; 56],
}

macro_rules! functions {
    ($($name:ident($($parameter:ty),*) -> $result:ty;)+) => {
        pub(super) struct Api {
            $(pub $name: unsafe extern "C" fn($($parameter),*) -> $result),+
        }

        impl Api {
            fn load(library: &'static libloading::Library) -> Result<Self, String> {
                Ok(Self {$(
                    // SAFETY: the field's type is the function's in `hip_runtime_api.h`.
                    $name: *unsafe { library.get(stringify!($name).as_bytes()) }
                        .map_err(|_| format!("libamdhip64 has no {}", stringify!($name)))?
                ),+})
            }
        }

        #[cfg(test)]
        fn signatures() -> Vec<(&'static str, Vec<String>)> {
            use tests::InC;
            vec![$((stringify!($name), vec![<$result>::in_c(), $(<$parameter>::in_c()),*])),+]
        }
    };
}

functions! {
    hipGetErrorString(c_int) -> *const c_char;
    hipGetDeviceCount(*mut c_int) -> c_int;
    hipGetDevicePropertiesR0600(*mut Properties, c_int) -> c_int;
    hipGetDevice(*mut c_int) -> c_int;
    hipSetDevice(c_int) -> c_int;
    hipDeviceSynchronize() -> c_int;
    hipMemGetInfo(*mut usize, *mut usize) -> c_int;
    hipMalloc(*mut Opaque, usize) -> c_int;
    hipHostMalloc(*mut Opaque, usize, c_uint) -> c_int;
    hipFree(Opaque) -> c_int;
    hipHostFree(Opaque) -> c_int;
    hipStreamCreateWithFlags(*mut Opaque, c_uint) -> c_int;
    hipStreamDestroy(Opaque) -> c_int;
    hipStreamSynchronize(Opaque) -> c_int;
    hipStreamWaitEvent(Opaque, Opaque, c_uint) -> c_int;
    hipMemsetD8Async(Opaque, u8, usize, Opaque) -> c_int;
    hipMemcpyHtoDAsync(Opaque, Opaque, usize, Opaque) -> c_int;
    hipMemcpyDtoHAsync(Opaque, Opaque, usize, Opaque) -> c_int;
    hipMemcpyDtoDAsync(Opaque, Opaque, usize, Opaque) -> c_int;
    hipEventCreate(*mut Opaque) -> c_int;
    hipEventRecord(Opaque, Opaque) -> c_int;
    hipEventDestroy(Opaque) -> c_int;
    hipEventSynchronize(Opaque) -> c_int;
    hipEventElapsedTime(*mut f32, Opaque, Opaque) -> c_int;
    hipModuleLoadData(*mut Opaque, Opaque) -> c_int;
    hipModuleUnload(Opaque) -> c_int;
    hipModuleGetFunction(*mut Opaque, Opaque, *const c_char) -> c_int;
    hipModuleGetGlobal(*mut Opaque, *mut usize, Opaque, *const c_char) -> c_int;
    hipFuncGetAttribute(*mut c_int, c_int, Opaque) -> c_int;
    hipModuleLaunchKernel(
        Opaque, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, c_uint, Opaque, *mut Opaque, *mut Opaque
    ) -> c_int;
}

/// The library, loaded once, or what to install.
pub(super) fn api() -> Result<&'static Api, String> {
    static API: OnceLock<Result<Api, String>> = OnceLock::new();
    let load = || {
        let library = locate::rocm("DEUTERON_HIP", "libamdhip64").find_map(|path| open_for_good(&path).ok());
        (library.ok_or_else(|| "libamdhip64 was not found".to_owned()).and_then(Api::load)).map_err(|cause| {
            format!("{cause}; install ROCm 6 or later, and set ROCM_PATH unless it is /opt/rocm")
        })
    };
    API.get_or_init(load).as_ref().map_err(Clone::clone)
}

#[cfg(test)]
mod tests {
    use std::mem::offset_of;
    use std::process::Command;

    use super::*;
    use crate::compiler::cxx;

    /// Reduces a C type as `InC` reduces a Rust type: handles to `void`, enums to integers, and no signs.
    const REDUCE: &str = r#"
        #define __HIP_PLATFORM_AMD__
        #define __HIP_DISABLE_CPP_FUNCTIONS__
        #include <hip/hip_runtime_api.h>
        #include <type_traits>
        template <int BYTES> struct Integer;
        template <class... Types> struct List;
        template <class T, bool = std::is_integral_v<T> || std::is_enum_v<T>> struct Reduce { using Type = void; };
        template <class T> using Reduced = typename Reduce<std::remove_const_t<T>>::Type;
        template <class T> struct Reduce<T, true> { using Type = Integer<sizeof(T)>; };
        template <class T> struct Reduce<T*, false> { using Type = Reduced<T>*; };
        template <> struct Reduce<float> { using Type = float; };
        template <> struct Reduce<hipDeviceProp_tR0600> { using Type = hipDeviceProp_tR0600; };
        template <class R, class... P> List<Reduced<R>, Reduced<P>...>* reduce(R (*)(P...));
    "#;

    pub trait InC {
        fn in_c() -> String;
    }

    macro_rules! in_c {
        ($($type:ty => $text:literal),+) => {$(
            impl InC for $type {
                fn in_c() -> String {
                    $text.to_owned()
                }
            }
        )+};
    }
    in_c!(i8 => "Integer<1>", u8 => "Integer<1>", i32 => "Integer<4>", u32 => "Integer<4>", usize => "Integer<8>");
    in_c!(f32 => "float", c_void => "void", Properties => "hipDeviceProp_tR0600", *const c_char => "Integer<1>*");

    impl<T: InC> InC for *mut T {
        fn in_c() -> String {
            T::in_c() + "*"
        }
    }

    #[test]
    #[ignore = "needs HIP's headers and library"]
    fn cross_compile_calls_against_hip_headers() {
        let mut source = REDUCE.to_owned();
        for (name, types) in signatures() {
            let types = types.join(", ");
            source += &format!("static_assert(std::is_same_v<decltype(reduce(&{name})), List<{types}>*>);\n");
        }
        macro_rules! offsets {
            ($($field:ident),+) => {[$((
                concat!("offsetof(hipDeviceProp_tR0600, ", stringify!($field), ")"),
                offset_of!(Properties, $field) as u64,
            )),+]};
        }
        let offsets = offsets!(
            name,
            uuid,
            totalGlobalMem,
            sharedMemPerBlock,
            multiProcessorCount,
            maxThreadsPerMultiProcessor,
            gcnArchName
        );
        let others = [
            ("sizeof(hipDeviceProp_tR0600)", size_of::<Properties>() as u64),
            ("hipErrorOutOfMemory", crate::backend::OUT_OF_MEMORY as u64),
        ];
        for (expression, value) in CONSTANTS.iter().chain(&offsets).chain(&others) {
            source += &format!("static_assert({expression} == {value});\n");
        }
        let file = tempfile::Builder::new().suffix(".cpp").tempfile().unwrap();
        std::fs::write(&file, source).unwrap();
        let headers = std::env::var_os("DEUTERON_HIP_HEADERS").unwrap_or("/opt/rocm/include".into());
        let mut compiler = Command::new(cxx::locate().unwrap());
        let output = compiler
            .args(["-std=c++17", "-fsyntax-only", "-I"])
            .arg(headers)
            .arg(file.path())
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        assert_eq!(api().err(), None);
    }
}
