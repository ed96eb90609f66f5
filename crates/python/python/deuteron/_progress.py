"""What long calls tell their caller."""

import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

Progress = bool | Callable[[str], object]
"""True for a status line on standard error, False for none, or a function that takes each line."""

_QUIET_SECONDS = 1.0


class ConvergenceWarning(UserWarning):
    """A solver ended above its tolerance, so its result is not final."""


@contextmanager
def reporter(progress: Progress) -> Iterator[Callable[[str], object] | None]:
    """The function for a call's status. The line appears only once the call has proved long."""
    if callable(progress) or not progress:
        yield progress or None
        return
    start, shown = time.monotonic(), ""

    def show(status: str) -> None:
        nonlocal shown
        if status != shown and time.monotonic() - start > _QUIET_SECONDS:
            print(f"\r{status:{len(shown)}}", end="", file=sys.stderr, flush=True)
            shown = status

    try:
        yield show
    finally:
        if shown:
            print(file=sys.stderr)


def warn(messages: Iterable[str], category: type[Warning] = UserWarning, depth: int = 1) -> None:
    """Warns at the user's line, which is `depth` calls above the caller."""
    for message in messages:
        warnings.warn(message, category, stacklevel=depth + 2)
