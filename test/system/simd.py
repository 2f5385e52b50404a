"""A fixture that runs a test on each of Highway's targets that the kernels are built for."""

import ctypes
import platform
from collections.abc import Iterator

import ohnn
import pytest

# The bits of hwy/detect_targets.h. A build has one of the two portable targets.
TARGETS = {"avx512": 1 << 8, "avx2": 1 << 9, "sse4": 1 << 11, "portable": 3 << 61}
# There NEON is the only target, so nothing is chosen and Highway's library is not linked.
ARM = platform.machine() == "aarch64"


def _supported() -> list[str]:
    if ARM:
        return ["neon"]
    supported_targets = ohnn.library()["_ZN3hwy16SupportedTargetsEv"]
    supported_targets.restype = ctypes.c_int64
    return [name for name, bits in TARGETS.items() if bits & supported_targets()]


@pytest.fixture(params=_supported())
def simd_target(request: pytest.FixtureRequest) -> Iterator[None]:
    if ARM:
        yield
        return
    set_supported_targets_for_test = ohnn.library()["_ZN3hwy26SetSupportedTargetsForTestEl"]
    set_supported_targets_for_test(ctypes.c_int64(TARGETS[request.param]))
    yield
    set_supported_targets_for_test(ctypes.c_int64(0))
