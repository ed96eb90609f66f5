//! Coupled, folded and shared among ranks, a product is still the reference's.

use super::products::{
    BROAD, TUNINGS, assert_close, awkward_problems, cut_at, j_squared, large_spaces, precision_of, problems,
    random_elements, seeded, two_shells,
};
use crate::basis::coupled::{CoupledBasis, CoupledSpace};
use crate::basis::{Basis, EVEN_J, Mode, ODD_J, Orientation, Shape, Shared, VectorLayout, signature_of};
use crate::matvec::coupling::Mixture;
use crate::matvec::engine::{Scalar, ScalarProduct};
use crate::matvec::lawson::{LawsonFilter, LoweredBases, Lowering};
use crate::matvec::numbers::{Numbers, Scope};
use crate::matvec::plan::{MatvecPlan, Tuning};
use crate::matvec::precondition::Centroids;
use crate::matvec::tables::Vacuum;
use crate::model::interaction::ScalarOperator;
use crate::states::WorkVectors;
use crate::states::rebase::{rebased, reshaped};
use crate::states::wave_function::WaveFunction;
use crate::{Backend, Error, Precision, Problem};
use deuteron_krylov::{BlockPlan, Storage, VectorBlock, Vectors, random};
use deuteron_runtime::{DeviceName, Ranks};
use proptest::prelude::*;
use std::sync::Arc;

/// A random vector of each J ≥ |M|, whatever the ranks.
fn random_waves(problem: &Problem, shape: Shape, ranks: &Ranks, storage: &Storage) -> Vec<WaveFunction> {
    let space = CoupledSpace::new(&problem.blocks[0].spec, shape, ranks).unwrap();
    let two_js = space.spins().into_iter().filter(|&two_j| two_j >= problem.two_m().unsigned_abs());
    let wave = |two_j: u32| {
        let basis = CoupledBasis::new(&space, two_j);
        let values =
            (0..basis.length()).map(|place| random(two_j.into(), basis.position_in_whole(place) as u64));
        let mut vector = storage.allocate(basis.length(), Precision::Double).unwrap();
        vector.write(0, &Vec::from_iter(values)).unwrap();
        WaveFunction { basis, vector: Arc::new(vector) }
    };
    two_js.map(wave).collect()
}

/// Collective: the whole vectors, end to end.
fn gathered(waves: &[WaveFunction]) -> Vec<f64> {
    let whole = |WaveFunction { basis, vector }: &WaveFunction| {
        let (mut part, mut whole) = (vec![0.0; basis.length()], vec![0.0; basis.dimension]);
        vector.read(0, &mut part).unwrap();
        (0..).zip(part).for_each(|(place, value)| whole[basis.position_in_whole(place)] = value);
        basis.ranks().sum(&mut whole).unwrap();
        whole
    };
    waves.iter().flat_map(whole).collect()
}

/// Each vector after the operator, which takes at most so many J at a time, in their window.
fn multiplied(
    matvec: &MatvecPlan,
    backend: &Backend,
    operator: &dyn Scalar,
    waves: &[WaveFunction],
    most: usize,
) -> Result<Vec<WaveFunction>, Error> {
    let storage = &Storage::new(u64::MAX, "");
    let spins: Vec<_> = waves.iter().map(|wave| wave.basis.clone()).collect();
    let coupling = backend.coupling(&matvec.basis, &spins, matvec.precision)?;
    let mut work = WorkVectors::new(backend, coupling.plan.room, matvec.precision)?;
    let numbers = operator.numbers();
    let of = |spin: usize| if matvec.basis.layout.folded { signature_of(spins[spin].two_j) } else { EVEN_J };
    let by_signature = [EVEN_J, ODD_J]
        .map(|signature| Vec::from_iter((0..spins.len()).filter(|&spin| of(spin) == signature)));
    let mut sets = Vec::from_iter(by_signature.iter().flat_map(|spins| spins.chunks(most)));
    sets.sort_by_key(|set| set[0] * 5 % 7);
    let mut results = waves.to_vec();
    for halves in sets.chunks(numbers.halves()) {
        let members =
            halves.iter().enumerate().flat_map(|(half, set)| set.iter().map(move |&spin| [spin, half]));
        let mut mixture = Mixture::new(&coupling.plan, numbers, members.collect());
        mixture.window = coupling.plan.window(&mixture).map(Arc::new);
        let scope = Scope {
            signatures: [halves[0], halves[halves.len() - 1]].map(|set| of(set[0])),
            window: mixture.window.as_ref().map_or(u32::MAX, |window| window.distance),
        };
        let spin = |job: usize| mixture.members[job][0];
        work.expand(&coupling, &mixture, &mut |job, block, place| {
            waves[spin(job)].vector.load_at(block, place)
        })?;
        work.map(numbers, [matvec.basis.length(); 2], |x, y| operator.multiply(scope, x, y))?;
        work.contract_mixture(&coupling, &mixture, &mut |job, block, place| {
            WaveFunction::copied(&spins[spin(job)], block, place, Precision::Double, storage)
                .map(|wave| results[spin(job)] = wave)
        })?;
    }
    Ok(results)
}

