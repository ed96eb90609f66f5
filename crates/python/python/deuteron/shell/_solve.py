"""From a nucleus to its levels."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypedDict, Unpack

from .. import _native
from .._checkpoint import resumed, saving_on_signals
from .._progress import ConvergenceWarning, Progress, reporter, warn
from ._interaction import Interaction, read
from ._solution import Solution, load, size

if TYPE_CHECKING:
    from ._hamiltonian import Hamiltonian

AnyInteraction = Interaction | str | os.PathLike[str] | None
Addition = Interaction | str | os.PathLike[str] | tuple[Interaction | str | os.PathLike[str], float]
Bounds = int | tuple[int, int]
Occupations = Mapping[str | int | tuple[str | int, ...], Bounds]


class BasisOptions(TypedDict, total=False):
    """The keywords that define a problem. None means the default."""

    space: str | os.PathLike[str] | None
    """As for `Interaction`, if the interaction is given by name."""
    core: tuple[int, int] | None
    """Likewise."""
    mass_scaling: tuple[float, float] | Literal["none"] | None
    """Likewise."""
    int_format: Literal["iso", "pn", "xpn", "upn"] | None
    """Likewise."""
    add: Sequence[Addition] | None
    """Further interactions in the same space, each alone or with its factor, like [("coulomb.snt", 0.5)]."""
    parity: Literal["+", "-", 1, -1] | None
    """By default, every parity that the space has."""
    m: float | str | None
    """Like 2, 2.5 or "5/2". By default 0 or 1/2."""
    j: float | str | None
    """Keeps the states of this J only, and sets M = J."""
    hw: Bounds | None
    """Bounds on the oscillator quanta above the lowest, like (0, 2)."""
    nmax: int | None
    """In place of `hw` and `parity`: up to so many quanta above the lowest, with that number's parity."""
    occupy: Occupations | None
    """Bounds on the nucleons in some orbits, like {"f7/2": (14, 16)} or {(1, 5): (14, 16)}."""
    beta_cm: float | None
    """The strength of the Lawson term. By default 10 MeV if the centre of mass can move, else 0."""
    hbar_omega: float | None
    """The oscillator energy of the radial functions. By default the file's, else 41 A^(−1/3).

    A no-core file that lacks the kinetic energy needs it.
    """
    charges: tuple[float, float] | None
    """Of the proton and the neutron, for E2 and E3. By default the file's, else (1.5, 0.5).

    With no core they are (1, 0).
    """
    gl: tuple[float, float] | None
    """Orbital g-factors. By default the file's, else (1, 0)."""
    gs: tuple[float, float] | None
    """Spin g-factors. By default the file's, else (5.585, −3.826)."""


class SolveOptions(BasisOptions, total=False):
    """Those, and the keywords that say how to solve it."""

    states: int
    """How many of the lowest levels. By default 10."""
    levels: str | None
    """In place of `states` and `j`: so many of each J and parity, like "0+:10,2+:10" or "0..7+:200"."""
    m_scheme: bool
    """Whether `save` stores the vectors in the M-scheme, and not in the smaller coupled basis."""
    keep_spurious: bool
    """Whether states in which the centre of mass moves count among them, marked `spurious`."""
    tolerance: float | None
    """The bound on each ‖Hv − Ev‖. By default 1e-4, or 1e-3 with f32."""
    precision: Literal["f64", "f32"]
    """How vectors are stored."""
    max_iterations: int
    moments: bool
    """False leaves out the occupations and moments, which a fit to energies does not need."""
    device: str
    """auto, cpu, cuda[:N], hip[:N] or emulated."""
    portable: bool
    """Whether a GPU takes the kernels of the cards that have no fast f64 matrix unit."""
    memory: int | str | None
    """A budget on the device, in bytes or like "8GB". Further vectors go to main memory, then to disk."""
    scratch: str | os.PathLike[str] | None
    """The folder for vectors on disk."""
    checkpoint: str | os.PathLike[str] | None
    """A file for the vectors, written at intervals and on Ctrl-C or SIGTERM."""
    checkpoint_interval: float
    """In seconds. By default 600."""
    force: bool
    """Whether an earlier checkpoint may be replaced."""
    resume: str | os.PathLike[str] | bool | None
    """A checkpoint or stored result to continue from. True means `checkpoint`, if any.

    It supplies the interaction and every setting that is not given.
    """
    start: Solution | str | os.PathLike[str] | None
    """A solution of the same nucleus, space and M, such as a more truncated one, to start from."""


def pair(bounds: Any) -> Any:
    """One number bounds from both sides."""
    return (bounds, bounds) if hasattr(bounds, "__index__") and not getattr(bounds, "ndim", 0) else bounds


def occupations(occupy: Occupations) -> list[tuple[str, Any]]:
    """With each set of orbits as the text that `--occupy` takes."""
    return [
        (",".join(map(str, orbits)) if isinstance(orbits, tuple) else str(orbits), pair(bounds))
        for orbits, bounds in dict(occupy).items()
    ]


def refuse_unknown(options: Mapping[str, Any], known: type) -> None:
    """`known` is the TypedDict of a function's keywords."""
    if unknown := options.keys() - known.__annotations__.keys():
        raise TypeError(f"unexpected keyword {min(unknown)!r}: there are {', '.join(known.__annotations__)}")


