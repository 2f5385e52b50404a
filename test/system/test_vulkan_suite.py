"""The Vulkan driver against `reference`."""

from lavapipe import BUILD, MARKS, ON_GPU, QUICKEST, Gpu

pytestmark = MARKS


def test_passes_the_built_in_suite():
    assert " 0 failed" in Gpu("", QUICKEST).nnrt("check")


def test_random_graphs():
    Gpu("integrated", QUICKEST).run(BUILD / "bin/nnrt_random_graphs", "--graphs", 60, *ON_GPU)
