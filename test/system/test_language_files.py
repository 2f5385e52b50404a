"""Language models' files: their tokenizers, and those that are damaged or of another kind."""

import json
import struct
from pathlib import Path

import gguf
import numpy as np
import pytest
from command import nnrt, refusal, report
from language_api import Refusal, Sequence
from language_models import Kind, Model, corpus

pytestmark = pytest.mark.usefixtures("in_empty_folder")

TINY = {"layers": 1, "width": 32, "inner": 32, "heads": 2, "shared": 1, "tokens": 280}
STYLES = ["smollm", "qwen2", "llama-bpe", "prepend"]


def refused(path, **options):
    with pytest.raises(Refusal) as error:
        Sequence(path, **options)
    return str(error.value)


@pytest.mark.parametrize(
    ("style", "save"),
    [(style, save) for style in STYLES for save in (Model.save_gguf, Model.save_folder)]
    + [("metaspace", Model.save_folder)],
)
def test_tokens_are_those_of_the_tokenizers_package(rng, style, save):
    model = Model(rng, style=style, **TINY | {"tokens": 700})
    with Sequence(save(model)) as ours:
        for text in [*corpus(1, 600), " " * 5000 + "x", "ab" * 5000]:
            for special in (False, True):
                model.tokenizer.encode_special_tokens = not special
                assert ours.tokenize(text, special) == model.tokenizer.encode(text).ids, text


@pytest.mark.parametrize("style", STYLES)
def test_a_cut_or_damaged_gguf_file(rng, style):
    data = Model(rng, style=style, kinds=(Kind.Q4_0, Kind.Q5_1), **TINY).save_gguf().read_bytes()
    header = gguf.GGUFReader("model.gguf").data_offset
    for size in [*range(4, 40), *range(40, len(data) - 32, 499)]:
        Path("bad").write_bytes(data[:size])
        assert "cut short" in refused("bad")
    for place in [*range(4, 600, 7), *range(header - 600, header, 7)]:
        Path("bad").write_bytes(data[:place] + b"\xff\xff\xff\x7f" + data[place + 4 :])
        try:
            with Sequence("bad") as sequence:
                sequence.feed([1, 2])
        except Refusal as error:
            assert 'cannot load "bad": ' in str(error)


def test_a_cut_or_damaged_safetensors_file(rng):
    model = Model(rng, kinds=(Kind.BF16,), **TINY | {"width": 8, "size": 4})
    file = model.save_folder() / "model.safetensors"
    data = file.read_bytes()
    end = 8 + struct.unpack_from("<Q", data)[0]
    for size in [0, 7, 8, end - 1, end, len(data) - 1]:
        file.write_bytes(data[:size])
        assert "cut short" in refused("model")
    for change, cause in [
        ({"shape": [1 << 62, 4]}, "extent"),
        ({"shape": [-8]}, "extent"),
        ({"shape": [4]}, "do not fit"),
        ({"dtype": "I8"}, '"I8" is not supported'),
        ({"data_offsets": [0, 32]}, "overlap"),
        ({"data_offsets": "all"}, "string"),
    ]:
        entries = json.loads(data[8:end])
        entries["model.norm.weight"] |= change
        header = json.dumps(entries).encode()
        file.write_bytes(struct.pack("<Q", len(header)) + header + data[end:])
        assert cause in refused("model")
    file.write_text("version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in refused("model")
    file.write_bytes(data)


@pytest.mark.parametrize(
    "header",
    [
        struct.pack("<QQ", 1 << 60, 0),
        struct.pack("<QQ", 0, 1 << 60),
        struct.pack("<QQQ", 0, 1, 1 << 40),
        struct.pack("<QQQcIIQ", 0, 1, 1, b"k", 9, 8, 1 << 30),
    ],
)
def test_a_count_past_its_limit_takes_no_memory(header):
    with Path("huge.gguf").open("wb") as file:
        file.write(b"GGUF\3\0\0\0" + header)
        file.truncate(1 << 33)
    result = nnrt("generate", "huge.gguf", "-p", "a", code=1, NNRT_MEMORY_LIMIT_MB="32")
    assert "the limit is" in result.stderr
    Path("huge.gguf").unlink()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda writer: writer.add_expert_count(8), "llama.expert_count of 8"),
        (lambda writer: writer.add_rope_dimension_count(8), "rope.dimension_count of 8"),
        (lambda writer: writer.add_rope_scaling_type(gguf.RopeScalingType.YARN), '"yarn"'),
        (lambda writer: writer.add_logit_scale(2), '"llama.logit_scale"'),
        (lambda writer: writer.add_string("general.architecture", "gemma3"), '"gemma3"'),
        (lambda writer: writer.add_tokenizer_pre("tekken"), '"tekken"'),
        (lambda writer: writer.add_block_count(2), '"blk.1.attn_norm.weight" is missing'),
        (lambda writer: writer.add_feed_forward_length(64), "expected [64, 32], found [32, 32]"),
        (lambda writer: writer.add_tensor("extra", np.ones(2, np.float32)), '"extra" has no place'),
        (
            lambda writer: writer.add_tensor("x", np.zeros(84, np.uint8), raw_dtype=Kind.Q2_K),
            "Q2_K is not supported",
        ),
    ],
)
def test_gguf_of_other_arithmetic_is_refused_by_name(rng, change, cause):
    assert cause in refused(Model(rng, **TINY).save_gguf(change=change))


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("hidden_act", "gelu"),
        ("use_sliding_window", True),
        ("partial_rotary_factor", 0.5),
        ("quantization_config", {"bits": 4}),
        ("layer_types", ["sliding_attention"]),
    ],
)
def test_a_folder_of_other_arithmetic_is_refused_by_name(rng, name, value):
    assert name in refused(Model(rng, **TINY).save_folder(**{name: value}))


