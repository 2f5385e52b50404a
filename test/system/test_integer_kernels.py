"""The cpu device's integer kernels, on each SIMD target and across the edges of their tiles.

The expected values come from NumPy in FLOAT64, and a result may be one step from them.
"""

import itertools
from dataclasses import replace

import numpy as np
import pytest
from ohnn import Quantization, Session
from operands import PER_TENSOR, stored
from oracle import Operand, assert_close, check_op, const, one_op_model, random
from simd import simd_target  # noqa: F401
from test_layer_ops import (
    DEPTHWISE,
    POOLS,
    RELU,
    RELU6,
    SAME,
    TRANSPOSED,
    activate,
    convolved,
    pool_windows,
)

pytestmark = pytest.mark.usefixtures("simd_target")

# The kind of the data, and the weights' type and zero points. Centred weights fit the dot
# products of four bytes; the others need pairs of 16 bits. Peaked ones are centred and mostly
# small, as trained weights are, which x86 without VNNI also takes as bytes.
LAYER_TYPES = [
    ("q-uint8", "int8", "centred"),
    ("q-int8", "uint8", "centred"),
    ("q-uint8", "int8", "peaked"),
    ("q-int8", "int8", "peaked"),
    ("q-int8", "int8", "anywhere"),
    ("q-uint8", "uint8", "anywhere"),
]
layer_types = pytest.mark.parametrize("types", LAYER_TYPES, ids="-".join)


