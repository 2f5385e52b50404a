"""The Vulkan driver against ONNX Runtime and NumPy, on several kinds of GPU."""

import pytest
from lavapipe import HERE, MARKS, QUICKEST, RECENT, Gpu

pytestmark = MARKS


@pytest.mark.parametrize("kind", ["discrete", "minimal,integrated"])
def test_cases(kind):
    Gpu(kind).pytest(HERE / "vulkan_cases.py")


@pytest.mark.skipif(not RECENT.exists(), reason="they need conda-forge's glslang and lavapipe")
def test_cases_with_cooperative_matrices():
    gpu = Gpu("discrete", RECENT)
    gpu.pytest(HERE / "vulkan_cases.py", "-k", "float16 or True")
    assert gpu.calls["compile matrices"] > 0


def test_operators_states_and_decoders_with_the_fallback():
    files = [
        HERE / f"test_{name}.py" for name in ("onnx_networks", "onnx_fused", "decoders", "states")
    ]
    Gpu("discrete", QUICKEST).pytest(*files, "-k", "vulkan", NNRT_FALLBACK="cpu")
