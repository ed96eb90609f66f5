//! The work units of a product on a GPU: the tables that its kernels share, and their order.

use super::broad::{Broad, BroadTables};
use super::matrix::Matrix;
use super::one_sided::{OneSided, OneSidedTables};
use super::one_sided_planned::Planned;
use super::two_sided::{TwoSided, TwoSidedTables};
use crate::matvec::numbers::{Numbers, Scope};
use crate::matvec::plan::MatvecPlan;
use crate::matvec::tables::Jumps;
use crate::model::interaction::ScalarOperator;
use deuteron_runtime::{Buffer, Result, Stream, View};
use deuteron_support::parallel;

pub(super) struct Product {
    row_jumps: Vec<Buffer<u32>>,
    column_jumps: Buffer<u32>,
    two_sided: TwoSided,
    one_sided: OneSided,
    broad: Option<Broad>,
}

impl Product {
    pub fn new(stream: &Stream, matvec: &MatvecPlan, jumps: &Jumps) -> Result<Self> {
        let planned = Planned::new(stream, matvec, jumps)?;
        let one_sided =
            OneSidedTables::new(matvec, |pass| planned.as_ref().is_some_and(|planned| planned.has(pass)));
        Ok(Self {
            two_sided: TwoSidedTables::new(matvec).load(stream, matvec, &jumps.columns)?,
            one_sided: one_sided.load(stream, planned)?,
            broad: BroadTables::new(matvec).map(|tables| tables.load(stream, matvec)).transpose()?,
            row_jumps: jumps.rows.iter().map(|jumps| stream.buffer_from(jumps)).collect::<Result<_>>()?,
            column_jumps: stream.buffer_from(&jumps.columns)?,
        })
    }

    /// The bytes that it needs beyond the plan's tables.
    pub fn bytes(matvec: &MatvecPlan) -> u128 {
        // Whether a pass takes the planned kernel is settled only when its plan is made.
        let candidates = Planned::candidates(matvec);
        let one_sided = |is_planned| {
            OneSidedTables::new(matvec, |pass| is_planned && candidates.contains_key(&pass)).bytes()
        };
        let panels = one_sided(false).max(if candidates.is_empty() { 0 } else { one_sided(true) });
        let broad = BroadTables::new(matvec).map_or(0, |tables| tables.bytes());
        TwoSidedTables::new(matvec).bytes() + broad + panels + candidates.values().sum::<u128>()
    }

    /// It compiles the kernels side by side, which saves a first run some seconds.
    pub fn load(
        &self,
        stream: &Stream,
        matvec: &MatvecPlan,
        elements: &ScalarOperator,
        numbers: Numbers,
    ) -> Result<Matrix> {
        let planned = self.one_sided.planned.iter().map(|planned| &planned.kernels);
        let all = [&self.two_sided.kernels, &self.one_sided.kernels].into_iter().chain(planned);
        let all = all.chain(self.broad.iter().map(|broad| &broad.kernels));
        let device = stream.device();
        parallel::map(all, |kernels| kernels.get(device, numbers).map(drop))
            .into_iter()
            .collect::<Result<()>>()?;
        Matrix::new(stream, matvec, numbers, &matvec.blocks(elements))
    }

    /// Adds one work unit of the product with `x` to `y`.
    pub fn add(
        &self,
        stream: &Stream,
        unit: usize,
        scope: Scope,
        matrix: &Matrix,
        x: View<'_, u8>,
        y: View<'_, u8>,
    ) -> Result<()> {
        self.two_sided.add(stream, unit, scope, &self.row_jumps[scope.signatures[0]], matrix, [x, y])?;
        if let Some(broad) = &self.broad {
            let jumps = [&self.row_jumps[scope.signatures[0]], &self.row_jumps[0], &self.column_jumps];
            broad.add(stream, unit, scope, jumps, matrix, [x, y])?;
        }
        self.one_sided.add(
            stream,
            unit,
            scope.window,
            [&self.row_jumps[0], &self.column_jumps],
            matrix,
            [x, y],
        )
    }
}
