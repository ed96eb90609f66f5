//! MFDn's binary h2 formats 0, 15099 and 15200. `docs/no-core.md` describes them.
//!
//! They list no labels. The elements run over the kinds of pair, then J, then even and odd parity, and then by rows
//! over the upper triangle of that block, whose pairs of orbits are in lexical order.

use super::Parsed;
use super::shells::{ListedOrbit, oscillator_orbits, space_of};
use crate::model::interaction::elements::placed;
use crate::model::interaction::excerpt::Keep;
use crate::model::interaction::input::Input;
use crate::model::interaction::two_body::{PackedKey, TwoBodyElements};
use crate::model::interaction::{Interaction, usable};
use crate::{Result, Species};
use bytemuck::{Pod, cast_slice};
use deuteron_support::parallel;
use std::io::{self, Write};

/// A file may have more shells than a space, but no more than these.
const HIGHEST_LISTED_SHELL: u32 = 40;
const MOST_ORBITS: u32 = (HIGHEST_LISTED_SHELL + 1) * (HIGHEST_LISTED_SHELL + 2) / 2;
/// Weights are compared to within this.
const WEIGHT_ROUNDING: f32 = 1e-4;
const HEADER: &str = "its header";
const KINDS: [&str; 3] = ["proton-proton", "proton-neutron", "neutron-neutron"];

/// Whether a file starts with a Fortran record of one of those three numbers.
pub(crate) fn starts(bytes: &[u8]) -> bool {
    [0, 15099, 15200].iter().any(|&version: &i32| bytes.starts_with(cast_slice(&[4, version, 4])))
}

/// Which pairs a file has. Arrays of three are for pairs with no, one and two neutrons.
struct Layout {
    /// The protons' come first.
    orbits: Vec<ListedOrbit>,
    weights: Vec<f32>,
    /// The bound on the weights of a pair.
    bounds: [f32; 3],
    counts: [u64; 3],
}

impl Layout {
    fn all_pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let count = self.orbits.len();
        (0..count).flat_map(move |a| (a..count).map(move |b| [a, b]))
    }

    fn kind(&self, pair: [usize; 2]) -> usize {
        pair.map(|orbit| self.orbits[orbit].0.index()).iter().sum()
    }

    fn has(&self, pair @ [a, b]: [usize; 2]) -> bool {
        self.weights[a] + self.weights[b] <= self.bounds[self.kind(pair)] + WEIGHT_ROUNDING
    }

    /// The quanta up to which it has every pair.
    fn pair_cut(&self) -> u32 {
        let quanta = |orbit: usize| 2 * self.orbits[orbit].1[0] + self.orbits[orbit].1[1];
        let absent = self.all_pairs().filter(|&pair| !self.has(pair));
        absent.map(|[a, b]| (quanta(a) + quanta(b)).saturating_sub(1)).min().unwrap_or(u32::MAX)
    }

    /// J and the pairs of each block of one kind.
    fn blocks(&self, kind: usize) -> impl Iterator<Item = (u32, Vec<[usize; 2]>)> {
        let pairs =
            Vec::from_iter(self.all_pairs().filter(|&pair| self.kind(pair) == kind && self.has(pair)));
        let highest_j = self.orbits.iter().map(|(_, shape)| shape[2]).max().unwrap_or(0);
        (0..=highest_j).flat_map(|j| [(j, 0), (j, 1)]).map(move |(j, parity)| {
            let belongs = |&[a, b]: &[usize; 2]| {
                let [[_, la, ja], [_, lb, jb]] = [a, b].map(|orbit| self.orbits[orbit].1);
                (la + lb) % 2 == parity
                    && (ja.abs_diff(jb)..=ja + jb).contains(&(2 * j))
                    && (a != b || j % 2 == 0)
            };
            (j, pairs.iter().copied().filter(belongs).collect())
        })
    }

    fn count(&self, kind: usize) -> u64 {
        self.blocks(kind).map(|(_, pairs)| pairs.len() as u64 * (pairs.len() as u64 + 1) / 2).sum()
    }
}

/// A file that may be made of Fortran records, each of which has its length before and after it.
struct Records<'a> {
    input: &'a mut Input,
    has_marks: bool,
}

