//! Reads each compiler's account of a kernel's registers and memory.

use crate::KernelReport;

/// The text between the heading for `symbol` and the next heading.
fn section<'a>(text: &'a str, heading: &str, symbol: &str) -> &'a str {
    let own =
        |section: &'a str| section.strip_prefix(symbol).filter(|rest| rest.starts_with(['\'', ' ', '\n']));
    text.split(heading).find_map(own).unwrap_or("")
}

fn number(word: Option<&str>) -> usize {
    word.and_then(|word| word.parse().ok()).unwrap_or(0)
}

/// From lines such as `Used 40 registers, 512 bytes smem`.
pub(crate) fn from_ptxas(text: &str, symbol: &str) -> KernelReport {
    let text = section(text, "Compiling entry function '", symbol);
    let before =
        |label| number(text.split_once(label).and_then(|(text, _)| text.split_whitespace().next_back()));
    KernelReport {
        registers: before(" registers"),
        spill_bytes: before(" bytes spill stores"),
        local_bytes: before(" bytes stack frame").max(before(" bytes cumulative stack size")),
        shared_bytes: before(" bytes smem"),
        ..KernelReport::default()
    }
}

/// From remarks such as `VGPRs: 40`. Scalar registers are not counted: a wave shares them.
pub(crate) fn from_amdgpu(text: &str, symbol: &str) -> KernelReport {
    let text = section(text, "Function Name: ", symbol);
    let after = |label| number(text.split_once(label).and_then(|(_, text)| text.split_whitespace().next()));
    KernelReport {
        registers: after(" VGPRs:") + after(" AGPRs:"),
        spill_bytes: 4 * after(" VGPRs Spill:"),
        local_bytes: after(" ScratchSize [bytes/lane]:"),
        shared_bytes: after(" LDS Size [bytes/block]:"),
        ..KernelReport::default()
    }
}

/// From the lines `place:function<tab>bytes<tab>kind` of `-fstack-usage`. The kernel is inlined in this one.
pub(crate) fn from_stack_listing(text: &str, symbol: &str) -> KernelReport {
    let symbol = format!("{symbol}_general");
    let line = text.lines().find(|line| line.split([':', ' ', '(', '\t']).any(|word| word == symbol));
    KernelReport {
        local_bytes: number(line.and_then(|line| line.rsplit('\t').nth(1))),
        ..KernelReport::default()
    }
}
