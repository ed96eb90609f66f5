//! The sweep for densities against its plain twin, which applies each term to each determinant.

use crate::basis::{Basis, Determinant, Orientation, Shape, Shared, VectorLayout};
use crate::matvec::density::DensityPlan;
use crate::matvec::term::Term;
use crate::{Backend, Precision, Problem, Schematic, Species};
use deuteron_krylov::{BlockPlan, VectorBlock, Vectors, random};
use deuteron_runtime::{DeviceName, Ranks};
use std::sync::Arc;

/// A nucleus, twice its M, and any bounds on the nucleons of its first orbits.
type End = (&'static str, i32, Option<[u32; 2]>);

/// Particles, holes and both; a cut inside the neutrons; nearly full orbits; unlike bounds; and changes of charge.
const CASES: [[End; 2]; 10] = [
    [("Ne21", 1, None); 2],
    [("Ar36", 2, None), ("Ar36", 6, None)],
    [("Ne28", 0, None); 2],
    [("Ca45", 1, None), ("Ca45", 3, None)],
    [("Si28", 8, Some([10, 12])); 2],
    [("Mg24", 12, Some([7, 8])), ("Mg24", 14, Some([4, 6]))],
    [("Mg28", 18, None), ("Ne28", 8, None)],
    [("F23", 11, None), ("Ne23", 13, None)],
    [("O17", 1, None); 2],
    [("Sc43", 1, None); 2],
];

fn bases(ends: [End; 2], ranks: &Ranks) -> [Arc<Basis>; 2] {
    let [last, initial] = ends.map(|(name, two_m, bound)| {
        let nucleus = name.parse().unwrap();
        let builder =
            Problem::builder(nucleus, Schematic::Pairing.for_nucleus(nucleus).unwrap()).two_m(two_m);
        let bounds = Vec::from_iter(bound.map(|[least, most]| ("d5/2".to_owned(), least..=most)));
        builder.occupy_named(&bounds).unwrap().build().unwrap().blocks[0].spec.clone()
    });
    let shape = Shape::balanced(&initial, Orientation::Tall).unwrap();
    let basis = |spec| Arc::new(Basis::with_shape(spec, shape, &VectorLayout::new(false, ranks)).unwrap());
    let own = basis(&initial);
    [if last == initial { own.clone() } else { basis(&last) }, own]
}

/// The identity, and every a†a and a†a†aa, that leads from one basis to the other.
fn terms([last, initial]: [&Basis; 2]) -> Vec<Term> {
    let modes = &initial.spec.modes;
    let mut sets = vec![vec![]];
    sets.extend((0..modes.len()).map(|i| vec![i]));
    sets.extend((0..modes.len()).flat_map(|i| (0..i).map(move |k| vec![i, k])));
    let charges = |set: &[usize]| {
        set.iter().fold([0, 0], |[protons, two_m], &i| {
            [protons + i32::from(modes[i].species == Species::Proton), two_m + modes[i].two_m]
        })
    };
    let [to, from] =
        [last, initial].map(|basis| charges(&Vec::from_iter(crate::basis::set_bits(bits(basis, 0)))));
    let fits = |[new, old]: &[&Vec<usize>; 2]| {
        new.len() == old.len() && (0..2).all(|k| charges(new)[k] - charges(old)[k] == to[k] - from[k])
    };
    let ends = sets.iter().flat_map(|new| sets.iter().map(move |old| [new, old]));
    ends.filter(fits).map(|[new, old]| Term::new(new, old)).collect()
}

fn bits(basis: &Basis, position: usize) -> u128 {
    let mask = |side: Determinant| side.occupied().map(|bit| 1u128 << bit).sum::<u128>();
    let [lower, upper] = basis.shape.ordered(basis.state(position)).map(mask);
    lower | upper << basis.shape.cut
}

fn plain([last, initial]: [&Basis; 2], seeds: [u64; 2], term: Term) -> f64 {
    let element = |position: usize| {
        let mut state = bits(initial, position);
        let mut value = random(seeds[1], position as u64);
        for factor in term.factors().iter().rev() {
            let bit: u128 = 1 << factor.mode;
            if (state & bit == 0) != factor.fills {
                return None;
            }
            state ^= bit;
            value *= if (state & (bit - 1)).count_ones() % 2 == 1 { -1.0 } else { 1.0 };
        }
        let cut = last.shape.cut;
        let sides = [state & ((1 << cut) - 1), state >> cut].map(|mask| Determinant::default() ^ mask);
        Some(value * random(seeds[0], last.position(last.shape.ordered(sides))? as u64))
    };
    (0..initial.dimension).filter_map(element).sum()
}

fn check(device: DeviceName, ranks: &Ranks, cases: &[[End; 2]]) {
    let backend = Backend::open(device).unwrap();
    for &ends in cases {
        let bases = bases(ends, ranks);
        let both = bases.each_ref().map(|basis| &**basis);
        let terms = terms(both);
        let density = backend.density(DensityPlan::new(bases.each_ref(), &terms).unwrap()).unwrap();
        let mut blocks = [0, 1].map(|end| {
            let plan = BlockPlan::resident(both[end].length(), 1, Precision::Double);
            let mut block = VectorBlock::new(backend.gpu(), plan, vec![]).unwrap();
            let values = (0..both[end].length())
                .map(|place| random(end as u64, both[end].position_in_whole(place) as u64));
            block.write(0, 0, &Vec::from_iter(values)).unwrap();
            block
        });
        let [last, initial] = blocks.each_mut().map(|block| block.resident_mut().unwrap());
        let alone = Arc::ptr_eq(&bases[0], &bases[1]).then_some((None, 1));
        for (last, seed) in alone.into_iter().chain([(last.first(), 0)]) {
            let found = density.elements(last, &initial[0]).unwrap();
            assert!(found.iter().any(|&element| element != 0.0), "{ends:?}");
            for (&term, found) in
                terms.iter().zip(found).skip(ranks.rank()).step_by(ranks.count() + terms.len() / 3000)
            {
                let expected = plain(both, [seed, 1], term);
                assert!((found - expected).abs() < 1e-9, "{ends:?} {term:?}: {found} should be {expected}");
            }
        }
    }
}

fn check_on_ranks(device: DeviceName, cases: &[[End; 2]]) {
    std::thread::scope(|scope| {
        for ranks in Ranks::in_threads(3) {
            scope.spawn(move || check(device, &ranks, cases));
        }
    });
}

#[test]
fn the_cpu_gives_every_element() {
    check(DeviceName::Cpu, &Ranks::alone(), &CASES);
    check_on_ranks(DeviceName::Cpu, &CASES);
}

#[test]
fn the_emulated_gpu_gives_every_element() {
    check(DeviceName::Emulated, &Ranks::alone(), &CASES);
    check_on_ranks(DeviceName::Emulated, &CASES[..2]);
}

#[test]
#[ignore = "needs a CUDA GPU"]
fn every_element_on_cuda() {
    check("cuda".parse().unwrap(), &Ranks::alone(), &CASES);
    check_on_ranks("cuda".parse().unwrap(), &CASES);
}
