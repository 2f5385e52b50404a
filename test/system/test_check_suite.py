"""The built-in suite of `nnrt check`, on sound devices and on drivers with planted faults."""

import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import ohnn
import pytest
from command import nnrt, refusal

pytestmark = pytest.mark.usefixtures("in_empty_folder")

BUILD = ohnn.LIBRARY_DIR.parent
# The faulty driver is the example with a fault. It claims the first two of these cases.
SOME = "-f", "/Relu: FLOAT32 #1 static", "-f", "/Relu: FLOAT32 #2 static", "-f", "/Relu: INT8 #2"


@pytest.fixture(autouse=True)
def drivers(monkeypatch):
    monkeypatch.setenv("NNRT_DRIVER_PATH", f"{BUILD}/test/drivers:{BUILD}/examples/driver")


def faulty(fault, *arguments, code=1, **environment):
    arguments = "check", "--device", "faulty", *arguments
    return nnrt(*arguments, code=code, NNRT_TEST_FAULT=fault, **environment).stdout


def whole_suite(device, *arguments):
    return nnrt("check", "--device", device, *arguments, timeout=600).stdout


def test_the_cpu_passes_with_every_operator():
    found = json.loads(whole_suite("cpu", "--json"))
    assert (found["failed"], found["unsupported"]) == (0, 0)
    operators = found["support"]["operators"]
    manual = (ohnn.ROOT / "docs/operators.md").read_text()
    assert set(operators) == set(re.findall(r"^## (\w+)$", manual, re.MULTILINE))
    standard = {name for name in ohnn.ENUMS if name.startswith("OPS_")}
    assert len(standard) == 108
    checked = {name.upper() for name in operators}
    assert {name[4:].replace("_", "") for name in standard} <= checked
    assert set(operators["Conv2D"]) == {
        *("FLOAT16", "FLOAT32", "FLOAT64", "QINT8", "QUINT8", "dynamic")
    }
    groups = found["support"]["groups"]
    assert list(groups) == ["invalid", "cache", "cancellation", "states", "modes", "threads"]
    assert all(counts["passed"] > 0 for counts in groups.values())


def test_the_example_driver_passes_and_its_matrix_shows_what_it_claims():
    lines = whole_suite("example", "--junit", "out.xml").splitlines()
    assert lines[0] == "Support of example"
    heading, *rows = (line.split() for line in lines[1:5])
    assert [row[0] for row in rows] == ["Add", "Mul", "Relu"]
    relu = dict(zip(heading, rows[2], strict=True))
    assert (relu["f32"], relu["i32"], relu["bool"]) == ("yes", "no", ".")
    assert lines[5].startswith("not claimed: Abs All ")
    assert ["cancellation", "yes"] in [line.split() for line in lines]
    counts = re.fullmatch(r"(\d+) passed, 0 failed, (\d+) unsupported", lines[-1])
    suite = ElementTree.parse("out.xml").find("testsuite")
    assert len(suite) == int(counts[1]) + int(counts[2])
    assert len(suite.findall("testcase/skipped")) == int(counts[2])


def test_a_planted_error_fails_and_can_be_reproduced():
    text = faulty("wrong_answer", *SOME, "--seed", 5, "--save", "saved", "--junit", "out.xml")
    title, message, graph, again, saved, *_ = (line.strip() for line in text.splitlines())
    assert title == "failed: operators/Relu: FLOAT32 #1 static"
    assert "at [1, 6, 2, 4]" in message and "1 of 210 differ; largest error 0.5" in message
    assert graph == "graph: Relu(x FLOAT32 [2, 7, 3, 5]) -> output0 FLOAT32 [2, 7, 3, 5]"
    assert re.search(r"^Relu +FAIL ", text, re.MULTILINE)
    assert text.endswith("\n0 passed, 2 failed, 1 unsupported\n")
    assert again in ElementTree.parse("out.xml").find(".//failure").text

    repeated = nnrt(*shlex.split(again)[2:], code=1, NNRT_TEST_FAULT="wrong_answer").stdout
    assert message in repeated and repeated.endswith("\n0 passed, 1 failed, 0 unsupported\n")

    folder = Path(saved.removeprefix("saved: "))
    x = np.load(folder / "run0_input0.npy")
    np.testing.assert_array_equal(np.load(folder / "run0_expected0.npy"), np.maximum(x, 0))
    nnrt("run", folder / "model.nnrt", folder / "run0_input0.npy", "-o", "y.npy")
    np.testing.assert_array_equal(np.load("y.npy"), np.maximum(x, 0))


