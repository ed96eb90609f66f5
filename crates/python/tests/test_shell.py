import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy.sparse.linalg import eigsh

import deuteron
from deuteron import shell


def command(line):
    words = [sys.executable, "-m", "deuteron", *line.split(), "--json"]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_it_gives_the_commands_numbers_and_files():
    run = command("shell solve Na22 --states 4 --j 1 --occupy d5/2=2:6 --tolerance 1e-7 --out theirs")
    states = json.loads(run.stdout)["states"]
    solution = shell.solve("22Na", states=4, j=1, occupy={"d5/2": (2, 6)}, tolerance=1e-7)
    for name in ("energy", "two_j", "parity", "two_t", "q", "mu"):
        assert_allclose(solution.levels[name], [state[name] for state in states], atol=1e-6)
    occupations = pandas.DataFrame(solution.occupations)
    assert_allclose(occupations, [state["occ_p"] + state["occ_n"] for state in states], atol=1e-6)
    assert_allclose(shell.load("theirs").energies, solution.energies)

    solution.save("ours")
    rows = pandas.DataFrame(json.loads(command("shell transitions ours --op M1").stdout)["transitions"])
    table = pandas.DataFrame(shell.transitions(solution, op="M1"))
    assert len(table) == 12
    assert list(table.pop("op")) == list(rows.pop("op"))
    assert_allclose(table, rows[table.columns].astype(float), rtol=1e-9)
    with pytest.raises(ValueError, match="exists"):
        solution.save("ours")


def test_lifetimes_exports_and_strength_files_are_the_commands():
    shell.solve("Ne21", states=4).save("neon")
    neon = shell.load("neon")
    theirs = json.loads(command("shell transitions neon --op E2,M1").stdout)["lifetimes"]
    lives = shell.lifetimes(neon, op=["E2", "M1"])
    assert list(lives["state"]) == [row["state"] for row in theirs] == [1, 2, 3]
    assert_allclose(lives["mean_life_s"], [row["mean_life_s"] for row in theirs], rtol=1e-9)

    for name in ("txt", "csv"):
        assert command(f"shell export neon --out theirs.{name}").returncode == 0
        shell.export(neon, f"ours.{name}")
    assert Path("ours.txt").read_text() == Path("theirs.txt").read_text()
    ours, theirs = (pandas.read_csv(f"{name}.csv").drop(columns="result") for name in ("ours", "theirs"))
    pandas.testing.assert_frame_equal(ours, theirs)
    with pytest.raises(ValueError, match="exists"):
        shell.export(neon, "ours.csv")

    poles = shell.strength(neon, op="M1", final=neon, steps=10)
    total = json.loads(command("shell strength neon neon --op M1 --steps 10").stdout)["total"]
    assert_allclose([poles.summary["total"], poles["b"].sum()], total, rtol=1e-9)
    poles.save("m1.json")
    assert command("shell plot m1.json --out m1.svg").returncode == 0


def test_an_int_file_takes_the_commands_options():
    Path("s.sps").write_text("iso\n1\n1 0 0.5 1\n")
    Path("toy.int").write_text("2 -1.0\n1 1 1 1 0 1 -1.0\n1 1 1 1 1 0 -3.0\n")
    solution = shell.solve("Li6", "toy.int", space="s.sps", core=(2, 2), mass_scaling=(2, 1), states=2)
    assert_allclose(solution.energies, [-11, -5])
    with pytest.raises(TypeError, match="already read"):
        shell.count("Li6", solution.interaction, space="s.sps")


def test_counts_pass_64_bits_and_take_every_spelling():
    assert shell.count("Ni56") == 1_087_455_228
    spellings = [{"m": "5/2"}, {"m": 2.5}, {"m": np.float64(-2.5), "parity": 1, "hw": 0}]
    assert len({shell.count("Ne21", **options) for options in spellings}) == 1
    assert shell.count("Mg24", occupy={"d5/2": 8}) == shell.count("Mg24", occupy={(1, 4): (8, 12)}) == 29


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_scipy_diagonalises_the_hamiltonian(device):
    h, solution = shell.hamiltonian("F20", device=device), shell.solve("F20", states=3, tolerance=1e-8)
    ground = h.coefficients(solution)
    assert_allclose(h @ ground, solution.energies[0] * ground, atol=1e-7)
    both = np.asfortranarray(np.stack([ground, 1j * ground], axis=1))
    assert_allclose(h.T @ both, solution.energies[0] * both, atol=1e-7)
    if device == "cpu":
        assert_allclose(eigsh(h, 3, which="SA")[0], solution.energies)


