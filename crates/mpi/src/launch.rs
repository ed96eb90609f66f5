//! What a launcher's environment says of this process, before MPI has started.

/// The variables with a process's rank and the number of ranks. An `mpirun` comes before the `srun` that may
/// have started its daemons. A batch script has SLURM_PROCID too, but only a job step has its own count.
const VARIABLES: [[&str; 2]; 4] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"],
    ["PMI_RANK", "PMI_SIZE"],
    ["MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS"],
];
/// Those of launchers that leave the count to MPI.
const RANK_ONLY: [&str; 3] = ["PMIX_RANK", "PMI_RANK", "PALS_RANKID"];

#[derive(Debug, PartialEq)]
pub struct Launch {
    pub rank: usize,
    pub count: Option<usize>,
}

impl Launch {
    pub fn detect() -> Option<Self> {
        let number = |name: &str| std::env::var(name).ok()?.parse().ok();
        // Steps started from such a shell inherit its variables, but not its terminal.
        let is_typed = number("SLURM_PTY_PORT").is_some()
            && number("SLURM_TASK_PID") != Some(std::process::id() as usize)
            && std::fs::File::open("/dev/tty").is_ok();
        Self::of(number, is_typed)
    }

    /// What `is_typed` into the shell of `srun --pty` runs once, whatever the size of that step.
    fn of(number: impl Fn(&str) -> Option<usize>, is_typed: bool) -> Option<Self> {
        if number("DEUTERON_ALONE") == Some(1) {
            return None;
        }
        let counted =
            |[rank, count]: [&str; 2]| Some(Self { rank: number(rank)?, count: Some(number(count)?) });
        let [own @ .., slurm] = VARIABLES;
        if is_typed {
            // Slurm sets PMI_RANK too, but only MPICH's own launcher sets the other.
            let is_inherited =
                |names: &[&str; 2]| names[0] == "PMI_RANK" && number("MPI_LOCALNRANKS").is_none();
            return own.into_iter().filter(|names| !is_inherited(names)).find_map(counted);
        }
        let uncounted = || RANK_ONLY.into_iter().find_map(&number).map(|rank| Self { rank, count: None });
        own.into_iter().chain([slurm]).find_map(counted).or_else(uncounted)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_launcher_makes_ranks() {
        let batch = "SLURM_PROCID=0 SLURM_NTASKS=8";
        let step = "SLURM_PROCID=3 SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=4";
        let shell = "SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=4 typed";
        for (environment, expected) in [
            (batch.to_owned(), None),
            (step.to_owned(), Some((3, Some(4)))),
            (format!("{step} DEUTERON_ALONE=1"), None),
            (format!("{step} OMPI_COMM_WORLD_RANK=9 OMPI_COMM_WORLD_SIZE=16"), Some((9, Some(16)))),
            (format!("{shell} PMIX_RANK=0 PMI_RANK=0 PMI_SIZE=4"), None),
            (format!("{shell} PMI_RANK=1 PMI_SIZE=2 MPI_LOCALNRANKS=2"), Some((1, Some(2)))),
            ("PMIX_RANK=5".to_owned(), Some((5, None))),
        ] {
            let number = |name: &str| {
                environment
                    .split(' ')
                    .find_map(|pair| pair.strip_prefix(name)?.strip_prefix('=')?.parse().ok())
            };
            assert_eq!(
                Launch::of(number, environment.contains("typed")).map(|launch| (launch.rank, launch.count)),
                expected,
                "{environment}"
            );
        }
    }
}
