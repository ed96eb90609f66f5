//! The kernels of one program, compiled for each kind of numbers when that is first used.

use crate::matvec::numbers::Numbers;
use deuteron_krylov::Precision;
use deuteron_runtime::{Buffer, Device, Kernel, Program, Result, Stream};
use deuteron_support::get_or_make;
use std::sync::OnceLock;

/// A source of `kernels/`, with the headers there.
pub(super) fn program(file: &str, source: &str) -> Program {
    let headers = [
        ("numbers.h", include_str!("../../../kernels/numbers.h")),
        ("spectator.h", include_str!("../../../kernels/spectator.h")),
        ("instructions.h", include_str!("../../../kernels/instructions.h")),
        ("matrix_unit.h", include_str!("../../../kernels/matrix_unit.h")),
        ("panel.h", include_str!("../../../kernels/panel.h")),
    ];
    headers.into_iter().fold(Program::new(file, source), |program, (name, text)| program.include(name, text))
}

pub(super) fn with_numbers(program: Program, numbers: Numbers) -> Program {
    program
        .constant("SINGLE", numbers.precision() == Precision::Single)
        .constant("TANDEM", numbers == Numbers::Tandem)
}

/// These values on a device, as the `Scalar` of such numbers.
pub(super) fn scalars(stream: &Stream, numbers: Numbers, values: &[f64]) -> Result<Buffer<u8>> {
    if numbers == Numbers::Double {
        return stream.buffer_from(bytemuck::cast_slice(values));
    }
    stream.buffer_from(bytemuck::cast_slice(&Vec::from_iter(values.iter().map(|&value| value as f32))))
}

/// Something for each kind of numbers, made when it is first asked for.
pub(super) struct ByNumbers<T>([OnceLock<T>; 3]);

impl<T> ByNumbers<T> {
    pub fn new() -> Self {
        Self(Default::default())
    }

    pub fn get(&self, numbers: Numbers, make: impl FnOnce() -> Result<T>) -> Result<&T> {
        get_or_make(&self.0[numbers as usize], make)
    }
}

pub(super) struct Kernels {
    program: Program,
    names: Vec<String>,
    loaded: ByNumbers<Vec<Kernel>>,
}

impl Kernels {
    pub fn new<N: Into<String>>(program: Program, names: impl IntoIterator<Item = N>) -> Self {
        let names: Vec<String> = names.into_iter().map(Into::into).collect();
        Self { program: names.iter().fold(program, Program::kernel), names, loaded: ByNumbers::new() }
    }

    pub fn program(&self, numbers: Numbers) -> Program {
        with_numbers(self.program.clone(), numbers)
    }

    /// In the order of their names.
    pub fn get(&self, device: &Device, numbers: Numbers) -> Result<&[Kernel]> {
        let load = || {
            let module = device.load(&self.program(numbers))?;
            self.names.iter().map(|name| module.kernel(name)).collect()
        };
        self.loaded.get(numbers, load).map(Vec::as_slice)
    }
}
