//! `deuteron kernel`.

use crate::context::Context;
use crate::failure::Failure;
use crate::output::note;
use deuteron_runtime::{Device, Error, KernelReport, Program, Report, Target};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Compile a file, and print each kernel's registers, spills and memory. It needs no GPU
    #[command(after_help = "Examples:\n  deuteron kernel check stencil.cu --target sm_90\n  \
                            deuteron kernel check reduce.cu --target gfx90a --kernel 'sum<float, 256>' -D TILE=16")]
    Check(Options),
}

#[derive(clap::Args)]
pub struct Options {
    /// CUDA or HIP source
    file: PathBuf,
    /// Like sm_90, gfx90a or cpu; may repeat [default: that of --device]
    #[arg(long, value_delimiter = ',')]
    target: Vec<Target>,
    /// A kernel, or an instance of a template; may repeat [default: all that are not templates]
    #[arg(long, value_name = "NAME")]
    kernel: Vec<String>,
    /// Look for includes here too; may repeat
    #[arg(short = 'I', long, value_name = "FOLDER")]
    include_path: Vec<PathBuf>,
    /// Define a macro; may repeat
    #[arg(short = 'D', long, value_name = "NAME[=VALUE]")]
    define: Vec<String>,
    /// Any other option for the compiler, like --use_fast_math; may repeat
    #[arg(long, allow_hyphen_values = true)]
    option: Vec<String>,
}

impl Options {
    fn program(&self) -> Result<Program, Error> {
        let program = self.include_path.iter().fold(Program::from_file(&self.file)?, Program::include_path);
        let defines = self.define.iter().map(|definition| format!("-D{definition}"));
        let program = defines.chain(self.option.iter().cloned()).fold(program, Program::option);
        Ok(self.kernel.iter().fold(program, Program::kernel))
    }

    fn report(&self, program: &Program, target: Target) -> Result<Report, Error> {
        if !self.kernel.is_empty() {
            return program.compile(target);
        }
        let report = program.with_every_kernel(|program| program.compile(target))?;
        for name in program.defined_kernels()? {
            if !report.kernels.iter().any(|kernel| kernel.name == name) {
                note(format!("`{name}` is left out: it is overloaded, or not compiled for {target}"));
            }
        }
        Ok(report)
    }
}

pub fn run(
    Command::Check(options): &Command,
    Context { device, output, .. }: Context,
) -> Result<(), Failure> {
    // Here the source is the input.
    let refusal = |error: Error| Failure::BadInput(error.to_string());
    let program = options.program().map_err(refusal)?;
    let targets = match options.target.is_empty() {
        true => vec![device.map_or_else(Device::best, Device::open)?.info().target],
        false => options.target.clone(),
    };
    let mut rows = vec![];
    let mut tables = vec![];
    for target in targets {
        let report = options.report(&program, target).map_err(refusal)?;
        if report.kernels.is_empty() {
            return Err(Failure::BadInput(format!(
                "{} compiles, but shows no __global__ function: name an instance of a template with --kernel 'name<float>'",
                options.file.display()
            )));
        }
        report.log.lines().filter(|line| !line.trim().is_empty()).for_each(note);
        for KernelReport { name, registers, spill_bytes, local_bytes, shared_bytes, .. } in &report.kernels {
            rows.push(json!({
                "name": name,
                "target": target.to_string(),
                "registers": registers,
                "spill_bytes": spill_bytes,
                "local_bytes": local_bytes,
                "shared_bytes": shared_bytes,
            }));
        }
        tables.push(report.to_string());
    }
    Ok(output.result(&json!({ "kernels": rows }), tables.join("\n\n"))?)
}
