"""The Vulkan driver against ONNX Runtime and NumPy, on several kinds of GPU."""

import sys

import pytest
from lavapipe import HERE, MARKS, QUICKEST, RECENT, SYSTEM, Gpu

pytestmark = MARKS


@pytest.mark.parametrize(
    ("kind", "prefix"),
    [("discrete", QUICKEST), ("minimal,integrated", SYSTEM)],
    ids=["discrete", "minimal"],
)
def test_cases(kind, prefix):
    (gpu := Gpu(kind, prefix)).pytest(HERE / "vulkan_cases.py")
    # Only the recent glslang and lavapipe have cooperative matrices.
    assert (gpu.calls["compile matrices"] > 0) == (prefix == RECENT)


def test_operators_states_and_decoders_with_the_fallback():
    files = [
        HERE / f"test_{name}.py" for name in ("onnx_networks", "onnx_fused", "decoders", "states")
    ]
    Gpu("discrete", QUICKEST).pytest(*files, "-k", "vulkan", NNRT_FALLBACK="cpu")


@pytest.mark.parametrize("float16", [False, True])
def test_every_tile(float16):
    """A device gets few of them by itself."""
    Gpu("discrete,shared=49152,unchecked", QUICKEST).run(
        sys.executable, HERE / "vulkan_tiles.py", int(float16), NNRT_DEVICES="vulkan"
    )
