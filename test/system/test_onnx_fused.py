"""The operators that ONNX Runtime's tools write, against ONNX Runtime."""

import math

import numpy as np
import onnx
import pytest
from ohnn import Error, Session
from onnx import helper, numpy_helper
from onnx_text import open_in_onnxruntime

B, S, P, HEADS, SIZE = 2, 3, 4, 4, 16
WIDTH = HEADS * SIZE


def model_of(op, operands, outputs, attributes, fed):
    """Those that are not `fed` are constants, and the others' first two axes are dynamic."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(operands)]
    results = [f"y{i}" if i in outputs else "" for i in range(max(outputs) + 1)]
    domain = "" if op.startswith("Simplified") else "com.microsoft"
    node = helper.make_node(op, names, results, domain=domain, **attributes)
    graph = helper.make_graph([node], "g", [], [onnx.ValueInfoProto(name=y) for y in results if y])
    feeds = {}
    for i, (name, x) in enumerate(zip(names, operands, strict=True)):
        if name and i in fed:
            shape = [None if axis < min(2, x.ndim - 1) else n for axis, n in enumerate(x.shape)]
            code = helper.np_dtype_to_tensor_dtype(x.dtype)
            graph.input.append(helper.make_tensor_value_info(name, code, shape))
            feeds[name] = np.asarray(x)
        elif name:
            graph.initializer.append(numpy_helper.from_array(np.asarray(x), name))
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10).SerializeToString(), feeds


@pytest.fixture
def check(device):
    def compare(op, *operands, outputs=(0,), fed=(0,), expected=None, share=1e-5, **attributes):
        model, feeds = model_of(op, operands, outputs, attributes, fed)
        expected = expected or open_in_onnxruntime(model).run(None, feeds)
        with Session(model, device) as session:
            for found, value in zip(session.run(*feeds.values()), expected, strict=True):
                assert (found.dtype, found.shape) == (value.dtype, value.shape)
                np.testing.assert_allclose(
                    np.float64(found), value, 0, share * abs(np.float64(value)).max()
                )

    return compare


@pytest.fixture
def normal(rng):
    return lambda *shape: np.float32(rng.standard_normal(shape))


def gelu(x):
    return np.float32(x * (1 + np.vectorize(math.erf)(x / 2**0.5)) / 2)


def test_activations(check, normal):
    x, bias, skip = normal(B, S, 8), normal(8), normal(B, S, 8)
    check("Gelu", x)
    check("BiasGelu", x, bias)
    check("FastGelu", x)
    check("FastGelu", x, bias)
    check("QuickGelu", x)
    check("QuickGelu", x, alpha=1.0)
    # It runs these only on a GPU.
    check("BiasAdd", x, bias, skip, expected=[x + bias + skip])
    check("BiasSplitGelu", x, bias, expected=[(x + bias)[..., :4] * gelu((x + bias)[..., 4:])])
    w = normal(8, 8) / 4
    check("GemmFastGelu", x, w, bias, expected=[gelu(x @ w + bias)], share=3e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_norms(check, normal, dtype):
    x, skip, gamma, beta, bias = map(dtype, [normal(B, S, 8), normal(B, S, 8), *normal(3, 8)])
    options = {"fed": (0, 1), "share": 1e-5 if dtype == np.float32 else 2e-3}
    check("SimplifiedLayerNormalization", x, gamma, **options)
    check("SkipLayerNormalization", x, skip[:1], gamma, **options)
    check("SkipLayerNormalization", x, skip, gamma, beta, bias, outputs=(0, 3), **options)
    check("SkipSimplifiedLayerNormalization", x, skip, gamma, epsilon=0.5, **options)
    check("SkipSimplifiedLayerNormalization", x, skip, gamma, bias, outputs=(0, 3), **options)


def test_group_norms(check, normal):
    x, skip, gamma, beta, bias = normal(B, 3, 5, 6), normal(B, 6), *normal(3, 6)

    def norm(x):
        groups = x.reshape(B, -1, 2, 3)
        centred = groups - groups.mean((1, 3), keepdims=True)
        scaled = centred / np.sqrt(groups.var((1, 3), keepdims=True) + 1e-5)
        return scaled.reshape(x.shape) * gamma + beta

    swish = norm(x) / (1 + np.exp(-norm(x)))
    check("GroupNorm", x, gamma, beta, groups=2, activation=1, expected=[swish])
    total = x + skip[:, None, None] + bias
    options = {"groups": 2, "activation": 0, "outputs": (0, 1)}
    check("SkipGroupNorm", x, gamma, beta, skip, bias, expected=[norm(total), total], **options)


def test_embeddings(check, normal, rng):
    ids, segments, places = (np.int32(rng.integers(0, n, (B, S))) for n in (9, 2, 5))
    words, positions, kinds, gamma, beta = normal(9, 8), normal(5, 8), normal(2, 8), *normal(2, 8)
    mask = np.int32([[1, 1, 0], [1, 1, 1]])
    check("EmbedLayerNormalization", ids, None, words, positions, None, gamma, beta, outputs=(0, 1))
    operands = ids, segments, words, positions, kinds, gamma, beta, mask, places
    check("EmbedLayerNormalization", *operands, outputs=(0, 1, 2), fed=(0, 1, 7, 8))
    codes = [np.uint8(rng.integers(0, 256, x.shape)) for x in operands[2:7]]
    entries = *np.float32(rng.uniform(0.01, 0.02, 5)), *np.uint8(rng.integers(0, 256, 5))
    check("QEmbedLayerNormalization", ids, segments, *codes, mask, *entries, outputs=(0, 1))


def test_products(check, normal):
    check("FusedMatMul", normal(2, 4, 3), normal(2, 5, 4), transA=1, transB=1, alpha=0.5)
    check("FusedMatMul", normal(3, 2, 6, 4), normal(4, 2, 6, 5), transBatchA=1, transBatchB=1)
    check("FusedMatMul", normal(4), normal(5, 4), transA=1, transB=1)
    gemm = normal(3, 4), normal(5, 4), normal(5)
    check("FusedGemm", *gemm, transB=1, activation="Relu")
    check("FusedGemm", *gemm, transB=1, activation="LeakyRelu", activation_alpha=0.3)


@pytest.mark.parametrize(
    ("activation", "parameters"),
    [
        ("Relu", []),
        ("Tanh", []),
        ("LeakyRelu", [0.2]),
        ("Clip", [-1.0, 2.0]),
        ("HardSigmoid", [0.1, 0.4]),
    ],
)
def test_fused_conv(check, normal, activation, parameters):
    operands = normal(1, 3, 5, 5), normal(4, 3, 3, 3), normal(4), normal(1, 4, 3, 3)
    options = {"activation": activation} | ({"activation_params": parameters} if parameters else {})
    check("FusedConv", *operands, pads=[1] * 4, strides=[2, 2], **options)


def test_quantised_layers(check, normal, rng):
    # Small weights, as its sums of 8-bit products saturate on some processors.
    def codes(*shape):
        return np.int8(rng.integers(-60, 60, shape))

    def unsigned(*shape):
        return np.uint8(rng.integers(0, 256, shape))

    step, zero, scales = np.float32(0.02), np.uint8(120), abs(normal(5))
    check("DynamicQuantizeMatMul", normal(B, S, 8), codes(8, 5), step)
    check("DynamicQuantizeMatMul", normal(S, 8), codes(8, 5), scales, codes(5), normal(5))
    check(
        "MatMulIntegerToFloat", unsigned(S, 8), codes(8, 5), step, scales, zero, codes(5), normal(5)
    )
    one_step = {"share": 1.01 / 64}
    for opset in (11, 13):
        entries = step, zero, np.float32(1 / 256), np.uint8(0)
        check("QLinearSoftmax", unsigned(B, S, 2), *entries, axis=1, opset=opset, **one_step)
    x, entries = unsigned(1, 5, 5, 3), (step, zero)
    check("QLinearWhere", x > 99, x, *entries, x[:, ::-1], step * 2, zero, *entries, **one_step)
    check("NhwcMaxPool", x, kernel_shape=[2, 3], pads=[0, 1, 1, 0])
    weights = codes(4, 3, 2, 2), step, np.int8(0)
    check("QLinearConv", x, *entries, *weights, step * 4, zero, channels_last=1, **one_step)
    projection = unsigned(B, S, 8), codes(8, 3 * WIDTH), normal(3 * WIDTH), step, step / 4
    check("QAttention", *projection, np.int32([2, 3]), zero, np.int8(0), num_heads=HEADS)


@pytest.mark.parametrize("each", [(2,), (2, 20)])
def test_dynamic_quantize_lstm(check, normal, rng, each):
    """It rounds the activations to 8 bits too."""
    w, r = (np.int8(rng.integers(-60, 60, (2, n, 20))) for n in (6, 5))
    entries = [np.float32(rng.uniform(0.005, 0.01, each)), np.zeros(each, np.int8)] * 2
    operands = normal(S, B, 6), w, r, normal(2, 40), None, None, None, None, *entries
    options = {"hidden_size": 5, "direction": "bidirectional", "outputs": (0, 1, 2)}
    check("DynamicQuantizeLSTM", *operands, share=1e-2, **options)


def masks(keys):
    kept = np.int32(np.arange(keys) < [[keys - 1], [keys]])
    return [None, np.int32([keys - 1, keys]), kept, kept[:, None] * np.int32(np.tri(S, keys, 1))]


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("past", [0, P])
@pytest.mark.parametrize("mask", range(4))
def test_attention(check, normal, causal, past, mask):
    operands = normal(B, S, 8), normal(8, 3 * WIDTH) / 3, normal(3 * WIDTH), masks(past + S)[mask]
    more = [normal(2, B, HEADS, past, SIZE)] if past else [None, normal(1, HEADS, S, S)]
    options = {"num_heads": HEADS, "unidirectional": causal, "outputs": (0, 1) if past else (0,)}
    check("Attention", *operands, *more, fed=(0, 3, 4), **options)


def test_attention_with_starts_and_other_sizes(check, normal):
    operands = normal(B, S, 8), normal(8, 24), normal(24), np.int32([3, 2, 1, 0])
    check("Attention", *operands, num_heads=2, qkv_hidden_sizes=[6, 6, 12], scale=0.1)


@pytest.mark.parametrize("causal", [0, 1])
@pytest.mark.parametrize("past", [0, P])
@pytest.mark.parametrize("mask", range(4))
def test_multi_head_attention(check, normal, causal, past, mask):
    operands = *normal(3, B, S, WIDTH), normal(3 * WIDTH), masks(past + S)[mask]
    more = normal(B, 1, S, past + S), *(normal(2, B, HEADS, past, SIZE) if past else ())
    options = {"num_heads": HEADS, "unidirectional": causal, "outputs": (0, 1, 2)}
    check("MultiHeadAttention", *operands, *more, fed=range(8), **options)


@pytest.mark.parametrize("queries", [1, S])
@pytest.mark.parametrize("causal", [0, 1])
def test_cross_attention(check, normal, queries, causal):
    query, options = normal(B, queries, WIDTH), {"num_heads": HEADS, "unidirectional": causal}
    check("MultiHeadAttention", query, *normal(2, B, 5, WIDTH), mask_filter_value=-2.0, **options)
    check("MultiHeadAttention", query, *normal(2, B, HEADS, 5, SIZE), fed=(0, 1, 2), **options)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"do_rotary": 1},
        {"do_rotary": 1, "rotary_interleaved": 1, "packed": 1},
        # A shorter one would change what a prompt's padding gives, which means nothing.
        {"local_window_size": S, "scale": 0.3},
        {"softcap": 1.5},
        {"smooth_softmax": 1},
        {"sinks": 1},
        {"causal": 0},
        {"bias": 1},
    ],
    ids=str,
)
@pytest.mark.parametrize(
    ("tokens", "extent", "lengths"),
    [
        (S, 0, [S, S]),
        (S, 0, [S, 2]),
        (1, P, [P + 1] * 2),
        (1, P, [2, P + 1]),
        (S, P, [P + S]),
        (1, 9, [3, 5]),
        (S, 9, [S]),
    ],
)
def test_group_query_attention(check, normal, options, tokens, extent, lengths):
    options, batch = dict(options), len(lengths)
    qkv = [normal(batch, tokens, heads * SIZE) for heads in (HEADS, 2, 2)]
    if options.pop("packed", 0):
        qkv = [np.concatenate(qkv, 2), None, None]
    angles = normal(12, SIZE // 2)
    operands = [
        *qkv,
        *normal(2, batch, 2, extent, SIZE),
        np.int32(lengths) - 1,
        np.int32(max(lengths)),
        *((np.cos(angles), np.sin(angles)) if "do_rotary" in options else (None, None)),
        None,
        normal(batch, 1, tokens, max(lengths)) if options.pop("bias", 0) else None,
        normal(HEADS) if options.pop("sinks", 0) else None,
    ]
    options |= {"num_heads": HEADS, "kv_num_heads": 2, "outputs": (0, 1, 2), "fed": range(7)}
    check("GroupQueryAttention", *operands, **options)


@pytest.mark.parametrize("last_place", [9, 99])
def test_a_length_past_the_cache_is_refused(normal, device, last_place):
    operands = (
        *normal(3, 1, 1, SIZE),
        *normal(2, 1, 1, P, SIZE),
        np.int32([last_place]),
        np.int32(10),
    )
    model, feeds = model_of(
        "GroupQueryAttention", operands, (0,), {"num_heads": 1, "kv_num_heads": 1}, range(7)
    )
    with Session(model, device) as session, pytest.raises(Error, match="starts"):
        session.run(*feeds.values())


@pytest.mark.parametrize("interleaved", [0, 1])
@pytest.mark.parametrize("positions", [[2], [[0, 4, 1], [3, 3, 5]]])
def test_rotary_embedding(check, normal, interleaved, positions):
    tables, options = normal(2, 6, SIZE // 2), {"interleaved": interleaved, "fed": (0, 1)}
    check("RotaryEmbedding", normal(B, S, WIDTH), np.int64(positions), *tables, **options)
    check("RotaryEmbedding", normal(B, HEADS, S, SIZE), np.int64(positions), *tables, **options)
    options |= {"num_heads": HEADS, "rotary_embedding_dim": 8}
    check("RotaryEmbedding", normal(B, S, WIDTH), np.int64(positions), *tables[..., :4], **options)


@pytest.mark.parametrize(
    ("both_ways", "buckets"),
    [(1, [3, 3, 3, 2, 2, 2, 2, 1, 0, 5, 6, 6]), (0, [6, 5, 5, 4, 4, 3, 2, 1, 0, 0, 0, 0])],
)
def test_relative_position_bias(device, both_ways, buckets):
    """It runs this only on a GPU. These are the buckets of query 8, from T5's formula."""
    table = np.arange(16, dtype=np.float32).reshape(8, 2)
    options = {"max_distance": 16, "is_bidirectional": both_ways}
    model, _ = model_of(
        "RelativePositionBias", [table, np.int64(9), np.int64(12)], (0,), options, ()
    )
    with Session(model, device) as session:
        np.testing.assert_array_equal(session.run()[0][0, :, 8], np.add.outer([0, 8], buckets))
