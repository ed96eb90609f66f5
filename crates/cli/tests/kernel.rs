//! `deuteron kernel check`.

use crate::workspace::Workspace;
use crate::{document, list, real, refusal};

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    let source = "
        #include <cstdint>
        __global__ void __launch_bounds__(1024 / sizeof(double)) hoard(double* x, std::int32_t i) {
          __shared__ double row[WIDTH];
          volatile double own[500];
          for (int n = 0; n < 500; n++) own[n] = x[n];
          row[threadIdx.x] = own[i];
          __syncthreads();
          x[0] = row[i];
        }
        template <class T> __global__ void zero(T* x) { *x = 0; }
        #ifdef NEVER
        __global__ void absent() {}
        #endif";
    std::fs::write(workspace.path("mine.cu"), source).unwrap();
    workspace
}

#[test]
fn it_lists_kernels_and_names_what_is_wrong() {
    let workspace = workspace();
    let check = |options: &str| workspace.command(&format!("kernel check {options}"));
    let found = document(&mut check("mine.cu --target cpu -D WIDTH=32"));
    let [hoard] = list(&found["kernels"]) else { panic!("{found}") };
    assert!(hoard["name"] == "hoard" && real(&hoard["local_bytes"]) >= 4000.0, "{hoard}");
    let found = document(&mut check("mine.cu --target cpu -D WIDTH=32 --kernel zero<float>"));
    assert_eq!(found["kernels"][0]["name"], "zero<float>");

    assert!(refusal(&mut check("mine.cu --target cpu")).contains("mine.cu:4"));
    assert!(refusal(&mut check("absent.cu --target cpu")).contains("absent.cu"));
    assert!(refusal(&mut check("mine.cu --target volta")).contains("sm_90"));
}

#[test]
#[ignore = "needs NVRTC and hipRTC"]
fn cross_compile_gives_registers_and_memory() {
    let found = document(&mut workspace().command("kernel check mine.cu --target sm_90,gfx90a -D WIDTH=32"));
    assert_eq!(list(&found["kernels"]).len(), 2);
    for kernel in list(&found["kernels"]) {
        assert!(real(&kernel["registers"]) > 0.0 && real(&kernel["local_bytes"]) >= 4000.0, "{kernel}");
        assert_eq!(kernel["shared_bytes"], 256);
    }
}
