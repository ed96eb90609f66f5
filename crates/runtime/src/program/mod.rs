//! Kernel source, and everything that specialises it.

mod build;
mod complaint;
mod constant_variables;
pub(crate) mod constants;
pub(crate) mod declarations;
mod directives;
mod extern_shared;
mod host_code;
pub(crate) mod includes;
pub(crate) mod outline;
pub(crate) mod own_names;
pub(crate) mod placement;
pub(crate) mod report;
pub(crate) mod source;
mod spelling;
mod standard;
mod tokens;
mod warp_synchronous;

use std::collections::BTreeMap;
use std::path::Path;

use crate::compiler::Compiler;
use crate::compiler::cache::Cache;
use crate::program::outline::Outline;
use crate::{Constants, Error, KernelType, Report, Result, Target};

/// Kernel source with its includes, its constants and the kernels wanted from it. It belongs to no device.
///
/// The builder's methods cannot fail; a bad name is reported when the program is compiled.
#[derive(Clone, Debug)]
#[must_use]
pub struct Program {
    pub(crate) file: String,
    pub(crate) text: String,
    pub(crate) includes: BTreeMap<String, String>,
    pub(crate) constants: Constants,
    pub(crate) is_checked: bool,
    pub(crate) kernels: Vec<String>,
    folders: Vec<String>,
    options: Vec<String>,
    cache: Cache,
}

impl Program {
    /// A program from source text. Compiler messages call it `file`. An include that is not
    /// [supplied](Self::include) is read at each load, by its path relative to the includer.
    pub fn new(file: impl Into<String>, text: impl Into<String>) -> Self {
        Self {
            file: file.into(),
            text: text.into(),
            includes: BTreeMap::new(),
            constants: Constants::new(),
            is_checked: false,
            kernels: Vec::new(),
            folders: Vec::new(),
            options: Vec::new(),
            cache: Cache::default(),
        }
    }

    /// A program from a file, with every file that it includes by a path relative to the includer.
    /// They are all read now.
    pub fn from_file(path: impl AsRef<Path>) -> Result<Self> {
        let mut reader = includes::Reader::new();
        let mut program = Self::new(path.as_ref().to_string_lossy(), reader.read(path.as_ref())?);
        reader.complete(&program.file, &program.text, &[], &mut program.includes)?;
        Ok(program)
    }

    /// Supplies the text for `#include "name"`.
    pub fn include(mut self, name: impl Into<String>, text: impl Into<String>) -> Self {
        self.includes.insert(name.into(), text.into());
        self
    }

    /// Looks for includes in this folder too, after the includer's own.
    pub fn include_path(mut self, folder: impl AsRef<Path>) -> Self {
        let folder = folder.as_ref();
        self.folders
            .push(std::path::absolute(folder).as_deref().unwrap_or(folder).to_string_lossy().into_owned());
        self
    }

    /// Adds one option for the compiler. `-D`, `-U`, `-I` and `-std=` reach every compiler. Any other that is spelt
    /// as nvcc's are, such as `--use_fast_math`, reaches NVRTC alone, and the rest reach hipRTC and the host's.
    pub fn option(mut self, option: impl Into<String>) -> Self {
        let option = option.into();
        if let Some(folder) = option.strip_prefix("-I") {
            return self.include_path(folder);
        }
        self.options.push(option);
        self
    }

    /// Declares `constexpr T name = value;` ahead of the source, with exactly the bits of `value`.
    pub fn constant<T: KernelType>(mut self, name: impl Into<String>, value: T) -> Self {
        self.constants = self.constants.literal(name, value);
        self
    }

    /// Declares the struct `T` ahead of the source.
    pub fn declare<T: KernelType>(mut self) -> Self {
        self.constants = self.constants.declare::<T>();
        self
    }

    /// Declares all of `constants` ahead of the source.
    pub fn constants(mut self, constants: &Constants) -> Self {
        self.constants.append(constants);
        self
    }

    /// Checks every index into a table, a bound buffer or an `Array`; raw pointers are not checked. Each launch
    /// then waits for its kernel, and gives [`Error::Index`](crate::Error::Index) if one was out of range.
    pub fn checked(self, is_checked: bool) -> Self {
        Self { is_checked, ..self }
    }

    /// Asks for a `__global__` function, or for an instance of a template such as `combine<float, 8>`.
    pub fn kernel(mut self, name: impl Into<String>) -> Self {
        let name = name.into();
        if !self.kernels.contains(&name) {
            self.kernels.push(name);
        }
        self
    }

    /// Keeps the compiled program in this cache instead of the default one.
    pub fn cache(self, cache: Cache) -> Self {
        Self { cache, ..self }
    }

    /// Compiles for a target whose hardware need not be present, and reports what each kernel uses.
    pub fn compile(&self, target: Target) -> Result<Report> {
        Ok(self.build(&Compiler::find(target, None)?, false)?.1)
    }

    /// The `__global__` functions of its source that are not templates, with their namespaces.
    pub fn defined_kernels(&self) -> Result<Vec<String>> {
        Ok(self.outline()?.kernels)
    }

    /// What its source defines.
    #[doc(hidden)]
    pub fn outline(&self) -> Result<Outline> {
        let expanded = self.expanded(&|name| standard::header(name, Target::Gfx(0)))?;
        let is_whole = self.is_whole(&expanded, standard::is_vendors);
        Ok(Outline::of(expanded.text, is_whole))
    }

    /// What `build` makes of it with all its [defined kernels](Self::defined_kernels) too, but for those that are
    /// overloaded, or in a branch that the preprocessor does not take.
    #[doc(hidden)]
    pub fn with_every_kernel<T>(&self, build: impl Fn(&Self) -> Result<T>) -> Result<T> {
        let build_with = |names: &[String]| build(&names.iter().fold(self.clone(), Self::kernel));
        let mut names = self.defined_kernels()?;
        match build_with(&names) {
            Err(Error::Compile { .. }) if !names.is_empty() => drop(build(self)?),
            outcome => return outcome,
        }
        names.retain(|name| !matches!(build(&self.clone().kernel(name)), Err(Error::Compile { .. })));
        build_with(&names)
    }
}
