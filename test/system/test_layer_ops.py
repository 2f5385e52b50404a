"""Convolutions, pools, matrix products, resizing, LSTM and detection.

The expected values come from NumPy in FLOAT64, or from ONNX Runtime.
"""

from dataclasses import replace

import numpy as np
import onnx
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from operands import PER_TENSOR, REALS, stored
from oracle import FLOAT_TYPES, TOLERANCES, check_op, check_wild_values, const, random

SAME, VALID = np.int8(0), np.int8(1)
RELU, RELU6 = np.int8(1), np.int8(2)
NCHW, NHWC = (0, 3, 1, 2), (0, 2, 3, 1)

# The kinds of the data and of the weights.
WEIGHTED_TYPES = [
    *[(name, name) for name in FLOAT_TYPES + PER_TENSOR],
    *[(name, "q-int8-channels") for name in FLOAT_TYPES + PER_TENSOR],
    ("float32", "q-int8"),
]


def activate(y, parameters):
    fuse = parameters.get("activation_type", parameters.get("activationtype", 0))
    return np.clip(y, *[(-np.inf, np.inf), (0, np.inf), (0, 6)][fuse])


def draw_weighted(rng, types, x_shape, weight_shape):
    """Gives the three inputs, and their real values."""
    x = stored(types[0], 2 * rng.standard_normal(x_shape) + 0.5)
    weight = const(stored(types[1], rng.standard_normal(weight_shape) / 2, 0))
    bias = rng.standard_normal(weight_shape[0])
    if x.quantization is None:
        step, steps = 1, bias.astype(x.value.dtype)
    else:
        step = x.quantization.scales[0] * np.array(weight.quantization.scales)
        steps = np.rint(bias / step).astype(np.int32)
    return [x, weight, const(steps)], (x.real, weight.real, steps.astype(np.float64) * step)


