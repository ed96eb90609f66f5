//! The work of a scalar operator's product in one basis, for no particular device.

use super::distribution::Distribution;
use super::tables::{Blocks, Channels, Jumps, Schedule, Strip, Vacuum, WorkUnit};
use crate::Error;
use crate::basis::{Basis, BasisSpec, COLUMNS, Orientation, ROWS, Shape, VectorLayout};
use crate::model::interaction::ScalarOperator;
use deuteron_krylov::Precision;
use deuteron_support::parallel;
use std::sync::Arc;

const SMALL_TABLES: u128 = 256 << 20;

/// A basis and the work of a product in it. It is small, and sizes everything that is not.
#[derive(Debug)]
pub(crate) struct MatvecPlan {
    pub basis: Arc<Basis>,
    pub precision: Precision,
    pub channels: Channels,
    pub schedule: Schedule,
    /// Together they make one product.
    pub units: Vec<WorkUnit>,
    pub distribution: Distribution,
    /// The memory that an engine may spend on what only speeds it up.
    pub spare_bytes: usize,
    pub tuning: Tuning,
}

/// How a GPU multiplies by V.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Arithmetic {
    /// With NVIDIA's matrix instructions for f64 and f16.
    MatrixUnit,
    /// With plain multiply-adds, on sums in registers.
    Portable,
}

/// The methods of a product, and the sizes at which they change. They change its speed, and never its result.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tuning {
    pub arithmetic: Arithmetic,
    /// From this mean length of a work item on, tiles are of 32 spectators and outputs are merged.
    pub long_item: f64,
    /// Fewer slots would leave a merged group too empty.
    pub smallest_family: usize,
    /// A one-sided pass is planned from so many lines on.
    pub fewest_planned_lines: usize,
    pub spectators_per_block: usize,
    /// Sums that wait in shared memory. More would take too much from the L1 cache, and with less than a third a
    /// plan saves little.
    pub waiting_sums: usize,
    /// A channel with more pairs is broad. So are those of its cells that reach beyond its first `narrow_pairs`.
    pub broad_pairs: usize,
    pub narrow_pairs: usize,
    /// The coefficients of broad cells that a GPU gathers at a time.
    pub gathered: usize,
}

impl Tuning {
    pub const SHIPPED: Self = Self {
        arithmetic: Arithmetic::MatrixUnit,
        long_item: 800.0,
        smallest_family: 3,
        fewest_planned_lines: 1024,
        spectators_per_block: 1000,
        waiting_sums: 300,
        broad_pairs: 400,
        narrow_pairs: 96,
        gathered: 1 << 22,
    };
}

/// A basis and its schedule, before the ranks divide it.
struct Candidate(Basis, Schedule, Channels);

impl Candidate {
    fn new(basis: Basis, vacuum: Vacuum, tuning: Tuning) -> Result<Self, Error> {
        let channels = Channels::new(&basis.spec, vacuum, tuning.broad_pairs);
        Schedule::new(&basis, &channels, tuning.narrow_pairs).map(|schedule| Self(basis, schedule, channels))
    }

    fn usual(basis: Basis) -> Result<Self, Error> {
        let vacuum = Vacuum::nearest(&basis.spec)?;
        Self::new(basis, vacuum, Tuning::SHIPPED)
    }

    fn table_bytes(&self) -> u128 {
        schedule_bytes(&self.0, &self.1)
    }
}

/// Bytes of the jumps, the partitions and the links.
fn schedule_bytes(basis: &Basis, schedule: &Schedule) -> u128 {
    let jumps = schedule.jumps(ROWS) as u128 + schedule.jumps(COLUMNS) as u128;
    4 * (jumps + (basis.determinants(ROWS) + basis.determinants(COLUMNS)) as u128)
        + (12 * schedule.links() + schedule.broad.bytes()) as u128
}

impl MatvecPlan {
    /// Where the usual cut makes the tables large, it moves to the boundary between shells that makes them smallest.
    pub fn new(
        spec: &BasisSpec,
        orientation: Orientation,
        layout: &VectorLayout,
        precision: Precision,
    ) -> Result<Arc<Self>, Error> {
        let mut best = Candidate::usual(Basis::new(spec, orientation, layout)?)?;
        if best.table_bytes() >= SMALL_TABLES.max(2 * best.0.dimension as u128) {
            let with = |shape| Basis::with_shape(spec, shape, layout).and_then(Candidate::usual).ok();
            let others = parallel::map(Shape::between_shells(spec, orientation), with);
            best = others.into_iter().flatten().fold(best, |best, other| {
                if other.table_bytes() < best.table_bytes() { other } else { best }
            });
        }
        Ok(Self::divided(best, precision, Tuning::SHIPPED))
    }

    #[cfg(test)]
    pub fn for_basis(
        basis: Basis,
        vacuum: Vacuum,
        precision: Precision,
        tuning: Tuning,
    ) -> Result<Arc<Self>, Error> {
        Ok(Self::divided(Candidate::new(basis, vacuum, tuning)?, precision, tuning))
    }

    fn divided(
        Candidate(basis, mut schedule, channels): Candidate,
        precision: Precision,
        tuning: Tuning,
    ) -> Arc<Self> {
        let (distribution, units) = Distribution::new(&basis, &mut schedule, precision.bytes());
        Arc::new(Self {
            basis: Arc::new(basis),
            precision,
            channels,
            schedule,
            units,
            distribution,
            spare_bytes: usize::MAX,
            tuning,
        })
    }

    /// The [distance](Basis::distance) of the sector that a strip lies in.
    pub fn distance(&self, strip: &Strip) -> u32 {
        self.basis.distance(&self.basis.sectors[strip.sector])
    }

    pub fn jumps(&self) -> Jumps {
        Jumps::new(&self.basis, &self.schedule, &self.units, &self.distribution.round_jumps)
    }

    pub fn blocks(&self, elements: &ScalarOperator) -> Blocks {
        Blocks::new(&self.basis, &self.channels, &self.schedule, elements)
    }

    /// Bytes of the tables, of the blocks of H, J², T² and two more, and of the buffers.
    pub fn table_bytes(&self) -> u128 {
        let blocks = 40
            * ((1 + usize::from(self.basis.layout.folded)) * self.schedule.elements()
                + self.schedule.broad.elements);
        let odd_jumps = if self.basis.layout.folded {
            4 * Jumps::two_sided_length(&self.schedule, &self.units)
        } else {
            0
        };
        let buffers = self.distribution.most_buffered() as u128 * self.precision.bytes() as u128;
        schedule_bytes(&self.basis, &self.schedule)
            + (blocks + odd_jumps + self.distribution.table_bytes()) as u128
            + buffers
    }
}
