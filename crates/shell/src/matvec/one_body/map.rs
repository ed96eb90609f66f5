//! Terms between two bases of the same shape.
//!
//! A term such as a†ᵢ aₖ is a signed map of the rows times a signed map of the
//! columns. So it takes a rectangle of one sector to a rectangle of another. Densities, ladder operators
//! and spectroscopic amplitudes are all sums over these patches.

use crate::basis::narrow;
use crate::basis::{Basis, COLUMNS, Determinant, ROWS};
use crate::matvec::term::{Step, Term, follow};
use bytemuck::{Pod, Zeroable};
use deuteron_runtime::kernel_struct;
use deuteron_support::parallel;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

kernel_struct! {
    /// Where a term takes one determinant. Rows are counted within their ranks.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(crate) struct Entry {
        /// In the source class.
        pub index: u32,
        /// Twice its index in the target class, plus 1 for a minus sign.
        pub jump: u32,
    }
}

kernel_struct! {
    /// What one term does between two sectors.
    #[derive(Clone, Copy, Debug, Pod, Zeroable)]
    pub(crate) struct Patch {
        /// Its first block of threads on a GPU.
        pub first: u64,
        /// Where the source and target sectors start.
        pub offsets: [u64; 2],
        /// Where its rows and its columns start among the entries, and how many they are.
        pub entries: [u64; 2],
        pub counts: [u32; 2],
        /// The row lengths of the source and target sectors.
        pub pitches: [u32; 2],
        pub term: u64,
    }
}

/// The patches into this rank's rows, before their sources have a place.
pub(super) struct Map {
    pub entries: Vec<Entry>,
    /// For each rank that holds sources: the patches, each with its source sector.
    pub by_rank: Vec<Vec<(usize, Patch)>>,
}

/// Per class of one side, the image under R of each determinant, and a number that is odd for a minus sign.
type Images = FxHashMap<usize, Vec<(Determinant, u32)>>;

fn images(basis: &Basis, side: usize) -> Option<Images> {
    let signature = basis.signatures[side].as_ref().filter(|_| basis.layout.folded)?;
    let of_class = |(&class, determinants): (&usize, &Vec<Determinant>)| {
        (class, determinants.iter().map(|&determinant| signature.of(determinant)).collect())
    };
    Some(parallel::map(&basis.listings()[side].determinants, of_class).into_iter().collect())
}

/// Per class of one side: each occupied mode of each determinant, with the index of that, in order. Among hundreds of
/// modes, a term that empties one acts on too few determinants to try them all.
type Holders = FxHashMap<usize, Vec<(u16, u32)>>;

/// With `images`, they are those of the images.
fn holders(basis: &Basis, side: usize, images: Option<&Images>) -> Holders {
    let of_class = |(&class, determinants): (&usize, &Vec<Determinant>)| {
        let mut holders = vec![];
        for (index, &own) in determinants.iter().enumerate() {
            let determinant = images.map_or(own, |images| images[&class][index].0);
            holders.extend(determinant.occupied().map(|mode| (narrow(mode), narrow(index))));
        }
        holders.sort_unstable();
        (class, holders)
    };
    parallel::map(&basis.listings()[side].determinants, of_class).into_iter().collect()
}

/// The indices of those determinants of a class on which the steps may act.
fn candidates(holders: Option<&[(u16, u32)]>, steps: &[Step], count: usize) -> Vec<usize> {
    match (holders, steps.iter().find(|&&step| step != Step::Pass)) {
        (Some(holders), Some(&Step::Empty(mode))) => {
            let own = &holders[holders.partition_point(|holder| usize::from(holder.0) < mode)..];
            own.iter()
                .take_while(|holder| usize::from(holder.0) == mode)
                .map(|holder| holder.1 as usize)
                .collect()
        }
        _ => (0..count).collect(),
    }
}

