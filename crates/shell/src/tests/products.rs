//! The three products agree, are symmetric and commute with J², on random spaces and interactions.

use crate::basis::{Basis, BasisSpec, COLUMNS, EVEN_J, Orientation, Shape, Shared, VectorLayout};
use crate::matvec::cpu::Cpu;
use crate::matvec::engine::{Engine, Scalar, ScalarProduct};
use crate::matvec::gpu::Gpu;
use crate::matvec::numbers::{Numbers, Scope};
use crate::matvec::plan::{Arithmetic, MatvecPlan, Tuning};
use crate::matvec::reference::Reference;
use crate::matvec::tables::Vacuum;
use crate::model::interaction::ScalarOperator;
use crate::states::{LoadedOperator, States, WorkVectors};
use crate::{Backend, Interaction, ModelSpace, Orbit, Parity, Precision, Problem, Schematic, Species};
use deuteron_krylov::{BlockPlan, Operator, VectorBlock, Vectors, random};
use deuteron_runtime::{Device, DeviceName};
use proptest::prelude::*;
use proptest::{sample::Index, test_runner::RngSeed};
use pulp::Arch;
use std::hash::{BuildHasher, Hash};
use std::ops::RangeInclusive;
use std::sync::Arc;

/// The shipped sizes, the portable kernels, and two sets of sizes at which small spaces take the paths of large ones.
pub const TUNINGS: [Tuning; 4] = [
    Tuning::SHIPPED,
    Tuning { arithmetic: Arithmetic::Portable, ..Tuning::SHIPPED },
    Tuning {
        arithmetic: Arithmetic::MatrixUnit,
        long_item: 4.0,
        smallest_family: 2,
        fewest_planned_lines: 8,
        spectators_per_block: 100,
        waiting_sums: 15,
        ..Tuning::SHIPPED
    },
    BROAD,
];
pub const BROAD: Tuning = Tuning { broad_pairs: 3, narrow_pairs: 2, gathered: 1 << 13, ..Tuning::SHIPPED };

fn zeros(engine: &Arc<dyn Engine>, backend: &Backend, count: usize) -> States<Basis> {
    let matvec = engine.matvec();
    let plan = BlockPlan::resident(matvec.basis.length(), count, matvec.precision);
    States { basis: matvec.basis.clone(), block: VectorBlock::new(backend.gpu(), plan, vec![]).unwrap() }
}

/// The shape whose rows are the orbits of the first modes.
pub fn cut_at(spec: &BasisSpec, modes: usize) -> Shape {
    Shape::with_lower(spec, &Vec::from_iter(spec.modes[..modes].iter().map(|mode| mode.orbit)), false)
        .unwrap()
}

pub fn random_elements(space: &ModelSpace, seed: u64) -> ScalarOperator {
    fn random(key: impl Hash) -> f64 {
        (rustc_hash::FxBuildHasher.hash_one(key) % 2001) as f64 / 1000.0 - 1.0
    }
    ScalarOperator::tabulate(space, |a, b| random((seed, a, b)), |orbits, j| random((seed, orbits, j)))
}

/// J² = Σ jᵢ² + Σ 2 jᵢ·jₖ.
pub fn j_squared(space: &ModelSpace) -> ScalarOperator {
    let square = |orbit: usize| crate::model::angular::square(space.orbits()[orbit].two_j);
    ScalarOperator::tabulate(
        space,
        |a, b| if a == b { square(a) } else { 0.0 },
        |[a, b, c, d], j| if [a, b] == [c, d] { f64::from(j * (j + 1)) - square(a) - square(b) } else { 0.0 },
    )
}

/// A space from n, l and 2j of each species' orbits, above a core of two protons.
fn space(shapes: [&[[u32; 3]]; 2]) -> ModelSpace {
    let orbits = Species::BOTH.into_iter().zip(shapes).flat_map(|(species, shapes)| {
        shapes.iter().map(move |&[n, l, two_j]| Orbit::new(species, n, l, two_j).unwrap())
    });
    ModelSpace::new(2, 0, &orbits.collect::<Vec<_>>()).unwrap()
}

