//! Finds cameras and points from where the points appear in the pictures, by the method of Levenberg and
//! Marquardt. It takes a device's name, and otherwise uses the best one.
//!
//! The Jacobian is [C P], with a 2×6 block of C and a 2×3 block of P for each sighting. With U = CᵀC, V = PᵀP and
//! W = CᵀP, a step solves [U W; Wᵀ V] [c; p] = [Cᵀr; Pᵀr]. V is block diagonal, so the points can be eliminated:
//!
//! ```text
//! (U − W V⁻¹ Wᵀ) c = Cᵀr − W V⁻¹ Pᵀr,    p = V⁻¹ (Pᵀr − Wᵀc)
//! ```

use deuteron_sparse::{
    Apply, BlockMatrix, BlockShape, Device, DeviceMatrix, LeastSquares, LeastSquaresSettings, LinearSystem,
    Result, SolveSettings, Stream,
};

/// Two more cameras are known, which fixes the position, the orientation and the scale of the scene.
const CAMERAS: usize = 6;
const POINTS: usize = 60;

#[derive(Clone)]
struct Scene {
    /// Three angles and a position for each, with the known ones last.
    cameras: Vec<f64>,
    points: Vec<f64>,
}

/// Where a point appears in a camera's picture. Its three coordinates follow the camera's six numbers.
fn project(numbers: [f64; 9]) -> [f64; 2] {
    let mut ray = [0, 1, 2].map(|axis| numbers[6 + axis] - numbers[3 + axis]);
    for (axis, angle) in numbers[..3].iter().enumerate() {
        let (sine, cosine) = angle.sin_cos();
        let (a, b) = ((axis + 1) % 3, (axis + 2) % 3);
        (ray[a], ray[b]) = (cosine * ray[a] - sine * ray[b], sine * ray[a] + cosine * ray[b]);
    }
    [ray[0] / ray[2], ray[1] / ray[2]]
}

/// The camera and the point of each sighting. Each camera sees two thirds of the points.
fn sightings() -> impl Iterator<Item = [usize; 2]> {
    (0..CAMERAS + 2)
        .flat_map(|camera| (0..POINTS).map(move |point| [camera, point]))
        .filter(|[c, p]| (c + p) % 3 != 0)
}

impl Scene {
    fn numbers(&self, [camera, point]: [usize; 2]) -> [f64; 9] {
        std::array::from_fn(
            |i| if i < 6 { self.cameras[6 * camera + i] } else { self.points[3 * point + i - 6] },
        )
    }

    fn pictures(&self) -> Vec<f64> {
        sightings().flat_map(|sighting| project(self.numbers(sighting))).collect()
    }

    fn residual(&self, seen: &[f64]) -> Vec<f64> {
        seen.iter().zip(self.pictures()).map(|(seen, expected)| seen - expected).collect()
    }

    /// C and P, by central differences.
    fn jacobian(&self) -> Result<[BlockMatrix<f64>; 2]> {
        const STEP: f64 = 1e-6;
        let mut entries = [vec![], vec![]];
        for (row, sighting @ [camera, point]) in sightings().enumerate() {
            for number in if camera < CAMERAS { 0..9 } else { 6..9 } {
                let [ahead, behind] = [STEP, -STEP].map(|step| {
                    let mut numbers = self.numbers(sighting);
                    numbers[number] += step;
                    project(numbers)
                });
                let (part, column) =
                    if number < 6 { (0, 6 * camera + number) } else { (1, 3 * point + number - 6) };
                entries[part]
                    .extend([0, 1].map(|i| (2 * row + i, column, (ahead[i] - behind[i]) / (2.0 * STEP))));
            }
        }
        let rows = 2 * sightings().count();
        let [of_cameras, of_points] = entries;
        Ok([
            BlockMatrix::from_triplets([rows, 6 * CAMERAS], BlockShape::new(2, 6)?, of_cameras)?,
            BlockMatrix::from_triplets([rows, 3 * POINTS], BlockShape::new(2, 3)?, of_points)?,
        ])
    }

    fn moved(&self, cameras: &[f64], points: &[f64]) -> Self {
        let mut scene = self.clone();
        let numbers = scene.cameras.iter_mut().zip(cameras).chain(scene.points.iter_mut().zip(points));
        numbers.for_each(|(number, change)| *number += change);
        scene
    }

