"""Seeded one-node ONNX models: a recipe for each operator draws attributes, types and values.

The recipes keep clear of the cases under "Where ONNX Runtime differs" in docs/onnx.md, which
test_onnx_answers.py has.
"""

from sweep import layers, math, quantized, tensors  # noqa: F401 (they fill RECIPES)
from sweep.draw import RECIPES, Draw

__all__ = ["RECIPES", "Draw"]
