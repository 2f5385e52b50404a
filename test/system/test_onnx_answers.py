"""Answers at the edges of ONNX's operators. Those written out are PyTorch's."""

import numpy as np
import pytest
from ohnn import Error, Session
from onnx import numpy_helper
from onnx.reference import ReferenceEvaluator
from onnx_text import check_against_onnxruntime, load, open_in_onnxruntime, parse
from simd import simd_target  # noqa: F401

NAN, INF = np.nan, np.inf
F, L = np.float32, np.int64


def model_of(nodes, inputs, opset):
    """Extents are left open, but for the lengths of lists of integers."""

    def declare(name, x):
        kind = {"float32": "float", "float64": "double"}.get(x.dtype.name, x.dtype.name)
        dims = map(str, x.shape) if x.dtype == L else "?" * x.ndim
        return f"{kind}[{', '.join(dims)}] {name}".replace("[]", "")

    fed = ", ".join(declare(*item) for item in inputs.items())
    model = parse(f"({fed}) => (float[] y) {{ {nodes} }}", opset)
    model.graph.output[0].ClearField("type")
    return model


def answer(device, nodes, inputs, opset=24):
    with Session(model_of(nodes, inputs, opset).SerializeToString(), device) as session:
        return session.run(*inputs.values())[0]


def ramp(*shape):
    return np.arange(np.prod(shape), dtype=F).reshape(shape)


@pytest.mark.parametrize(
    ("nodes", "inputs"),
    [
        ("y = Slice(x, s, e, , t)", {"x": ramp(4), "s": L([2]), "e": L([2**63 - 1]), "t": L([-1])}),
        ("y = Clip(x, low)", {"x": F([INF, -1]), "low": np.zeros((), F)}),
        ("y = MaxPool<kernel_shape=[1]>(x)", {"x": F([[[-INF, 1]]])}),
        ("y = ReduceMax(x)", {"x": F([1, NAN, 2])}),
        ("y = ArgMin(x)", {"x": F([1, NAN, 0])}),
        ("y = LogSoftmax(x)", {"x": np.float64([1, NAN, 0])}),
        (
            "y = Col2Im<strides=[2], pads=[0, 1], dilations=[2]>(x, size, block)",
            {"x": ramp(2, 9, 2), "size": L([6]), "block": L([3])},
        ),
        ('y = Resize<mode="cubic">(x, , s)', {"x": ramp(1, 1, 2, 5), "s": F([1, 1, 1, 1.05])}),
        (
            'y = Resize<axes=[-1, -2], keep_aspect_ratio_policy="not_smaller">(x, , , n)',
            {"x": ramp(1, 1, 2, 3), "n": L([6, 2])},
        ),
        (
            "y, a, b = Attention<is_causal=1>(q, k, k, , k, k)",
            {"q": ramp(1, 1, 1, 2), "k": ramp(1, 1, 3, 2) / 4},
        ),
    ],
)
def test_follows_onnxs_reference_where_onnx_runtime_does_not(device, nodes, inputs):
    model = model_of(nodes, inputs, 24)
    (expected,) = ReferenceEvaluator(model).run(None, inputs)
    np.testing.assert_allclose(answer(device, nodes, inputs), expected, 1e-5, 1e-6, strict=True)
    (theirs,) = open_in_onnxruntime(model.SerializeToString(), False).run(None, inputs)
    agrees = theirs.shape == expected.shape and np.allclose(theirs, expected, equal_nan=True)
    assert not agrees, "drop its row from docs/onnx.md"


