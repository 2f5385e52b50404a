"""A decoder, fed its own results step by step."""

import json

import numpy as np
import pytest
from command import nnrt
from decoder import LAYERS, SHARED, SIZE, WIDTH, decoder
from ohnn import Error, Session
from onnx_text import check_against_onnxruntime, load, open_in_onnxruntime, parse


def test_each_step_agrees_with_onnxruntime(rng, device):
    """The conversations come back to lengths whose plans are kept, and to some that are gone."""
    oracle = open_in_onnxruntime(decoder())
    names = [value.name for value in oracle.get_inputs()]
    with Session(decoder(), device) as session:
        for batch, steps in [(1, [5] + [1] * 20), (2, [1, 1, 7, 1]), (1, [2, 3, 1, 1, 30, 1])]:
            ours = theirs = [np.zeros((batch, SHARED, 0, SIZE), np.float32)] * (2 * LAYERS)
            for tokens in steps:
                x = np.float32(rng.standard_normal((batch, tokens, WIDTH)))
                results = session.run(x, *ours)
                expected = oracle.run(None, dict(zip(names, [x, *theirs], strict=True)))
                for result, value in zip(results, expected, strict=True):
                    np.testing.assert_allclose(result, value, 0, 2e-5, strict=True)
                ours, theirs = results[1:], expected[1:]


def test_its_layers_are_recognised(tmp_path):
    path = tmp_path / "decoder.onnx"
    path.write_bytes(decoder())
    report = nnrt("bench", path, "--profile", "--runs", "1", "--dynamic-size", "3", "--json")
    nodes = json.loads(report.stdout)["profile"]["nodes"]
    assert {node["calls"] for node in nodes} == {1}
    operators = [node["operator"] for node in nodes]
    assert operators.count("Attention") == operators.count("RmsNorm") == LAYERS
    assert operators.count("Rotary") == 2 * LAYERS
    assert "Softmax" not in operators


# GPT-J turns neighbours. `{firsts}` and `{seconds}` are where its two slices start.
NEIGHBOURS = """(float[B, 3, 2, 8] x, float[3, 1, 8] cos, float[3, 1, 8] sin) => (float[] y)
    <int64[1] firsts = {{{firsts}}}, int64[1] seconds = {{{seconds}}}, int64[1] end = {{99}},
     int64[1] last = {{-1}}, int64[1] two = {{2}}, int64[4] flat = {{0, 0, 0, -1}}> {{
    a = Slice(x, firsts, end, last, two)
    b = Slice(x, seconds, end, last, two)
    negated = Neg(b)
    left = Unsqueeze(negated, last)
    right = Unsqueeze(a, last)
    pairs = Concat<axis=-1>(left, right)
    turned = Reshape(pairs, flat)
    along = Mul(x, cos)
    across = Mul(turned, sin)
    y = Add(along, across)
}}"""


@pytest.mark.parametrize(("firsts", "seconds"), [(0, 1), (1, 0), (0, 0)])
def test_rotary_embedding_of_neighbours(rng, device, tmp_path, firsts, seconds):
    text = NEIGHBOURS.format(firsts=firsts, seconds=seconds)
    feeds = [rng.standard_normal(shape) for shape in [(2, 3, 2, 8), (3, 1, 8), (3, 1, 8)]]
    check_against_onnxruntime(text, device, feeds)
    path = tmp_path / "rotary.onnx"
    path.write_bytes(parse(text).SerializeToString())
    operators = json.loads(nnrt("inspect", path, "--json").stdout)["operators"]
    assert ("Rotary" in operators) == ((firsts, seconds) == (0, 1))


def layers(scales=(2, 2, 2), extra=""):
    """Layers that are alike but for their scales. Each reorders its mask by fed indices."""
    layer = """
        keys# = Concat<axis=1>(past#, x#)
        scale# = Constant<value_float={}.0>()
        mask# = GatherElements<axis=1>(mask, order#)
        columns# = Transpose<perm=[0, 2, 1]>(keys#)
        product# = MatMul(x#, columns#)
        scaled# = Mul(product#, scale#)
        scores# = Add(scaled#, mask#)
        weights# = Softmax(scores#)
        y# = MatMul(weights#, keys#)
    """
    inputs = "".join(f", float[1, ?, 4] past{i}, int64[1, ?] order{i}" for i in range(3))
    nodes = "".join(
        layer.format(scale).replace("#", str(i)) + f"x{i + 1} = Tanh(y{i})"
        for i, scale in enumerate(scales)
    )
    return f"(float[1, 1, 4] x0, float[1, 9] mask{inputs}) => (float[] x3{extra}) {{ {nodes} }}"


def feeds_of(rng, lengths):
    feeds = [rng.standard_normal((1, 1, 4)), rng.standard_normal((1, 9))]
    for length in lengths:
        feeds += [rng.standard_normal((1, length, 4)), rng.integers(0, 9, (1, length + 1))]
    return feeds


@pytest.mark.parametrize("extra", ["", ", float[] keys1", ", float[] mask2"])
@pytest.mark.parametrize("scales", [(2, 2, 2), (2, 3, 2)])
def test_layers_that_are_nearly_alike_keep_their_differences(rng, scales, extra):
    lengths = [(2, 2, 2), (3, 2, 3), (2, 3, 4), (4, 4, 2)]
    check_against_onnxruntime(layers(scales, extra), "cpu", *(feeds_of(rng, n) for n in lengths))


def test_an_error_names_its_own_layer(rng):
    feeds = feeds_of(rng, (2, 2, 2))
    feeds[-1][0, 0] = 9
    with load(layers(), "cpu") as session, pytest.raises(Error, match=r"node 22\b"):
        session.run(*(np.float32(x) if x.dtype == float else x for x in feeds))
