"""The wheel that NNRT_WHEEL names, installed in a new environment."""

import itertools
import os
import re
import shutil
import sys
from pathlib import Path

import huggingface_hub
import numpy as np
import onnxruntime
import pytest
import tokenizers
from apps import DIGITS, check_command, run
from ohnn import ROOT
from PIL import Image

WHEEL = Path(os.environ["NNRT_WHEEL"])
# Those that manylinux lets a wheel take from the system.
SYSTEM_LIBRARY = re.compile(r"ld-linux.*|lib(c|dl|gcc_s|m|pthread|rt|stdc\+\+|z)\.so\.\d+")

CLASSIFY = """
import sys, numpy as np, nnrt
images = np.load("images.npy")
session = nnrt.Session(sys.argv[1], device=sys.argv[2], input_shapes={"image": images.shape})
(scores,) = session.run(None, {"image": images})
np.save("scores.npy", scores)
print(*{node.device for node in session.placement()})
"""


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel") / "an environment"
    run(sys.executable, "-m", "venv", "--without-pip", folder)
    python = folder / "bin/python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", WHEEL)
    return folder


@pytest.fixture(scope="module")
def package(prefix):
    (folder,) = prefix.glob("lib/*/site-packages/nnrt")
    return folder


def with_test_packages(package):
    """An environment in which the wheel's nnrt meets the packages of the tests."""
    folders = [path for path in sys.path if path.endswith("site-packages")]
    return {"PYTHONPATH": ":".join([str(package.parent), *folders])}


def test_is_a_small_manylinux_wheel():
    assert "manylinux" in WHEEL.name
    assert WHEEL.stat().st_size < 12_000_000


def test_takes_only_the_basic_libraries_from_the_system(prefix, package):
    files = [path for path in package.rglob("*") if path.is_file()]
    binaries = [path for path in files if path.read_bytes().startswith(b"\x7fELF")]
    assert {"nnrt", "nnrt-driver-host"} < {path.name for path in binaries}
    for binary in binaries:
        for name, path in re.findall(r"(\S+) => (.*?)(?: \(0x.*)?$", run("ldd", binary), re.M):
            assert SYSTEM_LIBRARY.fullmatch(name) or Path(path).is_relative_to(prefix), binary


def test_has_the_notices_of_the_libraries_in_it(package):
    (notices,) = package.parent.glob("ohnnrt-*.dist-info/licenses/libraries")
    libraries = package.parent.glob("ohnnrt.libs/*")
    carried = {re.match("lib[a-z]+(3lame)?", path.name.lower())[0] for path in libraries}
    assert "libabsl" in carried
    carried -= {"libwebpdemux", "libvorbisenc"}  # Parts of libwebp and libvorbis.
    for name in carried | {"libcli11", "nlohmann-json3", "nanobind", "robin-map"}:
        (notice,) = notices.glob(f"{name}*")  # Some of Debian's names end in a number.
        assert "Copyright" in notice.read_text(), name


def test_has_its_types(package):
    assert (package / "py.typed").exists()
    assert (package / "_native.pyi").exists()


def test_takes_onnx_runtimes_place(prefix):
    Path("script.py").write_text(
        "import importlib.metadata, onnxruntime\n"
        "assert importlib.metadata.version('onnxruntime') == onnxruntime.__version__\n"
        "print(onnxruntime.get_build_info())"
    )
    assert run(prefix / "bin/python", "-m", "nnrt.onnxruntime", "script.py").startswith("nnrt ")


def test_command_is_on_the_path(prefix):
    check_command(prefix / "bin/nnrt")
    assert run(prefix / "bin/nnrt", "devices", NNRT_DEVICES="npu-emulated").startswith("npu-emu")


@pytest.mark.parametrize(
    ("name", "tolerance"), [("cpu", 1e-5), ("npu-emulated", 2e-2), ("vulkan", 1e-5)]
)
def test_classifies_digits(prefix, name, tolerance):
    samples = sorted(DIGITS.glob("sample_*.png"))
    images = np.array([[np.asarray(Image.open(path))] for path in samples], np.float32) / 255
    np.save("images.npy", images)
    model = shutil.copy(DIGITS / "digits.onnx", ".")
    assert run(prefix / "bin/python", "-c", CLASSIFY, model, name).split() == [name]
    (expected,) = onnxruntime.InferenceSession(model).run(None, {"image": images})
    np.testing.assert_allclose(np.load("scores.npy"), expected, atol=tolerance)


@pytest.mark.parametrize(
    "order", list(itertools.permutations(["nnrt", "onnx", "onnxruntime"])), ids="-".join
)
def test_shares_a_process(prefix, package, order):
    script = f"""
import {", ".join(order)}, sys, numpy as np
model = onnx.shape_inference.infer_shapes(onnx.load(sys.argv[1])).SerializeToString()
feeds = {{"image": np.linspace(0, 1, 64, dtype=np.float32).reshape(1, 1, 8, 8)}}
ours = nnrt.Session(model).run(None, feeds)
theirs = onnxruntime.InferenceSession(model).run(None, feeds)
np.testing.assert_allclose(ours, theirs, atol=1e-5)
"""
    run(prefix / "bin/python", "-c", script, DIGITS / "digits.onnx", **with_test_packages(package))


def test_example_scores_sentences_as_onnx_runtime_does(prefix, package):
    name = "Xenova/all-MiniLM-L6-v2"
    try:
        for file in ("tokenizer.json", "onnx/model.onnx"):
            Path(Path(file).name).symlink_to(huggingface_hub.hf_hub_download(name, file))
    except OSError as error:
        pytest.skip(f"the hub does not serve {name}: {error}")
    tokenizer = tokenizers.Tokenizer.from_file("tokenizer.json")
    tokenizer.no_padding()
    oracle = onnxruntime.InferenceSession("model.onnx")

    def embed(sentence):
        ids = np.array([tokenizer.encode(sentence).ids])
        feeds = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean = oracle.run(None, feeds)[0][0].mean(0)
        return mean / np.linalg.norm(mean)

    query, far, near = "A cat sleeps.", "Interest rates rose again in March.", "The kitten naps."
    expected = [(pytest.approx(embed(query) @ embed(s), abs=1e-3), s) for s in (near, far)]
    example = [prefix / "bin/python", ROOT / "examples/sentence_similarity.py", query, far, near]
    for model in ([], ["--model", "."]):
        output = run(*example, *model, **with_test_packages(package))
        lines = [line.split(maxsplit=1) for line in output.splitlines()[1:]]
        assert [(float(score), sentence) for score, sentence in lines] == expected
