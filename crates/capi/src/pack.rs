//! Packs, which take their memory at their first use.

use crate::array::{DEUTERON_MAX_RANK, DEUTERON_ON_DEVICE, DEUTERON_ON_HOST, deuteron_array};
use crate::device::{Context, deuteron_device};
use crate::handle::{Object, create, deuteron_handle, get};
use crate::pointers::{deuteron_text, given};
use crate::status::{Result, bad, call, deuteron_status, unknown_name};
use deuteron_runtime::internal::untyped::{add_to_pack, addresses_in_pack};
use deuteron_runtime::{self as runtime, DeviceName, Order, PackLayout};
use deuteron_support::get_or_make;
use parking_lot::Mutex;
use std::ffi::c_void;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// Named arrays in one block of pinned memory and one on the device, which cross in one copy.
pub type deuteron_pack = deuteron_handle;

pub(crate) struct Pack {
    context: Arc<Context>,
    /// Its arrays as they were added, until its first use.
    plan: Mutex<(PackLayout, Vec<Member>)>,
    made: OnceLock<Made>,
}

/// An array's description without its pointer.
#[derive(Clone)]
struct Member {
    name: String,
    element: i32,
    is_column_major: bool,
    shape: Vec<i64>,
    lower: [i64; DEUTERON_MAX_RANK],
    bytes: u64,
}

pub(crate) struct Made {
    pub pack: Mutex<runtime::Pack>,
    /// With their addresses on the host and on the device.
    members: Vec<(Member, [u64; 2])>,
}

impl Object for Pack {
    const KIND: &str = "pack";
}

impl Pack {
    pub fn made(&self) -> Result<&Made> {
        let plan = self.plan.lock();
        get_or_make(&self.made, || {
            let mut pack = self.context.device.pack(&plan.0)?;
            let locate = |member: &Member| Ok((member.clone(), addresses_in_pack(&mut pack, &member.name)?));
            let members = plan.1.iter().map(locate).collect::<Result<_>>()?;
            Ok(Made { pack: Mutex::new(pack), members })
        })
    }

    pub fn spans(&self, is_on_device: bool) -> impl Iterator<Item = Range<u64>> {
        self.made.get().into_iter().flat_map(|made| &made.members).map(move |(member, addresses)| {
            let address = addresses[usize::from(is_on_device)];
            address..address + member.bytes
        })
    }

    pub fn device(&self) -> DeviceName {
        self.context.device.name()
    }
}

/// Makes a pack without arrays.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_pack_create(
    device: deuteron_device,
    pack: Option<&mut deuteron_pack>,
) -> deuteron_status {
    create(pack, || Ok(Pack { context: get(device)?, plan: Mutex::default(), made: OnceLock::new() }))
}

/// Adds an array of zeros with the type, shape, order and lower bounds of `like`. All must be added before any other use.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_pack_add(
    pack: deuteron_pack,
    name: deuteron_text,
    like: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let (pack, name) = (get::<Pack>(pack)?, name.get("the name")?);
        let like = deuteron_array { strides: Default::default(), ..*given(like, "the array")? };
        let (axes, bytes) = like.axes()?;
        let mut plan = pack.plan.lock();
        if pack.made.get().is_some() {
            return Err(bad(format!(
                "cannot add `{name}`, since the pack is in use: add all its arrays first"
            )));
        }
        let order = if like.is_column_major { Order::ColumnMajor } else { Order::RowMajor };
        add_to_pack(&mut plan.0, name, like.declared_type()?, &axes, order);
        plan.1.push(Member {
            name: name.to_owned(),
            element: like.element,
            is_column_major: like.is_column_major,
            shape: like.shape[..axes.len()].to_vec(),
            lower: like.lower,
            bytes: bytes as u64,
        });
        Ok(())
    })
}

/// Describes one of its arrays, `DEUTERON_ON_HOST` to fill and read, or `DEUTERON_ON_DEVICE` to pass to a kernel. The
/// memory stays where it is while the pack lives.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_pack_array(
    pack: deuteron_pack,
    name: deuteron_text,
    place: i32,
    array: Option<&mut deuteron_array>,
) -> deuteron_status {
    call(|| {
        let (object, name) = (get::<Pack>(pack)?, name.get("the name")?);
        if place != DEUTERON_ON_HOST && place != DEUTERON_ON_DEVICE {
            return Err(bad("the place is DEUTERON_ON_HOST or DEUTERON_ON_DEVICE"));
        }
        let members = &object.made()?.members;
        let Some((member, addresses)) = members.iter().find(|(member, _)| member.name == name) else {
            return Err(unknown_name(name, members.iter().map(|(member, _)| &member.name)));
        };
        let data = addresses[usize::from(place == DEUTERON_ON_DEVICE)] as *mut c_void;
        *given(array, "the place for the array")? = deuteron_array {
            is_column_major: member.is_column_major,
            lower: member.lower,
            owner: pack,
            ..deuteron_array::new(data, member.element, place, &member.shape)
        };
        Ok(())
    })
}

/// Copies all its arrays to the device, and waits, so that the host may write them again.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_pack_upload(pack: deuteron_pack) -> deuteron_status {
    call(|| {
        let pack = get::<Pack>(pack)?;
        let stream = pack.context.stream();
        stream.upload_pack(&pack.made()?.pack.lock())?;
        Ok(stream.synchronize()?)
    })
}

/// Copies all its arrays to the host, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_pack_download(pack: deuteron_pack) -> deuteron_status {
    call(|| {
        let pack = get::<Pack>(pack)?;
        let stream = pack.context.stream();
        stream.download_pack(&mut pack.made()?.pack.lock())?;
        Ok(stream.synchronize()?)
    })
}
