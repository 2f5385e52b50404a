"""The command on models as hubs publish them: open shapes, sound, configs and pipes."""

import io
import json
import re
import subprocess
import wave
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from command import NNRT, echo_model, nnrt, outputs, refusal, report
from onnx import numpy_helper
from onnx_text import parse
from PIL import Image

pytestmark = pytest.mark.usefixtures("in_empty_folder")

PATCHES = "(float[?, ?, ?, ?] x) => (float[] y) { y = Conv<strides=[14, 14]>(x, w) }"


def save(text, **shapes):
    model = parse(text)
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(np.ones(shape, np.float32), name))
    onnx.save(model, "model.onnx")
    return "model.onnx"


def shapes(*arguments):
    return [x["shape"] for x in report("bench", *arguments, "--runs", 1)["inputs"]]


@pytest.mark.parametrize("channels", [1, 3])
def test_an_image_gets_the_channels_that_the_graph_takes(channels):
    model = save(PATCHES, w=(2, channels, 14, 14))
    assert shapes(model) == [[1, channels, 224, 224]]
    assert shapes(model, "--dynamic-size", 28) == [[1, channels, 28, 28]]
    assert report("inspect", model)["measured_shapes"] == [[1, channels, 224, 224]]
    Image.new("RGB", (42, 28), "white").save("white.png")
    np.testing.assert_allclose(
        outputs(model, "white.png")[0], np.full((1, 2, 2, 3), channels * 196), 1e-5
    )


@pytest.mark.parametrize("total", ["total", '"past + new"', "?"])
def test_a_decoders_extents_agree(total):
    text = f"""(int64[B, new] input_ids, float[B, {total}] attention_mask,
            float[B, past, size] past_keys) => (float[] y) {{
        rows = Gather(table, input_ids) keys = Concat<axis=1>(past_keys, rows)
        y = MatMul(attention_mask, keys)
    }}"""
    model = save(text, table=(100, 24))
    assert shapes(model) == [[1, 1], [1, 33], [1, 32, 24]]
    assert shapes(model, "--size", "past_keys:1x7x24") == [[1, 1], [1, 8], [1, 7, 24]]


def test_a_window_needs_a_longer_input():
    (shape,) = shapes(save("(float[?, 1, ?] x) => (float[] y) { y = Conv(x, w) }", w=(1, 1, 400)))
    assert shape[:2] == [1, 1] and shape[2] >= 400


def test_a_shape_that_is_not_found_is_asked_for():
    text = "(float[?, ?] x) => (float[] y) <int64[2] s = {7919, 7}> { y = Reshape(x, s) }"
    assert '--shape "x:1x32"' in refusal("bench", save(text))
    assert shapes("model.onnx", "--shape", "x:1x55433") == [[1, 55433]]


def test_errors_keep_the_files_layout():
    text = """(float[1, ?, ?, ?] x, float[1, 2, ?, ?] skip) => (float[] y) {
        [stem] c = Conv(x, w) [join] y = Concat<axis=1>(c, skip)
    }"""
    model = save(text, w=(2, 5, 1, 1))
    np.save("skip.npy", np.zeros((1, 2, 6, 8), np.float32))
    for channels, cause in [
        (4, 'node 0 "stem".*expected 5 channel.*found 4'),
        (5, r'node 1 "join".*expected shape \[1, \?, 6, 7\], found \[1, 2, 6, 8\]'),
    ]:
        np.save("x.npy", np.zeros((1, channels, 6, 7), np.float32))
        assert re.search(cause, refusal("run", model, "x.npy", "skip.npy"))


def test_inspect_marks_what_is_missing():
    model = save("(float[N, 3] x) => (float[N, 3] y) { a = Relu(x) b = Relu(a) y = local.Odd(b) }")
    text = nnrt("inspect", model).stdout
    assert "x: FLOAT32 [?, 3]" in text and "2 Relu\n" in text and "1 local.Odd  (missing)" in text
    found = report("inspect", model)
    assert found["missing"] == ["local.Odd"] and "local.Odd" in found["refusal"]
    assert report("inspect", echo_model(x=(np.float32, [1])))["refusal"] is None


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("(string[1] x) => (string[1] y) { y = Identity(x) }", "tokenise outside"),
        ("(float[1] x) => (float[1] y) { y = ai.onnx.ml.Scaler(x) }", "scikit-learn"),
    ],
)
def test_a_refusal_says_what_to_do(text, advice):
    assert advice in refusal("run", save(text))


def test_an_ort_file_is_named():
    options = onnxruntime.SessionOptions()
    options.optimized_model_filepath = "model.ort"
    onnxruntime.InferenceSession(echo_model(x=(np.float32, [1])), options)
    assert "use the .onnx file" in refusal("run", "model.ort")


