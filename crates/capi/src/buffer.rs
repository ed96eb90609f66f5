//! Memory on a device that the library owns.

use crate::array::{DEUTERON_ON_DEVICE, deuteron_array};
use crate::device::{Context, deuteron_device};
use crate::handle::{Object, add, get};
use crate::pointers::given;
use crate::status::{call, deuteron_status};
use deuteron_runtime::{self as runtime, DeviceName};
use std::ffi::c_void;
use std::ops::Range;

pub(crate) struct Buffer(runtime::Buffer<u8>);

impl Object for Buffer {
    const KIND: &str = "buffer";
}

impl Buffer {
    pub fn span(&self) -> Range<u64> {
        let address = self.0.view().address();
        address..address + self.0.len() as u64
    }

    pub fn device(&self) -> DeviceName {
        self.0.device().name()
    }
}

/// Allocates zeros on the device for the type and shape of `array`, and makes that describe them. Release its `owner`.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_allocate(
    device: deuteron_device,
    array: Option<&mut deuteron_array>,
) -> deuteron_status {
    call(|| {
        let array = given(array, "the array")?;
        let buffer = Buffer(get::<Context>(device)?.stream().zeros(array.axes()?.1)?);
        let data = buffer.span().start as *mut c_void;
        *array = deuteron_array {
            data,
            place: DEUTERON_ON_DEVICE,
            is_read_only: false,
            owner: add(buffer),
            ..*array
        };
        Ok(())
    })
}