/// Each vector after the operator, and after the preconditioner.
fn applied(
    matvec: &Arc<MatvecPlan>,
    backend: &Backend,
    elements: &ScalarOperator,
    waves: &[WaveFunction],
    (numbers, most): (Numbers, usize),
) -> Result<[Vec<WaveFunction>; 2], Error> {
    let storage = &Storage::new(u64::MAX, "");
    let spins: Vec<_> = waves.iter().map(|wave| wave.basis.clone()).collect();
    let operator = ScalarProduct::with_numbers(&backend.build(matvec)?, elements, numbers)?;
    let mut results = [multiplied(matvec, backend, &operator, waves, most)?, waves.to_vec()];
    let centroids = Arc::new(Centroids::new(&spins[0].space, elements));
    for wave in &mut results[1] {
        let preconditioner = backend.preconditioner(&wave.basis, &centroids, matvec.precision)?;
        let plan = BlockPlan::resident(wave.basis.length(), 1, matvec.precision);
        let mut block = VectorBlock::new(backend.gpu(), plan, vec![])?;
        wave.vector.load_at(&mut block, [0, 0])?;
        block.update(0, &mut |vector| preconditioner.apply(-1.0, vector))?;
        *wave = WaveFunction::copied(
            &wave.basis,
            &mut block as &mut dyn Vectors,
            [0, 0],
            Precision::Double,
            storage,
        )?;
    }
    Ok(results)
}

fn in_shape(waves: &[WaveFunction], shape: Shape, storage: &Storage) -> Vec<WaveFunction> {
    waves.iter().flat_map(|wave| reshaped(&[wave], shape, storage).unwrap()).collect()
}

/// With `Some` cut, the product's basis has another shape than the one in which it is compared.
fn compare(problem: &Problem, seed: u64, ranks: usize, cut: Option<usize>, backend: &Backend) {
    let tunings = if backend.gpu().is_some() { &TUNINGS[..] } else { &[Tuning::SHIPPED, BROAD] };
    let spec = &problem.blocks[0].spec;
    let elements = &random_elements(problem.interaction().space(), seed);
    let precision = precision_of(seed);
    let usual = Shape::balanced(spec, Orientation::Tall).unwrap();
    let numbers = if seed % 4 == 1 { Numbers::Tandem } else { precision.into() };
    let most = [1, 2, usize::MAX][(seed / 4 % 3) as usize];
    let run = |backend: &Backend, layout: VectorLayout, shape: Shape, tuning: Tuning, method| {
        let storage = &Storage::new(u64::MAX, "");
        let basis = Basis::with_shape(spec, shape, &layout).unwrap();
        let mut vacuum = Vacuum::nearest(&basis.spec).unwrap();
        if seed.is_multiple_of(3) {
            let bit = |mode: &Mode| 8 + 8 * mode.quanta + mode.two_j as u32 + mode.species.index() as u32;
            vacuum.filled =
                basis.spec.modes.iter().map(|mode| seed.rotate_right(bit(mode)) & 1 == 1).collect();
        }
        let matvec = MatvecPlan::for_basis(basis, vacuum, precision, tuning).unwrap();
        let waves = in_shape(&random_waves(problem, usual, &layout.ranks, storage), shape, storage);
        applied(&matvec, backend, elements, &waves, method)
            .unwrap()
            .map(|waves| gathered(&in_shape(&waves, usual, storage)))
    };
    let expected =
        run(&Backend::Reference, VectorLayout::default(), usual, TUNINGS[0], (precision.into(), usize::MAX));
    let folded = problem.two_m() == 0 && !seed.is_multiple_of(5);
    let shape = cut.map_or(usual, |cut| cut_at(spec, cut));
    for &tuning in tunings {
        std::thread::scope(|scope| {
            for ranks in Ranks::in_threads(ranks) {
                let expected = &expected;
                scope.spawn(move || {
                    let found =
                        run(backend, VectorLayout::new(folded, &ranks), shape, tuning, (numbers, most));
                    assert_close(&found[0], &expected[0], "product", numbers.precision());
                    assert_close(&found[1], &expected[1], "preconditioner", Precision::Single);
                });
            }
        });
    }
}