/// The entries of one side, by source class, target class and the rank of the source. With `images`, the steps act
/// on those.
fn side_entries(
    from: &Basis,
    to: &Basis,
    side: usize,
    steps: &[Step],
    images: Option<&Images>,
    holders: Option<&Holders>,
) -> Vec<([usize; 3], Vec<Entry>)> {
    let of_class = |(&class, determinants): (&usize, &Vec<Determinant>)| {
        let mut lists = BTreeMap::<[usize; 3], Vec<Entry>>::new();
        let images = images.map(|images| &images[&class]);
        for mut index in candidates(holders.map(|holders| &holders[&class][..]), steps, determinants.len()) {
            let (determinant, turns) = images.map_or((determinants[index], 0), |images| images[index]);
            let Some((reached, swaps)) = follow(steps, determinant) else {
                continue;
            };
            let Some([target, mut place]) = to.listings()[side].place(reached) else { continue };
            let mut rank = 0;
            if side == ROWS {
                let own = to.own_rows(target);
                if !own.contains(&place) {
                    continue;
                }
                rank = from.rank_of(class, index);
                (index, place) = (index - from.rows_of(rank, class).start, place - own.start);
            }
            lists
                .entry([class, target, rank])
                .or_default()
                .push(Entry { index: narrow(index), jump: narrow::<u32>(2 * place) + (swaps + turns) % 2 });
        }
        lists
    };
    parallel::map(&from.listings()[side].determinants, |class| Vec::from_iter(of_class(class)))
        .into_iter()
        .flatten()
        .collect()
}

impl Map {
    pub fn new(from: &Basis, to: &Basis, terms: &[Term]) -> Self {
        let _ = (from.listings(), to.listings());
        let mut entries = vec![];
        // Per side, use of images and steps, then per source class: the target class, the rank, and the start and number of the entries.
        let mut known = FxHashMap::<(usize, bool, Vec<Step>), FxHashMap<usize, Vec<[usize; 4]>>>::default();
        let mut by_rank = vec![vec![]; from.layout.ranks.count()];
        let images = [ROWS, COLUMNS].map(|side| images(from, side));
        let mut all_holders = FxHashMap::default();
        let sets = if from.layout.folded { 2 } else { 1 };
        for (index, &term) in terms.iter().cycle().take(sets * terms.len()).enumerate() {
            let is_image = index >= terms.len();
            let keys = [ROWS, COLUMNS].map(|side| (side, is_image, term.steps(from, side)));
            for key in &keys {
                known.entry(key.clone()).or_insert_with(|| {
                    let mut by_class = FxHashMap::<_, Vec<_>>::default();
                    let side = key.0;
                    let images = images[side].as_ref().filter(|_| is_image);
                    let is_sparse = !from.spec.is_all_bits() && terms.len() > 1;
                    let holders = is_sparse.then(|| {
                        &*all_holders.entry((side, is_image)).or_insert_with(|| holders(from, side, images))
                    });
                    for ([class, target, rank], list) in side_entries(from, to, side, &key.2, images, holders)
                    {
                        by_class.entry(class).or_default().push([target, rank, entries.len(), list.len()]);
                        entries.extend(list);
                    }
                    by_class
                });
            }
            let sides = keys.map(|key| &known[&key]);
            for (number, source) in from.sectors.iter().enumerate() {
                if is_image && from.is_own_image(source) {
                    continue;
                }
                let [rows, columns] = [ROWS, COLUMNS]
                    .map(|side| sides[side].get(&source.classes[side]).map_or(&[][..], Vec::as_slice));
                for lists in rows.iter().flat_map(|rows| columns.iter().map(move |columns| [rows, columns])) {
                    let Some(target) = to.sector(lists.map(|list| list[0])) else { continue };
                    let target = &to.own[target];
                    let patch = Patch {
                        first: 0,
                        offsets: [0, target.offset as u64],
                        entries: lists.map(|list| list[2] as u64),
                        counts: lists.map(|list| narrow(list[3])),
                        pitches: [source, target].map(|sector| narrow(sector.shape[COLUMNS])),
                        term: index as u64,
                    };
                    by_rank[lists[ROWS][1]].push((number, patch));
                }
            }
        }
        Self { entries, by_rank }
    }
}
