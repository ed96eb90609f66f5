import gzip
import multiprocessing
import pickle
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from deuteron import shell

# V alone in 0s, and one more element that takes the pair cut to 2.
MFD = "2\n1 1 1 1 1 0 0.75 1.5 0 -10 0 0\n1 4 1 4 1 0 1.25 2.5 0 -1 0 0\n"


def test_a_file_gets_the_kinetic_energy_once(tmp_path: Path) -> None:
    path = tmp_path / "v.mfd.gz"
    path.write_bytes(gzip.compress(MFD.encode()))
    summed = shell.Interaction(path, hbar_omega=16)
    summed.add(shell.Interaction(path, kinetic=False), 0.5)
    assert pickle.loads(pickle.dumps(summed)).pair_cut == 2
    for solution in (
        shell.solve("H2", path, hbar_omega=16, add=[(path, 0.5)], nmax=0, states=1, progress=False),
        shell.solve("H2", summed, nmax=0, states=1, progress=False),
    ):
        assert_allclose(solution.levels["energy"], [0.75 * 16 - 15])
        assert_allclose(shell.radii(solution, progress=False)["r_proton"], (0.75 * 41.471 / 16) ** 0.5, 1e-5)
    with pytest.raises(ValueError, match="supports for H2 is 2"):
        shell.count("H2", summed, nmax=4)


def lowest_energy(force: shell.Interaction) -> float:
    return float(shell.solve("He4", force, nmax=2, states=1, progress=False).energies[0])


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_worker_reads_and_solves_on_threads_of_its_own() -> None:
    force = pickle.loads(pickle.dumps(shell.Interaction.minnesota(20, 4)))
    expected = lowest_energy(force)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(lowest_energy, [force]).get(120) == pytest.approx(expected)


def test_a_sequence_has_the_levels_of_separate_runs(ax) -> None:
    force = shell.Interaction.minnesota(20, 4)
    found = shell.convergence("He4", force, range(0, 6, 2), states=1, progress=False)
    alone = [shell.solve("He4", force, nmax=nmax, states=1, progress=False) for nmax in (0, 2, 4)]
    assert list(found.levels["nmax"]) == [0, 2, 4]
    assert_allclose(found.levels["energy"], [run.levels["energy"][0] for run in alone], atol=1e-6)
    assert found.solution.levels["energy"][0] == found.levels["energy"][-1]
    assert_allclose(found.plot(ax=ax).lines[0].get_ydata(), found.levels["energy"])
    with pytest.raises(ValueError, match="all even or all odd"):
        shell.convergence("He4", force, [2, 3])
