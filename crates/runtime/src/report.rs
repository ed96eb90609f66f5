//! What a compiler made of a program.

use std::fmt;

use crate::Target;
use crate::compiler::Binary;

/// The resources of a compiled program. It displays as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// What it was compiled for.
    pub target: Target,
    /// Its kernels, in the order in which they were asked for.
    pub kernels: Vec<KernelReport>,
    /// The compiler's warnings and remarks.
    pub log: String,
    /// Whether it came from the cache.
    pub was_cached: bool,
}

/// The resources of one kernel. A host compiler reports only local memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct KernelReport {
    /// The name that it was asked for by.
    pub name: String,
    /// 32-bit registers of each thread.
    pub registers: usize,
    /// Bytes that each thread stores because it ran out of registers.
    pub spill_bytes: usize,
    /// Local memory of each thread, in bytes: its stack, with spills and arrays indexed at run time.
    pub local_bytes: usize,
    /// Static shared memory of each block, in bytes.
    pub shared_bytes: usize,
    /// Bytes of the constant bank that the program's declarations take.
    pub constant_bytes: usize,
}

impl Report {
    pub(crate) fn new(target: Target, names: &[String], binary: &Binary, was_cached: bool) -> Self {
        let kernel = |(name, symbol): (&String, &String)| {
            let usage = match target {
                Target::Sm(_) => ptxas_usage(&binary.log, symbol),
                _ => KernelReport::default(),
            };
            KernelReport { name: name.clone(), ..usage }
        };
        let kernels = names.iter().zip(&binary.symbols).map(kernel).collect();
        Self { target, kernels, log: binary.log.clone(), was_cached }
    }
}

/// Reads lines such as `Used 40 registers, 512 bytes smem`, which follow the kernel's symbol.
fn ptxas_usage(log: &str, symbol: &str) -> KernelReport {
    let mut sections = log.split("Compiling entry function '");
    let section = sections.find(|section| section.starts_with(&format!("{symbol}'"))).unwrap_or("");
    let before = |label| {
        let number = section.split_once(label).and_then(|(before, _)| before.split_whitespace().next_back());
        number.and_then(|number| number.parse().ok()).unwrap_or(0)
    };
    KernelReport {
        registers: before(" registers"),
        spill_bytes: before(" bytes spill stores"),
        local_bytes: before(" bytes stack frame").max(before(" bytes cumulative stack size")),
        shared_bytes: before(" bytes smem"),
        ..KernelReport::default()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = self.kernels.iter().map(|kernel| kernel.name.len()).fold(12, usize::max);
        write!(f, "{:width$}  registers  spill B   local B  shared B  constant B", self.target)?;
        for KernelReport { name, registers, spill_bytes, local_bytes, shared_bytes, constant_bytes } in
            &self.kernels
        {
            write!(f, "\n{name:width$}  {registers:9}  {spill_bytes:7}  {local_bytes:8}")?;
            write!(f, "  {shared_bytes:8}  {constant_bytes:10}")?;
        }
        Ok(())
    }
}
