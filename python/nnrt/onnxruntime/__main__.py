"""Usage: python -m nnrt.onnxruntime (SCRIPT | -m MODULE) [ARGUMENT...]

Runs a Python program with nnrt in ONNX Runtime's place.
"""

import runpy
import sys
from pathlib import Path

from nnrt.onnxruntime import install


def main(words: list[str]) -> None:
    is_module = words[:1] == ["-m"]
    sys.argv[:] = words[is_module:]
    if not sys.argv or sys.argv[0].startswith("-"):
        sys.exit(__doc__)
    if is_module:
        install()
        runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
        return
    script = Path(sys.argv[0])
    if not script.exists():
        sys.exit(f"nnrt.onnxruntime: there is no file {str(script)!r}")
    if not sys.flags.safe_path:
        sys.path[0] = str(script.resolve().parent)
    install()
    runpy.run_path(sys.argv[0], run_name="__main__")


if __name__ == "__main__":
    main(sys.argv[1:])
