//! SciPy's `.npz` matrices, and Matrix Market in gzip and tar. An input is tried as it is, and also cut into the
//! arrays of an archive, so that the fuzzer need not find checksums.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_sparse::Complex64;
use deuteron_sparse::files::{MatrixFile, write_npy};
use std::io::{Cursor, Write};

deuteron_fuzz::target!(seeds, check);

const NAMES: [&str; 8] = ["format", "shape", "data", "indices", "indptr", "offsets", "row", "col"];
const SEPARATOR: u8 = 0xfe;

/// An array of `i8`.
fn array(shape: &str, values: &[u8]) -> Vec<u8> {
    let header =
        format!("{:117}\n", format!("{{'descr': '|i1', 'fortran_order': False, 'shape': ({shape}), }}"));
    [b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), values].concat()
}

fn seeds() -> Vec<Vec<u8>> {
    let pair = array("2,", &[0, 1]);
    let formats = [("csr", &[2][..]), ("csc", &[2]), ("coo", &[2]), ("bsr", &[2, 1, 1]), ("dia", &[2, 1])];
    let archives = formats.map(|(format, shape)| {
        let mut data = vec![];
        write_npy(&mut data, shape, &[1.5, 3.0]).unwrap();
        let start =
            [array("", format.as_bytes()), array("2,", &[2, 2]), data, pair.clone(), array("3,", &[0, 1, 2])];
        [&start[..], &[pair.clone(), pair.clone(), pair.clone()]].concat().join(&SEPARATOR)
    });
    // A gzip file of one stored block, and the header of a tar file.
    let gzip = b"\x1f\x8b\x08\0\0\0\0\0\0\x03\x01\x0e\0\xf1\xff%%MatrixMarket".to_vec();
    let tar = [&b"a/a.mtx"[..], &[0; 250], b"ustar\0", &[0; 249]].concat();
    archives.into_iter().chain([gzip, tar]).collect()
}

fn check(bytes: &[u8]) {
    let mut archive = zip::ZipWriter::new(Cursor::new(vec![]));
    let options = zip::write::SimpleFileOptions::default().compression_method(zip::CompressionMethod::Stored);
    for (name, member) in NAMES.iter().zip(bytes.split(|&byte| byte == SEPARATOR)) {
        archive.start_file(format!("{name}.npy"), options).unwrap();
        archive.write_all(member).unwrap();
    }
    for file in [bytes, archive.finish().unwrap().get_ref()] {
        let Ok(file) = MatrixFile::parse("a.npz", file).map_err(|error| error.to_string()) else { continue };
        if file.shape()[0] < 1 << 16 {
            file.to_sparse::<Complex64>().unwrap();
        }
    }
}
