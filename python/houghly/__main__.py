"""The `houghly` command."""

import os
import signal
import sys

from houghly._native import run_command


def main() -> int:
    """Run the command on this process's arguments and return its exit status."""
    # Python's handler only sets a flag, which nothing reads until the command has finished.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A file that took the number of a closed standard stream would get its text. Rust's own programs start so too.
    while (null := os.open(os.devnull, os.O_RDWR)) <= 2:
        pass
    os.close(null)
    return run_command(["houghly", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
