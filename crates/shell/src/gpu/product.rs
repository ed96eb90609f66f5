//! The pieces of a product on a GPU: the tables that its kernels share, and their order.

use super::crossed::{Crossed, CrossedTables};
use super::one_sided::{OneSided, OneSidedTables};
use super::rounds::Rounds;
use crate::engine::Blueprint;
use crate::interaction::Elements;
use crate::operator::Hops;
use deuteron_runtime::{Buffer, Result, Stream, View};

pub(super) struct Product {
    row_hops: Vec<Buffer<u32>>,
    column_hops: Buffer<u32>,
    crossed: Crossed,
    one_sided: OneSided,
}

/// An operator's elements on the device.
pub(crate) struct Matrix {
    blocks: Buffer<f64>,
}

impl Product {
    pub fn new(stream: &Stream, blueprint: &Blueprint, hops: &Hops) -> Result<Self> {
        let rounds = Rounds::new(stream, blueprint, hops)?;
        let one_sided =
            OneSidedTables::new(blueprint, |pass| rounds.as_ref().is_some_and(|rounds| rounds.has(pass)));
        Ok(Self {
            crossed: CrossedTables::new(blueprint).load(stream, blueprint, &hops.columns)?,
            one_sided: one_sided.load(stream, blueprint.precision, rounds)?,
            row_hops: hops.rows.iter().map(|hops| stream.buffer_from(hops)).collect::<Result<_>>()?,
            column_hops: stream.buffer_from(&hops.columns)?,
        })
    }

    /// The bytes that it needs beyond the blueprint's tables.
    pub fn bytes(blueprint: &Blueprint) -> u128 {
        // Whether a pass goes in rounds is settled only when it is planned.
        let candidates = Rounds::candidates(blueprint);
        let one_sided = |in_rounds| {
            OneSidedTables::new(blueprint, |pass| in_rounds && candidates.contains_key(&pass)).bytes()
        };
        let panels = one_sided(false).max(if candidates.is_empty() { 0 } else { one_sided(true) });
        CrossedTables::new(blueprint).bytes() + panels + candidates.values().sum::<u128>()
    }

    pub fn load(&self, stream: &Stream, blueprint: &Blueprint, elements: &Elements) -> Result<Matrix> {
        Ok(Matrix { blocks: stream.buffer_from(&blueprint.blocks(elements).0)? })
    }

    /// Adds one piece of the product with `x` to `y`, with the row hops of one class of symmetry.
    pub fn add(
        &self,
        stream: &Stream,
        piece: usize,
        class: usize,
        matrix: &Matrix,
        x: View<'_, u8>,
        y: View<'_, u8>,
    ) -> Result<()> {
        self.crossed.add(stream, piece, &self.row_hops[class], &matrix.blocks, x, y)?;
        self.one_sided.add(stream, piece, [&self.row_hops[0], &self.column_hops], &matrix.blocks, x, y)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::basis::Layout;
    use crate::gpu::damp::Damp;
    use crate::{Precision, Problem, Schematic};
    use rayon::prelude::*;

    #[test]
    #[ignore = "needs NVRTC and hipRTC"]
    fn kernels_cross_compile() {
        // The pf shell on every target, and a space whose hops need 32 bits on one of each maker.
        let targets = ["sm_90", "gfx1100", "sm_75", "sm_80", "gfx90a"];
        for (name, precision, count) in [("Ni56", Precision::Double, 5), ("Ce120", Precision::Single, 2)] {
            let nucleus = name.parse().unwrap();
            let problem = Problem::builder(nucleus, Schematic::SurfaceDelta.for_nucleus(nucleus).unwrap())
                .build()
                .unwrap();
            let blueprint =
                Blueprint::new(&problem.blocks[0].fock, Layout::Wide, &Default::default(), precision)
                    .unwrap();
            for program in [
                CrossedTables::new(&blueprint).program(precision),
                OneSidedTables::new(&blueprint, |_| false).program(precision),
                Rounds::program(),
                Damp::program(6, precision),
                crate::bridge::program(),
                crate::gpu::Transfer::program(precision),
            ] {
                targets[..count].par_iter().for_each(|target| {
                    let report = program.compile(target.parse().unwrap()).unwrap();
                    assert!(
                        report.kernels.iter().all(|kernel| kernel.shared_bytes <= 48 << 10),
                        "{report:?}"
                    );
                });
            }
        }
    }
}
