//! A linear scale with round ticks.

use super::canvas::{Anchor, BLACK, Canvas, FONT_SIZE, text_width};

const TICK: f64 = 5.0;
/// Pixels between ticks, at the least.
const TICK_SPACING: f64 = 45.0;
/// What a vertical axis needs beside its line.
pub const AXIS_ROOM: f64 = 95.0;

#[derive(Clone, Copy)]
pub struct Axis {
    /// The first is the smaller.
    pub values: [f64; 2],
    pub pixels: [f64; 2],
}

impl Axis {
    pub fn pixel(&self, value: f64) -> f64 {
        let ([low, high], [start, end]) = (self.values, self.pixels);
        start + (end - start) * (value - low) / (high - low)
    }

    /// The pixel and the text of each multiple of 1, 2 or 5 times a power of ten.
    fn ticks(&self) -> Vec<(f64, String)> {
        let ([low, high], [start, end]) = (self.values, self.pixels);
        let least_step = (high - low) * TICK_SPACING / (end - start).abs();
        let decade = 10f64.powf(least_step.log10().floor());
        let step =
            [1.0, 2.0, 5.0].into_iter().find(|step| step * decade >= least_step).unwrap_or(10.0) * decade;
        let decimals = (-step.log10() - 1e-9).ceil().max(0.0) as usize;
        let multiples = (low / step).ceil() as i64..=(high / step + 1e-9).floor() as i64;
        let tick = |multiple: i64| {
            let value = multiple as f64 * step;
            let text = match multiple {
                0 if decimals > 4 => "0".to_owned(),
                _ if decimals > 4 || step > 1e4 => format!("{value:.1e}"),
                _ => format!("{value:.decimals$}"),
            };
            (self.pixel(value), text.replace('-', "−"))
        };
        multiples.map(tick).collect()
    }

    /// Draws it at `x`, with its text to the left for an `outward` of −1 and to the right for +1.
    pub fn draw_vertical(&self, canvas: &mut Canvas, x: f64, outward: f64, colour: &str, title: &str) {
        canvas.line(&self.pixels.map(|y| (x, y)), BLACK, 1.0);
        let anchor = if outward < 0.0 { Anchor::End } else { Anchor::Start };
        let mut widest: f64 = 0.0;
        for (y, text) in self.ticks() {
            canvas.line(&[(x, y), (x + outward * TICK, y)], BLACK, 1.0);
            canvas.text((x + outward * (TICK + 3.0), y), anchor, colour, &text);
            widest = widest.max(text_width(&text));
        }
        let middle =
            (x + outward * (TICK + 3.0 + widest + FONT_SIZE), (self.pixels[0] + self.pixels[1]) / 2.0);
        canvas.text(middle, Anchor::Upright, colour, title);
    }

    /// Draws it at `y`, with its text below.
    pub fn draw_horizontal(&self, canvas: &mut Canvas, y: f64, title: &str) {
        canvas.line(&self.pixels.map(|x| (x, y)), BLACK, 1.0);
        for (x, text) in self.ticks() {
            canvas.line(&[(x, y), (x, y + TICK)], BLACK, 1.0);
            canvas.text((x, y + TICK + 0.8 * FONT_SIZE), Anchor::Middle, BLACK, &text);
        }
        let middle = ((self.pixels[0] + self.pixels[1]) / 2.0, y + TICK + 2.4 * FONT_SIZE);
        canvas.text(middle, Anchor::Middle, BLACK, title);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round() {
        let texts = |values| -> Vec<String> {
            Axis { values, pixels: [200.0, 0.0] }.ticks().into_iter().map(|(_, text)| text).collect()
        };
        assert_eq!(texts([0.0, 0.3]), ["0.0", "0.1", "0.2", "0.3"]);
        assert_eq!(texts([-7.0, 13.0]), ["−5", "0", "5", "10"]);
        assert_eq!(texts([0.0, 2e-7]), ["0", "5.0e−8", "1.0e−7", "1.5e−7", "2.0e−7"]);
    }
}