fn builder(space: ModelSpace, [protons, neutrons]: [u32; 2]) -> crate::ProblemBuilder {
    Problem::builder(crate::Nucleus::new(2 + protons, neutrons).unwrap(), Interaction::new("random", space))
}

fn shapes() -> impl Strategy<Value = Vec<[u32; 3]>> {
    let all = vec![[0, 0, 1], [0, 1, 3], [0, 1, 1], [0, 2, 5], [1, 0, 1], [1, 1, 3], [0, 3, 7]];
    prop::sample::subsequence(all, 0..=4).prop_shuffle()
}

pub fn problems(most_states: u128, m: RangeInclusive<i32>) -> impl Strategy<Value = Problem> {
    let species = (shapes(), shapes(), any::<[Index; 2]>());
    let truncation = (prop::option::weighted(0.3, 0..4u32), prop::option::weighted(0.3, (0..3u32, 0..3u32)));
    (species, m, any::<bool>(), truncation).prop_filter_map(
        "no states, or too many",
        move |((protons, neutrons, filling), m, positive, (quanta, occupation))| {
            let space = space([&protons, &neutrons]);
            let valence = Species::BOTH
                .map(|species| filling[species.index()].index(space.states(species) as usize + 1) as u32);
            let every_other: Vec<usize> = (0..space.orbits().len()).step_by(2).collect();
            let mut builder = builder(space, valence).two_m(2 * m + (valence[0] + valence[1]) as i32 % 2);
            if let Some(quanta) = quanta {
                builder = builder.excitations(quanta / 3..=quanta);
            }
            if let Some((least, more)) = occupation {
                builder = builder.occupy(&every_other, least..=least + more);
            }
            let problem =
                builder.parity(if positive { Parity::Positive } else { Parity::Negative }).build().ok()?;
            (problem.dimension() <= most_states).then_some(problem)
        },
    )
}

/// One case in four is in single precision.
pub fn precision_of(seed: u64) -> Precision {
    if seed % 4 == 3 { Precision::Single } else { Precision::Double }
}

pub fn assert_close(left: &[f64], right: &[f64], what: &str, precision: Precision) {
    let rounding = if precision == Precision::Single { 2e-5 } else { 1e-11 };
    assert_eq!(left.len(), right.len());
    let scale = left.iter().fold(1.0, |most: f64, value| most.max(value.abs()));
    for (place, (a, b)) in left.iter().zip(right).enumerate() {
        assert!((a - b).abs() <= rounding * scale, "{what}: {a} and {b} differ at {place} of {}", left.len());
    }
}

/// Checks ⟨u|Hv⟩ = ⟨Hu|v⟩ and HJ²v = J²Hv, and returns Hv.
fn checked_product(
    engine: impl Engine + 'static,
    backend: &Backend,
    space: &ModelSpace,
    elements: &ScalarOperator,
) -> Vec<f64> {
    let precision = engine.matvec().precision;
    let engine: Arc<dyn Engine> = Arc::new(engine);
    let h = LoadedOperator::new(&engine, elements).unwrap();
    let j_squared = LoadedOperator::new(&engine, &j_squared(space)).unwrap();
    let mut vectors = zeros(&engine, backend, 7);
    (0..7).for_each(|vector| vectors.randomize(vector, vector as u64).unwrap());
    for (matrix, source, target) in
        [(&h, 0, 2), (&h, 1, 3), (&j_squared, 0, 4), (&h, 4, 5), (&j_squared, 2, 6)]
    {
        matrix.apply(&mut vectors, source, target).unwrap();
    }
    let products = vectors.inner_products(0..2, 2..4).unwrap();
    assert_close(&products, &[products[0], products[2], products[1], products[3]], "symmetry", precision);
    assert_close(&vectors.to_vec(5).unwrap(), &vectors.to_vec(6).unwrap(), "commutator with J²", precision);
    vectors.to_vec(2).unwrap()
}

