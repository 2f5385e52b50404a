"""The OpenVINO driver, where it is built: NNRT_WITH_OPENVINO=1."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import ohnn
import onnx
import pytest
from command import NNRT, nnrt, report
from onnx_text import parse

pytestmark = pytest.mark.skipif(
    not (ohnn.LIBRARY_DIR / "nnrt/drivers/nnrt_openvino.so").exists(),
    reason="built without NNRT_WITH_OPENVINO",
)

DEVICE = "openvino-cpu"


def test_is_listed_only_on_request():
    assert DEVICE not in nnrt("devices", NNRT_DEVICES="").stdout
    assert DEVICE in nnrt("devices", NNRT_DEVICES=DEVICE).stdout


@pytest.mark.parametrize("in_process", "01")
def test_cases_through_the_c_api(in_process):
    """A process reads NNRT_DEVICES once, so these need their own."""
    files = [
        Path(__file__).with_name(f"{name}.py") for name in ("openvino_cases", "test_onnx_networks")
    ]
    result = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *files],
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"NNRT_DEVICES": DEVICE, "NNRT_DRIVER_IN_PROCESS": in_process},
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.parametrize("part", ["FLOAT32 #1 static", "INT64 #1 static", "cache/Conv", "cancel"])
def test_passes_a_part_of_the_built_in_suite(part):
    """OpenVINO takes minutes to compile all of it."""
    assert report("check", "--device", DEVICE, "--threads", 1, "--filter", part)["passed"] > 0


def test_the_sample_model_needs_no_fallback():
    model = ohnn.ROOT / "models/digits/digits.onnx"
    assert not report("inspect", model, "--device", DEVICE)["placement"]["needs_fallback"]


def test_keeps_the_eight_shapes_that_were_used_last(in_empty_folder):
    onnx.save(parse("(float[n] x) => (float[n] y) { y = Neg(x) }"), "model.onnx")
    for length in range(1, 10):
        np.save(f"{length}.npy", np.ones(length, np.float32))
    files = [f"{length}.npy" for length in (*range(1, 9), 1, 9, 1, 2)]
    log = nnrt("run", "model.onnx", *files, "--device", DEVICE, NNRT_LOG="info").stderr
    assert "".join(re.findall(r"compiles for the input shapes \[(\d)\]", log)) == "1234567892"


def test_an_installed_tree_has_all_that_it_loads(tmp_path):
    for component in ("runtime", "openvino"):
        install = ["cmake", "--install", NNRT.parents[1], "--component", component]
        subprocess.run([*install, "--prefix", tmp_path / "first"], check=True)
    prefix = (tmp_path / "first").rename(tmp_path / "moved")
    command = [prefix / "bin/nnrt", "run", "--device", DEVICE]
    environment = os.environ | {"LD_DEBUG": "files", "NNRT_DRIVER_IN_PROCESS": "1"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, check=True)
    assert f"{prefix}/lib/nnrt/drivers/openvino/libopenvino_intel_cpu_plugin.so" in result.stderr
    assert str(ohnn.ROOT / "build/openvino") not in result.stderr
