//! The inner loop: for each swept spectator, gather its open pairs from the panel, multiply by V
//! with the sums in registers, and add them to the target panel.

use super::product::REGISTERS;
use crate::operator::{BLOCKED, sign};
use bytemuck::Zeroable;
use pulp::Simd;

/// One value per lane.
pub(super) type Line<S> = [<S as Simd>::f64s; REGISTERS];

/// Sums held at once: with two registers each, they leave four of AVX2's sixteen for the operands.
const OUTPUTS: usize = 6;

/// A pair that some lane of the batch can take.
pub(super) struct Wanted {
    pub pair: u32,
    pub slot: u32,
    /// Where its strip starts in the panel.
    pub start: usize,
}

/// A pair that the current spectator can take too.
#[derive(Clone, Copy, Default)]
struct Open {
    /// Its first line in the panels.
    line: usize,
    pair: u32,
    hop: u32,
}

pub(super) struct Sweep<'a, S: Simd> {
    simd: S,
    source: &'a [Line<S>],
    target: &'a mut [Line<S>],
    /// Lines per panel entry.
    depth: usize,
    open: Vec<Open>,
    gathered: Vec<Line<S>>,
}

impl<'a, S: Simd> Sweep<'a, S> {
    #[inline(always)]
    pub fn new(simd: S, source: &'a [Line<S>], target: &'a mut [Line<S>], depth: usize) -> Self {
        Self { simd, source, target, depth, open: vec![], gathered: vec![] }
    }

    /// `block` is the channel's V, of side `width`; `spectators` yields the hops of each.
    #[inline(always)]
    pub fn run<'h>(
        &mut self,
        block: &[f64],
        width: usize,
        wanted: &[Wanted],
        spectators: impl Iterator<Item = &'h [u32]>,
    ) {
        if self.open.len() < wanted.len() {
            self.open.resize(wanted.len(), Open::default());
            self.gathered.resize(wanted.len(), Zeroable::zeroed());
        }
        let (simd, source, depth) = (self.simd, self.source, self.depth);
        let (list, gathered, target) = (&mut self.open[..], &mut self.gathered[..], &mut *self.target);
        for hops in spectators {
            let mut count = 0;
            for wanted in wanted {
                let hop = hops[wanted.slot as usize];
                list[count] =
                    Open { line: (wanted.start + hop as usize / 2) * depth, pair: wanted.pair, hop };
                count += usize::from(hop != BLOCKED);
            }
            let open = &list[..count];
            for layer in 0..depth {
                let (source, target) = (&source[layer..], &mut target[layer..]);
                for (line, open) in gathered.iter_mut().zip(open) {
                    let (factor, values) = (simd.splat_f64s(sign(open.hop)), source[open.line]);
                    for register in 0..REGISTERS {
                        line[register] = simd.mul_f64s(factor, values[register]);
                    }
                }
                let product = Product { simd, block, width, open, gathered: &gathered[..count] };
                let mut outputs = open;
                while !outputs.is_empty() {
                    // Seven or eight go as two runs, because few sums cannot hide the latency of an FMA.
                    outputs = match outputs.len() {
                        1 => product.add::<1>(outputs, target),
                        2 => product.add::<2>(outputs, target),
                        3 => product.add::<3>(outputs, target),
                        4 | 7 | 8 => product.add::<4>(outputs, target),
                        5 | 9 | 10 => product.add::<5>(outputs, target),
                        _ => product.add::<OUTPUTS>(outputs, target),
                    };
                }
            }
        }
    }
}

struct Product<'a, S: Simd> {
    simd: S,
    block: &'a [f64],
    width: usize,
    open: &'a [Open],
    gathered: &'a [Line<S>],
}

impl<S: Simd> Product<'_, S> {
    /// target[o] += ± Σᵢ V(o, i) gathered[i] for the first N outputs. Returns the rest.
    #[inline(always)]
    fn add<'o, const N: usize>(&self, outputs: &'o [Open], target: &mut [Line<S>]) -> &'o [Open] {
        let simd = self.simd;
        let (outputs, rest) = outputs.split_at(N);
        let mut rows = [&self.block[..self.width]; N];
        for o in 0..N {
            rows[o] = &self.block[outputs[o].pair as usize * self.width..][..self.width];
        }
        let mut sums = [[simd.splat_f64s(0.0); REGISTERS]; N];
        for (input, line) in self.open.iter().zip(self.gathered) {
            for o in 0..N {
                let element = simd.splat_f64s(rows[o][input.pair as usize]);
                for register in 0..REGISTERS {
                    sums[o][register] = simd.mul_add_e_f64s(element, line[register], sums[o][register]);
                }
            }
        }
        for o in 0..N {
            let (factor, line) = (simd.splat_f64s(sign(outputs[o].hop)), &mut target[outputs[o].line]);
            for register in 0..REGISTERS {
                line[register] = simd.mul_add_e_f64s(factor, sums[o][register], line[register]);
            }
        }
        rest
    }
}
