//! An outcome in a file.

use super::markers::{put_end_states, put_traces};
use super::{Format, Reader, put, put_points, put_shaped, stamped, text};
use crate::equilibrium::Tables;
use crate::{Distribution, Equilibrium, Heating, Outcome, Quantity, Result, Summary, WallLoads};
use hdf5_pure::{AttrValue, FileBuilder, GroupBuilder};
use std::io::{self, Write};
use std::path::Path;

const FORMAT: Format = Format { name: "deuteron orbit result", version: 1 };

impl Outcome {
    /// Writes an HDF5 file.
    pub fn write(&self, to: impl Write) -> io::Result<()> {
        let mut file = stamped(FORMAT);
        file.set_attr("device", text(&self.device));
        file.create_dataset("case").with_vlen_strings(&[&self.case]);
        file.create_dataset("warnings")
            .with_vlen_strings(&self.warnings.iter().map(String::as_str).collect::<Vec<_>>());
        let summary = toml::Table::try_from(&self.summary).map_err(io::Error::other)?;
        add(&mut file, "summary", |group| {
            for (name, value) in &summary {
                let real = || AttrValue::F64(value.as_float().unwrap_or(f64::NAN));
                group.set_attr(name, value.as_integer().map_or_else(real, AttrValue::I64));
            }
        });
        add(&mut file, "equilibrium", |group| put_equilibrium(group, &self.equilibrium.tables));
        if let Some(distribution) = &self.distribution {
            add(&mut file, "distribution", |group| {
                let names = distribution.axes.iter().map(|(quantity, _)| quantity.name().to_owned());
                group.set_attr("axes", AttrValue::VarLenStringArray(names.collect()));
                put_shaped(group, "values", &distribution.values, &distribution.shape(), "weight s");
                for (quantity, edges) in &distribution.axes {
                    put(group, quantity.name(), edges, quantity.unit());
                }
            });
        }
        if let Some(heating) = &self.heating {
            add(&mut file, "heating", |group| {
                put(group, "psi_N", &heating.psi_n_edges, "");
                put(group, "electrons_J", &heating.electrons_j, "weight J");
                put(group, "ions_J", &heating.ions_j, "weight J");
            });
        }
        add(&mut file, "wall", |group| {
            put(group, "length_m", &self.wall.length_edges_m, "m");
            put_points(group, "points_m", &self.wall.points_m);
            put(group, "area_m2", &self.wall.area_m2, "m^2");
            put(group, "weight", &self.wall.weight, "weight");
            put(group, "energy_J", &self.wall.energy_j, "weight J");
        });
        put_end_states(&mut file, &self.end_states);
        put_traces(&mut file, &self.traces);
        file.finish_to(to).map_err(io::Error::other)
    }

    /// Reads what [`write`](Self::write) wrote, in this or any earlier release.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let file = Reader::open(path.as_ref(), FORMAT)?;
        let device = file.attributes("/")?.get("device").and_then(AttrValue::as_str).map(str::to_owned);
        Ok(Self {
            summary: file.summary()?,
            distribution: file.has("distribution")?.then(|| file.distribution()).transpose()?,
            heating: file.has("heating")?.then(|| file.heating()).transpose()?,
            wall: file.wall()?,
            end_states: file.end_states()?,
            traces: file.traces()?,
            warnings: file.texts("warnings")?,
            case: file.texts("case")?.concat(),
            equilibrium: Equilibrium::new(file.equilibrium()?),
            device: device.unwrap_or_default(),
            timing: None,
        })
    }

    /// Whether this file says that it is a result.
    pub fn is_stored_at(path: impl AsRef<Path>) -> bool {
        Reader::open(path.as_ref(), FORMAT).is_ok()
    }
}

fn add(file: &mut FileBuilder, name: &str, fill: impl FnOnce(&mut GroupBuilder)) {
    let mut group = file.create_group(name);
    fill(&mut group);
    file.add_group(group.finish());
}