def _plain(options: Mapping[str, Any], known: type) -> dict[str, Any]:
    """The options that were given, in the forms that the compiled half takes."""
    refuse_unknown(options, known)
    plain: dict[str, Any] = {"checkpoint_interval": 600}
    plain |= {name: value for name, value in options.items() if value is not None}
    plain |= {name: str(plain[name]) for name in ("parity", "m", "j") if name in plain}
    plain["memory"] = size(plain.get("memory"))
    if "hw" in plain:
        plain["hw"] = pair(plain["hw"])
    plain["resume"] = resumed(plain.get("resume"), plain.get("checkpoint"), depth=2)
    if (start := plain.pop("start", None)) is not None and plain["resume"] is None:
        plain["start"] = (start if isinstance(start, Solution) else load(start))._native
    plain["occupy"] = occupations(plain.get("occupy", {}))
    return plain


def _summed(first: _native.Interaction, nucleus: str, plain: dict[str, Any]) -> _native.Interaction:
    total = first.copy()
    additions = plain.get("add", [])
    reading = {"kinetic": False, "nmax": plain.get("nmax")}
    for addition in additions if isinstance(additions, list | tuple) else [additions]:
        other, factor = addition if isinstance(addition, tuple) else (addition, 1.0)
        native = other._native if isinstance(other, Interaction) else read(other, nucleus, reading, None)
        total.add(native, factor, nucleus)
    return total


def _problem(nucleus: str, interaction: AnyInteraction, plain: dict[str, Any]) -> _native.Problem:
    names = ["space", "core", "mass_scaling", "int_format"]
    reading = {name: plain[name] for name in names if name in plain}
    if isinstance(interaction, Interaction):
        if reading:
            raise TypeError(f"{min(reading)} says how to read a file, but this Interaction is already read")
        native = interaction._native
    else:
        stored = None if plain["resume"] is None else _native.Problem.stored(plain["resume"]).interaction()
        if stored is not None and interaction is None and not reading and not plain.get("add"):
            native = stored
        else:
            basis = {name: plain.get(name) for name in ("hbar_omega", "nmax")}
            native = read(interaction, nucleus, reading | basis, stored)
    return _native.Problem(nucleus, _summed(native, nucleus, plain), plain)


def _checked(native: _native.Solution, warnings: list[str]) -> Solution:
    warn(warnings + native.warnings(), depth=2)
    if not native.converged():
        message = "did not converge, so these levels are not final: raise tolerance, max_iterations or memory"
        warn([message], ConvergenceWarning, depth=2)
    return Solution(native)


def count(nucleus: str, interaction: AnyInteraction = None, **options: Unpack[BasisOptions]) -> int:
    """The number of M-scheme basis states, summed over the parities. It builds none of them."""
    return _problem(nucleus, interaction, _plain(options, BasisOptions)).dimension()


def solve(
    nucleus: str,
    interaction: AnyInteraction = None,
    *,
    progress: Progress = True,
    **options: Unpack[SolveOptions],
) -> Solution:
    """The lowest states of a nucleus, like `Si28` or `28Si`; all of them if there are fewer.

    `interaction` is an `Interaction` or its name. `SolveOptions` and `BasisOptions` list the keywords: among
    them states, levels, parity, j, hw, occupy, beta_cm, tolerance and device.
    """
    plain = _plain(options, SolveOptions)
    problem = _problem(nucleus, interaction, plain)
    with saving_on_signals(plain.get("checkpoint")), reporter(progress) as report:
        found = _native.Solver(plain).solve(problem, report)
    return _checked(*found)


class Model:
    """One nucleus and basis for many interactions. It takes the arguments of `solve`.

    The basis, its tables and its kernels are built once, and stay on their device.
    """

    def __init__(
        self, nucleus: str, interaction: AnyInteraction = None, **options: Unpack[SolveOptions]
    ) -> None:
        plain = _plain(options, SolveOptions)
        problem = _problem(nucleus, interaction, plain)
        self._build = partial(_native.Model, _native.Solver(plain), problem)
        self._native = self._build()
        self._checkpoint = plain.get("checkpoint")
        self.interaction = (
            interaction
            if isinstance(interaction, Interaction) and not plain.get("add")
            else Interaction._of(problem.interaction())
        )
        """What `solve` uses by default, with any changes made to it since."""

    def solve(self, interaction: Interaction | None = None, *, progress: Progress = True) -> Solution:
        """The lowest states with an interaction in the same model space."""
        if not isinstance(interaction, Interaction | None):
            raise TypeError("a model solves an Interaction: read a file with Interaction(name)")
        # A child that was forked during another thread's solve builds its own.
        if self._native.is_torn():
            self._native = self._build()
        with saving_on_signals(self._checkpoint), reporter(progress) as report:
            found = self._native.solve((interaction or self.interaction)._native, report)
        return _checked(*found)


def hamiltonian(
    nucleus: str, interaction: AnyInteraction = None, *, device: str = "auto", **options: Unpack[BasisOptions]
) -> Hamiltonian:
    """H of one parity, with any Lawson term, as a SciPy `LinearOperator`. It holds every J ≥ |M|."""
    from ._hamiltonian import Hamiltonian

    problem = _problem(nucleus, interaction, _plain(options, BasisOptions))
    return Hamiltonian(partial(_native.Hamiltonian, problem, device), problem.dimension())
