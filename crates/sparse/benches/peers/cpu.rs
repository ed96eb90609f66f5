//! One CPU thread, in turn with each of MKL's routes. Both are timed by the thread's own clock.

use crate::foreign::{self, Library};
use crate::{Case, Result, compare, mkl};
use cpu_time::ThreadTime;
use deuteron_sparse::{Apply, BlockShape, Scalar, bench};

const BYTES: f64 = 4e8;
const ROUNDS: usize = 15;

pub fn run(path: &str, cases: &[Case]) -> Result {
    let library = foreign::open(path)?;
    mkl::use_one_thread(&library)?;
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global()?;
    println!("Rates are medians of {ROUNDS}, in GB/s of the block format's bytes.");
    cases
        .iter()
        .try_for_each(|&case| measure::<f64>(&library, case).and_then(|()| measure::<f32>(&library, case)))
}

fn measure<T: Scalar>(library: &Library, case: Case) -> Result {
    let pattern = case.pattern::<T>(BYTES)?;
    let (matrix, x) = (bench::host_matrix::<T>(&pattern)?, bench::numbers(pattern.shape()[1])?);
    let scalar = matrix.with_block(BlockShape::SCALAR)?;
    let mut routes = vec![];
    for (name, source) in [("CSR", &scalar), ("BSR", &matrix)] {
        if source.block() == source.block().transposed() {
            routes.push((name.to_owned(), mkl::Matrix::new(library, source, false)?));
            routes.push((format!("optimised {name}"), mkl::Matrix::new(library, source, true)?));
        }
    }
    let (mut ours, mut theirs) = (vec![T::ZERO; pattern.shape()[0]], vec![T::ZERO; pattern.shape()[0]]);
    let mut times = vec![vec![]; 1 + routes.len()];
    for round in 0..ROUNDS {
        let start = ThreadTime::now();
        matrix.apply(Apply::new(), &x, &mut ours)?;
        times[0].push(start.elapsed());
        for ((name, route), times) in routes.iter().zip(&mut times[1..]) {
            let start = ThreadTime::now();
            route.multiply(&x, &mut theirs)?;
            times.push(start.elapsed());
            if round == 0 {
                compare(name, &ours, &theirs)?;
            }
        }
    }
    let medians: Vec<_> =
        times.iter_mut().map(|times| times.select_nth_unstable(ROUNDS / 2).1.as_secs_f64()).collect();
    let rate = |seconds: f64| bench::product_bytes::<T>(&pattern, 1) as f64 / seconds / 1e9;
    let ((route, _), &peer) =
        routes.iter().zip(&medians[1..]).min_by(|a, b| a.1.total_cmp(b.1)).ok_or("no route")?;
    println!(
        "{}  A x {:5.1}  MKL {:5.1}  {:.2}×  {route}",
        case.label::<T>(),
        rate(medians[0]),
        rate(peer),
        peer / medians[0]
    );
    Ok(())
}
