"""What the built-in suite does not try on `openvino-cpu`. test_openvino.py runs these."""

import numpy as np
import pytest
from ohnn import Error, Session
from onnx_text import check_against_onnxruntime, load
from oracle import check_op, const, one_op_model, quantize, random

DEVICE = "openvino-cpu"
LARGE = 2**24 + 1  # The first integer that a float cannot hold.


def check(text, *runs):
    check_against_onnxruntime(text, DEVICE, *runs)


@pytest.mark.parametrize("dtype", [np.int32, np.int64])
def test_integers_keep_the_bits_that_a_float_lacks(dtype):
    a = np.array([LARGE, LARGE - 1, LARGE, -(2**31), 2**31 - 1], dtype)
    b = np.array([LARGE - 1, LARGE, LARGE, 2**31 - 1, 2**31 - 2], dtype)
    check_op(DEVICE, "LESS", [a, b], a < b, dynamic=False)
    check_op(DEVICE, "EQUAL", [a, b], a == b, dynamic=False)
    check_op(DEVICE, "MAXIMUM", [a, b], np.maximum(a, b), dynamic=False)
    check_op(DEVICE, "WHERE", [a < b, a, b], np.minimum(a, b), dynamic=False)
    check_op(DEVICE, "NEG", [b], -b, dynamic=False)
    check_op(DEVICE, "MUL", [a[:3], const([3], dtype)], a[:3] * 3, dynamic=False)
    check_op(DEVICE, "ADD", [a, const([2], dtype)], a + 2, dynamic=False)


@pytest.mark.parametrize("kind", ["int32", "int64"])
@pytest.mark.parametrize(
    ("nodes", "expected"),
    [
        ("y = Abs(x)", np.abs),
        ("n = Neg(x) y = Max(x, n)", np.abs),
        ("n = Mul(x, zero) y = Max(n, x)", lambda x: np.maximum(x, 0)),
        (
            "a = Add(x, three) r = Relu(a) c = Min(r, six) y = Mul(x, c)",
            lambda x: x * np.clip(x + 3, 0, 6),
        ),
    ],
)
def test_integer_arithmetic_that_looks_like_an_activation_is_exact(kind, nodes, expected):
    constants = f"{kind} zero = {{0}}, {kind} three = {{3}}, {kind} six = {{6}}"
    x = np.array([LARGE, -LARGE, 2, -2], kind)
    with load(f"({kind}[4] x) => ({kind}[4] y) <{constants}> {{ {nodes} }}", DEVICE) as session:
        np.testing.assert_array_equal(session.run(x)[0], expected(x))


def test_int64_beyond_32_bits_is_exact():
    check(
        "(int64[2] a, int64[2] b) => (int64[2] y) { p = Mul(a, b) y = Sub(p, a) }",
        [[3, 4], [5, 6]],
        [[2**40 + 1, -3], [3, 2**35]],
        [[2**20 + 1, 7], [2**20 + 3, 8]],
        [[3, 4], [7, 8]],
    )


def test_a_wide_int64_that_must_reach_the_device_fails_the_run():
    text = """(float[1] x, int64[1] a) => (int64[1] y)
        { c = Less(x, x) n = Neg(a) y = Where(c, n, a) }"""
    with load(text, DEVICE) as session:
        assert session.run(np.float32([1]), [5])[0] == 5
        with pytest.raises(Error, match="32 bits"):
            session.run(np.float32([1]), [2**40])


@pytest.mark.parametrize("index", [3, -4, 2**32 + 1])
def test_an_index_out_of_range_fails_the_run(index):
    x = np.arange(6, dtype=np.float32).reshape(3, 2)
    with load("(float[3,2] x, int64[2] i) => (float[2,2] y) { y = Gather(x, i) }", DEVICE) as run:
        with pytest.raises(Error, match=r"Gather \(node 0\).*indices in \[-3, 2\]"):
            run.run(x, [0, index])
        np.testing.assert_array_equal(run.run(x, [-1, 1])[0], x[[-1, 1]])


def test_a_fed_shape_is_heeded_in_each_run():
    x = np.arange(12)
    text = "(float[12] x, int64[2] s) => (float[?,?] y) { r = Relu(x) y = Reshape(r, s) }"
    check(text, [x, [3, 4]], [x, [2, -1]], [-x, [3, 4]])
    with pytest.raises(Error, match="Reshape"):
        load(text, DEVICE).run(np.float32(x), [5, 5])


