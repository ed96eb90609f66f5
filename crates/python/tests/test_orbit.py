import json
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from deuteron import orbit

CASE = """
model = "guiding-centre"
step_s = 2e-8
tokamak = { major_radius_m = 1.7, minor_radius_m = 0.5, elongation = 1.5, field_T = 2, q_axis = 1.5 }
markers = { file = "markers.csv", mass_amu = 2.0135532, charge_e = 1 }
end = { time_s = 1e-4 }
traces = { ids = [0, 2] }
distribution.axes = [
  { name = "R_m", min = 1, max = 2.4, bins = 14 },
  { name = "energy_eV", min = 0, max = 1e5, bins = 2 },
  { name = "pitch", min = -1, max = 1, bins = 8 },
]
"""
MARKERS = {"id": [0, 1, 2], "R_m": [1.8, 1.9, 2.0], "Z_m": 0, "energy_eV": 3e4, "pitch": [0.9, -0.7, 0.3]}


@pytest.fixture
def path():
    Path("case").mkdir()
    pandas.DataFrame(MARKERS).to_csv("case/markers.csv", index=False)
    Path("case/case.toml").write_text(CASE)
    return Path("case/case.toml")


def test_files_keywords_and_the_command_agree(path):
    result, keys = orbit.run(path, progress=False), orbit.read_case(path)
    strided = {name: np.repeat(values, 2)[::2] for name, values in MARKERS.items()}
    keys["markers"] |= strided | {"file": None}
    again = orbit.run(**keys, progress=False)
    assert again.summary == result.summary
    assert_array_equal(again.distribution.values, result.distribution.values)

    words = [
        sys.executable,
        "-m",
        "deuteron",
        "orbit",
        "run",
        path,
        "--each-marker",
        "--json",
        "--out",
        "theirs",
    ]
    theirs = pandas.DataFrame(json.loads(subprocess.check_output(words))["each_marker"])
    ours = pandas.DataFrame(result.end_states)
    assert_array_equal(ours[["id", "end", "R_m", "Z_max_m"]], theirs[["id", "end", "R_m", "Z_max_m"]])
    assert_allclose(result.start_states["pitch"], MARKERS["pitch"])
    assert_allclose(ours["energy_eV"], 3e4, rtol=1e-6)
    table = pandas.DataFrame(MARKERS).assign(mass_amu=2.0135532, charge_e=1)
    assert pickle.loads(pickle.dumps(orbit.run(path, markers=table))).summary == result.summary
    result.save("ours")
    assert orbit.load("ours").summary == orbit.load("theirs").summary == result.summary


def test_the_distribution_has_names_units_and_pictures(path, ax):
    result = orbit.run(path, progress=False)
    array = result.distribution.to_xarray()
    assert (array.dims, array["R_m"].attrs["units"]) == (("R_m", "energy_eV", "pitch"), "m")
    assert float(array.sel(energy_eV=25e3).sum()) == pytest.approx(3e-4)
    assert_allclose(result.distribution.project("pitch", "R_m").values, array.sum("energy_eV").T)
    assert len(result.plot(ax).lines) == 3
    assert result.distribution.plot("R_m", "pitch", ax=ax).get_ylabel() == "pitch"
    assert result.heating is None and result.wall_loads["weight"].sum() == 0
    assert "ended_time" in result._repr_html_()


def test_errors_name_their_cause(path):
    bare = {"mass_amu": 2, "charge_e": 1}
    for keys, kind, cause in [
        ({"stepp_s": 1}, ValueError, "stepp_s"),
        ({"end": {"time_s": "1e-4"}}, ValueError, "end.time_s"),
        ({"batch": -1}, ValueError, "a batch has from 1"),
        ({"markers": bare | MARKERS | {"pitch": 1.5}}, ValueError, "pitch"),
        ({"markers": bare | MARKERS | {"pich": 1}}, ValueError, "pich"),
        ({"tokamak": None, "equilibrium": Path("absent")}, FileNotFoundError, "absent"),
    ]:
        with pytest.raises(kind, match=cause):
            orbit.run(path, **keys)
