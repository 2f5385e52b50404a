"""The shared libraries as files: what they export, and how they load."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import ohnn
import pytest

HEADERS = ohnn.ROOT / "interfaces/kits/c"
CORE = ohnn.LIBRARY_DIR / "libneural_network_core.so"
RUNTIME = ohnn.LIBRARY_DIR / "libneural_network_runtime.so"
LITE = ohnn.LIBRARY_DIR / "libmindspore_lite_ndk.so"

LIST_DEVICES = """
ids, count = c.POINTER(c.c_size_t)(), c.c_uint32()
lib.OH_NNDevice_GetAllDevicesID(c.byref(ids), c.byref(count))
for device in ids[: count.value]:
    name = c.c_char_p()
    lib.OH_NNDevice_GetName(c.c_size_t(device), c.byref(name))
    print(name.value.decode().partition("_")[0])
"""


def declared(header):
    code = re.sub(r"//.*", "", (HEADERS / header).read_text())
    return set(re.findall(r"\b((?:OH_AI_|OH_NN|NNRT_)\w+)\(", code))


def exported(library):
    listing = subprocess.check_output(["nm", "-D", "--defined-only", library], text=True)
    return {line.split()[-1] for line in listing.splitlines()}


def run_with(library, script, **settings):
    """Runs `script` in a new process, where `lib` is the only library opened."""
    environment = {k: v for k, v in os.environ.items() if k not in ("NNRT_DEVICES", "NNRT_LOG")}
    opening = "import ctypes as c, sys\nlib = c.CDLL(sys.argv[1])\n"
    return subprocess.run(
        [sys.executable, "-c", opening + script, library],
        env=environment | settings,
        capture_output=True,
        text=True,
        check=True,
    )


def test_each_library_exports_its_headers_and_no_more():
    core = declared("neural_network_runtime/neural_network_core.h")
    runtime = declared("neural_network_runtime/neural_network_runtime.h")
    assert (len(core), len(runtime)) == (50, 25)
    assert exported(RUNTIME) == runtime
    own = declared("nnrt/extensions.h") | declared("nnrt/language.h")
    assert exported(CORE) == core | own | {"NNRT_PrivateRuntimeTable", "NNRT_PrivateLiteTable"}
    lite = [declared(f"mindspore/{name}.h") for name in ("context", "model", "tensor")]
    assert list(map(len, lite)) == [37, 31, 19]
    assert exported(LITE) == set().union(*lite)


@pytest.mark.parametrize("header", sorted(HEADERS.rglob("*.h")), ids=lambda path: path.name)
@pytest.mark.parametrize("compiler", ["cc -xc -std=c11", "c++ -xc++ -std=c++11"])
def test_header_stands_alone(compiler, header):
    flags = ["-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only", f"-I{HEADERS}"]
    result = subprocess.run([*compiler.split(), *flags, header], capture_output=True, check=False)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("library", [CORE, RUNTIME, LITE], ids=["core", "runtime", "lite"])
def test_each_library_opens_alone_after_a_move(library, tmp_path):
    for file in (CORE, RUNTIME, LITE):
        shutil.copy(file, tmp_path)
    script = LIST_DEVICES + "print(open('/proc/self/maps').read(), file=sys.stderr)"
    result = run_with(tmp_path / library.name, script)
    assert "reference" in result.stdout.split()
    folders = {Path(path).parent for path in re.findall(r"/.*libneural_network.*", result.stderr)}
    assert folders == {tmp_path}


def test_closing_leaves_the_code_mapped():
    script = "import _ctypes\n_ctypes.dlclose(lib._handle)\nprint(open('/proc/self/maps').read())"
    assert CORE.name in run_with(RUNTIME, script).stdout


def test_environment_chooses_the_devices():
    result = run_with(CORE, LIST_DEVICES, NNRT_DEVICES="absent,reference", NNRT_LOG="1")
    assert result.stdout.split() == ["reference"]
    assert 'nnrt warning: NNRT_DEVICES: there is no device "absent"' in result.stderr


@pytest.mark.parametrize(
    ("level", "expected"),
    [("", []), ("0", []), ("error", ["error"]), ("warning", ["warning", "error"])],
)
def test_environment_chooses_what_is_printed(level, expected):
    script = LIST_DEVICES + "lib.OH_NNModel_Finish(None)"
    result = run_with(RUNTIME, script, NNRT_DEVICES="absent", NNRT_LOG=level)
    assert re.findall(r"^nnrt (\w+): ", result.stderr, re.M) == expected