def test_float16_is_rounded_between_two_casts():
    text = "(float[3] x) => (float[3] y) { h = Cast<to=10>(x) y = Cast<to=1>(h) }"
    x = np.float32([1.0001, 2049, -0.1])
    with pytest.raises(Error, match="skip the rounding"):
        load(text, DEVICE)
    np.testing.assert_array_equal(load(text, DEVICE, fallback="cpu").run(x)[0], np.float16(x))


def test_division_by_a_constant_rounds_once():
    x = np.arange(1, 200, dtype=np.float32)
    check_op(DEVICE, "DIV", [41 * x, const([41], np.float32)], x, tolerance=0, dynamic=False)


def test_outputs_that_need_no_work():
    text = """(float[n] x, float[2] unused) => (float[n] same, int64[1] s, float[n] a, float[n] b)
        { same = Identity(x) s = Shape(x) a = Neg(x) b = Identity(a) }"""
    check(text, [[1, 2, 3], [0, 0]], [[], [0, 0]])


def test_full_range_bytes_do_not_saturate_their_sums(rng):
    x = quantize(rng.uniform(0.9, 1, (1, 4, 4, 64)), np.uint8)
    weights = quantize(rng.choice([-1.0, 1.0], (8, 1, 1, 64)), np.int8)
    y = quantize(x.real @ weights.real.reshape(8, 64).T, np.uint8)
    check_op(DEVICE, "CONV2D", [x, const(weights), const([0] * 8, np.int32)], y, dynamic=False)


def test_integer_products_are_exact_however_deep(rng):
    a = rng.integers(200, 256, (2, 1000))
    b = rng.integers(200, 256, (1000, 3))
    text = "(uint8[2,1000] a, uint8[1000,3] b) => (int32[2,3] y) { y = MatMulInteger(a, b) }"
    np.testing.assert_array_equal(load(text, DEVICE).run(np.uint8(a), np.uint8(b))[0], a @ b)


@pytest.mark.parametrize(
    ("op", "dtype", "reason"),
    [
        ("ADD", np.float64, "exactly in FLOAT64"),
        ("ADD", np.int8, "exactly in INT8"),
        ("DIV", np.int32, "exactly in INT32"),
        ("MOD", np.float32, "exactly in FLOAT32"),
    ],
)
def test_a_refusal_gives_its_reason(op, dtype, reason, rng):
    x = random(rng, dtype, 4)
    with pytest.raises(Error, match=reason):
        Session(one_op_model(op, [x, x], [x])[0], DEVICE)


def test_a_shape_that_is_computed_from_data_falls_back():
    text = """(float[100] x) => (float[?] y) <float[1] one = {1}>
        { i = ArgMax(x) y = Expand(one, i) }"""
    with pytest.raises(Error, match="decides a shape"):
        load(text, DEVICE)
    x = np.float32(np.arange(100) == 7)
    assert load(text, DEVICE, fallback="cpu").run(x)[0].shape == (7,)


def test_a_bad_thread_count_is_refused():
    with pytest.raises(Error, match="threads"):
        load("(float[1] x) => (float[1] y) { y = Neg(x) }", DEVICE, threads="many")


def test_layers_take_empty_tensors():
    def nothing(*shape):
        return np.zeros(shape, np.float32)

    check_op(DEVICE, "MATMUL", [nothing(2, 0), nothing(0, 3)], nothing(2, 3))
    check_op(DEVICE, "MAX_POOL", [nothing(0, 4, 4, 2)], nothing(0, 3, 3, 2), kernel_size=[2, 2])
    layer = [nothing(0, 4, 4, 2), const(nothing(5, 2, 2, 2)), const(nothing(5))]
    check_op(DEVICE, "CONV2D", layer, nothing(0, 3, 3, 5))
    check_op(DEVICE, "CONV2D_TRANSPOSE", layer, nothing(0, 5, 5, 5))


def test_nan_quantises_to_the_zero_point():
    text = "(float[3] x, float s, uint8 z) => (uint8[3] y) { y = QuantizeLinear(x, s, z) }"
    (y,) = load(text, DEVICE).run(np.float32([-1, np.nan, 3]), np.float32(0.5), np.uint8(64))
    assert y.tolist() == [62, 64, 70]
