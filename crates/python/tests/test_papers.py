import re
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from deuteron import shell

DOCS = Path(__file__).parents[3] / "docs"


def solve(nucleus, states=2, **options):
    return shell.solve(nucleus, states=states, tolerance=1e-7, progress=False, **options)


def follow(page):
    blocks, names = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL), {}
    assert blocks
    for block in blocks:
        exec(compile(block, page, "exec"), names)
    return names


def test_the_sequence_of_nmax_falls():
    levels = follow("no-core.md")["helium"].levels
    assert (np.diff(levels["energy"][levels["state"] == 0]) < 0).all()


def test_the_fit_reaches_its_levels():
    names = follow("fitting.md")
    assert np.abs(names["errors"]).max() < 0.02


def test_the_operator_of_the_guide_is_the_spin():
    names = follow("operators.md")
    assert_allclose(names["spins"]["total"], names["spins"]["two_j"] / 2, atol=1e-6)


def test_two_body_tables():
    neon, oxygen = solve("Ne20"), solve("O18")
    rho = shell.two_body_densities(neon.select([0]), rank=0)
    own = (rho["orbit_a"] == rho["orbit_c"]) & (rho["orbit_b"] == rho["orbit_d"])
    assert (np.sqrt(2 * rho["j_ab"] + 1) * rho["density"])[own].sum() == pytest.approx(6)
    assert set(shell.two_body_densities(oxygen)["rank"]) == {0, 1, 2, 3, 4}
    assert shell.two_nucleon_amplitudes(neon, oxygen)["orbit_b"].max() == 3
    assert_allclose(shell.expect(neon, neon.interaction)["total"], neon.energies)
    assert_allclose(shell.gradients(neon) @ neon.interaction.parameters()["value"], neon.energies)

    operator = shell.TensorOperator(neon.interaction)
    assert shell.strength(neon, op=operator).summary["total"] == pytest.approx(neon.energies[0] ** 2)
    assert shell.transitions(neon, op=operator)["amplitude"][0] == pytest.approx(neon.energies[0])
    with pytest.raises(ValueError, match="one-body row 1: the element has the wrong rank"):
        shell.TensorOperator.from_reduced(
            neon.interaction, 5, np.array([["p:d5/2"] * 2 + [1], ["p:s1/2"] * 2 + [1]], object)
        )
    with pytest.raises(ValueError, match="J, J′"):
        shell.TensorOperator.from_reduced(neon.interaction, 0, two_body=np.ones((1, 6)))


def test_decays(ax):
    oxygen, fluorine, neon = solve("O20", 1), solve("F20", 20), solve("Ne20")
    Path("ne20.csv").write_text("j,energy\n0+,0\n2+,1.634\n")
    levels, branches = shell.decays(neon, measured="ne20.csv")
    assert levels["measured"].all() and np.isnan(levels["mean_life_s"][0])
    assert (branches["multipoles"].tolist(), branches["transition_energy"].tolist()) == (["E2"], [1.634])
    shell.plot_levels(neon, measured="ne20.csv", ax=ax)
    assert ax.get_xticklabels()[1].get_text() == "Measured"

    slow, fast = (shell.beta_decay(oxygen, fluorine, q=3.8, quenching=q) for q in (0.5, 1))
    assert slow.half_life_s == pytest.approx(4 * fast.half_life_s)
    assert shell.neutrinoless_double_beta(oxygen, neon)["correlation"][3] == "cd-bonn"
    found = shell.two_neutrino_double_beta(oxygen, neon, denominator=3)
    assert found.poles["running_sum"][-1] == pytest.approx(found.matrix_element)
    assert found.poles["denominator"][0] == pytest.approx(3)


def test_structure_and_chains(ax):
    neon = solve("Ne20")
    found = shell.composition(neon, leading=2)
    assert found.lower_orbits == ["p:0d5/2", "n:0d5/2"]
    assert found.partitions["weight"][0] == pytest.approx(found.weights["particle_hole"][0])
    doubled = solve("Ne20", add=[("msdi", 0.5), (neon.interaction, 0.5)])
    assert_allclose(doubled.energies, 2 * neon.energies)
    assert_allclose(shell.overlaps(neon, doubled)["probability"], 1)

    force = neon.interaction
    assert len(force.monopoles("Ne20")["monopole"]) == 21
    empty = force.effective_energies("Ne20", np.zeros(6))
    assert_allclose(empty["effective_energy"], empty["bare_energy"])
    chain = shell.chain("Ne18..20", force, even=True)
    assert chain["e_2plus"][1] == pytest.approx(neon.excitations[1], abs=1e-5)
    assert len(chain.plot("s_2n", ax).lines[0].get_xdata()) == 1
