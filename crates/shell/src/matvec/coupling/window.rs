//! A product of few J is needed in only a few sectors.
//!
//! For a pair of multiplets, Z_M = Σ_J W[M, J] C_J with Clebsch–Gordan coefficients W. If only n of the J take part,
//! any n well chosen M determine them: C = (WᵀW)⁻¹ Wᵀ Z over those M. The window is the fewest sectors, from the
//! largest on, for which that inverse magnifies rounding only a little. For J = 0 it is the sector M = 0 alone.

/// The most by which the inverse may multiply the variance of rounding errors, in the mean over all coefficients.
/// A vector of one J has a tenth of the M-scheme's numbers, so its error then about doubles.
const MOST_AMPLIFICATION: f64 = 60.5;
/// A smaller pivot of WᵀW is taken for 0.
const LEAST_PIVOT: f64 = 1e-6;
/// A window with more than this share of the numbers saves too little.
const LARGEST_SHARE: f64 = 0.85;

/// All tiles with the same J of the rows and of the columns, on all ranks. They share one W.
pub(crate) struct TileKind {
    /// Where W starts among the weights, as [projection][term].
    pub weights: usize,
    /// Of each projection's sector.
    pub distances: Vec<u32>,
    /// Of each term.
    pub spins: Vec<usize>,
    /// Their pairs of multiplets.
    pub pairs: f64,
}

pub(crate) struct Window {
    /// The largest of its sectors.
    pub distance: u32,
    /// For contracting, in the places of the usual ones; and again for a second half.
    pub weights: Vec<f64>,
}

impl Window {
    /// For these spins in each half. `sectors` has the distance and the length of each. Nothing means all of them.
    pub fn narrowest(
        kinds: &[TileKind],
        weights: &[f64],
        sectors: &[(u32, usize)],
        halves: &[Vec<usize>],
    ) -> Option<Self> {
        let numbers = |within: u32| {
            sectors.iter().filter(|sector| sector.0 <= within).map(|sector| sector.1 as f64).sum::<f64>()
        };
        let distances = std::collections::BTreeSet::from_iter(sectors.iter().map(|sector| sector.0));
        let most = LARGEST_SHARE * numbers(u32::MAX);
        distances.into_iter().take_while(|&distance| numbers(distance) <= most).find_map(|distance| {
            let inverses = halves.iter().map(|spins| inverses(kinds, weights, spins, distance));
            Some(Self { distance, weights: inverses.collect::<Option<Vec<_>>>()?.concat() })
        })
    }
}

/// W (WᵀW)⁻¹ of every kind, unless some is singular or they magnify too much.
fn inverses(kinds: &[TileKind], weights: &[f64], spins: &[usize], window: u32) -> Option<Vec<f64>> {
    let mut inverses = vec![0.0; weights.len()];
    let mut variance = 0.0;
    let mut coefficients = 0.0;
    for kind in kinds {
        let terms = Vec::from_iter((0..kind.spins.len()).filter(|&term| spins.contains(&kind.spins[term])));
        let projections =
            (0..kind.distances.len()).filter(|&projection| kind.distances[projection] <= window);
        let rows = Vec::from_iter(projections.map(|projection| kind.weights + projection * kind.spins.len()));
        let columns = terms.iter().map(|term| rows.iter().map(|row| weights[row + term]).collect());
        for (term, dual) in terms.iter().zip(dual_basis(columns.collect())?) {
            variance += kind.pairs * dot(&dual, &dual);
            coefficients += kind.pairs;
            rows.iter().zip(dual).for_each(|(row, weight)| inverses[row + term] = weight);
        }
    }
    (variance <= MOST_AMPLIFICATION * coefficients).then_some(inverses)
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// The vectors dᵢ in the span of these cₖ with dᵢ · cₖ = δᵢₖ, by Gram–Schmidt.
fn dual_basis(columns: Vec<Vec<f64>>) -> Option<Vec<Vec<f64>>> {
    let subtract = |from: &mut [f64], factor: f64, other: &[f64]| {
        from.iter_mut().zip(other).for_each(|(value, other)| *value -= factor * other);
    };
    let mut duals: Vec<Vec<f64>> = vec![];
    for column in &columns {
        // The second pass removes what rounding left of the first.
        let mut new = column.clone();
        for (dual, earlier) in duals.iter().zip(&columns).cycle().take(2 * duals.len()) {
            let along = dot(dual, &new);
            subtract(&mut new, along, earlier);
        }
        let pivot = Some(dot(&new, &new)).filter(|&pivot| pivot >= LEAST_PIVOT)?;
        new.iter_mut().for_each(|value| *value /= pivot);
        for dual in &mut duals {
            let along = dot(dual, column);
            subtract(dual, along, &new);
        }
        duals.push(new);
    }
    Some(duals)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_the_fewest_sectors_that_determine_its_spins() {
        // Two multiplets of J = 1, folded: the sectors M = 0 and 1, and the spins 0 and 2.
        let weights = [-1.0, 2f64.sqrt(), 2f64.sqrt(), 1.0].map(|weight| weight / 3f64.sqrt());
        let kinds = [TileKind { weights: 0, distances: vec![0, 4], spins: vec![0, 1], pairs: 1.0 }];
        let narrowest =
            |spins: &[usize]| Window::narrowest(&kinds, &weights, &[(0, 4), (4, 1)], &[spins.to_vec()]);
        let alone = narrowest(&[0]).unwrap();
        assert!(alone.distance == 0 && (alone.weights[0] + 3f64.sqrt()).abs() < 1e-14);
        assert!(narrowest(&[0, 1]).is_none());
    }
}
