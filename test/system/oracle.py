"""Compares results with expected values that come from elsewhere.

x = random(rng, np.float16, 2, 3)
check_op(device, "TRANSPOSE", [x, const([1, 0], np.int32)], x.T)
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from ohnn import DTYPES, Array, Error, Model, Quantization, Session

ALL_TYPES = [dtype.name for dtype in DTYPES.values()]
FLOAT_TYPES = ["float16", "float32", "float64"]
INDEX_TYPES = ["int32", "int64"]
QUANTIZED_TYPES = ["int8", "uint8"]

# Relative to each value, or to 1 below that. FLOAT16 is summed in FLOAT32 and so is rounded once;
# the others leave room for sums of some hundred terms.
TOLERANCES = {"float16": 1e-3, "float32": 1e-5, "float64": 1e-13}


@dataclass(frozen=True)
class Operand:
    """An array with what a model says about it."""

    value: Array
    constant: bool = False
    quantization: Quantization | None = None
    channel_axis: int = -1
    layout: str = "NONE"

    @property
    def real(self) -> Array:
        """The numbers that the elements stand for, as FLOAT64."""
        if self.quantization is None:
            return self.value.astype(np.float64)
        scales, zero_points = self._entries(self.quantization)
        return np.asarray((self.value - zero_points) * scales)

    def holding(self, real: ArrayLike) -> "Operand":
        """Other real numbers, in this operand's type and quantisation."""
        result = replace(self, value=np.asarray(real), constant=False)
        if self.quantization is not None:
            scales, zero_points = result._entries(self.quantization)
            limits = np.iinfo(self.value.dtype)
            steps = np.clip(np.rint(result.value / scales + zero_points), limits.min, limits.max)
            result = replace(result, value=np.asarray(steps))
        return replace(result, value=result.value.astype(self.value.dtype))

    def _entries(self, quantization: Quantization) -> tuple[Array, Array]:
        shape = [1] * self.value.ndim
        if len(quantization.scales) > 1:
            shape[self.channel_axis] = -1
        return np.reshape(quantization.scales, shape), np.reshape(quantization.zero_points, shape)


OperandLike = Operand | Array | np.generic


def as_operand(operand: OperandLike) -> Operand:
    return operand if isinstance(operand, Operand) else Operand(np.asarray(operand))


def const(value: Operand | ArrayLike, dtype: DTypeLike | None = None) -> Operand:
    """Marks an input as a constant of the model."""
    if isinstance(value, Operand):
        return replace(value, constant=True)
    return Operand(np.asarray(value, dtype), constant=True)


def quantize(real: ArrayLike, dtype: DTypeLike, channel_axis: int | None = None) -> Operand:
    """Quantises over the range of the values and 0, per tensor or along an axis."""
    values = np.asarray(real, np.float64)
    if channel_axis is None:
        rows = values.reshape(1, -1)
    else:
        rows = np.moveaxis(values, channel_axis, 0).reshape(values.shape[channel_axis], -1)
    low, high = rows.min(axis=1, initial=0), rows.max(axis=1, initial=0)
    scales = np.where(high > low, (high - low) / 255, 1)
    empty = np.zeros((), dtype)
    zero_points = np.rint(np.iinfo(empty.dtype).min - low / scales).astype(int)
    quantization = Quantization(scales.tolist(), zero_points.tolist())
    return Operand(empty, False, quantization, channel_axis or 0).holding(values)


def random(rng: np.random.Generator, dtype: DTypeLike, *shape: int) -> Array:
    """Floats are standard normal; integers cover their type's whole range."""
    kind = np.dtype(dtype)
    if kind.kind == "f":
        return np.asarray(rng.standard_normal(shape), kind)
    if kind.kind == "b":
        return np.asarray(rng.random(shape) < 0.5)
    limits = np.iinfo(kind.name)
    return np.asarray(rng.integers(limits.min, limits.max, shape, kind, endpoint=True))


