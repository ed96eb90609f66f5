//! Folded and shared among ranks, a product is still the reference's.

use super::products::{
    assert_close, awkward_problems, mirror_problems, precision_of, problems, random_elements, seeded,
};
use crate::basis::{Basis, EVEN_J, Form, Layout, Mirror, Mode};
use crate::engine::{Blueprint, Engine};
use crate::interaction::Elements;
use crate::operator::Vacuum;
use crate::solve::symmetrised;
use crate::{Backend, Error, Precision, Problem, backend::Job, wave::Wave};
use deuteron_krylov::{Storage, Vectors, random};
use deuteron_runtime::{DeviceName, Ranks};
use proptest::prelude::*;
use std::sync::Arc;

/// H·x and the preconditioned x, summed over the classes, as this rank's part of an unfolded basis.
struct Both<'a> {
    backend: &'a Backend,
    elements: &'a Elements,
    whole: &'a Arc<Basis>,
}

impl Job for Both<'_> {
    type Output = [Vec<f64>; 2];

    fn run(self, engine: &impl Engine) -> Result<Self::Output, Error> {
        let Self { backend, elements, whole } = self;
        let (basis, storage) = (&engine.blueprint().basis, &mut Storage::new(u64::MAX, ""));
        let values: Vec<f64> =
            (0..whole.length()).map(|place| random(5, whole.position_in_whole(place) as u64)).collect();
        let mut vector = storage.allocate(values.len(), Precision::Double)?;
        vector.write(0, &values)?;
        let x = Wave { basis: whole.clone(), class: EVEN_J, vector: Arc::new(vector) };

        let (matrix, mut vectors) = (engine.load(elements)?, engine.vectors(2)?);
        let mut sums = [0, 1].map(|_| vec![0.0; values.len()]);
        for class in basis.symmetry_classes() {
            x.projected(basis, class, backend, storage)?.vector.load_into(&mut vectors, 0)?;
            engine.symmetrise(class, [1.0; 2], &mut vectors, 0)?;
            engine.apply(&matrix, class, &mut vectors, 0, 1)?;
            engine.damp(-1.0, &mut vectors, 0)?;
            for (index, sums) in [1, 0].into_iter().zip(&mut sums) {
                let (mut vector, mut part) =
                    (storage.allocate(vectors.dimension(), Precision::Double)?, values.clone());
                vector.store_from(&mut vectors, index)?;
                let wave = Wave { basis: basis.clone(), class, vector: Arc::new(vector) };
                wave.projected(whole, EVEN_J, backend, storage)?.vector.read(0, &mut part)?;
                sums.iter_mut().zip(part).for_each(|(sum, part)| *sum += part);
            }
        }
        Ok(sums)
    }
}

