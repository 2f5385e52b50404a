"""On `cpu`, the reference kernels share out large loops among the threads."""

import numpy as np
import ohnn
import pytest
from onnx_text import load, open_in_onnxruntime, parse

IMAGE = "2, 8, 96, 96"


@pytest.mark.parametrize(
    ("dtype", "shape", "nodes"),
    [
        ("double", IMAGE, "r = Sin(x) y = Mul(r, x)"),
        ("double", "3, 97, 97", "y = MatMul(x, x)"),
        ("double", "193, 193", "y = Gemm<transB=1>(x, x)"),
        ("double", IMAGE, "y = MaxPool<kernel_shape=[3, 3]>(x)"),
        ("float", "1, 4, 21, 22, 23", "y = AveragePool<kernel_shape=[3, 3, 3]>(x)"),
        ("float", IMAGE, "k = Constant<value_ints=[7]>() y, i = TopK(x, k)"),
        ("float", "65, 400, 2", "y = DFT(x)"),
        ("float", "3, 99, 99, 2", "g = Tanh(x) y = GridSample(x, g)"),
    ],
)
def test_threads_do_not_change_a_result(rng, dtype, shape, nodes):
    text = f"({dtype}[{shape}] x) => ({dtype}[] y) {{ {nodes} }}"
    x = rng.standard_normal([int(extent) for extent in shape.split(",")])
    x = x if dtype == "double" else np.float32(x)
    results = []
    for threads in (1, 3):
        with load(text, "cpu", threads=threads) as session:
            results += session.run(x)
    np.testing.assert_array_equal(*results)
    (expected,) = open_in_onnxruntime(parse(text).SerializeToString()).run(None, {"x": x})
    np.testing.assert_allclose(results[0], expected, 0, 1e-4 * abs(expected).max())


def test_an_error_in_the_last_share_is_reported_on_any_number_of_threads():
    divisors = np.ones(1 << 20, np.int64)
    divisors[-1] = 0
    text = "(int64[N] x) => (int64[N] y) { y = Div(x, x) }"
    for threads in (1, 3):
        with load(text, "cpu", threads=threads) as session, pytest.raises(ohnn.Error, match="zero"):
            session.run(divisors)
