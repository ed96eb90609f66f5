//! Writes KSHELL's `.snt` format.

use super::comments::{IMSRG_MARK, ONLY_MASS_MARK, PAIR_CUT_MARK, ZERO_BODY_MARK};
use super::two_body::TwoBodyElements;
use super::{Interaction, MassScaling, OneBodyUnits};
use crate::Species;
use std::hash::Hash;

/// The comment that keeps an interaction schematic when it is read back.
pub(super) const SCHEMATIC_MARK: &str = "! schematic: from a simple formula, not fitted to data";
/// Starts the comment with the name, which may be any text and so states nothing.
pub(super) const NAME_MARK: &str = "interaction:";

impl Interaction {
    /// The text of an `.snt` file. [`Interaction::parse_snt`] reads it back to the same Hamiltonian for
    /// every mass, bit for bit, and with all that the original file stated. Of a large no-core file it has the
    /// elements in memory, unless it is made [`whole`](Self::whole).
    pub fn to_snt(&self) -> String {
        let mut lines = self.snt_head();
        self.push_two_body(&mut lines);
        lines.join("\n") + "\n"
    }

    /// What tells it from any other, without the cost of writing its two-body elements as text.
    pub(crate) fn identity(&self) -> impl Hash + use<> {
        (
            self.snt_head(),
            self.two_body_method(),
            self.elements.two_body.clone(),
            self.recoil_elements(),
            self.files.checksums(),
        )
    }

    /// The lines before the two-body elements.
    fn snt_head(&self) -> Vec<String> {
        let mut lines = vec![format!("! {NAME_MARK} {}", self.name.replace(char::is_control, " "))];
        lines.extend(self.schematic.then(|| SCHEMATIC_MARK.to_owned()));
        self.push_stated(&mut lines);
        self.push_space(&mut lines);
        self.push_one_body(&mut lines);
        lines
    }

    fn push_stated(&self, lines: &mut Vec<String>) {
        let stated = &self.stated;
        if stated.is_imsrg {
            lines.push(format!("! {IMSRG_MARK}"));
        }
        if stated.is_imsrg || stated.zero_body != 0.0 {
            lines.push(format!("! {ZERO_BODY_MARK}: {:?}", stated.zero_body));
        }
        lines.extend(stated.only_mass.map(|mass| format!("! {ONLY_MASS_MARK} {mass}")));
        lines.extend(self.pair_cut_in_memory().map(|cut| format!("! {PAIR_CUT_MARK} {cut}")));
        // KSHELL treats a hole as a particle, so it needs the hole's own charge.
        let signed = |charges: [f64; 2]| {
            [0, 1].map(|index| if self.holes[index] { -charges[index] } else { charges[index] })
        };
        for (key, pair) in [("eff_charge", stated.charges.map(signed)), ("gl", stated.gl), ("gs", stated.gs)]
        {
            if let Some([proton, neutron]) = pair {
                lines.push(format!("!namelist {key} = {proton:?}, {neutron:?}"));
            }
        }
        if stated.has_fitted_radius {
            lines.push("!namelist hw_type = 2".to_owned());
        }
    }

    fn push_space(&self, lines: &mut Vec<String>) {
        let orbits = self.space.orbits();
        let [protons, neutrons] =
            Species::BOTH.map(|species| orbits.iter().filter(|orbit| orbit.species == species).count());
        let [core_z, core_n] = Species::BOTH.map(|species| {
            let core = i64::from(self.space.core(species));
            if self.has_holes(species) { -core - i64::from(self.space.states(species)) } else { core }
        });
        lines.push("! proton orbits, neutron orbits, core Z, core N; then index, n, l, 2j, 2tz".to_owned());
        lines.push(format!("{protons:3} {neutrons:3} {core_z:3} {core_n:3}"));
        lines.extend((1..).zip(orbits).map(|(index, orbit)| {
            let species = orbit.species;
            let two_tz = if orbit.species == Species::Proton { -1 } else { 1 };
            format!("{index:3} {:3} {:3} {:3} {two_tz:3}  ! {species} {orbit}", orbit.n, orbit.l, orbit.two_j)
        }));
    }

    fn push_one_body(&self, lines: &mut Vec<String>) {
        let method = match self.one_body_units {
            OneBodyUnits::Mev(None) => "0".to_owned(),
            OneBodyUnits::Mev(Some(hbar_omega)) => format!("1 {hbar_omega:?}"),
            OneBodyUnits::Kinetic(hbar_omega) => format!("10 {hbar_omega:?}"),
        };
        let elements = &self.elements.one_body;
        lines.push("! one-body elements: count, method; then a, b, value".to_owned());
        lines.push(format!("{} {method}", elements.len()));
        lines.extend(elements.iter().map(|([a, b], value)| format!("{:3} {:3} {value:12?}", a + 1, b + 1)));
    }

    fn two_body_method(&self) -> String {
        match (&self.recoil, self.scaling) {
            (Some(recoil), _) => format!("10 {:?}", recoil.hbar_omega),
            // KSHELL reads the reference mass as an integer.
            (None, MassScaling::Power { reference_mass, power }) => format!("1 {reference_mass} {power:?}"),
            (None, MassScaling::None) => "0".to_owned(),
        }
    }

    fn recoil_elements(&self) -> TwoBodyElements {
        self.recoil.as_ref().map(|recoil| recoil.elements.two_body.clone()).unwrap_or_default()
    }

    fn push_two_body(&self, lines: &mut Vec<String>) {
        let method = self.two_body_method();
        lines.push("! two-body elements: count, method; then a, b, c, d, J, value".to_owned());
        let kinetic = self.recoil_elements();
        let listed = || self.elements.two_body.beside(&kinetic);
        lines.push(format!("{} {method}", listed().count()));
        for (key, [value, kinetic]) in listed() {
            let (orbits, j) = key.unpacked();
            let [a, b, c, d] = orbits.map(|orbit| orbit + 1);
            let mut line = format!("{a:3} {b:3} {c:3} {d:3} {j:3} {value:12?}");
            if self.recoil.is_some() {
                line += &format!(" {kinetic:12?}");
            }
            lines.push(line);
        }
    }
}
