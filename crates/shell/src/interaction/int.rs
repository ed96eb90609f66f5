//! The `.int` format of OXBASH, NuShellX, BIGSTICK and IMSRG. `docs/interactions.md` describes it.

use super::elements::{TwoBodyKey, two_body_key};
use super::int_header::{Header, is_element, symmetric_core};
use super::lines::{Line, Reader, check_last_number, data_lines};
use super::listing::{Seen, VALUE, element, orbits, with_hint};
use super::sp::SpaceFile;
use super::{Interaction, MassScaling};
use crate::angular::phase;
use crate::{ModelSpace, Result};

/// An `.int` file, its space, and what the user says in place of them.
pub(super) struct IntFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub space: SpaceFile,
    pub core: Option<[u32; 2]>,
    pub scaling: Option<MassScaling>,
}

#[derive(Clone, Copy)]
enum Form {
    /// Indices name this many orbits, which both species share.
    Isospin(usize),
    /// The neutrons' orbits have their own indices, after the protons'.
    ProtonNeutron,
}

impl IntFile<'_> {
    pub fn parse(&self, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
        let mut reader = Reader::new(self.name, self.text, Line::is_text);
        let header = Header::read(&mut reader)?;
        let (form, why) = self.form(&header);
        let orbits = self.space.valence.orbits();
        let listed = if let Form::Isospin(shared) = form { shared } else { orbits.len() };
        let stated = header.after_energies(listed).map_err(|error| with_hint(error, &why))?;

        let mut list = List { space: &self.space.valence, form, why: &why, seen: Seen::default() };
        if let Some(count) = header.count() {
            for done in 0..count {
                list.read(&reader.listed(&header.line, done, count, "two-body elements")?)?;
            }
            reader.finish(&header.line, count)?;
        }
        while let Some(line) = reader.next_if(|_| true) {
            list.read(&line)?;
        }
        check_last_number(self.name, self.text)?;

        let [protons, neutrons] = self.core(&header, stated, assumed)?;
        let mut interaction = Interaction::new(self.name, ModelSpace::new(protons, neutrons, orbits)?);
        if self.scaling.is_none() {
            interaction.scaling = header.scaling(stated, protons.saturating_add(neutrons))?;
        }
        for orbit in 0..orbits.len() {
            interaction.elements.one_body.insert([orbit; 2], header.numbers[orbit % listed]);
        }
        // V(pn) = ½ √((1 + δab)(1 + δcd)) (V(T = 0) + V(T = 1)), with δ comparing n, l and j.
        for ((key @ (indices, _), _), [value, _]) in list.seen.into_values() {
            let [a, b, c, d] = indices.map(|index| orbits[index]);
            let overlap = (1.0 + f64::from(a.same_shape(b))) * (1.0 + f64::from(c.same_shape(d)));
            let factor = if a.species == b.species { 1.0 } else { overlap.sqrt() / 2.0 };
            *interaction.elements.two_body.entry(key).or_default() += factor * value;
        }
        if let Form::ProtonNeutron = form {
            assumed(&format!("{} is read in NuShellX's proton-neutron form", self.name));
        }
        Ok(interaction)
    }

    /// The form, and the evidence for it.
    fn form(&self, header: &Header<'_>) -> (Form, String) {
        let Some(shared) = self.space.shared_orbits() else {
            let why = "the file is read in proton-neutron form, as the species have different orbits";
            return (Form::ProtonNeutron, why.to_owned());
        };
        let names_neutron = |line: &Line<'_>| {
            line.number > header.line.number && is_element(line) && orbits::<4>(line, shared).is_err()
        };
        match data_lines(self.name, self.text).find(names_neutron) {
            Some(line) => (
                Form::ProtonNeutron,
                format!(
                    "the file is read in proton-neutron form, as line {} has an orbit index above {shared}",
                    line.number
                ),
            ),
            None => (
                Form::Isospin(shared),
                format!("the file is read in isospin form, as no orbit index is above {shared}"),
            ),
        }
    }

    fn core(
        &self,
        header: &Header<'_>,
        stated: Option<[f64; 3]>,
        assumed: &mut dyn FnMut(&str),
    ) -> Result<[u32; 2]> {
        if let Some(core) = self.core.or(self.space.core) {
            return Ok(core);
        }
        let half = stated.and_then(symmetric_core).filter(|_| self.space.shared_orbits().is_some());
        let half = half.ok_or_else(|| {
            header.line.error("the core is unknown: an .sps file names none, and this line gives no mass of a closed core with Z = N; give the core (--core)")
        })?;
        assumed(&format!("the core is taken as Z = N = {half}, from the core mass in {}", self.name));
        Ok([half; 2])
    }
}

/// The two-body elements so far, between proton and neutron orbits, with each T apart.
struct List<'a> {
    space: &'a ModelSpace,
    form: Form,
    why: &'a str,
    seen: Seen<(TwoBodyKey, u32)>,
}

impl List<'_> {
    /// Reads `a b c d J T V`.
    fn read(&mut self, line: &Line<'_>) -> Result<()> {
        let indices @ [a, b, c, d] = orbits(line, self.space.orbits().len())?;
        let (j, t, value) = (line.natural(4, "J")?, line.natural(5, "T")?, element(line, 6, VALUE)?);
        if t > 1 {
            return Err(line.error(format!("T, {t}, is neither 0 nor 1")));
        }
        let species = indices.map(|index| self.space.orbits()[index].species);
        let fault = match self.form {
            Form::ProtonNeutron if t == 0 && species == [species[0]; 4] => {
                Some(format!("two {}s have T = 1; {}", species[0], self.why))
            }
            _ if (a == b || c == d) && (j + t) % 2 == 0 => Some(
                "the element breaks the Pauli principle: two nucleons in one orbit have odd J + T".to_owned(),
            ),
            _ => None,
        };
        if let Some(fault) = fault {
            // Some programs list the forbidden pairs, as zeros.
            return if value == 0.0 { Ok(()) } else { Err(line.error(fault)) };
        }
        let form = self.form;
        let mut record = |indices| self.record(line, indices, j, t, value);
        let Form::Isospin(shared) = form else { return record(indices) };
        // Either member of each pair may be the neutron.
        for left in [[a, b + shared], [a + shared, b]] {
            for right in [[c, d + shared], [c + shared, d]] {
                record([left[0], left[1], right[0], right[1]])?;
            }
        }
        if t == 1 {
            record(indices)?;
            record(indices.map(|index| index + shared))?;
        }
        Ok(())
    }

    fn record(&mut self, line: &Line<'_>, indices: [usize; 4], j: u32, t: u32, value: f64) -> Result<()> {
        let (key, sign) = two_body_key(self.space, indices, j).map_err(|error| line.error(error))?;
        // The isospin part of a pair is antisymmetric for T = 0: one more sign for each swap.
        let swaps = u32::from(indices[0] > indices[1]) + u32::from(indices[2] > indices[3]);
        self.seen.record(line, (key, t), [sign * phase((2 * swaps * (1 - t)) as i32) * value, 0.0])
    }
}
