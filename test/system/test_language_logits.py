"""Language models' logits, against the same arithmetic in NumPy."""

import numpy as np
import pytest
from language_api import Sequence
from language_models import Kind, Model
from simd import simd_target  # noqa: F401

pytestmark = pytest.mark.usefixtures("in_empty_folder")

BLOCKS = [Kind.Q4_0, Kind.Q4_1, Kind.Q5_0, Kind.Q5_1, Kind.Q8_0, Kind.Q4_K, Kind.Q5_K, Kind.Q6_K]
WIDE = {"width": 256, "inner": 512, "heads": 4, "size": 64}
# One token, a few, and many.
ENDS = np.array([1, 2, 4, 7, 11, 16, 39, 40])


def errors(rng, model, path, ends=ENDS, rounds=False, **options):
    """At each end, as a share of the largest logit."""
    tokens = rng.integers(0, model.vocabulary, ends[-1])
    expected = model.logits(tokens, rounds)[ends - 1]
    with Sequence(path, **options) as sequence:
        return abs(sequence.logits_at(tokens, ends) - expected).max(-1) / abs(expected).max()


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3"])
@pytest.mark.parametrize("kind", [Kind.F32, Kind.F16, Kind.BF16])
@pytest.mark.parametrize("save", [Model.save_gguf, Model.save_folder])
def test_float_weights_are_exact(rng, family, kind, save):
    model = Model(rng, family, kinds=(kind,), size=24, is_tied=family != "qwen2")
    assert errors(rng, model, save(model)).max() < 1e-5


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize(("heads", "shared", "size"), [(6, 2, 64), (5, 1, 20), (2, 2, 128)])
@pytest.mark.parametrize(("cache_type", "bound"), [("float32", 2e-5), ("float16", 2e-3)])
def test_attention_over_several_blocks_of_keys(rng, heads, shared, size, cache_type, bound):
    model = Model(rng, heads=heads, shared=shared, size=size, width=32, inner=32)
    ends = np.array([250, 254, 258, 259, 300, 511, 514, 515, 530])
    assert errors(rng, model, model.save_gguf(), ends, cache_type=cache_type).max() < bound


@pytest.mark.usefixtures("simd_target")
@pytest.mark.parametrize("kind", BLOCKS, ids=[kind.name for kind in BLOCKS])
def test_blocks_are_multiplied_exactly_by_rounded_inputs(rng, kind):
    model = Model(rng, "qwen2", layers=1, kinds=(kind,), **WIDE)
    found = errors(rng, model, model.save_gguf(), rounds=True, cache_type="float32")
    # An input that lies half way may round otherwise, and later ones then follow it.
    assert np.sort(found)[2] < 1e-5
    assert found.max() < 2e-2


@pytest.mark.parametrize(
    ("options", "bound"),
    [
        ({"device": "reference", "cache_type": "float32"}, 1e-5),
        ({"device": "npu-emulated", "fallback": "cpu"}, 2e-2),
        ({}, 4e-2),
    ],
    ids=["reference", "npu", "cpu"],
)
def test_a_mixture_of_formats(rng, options, bound):
    model = Model(rng, "qwen3", layers=1, kinds=(*BLOCKS, Kind.F16), is_tied=False, **WIDE)
    assert errors(rng, model, model.save_gguf(), ENDS[:5], **options).max() < bound


def test_threads_and_cuts_do_not_change_a_result(rng):
    model = Model(rng, kinds=(Kind.Q4_K, Kind.Q8_0, Kind.Q6_K), **WIDE)
    path, tokens = model.save_gguf(), rng.integers(0, model.vocabulary, 270)
    with Sequence(path) as one, Sequence(path, threads=3) as three:
        singly = one.logits_at(tokens, range(250, 271))
        ends = np.array([250, 253, 257, 259, 263, 264, 268, 270])
        np.testing.assert_array_equal(three.logits_at(tokens, ends), singly[ends - 250])


@pytest.mark.parametrize(("form", "least", "most"), [("q8_0", 1e-3, 5e-2), ("q4_0", 5e-2, 0.5)])
def test_weights_are_quantised_at_load(rng, form, least, most):
    model = Model(rng, kinds=(Kind.BF16,), inner=80)
    assert least < errors(rng, model, model.save_folder(), quantize=form).max() < most


def test_a_model_in_several_files(rng):
    model = Model(rng)
    model.save_gguf(split_max_tensors=7)
    assert errors(rng, model, "model-00001-of-00003.gguf").max() < 1e-5
    assert errors(rng, model, model.save_folder(shards=3)).max() < 1e-5


def test_scaled_positions(rng):
    model = Model(rng, divisors=4)
    path = model.save_gguf(change=lambda writer: writer.add_rope_scaling_factor(4))
    assert errors(rng, model, path).max() < 1e-5
    folder = model.save_folder(rope_scaling={"type": "linear", "factor": 4})
    assert errors(rng, model, folder).max() < 1e-5
    model.divisors = np.float32(rng.uniform(1, 8, model.size // 2))
    path = model.save_gguf(
        change=lambda writer: writer.add_tensor("rope_freqs.weight", model.divisors)
    )
    assert errors(rng, model, path).max() < 1e-5