@pytest.mark.parametrize("group", ["cache/Relu:", "modes", "threads"])
def test_a_planted_error_fails_the_other_groups(group):
    assert "0 passed, 1 failed" in faulty("wrong_answer", "-f", group)


@pytest.mark.parametrize("in_process", ["0", "1"])
@pytest.mark.parametrize(
    "fault", ["crash_in_prepare", "crash_in_run", "exit", "fail_prepare", "no_work", "write_input"]
)
def test_a_fault_fails_its_case_and_the_suite_goes_on(fault, in_process):
    cases = json.loads(faulty(fault, *SOME, "--json", NNRT_DRIVER_IN_PROCESS=in_process))["cases"]
    assert [case["outcome"] for case in cases] == ["failed", "failed", "unsupported"]
    assert cases[1]["directions"][0].startswith("graph: Relu(x FLOAT32 [67])")


@pytest.mark.parametrize("in_process", ["0", "1"])
def test_a_hang_fails_its_case_and_the_suite_goes_on(in_process):
    arguments = *SOME[2:], "--timeout", 2
    text = faulty("hang_in_run", *arguments, NNRT_DRIVER_IN_PROCESS=in_process)
    assert "it hung" in text and text.endswith("\n0 passed, 1 failed, 1 unsupported\n")


@pytest.mark.parametrize("in_process", ["0", "1"])
@pytest.mark.parametrize(
    ("fault", "in_driver"), [("state", True), ("state_declined", False), ("abi_1_0", False)]
)
def test_a_state_is_kept_by_the_driver_or_for_it(fault, in_driver, in_process):
    arguments = "check", "--device", "faulty", "-f", "states"
    environment = {"NNRT_DRIVER_IN_PROCESS": in_process, "NNRT_LOG": "info"}
    result = nnrt(*arguments, NNRT_TEST_FAULT=fault, **environment)
    assert result.stdout.endswith("\n1 passed, 0 failed, 1 unsupported\n")
    assert ("the driver reads its state" in result.stderr) == in_driver


@pytest.mark.parametrize("in_process", ["0", "1"])
def test_a_state_that_a_run_overwrites_fails(in_process):
    text = faulty("state_one_slot", "-f", "states", NNRT_DRIVER_IN_PROCESS=in_process)
    assert "after a run that was not delivered" in text


def test_a_crash_in_a_state_entry_fails_its_case():
    assert "0 passed, 1 failed" in faulty("crash_in_write_state", "-f", "states")


def test_a_driver_with_some_of_the_state_entries_is_skipped():
    result = nnrt("devices", NNRT_TEST_FAULT="state_no_cut")
    assert "faulty" not in result.stdout and "state" in result.stderr


@pytest.mark.parametrize("in_process", ["0", "1"])
def test_the_emulated_npu_keeps_states(in_process):
    Path("profile").write_text("static_shapes = no")
    arguments = "check", "--device", "npu-emulated", "-f", "states"
    environment = {"NNRT_DRIVER_IN_PROCESS": in_process, "NNRT_EMULATED_PROFILE": "profile"}
    text = nnrt(*arguments, **environment).stdout
    assert text.endswith("\n2 passed, 0 failed, 0 unsupported\n")


def test_invalid_graphs_are_refused_before_a_driver_compiles_them():
    text = faulty("crash_in_prepare", "-f", "invalid/Add:", "--verbose", code=0)
    assert "passed: invalid/Add: output's extent" in text and "expected shape" in text


def test_float16_is_allowed_only_when_it_is_stated():
    sums = "-f", "/Add: FLOAT32 #1 static"
    assert "0 passed, 1 failed" in faulty("float16", *sums)
    assert "computes in float16" in faulty("float16", *sums, "--float16", code=0)
    assert "computes in float16" in faulty("says_float16", *sums, code=0)
    assert "0 passed, 1 failed" in faulty("wrong_answer", *sums, "--float16")


def test_refusals():
    assert '"abacus"; the devices are' in refusal("check", "--device", "abacus")
    assert "matches none" in refusal("check", "--filter", "no such case")
    assert "cannot write" in refusal("check", "--junit", "missing/out.xml")
    assert "excludes" in refusal("check", "cases", "--timeout", 1, code=2)
