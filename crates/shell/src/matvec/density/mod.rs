//! The elements ⟨f|term|i⟩ of many one- and two-body terms at once, for no particular device.
//!
//! With a term written as P Q†, and k the determinants of the spectators,
//!
//!   ⟨f|P Q†|i⟩ = Σₖ ⟨f|P|k⟩ ⟨i|Q|k⟩.
//!
//! These are the gathers of H·v, and for all P and Q of a channel the sum is a matrix product. Nothing is scattered.
//! Each rank gathers from its own rows of f, and fetches those of i in rounds.

mod channels;
mod spectators;

use super::distribution::{Fetching, Phase};
use super::numbers::Numbers;
use super::tables::Vacuum;
use super::term::Term;
use crate::basis::{Basis, COLUMNS, Label, ROWS, Sector, narrow};
use crate::{Error, Result};
use bytemuck::{Pod, Zeroable};
use channels::{Channel, Channels};
use deuteron_krylov::{self as krylov, VectorMut};
use deuteron_runtime::kernel_struct;
use spectators::{Spectators, change};
use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

/// Indexes what comes once for the final state and once for the initial.
pub(crate) const FINAL: usize = 0;
pub(crate) const INITIAL: usize = 1;

/// The jump of a spectator that cannot take the steps. Any other is four times the index of the determinant reached,
/// plus 1 for a minus sign. So a blocked one can be read like the others, as index 0 with the factor 0.
pub(crate) const BLOCKED: u32 = 2;
const MOST_DETERMINANTS: usize = 1 << 30;

kernel_struct! {
    /// A half of a term that takes the spectators of a cell into a sector.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
    pub(crate) struct DensityLink {
        /// Where the rows at hand start in the vector or the buffer.
        pub offset: u64,
        /// Where its jumps start, in the tables of the rows and of the columns.
        pub jumps: [u64; 2],
        pub pitch: u32,
        /// The rows of the sector that are at hand.
        pub first_row: u32,
        pub rows: u32,
        /// Its row or column in the channel's block.
        pub half: u32,
    }
}

/// A class of row spectators and one of column spectators, in one channel.
pub(crate) struct DensityCell {
    /// How many there are of each.
    pub spectators: [usize; 2],
    /// Its links to the final and to the initial state.
    pub links: [Range<usize>; 2],
    /// Where the channel's block starts among the sums, and the length of its rows.
    pub block: usize,
    pub width: usize,
}

/// What a device does between two exchanges with other ranks.
#[derive(Default)]
pub(crate) struct DensityUnit {
    pub cells: Vec<DensityCell>,
    pub links: Vec<DensityLink>,
}

/// It is small beside its tables, whose size it knows before they are built.
pub(crate) struct DensityPlan {
    /// Of the final and of the initial state. They have one shape, and are not folded.
    pub bases: [Arc<Basis>; 2],
    pub units: Vec<DensityUnit>,
    pub phases: Vec<Phase>,
    pub buffers: [usize; 4],
    spectators: [Spectators; 2],
    channels: Channels,
    terms: usize,
}

/// A half of a term, on each side: the number of its steps, and what they add to a label.
struct Half {
    steps: [usize; 2],
    changes: [Label; 2],
}

/// A link before its rows have a place.
struct Reach {
    half: usize,
    sector: usize,
    jumps: [usize; 2],
}

impl DensityPlan {
    /// Collective.
    pub fn new(bases: [&Arc<Basis>; 2], terms: &[Term]) -> Result<Self> {
        let ends = bases.map(|basis| &**basis);
        let initial = ends[INITIAL];
        initial.check_same_ranks(ends[FINAL])?;
        if ends
            .iter()
            .flat_map(|basis| &basis.sectors)
            .flat_map(|sector| sector.shape)
            .any(|count| count >= MOST_DETERMINANTS)
        {
            return Err(Error::past_limit(
                "two-body densities are limited to 2³⁰ determinants of one species and M",
            ));
        }
        let vacuum = Vacuum::nearest(&initial.spec)?;
        let filled = Vec::from_iter(
            initial.spec.modes.iter().zip(vacuum.filled).map(|(mode, full)| mode.hole != full),
        );
        let channels = Channels::new(&initial.spec, &filled, terms);
        let mut may_gain = vec![false; filled.len()];
        for factor in
            channels.list.iter().flat_map(|channel| &channel.halves[INITIAL]).flat_map(Term::factors)
        {
            may_gain[usize::from(factor.mode)] |=
                factor.fills == initial.spec.modes[usize::from(factor.mode)].hole;
        }
        let mut spectators =
            [Spectators::new(initial, ROWS, &may_gain)?, Spectators::new(initial, COLUMNS, &may_gain)?];

        let Fetching { units: fetched, phases, buffers } = Fetching::new(initial, Numbers::Double, |_| true)?;
        let mut units = Vec::from_iter(fetched.iter().map(|_| DensityUnit::default()));
        let me = initial.layout.ranks.rank();
        for channel in &channels.list {
            for (counts, reaches) in cells(ends, channel, &mut spectators) {
                for (unit, (holder, sectors)) in units.iter_mut().zip(&fetched) {
                    let links = [
                        placed(&reaches[FINAL], ends[FINAL], me, &ends[FINAL].own),
                        placed(&reaches[INITIAL], initial, *holder, sectors),
                    ];
                    if links.iter().all(|links| !links.is_empty()) {
                        let links = links.map(|links| {
                            unit.links.extend(&links);
                            unit.links.len() - links.len()..unit.links.len()
                        });
                        let width = channel.halves[INITIAL].len();
                        unit.cells.push(DensityCell {
                            spectators: counts,
                            links,
                            block: channel.offset,
                            width,
                        });
                    }
                }
            }
        }
        Ok(Self {
            bases: bases.map(Arc::clone),
            units,
            phases,
            buffers,
            spectators,
            channels,
            terms: terms.len(),
        })
    }