/// Each half of a tandem is the product in f64.
fn check_tandem(engine: impl Engine + 'static, backend: &Backend, elements: &ScalarOperator) {
    let engine: Arc<dyn Engine> = Arc::new(engine);
    let length = engine.matvec().basis.length();
    let mut work = WorkVectors::new(backend, length, Precision::Double).unwrap();
    let mut product = |numbers: Numbers, values: &mut [f64]| {
        let operator = ScalarProduct::with_numbers(&engine, elements, numbers).unwrap();
        work.block.recast(numbers.precision()).unwrap();
        work.block.write(WorkVectors::SOURCE, 0, values).unwrap();
        work.map(numbers, [length; 2], |x, y| operator.multiply(Scope::whole(EVEN_J), x, y)).unwrap();
        work.block.read(WorkVectors::TARGET, 0, values).unwrap();
    };
    let mut both = Vec::from_iter((0..2 * length as u64).map(|place| random(3, place)));
    let half = |both: &[f64], half: usize| Vec::from_iter(both.iter().copied().skip(half).step_by(2));
    let mut expected = [half(&both, 0), half(&both, 1)];
    product(Numbers::Tandem, &mut both);
    for (index, expected) in expected.iter_mut().enumerate() {
        product(Numbers::Double, expected);
        assert_close(&half(&both, index), expected, "tandem", Precision::Single);
    }
}

/// Compares the CPU path with the reference, in both layouts and precisions, and with and without SIMD.
fn compare_cpu(problem: &Problem, seed: u64) {
    let space = problem.interaction().space();
    let elements = random_elements(space, seed);
    for (orientation, arch, precision) in [
        (Orientation::Tall, Arch::new(), Precision::Double),
        (Orientation::Wide, Arch::Scalar, precision_of(seed)),
    ] {
        let mut matvec =
            MatvecPlan::new(&problem.blocks[0].spec, orientation, &VectorLayout::default(), precision)
                .unwrap();
        // Room to store all passes, some or none.
        let room = Cpu::optional_bytes(&matvec) / [1, 8, 64, usize::MAX][(seed >> 8) as usize % 4];
        Arc::get_mut(&mut matvec).unwrap().spare_bytes = room;
        assert_eq!(matvec.basis.dimension as u128, problem.dimension());
        let expected = checked_product(Reference::new(&matvec), &Backend::Cpu, space, &elements);
        assert_close(
            &checked_product(Cpu::new(&matvec, arch).unwrap(), &Backend::Cpu, space, &elements),
            &expected,
            "CPU",
            precision,
        );
        if precision == Precision::Double {
            check_tandem(Cpu::new(&matvec, arch).unwrap(), &Backend::Cpu, &elements);
        }
    }
}

fn compare_gpu(problem: &Problem, seed: u64, device: DeviceName) {
    compare_gpu_in(
        problem,
        || Basis::new(&problem.blocks[0].spec, Orientation::Wide, &VectorLayout::default()).unwrap(),
        seed,
        device,
    );
}

fn compare_gpu_in(problem: &Problem, basis: impl Fn() -> Basis, seed: u64, device: DeviceName) {
    let space = problem.interaction().space();
    let elements = random_elements(space, seed);
    let precision = precision_of(seed);
    let device = Device::open(device).unwrap();
    // In its small launches, the last would take minutes for a large basis.
    for tuning in TUNINGS.into_iter().take(if problem.dimension() < 1 << 20 { 4 } else { 3 }) {
        let vacuum = Vacuum::nearest(&basis().spec).unwrap();
        let matvec = MatvecPlan::for_basis(basis(), vacuum, precision, tuning).unwrap();
        let gpu = Gpu::new(&device, &matvec).unwrap();
        let product = checked_product(gpu, &Backend::from(&device), space, &elements);
        let cpu = Cpu::new(&matvec, Arch::new()).unwrap();
        let expected = checked_product(cpu, &Backend::Cpu, space, &elements);
        assert_close(&product, &expected, "GPU", precision);
        if precision == Precision::Double {
            check_tandem(Gpu::new(&device, &matvec).unwrap(), &Backend::from(&device), &elements);
        }
    }
}

