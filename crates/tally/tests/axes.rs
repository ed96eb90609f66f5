//! Edges, and the bins of values.

use deuteron_tally::{Accumulator, Axis, Layout, Result};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::assert_refused;
use crate::cases::searched_bin;

fn assert_bins_follow_edges(axis: &Axis) {
    let edges = axis.edges();
    assert!(edges.len() == axis.bins() + 1 && edges.is_sorted_by(|a, b| a < b));
    let middles = edges.windows(2).map(|pair| pair[0].midpoint(pair[1]));
    let near = edges.iter().flat_map(|&edge| [edge.next_down(), edge, edge.next_up()]);
    for x in near.chain(middles).chain([f64::NAN, f64::INFINITY, f64::MIN, 0.0, -0.0]) {
        assert_eq!(axis.bin(x), searched_bin(&edges, x), "{x:e} on {axis:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    /// The narrowest of these have bins of a few units in the last place.
    #[test]
    fn uniform_bins_follow_the_edges(bins in 1..2000usize, min in -1.0..1.0, span in -14.7..2.0, size in -200..200) {
        let (min, span) = (min * 10f64.powi(size), bins as f64 * 10f64.powf(span + f64::from(size)));
        if let Ok(axis) = Axis::uniform(bins, min, min + span) {
            assert_bins_follow_edges(&axis);
        } else {
            prop_assert!(span / (bins as f64) < 3e-15 * min.abs());
        }
    }

    #[test]
    fn logarithmic_bins_follow_the_edges(bins in 1..2000usize, start in -150.0..150.0, decades in 1e-3..150.0) {
        let axis = Axis::logarithmic(bins, 10f64.powf(start), 10f64.powf(start + decades))?;
        assert_bins_follow_edges(&axis);
        let ratio = 10f64.powf(decades / bins as f64);
        prop_assert!(axis.edges().windows(2).all(|pair| (pair[1] / pair[0] / ratio - 1.0).abs() < 1e-12));
    }

    #[test]
    fn given_bins_follow_the_edges(mut edges in prop::collection::vec(prop_oneof![any::<f64>(), 0.0..1.0, Just(f64::INFINITY)], 2..200)) {
        edges.sort_by(f64::total_cmp);
        edges.dedup();
        prop_assume!(edges.len() > 1);
        assert_bins_follow_edges(&Axis::from_edges(edges)?);
    }

    #[test]
    fn periodic_bins_repeat(bins in 1..500usize, min in -9.0..9.0, period in 0.1..9.0, turns in -1000..1000) {
        let axis = Axis::periodic(bins, min, min + period)?;
        for (bin, pair) in axis.edges().windows(2).enumerate() {
            prop_assert_eq!([axis.bin(pair[0]), axis.bin(pair[1].next_down())], [Some(bin); 2]);
            prop_assert_eq!(axis.bin(pair[0].midpoint(pair[1]) + f64::from(turns) * period), Some(bin));
        }
        let seam = axis.bin(min + f64::from(turns) * period);
        prop_assert!(seam == Some(0) || seam == Some(bins - 1));
    }
}

#[test]
fn edges_are_the_familiar_ones() -> Result<()> {
    // numpy.linspace(0, 1, 11) has these, and so 0.3 is in the bin below 0.30000000000000004.
    let tenths = Axis::uniform(10, 0.0, 1.0)?;
    assert_eq!(tenths.edges()[3..8], [0.30000000000000004, 0.4, 0.5, 0.6000000000000001, 0.7000000000000001]);
    assert_eq!([0.3, 1.0].map(|x| tenths.bin(x)), [Some(2), Some(9)]);
    assert_eq!(Axis::logarithmic(6, 1e-3, 1e3)?.edges(), [1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0, 1e3]);
    let degrees = Axis::periodic(4, 0.0, 360.0)?;
    let bins = [360.0, -1e-13, -90.0, 450.0, f64::INFINITY].map(|x| degrees.bin(x));
    assert_eq!(bins, [Some(0), Some(3), Some(3), Some(1), None]);
    Ok(())
}

#[test]
fn bad_layouts_are_refused() -> Result<()> {
    assert_refused(Axis::uniform(0, 0.0, 1.0), "bins, not 0");
    assert_refused(Axis::logarithmic(usize::MAX, 1.0, 2.0), "1 to 16777216 bins");
    assert_refused(Axis::periodic(3, 1.0, 1.0), "not 1.0 and 1.0");
    assert_refused(Axis::uniform(3, 0.0, f64::NAN), "not 0.0 and NaN");
    assert_refused(Axis::uniform(1000, 1e16, 1e16 + 10.0), "cannot resolve 1000");
    assert_refused(Axis::uniform(2, f64::MIN, f64::MAX), "cannot resolve 2");
    assert_refused(Axis::logarithmic(3, 0.0, 1.0), "above 0");
    assert_refused(Axis::from_edges([1.0]), "bins, not 0");
    assert_refused(Axis::from_edges([0.0, 2.0, 2.0]), "edge 1 is 2.0 and the next is 2.0");
    assert_refused(Axis::from_edges([0.0, f64::NAN]), "next is NaN");
    assert_refused(Accumulator::bounded(0.0), "not 0.0");
    assert_refused(Accumulator::with_quantum(f64::NAN), "not NaN");
    let layout =
        |axes| Layout::new(vec![Axis::uniform(1 << 20, 0.0, 1.0).unwrap(); axes], Accumulator::float());
    assert_refused(layout(0), "1 to 6 axes, not 0");
    assert_refused(layout(7), "1 to 6 axes, not 7");
    assert_refused(layout(6), "at most 2⁴⁰ cells");
    assert_refused(deuteron_tally::Tally::new(&layout(2)?), "needs 8.8 TB, but only");
    Ok(())
}
