//! The loads on a wall of triangles, for ParaView.

use crate::outcome::triangles::load_names;
use crate::{TriangleLoad, TriangleLoads};
use std::io::{self, BufWriter, Write};

impl TriangleLoads {
    /// Writes VTK's legacy binary format, with each triangle's load, its error and its markers. `has_rates` is
    /// that of the outcome's [units](crate::Outcome::units), and names the loads.
    pub fn write_vtk(&self, to: impl Write, has_rates: bool) -> io::Result<()> {
        let (mut to, count) = (BufWriter::new(to), self.triangles.len());
        writeln!(
            to,
            "# vtk DataFile Version 3.0\nFast-ion loads on a wall, in metres\nBINARY\nDATASET POLYDATA"
        )?;
        writeln!(to, "POINTS {} double", self.vertices_m.len())?;
        self.vertices_m.as_flattened().iter().try_for_each(|x| to.write_all(&x.to_be_bytes()))?;
        writeln!(to, "\nPOLYGONS {count} {}", 4 * count)?;
        self.triangles
            .iter()
            .try_for_each(|&[a, b, c]| to.write_all([3, a, b, c].map(u32::to_be_bytes).as_flattened()))?;
        write!(to, "\nCELL_DATA {count}")?;
        let (loads, [load, error]) = (self.all_loads(), load_names(has_rates));
        for (column, name) in [load, error, "markers"].into_iter().enumerate() {
            match column {
                0 => writeln!(to, "\nSCALARS {name} double 1\nLOOKUP_TABLE default")?,
                1 => writeln!(to, "\nFIELD others 2\n{name} 1 {count} double")?,
                _ => writeln!(to, "\n{name} 1 {count} double")?,
            }
            let value =
                |load: &TriangleLoad| self.per_area(load).get(column).copied().unwrap_or(load.markers as f64);
            loads.iter().try_for_each(|load| to.write_all(&value(load).to_be_bytes()))?;
        }
        writeln!(to)?;
        to.flush()
    }
}
