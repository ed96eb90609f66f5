//! The sparse commands.

use crate::workspace::Workspace;
use crate::{document, finish, list, real, refusal};
use deuteron_sparse::Complex64;
use deuteron_sparse::files::{MatrixFile, write_dense, write_npy};
use serde_json::{Value, json};
use std::fs::File;
use std::path::Path;

const FILES: [(&str, &str); 14] = [
    ("saddle", "coordinate real symmetric\n3 3 4\n2 1 1\n3 1 1\n2 2 2\n3 3 2"),
    ("a", "coordinate real general\n3 4 4\n1 1 1\n1 2 2\n2 4 1.5D+02\n3 3 -1"),
    ("x", "array real general\n4 2\n1\n2\n3\n4\n0\n1\n0\n0"),
    ("z", "coordinate complex general\n3 1 1\n2 1 1 2"),
    ("definite", "coordinate real symmetric\n3 3 5\n1 1 2\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2"),
    ("swap", "coordinate pattern general\n3 3 3\n1 1\n2 3\n3 2"),
    ("singular", "coordinate real symmetric\n3 3 5\n1 1 1\n2 1 -1\n2 2 2\n3 2 -1\n3 3 1"),
    ("b", "array integer general\n3 2\n0\n0\n4\n1\n0\n1"),
    ("units", "coordinate real general\n3 2 2\n2 1 1\n3 2 4"),
    ("penalty", "coordinate real symmetric\n3 3 5\n1 1 1e30\n2 1 -1\n2 2 2\n3 2 -1\n3 3 2"),
    ("loads", "array real general\n3 2\n3e30\n0\n3\n0\n1\n1"),
    ("empty", "coordinate real general\n0 0 0"),
    ("flat", "array real general\n0 4000000000"),
    ("huge", "array real general\n1 1\n1e200"),
];

fn workspace() -> Workspace {
    let workspace = Workspace::new();
    for (name, text) in FILES {
        std::fs::write(workspace.path(name), format!("%%MatrixMarket matrix {text}\n")).unwrap();
    }
    workspace
}

/// What `deuteron sparse ARGUMENTS --out OUT` prints, and writes.
fn result(workspace: &Workspace, arguments: &str, out: &str) -> (Value, MatrixFile) {
    let printed = document(&mut workspace.command(&format!("sparse {arguments} --force --out {out}")));
    (printed, MatrixFile::read(workspace.path(out)).unwrap())
}

#[test]
fn products_keep_their_true_shape_and_their_kind() {
    let workspace = workspace();
    for device in ["cpu", "emulated"] {
        let product = |arguments: &str| {
            let (printed, file) =
                result(&workspace, &format!("multiply {arguments} --block 2x3 --device {device}"), "c");
            assert_eq!((&printed["device"], &printed["shape"]), (&json!(device), &json!(file.shape())));
            file
        };
        let dense = product("a x");
        assert!(dense.is_dense() && dense.shape() == [3, 2]);
        assert_eq!(dense.to_dense::<f64>().unwrap(), [5.0, 2.0, 600.0, 0.0, -3.0, 0.0]);
        assert_eq!(
            product("a b --transpose").to_dense::<f64>().unwrap(),
            [0.0, 1.0, 0.0, 2.0, -4.0, -1.0, 0.0, 0.0]
        );
        let sparse = product("a a --transpose");
        assert!(!sparse.is_dense() && sparse.shape() == [4, 4]);
        let entries = [(0, 0, 1.0), (0, 1, 2.0), (1, 0, 2.0), (1, 1, 4.0), (2, 2, 1.0), (3, 3, 22500.0)];
        assert!(sparse.to_sparse::<f64>().unwrap().triplets().eq(entries));
    }
    let complex = |arguments| result(&workspace, arguments, "c").1.to_dense::<Complex64>().unwrap();
    assert_eq!(complex("multiply z z --adjoint"), [Complex64::new(5.0, 0.0)]);
    assert_eq!(complex("multiply z z --transpose --precision f32"), [Complex64::new(-3.0, 4.0)]);
    assert_eq!(complex("multiply empty empty"), []);
    assert_eq!(result(&workspace, "solve empty flat", "c").1.shape(), [0, 4_000_000_000]);

    write_npy(File::create(workspace.path("x.npy")).unwrap(), &[4], &[1f32; 4]).unwrap();
    let vector = result(&workspace, "multiply a x.npy", "y.npy").1;
    assert!(vector.is_vector() && vector.to_dense::<f64>().unwrap() == [3.0, 150.0, -1.0]);
}

