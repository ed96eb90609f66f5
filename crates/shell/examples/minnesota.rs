//! Writes the Minnesota potential, with Coulomb, as an h2 file of MFDn: an input of any size for no-core runs.
//!
//! ```sh
//! cargo run --release --example minnesota -- 25 10 minnesota.bin
//! deuteron shell solve He4 -i minnesota.bin --hbar-omega 25 --nmax 10
//! ```

use deuteron_shell::Interaction;
use std::fs::File;
use std::io::BufWriter;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [hbar_omega, pair_cut, path] = &Vec::from_iter(std::env::args().skip(1))[..] else {
        return Err("give ħω in MeV, the most quanta of a pair, and the file to write".into());
    };
    let force = Interaction::minnesota(hbar_omega.parse()?, pair_cut.parse()?)?;
    force.write_h2(BufWriter::new(File::create_new(path)?))?;
    println!("{path}: {} elements that are not zero", force.two_body_elements().count());
    Ok(())
}
