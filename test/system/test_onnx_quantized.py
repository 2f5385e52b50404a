"""Quantised ONNX models. The expected values come from NumPy, or from ONNX Runtime."""

import numpy as np
import onnx
import pytest
from ohnn import Error, Session
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_text import open_in_onnxruntime
from onnxruntime import quantization
from oracle import random
from simd import simd_target  # noqa: F401

node = helper.make_node


def make_model(nodes, feeds, constants, output_type=np.float32, rank=None):
    """The last node gives the output."""

    def declare(name, dtype, shape):
        code = helper.np_dtype_to_tensor_dtype(np.dtype(dtype))
        return helper.make_tensor_value_info(name, code, shape)

    graph = helper.make_graph(
        nodes,
        "test",
        [declare(name, value.dtype, value.shape) for name, value in feeds.items()],
        [declare(nodes[-1].output[0], output_type, rank and [None] * rank)],
        [numpy_helper.from_array(np.asarray(value), name) for name, value in constants.items()],
    )
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 21)], ir_version=10)


def run(model, feeds, device="cpu"):
    with Session(model.SerializeToString(), device) as session:
        return session.run(*feeds.values())[0]


def run_peer(model, feeds):
    return open_in_onnxruntime(model.SerializeToString(), optimize=False).run(None, feeds)[0]


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
def test_quantize_linear_rounds_halves_to_even(device, dtype):
    feeds = {"x": np.float32([*np.arange(-600, 600) / 4, np.inf, -np.inf, 1e30])}
    constants = {"scale": np.float32(0.5), "zero": dtype(3)}
    model = make_model([node("QuantizeLinear", ["x", *constants], ["y"])], feeds, constants, dtype)
    expected = np.clip(np.rint(feeds["x"] * 2) + 3, np.iinfo(dtype).min, np.iinfo(dtype).max)
    np.testing.assert_array_equal(run(model, feeds, device), expected.astype(dtype), strict=True)


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("dtypes", [("uint8", "int8"), ("int8", "uint8")], ids="-".join)
@pytest.mark.parametrize("b_shape", [(67, 35), (2, 67, 3)])
@pytest.mark.parametrize("centred", [False, True])
def test_matmul_integer_is_exact(device, rng, dtypes, b_shape, centred):
    feeds = {"a": random(rng, dtypes[0], 2, 13, 67), "a_zero": random(rng, dtypes[0])}
    b, b_zero = random(rng, dtypes[1], *b_shape), random(rng, dtypes[1], b_shape[-1])
    if centred:
        b_zero[:] = np.iinfo(dtypes[1]).min + 128
    nodes = [node("MatMulInteger", ["a", "b", "a_zero", "b_zero"], ["y"])]
    model = make_model(nodes, feeds, {"b": b, "b_zero": b_zero}, np.int32)
    expected = (np.int32(feeds["a"]) - feeds["a_zero"]) @ (np.int32(b) - b_zero)
    np.testing.assert_array_equal(run(model, feeds, device), expected, strict=True)


@pytest.mark.usefixtures("simd_target")
def test_large_weights_among_small_ones_do_not_saturate(rng):
    """Each column has four large neighbours, and the last columns have nothing else."""
    b = np.zeros((75, 250, 4), np.int8)
    large = [[127, 127, -128, -128], [127, 2, 0, 0], [127, 1, -127, -1], [0, 0, -1, -128]]
    b[np.arange(75), rng.integers(0, 250, 75)] = rng.choice(large, 75)
    b[-3:] = large[0]
    b = b.reshape(75, -1).T
    feeds = {"a": rng.integers(254, 256, (7, 1000), np.uint8)}
    model = make_model([node("MatMulInteger", ["a", "b"], ["y"])], feeds, {"b": b}, np.int32)
    np.testing.assert_array_equal(run(model, feeds), np.int32(feeds["a"]) @ np.int32(b))


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("groups", [1, 2, 18])
def test_conv_integer_is_exact(device, rng, groups):
    feeds = {"x": random(rng, np.uint8, 2, 18, 6, 5), "x_zero": random(rng, np.uint8)}
    constants = {"w": random(rng, np.int8, 18, 18 // groups, 3, 2), "w_zero": np.int8(-5)}
    attributes = {"group": groups, "pads": [1, 0, 2, 1], "strides": [2, 1]}
    nodes = [node("ConvInteger", ["x", "w", "x_zero", "w_zero"], ["y"], **attributes)]
    model = make_model(nodes, feeds, constants, np.int32)
    expected = ReferenceEvaluator(model).run(None, feeds)[0]
    np.testing.assert_array_equal(run(model, feeds, device), expected, strict=True)


def draw_constants(rng, **shapes):
    return {
        name: np.float32(rng.standard_normal(shape) / np.sqrt(np.prod(shape[1:] or 9)))
        for name, shape in shapes.items()
    }


def image_network(rng):
    feeds = {"x": random(rng, np.float32, 2, 3, 20, 18)}
    constants = draw_constants(
        rng, w1=(24, 3, 3, 3), b1=(24,), w2=(24, 1, 3, 3), w3=(24, 24, 1, 1), w4=(40, 48), b4=(40,)
    ) | draw_constants(rng, up=(24, 24, 3, 4))
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["stem"], pads=[1, 1, 1, 1]),
        node("Relu", ["stem"], ["rectified"]),
        node("MaxPool", ["rectified"], ["pooled"], kernel_shape=[2, 2], strides=[2, 2]),
        node("Conv", ["pooled", "w2"], ["depthwise"], group=24, pads=[1, 1, 1, 1]),
        node("LeakyRelu", ["depthwise"], ["leaky"], alpha=0.2),
        node("Conv", ["leaky", "w3"], ["pointwise"]),
        node("Add", ["pointwise", "pooled"], ["sum"]),
        node("Sigmoid", ["sum"], ["gate"]),
        node("Mul", ["sum", "gate"], ["gated"]),
        node("ConvTranspose", ["gated", "up"], ["large"], strides=[2, 2], pads=[1, 1, 0, 1]),
        node("Concat", ["large", "rectified"], ["both"], axis=1),
        node("AveragePool", ["both"], ["smooth"], kernel_shape=[3, 3]),
        node("GlobalAveragePool", ["smooth"], ["mean"]),
        node("Flatten", ["mean"], ["features"]),
        node("Gemm", ["features", "w4", "b4"], ["y"], transB=1),
    ]
    return make_model(nodes, feeds, constants, rank=2), feeds


