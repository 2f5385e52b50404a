"""The benchmark's arithmetic, and its checks of the runtimes. Nothing here depends on a time."""

from dataclasses import replace

import numpy as np
import ohnn
import onnx
import onnx.parser
import pytest
from numpy.testing import assert_array_equal

from bench.results import Record, Results
from bench.sections import compare
from bench.suite import Suite, largest_error
from bench.tables import markdown

# Its cache is the positions that it has seen.
DECODER = """(
    int64[1, new] input_ids, int64[1, total] attention_mask, int64[1, new] position_ids,
    float[1, past] "past_key_values.0") => (float[1, new] logits, float[1, total] "present.0") {
  logits = Cast<to = 1>(position_ids)
  "present.0" = Concat<axis = 1>("past_key_values.0", logits)
}"""


@pytest.fixture
def suite(tmp_path):
    return Suite(tmp_path, ohnn.LIBRARY_DIR.parent, tmp_path, ["nnrt", "onnxruntime"], 2, {})


def save(path, graph):
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> g {graph}'), path)


def test_token_steps_grow_the_cache(suite):
    save(suite.model("distilgpt2_step"), DECODER)
    jobs = suite.for_each_runtime(suite.job("distilgpt2_step"), 1)
    with suite.enter("float32", "distilgpt2_step", jobs) as entries:
        suite.race(list(entries.values()))
        for entry in entries.values():
            assert entry.record.failure is None
            _, cache = entry.worker.ask("outputs")
            assert cache.size > 64 + 2 * 12
            assert_array_equal(cache, [np.arange(cache.size)])


def test_wrong_and_failing_runtimes_get_no_time(suite):
    for name, op in (("encoder", "Abs"), ("other", "Neg")):
        save(suite.models / f"{name}.onnx", f"(float[1, 9] x) => (float[1, 9] y) {{ y = {op}(x) }}")
    (suite.models / "broken.onnx").write_text("no model")
    job = suite.job("encoder")
    jobs = suite.for_each_runtime(job, 1) | {
        name: replace(job, model=suite.models / f"{name}.onnx") for name in ("other", "broken")
    }
    with suite.enter("float32", "encoder", jobs) as entries:
        compare(entries)
        suite.race(list(entries.values()))
    assert [len(entry.record.turns_ms) for entry in entries.values()] == [2, 2, 0, 0]
    assert entries["other"].record.failure.startswith("wrong")
    assert "broken.onnx" in entries["broken"].record.failure


@pytest.mark.parametrize("output", [[1, np.nan], [1, np.inf], [[1, 2]]])
def test_nan_infinity_and_a_wrong_shape_are_errors(output):
    assert largest_error([np.array(output)], [np.array([1.0, 2.0])]) == 1


def test_work_is_counted_from_the_shapes(suite):
    graph = """(float[1, 4, 8, 8] x, float[6, 2, 3, 3] w, float[6, 5] m) => (float[1, 6, 6, 5] y) {
      c = Conv<group = 2>(x, w)
      y = MatMul(c, m)
    }"""
    save(suite.model("encoder"), graph)
    assert suite.work("encoder") == {
        "flops": 2 * (6 * 6 * 6) * (2 * 3 * 3) + 2 * (6 * 6 * 5) * 6,
        "weight_bytes": 4 * (6 * 2 * 3 * 3 + 6 * 5),
    }


def test_tables_show_means_and_failures(tmp_path):
    times = {
        "resnet18": {"nnrt": 1, "onnxruntime": 8, "mnn": 2},
        "resnet50": {"nnrt": 4, "onnxruntime": 2, "mnn": 1},
    }
    results = Results()
    for case, row in times.items():
        results.replace([Record("float32", case, name, 1, {"ms": ms}) for name, ms in row.items()])
    results.records[-1].failure = "wrong: `a`\n# b"
    results.save(tmp_path / "results.json")
    text = markdown(Results.load(tmp_path / "results.json"))
    assert "| ResNet-50 | 4.00 / - | 2.00 / - | wrong / - | 0.50x / - | 0.50x / - |" in text
    assert "| 2.00x / - (0 of 2) | 1.00x / - (0 of 2) |" in text
    assert "- mnn, ResNet-50: `wrong: 'a' # b`" in text
    assert "| yes |" not in text


def test_a_new_row_replaces_the_whole_old_one():
    results = Results(records=[Record("float32", "encoder", "mnn", 1), Record("idle", "a", "", 2)])
    results.replace([Record("float32", "encoder", "nnrt", 1)])
    assert [record.entrant for record in results.records] == ["", "nnrt"]
