//! Sums over ranks.

use deuteron_runtime::Ranks;
use deuteron_tally::{Accumulator, Axis, Layout, Result, Tally};

/// More cells than travel in one piece.
fn filled(high: f64, entries: impl Iterator<Item = [f64; 2]>) -> Tally {
    let axis = Axis::uniform(70_001, 0.0, high).unwrap();
    let mut tally =
        Tally::new(&Layout::new([axis], Accumulator::with_quantum(1.0).unwrap()).unwrap()).unwrap();
    let (x, scores): (Vec<f64>, Vec<f64>) = entries.map(|[x, score]| (x, score)).unzip();
    tally.fill(&[&x], Some(&scores)).unwrap();
    tally
}

fn merged(count: usize, own: impl Fn(usize) -> Tally + Sync) -> Vec<Result<Tally>> {
    Ranks::run_in_threads(count, |ranks| {
        let mut tally = own(ranks.rank());
        tally.merge_over(&ranks).map(|()| tally)
    })
}

#[test]
fn ranks_give_the_bits_and_the_overflow_of_one_tally() {
    let ordinary =
        (0..5000).map(|n| [if n == 9 { f64::NAN } else { f64::from(n) / 4900.0 }, f64::from(n - 99)]);
    for (large, fits) in [([6e18, 6e18, -6e18], true), ([4e18; 3], false)] {
        let entries: Vec<_> = ordinary.clone().chain(large.map(|score| [0.9, score])).collect();
        let whole = filled(1.0, entries.iter().copied());
        assert_eq!(whole.words().last() == Some(&0), fits);
        for count in [1, 2, 3, 6] {
            let share = |rank| filled(1.0, entries.iter().copied().skip(rank).step_by(count));
            assert!(merged(count, share).into_iter().all(|tally| tally.unwrap() == whole));
        }
    }
}

#[test]
fn ranks_with_different_axes_are_refused() {
    for outcome in merged(3, |rank| filled(if rank == 2 { 2.0 } else { 1.0 }, std::iter::empty())) {
        crate::assert_refused(outcome, "different axes");
    }
    let kinds = [Axis::uniform, Axis::periodic]
        .map(|kind| Layout::new(kind(4, 0.0, 1.0), Accumulator::float()).unwrap());
    for outcome in merged(2, |rank| Tally::new(&kinds[rank]).unwrap()) {
        crate::assert_refused(outcome, "different axes");
    }
}
