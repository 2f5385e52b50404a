"""The GN build against CMake's. Only a sample is compiled: all would take as long again."""

import ohnn
import pytest
from apps import BUILD, run

# CMake alone builds these optional drivers.
OPTIONAL = [ohnn.ROOT / "device/gpu", ohnn.ROOT / "device/npu/openvino"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("out")
    run("gn", "gen", f"--root={ohnn.ROOT}", folder)
    return folder


def commands(folder, *targets):
    """The words of the command that compiles each source of the targets, but generated ones."""
    found = {}
    for line in run("ninja", "-C", folder, "-t", "commands", *targets).splitlines():
        words = line.split()
        if " -c " in line:
            source = (folder / line.partition(" -c ")[2].partition(" -o ")[0].strip('"')).resolve()
            if not any(map(source.is_relative_to, [folder, *OPTIONAL])):
                found[str(source.relative_to(ohnn.ROOT))] = words
    return found


@pytest.mark.parametrize(
    ("target", "cmake_targets"),
    [("default", ["products"]), ("unittest", ["nnrt_unittest", "nnrt_api_test"])],
)
def test_no_source_is_missing(out, target, cmake_targets):
    expected = commands(BUILD, *cmake_targets)
    assert "graph/shape.cc" in expected
    missing = sorted(expected.keys() - commands(out, target).keys())
    assert not missing, f"In BUILD.gn, add the folders of these to a target of {target}: {missing}"
    run("ninja", "-C", out, "-n", target)


def test_a_source_of_each_folder_compiles(out):
    folders = (ohnn.ROOT / "folders.txt").read_text().split()
    folders += ["tools/nnrt", "tools/driver_host", "device/npu/emulated", "test/unittest/graph"]
    folders += ["frameworks/capi/lite"]
    built = commands(out, "default", "unittest")
    firsts = [(ohnn.ROOT / folder / "sources.txt").read_text().split()[0] for folder in folders]
    objects = [built[source][built[source].index("-o") + 1] for source in firsts]
    run("ninja", "-C", out, *objects)
    assert all((out / name).stat().st_size for name in objects)


def test_the_kernels_get_the_same_flags(out):
    def flags(folder):
        words = commands(folder, "neural_network_core")["device/cpu/kernels/float/kernels.cc"]
        level = [word for word in words if word.startswith("-O")][-1]
        return {level, *(word for word in words if word.startswith(("-f", "-m", "-std=")))}

    # It only moves cold code. Clang refuses it, and GN cannot tell which compiler it has.
    gcc_only = {"-fno-reorder-blocks-and-partition"}
    assert flags(out) == flags(BUILD) - gcc_only, "Bring the defaults in gn/BUILD.gn into line"
