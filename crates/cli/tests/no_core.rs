//! Runs with no core, from an h2 file.

use crate::{deuteron, document, finish, list, real, refusal};
use deuteron_shell::Interaction;
use std::fs::{File, read_to_string};

#[test]
fn a_sequence_gives_a_table_a_plot_and_a_result_with_radii() {
    let folder = tempfile::tempdir().unwrap();
    let file = File::create(folder.path().join("v.bin")).unwrap();
    Interaction::minnesota(20.0, 4).unwrap().write_h2(std::io::BufWriter::new(file)).unwrap();
    let shell = |arguments: &str| {
        let mut command = deuteron(&format!("shell {arguments} --device cpu"));
        command.current_dir(&folder);
        command
    };
    let solve = "solve He4 -i v.bin --hbar-omega 20 --states 2";
    let run = document(&mut shell(&format!("{solve} --nmax 0..4 --table t.csv --plot p.svg --out he4")));
    let lowest = list(&run["convergence"]).iter().filter(|row| row["state"] == 0);
    let rows =
        Vec::from_iter(lowest.map(|row| [real(&row["nmax"]), real(&row["dimension"]), real(&row["energy"])]));
    assert_eq!(
        Vec::from_iter(rows.iter().map(|row| [row[0], row[1]])),
        [[0.0, 1.0], [2.0, 59.0], [4.0, 952.0]]
    );
    let alone = document(&mut shell(&format!("{solve} --nmax 2")));
    assert!((real(&alone["states"][0]["energy"]) - rows[1][2]).abs() < 1e-6);
    assert_eq!(real(&run["states"][0]["energy"]), rows[2][2]);
    assert_eq!(read_to_string(folder.path().join("t.csv")).unwrap().lines().count(), 6);
    assert!(read_to_string(folder.path().join("p.svg")).unwrap().contains("N_max"));

    let radii = &document(&mut shell("radii he4"))["radii"][0];
    let [proton, neutron, matter] = ["r_proton", "r_neutron", "r_matter"].map(|name| real(&radii[name]));
    assert!(proton > neutron && (proton.hypot(neutron) - matter * 2f64.sqrt()).abs() < 1e-12);
    let potential = real(&document(&mut shell("expect he4 --operator v.bin"))["values"][0]["total"]);
    assert!(potential < rows[2][2] - 30.0);
    let resumed = document(&mut shell("solve He4 -i v.bin --resume he4"));
    assert!((real(&resumed["states"][0]["energy"]) - rows[2][2]).abs() < 1e-6);
    let text = String::from_utf8(finish(&mut shell(&format!("{solve} --nmax 0,2")), 0).stdout).unwrap();
    assert!(
        text.contains("πN=2") && text.contains("the shells of up to 4 quanta") && text.contains("N_max"),
        "{text}"
    );

    assert!(refusal(&mut shell(&format!("{solve} --nmax 6"))).contains("supports for He4 is 4"));
    assert!(refusal(&mut shell("solve He4 -i v.bin --nmax 2")).contains("--hbar-omega"));
    assert!(refusal(&mut shell("strength he4 --op E2")).contains("pair cut of 4"));
    assert!(refusal(&mut shell("count He4 -i v.bin --hbar-omega 20 --nmax 0..4")).contains("only `solve`"));
}
