"""A spectrum as statistical models of γ decay see it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Unpack

import numpy as np

from .._axes import or_current
from .._progress import Progress, reporter
from .._table import Table
from ._analysis import AnalysisOptions, _analyzer
from ._solution import Solution

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Quantity = Literal["gamma_strength", "level_density", "porter_thomas"]
# The column along x, and the labels of both axes.
_AXES = {
    "gamma_strength": ("energy", "Photon energy (MeV)", "Strength function"),
    "level_density": ("energy", "Excitation energy (MeV)", "Levels per MeV"),
    "porter_thomas": ("ratio", "B/⟨B⟩", "Probability density"),
}


class Statistics(Table):
    """A row for each bin, from its `energy` on: `level_density`, `gamma_strength` and `transitions`."""

    porter_thomas: Table
    """A row for each bin of B/⟨B⟩, from its `ratio` on: the `density`, and the one `expected` of χ²."""
    complete_to: float
    """The excitation up to which the density has every level of the J that were solved."""

    def plot(self, quantity: Quantity = "gamma_strength", ax: Axes | None = None) -> Axes:
        """Draws one of the three on a logarithmic scale."""
        x, *labels = _AXES[quantity]
        is_scatter = quantity == "porter_thomas"
        table = self.porter_thomas if is_scatter else self
        ax = or_current(ax)
        for column in ["density", "expected"] if is_scatter else [quantity]:
            ax.step(table[x], np.where(table[column] > 0, table[column], np.nan), where="post", label=column)
        ax.set(xlabel=labels[0], ylabel=labels[1], yscale="log")
        return ax


def statistics(
    solution: Solution,
    *,
    op: Literal["E1", "M1", "E2"] = "M1",
    bin: float | None = None,
    ex: tuple[float, float] | None = None,
    progress: Progress = True,
    **options: Unpack[AnalysisOptions],
) -> Statistics:
    """The level density, γ-ray strength function and Porter–Thomas distribution.

    Bins are `bin` wide, by default 0.2 MeV. Only levels with an excitation within `ex` decay.
    """
    with reporter(progress) as report:
        bins, ratios, complete_to = _analyzer(options).statistics(solution._native, op, bin, ex, report)
    found = Statistics(bins)
    found.porter_thomas = Table(ratios)
    found.complete_to = complete_to
    return found
