/* Runs of the shell model and of orbits from C, with their files and progress. */
#include "physics.h"

static deuteron_device device;
static char stem[64], path[80];

static const char* file_named(const char* ending) {
  snprintf(path, sizeof path, "%s%s", stem, ending);
  return path;
}

static int32_t stop_at_third(const char* line, void* lines) { return strstr(line, "step") && ++*(int*)lines >= 3; }

/* Two neutrons in f7/2 have the file's own elements as their levels. */
static void exact_levels(void) {
  FILE* file = fopen(file_named(".snt"), "w");
  CHECK(file != NULL);
  fputs("1 1 20 20\n1 0 3 7 -1\n2 0 3 7 1\n2 0\n1 1 0.0\n2 2 -8.0\n4 0\n"
        "2 2 2 2 0 -3.0\n2 2 2 2 2 -1.5\n2 2 2 2 4 -0.5\n2 2 2 2 6 0.25\n", file);
  CHECK(fclose(file) == 0);
  const deuteron_run run = {.device = device};
  deuteron_solution pair, single;
  OK(deuteron_shell_solve("Ca42", path, NULL, &run, &pair));
  OK(deuteron_shell_solve("Ca41", path, NULL, &run, &single));
  const char* warnings;
  OK(deuteron_shell_warnings(pair, &warnings));
  CHECK(*warnings);

  deuteron_columns levels, factors, lines;
  OK(deuteron_shell_levels(pair, &levels));
  const double exact[] = {-19, -17.5, -16.5, -15.75};
  CHECK(column(levels, "energy", 0).shape[0] == 4);
  for (int i = 0; i < 4; i++) {
    CHECK(fabs(NUMBERS(levels, "energy")[i] - exact[i]) < 1e-9 && INTEGERS(levels, "two_j")[i] == 4 * i);
    CHECK(fabs(NUMBERS(levels, "occupations")[2 * i + 1] - 2) < 1e-9);
  }
  deuteron_array array;
  FAILS(DEUTERON_BAD_INPUT, "`energy`", deuteron_columns_get(levels, "mass", 0, &array));
  FAILS(DEUTERON_BAD_INPUT, "holds float64", deuteron_columns_get(levels, "energy", DEUTERON_INT64, &array));
  FAILS(DEUTERON_BAD_INDEX, "no column 99", deuteron_columns_name(levels, 99, &warnings));

  OK(deuteron_shell_spectroscopic_factors(pair, single, &factors));
  CHECK(fabs(NUMBERS(factors, "c2s")[0] - 2) < 1e-9);
  OK(deuteron_shell_transitions(pair, 0, "E2, M1", 0, &lines));
  CHECK(strcmp(*(const char**)column(lines, "op", DEUTERON_STRING).data, "E2") == 0);
  FAILS(DEUTERON_BAD_INPUT, "Q7", deuteron_shell_transitions(pair, 0, "Q7", 0, &(deuteron_columns){0}));

  const deuteron_handle all[] = {pair, single, levels, factors, lines};
  for (int i = 0; i < 5; i++) OK(deuteron_release(all[i]));
  remove(path);
}

/* With V alone in 0s, the deuteron at N_max = 0 has E = 3ħω/4 + V and r = b √3/2. */
static void no_core(void) {
  FILE* file = fopen(file_named(".mfd"), "w");
  CHECK(file != NULL);
  fputs("2\n1 1 1 1 1 0 0.75 1.5 0 -10 0 0\n1 4 1 4 1 0 1.25 2.5 0 -1 0 0\n", file);
  CHECK(fclose(file) == 0);
  const deuteron_addition again = {path, 0.5};
  deuteron_shell_options options = {.states = 1, .nmax = &(int32_t){0}, .hbar_omega = &(double){16}, .add = &again, .add_count = 1};
  deuteron_solution solution;
  OK(deuteron_shell_solve("H2", path, &options, NULL, &solution));
  deuteron_columns levels, radii, weights;
  OK(deuteron_shell_levels(solution, &levels));
  OK(deuteron_shell_radii(solution, &radii));
  OK(deuteron_shell_excitation_weights(solution, &weights));
  CHECK(fabs(NUMBERS(levels, "energy")[0] + 3) < 1e-9 && fabs(NUMBERS(weights, "hw")[0] - 1) < 1e-9);
  CHECK(fabs(NUMBERS(radii, "r_matter")[0] - sqrt(0.75 * 41.471 / 16)) < 1e-4);
  const deuteron_handle all[] = {solution, levels, radii, weights};
  for (int i = 0; i < 4; i++) OK(deuteron_release(all[i]));
  options.nmax = &(int32_t){4};
  FAILS(DEUTERON_BAD_INPUT, "supports for H2 is 2", deuteron_shell_solve("H2", path, &options, NULL, &solution));
  remove(path);
}

