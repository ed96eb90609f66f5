"""Interactions, element by element."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any, Literal

from numpy.typing import ArrayLike

from .. import _native
from .._arrays import on_host
from .._progress import warn
from .._table import Table

Orbit = int | str


def read(
    name: str | os.PathLike[str] | None,
    nucleus: str | None,
    reading: Mapping[str, Any],
    stored: _native.Interaction | None,
) -> _native.Interaction:
    """`reading` has keywords of `Interaction`. That of a `stored` run supplies those that are not given."""
    if reading.get("mass_scaling") == "none":
        reading = {**reading, "mass_scaling": (1.0, 0.0)}
    native, assumptions = _native.Interaction.load(name, nucleus, {"kinetic": True, **reading}, stored)
    warn(assumptions, depth=2)
    return native


class Interaction:
    """A Hamiltonian in its model space.

    `name` is a file, a name in the folders of `DEUTERON_INTERACTIONS`, or a
    built-in schematic force (`msdi`, the default; `pairing`; `qq`), which needs the `nucleus` to choose its
    shell. For an `.int` file, `space` is its `.sp` or `.sps` file, `core` is (Z, N), and `int_format` is its
    form if it neither has a tag nor shows it. `mass_scaling` replaces the file's: (A0, p) multiplies the
    two-body elements by (A/A0)^p.

    A no-core file that holds V alone, as an h2 file does, gets the kinetic energy of `hbar_omega`. With
    `kinetic=False` it gets none, and can be added to another.

    Elements are those before mass scaling, in proton-neutron form with normalised pairs. Under a negative
    core they are those of holes.
    """

    def __init__(
        self,
        name: str | os.PathLike[str] | None = None,
        nucleus: str | None = None,
        *,
        space: str | os.PathLike[str] | None = None,
        core: tuple[int, int] | None = None,
        mass_scaling: tuple[float, float] | Literal["none"] | None = None,
        int_format: Literal["iso", "pn", "xpn", "upn"] | None = None,
        hbar_omega: float | None = None,
        kinetic: bool = True,
    ) -> None:
        reading = {"space": space, "core": core, "mass_scaling": mass_scaling, "int_format": int_format}
        self._native = read(name, nucleus, {**reading, "hbar_omega": hbar_omega, "kinetic": kinetic}, None)

    @staticmethod
    def minnesota(hbar_omega: float, pair_cut: int) -> Interaction:
        """The Minnesota potential with Coulomb and no core, for pairs of up to `pair_cut` quanta."""
        return Interaction._of(_native.Interaction.minnesota(hbar_omega, pair_cut))

    @staticmethod
    def _of(native: _native.Interaction) -> Interaction:
        interaction = object.__new__(Interaction)
        interaction._native = native
        return interaction

    @property
    def orbits(self) -> list[str]:
        """The names of the orbits, in the order of their numbers."""
        return self._native.orbits()

    @property
    def pair_cut(self) -> int | None:
        """The most quanta of a pair whose elements a no-core file has, if its orbits allow more."""
        return self._native.pair_cut()

    @property
    def zero_body(self) -> float:
        """The constant term of H in MeV: 0, unless the file states the energy of its core."""
        return self._native.zero_body()

    def one_body(self, a: Orbit, b: Orbit) -> float:
        """ε(a, b)."""
        return self._native.one_body((str(a), str(b)))

    def set_one_body(self, a: Orbit, b: Orbit, value: float) -> None:
        """Sets ε(a, b) = ε(b, a)."""
        self._native.set_one_body((str(a), str(b)), value)

    def two_body(self, a: Orbit, b: Orbit, c: Orbit, d: Orbit, j: int) -> float:
        """V_J(ab, cd)."""
        return self._native.two_body((str(a), str(b), str(c), str(d)), j)

    def set_two_body(self, a: Orbit, b: Orbit, c: Orbit, d: Orbit, j: int, value: float) -> None:
        """Sets V_J(ab, cd), and with it every other order of these orbits, but not its isospin partners."""
        self._native.set_two_body((str(a), str(b), str(c), str(d)), j, value)

    def elements(self) -> Table:
        """`a`, `b`, `c`, `d`, `j` and `value` of each two-body element that was given."""
        return Table(self._native.elements())

    def set_elements(self, values: ArrayLike) -> None:
        """Sets all those values at once, in that order."""
        self._native.set_values(on_host(values).tolist())

    def parameters(self, *, isospin: bool = False) -> Table:
        """Every element that the symmetries allow: `orbit_a` to `orbit_d`, `j`, `t` and `value`.

        The one-body ones come first, with 0 for the last two orbits. With `isospin` the partners of each are
        tied: the orbits are the protons', and a two-body element has a T.
        """
        return Table(self._native.parameters(isospin))

    def set_parameters(self, values: ArrayLike, *, isospin: bool = False) -> None:
        """Sets all those values, in that order. Any differences between isospin partners stay."""
        self._native.set_parameters(on_host(values).tolist(), isospin)

    def add(self, other: Interaction, factor: float = 1.0, *, nucleus: str | None = None) -> None:
        """Adds a multiple of another in the same space.

        If the two scale with the mass in unlike ways, the sum needs a `nucleus`, and holds for its mass only.
        """
        self._native.add(other._native, factor, nucleus)

    def monopoles(self, nucleus: str) -> Table:
        """`orbit_a`, `orbit_b` and `monopole`: the mean of V_J(ab, ab) over J, scaled for this nucleus."""
        return Table(self._native.monopoles(nucleus, None)[0])

    def effective_energies(self, nucleus: str, occupations: ArrayLike | None = None) -> Table:
        """`orbit`, `orbit_name`, `occupation`, `bare_energy` and `effective_energy`.

        By default the nucleons fill the lowest orbits.
        """
        return Table(
            self._native.monopoles(nucleus, None if occupations is None else on_host(occupations).tolist())[1]
        )

    def copy(self) -> Interaction:
        """One that can be changed apart from this."""
        return self._of(self._native.copy())

    __copy__ = copy

    def to_snt(self) -> str:
        """The text of an `.snt` file."""
        return self._native.to_snt()

    def __getstate__(self) -> tuple[str, str]:
        return self._native.name(), self.to_snt()

    def __setstate__(self, state: Any) -> None:
        self._native = _native.Interaction.parse(*state)

    def __repr__(self) -> str:
        return f"Interaction({self._native.describe('A')})"
