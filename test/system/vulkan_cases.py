"""Sizes and values that reach each path of the Vulkan driver, with no fallback.

test_vulkan_answers.py runs these on several kinds of GPU.
"""

import math

import numpy as np
import pytest
from language_api import Sequence
from language_models import Kind, Model
from ohnn import Error, Session
from onnx import numpy_helper
from onnx_text import check_against_onnxruntime, load, open_in_onnxruntime, parse
from test_language_logits import BLOCKS, WIDE, errors
from test_onnx_networks import Network, inverted_residual, residual

DEVICE = "vulkan"
pytestmark = pytest.mark.usefixtures("in_empty_folder")


@pytest.fixture
def check(rng):
    """Takes nodes that give y, and the shapes of their inputs. Capitals are constants."""

    def run(nodes, float16=False, opset=21, **shapes):
        values = {name: np.float32(rng.standard_normal(shape)) for name, shape in shapes.items()}
        feeds = {name: value for name, value in values.items() if name.islower()}
        inputs = ", ".join(f"float{list(value.shape)} {name}" for name, value in feeds.items())
        model = parse(f"({inputs}) => (float[] y) {{ {nodes} }}", opset)
        for name in values.keys() - feeds.keys():
            model.graph.initializer.append(numpy_helper.from_array(values[name], name))
        compare(model.SerializeToString(), feeds, float16)

    return run


def compare(model, feeds, float16=False):
    (expected,) = open_in_onnxruntime(model).run(None, feeds)
    with Session(model, DEVICE, float16=float16) as session:
        (found,) = session.run(*feeds.values())
    bound = (3e-3 if float16 else 1e-5) * abs(expected).max()
    np.testing.assert_allclose(found, expected, 0, bound, strict=True)


@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [
        (1, 1000, 1001),
        (7, 130, 36),
        (9, 33, 5),
        (300, 64, 260),
        (1100, 20, 1030),
        (1000, 24, 8),
        (40, 2052, 48),
        (10, 70001, 4),
        (2, 300000, 3),
    ],
)
def test_products(check, rows, depth, columns):
    nodes = "p = MatMul(x, W) b = Add(p, B) s = Add(r, b) y = Relu(s)"
    check(nodes, x=(rows, depth), W=(depth, columns), B=(columns,), r=(rows, columns))


@pytest.mark.parametrize(("rows", "depth", "columns"), [(3, 64, 40), (70, 600, 52), (260, 35, 261)])
def test_products_in_float16(check, rows, depth, columns):
    nodes = "p = MatMul(x, W) t = Abs(p) y = MatMul(t, V)"
    check(nodes, True, x=(rows, depth), W=(depth, columns), V=(columns, 32))


def test_products_of_views_that_broadcast(check):
    nodes = "t = Transpose<perm=[2, 0, 1]>(b) p = MatMul(a, t) y = Transpose<perm=[0, 2, 1, 3]>(p)"
    check(nodes, a=(2, 1, 19, 40), b=(40, 12, 3))


@pytest.mark.parametrize(("weights", "expected"), [("1e6, 1", 1000002), ("1e-7, 2e-8", 1.4e-7)])
def test_weights_that_float16_cannot_hold_stay_wide(weights, expected):
    text = f"""(float[1, 2] x) => (float[1, 1] y) <float[2, 1] w = {{{weights}}}> {{
        y = MatMul(x, w)
    }}"""
    with Session(parse(text).SerializeToString(), DEVICE, float16=True) as session:
        np.testing.assert_allclose(session.run(np.float32([[1, 2]]))[0], expected, rtol=3e-7)


@pytest.mark.parametrize("float16", [False, True])
@pytest.mark.parametrize(
    ("node", "image", "weights"),
    [
        ("Conv<strides=[2, 2], pads=[3, 3, 3, 3]>", (2, 3, 37, 41), (32, 3, 7, 7)),
        ("Conv<pads=[2, 0, 1, 3], dilations=[2, 3]>", (1, 68, 9, 14), (40, 68, 3, 3)),
        ("Conv<group=3, strides=[1, 2]>", (2, 18, 12, 13), (21, 6, 2, 3)),
        ("Conv<group=24, pads=[1, 1, 1, 1]>", (2, 24, 67, 130), (24, 1, 3, 3)),
        ("Conv<group=6, pads=[2, 2, 2, 2], strides=[2, 2]>", (1, 6, 41, 43), (12, 1, 5, 5)),
        ("ConvTranspose<strides=[2, 3], pads=[1, 2, 0, 1]>", (2, 16, 7, 9), (16, 20, 4, 5)),
        ("ConvTranspose<strides=[2, 2], dilations=[3, 2], group=2>", (1, 6, 5, 4), (6, 3, 2, 3)),
        ("ConvTranspose<strides=[8], pads=[4, 4]>", (1, 260, 11), (260, 16, 16)),
    ],
)
def test_convolutions(check, node, image, weights, float16):
    check(f"c = {node}(x, W) y = LeakyRelu(c)", float16, x=image, W=weights)


