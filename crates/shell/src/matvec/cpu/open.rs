//! The pairs that a spectator can take, and where in the panel they lead.

use super::number::Sum;
use crate::matvec::tables::{BLOCKED, Link};
use std::hint::select_unpredictable;

/// An entry of a panel and its sign must fit 32 bits.
pub(super) const MOST_ENTRIES: usize = 1 << 31;
/// Pairs that share their jump are listed this many at a time.
pub(super) const GROUP: usize = 4;

/// A pair in the high half. The low half is a jump within the panel: twice the entry, plus 1 for a minus sign.
#[derive(Clone, Copy, Default)]
pub(super) struct Open(u64);

impl Open {
    #[inline(always)]
    pub fn pair(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn entry(self) -> usize {
        (self.0 as u32 / 2) as usize
    }

    /// The sign is loaded from memory, which is the quickest way to put it in every lane.
    #[inline(always)]
    pub fn sign<A: Sum>(self) -> A {
        A::SIGNS[self.0 as usize % 2]
    }
}

/// Pairs that some lane can take, and that have the same slot among the swept spectators.
#[derive(Clone, Copy)]
pub(super) struct Wanted {
    /// Their [`Open`] entries, to which a spectator's jump is still to be added.
    pairs: [u64; GROUP],
    count: u32,
    slot: u32,
}

/// Appends the links of one cell. `starts` has the first entry of each strip.
#[inline(always)]
pub(super) fn want<'l>(links: impl Iterator<Item = &'l Link>, starts: &[usize], wanted: &mut Vec<Wanted>) {
    let first = wanted.len();
    for link in links {
        let pair = (u64::from(link.pair) << 32) + 2 * starts[link.strip as usize] as u64;
        match wanted[first..].last_mut() {
            Some(group) if group.slot == link.slot && (group.count as usize) < GROUP => {
                group.pairs[group.count as usize] = pair;
                group.count += 1;
            }
            _ => wanted.push(Wanted { pairs: [pair; GROUP], count: 1, slot: link.slot }),
        }
    }
}

/// Lists the wanted pairs that a spectator with these jumps can take too, and counts them. `list` has room for all and a
/// group more.
#[inline(always)]
pub(super) fn open_pairs(wanted: &[Wanted], jumps: &[u32], list: &mut [Open]) -> usize {
    let mut count = 0u32;
    for group in wanted {
        let jump = jumps[group.slot as usize];
        let place = count as usize;
        list[place..place + GROUP].copy_from_slice(&group.pairs.map(|pair| Open(pair + u64::from(jump))));
        count += select_unpredictable(jump == BLOCKED, 0, group.count);
    }
    count as usize
}
