//! Times products and factors beside cuSPARSE or MKL, on the same matrices in one process, and checks that they agree.
//!
//! ```sh
//! cargo bench -p deuteron-sparse -- cusparse /path/to/libcusparse.so.12
//! cargo bench -p deuteron-sparse -- mkl /path/to/libmkl_rt.so
//! cargo bench -p deuteron-sparse -- elasticity
//! ```

mod cpu;
mod cusparse;
mod elasticity;
mod factors;
mod foreign;
mod gpu;
mod mkl;

use deuteron_sparse::{BlockShape, Pattern, Scalar, bench};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const BLOCKS: [&str; 9] = ["2x2", "3x3", "4x4", "5x5", "7x7", "8x8", "16x16", "2x3", "6x3"];

fn main() -> Result {
    let arguments: Vec<_> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let arguments: Vec<_> = arguments.iter().map(String::as_str).collect();
    match arguments[..] {
        ["cusparse", path, ref only @ ..] => gpu::run(path, &cases(only)?),
        ["mkl", path, ref only @ ..] => {
            let products: Vec<_> = cases(only)?.into_iter().filter(|case| !case.is_factored).collect();
            cpu::run(path, &products)
        }
        ["elasticity"] => elasticity::run(100),
        ["elasticity", edge] => elasticity::run(edge.parse()?),
        _ => {
            println!(
                "expected `cusparse LIBRARY` or `mkl LIBRARY`, then any cases such as 3x3, irregular-3x3 or \
                 ilu-3x3; or else `elasticity`, then the nodes along an edge"
            );
            Ok(())
        }
    }
}

#[derive(Clone, Copy)]
struct Case {
    block: BlockShape,
    is_irregular: bool,
    is_factored: bool,
}

fn cases(only: &[&str]) -> Result<Vec<Case>> {
    let usual =
        [&BLOCKS[..], &["irregular-1x1", "irregular-3x3", "irregular-2x3", "ilu-3x3", "ilu-5x5"]].concat();
    let case = |name: &&str| {
        let block = name.trim_start_matches("irregular-").trim_start_matches("ilu-");
        Ok(Case {
            block: block.parse()?,
            is_irregular: name.starts_with("irr"),
            is_factored: name.starts_with("ilu"),
        })
    };
    if only.is_empty() { &usual[..] } else { only }.iter().map(case).collect()
}

impl Case {
    /// A pattern whose matrix takes about so many bytes.
    fn pattern<T>(self, bytes: f64) -> Result<Pattern> {
        let blocks = bytes / (self.block.area() * size_of::<T>() + 4) as f64;
        Ok(if self.is_irregular {
            bench::irregular((blocks / 27.0) as usize, self.block)?
        } else {
            bench::stencil(((blocks.cbrt() + 2.0) / 3.0).round() as usize, self.block)?
        })
    }

    fn label<T: Scalar>(self) -> String {
        let kind = if self.is_irregular { "irregular" } else { "stencil" };
        format!("{kind:9} {:5} f{}", self.block, 8 * size_of::<T>())
    }
}

/// Fails unless the two results agree to rounding.
fn compare<T: Scalar>(route: &str, ours: &[T], theirs: &[T]) -> Result {
    let norm = |squares: &mut dyn Iterator<Item = T>| {
        squares.map(|value| value.widen().norm_sqr()).sum::<f64>().sqrt()
    };
    let error = norm(&mut ours.iter().zip(theirs).map(|(&a, &b)| a - b)) / norm(&mut ours.iter().copied());
    if error < 300.0 * T::EPSILON {
        Ok(())
    } else {
        Err(format!("{route} differs from ours by {error:e}").into())
    }
}
