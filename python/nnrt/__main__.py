"""Starts the nnrt command, which the package carries."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from nnrt import _native


def main() -> NoReturn:
    # Python ignores these two, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(Path(_native.__file__).parent / "bin/nnrt", ["nnrt", *sys.argv[1:]])


if __name__ == "__main__":
    main()
