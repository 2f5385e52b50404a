"""TFLite's operators, against LiteRT."""

import re
import struct

import numpy as np
import pytest
from command import report, write
from flatbuffers import flexbuffers
from ohnn import ROOT
from simd import simd_target  # noqa: F401
from tflite_models import (
    PLAIN,
    RELU,
    RELU6,
    RELU_N1_TO_1,
    SAME,
    TANH,
    VALID,
    XNNPACK,
    Graph,
    Model,
    Tensor,
    check,
    const,
    fed,
    schema,
    single,
    table,
)

DRAW = np.random.default_rng(0)
I32, I64, BOOL, F32 = np.int32, np.int64, np.bool_, np.float32


def reals(*shape):
    return DRAW.standard_normal(shape).astype(F32)


def x(*shape, **keywords):
    return fed(reals(*shape) * F32(2), **keywords)


def positive(*shape):
    return fed(abs(reals(*shape)) + F32(0.1))


def ints(*shape, low=-9, high=10, dtype=I32):
    return DRAW.integers(low, high, shape).astype(dtype)


def truths(*shape):
    return fed(reals(*shape) > 0)


def q(*shape, dtype=np.int8, scale=0.05, zero=3):
    limits = np.iinfo(dtype)
    values = ints(*shape, low=limits.min, high=limits.max + 1, dtype=dtype)
    return fed(values, scale=scale, zero=zero)


def q_out(scale=0.05, zero=3, dtype=np.int8):
    return Tensor(dtype, scale=scale, zero=zero)


def q_weights(*shape, axis=None):
    scale = 0.004 if axis is None else DRAW.uniform(0.002, 0.005, shape[axis]).astype(F32)
    return const(ints(*shape, low=-127, high=128, dtype=np.int8), scale=scale, axis=axis or 0)


def q_bias(weights, count, dtype=I32, scale=0.05):
    return const(ints(count, low=-999, high=999, dtype=dtype), scale=weights.scale * F32(scale))


def window(stride_h=1, stride_w=1, padding=SAME, act=0, **others):
    fields = {"strideH": stride_h, "strideW": stride_w, "padding": padding}
    return fields | {"fusedActivationFunction": act} | others


def elementwise():
    names = "ABS CEIL COS ELU EXP FLOOR HARD_SWISH LOGISTIC NEG RELU RELU6 RELU_0_TO_1 RELU_N1_TO_1"
    names += " ROUND SIGN SIN SQUARE TANH ZEROS_LIKE"
    for name in names.split():
        yield single(name, x(3, 17))
    for name in ("LOG", "SQRT", "RSQRT"):
        yield single(name, positive(3, 5))
    for name, act in zip(("Add", "Sub", "Mul", "Div"), (RELU, RELU6, RELU_N1_TO_1, 0), strict=True):
        yield single(f"{name.upper()}:{name}", x(2, 1, 4), x(3, 1), fusedActivationFunction=act)
    for name in ("MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"):
        yield single(name, x(2, 3), x(3))
    for name in ("FLOOR_DIV", "FLOOR_MOD", "BITWISE_XOR", "DIV:Div"):
        yield single(name, fed(ints(9, 4)), fed([-3, 2, 5, -1]), out=I32)
    for name in ("EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"):
        yield single(name, fed(ints(9, 4, low=0, high=3)), [0, 1, 2, 1], out=BOOL)
    for name in ("LOGICAL_AND", "LOGICAL_OR"):
        yield single(name, truths(4, 4), truths(4), out=BOOL)
    yield single("LOGICAL_NOT", truths(7), out=BOOL)
    yield single("RIGHT_SHIFT", fed(ints(9)), fed(ints(9, low=0, high=4)), out=I32)
    yield single("POW", positive(2, 3), x(2, 3))
    yield single("ADD_N", x(2, 3), x(2, 3), x(2, 3))
    edges = [0.0, -0.0, 1.5, -2.0]
    yield single("ATAN2", fed(np.repeat(F32(edges), 4)), fed(np.tile(F32(edges), 4)))
    yield single("PRELU", x(1, 3, 4, 5), reals(1, 1, 5))
    yield single("LEAKY_RELU:LeakyRelu", x(9), alpha=0.3)
    for approximate in (False, True):
        yield single("GELU:Gelu", x(9), approximate=approximate)
    for dtype in (I32, BOOL, I64):
        yield single("CAST", x(9), out=dtype)
    yield single("BITCAST", x(9), out=I32)
    yield single("SELECT", truths(3), x(3, 3), x(3, 3))
    yield single("SELECT_V2", truths(3), x(3, 3), x(1))
    yield single("FAKE_QUANT:FakeQuant", x(40), min=-1.1, max=2.3, numBits=6)


