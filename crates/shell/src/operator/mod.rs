//! An operator in spectator form, and the tables that apply it. No back end is known here.
//!
//! With k a determinant of all but two quasiparticles and Gₖ the gather, with signs, of the
//! coefficients of k plus each pair that fits, H = Σₖ Gₖᵀ V Gₖ. `docs/method.md` derives it.

mod centroids;
mod channels;
mod hops;
mod piece;
mod quasiparticles;
mod schedule;
mod uncoupled;
mod vacuum;

pub(crate) use centroids::{Centroids, SOFTENING, damping};
pub(crate) use channels::{Blocks, Channels, Pair};
pub(crate) use hops::{BLOCKED, Hops, Targets, sign};
pub(crate) use piece::{Lanes, Piece};
use quasiparticles::{NormalOrdered, folds};
pub(crate) use schedule::{Cell, Link, Moving, Pass, Schedule, Slot, Spectators};
pub(crate) use uncoupled::Uncoupled;
pub(crate) use vacuum::Vacuum;