fn put_equilibrium(group: &mut GroupBuilder, tables: &Tables) {
    let [low, high] = tables.bounds;
    for (axis, name) in ["R_m", "Z_m"].into_iter().enumerate() {
        let last = tables.nodes[axis] - 1;
        let inner = (0..last).map(|node| low[axis] + (high[axis] - low[axis]) * node as f64 / last as f64);
        put(group, name, &inner.chain([high[axis]]).collect::<Vec<_>>(), "m");
    }
    put_shaped(group, "psi", &tables.psi, &[tables.nodes[1], tables.nodes[0]], "Wb/rad");
    put(group, "psi_axis_and_boundary", &[tables.psi_axis, tables.psi_boundary], "Wb/rad");
    put(group, "sign", &[tables.sign], "");
    put(group, "F", &tables.f, "T m");
    put(group, "axis_m", &tables.axis, "m");
    put_points(group, "boundary_m", &tables.boundary);
    put_points(group, "wall_m", &tables.wall);
}

impl Reader<'_> {
    fn summary(&self) -> Result<Summary> {
        let entry = |(name, value): (String, AttrValue)| {
            Some((name, value.as_i64().map(toml::Value::from).or(value.as_f64().map(toml::Value::from))?))
        };
        let table: toml::Table = self.attributes("summary")?.into_iter().filter_map(entry).collect();
        table.try_into().map_err(|error| self.damaged("summary", error))
    }

    fn equilibrium(&self) -> Result<Tables> {
        let (r, z) =
            (self.at_least::<f64>("equilibrium/R_m", 4)?, self.at_least::<f64>("equilibrium/Z_m", 4)?);
        let fluxes = self.exactly("equilibrium/psi_axis_and_boundary", 2)?;
        Ok(Tables {
            nodes: [r.len(), z.len()],
            bounds: [[r[0], z[0]], [r[r.len() - 1], z[z.len() - 1]]],
            psi: self.exactly("equilibrium/psi", r.len() * z.len())?,
            psi_axis: fluxes[0],
            psi_boundary: fluxes[1],
            sign: self.exactly("equilibrium/sign", 1)?[0],
            f: self.at_least("equilibrium/F", 4)?,
            axis: self.points("equilibrium/axis_m", 1)?[0],
            boundary: self.points("equilibrium/boundary_m", 4)?,
            wall: self.points("equilibrium/wall_m", 4)?,
        })
    }

    fn distribution(&self) -> Result<Distribution> {
        let attributes = self.attributes("distribution")?;
        let names = attributes.get("axes").and_then(AttrValue::as_strings).filter(|names| !names.is_empty());
        let unknown = || self.damaged("distribution", "its axes are unknown");
        let axis = |name: &String| {
            Ok((
                Quantity::from_name(name).ok_or_else(unknown)?,
                self.at_least(&format!("distribution/{name}"), 2)?,
            ))
        };
        let axes = names.ok_or_else(unknown)?.iter().map(axis).collect::<Result<Vec<_>>>()?;
        let cells = axes.iter().fold(1usize, |cells, (_, edges)| cells.saturating_mul(edges.len() - 1));
        Ok(Distribution { axes, values: self.exactly("distribution/values", cells)? })
    }

    fn heating(&self) -> Result<Heating> {
        let psi_n_edges = self.at_least("heating/psi_N", 2)?;
        let profile = |name| self.exactly(name, psi_n_edges.len() - 1);
        Ok(Heating {
            electrons_j: profile("heating/electrons_J")?,
            ions_j: profile("heating/ions_J")?,
            psi_n_edges,
        })
    }

    fn wall(&self) -> Result<WallLoads> {
        let length_edges_m = self.at_least("wall/length_m", 2)?;
        let column = |name| self.exactly(name, length_edges_m.len() - 1);
        Ok(WallLoads {
            points_m: self.points("wall/points_m", length_edges_m.len())?,
            area_m2: column("wall/area_m2")?,
            weight: column("wall/weight")?,
            energy_j: column("wall/energy_J")?,
            length_edges_m,
        })
    }
}
