//! A pass that moves only one side, as a sparse matrix on the entries of its panel.
//!
//! There a spectator has few pairs, and gathering them costs more than their arithmetic. The sum over
//! spectators is the same for every lane, so where the lanes are many it is done once and kept.

use super::number::Sum;
use super::open::{GROUP, Open, open_pairs, want};
use super::panel::QUAD;
use super::route::PanelShape;
use crate::matvec::tables::{Cell, Pass, Spectators};
use bytemuck::{cast, cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

/// Elements below this share of the largest are the rounding of a zero, as most of J²'s are.
const NOISE: f64 = 1e-14;

/// Two elements of a row. They go to separate sums, which hides the latency of an FMA.
#[derive(Clone, Copy)]
struct Terms {
    entries: [u32; 2],
    /// The bytes of a [`Sum`].
    values: [f64; 2],
}

pub(super) struct Stored {
    /// Where the terms of each row end.
    ends: Vec<usize>,
    terms: Vec<Terms>,
}

/// The swept side of a pass.
#[derive(Clone, Copy)]
pub(super) struct Swept<'a> {
    pub pass: &'a Pass,
    pub shape: &'a PanelShape,
    pub classes: &'a [Spectators],
    pub jumps: &'a [u32],
}

/// The bytes of a matrix with at most this many rows, and elements before they are summed.
pub(super) fn bytes(rows: usize, elements: usize) -> usize {
    (elements + rows) / 2 * size_of::<Terms>() + rows * size_of::<usize>()
}

impl<'a> Swept<'a> {
    /// Visits each spectator's open pairs.
    fn for_each(self, mut visit: impl FnMut(&'a Cell, &[Open])) {
        for cell in &self.pass.cells {
            let mut wanted = vec![];
            want(cell.links.iter(), &self.shape.starts, &mut wanted);
            let class = &self.classes[cell.swept];
            let mut list = vec![Open::default(); cell.links.len() + GROUP];
            for jumps in self.jumps[class.offset..].chunks_exact(class.slots.len()).take(class.count) {
                let count = open_pairs(&wanted, jumps, &mut list);
                visit(cell, &list[..count]);
            }
        }
    }

    /// A bound on the size of its matrix.
    pub fn bytes(self) -> usize {
        let mut elements = 0;
        self.for_each(|_, open| elements += open.len() * open.len());
        bytes(self.shape.entries(), elements)
    }

    /// Sums Gₖᵀ V Gₖ over the spectators. `largest` is the largest magnitude in the blocks.
    pub fn matrix<A: Sum>(self, blocks: &[f64], largest: f64) -> Stored {
        let mut spectators = vec![];
        let mut pairs = vec![];
        let mut firsts = vec![0; self.shape.entries() + 1];
        self.for_each(|cell, open| {
            spectators.push((cell, pairs.len()..pairs.len() + open.len()));
            pairs.extend_from_slice(open);
            open.iter().for_each(|open| firsts[open.entry()] += 1);
        });
        // A counting sort gives each row the spectators that reach it.
        (1..firsts.len()).for_each(|row| firsts[row] += firsts[row - 1]);
        let mut reaching = vec![(0, Open::default()); pairs.len()];
        for (spectator, (_, range)) in spectators.iter().enumerate() {
            for &open in &pairs[range.clone()] {
                firsts[open.entry()] -= 1;
                reaching[firsts[open.entry()]] = (spectator, open);
            }
        }

        let mut matrix = Stored { ends: Vec::with_capacity(self.shape.entries()), terms: vec![] };
        let mut sums = vec![0.0; self.shape.entries()];
        let mut touched = vec![];
        for range in firsts.windows(2) {
            for &(spectator, output) in &reaching[range[0]..range[1]] {
                let (cell, inputs) = &spectators[spectator];
                let row = &blocks[cell.block + output.pair() * cell.width..];
                for input in &pairs[inputs.clone()] {
                    sums[input.entry()] += output.sign::<f64>() * input.sign::<f64>() * row[input.pair()];
                    touched.push(input.entry() as u32);
                }
            }
            let taken = touched.drain(..).map(|entry| (entry, std::mem::take(&mut sums[entry as usize])));
            let mut elements =
                taken.filter(|(_, value)| value.abs() > NOISE * largest || value.is_nan()).fuse();
            while let Some(first) = elements.next() {
                let second = elements.next().unwrap_or((first.0, 0.0));
                let values = [first.1, second.1].map(|value| cast(A::all(value)));
                matrix.terms.push(Terms { entries: [first.0, second.0], values });
            }
            matrix.ends.push(matrix.terms.len());
        }
        matrix.terms.shrink_to_fit();
        matrix
    }
}

impl Stored {
    pub fn bytes(&self) -> usize {
        size_of_val(&self.terms[..]) + size_of_val(&self.ends[..])
    }

    /// Sets one panel to the product with another. Their entries have this many registers.
    pub fn product<A: Sum>(
        &self,
        registers: usize,
        source: &[f64],
        target: &mut [f64],
    ) -> impl WithSimd<Output = ()> {
        Product { matrix: self, registers, source, target, one: A::SIGNS[0] }
    }
}

struct Product<'m, 's, 't, A> {
    one: A,
    matrix: &'m Stored,
    registers: usize,
    source: &'s [f64],
    target: &'t mut [f64],
}

impl<A: Sum> WithSimd for Product<'_, '_, '_, A> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.registers {
            1 => self.run::<S, 1>(simd),
            2 => self.run::<S, 2>(simd),
            _ if const { S::F64_LANES < QUAD } => self.run::<S, 4>(simd),
            _ => self.run::<S, 3>(simd),
        }
    }
}

impl<A: Sum> Product<'_, '_, '_, A> {
    #[inline(always)]
    fn run<S: Simd, const R: usize>(self, simd: S) {
        let (source, mut start): (&[[S::f64s; R]], _) = (cast_slice(self.source), 0);
        for (line, &end) in cast_slice_mut::<_, [S::f64s; R]>(self.target).iter_mut().zip(&self.matrix.ends) {
            let mut sums = [[simd.splat_f64s(0.0); R]; 2];
            for terms in &self.matrix.terms[start..end] {
                for (half, sums) in sums.iter_mut().enumerate() {
                    let value = simd.splat_f64s(terms.values[half]);
                    let input = &source[terms.entries[half] as usize];
                    for register in 0..R {
                        sums[register] = A::times_plus(simd, value, input[register], sums[register]);
                    }
                }
            }
            for register in 0..R {
                line[register] =
                    A::times_plus(simd, self.one.splat(simd), sums[0][register], sums[1][register]);
            }
            start = end;
        }
    }
}
