"""Sequences of N_max, and radii."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Literal, NamedTuple, Unpack

from .. import _native
from .._axes import or_current
from .._checkpoint import saving_on_signals
from .._progress import ConvergenceWarning, Progress, reporter, warn
from .._table import Table
from ._analysis import AnalysisOptions, _analyzer
from ._solution import Solution
from ._solve import AnyInteraction, SolveOptions, _checked, _plain, _problem

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Convergence(NamedTuple):
    """The levels of one nucleus at rising N_max."""

    levels: Table
    """`nmax`, `dimension`, `state`, its `order` among those of its J, the level's columns and `converged`."""
    solution: Solution
    """That of the highest N_max."""

    def plot(
        self, column: Literal["energy", "excitation", "q", "mu"] = "energy", ax: Axes | None = None
    ) -> Axes:
        """Draws one of those against N_max, for each level of the last."""
        ax = or_current(ax)
        rows = self.levels
        last = rows["nmax"] == rows["nmax"][-1]
        for two_j, parity, order in zip(
            *(rows[name][last] for name in ("two_j", "parity", "order")), strict=True
        ):
            same = (rows["two_j"] == two_j) & (rows["order"] == order)
            spin = f"{two_j}/2" if two_j % 2 else two_j // 2
            ax.plot(
                rows["nmax"][same], rows[column][same], "o-", label=f"${spin}^{'+' if parity > 0 else '-'}$"
            )
        titles = {
            "energy": "Energy (MeV)",
            "excitation": "Excitation (MeV)",
            "q": "Q (e fm²)",
            "mu": "μ (μN)",
        }
        ax.set(xlabel=r"$N_\mathrm{max}$", ylabel=titles[column])
        ax.legend()
        return ax


def convergence(
    nucleus: str,
    interaction: AnyInteraction,
    sequence: Iterable[int] | str,
    *,
    progress: Progress = True,
    **options: Unpack[SolveOptions],
) -> Convergence:
    """Solves at each N_max of a `sequence`, like [2, 4, 6] or "0..8", and starts each from the last.

    It takes the keywords of `solve`, but for `nmax` and `hw`. A checkpoint is of the highest N_max.
    """
    if refused := options.keys() & {"nmax", "hw"}:
        raise TypeError(f"a sequence takes no {min(refused)}")
    text = sequence if isinstance(sequence, str) else ",".join(map(str, sequence))
    lower, highest = _native.nmax_sequence(text)
    plain = _plain({**options, "nmax": highest}, SolveOptions)
    problem = _problem(nucleus, interaction, plain)
    with saving_on_signals(plain.get("checkpoint")), reporter(progress) as report:
        columns, solution, warnings = _native.Solver(plain).sequence(problem, lower, report)
    levels = Table(columns)
    if not levels["converged"][levels["nmax"] < highest].all():
        warn(["some lower N_max did not converge, so their rows are not final"], ConvergenceWarning)
    return Convergence(levels, _checked(solution, warnings))


def radii(solution: Solution, *, progress: Progress = True, **options: Unpack[AnalysisOptions]) -> Table:
    """The spread of point nucleons about their centre of mass, for a solution with no core.

    Each `state` has `r_proton`, `r_neutron` and `r_matter` in fm, and `q_proton` and `q_neutron` in fm².
    """
    with reporter(progress) as report:
        return Table(_native.radii(_analyzer(options), solution._native, report))
