"""Nuclear and fusion computing for GPUs and CPUs.

- `deuteron.shell`: the nuclear shell model.
- `deuteron.orbit`: fast ions in tokamaks.
- `deuteron.sparse`: block-sparse matrices of any block shape.
- `deuteron.tally`: histograms that repeat bit for bit.
- `deuteron.runtime`: your own kernels, for CUDA, HIP and CPUs.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._native import VERSION as __version__
from ._native import devices, set_threads
from ._progress import ConvergenceWarning

if TYPE_CHECKING:
    from . import orbit, runtime, shell, sparse, tally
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


def __getattr__(name: str) -> Any:
    """Imports what needs NumPy on first use, so that the command starts without it."""
    if name not in __all__:
        raise AttributeError(f"module 'deuteron' has no attribute {name!r}")
    return (
        import_module("._table", __name__).Table if name == "Table" else import_module(f".{name}", __name__)
    )


def __dir__() -> list[str]:
    return __all__
