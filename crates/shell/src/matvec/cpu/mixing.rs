//! The stages of a rotation, on the lines of one chunk.

use super::number::{Number, Sum};
use crate::basis::coupled::{Chunk, Group};
use crate::matvec::coupling::Way;
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

pub(super) struct Mixing<'a, T> {
    pub matrices: &'a [f64],
    pub way: Way,
    pub chunk: &'a Chunk,
    pub lines: Vec<&'a mut [T]>,
}

impl<T: Number> WithSimd for Mixing<'_, T> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        let length = self.lines[0].len();
        let wide = length - length % (8 * S::F64_LANES);
        self.mix::<S, 8>(simd, 0..wide);
        self.mix::<S, 4>(simd, wide..length);
    }
}

impl<T: Number> Mixing<'_, T> {
    /// Takes R registers of each line at a time through all stages, in a panel that stays in the cache.
    #[inline(always)]
    fn mix<S: Simd, const R: usize>(&mut self, simd: S, places: std::ops::Range<usize>) {
        let Self { matrices, way, chunk, lines } = self;
        if places.is_empty() {
            return;
        }
        let zero = [simd.splat_f64s(0.0); R];
        let width = R * S::F64_LANES;
        let mut panel = vec![zero; lines.len()];
        let mut inputs =
            vec![zero; chunk.stages.iter().flatten().map(|group| group.size as usize).max().unwrap_or(0)];
        for first in places.step_by(width) {
            for (entry, line) in panel.iter_mut().zip(&*lines) {
                copy(&line[first..], cast_slice_mut(entry), width, T::widened);
            }
            for step in 0..chunk.stages.len() {
                let stage = if *way == Way::Expanding { chunk.stages.len() - 1 - step } else { step };
                for &Group { matrix, members, size } in &chunk.stages[stage] {
                    let size = size as usize;
                    let members = &chunk.members[members as usize..][..size];
                    let matrix =
                        &matrices[matrix as usize + usize::from(*way == Way::Expanding) * size * size..];
                    for (input, &member) in inputs.iter_mut().zip(members) {
                        *input = panel[member as usize];
                    }
                    for (row, &member) in members.iter().enumerate() {
                        let mut sums = zero;
                        for (&weight, input) in matrix[row * size..][..size].iter().zip(&inputs) {
                            let weight = T::Sum::all(weight).splat(simd);
                            for register in 0..R {
                                sums[register] =
                                    T::Sum::times_plus(simd, weight, input[register], sums[register]);
                            }
                        }
                        panel[member as usize] = sums;
                    }
                }
            }
            for (entry, line) in panel.iter().zip(&mut *lines) {
                copy(cast_slice(entry), &mut line[first..], width, T::narrowed);
            }
        }
    }
}

/// As many as both have, up to `width`. With that many, which the compiler knows, it is a few vector moves.
#[inline(always)]
fn copy<A: Copy, B>(from: &[A], to: &mut [B], width: usize, convert: impl Fn(A) -> B) {
    if let (Some(from), Some(to)) = (from.get(..width), to.get_mut(..width)) {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
    } else {
        to.iter_mut().zip(from).for_each(|(to, &from)| *to = convert(from));
    }
}
