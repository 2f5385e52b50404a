"""A decoder, fed its own results step by step."""

import json

import numpy as np
import pytest
from command import nnrt
from decoder import LAYERS, SHARED, SIZE, WIDTH, decoder
from ohnn import Session
from onnx_text import check_against_onnxruntime, open_in_onnxruntime, parse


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
    operators = [node["operator"] for node in json.loads(report.stdout)["profile"]["nodes"]]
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
