//! The work of one product, from the classes alone: which spectators meet which pairs, and where
//! these lead. It gives the exact size of every table before any is built.

use super::Channels;
use super::broad::{Broad, BroadCell, BroadLink, NO_SECTOR};
use super::reach::{Reach, Reached};
use crate::Error;
use crate::basis::{Basis, COLUMNS, Graph, Label, ROWS, narrow};
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

/// Bounds the time and memory of planning itself.
const MOST_LINKS: usize = 1 << 26;
/// A kernel finds an element of the blocks, or of their halved copy, with 31 bits.
const MOST_ELEMENTS: usize = 1 << 30;
/// A jump holds an index and a sign in 32 bits.
const MOST_DETERMINANTS: usize = (1 << 31) - 1;

/// Which side the pairs of a channel lie on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Moving {
    Rows,
    Columns,
    Both,
}

/// A class in its part as spectators: what can be added to them, and the table of where that leads.
#[derive(Debug)]
pub(crate) struct Spectators {
    /// In the schedule's own graph of this side.
    pub class: usize,
    pub count: usize,
    pub slots: Vec<Slot>,
    /// Where its `count × slots` jumps start in its side's table.
    pub offset: usize,
}

/// The steps of a pair that lie on one side: none, one or two.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Slot {
    pub(super) steps: [Option<(u16, bool)>; 2],
    /// Whether the whole pair has an odd number of steps.
    pub odd: bool,
    /// The class of the basis that they lead to.
    pub reached: usize,
    /// Whether they lead to its images, in the half that a folded basis lacks.
    pub rotated: bool,
}

/// The work of one class of spectators on one side, which are independent of each other and so
/// serve as the lines, which fill SIMD lanes. The other side is swept.
#[derive(Debug)]
pub(crate) struct Pass {
    pub moving: Moving,
    /// Index of the lines' [`Spectators`].
    pub lines: usize,
    pub strips: Vec<Strip>,
    pub cells: Vec<Cell>,
    /// What its [broad](super::broad) cells reach, which are in their sheets. It may have no others.
    pub broad_strips: BTreeSet<Strip>,
    /// The coefficients that each line gathers.
    pub gathers: f64,
}

/// The part of a sector that the lines reach through one slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Strip {
    pub slot: usize,
    pub sector: usize,
}

/// One swept class of spectators. With the lines' class it fixes the channel.
#[derive(Debug)]
pub(crate) struct Cell {
    /// Index of the swept [`Spectators`].
    pub swept: usize,
    /// Where the channel's block starts, and its side.
    pub block: usize,
    pub width: usize,
    pub links: Vec<Link>,
}

/// A pair that takes the spectators of a cell into the basis.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Link {
    /// Its place in the channel.
    pub pair: u32,
    pub strip: u32,
    /// Its slot among the swept spectators.
    pub slot: u32,
}

#[derive(Debug)]
pub(crate) struct Schedule {
    pub graphs: [Graph; 2],
    pub spectators: [Vec<Spectators>; 2],
    pub passes: Vec<Pass>,
    /// Per channel, the side of its block.
    pub widths: Vec<usize>,
    pub broad: Broad,
}

impl Slot {
    /// The mode of each, counted within the side, and whether it adds a quasiparticle.
    pub fn steps(&self) -> impl Iterator<Item = (usize, bool)> {
        self.steps.into_iter().flatten().map(|(mode, adds)| (mode.into(), adds))
    }
}

impl Spectators {
    /// Where its jumps end.
    pub fn end(&self) -> usize {
        self.offset.saturating_add(self.count.saturating_mul(self.slots.len()))
    }
}

impl Pass {
    /// The side of the lines, and the side that is swept.
    pub fn sides(&self) -> [usize; 2] {
        self.moving.sides()
    }

    pub fn all_strips(&self) -> impl Iterator<Item = &Strip> {
        self.strips.iter().chain(&self.broad_strips)
    }
}

impl Moving {
    fn sides(self) -> [usize; 2] {
        if self == Self::Rows { [COLUMNS, ROWS] } else { [ROWS, COLUMNS] }
    }

    /// Turns the order lines, swept into rows, columns.
    pub fn sides_of<T>(self, [lines, swept]: [T; 2]) -> [T; 2] {
        if self == Self::Rows { [swept, lines] } else { [lines, swept] }
    }
}

/// Numbers the spectator classes of one side, and their slots, as they come into use.
#[derive(Default)]
struct Registry {
    spectators: Vec<Spectators>,
    by_class: FxHashMap<usize, usize>,
    slots: FxHashMap<(usize, Slot), usize>,
}

impl Registry {
    fn index(&mut self, class: usize, count: usize) -> usize {
        *self.by_class.entry(class).or_insert_with(|| {
            self.spectators.push(Spectators { class, count, slots: vec![], offset: 0 });
            self.spectators.len() - 1
        })
    }

