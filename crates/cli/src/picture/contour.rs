//! Level lines of values on a grid, by marching squares.

use std::collections::BTreeMap;

/// A cell's side, named by the nodes at its ends.
type Side = (usize, usize);

/// The lines at `level` through rows of `width` values, in units of the grid's spacing.
pub fn contours(values: &[f64], width: usize, level: f64) -> Vec<Vec<[f64; 2]>> {
    // Each line has the higher values on one hand, so it enters a cell by a rising side.
    let mut onward: BTreeMap<Side, Side> = BTreeMap::new();
    for node in (0..values.len() - width).filter(|node| node % width < width - 1) {
        let corners = [node, node + 1, node + width + 1, node + width, node];
        let sides = |is_rising: bool| {
            let crosses = move |pair: &&[usize]| {
                (values[pair[0]] < level, values[pair[1]] < level) == (is_rising, !is_rising)
            };
            corners.windows(2).filter(crosses).map(|pair| (pair[0].min(pair[1]), pair[0].max(pair[1])))
        };
        onward.extend(sides(true).zip(sides(false)));
    }
    let point = |(low, high): Side| {
        let part = (level - values[low]) / (values[high] - values[low]);
        let (x, y) = ((low % width) as f64, (low / width) as f64);
        if high == low + 1 { [x + part, y] } else { [x, y + part] }
    };
    let mut lines = vec![];
    while let Some((&start, _)) = onward.first_key_value() {
        lines.push(std::iter::successors(Some(start), |side| onward.remove(side)).map(point).collect());
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_cone_gives_one_closed_circle() {
        let radius = |x: f64, y: f64| (x - 10.0).hypot(y - 8.0);
        let values: Vec<f64> =
            (0..21 * 17).map(|node| radius(f64::from(node % 21), f64::from(node / 21))).collect();
        let [line] = &super::contours(&values, 21, 6.3)[..] else { panic!("not one line") };
        assert!(line.len() > 30 && line.first() == line.last());
        assert!(line.iter().all(|&[x, y]| (radius(x, y) - 6.3).abs() < 0.03));
    }
}
