"""A decoder, fed its own results step by step."""

import json

import numpy as np
from command import nnrt
from decoder import LAYERS, SHARED, SIZE, WIDTH, decoder
from ohnn import Session
from onnx_text import open_in_onnxruntime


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
