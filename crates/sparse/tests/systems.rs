//! A solve that converges has the right x, in any units.

use crate::dense::Random;
use crate::{block, message, stream};
use deuteron_sparse::linear::Method;
use deuteron_sparse::*;
use std::sync::atomic::AtomicBool;

type Entries = Vec<(usize, usize, f64)>;

/// A system with a known solution.
pub struct Case<T> {
    pub a: BlockMatrix<T>,
    pub b: Vec<T>,
    /// The solution in the original units.
    exact: Vec<Complex64>,
    /// What turns x into those units.
    units: Vec<f64>,
}

fn real<T: Scalar>(value: f64) -> T {
    T::nearest(value.into())
}

impl<T: Scalar> Case<T> {
    /// The solution is from 1 to 1.75.
    pub fn new(a: BlockMatrix<T>) -> Self {
        let exact: Vec<T> = (0..a.shape()[0]).map(|i| real(1.0 + (i % 7) as f64 / 8.0)).collect();
        let b = a.multiply(&exact).unwrap();
        Self { a, b, units: vec![1.0; exact.len()], exact: exact.iter().map(|x| x.widen()).collect() }
    }

    fn from_entries(order: usize, entries: Entries) -> Self {
        let entries = entries.into_iter().map(|(row, column, value)| (row, column, real(value)));
        Self::new(BlockMatrix::from_triplets([order; 2], BlockShape::SCALAR, entries).unwrap())
    }

    /// With its rows and columns multiplied by powers of ten from 10⁻⁸ to 10⁸.
    pub fn scaled(&self, random: &mut Random) -> Self {
        let mut powers =
            || self.b.iter().map(|_| 10f64.powi(random.below(17) as i32 - 8)).collect::<Vec<_>>();
        let rows = powers();
        let units = powers();
        let entries = self.a.triplets().map(|(i, j, value)| (i, j, value * real(rows[i] * units[j])));
        let a = BlockMatrix::from_triplets(self.a.shape(), self.a.block(), entries).unwrap();
        let b = self.b.iter().zip(&rows).map(|(&value, &row)| value * real(row)).collect();
        Self { a, b, exact: self.exact.clone(), units }
    }

    /// The report, and the largest relative error of a component.
    pub fn solve(&self, stream: Option<&Stream>, settings: SolveSettings) -> (SolveReport, f64) {
        let system = match stream {
            Some(stream) => LinearSystem::on(stream, &self.a, settings),
            None => LinearSystem::new(&self.a, settings),
        };
        let mut x = vec![T::ZERO; self.b.len()];
        let report = system.unwrap().solve(&self.b, &mut x, &mut |_| {}).unwrap();
        assert!(x.iter().all(|value| value.widen().is_finite()));
        let error = |i: usize| (x[i].widen() * self.units[i] / self.exact[i] - 1.0).norm();
        (report, (0..x.len()).map(error).fold(0.0, f64::max))
    }

    #[track_caller]
    pub fn check(&self, stream: Option<&Stream>, settings: SolveSettings, bound: f64) -> SolveReport {
        let (report, error) = self.solve(stream, settings);
        assert!(report.converged() && error <= bound, "error {error:e}: {report:?}");
        report
    }
}

/// The matrix with this stencil about its diagonal.
fn band(order: usize, stencil: &[f64]) -> Entries {
    let row = |row: usize| {
        stencil.iter().enumerate().filter_map(move |(place, &value)| {
            let column = (row + place).checked_sub(stencil.len() / 2).filter(|&column| column < order)?;
            Some((row, column, value))
        })
    };
    (0..order).flat_map(row).collect()
}

/// A chain whose ends are pinned by a penalty.
fn pinned(order: usize, penalty: f64) -> Case<f64> {
    let pins = vec![(0, 0, penalty), (order - 1, order - 1, penalty)];
    Case::from_entries(order, [band(order, &[-1.0, 2.5, -1.0]), pins].concat())
}

/// A chain of 12 with 4 constraints, whose diagonal is zero.
fn saddle() -> Case<f64> {
    let constraint =
        |k: usize| [(3 * k, 1.0), (3 * k + 1, -2.0)].map(|(i, c)| [(12 + k, i, c), (i, 12 + k, c)]);
    let constraints = (0..4).flat_map(constraint).flatten().collect();
    Case::from_entries(16, [band(12, &[-1.0, 3.0, -1.0]), constraints].concat())
}

/// A beam, whose condition number grows as the fourth power of its order.
fn beam<T: Scalar>(order: usize, stiffness: f64) -> Case<T> {
    Case::from_entries(order, band(order, &[1.0, -4.0, 6.0, -4.0, 1.0].map(|value| stiffness * value)))
}

