//! Programs and their constants.

use crate::error::Result;
use crate::runtime::dtype::with_type;
use crate::runtime::{Array, Context, Dtype, Kernel, Operand, Pack};
use crate::tally::Tally;
use bytemuck::{Pod, pod_collect_to_vec};
use deuteron_runtime::internal::Outline;
use deuteron_runtime::{self as runtime, Constants, KernelReport, KernelType, Program};
use pyo3::prelude::*;
use std::collections::BTreeMap;
use std::path::PathBuf;

trait AnyTable: Send + Sync {
    fn set(&self, bytes: &[u8]) -> runtime::Result<()>;
    fn declare(&self, constants: Constants, name: &str) -> Constants;
}

impl<T: KernelType + Pod + Send + Sync> AnyTable for runtime::Table<T> {
    fn set(&self, bytes: &[u8]) -> runtime::Result<()> {
        self.set(&pod_collect_to_vec(bytes))
    }

    fn declare(&self, constants: Constants, name: &str) -> Constants {
        constants.table(name, self)
    }
}

#[pyclass(frozen, module = "deuteron._native")]
pub struct Table(Box<dyn AnyTable>);

#[pymethods]
impl Table {
    #[new]
    fn new(dtype: &str, bytes: &[u8]) -> Result<Self> {
        Ok(
            with_type!(Dtype::named(dtype)?, T => Self(Box::new(runtime::Table::<T>::new(&pod_collect_to_vec(bytes))))),
        )
    }

    fn set(&self, bytes: &[u8]) -> Result<()> {
        Ok(self.0.set(bytes)?)
    }
}

#[derive(FromPyObject)]
enum Constant<'py> {
    Flag(bool),
    /// A dtype, whether it is a scalar, and the values.
    Values(String, bool, Vec<u8>),
    Table(Bound<'py, Table>),
    Array(Bound<'py, Array>),
    Pack(Bound<'py, Pack>),
    Tally(Bound<'py, Tally>),
}

impl Constant<'_> {
    fn declare(&self, program: Program, name: &str) -> Result<Program> {
        let none = Constants::new();
        let constants = match self {
            Self::Flag(flag) => none.literal(name, *flag),
            Self::Values(dtype, is_scalar, bytes) => with_type!(Dtype::named(dtype)?, T => {
                match &pod_collect_to_vec::<u8, T>(bytes)[..] {
                    [value] if *is_scalar => none.literal(name, *value),
                    values => none.array(name, values),
                }
            }),
            Self::Table(table) => table.get().0.declare(none, name),
            Self::Array(array) => {
                with_type!(array.get().0.dtype, T => none.bind_mut(name, array.get().0.view::<T>()?))
            }
            Self::Pack(pack) => none.pack(&*pack.get().memory.lock(pack.py())?),
            Self::Tally(tally) => return tally.get().attach(program, name),
        };
        Ok(program.constants(&constants))
    }
}

/// Source with its constants, for one device.
#[pyclass(frozen, name = "Program", module = "deuteron._native")]
pub struct DeviceProgram {
    context: Context,
    program: Program,
    /// Arrays that its kernels reach by name.
    bound: Vec<Operand>,
}

#[pymethods]
impl DeviceProgram {
    /// From source text, or from the file if there is none.
    #[new]
    fn new(
        context: Context,
        origin: (PathBuf, Option<String>),
        constants: Vec<(String, Constant<'_>)>,
        is_checked: bool,
        options: Vec<String>,
    ) -> Result<Self> {
        let mut program = match origin {
            (file, Some(text)) => Program::new(file.to_string_lossy(), text),
            (file, None) => Program::from_file(file)?,
        };
        let mut bound = vec![];
        for (name, constant) in constants {
            program = constant.declare(program, &name)?;
            if let Constant::Array(array) = constant {
                bound.push(array.get().0.clone());
            }
        }
        Ok(Self {
            context,
            program: options.into_iter().fold(program, Program::option).checked(is_checked),
            bound,
        })
    }

    /// The source of its [`Outline`], whether it has variables, and whether it is whole.
    fn outline(&self) -> Result<(String, bool, bool)> {
        let Outline { source, has_variables, is_whole, .. } = self.program.outline()?;
        Ok((source, has_variables, is_whole))
    }

    /// The kernels of one new module: these, and if asked all others that the source defines.
    fn load(
        &self,
        py: Python<'_>,
        names: Vec<String>,
        with_others: bool,
    ) -> Result<BTreeMap<String, Kernel>> {
        let program = names.iter().fold(self.program.clone(), Program::kernel);
        let load = |program: &Program| self.context.device().load(program);
        let module =
            py.detach(|| if with_others { program.with_every_kernel(load) } else { load(&program) })?;
        let kernel = |KernelReport { name, .. }: &KernelReport| {
            Ok((name.clone(), Kernel::new(&self.context, module.kernel(name)?, &self.bound)))
        };
        module.report().kernels.iter().map(kernel).collect()
    }
}