def layers():
    conv, depthwise = "CONV_2D:Conv2D", "DEPTHWISE_CONV_2D:DepthwiseConv2D"
    yield single(conv, x(2, 8, 9, 3), reals(5, 3, 2, 3), reals(5), **window(2, 3, act=RELU6))
    dilated = window(padding=VALID, dilationHFactor=2, dilationWFactor=3)
    yield single(conv, x(1, 8, 9, 6), reals(4, 3, 2, 3), reals(4), **dilated)
    yield single(conv, x(1, 5, 5, 2), x(3, 2, 2, 2), x(3), **window())
    for options in (window(2, 1, act=RELU), dilated):
        yield single(depthwise, x(2, 8, 9, 3), reals(1, 3, 2, 6), reals(6), **options)
    transposed = "TRANSPOSE_CONV:TransposeConv"
    for padding, size in ((SAME, (8, 15)), (SAME, (7, 13)), (VALID, (9, 14)), (VALID, (10, 16))):
        for given in (const, fed):
            operands = given([1, *size, 4]), reals(4, 3, 2, 3), x(1, 4, 5, 3), reals(4)
            yield single(transposed, *operands, **window(2, 3, padding, RELU), version=4)
    for padding in (SAME, VALID):
        options = window(2, 1, padding, strideD=2, dilationDFactor=2)
        yield single("CONV_3D:Conv3D", x(2, 8, 5, 4, 2), reals(3, 2, 3, 2, 5), reals(5), **options)
        for name in ("AVERAGE", "MAX", "L2"):
            options = window(2, 3, padding, filterHeight=3, filterWidth=4)
            yield single(f"{name}_POOL_2D:Pool2D", x(2, 7, 8, 3), **options)
    dense = "FULLY_CONNECTED:FullyConnected"
    yield single(dense, x(2, 3, 4), reals(5, 6), None)
    yield single(dense, x(2, 3, 4), reals(5, 4), reals(5), keepNumDims=True)
    yield single(dense, x(3, 4), x(5, 4), x(5), fusedActivationFunction=RELU)
    yield single("BATCH_MATMUL:BatchMatMul", x(2, 1, 4, 3), x(3, 5, 4), adjX=True, adjY=True)
    yield single("SOFTMAX:Softmax", x(2, 3, 9), beta=0.7)
    yield single("LOG_SOFTMAX", x(2, 9))
    yield single("L2_NORMALIZATION:L2Norm", fed(reals(3, 4) * F32([[1], [1e-4], [0]])))
    lrn = "LOCAL_RESPONSE_NORMALIZATION:LocalResponseNormalization"
    yield single(lrn, x(1, 2, 2, 9), radius=2, bias=1.5, alpha=0.3, beta=0.7)
    for name in ("RESIZE_BILINEAR:ResizeBilinear", "RESIZE_NEAREST_NEIGHBOR:ResizeNearestNeighbor"):
        for options in ({}, {"alignCorners": True}, {"halfPixelCenters": True}):
            for size in ([46, 3], [28, 10], fed([1, 13])):
                yield single(name, x(2, 14, 5, 2), size, **options)