/// The exact inverse of a badly scaled matrix needs a step for x and one for its check, in each column.
fn check_own_preconditioner(stream: Option<&Stream>) {
    let Case { a, b, .. } = pinned(12, 1e30).scaled(&mut Random(4));
    let settings = SolveSettings::new();
    let factors = ThroughHost(Factors::new(&a, FactorSettings::new()).unwrap());
    let system = match stream {
        Some(stream) => LinearSystem::preconditioned_on(stream, &a, &factors, settings),
        None => LinearSystem::preconditioned(&a, &factors.0, settings),
    };
    let both: Vec<_> = b.iter().flat_map(|&value| [value, -2.0 * value]).collect();
    let mut x = vec![0f64; both.len()];
    let report = system.unwrap().solve_columns(2, &both, &mut x, &mut |_| {}).unwrap();
    assert!(
        report.converged() && report.iterations <= 4 && report.preconditioner == Preconditioning::Own,
        "{report:?}"
    );
    let images = a.multiply_with(Apply::new().vectors(2), &x).unwrap();
    assert!(images.iter().zip(&both).all(|(image, b)| (image / b - 1.0).abs() < 1e-8));
}

/// Columns of unlike sizes, one of them zero and one with a start, each reach their own accuracy.
fn check_columns(stream: Option<&Stream>, a: &BlockMatrix<f64>, settings: SolveSettings) {
    const COUNT: usize = 11;
    let size = |column: usize| if column == 2 { 0.0 } else { 1e-9f64.powi(column as i32 - 5) };
    let exact: Vec<_> =
        (0..a.shape()[0] * COUNT).map(|at| size(at % COUNT) * (1.0 + (at % 7) as f64 / 8.0)).collect();
    let b = a.multiply_with(Apply::new().vectors(COUNT), &exact).unwrap();
    let mut x: Vec<_> = (0..b.len()).map(|at| if at % COUNT == 5 { 1.0 } else { 0.0 }).collect();
    let system = match stream {
        Some(stream) => LinearSystem::on(stream, a, settings),
        None => LinearSystem::new(a, settings),
    };
    let mut passes = 0;
    let report = system.unwrap().solve_columns(COUNT, &b, &mut x, &mut |_| passes += 1).unwrap();
    assert!(report.converged() && 2 * passes < report.iterations, "{passes} passes: {report:?}");
    assert!(x.iter().zip(&exact).all(|(x, exact)| (x - exact).abs() <= 1e-8 * exact));
}

#[test]
fn columns_share_their_steps() {
    let settings = SolveSettings::new();
    for stencil in [[-1.0, 4.0, -1.0], [-1.5, 4.0, -0.5]] {
        let a = Case::<f64>::from_entries(400, plane(20, stencil)).a.with_block(block("3")).unwrap();
        for settings in [settings, settings.fill(0), settings.preconditioner(Preconditioner::BlockJacobi)] {
            check_columns(None, &a, settings);
            check_columns(None, &a, settings.single_precision().tolerance(1e-8));
        }
    }
}

#[test]
fn block_rows_are_exchanged_too() {
    let a = bench::elasticity(6).unwrap();
    let moved = |row: usize| (row / 3 * 77 + 5) % 216 * 3 + row % 3;
    let entries = a.triplets().map(|(row, column, value)| (moved(row), column, value));
    let case = Case::new(BlockMatrix::from_triplets(a.shape(), a.block(), entries).unwrap());
    let report = case.check(None, SolveSettings::new().max_iterations(1500), 1e-8);
    assert!(report.preconditioner.factors().unwrap().exchanged_rows > 600, "{report:?}");
}

fn check_each_kind(stream: Option<&Stream>) {
    let settings = SolveSettings::new();
    assert_eq!(pinned(12, 1e30).check(stream, settings, 1e-8).method, Method::Cg);
    pinned(12, 1e30).scaled(&mut Random(1)).check(stream, settings, 1e-8);
    saddle().check(stream, settings, 1e-8);
    let coloured = settings.fill(0).ordering(Ordering::Coloured);
    assert_eq!(pinned(12, 1e30).check(stream, coloured, 1e-8).preconditioner.to_string(), "coloured IC(0)");
    let rotated = band(9, &[1.0, 4.0, 2.0]).into_iter().map(|(i, j, value)| ((i + 4) % 9, j, value));
    let report = Case::<f64>::from_entries(9, rotated.collect()).check(stream, settings.fill(0), 1e-8);
    assert_eq!(report.preconditioner.to_string(), "ILU(0) with 9 rows exchanged");
    check_own_preconditioner(stream);
    check_columns(stream, &pinned(12, 1.0).a, coloured);
    beam::<f64>(8, 0.1).check(stream, settings.single_precision().tolerance(1e-10), 1e-10);
    let mut complex = Case::<Complex32>::from_entries(9, band(9, &[-1.0, 4.0, 2.0]));
    complex.a.scale(Complex32::new(1.0, 2.0));
    Case::new(complex.a.with_block(block("2x3")).unwrap()).check(stream, settings, 1e-5);
}

