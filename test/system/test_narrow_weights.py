"""Weights of float16 and 8 bits keep their size in files and memory."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from command import nnrt
from ohnn import Session
from onnx import numpy_helper
from onnx_text import parse

DEPTH, UNITS = 200, 130
pytestmark = pytest.mark.usefixtures("in_empty_folder")


def save(text, **weights):
    model = parse(text)
    model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
    onnx.save(model, "model.onnx")
    return Path("model.onnx")


def kernels(model):
    profile = json.loads(nnrt("bench", model, "--profile", "--runs", "1", "--json").stdout)
    return {node["kernel"] for node in profile["profile"]["nodes"]}


@pytest.mark.parametrize("rows", [1, 3, 20])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("per_channel", [False, True])
@pytest.mark.parametrize(
    ("product", "axis"),
    [
        ("y = MatMul(x, w)", 1),
        ("t = Transpose(w) y = MatMul(x, t)", 0),
        ("y = Gemm<transB=1>(x, w)", 0),
    ],
)
def test_dequantised_weights_stay_bytes(rng, rows, dtype, per_channel, product, axis):
    count = UNITS if per_channel else ()
    codes = rng.integers(0, 256, (UNITS, DEPTH)).astype(dtype)
    scales = np.array(rng.uniform(1e-3, 1e-2, count), np.float32)
    zeros = np.array(rng.integers(0, 127, count), dtype)
    model = save(
        f"""(float[{rows}, {DEPTH}] x) => (float[] y) {{
            w = DequantizeLinear<axis={axis}>(q, s, z) {product}
        }}""",
        q=codes.T if axis else codes,
        s=scales,
        z=zeros,
    )
    nnrt("compile", model, "-o", "model.nnrt")
    assert Path("model.nnrt").stat().st_size < 1.1 * model.stat().st_size
    assert kernels("model.nnrt") == {"narrow gemm"}
    x = np.float32(rng.standard_normal((rows, DEPTH)))
    expected = x @ ((np.float64(codes.T) - zeros) * scales)
    for device in ("cpu", "reference"):
        with Session(Path("model.nnrt"), device) as session:
            np.testing.assert_allclose(session.run(x)[0], expected, 0, 2e-6 * abs(expected).max())


def test_a_device_without_the_operators_gets_floats(rng):
    codes = rng.integers(-128, 128, (UNITS, DEPTH)).astype(np.int8)
    model = save(
        """(int32[2] i) => (float[] y) <float s = {0.0078125}> {
            w = DequantizeLinear(q, s) rows = Gather(w, i) t = Transpose(w) y = MatMul(rows, t)
        }""",
        q=codes,
    )
    operators = json.loads(nnrt("inspect", model, "--json").stdout)["operators"]
    assert operators == {"BlockGather": 1, "BlockMatMul": 1}
    np.save("i.npy", np.int32([7, -1]))
    weights = codes / 128
    for device, tolerance in (("cpu", 1e-6), ("npu-emulated", 1e-3)):
        nnrt("run", model, "i.npy", "--device", device, "-o", "y.npy")
        np.testing.assert_allclose(np.load("y.npy"), weights[[7, -1]] @ weights.T, tolerance, 1e-5)


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("product", ["p = MatMul(x, w) y = Add(p, b)", "y = Gemm(x, w, b)"])
def test_float16_weights_stay_float16(rng, rows, product):
    x, w, b = (np.float16(rng.standard_normal(s)) for s in [(rows, DEPTH), (DEPTH, UNITS), UNITS])
    model = save(f"(float16[{rows}, {DEPTH}] x) => (float16[] y) {{ {product} }}", w=w, b=b)
    assert kernels(model) == {"cast", "narrow gemm"}
    with Session(model, "cpu") as session:
        np.testing.assert_allclose(session.run(x)[0], np.float64(x) @ w + b, 2**-11, 2e-5)
