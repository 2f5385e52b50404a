"""Small language models as their makers' libraries save them, and their arithmetic in NumPy."""

import json
import os
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import gguf
import ml_dtypes
import numpy as np
import safetensors.numpy
import tokenizers
from tokenizers import models, normalizers, pre_tokenizers, processors, trainers

# TSan cannot see how that package's threads take turns.
os.environ["TOKENIZERS_PARALLELISM"] = "false"

Kind = gguf.GGMLQuantizationType
CONTROLS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<|begin_of_text|>"]
CONTROLS += ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]
CHATML = (
    "{% for m in messages %}{{ '<|im_start|>' + m.role + '\\n' + m.content + '<|im_end|>\\n' }}"
    "{% endfor %}{{ '<|im_start|>assistant\\n' }}"
)
PATTERN = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|DIGITS| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+"
)
TEXT = (
    "the The it's I'LL they've don't naïve nai\u0308ve Straße привет мир γειά שלום مرحبا "
    "नमस्ते ภาษาไทย 日本語 中文 한국어 \u1112\u1161\u11ab 🙂 👩\u200d💻 🇫🇷 "
    "7 42 1234567 3.14 ½ Ⅷ ٣٤ x+=1; if(a){b} </p> ... — _ "
    "▁ \x00 \x04 \x1c \u180e \ufeff <think> <|im_end|> <|"
)
WORDS = TEXT.split(" ")
GAPS = ["", " ", " ", " ", "  ", "     ", "\n", "\n\n", " \r\n ", "\t", "\xa0", "\u3000", "\x85"]


def corpus(seed, count):
    rng = np.random.default_rng(seed)

    def draw(choices):
        return choices[rng.integers(len(choices))]

    return [
        "".join(draw(GAPS) + draw(WORDS) for _ in range(i % 12)) + draw(GAPS) for i in range(count)
    ]


@cache
def tokenizer_of(style, size=400):
    """Trained on the corpus. The styles are GGUF's names, or SentencePiece's two spellings."""
    is_text = style in ("prepend", "metaspace")
    model = models.BPE(byte_fallback=is_text, ignore_merges=style == "llama-bpe")
    tokenizer = tokenizers.Tokenizer(model)
    if style == "prepend":
        steps = [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
        tokenizer.normalizer = normalizers.Sequence(steps)
    elif style == "metaspace":
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first", split=False)
    else:
        pattern = PATTERN.replace("DIGITS", r"\p{N}" if style == "qwen2" else r"\p{N}{1,3}")
        split = pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
        first = pre_tokenizers.Digits(individual_digits=True) if style == "smollm" else split
        spell = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=style == "smollm")
        tokenizer.pre_tokenizer = pre_tokenizers.Sequence([first, spell])
    if style == "qwen2":
        tokenizer.normalizer = normalizers.NFC()
    alphabet = [] if is_text else pre_tokenizers.ByteLevel.alphabet()
    spelled = [f"<0x{byte:02X}>" for byte in range(256)] if is_text else []
    trainer = trainers.BpeTrainer(
        vocab_size=size + len(spelled),
        special_tokens=CONTROLS + spelled,
        initial_alphabet=alphabet,
        limit_alphabet=60 if is_text else 256,
        show_progress=False,
    )
    texts = [text.replace("<|im_end|>", "").replace("<think>", "") for text in corpus(0, 300)]
    tokenizer.train_from_iterator(texts, trainer)
    saved = json.loads(tokenizer.to_str())
    saved["added_tokens"] = saved["added_tokens"][: len(CONTROLS)]
    tokenizer = tokenizers.Tokenizer.from_str(json.dumps(saved))
    if not is_text:
        tokenizer.add_tokens(["<think>"])
    if is_text or style == "llama-bpe":
        start = [(CONTROLS[3], 3)]
        tokenizer.post_processor = processors.TemplateProcessing(f"{CONTROLS[3]} $A", None, start)
    return tokenizer


HUB_NAMES = {
    "token_embd": "model.embed_tokens",
    "output_norm": "model.norm",
    "output": "lm_head",
    "attn_norm": "input_layernorm",
    "ffn_norm": "post_attention_layernorm",
    "attn_output": "self_attn.o_proj",
    **{f"attn_{part}": f"self_attn.{part}_proj" for part in "qkv"},
    **{f"attn_{part}_norm": f"self_attn.{part}_norm" for part in "qk"},
    **{f"ffn_{part}": f"mlp.{part}_proj" for part in ("gate", "up", "down")},
}


