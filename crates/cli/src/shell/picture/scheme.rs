//! Level schemes side by side, on one energy axis.

use super::labels::spread;
use crate::picture::axis::{AXIS_ROOM, Axis};
use crate::picture::canvas::{Anchor, BLACK, BLUE, Canvas, FONT_SIZE, GREEN, GREY, RED, text_width};
use crate::shell::notation::raised_spin;
use deuteron_shell::Parity;

/// From one line of text to the next.
const ROW: f64 = FONT_SIZE + 3.0;
const LEAST_HEIGHT: f64 = 460.0;
const LEAST_LINE: f64 = 90.0;
/// Each arrow has a lane to itself and its number, so that none collide.
const LANE: f64 = 32.0;
const BETWEEN_COLUMNS: f64 = 40.0;
const MARGIN: f64 = 24.0;

pub struct Level {
    /// MeV above the picture's zero.
    pub energy: f64,
    pub two_j: u32,
    pub parity: Parity,
}

/// A transition downwards, between two of a column's levels.
pub struct Arrow {
    pub from: usize,
    pub to: usize,
    pub strength: f64,
}

pub struct Column {
    /// Lines of text below it.
    pub caption: Vec<String>,
    pub levels: Vec<Level>,
    pub arrows: Vec<Arrow>,
}

/// The picture grows until every label has room. `legend` says what the arrows' numbers are.
pub fn draw(columns: &[Column], legend: Option<&str>) -> Canvas {
    let energies = columns.iter().flat_map(|column| &column.levels).map(|level| level.energy);
    let highest = energies.fold(0.0, f64::max);
    let most = |count: fn(&Column) -> usize| columns.iter().map(count).max().unwrap_or(0) as f64;
    let top = MARGIN + if legend.is_some() { ROW } else { 0.0 };
    let bottom = top + LEAST_HEIGHT.max(1.1 * ROW * most(|column| column.levels.len()));
    let axis =
        Axis { values: [0.0, if highest < 1e-3 { 1.0 } else { 1.03 * highest }], pixels: [bottom, top] };

    let start = AXIS_ROOM - ROW + MARGIN;
    let width: f64 = columns.iter().map(|column| column.width() + BETWEEN_COLUMNS).sum();
    let width = width.max(legend.map_or(0.0, text_width));
    let mut canvas =
        Canvas::new(start + width, bottom + MARGIN + ROW * (most(|column| column.caption.len()) + 0.5));
    axis.draw_vertical(&mut canvas, start - MARGIN, -1.0, BLACK, "Excitation energy (MeV)");
    if let Some(legend) = legend {
        canvas.text((start, ROW), Anchor::Start, GREEN, legend);
    }
    let strongest = columns
        .iter()
        .flat_map(|column| &column.arrows)
        .map(|arrow| arrow.strength)
        .fold(f64::MIN_POSITIVE, f64::max);
    let mut left = start;
    for column in columns {
        column.draw_levels(&mut canvas, &axis, left);
        column.draw_arrows(&mut canvas, &axis, left, strongest);
        for (row, text) in column.caption.iter().enumerate() {
            canvas.text((left, bottom + MARGIN + ROW * row as f64), Anchor::Start, BLACK, text);
        }
        left += column.width() + BETWEEN_COLUMNS;
    }
    canvas
}

impl Level {
    fn texts(&self) -> [String; 2] {
        [raised_spin(self.two_j, self.parity), format!("{:.3}", self.energy)]
    }
}

/// Three significant digits.
fn brief(value: f64) -> String {
    match value.log10().floor() as i32 {
        ..-3 => format!("{value:.1e}"),
        exponent => format!("{value:.*}", (2 - exponent).max(0) as usize),
    }
}

impl Column {
    fn line_length(&self) -> f64 {
        LEAST_LINE.max(LANE * (self.arrows.len() as f64 + 0.4))
    }

    /// The run of the thin lines from levels to their labels. More labels move further.
    fn leader(&self) -> f64 {
        (24.0 + self.levels.len() as f64).min(200.0)
    }

    /// The widest J^π and the widest energy, with a blank between them.
    fn label_width(&self) -> f64 {
        let widest = |part: usize| {
            self.levels.iter().map(|level| text_width(&level.texts()[part])).fold(0.0, f64::max)
        };
        widest(0) + text_width(" ") + widest(1)
    }

    fn width(&self) -> f64 {
        let scheme = self.line_length() + self.leader() + self.label_width();
        self.caption.iter().map(|text| text_width(text)).fold(scheme, f64::max)
    }

    fn draw_levels(&self, canvas: &mut Canvas, axis: &Axis, left: f64) {
        let mut levels: Vec<&Level> = self.levels.iter().collect();
        levels.sort_by(|a, b| a.energy.total_cmp(&b.energy));
        levels.reverse();
        let heights: Vec<f64> = levels.iter().map(|level| axis.pixel(level.energy)).collect();
        let places = spread(&heights, ROW, [axis.pixels[1], axis.pixels[0]]);
        let right = left + self.line_length();
        let (label, label_width) = (right + self.leader(), self.label_width());
        for ((level, y), place) in levels.into_iter().zip(heights).zip(places) {
            let colour = if level.parity == Parity::Positive { BLUE } else { RED };
            let [spin, energy] = level.texts();
            canvas.line(&[(left, y), (right, y)], colour, 1.6);
            canvas.line(&[(right + 2.0, y), (label - 8.0, place), (label - 3.0, place)], GREY, 0.6);
            canvas.text((label, place), Anchor::Start, colour, &spin);
            canvas.text((label + label_width, place), Anchor::End, BLACK, &energy);
        }
    }

    fn draw_arrows(&self, canvas: &mut Canvas, axis: &Axis, left: f64, strongest: f64) {
        for (lane, arrow) in self.arrows.iter().enumerate() {
            let x = left + LANE * (lane as f64 + 0.85);
            let [tail, tip] = [arrow.from, arrow.to].map(|level| axis.pixel(self.levels[level].energy));
            let text = brief(arrow.strength);
            let length = text_width(&text);
            let thickness = 0.8 + 4.2 * arrow.strength / strongest;
            let (neck, wing) = (tail.max(tip - 9.0), 2.5 + thickness / 2.0);
            let middle =
                (x - wing - FONT_SIZE / 2.0, ((tail + tip) / 2.0).min(axis.pixels[0] + ROW - length / 2.0));
            canvas.erase((middle.0 - FONT_SIZE / 2.0, middle.1 - length / 2.0), (FONT_SIZE, length));
            canvas.text(middle, Anchor::Upright, GREEN, &text);
            canvas.line(&[(x, tail), (x, neck)], GREEN, thickness);
            canvas.fill(&[(x - wing, neck), (x + wing, neck), (x, tip)], GREEN);
        }
    }
}
