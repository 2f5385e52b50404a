"""Every imported operator against ONNX Runtime, on seeded attributes, types and edge values.

NNRT_SWEEP_DRAWS sets the draws for each operator, and NNRT_SWEEP_DEVICE the one in place of `cpu`.
"""

import os

import numpy as np
import ohnn
import pytest
from onnx_text import open_in_onnxruntime
from sweep import RECIPES, Draw
from test_onnx_docs import imported_operators

DRAWS = int(os.environ.get("NNRT_SWEEP_DRAWS", "60"))
DEVICE = os.environ.get("NNRT_SWEEP_DEVICE", "cpu")
# Relative to each value, and to the largest, since sums may cancel.
TOLERANCES = {"float16": 2e-3, "float32": 1e-5, "float64": 1e-6}


def oracle(model, feeds):
    """None if it lacks the type or refuses the case."""
    try:
        return open_in_onnxruntime(model, optimize=False).run(None, feeds)
    except Exception as error:
        assert type(error).__module__.startswith("onnxruntime")
        return None


def assert_agrees(result, expected, steps):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    if steps and expected.dtype.kind != "f":
        return np.testing.assert_allclose(np.int64(result), np.int64(expected), 0, steps)
    if expected.dtype.kind != "f":
        return np.testing.assert_array_equal(result, expected)
    tolerance = TOLERANCES[expected.dtype.name]
    largest = float(abs(expected[abs(expected) < 1e4]).max(initial=1))
    return np.testing.assert_allclose(result, expected, 2 * tolerance, tolerance * largest)


def compare(op, seed):
    """Gives whether there was an answer to compare with."""
    draw = Draw(op, seed)
    operands = RECIPES[op](draw)
    plain, varied = draw.models(operands)
    if (answers := oracle(*plain)) is None:
        return False
    try:
        for device, (model, feeds) in (("reference", plain), (DEVICE, varied)):
            with ohnn.Session(model, device, threads=1) as session:
                for result, expected in zip(session.run(*feeds.values()), answers, strict=True):
                    assert_agrees(result, expected, draw.steps)
    except (AssertionError, ohnn.Error) as error:
        kinds = [x if x is None else f"{np.asarray(x).dtype}{list(np.shape(x))}" for x in operands]
        error.add_note(f"{op}-{draw.opset}, seed {seed}, on {device}: {draw.attributes} {kinds}")
        raise
    return True


@pytest.mark.parametrize("op", RECIPES)
def test_agrees_with_onnx_runtime(op):
    assert sum(compare(op, seed) for seed in range(DRAWS)) >= DRAWS // 6


def test_each_operator_has_a_recipe():
    elsewhere = {
        "test_onnx_control.py": "If Loop Scan",
        "test_onnx_random.py": """Bernoulli Multinomial RandomNormal RandomNormalLike
            RandomUniform RandomUniformLike""",
        "test_onnx_sequences.py": """ConcatFromSequence Optional OptionalGetElement
            OptionalHasElement SequenceAt SequenceConstruct SequenceEmpty SequenceErase
            SequenceInsert SequenceLength SplitToSequence""",
        # These are new in opsets 28 and 29.
        "test_onnx_nodes.py": "Expm1 GeGLU GroupedMatMul Log1p LogCumSumExp Pack SwiGLU Unpack",
    }
    assert set(imported_operators()) - set(RECIPES) == set(" ".join(elsewhere.values()).split())
