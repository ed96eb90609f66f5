//! CUDA as people write it, on every device.

use deuteron_runtime::{Constants, Device, Error, Grid, Null, Program, Result, Table, Target};
use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

const CHECKING: [&str; 6] =
    ["standard_headers", "shared_memory", "warps", "intrinsics", "complex_numbers", "random_numbers"];

pub fn program() -> Program {
    let program = Program::new("ordinary.cu", include_str!("kernels/ordinary.cu"));
    CHECKING.into_iter().chain(["round_floats", "round_doubles"]).fold(program, Program::kernel)
}

pub fn whole_program() -> Program {
    Program::new("whole_program.cu", include_str!("kernels/whole_program.cu"))
        .option("-DOFFSET=1")
        .kernel("demo::scale")
}

on_every_device!(its_features_work, rounding_is_directed, host_code_is_passed_over);

fn its_features_work(device: &Device) -> Result<()> {
    let (stream, module) = (device.stream()?, device.load(&program())?);
    for name in CHECKING {
        let outcome = stream.zeros::<i32>(2)?;
        stream.launch(&module.kernel(name)?, Grid::new(1, 64).shared_bytes(512), &[&outcome])?;
        let [checks, failed] = stream.to_vec(&outcome)?[..] else { unreachable!() };
        assert!(checks >= 3 * 64 && failed == 0, "{name}: of {checks} checks, one failed on line {failed}");
    }
    Ok(())
}

/// The numbers of `bits` significant bits below and above `sum` 2^`scale`. `is_inexact` says that it is a little more.
fn bracket(sum: i128, is_inexact: bool, scale: i32, bits: u32) -> [f64; 2] {
    let dropped = (128 - sum.unsigned_abs().leading_zeros()).saturating_sub(bits);
    let below = sum >> dropped;
    let above = below + i128::from(is_inexact || below << dropped != sum);
    [below, above].map(|whole| whole as f64 * 2f64.powi(scale + dropped as i32))
}

/// Against whole numbers, which fill the significand.
fn rounding_is_directed(device: &Device) -> Result<()> {
    let (stream, module) = (device.stream()?, device.load(&program())?);
    let mut random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    for bits in [24, 53] {
        let mut whole = || {
            let magnitude = i128::from(random.next_u64() >> (64 - bits) | 1 << (bits - 1));
            if random.next_u32().is_multiple_of(2) { magnitude } else { -magnitude }
        };
        let triples = Vec::from_iter((0..500).map(|index| [whole(), whole(), whole() << (index % bits)]));
        let grid = Grid::new(triples.len(), 1);
        let found: Vec<f64> = if bits == 24 {
            let given = Vec::from_iter(triples.iter().map(|triple| triple.map(|whole| whole as f32)));
            let out = stream.zeros::<f32>(15 * given.len())?;
            stream.launch(&module.kernel("round_floats")?, grid, &[&stream.buffer_from(&given)?, &out])?;
            stream.to_vec(&out)?.into_iter().map(f64::from).collect()
        } else {
            let given = Vec::from_iter(triples.iter().map(|triple| triple.map(|whole| whole as f64)));
            let out = stream.zeros::<f64>(15 * given.len())?;
            stream.launch(&module.kernel("round_doubles")?, grid, &[&stream.buffer_from(&given)?, &out])?;
            stream.to_vec(&out)?
        };
        for (&[a, b, c], found) in triples.iter().zip(found.chunks(15)) {
            let (dividend, radicand) = ((a * b.signum()) << 64, a.abs() << 64);
            let root = radicand.isqrt();
            let expected = [
                bracket(a + b, false, 0, bits),
                bracket(a * b, false, 0, bits),
                bracket(dividend.div_euclid(b.abs()), dividend % b != 0, -64, bits),
                bracket(root, root * root != radicand, -32, bits),
                bracket(a * b + c, false, 0, bits),
            ];
            let expected = expected.map(|[down, up]| [down, up, if up > 0.0 { down } else { up }]);
            assert_eq!(found, expected.as_flattened(), "{a}, {b}, {c}");
        }
    }
    Ok(())
}

fn host_code_is_passed_over(device: &Device) -> Result<()> {
    assert_eq!(whole_program().defined_kernels()?, ["demo::scale"]);
    crate::assert_refused(device.load(&whole_program()), &["shifts", "without values"]);
    let program = whole_program().constants(&Constants::new().table("shifts", &Table::new(&[10, 20])));
    let stream = device.stream()?;
    let values = stream.buffer_from(&[1, 2])?;
    stream.launch(&device.load(&program)?.kernel("demo::scale")?, Grid::new(1, 2), &[&values])?;
    assert_eq!(stream.to_vec(&values)?, [14, 27]);
    Ok(())
}

#[test]
fn a_failed_assertion_is_an_error() -> Result<()> {
    let device = crate::open("emulated");
    let source = "#include <cassert>\n__global__ void strict(const int* x) { __syncthreads(); assert(x || threadIdx.x != 5); }";
    let program = Program::new("strict.cu", source).kernel("strict");
    let launch = |program: &Program| {
        device.stream()?.launch(&device.load(program)?.kernel("strict")?, Grid::new(2, 8), &[&Null])
    };
    crate::assert_refused(launch(&program), &["strict.cu:2", "threadIdx.x != 5"]);
    launch(&program.option("-DNDEBUG"))
}