/// The coupled vectors are as many as the M-scheme's, keep their length there, and are eigenvectors of J².
fn check_change_of_basis(problem: &Problem, shape: Shape, backend: &Backend) {
    let storage = &Storage::new(u64::MAX, "");
    let waves = random_waves(problem, shape, &Ranks::alone(), storage);
    assert_eq!(gathered(&waves).len() as u128, problem.dimension());
    let basis = || Basis::with_shape(&problem.blocks[0].spec, shape, &VectorLayout::default()).unwrap();
    let vacuum = Vacuum::nearest(&basis().spec).unwrap();
    let matvec = MatvecPlan::for_basis(basis(), vacuum, Precision::Double, Tuning::SHIPPED).unwrap();
    let j_squared = j_squared(problem.interaction().space());
    let [images, _] = applied(&matvec, backend, &j_squared, &waves, (Numbers::Double, usize::MAX)).unwrap();
    let square = |values: &[f64]| [values.iter().map(|value| value * value).sum::<f64>()];
    for (wave, image) in waves.chunks(1).zip(images.chunks(1)) {
        let (two_j, values) = (wave[0].basis.two_j, gathered(wave));
        let scaled = values.iter().map(|value| value * f64::from(two_j * (two_j + 2)) / 4.0);
        let scale = f64::from(two_j * two_j + 100);
        let [found, expected] =
            [gathered(image), scaled.collect()].map(|values| [values, vec![scale]].concat());
        assert_close(&found, &expected, "J²", Precision::Double);
        let expanded = wave[0].in_m_scheme(&matvec.basis).unwrap();
        assert_close(&square(&expanded), &square(&values), "length", Precision::Double);
    }
}

/// Returns whether the centre of mass can move.
fn check_lowering(problem: &Problem, seed: u64, ranks: usize, backend: &Backend) -> bool {
    let spec = &problem.blocks[0].spec;
    let space = problem.interaction().space();
    let shape = Shape::balanced(spec, Orientation::Tall).unwrap();
    let check = |ranks: Ranks| {
        let layout = VectorLayout::new(problem.two_m() == 0 && !seed.is_multiple_of(5), &ranks);
        let basis = Basis::with_shape(spec, shape, &layout).unwrap();
        let vacuum = Vacuum::nearest(&basis.spec).unwrap();
        let matvec = MatvecPlan::for_basis(basis, vacuum, precision_of(seed), Tuning::SHIPPED).unwrap();
        let waves = random_waves(problem, shape, &ranks, &Storage::new(u64::MAX, ""));
        let engine = backend.build(&matvec).unwrap();
        let image =
            |operator: &dyn Scalar| gathered(&multiplied(&matvec, backend, operator, &waves, 2).unwrap());
        let expected = image(
            &ScalarProduct::new(
                &engine,
                &ScalarOperator::centre_of_mass(space, crate::model::interaction::Cuts::NONE),
            )
            .unwrap(),
        );
        let found = LoweredBases::new(&matvec.basis, space, u128::MAX).unwrap().map(|bases| {
            let lowering = std::rc::Rc::new(Lowering::new(backend, &engine, space, &bases).unwrap());
            image(&LawsonFilter::centre_of_mass(&lowering))
        });
        assert_close(&found.unwrap_or(vec![0.0; expected.len()]), &expected, "B†·B", Precision::Single);
        expected.iter().any(|value| value.abs() > 0.1)
    };
    std::thread::scope(|scope| {
        let threads = Vec::from_iter(
            Ranks::in_threads(ranks).into_iter().map(|ranks| scope.spawn(move || check(ranks))),
        );
        threads.into_iter().all(|thread| thread.join().unwrap())
    })
}

