"""Runs small ONNX models on `cpu`, against ONNX Runtime."""

from pathlib import Path

import numpy as np
import pytest
from command import report
from ohnn import Session
from onnx import numpy_helper
from onnx_text import open_in_onnxruntime, parse

on_each_target = pytest.mark.usefixtures("simd_target")


def build(text, **weights):
    model = parse(text)
    model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
    return model.SerializeToString()


def check(data, *inputs, share=1e-5):
    """On one thread and on three, which must give the same bits."""
    oracle = open_in_onnxruntime(data, False)
    expected = oracle.run(
        None, dict(zip((x.name for x in oracle.get_inputs()), inputs, strict=True))
    )
    with Session(data, "cpu", threads=1) as one, Session(data, "cpu", threads=3) as three:
        for found, again, wanted in zip(
            one.run(*inputs), three.run(*inputs), expected, strict=True
        ):
            most = abs(wanted[np.isfinite(wanted)]).max(initial=0)
            np.testing.assert_allclose(found, wanted, 0, share * most, strict=True)
            np.testing.assert_array_equal(found, again)


def profile(data):
    Path("model.onnx").write_bytes(data)
    return report("bench", "model.onnx", "--runs", 1, "--profile")["profile"]["nodes"]


def kernels(data):
    return {node["kernel"] for node in profile(data)}


def normal(rng, *shape):
    return rng.standard_normal(shape, np.float32)
