//! G-EQDSK files, with the first byte as the COCOS index. What is accepted must have a finite field.
#![cfg_attr(feature = "libfuzzer", no_main)]

use deuteron_orbit::Equilibrium;

deuteron_fuzz::target!(seeds, check);

fn seeds() -> Vec<Vec<u8>> {
    let typed = "t 4 4\n1. 1. 1.5 1. 0.\n1.5 0. 0. .1 2.\n1e5 0 0 1.5 0\n0 0 .1 0 0\n3 3 3 3\n0 0 0 0 0 0 0 0 0 0 0 0\n\
                 .2 .1 .1 .2 .1 0 0 .1 .1 0 0 .1 .2 .1 .1 .2\n1 1 1 1\n0 3\n1.1-.4 1.9D+00 0.1-100 1.1,.4\n";
    let kept = include_str!("../../crates/orbit/tests/stored/circle.geqdsk");
    [format!("\0{typed}"), format!("\x0b{typed}"), format!("\0{kept}")].map(String::into_bytes).into()
}

fn check(bytes: &[u8]) {
    let Some((&cocos, text)) = bytes.split_first() else { return };
    let path = deuteron_fuzz::file("g", text);
    let Ok(equilibrium) = Equilibrium::read(path, Some(cocos % 32).filter(|&index| index > 0)) else {
        return;
    };
    let field = equilibrium.at(equilibrium.axis()).unwrap();
    assert!(field.psi_n.is_finite() && field.b.iter().all(|b| !b.is_nan()));
    assert!(equilibrium.wall().len() > 3 && equilibrium.boundary().len() > 3);
}
