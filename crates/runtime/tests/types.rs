//! Implementations of `KernelType` that misdescribe their type.

use bytemuck::{Pod, Zeroable};
use deuteron_runtime::macro_support::{Struct, Type};
use deuteron_runtime::ndarray::Ix1;
use deuteron_runtime::{Constants, KernelType, Order, PackLayout, Program, Result, Table};

use crate::assert_refused;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct Liar<const LIE: u8>([u64; 2]);

impl<const LIE: u8> KernelType for Liar<LIE> {
    fn describe() -> Type {
        let structure =
            |alignment, fields| Type::Struct(Struct { name: "Liar", bytes: 16, alignment, fields });
        match (LIE, u8::describe()) {
            (0, byte) => byte,
            (1, _) => <[u64; 4]>::describe(),
            (2, _) => Type::Array(Box::new(u64::describe()), usize::MAX),
            (3, _) => structure(8, vec![("far", 64, <[u64; 2]>::describe())]),
            (4, _) => structure(0, vec![("both", 0, <[u64; 2]>::describe())]),
            (5, Type::Scalar(mut wide)) => {
                wide.bytes = 16;
                Type::Scalar(wide)
            }
            // The size is right, and the alignment is not.
            _ => structure(16, vec![("both", 0, <[u64; 2]>::describe())]),
        }
    }
}

fn assert_refused_everywhere<T: KernelType + Pod>() -> Result<()> {
    let (device, values, cause) = (crate::open("emulated"), [T::zeroed(); 3], ["`x`", "its 16 bytes"]);
    let buffer = device.stream()?.buffer_from(&values)?;
    for constants in [
        Constants::new().literal("x", values[0]),
        Constants::new().array("x", &values),
        Constants::new().table("x", &Table::new(&values)),
        Constants::new().bind("x", &buffer),
        Constants::new().bind_mut("x", &buffer),
        Constants::new().alias::<T>("x"),
    ] {
        assert_refused(device.load(&Program::new("empty.cu", "").constants(&constants)), &cause);
        assert_refused(constants.placements(), &cause);
        assert_refused(constants.header("model"), &cause);
    }
    assert_refused(device.pack(&PackLayout::new().array::<T>("x", &[3], Order::RowMajor)), &cause);
    let pack = device.pack(&PackLayout::new().array::<u8>("x", &[3], Order::RowMajor))?;
    assert_refused(pack.view::<T, Ix1>("x"), &cause);
    Ok(())
}

#[test]
fn a_false_description_is_refused() -> Result<()> {
    assert_refused_everywhere::<Liar<0>>()?;
    assert_refused_everywhere::<Liar<1>>()?;
    assert_refused_everywhere::<Liar<2>>()?;
    assert_refused_everywhere::<Liar<3>>()?;
    assert_refused_everywhere::<Liar<4>>()?;
    assert_refused_everywhere::<Liar<5>>()
}

#[test]
fn a_bound_view_must_have_the_described_alignment() -> Result<()> {
    let device = crate::open("emulated");
    let words = device.stream()?.zeros::<u64>(3)?;
    let constants = Constants::new().bind("x", words.slice(1..)?.cast::<Liar<6>>()?);
    let outcome = device.load(&Program::new("empty.cu", "").constants(&constants));
    assert_refused(outcome, &["`x`", "aligned to 16 bytes"]);
    Ok(())
}
