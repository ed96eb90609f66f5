//! Kernel source with its constants, and the kernels compiled from it.

use crate::array::deuteron_array;
use crate::device::{Context, deuteron_device};
use crate::handle::{Object, create, deuteron_handle, get};
use crate::launch::{Kernel, deuteron_kernel};
use crate::operand::Operand;
use crate::pack::{Pack, deuteron_pack};
use crate::pointers::{deuteron_text, given};
use crate::status::{Result, bad, call, deuteron_status, unknown_name};
use crate::table::{Table, deuteron_table};
use crate::tally::{Tally, deuteron_tally};
use deuteron_runtime::internal::untyped::{self, Shaped, Type};
use deuteron_runtime::{self as runtime, Constants, Module, Placement};
use parking_lot::Mutex;
use std::sync::Arc;

/// CUDA source with its constants, for one device.
pub type deuteron_program = deuteron_handle;

struct Program {
    context: Arc<Context>,
    state: Mutex<State>,
}

struct State {
    source: runtime::Program,
    constants: Constants,
    /// All that were loaded since the last change.
    modules: Vec<Module>,
}

impl Object for Program {
    const KIND: &str = "program";
}

impl Program {
    fn new(device: deuteron_device, source: runtime::Program) -> Result<Self> {
        let state = State { source, constants: Constants::new(), modules: vec![] };
        Ok(Self { context: get(device)?, state: Mutex::new(state) })
    }

    fn change(&self, change: impl FnOnce(runtime::Program) -> runtime::Program) {
        let mut state = self.state.lock();
        state.source = change(state.source.clone());
        state.modules.clear();
    }

    /// A bad name is refused now, and leaves the program as it was.
    fn declare(&self, more: &Constants) -> Result<()> {
        let mut state = self.state.lock();
        state.constants = untyped::joined(&state.constants, more)?;
        state.modules.clear();
        Ok(())
    }

    /// Kernels that share variables must be of one module. Any other is compiled alone, when it is asked for.
    fn kernel(&self, name: &str) -> Result<runtime::Kernel> {
        let mut state = self.state.lock();
        if let Some(kernel) = state.modules.iter().find_map(|module| module.kernel(name).ok()) {
            return Ok(kernel);
        }
        let program = state.source.clone().constants(&state.constants).kernel(name);
        let has_variables = program.outline()?.has_variables;
        if has_variables && !state.modules.is_empty() {
            return Err(bad(format!(
                "`{name}` is not among the kernels that share this program's variables: \
                 instantiate each template before asking for the first kernel"
            )));
        }
        let load = |program: &runtime::Program| self.context.device.load(program);
        let loaded = if has_variables { program.with_every_kernel(load) } else { load(&program) };
        let module = loaded.map_err(|error| match error {
            // Here the source is the caller's input.
            runtime::Error::Compile { .. } => bad(error),
            _ => error.into(),
        })?;
        state.modules.push(module.clone());
        Ok(module.kernel(name)?)
    }
}

/// Makes a program from source text. The compiler's messages call it `name`, which may be null.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_create(
    device: deuteron_device,
    name: deuteron_text,
    source: deuteron_text,
    program: Option<&mut deuteron_program>,
) -> deuteron_status {
    create(program, || {
        let name = name.optional("the name")?.unwrap_or("kernel.cu");
        Program::new(device, runtime::Program::new(name, source.get("the source")?))
    })
}

/// Makes a program from a file and those that it includes. Host code in it is passed over.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_read(
    device: deuteron_device,
    path: deuteron_text,
    program: Option<&mut deuteron_program>,
) -> deuteron_status {
    create(program, || Program::new(device, runtime::Program::from_file(path.get("the path")?)?))
}

/// Supplies the text for `#include "name"`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_include(
    program: deuteron_program,
    name: deuteron_text,
    text: deuteron_text,
) -> deuteron_status {
    call(|| {
        let (name, text) = (name.get("the name")?, text.get("the text")?);
        get::<Program>(program).map(|program| program.change(|source| source.include(name, text)))
    })
}

/// Adds one option for the compiler, such as "-DN=3", "-Ifolder" or "--use_fast_math".
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_option(
    program: deuteron_program,
    option: deuteron_text,
) -> deuteron_status {
    call(|| {
        let option = option.get("the option")?;
        get::<Program>(program).map(|program| program.change(|source| source.option(option)))
    })
}

/// Checks every index into a table or an `Array`. Each launch then waits, and may give `DEUTERON_BAD_INDEX`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_check_indices(program: deuteron_program, checks: bool) -> deuteron_status {
    call(|| get::<Program>(program).map(|program| program.change(|source| source.checked(checks))))
}

