/* Two of three ranks share a solve, an orbit run and a tally, through a communicator of their own. */
#include <deuteron_mpi.h>

#include "physics.h"

static void results(deuteron_ranks ranks, deuteron_device device, double* energy, double* cell) {
  const deuteron_run run = {.ranks = ranks, .device = device};
  deuteron_handle made[4];
  OK(deuteron_shell_solve("Ne22", NULL, &(deuteron_shell_options){.states = 2, .tolerance = 1e-6}, &run, &made[0]));
  OK(deuteron_shell_levels(made[0], &made[1]));
  *energy = NUMBERS(made[1], "energy")[1];
  OK(deuteron_orbit_follow(&(deuteron_orbit_case){.text = CASE("uniform = {count = 20, energy_eV = 2e4}\n")}, &run, &made[2]));
  OK(deuteron_orbit_table(made[2], "summary", &made[3]));
  CHECK(INTEGERS(made[3], "markers")[0] == 20);
  *cell = NUMBERS(made[3], "time_in_distribution_s")[0];
  for (int i = 0; i < 4; i++) OK(deuteron_release(made[i]));
}

int main(int argc, char** argv) {
  deuteron_ranks ranks;
  FAILS(DEUTERON_BAD_INPUT, "MPI must be running", deuteron_ranks_from_mpi(MPI_COMM_WORLD, &ranks));
  int rank, provided;
  MPI_Comm part;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0 ? MPI_UNDEFINED : 0, rank, &part);
  if (rank == 0) {
    FAILS(DEUTERON_BAD_INPUT, "not null", deuteron_ranks_from_mpi(part, &ranks));
  } else {
    deuteron_device device;
    OK(deuteron_ranks_from_mpi(part, &ranks));
    MPI_Comm_free(&part);
    OK(deuteron_ranks_device(ranks, &device));

    double energies[2], cells[2];
    results(ranks, device, &energies[0], &cells[0]);
    results(0, device, &energies[1], &cells[1]);
    CHECK(fabs(energies[0] - energies[1]) < 1e-9);
    CHECK(rank != 1 || (cells[0] > 0 && cells[0] == cells[1]));

    deuteron_tally tally;
    double own = rank, sums[3];
    const deuteron_array place = deuteron_host_array(&own, DEUTERON_FLOAT64, 1), all = deuteron_host_array(sums, DEUTERON_FLOAT64, 3);
    OK(deuteron_tally_create(device, &(deuteron_axis){.bins = 3, .high = 3}, 1, &(deuteron_sums){.bound = 9}, &tally));
    OK(deuteron_tally_fill(tally, &place, 1, &place));
    OK(deuteron_tally_merge_ranks(tally, ranks));
    OK(deuteron_tally_values(tally, &all));
    CHECK(sums[0] == 0 && sums[1] == 1 && sums[2] == 2);
    OK(deuteron_release(tally));
    OK(deuteron_release(device));
    OK(deuteron_release(ranks));
  }
  MPI_Finalize();
  return finish();
}
