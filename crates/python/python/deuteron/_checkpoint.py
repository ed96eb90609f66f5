"""Where a long run goes on from."""

import os

from ._progress import warn

Path = str | os.PathLike[str]


def resumed(resume: Path | bool | None, checkpoint: Path | None, depth: int) -> Path | None:
    """True means the checkpoint, if the earlier run lived to write one. `depth` is as for `warn`."""
    if resume is not True:
        return resume or None
    if checkpoint is None:
        raise ValueError("resume=True needs the checkpoint of the earlier run")
    if os.path.exists(checkpoint):
        return checkpoint
    warn([f"there is no checkpoint {checkpoint}, so the run starts from the beginning"], depth=depth + 1)
    return None