def test_other_mistakes_are_named(rng):
    model = Model(rng, **TINY)
    assert '"mistral"' in refused(model.save_folder(model_type="mistral"))
    assert '"yarn"' in refused(model.save_folder(rope_parameters={"rope_type": "yarn"}))
    assert "lm_head" in refused(model.save_folder(tie_word_embeddings=False))
    assert "no model.safetensors" in refused(".")
    assert "q8_0 or q4_0" in refused(model.save_folder(), quantize="q3")
    assert "[1, 1024]" in refused("model", context=2000)
    model.save_gguf(split_max_tensors=7)
    assert "name the first" in refused("model-00002-of-00002.gguf")
    Path("model-00002-of-00002.gguf").unlink()
    assert "model-00002-of-00002.gguf" in refused("model-00001-of-00002.gguf")
    path = Model(rng, kinds=(Kind.Q8_0,), **TINY).save_gguf()
    assert "quantised already" in refused(path, quantize="q4_0")
    assert "nnrt generate" in refusal("run", path)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_text_files_as_windows_saves_them(rng, encoding):
    folder = Model(rng, **TINY).save_folder()
    Path("prompt.txt").write_text("naïve\nthe")
    words = "generate", folder, "-f", "prompt.txt", "-n", "9", "--seed", "1", "--no-cache"
    expected = report(*words)["text"]
    for file in [Path("prompt.txt"), *folder.glob("*.json")]:
        file.write_text(
            file.read_text() + "\n" * (file.suffix == ".json"), encoding, newline="\r\n"
        )
    assert report(*words)["text"] == expected


def test_the_cache_of_packed_weights(rng):
    def start():
        words = "generate", "model.gguf", "-p", "the", "-n", "9", "--seed", "1", "--json"
        result = nnrt(*words, XDG_CACHE_HOME=Path.cwd(), NNRT_LOG="1")
        return json.loads(result.stdout)["text"], "mapped the packed weights" in result.stderr

    sizes = {"kinds": (Kind.Q4_0,), "width": 128, "inner": 128}
    Model(rng, **sizes).save_gguf().chmod(0o600)
    text, is_cached = start()
    (file,) = Path("nnrt").iterdir()
    assert (is_cached, file.stat().st_mode & 0o077) == (False, 0)
    assert start() == (text, True)
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.write_bytes(data)
    assert start() == (text, False)
    Model(rng, **sizes).save_gguf()
    other, is_cached = start()
    assert other != text and not is_cached
    assert start() == (other, True)
