"""Small networks of the kinds that exporters write, against ONNX Runtime."""

import numpy as np
import ohnn
import pytest
from onnx import TensorProto, helper, numpy_helper
from onnx_text import open_in_onnxruntime


class Network:
    def __init__(self, rng):
        self.rng = rng
        self.nodes = []
        self.constants = []

    def constant(self, value):
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value), name))
        return name

    def weights(self, *shape, fan_in=1):
        return self.constant((self.rng.standard_normal(shape) / fan_in**0.5).astype(np.float32))

    def number(self, value):
        return self.constant(np.float32(value))

    def __call__(self, op, *inputs, **attributes):
        name = f"t{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [name], **attributes))
        return name

    def conv(self, x, channels, filters, kernel, stride=1, group=1):
        depth = channels // group
        weights = self.weights(filters, depth, kernel, kernel, fan_in=depth * kernel**2)
        y = self("Conv", x, weights, strides=[stride] * 2, pads=[kernel // 2] * 4, group=group)
        variance = self.constant(self.rng.uniform(0.5, 2, filters).astype(np.float32))
        return self("BatchNormalization", y, *(self.weights(filters) for _ in range(3)), variance)

    def linear(self, x, depth, units):
        product = self("MatMul", x, self.weights(depth, units, fan_in=depth))
        return self("Add", self.weights(units), product)

    def model(self, shape, output):
        graph = helper.make_graph(
            self.nodes,
            "network",
            [helper.make_tensor_value_info("x", TensorProto.FLOAT, shape)],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self.constants,
        )
        opsets = [helper.make_opsetid("", 17)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8).SerializeToString()


def classifier(net, x, channels):
    pooled = net("Flatten", net("GlobalAveragePool", x))
    y = net("Gemm", pooled, net.weights(10, channels), net.weights(10), transB=1)
    return net.model(["batch", 3, "height", "width"], y)


def residual(net):
    x = net("Relu", net.conv("x", 3, 32, 7, stride=2))
    x = net("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
    x = net("Relu", net("Add", net.conv(net("Relu", net.conv(x, 32, 32, 3)), 32, 32, 3), x))
    y = net.conv(net("Relu", net.conv(x, 32, 40, 3, stride=2)), 40, 40, 3, group=4)
    return classifier(net, net("Relu", net("Add", y, net.conv(x, 32, 40, 1, stride=2))), 40)


def inverted_residual(net):
    x = net("Clip", net.conv("x", 3, 12, 3, stride=2), net.number(0), net.number(6))
    wide = net.conv(x, 12, 60, 1)
    wide = net("HardSwish", net.conv(net("Mul", wide, net("Sigmoid", wide)), 60, 60, 5, group=60))
    squeezed = net("Relu", net.conv(net("GlobalAveragePool", wide), 60, 8, 1))
    gate = net("HardSigmoid", net.conv(squeezed, 8, 60, 1), alpha=1 / 6)
    return classifier(net, net("Add", x, net.conv(net("Mul", gate, wide), 60, 12, 1)), 12)


def encoder(net):
    leading = net("Slice", net("Shape", "x"), net.constant([0]), net.constant([2]))

    def reshaped(x, *tail):
        return net("Reshape", x, net("Concat", leading, net.constant(tail), axis=0))

    def heads(perm):
        return net("Transpose", reshaped(net.linear("x", 24, 24), 3, 8), perm=perm)

    scores = net("Div", net("MatMul", heads([0, 2, 1, 3]), heads([0, 2, 3, 1])), net.number(8**0.5))
    mixed = net("MatMul", net("Softmax", scores), heads([0, 2, 1, 3]))
    x = net(
        "Add", net.linear(reshaped(net("Transpose", mixed, perm=[0, 2, 1, 3]), 24), 24, 24), "x"
    )
    centred = net("Sub", x, net("ReduceMean", x, axes=[-1]))
    variance = net("ReduceMean", net("Pow", centred, net.number(2)), axes=[-1])
    x = net("Div", centred, net("Sqrt", net("Add", variance, net.number(1e-12))))
    wide = net.linear(net("Add", net("Mul", x, net.weights(24)), net.weights(24)), 24, 50)
    curve = net("Add", net("Erf", net("Div", wide, net.number(2**0.5))), net.number(1))
    y = net.linear(net("Mul", net("Mul", wide, curve), net.number(0.5)), 50, 24)
    y = net("LayerNormalization", net("Add", y, x), net.weights(24), net.weights(24))
    return net.model(["batch", "tokens", 24], y)


IMAGES = [(1, 3, 64, 64), (2, 3, 37, 50), (1, 3, 64, 64)]


@pytest.mark.parametrize(
    ("build", "shapes"),
    [
        (residual, IMAGES),
        (inverted_residual, [*IMAGES, (1, 3, 200, 180)]),
        (encoder, [(1, 16, 24), (3, 1, 24), (2, 53, 24), (1, 16, 24)]),
    ],
)
def test_matches_onnx_runtime_as_shapes_change(build, shapes, device, rng):
    model = build(Network(rng))
    peer = open_in_onnxruntime(model)
    with ohnn.Session(model, device) as session:
        for shape in shapes:
            x = rng.standard_normal(shape).astype(np.float32)
            (found,), (expected,) = session.run(x), peer.run(None, {"x": x})
            assert found.shape == expected.shape
            assert np.linalg.norm(found - expected) <= 1e-5 * np.linalg.norm(expected)


def test_a_model_cut_anywhere_is_refused(rng):
    model = encoder(Network(rng))
    for size in range(1, len(model), 97):
        with pytest.raises(ohnn.Error, match="cut short"):
            ohnn.Session(model[:size])