/// Shapes that random small spaces never reach.
pub fn awkward_problems() -> Vec<Problem> {
    let pf = [[0, 3, 7], [1, 1, 3], [0, 3, 5], [1, 1, 1]];
    let even_shells = [
        [0, 4, 9],
        [0, 4, 7],
        [1, 2, 5],
        [1, 2, 3],
        [2, 0, 1],
        [0, 2, 5],
        [0, 2, 3],
        [1, 0, 1],
        [0, 6, 13],
        [0, 6, 11],
    ];
    let builders = [
        // One species, alone or nearly, so that the cut falls inside it; as nucleons and as holes.
        builder(space([&pf, &pf]), [0, 5]),
        builder(space([&pf, &pf]), [16, 20]),
        builder(space([&pf, &[[0, 0, 1]]]), [4, 1]),
        // More than 64 states a species, and channels too long to be held at once.
        builder(space([&even_shells, &even_shells]), [1, 2]).two_m(1),
    ];
    builders.into_iter().map(|builder| builder.build().unwrap()).collect()
}

/// More than 128 states of either species, with up to three nucleons beyond those, and with orbits out of reach.
pub fn large_spaces() -> Vec<Problem> {
    let few = [[0, 0, 1], [0, 1, 3]];
    let many = [
        [0, 0, 1],
        [0, 1, 1],
        [0, 12, 25],
        [0, 13, 27],
        [0, 14, 29],
        [0, 14, 27],
        [0, 15, 29],
        [7, 1, 3],
        [9, 0, 1],
    ];
    let builders = [
        builder(space([&few, &many]), [1, 2]).excitations(0..=16).two_m(1),
        builder(space([&many, &few]), [2, 2]).excitations(0..=15).two_m(0),
        builder(space([&many, &few]), [3, 1]).occupy(&[2, 3, 4, 5], 0..=0).two_m(72),
    ];
    builders.into_iter().map(|builder| builder.parity(Parity::Negative).build().unwrap()).collect()
}

/// Rows so long that a jump needs more than 16 bits.
fn compare_long_rows(seed: u64, device: DeviceName) {
    let neutrons = [[0, 4, 7], [1, 2, 5], [1, 2, 3], [2, 0, 1], [0, 2, 5], [0, 2, 3]];
    let problem = builder(space([&[[0, 0, 1]], &neutrons]), [1, 6]).two_m(1).build().unwrap();
    let basis = || {
        Basis::with_shape(
            &problem.blocks[0].spec,
            cut_at(&problem.blocks[0].spec, 2),
            &VectorLayout::default(),
        )
        .unwrap()
    };
    assert!(basis().sectors.iter().any(|sector| sector.shape[COLUMNS] > 1 << 15));
    compare_gpu_in(&problem, basis, seed, device);
}

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(56),
        failure_persistence: None,
        max_shrink_iters: 50,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn the_cpu_agrees_with_the_reference(problem in problems(600, -2..=2), seed: u64) {
        compare_cpu(&problem, seed);
    }

    #[test]
    fn any_vacuum_and_cut_give_the_same_operator(
        problem in problems(300, -2..=2),
        seed: u64,
        filled: u128,
        cut: Index,
    ) {
        let spec = &problem.blocks[0].spec;
        let space = problem.interaction().space();
        // Runs of filled modes, and every so often as many as there are quasiparticles, so that the one-body part stays apart.
        let most = if seed % 2 == 0 { spec.total.size() as usize + (seed % 3) as usize } else { usize::MAX };
        let mut vacuum = Vacuum { filled: vec![false; spec.modes.len()] };
        let chosen = (0..spec.modes.len()).filter(|mode| filled >> (mode / 2) & 1 == 1);
        chosen.take(most).for_each(|mode| vacuum.filled[mode] = true);
        let basis = Basis::with_shape(spec, cut_at(spec, cut.index(spec.modes.len() + 1)), &VectorLayout::default()).unwrap();
        let matvec = MatvecPlan::for_basis(basis, vacuum, Precision::Double, Tuning::SHIPPED).unwrap();
        let elements = random_elements(space, seed);
        let expected =
            checked_product(Reference::new(&matvec), &Backend::Cpu, space, &elements);
        let cpu = Cpu::new(&matvec, Arch::new()).unwrap();
        let found = checked_product(cpu, &Backend::Cpu, space, &elements);
        assert_close(&found, &expected, "CPU", Precision::Double);
    }
}

