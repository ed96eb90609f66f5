//! An operator in spectator form, and the tables that apply it. No back end is known here.
//!
//! With k a determinant of all but two quasiparticles and Gₖ the gather, with signs, of the
//! coefficients of k plus each pair that fits, H = Σₖ Gₖᵀ V Gₖ. `docs/method.md` derives it.

mod blocks;
mod broad;
mod channels;
mod jumps;
mod quasiparticles;
mod reach;
mod schedule;
mod uncoupled;
mod vacuum;
mod work_unit;

pub(crate) use blocks::Blocks;
pub(crate) use broad::{BroadCell, BroadLink, NO_SECTOR, PairMixture, Sheet};
pub(crate) use channels::{Channel, Channels};
pub(crate) use jumps::{BLOCKED, Jumps, Targets};
pub(crate) use quasiparticles::NormalOrdered;
use quasiparticles::is_all_two_body;
pub(crate) use schedule::{Cell, Link, Moving, Pass, Schedule, Slot, Spectators, Strip};
pub(crate) use uncoupled::Uncoupled;
pub(crate) use vacuum::Vacuum;
pub(crate) use work_unit::{Lines, Portion, WorkUnit};
