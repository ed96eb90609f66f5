//! Tallies. One has a part on the host and a part on the device, each made at its first use, and reads as their sum.

use crate::array::{
    DEUTERON_FLOAT64, DEUTERON_ON_DEVICE, DEUTERON_ON_HOST, deuteron_array, deuteron_host_array,
};
use crate::device::{Context, deuteron_device};
use crate::handle::{Object, create, deuteron_handle, get};
use crate::operand::{Operand, Staged};
use crate::pointers::{given, list, size};
use crate::ranks::deuteron_ranks;
use crate::status::{Result, bad, call, deuteron_status};
use ::deuteron_tally::{self as tally, Accumulator, Axis, DeviceTally, Layout, Scorer};
use deuteron_runtime::{DeviceName, Ranks};
use deuteron_support::get_or_make;
use parking_lot::{Mutex, MutexGuard};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// A histogram that any number of threads add into, with the same bits in any order.
pub type deuteron_tally = deuteron_handle;

/// Bins of equal width.
pub const DEUTERON_UNIFORM: i32 = 0;
/// The same, but values wrap.
pub const DEUTERON_PERIODIC: i32 = 1;
/// Bins of equal ratio.
pub const DEUTERON_LOGARITHMIC: i32 = 2;

/// An axis of a tally. A bin holds its lower edge, and the last its upper edge too.
#[repr(C)]
pub struct deuteron_axis {
    /// Their number.
    pub bins: i64,
    /// The first edge.
    pub low: f64,
    /// The last edge.
    pub high: f64,
    /// Such as `DEUTERON_LOGARITHMIC`.
    pub spacing: i32,
    /// Null, or `bins` + 1 edges in place of the three fields above.
    pub edges: *const f64,
}

impl deuteron_axis {
    fn checked(&self) -> Result<Axis> {
        let bins = size(self.bins, "the number of bins")?;
        Ok(match self.spacing {
            _ if !self.edges.is_null() => {
                if bins > 1 << 24 {
                    return Err(bad("an axis of given edges has at most 2²⁴ bins"));
                }
                let edges = deuteron_host_array(self.edges.cast(), DEUTERON_FLOAT64, self.bins + 1);
                Axis::from_edges(Operand::new(Some(&edges), "the edges")?.read::<f64>(None)?)
            }
            DEUTERON_UNIFORM => Axis::uniform(bins, self.low, self.high),
            DEUTERON_PERIODIC => Axis::periodic(bins, self.low, self.high),
            DEUTERON_LOGARITHMIC => Axis::logarithmic(bins, self.low, self.high),
            other => return Err(bad(format!("{other} is not a spacing, such as DEUTERON_UNIFORM"))),
        }?)
    }
}

/// How a tally sums. Set exactly one field.
#[repr(C)]
pub struct deuteron_sums {
    /// At least the magnitude of any sum. The sum of all |scores| is enough.
    pub bound: f64,
    /// Or what each score is rounded to a multiple of.
    pub quantum: f64,
    /// Or sums in `double`, whose last bits depend on the order.
    pub is_floating: bool,
}

impl deuteron_sums {
    fn checked(&self) -> Result<Accumulator> {
        match (self.bound != 0.0, self.quantum != 0.0, self.is_floating) {
            (true, false, false) => Ok(Accumulator::bounded(self.bound)?),
            (false, true, false) => Ok(Accumulator::with_quantum(self.quantum)?),
            (false, false, true) => Ok(Accumulator::float()),
            _ => Err(bad("a tally needs exactly one of a bound, a quantum and floating-point sums")),
        }
    }
}

/// Accounts for every entry of a tally.
#[repr(C)]
pub struct deuteron_tally_totals {
    /// The sum of the scores within the axes.
    pub inside: f64,
    /// The sum of the others.
    pub outside: f64,
    /// The entries beyond an axis.
    pub outside_entries: i64,
    /// Those left out, since a coordinate or the score was NaN.
    pub nan_entries: i64,
}

pub(crate) struct Tally {
    context: Arc<Context>,
    layout: Layout,
    /// Never replaced once it is made, since a scorer points into it.
    host: OnceLock<Mutex<tally::Tally>>,
    device: OnceLock<DeviceTally>,
}

