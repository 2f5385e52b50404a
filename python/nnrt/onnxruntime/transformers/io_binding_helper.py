"""From the names of types that a session gives to NumPy's and PyTorch's types."""

import importlib
from typing import Any

from nnrt._labels import type_name
from nnrt._values import DTYPES

_BY_NAME = {type_name(dtype): dtype for dtype in DTYPES.values()}


class TypeHelper:
    @staticmethod
    def ort_type_to_numpy_type(ort_type: str) -> Any:
        return _BY_NAME[ort_type].type

    @staticmethod
    def ort_type_to_torch_type(ort_type: str) -> Any:
        return getattr(importlib.import_module("torch"), _BY_NAME[ort_type].name)
