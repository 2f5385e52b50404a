"""Language models against `transformers`."""

import numpy as np
import pytest
import torch
import transformers
from huggingface_hub import snapshot_download
from language_models import corpus
from optimum.exporters.onnx import main_export

import nnrt

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 64,
}


@pytest.fixture(scope="module")
def smol():
    return snapshot_download("HuggingFaceTB/SmolLM2-135M-Instruct", ignore_patterns="onnx/*")


def check_logits(folder, source):
    exact = transformers.AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32)
    model = nnrt.LanguageModel(folder, cache_dir="")
    tokens = model.tokenize(" ".join(corpus(2, 40)))[:300]
    expected = exact(torch.tensor([tokens])).logits[0].detach().numpy()
    sequence = model.sequence()
    for end in (1, 3, 40, 41, 299, 300):
        found = sequence.feed(tokens[len(sequence) : end])
        np.testing.assert_allclose(found, expected[end - 1], 0, 1e-3)


def test_safetensors(smol):
    check_logits(smol, smol)


def test_optimums_export(smol, tmp_path):
    main_export(smol, tmp_path, "text-generation-with-past", do_validation=False)
    check_logits(tmp_path, smol)


@pytest.mark.parametrize(
    ("family", "settings"),
    [
        ("qwen2", {}),
        ("qwen3", {"head_dim": 48, "tie_word_embeddings": True}),
        ("llama", {"rope_scaling": LLAMA3_ROPE, "attention_bias": True, "mlp_bias": True}),
    ],
)
def test_random_weights(smol, tmp_path, family, settings):
    torch.manual_seed(0)
    sizes = {"hidden_size": 128, "intermediate_size": 200, "num_hidden_layers": 3}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    config = transformers.AutoConfig.for_model(
        family, vocab_size=49200, **sizes, **heads, **settings
    )
    source = transformers.AutoModelForCausalLM.from_config(config)
    for weights in source.parameters():
        weights.data += torch.randn_like(weights) / 10
    source.save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(smol).save_pretrained(tmp_path)
    check_logits(tmp_path, tmp_path)


def test_tokens_and_chats(smol):
    theirs = transformers.AutoTokenizer.from_pretrained(smol)
    model = nnrt.LanguageModel(smol, cache_dir="")
    for text in corpus(3, 5000):
        assert model.tokenize(text, special=True) == theirs(text).input_ids, text
    roles = ("system", "user", "assistant", "user")
    messages = [{"role": role, "content": f" Say {role}.\n"} for role in roles]
    for chat in (messages, messages[1:]):
        expected = theirs.apply_chat_template(chat, add_generation_prompt=True)
        assert model.tokenize_chat(chat) == expected