fn check_lowering_across_shells(backend: &Backend) {
    for (seed, ranks) in [(1, 1), (2, 3), (7, 2)] {
        assert!(check_lowering(&two_shells(crate::Parity::Positive), seed, ranks, backend));
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn lowering_and_raising_give_the_lawson_term(
        problem in prop_oneof![problems(500, 0..=0), problems(500, -2..=2)],
        seed: u64,
        ranks in 1..4usize,
    ) {
        check_lowering(&problem, seed, ranks, &Backend::Cpu);
    }

    #[test]
    fn any_ranks_cut_and_fold_give_the_same_operator(
        problem in prop_oneof![problems(500, 0..=0), problems(500, -2..=2)],
        seed: u64,
        ranks in 1..7usize,
        cut: Option<prop::sample::Index>,
    ) {
        let cut = cut.map(|cut| cut.index(problem.blocks[0].spec.modes.len() + 1));
        compare(&problem, seed, ranks, cut, &Backend::Cpu);
    }

    #[test]
    fn the_change_of_basis_is_orthogonal_and_diagonalises_j_squared(
        problem in problems(3000, -2..=2),
        cut: prop::sample::Index,
    ) {
        let spec = &problem.blocks[0].spec;
        check_change_of_basis(&problem, cut_at(spec, cut.index(spec.modes.len() + 1)), &Backend::Cpu);
    }
}

fn compare_awkward_shapes(backend: &Backend, cases: &[(u64, usize)]) {
    for (problem, &(seed, ranks)) in awkward_problems().iter().zip(cases.iter().cycle()) {
        compare(problem, seed, ranks, None, backend);
        check_change_of_basis(
            problem,
            Shape::balanced(&problem.blocks[0].spec, Orientation::Wide).unwrap(),
            backend,
        );
    }
}

fn compare_sodium(device: DeviceName) {
    let backend = Backend::open(device).unwrap();
    let nucleus = "Na22".parse().unwrap();
    let problem = Problem::builder(nucleus, crate::Schematic::Pairing.for_nucleus(nucleus).unwrap());
    let problem = problem.occupy(&[0, 3], 2..=6).build().unwrap();
    for (seed, ranks) in [(1, 1), (2, 3), (7, 2), (4, 1), (17, 2), (21, 1)] {
        compare(&problem, seed, ranks, (seed == 2).then_some(14), &backend);
    }
}

fn compare_large_spaces(backend: &Backend, cases: &[(u64, usize)]) {
    for (problem, &(seed, ranks)) in large_spaces().iter().cycle().zip(cases) {
        compare(problem, seed, ranks, None, backend);
        let shape = Shape::balanced(&problem.blocks[0].spec, Orientation::Wide).unwrap();
        check_change_of_basis(problem, shape, backend);
        check_lowering(problem, seed, ranks, backend);
    }
}

#[test]
fn large_spaces_agree_with_the_reference() {
    compare_large_spaces(&Backend::Cpu, &[(2, 1), (1, 3), (7, 2)]);
    compare_large_spaces(&Backend::open(DeviceName::Emulated).unwrap(), &[(4, 2), (17, 1)]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn large_spaces_agree_on_cuda() {
    compare_large_spaces(
        &Backend::open(DeviceName::Cuda(0)).unwrap(),
        &[(4, 2), (17, 1), (7, 1), (1, 1), (2, 3)],
    );
}

#[test]
fn a_wave_function_crosses_truncations_alike_in_any_shape() {
    let nucleus = "Ne22".parse().unwrap();
    let builder = || Problem::builder(nucleus, crate::Schematic::Pairing.for_nucleus(nucleus).unwrap());
    let [source, target] = [builder().occupy(&[0, 3], 3..=6), builder().occupy(&[0, 3], 1..=4)]
        .map(|builder| builder.build().unwrap());
    let (storage, spec) = (&Storage::new(u64::MAX, ""), &source.blocks[0].spec);
    let usual = Shape::balanced(spec, Orientation::Tall).unwrap();
    let waves = random_waves(&source, usual, &Ranks::alone(), storage);
    let space = CoupledSpace::new(&target.blocks[0].spec, usual, &Ranks::alone()).unwrap();
    for wave in waves.chunks(1).take(4) {
        let basis = CoupledBasis::new(&space, wave[0].basis.two_j);
        let [expected, turned, moved] = [usual, cut_at(spec, 12), cut_at(spec, 14)].map(|shape| {
            gathered(&rebased(&[&in_shape(wave, shape, storage)[0]], &basis, &Backend::Cpu, storage).unwrap())
        });
        assert!(expected.iter().any(|value| value.abs() > 0.1));
        assert_close(&turned, &expected, "rebased", Precision::Double);
        assert_close(&moved, &expected, "rebased", Precision::Double);
    }
}

#[test]
fn emulated_kernels_couple_fold_and_share() {
    compare_sodium(DeviceName::Emulated);
    check_lowering_across_shells(&Backend::open(DeviceName::Emulated).unwrap());
    compare_awkward_shapes(&Backend::Cpu, &[(1, 3), (2, 40)]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn ranks_and_signatures_agree_on_cuda() {
    compare_sodium(DeviceName::Cuda(0));
    check_lowering_across_shells(&Backend::open(DeviceName::Cuda(0)).unwrap());
    for cases in [[(1, 1), (7, 3)], [(2, 4), (4, 1)]] {
        compare_awkward_shapes(&Backend::open(DeviceName::Cuda(0)).unwrap(), &cases);
    }
}
