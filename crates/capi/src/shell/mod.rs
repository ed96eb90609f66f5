//! The shell model.

mod observables;
mod solve;

use crate::device::{Context, deuteron_device};
use crate::handle::{Object, create, deuteron_handle, get, optional};
use crate::pointers::{deuteron_text, given};
use crate::ranks::{deuteron_ranks, or_alone};
use crate::status::{c_string, call, deuteron_status};
use deuteron_runtime::Ranks;
use deuteron_shell::Analyzer;
use deuteron_support::files::{Content, Destination};
use deuteron_support::with;
use std::ffi::CString;

/// Levels of a nucleus, with their wave functions.
pub type deuteron_solution = deuteron_handle;

struct Solution {
    solution: deuteron_shell::Solution,
    /// With the device, the memory and the ranks of its solve.
    analyzer: Analyzer,
    ranks: Ranks,
    warnings: CString,
}

impl Object for Solution {
    const KIND: &str = "solution";
}

/// Opens a stored result. The device and the ranks may be 0.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_load(
    path: deuteron_text,
    device: deuteron_device,
    ranks: deuteron_ranks,
    solution: Option<&mut deuteron_solution>,
) -> deuteron_status {
    create(solution, || {
        let ranks = or_alone(ranks)?;
        let context = optional::<Context>(device)?;
        let analyzer = with(
            Analyzer::new().ranks(ranks.clone()),
            context.as_ref().map(|it| &it.device),
            Analyzer::device,
        );
        let solution = analyzer.load(path.get("the path")?)?;
        Ok(Solution { warnings: c_string(solution.warnings().join("\n")), solution, analyzer, ranks })
    })
}

/// Stores a result that the command and Python open. Without `force` it replaces no file.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_save(
    solution: deuteron_solution,
    path: deuteron_text,
    force: bool,
) -> deuteron_status {
    call(|| {
        let own = get::<Solution>(solution)?;
        let inputs = own.solution.problem().interaction().sources();
        let destination =
            Destination::shared(path.get("the path")?, force, Content::SHELL_RESULT, inputs, &own.ranks)?;
        Ok(destination.write(|file| own.solution.write(file))?)
    })
}

/// Gives what the command would have noted and warned of, a line each. It lives while the solution does.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_shell_warnings(
    solution: deuteron_solution,
    lines: Option<&mut deuteron_text>,
) -> deuteron_status {
    call(|| {
        *given(lines, "the place for the lines")? = deuteron_text::of(&get::<Solution>(solution)?.warnings);
        Ok(())
    })
}
