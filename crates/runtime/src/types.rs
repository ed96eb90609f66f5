//! The types that Rust and kernels share.

use std::any::TypeId;
use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Struct,
    Signed,
    Unsigned,
    Float,
    Bool,
    Void,
}

/// As much of a type as both languages can tell: the kind of a scalar, or the size of anything else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Element {
    pub class: Class,
    pub bytes: usize,
}

impl Element {
    pub fn of<T: 'static>() -> Self {
        macro_rules! is {
            ($($scalar:ty),+) => { $(TypeId::of::<T>() == TypeId::of::<$scalar>())||+ };
        }
        let class = match () {
            () if is!(f32, f64) => Class::Float,
            () if is!(i8, i16, i32, i64, isize) => Class::Signed,
            () if is!(u8, u16, u32, u64, usize) => Class::Unsigned,
            () if is!(bool) => Class::Bool,
            () => Class::Struct,
        };
        Self { class, bytes: size_of::<T>() }
    }
}

impl fmt::Display for Element {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.class, self.bytes) {
            (Class::Struct, bytes) => write!(f, "a {bytes}-byte struct"),
            (Class::Signed, bytes) => write!(f, "i{}", 8 * bytes),
            (Class::Unsigned, bytes) => write!(f, "u{}", 8 * bytes),
            (Class::Float, 4) => f.write_str("float"),
            (Class::Float, _) => f.write_str("double"),
            (Class::Bool, _) => f.write_str("bool"),
            (Class::Void, _) => f.write_str("void"),
        }
    }
}

/// A Rust type that the runtime can declare in a kernel: the integers, `f32`, `f64` and `bool`.
pub trait KernelType: bytemuck::NoUninit {
    /// Its name in a kernel, for use as a template argument.
    fn kernel_name() -> String {
        Element::of::<Self>().to_string()
    }
}

macro_rules! scalars {
    ($($scalar:ty),+) => { $(impl KernelType for $scalar {})+ };
}
scalars!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f32, f64);

/// A C++ constant expression with exactly the bits of a scalar.
pub(crate) fn scalar_literal(element: Element, bytes: &[u8]) -> String {
    let mut word = [0; 8];
    word[..bytes.len()].copy_from_slice(bytes);
    let bits = u64::from_le_bytes(word);
    let unused = 64 - 8 * bytes.len();
    match element.class {
        Class::Float if bytes.len() == 4 => float_literal(bits, 8, 23, "f"),
        Class::Float => float_literal(bits, 11, 52, ""),
        Class::Bool => (bits != 0).to_string(),
        Class::Signed => match (bits << unused).cast_signed() >> unused {
            i64::MIN => format!("({} - 1)", i64::MIN + 1),
            value => value.to_string(),
        },
        _ => format!("{bits}u"),
    }
}

/// Prints an IEEE 754 number as its integer significand times a power of two, which is exact.
fn float_literal(bits: u64, exponent_bits: u32, fraction_bits: u32, suffix: &str) -> String {
    let sign = if bits >> (exponent_bits + fraction_bits) == 1 { "-" } else { "" };
    let all_ones = (1 << exponent_bits) - 1;
    let exponent = (bits >> fraction_bits & all_ones).cast_signed();
    let fraction = bits & ((1 << fraction_bits) - 1);
    let bias = (all_ones / 2).cast_signed() + i64::from(fraction_bits);
    let quiet = 1 << (fraction_bits - 1);
    match (exponent == all_ones.cast_signed(), fraction) {
        (true, 0) => format!("{sign}__builtin_huge_val{suffix}()"),
        (true, _) if fraction & quiet == 0 => format!("{sign}__builtin_nans{suffix}(\"{fraction:#x}\")"),
        (true, _) => format!("{sign}__builtin_nan{suffix}(\"{:#x}\")", fraction - quiet),
        _ if exponent == 0 => format!("{sign}{fraction:#x}p{}{suffix}", 1 - bias),
        _ => format!("{sign}{:#x}p{}{suffix}", fraction | 1 << fraction_bits, exponent - bias),
    }
}