@pytest.mark.parametrize("device", ["cpu", "emulated"])
def test_a_model_follows_its_interaction(device):
    model = shell.Model("F19", states=2, tolerance=1e-6, device=device, moments=False)
    before = model.solve()
    for orbit in model.interaction.orbits:
        model.interaction.set_one_body(orbit, orbit, model.interaction.one_body(orbit, orbit) + 10)
    assert_allclose(model.solve().energies, before.energies + 30)
    assert np.isnan(before.levels["mu"]).all()

    changed = pickle.loads(pickle.dumps(model.interaction))
    changed.set_elements(1.5 * changed.elements()["value"])
    assert changed.two_body(1, 4, 1, 4, 5) == pytest.approx(1.5 * model.interaction.two_body(1, 4, 1, 4, 5))
    assert_allclose(model.solve(changed).energies, shell.solve("F19", changed, states=2).energies, atol=1e-6)
    with pytest.raises(ValueError, match="another model space"):
        model.solve(shell.Interaction(nucleus="Ca44"))


def test_sum_rules():
    oxygen = shell.solve("O19", states=1, tolerance=1e-7)
    assert shell.strength(oxygen, op="GT", daughter="F19")["b"].sum() == pytest.approx(9)
    lighter = shell.solve("O18", states=shell.count("O18"))
    assert shell.spectroscopic_factors(oxygen, lighter)["c2s"].sum() == pytest.approx(3)
    numbers = shell.densities(lighter.select([0]), rank=0)
    sizes = np.array([int(name.split("/")[0][-1]) + 1 for name in lighter.interaction.orbits])
    assert numbers["density"] @ np.sqrt(sizes[numbers["orbit"] - 1]) == pytest.approx(2)


def test_results_display_and_plot(ax):
    force = shell.Interaction("qq", "Ne20")
    Path("<b>.snt").write_text(force.to_snt())
    solution = shell.solve("Ne20", "<b>.snt", states=3)
    assert solution.labels == ["0+", "2+", "4+"]
    assert_allclose(solution.excitations / solution.excitations[1], np.array([0, 6, 20]) / 6, atol=1e-6)
    assert "640" in repr(solution) and "&lt;b&gt;.snt" in solution._repr_html_()
    solution.plot(ax)
    assert_allclose([line.get_ydata()[0] for line in ax.lines[::2]], solution.excitations)
    assert len(shell.strength(solution, op="E2", steps=5).plot(ax).collections) == 1


def test_labels_do_not_collide(ax):
    shell.plot_levels(shell.solve("Ne21", states=14), shell.solve("O18", states=14), ax=ax)
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) == 28 and not any(a.overlaps(b) for a, b in zip(boxes, boxes[1:]))


@pytest.mark.parametrize(
    ("options", "flags", "kind"),
    [
        ({"j": 0.5}, "--j 1/2", ValueError),
        ({"parity": "-"}, "--parity -", ValueError),
        ({"occupy": {"f7/2": 1}}, "--occupy f7/2=1", ValueError),
        ({"interaction": "absent"}, "-i absent", ValueError),
        ({"memory": "1kB"}, "--memory 1kB", MemoryError),
        ({"resume": "absent"}, "--resume absent", FileNotFoundError),
        ({"device": "cuda:99"}, "--device cuda:99", RuntimeError),
    ],
)
def test_errors_have_the_commands_messages(options, flags, kind):
    with pytest.raises(kind) as caught:
        shell.solve("Ne20", **options)
    run = command(f"shell solve Ne20 {flags}")
    assert (run.returncode, run.stderr.splitlines()[-1]) == (2, f"error: {caught.value}")


def test_doubtful_results_warn():
    with pytest.raises(TypeError, match="'state'"):
        shell.solve("Ne20", state=1)
    with pytest.warns(deuteron.ConvergenceWarning):
        assert not shell.solve("Ne20", max_iterations=1).converged
    with pytest.warns(UserWarning, match="only 14"):
        assert len(shell.solve("O18", states=99).energies) == 14