def shapes():
    yield single("RESHAPE", x(2, 6), [3, -1])
    yield single("RESHAPE", x(2, 6), fed([4, 3]))
    yield single("RESHAPE:Reshape", x(2, 6), newShape=[6, 2])
    yield single("SQUEEZE:Squeeze", x(1, 3, 1), squeezeDims=[-1])
    yield single("SQUEEZE:Squeeze", x(1, 3, 1))
    yield single("EXPAND_DIMS", x(2, 3), -1)
    yield single("CONCATENATION:Concatenation", x(2, 3), x(2, 1), reals(2, 2), axis=-1)
    yield single("PACK:Pack", x(2, 3), x(2, 3), valuesCount=2, axis=-1)
    yield single("UNPACK:Unpack", x(2, 3), num=3, axis=1, out=[F32] * 3)
    yield single("SPLIT:Split", -1, x(2, 6), numSplits=3, out=[F32] * 3)
    for sizes in ([1, -1, 2], fed([1, -1, 2])):
        yield single("SPLIT_V:SplitV", x(2, 6), sizes, 1, numSplits=3, out=[F32] * 3)
    sliced = "STRIDED_SLICE:StridedSlice"
    yield single(sliced, x(4, 5, 6), [1, -1, 0], [2, 0, 9], [1, -2, 2], shrinkAxisMask=1, endMask=2)
    yield single(sliced, x(4, 5, 6), [0, 0, 1], [0, 0, 3], [1, 1, 1], ellipsisMask=1, newAxisMask=2)
    yield single(sliced, x(9), fed([2]), [3], [1], offset=True)
    yield single("SLICE", x(4, 5), [1, 2], [2, -1])
    yield single("REVERSE_V2", x(2, 3, 4), [1, 2])
    reverse = "REVERSE_SEQUENCE:ReverseSequence"
    yield single(reverse, x(3, 4, 2), fed([4, 0, 2]), seqDim=1, batchDim=0)
    pads = [[0, 1], [2, 1]]
    yield single("PAD", x(2, 3), pads)
    for value in (1.5, fed(2.5)):
        yield single("PADV2", x(2, 3), fed(pads), value)
    for mode in (0, 1):
        yield single("MIRROR_PAD:MirrorPad", x(2, 3), pads, mode=mode)
    yield single("DEPTH_TO_SPACE:DepthToSpace", x(2, 2, 3, 8), blockSize=2)
    yield single("SPACE_TO_DEPTH:SpaceToDepth", x(2, 4, 6, 2), blockSize=2)
    for margins in (pads, fed(pads)):
        yield single("SPACE_TO_BATCH_ND", x(2, 3, 3, 2), [2, 3], margins)
        yield single("BATCH_TO_SPACE_ND", x(12, 3, 3, 2), [2, 3], margins)
    yield single("SPACE_TO_BATCH_ND", x(1, 5, 2), [3], [[1, 0]])
    yield single("BATCH_TO_SPACE_ND", x(3, 5, 2), [3], [[1, 0]])
    yield single("GATHER:Gather", x(3, 4, 2), fed([[3, 0], [1, 1]]), axis=1)
    yield single("GATHER:Gather", x(2, 3, 4, 2), fed([[3, 0], [1, 1]]), axis=2, batchDims=1)
    yield single("GATHER_ND", x(3, 4, 2), fed([[2, 0], [1, 3]]))
    yield single("EMBEDDING_LOOKUP", fed([2, 0, 2]), reals(3, 4))
    yield single("SCATTER_ND", fed([[1], [3], [1]]), x(3, 2), [4, 2])
    yield single("SPARSE_TO_DENSE:SparseToDense", fed([[0, 1], [2, 0]]), [3, 2], x(2), 7.0)
    yield single("SPARSE_TO_DENSE:SparseToDense", fed([1, 3]), [5], x(), 7.0)
    for update, starts in ((x(2, 2, 3), [1, 9, 0]), (x(3, 1, 2), [-1, 2, 1])):
        yield single("DYNAMIC_UPDATE_SLICE", x(3, 4, 3), update, fed(starts))
    yield single("SEGMENT_SUM", x(4, 2), fed([0, 0, 1, 2]))
    for name in ("SUM", "PROD", "MAX", "MIN"):
        yield single(f"UNSORTED_SEGMENT_{name}", x(5, 2), fed([3, 0, -1, 3, 1]), 4)
    yield single("MATRIX_DIAG", x(2, 3))
    yield single("MATRIX_SET_DIAG", x(2, 4, 3), x(2, 3))
    yield single("ONE_HOT:OneHot", fed([[0, 2], [-1, 1]]), 3, 5.0, 1.0, axis=1)
    yield single("FILL", fed([2, 3]), 1.5)
    yield single("RANGE", fed(2), 11, 4, out=I32)
    yield single("SHAPE:Shape", x(2, 3), out=I64, outType=schema.TensorType.INT64)
    yield single("RANK", x(2, 3), out=I32)
    yield single("TILE", x(2, 3), [2, 3])
    yield single("TRANSPOSE", x(2, 3, 4), [2, 0, 1])
    yield single("BROADCAST_TO", x(3, 1), [2, 3, 4], version=2)
    yield single("BROADCAST_ARGS", fed([2, 1, 4]), fed([3, 1]), out=I32)