    fn slot(&mut self, index: usize, slot: Slot) -> usize {
        *self.slots.entry((index, slot)).or_insert_with(|| {
            self.spectators[index].slots.push(slot);
            self.spectators[index].slots.len() - 1
        })
    }
}

/// The kind of a pass, and the label of its lines.
type PassKey = (Moving, Label);

/// The passes and the cells so far.
#[derive(Default)]
struct Draft {
    registries: [Registry; 2],
    /// With the number of each strip.
    passes: BTreeMap<PassKey, (Pass, FxHashMap<Strip, usize>)>,
    /// By channel and number of links, each with the key of its pass.
    broad: BTreeMap<[usize; 2], Vec<(PassKey, BroadCell)>>,
}

impl Draft {
    /// The slots of a pair among these spectators of the rows and of the columns.
    fn slots(
        &mut self,
        basis: &Basis,
        reach: &Reach<'_>,
        spectators: [usize; 2],
        open: Reached,
    ) -> [usize; 2] {
        [ROWS, COLUMNS].map(|side| {
            let reached = basis.sectors[open.sector].classes[side];
            let slot = Slot { reached, rotated: open.rotated, ..reach.slots[open.pair][side] };
            self.registries[side].slot(spectators[side], slot)
        })
    }
}

impl Schedule {
    /// A cell of a broad channel is broad if it reaches beyond the first `narrow_pairs` of that.
    pub fn new(basis: &Basis, channels: &Channels, narrow_pairs: usize) -> Result<Self, Error> {
        let mut draft = Draft::default();
        let surpluses = channels.vacuum.surpluses(&basis.spec);
        let graph =
            |side: usize| Graph::with_surpluses(&basis.spec, basis.graphs[side].modes.clone(), &surpluses);
        let graphs = [graph(ROWS)?, graph(COLUMNS)?];
        let classes = [ROWS, COLUMNS].map(|side| graphs[side].classes().collect::<Vec<_>>());
        let mut widths = vec![0; channels.list.len()];
        // The pass, the place there, the channel and the halvings of each cell that is not broad.
        let mut unplaced = vec![];
        let mut total_links = 0;
        for (number, channel) in channels.list.iter().enumerate() {
            let reach = Reach::new(basis, channel);
            let moving = reach.moving();
            let [line_side, swept_side] = moving.sides();
            let partners = |line_class: usize| {
                let rest =
                    basis.spec.total - channel.conserved - graphs[line_side].label(line_class).conserved;
                graphs[swept_side]
                    .with_conserved(rest)
                    .map(move |swept_class| moving.sides_of([line_class, swept_class]))
            };
            for classes in classes[line_side].iter().copied().flat_map(partners) {
                let labels = [ROWS, COLUMNS].map(|side| graphs[side].label(classes[side]));
                let Some(halvings) = halvings(basis, labels, moving) else { continue };
                let Some(open) = reach.open_pairs(labels) else { continue };
                let last = open.iter().map(|open| open.pair).max().unwrap_or(0);
                let is_broad = channel.is_broad && last >= narrow_pairs;
                let quanta = channel.pairs[last].quanta(&basis.spec);
                let length = match is_broad {
                    true => channel.pairs.partition_point(|pair| pair.quanta(&basis.spec) <= quanta),
                    false => open.len(),
                };
                total_links += length;
                if total_links > MOST_LINKS {
                    let reason = "the truncation splits the basis into too many small sectors";
                    return Err(Error::past_limit(format!("{reason}: use fewer or tighter bounds")));
                }

                let counts = [ROWS, COLUMNS].map(|side| graphs[side].len(classes[side]));
                let spectators =
                    [ROWS, COLUMNS].map(|side| draft.registries[side].index(classes[side], counts[side]));
                let slots =
                    Vec::from_iter(open.iter().map(|&open| draft.slots(basis, &reach, spectators, open)));
                let key = (moving, labels[line_side]);
                let (pass, strip_numbers) = draft.passes.entry(key).or_insert_with(|| {
                    let lines = spectators[line_side];
                    let broad_strips = BTreeSet::new();
                    (
                        Pass { moving, lines, strips: vec![], cells: vec![], broad_strips, gathers: 0.0 },
                        FxHashMap::default(),
                    )
                });
                pass.gathers += counts[swept_side] as f64 * open.len() as f64;
                let swept = spectators[swept_side];
                let strip = |open: &Reached, slots: &[usize; 2]| Strip {
                    slot: slots[line_side],
                    sector: open.sector,
                };
                if is_broad {
                    let mut links = vec![BroadLink { sector: NO_SECTOR, slots: [0; 2], rotated: 0 }; length];
                    for (open, slots) in open.iter().zip(&slots) {
                        pass.broad_strips.insert(strip(open, slots));
                        links[open.pair] = BroadLink {
                            sector: narrow(open.sector),
                            slots: slots.map(narrow),
                            rotated: open.rotated.into(),
                        };
                    }
                    let cell = BroadCell { pass: 0, swept, is_halved: halvings == 1, links };
                    draft.broad.entry([number, length]).or_default().push((key, cell));
                    continue;
                }
                let link = |(open, slots): (&Reached, &[usize; 2])| {
                    let strip = *strip_numbers.entry(strip(open, slots)).or_insert_with_key(|&strip| {
                        pass.strips.push(strip);
                        pass.strips.len() - 1
                    });
                    Link { pair: narrow(open.pair), strip: narrow(strip), slot: narrow(slots[swept_side]) }
                };
                let links = open.iter().zip(&slots).map(link).collect();
                widths[number] = widths[number].max(last + 1);
                unplaced.push((key, pass.cells.len(), number, halvings));
                pass.cells.push(Cell { swept, block: 0, width: 0, links });
            }
        }

        let Draft { registries, passes, broad } = draft;
        let (keys, mut passes): (Vec<_>, Vec<_>) =
            passes.into_iter().map(|(key, (pass, _))| (key, pass)).unzip();
        let pass_of = |key| keys.partition_point(|&other| other < key);
        let mut starts = vec![0];
        widths.iter().for_each(|width| starts.push(starts[starts.len() - 1] + width * width));
        if starts[widths.len()] > MOST_ELEMENTS {
            return Err(Error::past_limit(
                "the pairs of this space need over 2³⁰ uncoupled elements: truncate the basis",
            ));
        }
        for (key, place, channel, halvings) in unplaced {
            let cell = &mut passes[pass_of(key)].cells[place];
            cell.block = halvings * starts[widths.len()] + starts[channel];
            cell.width = widths[channel];
        }
        let numbered = |cells: Vec<_>| {
            Vec::from_iter(cells.into_iter().map(|(key, cell)| BroadCell { pass: pass_of(key), ..cell }))
        };
        let broad = Broad::new(
            &basis.spec,
            channels,
            broad.into_iter().map(|(sheet, cells)| (sheet, numbered(cells))).collect(),
        );
        let spectators = registries.map(|registry| registry.spectators);
        let counts = spectators.iter().flatten().map(|class| class.count);
        if counts
            .chain(basis.sectors.iter().flat_map(|sector| sector.shape))
            .any(|count| count >= MOST_DETERMINANTS)
        {
            return Err(Error::past_limit(
                "one species has more than 2³¹ determinants of one M, which is the limit",
            ));
        }
        let mut schedule = Self { graphs, spectators, passes, widths, broad };
        schedule.place_jumps(0);
        Ok(schedule)
    }

