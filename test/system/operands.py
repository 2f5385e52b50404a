"""Random operands of every kind: a NumPy type's name, or a quantised kind such as "q-int8"."""

import numpy as np
from numpy.typing import ArrayLike
from ohnn import Array, Quantization
from oracle import ALL_TYPES, FLOAT_TYPES, Operand, quantize, random

INTEGERS = [name for name in ALL_TYPES if "int" in name]
PER_TENSOR = ["q-int8", "q-uint8"]
QUANTIZED = [*PER_TENSOR, "q-int8-channels"]
REALS = FLOAT_TYPES + QUANTIZED
NUMBERS = REALS + INTEGERS
ANY_KIND = [*NUMBERS, "bool"]

SPECIAL_VALUES = [-np.inf, -1e4, -100, -1, -0.0, 0, 0.5, 1, 2, 100, 1e4, np.inf, np.nan]


def stored(kind: str, values: ArrayLike, channel_axis: int = -1) -> Operand:
    """The values in that kind."""
    if kind not in QUANTIZED:
        return Operand(np.asarray(values).astype(kind))
    per_channel = kind not in PER_TENSOR and np.ndim(values) > 0
    return quantize(values, kind.split("-")[1], channel_axis if per_channel else None)


def draw(rng: np.random.Generator, kind: str, *shape: int, positive: bool = False) -> Operand:
    """Integers cover their type's whole range."""
    if kind not in REALS:
        return Operand(random(rng, kind, *shape))
    return stored(kind, rng.uniform(0.5 if positive else -8, 8, shape))


def draw_with_ties(rng: np.random.Generator, kind: str, *shape: int) -> Operand:
    """Few distinct values, 0 among them, which every kind holds exactly."""
    if kind in INTEGERS:  # Neighbours at the top of a wide type are one number as floats.
        top = np.iinfo(kind).max
        choices = np.array([np.iinfo(kind).min, 0, 1, top - 1, top], kind)
        return Operand(np.asarray(rng.choice(choices, shape)))
    operand = stored(kind, rng.integers(-2, 3, shape))
    if operand.quantization is None:
        return operand
    entries = len(operand.quantization.scales)
    scales = 0.5 ** rng.integers(0, 4, entries)
    exact = Quantization(scales.tolist(), rng.integers(20, 100, entries).tolist())
    return Operand(operand.value, quantization=exact).holding(rng.integers(-2, 3, shape))


def numbers(operand: Operand) -> Array:
    """What an oracle computes with: integers in their own type, and all else as FLOAT64."""
    is_plain = operand.quantization is None and operand.value.dtype.kind in "biu"
    return operand.value if is_plain else operand.real
