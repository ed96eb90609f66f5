//! Lines and text on a white page, with y downwards, in pixels.

use crate::failure::Failure;
use resvg::{tiny_skia, usvg};
use svg::node::element::{Polygon, Polyline, Rectangle, Text};
use svg::{Document, Node};

pub const FONT_SIZE: f64 = 13.0;
pub const BLACK: &str = "#000000";
pub const GREY: &str = "#8c8c8c";
/// These three stay distinct under colour blindness.
pub const BLUE: &str = "#0072b2";
pub const RED: &str = "#d55e00";
pub const GREEN: &str = "#007a5a";

/// Twice the screen's resolution, for print.
const PNG_SCALE: f64 = 2.0;
const MOST_PIXELS: f64 = 1e8;

pub type Point = (f64, f64);

/// Which part of a text lies at its point. Vertically it is always centred.
#[derive(Clone, Copy)]
pub enum Anchor {
    Start,
    Middle,
    End,
    /// The middle, with the text running upwards.
    Upright,
}

pub struct Canvas {
    document: Document,
    size: Point,
}

/// The room that a text needs, a little above the mean width of the font's letters and digits.
pub fn text_width(text: &str) -> f64 {
    0.66 * FONT_SIZE * text.chars().count() as f64
}

fn rounded(value: f64) -> f64 {
    (100.0 * value).round() / 100.0
}

fn listed(points: &[Point]) -> String {
    points.iter().map(|&(x, y)| format!("{},{}", rounded(x), rounded(y))).collect::<Vec<_>>().join(" ")
}

impl Canvas {
    pub fn new(width: f64, height: f64) -> Self {
        let size = (width.ceil(), height.ceil());
        let document = Document::new()
            .set("width", size.0)
            .set("height", size.1)
            .set("viewBox", (0, 0, size.0, size.1))
            .set("font-family", "DejaVu Sans, Verdana, sans-serif")
            .set("font-size", FONT_SIZE);
        let mut canvas = Self { document, size };
        canvas.erase((0.0, 0.0), size);
        canvas
    }

    /// Paints a rectangle white.
    pub fn erase(&mut self, (x, y): Point, (width, height): Point) {
        let corner = Rectangle::new().set("x", rounded(x)).set("y", rounded(y));
        self.document.append(
            corner.set("width", rounded(width)).set("height", rounded(height)).set("fill", "#ffffff"),
        );
    }

    pub fn line(&mut self, points: &[Point], colour: &str, width: f64) {
        let line = Polyline::new().set("points", listed(points)).set("fill", "none");
        self.document.append(line.set("stroke", colour).set("stroke-width", rounded(width)));
    }

    pub fn fill(&mut self, corners: &[Point], colour: &str) {
        self.document.append(Polygon::new().set("points", listed(corners)).set("fill", colour));
    }

    /// A rectangle between two corners, which leaves no seam beside its neighbours.
    pub fn tile(&mut self, (x, y): Point, (far_x, far_y): Point, colour: &str) {
        let corners = listed(&[(x, y), (far_x, y), (far_x, far_y), (x, far_y)]);
        let tile = Polygon::new().set("points", corners).set("fill", colour);
        self.document.append(tile.set("shape-rendering", "crispEdges"));
    }

    pub fn text(&mut self, (x, y): Point, anchor: Anchor, colour: &str, text: &str) {
        // XML has no way to write these.
        let unwritable = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
        let element = Text::new(text.replace(unwritable, " ")).set("fill", colour);
        let baseline = rounded(y + 0.35 * FONT_SIZE);
        let element = element.set("x", rounded(x)).set("y", baseline);
        self.document.append(match anchor {
            Anchor::Start => element,
            Anchor::Middle => element.set("text-anchor", "middle"),
            Anchor::End => element.set("text-anchor", "end"),
            Anchor::Upright => element
                .set("text-anchor", "middle")
                .set("transform", format!("rotate(-90 {} {})", rounded(x), rounded(y))),
        });
    }

    pub fn to_svg(&self) -> String {
        format!("{}\n", self.document)
    }

    /// Draws with a font that is part of the program.
    pub fn to_png(&self) -> Result<Vec<u8>, Failure> {
        let failed =
            |error: &dyn std::fmt::Display| Failure::BadInput(format!("cannot draw the PNG: {error}"));
        let (width, height) = (PNG_SCALE * self.size.0, PNG_SCALE * self.size.1);
        let pixels =
            (width * height <= MOST_PIXELS).then(|| tiny_skia::Pixmap::new(width as u32, height as u32));
        let mut pixels = pixels.flatten().ok_or_else(|| {
            failed(&format_args!(
                "{width} × {height} pixels are more than the limit of {MOST_PIXELS:e}; draw less, or use SVG"
            ))
        })?;
        let mut fonts = usvg::fontdb::Database::new();
        fonts.load_font_data(dejavu::sans::regular().to_vec());
        let font = &usvg::FontdbResolver::new(|| fonts);
        let (options, resolvers) = (usvg::Options::default(), usvg::Resolvers { font, ..Default::default() });
        let tree =
            usvg::Tree::from_str(&self.to_svg(), &options, &resolvers).map_err(|error| failed(&error))?;
        let scale = tiny_skia::Transform::from_scale(PNG_SCALE as f32, PNG_SCALE as f32);
        resvg::render(&tree, scale, &mut pixels.as_mut());
        pixels.encode_png().map_err(|error| failed(&error))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_stays_text_and_shows_in_the_png() {
        let mut canvas = Canvas::new(200.0, 30.0);
        let blank = canvas.to_png().unwrap();
        canvas.text((5.0, 15.0), Anchor::Start, BLACK, "<b>&$x^2$\u{7}²⁸Si");
        let svg = canvas.to_svg();
        let document = usvg::roxmltree::Document::parse(&svg).unwrap();
        let text = document.descendants().find(|node| node.has_tag_name("text")).unwrap();
        assert_eq!(text.text().unwrap().trim(), "<b>&$x^2$ ²⁸Si");
        assert_ne!(canvas.to_png().unwrap(), blank);
    }

    #[test]
    fn a_huge_png_is_refused() {
        assert!(Canvas::new(1e4, 1e6).to_png().unwrap_err().to_string().contains("limit"));
    }
}
