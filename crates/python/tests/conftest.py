import matplotlib
import pytest
from matplotlib.figure import Figure

matplotlib.use("agg")


@pytest.fixture
def ax():
    """Axes that are drawn after the test, which is when Matplotlib finds bad labels."""
    figure = Figure()
    yield figure.subplots()
    figure.draw_without_rendering()


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
