//! Checked mode, reports and local memory.

use deuteron_runtime::{
    Constants, Device, Error, Grid, LocalMemory, Order, PackLayout, Program, Result, Table, Target,
};

use crate::assert_refused;

const CHECKED: &str = "
    static_assert(tiny[1] == 2);
    __global__ void poke(Array<double, 2> field, Array<float> unnamed, int which, i64 index) {
      if (which == 0) field(1, index) = 1;
      if (which == 1) unnamed[index] = 1;
      if (which == 2) field(0, 0) = tiny[index];
      if (which == 3) field(0, 0) = weights[index];
      if (which == 4) field(0, 0) = basis[index];
    }";

pub fn checked_program(device: &Device) -> Result<Program> {
    let constants = Constants::new()
        .array("tiny", &[1, 2])
        .table("weights", &Table::new(&[0.0; 5]))
        .bind("basis", &device.stream()?.zeros::<u64>(6)?);
    Ok(Program::new("poke.cu", CHECKED).constants(&constants).checked(true).kernel("poke"))
}

pub fn hoarding_program(doubles: i32) -> Program {
    let source = "
        __global__ void hoard(double* values, int at) {
          volatile double own[DOUBLES];
          for (int i = 0; i < DOUBLES; i++) own[i] = values[0] + i;
          values[1] = own[at];
        }";
    Program::new("hoard.cu", source).constant("DOUBLES", doubles).kernel("hoard")
}

on_every_device!(checked_mode_names_the_array, moderate_local_memory_runs);

fn checked_mode_names_the_array(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&checked_program(device)?)?.kernel("poke")?);
    let pack = device.pack(&PackLayout::new().array::<f64>("field", &[2, 3], Order::ColumnMajor))?;
    let (field, floats) = (pack.array("field")?, stream.zeros::<f32>(5)?);
    let poke = |which: i32, index: i64| {
        stream.launch(&kernel, Grid::new(3, 64), &[&field, &floats.slice(..4)?, &which, &index])
    };
    let cases =
        [("`field`", 1, 3), ("argument 2", 0, 4), ("`tiny`", 0, 2), ("`weights`", 0, 5), ("`basis`", 0, 6)];
    for (which, (array, axis, extent)) in (0..).zip(cases) {
        for index in [-1, extent, 1 << 40] {
            let message =
                format!("`poke` indexed {array} with {index} on axis {axis}, whose extent is {extent}");
            assert_refused(poke(which, index), &[&message]);
        }
        poke(which, extent - 1)?;
    }
    assert_eq!(stream.to_vec(&floats)?, [0.0, 0.0, 0.0, 1.0, 0.0]);
    Ok(())
}

fn moderate_local_memory_runs(device: &Device) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&hoarding_program(1000))?.kernel("hoard")?);
    assert!((7800..9000).contains(&kernel.report().local_bytes), "{:?}", kernel.report());
    let values = stream.buffer_from(&[0.5, 0.0])?;
    stream.launch(&kernel, Grid::new(1, 1), &[&values, &999])?;
    assert_eq!(stream.to_vec(&values)?, [0.5, 999.5]);
    Ok(())
}

fn assert_hoarding_is_refused(device: &Device, doubles: i32) -> Result<()> {
    let (stream, kernel) = (device.stream()?, device.load(&hoarding_program(doubles))?.kernel("hoard")?);
    let outcome = stream.launch(&kernel, Grid::new(1, 1), &[&stream.zeros::<f64>(2)?, &0]);
    assert!(matches!(outcome, Err(Error::LocalMemory { .. })), "{outcome:?}");
    assert_refused(outcome, &["`hoard`", "multiprocessors =", "buffer or a pack"]);
    Ok(())
}

#[test]
fn too_much_local_memory_is_refused() -> Result<()> {
    assert_hoarding_is_refused(&crate::open("emulated"), 200_000)
}

#[test]
fn called_functions_count_as_local_memory() -> Result<()> {
    let source = "
        template <int DEPTH>
        __device__ __noinline__ double nest(int at) {
          volatile double own[DOUBLES];
          for (int i = 0; i < DOUBLES; i++) own[i] = i;
          if constexpr (DEPTH > 1) own[at] = own[at] + nest<DEPTH - 1>(at);
          return own[at];
        }
        __global__ void call(double* out, int at) { *out = nest<4>(at); }";
    for device in ["cpu", "emulated"].map(crate::open) {
        let stream = device.stream()?;
        let out = stream.zeros::<f64>(1)?;
        let run = |doubles: i32| {
            let program = Program::new("nest.cu", source).constant("DOUBLES", doubles).kernel("call");
            stream.launch(&device.load(&program)?.kernel("call")?, Grid::new(1, 1), &[&out, &7])
        };
        run(10_000)?;
        assert_eq!(stream.to_vec(&out)?, [28.0]);
        // Each frame fits alone, and the four do not.
        let outcome = run(50_000);
        assert!(matches!(outcome, Err(Error::LocalMemory { .. })), "{outcome:?}");
    }
    Ok(())
}

#[test]
fn an_array_of_run_time_length_is_refused() {
    let source = "__global__ void grow(int* n) { volatile int own[*n]; own[0] = 1; }";
    let outcome = Program::new("grow.cu", source).kernel("grow").compile(Target::Emulated);
    assert_refused(outcome, &["grow.cu:1", "variable length array"]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn too_much_local_memory_is_refused_on_cuda() -> Result<()> {
    let device = crate::open("cuda");
    let threads = device.info().multiprocessors * device.info().threads_per_multiprocessor;
    assert_hoarding_is_refused(&device, (device.info().total_memory as usize / threads / 8 + 1) as i32)
}

#[test]
fn the_arithmetic_is_spelt_out() {
    let need = LocalMemory::new(317_440, 2048, 132, 85_000_000_000);
    assert_eq!((need.total(), need.fits()), (85_815_459_840, false));
    assert!(
        need.to_string()
            .contains("= 85.82 GB, with 85.00 GB available; a thread can have at most 314423 bytes")
    );
    assert!(LocalMemory::new(314_423, 2048, 132, 85_000_000_000).fits());
}

#[test]
fn a_report_keeps_the_warnings_when_cached() -> Result<()> {
    let program = Program::new("warn.cu", "\n#warning look here\n");
    for report in [program.compile(Target::Emulated)?, program.compile(Target::Emulated)?] {
        assert!(report.log.contains("warn.cu:2") && report.log.contains("look here"), "{}", report.log);
    }
    Ok(())
}
