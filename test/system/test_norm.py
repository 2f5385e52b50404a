"""Softmax and the normalisations, against NumPy."""

from dataclasses import replace

import numpy as np
import pytest
from operands import PER_TENSOR, REALS, draw, stored
from oracle import FLOAT_TYPES, check_op, const

# NaN is among the expected results.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

# For operators whose channels, and so whose per-channel entries, may not come last.
UNCHANNELLED = FLOAT_TYPES + PER_TENSOR
EPSILON = 0.25  # Large enough to show in every type.


def log_softmax(x, axis):
    shifted = x - x.max(axis, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def standardize(x, axes, epsilon):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("parameters", [{}, {"axis": 1}, {"axis": -1}, {"axis": -3}], ids=str)
def test_softmax(device, rng, kind, parameters):
    x = draw(rng, kind, 3, 4, 37)
    expected = np.exp(log_softmax(x.real, parameters.get("axis", -1)))
    check_op(device, "SOFTMAX", [x], stored(kind, expected), **parameters)
    expected = log_softmax(x.real, parameters.get("axis", 0))
    check_op(device, "LOG_SOFTMAX", [x], stored(kind, expected), **parameters)


@pytest.mark.parametrize("kind", FLOAT_TYPES)
def test_softmax_of_special_values(device, kind):
    rows = [[3e4, -3e4, 3e4], [-np.inf, 0, 1], [-np.inf] * 3, [0, np.inf, 1], [0, 1, np.nan]]
    x = stored(kind, rows)
    expected = log_softmax(x.real, 1)
    check_op(device, "SOFTMAX", [x], stored(kind, np.exp(expected)), axis=1)
    check_op(device, "LOG_SOFTMAX", [x], stored(kind, expected), axis=1)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("parameters", [{}, {"begin_norm_axis": 2, "epsilon": EPSILON}], ids=str)
def test_layer_norm(device, rng, kind, parameters):
    x, axis = draw(rng, kind, 2, 3, 37), parameters.get("begin_norm_axis", 1)
    gamma, beta = (draw(rng, kind, *x.value.shape[axis:]) for _ in range(2))
    epsilon = np.float32(parameters.get("epsilon", 1e-7))
    expected = standardize(x.real, tuple(range(axis, 3)), epsilon) * gamma.real + beta.real
    inputs = [x, const(gamma), const(beta)]
    check_op(device, "LAYER_NORM", inputs, stored(kind, expected), **parameters)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize("parameters", [{}, {"epsilon": EPSILON}], ids=str)
def test_batch_norm(device, rng, kind, parameters):
    x, scale, offset, mean = (draw(rng, kind, *shape) for shape in [(2, 3, 4, 19), *[(19,)] * 3])
    variance = draw(rng, kind, 19, positive=True)
    deviation = np.sqrt(variance.real + np.float32(parameters.get("epsilon", 1e-4)))
    expected = (x.real - mean.real) / deviation * scale.real + offset.real
    inputs = [x, *map(const, (scale, offset, mean, variance))]
    check_op(device, "BATCH_NORM", inputs, stored(kind, expected), **parameters)


@pytest.mark.parametrize("kind", UNCHANNELLED)
@pytest.mark.parametrize(
    ("shape", "layout", "axis"),
    [
        ((2, 3, 19), "NONE", 1),
        ((2, 3, 5, 3), "NONE", 1),
        ((2, 3, 5, 3), "NHWC", 3),
        ((2, 4, 5, 3), "NONE", 3),
        ((2, 3, 2, 4, 5), "NCHW", 1),
    ],
)
def test_instance_norm(device, rng, kind, shape, layout, axis):
    x = replace(draw(rng, kind, *shape), layout=layout)
    scale, bias = draw(rng, kind, 3), draw(rng, kind, 3)
    spatial = tuple(range(1, len(shape) - 1))
    result = standardize(np.moveaxis(x.real, axis, -1), spatial, EPSILON) * scale.real + bias.real
    expected = stored(kind, np.moveaxis(result, -1, axis))
    check_op(device, "INSTANCE_NORM", [x, const(scale), const(bias)], expected, epsilon=EPSILON)


@pytest.mark.parametrize("kind", REALS)
@pytest.mark.parametrize(
    "parameters",
    [{}, {"axis": [-1], "epsilon": 100.0}, {"axis": [2, 0], "activation_type": np.int8(1)}],
    ids=["default", "last", "outer"],
)
def test_l2_normalize(device, rng, kind, parameters):
    x = draw(rng, kind, 3, 4, 5)
    squares = np.sum(x.real**2, tuple(parameters.get("axis", range(3))), keepdims=True)
    expected = x.real / np.sqrt(np.maximum(squares, parameters.get("epsilon", 0)))
    if "activation_type" in parameters:
        expected = np.maximum(expected, 0)
    check_op(device, "L2_NORMALIZE", [x], stored(kind, expected), **parameters)


@pytest.mark.parametrize("kind", UNCHANNELLED)
@pytest.mark.parametrize("radius", [0, 1, 2, 5, 9, 2**63 - 1])
@pytest.mark.parametrize(("layout", "axis"), [("NONE", 3), ("NCHW", 1)])
def test_lrn(device, rng, kind, radius, layout, axis):
    x = replace(draw(rng, kind, 2, 11, 2, 15), layout=layout)
    channels = np.arange(x.value.shape[axis])
    near = abs(channels[:, None] - channels) <= radius
    sums = np.moveaxis(np.moveaxis(x.real**2, axis, -1) @ near, -1, axis)
    expected = stored(kind, x.real / (2 + 0.125 * sums) ** 0.75)
    check_op(device, "LRN", [x], expected, depth_radius=radius, bias=2.0, alpha=0.125, beta=0.75)


@pytest.mark.parametrize("shape", [(0, 3, 3), (2, 3, 0)])
@pytest.mark.parametrize("op", ["SOFTMAX", "LOG_SOFTMAX", "L2_NORMALIZE", "LRN", "INSTANCE_NORM"])
def test_empty_tensor(device, op, shape):
    x = np.zeros(shape, np.float32)
    weights = [np.ones(3, np.float32)] * 2 if op == "INSTANCE_NORM" else []
    check_op(device, op, [x, *weights], x)
