"""Weights of 16, 8 and 4 bits keep their size in files and memory."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import onnx
import pytest
from command import nnrt, refusal
from ohnn import Session
from onnx import numpy_helper
from onnx_text import open_in_onnxruntime, parse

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


def check_compiled(model, x, expected):
    nnrt("compile", model, "-o", "model.nnrt")
    # Scales and zero points become floats.
    assert Path("model.nnrt").stat().st_size < 1.35 * model.stat().st_size
    assert "narrow gemm" in kernels("model.nnrt")
    tolerance = (1e-3 if x.dtype == np.float16 else 2e-6) * abs(expected).max()
    for device in ("cpu", "reference"):
        with Session(Path("model.nnrt"), device) as session:
            np.testing.assert_allclose(session.run(x)[0], expected, 0, tolerance)


def draw_codes(rng, dtype, shape):
    bounds = ml_dtypes.iinfo(dtype)
    return rng.integers(bounds.min, bounds.max + 1, shape).astype(dtype)


def pack(codes, bits):
    """Along the last axis, the first of each byte in the low bits."""
    each = 8 // bits
    whole = np.pad(codes, [(0, 0), (0, -codes.shape[1] % each)])
    return np.uint8(sum(whole[:, i::each] << i * bits for i in range(each)))


@pytest.mark.parametrize("rows", [1, 3, 20])
@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize(("per_channel", "zero_limit"), [(False, 127), (True, 127), (True, 1)])
@pytest.mark.parametrize(
    ("product", "axis"),
    [
        ("y = MatMul(x, w)", 1),
        ("t = Transpose(w) y = MatMul(x, t)", 0),
        ("y = Gemm<transB=1>(x, w)", 0),
    ],
)
def test_dequantised_weights_stay_bytes(rng, rows, dtype, per_channel, zero_limit, product, axis):
    count = UNITS if per_channel else ()
    codes = rng.integers(0, 256, (UNITS, DEPTH)).astype(dtype)
    scales = np.array(rng.uniform(1e-3, 1e-2, count), np.float32)
    zeros = np.array(rng.integers(0, zero_limit, count), dtype)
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


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("transposed", [False, True])
def test_bfloat16_weights_stay_bfloat16(rng, rows, transposed):
    w = rng.standard_normal((DEPTH, UNITS)).astype(ml_dtypes.bfloat16)
    model = save(
        f"""(float[{rows}, {DEPTH}] x) => (float[] y) {{
            wide = Cast<to=1>(w) y = Gemm<transB={int(transposed)}>(x, wide)
        }}""",
        w=w.T if transposed else w,
    )
    x = np.float32(rng.standard_normal((rows, DEPTH)))
    check_compiled(model, x, x @ np.float64(w))


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4, np.int8, np.uint8])
@pytest.mark.parametrize("zeros", ["", ", z"])
@pytest.mark.parametrize(("product", "axis"), [("MatMul", 0), ("Gemm<transB=1>", 1)])
def test_dequantised_blocks_stay_narrow(rng, rows, dtype, zeros, product, axis):
    block = 64  # The last one is short.
    codes, points = draw_codes(rng, dtype, (DEPTH, UNITS)), draw_codes(rng, dtype, (4, UNITS))
    scales = np.float32(rng.uniform(-1e-2, 1e-2, points.shape))
    weights = {"q": codes, "s": scales} | ({"z": points} if zeros else {})
    model = save(
        f"""(float[{rows}, {DEPTH}] x) => (float[] y) {{
            w = DequantizeLinear<axis={axis}, block_size={block}>(q, s{zeros}) y = {product}(x, w)
        }}""",
        **{name: value.T if axis else value for name, value in weights.items()},
    )
    x = np.float32(rng.standard_normal((rows, DEPTH)))
    blocks = np.arange(DEPTH) // block
    centred = np.float64(codes) - np.float64(points)[blocks] * bool(zeros)
    check_compiled(model, x, x @ (centred * scales[blocks]))


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
@pytest.mark.parametrize(
    ("shape", "each", "attributes"),
    [
        ((3, 5), (), "axis=1"),
        ((3, 5), (3,), "axis=0"),
        ((2, 7, 3), (2, 3, 3), "axis=1, block_size=3"),
        ((DEPTH, UNITS), (UNITS,), "axis=1"),
        ((DEPTH + 1, UNITS), (7, UNITS), "axis=0, block_size=32"),
        ((DEPTH, UNITS), (7, UNITS), "axis=0, block_size=32"),
        ((DEPTH, UNITS), (DEPTH, 5), "axis=-1, block_size=32"),
    ],
)
def test_four_bit_weights_that_no_product_reads(rng, device, dtype, shape, each, attributes):
    model = save(
        f"(float x) => (float[] y) {{ w = DequantizeLinear<{attributes}>(q, s, z) y = Mul(w, x) }}",
        q=draw_codes(rng, dtype, shape),
        s=np.array(rng.uniform(1, 2, each), np.float32),
        z=draw_codes(rng, dtype, each),
    )
    x = np.array(2, np.float32)
    (expected,) = open_in_onnxruntime(model.read_bytes(), optimize=False).run(None, {"x": x})
    with Session(model, device) as session:
        np.testing.assert_array_equal(session.run(x)[0], expected, strict=True)


@pytest.mark.parametrize("rows", [1, 20])
@pytest.mark.parametrize("bits", [4, 8])
@pytest.mark.parametrize(("depth", "block"), [(256, 32), (DEPTH + 100, 64)])
@pytest.mark.parametrize("more", ["", ", z", ', z, "", b'])
@pytest.mark.parametrize("real", ["float", "float16"])
def test_matmul_n_bits_agrees_with_onnxruntime(rng, rows, bits, depth, block, more, real):
    dtype = np.float32 if real == "float" else np.float16
    blocks = -(-depth // block)
    codes, points = (rng.integers(0, 2**bits, (UNITS, n)) for n in (blocks * block, blocks))
    model = save(
        f"""({real}[2, {rows}, {depth}] x) => ({real}[] y) {{
            y = com.microsoft.MatMulNBits<K={depth}, N={UNITS}, bits={bits}, block_size={block}>(
                x, q, s{more})
        }}""",
        q=pack(codes, bits).reshape(UNITS, blocks, -1),
        s=dtype(rng.uniform(-1e-2, 1e-2, (UNITS, blocks))),
        z=pack(points, bits),
        b=dtype(rng.standard_normal(UNITS)),
    )
    x = dtype(rng.standard_normal((2, rows, depth)))
    (expected,) = open_in_onnxruntime(model.read_bytes()).run(None, {"x": x})
    check_compiled(model, x, expected)


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("com.microsoft.MatMulNBits<K=32, N=2, bits=3, block_size=32>(x, q, s)", "'bits' of 3"),
        ("com.microsoft.MatMulNBits<K=32, N=3, block_size=32>(x, q, s)", "MatMulNBits"),
        ("com.microsoft.MatMulNBits<K=64, N=1, block_size=32>(x, q, s)", "MatMulNBits"),
        ("com.microsoft.MatMulNBits<K=30, N=2, block_size=32>(x, q, s)", "MatMulNBits"),
        ("com.microsoft.MatMulNBits<K=32, N=2, block_size=0>(x, q, s)", "block_size"),
        ('com.microsoft.MatMulNBits<K=32, N=2, block_size=32>(x, q, s, "", s)', "indices"),
        ("com.microsoft.MatMulNBits<K=32, N=2, block_size=32, weight_prepacked=1>(x, q, s)", "GPU"),
    ],
)
def test_narrow_weights_that_are_refused(node, cause):
    model = save(
        f"(float[1, 32] x) => (float[] y) {{ y = {node} }}",
        q=np.zeros((2, 1, 16), np.uint8),
        s=np.ones(2, np.float32),
    )
    assert cause in refusal("run", model)


def check_with_onnxruntime(model, device, x):
    (expected,) = open_in_onnxruntime(model.read_bytes()).run(None, {"x": x})
    with Session(model, device) as session:
        tolerance = 2e-6 * abs(expected).max()
        np.testing.assert_allclose(session.run(x)[0], expected, 0, tolerance, strict=True)


@pytest.mark.parametrize(
    ("bits", "more"), [(2, ""), (2, ", z"), (4, ", reals"), (4, ', "", groups')]
)
def test_rarer_forms_of_matmul_n_bits(rng, device, bits, more):
    model = save(
        f"""(float[3, 160] x) => (float[] y) {{
            y = com.microsoft.MatMulNBits<K=160, N=9, bits={bits}, block_size=32>(x, q, s{more})
        }}""",
        q=pack(rng.integers(0, 2**bits, (9, 160)), bits).reshape(9, 5, -1),
        s=np.float32(rng.uniform(-1, 1, (9, 5))),
        z=pack(rng.integers(0, 2**bits, (9, 5)), bits),
        reals=np.float32(rng.uniform(0, 15, (9, 5))),
        groups=np.int32(rng.permutation(160) // 32),
    )
    check_with_onnxruntime(model, device, np.float32(rng.standard_normal((3, 160))))


def test_matmul_n_bits_with_groups_and_zero_points(rng, device):
    """ONNX Runtime's answer is not its schema's."""
    codes, points, groups = (
        rng.integers(0, 16, (9, 64)),
        rng.integers(0, 16, (9, 2)),
        rng.permutation(64) // 32,
    )
    model = save(
        """(float[64, 64] x) => (float[] y) {
            y = com.microsoft.MatMulNBits<K=64, N=9, block_size=32>(x, q, s, z, groups)
        }""",
        q=pack(codes, 4).reshape(9, 2, -1),
        s=np.ones((9, 2), np.float32),
        z=pack(points, 4),
        groups=np.int32(groups),
    )
    with Session(model, device) as session:
        np.testing.assert_array_equal(
            session.run(np.eye(64, dtype="f"))[0].T, codes - points[:, groups]
        )


@pytest.mark.parametrize("kind", [0, 1])
def test_bitsandbytes_weights(rng, device, kind):
    model = save(
        f"""(float[3, 50] x) => (float[] y) {{
            y = com.microsoft.MatMulBnb4<K=50, N=7, block_size=32, quant_type={kind}>(x, q, s)
        }}""",
        q=np.uint8(rng.integers(0, 256, 175)),
        s=np.float32(rng.uniform(1, 2, 11)),
    )
    check_with_onnxruntime(model, device, np.float32(rng.standard_normal((3, 50))))


@pytest.mark.parametrize("zeros", ["", ", z"])
@pytest.mark.parametrize(
    ("dtype", "attributes", "blocks"),
    [
        (ml_dtypes.int4, "bits=4", (32, 3)),
        (ml_dtypes.uint4, "bits=4", (32, 3)),
        (ml_dtypes.int4, "gather_axis=1, quantize_axis=0", (2, 48)),
        (np.uint8, "bits=4", (32, 3)),
        (np.uint8, "bits=8", (32, 3)),
    ],
)
def test_gather_block_quantized(rng, device, dtype, attributes, blocks, zeros):
    codes, points = (draw_codes(rng, dtype, shape) for shape in [(32, 48), blocks])
    if (dtype, attributes) == (np.uint8, "bits=4"):
        codes, points = pack(codes % 16, 4), pack(points % 16, 4)
    model = save(
        f"""(int64[2, 3] x) => (float[] y) {{
            y = com.microsoft.GatherBlockQuantized<block_size=16, {attributes}>(q, x, s{zeros})
        }}""",
        q=codes,
        s=np.float32(rng.uniform(1, 2, blocks)),
        z=points,
    )
    check_with_onnxruntime(model, device, np.int64([[0, 31, -1], [7, -32, 99]]))


def test_bfloat16_is_float32_but_for_casts(rng, device):
    w = rng.standard_normal(6).astype(ml_dtypes.bfloat16)
    model = save(
        """(bfloat16[6] x) => (bfloat16[6] y, float[6] back) {
            y = Mul(x, w) narrow = Cast<to=16>(x) back = Cast<to=1>(narrow)
        }""",
        w=w,
    )
    x = np.float32([1 + 2**-8, 1 + 3 * 2**-8, 3.4e38, np.nan, -1e-40, 0.1])
    with Session(model, device) as session, np.errstate(all="ignore"):
        y, back = session.run(x)
        np.testing.assert_array_equal(y, x * np.float32(w), strict=True)
        np.testing.assert_array_equal(back, np.float32(x.astype(ml_dtypes.bfloat16)))


@pytest.mark.parametrize("dtype", [ml_dtypes.int4, ml_dtypes.uint4])
def test_activations_of_four_bits(device, dtype):
    model = save(
        """(float[50] x) => (float[50] y) <float s = {0.5}> {
            q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z)
        }""",
        z=np.array(3, dtype),
    )
    check_with_onnxruntime(model, device, np.arange(-25, 25, dtype=np.float32) / 3)


@pytest.mark.parametrize("dtype", [np.float16, np.int8, np.uint8])
@pytest.mark.parametrize(("taps", "groups", "stride"), [(1, 1, 1), (3, 2, 2), (3, 1, 1)])
def test_convolutions_keep_their_weights_narrow(rng, dtype, taps, groups, stride):
    shape, halves = (UNITS, DEPTH // groups, taps, taps), dtype == np.float16
    scales = np.float32(rng.uniform(1e-3, 1e-2, UNITS))
    zeros = rng.integers(0, 127, UNITS).astype(dtype)
    codes = np.float16(rng.normal(0, 0.1, shape)) if halves else draw_codes(rng, dtype, shape)
    x = rng.standard_normal((1, DEPTH, 12, 12)).astype(dtype if halves else np.float32)
    text = f"""(TYPE[1, {DEPTH}, 12, 12] x) => (TYPE[] y) {{
        WIDEN y = Conv<group={groups}, strides=[{stride}, {stride}]>(x, w)
    }}"""
    wide = np.float32(codes if halves else ((np.float32(codes).T - zeros) * scales).T)
    plain = save(text.replace("TYPE", "float").replace("WIDEN", ""), w=wide)
    (expected,) = open_in_onnxruntime(plain.read_bytes()).run(None, {"x": np.float32(x)})
    if halves:
        model = save(text.replace("TYPE", "float16").replace("WIDEN", ""), w=codes)
    else:
        text = text.replace("WIDEN", "w = DequantizeLinear<axis=0>(q, s, z)")
        model = save(text.replace("TYPE", "float"), q=codes, s=scales, z=zeros)
    nnrt("compile", model, "-o", "model.nnrt")
    assert Path("model.nnrt").stat().st_size < 1.35 * model.stat().st_size
    tolerance = (1e-3 if halves else 1e-5) * abs(expected).max()
    for device in ("cpu", "reference"):
        with Session(Path("model.nnrt"), device) as session:
            np.testing.assert_allclose(session.run(x)[0], expected, 0, tolerance)
    # The cache holds what is in memory: the model's weights, and those packed.
    Path("cache").mkdir()
    Session(model, "cpu", cache="cache").close()
    cached = sum(file.stat().st_size for file in Path("cache").rglob("*") if file.is_file())
    assert cached < 2.6 * model.stat().st_size or (taps, stride) == (3, 1)  # Winograd's grow.
