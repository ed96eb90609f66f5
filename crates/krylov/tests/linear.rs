use deuteron_krylov::linear::{DeviceSystem, Ending, HostSystem, Method, Outcome, Solver};
use deuteron_krylov::{Complex64, Error, Scalar};
use deuteron_runtime::{Device, DeviceName, Stream, View};

const METHODS: [Method; 3] = [Method::Cg, Method::BiCgStab, Method::Gmres];

/// The entries below, on and above the diagonal of a ring.
struct Ring<T>([T; 3]);

impl<T: Scalar> Ring<T> {
    fn times(&self, x: &[T]) -> Vec<T> {
        let ([below, on, above], n) = (self.0, x.len());
        (0..n).map(|i| below * x[(i + n - 1) % n] + on * x[i] + above * x[(i + 1) % n]).collect()
    }

    fn solve(&self, stream: Option<&Stream>, solver: Solver, b: &[T], x: &mut [T]) -> Result<Outcome, Error> {
        let Some(stream) = stream else { return solver.solve(self, b, x, &mut |_| {}) };
        let (b, solution) = (stream.buffer_from(b)?, stream.buffer_from(x)?);
        let outcome = solver.solve_on(stream, self, b.view(), solution.view(), &mut |_| {})?;
        Ok(stream.download(&solution, x).map(|()| outcome)?)
    }
}

impl<T: Scalar> HostSystem<T> for Ring<T> {
    fn apply(&self, x: &[T], y: &mut [T]) -> Result<(), Error> {
        y.copy_from_slice(&self.times(x));
        Ok(())
    }
}

impl<T: Scalar> DeviceSystem<T> for Ring<T> {
    fn apply(&self, stream: &Stream, x: View<'_, T>, y: View<'_, T>) -> Result<(), Error> {
        Ok(stream.upload(&self.times(&stream.to_vec(x)?), y)?)
    }
}

fn wave<T: Scalar>(order: usize) -> Vec<T> {
    (0..order).map(|i| T::nearest(Complex64::cis((i * i) as f64))).collect()
}

/// The ring's condition number is below 10.
fn check_ring<T: Scalar>(stream: Option<&Stream>, order: usize, tolerance: f64) {
    let [z, on, other] =
        [(-0.8, 0.5), (2.5, 0.0), (0.3, 0.9)].map(|(re, im)| T::nearest(Complex64::new(re, im)));
    for method in METHODS {
        let (ring, exact) =
            (Ring([z, on, if method == Method::Cg { z.conjugate() } else { other }]), wave::<T>(order));
        let (solver, mut x) = (Solver::new(method).tolerance(tolerance).restart(18), vec![T::ONE; order]);
        let outcome = ring.solve(stream, solver, &ring.times(&exact), &mut x).unwrap();
        assert!(
            outcome.converged() && outcome.residual <= tolerance && outcome.iterations < 45,
            "{method}: {outcome:?}"
        );
        let error: f64 = x.iter().zip(&exact).map(|(&a, &b)| (a - b).widen().norm_sqr()).sum();
        assert!((error / order as f64).sqrt() < 10.0 * tolerance, "{method}");
    }
}

fn check_rings(stream: Option<&Stream>, order: usize) {
    check_ring::<f32>(stream, order, 1e-5);
    check_ring::<Complex64>(stream, order, 1e-12);
}

#[test]
fn known_solutions_are_found() {
    check_rings(None, 20_001);
    check_rings(None, 3);
    check_rings(Some(&Device::open("emulated".parse().unwrap()).unwrap().stream().unwrap()), 1100);
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn known_solutions_are_found_on_cuda() {
    check_rings(Some(&Device::open(DeviceName::Cuda(0)).unwrap().stream().unwrap()), 100_001);
}

#[test]
fn a_system_without_a_solution_stalls_and_keeps_its_best() {
    // The range of this ring is the vectors that sum to zero, so the residual is at least 1/√50.
    let (ring, b): (_, Vec<f64>) = (Ring([-1.0, 2.0, -1.0]), (0..50).map(|i| f64::from(i == 0)).collect());
    for method in METHODS {
        let mut x = vec![0.0; 50];
        let outcome = ring.solve(None, Solver::new(method), &b, &mut x).unwrap();
        let residual = ring.times(&x).iter().zip(&b).map(|(a, b)| (a - b).powi(2)).sum::<f64>().sqrt();
        assert_eq!(outcome.ending, Ending::Stalled, "{method}");
        assert!(
            (0.14..=1.0).contains(&residual) && (residual - outcome.residual).abs() < 1e-12,
            "{method}: {outcome:?}"
        );
    }
}

#[test]
fn edge_cases_end_as_they_should() {
    let ring = Ring([-1.0, 2.1, -1.0]);
    for solver in METHODS.map(Solver::new) {
        let limited = ring.solve(None, solver.max_iterations(3), &wave(99), &mut [0.0; 99]).unwrap();
        assert_eq!((limited.ending, limited.iterations), (Ending::IterationLimit, 3));
        let unreachable = ring.solve(None, solver.tolerance(1e-30), &wave(99), &mut [0.0; 99]).unwrap();
        assert!(unreachable.ending == Ending::Stalled && unreachable.residual < 1e-14, "{unreachable:?}");

        let mut x = [5.0; 4];
        assert!(ring.solve(None, solver, &[0.0; 4], &mut x).unwrap().converged() && x == [0.0; 4]);
        assert!(ring.solve(None, solver, &[], &mut []).unwrap().converged());
        assert_eq!(Ring([0.0, 2.0, 0.0]).solve(None, solver, &[1.0; 4], &mut x).unwrap().iterations, 1);
        for extreme in [f64::NAN, 1e200, 1e-160, 1e-200] {
            assert!(matches!(ring.solve(None, solver, &[extreme; 4], &mut x), Err(Error::OutOfRange)));
        }
        assert!(matches!(ring.solve(None, solver, &[1.0; 3], &mut x), Err(Error::Length { .. })));
    }
}

/// Counts the steps that were queued before each one is reported.
#[test]
fn a_device_takes_the_steps_of_the_host_in_batches() {
    struct Counted(Ring<f64>, std::cell::Cell<usize>);

    impl DeviceSystem<f64> for Counted {
        fn apply(&self, stream: &Stream, x: View<'_, f64>, y: View<'_, f64>) -> Result<(), Error> {
            self.1.set(self.1.get() + 1);
            DeviceSystem::apply(&self.0, stream, x, y)
        }
    }

    let stream = Device::open("emulated".parse().unwrap()).unwrap().stream().unwrap();
    let b = wave::<f64>(300);
    for solver in [Method::Cg, Method::Gmres].map(Solver::new) {
        let system = Counted(Ring([-1.0, 2.1, -1.0]), 0.into());
        let mut expected = vec![0.0; b.len()];
        let on_host = system.0.solve(None, solver, &b, &mut expected).unwrap();
        let x = stream.zeros(b.len()).unwrap();
        let mut queued = vec![];
        let right = stream.buffer_from(&b).unwrap();
        let outcome =
            solver.solve_on(&stream, &system, right.view(), x.view(), &mut |_| queued.push(system.1.get()));
        assert_eq!(outcome.unwrap().iterations, on_host.iterations);
        assert!(stream.to_vec(&x).unwrap().iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
        queued.dedup();
        assert!(2 * queued.len() < on_host.iterations, "{queued:?}");
    }
}
