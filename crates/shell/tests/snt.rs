//! The `.snt` reader, on a file small enough to diagonalise by hand.

use crate::levels;
use deuteron_shell::{Error, Interaction, Schematic};

const CLEAN: &str = "\
! two s orbits and a p orbit for protons, one s orbit for neutrons
3 1 2 2
1 0 0 1 -1
2 1 0 1 -1
3 0 1 3 -1
4 0 0 1 1
3 0
1 1 -3.0
2 2 3.0
1 2 4.0
3 1 8 -0.5
1 4 1 4 0 -2.5
1 4 1 4 1 -1.25
1 2 1 2 0 0.75
";

fn parse(text: &str) -> Result<Interaction, Error> {
    Interaction::parse_snt("test.snt", text)
}

fn energies(nucleus: &str, text: &str) -> Vec<f64> {
    levels(nucleus, parse(text).unwrap(), 2).iter().map(|level| level.energy).collect()
}

fn assert_near(found: &[f64], expected: &[f64]) {
    assert!(
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-10),
        "{found:?} should be {expected:?}"
    );
}

#[test]
fn off_diagonal_one_body_elements_are_symmetric() {
    assert_near(&energies("Li5", CLEAN), &[-5.0, 0.0]);
    assert_near(&energies("Li5", &CLEAN.replace("1 2 4.0", "2 1 4.0")), &[-5.0, 0.0]);
}

#[test]
fn every_method_scales_as_specified() {
    let file = |one_body: &str, two_body: &str| {
        format!(
            "1 1 2 2\n1 0 0 1 -1\n2 0 0 1 1\n2 {one_body}\n1 1 -1.0\n2 2 -2.0\n2 {two_body}\n1 2 1 2 0 -4.0 3.0\n1 2 1 2 1 -1.0 0.0\n"
        )
    };
    assert_near(&energies("Li6", &file("0", "0")), &[-7.0, -4.0]);
    assert_near(&energies("Li6", &file("1 15.0", "1 24 -0.5")), &[-11.0, -5.0]);
    // 1.2 × 5/6 = 1 for the one-body part, and −4 + 3 × 1.2/6 for the pair.
    assert_near(&energies("Li6", &file("10 1.2", "10 1.2")), &[-6.4, -4.0]);
}

#[test]
fn the_same_file_saved_or_typed_in_other_ways() {
    let variants = [
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', "  # note\n\n \t\n"),
        CLEAN.replace(' ', "\t"),
        CLEAN.replace(' ', ","),
        CLEAN.replace(' ', ", "),
        CLEAN.replace(' ', ";"),
        CLEAN.replace("-2.5", "-0.25D+01").replace("-1.25", "−125d-2").replace(" 4.0", " +4."),
        CLEAN.replace("-2.5", "-2.5 17 surplus"),
        CLEAN.trim_end().to_owned(),
        format!("My interaction, 2nd try\n{CLEAN}"),
        // Other orders of the orbits, with their signs; an agreeing repeat; a forbidden pair listed as zero.
        CLEAN.replace("1 4 1 4 1 -1.25", "4 1 1 4 1 1.25").replace("1 4 1 4 0", "1 4 4 1 0"),
        CLEAN.replace("3 1 8", "5 1 8") + "4 1 4 1 1 -1.25\n1 1 1 1 1 0.0\n",
    ];
    for variant in variants {
        assert_eq!(parse(&variant).unwrap(), parse(CLEAN).unwrap(), "{variant}");
    }
}

#[test]
fn written_files_read_back_bit_for_bit() {
    let no_core = "1 1 0 0\n1 0 0 1 -1\n2 0 0 1 1\n1 10 20.1\n1 1 0.75\n2 10 20.1\n1 2 1 2 0 0 1e-30\n2 1 1 2 1 -1.1 0\n";
    let stated = CLEAN.replace("\n3 0\n", "\n3 1 12.5\n");
    for (text, hbar_omega) in [(CLEAN, None), (&stated, Some(12.5)), (no_core, Some(20.1))] {
        let interaction = Interaction::parse_snt("two\nlines\r1 1", text).unwrap();
        assert_eq!(interaction.hbar_omega(), hbar_omega);
        assert_eq!(Interaction::parse_snt(interaction.name(), &interaction.to_snt()).unwrap(), interaction);
    }
    let built_in = Schematic::SurfaceDelta.for_nucleus("Fe56".parse().unwrap()).unwrap();
    assert_eq!(Interaction::parse_snt("msdi", &built_in.to_snt()).unwrap(), built_in);
}

