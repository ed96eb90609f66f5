import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import deuteron
from deuteron import _native
from deuteron.runtime import Device
from deuteron.tally import Axis, Report, Tally, histogramdd, standard_errors

rng = np.random.default_rng(5)
# Tenths fall on edges, where only the same rounding as NumPy's gives the same bins.
sample = rng.integers(-12, 13, (50_000, 3)) / 10
weights = rng.normal(size=len(sample))


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (sample, {}),
        (sample.astype("f4"), {"bins": 24}),
        (pandas.Series(sample[:, 0])[1:], {}),
        (sample, {"bins": 20, "range": [(-1, 1), None, (0.3, 0.3)]}),
        (np.asfortranarray(sample), {"bins": [7, [-1, -0.1, 0.3, 1], 1], "density": True}),
        (list(sample.T[::2]), {"bins": (5, 6), "weights": weights}),
        (sample[::-1, 0], {"weights": np.arange(len(sample))}),
        ((sample * 10).astype(">i2"), {"bins": 24}),
        ([1, 2, 2, 4], {"bins": [[1, 2, np.inf]]}),
        (np.empty((0, 2)), {}),
        (np.array([[np.nan], [np.inf], [1]]), {"range": [(0, 1)]}),
    ],
)
def test_histogramdd_agrees_with_numpy(points, options):
    (values, edges), (expected, expected_edges) = (
        f(points, **options) for f in (histogramdd, np.histogramdd)
    )
    assert_allclose(values, expected, rtol=1e-12, atol=1e-10)
    for ours, theirs in zip(edges, expected_edges, strict=True):
        assert_array_equal(ours, theirs)


def test_small_weights_keep_their_bins():
    assert histogramdd([0.0, 1.0], 2, weights=[1, 1e-19])[0].tolist() == [1, 1e-19]
    assert histogramdd([0.0, 1.0, 7.0], 2, [(0, 1)], weights=[1, 2, 1e20])[0].tolist() == [1, 2]


@pytest.mark.parametrize("temperatures", [1, 40, 700])
def test_every_bin_of_a_spectrum_agrees_with_an_exact_sum(temperatures):
    energy = rng.uniform(0, 50, 100_000)
    signed = np.exp(-energy / 50 * temperatures) * rng.normal(size=len(energy))
    values, _ = histogramdd(energy, 50, [(0, 50)], weights=signed)
    for number, value in enumerate(values):
        own = signed[energy.astype(int) == number]
        assert abs(value - math.fsum(own)) <= 1e-15 * abs(own).sum()

    device = Device("emulated")
    arrays = [device.array(energy[::-1]), device.array(signed[::-1])]
    assert_array_equal(_native.histogram([Axis.uniform(50, 0, 50)], arrays, device._native), values)


@pytest.mark.parametrize("device", [None, "emulated"])
def test_a_tally_that_has_lost_scores_gives_no_values(device):
    axes = [Axis.uniform(2, 0, 1)]
    for bound, score, kind, reason in [
        (1e20, 1, ValueError, "bound of 1e20"),
        (1, 1.5, OverflowError, "larger bound"),
        (1, np.nan, ValueError, "NaN"),
    ]:
        lossy = Tally(axes, bound=bound, device=device).fill([0, 0], weights=[score, score])
        for derived in lossy, lossy + lossy.project(0) + Tally(axes, bound=bound), copy.copy(lossy):
            with pytest.raises(kind, match=reason):
                _ = derived.values
        with pytest.raises(kind, match=reason):
            standard_errors([lossy, Tally(axes, bound=bound)])
    harmless = Tally(axes, bound=10, device=device).fill([0, 0], weights=[1, 1e-30])
    assert (harmless.values.tolist(), harmless.report().coarse_entries) == ([1, 0], 1)


