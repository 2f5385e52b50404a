"""What the scenarios of test_drivers.py share: they play an app that uses the faulty driver."""

import contextlib
import ctypes
import os
import queue
import time
from ctypes import CFUNCTYPE, byref, c_char_p, c_int, c_int32, c_size_t, c_void_p
from pathlib import Path

import numpy as np
import ohnn
from ohnn import ENUMS, call, handle

SCENARIOS = {}
X = np.linspace(-3, 3, 64, dtype=np.float32)
# What `model` computes.
Y = np.maximum(X + np.float32(1), 0) * X


def scenario(fault="", in_process=False):
    """The function runs in a process of its own: isolated and, if asked, in-process too."""

    def register(function):
        for mode in ["0", "1"] if in_process else ["0"]:
            name = function.__name__ + ("-in_process" if mode == "1" else "")
            SCENARIOS[name] = function, {"NNRT_TEST_FAULT": fault, "NNRT_DRIVER_IN_PROCESS": mode}
        return function

    return register


def model(length=X.size):
    made = ohnn.Model()
    x, shifted, y = (made.tensor(np.float32, [length]) for _ in range(3))
    one = made.constant(np.ones(length, np.float32))
    made.add("ADD", [x, one], [shifted], activationtype=np.int8(1))
    made.add("MUL", [shifted, x], [y])
    return made.finish([x], [y])


def session(source=None, **configs):
    return ohnn.Session(source or model(), "faulty", **configs)


def check_runs(running):
    np.testing.assert_array_equal(running.run(X)[0], Y)


@contextlib.contextmanager
def fails(code, text=""):
    """`code` is a return code without its prefix, or None for a call that gives NULL."""
    try:
        yield
    except ohnn.Error as error:
        assert error.code == ENUMS.get(code), error
        assert text in error.text, error
    else:
        raise AssertionError("the call succeeded")


def process_state(pid):
    """The state's letter and the parent, or None if there is no such process."""
    try:
        state, parent = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[:2]
    except (OSError, ValueError):
        return None
    return state, int(parent)


def hosts():
    """This process's children, zombies included."""
    pids = [int(entry.name) for entry in Path("/proc").iterdir() if entry.name.isdigit()]
    return [pid for pid in pids if (process_state(pid) or ("", 0))[1] == os.getpid()]


def open_files(pid="self"):
    targets = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            targets.append(str(link.readlink()))
    return targets


def wait_until(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


_callbacks = []


def callback(function, *argument_types):
    _callbacks.append(CFUNCTYPE(None, *argument_types)(function))
    return _callbacks[-1]


def record_log():
    lines = []
    add = callback(lambda _, __, text: lines.append(text.decode()), c_void_p, c_int, c_char_p)
    ohnn.library().NNRT_SetLogCallback(add, None)
    return lines


class Tensor:
    """An NN_Tensor for an operand of a session: its own memory, or a range of a file."""

    def __init__(self, running, side, file=None, offset=0):
        device = c_size_t(ohnn.devices()["faulty"])
        desc = handle(f"OH_NNExecutor_Create{side}TensorDesc", running.executor, c_size_t(0))
        if file is None:
            self.handle = handle("OH_NNTensor_Create", device, desc)
        else:
            extent = c_size_t(offset + X.nbytes), c_size_t(offset)
            self.handle = handle("OH_NNTensor_CreateWithFd", device, desc, file, *extent)
        call("OH_NNTensorDesc_Destroy", byref(desc))
        address = handle("OH_NNTensor_GetDataBuffer", self.handle).value
        self.values = np.ctypeslib.as_array((ctypes.c_float * X.size).from_address(address))
        self.values[:] = X if side == "Input" else 0

    def close(self):
        call("OH_NNTensor_Destroy", byref(self.handle))


class Runs:
    """Runs a session on two tensors that it keeps, and records the callbacks."""

    def __init__(self, running, x=None, y=None):
        self.session = running
        self.x, self.y = x or Tensor(running, "Input"), y or Tensor(running, "Output")
        self.events = events = queue.Queue()
        done = callback(lambda _, code, *__: events.put(code), c_void_p, c_int, c_void_p, c_int32)
        died = callback(lambda data: events.put(("died", data)), c_void_p)
        call("OH_NNExecutor_SetOnRunDone", running.executor, done)
        call("OH_NNExecutor_SetOnServiceDied", running.executor, died)

    def _call(self, function, *rest):
        operands = byref(self.x.handle), c_size_t(1), byref(self.y.handle), c_size_t(1)
        call(function, self.session.executor, *operands, *rest)

    def run(self):
        self._call("OH_NNExecutor_RunSync")

    def start(self, timeout_ms=0):
        self._call("OH_NNExecutor_RunAsync", timeout_ms, c_void_p(42))

    def finish(self):
        """The callbacks of the run that was started, up to NN_OnRunDone's code."""
        seen = [self.events.get(timeout=30)]
        return seen if isinstance(seen[0], int) else seen + self.finish()

    def close(self):
        for owned in (self.session, self.x, self.y):
            owned.close()
