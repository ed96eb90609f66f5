"""The nuclear shell model: levels, moments, transitions and decays. Energies are in MeV.

Keywords and columns have the names and meanings of the `deuteron shell` command's options and fields.
States count from 0. Orbits count from 1, as in the interaction's file, or have names like `p:f7/2`.
"""

from ._analysis import (
    AnalysisOptions,
    Strength,
    densities,
    export,
    lifetimes,
    spectroscopic_factors,
    strength,
    transitions,
)
from ._chain import Chain, chain
from ._composition import Composition, composition, overlaps
from ._decays import (
    BetaDecay,
    DecayScheme,
    TwoNeutrino,
    beta_decay,
    decays,
    neutrinoless_double_beta,
    two_neutrino_double_beta,
)
from ._interaction import Interaction
from ._no_core import Convergence, convergence, radii
from ._operator import TensorOperator
from ._scheme import plot_levels
from ._solution import Solution, combine, load
from ._solve import BasisOptions, Model, SolveOptions, count, hamiltonian, solve
from ._statistics import Statistics, statistics
from ._two_body import expect, gradients, two_body_densities, two_nucleon_amplitudes

__all__ = [
    "AnalysisOptions",
    "BasisOptions",
    "BetaDecay",
    "Chain",
    "Composition",
    "Convergence",
    "DecayScheme",
    "Interaction",
    "Model",
    "Solution",
    "SolveOptions",
    "Statistics",
    "Strength",
    "TensorOperator",
    "TwoNeutrino",
    "beta_decay",
    "chain",
    "combine",
    "composition",
    "convergence",
    "count",
    "decays",
    "densities",
    "expect",
    "export",
    "gradients",
    "hamiltonian",
    "lifetimes",
    "load",
    "neutrinoless_double_beta",
    "overlaps",
    "plot_levels",
    "radii",
    "solve",
    "spectroscopic_factors",
    "statistics",
    "strength",
    "transitions",
    "two_body_densities",
    "two_neutrino_double_beta",
    "two_nucleon_amplitudes",
]
