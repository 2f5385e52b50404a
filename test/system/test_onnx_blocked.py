"""What ONNX Runtime saves at its highest level of optimisation: channels in blocks."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from ohnn import Session
from onnx import numpy_helper
from onnx_text import open_in_onnxruntime, parse

pytestmark = pytest.mark.usefixtures("in_empty_folder")

NETWORK = """(float[N, {inputs}, H, W] x) => (float[] y, float[] z, float[] t)
        <float[4] twice = {{1, 1, 2, 2}}> {{
    a0 = Conv<pads=[1, 1, 1, 1]>(x, stem, bias)
    a = Relu(a0)
    b0 = Conv<pads=[1, 1, 1, 1], group={width}>(a, depthwise)
    b = HardSigmoid(b0)
    c0 = Conv(b, pointwise, bias)
    c = Add(c0, a)
    mean = GlobalAveragePool(c)
    shift = Conv(mean, pointwise)
    d = Add(c, shift)
    e = MaxPool<kernel_shape=[2, 2], strides=[2, 2]>(d)
    f = AveragePool<kernel_shape=[2, 2], strides=[2, 2]>(d)
    g = Concat<axis=1>(e, f)
    h = Conv<pads=[1, 1, 1, 1]>(g, last)
    y = Resize<mode="nearest", coordinate_transformation_mode="asymmetric", nearest_mode="floor">(
        h, , twice)
    large = Resize<mode="linear">(h, , twice)
    z = Transpose<perm=[0, 2, 3, 1]>(large)
    t = GlobalMaxPool(h)
}}"""


def optimised(rng, inputs, width, is_trained):
    """The model as it was, and as ONNX Runtime saves it."""
    shapes = {
        "stem": (width, inputs, 3, 3),
        "bias": (width,),
        "depthwise": (width, 1, 3, 3),
        "pointwise": (width, width, 1, 1),
        "last": (width - 3, 2 * width, 3, 3),
    }
    model = parse(NETWORK.format(inputs=inputs, width=width))
    for name, shape in shapes.items():
        sizes = rng.lognormal(-2, 0.3 * is_trained, shape[0])
        values = np.float32((rng.standard_normal(shape).T * sizes).T)
        model.graph.initializer.append(numpy_helper.from_array(values, name))
    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.optimized_model_filepath = 4, "saved.onnx"
    onnxruntime.InferenceSession(model.SerializeToString(), options)
    return model, onnx.load("saved.onnx")


def check(rng, model, saved, inputs):
    assert sum(node.domain == "com.microsoft.nchwc" for node in saved.graph.node) > 4
    x = rng.standard_normal((2, inputs, 10, 12), np.float32)
    expected = open_in_onnxruntime(model.SerializeToString(), False).run(None, {"x": x})
    onnx.save(saved, "saved.onnx")
    with Session(Path("saved.onnx"), "cpu") as session:
        for result, wanted in zip(session.run(x), expected, strict=True):
            np.testing.assert_allclose(result, wanted, 0, 1e-5 * abs(wanted).max(), strict=True)


@pytest.mark.parametrize("is_trained", [False, True])
@pytest.mark.parametrize(("inputs", "width"), [(3, 32), (8, 24), (12, 48), (20, 20), (32, 64)])
def test_a_file_from_this_machine(rng, inputs, width, is_trained):
    check(rng, *optimised(rng, inputs, width, is_trained), inputs)


def test_a_trained_file_from_the_other_kind_of_machine(rng):
    model, saved = optimised(rng, 3, 32, True)
    constants = {tensor.name: tensor for tensor in saved.graph.initializer}
    reshape = next(node for node in saved.graph.node if node.op_type == "Reshape")
    here = numpy_helper.to_array(constants[reshape.input[1]])[-1]
    there = 24 - here
    for name in {node.input[1] for node in saved.graph.node if node.op_type == "Conv"}:
        weights = numpy_helper.to_array(constants[name])
        filters, channels, *window = weights.shape
        old, new = (block if channels >= block else 1 for block in (here, there))
        plain = weights.reshape(-1, channels // old, *window, old, here).transpose(0, 5, 1, 4, 2, 3)
        moved = plain.reshape(filters // there, there, -1, new, *window).transpose(0, 2, 4, 5, 3, 1)
        constants[name].CopyFrom(numpy_helper.from_array(moved.reshape(weights.shape), name))
    check(rng, model, saved, 3)
