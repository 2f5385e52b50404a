"""Fixtures for the system tests. NNRT_LIBRARY_DIR names the libraries' folder."""

import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import ohnn
import pytest

pytest.register_assert_rewrite("apps", "command", "lavapipe", "oracle")

# The machine's own GPU would be listed, so unless it is asked for there is only lavapipe.
if not os.environ.get("NNRT_DEVICES"):
    os.environ["VK_ICD_FILENAMES"] = ":".join(map(str, Path("/usr/share/vulkan").glob("*/lvp*")))


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    """A file stays on one worker for its fixtures, but each of these tests takes a minute."""
    if config.getvalue("dist") != "loadfile":
        return None
    from xdist.scheduler import LoadFileScheduling

    class Scheduler(LoadFileScheduling):
        def _split_scope(self, nodeid):
            return nodeid if "test_vulkan_" in nodeid else super()._split_scope(nodeid)

    return Scheduler(config, log)


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test that takes `device` runs on the built-in ones, or on those of NNRT_DEVICES."""
    if "device" in metafunc.fixturenames:
        names = list(ohnn.devices()) if os.environ.get("NNRT_DEVICES") else ["cpu", "reference"]
        assert names, "the library lists no device"
        metafunc.parametrize("device", names)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """Seeded by the test's name, so that it draws the same numbers when run alone."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def memory_path() -> Iterator[Path]:
    """A tmp_path for a test that saves thousands of times, since each save waits for its disk."""
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        yield Path(folder)


@pytest.fixture
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
