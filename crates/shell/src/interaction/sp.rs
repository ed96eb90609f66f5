//! The model spaces of `.int` files: NuShellX's `.sp` and BIGSTICK's `.sps`.

use super::lines::{Line, Reader};
use crate::{Error, ModelSpace, Orbit, Result, Species};

pub(super) struct SpaceFile {
    /// Both species' orbits, above no core.
    pub valence: ModelSpace,
    /// Z and N. An `.sps` file has none.
    pub core: Option<[u32; 2]>,
}

const KINDS: [&str; 5] = ["t", "pn", "iso", "pns", "wpn"];

fn is_title(line: &Line<'_>) -> bool {
    line.is_text() && !KINDS.iter().any(|kind| line.first_word().eq_ignore_ascii_case(kind))
}

impl SpaceFile {
    /// The first word tells the formats apart.
    pub fn parse(name: &str, text: &str) -> Result<Self> {
        let mut reader = Reader::new(name, text, is_title);
        let kind =
            reader.next(|| "before the kind of space: it is empty, or not an .sp or .sps file".to_owned())?;
        match kind.first_word().to_ascii_lowercase().as_str() {
            "t" => nushellx(&mut reader, true),
            "pn" if !name.to_ascii_lowercase().ends_with(".sps") => nushellx(&mut reader, false),
            "iso" => bigstick(&mut reader, true),
            "pn" | "pns" | "wpn" => bigstick(&mut reader, false),
            _ => Err(kind.error(
                "expected the kind of space: t or pn in an .sp file; iso, pns or wpn in an .sps file",
            )),
        }
    }

    /// The orbits of each species, if both have the same ones in the same order.
    pub fn shared_orbits(&self) -> Option<usize> {
        let (protons, neutrons) = self.valence.orbits().split_at(self.valence.orbits().len() / 2);
        let twins = |(p, n): (&Orbit, &Orbit)| p.same_shape(*n) && p.species != n.species;
        (protons.len() == neutrons.len() && protons.iter().zip(neutrons).all(twins)).then_some(protons.len())
    }
}

fn nushellx(reader: &mut Reader<'_>, isospin: bool) -> Result<SpaceFile> {
    let line = reader.next(|| "before the core's A and Z".to_owned())?;
    let (mass, protons) = (line.natural(0, "the core's A")?, line.natural(1, "the core's Z")?);
    let neutrons = mass
        .checked_sub(protons)
        .ok_or_else(|| line.error(format!("the core's Z, {protons}, is above its A, {mass}")))?;
    let header = reader.next(|| "before the number of orbits".to_owned())?;
    let count = header.natural(0, "the number of orbits")?;
    let groups = reader.next(|| "before the groups of orbits".to_owned())?;
    let sizes = (1..=groups.natural(0, "the number of groups")? as usize)
        .map(|place| groups.natural(place, "a group's size"));
    let sizes: Vec<u32> = sizes.collect::<Result<_, _>>()?;
    if sizes.iter().copied().map(u64::from).sum::<u64>() != u64::from(count) {
        return Err(groups.error(format!(
            "the groups' sizes do not add up to the {count} orbits that line {} announces",
            header.number
        )));
    }
    let (first_half, second_half) = sizes.split_at(sizes.len() / 2);
    let counts = match sizes[..] {
        _ if isospin => [count, 0],
        [protons, neutrons] => [protons, neutrons],
        _ if first_half == second_half => [count / 2; 2],
        _ => return Err(groups.error("the groups do not tell protons from neutrons: write `2`, the number of proton orbits and that of neutron orbits")),
    };
    let valence = orbit_list(reader, &header, counts, isospin, |line, index| {
        if line.natural(0, "the orbit's index")? != index {
            return Err(line.error(format!("expected orbit {index}, as `{index} n l 2j`")));
        }
        let n = line
            .natural(1, "n")?
            .checked_sub(1)
            .ok_or_else(|| line.error("n counts from 1 in an .sp file"))?;
        Ok([n, line.natural(2, "l")?, line.natural(3, "2j")?])
    })?;
    Ok(SpaceFile { valence, core: Some([protons, neutrons]) })
}

fn bigstick(reader: &mut Reader<'_>, isospin: bool) -> Result<SpaceFile> {
    let header = reader.next(|| "before the number of orbits".to_owned())?;
    let protons = header.natural(0, "the number of orbits")?;
    let neutrons = if isospin { 0 } else { header.natural(1, "the number of neutron orbits")? };
    let valence = orbit_list(reader, &header, [protons, neutrons], isospin, |line, _| {
        let j = line.real(2, "j")?;
        if j < 0.0 || j.fract() != 0.5 {
            return Err(line.error(format!("j, {j}, is not a half-integer like 2.5")));
        }
        Ok([line.natural(0, "n")?, line.natural(1, "l")?, (2.0 * j) as u32])
    })?;
    Ok(SpaceFile { valence, core: None })
}

/// Reads the orbits, as n, l and 2j from a line and its index. With `isospin`, neutrons get the protons'.
fn orbit_list(
    reader: &mut Reader<'_>,
    header: &Line<'_>,
    [protons, neutrons]: [u32; 2],
    isospin: bool,
    shape: impl Fn(&Line<'_>, u32) -> Result<[u32; 3], Error>,
) -> Result<ModelSpace> {
    let mut space = ModelSpace::new(0, 0, &[])?;
    for done in 0..protons + neutrons {
        let line = reader.listed(header, done, protons + neutrons, "orbits")?;
        let [n, l, two_j] = shape(&line, done + 1)?;
        let species = if done < protons { Species::Proton } else { Species::Neutron };
        Orbit::new(species, n, l, two_j)
            .and_then(|orbit| space.push(orbit))
            .map_err(|error| line.error(error))?;
    }
    if isospin {
        for place in 0..protons as usize {
            space.push(Orbit { species: Species::Neutron, ..space.orbits()[place] })?;
        }
    }
    Ok(space)
}