impl Object for Tally {
    const KIND: &str = "tally";
}

impl Tally {
    pub fn on_device(&self) -> Result<&DeviceTally> {
        Ok(get_or_make(&self.device, || DeviceTally::new(&self.context.stream(), &self.layout))?)
    }

    fn on_host(&self) -> Result<MutexGuard<'_, tally::Tally>> {
        Ok(get_or_make(&self.host, || tally::Tally::new(&self.layout).map(Mutex::new))?.lock())
    }

    /// A copy of both parts together. It waits for the whole device, since a caller's kernel may score on any stream.
    fn sum(&self) -> Result<tally::Tally> {
        let mut sum = match self.device.get() {
            Some(part) => {
                self.context.device.synchronize()?;
                part.download(&self.context.stream())?
            }
            None => tally::Tally::new(&self.layout)?,
        };
        if let Some(part) = self.host.get() {
            sum.merge(&part.lock())?;
        }
        Ok(sum)
    }

    fn clear(&self) -> Result<()> {
        if let Some(part) = self.host.get() {
            part.lock().clear();
        }
        if let Some(part) = self.device.get() {
            self.context.device.synchronize()?;
            part.clear(&self.context.stream())?;
            self.context.device.synchronize()?;
        }
        Ok(())
    }

    fn fill(&self, coordinates: &[deuteron_array], scores: Option<&deuteron_array>) -> Result<()> {
        let stream = self.context.stream();
        let named = coordinates.iter().map(|array| (array, "an array of coordinates"));
        let named = named.chain(scores.map(|array| (array, "the array of scores")));
        let operands = named
            .map(|(array, what)| Operand::new(Some(array), what)?.of::<f64>())
            .collect::<Result<Vec<_>>>()?;
        let axes = coordinates.len();
        // The host is quicker than a copy to the device.
        if operands.iter().all(|operand| operand.is_at_hand(Some(&stream))) {
            let values =
                operands.iter().map(|operand| operand.read(Some(&stream))).collect::<Result<Vec<_>>>()?;
            let slices = Vec::from_iter(values.iter().map(|values| &values[..]));
            return Ok(self.on_host()?.fill(&slices[..axes], slices.get(axes).copied())?);
        }
        let staged = Staged::new(&stream, &operands)?;
        let views = (0..operands.len()).map(|index| staged.view(index)).collect::<Result<Vec<_>>>()?;
        Ok(self.on_device()?.fill(&stream, &views[..axes], views.get(axes).copied())?)
    }
}

/// Makes an empty tally of one to six axes.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_create(
    device: deuteron_device,
    axes: *const deuteron_axis,
    axis_count: i64,
    sums: Option<&deuteron_sums>,
    tally: Option<&mut deuteron_tally>,
) -> deuteron_status {
    create(tally, || {
        let axes = list(&axes, axis_count, "the axes")?
            .iter()
            .map(deuteron_axis::checked)
            .collect::<Result<Vec<_>>>()?;
        let layout = Layout::new(axes, given(sums, "the kind of sums")?.checked()?)?;
        Ok(Tally { context: get(device)?, layout, host: OnceLock::new(), device: OnceLock::new() })
    })
}

/// Adds entries from arrays of `double`, one for each axis. Without scores, each counts 1.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_fill(
    tally: deuteron_tally,
    coordinates: *const deuteron_array,
    axis_count: i64,
    scores: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| get::<Tally>(tally)?.fill(list(&coordinates, axis_count, "the coordinates")?, scores))
}

/// Gives what `deuteron_scorer.h` needs to score from the caller's own threads, `DEUTERON_ON_HOST`, or own kernels,
/// `DEUTERON_ON_DEVICE`. It is valid while the tally lives. Make no other call on the tally while host threads score.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_scorer(
    tally: deuteron_tally,
    place: i32,
    scorer: Option<&mut Scorer>,
) -> deuteron_status {
    call(|| {
        let tally = get::<Tally>(tally)?;
        let is_cpu = tally.context.device.name() == DeviceName::Cpu;
        *given(scorer, "the place for the scorer")? = match place {
            DEUTERON_ON_DEVICE if !is_cpu => tally.on_device()?.scorer(&tally.context.stream())?,
            DEUTERON_ON_HOST | DEUTERON_ON_DEVICE => tally.on_host()?.scorer(),
            _ => return Err(bad("the place is DEUTERON_ON_HOST or DEUTERON_ON_DEVICE")),
        };
        Ok(())
    })
}

