//! An operator's elements, as the products read them.

use super::{Channels, NormalOrdered, Schedule};
use crate::basis::Basis;
use crate::model::interaction::ScalarOperator;
use rayon::prelude::*;

/// Symmetric matrices, one after another. Together they hold the whole operator.
#[derive(Debug)]
pub(crate) struct Blocks {
    /// V between the first pairs of each channel, as many as its cells use. A folded basis adds a halved copy.
    pub uncoupled: Vec<f64>,
    /// V_J, for the [broad](super::broad) cells.
    pub coupled: Vec<f64>,
}

impl Blocks {
    pub fn new(basis: &Basis, channels: &Channels, schedule: &Schedule, elements: &ScalarOperator) -> Self {
        let operator = NormalOrdered::new(&basis.spec, &channels.vacuum, elements);
        let mut uncoupled = vec![0.0; schedule.elements()];
        let mut rest = &mut uncoupled[..];
        let mut rows = vec![];
        for (channel, &width) in channels.list.iter().zip(&schedule.widths) {
            let pairs = &channel.pairs[..width];
            rows.extend(pairs.iter().filter_map(|left| Some((left, pairs, rest.split_off_mut(..width)?))));
        }
        rows.into_par_iter().for_each(|(left, pairs, row)| {
            row.iter_mut().zip(pairs).for_each(|(element, right)| *element = operator.between(left, right));
        });
        if basis.layout.folded {
            uncoupled.extend_from_within(..);
            uncoupled[schedule.elements()..].iter_mut().for_each(|element| *element /= 2.0);
        }
        Self { uncoupled, coupled: schedule.broad.blocks(&basis.spec, channels, &operator, elements) }
    }
}
