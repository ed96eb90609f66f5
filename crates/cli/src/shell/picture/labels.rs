//! Places for labels that would overlap.

/// The places nearest to the ascending `wanted` ones, in least squares, that are `gap` apart and lie
/// between `low` and `high`. There must be room for all.
///
/// With zᵢ = yᵢ − i·gap the constraint is that z ascends, so pooling adjacent violators solves it in
/// linear time.
pub fn spread(wanted: &[f64], gap: f64, [low, high]: [f64; 2]) -> Vec<f64> {
    let mut pools: Vec<(f64, usize)> = vec![];
    for (index, place) in wanted.iter().enumerate() {
        let (mut sum, mut count) = (place - gap * index as f64, 1);
        while let Some(below) = pools.pop_if(|below| below.0 / below.1 as f64 > sum / count as f64) {
            (sum, count) = (sum + below.0, count + below.1);
        }
        pools.push((sum, count));
    }
    let highest = high - gap * (wanted.len() as f64 - 1.0);
    let means = pools.into_iter().flat_map(|(sum, count)| std::iter::repeat_n(sum / count as f64, count));
    means.enumerate().map(|(index, z)| z.min(highest).max(low) + gap * index as f64).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_crowded_labels_move() {
        let places = spread(&[0.0, 0.0, 50.0, 50.0, 50.0, 80.0, 99.0, 100.0], 10.0, [0.0, 100.0]);
        assert_eq!(places, [0.0, 10.0, 40.0, 50.0, 60.0, 80.0, 90.0, 100.0]);
    }

    #[test]
    fn a_hundred_close_levels_fit_without_touching() {
        let wanted: Vec<f64> = (0..100).map(|index| 900.0 + f64::from(index / 7)).collect();
        let places = spread(&wanted, 10.0, [0.0, 1000.0]);
        assert!(places.windows(2).all(|pair| pair[1] - pair[0] > 10.0 - 1e-9));
        assert!(places[0] >= 0.0 && places[99] <= 1000.0);
    }
}
