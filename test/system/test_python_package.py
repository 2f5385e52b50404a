"""The Python package as a whole: its module, stubs, devices, command, backend and manual."""

import re
import shutil
import sys
import unittest
from pathlib import Path

import numpy as np
import ohnn
import onnx
import onnx.backend.test
import pytest
from apps import DIGITS, run
from command import report
from onnx_text import parse

import nnrt
import nnrt.backend

PACKAGE_PATH = Path(nnrt.__file__).parents[1]


def python(*arguments, **settings):
    return run(sys.executable, *arguments, PYTHONPATH=PACKAGE_PATH, **settings)


def test_the_module_exports_only_its_init_function():
    listing = run("nm", "-D", "--defined-only", "--format=just-symbols", nnrt._native.__file__)
    assert listing.split() == ["PyInit__native"]


def test_the_stubs_are_current(tmp_path):
    stubs, fresh = ohnn.ROOT / "python/nnrt/_native.pyi", tmp_path / "_native.pyi"
    python("-m", "nanobind.stubgen", "-q", "-m", "nnrt._native", "-o", fresh)
    assert stubs.read_text() == fresh.read_text(), f"run `cp {fresh} {stubs}`"


def test_lists_the_commands_devices():
    fields = ("name", "api_name", "type", "description")
    expected = [nnrt.Device(*map(entry.get, fields)) for entry in report("devices")["devices"]]
    assert nnrt.devices() == expected
    assert nnrt.Session(DIGITS / "digits.onnx", device=expected[-1]).device == expected[-1].name


def test_starts_the_command():
    assert nnrt.__version__ in python("-m", "nnrt", "--version")
    assert "absent.onnx" in python("-m", "nnrt", "inspect", "absent.onnx", code=1)


def test_a_missing_library_gets_the_apt_command(tmp_path):
    hidden = "-DCMAKE_DISABLE_FIND_PACKAGE_hwy=ON"
    message = run("cmake", "-S", ohnn.ROOT, "-B", tmp_path, hidden, code=1)
    assert "without hwy" in message
    assert re.search(r"^ +sudo .*apt-get install g\+\+ .* libhwy-dev ", message, re.M)


def test_passes_a_sample_of_onnxs_backend_tests():
    """test_onnx_nodes.py has all the cases; these come through onnx's own runner."""
    runner = onnx.backend.test.BackendTest(nnrt.backend, __name__)
    runner.include(
        r"^test_(add|argmax|basic_conv|lstm|split_equal|top_k|Linear|operator_mm).*_cpu$"
    )
    result = runner.test_suite.run(unittest.TestResult())
    assert not result.errors and not result.failures
    assert result.testsRun - len(result.skipped) > 40


def test_backend_runs_models_and_nodes():
    model = parse("(float[N] a, float[N] b) => (float[N] difference) { difference = Sub(a, b) }")
    a, b = np.float32([5, 7]), np.float32([1, 2])
    prepared = nnrt.backend.prepare(model, "reference", threads=1)
    assert prepared.session.device == "reference"
    assert prepared.run([a, b])["difference"].tolist() == [4, 5]
    assert nnrt.backend.run_model(model, {"b": b, "a": a})[0].tolist() == [4, 5]
    assert nnrt.backend.run_node(model.graph.node[0], [b, a])[0].tolist() == [-4, -5]
    with pytest.raises(ValueError, match=r"\['a', 'b'\], found 1"):
        prepared.run(a)


def test_backend_says_what_it_supports():
    assert nnrt.backend.supports_device("CPU") and not nnrt.backend.supports_device("CUDA")
    assert nnrt.backend.is_compatible(parse("(float x) => (float y) { y = Abs(x) }"))
    assert not nnrt.backend.is_compatible(parse("(string x) => (string y) { y = Identity(x) }"))


def test_the_manual_prints_what_it_says(tmp_path):
    """Its Python blocks are one script, and a comment after `print` is the line printed."""
    page = (ohnn.ROOT / "docs/python.md").read_text()
    script = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.M | re.S))
    shutil.copytree(DIGITS, tmp_path / "models/digits")
    expected = re.findall(r"print\(.*\)  # (.*)", script)
    assert expected and python("-c", script, cwd=tmp_path).splitlines() == expected
