//! Large no-core files, of which memory holds only the elements in use, and a stored result only the name.
//!
//! Such an interaction remembers the files that it is the sum of, with their checksums, and reads them again for a
//! basis that reaches further.

use super::search_path::search;
use super::{Cuts, Interaction, Lookup};
use crate::{Error, Nucleus, Result, Species};
use std::borrow::Cow;
use std::path::{Path, PathBuf};

/// A file is large above so many two-body elements, which take 15 MB as text.
const MOST_EMBEDDED: u64 = 300_000;

/// Which two-body elements of a large file to keep.
#[derive(Clone, Copy)]
pub(super) enum Keep {
    /// Every one, as of any other file.
    All,
    Within(Cuts),
    /// Those that a nucleus can reach with so many quanta above its lowest.
    Basis(Nucleus, u32),
}

/// One term of a sum of files.
#[derive(Clone, Debug)]
pub(crate) struct FilePart {
    pub path: PathBuf,
    /// The CRC-32 of its unpacked bytes.
    pub checksum: u32,
    pub factor: f64,
    /// The ħω of the kinetic energy, if that was added to it.
    pub kinetic: Option<f64>,
}

/// What a result holds in place of the two-body elements of large files.
pub(crate) struct StoredFiles {
    pub parts: Vec<FilePart>,
    pub pair_cut: Option<u32>,
}

/// How to read an interaction again. That is no part of its value, so all compare equal.
#[derive(Clone, Debug, Default)]
pub(super) struct Files {
    /// None unless it is just the sum of no-core files.
    pub parts: Vec<FilePart>,
    /// The elements in memory, if any of those is large.
    held: Option<Cuts>,
}

impl PartialEq for Files {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Files {
    /// Those of a sum, if both terms have some.
    pub fn plus(&self, other: &Self, factor: f64) -> Option<Self> {
        let added = other.parts.iter().map(|part| FilePart { factor: factor * part.factor, ..part.clone() });
        (!self.parts.is_empty() && !other.parts.is_empty()).then(|| Self {
            parts: self.parts.iter().cloned().chain(added).collect(),
            held: self.held.into_iter().chain(other.held).reduce(Cuts::common),
        })
    }

    /// All that fixes the elements of large files, wherever they lie.
    pub fn checksums(&self) -> Vec<(u32, u64, Option<u64>)> {
        let parts = self.parts.iter().filter(|_| self.held.is_some());
        parts.map(|part| (part.checksum, part.factor.to_bits(), part.kinetic.map(f64::to_bits))).collect()
    }
}

impl FilePart {
    /// From where it was or, failing that, from where a file of its name would be found.
    fn read(&self, cuts: Cuts) -> Result<Interaction> {
        let by_name = || search(Path::new(self.path.file_name()?), &[], None);
        let path = Some(self.path.clone()).filter(|path| path.is_file()).or_else(by_name).ok_or_else(|| {
            let reason = "this large interaction is needed again, and is gone: put it back, or in the current \
                          folder, or in one of DEUTERON_INTERACTIONS";
            Error::file(&self.path, None, reason)
        })?;
        let lookup = match self.kinetic {
            Some(hbar_omega) => Lookup::new(&path).hbar_omega(hbar_omega),
            None => Lookup::new(&path).without_kinetic_energy(),
        };
        let changed = "the interaction has changed since it was first read";
        match lookup.read(&path, Keep::Within(cuts), &mut |_| {}) {
            Ok(read) if read.files.parts.first().is_some_and(|part| part.checksum == self.checksum) => {
                Ok(read)
            }
            Ok(_) => Err(Error::file(path, None, format!("{changed}: its checksum differs"))),
            Err(Error::File { line, reason, .. }) => {
                Err(Error::file(path, line, format!("{changed}: {reason}")))
            }
            Err(other) => Err(other),
        }
    }
}

impl Interaction {
    /// Decides which of its file's `count` two-body elements it will hold.
    pub(super) fn hold(&mut self, keep: Keep, count: u64) -> Cuts {
        let cuts = match keep {
            Keep::All => None,
            Keep::Within(cuts) => Some(cuts),
            Keep::Basis(nucleus, excitations) => {
                Some(Cuts::of_basis(&self.space, Species::BOTH.map(|kind| nucleus.count(kind)), excitations))
            }
        };
        self.files.held = cuts.filter(|_| count > MOST_EMBEDDED && self.space.is_no_core());
        self.held()
    }

