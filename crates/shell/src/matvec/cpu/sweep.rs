//! The inner loop: for each swept spectator, gather its open pairs from the panel, multiply by V
//! with the sums in registers, and add them to the target panel.

use super::number::Sum;
use super::open::{GROUP, Open, Wanted, open_pairs, want};
use super::panel::QUAD;
use super::route::Route;
use crate::matvec::tables::{Pass, Spectators};
use bytemuck::{cast_slice, cast_slice_mut};
use pulp::{Simd, WithSimd};

/// Scratch that a thread keeps from one sweep to the next, so that the loop allocates nothing.
#[derive(Default)]
pub(super) struct Lists {
    /// Cell after cell. Of each, where those start that are outputs too, and where the others do.
    wanted: Vec<Wanted>,
    starts: Vec<usize>,
    open: Vec<Open>,
    gathered: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// No lane reaches it.
    Blocked,
    /// It lies beyond the window.
    Input,
    InputAndOutput,
}

pub(super) struct Sweep<'a, A> {
    pub pass: &'a Pass,
    pub route: &'a Route,
    /// Of the swept side.
    pub classes: &'a [Spectators],
    pub jumps: &'a [u32],
    pub blocks: &'a [A],
    /// Per strip, what the lanes do with it.
    pub roles: &'a [Role],
    pub lists: &'a mut Lists,
    /// In an entry of the panels.
    pub registers: usize,
    pub source: &'a [f64],
    pub target: &'a mut [f64],
}

impl<A: Sum> WithSimd for Sweep<'_, A> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        match self.registers {
            1 => simd.vectorize(Shaped::<A, 1>(self)),
            2 => simd.vectorize(Shaped::<A, 2>(self)),
            // Narrow registers are rounded up to whole quads.
            _ if const { S::F64_LANES < QUAD } => simd.vectorize(Shaped::<A, 4>(self)),
            _ => simd.vectorize(Shaped::<A, 3>(self)),
        }
    }
}

/// A sweep whose entries are R registers.
struct Shaped<'a, A, const R: usize>(Sweep<'a, A>);

impl<A: Sum, const R: usize> WithSimd for Shaped<'_, A, R> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let Sweep { pass, route, classes, jumps, blocks, roles, lists, source, target, .. } = self.0;
        let Lists { wanted, starts, open: list, gathered } = lists;
        wanted.clear();
        starts.clear();
        let mut most = 0;
        for cell in &pass.cells {
            for role in [Role::InputAndOutput, Role::Input] {
                starts.push(wanted.len());
                let links = cell.links.iter().filter(|link| roles[link.strip as usize] == role);
                want(links, &route.shape.starts, wanted);
            }
            most = most.max(cell.links.len());
        }
        starts.push(wanted.len());
        list.resize(list.len().max(most + GROUP), Open::default());
        gathered.resize(gathered.len().max((most * R + 1) * S::F64_LANES), 0.0);
        let skipped = gathered.as_ptr().align_offset(size_of::<S::f64s>());
        let gathered: &mut [[S::f64s; R]] =
            cast_slice_mut(&mut gathered[skipped..][..most * R * S::F64_LANES]);
        let source = cast_slice::<_, [S::f64s; R]>(source);
        let target = cast_slice_mut(target);

        let list = &mut list[..];
        // The sums leave registers for one entry and one element of V.
        let outputs = ((S::REGISTER_COUNT - R - 1) / R).clamp(3, 6);
        for (index, spectators) in &route.ranges {
            let cell = &pass.cells[*index];
            let [both, inputs] =
                [0, 1].map(|role| &wanted[starts[2 * index + role]..starts[2 * index + role + 1]]);
            if both.is_empty() {
                continue;
            }
            let class = &classes[cell.swept];
            let block = &blocks[cell.block..];
            let width = cell.width;
            let jumps = &jumps[class.offset..];
            let slots = class.slots.len();
            for jumps in jumps[spectators.start * slots..spectators.end * slots].chunks_exact(slots) {
                let targets = open_pairs(both, jumps, list);
                if targets == 0 {
                    continue;
                }
                let count = targets + open_pairs(inputs, jumps, &mut list[targets..]);
                let open = &list[..count];
                let targets = &list[..targets];
                let mut product =
                    Product { simd, block, width, open, source, gathered: &mut gathered[..open.len()] };
                // Gathering during the first sums hides the latency of the cache.
                let mut rest = match outputs {
                    4 if targets.len() >= 4 => product.add::<4, true>(targets, target),
                    6 if targets.len() >= 6 => product.add::<6, true>(targets, target),
                    _ => product.add::<0, true>(targets, target),
                };
                while !rest.is_empty() {
                    // The last two groups are about equal, because few sums cannot hide the latency of an FMA.
                    let count =
                        if rest.len() <= outputs { rest.len() } else { outputs.min(rest.len().div_ceil(2)) };
                    rest = match count {
                        1 => product.add::<1, false>(rest, target),
                        2 => product.add::<2, false>(rest, target),
                        4 if outputs >= 4 => product.add::<4, false>(rest, target),
                        5 if outputs >= 5 => product.add::<5, false>(rest, target),
                        6 if outputs >= 6 => product.add::<6, false>(rest, target),
                        _ => product.add::<3, false>(rest, target),
                    };
                }
            }
        }
    }
}

struct Product<'a, S: Simd, A, const R: usize> {
    simd: S,
    block: &'a [A],
    width: usize,
    open: &'a [Open],
    source: &'a [[S::f64s; R]],
    /// The entries of the open pairs, with their signs.
    gathered: &'a mut [[S::f64s; R]],
}

impl<S: Simd, A: Sum, const R: usize> Product<'_, S, A, R> {
    /// target[o] += ± Σᵢ V(o, i) gathered[i] for the first N outputs. Returns the rest.
    #[inline(always)]
    fn add<'o, const N: usize, const GATHERS: bool>(
        &mut self,
        outputs: &'o [Open],
        target: &mut [[S::f64s; R]],
    ) -> &'o [Open] {
        let simd = self.simd;
        let (outputs, rest) = outputs.split_at(N);
        let mut rows = [&self.block[..self.width]; N];
        for o in 0..N {
            rows[o] = &self.block[outputs[o].pair() * self.width..][..self.width];
        }
        let mut sums = [[simd.splat_f64s(0.0); R]; N];
        for (input, line) in self.open.iter().zip(&mut *self.gathered) {
            let mut values = if GATHERS { self.source[input.entry()] } else { *line };
            if GATHERS {
                let factor = input.sign::<A>().splat(simd);
                for value in &mut values {
                    *value = A::times(simd, factor, *value);
                }
                *line = values;
            }
            for o in 0..N {
                let element = rows[o][input.pair()].splat(simd);
                for register in 0..R {
                    sums[o][register] = A::times_plus(simd, element, values[register], sums[o][register]);
                }
            }
        }
        for o in 0..N {
            let factor = outputs[o].sign::<A>().splat(simd);
            let line = &mut target[outputs[o].entry()];
            for register in 0..R {
                line[register] = A::times_plus(simd, factor, sums[o][register], line[register]);
            }
        }
        rest
    }
}
