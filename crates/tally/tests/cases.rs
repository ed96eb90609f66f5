//! Awkward entries, and the plain tally that all others are compared with.

use deuteron_tally::{Accumulator, Axis, Layout, Tally};
use proptest::prelude::RngExt;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// An axis, and whether it is periodic.
pub type Marked = (Axis, bool);

pub fn six_axes() -> Vec<Marked> {
    vec![
        (Axis::uniform(7, -1.4, 2.3).unwrap(), false),
        (Axis::logarithmic(9, 1e-3, 3e5).unwrap(), false),
        (Axis::periodic(5, -0.1, std::f64::consts::TAU - 0.1).unwrap(), true),
        (Axis::from_edges([-3.0, -1e-9, 0.0, 1e-9, 1e-8, 0.7, 5.0]).unwrap(), false),
        (Axis::from_edges([f64::NEG_INFINITY, 0.0, 1.0, f64::INFINITY]).unwrap(), false),
        (Axis::uniform(11, 1e9, 1e9 + 1e-3).unwrap(), false),
    ]
}

pub struct Case {
    axes: Vec<Marked>,
    pub layout: Layout,
    pub columns: Vec<Vec<f64>>,
    pub scores: Vec<f64>,
}

impl Case {
    /// Values on edges, next to them, between them and beyond them, often repeated, and a few that are no numbers.
    pub fn new(axes: &[Marked], accumulator: Accumulator, count: usize, seed: u8) -> Self {
        const ODD: [f64; 6] = [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, 1e300, -0.0, 5e-324];
        let mut random = TestRng::from_seed(RngAlgorithm::ChaCha, &[seed; 32]);
        let edges: Vec<_> = axes.iter().map(|(axis, _)| axis.edges()).collect();
        let (mut columns, mut scores) = (vec![Vec::new(); axes.len()], Vec::new());
        for entry in 0..count {
            let repeats = entry > 0 && random.random_bool(0.4);
            for (column, edges) in columns.iter_mut().zip(&edges) {
                let bin = random.random_range(1..edges.len());
                let (low, high) = (edges[bin - 1].max(-1e12), edges[bin].min(1e12));
                let edge = if random.random_bool(0.5) { low } else { high };
                column.push(match random.random_range(0..100) {
                    _ if repeats => column[entry - 1],
                    0 => ODD[random.random_range(0..ODD.len())],
                    1..5 => low + random.random_range(-50.0..50.0) * (high - low),
                    5..20 => edge,
                    20..35 => edge.next_up(),
                    35..50 => edge.next_down(),
                    _ => random.random_range(low..=high),
                });
            }
            // Sums of eighths are exact in floating point too.
            scores.push(match (random.random_range(0..300), accumulator.quantum()) {
                (0, _) => ODD[random.random_range(0..3)],
                (1, Some(_)) => 1e300,
                (2..30, Some(quantum)) => (f64::from(random.random_range(-4..4)) + 0.5) * quantum,
                (_, Some(_)) => random.random_range(-1.0..2.0),
                (_, None) => f64::from(random.random_range(-8..16)) / 8.0,
            });
        }
        let layout = Layout::new(axes.iter().map(|(axis, _)| axis.clone()), accumulator).unwrap();
        Self { axes: axes.to_vec(), layout, columns, scores }
    }

    pub fn filled(&self) -> Tally {
        let mut tally = Tally::new(&self.layout).unwrap();
        tally.fill(&self.columns.iter().map(Vec::as_slice).collect::<Vec<_>>(), Some(&self.scores)).unwrap();
        tally
    }

    /// The words of a tally that takes one entry at a time, and searches the edges. Nothing may overflow.
    pub fn plain_words(&self) -> Vec<i64> {
        let edges: Vec<_> = self.axes.iter().map(|(axis, _)| axis.edges()).collect();
        let cells = self.layout.cells();
        let mut words = vec![0; cells + 5];
        for (entry, &score) in self.scores.iter().enumerate() {
            let point: Vec<_> = self.columns.iter().map(|column| column[entry]).collect();
            let bin = |axis: usize| match &self.axes[axis] {
                (periodic, true) => periodic.bin(point[axis]),
                _ => searched_bin(&edges[axis], point[axis]),
            };
            let cell =
                (0..point.len()).try_fold(0, |cell, axis| Some(cell * (edges[axis].len() - 1) + bin(axis)?));
            let quanta = self.layout.accumulator().quantum().map(|quantum| score * quantum.recip());
            if score.is_nan() || point.iter().any(|x| x.is_nan()) {
                words[cells + 2] += 1;
            } else if score.is_infinite() || quanta.is_some_and(|quanta| quanta.abs() >= 2f64.powi(63)) {
                words[cells + 3] += 1;
            } else {
                words[cells + 1] += i64::from(cell.is_none());
                let word = &mut words[cell.unwrap_or(cells)];
                *word = match quanta {
                    Some(quanta) => *word + quanta.round_ties_even() as i64,
                    None => (f64::from_bits(*word as u64) + score).to_bits() as i64,
                };
            }
        }
        words
    }
}

/// NumPy's rule.
pub fn searched_bin(edges: &[f64], x: f64) -> Option<usize> {
    let bins = edges.len() - 1;
    (edges[0]..=edges[bins]).contains(&x).then(|| edges[1..bins].partition_point(|&edge| edge <= x))
}

/// Names the first word that differs, where `assert_eq!` would print them all.
#[track_caller]
pub fn assert_same(words: &[i64], expected: &[i64], what: &str) {
    assert_eq!(words.len(), expected.len(), "{what}");
    if let Some(at) = words.iter().zip(expected).position(|(a, b)| a != b) {
        panic!("{what}: word {at} of {} is {}, not {}", words.len(), words[at], expected[at]);
    }
}