#[test]
fn systems_are_solved_by_a_method_that_suits_them() {
    let workspace = workspace();
    for (arguments, method, expected) in [
        ("definite b", "cg", [1.0, 1.0, 2.0, 1.0, 3.0, 1.0]),
        ("definite b --method GMRES --block 2x3 --device emulated", "gmres", [1.0, 1.0, 2.0, 1.0, 3.0, 1.0]),
        ("definite b --precision f32", "cg", [1.0, 1.0, 2.0, 1.0, 3.0, 1.0]),
        ("swap units --block 1 --method gmres", "gmres", [0.0, 0.0, 0.0, 4.0, 1.0, 0.0]),
        ("penalty loads", "cg", [3.0, 0.0, 3.0, 1.0, 3.0, 1.0]),
        // BiCGSTAB breaks down at once.
        ("swap units --preconditioner none", "gmres", [0.0, 0.0, 0.0, 4.0, 1.0, 0.0]),
    ] {
        let (printed, file) = result(&workspace, &format!("solve {arguments}"), "solution");
        assert!(printed["converged"] == true && printed["method"] == method, "{printed}");
        assert!(real(&printed["error"]) <= real(&printed["tolerance"]) && printed["iterations"] != 0);
        assert!(
            file.to_dense::<f64>().unwrap().iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-7),
            "{arguments}"
        );
    }
}

#[test]
fn a_solve_says_how_it_was_preconditioned() {
    let workspace = workspace();
    let printed = result(&workspace, "solve saddle b --block 1 --preconditioner ilu", "x.mtx").0;
    assert!(printed["converged"] == true && printed["preconditioner"] == "ilu", "{printed}");
    assert!(printed["factors"]["deferred_rows"] == 1 && printed["factors"]["cholesky"] == false, "{printed}");
    let printed = result(&workspace, "solve definite b --fill 2 --ordering coloured", "x.mtx").0;
    assert!(printed["factors"]["fill"] == 2 && printed["factors"]["ordering"] == "coloured", "{printed}");
    let printed = result(&workspace, "solve definite b --preconditioner block-jacobi", "x.mtx").0;
    assert!(printed["preconditioner"] == "block-jacobi" && printed["factors"].is_null(), "{printed}");
}

#[test]
fn least_squares_finds_the_least_x() {
    let workspace = workspace();
    for (arguments, expected) in [
        ("a b", &[0.0, 0.2, 0.0, 0.4, -4.0, -1.0, 0.0, 0.0][..]),
        ("units b --damping 3", &[0.0, 0.0, 0.64, 0.16]),
    ] {
        let (printed, file) = result(&workspace, &format!("least-squares {arguments}"), "x.mtx");
        let x = file.to_dense::<f64>().unwrap();
        assert!(printed["converged"] == true && x.len() == expected.len(), "{printed}");
        assert!(x.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-8), "{x:?}");
    }
}

#[test]
fn a_solver_that_does_not_converge_exits_3() {
    let workspace = workspace();
    for (arguments, cause) in [
        ("singular b", "stalled"),
        ("definite b --max-iterations 1", "--max-iterations"),
        ("penalty b --precision f32 --tolerance 1e-12", "solve in f64"),
    ] {
        let output = finish(
            &mut workspace.command(&format!("sparse solve {arguments} --block 1 --out s --force --json")),
            3,
        );
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["converged"], false);
        assert!(String::from_utf8_lossy(&output.stderr).contains(cause));
    }
}