impl Records<'_> {
    fn mark(&mut self, bytes: u64) -> Result<()> {
        if self.has_marks && self.input.numbers::<u32, 1>("a record")? != [bytes as u32] {
            return Err(self
                .input
                .error(format!("it is damaged: a record of {bytes} bytes has another length")));
        }
        Ok(())
    }

    fn list<T: Pod>(&mut self, count: u32) -> Result<Vec<T>> {
        let mut numbers = vec![T::zeroed(); count as usize];
        self.mark(size_of_val(&numbers[..]) as u64)?;
        self.input.fill(&mut numbers, HEADER)?;
        self.mark(size_of_val(&numbers[..]) as u64).map(|()| numbers)
    }

    fn array<T: Pod, const N: usize>(&mut self) -> Result<[T; N]> {
        self.list(N as u32).map(|numbers| std::array::from_fn(|place| numbers[place]))
    }

    fn orbit_counts(&mut self) -> Result<[u32; 2]> {
        let counts: [u32; 2] = self.array()?;
        if counts.iter().any(|&count| count > MOST_ORBITS) {
            return Err(self
                .input
                .error(format!("it has more than {MOST_ORBITS} orbits a species, which is the limit")));
        }
        Ok(counts)
    }

    /// The n, l and 2j of so many orbits.
    fn shapes(&mut self, count: u32) -> Result<Vec<[u32; 3]>> {
        let [n, l, two_j]: [Vec<u32>; 3] = [self.list(count)?, self.list(count)?, self.list(count)?];
        let shapes = Vec::from_iter((0..n.len()).map(|orbit| [n[orbit], l[orbit], two_j[orbit]]));
        let is_sound =
            |&[n, l, two_j]: &[u32; 3]| n.max(l) <= HIGHEST_LISTED_SHELL && two_j.abs_diff(2 * l) == 1;
        match shapes.iter().find(|shape| !is_sound(shape)) {
            Some([n, l, two_j]) => {
                Err(self.input.error(format!("no orbit has n = {n}, l = {l} and 2j = {two_j}")))
            }
            None => Ok(shapes),
        }
    }

    fn check_scalar(&mut self) -> Result<()> {
        match self.array::<i32, 3>()? {
            [0, 0, 0] => Ok(()),
            [j, grade, charge] => Err(self.input.error(format!(
                "it holds an operator with J0 = {j}, g0 = {grade} and Tz0 = {charge}, where an interaction has zeros"
            ))),
        }
    }

    /// Whole shells. The record has five numbers or, with two unused ones after the first, seven.
    fn layout_0(&mut self) -> Result<Layout> {
        let [bytes]: [u32; 1] = self.input.numbers(HEADER)?;
        let mut fields = vec![0u32; if bytes == 28 { 7 } else { 5 }];
        self.input.fill(&mut fields, HEADER)?;
        self.mark(4 * fields.len() as u64)?;
        let [2, .., highest @ ..=HIGHEST_LISTED_SHELL, pair_cut, like, unlike] = fields[..] else {
            return Err(self
                .input
                .error("its header is not that of protons and neutrons in up to 41 shells"));
        };
        let orbits = oscillator_orbits(highest);
        let weights = orbits.iter().map(|(_, [n, l, _])| (2 * n + l) as f32).collect();
        Ok(Layout {
            orbits,
            weights,
            bounds: [pair_cut as f32; 3],
            counts: [like, unlike, like].map(u64::from),
        })
    }

    fn layout_15099(&mut self) -> Result<Layout> {
        let mut listed = vec![];
        for (species, count) in Species::BOTH.into_iter().zip(self.orbit_counts()?) {
            let orbits = self.shapes(count)?.into_iter().map(|shape| (species, shape));
            listed.extend(orbits.zip(self.list::<f32>(count)?));
        }
        self.check_scalar()?;
        // It may list orbits that are too heavy for any of its pairs.
        let heaviest: [f32; 2] = self.array()?;
        listed.retain(|((species, _), weight)| *weight <= heaviest[species.index()] + WEIGHT_ROUNDING);
        let (orbits, weights) = listed.into_iter().unzip();
        let [pp, nn, pn] = self.array()?;
        let bounds = [pp, pn, nn];
        let _highest_two_j: [i32; 3] = self.array()?;
        let [pp, nn, pn]: [u32; 3] = self.array()?;
        Ok(Layout { orbits, weights, bounds, counts: [pp, pn, nn].map(u64::from) })
    }

    fn layout_15200(&mut self) -> Result<Layout> {
        let [protons, neutrons] = self.orbit_counts()?;
        let shapes = self.shapes(protons + neutrons)?;
        let two_tz: Vec<i32> = self.list(protons + neutrons)?;
        if (0..).zip(&two_tz).any(|(orbit, &two_tz)| two_tz != if orbit < protons { 1 } else { -1 }) {
            return Err(self
                .input
                .error("its proton orbits, with 2tz = 1, do not come before its neutron orbits"));
        }
        let species =
            two_tz.iter().map(|&two_tz| if two_tz > 0 { Species::Proton } else { Species::Neutron });
        let orbits = species.zip(shapes).collect();
        let weights = self.list(protons + neutrons)?;
        self.check_scalar()?;
        Ok(Layout { orbits, weights, bounds: self.array()?, counts: self.array()? })
    }
}