#[test]
fn a_sum_that_needs_lanes_in_lock_step_is_refused_on_the_host() -> Result<()> {
    let device = crate::open("emulated");
    let program = |step: &str| {
        let source = format!(
            "__global__ void sum(int* out) {{
               __shared__ int own[64];
               volatile int* v = own;
               const int tid = threadIdx.x;
               v[tid] = tid, v[tid + 32] = 0;
               __syncthreads();
               for (int half = 16; half > 0; half /= 2) {{ {step} }}
               if (tid == 0) *out = v[0];
             }}"
        );
        Program::new("sum.cu", source).kernel("sum")
    };
    for step in ["v[tid] += v[tid + half];", "const int x = v[tid + half]; v[tid] += x;"] {
        crate::assert_refused(device.load(&program(step)), &["`v[tid+half]`", "`v[tid]`", "__syncwarp"]);
    }
    let stream = device.stream()?;
    for step in [
        "if (tid < half) v[tid] += v[tid + half]; __syncthreads();",
        "__syncthreads(); if (tid < half) v[tid] += v[tid + half];",
        "const int x = v[tid + half]; __syncwarp(); v[tid] += x; __syncwarp();",
    ] {
        let out = stream.zeros::<i32>(1)?;
        stream.launch(&device.load(&program(step))?.kernel("sum")?, Grid::new(1, 32), &[&out])?;
        assert_eq!(stream.to_vec(&out)?, [496]);
    }
    Ok(())
}

#[test]
fn a_forced_include_may_change_behind_the_source() -> Result<()> {
    let program = Program::new("count.cu", "__device__ int count;");
    assert!(program.outline()?.is_whole && !program.option("--include=other.h").outline()?.is_whole);
    Ok(())
}

#[test]
fn a_makers_header_does_not_change() -> Result<()> {
    let is_whole =
        |name| Ok::<_, Error>(Program::new("k.cu", format!("#include <{name}>")).outline()?.is_whole);
    assert!(is_whole("cub/cub.cuh")? && !is_whole("other.h")?);
    Ok(())
}

#[test]
fn a_constant_variable_with_an_attribute_needs_values_too() {
    let program = Program::new("k.cu", "__constant__ double rate __attribute__((aligned(16)));");
    crate::assert_refused(crate::open("emulated").load(&program), &["rate", "without values"]);
}

#[test]
fn includes_are_found_on_a_path() -> Result<()> {
    let (device, folder) = (crate::open("emulated"), tempfile::tempdir().unwrap());
    let source = "#include <mine/value.h>\n__global__ void get(int* out) { *out = VALUE; }";
    let program = Program::new("get.cu", source).include_path(folder.path()).kernel("get");
    let stream = device.stream()?;
    std::fs::create_dir(folder.path().join("mine")).unwrap();
    // The cache must notice the change.
    for value in [1, 2] {
        std::fs::write(folder.path().join("mine/value.h"), format!("constexpr int VALUE = {value};"))
            .unwrap();
        let out = stream.zeros::<i32>(1)?;
        stream.launch(&device.load(&program)?.kernel("get")?, Grid::new(1, 1), &[&out])?;
        assert_eq!(stream.to_vec(&out)?, [value]);
    }
    Ok(())
}

/// Each source lacks something on the target, which one line must name.
pub fn assert_lacks_are_named(target: Target) {
    let mut cases = vec![
        ("#include <nowhere.h>", "nowhere.h"),
        ("__device__ int f() { return __nonsense(1); }", "__nonsense"),
        ("__global__ void f(int*) {} __global__ void f(float*) {}", "overloaded"),
    ];
    if !matches!(target, Target::Sm(_)) {
        cases.extend([
            ("#include <cub/cub.cuh>", "cub/cub.cuh"),
            ("#include <cooperative_groups.h>", "cooperative_groups.h"),
            ("__global__ void f(int* x) { asm(\"mov.u32 %0, %%laneid;\" : \"=r\"(*x)); }", "PTX"),
        ]);
    }
    for (source, lack) in cases {
        let program = Program::new("lacks.cu", source);
        let program = program.defined_kernels().unwrap().into_iter().fold(program, Program::kernel);
        match program.compile(target) {
            Err(Error::Compile { log, .. }) => {
                assert!(log.lines().count() == 1 && log.contains(lack), "{target}: {log}")
            }
            outcome => panic!("{source} on {target}: {outcome:?}"),
        }
    }
}

#[test]
fn lacks_are_named() {
    assert_lacks_are_named(Target::Emulated);
}

#[test]
#[ignore = "needs a CUDA GPU, and the toolkit's headers"]
fn cub_and_cooperative_groups_work_on_cuda() -> Result<()> {
    let source = "
        #include <cub/cub.cuh>
        #include <cooperative_groups.h>
        #include <cooperative_groups/reduce.h>
        namespace cg = cooperative_groups;
        __global__ void sums(int* out) {
          using Reduce = cub::BlockReduce<int, 128>;
          __shared__ typename Reduce::TempStorage scratch;
          const int of_block = Reduce(scratch).Sum(int(threadIdx.x));
          const int of_tile = cg::reduce(cg::tiled_partition<16>(cg::this_thread_block()), int(threadIdx.x), cg::plus<int>());
          if (threadIdx.x == 0) out[0] = of_block, out[1] = of_tile;
        }";
    let device = crate::open("cuda");
    let (stream, module) = (device.stream()?, device.load(&Program::new("sums.cu", source).kernel("sums"))?);
    let out = stream.zeros::<i32>(2)?;
    stream.launch(&module.kernel("sums")?, Grid::new(1, 128), &[&out])?;
    assert_eq!(stream.to_vec(&out)?, [8128, 120]);
    Ok(())
}
