//! Programs loaded on a device, and their kernels.
#![allow(unsafe_code)]

use std::sync::Arc;

use crate::backend::{Direction, Function, Handle};
use crate::signature::{self, Parameter};
use crate::source::signature_symbol;
use crate::{Device, Error, KernelReport, Program, Report, Result};

/// A [`Program`] loaded on a device. Clones share it, and it lives as long as any of its kernels.
#[derive(Clone, Debug)]
pub struct Module(Arc<Loaded>);

#[derive(Debug)]
struct Loaded {
    image: Image,
    entries: Vec<Entry>,
    report: Report,
}

#[derive(Debug)]
pub(crate) struct Entry {
    pub function: Function,
    pub parameters: Vec<Parameter>,
}

impl Module {
    pub(crate) fn load(device: &Device, program: &Program) -> Result<Self> {
        let (binary, report) = program.build(&device.find_compiler()?)?;
        // SAFETY: the compiler for this device made the image, from trusted source.
        let image =
            Image { device: device.clone(), handle: unsafe { device.backend().load(&binary.image)? } };
        let entry = |(index, symbol): (usize, &String)| {
            Ok(Entry { function: image.function(symbol)?, parameters: image.parameters(index)? })
        };
        let entries = binary.symbols.iter().enumerate().map(entry).collect::<Result<_>>()?;
        Ok(Self(Arc::new(Loaded { image, entries, report })))
    }

    /// A kernel, by the name that was given to [`Program::kernel`].
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        let names = self.0.report.kernels.iter().map(|kernel| &kernel.name);
        match names.clone().position(|known| known == name) {
            Some(index) => Ok(Kernel { module: self.clone(), index }),
            None => Err(Error::UnknownName { name: name.to_owned(), known: names.cloned().collect() }),
        }
    }

    /// What the compiler made of the program.
    pub fn report(&self) -> &Report {
        &self.0.report
    }
}

/// A kernel that is ready for [`Stream::launch`](crate::Stream::launch). Clones are cheap.
#[derive(Clone, Debug)]
pub struct Kernel {
    module: Module,
    index: usize,
}

impl Kernel {
    /// The name that it was asked for by.
    pub fn name(&self) -> &str {
        &self.report().name
    }

    /// The device that it is loaded on.
    pub fn device(&self) -> &Device {
        &self.module.0.image.device
    }

    /// Its registers and memory.
    pub fn report(&self) -> &KernelReport {
        &self.module.0.report.kernels[self.index]
    }

    pub(crate) fn entry(&self) -> &Entry {
        &self.module.0.entries[self.index]
    }
}

/// Owns the back end's handle of a module.
#[derive(Debug)]
struct Image {
    device: Device,
    handle: Handle,
}

impl Image {
    fn function(&self, symbol: &str) -> Result<Function> {
        // SAFETY: the handle lives as long as `self`.
        unsafe { self.device.backend().function(self.handle, symbol) }
    }

    fn parameters(&self, kernel: usize) -> Result<Vec<Parameter>> {
        let count = self.read_words(&signature_symbol(kernel), 1)?[0] as usize;
        Ok(signature::decode(
            &self.read_words(&signature_symbol(kernel), 1 + count * signature::PARAMETER_WORDS)?,
        ))
    }

    /// Reads the first words of a variable that the runtime generated with at least that many.
    fn read_words(&self, symbol: &str, count: usize) -> Result<Vec<u32>> {
        let (backend, mut words) = (self.device.backend(), vec![0; count]);
        // SAFETY: both sides hold `count` words, and the vector outlives the copy on the default stream.
        unsafe {
            let from = backend.variable(self.handle, symbol)?;
            backend.copy(0, Direction::Download, from, words.as_mut_ptr() as u64, 4 * count)?;
            backend.synchronize(0)?;
        }
        Ok(words)
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { self.device.backend().unload(self.handle) };
    }
}