def draw_blocks(rng, kind, shape):
    """Any codes and small scales. The `gguf` package cannot quantise to every format."""
    weights, size = gguf.GGML_QUANT_SIZES[kind]
    blocks = rng.integers(0, 256, (shape[0] * shape[1] // weights, size), np.uint8)
    halves = blocks.view(np.float16)
    has_two = kind in (Kind.Q4_1, Kind.Q5_1, Kind.Q4_K, Kind.Q5_K)
    scales = halves[:, -1:] if kind == Kind.Q6_K else halves[:, : 1 + has_two]
    signs = rng.choice([-1, 1], (len(blocks), 1))
    scales[:] = signs * rng.uniform(0.5, 1, scales.shape)
    scales /= gguf.dequantize(blocks, kind).std() * shape[1] ** 0.5
    return blocks.reshape(shape[0], -1)


@dataclass
class Model:
    rng: np.random.Generator
    family: str = "llama"
    style: str = "smollm"
    layers: int = 2
    width: int = 64
    inner: int = 96
    heads: int = 4
    shared: int = 2
    size: int = 16
    context: int = 1024
    tokens: int = 400
    is_tied: bool = True
    template: str = CHATML
    # The matrices take these in turn.
    kinds: tuple = (Kind.F32,)
    divisors: object = 1
    weights: dict = field(default_factory=dict)
    stored: dict = field(default_factory=dict)

    def __post_init__(self):
        self.tokenizer = tokenizer_of(self.style, self.tokens)
        self.vocabulary = self.tokenizer.get_vocab_size()
        queries, keys = self.heads * self.size, self.shared * self.size
        self.add("token_embd.weight", self.vocabulary, self.width)
        for prefix in (f"blk.{layer}." for layer in range(self.layers)):
            for name, rows in (("attn_q", queries), ("attn_k", keys), ("attn_v", keys)):
                self.add(f"{prefix}{name}.weight", rows, self.width)
                if self.family == "qwen2":
                    self.add(f"{prefix}{name}.bias", rows)
                if self.family == "qwen3" and name != "attn_v":
                    self.add(f"{prefix}{name}_norm.weight", self.size)
            self.add(f"{prefix}attn_output.weight", self.width, queries)
            self.add(f"{prefix}ffn_down.weight", self.width, self.inner)
            for name in ("ffn_gate", "ffn_up"):
                self.add(f"{prefix}{name}.weight", self.inner, self.width)
            for name in ("attn_norm", "ffn_norm"):
                self.add(f"{prefix}{name}.weight", self.width)
        self.add("output_norm.weight", self.width)
        if not self.is_tied:
            self.add("output.weight", self.vocabulary, self.width)

    def add(self, name, *shape):
        kind = self.kinds[len(self.stored) % len(self.kinds)] if len(shape) == 2 else Kind.F32
        if len(shape) == 1:
            data = np.float32(self.rng.uniform(0.5, 1.5, shape))
        elif kind in (Kind.F32, Kind.F16, Kind.BF16):
            data = gguf.quantize(np.float32(self.rng.normal(0, shape[1] ** -0.5, shape)), kind)
        else:
            data = draw_blocks(self.rng, kind, shape)
        self.stored[name] = data, kind
        self.weights[name] = np.float64(gguf.dequantize(data, kind))

    def logits(self, tokens, rounds=False):
        """After each token. `rounds` gives products inputs of 8 bits, with a scale for each 32."""

        def times(x, name):
            if rounds:
                chunks = x.reshape(len(x), -1, 32)
                steps = abs(chunks).max(-1, keepdims=True) / 127
                x = (np.round(chunks / steps) * steps).reshape(x.shape)
            return x @ self.weights[f"{name}.weight"].T + self.weights.get(f"{name}.bias", 0)

        def norm(x, name):
            return (
                x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * self.weights[f"{name}.weight"]
            )

        speeds = 5e4 ** -(np.arange(0, self.size, 2) / self.size) / self.divisors
        turns = np.exp(1j * np.arange(len(tokens))[:, None] * speeds)

        def by_head(x, name):
            y = times(x, name).reshape(len(x), -1, self.size).swapaxes(0, 1)
            if self.family == "qwen3" and not name.endswith("v"):
                y = norm(y, f"{name}_norm")
            if not name.endswith("v"):
                turned = (y[..., : self.size // 2] + 1j * y[..., self.size // 2 :]) * turns
                y = np.concatenate([turned.real, turned.imag], -1)
            return y.repeat(self.heads // len(y), 0)

        x = self.weights["token_embd.weight"][tokens]
        for prefix in (f"blk.{layer}." for layer in range(self.layers)):
            y = norm(x, f"{prefix}attn_norm")
            q, k, v = (by_head(y, f"{prefix}attn_{part}") for part in "qkv")
            shares = np.tril(np.exp(q @ k.swapaxes(1, 2) / self.size**0.5))
            seen = (shares / shares.sum(-1, keepdims=True) @ v).swapaxes(0, 1)
            x = x + times(seen.reshape(len(x), -1), f"{prefix}attn_output")
            y = norm(x, f"{prefix}ffn_norm")
            gate = times(y, f"{prefix}ffn_gate")
            x = x + times(
                gate / (1 + np.exp(-gate)) * times(y, f"{prefix}ffn_up"), f"{prefix}ffn_down"
            )
        return times(norm(x, "output_norm"), "token_embd" if self.is_tied else "output")

    def save_folder(self, folder="model", shards=1, **config):
        folder = Path(folder)
        folder.mkdir(exist_ok=True)
        settings = {
            "model_type": self.family,
            "num_hidden_layers": self.layers,
            "hidden_size": self.width,
            "intermediate_size": self.inner,
            "num_attention_heads": self.heads,
            "num_key_value_heads": self.shared,
            "head_dim": self.size,
            "max_position_embeddings": self.context,
            "rms_norm_eps": 1e-5,
            "rope_theta": 5e4,
            "tie_word_embeddings": self.is_tied,
        }
        (folder / "config.json").write_text(json.dumps(settings | config))
        self.tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": self.template}))
        types = {Kind.F32: np.float32, Kind.F16: np.float16, Kind.BF16: ml_dtypes.bfloat16}
        files, places = {}, {}
        for index, (name, values) in enumerate(self.weights.items()):
            own = ".".join(HUB_NAMES.get(part, part) for part in name.split(".")).replace(
                "blk", "model.layers"
            )
            places[own] = f"model{'' if shards == 1 else index % shards}.safetensors"
            files.setdefault(places[own], {})[own] = values.astype(types[self.stored[name][1]])
        for name, tensors in files.items():
            safetensors.numpy.save_file(tensors, folder / name)
        if shards > 1:
            (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": places}))
        return folder

    def add_vocabulary(self, writer):
        saved = json.loads(self.tokenizer.to_str())["model"]
        tokens = [self.tokenizer.id_to_token(token) for token in range(self.vocabulary)]
        types = {**dict.fromkeys(CONTROLS, 3), "<think>": 4}
        writer.add_token_list(tokens)
        writer.add_token_types(
            [types.get(token, 6 if token[:3] == "<0x" else 1) for token in tokens]
        )
        writer.add_bos_token_id(3)
        writer.add_tokenizer_model("llama" if saved["byte_fallback"] else "gpt2")
        writer.add_token_scores([-float(token) for token in range(self.vocabulary)])
        writer.add_tokenizer_pre(self.style)
        writer.add_token_merges([" ".join(pair) for pair in saved["merges"]])
        writer.add_chat_template(self.template)

    def save_gguf(self, path="model.gguf", change=None, **options):
        """`change` gets the writer last."""
        writer = gguf.GGUFWriter(path, self.family, **options)
        writer.add_block_count(self.layers)
        writer.add_context_length(self.context)
        writer.add_embedding_length(self.width)
        writer.add_feed_forward_length(self.inner)
        writer.add_head_count(self.heads)
        writer.add_head_count_kv(self.shared)
        writer.add_key_length(self.size)
        writer.add_layer_norm_rms_eps(1e-5)
        writer.add_rope_freq_base(5e4)
        self.add_vocabulary(writer)
        for name, (data, kind) in self.stored.items():
            if self.family == "llama" and name.endswith(("attn_q.weight", "attn_k.weight")):
                data = (
                    data.reshape(-1, 2, self.size // 2, data.shape[1])
                    .swapaxes(1, 2)
                    .reshape(data.shape)
                )
            writer.add_tensor(name, data, raw_dtype=kind)
        if change is not None:
            change(writer)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return Path(path)