def tone(rate):
    return np.sin(2 * np.pi * 440 * np.arange(rate // 4) / rate) / 2


def write_wav(samples, rate, width=2):
    numbers = np.int64(np.round(samples * 2 ** (8 * width - 1))) + (128 if width == 1 else 0)
    with wave.open("in.wav", "wb") as file:
        file.setparams((samples[0].size, width, rate, 0, "NONE", ""))
        file.writeframes(numbers.reshape(-1, 1).view(np.uint8)[:, :width].tobytes())
    return "in.wav"


@pytest.mark.parametrize("width", [1, 2, 3, 4])
@pytest.mark.parametrize("shape", [["N"], ["B", "N"], [1, 1, "N"], [1, "N", 1]])
def test_wav_input(width, shape):
    stereo = np.stack([tone(8000) + 0.25, tone(8000) - 0.25], 1)
    (y,) = outputs(echo_model(x=(np.float32, shape)), write_wav(stereo, 8000, width))
    assert y.shape == tuple(2000 if extent == "N" else 1 for extent in shape)
    np.testing.assert_allclose(y.ravel(), tone(8000), 0, max(2 ** (1 - 8 * width), 1e-7))


@pytest.mark.parametrize("rate", [8000, 44100])
def test_wav_input_takes_the_models_rate(rate):
    Path("preprocessor_config.json").write_text('{"sampling_rate": 16000}')
    arguments = echo_model(x=(np.float32, ["N"])), write_wav(tone(rate), rate)
    np.testing.assert_allclose(outputs(*arguments)[0][400:-400], tone(16000)[400:-400], 0, 2e-4)
    assert outputs(*arguments, "--rate", 12000)[0].shape == (3000,)


def test_bad_wav_input():
    model, whole = (
        echo_model(x=(np.float32, [1, "N"])),
        Path(write_wav(tone(8000), 8000)).read_bytes(),
    )
    for content, cause in [(whole[:-100], "cut short"), (whole[:20], "damaged")]:
        Path("bad.wav").write_bytes(content)
        assert cause in refusal("run", model, "bad.wav")
    assert "2000 samples" in refusal("run", echo_model(x=(np.float32, [1, 80, 3000])), "in.wav")


def test_wav_output():
    np.save("x.npy", np.float32([[0, 0.5, -0.25, 7, -7]]))
    arguments = "run", echo_model(x=(np.float32, [1, "N"])), "x.npy", "-o", "y.wav"
    assert "--rate" in refusal(*arguments)
    Path("model.onnx.json").write_text('{"audio": {"sample_rate": 22050}}')
    nnrt(*arguments)
    with wave.open("y.wav") as file:
        assert file.getparams()[:3] == (1, 2, 22050)
        assert np.frombuffer(file.readframes(9), np.int16).tolist() == [
            0,
            16384,
            -8192,
            32767,
            -32768,
        ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_labels_of_a_config(encoding):
    labels = {str(i): f"猫 {i}" for i in range(12)}
    Path("config.json").write_text(
        json.dumps({"id2label": labels}, ensure_ascii=False, indent=1), encoding
    )
    np.save("x.npy", np.eye(12, dtype=np.float32)[10:11])
    arguments = "run", echo_model(x=(np.float32, [1, 12])), "x.npy", "-l", "config.json", "-k", 1
    assert ": 猫 10 (" in nnrt(*arguments).stdout
    Path("config.json").write_text("// A note.\n" + json.dumps({"id2label": labels}), encoding)
    assert ": 猫 10 (" in nnrt(*arguments).stdout
    for text, cause in [
        ('{"a": 1}', "id2label"),
        ('{"a": ', "not valid JSON"),
        ('{"id2label": {"x": "a"}}', '"x"'),
    ]:
        Path("config.json").write_text(text, encoding)
        assert cause in refusal(*arguments)


def test_npz_output():
    arrays = {"a": np.float32([[1, 2]]), "层/b": np.int64([7]), "../c": np.uint8([])}
    model = echo_model(**{name: (x.dtype, x.shape) for name, x in arrays.items()})
    np.savez("in.npz", **arrays)
    nnrt("run", model, "in.npz", "-o", "out.npz")
    saved = np.load("out.npz")
    assert list(saved) == ["a_out", "层/b_out", "output2____c_out"]
    for found, expected in zip(saved.values(), arrays.values(), strict=True):
        np.testing.assert_array_equal(found, expected, strict=True)
    nnrt("run", model, "in.npz", "-o", "in.npz", code=1)


def test_pipes_and_names_that_look_like_options():
    model, x = echo_model(x=(np.float32, [2])), np.float32([1, 2])
    np.save("-x.npy", x)
    Path(model).rename("-m")
    for line in (
        f"'{NNRT}' run -o - -- -m -x.npy",
        f"cat ./-x.npy | '{NNRT}' run ./-m - -o -",
        f"cat ./-x.npy | '{NNRT}' run <(cat ./-m) x=/dev/stdin -o /dev/stdout | cat",
    ):
        piped = subprocess.check_output(["bash", "-c", line], timeout=60)
        np.testing.assert_array_equal(np.load(io.BytesIO(piped)), x, strict=True)
    assert "inputs:" in nnrt("inspect", "--", "-m").stdout
