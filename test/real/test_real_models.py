"""What bench/real_models.py recorded under ONNX Runtime, repeated on nnrt."""

import json
import os
import subprocess
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import torch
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


@pytest.mark.parametrize("spread", [0, 0.1, 0.2])
def test_kokoro_sounds_as_with_pytorchs_transform(spread):
    """Both get one source signal. ONNX Runtime does all but its transform."""
    path = FOLDER / "kokoro/model.onnx"
    feeds = dict(np.load(path.with_suffix(".npz")))
    feeds["style"] = np.float32(np.random.default_rng(0).normal(0, spread, (1, 256)))
    model = onnx.load(path.resolve())
    nodes = list(model.graph.node)
    (stft,) = (node for node in nodes if node.op_type == "STFT")
    joined = next(
        n for n in nodes[nodes.index(stft) :] if n.op_type == "Concat" and "Sqrt" in n.input[0]
    )
    names = stft.input[:3]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names)
    signal, step, window = onnxruntime.InferenceSession(model.SerializeToString()).run(names, feeds)
    del model.graph.output[1:]

    fixed = onnx.helper.make_tensor_value_info("signal", onnx.TensorProto.FLOAT, signal.shape)
    model.graph.input.append(fixed)
    stft.input[0] = "signal"
    feeds["signal"] = signal
    (found,) = nnrt.Session(model.SerializeToString()).run(None, feeds)
    bins = torch.stft(
        torch.tensor(signal).reshape(1, -1),
        len(window),
        int(step),
        window=torch.tensor(window),
        center=False,
        return_complex=True,
    )
    joined.input[:] = "magnitude", "phase"
    for name, values in zip(joined.input, (bins.abs(), bins.angle()), strict=True):
        model.graph.initializer.append(onnx.numpy_helper.from_array(values.numpy(), name))
    (expected,) = onnxruntime.InferenceSession(model.SerializeToString()).run(None, feeds)

    def spectrum(sound):
        return abs(np.fft.rfft(sound.reshape(-1, 300) * np.hanning(300)))

    error = np.linalg.norm(spectrum(found) - spectrum(expected))
    assert abs(found.std() / expected.std() - 1) < 0.03
    assert error < 0.05 * np.linalg.norm(spectrum(expected))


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