#[test]
fn encodings_do_not_matter() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a.snt");
    let utf16 = [0xFEFF].into_iter().chain(CLEAN.encode_utf16()).flat_map(u16::to_le_bytes).collect();
    for bytes in [format!("\u{feff}{CLEAN}").into_bytes(), [b"! caf\xE9\n", CLEAN.as_bytes()].concat(), utf16]
    {
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(
            deuteron_shell::Lookup::new(&path).load(None, |_| {}).unwrap(),
            Interaction::parse_snt(path.to_str().unwrap(), CLEAN).unwrap()
        );
    }
}

#[test]
fn faults_name_their_line_and_cause() {
    let last = "1 2 1 2 0 0.75";
    let faults = [
        ("3 1 8", "4 1 8", 14, "after 3 of the 4 two-body elements"),
        ("3 1 8", "2 1 8", 14, "goes on after the 2"),
        ("3 1 8", "2000000000 1 8", 14, "cut short"),
        ("\n3 0\n", "\n2 0\n", 10, "count of 2 one-body"),
        ("\n3 0\n", "\n3 2\n", 7, "unknown one-body method"),
        ("3 1 8 -0.5", "3 1 0 -0.5", 11, "not positive"),
        ("3 1 8 -0.5", "3 10 8", 12, "seventh column"),
        ("3 1 2 2", "2 2 2 2", 5, "2tz"),
        ("3 1 2 2", "3 2 2 2", 7, "expected orbit 5"),
        ("3 0 1 3 -1", "3 0 1 5 -1", 5, "cannot have 2j = 5"),
        ("2 1 0 1 -1", "2 0 0 1 -1", 4, "listed twice"),
        ("1 2 4.0", "1 1 4.0", 10, "on line 8"),
        ("1 2 4.0", "1 4 4.0", 10, "charge"),
        ("1 2 4.0", "1 3 4.0", 10, "parity"),
        ("1 2 4.0", "1 2 4,5", 10, "decimal point"),
        (last, "4 1 1 4 1 -1.25", 14, "twice with different values"),
        (last, "1 5 1 4 0 1.0", 14, "unknown orbit 5"),
        (last, "0 4 1 4 0 1.0", 14, "unknown orbit 0"),
        (last, "1 4 1 4 2 1.0", 14, "angular momentum"),
        (last, "1 1 1 1 1 1.0", 14, "even J"),
        (last, "2 4 3 4 1 1.0", 14, "parity"),
        (last, "1 2 1 4 0 1.0", 14, "charge"),
        (last, "1 2 1 2 0.5 1.0", 14, "whole number"),
        (last, "1 2 1 2 0", 14, "ends before"),
        ("0.75", "NaN", 14, "not a finite number"),
        ("0.75", "1e999", 14, "not a finite number"),
        ("0.75", "1e200", 14, "finite energy"),
        ("0.75", "******", 14, "not a number"),
    ];
    for (old, new, line, cause) in faults {
        let message = parse(&CLEAN.replace(old, new)).unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("test.snt:{line}: ")) && message.contains(cause),
            "{new}: {message}"
        );
    }
}

#[test]
fn a_file_cut_anywhere_before_its_last_number_is_refused() {
    for end in 0..CLEAN.rfind(' ').unwrap() {
        assert!(matches!(parse(&CLEAN[..end]), Err(Error::File { .. })), "{}", &CLEAN[..end]);
    }
}

#[test]
fn too_many_states_are_refused_at_the_orbit_that_passes_the_limit() {
    let orbits: String = (0..80)
        .map(|k| format!("{} {} {} {} -1\n", k + 1, k % 20, 13 + k / 40, 25 + 2 * (k / 40 + k / 20 % 2)))
        .collect();
    let message = parse(&format!("80 0 0 0\n{orbits}")).unwrap_err().to_string();
    assert!(message.starts_with("test.snt:74: ") && message.contains("2000"), "{message}");
}

#[test]
fn a_table_cut_inside_its_last_number_is_refused() {
    let table = CLEAN.replace("3 1 8", "4 1 8").replace("-2.5", "-2.50") + "1 1 1 1 0 -1.75";
    assert!(parse(&table).is_ok() && parse(&table.replace("-1.75", "-1.7\n")).is_ok());
    for cut in 1..=3 {
        let message = parse(&table[..table.len() - cut]).unwrap_err().to_string();
        assert!(message.starts_with("test.snt:15: ") && message.contains("cut short"), "{message}");
    }
}

#[test]
fn a_whole_reference_mass_is_written_as_an_integer() {
    let mut interaction = Interaction::find("msdi", "O18".parse().unwrap()).unwrap();
    interaction
        .set_mass_scaling(deuteron_shell::MassScaling::Power { reference_mass: 18.0, power: -0.3 })
        .unwrap();
    assert!(interaction.to_snt().contains(" 1 18 -0.3\n"));
}
