"""`nnrt bench --profile` and `--trace`. The times must agree with each other, whatever they are."""

import json
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from command import echo_model, nnrt, refusal, report, save_model
from onnx import TensorProto, helper

pytestmark = pytest.mark.usefixtures("in_empty_folder")

HOSTILE = 'a"},{"ph":"X\\ \n\x1b[31m</script> %s 层'


def floats(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)


def two_products(first="first", second="second"):
    nodes = [
        helper.make_node("MatMul", ["a", "b"], ["ab"], first),
        helper.make_node("MatMul", ["ab", "c"], ["y"], second),
    ]
    inputs = [floats("a", 8, 16), floats("b", 16, 32), floats("c", 32, 24)]
    return save_model(nodes, inputs, [floats("y", 8, 24)])


def profile(model, runs=3):
    return report("bench", model, "-d", "cpu", "--runs", runs, "--profile")["profile"]


def trace(model, runs=3):
    result = nnrt("bench", model, "-d", "cpu", "--runs", runs, "--trace", "trace.json")
    assert "By node" not in result.stdout
    return json.loads(Path("trace.json").read_text(encoding="ascii"))["traceEvents"]


def test_rows_describe_their_nodes():
    rows = {row["name"]: row for row in profile(two_products())["nodes"] if row["flops"]}
    found = {name: (r["index"], r["shape"], r["flops"], r["calls"]) for name, r in rows.items()}
    assert found == {
        "first": (0, [8, 32], 2 * 8 * 16 * 32, 1),
        "second": (1, [8, 24], 2 * 8 * 32 * 24, 1),
    }
    assert all(row["operator"] == "MatMul" and row["kernel"] for row in rows.values())


def test_profile_agrees_with_the_trace_of_the_same_runs():
    arguments = "-d", "cpu", "--runs", 4, "--profile", "--trace", "trace.json"
    result = report("bench", two_products(), *arguments)["profile"]
    events = json.loads(Path("trace.json").read_bytes())["traceEvents"]

    def mean_ms(name):
        return sum(event["dur"] for event in events if event["name"] == name) / 4 / 1000

    assert result["run_ms"] == pytest.approx(mean_ms("run"))
    for name in ("first", "second"):
        rows = [row for row in result["nodes"] if row["name"] == name]
        assert sum(row["ms"] for row in rows) == pytest.approx(mean_ms(name))
    for row in result["nodes"]:
        assert row["share"] == pytest.approx(row["ms"] / result["run_ms"])
        assert row["gflops"] * 1e9 * row["ms"] / 1000 == pytest.approx(row["flops"])
    times = [row["ms"] for row in result["nodes"]]
    assert times == sorted(times, reverse=True)
    assert sum(times) + result["other_ms"] == pytest.approx(result["run_ms"])


def test_nodes_follow_each_other_inside_their_run():
    events = trace(two_products(), runs=1)
    run, *nodes = events
    assert {event["ph"] for event in events} == {"X"}
    assert [node["name"] for node in nodes if node["args"]["flops"]] == ["first", "second"]
    edges = [edge for node in nodes for edge in (node["ts"], node["ts"] + node["dur"])]
    nanosecond = 1e-3
    assert all(a < b + nanosecond for a, b in pairwise([0, *edges, run["dur"]]))


def test_recorded_runs_are_limited():
    assert [profile(two_products(), runs)["runs"] for runs in (1, 50)] == [1, 20]


def test_names_stay_text():
    model = two_products(HOSTILE, "")
    assert {event["name"] for event in trace(model)} == {"run", HOSTILE, "MatMul"}
    assert {row["name"] for row in profile(model)["nodes"]} == {HOSTILE, ""}
    table = nnrt("bench", model, "-d", "cpu", "--runs", 1, "--profile").stdout
    assert all(part in table for part in ("%s 层", "MatMul (node 1)", "GFLOP/s", "By kernel"))


def test_a_name_that_is_not_utf8():
    model = Path(two_products("a??z"))
    model.write_bytes(model.read_bytes().replace(b"a??z", b"a\xff\xfez"))
    assert "a\ufffd\ufffdz" in {event["name"] for event in trace(model)}


def test_an_input_that_is_an_output():
    model = echo_model(x=(np.float32, [3]))
    assert all(row["flops"] == 0 for row in profile(model)["nodes"])
    assert trace(model)[0]["name"] == "run"
    assert "outside kernels" in nnrt("bench", model, "--runs", 1, "--profile").stdout


def test_a_device_that_does_not_time_nodes():
    result = nnrt("bench", "-d", "reference", "--runs", 1, "--profile", "--json")
    assert "timed no nodes" in result.stderr
    assert json.loads(result.stdout)["profile"]["nodes"] == []


def test_no_profile_unless_asked():
    assert report("bench", "--runs", 1)["profile"] is None


def test_a_trace_that_cannot_be_written():
    assert "missing/trace.json" in refusal("bench", "--runs", 1, "--trace", "missing/trace.json")
    assert "empty" in refusal("bench", "--trace", "", code=2)