/// Waits for the device, and writes the sums to an array of `double` that has the tally's shape, or one axis along which
/// the tally's last runs fastest. An overflow, a NaN score or too coarse a quantum is an error.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_values(
    tally: deuteron_tally,
    values: Option<&deuteron_array>,
) -> deuteron_status {
    call(|| {
        let tally = get::<Tally>(tally)?;
        let to = Operand::new(values, "the array for the values")?.of::<f64>()?.writable()?;
        let (to, shape) = (to.with_len(tally.layout.cells())?, tally.layout.shape());
        if to.axes.len() > 1 && to.shape() != shape {
            return Err(to.refusal(format_args!("has the shape {:?}, but the tally {shape:?}", to.shape())));
        }
        let sum = tally.sum()?;
        sum.report().check_values()?;
        to.update(Some(&tally.context.stream()), |values| {
            match to.is_row_major() {
                true => values.iter_mut().zip(sum.iter()).for_each(|(place, value)| *place = value),
                false => to.offsets().zip(sum.iter()).for_each(|(offset, value)| values[offset] = value),
            }
            Ok(())
        })
    })
}

/// Waits for the device, and accounts for the entries. It fails as `deuteron_tally_values` does.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_report(
    tally: deuteron_tally,
    totals: Option<&mut deuteron_tally_totals>,
) -> deuteron_status {
    call(|| {
        let report = get::<Tally>(tally)?.sum()?.report();
        report.check_values()?;
        *given(totals, "the place for the totals")? = deuteron_tally_totals {
            inside: report.inside,
            outside: report.outside,
            outside_entries: report.outside_entries.cast_signed(),
            nan_entries: report.nan_entries.cast_signed(),
        };
        Ok(())
    })
}

/// Waits for the device, and empties it. Scorers and kernels stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_clear(tally: deuteron_tally) -> deuteron_status {
    call(|| get::<Tally>(tally)?.clear())
}

/// Adds another tally with the same axes and sums.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_merge(tally: deuteron_tally, other: deuteron_tally) -> deuteron_status {
    call(|| {
        let added = get::<Tally>(other)?.sum()?;
        Ok(get::<Tally>(tally)?.on_host()?.merge(&added)?)
    })
}

/// Gives every rank the sum of all ranks' tallies, with the bits of one tally. All ranks must call it.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_tally_merge_ranks(
    tally: deuteron_tally,
    ranks: deuteron_ranks,
) -> deuteron_status {
    call(|| {
        let tally = get::<Tally>(tally)?;
        let mut sum = tally.sum()?;
        sum.merge_over(&*get::<Ranks>(ranks)?)?;
        drop(tally.on_host()?);
        tally.clear()?;
        Ok(tally.on_host()?.merge(&sum)?)
    })
}

/// For `deuteron_atomic_update`: add a whole number.
pub const DEUTERON_ADD: i32 = 0;
/// Add the `double` that has these bits.
pub const DEUTERON_ADD_REAL: i32 = 1;
/// Set these bits.
pub const DEUTERON_SET_BITS: i32 = 2;

/// For the Fortran module, where it is compiled without atomics: changes a word, and returns what it was.
#[unsafe(no_mangle)]
pub extern "C" fn deuteron_atomic_update(word: Option<&AtomicI64>, update: i32, operand: i64) -> i64 {
    let real = |bits: i64| f64::from_bits(bits.cast_unsigned());
    let add_real = |old| Some((real(old) + real(operand)).to_bits().cast_signed());
    word.map_or(0, |word| match update {
        DEUTERON_ADD => word.fetch_add(operand, Relaxed),
        DEUTERON_ADD_REAL => word.fetch_update(Relaxed, Relaxed, add_real).unwrap_or_default(),
        _ => word.fetch_or(operand, Relaxed),
    })
}
