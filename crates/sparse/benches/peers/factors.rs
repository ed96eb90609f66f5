//! Block ILU(0) of a stencil beside cuSPARSE's. That has no colours of its own, so it is given the matrix in ours.

use crate::cusparse::Forms;
use crate::gpu::{BYTES, Bench, QUEUED};
use crate::{Case, Result, compare};
use deuteron_sparse::{BlockMatrix, DeviceFactors, DeviceMatrix, FactorSettings, Ordering, Pattern, bench};
use rayon::prelude::*;
use std::time::Instant;

/// P A Pᵀ, where row i of P picks the block row `rows[i]`.
fn permuted(a: &BlockMatrix<f64>, rows: &[u32]) -> Result<BlockMatrix<f64>> {
    let pattern = a.pattern();
    let mut places = vec![0; rows.len()];
    (0..).zip(rows).for_each(|(place, &row)| places[row as usize] = place);
    let mut offsets = vec![0];
    let mut blocks = vec![];
    for &row in rows {
        let own = pattern.offsets()[row as usize]..pattern.offsets()[row as usize + 1];
        blocks.extend(own.map(|block| (places[pattern.columns()[block] as usize], block)));
        blocks[offsets[offsets.len() - 1]..].sort_unstable();
        offsets.push(blocks.len());
    }
    let columns = blocks.iter().map(|block| block.0).collect();
    let mut moved = BlockMatrix::zeros(Pattern::new(a.shape(), a.block(), offsets, columns)?)?;
    let area = a.block().area();
    let copy = |(to, &(_, from)): (&mut [f64], &(u32, usize))| {
        to.copy_from_slice(&a.values()[from * area..][..area])
    };
    moved.values_mut().par_chunks_mut(area).zip(&blocks).for_each(copy);
    Ok(moved)
}

impl Bench {
    pub fn factors(&self, case: Case) -> Result {
        let stream = &self.stream;
        let mut a = bench::host_matrix::<f64>(&case.pattern::<f64>(BYTES)?)?;
        bench::make_dominant(&mut a);
        let matrix = DeviceMatrix::upload(stream, &a)?;
        let b = bench::numbers::<f64>(a.shape()[0])?;
        let right = stream.buffer_from(&b)?;
        let x = stream.zeros::<f64>(b.len())?;
        for ordering in [Ordering::Natural, Ordering::Coloured] {
            let start = Instant::now();
            let mut factors = DeviceFactors::new(stream, &matrix, FactorSettings::new().ordering(ordering))?;
            let first = start.elapsed().as_secs_f64();
            let factor = self.seconds(1, || Ok(factors.refactor(stream, &matrix)?))?;
            let solve = self.seconds(QUEUED, || Ok(factors.solve(stream, &right, &x)?))?;
            let solution = stream.to_vec(&x)?;
            println!(
                "{}  ILU(0), {ordering}: first call {:.0} ms, factor {:.2} ms, solve {:.3} ms",
                case.label::<f64>(),
                1e3 * first,
                1e3 * factor,
                1e3 * solve
            );
            if ordering == Ordering::Natural {
                self.their_factors(&matrix, [b.clone(), solution], [factor, solve])?;
                continue;
            }
            let rows = factors.permutation();
            let side = case.block.rows();
            let gather = |all: &[f64]| {
                rows.iter().flat_map(|&row| &all[row as usize * side..][..side]).copied().collect()
            };
            let moved = DeviceMatrix::upload(stream, &permuted(&a, rows)?)?;
            self.their_factors(&moved, [gather(&b), gather(&solution)], [factor, solve])?;
        }
        Ok(())
    }

    /// Times each route, and checks its x.
    fn their_factors(
        &self,
        matrix: &DeviceMatrix<f64>,
        [b, expected]: [Vec<f64>; 2],
        ours: [f64; 2],
    ) -> Result {
        let stream = &self.stream;
        let forms = Forms::new(&self.peer, stream, matrix)?;
        let room = stream.zeros(matrix.values().len())?;
        let vectors = [stream.buffer_from(&b)?, stream.zeros(b.len())?, stream.zeros(b.len())?];
        stream.synchronize()?;
        for route in forms.ilu(&room, vectors.each_ref().map(|vector| vector.view())) {
            let route = route?;
            let mut factor = f64::INFINITY;
            for _ in 0..2 {
                (route.load)()?;
                let start = Instant::now();
                (route.factor)().and_then(|()| self.peer.synchronize())?;
                factor = factor.min(start.elapsed().as_secs_f64());
            }
            let solve = self.seconds(1, (route.solver)()?)?;
            compare(&route.name, &expected, &stream.to_vec(&vectors[2])?)?;
            println!(
                "    cuSPARSE: factor {:7.2} ms {:5.2}×  solve {:7.3} ms {:5.2}×  {}",
                1e3 * factor,
                factor / ours[0],
                1e3 * solve,
                solve / ours[1],
                route.name
            );
        }
        Ok(())
    }
}