#[test]
fn systems_in_main_memory() {
    check_each_kind(None);
}

#[test]
fn systems_in_emulation() {
    check_each_kind(Some(&stream("emulated")));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn systems_on_cuda() {
    let stream = stream("cuda");
    check_each_kind(Some(&stream));
    pinned(100_001, 1e30).scaled(&mut Random(2)).check(Some(&stream), SolveSettings::new(), 1e-8);
    // Large enough for sweeps, and for an upload in parts.
    let large = Case::new(bench::elasticity(60).unwrap());
    let report = large.check(Some(&stream), SolveSettings::new(), 1e-8);
    assert_eq!(report.preconditioner, Preconditioning::JacobiSweeps);
    check_columns(Some(&stream), &large.a, SolveSettings::new());
    beam::<f64>(150, 1.0).check(Some(&stream), SolveSettings::new(), 1e-8);
}

#[test]
fn units_do_not_matter() {
    let random = &mut Random(3);
    let flow = Case::from_entries(60, band(60, &[-1.5, 2.0, -0.5]));
    for case in [pinned(60, 1e30), pinned(60, 1e100), saddle(), flow, beam(30, 1.0)] {
        for method in [None, Some(Method::Gmres)] {
            for preconditioner in [Preconditioner::Auto, Preconditioner::Ilu, Preconditioner::None] {
                let settings = SolveSettings::new().method(method).preconditioner(preconditioner);
                case.check(None, settings, 1e-8);
                case.scaled(random).check(None, settings, 1e-8);
            }
        }
    }
    for size in [1e-250, 1e250] {
        beam::<f64>(10, size).check(None, SolveSettings::new(), 1e-8);
    }
}

#[test]
fn the_tolerance_bounds_the_error_of_an_ill_conditioned_system() {
    // The condition number is 5×10⁷, and b is exact.
    for tolerance in [1e-3, 1e-8, 1e-14] {
        beam::<f64>(200, 1.0).check(None, SolveSettings::new().tolerance(tolerance), tolerance);
    }
}

#[test]
fn a_slow_mode_cannot_hide_in_the_residual() {
    // A Laplacian with free edges, plus a tiny multiple of the identity. x is whole, so b is exact.
    let grid = plane(30, [-1.0, 0.0, -1.0]);
    for (power, seed) in [30, 38, 44].into_iter().flat_map(|power| (0..4).map(move |seed| (power, seed))) {
        let diagonal = grid
            .iter()
            .map(|&(i, _, value)| (i, i, -value))
            .chain((0..900).map(|i| (i, i, 0.5f64.powi(power))));
        let a = Case::<f64>::from_entries(900, grid.iter().copied().chain(diagonal).collect()).a;
        let random = &mut Random(seed);
        let exact: Vec<_> = (0..900).map(|_| random.below(9) as f64 - 4.0).collect();
        let b = a.multiply(&exact).unwrap();
        let mut x = vec![0f64; 900];
        let report =
            LinearSystem::new(&a, SolveSettings::new()).unwrap().solve(&b, &mut x, &mut |_| {}).unwrap();
        let error = x.iter().zip(&exact).map(|(x, exact)| (x - exact).abs() / 4.0).fold(0.0, f64::max);
        assert!(if report.converged() { error < 1e-8 } else { power > 38 }, "{power}: {error:e} {report:?}");
    }
}

#[test]
fn a_consistent_singular_system_converges_on_a_solution() {
    let grid = plane(30, [-1.0, 0.0, -1.0]);
    let diagonal = grid.iter().map(|&(i, _, value)| (i, i, -value));
    let case = Case::<f64>::from_entries(900, grid.iter().copied().chain(diagonal).collect());
    let report = case.solve(None, SolveSettings::new()).0;
    assert!(report.converged() && report.residual < 1e-8, "{report:?}");
}

#[test]
fn a_solution_that_decays_to_nothing_takes_few_steps() {
    let a = Case::<f64>::from_entries(2000, band(2000, &[-2.0, 5.0, -2.0])).a;
    let b: Vec<_> = (0..2000).map(|i| if i == 1000 { 3.0 } else { 0.0 }).collect();
    let mut x = vec![0f64; 2000];
    let report = LinearSystem::new(&a, SolveSettings::new()).unwrap().solve(&b, &mut x, &mut |_| {}).unwrap();
    assert!(report.converged() && report.iterations < 120, "{report:?}");
    for (i, value) in x.into_iter().enumerate() {
        let exact = 0.5f64.powi(i.abs_diff(1000) as i32);
        assert!((value - exact).abs() <= 1e-8 * exact.max(1e-6), "{i}");
    }
}

#[test]
fn accuracy_out_of_reach_is_no_convergence() {
    let settings = SolveSettings::new();
    beam::<f32>(8, 0.1).check(None, settings, 1e-4);
    // Whole numbers are exact in f32, so refinement finds x. Tenths are not, and their rounding moves it.
    beam::<f32>(60, 1.0).check(None, settings, 1e-5);
    assert_eq!(beam::<f32>(60, 0.1).solve(None, settings).0.verdict, Verdict::BeyondSingle);
    beam::<f64>(60, 0.1).check(None, settings.single_precision(), 1e-5);
    assert_eq!(beam::<f32>(8, 0.1).solve(None, settings.tolerance(1e-10)).0.verdict, Verdict::BeyondSingle);

    for order in 4..16 {
        let hilbert = (0..order).flat_map(|i| (0..order).map(move |j| (i, j, 1.0 / (i + j + 1) as f64)));
        let (report, error) = Case::<f64>::from_entries(order, hilbert.collect()).solve(None, settings);
        assert!(if report.converged() { error < 1e-3 } else { order > 9 }, "{order}: {error:e} {report:?}");
    }
}

#[test]
fn a_solve_starts_stops_and_refuses_as_it_should() {
    let Case { a, b, .. } = beam::<f64>(10, 0.1);
    let settings = SolveSettings::new();
    let system = LinearSystem::new(&a, settings).unwrap();
    let mut x = [5f64; 10];
    let mut steps = 0;
    let report = system.solve(&b, &mut x, &mut |step| steps = step.number).unwrap();
    assert!(report.converged() && report.iterations == steps && steps > 0);
    assert_eq!(system.solve(&b, &mut x, &mut |_| {}).unwrap().iterations, 0);
    assert!(system.solve(&[0.0; 10], &mut x, &mut |_| {}).unwrap().converged() && x == [0.0; 10]);

    let limited = beam::<f64>(10, 0.1).solve(None, settings.max_iterations(1)).0;
    assert_eq!((limited.verdict, limited.iterations, limited.error), (Verdict::IterationLimit, 1, None));
    assert!(message(system.solve(&[f64::NAN; 10], &mut x, &mut |_| {})).contains("b holds a number"));
    assert!(message(system.solve(&[1.0; 9], &mut x, &mut |_| {})).contains("should hold 10"));
    assert!(message(system.solve(&[Complex64::I; 10], &mut x, &mut |_| {})).contains("all complex"));
    let flag = AtomicBool::new(true);
    assert!(message(system.stop_on(&flag).solve(&b, &mut x, &mut |_| {})).contains("stopped"));

    let refusal = |a: &BlockMatrix<f64>, settings| message(LinearSystem::new(a, settings).map(|_| ()));
    assert!(refusal(&a, settings.tolerance(f64::NAN)).contains("between 0 and 1"));
    assert!(refusal(&beam(4, f64::INFINITY).a, settings).contains("the matrix holds"));
    assert!(refusal(&saddle().a, settings.preconditioner(Preconditioner::BlockJacobi)).contains("row 13"));
}

/// The five-point stencil on a square, with these entries on the diagonal and to the left and right.
fn plane(edge: usize, [left, diagonal, right]: [f64; 3]) -> Entries {
    let across = band(edge, &[left, diagonal, right]);
    let along = band(edge, &[-1.0, 0.0, -1.0]);
    let line = |k: usize| {
        let rows = across.iter().map(move |&(i, j, value)| (k * edge + i, k * edge + j, value));
        rows.chain(along.iter().map(move |&(i, j, value)| (i * edge + k, j * edge + k, value)))
    };
    (0..edge).flat_map(line).collect()
}

#[test]
fn auto_factors_only_what_repays_it_and_overcomes_what_ilu_0_cannot() {
    let settings = SolveSettings::new().max_iterations(2000);
    let used = |entries| Case::<f64>::from_entries(1600, entries).check(None, settings, 1e-8).preconditioner;
    assert_eq!(used(plane(40, [-1.0, 400.0, -1.0])), Preconditioning::BlockJacobi);
    assert!(used(plane(40, [-1.0, 4.0, -1.0])).factors().unwrap().is_cholesky);
    // Waves, whose matrix has a positive diagonal but is not definite; and a flow that makes ILU(0) unstable.
    used(plane(40, [-1.0, 3.03, -1.0]));
    assert!(used(plane(40, [-30.0, 4.0, 28.0])).factors().unwrap().fill > 0);
    // A diagonal of zeros.
    let shifted = plane(40, [-1.0, 4.0, -1.0]).into_iter().map(|(i, j, value)| ((i + 7) % 1600, j, value));
    assert_eq!(used(shifted.collect()).factors().unwrap().exchanged_rows, 1600);
}
