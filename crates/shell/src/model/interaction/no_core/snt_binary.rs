//! `.snt.bin`: the numbers of an `.snt` file of method 10, as NuclearToolkit.jl writes them. `docs/no-core.md`
//! describes it.

use super::Parsed;
use super::shells::space_of;
use crate::model::interaction::collected::Collected;
use crate::model::interaction::elements::{one_body_key, placed};
use crate::model::interaction::excerpt::Keep;
use crate::model::interaction::input::Input;
use crate::model::interaction::{Interaction, OneBodyUnits, Recoil, ScalarOperator, usable};
use crate::{Error, Result, Species};

const MOST_ORBITS: u64 = 1000;
/// Four orbits and J of 16 bits, and three elements of 32.
const RECORD_BYTES: usize = 22;
const RECORDS_AT_ONCE: u64 = 1 << 12;

/// Whether a file starts with two numbers of orbits, the core, and the index of the first orbit.
pub(crate) fn starts(bytes: &[u8]) -> bool {
    let header = bytes.get(..40).map(bytemuck::pod_read_unaligned::<[u64; 5]>);
    matches!(header, Some([1..=MOST_ORBITS, 1..=MOST_ORBITS, _, _, 1]))
}

/// The count and ħω of a list.
fn list_header(input: &mut Input, what: &str) -> Result<(u64, f64)> {
    let [count, method, hbar_omega]: [u64; 3] = input.numbers(what)?;
    if method != 10 {
        return Err(input.error(format!("{what} have the method {method}, where this format has 10")));
    }
    Ok((count, super::checked_hbar_omega(f64::from_bits(hbar_omega)).map_err(|error| input.error(error))?))
}

/// The places of orbits that count from 1, if the space has them all.
fn orbits<const N: usize>(indices: [u64; N], places: &[Option<usize>]) -> Result<Option<[usize; N]>> {
    match indices.iter().find(|&&index| !(1..=places.len() as u64).contains(&index)) {
        Some(index) => {
            Err(Error::invalid("orbits", format!("unknown orbit {index}: the space has {}", places.len())))
        }
        None => Ok(placed(indices.map(|index| index as usize - 1), places)),
    }
}

pub(crate) fn read(input: &mut Input, keep: Keep) -> Result<Parsed> {
    let [protons, neutrons, 0, 0]: [u64; 4] = input.numbers("its header")? else {
        return Err(input.error("it has a core, and this format is read only without one"));
    };
    let mut listed = vec![];
    for index in 1..=protons + neutrons {
        let [stated, n, l, two_j, two_tz]: [i64; 5] = input.numbers("its orbits")?;
        if stated != index as i64 || two_tz.unsigned_abs() != 1 {
            return Err(input.error(format!("orbit {index} has the index {stated} and 2tz = {two_tz}")));
        }
        let species = if two_tz < 0 { Species::Proton } else { Species::Neutron };
        listed.push((species, [n, l, two_j].map(|number| number.try_into().unwrap_or(u32::MAX))));
    }
    let (space, places) =
        space_of(&listed).map_err(|(orbit, error)| input.error(format!("orbit {}: {error}", orbit + 1)))?;
    let mut interaction = Interaction::new(&input.name(), space);

    let what = "the one-body elements";
    let (count, hbar_omega) = list_header(input, what)?;
    interaction.one_body_units = OneBodyUnits::Kinetic(hbar_omega);
    for number in 1..=count {
        let [a, b, value]: [u64; 3] = input.numbers(what)?;
        let mut add = || -> Result<()> {
            if let Some(orbits) = orbits([a, b], &places)? {
                let key = one_body_key(&interaction.space, orbits)?;
                interaction.elements.one_body.insert(key, usable(f64::from_bits(value))?);
            }
            Ok(())
        };
        add().map_err(|error| input.error(format!("one-body element {number}: {error}")))?;
    }

    let what = "the two-body elements";
    let (count, hbar_omega) = list_header(input, what)?;
    interaction.recoil = Some(Recoil { hbar_omega, elements: ScalarOperator::default() });
    let mut collected = Collected::new(interaction.hold(keep, count));
    let add = |collected: &mut Collected, number: usize, record: &[u8]| {
        let [a, b, c, d, j]: [u16; 5] = bytemuck::pod_read_unaligned(&record[..10]);
        let values = bytemuck::pod_read_unaligned::<[f32; 3]>(&record[10..]).map(f64::from);
        let Some(orbits) = orbits([a, b, c, d].map(u64::from), &places)? else { return Ok(()) };
        let values = [usable(values[0] + values[1])?, usable(values[2])?];
        collected.push_in_any_order(&interaction.space, number, (orbits, j.into()), values)
    };
    for first in (0..count).step_by(RECORDS_AT_ONCE as usize) {
        let mut bytes = vec![0u8; RECORD_BYTES * RECORDS_AT_ONCE.min(count - first) as usize];
        input.fill(&mut bytes, what)?;
        collected.check_room()?;
        for (number, record) in (first as usize + 1..).zip(bytes.chunks(RECORD_BYTES)) {
            add(&mut collected, number, record)
                .map_err(|error| input.error(format!("two-body element {number}: {error}")))?;
        }
    }
    input.check_end()?;
    interaction.offer_pair_cut(collected.highest_pair);
    interaction.set_listed(collected)?;
    Ok(Parsed::complete(interaction))
}