    pub(super) fn held(&self) -> Cuts {
        self.files.held.unwrap_or(Cuts::NONE)
    }

    /// Whether it comes from a no-core file of which memory holds only the elements in use.
    pub fn is_large(&self) -> bool {
        self.files.held.is_some()
    }

    /// Whether both are the same sum of large files, which is known without reading them.
    pub(crate) fn has_files_of(&self, other: &Self) -> bool {
        self.is_large() && self.files.checksums() == other.files.checksums() && self.scaling == other.scaling
    }

    pub(super) fn pair_cut_in_memory(&self) -> Option<u32> {
        let held = self.held();
        let cuts = held.pair.into_iter().chain(held.orbit).filter(|&cut| cut < u32::MAX);
        cuts.chain(self.pair_cut()).min()
    }

    /// With every element in memory. Of a large no-core file, only those in use are kept otherwise.
    pub fn whole(&self) -> Result<Cow<'_, Self>> {
        self.covering(Cuts::NONE, None)
    }

    /// With all elements within some cuts in memory. A sum may need the mass number.
    pub(super) fn covering(&self, cuts: Cuts, mass: Option<u32>) -> Result<Cow<'_, Self>> {
        let [first, added @ ..] = &self.files.parts[..] else { return Ok(Cow::Borrowed(self)) };
        if self.held().common(cuts) == cuts {
            return Ok(Cow::Borrowed(self));
        }
        let mut sum = first.read(cuts)?;
        for part in added {
            sum.add_elements(&part.read(cuts)?, part.factor, mass.or(self.stated.only_mass))?;
        }
        if sum.space != self.space {
            return Err(Error::file(&first.path, None, "it has other orbits than the result that names it"));
        }
        let files = Files { parts: self.files.parts.clone(), held: Some(cuts) };
        Ok(Cow::Owned(Self { elements: sum.elements, recoil: sum.recoil, files, ..self.clone() }))
    }

    /// Before a change, after which its files no longer give it.
    pub(super) fn detach(&mut self) -> Result<()> {
        if self.is_large() {
            *self = self.whole()?.into_owned();
        }
        self.files = Files::default();
        Ok(())
    }

    /// What a result embeds. Of large files that is little but the orbits and the one-body elements.
    pub(crate) fn to_stored(&self) -> (String, Option<StoredFiles>) {
        if !self.is_large() {
            return (self.to_snt(), None);
        }
        let mut least = self.clone();
        least.files.held = Some(Cuts::LEAST);
        for elements in
            least.recoil.iter_mut().map(|recoil| &mut recoil.elements).chain([&mut least.elements])
        {
            *elements = elements.within(&self.space, Cuts::LEAST);
        }
        (least.to_snt(), Some(StoredFiles { parts: self.files.parts.clone(), pair_cut: self.pair_cut() }))
    }

    /// An upper bound on the bytes of that.
    pub(crate) fn stored_bytes(&self) -> usize {
        /// Four orbits, J and two numbers of full length.
        const LONGEST_LINE: usize = 72;
        match self.elements.two_body.len() {
            count if count as u64 > MOST_EMBEDDED && !self.is_large() => {
                let kinetic = self.recoil.as_ref().map_or(0, |recoil| recoil.elements.two_body.len());
                LONGEST_LINE
                    * (count + kinetic + self.elements.one_body.len() + self.space.orbits().len() + 100)
            }
            _ => self.to_stored().0.len() + 5000 * self.files.checksums().len(),
        }
    }

    pub(crate) fn from_stored(name: &str, text: &str, files: Option<StoredFiles>) -> Result<Self> {
        let mut interaction = Self::parse_snt(name, text)?;
        if let Some(StoredFiles { parts, pair_cut }) = files.filter(|files| !files.parts.is_empty()) {
            interaction.sources.0 = parts.iter().map(|part| part.path.clone()).collect();
            interaction.files = Files { parts, held: Some(Cuts::LEAST) };
            interaction.stated.pair_cut = pair_cut;
        }
        Ok(interaction)
    }
}
