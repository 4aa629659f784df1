"""The `houghly` command."""

import signal
import sys

from houghly._native import run_command


def main() -> int:
    """Run the command on this process's arguments and return its exit status."""
    # Python's handler only sets a flag, which nothing reads until the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return run_command(["houghly", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
