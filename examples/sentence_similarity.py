"""Ranks sentences by how close their meaning is to the first one's, with MiniLM.

It needs nnrt and the packages of examples/requirements.txt:

    python examples/sentence_similarity.py "A query" "A candidate" "Another"
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

import nnrt

SENTENCES = (
    "How do I bake bread at home?",
    "The train to Lyon leaves at noon.",
    "Knead the dough, let it rise, and put it in a hot oven.",
    "My sister repairs bicycles.",
)
# The longest text that MiniLM is meant for.
MAX_TOKENS = 256


def find_file(model: str, name: str) -> str:
    """A file of a folder, where it may also lie at the top, or of a model on the hub."""
    if not Path(model).is_dir():
        return str(hf_hub_download(model, name))
    for path in (Path(model, name), Path(model, Path(name).name)):
        if path.is_file():
            return str(path)
    raise FileNotFoundError(f"the folder has no {name}")


def embed(
    session: nnrt.Session, tokenizer: Tokenizer, sentences: Sequence[str]
) -> NDArray[np.float32]:
    """One vector of length 1 for each sentence: the mean of its tokens' vectors."""
    encodings = tokenizer.encode_batch(list(sentences))
    batch = {
        "input_ids": [encoding.ids for encoding in encodings],
        "attention_mask": [encoding.attention_mask for encoding in encodings],
        "token_type_ids": [encoding.type_ids for encoding in encodings],
    }
    tokens = session.run(None, {arg.name: batch[arg.name] for arg in session.get_inputs()})[0]
    sums = np.einsum("btd,bt->bd", tokens, np.array(batch["attention_mask"], np.float32))
    vectors: NDArray[np.float32] = sums / np.linalg.norm(sums, axis=1, keepdims=True)
    return vectors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    parser.add_argument(
        "--model",
        default="Xenova/all-MiniLM-L6-v2",
        help="a name on the Hugging Face hub, or a folder with tokenizer.json and model.onnx",
    )
    parser.add_argument("--device", help="one of `nnrt devices`")
    arguments = parser.parse_args()
    if len(arguments.sentences) < 2:
        parser.error("give at least two sentences")

    try:
        tokenizer = Tokenizer.from_file(find_file(arguments.model, "tokenizer.json"))
        model = find_file(arguments.model, "onnx/model.onnx")
        session = nnrt.Session(model, device=arguments.device, fallback="cpu")
    except Exception as error:  # The tokenizers package raises no narrower type.
        sys.exit(f"cannot load {arguments.model}: {error}")
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MAX_TOKENS)

    query, *candidates = arguments.sentences
    vectors = embed(session, tokenizer, arguments.sentences)
    print(query)
    for score, sentence in sorted(zip(vectors[1:] @ vectors[0], candidates, strict=True))[::-1]:
        print(f"{score:7.3f}  {sentence}")


if __name__ == "__main__":
    main()
