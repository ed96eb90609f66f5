//! Closed outlines in the poloidal plane.

/// R and Z, in metres.
pub type Point = [f64; 2];

/// No coordinate of a grid or an outline is larger.
pub const FURTHEST_M: f64 = 1e4;

/// The distinct corners, with the first again at the end; nothing if they enclose no area.
pub fn closed(points: &[Point]) -> Option<Vec<Point>> {
    let mut corners: Vec<Point> = points.iter().chain(points.first()).copied().collect();
    corners.dedup();
    let twice_area: f64 = segments(&corners).map(|(a, b)| a[0] * b[1] - a[1] * b[0]).sum();
    (corners.len() > 3 && twice_area.abs() > 1e-12).then_some(corners)
}

pub fn segments(outline: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    outline.windows(2).map(|pair| (pair[0], pair[1]))
}

pub fn between(a: Point, b: Point, part: f64) -> Point {
    [a[0] + part * (b[0] - a[0]), a[1] + part * (b[1] - a[1])]
}

pub fn distance(a: Point, b: Point) -> f64 {
    ((a[0] - b[0]).powi(2) + (a[1] - b[1]).powi(2)).sqrt()
}

pub fn distance_to_segment(point: Point, (a, b): (Point, Point)) -> f64 {
    let along = [b[0] - a[0], b[1] - a[1]];
    let projection = (point[0] - a[0]) * along[0] + (point[1] - a[1]) * along[1];
    distance(point, between(a, b, (projection / (along[0].powi(2) + along[1].powi(2))).clamp(0.0, 1.0)))
}

/// Each R at which the outline crosses this height.
pub fn crossings(outline: &[Point], z: f64) -> impl Iterator<Item = f64> {
    let crossing = segments(outline).filter(move |(a, b)| (a[1] > z) != (b[1] > z));
    crossing.map(move |(a, b)| between(a, b, (z - a[1]) / (b[1] - a[1]))[0])
}

pub fn contains(outline: &[Point], [r, z]: Point) -> bool {
    crossings(outline, z).filter(|&crossing| r < crossing).count() % 2 == 1
}

/// The lowest and the highest corner of the box around the points.
pub fn bounds(points: &[Point]) -> [Point; 2] {
    let extreme =
        |pick: fn(f64, f64) -> f64| [0, 1].map(|axis| points.iter().map(|at| at[axis]).fold(f64::NAN, pick));
    [extreme(f64::min), extreme(f64::max)]
}

/// The box around two boxes.
pub fn union(a: [Point; 2], b: [Point; 2]) -> [Point; 2] {
    bounds(&[a[0], a[1], b[0], b[1]])
}

pub fn intersection(a: [Point; 2], b: [Point; 2]) -> [Point; 2] {
    [[0, 1].map(|axis| a[0][axis].max(b[0][axis])), [0, 1].map(|axis| a[1][axis].min(b[1][axis]))]
}

/// Whether a point is in a box, and off the Z axis.
pub fn holds([low, high]: [Point; 2], [r, z]: Point) -> bool {
    r > 0.0 && (low[0]..=high[0]).contains(&r) && (low[1]..=high[1]).contains(&z)
}

/// For messages.
pub fn describe([low, high]: [Point; 2]) -> String {
    format!("R from {:.4} to {:.4} m and Z from {:.4} to {:.4} m", low[0], high[0], low[1], high[1])
}

pub fn rectangle([low, high]: [Point; 2]) -> Vec<Point> {
    vec![low, [high[0], low[1]], high, [low[0], high[1]], low]
}

/// The part of a segment that lies in a box.
pub fn clipped((a, b): (Point, Point), [low, high]: [Point; 2]) -> Option<(Point, Point)> {
    let mut first = 0.0;
    let mut last = 1.0;
    for axis in 0..2 {
        // Along a side of the box these are infinite, with opposite signs if the segment is between the sides.
        let [to_low, to_high] = [low, high].map(|side| (side[axis] - a[axis]) / (b[axis] - a[axis]));
        first = to_low.min(to_high).max(first);
        last = to_low.max(to_high).min(last);
    }
    (first <= last).then(|| (between(a, b, first), between(a, b, last)))
}

/// The angle runs from +R towards +Z.
pub fn on_ray(start: Point, angle: f64, distance: f64) -> Point {
    [start[0] + distance * angle.cos(), start[1] + distance * angle.sin()]
}

/// How far a ray along a unit vector goes until it crosses a segment.
pub fn distance_along_ray(start: Point, direction: [f64; 2], (a, b): (Point, Point)) -> Option<f64> {
    let beside = |point: Point| direction[0] * (point[1] - start[1]) - direction[1] * (point[0] - start[0]);
    if (beside(a) > 0.0) == (beside(b) > 0.0) {
        return None;
    }
    let [r, z] = between(a, b, beside(a) / (beside(a) - beside(b)));
    Some(direction[0] * (r - start[0]) + direction[1] * (z - start[1])).filter(|&distance| distance > 0.0)
}
