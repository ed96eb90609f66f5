use crate::{deuteron, document, finish, list, real, refusal};
use serde_json::Value;

#[test]
fn the_default_job_prints_its_plan_and_then_its_levels() {
    let output = finish(&mut deuteron("shell solve Ne20"), 0);
    let text = String::from_utf8(output.stdout).unwrap();
    let places = ["schematic", "Dimension    640", "Memory", "Energy (MeV)", " 0+ ", " 2+ "]
        .map(|part| text.find(part).expect(part));
    assert!(places.is_sorted(), "{text}");
    assert!(String::from_utf8(output.stderr).unwrap().contains("converged"));
}

#[test]
fn json_has_the_promised_fields_on_every_device() {
    let [cpu, emulated] = ["cpu", "emulated"].map(|device| {
        let result =
            document(&mut deuteron(&format!("shell solve 19f --states 3 --threads 2 --device {device}")));
        assert_eq!(
            (&result["device"], &result["dimension"], &result["converged"]),
            (&device.into(), &128.into(), &true.into())
        );
        assert!(
            ["total_s", "products", "seconds_per_product"]
                .iter()
                .all(|field| real(&result["timing"][field]) > 0.0)
        );
        result
    });
    assert_eq!(list(&cpu["states"]).len(), 3);
    for (a, b) in list(&cpu["states"]).iter().zip(list(&emulated["states"])) {
        assert!((real(&a["energy"]) - real(&b["energy"])).abs() < 1e-7 && real(&b["residual"]) <= 1e-4);
        assert_eq!((&a["two_j"], &a["parity"]), (&b["two_j"], &1.into()));
    }
}

#[test]
fn both_parities_are_merged_unless_one_is_named() {
    let run = |options: &str| document(&mut deuteron(&format!("shell solve Ni58 --states 20 {options}")));
    let (both, positive, negative) = (run(""), run("--parity +"), run("--parity -"));
    assert_eq!(real(&both["dimension"]), real(&positive["dimension"]) + real(&negative["dimension"]));
    let energies = |result: &Value| {
        list(&result["states"]).iter().map(|state| real(&state["energy"])).collect::<Vec<_>>()
    };
    let mut merged = [energies(&positive), energies(&negative)].concat();
    merged.sort_by(f64::total_cmp);
    assert!(energies(&both).iter().zip(&merged).all(|(a, b)| (a - b).abs() < 1e-9));
    assert!(list(&both["states"]).iter().any(|state| state["parity"] == -1));
}

#[test]
fn asking_for_more_states_than_exist_gives_all_with_a_warning() {
    let output = finish(&mut deuteron("shell solve O17 --json"), 0);
    assert_eq!(list(&serde_json::from_slice::<Value>(&output.stdout).unwrap()["states"]).len(), 3);
    assert!(String::from_utf8(output.stderr).unwrap().contains("warning"));
}

#[test]
fn counts_are_exact_past_64_bits() {
    assert_eq!(document(&mut deuteron("shell count Ni56 --occupy 1,5=10:16"))["dimension"], 24_687_109);
    assert_eq!(document(&mut deuteron("shell count Ni56 --occupy f7/2=10:16"))["dimension"], 24_687_109);
    assert_eq!(
        document(&mut deuteron("shell count Ni56 --occupy p:0f7/2=8 --occupy nF7/2=8:8"))["dimension"],
        1
    );
    let text = String::from_utf8(finish(&mut deuteron("shell count Dy170 --json"), 0).stdout).unwrap();
    let digits: String =
        text.split("\"dimension\": ").nth(1).unwrap().chars().take_while(char::is_ascii_digit).collect();
    assert!(digits.parse::<u128>().unwrap() > 1 << 64, "{text}");
}

