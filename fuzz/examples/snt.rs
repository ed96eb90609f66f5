//! `.snt` interactions. What is accepted must also be written and read back unchanged.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_shell::{Interaction, Nucleus, Problem, Schematic, Species};

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    let built_in = |kind: Schematic, name: &str| kind.for_nucleus(name.parse().unwrap()).unwrap().to_snt();
    let space = "title\n1 1 0 0\n1 0 0 1 -1\n2 0 0 1 1\n";
    let texts = [
        built_in(Schematic::SurfaceDelta, "Li6"),
        built_in(Schematic::Pairing, "Ne20"),
        format!("{space}2 10 20.0\n1 1 0.75\n2 2 0.75\n1 10 20.0\n1 2 1 2 1 -1.5D+01 0.5\n"),
        format!("{space}1 1 12\r\n1,1,0.75\r\n1 1 18 -0.3\r\n1 1 1 1 0 -2.0 ! note"),
    ];
    texts.map(String::into_bytes).into()
}

fn check(bytes: &[u8]) {
    let Ok(interaction) = Interaction::read_snt(deuteron_fuzz::file("a.snt", bytes)) else { return };
    assert_eq!(Interaction::parse_snt(interaction.name(), &interaction.to_snt()).unwrap(), interaction);
    let [protons, neutrons] =
        Species::BOTH.map(|species| interaction.space().core(species).saturating_add(1));
    if let Ok(nucleus) = Nucleus::new(protons, neutrons) {
        let _ = Problem::builder(nucleus, interaction).build();
    }
}