    /// The scene after one damped step.
    fn stepped(&self, stream: &Stream, seen: &[f64], lambda: f64) -> Result<Self> {
        let [c, p] = self.jacobian()?.map(|part| DeviceMatrix::upload(stream, &part));
        let (c, p) = (c?, p?);
        let (c_t, p_t) = (c.transpose(stream)?, p.transpose(stream)?);
        let u = c_t.product(stream, &c)?.damped(stream, lambda)?;
        let v_inverse = p_t.product(stream, &p)?.damped(stream, lambda)?.block_jacobi(stream, 3)?;
        let w = c_t.product(stream, &p)?;
        let w_t = w.transpose(stream)?;
        let w_over_v = w.product(stream, &v_inverse)?;
        let schur = u.add(stream, 1.0, &w_over_v.product(stream, &w_t)?, -1.0)?.download(stream)?;

        let subtract = Apply::new().alpha(-1.0).beta(1.0);
        let residual = stream.buffer_from(&self.residual(seen))?;
        let for_cameras = c_t.multiply(stream, &residual)?;
        let for_points = p_t.multiply(stream, &residual)?;
        w_over_v.apply(stream, subtract, &for_points, &for_cameras)?;
        let mut cameras = vec![0.0; 6 * CAMERAS];
        let system = LinearSystem::on(stream, &schur, SolveSettings::new())?;
        system.solve(&stream.to_vec(&for_cameras)?, &mut cameras, &mut |_| {})?;
        w_t.apply(stream, subtract, &stream.buffer_from(&cameras)?, &for_points)?;
        Ok(self.moved(&cameras, &stream.to_vec(&v_inverse.multiply(stream, &for_points)?)?))
    }
}

/// Numbers that look random, up to this size.
fn scattered(count: usize, size: f64) -> Vec<f64> {
    (0..count).map(|i| size * ((i * i + count) as f64).sin()).collect()
}

fn run(device: Option<&str>) -> Result<()> {
    let device = if let Some(name) = device { Device::open(name.parse()?) } else { Device::best() }?;
    let stream = device.stream()?;
    let on_circle = |camera: usize| {
        let (sine, cosine) = (camera as f64).sin_cos();
        [0.1 * sine, 0.1 * cosine, 0.0, 2.0 * cosine, 2.0 * sine, -5.0]
    };
    let truth =
        Scene { cameras: (0..CAMERAS + 2).flat_map(on_circle).collect(), points: scattered(3 * POINTS, 1.0) };
    let seen = truth.pictures();
    let misfit = |scene: &Scene| scene.residual(&seen).iter().map(|r| r * r).sum::<f64>().sqrt();
    let mut scene = truth.moved(&scattered(6 * CAMERAS, 0.05), &scattered(3 * POINTS + 1, 0.3));
    println!("first guess: misfit {:.1e}", misfit(&scene));

    // The points alone are a plain least-squares problem.
    let [_, of_points] = scene.jacobian()?;
    let mut change = vec![0.0; 3 * POINTS];
    let problem = LeastSquares::on(&stream, &of_points, LeastSquaresSettings::new().tolerance(1e-2))?;
    problem.solve(&scene.residual(&seen), &mut change, &mut |_| {})?;
    scene = scene.moved(&[], &change);
    println!("points fitted by LSMR: misfit {:.1e}", misfit(&scene));

    let mut lambda = 1e-3;
    while misfit(&scene) > 1e-8 && lambda < 1e6 {
        let trial = scene.stepped(&stream, &seen, lambda)?;
        println!("λ = {lambda:.0e}: misfit {:.1e}", misfit(&trial));
        if misfit(&trial) < misfit(&scene) {
            scene = trial;
            lambda /= 100.0;
        } else {
            lambda *= 10.0;
        }
    }
    let error = scene.points.iter().zip(&truth.points).map(|(a, b)| (a - b).abs()).fold(0.0, f64::max);
    println!("The points are right to {error:.0e}, on {}.", device.name());
    assert!(error < 1e-6);
    Ok(())
}

fn main() -> std::process::ExitCode {
    if let Err(error) = run(std::env::args().nth(1).as_deref()) {
        eprintln!("error: {error}");
        return std::process::ExitCode::FAILURE;
    }
    std::process::ExitCode::SUCCESS
}

#[test]
fn it_finds_the_scene() {
    run(Some("emulated")).unwrap();
}