def windows(x, kernel, strides, dilation, parameters, fill):
    """The windows of an NHWC image, as [N, rows, columns, C, kH, kW]."""
    size, strides = np.array(x.shape[1:3]), np.array(strides)
    extent = (np.array(kernel) - 1) * dilation + 1
    pads = np.reshape(parameters.get("pad", [0] * 4), (2, 2))
    if parameters.get("pad_mode") == SAME:
        total = np.maximum((-(-size // strides) - 1) * strides + extent - size, 0)
        pads = np.stack([total // 2, total - total // 2], 1)
    elif parameters.get("round_mode"):
        pads[:, 1] += strides - 1
    view = sliding_window_view(
        np.pad(x, [(0, 0), *pads, (0, 0)], constant_values=fill), tuple(extent), (1, 2)
    )
    return view[:, :: strides[0], :: strides[1], :, :: dilation[0], :: dilation[1]]


def convolve(x, weight, bias, groups, parameters):
    strides, dilation = parameters.get("strides", [1, 1]), parameters.get("dilation", [1, 1])
    patches = windows(x, weight.shape[1:3], strides, dilation, parameters, 0)
    pairs = zip(np.split(patches, groups, 3), np.split(weight, groups), strict=True)
    return np.concatenate([np.einsum("nijcab,oabc->nijo", *pair) for pair in pairs], 3) + bias


def convolve_transposed(x, weight, bias, groups, parameters):
    strides = np.array(parameters.get("strides", [1, 1]))
    dilation = parameters.get("dilation", [1, 1])
    extra = np.array(parameters.get("output_paddings", 0))
    size = np.array(x.shape[1:3])
    full = (size - 1) * strides + (np.array(weight.shape[1:3]) - 1) * dilation + 1
    before, after = np.reshape(parameters.get("pad", [0] * 4), (2, 2)).T
    out = full + extra - before - after
    if parameters.get("pad_mode") == SAME:
        out = size * strides + extra
        before = np.maximum(full - out, 0) // 2
    y = np.zeros((len(x), *(full + out), len(weight)))
    for a, b in np.ndindex(weight.shape[1:3]):
        pairs = zip(np.split(x, groups, 3), np.split(weight[:, a, b], groups), strict=True)
        spread = y[:, a * dilation[0] :: strides[0], b * dilation[1] :: strides[1]]
        spread[:, : size[0], : size[1]] += np.concatenate([u @ w.T for u, w in pairs], 3)
    return y[:, before[0] :, before[1] :][:, : out[0], : out[1]] + bias


DEPTHWISE, TRANSPOSED = "DEPTHWISE_CONV2D_NATIVE", "CONV2D_TRANSPOSE"
CONVOLUTIONS = [
    ("CONV2D", (2, 5, 6, 3), (7, 1, 1, 3), {}),
    ("CONV2D", (1, 9, 8, 3), (17, 3, 3, 3), {"pad_mode": SAME, "strides": [2, 2]}),
    ("CONV2D", (1, 7, 7, 5), (4, 2, 3, 5), {"pad": [1, 0, 4, 2], "activation_type": RELU6}),
    ("CONV2D", (2, 9, 8, 4), (6, 3, 2, 2), {"group": 2, "dilation": [2, 3], "strides": [1, 2]}),
    ("CONV2D", (1, 4, 4, 2), (3, 3, 3, 2), {"pad_mode": VALID, "pad": [1, 1, 0, 0]}),
    ("CONV2D", (1, 5, 5, 2), (3, 2, 2, 2), {"pad_mode": SAME, "pad": [3, 3, 3, 3]}),
    ("CONV2D", (0, 3, 3, 2), (3, 2, 2, 2), {}),
    (DEPTHWISE, (2, 6, 7, 19), (19, 3, 3, 1), {"pad_mode": SAME, "activation_type": RELU}),
    (DEPTHWISE, (1, 8, 7, 3), (6, 2, 3, 1), {"strides": [2, 1], "dilation": [3, 2]}),
    (TRANSPOSED, (2, 3, 4, 3), (3, 2, 2, 3), {"strides": [2, 2], "activation_type": RELU}),
    (TRANSPOSED, (1, 3, 4, 4), (6, 3, 2, 2), {"group": 2, "dilation": [2, 1], "pad_mode": VALID}),
    (TRANSPOSED, (1, 3, 3, 2), (5, 3, 4, 2),
     {"strides": [2, 3], "pad": [1, 0, 2, 1], "output_paddings": [1, 2]}),
    (TRANSPOSED, (1, 4, 3, 2), (3, 5, 1, 2), {"strides": [2, 3], "pad_mode": SAME}),
    (TRANSPOSED, (1, 2, 2, 2), (2, 5, 4, 1),
     {"strides": [2, 2], "pad_mode": SAME, "output_paddings": 1, "group": 2}),
]  # fmt: skip


def convolved(op, inputs, parameters):
    oracle = convolve_transposed if op == TRANSPOSED else convolve
    groups = inputs[0].shape[3] // inputs[1].shape[3]
    return activate(oracle(*inputs, groups, parameters), parameters)


@pytest.mark.parametrize("types", WEIGHTED_TYPES, ids="-".join)
@pytest.mark.parametrize(("op", "x_shape", "weight_shape", "parameters"), CONVOLUTIONS)
def test_convolution(device, rng, types, op, x_shape, weight_shape, parameters):
    inputs, reals = draw_weighted(rng, types, x_shape, weight_shape)
    check_op(device, op, inputs, stored(types[0], convolved(op, reals, parameters)), **parameters)


POOLS = [
    ((2, 7, 8, 3), {"kernel_size": [2, 3]}),
    ((1, 7, 8, 19), {"kernel_size": [3, 3], "stride": [2, 2], "pad_mode": SAME}),
    ((1, 6, 5, 2), {"kernel_size": [3, 2], "pad": [2, 1, 0, 1], "activation_type": RELU}),
    ((1, 6, 7, 2), {"kernel_size": [3, 2], "stride": [2, 2], "round_mode": np.int32(1)}),
    ((2, 4, 5, 3), {"global": True, "activation_type": RELU6}),
    ((0, 4, 4, 2), {"kernel_size": [2, 2], "pad_mode": VALID}),
]


def pool_windows(x, parameters, fill):
    kernel = parameters.get("kernel_size", x.shape[1:3])
    return windows(x, kernel, parameters.get("stride", [1, 1]), [1, 1], parameters, fill)


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize(("op", "reduce"), [("AVG_POOL", np.nanmean), ("MAX_POOL", np.nanmax)])
@pytest.mark.parametrize(("shape", "parameters"), POOLS)
def test_pool(device, rng, dtype, op, reduce, shape, parameters):
    x = stored(dtype, 4 * rng.standard_normal(shape))
    y = activate(reduce(pool_windows(x.real, parameters, np.nan), (4, 5)), parameters)
    check_op(device, op, [x], stored(dtype, y), **parameters)


@pytest.mark.parametrize(("op", "x_shape", "weight_shape", "parameters"), CONVOLUTIONS)
def test_convolution_survives_wild_values(device, op, x_shape, weight_shape, parameters):
    inputs = [np.ones(shape, np.float32) for shape in (x_shape, weight_shape, weight_shape[0])]
    y = convolved(op, inputs, parameters).astype(np.float32)
    check_wild_values(device, op, inputs, [y], **parameters)


@pytest.mark.parametrize("op", ["AVG_POOL", "MAX_POOL"])
@pytest.mark.parametrize(("shape", "parameters"), POOLS[:4])
def test_pool_survives_wild_values(device, op, shape, parameters):
    x = np.ones(shape, np.float32)
    check_wild_values(device, op, [x], [pool_windows(x, parameters, 0)[..., 0, 0]], **parameters)


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "uint64"])
def test_max_pool_of_integers_is_exact(device, rng, dtype):
    shape, parameters = POOLS[1]
    x = random(rng, dtype, *shape)
    y = pool_windows(x, parameters, np.iinfo(dtype).min).max((4, 5))
    check_op(device, "MAX_POOL", [x], y, **parameters)


MATMULS = [
    ((7, 9), (9, 19), {}),
    ((2, 1, 5, 4), (3, 6, 5), {"transpose_a": True, "transpose_b": True}),
    ((3, 4, 5), (17, 5), {"transpose_b": True, "activation_type": RELU}),
    ((4, 5), (2, 5, 3), {"activation_type": RELU6}),
    ((5,), (5, 3), {}),
    ((3, 0), (0, 2), {}),
    ((0, 3), (3, 2), {}),
]


def multiply(a, b, parameters):
    a = np.atleast_2d(a)
    a, b = (m.mT if parameters.get(f"transpose_{n}") else m for n, m in [("a", a), ("b", b)])
    return a @ b


@pytest.mark.parametrize("types", WEIGHTED_TYPES, ids="-".join)
@pytest.mark.parametrize(("a_shape", "b_shape", "parameters"), MATMULS)
def test_matmul(device, rng, types, a_shape, b_shape, parameters):
    a = stored(types[0], 2 * rng.standard_normal(a_shape))
    b = stored(types[1], rng.standard_normal(b_shape), -2 if "transpose_b" in parameters else -1)
    y = activate(multiply(a.real, b.real, parameters), parameters)
    check_op(device, "MATMUL", [a, const(b)], stored(types[0], y), **parameters)


@pytest.mark.parametrize("dtype", ["int32", "int64", "uint64"])
def test_matmul_of_integers_is_exact(device, rng, dtype):
    a, b = random(rng, dtype, 2, 3, 5), random(rng, dtype, 5, 4)
    check_op(device, "MATMUL", [a, b], a @ b)
    check_op(device, "MATMUL", [a[0, 0], b[:, 0]], a[0, 0] @ b[:, 0])


@pytest.mark.parametrize("types", WEIGHTED_TYPES, ids="-".join)
@pytest.mark.parametrize(
    ("x_shape", "y_shape", "input_count", "parameters"),
    [
        ((7, 12), (7, 19), 3, {}),
        ((2, 3, 4, 2), (4, 19), 2, {"activationtype": RELU}),
        ((2, 5, 3, 4), (2, 5, 19), 3, {"axis": 2, "has_bias": True, "activationtype": RELU6}),
        ((3, 4), (19,), 3, {"use_axis": True, "has_bias": False}),
        ((0, 12), (0, 19), 3, {}),
    ],
)
def test_full_connection(device, rng, types, x_shape, y_shape, input_count, parameters):
    inputs, (x, weight, bias) = draw_weighted(rng, types, x_shape, (19, 12))
    y = x.reshape(-1, 12) @ weight.T + bias * parameters.get("has_bias", input_count == 3)
    expected = stored(types[0], activate(y, parameters).reshape(y_shape))
    check_op(device, "FULL_CONNECTION", inputs[:input_count], expected, **parameters)


def onnx_node(op, inputs, output_count=1, **attributes):
    """Runs one node on ONNX Runtime, in FLOAT32. None leaves an input out."""
    names = ["" if value is None else f"in{i}" for i, value in enumerate(inputs)]
    outputs = [f"out{i}" for i in range(output_count)]
    constants = [
        onnx.numpy_helper.from_array(np.float32(x) if x.dtype.kind == "f" else x, name)
        for name, x in zip(names, inputs, strict=True)
        if name
    ]
    node = onnx.helper.make_node(op, names, outputs, **attributes)
    results = [onnx.helper.make_empty_tensor_value_info(name) for name in outputs]
    graph = onnx.helper.make_graph([node], op, [], results, constants)
    opsets = [onnx.helper.make_opsetid("", 18)]
    model = onnx.helper.make_model_gen_version(graph, opset_imports=opsets)
    # Not at the top: the Arm tests import this file, and loading it crashes under qemu-user.
    import onnxruntime

    return onnxruntime.InferenceSession(model.SerializeToString()).run(None, {})


def onnx_tolerance(dtype):
    """Our FLOAT64 is compared with a FLOAT32 result."""
    return TOLERANCES["float32"] if dtype == "float64" else None


@pytest.mark.parametrize("dtype", REALS)
@pytest.mark.parametrize("size", [(7, 12), (2, 3), (1, 1)])
@pytest.mark.parametrize("mode", range(3))
def test_resize_bilinear(device, rng, dtype, size, mode):
    x = stored(dtype, rng.standard_normal((2, 4, 5, 3)))
    (y,) = onnx_node(
        "Resize",
        [x.real.transpose(NCHW), None, None, np.array([2, 3, *size])],
        mode="linear",
        coordinate_transformation_mode=["asymmetric", "align_corners", "half_pixel"][mode],
    )
    arguments = device, "RESIZE_BILINEAR", [x], stored(dtype, y.transpose(NHWC))
    options = {"tolerance": onnx_tolerance(dtype), "coordinate_transform_mode": np.int8(mode)}
    check_op(*arguments, new_height=size[0], new_width=size[1], **options)
    check_op(*arguments, dynamic=False, **options)


def draw_lstm(rng, dtype, steps, directions):
    """3 sequences of 4 features, and 5 units."""
    shapes = [(directions, *shape) for shape in [(20, 4), (20, 5), (40,), (3, 5), (3, 5)]]
    return [random(rng, dtype, *shape) / 2 for shape in [(steps, 3, 4), *shapes]]


def onnx_lstm(x, weight, recurrence, bias, hidden, cell):
    direction = "forward" if len(weight) == 1 else "bidirectional"
    inputs = [x, weight, recurrence, bias, None, hidden, cell]
    y, hidden, cell = onnx_node("LSTM", inputs, 3, hidden_size=5, direction=direction)
    return [np.concatenate(y.swapaxes(0, 1), -1), hidden, cell]


@pytest.mark.parametrize("dtype", FLOAT_TYPES)
@pytest.mark.parametrize("bidirectional", [False, True])
@pytest.mark.parametrize("has_bias", [False, True])
def test_lstm(device, rng, dtype, bidirectional, has_bias):
    x, weight, recurrence, bias, *states = draw_lstm(rng, dtype, 6, 1 + bidirectional)
    expected = [y.astype(dtype) for y in onnx_lstm(x, weight, recurrence, bias * has_bias, *states)]
    inputs = [x, const(weight), const(recurrence), const(bias), *states]
    parameters = {"bidirectional": bidirectional, "has_bias": has_bias}
    check_op(device, "LSTM", inputs, expected, onnx_tolerance(dtype), **parameters)


@pytest.mark.parametrize("steps", [0, 4])
def test_lstm_zoneout_without_the_axis_of_directions(device, rng, steps):
    x, *others = draw_lstm(rng, "float32", steps, 1)
    *weights, hidden, cell = others
    y = np.zeros((steps, 3, 5), np.float32)
    for t in range(steps):
        y[t], new_hidden, new_cell = onnx_lstm(x[t : t + 1], *weights, hidden, cell)
        hidden, cell = 0.25 * hidden + 0.75 * new_hidden, 0.5 * cell + 0.5 * new_cell
    inputs = [x, *(operand[0] for operand in others)]
    check_op(device, "LSTM", inputs, [y, hidden[0], cell[0]], zoneout_hidden=0.25, zoneout_cell=0.5)


DETECTION = {
    "scale": [5.0, 4.0, 8.0, 10.0],
    "nms_iou_threshold": 0.3,
    "nms_score_threshold": 0.4,
    "detections_per_class": 4,
    "max_classes_per_detection": 2,
    "num_classes": 3,
}


def detect(codes, scores, anchors, regular, most):
    """The rows of box, class and score; ONNX Runtime does the suppression."""
    centres = anchors[:, :2] + anchors[:, 2:] * codes[:, :2] / [10, 8]
    halves = anchors[:, 2:] * np.exp(codes[:, 2:] / [5, 4]) / 2
    boxes = np.hstack([centres - halves, centres + halves])
    rivals = scores.T if regular else scores.max(1)[None]
    limits = [np.array([4 if regular else most]), np.array([0.3]), np.array([0.4])]
    (kept,) = onnx_node("NonMaxSuppression", [boxes[None], rivals[None], *limits])
    if regular:
        pairs = sorted(((box, label) for _, label, box in kept), key=lambda at: -scores[at])[:most]
    else:
        pairs = [(box, label) for box in kept[:, 2] for label in np.argsort(-scores[box])[:2]]
    return [[*boxes[box], label, scores[box, label]] for box, label in pairs]


@pytest.mark.parametrize("dtype", ["float16", "float32", "q-uint8"])
@pytest.mark.parametrize("regular", [False, True])
@pytest.mark.parametrize(("background", "most"), [(0, 5), (1, 40)])
def test_detection_post_process(device, rng, dtype, regular, background, most):
    codes = stored(dtype, rng.standard_normal((1, 40, 4)))
    anchors = stored(dtype, rng.uniform([0, 0, 0.3, 0.3], [1, 1, 0.6, 0.6], (40, 4)))
    # Distinct in every type, and none at the threshold.
    scores = stored(dtype, np.linspace(0, 1, 2))
    scores = scores.holding((rng.permutation(128)[: 40 * 3].reshape(1, 40, 3) * 2 + 1) / 255)
    rows = detect(codes.real[0], scores.real[0], anchors.real, regular, most)
    assert 5 <= len(rows) < 2 * 40, "some boxes are kept and some suppressed"
    highest = scores.holding(np.ones((1, 40, background))).value
    scores = replace(scores, value=np.concatenate([highest, scores.value], 2))

    table = np.zeros((1, 2 * most, 6), "float32" if codes.quantization else dtype)
    table[0, : len(rows)] = rows
    expected = [table[..., :4], table[..., 4], table[..., 5], np.array([len(rows)], table.dtype)]
    parameters = {**DETECTION, "max_detections": most, "use_regular_nms": regular}
    inputs = [codes, scores, const(anchors)]
    check_op(device, "DETECTION_POST_PROCESS", inputs, expected, **parameters)
