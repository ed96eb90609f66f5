//! The `.int` format of OXBASH, NuShellX, BIGSTICK and IMSRG. `docs/interactions.md` describes it.

mod body;
mod count;
mod form;
mod header;
mod part;
mod space_file;
mod valence;

pub use form::IntFormat;
pub(super) use space_file::SpaceFile;

use super::comments::Comments;
use super::elements::one_body_key;
use super::isospin::{Listed, TwoBodyList};
use super::lines::{Line, Reader, check_last_number};
use super::listing::{VALUE, element, orbits};
use super::two_body::TwoBodyElements;
use super::{Interaction, MassScaling, ScalarOperator};
use crate::{Error, ModelSpace, Orbit, Result, Species};
use body::Body;
use form::Reading;
use header::Header;
use part::Part;
use std::collections::{BTreeMap, BTreeSet};
use valence::Kept;

/// An `.int` file, its space, and what the user says in place of them.
pub(super) struct IntFile<'a> {
    pub name: &'a str,
    pub text: &'a str,
    pub space: SpaceFile,
    pub core: Option<[u32; 2]>,
    pub scaling: Option<MassScaling>,
    pub format: Option<IntFormat>,
}

impl IntFile<'_> {
    pub fn parse(&self, assumed: &mut dyn FnMut(&str)) -> Result<Interaction> {
        let comments = Comments::read(self.name, self.text)?;
        let mut reader = Reader::new(self.name, self.text, Line::is_text);
        let header = Header::read(&mut reader, self.text)?;
        let body = Body::read(&mut reader, &header, self.space.valence.orbits().len())?;
        check_last_number(self.name, self.text)?;

        let reading = self.form(&header, &body, comments.stated.is_imsrg)?;
        let is_isospin = reading.form == IntFormat::Iso;
        let part = if is_isospin { Part::named_by(self.name)? } else { Part::Whole };
        let stated_scaling = header.after_energies(self.indexed_orbits(&reading).len(), &reading)?;
        let elements = ScalarOperator {
            one_body: self.one_body(&header, &body, &reading, part)?,
            two_body: self.two_body(&body, &reading, part)?,
        };

        let may_have_one_species = is_isospin && !body.has_isospin_zero();
        let (core, kept) = self.valence(&header, stated_scaling, may_have_one_species, assumed)?;
        let open: Vec<Orbit> = kept.iter().flatten().copied().collect();
        let mut interaction = Interaction::new(self.name, ModelSpace::new(core[0], core[1], &open)?);
        interaction.elements = in_open_orbits(&elements, &interaction.space, &kept)?;
        if let Some(count) = header.count().filter(|&count| count as usize > body.two_body.len()) {
            let has_both_species = Species::BOTH.iter().all(|&species| interaction.space.states(species) > 0);
            let has_unlike_pairs = has_both_species && matches!(part, Part::Whole | Part::ProtonNeutron);
            let is_whole = count::is_whole(
                &body.two_body,
                count,
                self.indexed_orbits(&reading),
                reading.form,
                has_unlike_pairs,
            );
            self.check_short_list(&header, &body, count, is_whole, assumed)?;
        }
        if self.scaling.is_none() {
            interaction.scaling = header.scaling(stated_scaling, core[0].saturating_add(core[1]))?;
        }
        comments.apply(&mut interaction, assumed);

        if !is_isospin && self.format.is_none() {
            assumed(&format!("{} is {reading}", self.name));
        }
        if let Some(description) = part.description() {
            assumed(&format!("by its name, {} {description}, as in BIGSTICK", self.name));
        }
        Ok(interaction)
    }

    /// The orbits that have an index in the file. In isospin form the protons' stand for both species.
    fn indexed_orbits(&self, reading: &Reading) -> &[Orbit] {
        let orbits = self.space.valence.orbits();
        if reading.form == IntFormat::Iso { &orbits[..orbits.len() / 2] } else { orbits }
    }

    /// The header's energies, plus the tail.
    fn one_body(
        &self,
        header: &Header<'_>,
        body: &Body<'_>,
        reading: &Reading,
        part: Part,
    ) -> Result<BTreeMap<[usize; 2], f64>> {
        let space = &self.space.valence;
        let indexed = self.indexed_orbits(reading).len();
        let mut elements = BTreeMap::new();
        for (index, orbit) in space.orbits().iter().enumerate() {
            elements.insert(
                [index; 2],
                part.energy_factors()[orbit.species.index()] * header.numbers[index % indexed],
            );
        }
        let mut seen = BTreeSet::new();
        for line in &body.tail {
            let key = one_body_key(space, orbits(line, indexed)?).map_err(|error| line.error(error))?;
            let value = element(line, 2, VALUE)?;
            if !seen.insert(key) {
                return Err(line.error("the one-body element is listed twice, so BIGSTICK would add both: list it in one order only"));
            }
            for shift in (0..space.orbits().len()).step_by(indexed) {
                *elements.entry(key.map(|orbit| orbit + shift)).or_default() += value;
            }
        }
        Ok(elements)
    }

    fn two_body(&self, body: &Body<'_>, reading: &Reading, part: Part) -> Result<TwoBodyElements> {
        let space = &self.space.valence;
        let indexed = self.indexed_orbits(reading).len();
        let like_with_isospin_zero = format!("two like nucleons have T = 1; the file is {reading}");
        let mut list = TwoBodyList::new(self.name, space);
        for element in &body.two_body {
            let [a, b, c, d] = element.orbits;
            if element.orbits.iter().any(|&orbit| orbit >= indexed) {
                let reason =
                    format!("unknown orbit: the space has orbits 1 to {indexed}; the file is {reading}");
                return Err(Error::file(self.name, element.line, reason));
            }
            if reading.form != IntFormat::Iso {
                let is_like = space.orbits()[a].species == space.orbits()[b].species;
                if list.admits(element, is_like && element.t == 0, &like_with_isospin_zero)?
                    && list.obeys_pauli(element)?
                {
                    list.add(element, reading.form == IntFormat::Pn)?;
                }
            } else if let Some(factors) = part.pair_factors() {
                list.add_isospin(element, factors)?;
            } else if list.obeys_pauli(element)? {
                list.add(&Listed { orbits: [a, b + indexed, c, d + indexed], ..*element }, false)?;
            }
        }
        list.into_elements(reading.form == IntFormat::Xpn)
    }

    fn check_short_list(
        &self,
        header: &Header<'_>,
        body: &Body<'_>,
        count: u32,
        is_whole: bool,
        assumed: &mut dyn FnMut(&str),
    ) -> Result<()> {
        let found = body.two_body.len();
        if is_whole {
            assumed(&format!(
                "{} has {found} two-body elements, not the {count} that it announces",
                self.name
            ));
            return Ok(());
        }
        let last_line = body.two_body.last().map_or(header.line.number, |element| element.line);
        let reason = format!(
            "the list ends after {found} of the {count} two-body elements that line {} announces, and seems to be cut short; if it is whole, write {found} as the count",
            header.line.number
        );
        Err(Error::file(self.name, last_line, reason))
    }
}

/// Leaves out the elements of closed orbits, and numbers the others anew.
fn in_open_orbits(elements: &ScalarOperator, space: &ModelSpace, kept: &[Kept]) -> Result<ScalarOperator> {
    let place = |orbit: usize| kept[orbit].map(|_| kept[..orbit].iter().flatten().count());
    elements.renumbered(space, &Vec::from_iter((0..kept.len()).map(place)))
}