@pytest.mark.parametrize("float16", [False, True])
@pytest.mark.parametrize("build", [residual, inverted_residual])
def test_networks(rng, build, float16):
    compare(build(Network(rng)), {"x": np.float32(rng.random((2, 3, 33, 48)))}, float16)


@pytest.mark.parametrize(
    ("queries", "keys", "depth", "width", "float16"),
    [
        (1, 600, 64, 64, False),
        (3, 129, 10, 6, False),
        (70, 131, 24, 132, False),
        (33, 64, 72, 8, False),
        (70, 131, 24, 70, True),
        (9, 64, 80, 8, True),
    ],
)
def test_attention(check, queries, keys, depth, width, float16):
    nodes = """t = Transpose<perm=[0, 1, 3, 2]>(k) p = MatMul(q, t) c = Constant<value_float=0.2>()
        s = Mul(p, c) a = Add(s, bias) w = Softmax(a) y = MatMul(w, v)"""
    shapes = {"q": (queries, depth), "k": (keys, depth), "v": (keys, width)}
    shapes = {name: (2, 3, *shape) for name, shape in shapes.items()}
    check(nodes, float16, **shapes, bias=(2, 1, 1, keys))


@pytest.mark.parametrize("shape", [(3, 70001), (70001, 3), (130, 130)])
@pytest.mark.parametrize("axis", [0, 1])
def test_long_lines(rng, shape, axis):
    x = np.float32(rng.standard_normal(shape) + 1)
    wide = np.float64(x)
    weights = np.exp(wide - wide.max(axis, keepdims=True))
    text = f"""(float{list(shape)} x) => (float[] s, float[] m, float[] n, float[] w, int64[] i) {{
        s = ReduceMean<axes=[{axis}], keepdims=0>(x)
        m = ReduceMin<axes=[{axis}], keepdims=0>(x)
        n = ReduceL2<axes=[{axis}], keepdims=0>(x)
        w = Softmax<axis={axis}>(x)
        i = ArgMax<axis={axis}, keepdims=0>(x)
    }}"""
    expected = wide.mean(axis), wide.min(axis), np.linalg.norm(wide, axis=axis)
    expected += weights / weights.sum(axis, keepdims=True), x.argmax(axis)
    with load(text, DEVICE, opset=17) as session:
        for found, wanted in zip(session.run(x), expected, strict=True):
            np.testing.assert_allclose(found, wanted, 1e-5, 1e-6 * min(1, abs(wanted).max()))


@pytest.mark.parametrize("shape", [(2, 8, 5, 6), (1, 12, 9, 1)])
def test_functions_after_a_reshape(check, shape):
    nodes = """c = Conv(x, W) t = Transpose<perm=[0, 2, 3, 1]>(c) f = Flatten<axis=2>(t)
        a = Add(f, B) r = Relu(a) y = Mul(r, S)"""
    items, channels, height, width = shape
    check(nodes, x=shape, W=(6, channels, 1, 1), B=(width * 6,), S=(items * height, 1))


def test_norms_of_an_image(check):
    nodes = "c = Conv(x, W) n = InstanceNormalization(c, S, B) y = Relu(n)"
    check(nodes, x=(2, 3, 40, 50), W=(8, 3, 1, 1), S=(8,), B=(8,))


@pytest.mark.parametrize(
    ("name", "function", "most"),
    [
        ("Sin", np.sin, 5e4),
        ("Cos", np.cos, 5e4),
        ("Tanh", np.tanh, 1e30),
        ("Erf", np.vectorize(math.erf), 1e15),
        ("Softplus", lambda x: np.logaddexp(x, 0), 1e30),
        ("Elu", lambda x: np.where(x < 0, np.expm1(np.minimum(x, 0)), x), 1e30),
    ],
)
def test_functions_over_their_range(name, function, most):
    sizes = np.geomspace(1e-20, most, 4000)
    x = np.float32(np.concatenate([sizes, -sizes, np.linspace(-9, 9, 4000)]))
    with load(f"(float[N] x) => (float[N] y) {{ y = {name}(x) }}", DEVICE) as session:
        (found,) = session.run(x)
    floor = 2e-7 * np.minimum(abs(x), 1)
    assert np.all(abs(found - function(np.float64(x))) <= 2e-6 * abs(found) + floor)