proptest! {
    #![proptest_config(seeded(30))]

    #[test]
    fn emulated_kernels_agree_with_the_cpu(problem in problems(3000, -2..=2), seed: u64) {
        compare_gpu(&problem, seed, DeviceName::Emulated);
    }
}

#[test]
fn awkward_shapes_agree_everywhere() {
    for problem in awkward_problems() {
        compare_cpu(&problem, 1);
        compare_gpu(&problem, 2, DeviceName::Emulated);
    }
}

/// A nearly full p shell, with no further quantum if the parity is negative, and else with one.
pub fn two_shells(parity: Parity) -> Problem {
    let shells = [[0, 1, 3], [0, 1, 1], [1, 0, 1], [0, 2, 3]];
    builder(space([&shells, &shells]), [5, 7]).excitations(0..=1).parity(parity).build().unwrap()
}

#[test]
fn any_cut_gives_the_same_operator() {
    let problem = two_shells(Parity::Negative);
    let spec = &problem.blocks[0].spec;
    let space = problem.interaction().space();
    let elements = random_elements(space, 8);
    for shape in Shape::between_shells(spec, Orientation::Wide) {
        let basis = || Basis::with_shape(spec, shape, &VectorLayout::default()).unwrap();
        let matvec = MatvecPlan::for_basis(
            basis(),
            Vacuum::nearest(&basis().spec).unwrap(),
            Precision::Double,
            Tuning::SHIPPED,
        )
        .unwrap();
        let expected = checked_product(Reference::new(&matvec), &Backend::Cpu, space, &elements);
        let found = checked_product(Cpu::new(&matvec, Arch::new()).unwrap(), &Backend::Cpu, space, &elements);
        assert_close(&found, &expected, "CPU", Precision::Double);
        compare_gpu_in(&problem, basis, 8, DeviceName::Emulated);
    }
}

#[test]
fn kernels_work_in_waves_of_64() {
    let nucleus = "Na22".parse().unwrap();
    let problem =
        Problem::builder(nucleus, Schematic::Pairing.for_nucleus(nucleus).unwrap()).build().unwrap();
    compare_gpu(&problem, 3, DeviceName::Emulated64);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn awkward_shapes_agree_on_cuda() {
    compare_long_rows(4, DeviceName::Cuda(0));
    compare_long_rows(7, DeviceName::Cuda(0));
    for problem in awkward_problems() {
        compare_gpu(&problem, 4, DeviceName::Cuda(0));
        compare_gpu(&problem, 7, DeviceName::Cuda(0));
    }
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn iron_52_agrees_on_cuda() {
    let nucleus = "Fe52".parse().unwrap();
    let problem =
        Problem::builder(nucleus, Schematic::Pairing.for_nucleus(nucleus).unwrap()).build().unwrap();
    compare_gpu(&problem, 5, DeviceName::Cuda(0));
}
