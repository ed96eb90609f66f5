//! Cells with hundreds or thousands of open pairs, as a no-core space has wherever the spectators have few quanta.
//!
//! Between all those pairs V would take gigabytes. But V = Cᵀ (⊕ V_J) C, where C couples the pairs of each two orbits
//! to J. The blocks V_J are the same for every M, and take about a sixth of the arithmetic. So a product gathers the
//! coefficients of many spectators into a matrix, multiplies it by C, V_J and Cᵀ, and scatters it.

use super::uncoupled::{amplitudes, orbits_of};
use super::{Channel, Channels, NormalOrdered};
use crate::basis::{BasisSpec, narrow};
use crate::model::interaction::ScalarOperator;
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::Range;

/// The sector of a pair that leads to none.
pub(crate) const NO_SECTOR: u32 = u32::MAX;

kernel_struct! {
    /// Where a pair takes the spectators of a broad cell.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(crate) struct BroadLink {
        pub sector: u32,
        /// Among the spectators of the rows and of the columns.
        pub slots: [u32; 2],
        /// 1 if it leads to the sector by an image.
        pub rotated: u32,
    }
}

kernel_struct! {
    /// A row of C or of Cᵀ. Its entries are the pairs of two orbits, or the J to which these couple.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(crate) struct PairMixture {
        /// Where its weights start, and the places of what they multiply.
        pub weights: u32,
        pub places: u32,
        pub count: u32,
    }
}

#[derive(Debug)]
pub(crate) struct BroadCell {
    pub pass: usize,
    /// Index of the swept [`Spectators`](super::Spectators).
    pub swept: usize,
    /// Whether it is its own image in a folded basis, and so counts half.
    pub is_halved: bool,
    /// One for each pair of its sheet.
    pub links: Vec<BroadLink>,
}

/// The rows of a sheet that have one J.
#[derive(Clone, Debug)]
pub(crate) struct SheetSpin {
    pub rows: Range<usize>,
    /// Where V_J starts, and the length of its rows. The sheet uses its first rows and columns.
    pub block: usize,
    pub width: usize,
}

/// The broad cells of one channel whose pairs have at most the same quanta. They are multiplied together.
#[derive(Debug)]
pub(crate) struct Sheet {
    pub cells: Vec<BroadCell>,
    /// Each row as a sum over pairs, and each pair as a sum over rows.
    pub coupling: Vec<PairMixture>,
    pub uncoupling: Vec<PairMixture>,
    pub spins: Vec<SheetSpin>,
}

/// The charge and parity of some pairs, and their J.
type BlockKey = ([i16; 2], bool, u32);

/// V_J between some pairs of orbits, by rising quanta.
#[derive(Debug, Default)]
struct CoupledBlock {
    start: usize,
    /// For each pair of orbits, a channel and one of its pairs of modes.
    members: Vec<[usize; 2]>,
}

#[derive(Debug, Default)]
pub(crate) struct Broad {
    pub sheets: Vec<Sheet>,
    /// What the mixtures point to.
    pub weights: Vec<f64>,
    pub places: Vec<u32>,
    blocks: BTreeMap<BlockKey, CoupledBlock>,
    /// The length of all blocks.
    pub elements: usize,
}

/// The pairs of two orbits in a channel. They couple to as many J.
struct Multiplet {
    pairs: Range<usize>,
    spins: Vec<u32>,
    /// Where the square of their amplitudes starts, as [J][pair]. Its transpose follows.
    weights: usize,
}

impl Broad {
    /// The cells come by their channel and their number of links.
    pub(super) fn new(
        spec: &BasisSpec,
        channels: &Channels,
        cells: BTreeMap<[usize; 2], Vec<BroadCell>>,
    ) -> Self {
        let mut broad = Self::default();
        let mut multiplets = BTreeMap::new();
        let mut keys = vec![];
        // From the widest sheet of each channel on, whose multiplets serve the others too.
        for ([index, pairs], cells) in cells.into_iter().rev() {
            let channel = &channels.list[index];
            let all = multiplets.entry(index).or_insert_with(|| broad.multiplets(spec, channel, pairs));
            let own = &all[..all.partition_point(|multiplet| multiplet.pairs.end <= pairs)];
            let mut by_spin = BTreeMap::<u32, Vec<[usize; 2]>>::new();
            for multiplet in own {
                multiplet
                    .spins
                    .iter()
                    .for_each(|&j| by_spin.entry(j).or_default().push([index, multiplet.pairs.start]));
            }
            let mut spins = vec![];
            let mut next_rows = BTreeMap::new();
            let mut rows = 0;
            for (j, members) in by_spin {
                next_rows.insert(j, rows);
                spins.push(SheetSpin { rows: rows..rows + members.len(), block: 0, width: 0 });
                rows += members.len();
                let key = (channel.conserved.particles, channel.conserved.odd, j);
                keys.push(key);
                // Every M has the same pairs of orbits in the same order, as far as its quanta go.
                let block = broad.blocks.entry(key).or_default();
                if members.len() > block.members.len() {
                    block.members = members;
                }
            }
            let [coupling, uncoupling] = broad.mixtures(own, pairs, next_rows);
            broad.sheets.push(Sheet { cells, coupling, uncoupling, spins });
        }
        for block in broad.blocks.values_mut() {
            block.start = broad.elements;
            broad.elements += block.members.len().pow(2);
        }
        for (spin, key) in broad.sheets.iter_mut().flat_map(|sheet| &mut sheet.spins).zip(keys) {
            spin.block = broad.blocks[&key].start;
            spin.width = broad.blocks[&key].members.len();
        }
        broad
    }