def draw_layer(rng, types, x_shape, weight_shape):
    """Gives the three inputs, and their real values."""
    kind, dtype, zero_points = types
    filters, depth = weight_shape[0], np.prod(weight_shape[1:])
    x = stored(kind, rng.uniform(-1, 3, x_shape))
    zeros = random(rng, dtype, filters).tolist()
    if zero_points != "anywhere":
        zeros = [np.iinfo(dtype).min + 128] * filters
    scales = rng.uniform(0.01, 0.02, filters) / np.sqrt(depth)
    entries = Quantization(scales.tolist(), zeros)
    values = random(rng, dtype, *weight_shape)
    if zero_points == "peaked":
        values = np.where(rng.random(weight_shape) < 0.05, values, values // 3)
    weight = Operand(values, True, entries, 0)
    unit = x.quantization.scales[0] * scales
    bias = np.rint(rng.standard_normal(filters) / unit).astype(np.int32)
    return [x, weight, const(bias)], (x.real, weight.real, bias * unit)


@layer_types
def test_products_of_every_tile_shape(rng, types):
    sizes = itertools.product([1, 2, 3, 4, 5, 6, 7, 13], [1, 7, 8, 9, 16, 24, 33, 50])
    for (rows, columns), depth in zip(sizes, itertools.cycle([1, 2, 3, 7, 8, 9, 17, 35, 67])):
        inputs, (x, weight, bias) = draw_layer(rng, types, (rows, depth), (columns, depth))
        check_op("cpu", "FULL_CONNECTION", inputs, stored(types[0], x @ weight.T + bias))


@layer_types
@pytest.mark.parametrize("transpose_b", [False, True])
def test_product_of_several_blocks(rng, types, transpose_b):
    (x, weight, _), _ = draw_layer(rng, types, (2, 131, 1024), (300, 1024))
    y = stored(types[0], x.real @ weight.real.T)
    if not transpose_b:
        weight = replace(weight, value=weight.value.T, channel_axis=1)
    check_op("cpu", "MATMUL", [x, weight], y, dynamic=False, transpose_b=transpose_b)


CONVOLUTIONS = [
    ("CONV2D", (1, 23, 19, 3), (32, 7, 7, 3), {"pad": [3, 3, 3, 3], "strides": [2, 2]}),
    ("CONV2D", (2, 17, 15, 20), (27, 3, 3, 20), {"pad_mode": SAME, "activation_type": RELU6}),
    ("CONV2D", (2, 9, 9, 33), (16, 1, 1, 33), {"strides": [2, 2], "activation_type": RELU}),
    ("CONV2D", (1, 3, 2, 5), (9, 1, 1, 5), {"pad": [2, 1, 3, 4]}),
    ("CONV2D", (1, 2, 2, 9), (9, 5, 5, 9), {"pad": [2, 2, 2, 2]}),
    ("CONV2D", (1, 11, 12, 27), (57, 2, 3, 9), {"group": 3, "dilation": [2, 3], "pad_mode": SAME}),
    # So much padding that its taps are left out, and some never count.
    ("CONV2D", (2, 9, 13, 128), (70, 3, 3, 128), {"dilation": [4, 7], "pad_mode": SAME}),
    (
        "CONV2D",
        (1, 7, 20, 132),
        (130, 3, 5, 132),
        {"dilation": [8, 3], "pad": [8, 8, 6, 9], "strides": [1, 2], "activation_type": RELU},
    ),
    # Windows in patches: several across, some all padding, and lines that end within a word.
    ("CONV2D", (2, 5, 250, 4), (5, 3, 3, 4), {"pad_mode": SAME}),
    ("CONV2D", (1, 2, 30, 8), (70, 2, 3, 8), {"pad": [7, 6, 1, 9], "strides": [1, 1]}),
    ("CONV2D", (2, 21, 9, 1), (17, 10, 3, 1), {"pad_mode": SAME, "strides": [2, 2]}),
    ("CONV2D", (1, 6, 3, 3), (4, 3, 3, 3), {"pad_mode": SAME, "dilation": [2, 1]}),
    # Phases with unlike taps, pads past the kernel, and a phase with no output.
    (TRANSPOSED, (2, 9, 27, 16), (19, 3, 3, 16), {"pad_mode": SAME, "strides": [2, 2]}),
    (TRANSPOSED, (1, 5, 4, 7), (70, 2, 2, 7), {"strides": [2, 2], "activation_type": RELU}),
    (TRANSPOSED, (1, 6, 30, 8), (5, 4, 5, 8), {"pad": [5, 1, 7, 0], "strides": [2, 3]}),
    (
        TRANSPOSED,
        (1, 5, 5, 4),
        (9, 2, 2, 4),
        {"pad": [2, 0, 2, 0], "strides": [2, 2], "output_paddings": [1, 1]},
    ),
    (TRANSPOSED, (2, 1, 1, 5), (3, 3, 3, 5), {"pad": [1, 1, 0, 1], "strides": [3, 3]}),
    (TRANSPOSED, (1, 4, 6, 3), (8, 3, 2, 3), {}),
    # So few filters that several pixels share a row.
    ("CONV2D", (2, 11, 60, 5), (3, 4, 9, 5), {"pad_mode": SAME, "activation_type": RELU}),
    ("CONV2D", (1, 9, 24, 3), (4, 3, 3, 3), {"pad": [0, 1, 3, 2], "strides": [2, 2]}),
    ("CONV2D", (2, 3, 16, 4), (1, 1, 1, 4), {}),
    ("CONV2D", (1, 1, 8, 7), (2, 1, 5, 7), {"pad": [0, 0, 11, 9]}),
    (DEPTHWISE, (1, 5, 48, 8), (8, 3, 3, 1), {"pad_mode": SAME}),
    # Several filters for each channel.
    (DEPTHWISE, (2, 6, 7, 19), (38, 3, 3, 1), {"pad_mode": SAME}),
    (DEPTHWISE, (1, 6, 7, 11), (44, 2, 3, 1), {"strides": [2, 1]}),
    # Groups that are joined.
    ("CONV2D", (1, 7, 14, 6), (6, 3, 2, 2), {"group": 3}),
    (DEPTHWISE, (1, 7, 14, 3), (6, 3, 3, 1), {"pad_mode": SAME}),
    *[
        (DEPTHWISE, shape, (shape[3], size, size, 1), {"pad_mode": SAME, "strides": [step, step]})
        for shape in [(2, 9, 10, 37), (1, 1, 1, 16), (1, 4, 3, 3), (1, 3, 131, 16)]
        for size in (3, 5)
        for step in (1, 2)
    ],
    (DEPTHWISE, (1, 9, 11, 17), (17, 3, 3, 1), {"pad": [4, 0, 5, 1], "activation_type": RELU6}),
    # One line, with more taps than are converted at once, and with taps far apart.
    (DEPTHWISE, (1, 1, 700, 40), (40, 1, 141, 1), {"pad_mode": SAME}),
    (DEPTHWISE, (1, 1, 900, 16), (16, 1, 3, 1), {"pad_mode": SAME, "dilation": [1, 200]}),
    (DEPTHWISE, (1, 3, 300, 16), (16, 2, 7, 1), {"pad_mode": SAME, "strides": [1, 70]}),
    # The two rows of a pair share some of their lines, or none.
    *(
        (DEPTHWISE, (1, 13, 70, 19), (19, 7, 18, 1), {"pad": [4, 5, 8, 3]} | steps)
        for steps in ({}, {"strides": [2, 1]}, {"dilation": [2, 1]})
    ),
    (DEPTHWISE, (1, 9, 11, 24), (24, 4, 2, 1), {"dilation": [2, 3], "strides": [1, 3]}),
]


@layer_types
@pytest.mark.parametrize(("op", "x_shape", "weight_shape", "parameters"), CONVOLUTIONS)
def test_convolution(rng, types, op, x_shape, weight_shape, parameters):
    inputs, reals = draw_layer(rng, types, x_shape, weight_shape)
    y = stored(types[0], convolved(op, reals, parameters))
    check_op("cpu", op, inputs, y, dynamic=False, **parameters)


@pytest.mark.parametrize("depth", [2, 64, 32768, 70000])
@pytest.mark.parametrize("weight_zero", [0, 127])
def test_the_largest_products_do_not_saturate(depth, weight_zero):
    x = Operand(np.full((2, depth), 255, np.uint8), quantization=Quantization([1], [0]))
    values = np.repeat(np.int8([[-128], [127], [-100]]), depth, 1)
    weight = Operand(values, True, Quantization([1 / depth], [weight_zero]))
    check_op("cpu", "FULL_CONNECTION", [x, weight], stored("q-uint8", x.real @ weight.real.T))


def run_both_ways(inputs, y, **parameters):
    """With constant weights, which may take Winograd's method, and with fed ones, which do not."""
    for dynamic in (False, True):
        model, feeds = one_op_model("CONV2D", inputs, [y], dynamic, **parameters)
        with model, Session(model, "cpu", threads=2) as session:
            yield session.run(*feeds)[0]


@layer_types
@pytest.mark.parametrize("x_shape", [(2, 27, 22, 33), (1, 7, 5, 70), (1, 14, 14, 64)])
def test_winograd_gives_the_sums_of_a_direct_convolution(rng, types, x_shape):
    inputs, reals = draw_layer(rng, types, x_shape, (75, 3, 3, x_shape[3]))
    parameters = {"pad": [1, 2, 0, 1], "activation_type": RELU}
    y = stored(types[0], convolved("CONV2D", reals, parameters))
    constant, fed = run_both_ways(inputs, y, **parameters)
    assert_close(constant, y)
    np.testing.assert_array_equal(constant, fed)


# With 114 channels, the sums just leave room for the factor of the 4 x 4 method.
@pytest.mark.parametrize("channels", [114, 115, 116, 1830])
@pytest.mark.parametrize(("value", "zero"), [(-128, 0), (127, 0), (127, -128)])
def test_the_largest_convolutions_do_not_wrap(channels, value, zero):
    x = Operand(np.full((1, 18, 18, channels), 255, np.uint8), quantization=Quantization([1], [0]))
    entries = Quantization([1 / channels], [zero])
    weight = Operand(np.full((32, 3, 3, channels), value, np.int8), True, entries)
    y = stored("q-uint8", np.full((1, 16, 16, 32), 255.0 * 9 * (value - zero)))
    check_op("cpu", "CONV2D", [x, weight, const(np.zeros(32, np.int32))], y, dynamic=False)


@pytest.mark.parametrize(
    ("op", "x_shape", "weight_shape"),
    [
        ("CONV2D", (1, 7, 7, 128), (250, 3, 3, 128)),
        ("CONV2D", (1, 30, 30, 64), (48, 3, 3, 64)),
        (DEPTHWISE, (1, 1, 999, 64), (64, 1, 9, 1)),
        (DEPTHWISE, (1, 3, 999, 64), (64, 3, 3, 1)),
    ],
)
def test_threads_do_not_change_a_result(rng, op, x_shape, weight_shape):
    inputs, reals = draw_layer(rng, LAYER_TYPES[0], x_shape, weight_shape)
    y = stored("q-uint8", convolved(op, reals, {}))
    model, feeds = one_op_model(op, inputs, [y])
    results = [Session(model, "cpu", threads=count).run(*feeds)[0] for count in (1, 3)]
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("kind", PER_TENSOR)
@pytest.mark.parametrize(
    ("op", "function"), [("ADD", np.add), ("SUB", np.subtract), ("MUL", np.multiply)]
)
def test_arithmetic(rng, kind, op, function):
    for shapes in [
        ((3, 37), (3, 37)),
        ((3, 150), (150,)),
        ((2, 5, 19), (19,)),
        ((4, 1), (3, 1, 33)),
        ((7,), (1,)),
    ]:
        a, b = (stored(kind, rng.uniform(-3, 5, shape)) for shape in shapes)
        check_op("cpu", op, [a, b], stored(kind, function(a.real, b.real)))


@pytest.mark.parametrize("kind", PER_TENSOR)
@pytest.mark.parametrize(("op", "reduce"), [("AVG_POOL", np.nanmean), ("MAX_POOL", np.nanmax)])
def test_pools(rng, kind, op, reduce):
    for (shape, parameters), channels in zip(POOLS[:5], [1, 16, 19, 35, 8], strict=True):
        x = stored(kind, 4 * rng.standard_normal((*shape[:3], channels)))
        y = activate(reduce(pool_windows(x.real, parameters, np.nan), (4, 5)), parameters)
        check_op("cpu", op, [x], stored(kind, y), **parameters)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("channels", [15, 16, 31, 32, 50, 64, 150])
def test_a_max_pool_that_keeps_its_scale_picks_bytes(rng, dtype, channels):
    quantization = Quantization([0.5], [3])
    for shape, parameters in POOLS[:5]:
        codes = rng.integers(0, 256, (*shape[:3], channels), np.uint8).view(dtype)
        plain = {name: value for name, value in parameters.items() if name != "activation_type"}
        largest = np.nanmax(pool_windows(np.float64(codes), plain, np.nan), (4, 5))
        x, y = (Operand(v.astype(dtype), quantization=quantization) for v in (codes, largest))
        check_op("cpu", "MAX_POOL", [x], y, tolerance=0, **plain)


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_casts_round_halves_away_from_zero(dtype):
    x = np.float32([*np.arange(-300, 300) / 4, np.nan, np.inf, -np.inf])
    steps = np.nan_to_num(x.astype(np.float64) * 2, posinf=1e3, neginf=-1e3) + 3
    limits = np.iinfo(dtype)
    rounded = np.clip(np.trunc(steps + np.copysign(0.5, steps)), limits.min, limits.max)
    y = Operand(rounded.astype(dtype), quantization=Quantization([0.5], [3]))
    check_op("cpu", "QUANT_DTYPE_CAST", [x], y, tolerance=0, src_t=0, dst_t=0)
    check_op("cpu", "QUANT_DTYPE_CAST", [y], np.float32(y.real), tolerance=0, src_t=0, dst_t=0)