def test_adding_in_place_keeps_the_tally_that_a_kernel_holds():
    device, axes = Device("emulated"), [Axis.uniform(2, 0, 2)]
    hits = Tally(axes, quantum=1, device=device)
    source = '#include "tally/hits.h"\n__global__ void hit() { hits.add(1, 0.5); }'
    hit = device.compile(source, "hit", {"hits": hits})
    hit(1, 3)
    hits += Tally(axes).fill([1.5])
    hit(1, 4)
    hits += hits
    assert hits.values.tolist() == [14, 2]
    total = alias = Tally(axes, quantum=1)
    total += hits
    total += total
    assert alias.values.tolist() == [28, 4]


def test_order_threads_and_device_change_no_bit():
    order = rng.permutation(len(sample))
    deuteron.set_threads(1)
    expected = histogramdd(sample, 3, weights=weights)[0]
    deuteron.set_threads(3)
    assert_array_equal(histogramdd(sample[order], 3, weights=weights[order])[0], expected)

    axes = [Axis.periodic(5, 0, 1), Axis.logarithmic(4, 0.1, 1)]
    host, device = (Tally(axes, bound=1e6, device=name) for name in (None, "emulated"))
    host.fill(*sample.T[:2], weights=weights)
    assert_array_equal(device.fill(*sample[order].T[:2], weights=weights[order]).values, host.values)
    assert device.report() == host.report()
    assert_array_equal((host + device).project(1).values, 2 * host.project(1).values)


def test_batches_give_standard_errors():
    batches = [Tally([Axis.uniform(2, -2, 2)]).fill(part) for part in np.split(sample[:, 0], 10)]
    counts = np.array([batch.values for batch in batches])
    assert_allclose(standard_errors(batches), np.sqrt(10) * counts.std(axis=0, ddof=1))
    assert_array_equal(sum(batches).project(-1).values, counts.sum(axis=0))


def test_nothing_is_lost_silently():
    axis = Axis.uniform(2, 0, 1)
    assert Tally([axis]).fill([0.5, 3, np.nan]).report() == Report(1, 1, 2, 1, 1, 0, False, 0, False)
    with pytest.raises(OverflowError):
        _ = Tally([axis], bound=1).fill([0.5], weights=[9]).values
    with pytest.raises(ValueError, match="bound"):
        Tally([axis]).fill([0.5], weights=[0.1])
    with pytest.raises(ValueError, match="finite"):
        histogramdd([0.5], weights=[np.nan])
    with pytest.raises(ValueError):
        histogramdd([0.5, 1], weights=[1])
    with pytest.raises(TypeError):
        histogramdd(np.array([1j]))


@pytest.mark.parametrize("options", [{}, {"bound": 1e6}, {"reproducible": False}])
def test_threads_fill_one_tally_and_copies_are_apart(options):
    axes = [Axis.periodic(5, 0, 0.7), Axis.logarithmic(4, 0.1, 1.1), Axis.from_edges([-1, 0, 2])]
    first = Tally(axes, **options)
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda _: first.fill(*sample.T).values, range(3)))
    second = copy.copy(first).fill(*sample.T)
    assert_array_equal((first + second).values, 7 * Tally(axes).fill(*sample.T).values)


def test_a_pickle_of_the_first_release_opens():
    stored = pickle.loads(Path(__file__).with_name("version-1.tally.pickle").read_bytes())
    stored.fill([0.1], [2], [-1], weights=[0.25])
    assert stored.axes == (Axis.periodic(2, 0, 1), Axis.logarithmic(2, 1, 100), Axis.from_edges([-1, 1]))
    assert stored.values.tolist() == [[[1.75], [0]], [[0], [-2]]]
    assert stored.report() == Report(-0.25, 4, 3.75, 1, 1, 0, False, 0, False)


def test_a_pickle_of_version_2_keeps_its_losses():
    stored = pickle.loads(Path(__file__).with_name("version-2.tally.pickle").read_bytes())
    with pytest.raises(ValueError, match="bound of 1e1"):
        _ = stored.values
    assert stored.fill([0.9], weights=[2]).values.tolist() == [1, 2]
