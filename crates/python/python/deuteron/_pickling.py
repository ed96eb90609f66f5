"""Results cross between processes as the bytes of their stored files."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any


def reduce(result: Any, load: Callable[[Path], Any]) -> tuple[Any, ...]:
    """`__reduce__` for whatever has a `save` that `load` reads."""
    with TemporaryDirectory() as folder:
        result.save(path := Path(folder, "result"))
        return _restore, (load, path.read_bytes())


def _restore(load: Callable[[Path], Any], stored: bytes) -> Any:
    with TemporaryDirectory() as folder:
        (path := Path(folder, "result")).write_bytes(stored)
        return load(path)