@pytest.mark.parametrize(
    ("nodes", "inputs", "expected"),
    [
        ("y = ReduceMean<keepdims=0>(x)", {"x": F([])}, NAN),
        (
            'y = ConvTranspose<strides=[3], auto_pad="SAME_UPPER">(x, w)',
            {"x": ramp(1, 1, 3), "w": 1 + ramp(1, 1, 2)},
            [[[0, 0, 0, 1, 2, 0, 2, 4, 0]]],
        ),
        (
            "y = MaxPool<kernel_shape=[2], strides=[2]>(x)",
            {"x": F([[[1, NAN, 2, 3]]])},
            [[[NAN, 3]]],
        ),
        ("y, i = TopK(x, k)", {"x": F([2, NAN, 1, 4]), "k": L([2])}, [NAN, 4]),
        ("y, i = TopK<largest=0>(x, k)", {"x": F([2, NAN, 1, 4]), "k": L([4])}, [1, 2, 4, NAN]),
        (
            "y = AffineGrid<align_corners=1>(t, size)",
            {"t": F([[[1, 0, 0], [0, 1, 0]]]), "size": L([1, 1, 1, 2])},
            [[[[-1, 0], [1, 0]]]],
        ),
        (
            'y = Resize<mode="linear">(x, , s)',
            {"x": ramp(1, 1, 1, 5), "s": F([1, 1, 1.05, 1.05])},
            ramp(1, 1, 1, 5),
        ),
        (
            'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, , s)',
            {"x": ramp(1, 1, 1, 7), "s": F([1, 1, 1, 0.6])},
            [[[[0, 2, 4, 6]]]],
        ),
    ],
)
def test_follows_pytorch(device, nodes, inputs, expected):
    np.testing.assert_allclose(answer(device, nodes, inputs), F(expected), 1e-6, strict=True)


@pytest.mark.usefixtures("simd_target")
def test_exp_keeps_its_tail(device):
    x = np.linspace(-110, 88.7, 4000, dtype=F)
    for nodes, expected in (
        ("Exp", np.exp(np.float64(x))),
        ("Softplus", np.logaddexp(0, np.float64(x))),
    ):
        np.testing.assert_allclose(
            answer(device, f"y = {nodes}(x)", {"x": x}), expected, 1e-6, 2e-45
        )


def test_a_left_padded_batch_keeps_its_real_tokens(device, rng):
    text = """(float[2, 2, 4, 8] x, bool[2, 1, 4, 4] m) => (float[2, 2, 4, 8] y) {
        h = Attention<is_causal=1>(x, x, x, m)
        y = Attention<is_causal=1>(h, h, h, m)
    }"""
    mask = np.broadcast_to(
        np.array([[0, 0, 1, 1], [1, 1, 1, 1]], bool)[:, None, None], (2, 1, 4, 4)
    )
    check_against_onnxruntime(text, device, [rng.random((2, 2, 4, 8)), mask], opset=23)


@pytest.mark.parametrize(
    ("nodes", "inputs"),
    [
        ("a, y = Split(x, s)", {"x": ramp(6), "s": L([1, 2])}),
        ("a, y = Split(x, s)", {"x": ramp(6), "s": L([7, -1])}),
        ("y = Where(c, x, x)", {"c": np.ones(2, bool), "x": ramp(2, 3)}),
        ("y = Gemm(a, b, c)", {"a": ramp(1, 2), "b": ramp(2, 2), "c": ramp(3, 2)}),
        ("y = LayerNormalization(x, w)", {"x": ramp(2, 1), "w": ramp(3)}),
        ("y = InstanceNormalization(x, w, w)", {"x": ramp(1, 1, 4), "w": ramp(3)}),
        ("y = Conv<kernel_shape=[3]>(x, w)", {"x": ramp(1, 1, 4), "w": ramp(1, 1, 2)}),
        ('y = Einsum<equation="ii->i">(x)', {"x": ramp(2, 3)}),
    ],
)
def test_sizes_that_only_a_run_shows_to_be_invalid_fail_it(device, nodes, inputs):
    with pytest.raises(Error) as failure:
        answer(device, nodes, inputs)
    assert failure.value.function == "OH_NNExecutor_RunSync"


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("zero", [0, 3, 128, 131])
@pytest.mark.parametrize("node", ["MaxPool<kernel_shape=[1, 2]>", "Relu", "Identity"])
def test_requantised_ties_go_to_even_steps(device, zero, node):
    text = f"""(uint8[1, 16, 4, 4] x) => (uint8[] y)
            <float a = {{0.5}}, float b = {{1}}, uint8 z = {{{zero}}}> {{
        r = DequantizeLinear(x, a, z)
        p = {node}(r)
        y = QuantizeLinear(p, b, z)
    }}"""
    x = np.arange(256, dtype=np.uint8).reshape(1, 16, 4, 4)
    (expected,) = ReferenceEvaluator(parse(text)).run(None, {"x": x})
    with load(text, device) as session:
        np.testing.assert_array_equal(session.run(x)[0], expected, strict=True)