    /// The length of the blocks of all channels.
    pub fn sums(&self) -> usize {
        self.channels.sums
    }

    /// The bytes of its tables and buffers on a device.
    pub fn bytes(&self) -> u64 {
        let jumps = self.spectators[ROWS].jumps + self.spectators[COLUMNS].jumps;
        let links: usize = self.units.iter().map(|unit| size_of_val(&unit.links[..])).sum();
        (4 * jumps + links + 8 * (self.sums() + self.buffers.iter().sum::<usize>())) as u64
    }

    /// The tables of the rows and of the columns.
    pub fn jumps(&self) -> [Vec<u32>; 2] {
        self.spectators.each_ref().map(|side| side.tabulate(self.bases.each_ref().map(|basis| &**basis)))
    }
}

/// The cells of a channel: their numbers of spectators, and what they reach at each end.
fn cells(
    bases: [&Basis; 2],
    channel: &Channel,
    spectators: &mut [Spectators; 2],
) -> Vec<([usize; 2], [Vec<Reach>; 2])> {
    let halves = [FINAL, INITIAL].map(|end| {
        let half = |&term: &Term| Half {
            steps: spectators.each_mut().map(|side| side.number_steps(bases[end], term)),
            changes: [ROWS, COLUMNS].map(|side| change(bases[end], side, term)),
        };
        channel.halves[end].iter().map(half).collect::<Vec<_>>()
    });
    let initial = bases[INITIAL];
    let changes = BTreeSet::from_iter(halves[INITIAL].iter().map(|half| half.changes));
    let mut labels = BTreeSet::new();
    for sector in &initial.sectors {
        labels.extend(changes.iter().map(|changes| {
            [ROWS, COLUMNS].map(|side| initial.graphs[side].label(sector.classes[side]) + -changes[side])
        }));
    }
    // With one basis at both ends, they share their tables.
    let is_one = std::ptr::eq(bases[FINAL], initial);

    let mut cells = vec![];
    for labels in labels {
        let [rows, columns] = [ROWS, COLUMNS].map(|side| spectators[side].with_label(bases, labels[side]));
        for classes in rows.flat_map(|row| columns.clone().map(move |column| [row, column])) {
            let sectors = [FINAL, INITIAL].map(|end| {
                let sector = |half: &Half| {
                    let reached = |side: usize| {
                        let label = spectators[side].classes[classes[side]].labels[end];
                        bases[end].graphs[side].find(&(label + half.changes[side]))
                    };
                    bases[end].sector([reached(ROWS)?, reached(COLUMNS)?])
                };
                Vec::from_iter(
                    halves[end].iter().enumerate().filter_map(|(index, half)| Some((index, sector(half)?))),
                )
            });
            if sectors.iter().any(Vec::is_empty) {
                continue;
            }
            let reaches = [FINAL, INITIAL].map(|end| {
                let owner = if is_one { INITIAL } else { end };
                let reach = |&(half, sector): &(usize, usize)| {
                    let table = |side: usize| {
                        spectators[side].table(classes[side], owner, halves[end][half].steps[side])
                    };
                    Reach { half, sector, jumps: [ROWS, COLUMNS].map(table) }
                };
                sectors[end].iter().map(reach).collect()
            });
            cells.push((
                [ROWS, COLUMNS].map(|side| spectators[side].classes[classes[side]].determinants.len()),
                reaches,
            ));
        }
    }
    cells
}

/// Those that reach the rows of a rank which are `at_hand`.
fn placed(reaches: &[Reach], basis: &Basis, rank: usize, at_hand: &[Sector]) -> Vec<DensityLink> {
    let link = |reach: &Reach| {
        let part = &at_hand[reach.sector];
        (part.length() > 0).then(|| DensityLink {
            offset: part.offset as u64,
            jumps: reach.jumps.map(|start| start as u64),
            pitch: narrow(part.shape[COLUMNS]),
            first_row: narrow(basis.rows_of(rank, part.classes[ROWS]).start),
            rows: narrow(part.shape[ROWS]),
            half: narrow(reach.half),
        })
    };
    reaches.iter().filter_map(link).collect()
}

/// What a device must do for densities.
pub(crate) trait DensitySweep {
    /// Collective: this rank's share of the sums. Without a `last` vector, the initial one is at both ends.
    fn sums(&self, last: Option<&VectorMut<'_>>, initial: &VectorMut<'_>) -> krylov::Result<Vec<f64>>;
}

/// Some terms on a device.
pub(crate) struct Density {
    pub plan: Arc<DensityPlan>,
    pub sweep: Box<dyn DensitySweep>,
}

impl Density {
    /// Collective: ⟨last|term|initial⟩ for each term. Without a `last` vector, they are expectation values.
    pub fn elements(&self, last: Option<&VectorMut<'_>>, initial: &VectorMut<'_>) -> Result<Vec<f64>> {
        let mut sums = self.sweep.sums(last, initial)?;
        self.plan.bases[INITIAL].layout.ranks.sum(&mut sums)?;
        let mut elements = vec![0.0; self.plan.terms];
        for part in &self.plan.channels.parts {
            let sum = sums[part.sum as usize];
            elements[part.term as usize] += if part.is_negative { -sum } else { sum };
        }
        Ok(elements)
    }
}
