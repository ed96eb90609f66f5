//! Files as programs write them and people edit them.

use crate::dense::{Dense, Random};
use crate::{block, message};
use deuteron_sparse::files::{MatrixFile, write_dense, write_npy, write_sparse};
use deuteron_sparse::{Complex32, Complex64, Result, Scalar};

fn market(text: &str) -> Result<MatrixFile> {
    MatrixFile::parse("a.mtx", format!("%%MatrixMarket matrix {text}").as_bytes())
}

fn values<T: Scalar>(file: Result<MatrixFile>) -> Vec<T> {
    let file = file.unwrap();
    let values = file.to_dense().unwrap();
    assert_eq!(Dense::<T>::of(&file.to_sparse().unwrap()).values, values);
    values
}

#[test]
fn every_field_symmetry_and_layout_is_expanded() {
    for (text, expected) in [
        ("coordinate real general\n2 2 3\n1 2 1\n2 2 5\n1 2 2", [0.0, 3.0, 0.0, 5.0]),
        ("coordinate integer symmetric\n2 2 2\n1 1 1\n2 1 -2", [1.0, -2.0, -2.0, 0.0]),
        ("coordinate real symmetric\n2 2 1\n1 2 4", [0.0, 4.0, 4.0, 0.0]),
        ("coordinate real skew-symmetric\n2 2 1\n2 1 2", [0.0, -2.0, 2.0, 0.0]),
        ("coordinate pattern hermitian\n2 2 2\n2 1\n2 2", [0.0, 1.0, 1.0, 1.0]),
        ("coordinate real general\n2 2 0", [0.0; 4]),
        ("array real general\n2 2\n1\n2\n3\n4", [1.0, 3.0, 2.0, 4.0]),
        ("array integer symmetric\n2 2\n1\n2\n3", [1.0, 2.0, 2.0, 3.0]),
        ("array real skew-symmetric\n2 2\n5", [0.0, -5.0, 5.0, 0.0]),
    ] {
        assert_eq!(values::<f64>(market(text)), expected, "{text}");
    }
    let (zero, z) = (Complex64::ZERO, Complex64::new(1.0, 2.0));
    assert_eq!(
        values::<Complex64>(market("array complex hermitian\n2 2\n0 0\n1 2\n0 0")),
        [zero, z.conj(), z, zero]
    );
    assert_eq!(
        values::<Complex64>(market("coordinate complex symmetric\n2 2 1\n2 1 1 2")),
        [zero, z, z, zero]
    );
    assert!(
        message(market("array complex general\n1 1\n1 2").unwrap().to_dense::<f64>()).contains("imaginary")
    );
}

#[test]
fn listed_zeros_are_entries_and_those_of_an_array_are_not() {
    let entries = |text| market(text).unwrap().to_sparse::<f64>().unwrap().values().len();
    assert_eq!(
        [entries("coordinate real general\n1 2 1\n1 1 0"), entries("array real general\n1 2\n0\n0")],
        [1, 0]
    );
}

#[test]
fn edited_files_give_the_clean_result() {
    let clean = "%%MatrixMarket matrix coordinate real general\n1 2 2\n1 1 150.0\n1 2 -2.5e-100\n";
    let utf16: Vec<_> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let edited = [
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\n\n  % a comment\n\t"),
        clean.replace('\n', " ! why\n"),
        clean.replace(' ', "\t"),
        clean.replace(' ', ","),
        clean.replace(' ', ", "),
        clean.replace(' ', ";"),
        clean.to_uppercase(),
        clean.replace("150.0", "1.5D+02").replace("e-", "d-"),
        clean.replace("150.0", "+.15Q3").replace("e-", "-"),
        clean.replace("\n1 1", "\n1.0e0 1.0"),
        format!("\u{feff}Stiffness, run 3\n\n{}", clean[1..].trim_end()),
    ];
    for bytes in edited.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(
            values::<f64>(MatrixFile::parse("a", &bytes)),
            [150.0, -2.5e-100],
            "{}",
            String::from_utf8_lossy(&bytes)
        );
    }
}

