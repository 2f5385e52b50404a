"""An installed tree that has been moved, and the Debian package."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import ohnn
import pytest
from apps import (
    BUILD,
    check_classifier,
    check_command,
    check_image_classifier,
    check_xor,
    run,
    write_project,
)

ON_NPU = ("--device", "npu-emulated", "--shape", "image:1x1x8x8")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first", "--strip")
    return (folder / "first").rename(folder / "moved here")


def files_under(folder):
    return {path.relative_to(folder) for path in folder.rglob("*") if not path.is_dir()}


def test_has_the_public_headers(prefix):
    assert files_under(prefix / "include") == files_under(ohnn.ROOT / "interfaces/kits/c")


def test_no_file_names_where_it_was_built_or_installed(prefix):
    for file in files_under(prefix):
        content = (prefix / file).read_bytes()
        assert bytes(BUILD) not in content, file
        assert bytes(prefix.parent) not in content, file


def test_stripped_libraries_are_under_6_mb(prefix):
    libraries = [prefix / f"lib/libneural_network_{name}.so" for name in ("core", "runtime")]
    assert sum(library.stat().st_size for library in libraries) < 6_000_000


def test_command_runs(prefix):
    check_command(prefix / "bin/nnrt")


def test_needs_its_own_driver_host(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "copy", symlinks=True)
    check_command(copy / "bin/nnrt", *ON_NPU)
    (copy / "lib/nnrt/nnrt-driver-host").unlink()
    run(copy / "bin/nnrt", "run", *ON_NPU, code=1)


def test_older_name_loads(prefix):
    link = prefix / "lib/libneural_network_runtime.z.so"
    assert link.readlink() == Path("libneural_network_runtime.so")
    script = "import ctypes, sys; assert ctypes.CDLL(sys.argv[1]).OH_NNModel_Construct()"
    run(sys.executable, "-c", script, link)


def test_find_package(prefix, tmp_path):
    lines = """
        find_package(nnrt 0.1 REQUIRED)
        add_executable(classify_image classify_image.c)
        target_link_libraries(classify_image PRIVATE nnrt::lite)
    """
    app = write_project(tmp_path, lines)
    shutil.copy(ohnn.ROOT / "examples/classify_image.c", app)
    run("cmake", "-S", app, "-B", app / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", app / "build")
    check_xor(app / "build/xor")
    check_xor(app / "build/xor", NNRT_DEVICES="npu-emulated")
    check_classifier(app / "build/classify_async", tmp_path)
    check_image_classifier(app / "build/classify_image", tmp_path)


def test_example_driver_builds_outside_the_tree_and_passes_the_suite(prefix, tmp_path):
    source = shutil.copytree(ohnn.ROOT / "examples/driver", tmp_path / "driver")
    run("cmake", "-S", source, "-B", source / "build", f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", source / "build")
    command = prefix / "bin/nnrt"
    assert "\nexample " in run(command, "devices", NNRT_DRIVER_PATH=source / "build")
    check = "check", "--device", "example", "--filter", "/Relu: FLOAT32"
    report = run(command, *check, NNRT_DRIVER_PATH=source / "build")
    assert re.match(r"[1-9]\d* passed, 0 failed", report.splitlines()[-1])


def test_pkg_config(prefix, tmp_path):
    packages = {"xor": "nnrt", "classify_async": "nnrt-core", "classify_image": "nnrt-lite"}
    for example, package in packages.items():
        flags = run(
            "pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
        )
        source = shutil.copy(ohnn.ROOT / f"examples/{example}.c", tmp_path)
        run("cc", source, *shlex.split(flags), "-o", tmp_path / example)
    check_xor(tmp_path / "xor", LD_LIBRARY_PATH=prefix / "lib")
    check_classifier(tmp_path / "classify_async", tmp_path, LD_LIBRARY_PATH=prefix / "lib")
    check_image_classifier(tmp_path / "classify_image", tmp_path, LD_LIBRARY_PATH=prefix / "lib")


@pytest.mark.skipif(not shutil.which("dpkg"), reason="only dpkg knows a library's package")
def test_debian_package(prefix, tmp_path):
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", tmp_path)
    (package,) = tmp_path.glob("nnrt_*.deb")
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    usr = tmp_path / "root/usr"
    assert files_under(usr) == files_under(prefix)
    check_command(usr / "bin/nnrt", *ON_NPU)
    check_command(usr / "bin/nnrt", "--device", "vulkan")

    binaries = [usr / f for f in files_under(usr) if (usr / f).read_bytes().startswith(b"\x7fELF")]
    needed = set(re.findall(r"NEEDED +(\S+)", run("objdump", "-p", *binaries)))
    needed -= {binary.name for binary in binaries}
    triplet = run("cc", "-print-multiarch").strip()
    owners = run("dpkg-query", "--search", *(f"*/{triplet}/{name}" for name in needed))
    depends = run("dpkg-deb", "--field", package, "Depends").split(",")
    assert {entry.split()[0] for entry in depends} == set(re.findall(r"^[^:]+", owners, re.M))
    assert "Inst nnrt " in run("apt-get", "--simulate", "install", "--reinstall", package)
