"""ONNX's layers against ONNX Runtime, in the forms that onnx's own tests leave out.

Those feed every operand and declare every extent. Here weights are constants, and each model
is also built with no extent declared.
"""

import copy
import itertools
from dataclasses import dataclass

import numpy as np
import ohnn
import pytest
from onnx import helper, numpy_helper
from onnx_text import open_in_onnxruntime


@dataclass
class Fed:
    """An input of the model. Any other operand is a constant, and None is left out."""

    operand: object


def fed(*shape):
    return Fed(shape)


def floats(*values):
    return np.array(values, np.float32)


def ints(*values):
    return np.array(values, np.int64)


def draw(rng, operand):
    """A tuple is the shape of random floats."""
    if isinstance(operand, tuple):
        return rng.uniform(-1, 1, operand).astype(np.float32)
    return np.asarray(operand)


class Layer:
    def __init__(self, op, *operands, opset=22, outputs=1, **attributes):
        self.op, self.operands, self.opset = op, operands, opset
        self.outputs, self.attributes = [f"y{i}" for i in range(outputs)], attributes

    def __str__(self):
        return "-".join([self.op, *(f"{k}={v}" for k, v in self.attributes.items())])

    def build(self, rng, dynamic=False):
        """Gives the model's bytes, and its feeds."""
        names = ["" if x is None else f"x{i}" for i, x in enumerate(self.operands)]
        feeds, inputs, constants = {}, [], []
        for name, operand in zip(names, self.operands, strict=True):
            if isinstance(operand, Fed):
                value = feeds[name] = draw(rng, operand.operand)
                shape = [None] * value.ndim if dynamic else value.shape
                code = helper.np_dtype_to_tensor_dtype(value.dtype)
                inputs.append(helper.make_tensor_value_info(name, code, shape))
            elif name:
                constants.append(numpy_helper.from_array(draw(rng, operand), name))
        node = helper.make_node(self.op, names, self.outputs, **self.attributes)
        outputs = [helper.make_empty_tensor_value_info(name) for name in self.outputs]
        graph = helper.make_graph([node], "layer", inputs, outputs, constants)
        opsets = [helper.make_opsetid("", self.opset)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=10)
        return model.SerializeToString(), feeds