    /// Those of the first pairs of a channel.
    fn multiplets(&mut self, spec: &BasisSpec, channel: &Channel, pairs: usize) -> Vec<Multiplet> {
        let modes = Vec::from_iter(channel.pairs[..pairs].iter().map(|pair| pair.modes()));
        let mut multiplets = vec![];
        let mut first = 0;
        for alike in modes.chunk_by(|&a, &b| orbits_of(&spec.modes, a) == orbits_of(&spec.modes, b)) {
            let [a, b] = alike[0].map(|mode| &spec.modes[mode]);
            let lowest = a.two_j.abs_diff(b.two_j).max((a.two_m + b.two_m).unsigned_abs()) / 2;
            let spins =
                (lowest..=(a.two_j + b.two_j) as u32 / 2).filter(|j| a.orbit != b.orbit || j % 2 == 0);
            let spins = Vec::from_iter(spins);
            let weight = |j: u32, [i, k]: [usize; 2]| {
                let (factor, coefficients) = amplitudes(&spec.modes[i], &spec.modes[k]);
                factor * coefficients[j as usize]
            };
            let weights = self.weights.len();
            self.weights.extend(spins.iter().flat_map(|&j| alike.iter().map(move |&pair| weight(j, pair))));
            self.weights.extend(alike.iter().flat_map(|&pair| spins.iter().map(move |&j| weight(j, pair))));
            multiplets.push(Multiplet { pairs: first..first + alike.len(), spins, weights });
            first += alike.len();
        }
        multiplets
    }

    /// C and Cᵀ, given the first row of each J.
    fn mixtures(
        &mut self,
        multiplets: &[Multiplet],
        pairs: usize,
        mut next_rows: BTreeMap<u32, usize>,
    ) -> [Vec<PairMixture>; 2] {
        let mut coupling = vec![PairMixture::zeroed(); pairs];
        let mut uncoupling = vec![];
        for Multiplet { pairs, spins, weights } in multiplets {
            let count = pairs.len();
            let mixture = |line: usize, places: usize| PairMixture {
                weights: narrow(weights + line * count),
                places: narrow(places),
                count: narrow(count),
            };
            let places = self.places.len();
            self.places.extend(pairs.clone().map(narrow::<u32>));
            for (line, &j) in spins.iter().enumerate() {
                let row = next_rows.entry(j).or_default();
                coupling[*row] = mixture(line, places);
                self.places.push(narrow(*row));
                *row += 1;
            }
            uncoupling.extend((count..2 * count).map(|line| mixture(line, places + count)));
        }
        [coupling, uncoupling]
    }

    /// The bytes of its tables, without the blocks.
    pub fn bytes(&self) -> usize {
        let of_sheet = |sheet: &Sheet| {
            sheet.coupling.len() * (2 * size_of::<PairMixture>() + sheet.cells.len() * size_of::<BroadLink>())
        };
        self.sheets.iter().map(of_sheet).sum::<usize>() + 8 * self.weights.len() + 4 * self.places.len()
    }

    /// The `bare` elements are those of the operator before its normal order.
    pub(super) fn blocks(
        &self,
        spec: &BasisSpec,
        channels: &Channels,
        operator: &NormalOrdered<'_>,
        bare: &ScalarOperator,
    ) -> Vec<f64> {
        let mut elements = vec![0.0; self.elements];
        let mut rest = &mut elements[..];
        // Of each pair of orbits and J: where its row starts, its column, and whether it excites.
        let mut places = FxHashMap::default();
        for (&(_, _, j), block) in &self.blocks {
            let members = Vec::from_iter(block.members.iter().map(|&[channel, pair]| {
                let pair = &channels.list[channel].pairs[pair];
                (orbits_of(&spec.modes, pair.modes()), pair.excites)
            }));
            for (place, &(orbits, excites)) in members.iter().enumerate() {
                places.insert((orbits, j), (block.start + place * members.len(), place, excites));
            }
            let own = rest.split_off_mut(..members.len().pow(2)).unwrap_or_default();
            own.par_chunks_mut(members.len()).zip(&members).for_each(|(row, left)| {
                for (element, right) in row.iter_mut().zip(&members).filter(|(_, right)| left.1 || right.1) {
                    *element = operator.merged(left.0, right.0, j);
                }
            });
        }
        for (([a, b, c, d], j), value) in bare.two_body.iter().filter(|_| !places.is_empty()) {
            let [Some(left), Some(right)] = [[a, b], [c, d]].map(|orbits| places.get(&(orbits, j))) else {
                continue;
            };
            if left.2 || right.2 {
                elements[left.0 + right.1] += value;
                elements[right.0 + left.1] = elements[left.0 + right.1];
            }
        }
        elements
    }
}
