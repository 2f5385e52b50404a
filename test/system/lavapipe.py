"""Runs commands on lavapipe, behind test/drivers/vulkan_loader.cc.

That loader runs the validation layer, whose findings fail a test, and plays other GPUs.
"""

import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import ohnn
import pytest
from command import NNRT

BUILD = ohnn.LIBRARY_DIR.parent
# Where lavapipe and the layer are installed. The recent ones also compile faster.
SYSTEM, RECENT = Path("/usr"), ohnn.ROOT / "build/vulkan"
QUICKEST = RECENT if RECENT.exists() else SYSTEM
HERE = Path(__file__).parent
ON_GPU = ("--device", "vulkan")

MARKS = [
    pytest.mark.skipif(not (BUILD / "test/vulkan").exists(), reason="built without Vulkan"),
    pytest.mark.usefixtures("in_empty_folder"),
]


class Gpu:
    """Runs commands on a GPU of some kind, and counts the calls of the last."""

    def __init__(self, kind="", prefix=SYSTEM):
        drivers = prefix / "share/vulkan"
        for name in ("libVkLayer_khronos_validation.so", "libstdc++.so.6"):
            if prefix == RECENT:
                Path(name).symlink_to(prefix / "lib" / name)
        self.log = Path("calls.log").resolve()
        self.environment = {
            "LD_LIBRARY_PATH": f"{BUILD}/test/vulkan:{Path.cwd()}",
            "NNRT_TEST_GPU": kind,
            "NNRT_TEST_GPU_LOG": str(self.log),
            "VK_ICD_FILENAMES": str(next(drivers.glob("icd.d/lvp_icd*.json"))),
            "VK_LAYER_PATH": str(drivers / "explicit_layer.d"),
        }

    def run(self, *command, code=0, **environment):
        self.log.write_text("")
        result = subprocess.run(
            list(map(str, command)),
            capture_output=True,
            encoding="utf-8",
            env=os.environ | self.environment | environment,
        )
        output = result.stdout + result.stderr
        assert result.returncode == code, output
        lines = self.log.read_text().splitlines()
        self.calls = Counter(lines)
        assert not [line for line in lines if line.startswith("finding")][:3]
        return output

    def nnrt(self, *arguments, code=0):
        return self.run(NNRT, *arguments, *ON_GPU, code=code)

    def pytest(self, *arguments, **environment):
        command = sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments
        self.run(*command, NNRT_DEVICES="vulkan", **environment)
        assert self.calls["dispatch"] > 0

    def python(self, text):
        """With ohnn, and a function `load` for model.onnx."""
        head = "import numpy as np, ohnn\nload = lambda: ohnn.Session('model.onnx', 'vulkan')\n"
        return self.run(sys.executable, "-c", head + text, NNRT_DEVICES="vulkan", PYTHONPATH=HERE)