def sequence_network(rng):
    feeds = {"x": random(rng, np.float32, 2, 8, 30)}
    constants = draw_constants(rng, w1=(19, 8, 3), b1=(19,), w2=(19, 45), b2=(45,), w3=(45, 19))
    nodes = [
        node("Conv", ["x", "w1", "b1"], ["local"]),
        node("Transpose", ["local"], ["tokens"], perm=[0, 2, 1]),
        node("MatMul", ["tokens", "w2"], ["wide"]),
        node("Add", ["wide", "b2"], ["biased"]),
        node("Tanh", ["biased"], ["hidden"]),
        node("MatMul", ["hidden", "w3"], ["narrow"]),
        node("Add", ["narrow", "tokens"], ["y"]),
    ]
    return make_model(nodes, feeds, constants, rank=3), feeds


class OneBatch:
    def __init__(self, feeds):
        self._batches = iter([feeds])

    def get_next(self):
        return next(self._batches, None)


@pytest.mark.parametrize("network", [image_network, sequence_network])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize("form", ["QDQ-QUInt8", "QDQ-QInt8", "QOperator-QUInt8", "dynamic"])
def test_a_quantised_network_is_as_accurate_as_on_the_peer(
    device, rng, tmp_path, network, per_channel, form
):
    model, feeds = network(rng)
    source, target = tmp_path / "float.onnx", tmp_path / "int8.onnx"
    onnx.save(model, source)
    # Seven bits of weight keep the peer's own kernels from saturating on AVX2.
    options = {"per_channel": per_channel, "reduce_range": True}
    if form == "dynamic":
        quantization.quantize_dynamic(source, target, **options)
    else:
        layout, activations = form.split("-")
        options["quant_format"] = quantization.QuantFormat[layout]
        options["activation_type"] = quantization.QuantType[activations]
        quantization.quantize_static(source, target, OneBatch(feeds), **options)
    quantised = onnx.load(target)
    exact, peer = run_peer(model, feeds), run_peer(quantised, feeds)
    ours = run(quantised, feeds, device)
    assert ours.shape == exact.shape
    assert np.linalg.norm(ours - exact) <= 1.5 * np.linalg.norm(peer - exact)


def test_integers_inside_a_folded_group_stay_plain(device, rng):
    """Another reader dequantises them with other parameters."""
    feeds = {"x": random(rng, np.uint8, 5, 9)}
    constants = {"one": np.float32(1), "two": np.float32(2), "zero": np.uint8(7)}
    nodes = [
        node("DequantizeLinear", ["x", "one", "zero"], ["real"]),
        node("Relu", ["real"], ["rectified"]),
        node("QuantizeLinear", ["rectified", "one", "zero"], ["steps"]),
        node("DequantizeLinear", ["steps", "two"], ["doubled"]),
        node("Add", ["doubled", "doubled"], ["sum"]),
        node("QuantizeLinear", ["sum", "two"], ["y"]),
    ]
    expected = np.minimum(2 * np.maximum(np.int32(feeds["x"]), 7), 255)
    model = make_model(nodes, feeds, constants, np.uint8)
    np.testing.assert_array_equal(run(model, feeds, device), expected)


@pytest.mark.parametrize(
    ("scale_shape", "attributes", "message"),
    [
        ((3,), {}, "'scale'.*broadcasts to"),
        ((4,), {"axis": 2}, "'axis'"),
        ((2, 3), {"block_size": 2}, r"each block of \[2, 4\], found \[2, 3\]"),
        ((2, 2), {"block_size": -2}, "'block_size' cannot be -2"),
    ],
)
def test_scales_that_do_not_fit_are_refused(scale_shape, attributes, message):
    feeds = {"x": np.zeros((2, 4), np.int8)}
    nodes = [node("DequantizeLinear", ["x", "scale"], ["y"], **attributes)]
    with pytest.raises(Error, match=message):
        run(make_model(nodes, feeds, {"scale": np.ones(scale_shape, np.float32)}), feeds)
