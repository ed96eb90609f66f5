//! Names, and what is said when a device, a driver or a compiler is missing.

use std::path::Path;
use std::process::Command;

use deuteron_runtime::{Device, DeviceName, Error, Program, Target, devices};

use crate::assert_refused;

pub fn is_child() -> bool {
    std::env::var_os("DEUTERON_TEST_CHILD").is_some()
}

/// Runs one test again in a process of its own, since libraries are found once in each process.
pub fn rerun(test: &str, variables: &[(&str, &Path)]) {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--include-ignored", test]).env("DEUTERON_TEST_CHILD", "1");
    for &(name, value) in variables {
        match value.as_os_str().is_empty() {
            true => command.env_remove(name),
            false => command.env(name, value),
        };
    }
    let printed = String::from_utf8(command.output().unwrap().stdout).unwrap();
    assert!(printed.contains("ok. 1 passed"), "{printed}");
}

#[test]
fn names_read_as_they_print() {
    for name in ["cpu", "cuda:0", "cuda:3", "hip:1", "emulated", "emulated:64"] {
        assert_eq!(name.parse::<DeviceName>().unwrap().to_string(), name);
    }
    assert_eq!("CUDA".parse::<DeviceName>().unwrap(), DeviceName::Cuda(0));
    for name in ["", "gpu", "cuda:", "cuda:-1", "cpu:0", "emulated:16"] {
        assert_refused(name.parse::<DeviceName>(), &["unknown device", "cuda[:N]"]);
    }
    for (name, lanes) in [("sm_90", 32), ("gfx90a", 64), ("gfx1100", 32), ("emulated:64", 64), ("cpu", 32)] {
        let target: Target = name.parse().unwrap();
        assert_eq!((target.to_string().as_str(), target.wave_lanes()), (name, lanes));
    }
    assert_refused("cuda".parse::<Target>(), &["unknown target"]);
}

#[test]
fn what_is_listed_opens_and_what_is_absent_does_not() {
    let listed = devices();
    assert!(listed.len() >= 4, "{listed:?}");
    for info in listed.into_iter().flatten() {
        let device = Device::open(info.name).unwrap();
        assert_eq!(device.info(), &info);
        assert!((1..=info.total_memory).contains(&device.free_memory().unwrap()) && info.multiprocessors > 0);
    }
    for name in [DeviceName::Cuda(4096), DeviceName::Hip(4096)] {
        assert!(matches!(Device::open(name), Err(Error::Unavailable { device, .. }) if device == name));
    }
}

#[test]
fn missing_tools_say_what_to_install() {
    if !is_child() {
        let empty = tempfile::tempdir().unwrap();
        let absent = empty.path().join("absent");
        let variables =
            ["PATH", "DEUTERON_NVRTC", "DEUTERON_HIPRTC", "DEUTERON_HIP"].map(|name| (name, &*absent));
        return rerun(
            "discovery::missing_tools_say_what_to_install",
            &[&variables[..], &[("DEUTERON_CXX", Path::new(""))]].concat(),
        );
    }
    let compile = |target: &str| Program::new("empty.cu", "").compile(target.parse()?);
    assert_refused(compile("sm_90"), &["sm_90", "pip install nvidia-cuda-nvrtc"]);
    assert_refused(compile("gfx90a"), &["hipRTC", "install ROCm"]);
    assert_refused(compile("cpu"), &["install g++"]);
    assert_refused(Device::open(DeviceName::Hip(0)), &["hip:0", "install ROCm"]);
    assert_refused(devices().pop().unwrap(), &["emulated", "install g++"]);
    assert_eq!(Device::best().unwrap().name(), DeviceName::Cpu);
}

#[test]
#[ignore = "needs DEUTERON_NVRTC to name a library in NVIDIA's wheel"]
fn cross_compile_finds_nvrtc_in_a_toolkit_and_in_a_wheel() {
    if is_child() {
        let program = Program::new("empty.cu", "__global__ void k() {}").kernel("k");
        let report = program.cache(deuteron_runtime::Cache::disabled()).compile(Target::Sm(80)).unwrap();
        return assert!(report.kernels[0].registers > 0);
    }
    let library = std::env::var_os("DEUTERON_NVRTC").unwrap();
    // The library is SITE/nvidia/PACKAGE/lib/libnvrtc.so.N, and PACKAGE is laid out like a toolkit.
    for (variable, levels) in [("CUDA_HOME", 2), ("PYTHONPATH", 4)] {
        let folder = Path::new(&library).ancestors().nth(levels).unwrap();
        let variables = [("DEUTERON_NVRTC", Path::new("")), (variable, folder)];
        rerun("discovery::cross_compile_finds_nvrtc_in_a_toolkit_and_in_a_wheel", &variables);
    }
}
