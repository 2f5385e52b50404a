"""What bench/real_models.py recorded under ONNX Runtime, repeated on nnrt."""

import json
import os
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import onnxruntime
import pytest
from command import nnrt as command
from command import report
from ohnn import ROOT

import nnrt

FOLDER = ROOT / "build/real/models"
FILES = [path.with_suffix(".onnx") for path in sorted(FOLDER.glob("*/*.npz"))]
assert FILES, "run scripts/test_real.sh"


def assert_alike(found, expected):
    if isinstance(expected, list):
        assert len(found) == len(expected)
        for pair in zip(found, expected, strict=True):
            assert_alike(*pair)
    elif isinstance(expected, float):
        assert abs(found - expected) <= 2e-3 * max(1, abs(expected))
    else:
        assert found == expected


@pytest.mark.parametrize("name", sorted(path.stem for path in FOLDER.glob("*.json")))
def test_a_library_gives_the_same_answer(name, tmp_path):
    script = ROOT / "bench/real_models.py", tmp_path, "--store", FOLDER / "store", "--only", name
    words = sys.executable, "-m", "nnrt.onnxruntime", *script
    subprocess.run(words, check=True, cwd=Path(nnrt.__file__).parents[1])
    assert_alike(*(json.loads((f / f"{name}.json").read_text()) for f in (tmp_path, FOLDER)))


# Kokoro's phases depend on rounding, where ONNX Runtime differs from PyTorch.
@pytest.mark.parametrize("path", [p for p in FILES if p.parent.name != "kokoro"], ids=str)
def test_a_file_gives_the_same_outputs(path):
    feeds = dict(np.load(path.with_suffix(".npz")))
    expected = onnxruntime.InferenceSession(path.resolve()).run(None, feeds)
    # ONNX Runtime rounds such a layer's activations to 8 bits, and nnrt does not.
    share = 2e-2 if b"DynamicQuantizeLSTM" in path.read_bytes() else 1e-3
    for found, value in zip(nnrt.Session(path).run(None, feeds), expected, strict=True):
        # Its Sigmoid gives multiples of 6e-8.
        tolerance = share * abs(value).max(initial=0) + 2e-7
        np.testing.assert_allclose(found, value, 0, tolerance, strict=True)


@pytest.mark.parametrize("path", FILES, ids=str)
def test_the_command_finds_inputs_by_itself(path):
    command("bench", path, "--runs", 1, "--warmup", 0)


def test_the_examples_speak_and_listen_without_onnx_runtime(tmp_path):
    packages = tmp_path / "packages"
    packages.mkdir()
    for path in Path(np.__file__).parents[1].iterdir():
        if not path.name.startswith("onnxruntime"):
            (packages / path.name).symlink_to(path)

    def example(name, *words):
        folders = f"{Path(nnrt.__file__).parents[1]}:{packages}"
        words = sys.executable, "-S", ROOT / "examples" / name, *words
        return subprocess.check_output(words, env=os.environ | {"PYTHONPATH": folders}, text=True)

    example("speak.py", "Thank you very much for coming.", tmp_path / "speech.wav")
    assert "thank you very much" in example("transcribe.py", tmp_path / "speech.wav").lower()


def test_the_command_transcribes():
    model = FOLDER / "store/wav2vec2-base-960h"
    vocabulary = json.loads((model / "vocab.json").read_text())
    run = report("run", model / "model.onnx", FOLDER / "store/speech.wav", "-k", 1)["runs"][0]
    best = [row[0]["index"] for row in run["outputs"][0]["top"]]
    letters = dict(zip(vocabulary.values(), vocabulary, strict=True))
    assert "QUICK|BROWN|FOX" in "".join(letters[i] for i, _ in groupby(best) if i)
