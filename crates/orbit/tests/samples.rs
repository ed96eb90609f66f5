//! Small files in other codes' formats, of fields and walls that are known exactly.
#![allow(dead_code, reason = "the command's tests and the fuzzers share it")]

use std::f64::consts::TAU;

/// Its name, shape and values.
pub type Array = (&'static str, Vec<usize>, Vec<f64>);

/// A classic NetCDF file of doubles, with a dimension for each axis of each array.
pub fn netcdf(arrays: &[Array]) -> Vec<u8> {
    netcdf_with(arrays, &[])
}

/// Each array of three dimensions has these attributes.
pub fn netcdf_with(arrays: &[Array], attributes: &[(&str, f64)]) -> Vec<u8> {
    let word = |value: usize| (value as u32).to_be_bytes().to_vec();
    let name = |name: &str| [word(name.len()), name.into(), vec![0; name.len().wrapping_neg() % 4]].concat();
    let lengths: Vec<usize> = arrays.iter().flat_map(|(_, shape, _)| shape.clone()).collect();
    let header = |mut start: usize| {
        let mut bytes = [b"CDF\x01".to_vec(), word(0), word(10), word(lengths.len())].concat();
        for (index, &length) in lengths.iter().enumerate() {
            bytes.extend([name(&format!("d{index}")), word(length)].concat());
        }
        bytes.extend([0, 0, 11, arrays.len()].map(word).concat());
        let mut dimensions = 0..;
        for (own, shape, values) in arrays {
            bytes.extend([name(own), word(shape.len())].concat());
            bytes.extend(dimensions.by_ref().take(shape.len()).flat_map(word));
            let attributes = if shape.len() == 3 { attributes } else { &[] };
            bytes.extend([if attributes.is_empty() { 0 } else { 12 }, attributes.len()].map(word).concat());
            for (key, value) in attributes {
                bytes.extend([name(key), word(6), word(1), value.to_be_bytes().to_vec()].concat());
            }
            bytes.extend([6, 8 * values.len(), start].map(word).concat());
            start += 8 * values.len();
        }
        bytes
    };
    let mut bytes = header(header(0).len());
    bytes.extend(arrays.iter().flat_map(|(_, _, values)| values).flat_map(|value| value.to_be_bytes()));
    bytes
}

/// Circular surfaces about an axis that winds round R = 3 m, with B_φ = 3 T and a uniform ι. ∇·B is zero.
pub struct Helix {
    /// Of the axis's winding at φ = 0. Any but zero breaks stellarator symmetry.
    pub phase: f64,
}

impl Helix {
    pub const MINOR: f64 = 0.5;
    pub const WINDING: f64 = 0.1;
    pub const IOTA: f64 = 0.73;

    pub fn axis(&self, phi: f64) -> [f64; 2] {
        let (sine, cosine) = (2.0 * phi + self.phase).sin_cos();
        [3.0 + Self::WINDING * cosine, Self::WINDING * sine]
    }

    /// B and s.
    pub fn at(&self, [r, phi, z]: [f64; 3]) -> ([f64; 3], f64) {
        let [axis_r, axis_z] = self.axis(phi);
        let (x, y) = (r - axis_r, z - axis_z);
        let b = [-Self::IOTA * y - 2.0 * axis_z, r, Self::IOTA * x + 2.0 * (axis_r - 3.0)];
        (b.map(|part| 3.0 * part / r), (x * x + y * y) / Self::MINOR.powi(2))
    }

    pub fn wout(&self, surfaces: usize) -> Vec<u8> {
        netcdf(&self.arrays(surfaces))
    }

    pub fn arrays(&self, surfaces: usize) -> Vec<Array> {
        let modes: Vec<[f64; 2]> = (0..5)
            .flat_map(|m| (-2..=2).map(move |n| [m, 2 * n]))
            .filter(|&[m, n]| m > 0 || n >= 0)
            .map(|mode| mode.map(f64::from))
            .collect();
        let place = |rho: f64, theta: f64, phi: f64| {
            let [r, z] = self.axis(phi);
            [r + Self::MINOR * rho * theta.cos(), z + Self::MINOR * rho * theta.sin()]
        };
        let transform = |offset: f64, wave: fn(f64) -> f64, of: &dyn Fn([f64; 2]) -> f64| -> Vec<f64> {
            let coefficient = |rho: f64, [m, n]: [f64; 2]| {
                let angles = (0..128)
                    .map(|node| (TAU * f64::from(node % 16) / 16.0, TAU * f64::from(node / 16) / 16.0));
                let sum: f64 =
                    angles.map(|(theta, phi)| of(place(rho, theta, phi)) * wave(m * theta - n * phi)).sum();
                sum / if [m, n] == [0.0; 2] { 128.0 } else { 64.0 }
            };
            let radii =
                (0..surfaces).map(|row| ((row as f64 - offset).max(0.0) / (surfaces - 1) as f64).sqrt());
            radii.flat_map(|rho| modes.iter().map(move |&mode| coefficient(rho, mode))).collect()
        };
        let (count, flux) = (modes.len(), 1.5 * TAU * Self::MINOR.powi(2));
        let scalars = [
            ("ns", surfaces),
            ("nfp", 2),
            ("mnmax", count),
            ("mnmax_nyq", count),
            ("lasym__logical__", usize::from(self.phase != 0.0)),
        ];
        let mut arrays = scalars.map(|(name, value)| (name, vec![], vec![value as f64])).to_vec();
        for (name, axis) in [("xm", 0), ("xm_nyq", 0), ("xn", 1), ("xn_nyq", 1)] {
            arrays.push((name, vec![count], modes.iter().map(|mode| mode[axis]).collect()));
        }
        arrays.push(("iotas", vec![surfaces], vec![Self::IOTA; surfaces]));
        arrays.push((
            "phi",
            vec![surfaces],
            (0..surfaces).map(|row| flux * row as f64 / (surfaces - 1) as f64).collect(),
        ));
        let names = [["rmnc", "zmnc", "bsupumnc", "bsupvmnc"], ["rmns", "zmns", "bsupumns", "bsupvmns"]];
        for (names, wave) in names.into_iter().zip([f64::cos, f64::sin]) {
            let values = [
                transform(0.0, wave, &|[r, _]| r),
                transform(0.0, wave, &|[_, z]| z),
                transform(0.5, wave, &|[r, _]| 3.0 * Self::IOTA / r),
                transform(0.5, wave, &|[r, _]| 3.0 / r),
            ];
            arrays.extend(
                names.into_iter().zip(values).map(|(name, values)| (name, vec![surfaces, count], values)),
            );
        }
        arrays
    }
}

/// Two groups on 5 × 4 × 6 nodes: B_φ = R², and B_Z = R Z.
pub fn mgrid() -> Vec<u8> {
    let scalars = [
        ("ir", 5),
        ("kp", 4),
        ("jz", 6),
        ("nfp", 3),
        ("nextcur", 2),
        ("rmin", 1),
        ("rmax", 2),
        ("zmin", -1),
        ("zmax", 1),
        ("mgrid_mode", b'S'.into()),
    ];
    let mut arrays = scalars.map(|(name, value)| (name, vec![], vec![f64::from(value)])).to_vec();
    arrays.push(("raw_coil_cur", vec![2], vec![2.0, 0.5]));
    for name in ["br_001", "bp_001", "bz_001", "br_002", "bp_002", "bz_002"] {
        let value =
            |node: i32| match (name, 1.0 + f64::from(node % 5) / 4.0, f64::from(node / 5 % 6) * 0.4 - 1.0) {
                ("bp_001", r, _) => r * r,
                ("bz_002", r, z) => r * z,
                _ => 0.0,
            };
        arrays.push((name, vec![4, 6, 5], (0..120).map(value).collect()));
    }
    netcdf(&arrays)
}

/// Group 1 is `count` toroidal coils of `sides` segments and 1 MA, from R = 0.5 to 3.1 m. Group 2 is a circle.
pub fn coils(count: u32, sides: u32) -> String {
    let mut text = "A title\nperiods 1\nbegin filament\nmirror NIL\n".to_owned();
    for (coil, corner) in (0..count).flat_map(|coil| (0..=sides).map(move |corner| (coil, corner))) {
        let (phi, angle) =
            (TAU * f64::from(coil) / f64::from(count), TAU * f64::from(corner) / f64::from(sides));
        let (r, end) = (1.8 + 1.3 * angle.cos(), if corner == sides { "0 1 TF" } else { "1e6" });
        text += &format!("{:.15} {:.15} {:.15} {end}\n", r * phi.cos(), r * phi.sin(), 1.6 * angle.sin());
    }
    text + "4.0 0.0 0.5 1e5 2 PF\nend\n"
}

/// A closed outline in R and Z, turned about the Z axis in `sectors` steps.
pub fn revolved(outline: &[[f64; 2]], sectors: u32) -> Vec<[[f64; 3]; 3]> {
    let at = |[r, z]: [f64; 2], sector: u32| {
        let phi = TAU * f64::from(sector % sectors) / f64::from(sectors);
        [r * phi.cos(), r * phi.sin(), z]
    };
    let pair = |sector: u32, ends: &[[f64; 2]]| {
        let [a, b, c, d] =
            [at(ends[0], sector), at(ends[1], sector), at(ends[1], sector + 1), at(ends[0], sector + 1)];
        [[a, b, c], [a, c, d]]
    };
    (0..sectors).flat_map(|sector| outline.windows(2).flat_map(move |ends| pair(sector, ends))).collect()
}

pub fn binary_stl(triangles: &[[[f64; 3]; 3]], scale: f64) -> Vec<u8> {
    let mut bytes = [&b"solid, as some programs begin even a binary file"[..], &[b' '; 32]].concat();
    bytes.extend((triangles.len() as u32).to_le_bytes());
    for triangle in triangles {
        let values = [0.0; 3].iter().chain(triangle.as_flattened());
        bytes.extend(values.flat_map(|x| ((scale * x) as f32).to_le_bytes()).chain([0; 2]));
    }
    bytes
}

pub fn text_stl(triangles: &[[[f64; 3]; 3]]) -> String {
    let vertex = |[x, y, z]: [f64; 3]| format!("   vertex {x:e} {y:e} {z:e}\n");
    let facet = |corners: &[_; 3]| {
        format!(" facet normal 0 0 0\n  outer loop\n{}  endloop\n endfacet\n", corners.map(vertex).concat())
    };
    format!("solid wall\n{}endsolid wall\n", triangles.iter().map(facet).collect::<String>())
}

pub fn obj(triangles: &[[[f64; 3]; 3]]) -> String {
    let vertex = |[x, y, z]: [f64; 3]| format!("v {x} {y} {z}\n");
    let face = |(index, corners): (usize, &[_; 3])| {
        format!("{}f {}//1 -2/1/1 -1\n", corners.map(vertex).concat(), 3 * index + 1)
    };
    "# a wall\no wall\nvn 0 0 1\n".to_owned() + &triangles.iter().enumerate().map(face).collect::<String>()
}

/// The plasma of the next four files, at ψ_N: n_e and carbon in 1e19 m⁻³, T_e and T_i in keV, and krad/s along +φ.
pub fn plasma_at(psi_n: f64) -> [f64; 5] {
    [5.0 - 4.0 * psi_n, 0.1 - 0.08 * psi_n, 3.0 - 2.5 * psi_n, 4.0 - 3.5 * psi_n, 50.0 - 50.0 * psi_n]
}

fn rows(row: impl Fn(usize, f64, [f64; 5]) -> String) -> String {
    [0.0, 0.25, 1.0]
        .into_iter()
        .enumerate()
        .map(|(index, psi_n)| row(index + 1, psi_n, plasma_at(psi_n)) + "\n")
        .collect()
}

pub fn p_file() -> String {
    let block = |title: &str, value: fn([f64; 5]) -> f64| {
        format!("3 psinorm {title} d/dpsiN\n")
            + &rows(|_, psi_n, at| format!(" {psi_n:.6} {:.6} 0.0", value(at)))
    };
    block("ne(10^20/m^3)", |at| at[0] / 10.0)
        + &block("te(KeV)", |at| at[2])
        + &block("ni(10^20/m^3)", |at| (at[0] - 6.0 * at[1]) / 10.0)
        + &block("ti(KeV)", |at| at[3])
        + &block("omeg(kRad/s)", |at| at[4])
        + &block("er(kV/m)", |at| at[4] / 2.0)
        + &block("nz1(10^20/m^3)", |at| at[1] / 10.0)
        + "3 N Z A of ION SPECIES\n 6.0 6.0 12.0\n 1.0 1.0 2.0\n 1.0 1.0 2.0\n"
}

pub fn input_gacode() -> String {
    let block = |title: &str, values: fn(f64, [f64; 5]) -> String| {
        format!("# {title}\n") + &rows(|index, psi_n, at| format!("{index} {}", values(psi_n, at)))
    };
    "#  *original : today\n#\n# nexp\n3\n# nion\n2\n# type\n[therm] [therm]\n# mass\n2.0 12.0\n# z\n1.0 6.0\n"
        .to_owned()
        + &block("rho | -", |psi_n, _| psi_n.sqrt().to_string())
        + &block("polflux | Wb/radian", |psi_n, _| (-0.3 * psi_n).to_string())
        + &block("w0 | rad/s", |_, at| (-1e3 * at[4]).to_string())
        + &block("ne | 10^19/m^3", |_, at| at[0].to_string())
        + &block("ni | 10^19/m^3", |_, at| format!("{} {}", at[0] - 6.0 * at[1], at[1]))
        + &block("te | keV", |_, at| at[2].to_string())
        + &block("ti | keV", |_, at| format!("{0} {0}", at[3]))
}

pub fn input_profiles() -> String {
    "# IONS : Name Z Mass\n# D 1 2 [therm]\n# C 6 12 [therm]\nN_ION=2\nN_EXP=3\n#\n#rho(-) polflux(Wb/rad) omega0(1/s) ne(10^19/m^3)Te(keV)\n".to_owned()
        + &rows(|_, psi_n, at| format!("{} {} {} {} {}", psi_n.sqrt(), 0.3 * psi_n, -1e3 * at[4], at[0], at[2]))
        + "#\n#ni_1(10^19/m^3) ni_2(10^19/m^3) Ti_1(keV) Ti_2(keV) [null]\n"
        + &rows(|_, _, at| format!("{} {} {2} {2} 0", at[0] - 6.0 * at[1], at[1], at[3]))
}

pub fn profile_table() -> String {
    "psi_N,n_e [1e19 m^-3],n_D_m3,n_C_m3,T_e_keV,T_i_eV,rotation_krad_s\n".to_owned()
        + &rows(|_, psi_n, at| {
            format!(
                "{psi_n},{},{:e},{:e},{},{},{}",
                at[0],
                1e19 * (at[0] - 6.0 * at[1]),
                1e19 * at[1],
                at[2],
                1e3 * at[3],
                at[4]
            )
        })
}