@pytest.mark.skipif("DEUTERON_REFERENCE_DATA" not in os.environ, reason="needs DEUTERON_REFERENCE_DATA")
def test_published_levels():
    folder = Path(os.environ["DEUTERON_REFERENCE_DATA"]) / "shell"
    cases = json.loads((folder / "reference.json").read_text())["cases"]
    case = next(case for case in cases if case["dimension"] == 640 and not case["j_projected"])
    solution = shell.solve(case["nucleus"], folder / case["interaction"], states=len(case["states"]))
    assert_allclose(solution.energies, [state["energy"] for state in case["states"]], atol=2e-5)


def test_selecting_and_pickling():
    solution = pickle.loads(pickle.dumps(shell.solve("Ne20", states=4, memory=1e9)))
    assert solution.select(solution.levels["two_j"] == 4).labels == ["2+", "2+"]
    assert solution.select([-2, 0]).labels == ["4+", "0+"]
    with pytest.raises(ValueError, match="quenching"):
        shell.transitions(solution, op="M1", quenching=74)


def test_the_files_parameters_and_spurious_states(ax):
    orbits = "2 2 2 2\n1 0 1 3 -1\n2 0 2 5 -1\n3 0 1 3 1\n4 0 2 5 1\n"
    Path("two.snt").write_text(f"!namelist eff_charge = 1.2, 0.7\n{orbits}2 0\n2 2 6\n4 4 6\n0 0\n")
    with pytest.warns(UserWarning, match="only 3"), pytest.warns(UserWarning, match="left out . spurious"):
        levels = shell.solve("He6", "two.snt", hw=(0, 1), gs=(5, -3), states=5)
    assert (levels.parameters["charges"], levels.parameters["beta_cm"]) == ((1.2, 0.7), 10)
    assert [levels.origins[name] for name in ("charges", "gs", "gl")] == ["file", "option", "default"]

    every = shell.solve("He6", "two.snt", hw=(0, 1), states=6, keep_spurious=True)
    assert_allclose(every.excitations[~every.levels["spurious"]], levels.excitations, atol=1e-9)
    assert len(every.plot(ax).texts) == len(levels.energies)
    usual, doubled = (shell.transitions(levels, op="E2", hbar_omega=hw)["b"][0] for hw in (20, 10))
    assert doubled == pytest.approx(4 * usual)

    levels.save("he")
    with pytest.warns(UserWarning, match="to spurious states"):
        shell.strength(levels, op="E1", hw=1)
    assert shell.solve("He6", resume="he").parameters == levels.parameters


def test_whole_spectra_combine_and_give_the_commands_statistics():
    parts = [shell.solve("Ne21", levels=levels, tolerance=1e-7) for levels in ("1/2+:9", "3/2..5/2+:9")]
    whole = shell.solve("Ne21", levels="1/2..5/2+:9", tolerance=1e-7)
    combined = shell.combine(parts)
    assert_allclose(combined.energies, whole.energies)
    with pytest.raises((ValueError, OSError), match="combined"):
        combined.save("combined")

    whole.save("whole")
    theirs = json.loads(command("shell statistics whole --op E2 --bin 1 --ex 2:8").stdout)
    ours = shell.statistics(combined, op="E2", bin=1, ex=(2, 8))
    assert ours.complete_to == pytest.approx(theirs["complete_to"])
    assert_allclose(ours["gamma_strength"][:8], np.array(theirs["gamma_strength"], float), rtol=1e-4)
    assert list(ours["level_density"]) == theirs["level_density"]
    for quantity in ("gamma_strength", "level_density", "porter_thomas"):
        assert ours.plot(quantity).get_yscale() == "log"

    assert command("shell transitions whole --op E2,M1 --out lines.npy").returncode == 0
    stored, loaded = np.load("lines.npy"), shell.load("whole")
    for name, column in shell.transitions(loaded, op=["E2", "M1"]).items():
        np.testing.assert_array_equal(stored[name], column)
    shell.export(parts, "logs", format="logs", densities=False)
    assert len(os.listdir("logs")) == 9


def test_nothing_derived_from_a_stored_result_replaces_it():
    shell.solve("Ne20", states=2).save("ne20")
    loaded = shell.load("ne20").select([0, 1])
    with pytest.raises(ValueError, match="an input"):
        shell.export(loaded, "ne20", force=True)
    with pytest.raises(ValueError, match="an input"):
        shell.strength(loaded, op="E2", steps=3).save("ne20", force=True)
