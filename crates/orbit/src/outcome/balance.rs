//! Where the markers' energy went, with standard errors.
//!
//! The kernel samples the mean heating, which has little noise and tells the shells and the species apart. The
//! markers' own energies give the total exactly. The difference, which is noise, is spread over the shells in
//! proportion to their sizes, so the balance closes.

/// Markers fall into this many groups by their ids. The scatter between the groups gives the errors.
pub const GROUPS: usize = 1 << GROUP_BITS;
pub const GROUP_BITS: i32 = 5;
/// 2⁶⁴ over the golden ratio, which spreads any run of ids evenly.
pub const GROUP_HASH: u64 = 0x9E37_79B9_7F4A_7C15;

pub fn group_of(id: u64) -> usize {
    (id.wrapping_mul(GROUP_HASH) >> (64 - GROUP_BITS)) as usize
}

/// The weighted energies of one group, in joules.
#[derive(Clone, Copy)]
pub struct Budget {
    pub born: f64,
    /// The sampled heating of the electrons and of the ions.
    pub sampled: [f64; 2],
    /// What markers had when they joined the thermal ions.
    pub thermalised: f64,
    pub wall: f64,
    pub left: f64,
    /// What markers lost by climbing the electric potential.
    pub potential: f64,
}

impl Budget {
    /// What the sampled heating lacks.
    pub fn residual(&self) -> f64 {
        self.born
            - self.thermalised
            - self.wall
            - self.left
            - self.sampled[0]
            - self.sampled[1]
            - self.potential
    }
}

/// How the residual is spread over the profiles of the electrons and the ions: in proportion to their heating.
pub fn shares(profiles: &[Vec<f64>; 2]) -> [Vec<f64>; 2] {
    let size: f64 = profiles.iter().flatten().map(|sum| sum.abs()).sum();
    let mut shares = profiles
        .each_ref()
        .map(|profile| Vec::from_iter(profile.iter().map(|sum| sum.abs() / size.max(f64::MIN_POSITIVE))));
    if size == 0.0
        && let Some(outside) = shares[1].last_mut()
    {
        // No sample was taken, so no shell has a claim.
        *outside = 1.0;
    }
    shares
}

/// From each group's value and its share of the energy born: the sum, and its standard error by the scatter about
/// those shares. That is NaN with fewer than two groups.
pub fn with_error(groups: &[[f64; 2]]) -> [f64; 2] {
    let total: f64 = groups.iter().map(|[value, _]| value).sum();
    let count = groups.iter().filter(|[_, share]| *share > 0.0).count() as f64;
    let squares: f64 = groups.iter().map(|[value, share]| (value - total * share).powi(2)).sum();
    [total, if count > 1.0 { (squares * count / (count - 1.0)).sqrt() } else { f64::NAN }]
}

/// The standard errors of what went to the electrons, the ions and the wall, and of what is left. They take two groups.
pub fn errors(groups: &[Budget], electrons_part: f64) -> Option<[f64; 4]> {
    let groups: Vec<&Budget> = groups.iter().filter(|group| group.born > 0.0).collect();
    let born: f64 = groups.iter().map(|group| group.born).sum();
    let parts = |group: &Budget| {
        let ([electrons, ions], residual) = (group.sampled, group.residual());
        let ions = ions + (1.0 - electrons_part) * residual + group.thermalised;
        [electrons + electrons_part * residual, ions, group.wall, group.left]
    };
    let error = |index: usize| {
        with_error(&Vec::from_iter(groups.iter().map(|group| [parts(group)[index], group.born / born])))[1]
    };
    (groups.len() > 1).then(|| [0, 1, 2, 3].map(error))
}
