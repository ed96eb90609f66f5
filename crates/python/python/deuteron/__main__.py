"""The `deuteron` command."""

import signal
import sys

from . import _native


def main() -> None:
    """Runs the command line, and exits with its status."""
    # Python's own handler would only take note of Ctrl-C until the command had finished.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    sys.exit(_native.main(["deuteron", *sys.argv[1:]]))


if __name__ == "__main__":
    main()
