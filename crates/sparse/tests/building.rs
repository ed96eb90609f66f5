//! Building, converting and measuring matrices.

use crate::dense::{Dense, Random};
use crate::{block, message};
use deuteron_sparse::*;

#[test]
fn every_way_in_gives_the_same_matrix() {
    let (shape, blocks) = ([3, 5], block("2x3"));
    let entries = [(2, 4, 7.0), (0, 1, 1.0), (1, 0, 4.0), (0, 1, 2.0)];
    let expected = BlockMatrix::from_triplets(shape, blocks, entries).unwrap();
    assert_eq!(expected.values(), [0.0, 3.0, 0.0, 4.0, 0.0, 0.0, 0.0, 7.0, 0.0, 0.0, 0.0, 0.0]);
    assert_eq!((expected.pattern().offsets(), expected.pattern().columns()), (&[0, 1, 2][..], &[0, 1][..]));
    assert_eq!(expected.to_csr(), (vec![0, 1, 2, 3], vec![1, 0, 4], vec![3.0, 4.0, 7.0]));

    // The nines lie in the padding.
    let (first, last) = ([0.0, 3.0, 0.0, 4.0, 0.0, 0.0], [0.0, 7.0, 9.0, 9.0, 9.0, 9.0]);
    for found in [
        BlockMatrix::from_csr(shape, blocks, &[0, 2, 3, 4], &[1, 1, 0, 4], &[1.0, 2.0, 4.0, 7.0]),
        BlockMatrix::from_blocks(shape, blocks, &[[1, 1], [0, 0]], &[last, first].concat()),
        BlockMatrix::new(expected.pattern().clone(), [first, last].concat()),
    ] {
        assert_eq!(found.unwrap(), expected);
    }
}

#[test]
fn conversions_keep_every_entry() {
    for (seed, (from, to)) in (0..).zip([("1", "5x2"), ("3x4", "1"), ("7x2", "3x32"), ("32", "4")]) {
        let dense = Random(seed).sparse::<Complex64>([45, 70], block(from));
        let (matrix, expected) = (dense.blocked(block(from)), dense.blocked(block(to)));
        let (sprs, faer) = (matrix.to_sprs(), matrix.to_faer().unwrap());
        assert!(
            Dense::from_fn(dense.shape, |row, column| sprs.get(row, column).copied().unwrap_or_default())
                == dense
        );
        assert!(
            Dense::from_fn(dense.shape, |row, column| faer.get(row, column).copied().unwrap_or_default())
                == dense
        );
        for found in [
            matrix.with_block(block(to)),
            BlockMatrix::from_sprs(sprs.view(), block(to)),
            BlockMatrix::from_sprs(sprs.to_csc().view(), block(to)),
            BlockMatrix::from_faer(faer.as_ref(), block(to)),
        ] {
            assert!(found.unwrap() == expected, "{from} to {to}");
        }
    }
}

#[test]
fn planted_blocks_are_found_and_all_others_counted() {
    for planted in ["1", "2x3", "6x1", "4", "5x12"].map(block) {
        let matrix = bench::host_matrix::<f64>(&bench::irregular(60, planted).unwrap()).unwrap();
        let blockings = matrix.with_block(BlockShape::SCALAR).unwrap().blockings();
        assert_eq!(blockings, matrix.with_block(block("7x2")).unwrap().blockings());
        assert_eq!((blockings[0].block, blockings[0].fill), (planted, 1.0));
        for blocking in blockings.iter().step_by(7) {
            assert_eq!(blocking.count, matrix.with_block(blocking.block).unwrap().pattern().block_count());
        }
    }
}

#[test]
fn typed_matrices_check_their_blocks() {
    let mut typed = TypedMatrix::from_blocks([1, 2], [(0, 1, [[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]])]).unwrap();
    typed.blocks_mut()[0][1][2] = 7.0;
    assert_eq!(typed.transpose().unwrap().blocks(), [[[1.0, 4.0], [2.0, 5.0], [3.0, 7.0]]]);
    assert_eq!(typed.multiply(&[[9.0; 3], [1.0; 3]]).unwrap(), [[6.0, 16.0]]);
    let untyped = BlockMatrix::from(typed.clone());
    assert_eq!(TypedMatrix::try_from(untyped.clone()).ok(), Some(typed));
    assert!(
        message(TypedMatrix::<2, 2, f64>::try_from(untyped.clone())).contains("2x3 blocks and one of 2x2")
    );
    assert!(TypedMatrix::<2, 4, f64>::try_from(untyped.with_block(block("2x4")).unwrap()).is_err());
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let (shape, blocks) = ([4, 6], block("2x3"));
    let csr = |offsets: &[usize], columns: &[usize]| {
        message(BlockMatrix::from_csr(shape, blocks, offsets, columns, &[1.0; 2]))
    };
    let pattern = |columns: [u32; 2]| message(Pattern::new(shape, blocks, vec![0, 0, 2], columns.into()));
    for (found, expected) in [
        (
            message(BlockMatrix::from_triplets(shape, blocks, [(0, 0, 1.0), (1, 6, 1.0)])),
            "entry 1 is at (1, 6), outside 4×6",
        ),
        (
            message(BlockMatrix::from_blocks(shape, blocks, &[[2, 0]], &[0.0; 6])),
            "block 0 is at (2, 0), outside 2×2",
        ),
        (
            message(BlockMatrix::from_blocks(shape, blocks, &[[0, 0]], &[0.0; 4])),
            "should hold 6 numbers, but holds 4",
        ),
        (csr(&[0, 1, 2], &[0, 0]), "offsets should hold 5"),
        (csr(&[1, 1, 1, 1, 2], &[0, 0]), "does not start at offset 0"),
        (
            csr(&[0, 2, 1, 2, 2], &[0, 0]),
            "row 1 of the compressed matrix (counting from 0) ends before it starts",
        ),
        (csr(&[0, 1, 1, 1, 3], &[0, 0]), "columns should hold 3"),
        (csr(&[0, 1, 1, 1, 2], &[0, 9]), "entry 1 is at (3, 9)"),
        (pattern([1, 1]), "row 1 of the compressed matrix (counting from 0) has columns that do not rise"),
        (pattern([0, 2]), "block 1 is at (1, 2)"),
        (
            message(BlockMatrix::<f32>::from_triplets([1, usize::MAX], blocks, [])),
            "block columns exceed the limit",
        ),
    ] {
        assert!(found.contains(expected), "{found}");
    }
    for text in ["0x3", "33", "2x", "2x3x4", "-1", ""] {
        assert!(message(text.parse::<BlockShape>()).contains("each from 1 to 32"));
    }
}
