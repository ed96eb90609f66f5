//! BIGSTICK's MFD form: a count, and lines of `a b c d J T Trel Hrel Vcoul Vpn Vpp Vnn` for normalised pairs in
//! isospin form. `docs/no-core.md` describes it.

use super::Parsed;
use super::shells::HIGHEST_SHELL;
use crate::model::interaction::elements::two_body_key;
use crate::model::interaction::excerpt::Keep;
use crate::model::interaction::isospin::{Listed, PairFactors, TwoBodyList};
use crate::model::interaction::lines::{Line, Reader, data_lines};
use crate::model::interaction::listing::{VALUE, element, orbits, positive};
use crate::model::interaction::text::Text;
use crate::model::interaction::{Cuts, Interaction, ScalarOperator};
use crate::{ModelSpace, Result};

/// With one V for all pairs, and with three.
const COLUMNS: [usize; 2] = [10, 12];
const LAYOUT: &str = "`a b c d J T Trel Hrel Vcoul Vpn Vpp Vnn`";
/// Among pairs of so many quanta, Trel shows the phases of the orbits.
const CHECKED_QUANTA: u32 = 2;

/// Whether a count is followed by lines of that layout. Such files have no one extension.
pub(crate) fn starts(text: &str) -> bool {
    let lines = Vec::from_iter(data_lines("", text).skip_while(Line::is_text).take(3));
    let is_element = |line: &Line<'_>| {
        COLUMNS.contains(&line.numbers())
            && orbits::<4>(line, usize::MAX).is_ok()
            && line.natural(5, "").is_ok_and(|t| t <= 1)
    };
    matches!(&lines[..], [header, a, b] if header.numbers() <= 4 && is_element(a) && is_element(b))
}

pub(crate) fn parse(head: &str, rest: Text<'_>, keep: Keep, assumed: &mut dyn FnMut(&str)) -> Result<Parsed> {
    let name = &rest.name().to_owned();
    let mut reader = Reader::new(name, head, Line::is_text);
    let header = reader.next(|| "before the number of elements: it is empty".to_owned())?;
    let count = header.count(0, "the number of elements")?;
    let first = reader.next(|| "before its first element".to_owned())?;
    let columns = first.numbers();
    if !COLUMNS.contains(&columns) {
        return Err(first.error(format!("expected {LAYOUT}, or one V in place of the last three")));
    }
    if columns == COLUMNS[0] {
        assumed(&format!("{name} has one V for all pairs, so its Vcoul is added for two protons"));
    }

    // Only the elements show how many shells it has.
    let mut interaction = Interaction::new(name, ModelSpace::of_shells(HIGHEST_SHELL)?);
    let cuts = interaction.hold(keep, count);
    let space = &interaction.space;
    let kinetic = ScalarOperator::kinetic_energy(space, Cuts::of_pairs(CHECKED_QUANTA));
    let list = rest.collect(
        head,
        (&header, count),
        || TwoBodyList::within(name, space, cuts),
        |line, list| add_line(line, columns, space, &kinetic, list),
        TwoBodyList::append,
    )?;
    let [zero, one] = &list.by_isospin;
    let highest_pair = zero.highest_pair.max(one.highest_pair);
    let own = ModelSpace::of_shells(zero.highest_orbit.max(one.highest_orbit))?;
    let elements = ScalarOperator { two_body: list.into_elements(false)?, ..Default::default() };
    interaction.elements = elements.renumbered(&own, &space.places_in(&own))?;
    interaction.space = own;
    if header.numbers() == 4 {
        interaction.offer_hbar_omega(positive(&header, 3, "ħω")?);
    }
    Ok(Parsed::bare(interaction, highest_pair))
}

fn add_line(
    line: &Line<'_>,
    columns: usize,
    space: &ModelSpace,
    kinetic: &ScalarOperator,
    list: &mut TwoBodyList<'_>,
) -> Result<()> {
    if line.fields() != columns && line.numbers() != columns {
        return Err(
            line.error(format!("expected {columns} numbers as on the first line, of the form {LAYOUT}"))
        );
    }
    let orbits @ [a, b, c, d] = orbits(line, i32::MAX as usize)?;
    let (j, t) = (line.natural(4, "J")?, line.natural(5, "T")?);
    if t > 1 {
        return Err(line.error(format!("T is {t}, and a pair has 0 or 1")));
    }
    let value = |place: usize| element(line, place, VALUE);
    let unlike = value(9)?;
    let like = if columns == COLUMNS[0] { [unlike + value(8)?, unlike] } else { [value(10)?, value(11)?] };
    if orbits.iter().any(|&orbit| orbit >= space.orbits().len() / 2) {
        return Ok(());
    }
    let is_zero = unlike == 0.0 && (t == 0 || like == [0.0; 2]);
    let listed = Listed { line: line.number, orbits, j, t, value: f64::from(!is_zero) };
    list.add_isospin(&listed, PairFactors { like, unlike: [unlike; 2] })?;

    // Where both nucleons change their orbit, Trel = (p₁ − p₂)²/(4mħω) is half of −p₁·p₂/(mħω).
    let moves_both = ![c, d].contains(&a) && ![c, d].contains(&b);
    if t == 1
        && moves_both
        && Cuts::of_pairs(CHECKED_QUANTA).has_element(space, orbits)
        && let Ok((key, sign)) = two_body_key(space, orbits, j)
    {
        let (found, expected) = (value(6)?, sign * kinetic.two_body.get(key) / 2.0);
        if found != 0.0 && (found - expected).abs() > 1e-3 {
            return Err(line.error(format!(
                "Trel is {found}, not {expected:.5}: the file has other orbits, phases or units than the MFD form"
            )));
        }
    }
    Ok(())
}
