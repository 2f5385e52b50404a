"""nnrt.Graph, against NumPy."""

import inspect
import re

import numpy as np
import ohnn
import pytest

import nnrt

X = np.array([[-2, -1, 0], [1, 2, 7]], np.float32)


@pytest.fixture
def graph():
    return nnrt.Graph()


@pytest.fixture
def x(graph):
    return graph.input("x", np.float32, [None, 3])


def test_runs_and_saves_a_network(graph, x, device, rng, tmp_path):
    weight, bias = rng.standard_normal((5, 3), np.float32), rng.standard_normal(5, np.float32)
    hidden = graph.FullConnection(x, weight, bias, activation="relu")
    assert (hidden.dtype, hidden.shape) == (np.float32, (None, 5))
    graph.output("y", graph.Softmax(hidden, axis=1))
    powers = np.exp(np.maximum(X @ weight.T + bias, 0))
    expected = [powers / powers.sum(1, keepdims=True)]
    weight[:] = 0
    np.testing.assert_allclose(graph.run({"x": X}, device=device), expected, rtol=1e-5)

    graph.save(tmp_path / "net.nnrt")
    with ohnn.Session(tmp_path / "net.nnrt", device) as session:
        np.testing.assert_allclose(session.run(X), expected, rtol=1e-5)
    (output,) = nnrt.Session(tmp_path / "net.nnrt").get_outputs()
    assert (output.name, output.shape) == ("y", [None, 5])


def as_image(graph, x):
    return graph.Reshape(x, [1, 2, 3, 1])


@pytest.mark.parametrize(
    ("build", "expected"),
    [
        (lambda g, x: g.Sub(1, x), [1 - X]),
        (lambda g, x: g.Mul(x, b=[1, 2, 3], activation=2), [np.float32([[0, 0, 0], [1, 4, 6]])]),
        (lambda g, x: g.Add(x, g.Neg(g.constant([0.5]))), [X - 0.5]),
        (lambda g, x: g.Where([True, False, True], x, 9), [np.where([1, 0, 1], X, 9)]),
        (lambda g, x: g.Gather(x, [2, 0], axis=1), [X[:, [2, 0]]]),
        (lambda g, x: g.Cast(x, np.int16), [X.astype(np.int16)]),
        (lambda g, x: g.Concat(x, x, x, axis=1), [np.hstack([X] * 3)]),
        (lambda g, x: g.Split(x, axis=1, sizes=[1, 2], outputs=2), [X[:, :1], X[:, 1:]]),
        (lambda g, x: g.TopK(x, 1, axis=1, dtype=np.int64), [X[:, 2:], np.array([[2], [2]])]),
        (lambda g, x: g.LeakyRelu(x, slope=2), [np.where(X < 0, 2 * X, X)]),
        (lambda g, x: g.MaxPool(as_image(g, x), global_=True), [np.float32([[[[7]]]])]),
        (
            lambda g, x: g.Conv2D(
                as_image(g, x), [[[[1], [1]]]], [10], strides=(1, 1), pad_mode="valid"
            ),
            [(X[:, 1:] + X[:, :-1] + 10)[None, :, :, None]],
        ),
    ],
)
def test_takes_operands_and_parameters(graph, x, build, expected):
    built = build(graph, x)
    for i, tensor in enumerate(built if isinstance(built, tuple) else [built]):
        graph.output(f"y{i}", tensor)
    for found, wanted in zip(graph.run({"x": X}), expected, strict=True):
        np.testing.assert_array_equal(found, wanted, strict=True)


def test_quantised_tensors(graph):
    a = graph.input("a", np.int8, [2], nnrt.Quantization(0.5, 10))
    b = graph.constant([4, -8], np.int8, nnrt.Quantization(0.25))
    graph.output("y", graph.Add(a, b, quantization=nnrt.Quantization(0.125, -3)))
    # The real values are [1, 5] + [1, -2].
    assert graph.run({"a": [12, 20]})[0].tolist() == [13, 21]


def test_has_each_documented_operator_that_needs_no_subgraph(graph):
    page = (ohnn.ROOT / "docs/operators.md").read_text()
    sections = dict(re.findall(r"^## (\w+)\n(.*?)(?=^## |\Z)", page, re.M | re.S))
    assert {name for name in dir(graph) if name[0].isupper()} == sections.keys() - {"If", "Loop"}
    for name in sections.keys() - {"If", "Loop"}:
        documented = re.findall(r"^\| (?:input [^|]*\| )?`(\w+)`", sections[name], re.M)
        taken = [word.rstrip("_") for word in inspect.signature(getattr(graph, name)).parameters]
        assert [word for word in taken if word in documented] == documented


@pytest.mark.parametrize(
    ("build", "error", "message"),
    [
        (lambda g, x: g.conv2d, AttributeError, "did you mean 'Conv2D'"),
        (lambda g, x: g.Softmax(x, dim=1), TypeError, r"Softmax\(x, \*, axis=.*'dim'"),
        (lambda g, x: g.Add(x), TypeError, "missing .* 'b'"),
        (lambda g, x: g.Add(x, None), ValueError, "expected 2 inputs"),
        (lambda g, x: g.Split(x), TypeError, "missing .* 'outputs'"),
        (lambda g, x: g.Softmax(x, axis=2, name="last"), ValueError, r'node 0 "last".*axis'),
        (lambda g, x: g.Softmax(x, axis=0.5), ValueError, "'axis': 0.5 is not a value"),
        (lambda g, x: g.Softmax(x, axis=[0, 1]), ValueError, r"'axis': expected 1 value\(s\)"),
        (lambda g, x: g.Softmax(x, axis=[]), ValueError, r"'axis': expected 1 value\(s\)"),
        (lambda g, x: g.Add(x, x, activation=3), ValueError, "activation"),
        (lambda g, x: g.Add(x, x, activation="gelu"), ValueError, "one of .*relu6"),
        (lambda g, x: g.MatMul(x, x, transpose_b=2), ValueError, "expected BOOL, found 2"),
        (lambda g, x: g.Add(x, [1, 2]), ValueError, r"broadcasts with \[\?, 3\]"),
        (lambda g, x: g.Add(x, np.ones(3)), ValueError, "expected FLOAT32.*found FLOAT64"),
        (lambda g, x: g.Concat([x, x]), ValueError, "'first': expected numbers"),
        (lambda g, x: g.Reshape(x, [1.5]), ValueError, "'shape': 1.5 is not a value"),
        (lambda g, x: nnrt.Graph().Relu(x), ValueError, "another graph"),
        (lambda g, x: g.Relu(x, quantization=nnrt.Quantization(1)), ValueError, "found float32"),
        (lambda g, x: g.input("x", np.int8, [1]), ValueError, "already has an input 'x'"),
        (lambda g, x: g.input("z", np.int8, [-2]), ValueError, 'input "z"'),
        (lambda g, x: g.input("z", np.complex64, [1]), nnrt.UnsupportedError, "complex64"),
        (lambda g, x: g.output("y", X), TypeError, "expected a Tensor"),
        (lambda g, x: g.run({"x": X}), ValueError, "no outputs"),
    ],
)
def test_a_refusal_names_the_cause_and_leaves_the_graph_usable(graph, x, build, error, message):
    with pytest.raises(error, match=message):
        build(graph, x)
    graph.output("y", graph.Neg(x))
    np.testing.assert_array_equal(graph.run({"x": X}), [-X])


def test_saving_names_a_missing_folder(graph, x, tmp_path):
    graph.output("y", x)
    with pytest.raises(nnrt.Error, match="absent"):
        graph.save(tmp_path / "absent/net.nnrt")