/// With `Some` cut, the product's basis has another shape than the one in which it is compared.
/// Returns whether the product used the exchange of protons and neutrons.
fn compare(problem: &Problem, seed: u64, ranks: usize, cut: Option<usize>, backend: &Backend) -> bool {
    let (fock, space) = (&problem.blocks[0].fock, problem.interaction().space());
    let symmetric = symmetrised(&random_elements(space, seed), space).filter(|_| cut.is_none());
    let (may_exchange, elements) =
        (symmetric.is_some(), &symmetric.unwrap_or_else(|| random_elements(space, seed)));
    let (precision, folded) = (precision_of(seed), problem.two_m() == 0 && !seed.is_multiple_of(5));
    let cut = cut.map(|cut| (0..=cut).rfind(|&cut| !folded || Mirror::new(fock, 0..cut).is_some()).unwrap());
    let form = |ranks: &Ranks| Form::new(folded, ranks).exchanging(may_exchange);
    let usual = Basis::new(fock, Layout::Tall, &form(&Ranks::alone())).unwrap();
    let shape = usual.shape;
    let run = |backend: &Backend, form: Form, cut: Option<usize>| {
        let basis = cut.map_or_else(
            || Basis::with_shape(fock, shape, &form),
            |cut| Basis::with_cut(fock, cut, Layout::Wide, &form),
        );
        let mut vacuum = Vacuum::nearest(fock).unwrap();
        let side = |mode: &Mode| if may_exchange { 0 } else { mode.species.index() as u32 };
        if seed.is_multiple_of(3) {
            vacuum.filled = fock
                .modes
                .iter()
                .map(|mode| seed >> (8 + 8 * mode.quanta + mode.two_j as u32 + side(mode)) & 1 == 1)
                .collect();
        }
        let blueprint = Blueprint::for_basis(basis.unwrap(), vacuum, precision).unwrap();
        let whole = &Arc::new(blueprint.basis.unfolded(fock, shape).unwrap());
        (
            whole.clone(),
            backend.build(&blueprint, elements).unwrap().run(Both { backend, elements, whole }).unwrap(),
        )
    };
    let (_, expected) = run(&Backend::Reference, Form::default(), None);
    let parts: Vec<_> = std::thread::scope(|scope| {
        let threads = Ranks::in_threads(ranks)
            .into_iter()
            .map(|ranks| scope.spawn(move || run(backend, form(&ranks), cut)));
        threads.collect::<Vec<_>>().into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    let mut found = [0, 1].map(|_| vec![f64::NAN; expected[0].len()]);
    for (whole, part) in parts {
        for place in 0..whole.length() {
            (0..2).for_each(|which| found[which][whole.position_in_whole(place)] = part[which][place]);
        }
    }
    assert_close(&found[0], &expected[0], "product", precision);
    assert_close(&found[1], &expected[1], "preconditioner", Precision::Single);
    usual.is_exchanged()
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn any_ranks_cut_and_class_give_the_same_operator(
        problem in prop_oneof![problems(500, 0..=0), problems(500, -2..=2)],
        seed: u64,
        ranks in 1..7usize,
        cut: Option<prop::sample::Index>,
    ) {
        let cut = cut.map(|cut| cut.index(problem.blocks[0].fock.modes.len() + 1));
        compare(&problem, seed, ranks, cut, &Backend::Cpu);
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn the_exchange_of_species_gives_the_same_operator(problem in mirror_problems(500), seed: u64, ranks in 1..6usize) {
        prop_assume!(compare(&problem, seed, ranks, None, &Backend::Cpu));
    }
}

fn compare_awkward_shapes(backend: &Backend, cases: &[(u64, usize)]) {
    for (problem, &(seed, ranks)) in awkward_problems().iter().zip(cases.iter().cycle()) {
        compare(problem, seed, ranks, None, backend);
    }
}

fn compare_sodium(device: DeviceName) {
    let backend = Backend::open(device).unwrap();
    let nucleus = "Na22".parse().unwrap();
    let problem = Problem::builder(nucleus, crate::Schematic::Pairing.for_nucleus(nucleus).unwrap());
    let problem = problem.occupy(&[0, 3], 2..=6).build().unwrap();
    for (seed, ranks) in [(1, 1), (2, 3), (7, 2)] {
        assert_eq!(compare(&problem, seed, ranks, (seed == 2).then_some(12), &backend), seed != 2);
    }
}

#[test]
fn a_wave_function_crosses_truncations_alike_in_any_shape() {
    let nucleus = "Ne22".parse().unwrap();
    let builder = || Problem::builder(nucleus, crate::Schematic::Pairing.for_nucleus(nucleus).unwrap());
    let [source, target] = [builder().occupy(&[0, 3], 3..=6), builder().occupy(&[0, 3], 1..=4)]
        .map(|builder| builder.build().unwrap());
    let storage = &mut Storage::new(u64::MAX, "");
    let basis = |problem: &Problem, layout, folded| {
        Arc::new(Basis::new(&problem.blocks[0].fock, layout, &Form::new(folded, &Ranks::alone())).unwrap())
    };
    let whole = basis(&source, Layout::Tall, false);
    let mut vector = storage.allocate(whole.dimension, Precision::Double).unwrap();
    vector.write(0, &Vec::from_iter((0..whole.dimension).map(|place| random(1, place as u64)))).unwrap();
    let wave = Wave { basis: whole, class: EVEN_J, vector: Arc::new(vector) };
    for (from, to) in [(false, false), (false, true), (true, false), (true, true)] {
        let [expected, found] = [Layout::Wide, Layout::Tall].map(|layout| {
            let start =
                wave.projected(&basis(&source, layout, from), from.into(), &Backend::Cpu, storage).unwrap();
            let end = start
                .projected(&basis(&target, Layout::Tall, to), to.into(), &Backend::Cpu, storage)
                .unwrap();
            assert!(end.squared_norm().unwrap() > 1.0);
            let mut values = vec![0.0; end.basis.dimension];
            end.vector.read(0, &mut values).map(|()| values).unwrap()
        });
        assert_close(&found, &expected, "rebased", Precision::Double);
    }
}

#[test]
fn emulated_kernels_fold_and_share() {
    compare_sodium(DeviceName::Emulated);
    compare_awkward_shapes(&Backend::Cpu, &[(1, 3), (2, 40)]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn ranks_and_classes_agree_on_cuda() {
    compare_sodium(DeviceName::Cuda(0));
    for cases in [[(1, 1), (7, 3)], [(2, 4), (4, 1)]] {
        compare_awkward_shapes(&Backend::open(DeviceName::Cuda(0)).unwrap(), &cases);
    }
}
