//! A wall of triangles in cubic cells. kernels/mesh.h is the twin of its search.

use super::mesh_file::Triangles;
use crate::numerics::polygon;
use crate::numerics::polygon::Point;
use crate::numerics::vector::{Vector, added, cross, dot, less, norm};
use bytemuck::{Pod, Zeroable};
use bytesize::ByteSize;
use deuteron_support::memory;
use rayon::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};

const CELLS_PER_TRIANGLE: usize = 24;
const CELLS: [usize; 2] = [1 << 19, 1 << 24];
/// Of all cells' lists together.
const MOST_ENTRIES: usize = 1 << 28;
/// The most that an entry and a cell take while the lists are made.
const ENTRY_BYTES: usize = 24;
const CELL_BYTES: usize = 8;
/// In cells: the furthest that a distance is measured. Its square fits a byte.
const REACH: usize = 15;
/// Bounds the rounding of a triple product, relative to its factors.
const ROUNDING: f64 = 1e-14;
/// A step's two ends count as part of it, however they were rounded.
const OVERLAP: f64 = 1e-9;

deuteron_runtime::kernel_struct! {
    #[derive(Clone, Copy, Default, Pod, Zeroable)]
    pub struct MeshShape {
        low: [f64; 3],
        /// Of a cell.
        size: f64,
        inverse_size: f64,
        cells: [i32; 3],
        unused: i32,
    }
}

pub struct Mesh {
    pub shape: MeshShape,
    /// x, y and z in metres.
    pub vertices: Vec<Vector>,
    pub corners: Vec<[u32; 3]>,
    /// The triangles that may touch cell i are `entries[starts[i]..starts[i + 1]]`.
    pub starts: Vec<u32>,
    pub entries: Vec<u32>,
    /// For each cell, the square of its distance in cells from the nearest that has a triangle.
    pub distances: Vec<u8>,
}

fn bounds(points: impl Iterator<Item = Vector>) -> [Vector; 2] {
    points.fold([[f64::INFINITY; 3], [f64::NEG_INFINITY; 3]], |[low, high], point| {
        [[0, 1, 2].map(|axis| low[axis].min(point[axis])), [0, 1, 2].map(|axis| high[axis].max(point[axis]))]
    })
}

/// The part of the way from `start` along `way` at which it meets a triangle.
///
/// The line passes inside if it has all three edges on one side. Each edge is widened by its rounding error, so
/// two triangles never both disown a line through the edge or the vertex that they share.
fn crossing(triangle: [Vector; 3], start: Vector, way: Vector) -> Option<f64> {
    let [a, b, c] = triangle.map(|corner| less(corner, start));
    let sides = [dot(way, cross(a, b)), dot(way, cross(b, c)), dot(way, cross(c, a))];
    let margin = ROUNDING * way.iter().map(|x| x.abs()).sum::<f64>() * (dot(a, a) + dot(b, b) + dot(c, c));
    let is_inside = sides.iter().all(|&side| side >= -margin) || sides.iter().all(|&side| side <= margin);
    let normal = cross(less(b, a), less(c, a));
    Some(dot(a, normal) / dot(way, normal))
        .filter(|part| is_inside && (-OVERLAP..=1.0 + OVERLAP).contains(part))
}

/// Whether a triangle may touch a box: no plane along a side of one and an edge of the other parts them.
fn may_touch(triangle: [Vector; 3], middle: Vector, half: Vector) -> bool {
    let corners = triangle.map(|corner| less(corner, middle));
    let edges = [0, 1, 2].map(|edge| less(corners[(edge + 1) % 3], corners[edge]));
    let parts = |direction: Vector| {
        let (reach, along) =
            (dot(direction.map(f64::abs), half), corners.map(|corner| dot(corner, direction)));
        along.iter().all(|&x| x > reach) || along.iter().all(|&x| x < -reach)
    };
    let axes = [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]];
    !parts(cross(edges[0], edges[1]))
        && !edges.iter().any(|&edge| axes.iter().any(|&axis| parts(cross(edge, axis))))
}

impl MeshShape {
    fn cell(&self, point: Vector) -> [usize; 3] {
        [0, 1, 2].map(|axis| {
            (((point[axis] - self.low[axis]) * self.inverse_size) as usize).min(self.cells[axis] as usize - 1)
        })
    }

    fn index(&self, [x, y, z]: [usize; 3]) -> usize {
        (z * self.cells[1] as usize + y) * self.cells[0] as usize + x
    }

