//! The energies and the excitations of some levels against N_max, side by side.

use crate::picture::canvas::{BLACK, BLUE, Canvas, GREEN, GREY, RED};
use crate::picture::chart::{Chart, PANEL, Scale};
use crate::shell::notation::{isotope, raised_spin};
use deuteron_shell::{Convergence, Problem};

const COLOURS: [&str; 5] = [BLACK, BLUE, RED, GREEN, GREY];
/// So many lines fit in a key.
const MOST_KEYS: usize = 18;

/// Each level of the last step is followed back by its J and its order.
pub fn draw(problem: &Problem, steps: &[Convergence]) -> Canvas {
    let last = &steps[steps.len() - 1];
    let x = Scale::new([f64::from(steps[0].nmax) - 1.0, f64::from(last.nmax) + 1.0], "N_max", "");
    let title = format!("{}, {}", isotope(problem.nucleus()), problem.interaction().short_name());
    let panels = &["Energy", "Excitation"][..last.levels.len().min(2)];
    let mut canvas = Canvas::new(panels.len() as f64 * PANEL.0, PANEL.1);
    for (panel, name) in panels.iter().enumerate() {
        let curve = |state: usize| {
            let point = |step: &Convergence| {
                let alike = step.levels.iter().filter(|level| level.two_j == last.levels[state].two_j);
                let lowest = step.levels.iter().map(|level| level.energy).fold(f64::INFINITY, f64::min);
                let energy = alike.map(|level| level.energy).nth(last.order(state))?;
                Some([f64::from(step.nmax), if panel == 0 { energy } else { energy - lowest }])
            };
            Vec::from_iter(steps.iter().filter_map(point))
        };
        let curves = Vec::from_iter((0..last.levels.len()).map(curve));
        let energies = || curves.iter().flatten().map(|point| point[1]);
        let [low, high] =
            [energies().fold(f64::INFINITY, f64::min), energies().fold(f64::NEG_INFINITY, f64::max)];
        let margin = 0.05 * (high - low).max(1.0);
        let y = Scale::new([low - margin, high + margin], name, "MeV");
        let mut chart = Chart::new(&mut canvas, (panel as f64 * PANEL.0, 0.0), &title, [&x, &y], false);
        let keys = curves.len().min(MOST_KEYS);
        for (state, (curve, level)) in curves.iter().zip(&last.levels).enumerate() {
            let colour = COLOURS[state % COLOURS.len()];
            if curve.len() > 1 {
                chart.line(curve.iter().copied(), colour, 1.2);
            }
            curve.iter().for_each(|&point| chart.dot(point, colour, 6.0));
            if state < keys {
                chart.key(keys - 1 - state, colour, &raised_spin(level.two_j, level.parity));
            }
        }
    }
    canvas
}
