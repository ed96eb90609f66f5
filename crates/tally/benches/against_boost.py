"""Time boost-histogram and `deuteron bench tally` in turn, filling from arrays on one thread.

boost-histogram is timed with and without flow bins, and the faster counts.
"""

import argparse
import json
import statistics
import subprocess
import time
from typing import Any

import boost_histogram as bh
import numpy as np

ROUNDS = 3
REPEATS = 5


def axis_and_values(kind: str, bins: int, uniform: np.ndarray, flow: bool) -> tuple[Any, np.ndarray]:
    """The axis that the command uses, with or without flow bins, and values that fill it evenly."""
    ends: dict[str, Any] = {"underflow": flow, "overflow": flow}
    match kind:
        case "uniform":
            return bh.axis.Regular(bins, 0, 1, **ends), uniform
        case "periodic":
            return bh.axis.Regular(bins, 0, 1, circular=True), 3 * uniform - 1
        case "logarithmic":
            return bh.axis.Regular(bins, 1, 1e6, transform=bh.axis.transform.log), 1e6**uniform
        case "edges":
            return bh.axis.Variable(np.linspace(0, 1, bins + 1) ** 2, **ends), uniform**2
    raise ValueError(f"unknown kind of axis: {kind}")


def boost_rate(row: dict[str, Any], flow: bool) -> float:
    """Entries in a second: the median of the fills after the first, which touches the memory."""
    random, entries = np.random.default_rng(1), row["entries"]
    axes, columns = zip(
        *(axis_and_values(row["kind"], bins, random.random(entries), flow) for bins in row["shape"])
    )
    weight = random.random(entries) if row["weighted"] else None
    histogram = bh.Histogram(*axes, storage=bh.storage.Double())
    seconds = []
    for _ in range(1 + REPEATS):
        start = time.perf_counter()
        histogram.fill(*columns, weight=weight)
        seconds.append(time.perf_counter() - start)
    expected = (1 + REPEATS) * (entries if weight is None else weight.sum())
    np.testing.assert_allclose(histogram.values().sum(), expected, rtol=1e-9)
    return entries / statistics.median(seconds[1:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("deuteron", help="a release build of the command")
    binary = parser.parse_args().deuteron
    command = [binary, "bench", "tally", "--device", "cpu", "--threads", "1", "--arrays-only", "--json"]
    rounds = []
    for _ in range(ROUNDS):
        rows = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)["filling"]
        rounds.append(
            [(row["entries_per_s"], max(boost_rate(row, True), boost_rate(row, False))) for row in rows]
        )
    print(f"{'Million entries/s':40}{'Deuteron':>10}{'boost ' + bh.__version__:>14}{'ratio':>8}")
    for row, (ours, boost) in zip(rows, np.median(rounds, axis=0) / 1e6):
        name = f"{'×'.join(map(str, row['shape']))} {row['kind']}{', weighted' * row['weighted']}"
        print(f"{name:40}{ours:10.0f}{boost:14.0f}{ours / boost:8.2f}")


if __name__ == "__main__":
    main()
