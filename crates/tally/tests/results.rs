//! Reports, merging, projections and standard errors.

use deuteron_tally::{Accumulator, Axis, Batches, Layout, Result, Tally};

use crate::assert_refused;
use crate::cases::{Case, assert_same, six_axes};

fn filled(accumulator: Accumulator, x: &[f64], scores: &[f64]) -> Tally {
    let mut tally =
        Tally::new(&Layout::new([Axis::uniform(2, 0.0, 2.0).unwrap()], accumulator).unwrap()).unwrap();
    tally.fill(&[x], Some(scores)).unwrap();
    tally
}

#[test]
fn the_report_accounts_for_every_entry() -> Result<()> {
    for accumulator in [Accumulator::bounded(100.0)?, Accumulator::float()] {
        let x = [0.0, 2.0, -1.0, f64::INFINITY, f64::NAN, 9.0];
        let mut tally = filled(accumulator, &x, &[1.0, -4.0, 8.0, 16.0, 32.0, f64::NAN]);
        let report = tally.report();
        assert_eq!([report.inside, report.outside, report.total], [-3.0, 24.0, 21.0]);
        assert_eq!([report.outside_entries, report.nan_entries, report.oversized_entries], [2, 2, 0]);
        assert_refused(report.check(), "2 of the tally's entries");
        tally.clear();
        tally.report().check()?;
        assert_refused(filled(accumulator, &[1.0], &[f64::INFINITY]).report().check(), "overflowed");
    }
    assert!(filled(Accumulator::float(), &[1.0; 2], &[f64::MAX; 2]).report().has_overflowed);
    Ok(())
}

/// Users store these words, so they must never change.
#[test]
fn words_keep_their_meaning() -> Result<()> {
    assert_eq!(
        [1.0, 1.5].map(|bound| Accumulator::bounded(bound).unwrap().quantum()),
        [-62, -61].map(|n| Some(2f64.powi(n)))
    );
    let x = [0.0, 0.0, 1.0, 5.0, 5.0, 5.0, f64::NAN, 0.0, 0.0];
    let tally =
        filled(Accumulator::with_quantum(0.5)?, &x, &[0.25, 0.75, -3.0, 1.0, 1.0, 2.0, 1.0, 1e19, -1e19]);
    assert_eq!(tally.words(), [2, -6, 8, 3, 1, 2, 0]);
    assert_eq!(filled(Accumulator::with_quantum(2e-9)?, &[0.0; 1000], &[6e-9; 1000]).words()[0], 3000);
    Ok(())
}

#[test]
fn merging_equals_filling_and_adding_words() -> Result<()> {
    let accumulator = Accumulator::bounded(1e4)?;
    let [first, second] = [4, 5].map(|seed| Case::new(&six_axes()[..3], accumulator, 2000, seed));
    let (mut merged, mut refilled) = (first.filled(), first.filled());
    merged.merge(&second.filled())?;
    refilled.fill(&[&second.columns[0], &second.columns[1], &second.columns[2]], Some(&second.scores))?;
    assert!(merged == refilled && merged != first.filled());
    let added: Vec<_> = first.plain_words().iter().zip(second.plain_words()).map(|(a, b)| a + b).collect();
    assert_same(merged.words(), &added, "merged");

    let mut full = filled(accumulator, &[0.0], &[2e4]);
    assert_refused(full.merge(&merged), "different axes");
    assert_refused(full.merge(&filled(Accumulator::float(), &[], &[])), "different accumulators");
    for (score, has_overflowed) in [(2e4, true), (-2e4, false)] {
        full.merge(&filled(accumulator, &[0.0], &[score]))?;
        assert_eq!(full.report().has_overflowed, has_overflowed);
    }
    Ok(())
}

#[test]
fn projections_sum_and_reorder_axes() -> Result<()> {
    for accumulator in [Accumulator::bounded(1e3)?, Accumulator::float()] {
        let axes = [2, 3, 2].map(|bins| Axis::uniform(bins, 0.0, bins as f64).unwrap());
        let mut tally = Tally::new(&Layout::new(axes, accumulator)?)?;
        let (x, y, z) = ([0.0, 0.0, 1.0, 1.0, 1.0], [0.0, 2.0, 1.0, 2.0, 9.0], [1.0, 1.0, 0.0, 1.0, 0.0]);
        tally.fill(&[&x, &y, &z], Some(&[1.0, 2.0, 4.0, 8.0, 16.0]))?;
        assert_eq!(tally.project(&[1])?.values(), [1.0, 4.0, 10.0]);
        assert_eq!(tally.project(&[2, 0])?.values(), [0.0, 4.0, 3.0, 8.0]);
        assert_eq!(tally.project(&[2, 0])?.report(), tally.report());
        assert!(tally.project(&[0, 1, 2])? == tally);
        assert_refused(tally.project(&[1, 1]), "named once");
        assert_refused(tally.project(&[3]), "below 3");
        assert_refused(tally.project(&[]), "not 0");

        tally.fill(&[&[0.0; 2], &[0.0, 1.0], &[0.0; 2]], Some(&[1500.0; 2]))?;
        assert!(!tally.report().has_overflowed);
        assert_eq!(tally.project(&[0])?.report().has_overflowed, accumulator.quantum().is_some());
    }
    Ok(())
}

#[test]
fn batches_give_the_standard_error_of_their_sum() -> Result<()> {
    let batch = |score: f64| filled(Accumulator::bounded(1e10).unwrap(), &[0.0, 1.0], &[score, 1e9 + score]);
    let mut batches = Batches::new(batch(0.0).layout())?;
    batches.push(&batch(1.0))?;
    assert_refused(batches.standard_errors(), "at least 2 batches, not 1");
    assert_refused(batches.push(&filled(Accumulator::float(), &[], &[])), "different accumulators");
    [2.0, 3.0, 6.0].into_iter().try_for_each(|score| batches.push(&batch(score)))?;
    assert_eq!((batches.count(), batches.total().values()), (4, vec![12.0, 4e9 + 12.0]));
    // Σ (x − 3)² = 14, whatever is added to every x.
    for error in batches.standard_errors()? {
        assert!((error - (4.0 * 14.0 / 3f64).sqrt()).abs() < 1e-12, "{error}");
    }
    Ok(())
}