    /// Lays out the tables. That of the rows starts with `reserved` jumps, and then has the lines that move both sides.
    pub fn place_jumps(&mut self, reserved: usize) {
        let two_sided = self.passes.iter().filter(|pass| pass.moving == Moving::Both);
        let two_sided: BTreeSet<usize> = two_sided.map(|pass| pass.lines).collect();
        for (side, mut offset) in [(ROWS, reserved), (COLUMNS, 0)] {
            let mut order: Vec<_> = self.spectators[side].iter_mut().enumerate().collect();
            order.sort_by_key(|(index, _)| side == ROWS && !two_sided.contains(index));
            for (_, class) in order {
                class.offset = offset;
                offset = class.end();
            }
        }
    }

    /// The number of jumps in one side's table.
    pub fn jumps(&self, side: usize) -> usize {
        self.spectators[side].iter().map(Spectators::end).max().unwrap_or(0)
    }

    /// The length of the blocks of all channels.
    pub fn elements(&self) -> usize {
        self.widths.iter().map(|width| width * width).sum()
    }

    /// The number of links in all cells that are not broad.
    pub fn links(&self) -> usize {
        self.passes.iter().flat_map(|pass| &pass.cells).map(|cell| cell.links.len()).sum()
    }
}

/// Of two cells that R turns into each other, a folded product needs the one whose lines lie in the half that its
/// basis has. Returns nothing for the other, and 1 if a cell is its own image, so that its block is halved.
fn halvings(basis: &Basis, labels: [Label; 2], moving: Moving) -> Option<usize> {
    if !basis.layout.folded {
        return Some(0);
    }
    let towards_kept = [labels[ROWS].conserved.two_m, -labels[COLUMNS].conserved.two_m];
    let order = moving.sides().map(|side| towards_kept[side]).cmp(&[0, 0]);
    order.is_ge().then_some(order.is_eq().into())
}
