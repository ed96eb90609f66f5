"""Fast ions in tokamaks: orbits, slowing down, wall losses and distributions.

Keywords and columns have the names of a case file's keys, which end in their units.
"""

from ._distribution import Distribution
from ._result import Result, load
from ._run import field, read_case, run

__all__ = ["Distribution", "Result", "field", "load", "read_case", "run"]
