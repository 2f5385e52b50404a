"""The exceptions, and all that the package itself has."""

import sys
from typing import Any

from nnrt.onnxruntime._errors import *  # noqa: F403


def __getattr__(name: str) -> Any:
    package = sys.modules["nnrt.onnxruntime"]
    if name not in getattr(package, "__all__", ()):
        raise AttributeError(f"nnrt.onnxruntime has no {name!r}")
    return getattr(package, name)
