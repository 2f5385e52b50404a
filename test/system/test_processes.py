"""What the runtime takes from its process, and what a forked child finds."""

import ctypes
import mmap
import os
import resource
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_int, c_int32, c_size_t
from pathlib import Path

import numpy as np
import pytest
from ohnn import Session, call, handle
from onnx import numpy_helper
from onnx_text import load, parse
from test_stored_data import exit_code, in_child

RELU = "(float[N] x) => (float[N] y) { y = Relu(x) }"
CUBE = "(float[N, N] x) => (float[N, N] y) { a = MatMul(x, x) y = MatMul(a, x) }"


def assert_in_child(work):
    assert exit_code(in_child(lambda: (signal.alarm(60), work()))) == 0


def new_tensor(session, length):
    desc = handle("OH_NNExecutor_CreateInputTensorDesc", session.executor, c_size_t(0))
    call("OH_NNTensorDesc_SetShape", desc, byref(c_int32(length)), c_size_t(1))
    tensor = handle("OH_NNTensor_Create", c_size_t(0), desc)
    call("OH_NNTensorDesc_Destroy", byref(desc))
    return tensor


def values_of(tensor, length):
    address = handle("OH_NNTensor_GetDataBuffer", tensor).value
    return np.ctypeslib.as_array((ctypes.c_float * length).from_address(address))


def resident_mib():
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE >> 20


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def test_a_tensor_is_private_until_its_descriptor_is_asked_for():
    tensor = new_tensor(load(RELU), 2)
    values = values_of(tensor, 2)
    values[:] = 1
    assert_in_child(lambda: values.fill(2))
    descriptor = c_int()
    call("OH_NNTensor_GetFd", tensor, byref(descriptor))
    assert values_of(tensor, 2).ctypes.data == values.ctypes.data
    values[1] = 3
    assert np.frombuffer(os.pread(descriptor.value, 8, 0), np.float32).tolist() == [1, 3]
    assert_in_child(lambda: values.fill(4))
    assert values.tolist() == [4, 4]
    call("OH_NNTensor_Destroy", byref(tensor))


def test_tensors_hold_no_descriptors():
    def work():
        session = load(RELU)
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))
        assert len({new_tensor(session, 4).value for _ in range(3000)}) == 3000

    assert_in_child(work)


def test_the_least_shape_of_a_range_runs():
    session = load(RELU)
    least, most, rank = POINTER(c_size_t)(), POINTER(c_size_t)(), c_size_t()
    call(
        "OH_NNExecutor_GetInputDimRange",
        session.executor,
        c_size_t(0),
        *map(byref, (least, most, rank)),
    )
    assert (least[0], most[0]) == (0, 2**31 - 1)
    x, y = new_tensor(session, 0), new_tensor(session, 0)
    call("OH_NNExecutor_RunSync", session.executor, byref(x), c_size_t(1), byref(y), c_size_t(1))
    for tensor in (x, y):
        call("OH_NNTensor_Destroy", byref(tensor))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_child_that_is_forked_during_a_run_runs_too():
    session, done = load(CUBE, threads=3), threading.Event()
    x = 2 * np.eye(300, dtype=np.float32)

    def check():
        np.testing.assert_array_equal(session.run(x)[0], 4 * x)

    def keep_running():
        while not done.is_set():
            check()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(keep_running)
        try:
            for _ in range(30):
                assert_in_child(check)
        finally:
            done.set()
        running.result()


def test_callers_share_the_workers_and_idle_ones_end():
    callers, threads = 12, 4

    def work():
        x, counts = 2 * np.eye(400, dtype=np.float32), []

        def run(session):
            for _ in range(5):
                np.testing.assert_array_equal(session.run(x)[0], 4 * x)
                counts.append(thread_count())

        with ThreadPoolExecutor(callers) as pool:
            list(pool.map(run, [load(CUBE, threads=threads) for _ in range(callers)]))
        assert max(counts) <= callers + max(threads, len(os.sched_getaffinity(0)))
        while thread_count() > 1:
            time.sleep(0.01)

    assert_in_child(work)


def test_a_weight_that_many_nodes_read_is_packed_once():
    chain = " ".join(f"t{i + 1} = MatMul(t{i}, w)" for i in range(60))
    model = parse(f"(float[1, 1024] t0) => (float[1, 1024] t60) {{ {chain} }}")
    model.graph.initializer.append(numpy_helper.from_array(-np.eye(1024, dtype=np.float32), "w"))
    before, session = resident_mib(), Session(model.SerializeToString())
    assert (session.run(np.ones((1, 1024), np.float32))[0] == 1).all()
    assert resident_mib() - before < 60


def test_small_runs_give_back_what_a_large_one_took():
    session = load("""(float[N, 1] x) => (float[N, 1] y) <int64[1] last = {1}> {
        t = Transpose(x) p = MatMul(x, t) e = Erf(p) y = ReduceSum(e, last)
    }""")
    session.run(np.ones((5000, 1), np.float32))
    before = resident_mib()
    for _ in range(3):
        assert session.run(np.float32([[9], [9]]))[0].tolist() == [[2], [2]]
    assert before - resident_mib() > 80
