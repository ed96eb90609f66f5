"""Nuclear and fusion computing for GPUs and CPUs.

- `deuteron.shell`: the nuclear shell model.
- `deuteron.orbit`: fast ions in tokamaks.
- `deuteron.sparse`: block-sparse matrices of any block shape.
- `deuteron.tally`: histograms that repeat bit for bit.
- `deuteron.runtime`: your own kernels, for CUDA, HIP and CPUs.
"""

from . import orbit, runtime, shell, sparse, tally
from ._native import VERSION as __version__
from ._native import devices, set_threads
from ._progress import ConvergenceWarning
from ._table import Table

__all__ = [
    "ConvergenceWarning",
    "Table",
    "__version__",
    "devices",
    "orbit",
    "runtime",
    "set_threads",
    "shell",
    "sparse",
    "tally",
]