/// Names an instance of a template, such as "sum<float, 8>", so that it shares `__device__` variables with the others.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_instantiate(
    program: deuteron_program,
    name: deuteron_text,
) -> deuteron_status {
    call(|| {
        let name = name.get("the name")?;
        get::<Program>(program).map(|program| program.change(|source| source.kernel(name)))
    })
}

/// Declares a number, or a C array of up to 64 KiB with the same shape, as `constexpr` with exactly these bits.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_constant(
    program: deuteron_program,
    name: deuteron_text,
    values: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let values = Operand::new(values, "the constant")?;
        if !(1..=64 << 10).contains(&values.bytes()) {
            return Err(values.refusal("must have from 1 byte to 64 KiB; a table has any length"));
        }
        let of = values.array.declared_type()?;
        let of = values.axes.iter().rev().fold(of, |inner, axis| Type::Array(Box::new(inner), axis.extent));
        let (span, width) = (values.read::<u8>(None)?, values.element.bytes);
        let bytes =
            Vec::from_iter(values.offsets().flat_map(|offset| &span[offset * width..][..width]).copied());
        get::<Program>(program)?.declare(&untyped::literal(name.get("the name")?, of, &bytes))
    })
}

/// Declares a table, in the constant bank if it fits there and otherwise in global memory.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_table(
    program: deuteron_program,
    name: deuteron_text,
    table: deuteron_table,
) -> deuteron_status {
    call(|| {
        let table = get::<Table>(table)?;
        get::<Program>(program)?.declare(&untyped::table(
            name.get("the name")?,
            table.of.clone(),
            &table.bytes,
        ))
    })
}

/// Declares an array on the device as an `Array<T, RANK>`. If it is the caller's, it must outlive the kernels' work.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_bind(
    program: deuteron_program,
    name: deuteron_text,
    array: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let (program, array) = (get::<Program>(program)?, Operand::new(array, "the array")?);
        if !array.is_on_device() || array.axes.is_empty() {
            return Err(
                array.refusal("must have an axis and be on the device; a table takes values from the host")
            );
        }
        let array = if array.axes.len() == 1 { array.dense()? } else { array };
        let (bytes, of) = (array.borrowed(&program.context.stream())?, array.array.declared_type()?);
        let shaped = Shaped { bytes: bytes.view(), element: array.element, axes: array.axes.clone() };
        program.declare(&untyped::bind(name.get("the name")?, of, shaped, !array.array.is_read_only))
    })
}

/// Declares each array of a pack under its name.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_pack(program: deuteron_program, pack: deuteron_pack) -> deuteron_status {
    call(|| {
        let declared = Constants::new().pack(&get::<Pack>(pack)?.made()?.pack.lock());
        get::<Program>(program)?.declare(&declared)
    })
}

/// Lets its kernels score. For the name "flux" the source has `#include "tally/flux.h"`, and calls
/// `flux.add(score, x, y, ...)`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_tally(
    program: deuteron_program,
    name: deuteron_text,
    tally: deuteron_tally,
) -> deuteron_status {
    call(|| {
        let (tally, name) = (get::<Tally>(tally)?, name.get("the name")?);
        let on_device = tally.on_device()?;
        get::<Program>(program).map(|program| program.change(|source| on_device.attach(source, name)))
    })
}

/// Says in which memory a table or a bound array is: "constant" or "global".
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_placement(
    program: deuteron_program,
    name: deuteron_text,
    memory: Option<&mut deuteron_text>,
) -> deuteron_status {
    call(|| {
        let (name, placements) =
            (name.get("the name")?, get::<Program>(program)?.state.lock().constants.placements()?);
        let Some(placed) = placements.iter().find(|placed| placed.name == name) else {
            return Err(unknown_name(name, placements.iter().map(|placed| &placed.name)));
        };
        let text = if placed.placement == Placement::Constant { c"constant" } else { c"global" };
        *given(memory, "the place for the answer")? = deuteron_text::of(text);
        Ok(())
    })
}

/// Compiles a `__global__` function or an instance of a template, or takes it from the cache. Later changes to the
/// program do not reach it.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_program_kernel(
    program: deuteron_program,
    name: deuteron_text,
    kernel: Option<&mut deuteron_kernel>,
) -> deuteron_status {
    create(kernel, || {
        let program = get::<Program>(program)?;
        Ok(Kernel { kernel: program.kernel(name.get("the name")?)?, context: program.context.clone() })
    })
}