def assert_close(actual: Array, expected: OperandLike, tolerance: float | None = None) -> None:
    """Demands the same type and shape, and values within the type's tolerance.

    Integers are exact, and quantised values within one step.
    """
    wanted = as_operand(expected)
    assert (actual.dtype, actual.shape) == (wanted.value.dtype, wanted.value.shape)
    if tolerance is None:
        tolerance = 1 if wanted.quantization else TOLERANCES.get(actual.dtype.name, 0)
    if tolerance == 0:
        np.testing.assert_array_equal(actual, wanted.value)
    else:
        np.testing.assert_allclose(
            actual.astype(np.float64),
            wanted.value.astype(np.float64),
            rtol=0 if wanted.quantization else tolerance,
            atol=tolerance,
        )


def one_op_model(
    op: str,
    inputs: Sequence[OperandLike],
    outputs: Sequence[OperandLike],
    dynamic: bool = False,
    **parameters: ArrayLike,
) -> tuple[Model, list[Array]]:
    """A finished model whose outputs are declared like `outputs`, and the arrays to feed it.

    With `dynamic`, every extent is left open and the constants are fed too.
    """
    model = Model()

    def declare(operand: Operand) -> int:
        # A model cannot state an extent of 0.
        shape = [-1 if dynamic or extent == 0 else extent for extent in operand.value.shape]
        return model.tensor(operand.value.dtype, shape, operand.quantization, operand.layout)

    sources, feeds = [], {}
    for operand in map(as_operand, inputs):
        if operand.constant and not dynamic and operand.value.size > 0:
            sources.append(model.constant(operand.value, operand.quantization, operand.layout))
        else:
            sources.append(declare(operand))
            feeds[sources[-1]] = operand.value
    if not feeds:  # A model needs an input.
        feeds[model.tensor(np.bool_, [1])] = np.zeros(1, np.bool_)
    results = [declare(as_operand(output)) for output in outputs]
    model.add(op, sources, results, **parameters)
    return model.finish(list(feeds), results), list(feeds.values())


def check_op(
    device: str,
    op: str,
    inputs: Sequence[OperandLike],
    expected: OperandLike | list[Any],
    tolerance: float | None = None,
    dynamic: bool | None = None,
    **parameters: ArrayLike,
) -> None:
    """Runs one operation and compares its output, or list of outputs.

    Unless `dynamic` chooses one, it tries both models that `one_op_model` can build.
    """
    outputs = expected if isinstance(expected, list) else [expected]
    for is_dynamic in (False, True) if dynamic is None else (dynamic,):
        model, feeds = one_op_model(op, inputs, outputs, is_dynamic, **parameters)
        with model, Session(model, device) as session:
            for actual, wanted in zip(session.run(*feeds), outputs, strict=True):
                assert_close(actual, wanted, tolerance)


def _wild_variants(value: Array) -> Iterator[Array]:
    """An INT64 array with each element, and then all, replaced by a value at some edge."""
    if value.dtype != np.int64:
        return
    for wild in (-(2**63), -(2**31), -1, 0, 2**24, 2**32 + 1, 2**62, 2**63 - 1):
        for index in [*np.ndindex(value.shape), ...]:
            variant = value.copy()
            variant[index] = wild
            yield variant


def check_wild_values(
    device: str,
    op: str,
    inputs: Sequence[OperandLike],
    outputs: Sequence[Array],
    **parameters: ArrayLike,
) -> None:
    """Spoils each INT64 input and parameter in turn.

    The model then gives outputs of the declared shapes, or an error that names the node.
    """
    # An empty output would be declared as dynamic, and could grow to gigabytes.
    outputs = [y if y.size else np.ones(np.maximum(y.shape, 1), y.dtype) for y in outputs]
    trials = [
        ([*inputs[:i], Operand(wild, constant), *inputs[i + 1 :]], parameters)
        for i, operand in enumerate(inputs)
        for wild in _wild_variants(as_operand(operand).value)
        for constant in (False, True)
    ] + [
        (list(inputs), {**parameters, name: wild})
        for name, value in parameters.items()
        for wild in _wild_variants(np.asarray(value))
    ]
    for trial_inputs, trial_parameters in trials:
        model, feeds = one_op_model(op, trial_inputs, outputs, False, **trial_parameters)
        try:
            results = Session(model, device).run(*feeds)
        except Error as error:
            assert "(node 0)" in error.text
        else:
            for result, declared in zip(results, outputs, strict=True):
                assert result.shape == declared.shape