#[test]
fn bad_requests_exit_2_and_name_the_cause() {
    let cases = [
        ("Xx20", "not an element"),
        ("H2", "does not fit"),
        ("Ne20 -i nowhere.snt", "unknown interaction"),
        ("Ne20 --m 1/2", "M = 1/2 is impossible"),
        ("Ne20 --m -9", "the highest in this space is 8"),
        ("Ne20 --m 0.3", "half-integer"),
        ("Ne20 --parity -", "impossible parity"),
        ("Ne20 --states 0", "at least 1"),
        ("Ne20 --tolerance nan", "positive"),
        ("Ne20 --tolerance -1", "positive"),
        ("Ne20 --threads 0", "--threads"),
        ("Ne20 --occupy 7=0:1", "unknown orbit 7"),
        ("Ne20 --occupy 1=3:4", "no states"),
        ("Ne20 --device tpu", "unknown device"),
        ("Ne20 --device cuda:99", "unavailable"),
        ("Cr48 --memory 20MB --device cpu", "would fit"),
        ("Ne20 --j 9", "J = 9 is impossible"),
        ("Ne20 --j 2 --m 0", "M = J"),
        ("Ne20 --occupy f7/2=0:1", "unknown orbit f7/2"),
        ("Ne20 --beta-cm -1", "Lawson"),
        ("Ne20 --charges 1.5", "the neutron's"),
        ("Ne20 --gs nan,1", "finite"),
        ("Ne20 --resume", "needs a path"),
        (
            &format!("Er168 {}", String::from_iter((1..12).map(|orbit| format!(" --occupy {orbit}=0:14")))),
            "tighter bounds",
        ),
        ("Dy170", "not enough memory"),
        ("Cr48 --states 99999999999", "not enough memory"),
    ];
    for (arguments, cause) in cases {
        let message = refusal(&mut deuteron(&format!("shell solve {arguments}")));
        assert!(message.contains(cause), "{arguments}: {message}");
    }
}

#[test]
fn files_are_found_by_name_and_their_faults_by_line() {
    let folder = tempfile::tempdir().unwrap();
    let file = "1 1 2 2\n1 0 1 3 -1\n2 0 1 3 1\n1 0\n1 1 -1.5\n0 0\n";
    std::fs::write(folder.path().join("Mine.snt"), file).unwrap();
    std::fs::write(folder.path().join("broken.snt"), file.replace("-1.5", "inf")).unwrap();
    let run = |arguments: &str| {
        let mut command = deuteron(arguments);
        command.env(
            "DEUTERON_INTERACTIONS",
            std::env::join_paths([&folder.path().join("absent"), folder.path()]).unwrap(),
        );
        command
    };
    assert_eq!(real(&document(&mut run("shell solve Li5 -i mine"))["states"][0]["energy"]), -1.5);
    assert!(refusal(&mut run("shell solve Li5 -i broken.snt")).contains("broken.snt:5: "));
    assert!(refusal(&mut run("shell count O16 -i Mine")).contains("it has 8 protons"));
}

#[test]
fn not_converging_exits_3_and_still_reports() {
    for options in ["--max-iterations 2", "--tolerance 1e-18"] {
        let output = finish(&mut deuteron(&format!("shell solve Ne20 --states 2 --json {options}")), 3);
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["converged"], false);
        assert!(String::from_utf8(output.stderr).unwrap().contains("did not converge"));
    }
}

#[test]
fn devices_lists_the_cpu_and_explains_what_is_absent() {
    let found = document(&mut deuteron("devices"));
    assert!(
        list(&found["devices"]).iter().any(|device| device["device"] == "cpu" && device["available"] == true)
    );
    assert!(
        list(&found["devices"])
            .iter()
            .all(|device| device["available"] == true || device["reason"].is_string())
    );
}

#[test]
fn bash_completes_commands_and_options() {
    let complete = |words: &str| {
        let script = format!(
            r#"source <("$0" completions bash); COMP_WORDS=(deuteron {words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            _deuteron deuteron "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"; echo "${{COMPREPLY[@]}}""#
        );
        let mut bash = std::process::Command::new("bash");
        String::from_utf8(finish(bash.args(["-c", &script, env!("CARGO_BIN_EXE_deuteron")]), 0).stdout)
            .unwrap()
    };
    assert_eq!([complete("orb"), complete("shell solve --tol")], ["orbit\n", "--tolerance\n"]);
}

#[test]
fn the_benchmark_does_the_same_product_on_every_device() {
    let [cpu, emulated] = ["cpu", "emulated"]
        .map(|device| document(&mut deuteron(&format!("bench shell Ne20 --repeats 1 --device {device}"))));
    assert!((real(&cpu["mean_energy"]) - real(&emulated["mean_energy"])).abs() < 1e-10);
    assert!(real(&cpu["seconds_per_product"]) > 0.0 && real(&cpu["memory_bandwidth_gb_s"]) > 0.0);
}
