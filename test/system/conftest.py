"""Fixtures for the system tests. NNRT_LIBRARY_DIR names the libraries' folder."""

import zlib
from pathlib import Path

import numpy as np
import ohnn
import pytest

pytest.register_assert_rewrite("apps", "command", "oracle")


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """A test that takes `device` runs once for each listed device, by short name."""
    if "device" in metafunc.fixturenames:
        names = list(ohnn.devices())
        assert names, "the library lists no device"
        metafunc.parametrize("device", names)


@pytest.fixture
def rng(request: pytest.FixtureRequest) -> np.random.Generator:
    """Seeded by the test's name, so that it draws the same numbers when run alone."""
    return np.random.default_rng(zlib.crc32(request.node.name.encode()))


@pytest.fixture
def in_empty_folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
