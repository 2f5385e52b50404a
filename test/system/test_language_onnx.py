"""Language models as onnxruntime-genai exports them, against ONNX Runtime."""

import json
from pathlib import Path

import numpy as np
import onnx
import pytest
from language_api import Sequence
from language_models import Model
from onnx import numpy_helper
from onnx_text import open_in_onnxruntime, parse

pytestmark = pytest.mark.usefixtures("in_empty_folder")

DECODER = """(int64[B, T] input_ids, int64[B, S] attention_mask,
         float[B, 2, P, D] "past_key_values.0.key", float[B, 2, P, D] "past_key_values.0.value")
        => (float[B, T, {words}] logits, float[] "present.0.key", float[] "present.0.value")
        <int64[1] second = {{1}}, int64 one = {{1}}> {{
    lengths = ReduceSum<keepdims=0>(attention_mask, second)
    wide_lasts = Sub(lengths, one)
    lasts = Cast<to=6>(wide_lasts)
    extents = Shape(attention_mask)
    wide_total = Gather(extents, one)
    total = Cast<to=6>(wide_total)
    x = Gather(table, input_ids)
    seen, "present.0.key", "present.0.value" = com.microsoft.GroupQueryAttention
        <num_heads=4, kv_num_heads=2, do_rotary=1, local_window_size={window}>
        (x, , , "past_key_values.0.key", "past_key_values.0.value", lasts, total, cos, sin)
    logits = com.microsoft.MatMulNBits
        <K=64, N={words}, bits={bits}, block_size={block}, accuracy_level={level}>
        (seen, codes, scales{zeros})
}}"""


@pytest.mark.parametrize(
    ("bits", "block", "zeros", "level", "window"),
    [
        (4, 32, "", 0, -1),
        (4, 32, "", 0, 3),
        (4, 32, "", 4, -1),
        (4, 64, ", zeros", 4, -1),
        (8, 32, "", 4, -1),
        (4, 16, "", 4, -1),
    ],
)
def test_a_genai_folder(rng, bits, block, zeros, level, window):
    source = Model(rng)
    folder, words = source.save_folder(), source.vocabulary
    (folder / "model.safetensors").unlink()
    decoder = {"filename": "own.onnx", "num_key_value_heads": 2, "head_size": 16}
    (folder / "genai_config.json").write_text(
        json.dumps({"model": {"context_length": 64, "decoder": decoder}})
    )
    angles = rng.uniform(0, 6, (64, 8))
    weights = {
        "table": rng.standard_normal((words, 128), np.float32),
        "cos": np.float32(np.cos(angles)),
        "sin": np.float32(np.sin(angles)),
        "codes": rng.integers(0, 256, (words, 64 // block, block * bits // 8), np.uint8),
        "scales": np.float32(rng.uniform(0.01, 0.02, (words, 64 // block))),
        "zeros": rng.integers(0, 16, (words, 1), np.uint8),
    }

    def export(accuracy):
        text = DECODER.format(
            words=words, bits=bits, block=block, zeros=zeros, level=accuracy, window=window
        )
        model = parse(text)
        model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
        return model

    onnx.save(export(level), folder / "own.onnx")
    tokens, ends = rng.integers(0, words, 30), np.array([1, 9, 10, 13, 30])
    feeds = {
        f"past_key_values.0.{kind}": np.zeros((1, 2, 0, 16), np.float32)
        for kind in ("key", "value")
    }
    feeds |= {"input_ids": tokens[None], "attention_mask": np.ones((1, 30), np.int64)}
    expected = open_in_onnxruntime(export(0).SerializeToString()).run(["logits"], feeds)[0][
        0, ends - 1
    ]
    with Sequence(folder) as sequence:
        tolerance = (2e-2 if level == 4 else 1e-5) * abs(expected).max()
        np.testing.assert_allclose(sequence.logits_at(tokens, ends), expected, 0, tolerance)


TIED = DECODER.replace(
    "x = Gather(table, input_ids)",
    """flat = Reshape(codes, rows)
    row = com.microsoft.GatherBlockQuantized<block_size=32>(flat, input_ids, scales)
    x = Concat<axis=2>(row, row)""",
)


def test_tied_weights_in_external_data(rng, device):
    """They are converted only once they are packed, and the second time come from the cache."""
    folder, words = Model(rng).save_folder(), 2000
    (folder / "model.safetensors").unlink()
    decoder = {"filename": "own.onnx", "num_key_value_heads": 2, "head_size": 16}
    (folder / "genai_config.json").write_text(
        json.dumps({"model": {"context_length": 64, "decoder": decoder}})
    )
    tokens = rng.integers(0, words, 9)
    feeds = {
        f"past_key_values.0.{k}": np.zeros((1, 2, 0, 16), np.float32) for k in ("key", "value")
    }
    feeds |= {"input_ids": tokens[None], "attention_mask": np.ones((1, 9), np.int64)}
    for _ in range(2):
        angles = rng.uniform(0, 6, (64, 8))
        weights = {
            "rows": np.array([words, 32]),
            "cos": np.float32(np.cos(angles)),
            "sin": np.float32(np.sin(angles)),
            "codes": rng.integers(0, 256, (words, 2, 16), np.uint8),
            "scales": np.float32(rng.uniform(0.1, 0.2, (words, 2))),
        }
        exact, rounding = (
            parse(TIED.format(words=words, bits=4, block=32, zeros="", level=level, window=-1))
            for level in (0, 4)
        )
        for model in (exact, rounding):
            model.graph.initializer.extend(map(numpy_helper.from_array, weights.values(), weights))
        expected = open_in_onnxruntime(exact.SerializeToString()).run(["logits"], feeds)[0][0, -1]
        (folder / "own.data").unlink(missing_ok=True)
        onnx.save(rounding, folder / "own.onnx", save_as_external_data=True, location="own.data")
        for _ in range(2):
            with Sequence(folder, device=device, cache_dir="cache") as sequence:
                found = sequence.feed(list(tokens))
            np.testing.assert_allclose(found, expected, 0, 2e-2 * abs(expected).max())
    sizes = [path.stat().st_size for path in Path("cache").glob("*")]
    assert [size < 1.5 * weights["codes"].size for size in sizes] == [True] * (device == "cpu")
