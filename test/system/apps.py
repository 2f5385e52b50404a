"""Builds and runs the C examples outside the checkout, as a user's own programs."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import ohnn
import onnxruntime
import pytest
from PIL import Image

BUILD = ohnn.LIBRARY_DIR.parent
DIGITS = ohnn.ROOT / "models/digits"

# The CMakeLists.txt of the apps; {} is how it gets nnrt.
PROJECT = """
cmake_minimum_required(VERSION 3.22)
project(apps C)
{}
add_executable(xor xor.c)
target_link_libraries(xor PRIVATE nnrt::runtime)
add_executable(classify_async classify_async.c)
target_link_libraries(classify_async PRIVATE nnrt::core)
"""


def run(*command, code=0, cwd=None, **environment):
    """Gives the standard output, or the standard error if the command is to fail."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("NNRT_")}
    result = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        cwd=cwd,
        env=inherited | {name: str(value) for name, value in environment.items()},
    )
    assert result.returncode == code, result.stdout + result.stderr
    return result.stderr if code else result.stdout


def write_project(folder, getting_nnrt):
    folder.mkdir(exist_ok=True)
    for name in ("xor.c", "classify_async.c"):
        shutil.copy(ohnn.ROOT / "examples" / name, folder)
    (folder / "CMakeLists.txt").write_text(PROJECT.format(getting_nnrt))
    return folder


def check_xor(program, **environment):
    expected = [f"{a} XOR {b} = {a ^ b}" for a in (0, 1) for b in (0, 1)]
    assert run(program, **environment).splitlines() == expected


def check_classifier(program, folder, model=DIGITS / "digits.onnx", **environment):
    session = onnxruntime.InferenceSession(DIGITS / "digits.onnx")
    expected = {}
    for sample in sorted(DIGITS.glob("sample_*.png")):
        pixels = np.asarray(Image.open(sample), np.float32)[None, None] / 255
        path = folder / f"{sample.stem}.bin"
        pixels.tofile(path)
        score = session.run(None, {"image": pixels})[0].max()
        expected[path] = (sample.stem[-1], pytest.approx(score, abs=1e-5))
    output = run(program, model, *expected, **environment)
    lines = re.findall(r"^(.*): class (\d+), score (.*)$", output, re.M)
    found = [(Path(path), (digit, float(score))) for path, digit, score in lines]
    assert found and found == list(expected.items())


def check_image_classifier(
    program, folder, model=DIGITS / "digits.onnx", tolerance=1e-5, **environment
):
    session = onnxruntime.InferenceSession(DIGITS / "digits.onnx")
    for digit in "07":
        image = Image.open(DIGITS / f"sample_{digit}.png")
        image.save(folder / "digit.pgm")
        score = session.run(None, {"image": np.float32(image)[None, None] / 255})[0].max()
        output = run(program, model, folder / "digit.pgm", **environment)
        found = re.fullmatch(rf"class {digit}, score (.*)\n", output)
        assert found and float(found[1]) == pytest.approx(score, abs=tolerance)


def check_command(program, *options):
    lines = re.findall(r"^sample_(\d).png: (\d)", run(program, "run", *options), re.M)
    assert lines == [(digit, digit) for digit in "02479"]
