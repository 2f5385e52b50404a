"""What ONNX Runtime's own tools make of real models."""

from functools import partial

import numpy as np
import onnx
import onnxruntime
import pytest
from ohnn import ROOT
from onnxruntime import quantization
from onnxruntime.quantization.matmul_bnb4_quantizer import MatMulBnb4Quantizer
from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer
from onnxruntime.transformers import float16, optimizer

import nnrt

FOLDER = ROOT / "build/real/models"
MINILM, OCR = "fastembed/model", "rapidocr/ch_ppocr_mobile_v2.0_cls_mobile"
CAPTCHA = "ddddocr/common"
DECODER = "whisper/decoder_model"
QDQ, OPERATORS = quantization.QuantFormat.QDQ, quantization.QuantFormat.QOperator


def fuse(kind, source, target, feeds, opt_level=0, half=False):
    model = optimizer.optimize_model(source, kind, opt_level=opt_level)
    if half:
        model.convert_float_to_float16(keep_io_types=True)
    model.save_model_to_file(target)


def extend(source, target, feeds):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_EXTENDED
    options.optimized_model_filepath = target
    onnxruntime.InferenceSession(source, options)


def halve(source, target, feeds):
    onnx.save(float16.convert_float_to_float16(onnx.load(source), keep_io_types=True), target)


def dynamic(source, target, feeds):
    types = {"DefaultTensorType": onnx.TensorProto.FLOAT}
    quantization.quantize_dynamic(
        source, target, per_channel=True, reduce_range=True, extra_options=types
    )


def static(form, source, target, feeds):
    class Reader:
        get_next = partial(next, iter([feeds]), None)

    types = {"activation_type": quantization.QuantType.QUInt8, "reduce_range": True}
    quantization.quantize_static(source, target, Reader, form, **types)


def blocks(source, target, feeds, **options):
    quantizer = MatMulNBitsQuantizer(onnx.load(source), block_size=32, **options)
    quantizer.process()
    quantizer.model.save_model_to_file(target)


def bnb4(source, target, feeds):
    quantizer = MatMulBnb4Quantizer(onnx.load(source), MatMulBnb4Quantizer.NF4, 64)
    quantizer.process()
    quantizer.model.save_model_to_file(target)


bert = partial(fuse, "bert")
CASES = {
    "bert": (MINILM, bert),
    "bert at level 2": (MINILM, partial(bert, opt_level=2)),
    "bert in float16": (MINILM, partial(bert, half=True)),
    "bert, dynamic": (MINILM, bert, dynamic),
    "vit": ("dinov2/model", partial(fuse, "vit")),
    "whisper's encoder": ("whisper/encoder_model", partial(fuse, "bart")),
    "whisper's decoder": (DECODER, partial(fuse, "bart")),
    "dynamic, extended": (MINILM, dynamic, extend),
    "float16": (MINILM, halve),
    "4 bits": (DECODER, partial(blocks, op_types_to_quantize=("MatMul", "Gather"))),
    "4 bits as QDQ": ("dinov2/model", partial(blocks, quant_format=QDQ)),
    "8 bits": (MINILM, partial(blocks, bits=8)),
    "bnb4": (MINILM, bnb4),
    "static": (CAPTCHA, partial(static, QDQ)),
    "static, extended": (CAPTCHA, partial(static, QDQ), extend),
    "static operators": (CAPTCHA, partial(static, OPERATORS)),
    **{
        f"{name}, extended": (name, extend)
        for name in (
            MINILM,
            OCR,
            "piper/en_US-ljspeech-medium",
            "silero_vad/silero_vad",
            "detr/model",
        )
    },
}


@pytest.mark.parametrize("case", CASES)
def test_agrees_with_onnx_runtime(case, tmp_path):
    """To a half of what the tool itself changes, since rounded activations amplify any noise."""
    name, *tools = CASES[case]
    feeds = dict(np.load(FOLDER / f"{name}.npz"))
    path = str((FOLDER / f"{name}.onnx").resolve())
    original = onnxruntime.InferenceSession(path).run(None, feeds)[0]
    for step, tool in enumerate(tools):
        tool(path, path := str(tmp_path / f"{step}.onnx"), feeds)
    oracle = onnxruntime.InferenceSession(path)
    types = {x.name: np.int32 for x in oracle.get_inputs() if x.type == "tensor(int32)"}
    feeds = {name: x.astype(types.get(name, x.dtype)) for name, x in feeds.items()}
    expected, found = (s.run(None, feeds)[0] for s in (oracle, nnrt.Session(path)))
    # It rounds each step to float16, and nnrt does not.
    norm, share = np.linalg.norm, 1 if "float16" in case else 0.5
    assert norm(found - expected) <= norm(original - expected) * share + 1e-4 * norm(expected)


def test_a_fused_t5_gives_the_originals_answer(tmp_path):
    """ONNX Runtime runs this one only on a GPU."""
    source, target = str((FOLDER / "t5/encoder_model.onnx").resolve()), str(tmp_path / "t5.onnx")
    ids = np.random.default_rng(0).integers(0, 30000, (2, 200))
    feeds = {"input_ids": ids, "attention_mask": np.int64(np.arange(200) < [[200], [150]])}
    fuse("t5", source, target, feeds)
    (expected,) = onnxruntime.InferenceSession(source).run(None, feeds)
    session = nnrt.Session(target)
    (found,) = session.run(
        None, {x.name: feeds[x.name].astype(x.dtype) for x in session.get_inputs()}
    )
    np.testing.assert_allclose(found, expected, 0, 1e-4)