def convolutions():
    for axes in (1, 2, 3):
        x, kernel = fed(2, 4, *(7, 6, 5)[:axes]), (3, 2, 3)[:axes]
        strides, pads = [2, 3, 1][:axes], [1, 0, 2, 2, 1, 0][: 2 * axes]
        for window in (
            {"strides": strides, "pads": pads},
            {"dilations": [2] * axes, "pads": pads},
            {"strides": [2] * axes, "auto_pad": "SAME_UPPER"},
            {"strides": [2] * axes, "auto_pad": "SAME_LOWER"},
        ):
            for group in (1, 2, 4):
                yield Layer("Conv", x, (8, 4 // group, *kernel), (8,), group=group, **window)
                yield Layer("ConvTranspose", x, (4, 3, *kernel), group=group, **window)
        extra = {"strides": [2] * axes, "output_padding": [1] * axes}
        yield Layer("ConvTranspose", x, (4, 3, *kernel), (3,), **extra)
    x, offsets, mask = fed(2, 4, 6, 7), fed(2, 24, 3, 7), fed(2, 12, 3, 7)
    window = {"strides": [2, 1], "pads": [1, 1, 1, 0]}
    yield Layer(
        "DeformConv", x, (6, 2, 3, 2), offsets, (6,), mask, group=2, offset_group=2, **window
    )
    yield Layer("Col2Im", fed(2, 12, 12), ints(5, 6), ints(2, 3), strides=[2, 1], pads=[1, 0, 0, 0])


def pools():
    for axes, ceil in itertools.product((1, 2, 3), (0, 1)):
        x = fed(2, 3, *(8, 7, 6)[:axes])
        window = {"kernel_shape": [3] * axes, "strides": [2] * axes, "ceil_mode": ceil}
        window["pads"] = [1] * axes + [0] * axes
        yield Layer("MaxPool", x, **window)
        yield Layer("MaxPool", x, outputs=2, storage_order=ceil, **window)
        yield Layer("AveragePool", x, **window)
        yield Layer("AveragePool", x, count_include_pad=1, **window)
        yield Layer("LpPool", x, p=3, **window)
    yield Layer("GlobalLpPool", fed(2, 3, 4, 5), p=3, opset=13)
    repeated = Fed(ints(1, 1, 3).reshape(1, 1, 3))
    yield Layer("MaxUnpool", Fed(floats(5, 5, 2).reshape(1, 1, 3)), repeated, kernel_shape=[2])


def resizes():
    x = fed(2, 19, 5, 8)
    mappings = "half_pixel", "pytorch_half_pixel", "asymmetric", "align_corners"
    for mode, mapping in itertools.product(("nearest", "linear", "cubic"), mappings):
        how = {"mode": mode, "coordinate_transformation_mode": mapping}
        yield Layer("Resize", x, None, floats(1, 1, 2, 0.5), **how)
        yield Layer("Resize", x, None, None, ints(2, 19, 4, 12), **how)
        yield Layer("Resize", x, None, None, Fed(ints(12, 4)), axes=[3, 2], **how)
    for mode in ("linear", "cubic"):
        yield Layer("Resize", x, None, floats(1, 1, 0.7, 0.4), mode=mode, antialias=1)
    yield Layer("Resize", x, None, floats(1, 1, 1.5, 1.3), mode="linear")
    yield Layer("Resize", x, floats(), floats(), ints(2, 19, 9, 9), opset=11)
    yield Layer("Resize", fed(1, 2, 3, 4, 5), None, floats(1, 1, 2, 2, 2), mode="linear")
    yield Layer("Resize", Fed(np.arange(10, dtype=np.uint8)), None, floats(0.7))
    yield Layer("Resize", x, floats(1, 1, 0.6, 3), opset=10)
    yield Layer("Upsample", x, opset=7, mode="linear", scales=[1.0, 1.0, 2.0, 1.5])


def images():
    for mode in ("DCR", "CRD"):
        yield Layer("DepthToSpace", fed(2, 18, 2, 4), blocksize=3, mode=mode)
    yield Layer("SpaceToDepth", fed(2, 3, 4, 6), blocksize=2)
    grid = np.random.default_rng(0).uniform(-1.8, 1.8, (2, 3, 4, 2)).astype(np.float32)
    for mode, padding, corners in itertools.product(
        ("nearest", "linear"), ("zeros", "border", "reflection"), (0, 1)
    ):
        how = {"mode": mode, "padding_mode": padding, "align_corners": corners}
        yield Layer("GridSample", fed(2, 17, 5, 6), Fed(grid), **how)
    yield Layer("GridSample", fed(2, 3, 5, 6), Fed(grid), mode="cubic")
    yield Layer("AffineGrid", fed(2, 2, 3), ints(2, 1, 3, 4), align_corners=1)
    yield Layer("AffineGrid", fed(2, 3, 4), ints(2, 1, 3, 1, 4))
    boxes = Fed(floats([1, 2, 14, 9], [-6, -3, 30, 30], [4, 4, 4.5, 5]))
    for opset in (10, 16):
        how = {"output_height": 3, "output_width": 2, "spatial_scale": 0.5, "opset": opset}
        yield Layer("RoiAlign", fed(2, 17, 7, 9), boxes, Fed(ints(1, 0, 1)), **how)
    limits = ints(9), floats(0.2), floats(-0.5)
    yield Layer("NonMaxSuppression", fed(2, 30, 4), fed(2, 3, 30), *limits)
    yield Layer("NonMaxSuppression", fed(1, 0, 4), fed(1, 3, 0), *limits)


def recurrences():
    units, lengths = 18, Fed(np.array([4, 2, 3], np.int32))
    for (op, gates), direction in itertools.product(
        (("RNN", 1), ("GRU", 3), ("LSTM", 4)), ("forward", "reverse", "bidirectional")
    ):
        count = 2 if direction == "bidirectional" else 1
        rows, state = gates * units, fed(count, 3, units)
        operands = op, fed(4, 3, 5), (count, rows, 5), (count, rows, units)
        bias = (count, 2 * rows)
        how = {"direction": direction, "hidden_size": units, "outputs": 3 if op == "LSTM" else 2}
        yield Layer(*operands, **how)
        yield Layer(*operands, bias, None, state, **how)
        yield Layer(*operands, bias, lengths, state, **how)
        if op == "LSTM":
            yield Layer(*operands, bias, None, state, state, (count, 3 * units), **how)
            yield Layer(*operands, input_forget=1, **how)
        if op == "GRU":
            yield Layer(*operands, bias, linear_before_reset=1, clip=0.7, **how)
            names = ["HardSigmoid", "Softsign"] * count
            parameters = {"activation_alpha": [0.3] * count, "activation_beta": [0.4] * count}
            yield Layer(*operands, activations=names, **parameters, **how)


def normalizations():
    x = fed(2, 6, 3, 4)
    yield Layer("InstanceNormalization", x, (6,), (6,), epsilon=0.01)
    yield Layer("GroupNormalization", x, (6,), (6,), num_groups=2, opset=21)
    yield Layer("BatchNormalization", fed(4, 2), (2,), (2,), (2,), floats(0.5, 2))
    yield Layer("LayerNormalization", x, (3, 4), (3, 4), axis=2, outputs=3)
    yield Layer("LayerNormalization", x, (1, 4), axis=2)
    yield Layer("LayerNormalization", x, (2, 1, 1, 4), (2, 1, 1, 4))
    yield Layer("RMSNormalization", x, (4,), opset=23)
    yield Layer("MeanVarianceNormalization", x, axes=[2, 3])
    yield Layer("LpNormalization", Fed(floats([0, 0], [3e-5, 4e-5])))
    yield Layer("LRN", x, size=3, alpha=0.5)
    yield Layer("Softmax", x, axis=1, opset=11)
    labels = Fed(np.arange(24).reshape(2, 3, 4) % 6)
    yield Layer("SoftmaxCrossEntropyLoss", x, labels, floats(1, 2, 3, 4, 5, 6), ignore_index=2)


def attentions():
    for heads in (4, 2, 1):
        qkv = fed(2, 4, 3, 8), fed(2, heads, 5, 8), fed(2, heads, 5, 6)
        yield Layer("Attention", *qkv, opset=23, is_causal=1)
        yield Layer("Attention", *qkv, fed(2, 4, 3, 5), opset=23, softcap=2.0)
        packed = fed(2, 3, 32), fed(2, 3, 8 * heads), fed(2, 3, 8 * heads)
        past = fed(2, heads, 2, 8)
        how = {"q_num_heads": 4, "kv_num_heads": heads, "is_causal": 1, "outputs": 3}
        yield Layer("Attention", *packed, fed(3, 5), past, past, opset=24, **how)
    positions = Fed(ints([0, 1, 2], [6, 4, 5]))
    for interleaved in (0, 1):
        how = {"interleaved": interleaved, "opset": 23}
        yield Layer("RotaryEmbedding", fed(2, 4, 3, 8), (7, 4), (7, 4), positions, **how)
        how |= {"num_heads": 2, "rotary_embedding_dim": 4}
        yield Layer("RotaryEmbedding", fed(2, 3, 16), (7, 2), (7, 2), positions, **how)


def signals():
    for length in (1, 7, 16, 30):
        yield Layer("DFT", fed(2, 12, 2), np.int64(length), inverse=length % 2)
    yield Layer("DFT", fed(2, 12, 3, 1), None, np.int64(1), onesided=1)
    yield Layer("STFT", fed(2, 50, 1), np.int64(6), (20,))
    yield Layer("Det", fed(3, 4, 4))


def assert_gives(model, feeds, expected):
    for device in ohnn.devices():
        with ohnn.Session(model, device, threads=1) as session:
            for result, wanted in zip(session.run(*feeds.values()), expected, strict=True):
                np.testing.assert_allclose(result, wanted, 1e-4, 2e-5, strict=True, err_msg=device)


FAMILIES = convolutions, pools, resizes, images, recurrences, normalizations, attentions, signals
both_ways = pytest.mark.parametrize("dynamic", [False, True], ids=["static", "dynamic"])


@both_ways
@pytest.mark.parametrize("layer", [layer for family in FAMILIES for layer in family()], ids=str)
def test_matches_onnx_runtime(layer, dynamic, rng):
    declared, _ = layer.build(copy.deepcopy(rng))
    model, feeds = layer.build(rng, dynamic)
    assert_gives(model, feeds, open_in_onnxruntime(declared).run(None, feeds))


@both_ways
@pytest.mark.parametrize(
    ("equation", "shapes"),
    [
        ("bhqd,bhkd->bhqk", [(2, 3, 4, 5), (2, 3, 6, 5)]),
        ("bqc,bchw->bqhw", [(2, 3, 4), (2, 4, 5, 6)]),
        ("...ij, ...jk", [(3, 1, 2, 4), (5, 4, 3)]),
        ("i,j->ji", [(3,), (4,)]),
        ("ab,bc,cd->da", [(2, 3), (3, 4), (4, 5)]),
        ("iji->j", [(3, 4, 3)]),
        ("iii,i", [(3, 3, 3), (3,)]),
        ("aB", [(2, 3)]),
        ("abc,cb->", [(2, 3, 4), (4, 3)]),
        (",i->i", [(), (3,)]),
        ("ij,jk", [(2, 0), (0, 3)]),
    ],
)
def test_einsum_matches_numpy(equation, shapes, dynamic, rng):
    model, feeds = Layer("Einsum", *map(Fed, shapes), equation=equation).build(rng, dynamic)
    assert_gives(model, feeds, [np.einsum(equation, *feeds.values())])


def test_even_lrn_window_reaches_further_up(rng):
    model, feeds = Layer("LRN", fed(2, 5, 3), size=4, alpha=2.0, beta=0.5).build(rng)
    x = feeds["x0"]
    sums = np.stack([(x[:, max(c - 1, 0) : c + 3] ** 2).sum(1) for c in range(5)], 1)
    assert_gives(model, feeds, [x / np.sqrt(1 + sums / 2)])


IMAGE = fed(1, 4, 5, 5)
SEQUENCE = fed(2, 1, 3), (1, 2, 3), (1, 2, 2)


@pytest.mark.parametrize(
    ("layer", "cause"),
    [
        (Layer("Conv", IMAGE, (2, 4, 3, 3), strides=[1]), "'strides'"),
        (Layer("Conv", IMAGE, (2, 4, 3, 3, 3)), "expected rank 5"),
        (Layer("ConvTranspose", IMAGE, (4, 1, 3, 3), group=3), "does not divide by 3"),
        (Layer("MaxPool", IMAGE), "'kernel_shape'"),
        (Layer("Resize", IMAGE), "either 'scales' or 'sizes'"),
        (Layer("Resize", IMAGE, None, Fed(floats(1, 1, np.nan, 1))), "scales above 0"),
        (Layer("Resize", IMAGE, None, floats(1, 2)), "'target'"),
        (Layer("DepthToSpace", IMAGE, blocksize=0), "'blocksize'"),
        (Layer("DepthToSpace", fed(2, 6, 1, 1), blocksize=2), "channels do not divide"),
        (Layer("SpaceToDepth", IMAGE, blocksize=2), "image does not divide"),
        (
            Layer("RotaryEmbedding", fed(1, 1, 2, 4), (1, 2, 4), (1, 2, 4), opset=23),
            "a sine for each pair",
        ),
        (Layer("RoiAlign", IMAGE, floats([0, 0, 1, 1]), Fed(ints(1))), "'images'"),
        (Layer("RoiAlign", IMAGE, floats([0, 0, 1e9, 1e9]), ints(0)), "samples in a bin"),
        (Layer("RNN", *SEQUENCE, None, Fed(np.array([3], np.int32))), "'lengths'"),
        (Layer("RNN", *SEQUENCE, activations=["Cube"]), "Cube"),
        (Layer("RNN", *SEQUENCE, direction="bidirectional"), "'direction'"),
        (Layer("Einsum", IMAGE, equation="abc->a"), "expected rank 3"),
        (Layer("Einsum", IMAGE, equation="abcd->e"), "equation"),
        (Layer("Einsum", fed(2, 3), fed(3, 2), equation="ij,ij"), "do not fit"),
        (Layer("DFT", fed(1, 4, 3)), "last axis"),
        (Layer("Attention", *[fed(1, 2, 6)] * 3, opset=23), "'q_num_heads'"),
    ],
    ids=str,
)
def test_names_the_fault(layer, cause, rng):
    model, feeds = layer.build(rng)
    with pytest.raises(ohnn.Error, match=cause), ohnn.Session(model) as session:
        session.run(*feeds.values())