    /// Visits those of the cells from `first` to `last` that a triangle touches, by halving their box.
    fn cover(
        &self,
        triangle: [Vector; 3],
        first: [usize; 3],
        last: [usize; 3],
        visit: &mut impl FnMut(usize),
    ) {
        let counts = [0, 1, 2].map(|axis| last[axis] - first[axis] + 1);
        let middle = [0, 1, 2]
            .map(|axis| self.low[axis] + self.size * (first[axis] as f64 + counts[axis] as f64 / 2.0));
        if !may_touch(triangle, middle, counts.map(|count| self.size * (count as f64 / 2.0 + 1e-3))) {
            return;
        }
        let Some(axis) = (0..3).filter(|&axis| counts[axis] > 1).max_by_key(|&axis| counts[axis]) else {
            return visit(self.index(first));
        };
        let (mut below, mut above) = (last, first);
        below[axis] = first[axis] + counts[axis] / 2 - 1;
        above[axis] = below[axis] + 1;
        self.cover(triangle, first, below, visit);
        self.cover(triangle, above, last, visit);
    }

    /// One axis at a time, since the square of the distance between two cells is a sum over the axes.
    fn distances(&self, starts: &[u32]) -> Vec<u8> {
        let mut squares: Vec<u8> =
            starts.windows(2).map(|list| if list[0] < list[1] { 0 } else { (REACH * REACH) as u8 }).collect();
        let mut stride = 1;
        for count in self.cells.map(|count| count as usize) {
            squares.par_chunks_mut(stride * count).for_each(|block| {
                let before = block.to_vec();
                for offset in 1..=REACH.min(count - 1) {
                    let (shift, gap2) = (offset * stride, ((offset - 1) * (offset - 1)) as u8);
                    let lower = |(own, other): (&mut u8, &u8)| *own = (*own).min(other.saturating_add(gap2));
                    block.iter_mut().zip(&before[shift..]).for_each(lower);
                    block[shift..].iter_mut().zip(&before).for_each(lower);
                }
            });
            stride *= count;
        }
        squares
    }
}

impl Mesh {
    /// Or the rest of a sentence on why it cannot be searched.
    pub fn new(Triangles { vertices, corners }: Triangles) -> Result<Self, String> {
        let [low, high] = bounds(corners.as_flattened().iter().map(|&corner| vertices[corner as usize]));
        let diagonal = norm(less(high, low));
        if diagonal < 1e-9 {
            return Err("has no extent".to_owned());
        }
        let extent = less(high, low).map(|side| side + 2e-2 * diagonal);
        let count = (CELLS_PER_TRIANGLE * corners.len()).clamp(CELLS[0], CELLS[1]);
        let size = (extent.iter().product::<f64>() / count as f64).cbrt();
        let shape = MeshShape {
            low: low.map(|x| x - 1e-2 * diagonal),
            size,
            inverse_size: size.recip(),
            cells: extent.map(|side| (side / size) as i32 + 1),
            unused: 0,
        };
        let mut mesh = Self { shape, vertices, corners, starts: vec![], entries: vec![], distances: vec![] };
        let free = memory::free();
        let most_entries = MOST_ENTRIES.min((free as usize).saturating_sub(CELL_BYTES * count) / ENTRY_BYTES);
        let listed = AtomicUsize::new(0);
        let list = |chunk: usize| {
            let mut pairs: Vec<u64> = vec![];
            for index in (chunk * 256..mesh.corners.len()).take(256) {
                let triangle = mesh.triangle(index);
                let [low, high] = bounds(triangle.into_iter());
                let [first, last] =
                    [low.map(|x| x - 1e-3 * size), high.map(|x| x + 1e-3 * size)].map(|end| shape.cell(end));
                shape.cover(triangle, first, last, &mut |cell| pairs.push((cell << 32 | index) as u64));
                if listed.load(Ordering::Relaxed) + pairs.len() > most_entries {
                    return None;
                }
            }
            listed.fetch_add(pairs.len(), Ordering::Relaxed);
            Some(pairs)
        };
        let lists: Option<Vec<Vec<u64>>> =
            (0..mesh.corners.len().div_ceil(256)).into_par_iter().map(list).collect();
        let excess = || match most_entries {
            MOST_ENTRIES => "has too many large triangles that overlap".to_owned(),
            _ => format!(
                "has too many triangles, or too large ones, for the {} of free memory",
                ByteSize(free).display().si()
            ),
        };
        let mut pairs = lists.ok_or_else(excess)?.concat();
        pairs.par_sort_unstable();
        mesh.starts = vec![0; shape.cells.iter().map(|&count| count as usize).product::<usize>() + 1];
        pairs.iter().for_each(|pair| mesh.starts[(pair >> 32) as usize + 1] += 1);
        (1..mesh.starts.len()).for_each(|cell| mesh.starts[cell] += mesh.starts[cell - 1]);
        mesh.entries = pairs.into_iter().map(|pair| pair as u32).collect();
        mesh.distances = shape.distances(&mesh.starts);
        Ok(mesh)
    }