def searches():
    for name in ("MEAN", "SUM", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_PROD"):
        yield single(f"{name}:Reducer", x(2, 3, 4), [0, -1, 2], keepDims=name == "SUM")
    yield single("SUM:Reducer", x(2, 3), fed(1))
    for name in ("REDUCE_ANY", "REDUCE_ALL"):
        yield single(f"{name}:Reducer", truths(9, 2), [1], out=BOOL)
    for name in ("ARG_MAX:ArgMax", "ARG_MIN:ArgMin"):
        ties = fed(ints(9, 5, low=0, high=3))
        yield single(name, ties, -1, out=I64, outputType=schema.TensorType.INT64)
    yield single("TOPK_V2", x(2, 9), 3, out=[F32, I32])
    yield single("CUMSUM:Cumsum", x(3, 4), 1, exclusive=True, reverse=True)
    yield single("WHERE", truths(3, 4), out=I64)
    yield single("UNIQUE:Unique", fed([4, 1, 4, 2, 1]), out=[I32, I32])
    yield single("BUCKETIZE:Bucketize", fed([-2.0, 0, 0.5, 9]), boundaries=[-1, 0, 1], out=I32)
    boxes = fed(DRAW.uniform(0, 1, (12, 4)).astype(F32))
    operands = boxes, x(12), 9, 0.2, 0.0
    yield single("NON_MAX_SUPPRESSION_V4", *operands, out=[I32, I32])
    yield single("NON_MAX_SUPPRESSION_V5", *operands, 0.0, out=[I32, F32, I32])
    for regular in (False, True):
        options = {"max_detections": 4, "max_classes_per_detection": 1, "num_classes": 3}
        options |= {"nms_score_threshold": 0.1, "nms_iou_threshold": 0.4}
        options |= {"y_scale": 10.0, "x_scale": 8.0, "h_scale": 5.0, "w_scale": 4.0}
        yield single(
            "TFLite_Detection_PostProcess",
            *(x(1, 40, 4), positive(1, 40, 4), DRAW.uniform(0.1, 1, (40, 4)).astype(F32)),
            out=[F32] * 4,
            custom=flexbuffers.Dumps(options | {"use_regular_nms": regular}),
        )


def spectra():
    for lengths in ([1, 16], [4, 8]):
        graph = Model().main
        spectrum = graph.op("RFFT2D", x(2, lengths[0], 11), lengths, out=np.complex64)
        flat = graph.op("RESHAPE", spectrum, [2, -1], out=np.complex64)
        yield graph.give(*(graph.op(name, flat) for name in ("REAL", "IMAG", "COMPLEX_ABS")))


def state(*shape):
    return Tensor(F32, shape, fields={"isVariable": True})


def lstm_weights(coupled=False, peepholes=False, projected=0, forget=0):
    """For 3 inputs and 4 cells."""

    def gates(*shape):
        return [None if coupled and gate == 0 else reals(*shape) for gate in range(4)]

    biases = gates(4)
    if forget:
        biases[:3] = [np.full(4, forget, F32)] * 3
    seeing = gates(4)[:3] if peepholes else [None] * 3
    projection = [reals(projected, 4), reals(projected)] if projected else [None] * 2
    return [*gates(4, 3), *gates(4, projected or 4), *seeing, *biases, *projection]


def sequences():
    name = "UNIDIRECTIONAL_SEQUENCE_LSTM:UnidirectionalSequenceLSTM"
    tanh = {"fusedActivationFunction": TANH}
    for clip in (0.0, 1.5):
        weights = lstm_weights(forget=3)
        yield single(name, x(2, 9, 3), *weights, state(2, 4), state(2, 4), cellClip=clip, **tanh)
    for coupled in (False, True):
        norms = [None if coupled else reals(4), reals(4), reals(4), reals(4)]
        operands = x(5, 2, 3), *lstm_weights(coupled, True, 2), state(2, 2), state(2, 4)
        yield single(name, *operands, timeMajor=True, projClip=0.8, cellClip=1.0, **tanh)
        yield single(name, *operands, *norms, timeMajor=True, **tanh)
    for merged in (False, True):
        yield single(
            "BIDIRECTIONAL_SEQUENCE_LSTM:BidirectionalSequenceLSTM",
            # With merged outputs and the batch first, LiteRT reads past the end of its states.
            x(5, 2, 3) if merged else x(2, 5, 3),
            *(*lstm_weights(), *lstm_weights(peepholes=merged)),
            *(*(state(2, 4) for _ in range(4)), *[None] * 9),
            out=[F32] * (2 - merged),
            mergeOutputs=merged,
            timeMajor=merged,
            **tanh,
        )
    operands = x(2, 5, 3), reals(4, 3), reals(4, 4), reals(4), state(2, 4)
    yield single("UNIDIRECTIONAL_SEQUENCE_RNN:SequenceRNN", *operands, **tanh)


def subgraph(model, write, *inputs):
    graph = Graph(model)
    for tensor in inputs:
        graph.add(tensor)
    return graph.give(*write(graph, *inputs)).index


def control():
    def one(name, *others):
        return lambda graph, tensor: [graph.op(name, tensor, *others)]

    for holds in (False, True):
        model = Model()
        branches = {
            "thenSubgraphIndex": subgraph(model, one("TANH"), x(2, 3)),
            "elseSubgraphIndex": subgraph(model, one("ADD:Add", reals(3)), x(2, 3)),
        }
        yield model.main.give(model.main.op("IF:If", fed([holds]), x(2, 3), **branches))

    def step(graph, count, rows, weights):
        more = graph.op("FULLY_CONNECTED:FullyConnected", rows, weights, None)
        rows = graph.op("CONCATENATION:Concatenation", rows, graph.op("TANH", more))
        return graph.op("SUB:Sub", count, 1, out=I32), rows, weights

    for trips in (0, 3):
        model = Model()
        test = subgraph(
            model, lambda g, n, *_: [g.op("GREATER", n, 0, out=BOOL)], fed(0), x(1, 3), x(3, 3)
        )
        body = subgraph(model, step, fed(0), x(1, 3), x(3, 3))
        results = model.main.op(
            "WHILE:While",
            *(fed(trips), x(1, 3), reals(3, 3)),
            out=[I32, F32, F32],
            condSubgraphIndex=test,
            bodySubgraphIndex=body,
        )
        yield model.main.give(*results[:2])

    model = Model()
    inner = subgraph(model, one("TANH"), x(2, 3))
    result = model.main.op("STABLEHLO_COMPOSITE", x(2, 3), out=Tensor(F32, (2, 3)))
    node = model.main.table.operators[0]
    node.builtinOptions2Type = schema.BuiltinOptions2.StableHLOCompositeOptions
    node.builtinOptions2 = table(
        "StableHLOCompositeOptions", name="f", decompositionSubgraphIndex=inner
    )
    node.builtinOptions2.compositeAttributes = list(flexbuffers.Dumps({}))
    yield model.main.give(result)


def hybrids():
    for axis in (None, 0):
        for asymmetric in (False, True):
            yield single(
                "FULLY_CONNECTED:FullyConnected",
                *(fed(reals(3, 2, 40) * F32([[1], [0]])), q_weights(9, 40, axis=axis), reals(9)),
                keepNumDims=True,
                asymmetricQuantizeInputs=asymmetric,
            )
        for batch in (1, 2):
            weights = q_weights(8, 3, 3, 4, axis=axis)
            yield single("CONV_2D:Conv2D", x(batch, 5, 6, 4), weights, reals(8), **window(2))
    for batch in (1, 2):
        operands = x(batch, 5, 6, 4), q_weights(1, 3, 3, 4, axis=3), reals(4)
        yield single("DEPTHWISE_CONV_2D:DepthwiseConv2D", *operands, **window(depthMultiplier=1))
    yield single("BATCH_MATMUL:BatchMatMul", x(2, 3, 40), q_weights(40, 8))
    yield single("EMBEDDING_LOOKUP", fed([2, 0, 2]), q_weights(200, 100))


def weights():
    for shape in ((4, 1, 1, 6), (128, 3, 3, 16)):
        graph = Model().main
        wide = graph.op(
            "DEQUANTIZE", (reals(*shape) / 8).astype(np.float16), out=Tensor(F32, shape)
        )
        operands = x(1, 3, 3, shape[3]), wide, reals(shape[0])
        yield graph.give(graph.op("CONV_2D:Conv2D", *operands, **window()), wide)
    for narrow in ((reals(130, 128) / 8).astype(np.float16), q_weights(130, 128, axis=0)):
        graph = Model().main
        wide = graph.op("DEQUANTIZE", narrow, out=Tensor(F32, (130, 128)))
        yield graph.give(graph.op("FULLY_CONNECTED:FullyConnected", x(2, 128), wide, reals(130)))
    nibbles = Tensor(np.int8, (3, 3), DRAW.bytes(5), scale=0.5)
    nibbles.fields = {"type": schema.TensorType.INT4}
    graph = Model().main
    yield graph.give(graph.op("ADD:Add", graph.op("DEQUANTIZE", nibbles), x(3)))

    def level(size=0, segments=None, indices=None):
        if segments is None:
            return table("DimensionMetadata", denseSize=size)
        return table(
            "DimensionMetadata",
            format=1,
            arraySegmentsType=schema.SparseIndexVector.Int32Vector,
            arraySegments=table("Int32Vector", values=segments),
            arrayIndicesType=schema.SparseIndexVector.Uint8Vector,
            arrayIndices=table("Uint8Vector", values=indices),
        )

    rows = level(segments=[0, 2, 3], indices=[0, 2, 1])
    for shape, count, order, blocked, levels in (
        ((2, 3), 3, [0, 1], None, [level(2), rows]),
        ((3, 2), 3, [1, 0], None, [level(2), rows]),
        ((4, 9), 18, [0, 1, 2, 3], [0, 1], [level(2), rows, level(2), level(3)]),
    ):
        sparsity = table(
            "SparsityParameters", traversalOrder=order, blockMap=blocked, dimMetadata=levels
        )
        graph = Model().main
        sparse = Tensor(F32, shape, reals(count), fields={"sparsity": sparsity})
        yield graph.give(graph.op("ADD:Add", graph.op("DENSIFY", sparse), x(*shape)))


def layer_norms():
    """As Keras 3 and TensorFlow write them; and, last, one whose mean is not that of its input."""
    for form in ("keras", "tensorflow", "other"):
        graph, rows = Model().main, x(2, 3, 8)

        def mean(tensor, graph=graph):
            return graph.op("MEAN:Reducer", tensor, [-1], keepDims=True)

        middle = mean(x(2, 3, 8) if form == "other" else rows)
        variance = mean(graph.op("SQUARED_DIFFERENCE", rows, middle))
        if form == "keras":
            centred = graph.op("SUB:Sub", rows, middle)
            variance = graph.op(
                "SUB:Sub", variance, graph.op("SQUARE", mean(centred)), fusedActivationFunction=RELU
            )
        factor = graph.op(
            "MUL:Mul", graph.op("RSQRT", graph.op("ADD:Add", variance, 0.1)), reals(8)
        )
        if form == "keras":
            y, offset = graph.op("MUL:Mul", centred, factor), reals(8)
        else:
            y = graph.op("MUL:Mul", rows, factor)
            offset = graph.op("SUB:Sub", reals(8), graph.op("MUL:Mul", middle, factor))
        yield graph.give(graph.op("ADD:Add", y, offset))


def quantized_moves():
    yield single("PAD", q(2, 3), [[0, 1], [2, 1]], out=q_out())
    yield single("CONCATENATION:Concatenation", q(2, 3), q(1, 3), out=q_out())
    yield single("SPLIT:Split", 1, q(2, 6), numSplits=2, out=[q_out(), q_out()])
    yield single("SPACE_TO_BATCH_ND", q(1, 3, 3, 2), [2, 2], [[0, 1], [1, 0]], out=q_out())
    yield single(
        "RESIZE_NEAREST_NEIGHBOR:ResizeNearestNeighbor", q(1, 2, 3, 4), [4, 7], out=q_out()
    )
    pool = window(2, 2, filterHeight=3, filterWidth=3)
    yield single("MAX_POOL_2D:Pool2D", q(1, 7, 7, 20), out=q_out(), **pool)
    yield single("ARG_MAX:ArgMax", q(9, 5), 1, out=I32, outputType=schema.TensorType.INT32)
    yield single("DEQUANTIZE", q(40, dtype=np.uint8, zero=100))
    yield single("QUANTIZE", x(40), out=q_out())
    yield single("QUANTIZE", q(40, dtype=np.uint8, zero=131), out=q_out())
    yield single("LESS", q(40), q(40, scale=0.1), out=BOOL)


def quantized_arithmetic():
    for act in (0, RELU, RELU6, RELU_N1_TO_1):
        filters = q_weights(20, 3, 3, 5, axis=0)
        operands = q(2, 6, 7, 5), filters, q_bias(filters, 20)
        yield single("CONV_2D:Conv2D", *operands, out=q_out(0.1, -9), **window(2, act=act))
    filters = q_weights(1, 3, 3, 20, axis=3)
    operands = q(2, 6, 7, 20), filters, q_bias(filters, 20)
    yield single("DEPTHWISE_CONV_2D:DepthwiseConv2D", *operands, out=q_out(), **window())
    filters = q_weights(4, 3, 3, 5, axis=0)
    operands = [1, 8, 8, 4], filters, q(1, 4, 4, 5), q_bias(filters, 4)
    yield single("TRANSPOSE_CONV:TransposeConv", *operands, out=q_out(0.1), **window(2, 2))
    unsigned = {"dtype": np.uint8, "zero": 120}
    filters = const(ints(8, 3, 3, 5, low=0, high=256, dtype=np.uint8), scale=0.004, zero=133)
    operands = q(1, 6, 7, 5, **unsigned), filters, q_bias(filters, 8)
    yield single("CONV_2D:Conv2D", *operands, out=q_out(0.1, **unsigned), **window())
    filters, wide = q_weights(8, 3, 3, 5, axis=0), {"dtype": np.int16, "zero": 0}
    operands = q(1, 6, 7, 5, scale=1e-4, **wide), filters, q_bias(filters, 8, I64, 1e-4)
    yield single("CONV_2D:Conv2D", *operands, out=q_out(2e-3, **wide), **window())
    for axis in (None, 0):
        matrix = q_weights(9, 40, axis=axis)
        operands = q(2, 3, 40), matrix, q_bias(matrix, 9)
        yield single("FULLY_CONNECTED:FullyConnected", *operands, out=q_out(0.1), keepNumDims=True)
    yield single("BATCH_MATMUL:BatchMatMul", q(2, 3, 9), q(2, 9, 4), out=q_out(0.5))
    for name in ("ADD:Add", "SUB:Sub", "MUL:Mul", "SQUARED_DIFFERENCE"):
        yield single(name, q(3, 40), q(40, scale=0.03, zero=-7), out=q_out(0.2))
    for name in ("MAXIMUM", "MINIMUM"):
        yield single(name, q(3, 40), q(40), out=q_out())
    for name in ("HARD_SWISH", "RELU", "RELU6", "ABS", "EXP", "ELU", "GELU:Gelu"):
        yield single(name, q(300), out=q_out(0.04, -20))
    yield single("LOGISTIC", q(300), out=q_out(1 / 256, -128))
    yield single("TANH", q(300), out=q_out(1 / 128, 0))
    graph, steps = Model().main, q(300)
    gate = graph.op("LOGISTIC", steps, out=q_out(1 / 256, -128))
    yield graph.give(graph.op("MUL:Mul", steps, gate, out=q_out(0.03, -100)))
    for length in (10, 300):
        yield single("SOFTMAX:Softmax", q(5, length), out=q_out(1 / 256, -128), beta=1.0)
    yield single("MEAN:Reducer", q(2, 7, 7, 20), [1, 2], out=q_out(0.01))
    yield single("MEAN:Reducer", q(2, 7, 20), [2], out=q_out(0.02), keepDims=True)
    pool = window(2, 2, filterHeight=3, filterWidth=3)
    yield single("AVERAGE_POOL_2D:Pool2D", q(1, 7, 7, 20), out=q_out(), **pool)
    for options in ({}, {"halfPixelCenters": True}):
        resize = "RESIZE_BILINEAR:ResizeBilinear"
        yield single(resize, q(1, 4, 5, 20), [8, 10], out=q_out(), **options)


CODES = {code: name for name, code in vars(schema.BuiltinOperator).items() if name.isupper()}


def names_in(graph):
    codes = graph.model.root.operatorCodes
    return [entry.customCode or CODES[entry.builtinCode] for entry in codes]


def cases(*families):
    return [pytest.param(g, id=names_in(g)[-1]) for family in families for g in family()]


HYBRID = cases(hybrids)
EXACT = HYBRID + cases(
    elementwise, layers, shapes, searches, spectra, sequences, control, weights, quantized_moves
)
ROUNDED = cases(quantized_arithmetic)


@pytest.mark.parametrize("graph", EXACT)
def test_gives_what_litert_does(graph, device):
    check(graph, device)


@pytest.mark.parametrize("graph", ROUNDED)
def test_integers_are_within_a_step(graph, device):
    check(graph, device, steps=1)


@pytest.mark.usefixtures("simd_target")
def test_integer_kernels_on_each_target():
    for case in HYBRID:
        check(case.values[0], "cpu")
    for case in ROUNDED:
        check(case.values[0], "cpu", steps=1)


@pytest.mark.usefixtures("in_empty_folder")
def test_layer_norm_is_recognised(device):
    for graph, count in zip(layer_norms(), (1, 1, 0), strict=True):
        check(graph, device)
        summary = report("inspect", write("a.tflite", graph.model.bytes()))
        assert summary["operators"].get("LayerNorm", 0) == count


@pytest.mark.parametrize("padding", [1, 2])
def test_mediapipes_transposed_convolution(padding, device):
    shape = (1, 8, 10, 4) if padding == 1 else (1, 9, 10, 4)
    graph = single(
        "Convolution2DTransposeBias",
        *(x(1, 4, 5, 3), reals(4, 3, 2, 3), reals(4)),
        out=Tensor(F32, shape),
        custom=struct.pack("3i", padding, 2, 2),
    )
    check(graph, device, kernels=XNNPACK)


def test_open_extents_take_any_size(device):
    graph = Model().main
    image = x(1, 4, 4, 3, open_axes=(0, 1, 2))
    y = graph.op("CONV_2D:Conv2D", image, reals(4, 3, 3, 3), reals(4), **window(2, 2))
    extents = graph.op("SHAPE:Shape", image, out=I32, outType=schema.TensorType.INT32)
    y = graph.op("TRANSPOSE_CONV:TransposeConv", extents, reals(3, 3, 3, 4), y, **window(2, 2))
    graph.give(y, graph.op("FULLY_CONNECTED:FullyConnected", y, reals(2, 3), None))
    for shape in ((1, 4, 4, 3), (3, 7, 10, 3)):
        check(graph, device, [reals(*shape)], kernels=PLAIN)


def test_the_docs_list_what_is_tested():
    tested = {name for case in EXACT + ROUNDED for name in names_in(case.values[0])}
    page = (ROOT / "docs/tflite.md").read_text()
    listed = re.findall(r"\w+", page.partition("<!-- Operators -->")[2].split("\n\n")[0])
    assert set(listed) == tested
