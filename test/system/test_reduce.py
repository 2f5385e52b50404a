"""Reductions, ArgMax and TopK, against NumPy."""

import numpy as np
import pytest
from ohnn import Error
from operands import ANY_KIND, INTEGERS, NUMBERS, REALS, draw, draw_with_ties, numbers, stored
from oracle import FLOAT_TYPES, INDEX_TYPES, check_op, const

# Overflow and NaN are among the expected results.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def mean(x, axis, keepdims):
    if x.dtype.kind == "f":
        return np.mean(x, axis, keepdims=keepdims)
    total = np.sum(x.astype(object), axis, keepdims=True)  # Python's integers do not overflow.
    result = (np.sign(total) * (abs(total) // (x.size // total.size))).astype(x.dtype)
    return result if keepdims else result.squeeze(axis)


def length(x, axis, keepdims):
    return np.sqrt(np.sum(x * x, axis, keepdims=keepdims))


REDUCTIONS = {
    "REDUCE_L2": (REALS, length),
    "REDUCE_MAX": (NUMBERS, np.max),
    "REDUCE_MEAN": (NUMBERS, mean),
    "REDUCE_MIN": (NUMBERS, np.min),
    "REDUCE_PROD": (NUMBERS, np.prod),
    "REDUCE_SUM": (NUMBERS, np.sum),
    "REDUCE_ALL": (["bool"], np.all),
}
OF_REALS = [op for op, (kinds, _) in REDUCTIONS.items() if "float32" in kinds]
AXES = [0, [-1], [2, 0], [1, 2], [0, 1, 2]]


@pytest.mark.parametrize("keep", [False, True])
@pytest.mark.parametrize(
    ("op", "kind"), [(op, kind) for op, (kinds, _) in REDUCTIONS.items() for kind in kinds]
)
def test_reduction(device, rng, op, kind, keep):
    x = draw(rng, kind, 2, 3, 5)
    for axes in AXES:
        result = REDUCTIONS[op][1](numbers(x), axis=tuple(np.ravel(axes)), keepdims=keep)
        listed = const(axes, rng.choice(INDEX_TYPES))
        check_op(device, op, [x, listed], stored(kind, result), keep_dims=keep)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("op", OF_REALS)
def test_reduce_to_end_applies_the_coefficient(device, rng, op, kind):
    x = draw(rng, kind, 4, 3, 2)
    expected = stored(kind, -0.5 * REDUCTIONS[op][1](x.real, axis=(1, 2), keepdims=False))
    check_op(device, op, [x, const([1])], expected, reduce_to_end=True, coeff=-0.5)


@pytest.mark.parametrize("kind", FLOAT_TYPES)
@pytest.mark.parametrize("op", OF_REALS)
def test_reduction_of_special_values(device, rng, op, kind):
    x = draw(rng, kind, 4, 4).value
    x[0, 1], x[1, 3], x[2, 0], x[2, 2] = np.nan, np.inf, -np.inf, np.inf
    for axis in 0, 1:
        result = REDUCTIONS[op][1](x.astype(np.float64), axis=axis, keepdims=False)
        check_op(device, op, [x, const([axis])], stored(kind, result))


@pytest.mark.parametrize(
    ("op", "identity"),
    [
        ("REDUCE_L2", 0),
        ("REDUCE_MAX", -np.inf),
        ("REDUCE_MEAN", np.nan),
        ("REDUCE_MIN", np.inf),
        ("REDUCE_PROD", 1),
        ("REDUCE_SUM", 0),
    ],
)
def test_reduction_of_nothing(device, op, identity):
    x = np.zeros((3, 0), np.float32)
    check_op(device, op, [x, const([1])], np.full(3, identity, np.float32))
    check_op(device, op, [x, const([0])], x[0])


@pytest.mark.parametrize("kind", ANY_KIND)
def test_all(device, rng, kind):
    x = draw_with_ties(rng, kind, 2, 3, 5)
    for keep, axes in enumerate(AXES):
        expected = np.all(numbers(x), tuple(np.ravel(axes)), keepdims=keep > 0)
        check_op(device, "ALL", [x, const(axes)], expected, keep_dims=keep)


def largest(x, k, axis):
    """A stable rising sort of the mirrored axis, read backwards, puts ties in rising order."""
    mirrored = np.flip(np.argsort(np.flip(x, axis), axis, kind="stable"), axis)
    return np.take(x.shape[axis] - 1 - mirrored, range(k), axis)


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize(
    ("k", "parameters"), [(4, {}), (1, {"axis": 0}), (7, {"axis": -2}), (5, {"sorted": False})]
)
def test_top_k(device, rng, kind, k, parameters):
    x, axis = draw_with_ties(rng, kind, 3, 7, 37), parameters.get("axis", -1)
    indices = largest(numbers(x), k, axis)
    if "sorted" in parameters:
        indices.sort(axis)
    values = stored(kind, np.take_along_axis(numbers(x), indices, axis))
    expected = [values, indices.astype(rng.choice(INDEX_TYPES))]
    check_op(device, "TOP_K", [x, const(k, rng.choice(INTEGERS))], expected, **parameters)


@pytest.mark.parametrize("kind", NUMBERS)
@pytest.mark.parametrize("axis", [0, 1, -1])
def test_arg_max(device, rng, kind, axis):
    x = draw_with_ties(rng, kind, 3, 7, 37)
    for keep, dtype in zip((False, True), INDEX_TYPES, strict=True):
        expected = np.argmax(numbers(x), axis, keepdims=keep).astype(dtype)
        check_op(device, "ARG_MAX", [x], expected, axis=axis, keepdims=keep)
    indices = largest(numbers(x), 3, axis)
    check_op(device, "ARG_MAX", [x], indices, axis=axis, top_k=3)
    values = stored(kind, np.take_along_axis(numbers(x), indices, axis))
    check_op(device, "ARG_MAX", [x], values, axis=axis, top_k=3, out_max_value=True)


def test_nan_is_the_largest(device, rng):
    x = rng.choice(np.array([np.nan, np.inf, -np.inf, 0, 1], np.float32), (20, 6))
    check_op(device, "ARG_MAX", [x], np.argmax(x, -1))
    indices = largest(x, 6, -1)
    check_op(device, "TOP_K", [x, const(6)], [np.take_along_axis(x, indices, -1), indices])


@pytest.mark.parametrize("value", [-(2**63), -3, 4, 2**32 + 1, 2**63 - 1])
def test_a_wild_axis_or_k_fails_the_run(device, value):
    x = np.ones((2, 3), np.float32)
    with pytest.raises(Error, match=rf"RunSync.*'axes'.*found {value}"):
        check_op(device, "REDUCE_SUM", [x, np.array([value])], x[0])
    with pytest.raises(Error, match=rf"RunSync.*'k'.*found {value}"):
        check_op(device, "TOP_K", [x, np.array([value])], [x, x.astype(np.int32)])
