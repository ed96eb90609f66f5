//! `.npy` arrays. What is accepted must also be written and read back unchanged.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_sparse::files::{MatrixFile, write_npy};
use deuteron_sparse::{Complex32, Complex64};

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    let mut files = vec![vec![]; 3];
    write_npy(&mut files[0], &[3], &[1.0, -2.0, 0.5]).unwrap();
    write_npy(&mut files[1], &[2, 2], &[1f32, 2.0, 3.0, 4.0]).unwrap();
    write_npy(&mut files[2], &[1, 2], &[Complex32::new(1.0, -0.5); 2]).unwrap();
    files
}

fn check(bytes: &[u8]) {
    let Ok(file) = MatrixFile::parse("a.npy", bytes).map_err(|error| error.to_string()) else { return };
    if bytes.starts_with(b"\x93NUMPY") {
        let (values, mut written) = (file.to_dense::<Complex64>().unwrap(), vec![]);
        write_npy(&mut written, &file.shape(), &values).unwrap();
        assert_eq!(MatrixFile::parse("b.npy", &written).unwrap().to_dense::<Complex64>().unwrap(), values);
    }
}