static double lowest_energy(deuteron_solution solution) {
  deuteron_columns levels;
  OK(deuteron_shell_levels(solution, &levels));
  const double energy = NUMBERS(levels, "energy")[0];
  OK(deuteron_release(levels));
  OK(deuteron_release(solution));
  return energy;
}

static void a_stopped_solve_resumes(void) {
  deuteron_shell_options options = {.states = 1, .j = "2", .tolerance = 1e-6};
  int lines = 0;
  deuteron_run run = {.out = file_named(".npz"), .resume = "", .progress = stop_at_third, .progress_context = &lines};
  deuteron_solution solution;
  FAILS(DEUTERON_STOPPED, "checkpoint", deuteron_shell_solve("Mg24", NULL, &options, &run, &solution));
  CHECK(solution == 0);
  run.progress = NULL;
  OK(deuteron_shell_solve("Mg24", NULL, &options, &run, &solution));
  FAILS(DEUTERON_BAD_INPUT, "exists", deuteron_shell_save(solution, path, false));
  const double resumed = lowest_energy(solution);
  OK(deuteron_shell_load(path, 0, 0, &solution));
  CHECK(lowest_energy(solution) == resumed);
  OK(deuteron_shell_solve("Mg24", NULL, &options, NULL, &solution));
  CHECK(fabs(lowest_energy(solution) - resumed) < 1e-8);
  remove(path);

  options.max_iterations = 2;
  FAILS(DEUTERON_NOT_CONVERGED, "residuals", deuteron_shell_solve("Mg24", NULL, &options, NULL, &solution));
  CHECK(lowest_energy(solution) > resumed);
  options.j = "5/2";
  FAILS(DEUTERON_BAD_INPUT, "5/2", deuteron_shell_solve("Mg24", NULL, &options, NULL, &solution));
  FAILS(DEUTERON_BAD_INPUT, "absent.snt", deuteron_shell_solve("Mg24", "absent.snt", NULL, NULL, &solution));
}

/* Without collisions each marker keeps its energy. */
static void orbits(void) {
  const char* names[] = {"R_m", "Z_m", "phi_rad", "energy_eV", "pitch"};
  const double values[5][2] = {{1.8, 1.9}, {0, 0.1}, {0, 1}, {5e4, 6e4}, {0.7, -0.2}};
  deuteron_marker_column markers[5];
  for (int i = 0; i < 5; i++) markers[i] = (deuteron_marker_column){names[i], deuteron_host_array(values[i], DEUTERON_FLOAT64, 2)};
  const deuteron_orbit_case described = {.text = CASE(""), .markers = markers, .marker_column_count = 5};
  deuteron_outcome outcome;
  OK(deuteron_orbit_follow(&described, &(deuteron_run){.device = device}, &outcome));
  OK(deuteron_orbit_save(outcome, file_named(".h5"), true));
  OK(deuteron_release(outcome));
  OK(deuteron_orbit_load(path, &outcome));
  remove(path);

  deuteron_columns ends, summary, distribution;
  OK(deuteron_orbit_table(outcome, "end_states", &ends));
  OK(deuteron_orbit_table(outcome, "summary", &summary));
  OK(deuteron_orbit_table(outcome, "distribution", &distribution));
  FAILS(DEUTERON_BAD_INPUT, "`end_states`", deuteron_orbit_table(outcome, "ends", &(deuteron_columns){0}));
  CHECK(INTEGERS(summary, "markers")[0] == 2 && INTEGERS(summary, "ended_time")[0] == 2);
  for (int i = 0; i < 2; i++) CHECK(fabs(NUMBERS(ends, "energy_eV")[i] / values[3][i] - 1) < 1e-6 && NUMBERS(ends, "R_m")[i] != values[0][i]);
  const deuteron_array cells = column(distribution, "values", DEUTERON_FLOAT64);
  CHECK(cells.rank == 2 && cells.shape[0] == 4 && cells.shape[1] == 3);
  double time = 0;
  for (int i = 0; i < 12; i++) time += ((const double*)cells.data)[i];
  CHECK(fabs(time / 2e-5 - 1) < 1e-6);

  const deuteron_handle all[] = {outcome, ends, summary, distribution};
  for (int i = 0; i < 4; i++) OK(deuteron_release(all[i]));
}

int main(int argc, char** argv) {
  OK(deuteron_device_open(argc > 1 ? argv[1] : NULL, &device));
  snprintf(stem, sizeof stem, "physics_%s", argc > 1 ? argv[1] : "auto");
  exact_levels();
  no_core();
  a_stopped_solve_resumes();
  orbits();
  OK(deuteron_release(device));
  return finish();
}
