//! Finds a value among stored edges, in one or two steps where they are spread evenly or geometrically.

use crate::axis::no_bin;

/// Edges, and an index into them. A key that rises with the value divides the range into equal slots, and each
/// slot knows the lowest bin that it touches.
#[derive(Debug, PartialEq)]
pub(crate) struct Guide {
    pub edges: Vec<f64>,
    pub first_bins: Vec<i32>,
    /// The bits of a positive number rise nearly as its logarithm does. Otherwise the key is the value itself.
    pub is_keyed_by_bits: bool,
    /// Slots for each unit of the key.
    pub scale: f64,
    /// The first stride of a bisection that crosses the fullest slot; 0 if no slot holds an edge.
    pub first_step: i32,
}

impl Guide {
    pub fn new(edges: Vec<f64>) -> Self {
        let by_value = Self::keyed(edges, false);
        let by_bits = (by_value.edges[0] > 0.0).then(|| Self::keyed(by_value.edges.clone(), true));
        by_bits.filter(|by_bits| by_bits.first_step < by_value.first_step).unwrap_or(by_value)
    }

    fn keyed(edges: Vec<f64>, is_keyed_by_bits: bool) -> Self {
        let (bins, high) = (edges.len() - 1, edges[edges.len() - 1]);
        let mut guide = Self { edges, first_bins: Vec::new(), is_keyed_by_bits, scale: 0.0, first_step: 0 };
        // With a range that is infinite, or too small to divide by, there is one slot.
        guide.scale =
            Some((2 * bins) as f64 / guide.key(high)).filter(|scale| scale.is_finite()).unwrap_or(0.0);
        let mut counts = vec![0i32; guide.slot(high) + 1];
        guide.edges[1..bins].iter().for_each(|&edge| counts[guide.slot(edge)] += 1);
        guide.first_step =
            counts.iter().max().and_then(|most| most.checked_ilog2()).map_or(0, |log| 1 << log);
        guide.first_bins =
            counts.iter().scan(0, |below, count| Some(std::mem::replace(below, *below + count))).collect();
        guide
    }

    #[inline(always)]
    fn key(&self, x: f64) -> f64 {
        let low = self.edges[0];
        if self.is_keyed_by_bits { (x.to_bits() - low.to_bits()).cast_signed() as f64 } else { x - low }
    }

    #[inline(always)]
    fn slot(&self, x: f64) -> usize {
        (self.key(x) * self.scale) as u32 as usize
    }

    #[inline(always)]
    pub fn bin(&self, x: f64) -> f64 {
        let last = self.edges.len() as i32 - 2;
        if !(x >= self.edges[0] && x <= self.edges[last as usize + 1]) {
            return no_bin(x);
        }
        let (mut bin, mut step) = (self.first_bins[self.slot(x)], self.first_step);
        while step > 0 {
            let probe = (bin + step).min(last);
            bin = std::hint::select_unpredictable(x >= self.edges[probe as usize], probe, bin);
            step /= 2;
        }
        bin.into()
    }
}