pub(crate) fn read(input: &mut Input, keep: Keep) -> Result<Parsed> {
    let [_, version, _]: [i32; 3] = input.numbers(HEADER)?;
    let mut file = Records { input, has_marks: version != 15200 };
    let (layout, kinds) = match version {
        0 => (file.layout_0()?, [0, 2, 1]),
        15099 => (file.layout_15099()?, [0, 2, 1]),
        _ => (file.layout_15200()?, [0, 1, 2]),
    };
    let (space, places) = space_of(&layout.orbits)
        .map_err(|(orbit, error)| file.input.error(format!("orbit {}: {error}", orbit + 1)))?;
    let mut interaction = Interaction::new(&file.input.name(), space);
    let cuts = interaction.hold(keep, layout.counts.into_iter().fold(0, u64::saturating_add));
    let orbits = interaction.space.orbits();

    let mut entries = vec![];
    for kind in kinds {
        let (stated, count) = (layout.counts[kind], layout.count(kind));
        if stated != count {
            let reason =
                format!("it announces {stated} {} elements, but its orbits give {count}", KINDS[kind]);
            return Err(file.input.error(reason));
        }
        let what = format!("the {} elements", KINDS[kind]);
        file.mark(4 * count)?;
        for (j, pairs) in layout.blocks(kind) {
            let in_use = |pair| placed(pair, &places).filter(|&[a, b]| cuts.has_pair(orbits[a], orbits[b]));
            let kept = Vec::from_iter(
                pairs.iter().enumerate().filter_map(|(row, &pair)| Some((row, in_use(pair)?))),
            );
            let mut values = vec![0f32; pairs.len()];
            let mut ahead = &kept[..];
            for row in 0..pairs.len() {
                file.input.fill(&mut values[row..], &what)?;
                let Some(&(_, [a, b])) = ahead.first().filter(|first| first.0 == row) else { continue };
                for &(column, [c, d]) in ahead.iter().filter(|&&(column, _)| values[column] != 0.0) {
                    let value = usable(values[column].into()).map_err(|error| file.input.error(error))?;
                    entries.push((PackedKey::new(([a, b, c, d], j)), value));
                }
                ahead = &ahead[1..];
            }
        }
        file.mark(4 * count)?;
    }
    file.input.check_end()?;
    interaction.elements.two_body = TwoBodyElements::new(entries);
    Ok(Parsed::bare(interaction, layout.pair_cut()))
}

impl Interaction {
    /// Writes the two-body elements V in MFDn's binary h2 format 15200. That has single precision, and neither
    /// one-body elements, nor kinetic energy, nor a mass scaling.
    pub fn write_h2(&self, mut file: impl Write) -> io::Result<()> {
        let whole = self.whole().map_err(io::Error::other)?;
        let orbits = self.space.orbits();
        let layout = Layout {
            orbits: orbits.iter().map(|orbit| (orbit.species, [orbit.n, orbit.l, orbit.two_j])).collect(),
            weights: orbits.iter().map(|orbit| orbit.quanta() as f32).collect(),
            bounds: [self.pair_cut().unwrap_or(2 * self.space.highest_quanta()) as f32; 3],
            counts: [0; 3],
        };
        let mut header = vec![4, 15200, 4];
        header.extend(Species::BOTH.map(|species| self.space.orbits_of(species).len() as i32));
        for field in 0..3 {
            header.extend(layout.orbits.iter().map(|(_, shape)| shape[field] as i32));
        }
        header.extend(orbits.iter().map(|orbit| if orbit.species == Species::Proton { 1 } else { -1 }));
        file.write_all(cast_slice(&header))?;
        file.write_all(cast_slice(&layout.weights))?;
        file.write_all(cast_slice(&[0i32; 3]))?;
        file.write_all(cast_slice(&layout.bounds))?;
        file.write_all(cast_slice(&[0, 1, 2].map(|kind| layout.count(kind))))?;
        for (j, pairs) in (0..3).flat_map(|kind| layout.blocks(kind)) {
            let value = |[a, b]: [usize; 2], [c, d]: [usize; 2]| {
                whole
                    .elements
                    .two_body
                    .between([a, b, c, d])
                    .find(|found| found.0 == j)
                    .map_or(0.0, |found| found.1 as f32)
            };
            let row = |row: usize| Vec::from_iter(pairs[row..].iter().map(|&right| value(pairs[row], right)));
            let values: Vec<f32> = parallel::map(0..pairs.len(), row).concat();
            file.write_all(cast_slice(&values))?;
        }
        file.flush()
    }
}