    pub fn triangle(&self, index: usize) -> [Vector; 3] {
        self.corners[index].map(|corner| self.vertices[corner as usize])
    }

    /// The box of R and Z that a triangle sweeps round the torus.
    pub fn swept(&self, index: usize) -> [Point; 2] {
        let triangle = self.triangle(index);
        let flat = [0, 1, 2, 0].map(|corner| [triangle[corner][0], triangle[corner][1]]);
        let radii = flat.map(|corner| polygon::distance(corner, [0.0; 2]));
        let to_edges = polygon::segments(&flat).map(|edge| polygon::distance_to_segment([0.0; 2], edge));
        let least = if polygon::contains(&flat, [0.0; 2]) { 0.0 } else { to_edges.fold(radii[0], f64::min) };
        let [low, high] = bounds(triangle.into_iter());
        [[least, low[2]], [radii.into_iter().fold(0.0, f64::max), high[2]]]
    }

    pub fn poloidal_bounds(&self) -> [Point; 2] {
        let boxes = (0..self.corners.len()).into_par_iter().map(|index| self.swept(index));
        boxes.reduce(|| [[f64::NAN; 2]; 2], polygon::union)
    }

    /// A length that leads out of its box from anywhere in it.
    pub fn reach(&self) -> f64 {
        self.shape.size * norm(self.shape.cells.map(f64::from))
    }

    /// Visits the crossings of a segment, some more than once, as far as the part that `visit` last returned.
    fn walk(&self, start: Vector, end: Vector, mut visit: impl FnMut(f64, u32) -> f64) {
        let (shape, way) = (&self.shape, less(end, start));
        let stride = shape.size / norm(way);
        let (mut part, mut furthest) = (0.0, 1.0);
        while part <= furthest && stride > 1e-5 {
            let first = shape.cell(added(start, part, way));
            let free = f64::from(self.distances[shape.index(first)]).sqrt();
            if free == 0.0 {
                let last = shape.cell(added(start, (part + stride).min(1.0), way));
                let range = |axis: usize| first[axis].min(last[axis])..=first[axis].max(last[axis]);
                for cell in range(2)
                    .flat_map(|z| range(1).flat_map(move |y| range(0).map(move |x| shape.index([x, y, z]))))
                {
                    for &index in &self.entries[self.starts[cell] as usize..self.starts[cell + 1] as usize] {
                        if let Some(found) = crossing(self.triangle(index as usize), start, way) {
                            furthest = visit(found, index);
                        }
                    }
                }
            }
            part += stride * free.max(1.0);
        }
    }

    /// The part of a segment before the wall, and the triangle there.
    pub fn first_hit(&self, start: Vector, end: Vector) -> Option<(f64, u32)> {
        let mut first = (f64::INFINITY, 0);
        self.walk(start, end, |part, index| {
            first = if part < first.0 { (part, index) } else { first };
            first.0.min(1.0)
        });
        first.0.is_finite().then_some(first)
    }

    /// At how many places a segment passes through it.
    pub fn crossings(&self, start: Vector, end: Vector) -> usize {
        let mut parts = vec![];
        self.walk(start, end, |part, _| {
            parts.push(part);
            1.0
        });
        parts.sort_by(f64::total_cmp);
        parts.chunk_by(|a, b| b - a < OVERLAP).count()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::numerics::random::Draws;

    #[test]
    fn the_cells_find_what_a_test_of_every_triangle_finds() {
        let mut draws = Draws::new(1, 1);
        let mut point = |scale: f64| [0; 3].map(|_| scale * draws.gaussian());
        let mut vertices = vec![];
        for size in [0.02, 0.2, 2.0].repeat(40) {
            let corner = point(1.0);
            vertices.extend([corner, added(corner, 1.0, point(size)), added(corner, 1.0, point(size))]);
        }
        let corners = (0..120).map(|index| [0, 1, 2].map(|corner| 3 * index + corner)).collect();
        let mesh = Mesh::new(Triangles { vertices, corners }).unwrap();
        let mut hits = 0;
        for length in [0.1, 1.0, 9.0].repeat(1000) {
            let (start, way) = (point(1.5), point(length));
            let all = (0..120)
                .filter_map(|index| Some((crossing(mesh.triangle(index), start, way)?, index as u32)));
            let first = all.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, index)| index);
            assert_eq!(mesh.first_hit(start, added(start, 1.0, way)).map(|(_, index)| index), first);
            hits += usize::from(first.is_some());
        }
        assert!(hits > 500);
    }
}