#[test]
fn bad_requests_are_refused_and_write_nothing() {
    let workspace = workspace();
    for (arguments, cause) in [
        (
            "multiply a b --out c",
            "cannot multiply a (3×4) by b (3×2): the first has 4 columns, and the second 3 rows",
        ),
        ("multiply a x --transpose --out c", "the transpose of a (3×4)"),
        ("multiply a x --block 33x2 --out c", "each from 1 to 32"),
        ("multiply a x --out b", "it exists"),
        ("multiply swap a --out c.npy", ".npy cannot hold"),
        ("multiply huge huge --out c", "the product holds a number too large for f64"),
        ("multiply huge huge --precision f32 --out c", "huge holds a number too large for f32"),
        ("multiply a x --device cuda:99 --out c", "unavailable"),
        ("solve a b --out c", "must be square"),
        ("solve definite x --out c", "as many rows"),
        (
            "solve swap b --block 1 --preconditioner block-jacobi --out c",
            "swap: the diagonal block of row 2 (counting from 1) is singular",
        ),
        ("solve definite b --tolerance 0 --out c", "between 0 and 1"),
        (
            "solve definite b --fill 1 --preconditioner none --out c",
            "only with the preconditioners ilu and auto",
        ),
        ("least-squares a x --out c", "as many rows"),
        ("least-squares a b --damping -1 --out c", "from 0 up"),
        ("info missing", "cannot read missing"),
        ("info .", "cannot read ."),
    ] {
        let message = refusal(&mut workspace.command(&format!("sparse {arguments}")));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
    assert_eq!(workspace.folder().read_dir().unwrap().count(), FILES.len());
}

#[test]
fn info_finds_the_best_block() {
    let info = document(&mut workspace().command("sparse info x"));
    let found =
        ["shape", "nnz", "best_block", "best_fill", "best_square_block"].map(|field| info[field].clone());
    assert_eq!(found, [json!([4, 2]), json!(5), json!([2, 1]), json!(5.0 / 6.0), json!(1)]);
}

#[test]
fn the_benchmark_times_every_product() {
    let bench = document(&mut crate::deuteron(
        "bench sparse --device cpu --block 32x1 --precision f32 --size 1MB --repeats 1",
    ));
    assert_eq!(
        list(&bench["products"]).iter().map(|row| &row["matrix"]).collect::<Vec<_>>(),
        ["stencil", "irregular"]
    );
    assert!(
        real(&bench["products"][1]["transposed"]["gb_s"]) > 0.0 && real(&bench["spgemm"]["repeat_s"]) > 0.0
    );
}

fn check_reference_file(path: &Path, expected: &Value, device: &str) {
    let workspace = Workspace::new();
    std::fs::copy(path, workspace.path("a")).unwrap();
    for (field, found) in document(&mut workspace.command("sparse info a")).as_object().unwrap() {
        let is_close = found.as_f64().is_some_and(|found| (found - real(&expected[field])).abs() < 1e-12);
        assert!(field == "device" || is_close || *found == expected[field], "{path:?}: {field} is {found}");
    }
    let x: Vec<_> = (0..expected["shape"][1].as_u64().unwrap()).map(|i| 1.0 + (i % 7) as f64 / 8.0).collect();
    write_dense(File::create(workspace.path("x")).unwrap(), [x.len(), 1], &x).unwrap();
    let sum = expected["y_sum"]
        .as_array()
        .map_or_else(|| real(&expected["y_sum"]).into(), |z| Complex64::new(real(&z[0]), real(&z[1])));
    for block in ["", "--block 5x3"] {
        let y = result(&workspace, &format!("multiply a x {block} --device {device}"), "y")
            .1
            .to_dense::<Complex64>()
            .unwrap();
        let norm = y.iter().map(Complex64::norm_sqr).sum::<f64>().sqrt();
        let error = (y.iter().sum::<Complex64>() - sum).norm() + (norm - real(&expected["y_norm2"])).abs();
        assert!(error <= 1e-13 * real(&expected["y_scale"]), "{path:?} {block}: {error}");
    }
}

fn check_reference_data(device: &str) {
    use rayon::prelude::*;
    let folder = crate::reference::folder().with_file_name("sparse");
    let expected: Value =
        serde_json::from_slice(&std::fs::read(folder.join("expected.json")).unwrap()).unwrap();
    let files: Vec<_> = expected.as_object().unwrap().iter().collect();
    assert!(!files.is_empty());
    files
        .into_par_iter()
        .for_each(|(name, expected)| check_reference_file(&folder.join(name), expected, device));

    // Definite, unsymmetric and complex systems, whose residuals are computed here.
    ["bcsstk16", "steam2", "young1c"].into_par_iter().for_each(|name| {
        let (workspace, path) = (Workspace::new(), folder.join(format!("real/{name}.mtx")));
        let a = MatrixFile::read(&path).unwrap().to_sparse::<Complex64>().unwrap();
        let mut residual = vec![Complex64::ONE; a.shape()[0]];
        std::fs::copy(path, workspace.path("a")).unwrap();
        write_dense(
            File::create(workspace.path("b")).unwrap(),
            [residual.len(), 1],
            &vec![1.0; residual.len()],
        )
        .unwrap();
        let x = result(&workspace, &format!("solve a b --device {device}"), "x")
            .1
            .to_dense::<Complex64>()
            .unwrap();
        a.triplets().for_each(|(row, column, value)| residual[row] -= value * x[column]);
        assert!(
            (residual.iter().map(Complex64::norm_sqr).sum::<f64>() / x.len() as f64).sqrt() < 1.1e-8,
            "{name}"
        );
    });
}

#[test]
#[ignore = "needs DEUTERON_REFERENCE_DATA"]
fn reference_data_of_sparse_matrices() {
    check_reference_data("cpu");
}

#[test]
#[ignore = "needs an NVIDIA GPU and DEUTERON_REFERENCE_DATA"]
fn sparse_reference_files_on_cuda() {
    check_reference_data("cuda");
}