#[test]
fn bad_text_is_refused_with_its_line() {
    let general = |rest: &str| format!("coordinate real general\n{rest}");
    for (text, expected) in [
        (general("2 2 1\n\n3 1 1"), "a.mtx:4: row 3 is out of range: the rows are 1 to 2"),
        (general("2 2 1\r\n1 0 1"), ":3: column 0 is out of range"),
        (general("2 2 1\n-1 1 1"), ":3: `-1` is not a whole number"),
        (general("2 2 1\n1.5 1 1"), ":3: `1.5` is not a whole number"),
        (general("2 2 2\n1 1 1"), ":2: the header promises 2 entries, but the file holds 1"),
        (general("2 2 1\n1 1 1\n2 2 1"), ":4: the header promises 1 entries, but the file holds 2"),
        (general("2 2 999999999999999\n1 1 1"), "promises 999999999999999 entries"),
        (general("99999999999 2 0"), ":2: the matrix is 99999999999×2, and the limit"),
        (general("2 2"), ":2: the size line should give rows, columns and entries"),
        (general("% nothing"), ":1: the file ends before"),
        (general("2 2 1\n1 1"), ":3: 2 fields on a line, where a real coordinate file has 3"),
        (general("2 2 1\n1 1 1 0"), "4 fields on a line"),
        (general("2 2 1\n1 1 1,5"), "`1,5` is not a number: write a decimal point"),
        (general("2 2 1\n1 1 1.5x"), "`1.5x` is not a number"),
        (general("2 2 1\n1 1 1.5e"), "`1.5e` is not a number"),
        (general("2 2 1\n1 1 1e999"), "not a finite number"),
        (general("2 2 1\n1 1 NaN"), "not a finite number"),
        ("array real general\n2 1\n1,5\n2".into(), "every decimal mark a point?"),
        ("array real general\n4000000000 4000000000\n1".into(), "promises 16000000000000000000 entries"),
        ("array pattern general\n1 1".into(), ":1: an array cannot be a pattern"),
        ("coordinate real symmetric\n2 3 0".into(), ":2: a symmetric matrix must be square"),
        ("coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1".into(), ":4: a symmetric file lists one triangle"),
        (
            "coordinate rational general".into(),
            "field is `rational`: expected real or integer or complex or pattern",
        ),
        ("coordinate real".into(), "symmetry is missing"),
    ] {
        let found = message(market(&text));
        assert!(found.contains(expected), "{text}: {found}");
    }
    assert!(message(MatrixFile::parse("a", b"")).contains("expected a banner"));
    let vast = market(&general("4000000000 4000000000 0")).unwrap();
    assert!(message(vast.to_dense::<f64>()).contains("of memory is free"));
}

#[test]
fn what_is_written_reads_back_exactly() {
    // It is long enough to be parsed in several chunks.
    let (dense, third) =
        (Random(1).sparse::<Complex64>([300, 400], block("1")), Complex64::new(1.0 / 3.0, 1e-300));
    let dense = dense.add(third, &dense, Complex64::ZERO);
    let mut files = [vec![], vec![], vec![]];
    write_sparse(&mut files[0], &dense.blocked(block("7x3"))).unwrap();
    write_dense(&mut files[1], dense.shape, &dense.values).unwrap();
    write_npy(&mut files[2], &dense.shape, &dense.values).unwrap();
    for bytes in files {
        assert!(values::<Complex64>(MatrixFile::parse("a", &bytes)) == dense.values);
    }
    assert!(write_dense(vec![], [2, 2], &[1.0]).is_err());
}

fn npy(code: &str, is_fortran: &str, shape: &str, data: &[u8]) -> Result<MatrixFile> {
    let header = format!(
        "{:117}\n",
        format!("{{'descr': '{code}', 'fortran_order': {is_fortran}, 'shape': ({shape}), }}")
    );
    MatrixFile::parse("x.npy", &[b"\x93NUMPY\x01\x00\x76\x00", header.as_bytes(), data].concat())
}

