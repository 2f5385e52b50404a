"""Holds the headers and the libraries to the released ABI in test/data/abi.txt."""

import subprocess

import ohnn
import pytest
from test_libraries import CORE, HEADERS, LITE, RUNTIME, exported

LINES = (ohnn.ROOT / "test/data/abi.txt").read_text().splitlines()
RELEASED = [line for line in LINES if not line.startswith("#")]

PREAMBLE = """
#include "mindspore/model.h"
#include "neural_network_runtime/neural_network_runtime.h"
#include "nnrt/extensions.h"
#define SAME __builtin_types_compatible_p
"""


def condition(line):
    kind, name, value = line.split(maxsplit=2)
    if kind == "field":
        (struct, field), (offset, declared) = name.split("."), value.split(maxsplit=1)
        same_type = f"SAME(__typeof__((({struct}*)0)->{field}), {declared})"
        return f"offsetof({struct}, {field}) == {offset} && {same_type}"
    if kind == "size":
        return f"sizeof({name}) == {value}"
    return f"{name} == {value}" if kind == "enum" else f"SAME(__typeof__({name}), {value})"


def complaints(lines):
    asserts = "".join(f'_Static_assert({condition(line)}, "{line}");\n' for line in lines)
    command = ["cc", "-xc", "-std=c11", "-fsyntax-only", f"-I{HEADERS}", "-"]
    return subprocess.run(command, input=PREAMBLE + asserts, capture_output=True, text=True).stderr


def test_the_headers_keep_every_signature_layout_and_value():
    assert complaints(RELEASED) == ""


@pytest.mark.parametrize(
    "line",
    [
        "core OH_NNCompilation_Build OH_NN_ReturnCode (OH_NNModel *)",
        "type NN_OnServiceDied void (*)(int)",
        "size OH_NN_FuseType 4",
        "field OH_NN_Memory.length 0 const size_t",
        "field OH_NN_Memory.length 8 const int64_t",
        "enum OH_NN_FAILED 2",
    ],
)
def test_a_change_would_be_seen(line):
    assert "static assertion failed" in complaints([line])


@pytest.mark.parametrize(
    ("kind", "library"), [("core", CORE), ("runtime", RUNTIME), ("lite", LITE)]
)
def test_each_function_stays_in_its_library(kind, library):
    names = {line.split()[1] for line in RELEASED if line.startswith(kind)}
    assert names and names <= exported(library)
