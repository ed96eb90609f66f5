//! Matrix Market files. What is accepted must also be written and read back unchanged.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_sparse::files::{MatrixFile, write_dense, write_sparse};
use deuteron_sparse::{BlockMatrix, BlockShape, Complex64};

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    let entries = [(0, 0, 1.5), (1, 0, -2e-7), (3, 3, 4.0)];
    let mut files = vec![vec![]; 2];
    write_sparse(&mut files[0], &BlockMatrix::from_triplets([4, 4], BlockShape::SCALAR, entries).unwrap())
        .unwrap();
    write_dense(&mut files[1], [2, 2], &[Complex64::new(1.0, -0.5); 4]).unwrap();
    let typed = [
        "coordinate pattern symmetric\r\n3 3 2\r\n2,1\r\n3,3 ! note",
        "array integer skew-symmetric\n2 2\n5\n",
        "coordinate complex hermitian\n2 2 1\n2;1;1.5D+02;1.5-100\n",
    ];
    files.extend(typed.map(|rest| format!("title\n%%MatrixMarket matrix {rest}").into_bytes()));
    files
}

fn check(bytes: &[u8]) {
    let Ok(file) = MatrixFile::parse("a.mtx", bytes).map_err(|error| error.to_string()) else { return };
    // A matrix takes memory for each of its rows, however few entries it has.
    if file.shape()[0] > 10_000 {
        return;
    }
    let (matrix, mut written) = (file.to_sparse::<Complex64>().unwrap(), vec![]);
    let blocked = matrix.with_block(matrix.best_block()).unwrap();
    if matrix.values().iter().all(|value| value.is_finite()) {
        write_sparse(&mut written, &blocked).unwrap();
        let again = MatrixFile::parse("b.mtx", &written).unwrap().to_sparse::<Complex64>().unwrap();
        assert!(again.triplets().eq(matrix.triplets().filter(|entry| entry.2 != Complex64::ZERO)));
    }
}