#[test]
fn npy_arrays_of_any_type_and_order_are_read() {
    let shorts = [1i16, -2, 3, 4, 5, 6].map(i16::to_be_bytes).concat();
    assert_eq!(values::<f64>(npy(">i2", "True", "2, 3", &shorts)), [1.0, 3.0, 5.0, -2.0, 4.0, 6.0]);
    let singles = [1.5f32, -2.0].map(f32::to_le_bytes).concat();
    assert_eq!(values::<f32>(npy("<f4", "False", "2,", &singles)), [1.5, -2.0]);
    assert_eq!(values::<Complex32>(npy("<c8", "False", "1,", &singles)), [Complex32::new(1.5, -2.0)]);
    let halves = [0x3e00u16, 0xc000, 0x7bff, 1].map(u16::to_le_bytes).concat();
    assert_eq!(values::<f64>(npy("<f2", "False", "4,", &halves)), [1.5, -2.0, 65504.0, 1.0 / 16_777_216.0]);
    for (found, expected) in [
        (npy("<f2", "False", "1,", &0x7c00u16.to_le_bytes()), "[0, 0] is not finite"),
        (npy("<f8", "False", "4000000000,", &singles), "x.npy: the header promises 4000000000 numbers"),
        (npy("<f8", "False", "0, 18446744073709551615", &[]), "the limit is 4294967294 rows or columns"),
        (npy("<f8", "False", &"(".repeat(50), &[]), "records, not plain numbers"),
        (MatrixFile::parse("x", b"\x93NUMPY\x02\0\xff\xff\xff\xff{}"), "cut off, or longer than the limit"),
        (npy("<f4", "False", "1, 1, 2", &singles), "has 3 dimensions"),
        (npy("|O", "False", "1,", &singles), "its type is `|O`"),
        (npy("<f4", "maybe", "2,", &singles), "header cannot be used: it is damaged"),
        (npy("<f8", "False", "1,", &f64::NAN.to_le_bytes()), "[0, 0] is not finite"),
    ] {
        let found = message(found);
        assert!(found.contains(expected), "{found}");
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(vec![], flate2::Compression::fast());
    std::io::Write::write_all(&mut encoder, bytes).unwrap();
    encoder.finish().unwrap()
}

fn tarball(members: &[(&str, &str)]) -> Result<MatrixFile> {
    let mut archive = tar::Builder::new(vec![]);
    for (name, body) in members {
        let text = format!("%%MatrixMarket matrix array real general\n{body}");
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, name, text.as_bytes()).unwrap();
    }
    MatrixFile::parse("x.tar.gz", &gzip(&archive.into_inner().unwrap()))
}

#[test]
fn packed_files_give_their_matrix_or_the_cause() {
    let packed = gzip(b"%%MatrixMarket matrix array real general\n1 2\n1.5D+02\n3\n");
    assert_eq!(values::<f64>(MatrixFile::parse("x.gz", &packed)), [150.0, 3.0]);
    assert_eq!(values::<f64>(tarball(&[("x/x_b.mtx", "1 1\n1"), ("x/x.mtx", "1 1\n2")])), [2.0]);
    assert_eq!(values::<f64>(tarball(&[("._y.mtx", ""), ("y.mtx", "1 1\n3")])), [3.0]);
    for (found, expected) in [
        (MatrixFile::parse("x.gz", &packed[..packed.len() - 3]), "x.gz: it is a gzip file that is cut off"),
        (MatrixFile::parse("x.gz", &gzip(&vec![0; 1 << 20])), "x.gz:1: expected a banner"),
        (MatrixFile::parse("x.npz", b"PK\x03\x04 and no more"), "a .npz archive that is cut off"),
        (tarball(&[("x/x.mtx", "1 1\nfive")]), "x.tar.gz/x/x.mtx:3:"),
        (tarball(&[("a.mtx", ""), ("b.mtx", "")]), "holds 2 .mtx files"),
    ] {
        let found = message(found);
        assert!(found.contains(expected), "{found}");
    }
}