def test_integers_have_all_their_bits():
    text = """(int64[4] a, int64[4] b) => (int64[4] y, bool[4] less, float[4] real, int64[4] back) {
        p = Mul(a, b) d = Sub(p, a) n = Abs(d) y = Max(n, b)
        less = Less(a, b) real = Cast<to=1>(a) back = Cast<to=7>(real)
    }"""
    a, b = [2**40 + 1, -3, -(2**33), 2**31], [3, 2**35, -(2**33) + 1, -1]
    check_against_onnxruntime(text, DEVICE, [a, b])


def test_lines_of_integers():
    text = """(int64[2, 3] x) => (int64[2, 3] run, int64[2] sum, int64[2] least, int64[3] place)
        <int64 zero = {0}, int64[1] one = {1}> {
        run = CumSum(x, zero) sum = ReduceSum<keepdims=0>(x, one)
        least = ReduceMin<keepdims=0>(x, one) place = ArgMax<keepdims=0>(x)
    }"""
    check_against_onnxruntime(text, DEVICE, [[[2**32 - 1, -5, 7], [1, -(2**40), 7]]])


@pytest.mark.parametrize("wrong", [3, -4, 2**32 + 1])
def test_a_wrong_index_fails_only_its_run(wrong):
    with load("(float[3] x, int64[2] i) => (float[2] y) { y = Gather(x, i) }", DEVICE) as session:
        x = np.float32([5, 6, 7])
        with pytest.raises(Error, match=rf"Gather.*indices in \[-3, 2\], found {wrong}"):
            session.run(x, np.int64([0, wrong]))
        assert list(session.run(x, np.int64([-1, 0]))[0]) == [7, 5]


def test_fed_shapes_and_arithmetic_on_shapes():
    text = """(float[N, M] x, int64[2] to) => (float[A, B] y) <int64[2] two = {2, 1}> {
        s = Shape(x) h = Div(s, two) m = ReduceMax(h) f = Cast<to=1>(m) p = Mul(x, f)
        y = Reshape(p, to)
    }"""
    x = np.arange(24)
    runs = [x.reshape(8, 3), [2, 12]], [x.reshape(8, 3), [6, 4]], [x[:6].reshape(1, 6), [3, 2]]
    check_against_onnxruntime(text, DEVICE, *runs)


@pytest.mark.parametrize(("kind", "value"), [("float", "2.5"), ("int64", "-7"), ("bool", "1")])
def test_a_constant_too_large_to_fold(kind, value):
    text = f"""(int64[2] to) => ({kind}[A, B] y) {{
        y = ConstantOfShape<value={kind}[1] {{{value}}}>(to)
    }}"""
    with load(text, DEVICE) as session:
        np.testing.assert_array_equal(
            session.run(np.int64([3, 5000]))[0], np.full((3, 5000), float(value))
        )


def test_a_range_too_long_to_plan_is_refused():
    text = "(int64 n) => (int64[N] y) <int64 z = {0}, int64 o = {1}> { y = Range(z, n, o) }"
    with load(text, DEVICE) as session, pytest.raises(Error, match="planning works out at most"):
        session.run(np.int64(2**30))


def test_every_format_of_a_language_model(rng):
    kinds = (*BLOCKS, Kind.F16, Kind.BF16, Kind.F32)
    model = Model(rng, "qwen3", kinds=kinds, is_tied=False, **WIDE)
    options = {"device": DEVICE, "cache_type": "float32"}
    assert errors(rng, model, model.save_gguf(), np.array([1, 2, 20]), **options).max() < 1e-5


@pytest.mark.parametrize(("cache_type", "bound"), [("float32", 2e-5), ("float16", 2e-3)])
def test_a_cache_grows_and_is_cut(rng, cache_type, bound):
    model = Model(rng, heads=6, shared=2, size=20, width=32, inner=32)
    tokens, ends = rng.integers(0, model.vocabulary, 300), np.array([5, 6, 7, 140, 141, 299, 300])
    expected = model.logits(tokens)[ends - 1]
    with Sequence(model.save_gguf(), device=DEVICE, cache_type=cache_type) as sequence:
        sequence.feed(tokens[::-1][:9].copy())
        sequence.rewind(0)
        found = sequence.logits_at(tokens, ends)
    assert abs(found - expected).max() < bound * abs(expected).max()
