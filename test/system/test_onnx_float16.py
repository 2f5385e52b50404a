"""FLOAT16 graphs on `cpu`: only inputs and outputs are narrow. NumPy's FLOAT64 is the oracle."""

import numpy as np
import onnx
import pytest
from command import report
from ohnn import Session
from onnx_text import load, open_in_onnxruntime, parse
from onnxruntime.transformers.float16 import convert_float_to_float16

X = np.float16([[300, -400, 500, 700]])
WIDE = X.astype(np.float64)
SQUARE = WIDE**2
CONSTANTS = """float one = {1}, float two = {2}, int64 last = {1}, int64[1] axes = {1},
    int64[1] k = {4}, int64[2] shape = {1, 4}, float[4] ones = {1, 1, 1, 1}"""


@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("t = Cast<to=10>(two) m = Pow(x, t)", SQUARE),
        ('m = Einsum<equation="ab,ab->ab">(x, x)', SQUARE),
        ("m = CumSum(s, last)", SQUARE.cumsum(1)),
        ("p = ReduceProd(x, axes) m = Div(p, s)", WIDE.prod() / SQUARE),
        ("m = Round(s)", SQUARE),
        ("m, i = TopK(s, k)", SQUARE[:, ::-1]),
        ("m = Mod<fmod=1>(s, first)", SQUARE % SQUARE.sum()),
        ("f = Cast<to=1>(s) m = Cast<to=10>(f)", SQUARE),
        (
            "c = Concat<axis=0>(s, s) t = Transpose(c) "
            "r = ReduceMax(t, axes) m = Reshape(r, shape)",
            SQUARE,
        ),
        (
            "n = LpNormalization(s) m = Mul(n, first)",
            SQUARE / np.linalg.norm(SQUARE) * SQUARE.sum(),
        ),
        (
            "w = Cast<to=10>(ones) n = LayerNormalization(s, w) m = Mul(n, first)",
            (SQUARE - SQUARE.mean()) / SQUARE.std() * SQUARE.sum(),
        ),
        (
            """m = Loop(last, "", s) <body = f (int64 i, bool c, float16[1, 4] a) =>
                (bool c, float16[1, 4] b) { b = Add(a, s) }>""",
            2 * SQUARE,
        ),
    ],
)
def test_no_intermediate_overflows(nodes, expected):
    text = f"""(float16[1, 4] x) => (float16[1, 4] y) <{CONSTANTS}> {{
        s = Mul(x, x) first = ReduceSum(s, axes) {nodes} y = Div(m, x)
    }}"""
    with load(text, "cpu") as session:
        np.testing.assert_allclose(
            session.run(X)[0], np.float16(expected / WIDE), 1e-3, strict=True
        )


def test_a_cast_that_the_model_compares_is_rounded():
    text = """(float[2] x) => (bool[2] y) { h = Cast<to=10>(x) z = Sub(h, h) y = Equal(h, z) }"""
    with load(text, "cpu") as session:
        assert session.run(np.float32([1e-9, 1]))[0].tolist() == [True, False]


NORM_AND_GELU = """(float[3, 8] x) => (float[3, 8] y) <float two = {2}, float small = {1e-5},
        float root = {1.4142135}, float one = {1}, float half = {0.5},
        float[8] gain = {1, 2, 3, 4, 1, 2, 3, 4}, float[8] bias = {0, 1, 0, 1, 0, 1, 0, 1}> {
    mean = ReduceMean<axes=[-1]>(x)
    centred = Sub(x, mean)
    square = Pow(centred, two)
    variance = ReduceMean<axes=[-1]>(square)
    safe = Add(variance, small)
    deviation = Sqrt(safe)
    unit = Div(centred, deviation)
    scaled = Mul(unit, gain)
    n = Add(scaled, bias)
    a = Div(n, root)
    b = Erf(a)
    c = Add(b, one)
    d = Mul(n, c)
    y = Mul(d, half)
}"""


@pytest.mark.parametrize("keep_io_types", [False, True])
def test_a_converted_model_takes_the_kernels_of_its_original(tmp_path, rng, keep_io_types):
    def kernels(model):
        onnx.save(model, tmp_path / "model.onnx")
        steps = report("bench", tmp_path / "model.onnx", "--runs", 1, "--profile")["profile"][
            "nodes"
        ]
        return sorted(step["kernel"] for step in steps if step["kernel"] != "cast")

    original = parse(NORM_AND_GELU, opset=14)
    converted = convert_float_to_float16(
        parse(NORM_AND_GELU, opset=14), keep_io_types=keep_io_types
    )
    assert kernels(converted) == kernels(original)
    x = np.float16(1000 * rng.standard_normal((3, 8))).astype(np.float32)
    (expected,) = open_in_onnxruntime(original.SerializeToString()).run(None, {"x": x})
    with Session(converted.SerializeToString(), "cpu") as session:
        np.testing.assert_allclose(
            session.run(x.astype(session.inputs[0].dtype))[0], expected, 1e-3, 1e-4
        )