@pytest.mark.parametrize("length", [16, 20, 30])
def test_the_phase_of_a_real_bin_is_pi_or_0(device, rng, length):
    """This is how PyTorch exports atan2."""
    text = f"""(float[1, 600, 1] x) => (float[] y) <int64 hop = {{5}}, int64 n = {{{length}}},
            int64 first = {{0}}, int64 second = {{1}}, float zero = {{0}},
            float pi = {{3.14159274}}> {{
        spectrum = STFT(x, hop, , n)
        real = Gather<axis=-1>(spectrum, first)
        imaginary = Gather<axis=-1>(spectrum, second)
        slope = Div(imaginary, real)
        angle = Atan(slope)
        is_up = Greater(imaginary, zero)
        up = Add(angle, pi)
        down = Sub(angle, pi)
        left = Where(is_up, up, down)
        is_left = Less(real, zero)
        y = Where(is_left, left, angle)
    }}"""
    x = rng.standard_normal(600)
    spectrum = np.fft.rfft(np.lib.stride_tricks.sliding_window_view(x, length)[::5])
    assert (np.angle(spectrum[:, 0]) == np.pi).any()
    with load(text, device) as session:
        np.testing.assert_allclose(
            session.run(F(x).reshape(1, -1, 1))[0][0], np.angle(spectrum), 0, 1e-3
        )


def convolution(weights, bias, side):
    channels = weights.shape[1]
    model = parse(f"""(float[1, {channels}, {side}, {side}] x) => (float[] y) {{
        y = Conv<pads=[1, 1, 1, 1]>(x, w, b)
    }}""")
    model.graph.initializer.extend(map(numpy_helper.from_array, (weights, bias), "wb"))
    return Session(model.SerializeToString(), "cpu")


def windows(x):
    padded = np.pad(np.float64(x[0]), [(0, 0), (1, 1), (1, 1)])
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (1, 2))


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("marker", [-9999, 1e8, -3e38])
@pytest.mark.parametrize("side", [13, 56])
def test_a_huge_value_stays_in_its_window(rng, marker, side):
    weights, x = (
        F(rng.standard_normal((32, 32, 3, 3)) / 99),
        F(rng.standard_normal((1, 32, side, side))),
    )
    x[0, :, 5, 6] = x[0, 3, 11, 0] = marker
    (result,) = convolution(weights, np.zeros(32, F), side).run(x)
    exact = np.einsum("chwij,ocij->ohw", windows(x), weights, optimize=True)
    size = np.einsum("chwij,ocij->ohw", abs(windows(x)), abs(weights), optimize=True)
    assert (abs(result[0] - exact) < 1e-5 * size.max(0)).all()


@pytest.mark.usefixtures("simd_target")
def test_a_large_bias_does_not_round_each_term(rng):
    weights, x = F(rng.standard_normal((32, 3, 3, 3)) / 9), F(rng.standard_normal((1, 3, 20, 20)))
    (result,) = convolution(weights, np.full(32, 1500, F), 20).run(x)
    exact = 1500 + np.einsum("chwij,ocij->ohw", windows(x), weights)
    assert abs(result[0] - exact).max() < 0.51 * np.spacing(F(1500))
