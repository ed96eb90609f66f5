"""Draws time against dimension for Deuteron and its peers.

python plot_times.py docs/times.csv docs/times.svg
"""

import argparse
import csv
from itertools import groupby

import matplotlib.pyplot as plt

COLOURS = {"Deuteron": "#0072b2", "KSHELL": "#d55e00", "BIGSTICK": "#009e73"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table")
    parser.add_argument("picture")
    options = parser.parse_args()
    with open(options.table, newline="") as table:
        rows = list(csv.DictReader(table))

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "times"})
    figure, axes = plt.subplots(figsize=(7, 4.4), layout="constrained")
    for (code, hardware), series in groupby(rows, lambda row: (row["code"], row["hardware"])):
        points = sorted((float(row["dimension"]), float(row["seconds"])) for row in series)
        style = "o-" if "one thread" in hardware else "s--"
        axes.loglog(*zip(*points), style, color=COLOURS[code], markersize=4, label=f"{code}, {hardware}")
    axes.set(xlabel="Dimension", ylabel="Time to the ground state (s)")
    axes.grid(alpha=0.3)
    axes.legend(frameon=False, loc="lower right")
    figure.savefig(options.picture, metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
