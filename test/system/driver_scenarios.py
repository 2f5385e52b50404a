"""Apps that meet a driver. test_drivers.py runs each as `driver_scenarios.py NAME`."""

import contextlib
import ctypes
import os
import random
import resource
import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32
from pathlib import Path

import numpy as np
import ohnn
from driver_app import (
    SCENARIOS,
    Runs,
    Tensor,
    X,
    Y,
    check_runs,
    fails,
    hosts,
    model,
    open_files,
    process_state,
    record_log,
    scenario,
    session,
    wait_until,
)
from ohnn import ENUMS, call, handle

DIED = ("died", 42)
ISOLATED = os.environ.get("NNRT_DRIVER_IN_PROCESS") != "1"


def device_id():
    return c_size_t(ohnn.devices()["faulty"])


@scenario(in_process=True)
def runs_a_model():
    name = c_char_p()
    call("OH_NNDevice_GetName", device_id(), byref(name))
    assert name.value == b"faulty_test_v2_3"
    check_runs(session())
    assert len(hosts()) == (1 if ISOLATED else 0)
    with fails("OPERATION_FORBIDDEN", "no float16"):
        session(float16=True)


@scenario()
def the_cpu_needs_no_host():
    check_runs(ohnn.Session(model()))
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss == 0
    assert not hosts()
    assert list(ohnn.devices()) == ["cpu", "reference", "faulty"]
    assert resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss > 0
    assert not hosts()


@scenario()
def listing_starts_no_driver_that_ships():
    del os.environ["NNRT_DRIVER_PATH"]
    check_runs(ohnn.Session(model(), "cpu"))
    has_npu = any(Path("/dev/accel").glob("*"))
    assert has_npu or resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss == 0
    assert not hosts()


@scenario(in_process=True)
def answers_for_each_node_as_the_app_numbered_it():
    made = ohnn.Model()
    x, a, b, c, after_wrong, folded = (made.tensor(np.float32, [4]) for _ in range(6))
    wrong = made.tensor(np.float32, [5])
    made.add("RELU", [a], [b])
    made.add("SIN", [x], [a])
    made.add("COS", [made.constant(np.zeros(4, np.float32))], [folded])
    made.add("MUL", [b, folded], [c])
    made.add("RELU", [x], [wrong])
    made.add("RELU", [wrong], [after_wrong])
    made.finish([x], [c, after_wrong])
    flags, count = POINTER(c_bool)(), c_uint32()
    call("OH_NNModel_GetAvailableOperations", made.handle, device_id(), byref(flags), byref(count))
    assert flags[: count.value] == [True, False, True, True, False, True]


@scenario(in_process=True)
def errors_carry_the_drivers_text():
    made = ohnn.Model()
    x, y = (made.tensor(np.int32, [4]) for _ in range(2))
    made.add("RELU", [x], [y])
    with fails("FAILED", "Relu (node 0): the device has only FLOAT32"):
        session(made.finish([x], [y]))
    with fails("MEMORY_ERROR", "no room on the chip"):
        session(fault="fail_prepare")


@scenario("fail_open", in_process=True)
def a_device_that_does_not_open():
    with fails("UNAVAILABLE_DEVICE", r"no firmware\x0"):
        session()


@scenario("refuse_beyond", in_process=True)
def a_refusal_of_no_node():
    with fails("UNAVAILABLE_DEVICE", "refused node 2 of 2"):
        session()


@scenario(in_process=True)
def lies_fail_only_the_call():
    healthy = session()
    for fault, text in [
        ("no_output", "no result for output 0"),
        ("wrong_shape", "expected FLOAT32 [64], found [2147483647]"),
        ("wrong_output", "there is no output 9"),
        ("claim_twice", "twice"),
    ]:
        with fails("UNAVAILABLE_DEVICE", text):
            session(fault=fault).run(X)
    with fails("FAILED", "goes beyond [64]"):
        session(fault="wide_range")
    with fails("FAILED", "-7"):
        session(b"REPEAT 2", fault="bad_operand")
    check_runs(healthy)


@scenario("offline_only", in_process=True)
def offline_models():
    Path("vendor.om").write_bytes(b"REPEAT 3")
    for source, repeats in [(b"REPEAT 2", 2), (Path("vendor.om"), 3), (b"REPEAT 0", 0)]:
        running = session(source)
        assert running.inputs == [ohnn.TensorInfo("values", np.dtype(np.int32), (-1,))]
        assert running.outputs[0].name == "repeated"
        for length in (1, 1000, 7):
            values = np.arange(length, dtype=np.int32)
            np.testing.assert_array_equal(running.run(values)[0], np.tile(values, repeats))
    with fails("INVALID_PARAMETER", "takes 1 to 1000"):
        running.run(np.zeros(1001, np.int32))
    with fails("UNSUPPORTED", "own format"):
        call("NNRT_SaveCompilation", running.compilation, b"saved.nnrt")
    with fails("FAILED", "expected REPEAT"):
        session(b"junk")
    with fails("FAILED", "only its vendor's own models"):
        session()


@scenario(in_process=True)
def caches_reach_the_driver_intact():
    def build(compilation):
        call("OH_NNCompilation_SetDevice", compilation, device_id())
        call("OH_NNCompilation_Build", compilation)
        running = session()
        running.executor = handle("OH_NNExecutor_Construct", compilation)
        check_runs(running)

    log = record_log()
    for restores in (0, 1):
        with model() as made:
            compilation = handle("OH_NNCompilation_Construct", made.handle)
        call("OH_NNCompilation_SetCache", compilation, b".", 1)
        build(compilation)
        assert log.count("cache intact") == restores
    buffer, size = ctypes.create_string_buffer(1 << 16), c_size_t()
    call(
        "OH_NNCompilation_ExportCacheToBuffer", compilation, buffer, c_size_t(1 << 16), byref(size)
    )
    compilation = handle("OH_NNCompilation_ConstructForCache")
    call("OH_NNCompilation_ImportCacheFromBuffer", compilation, buffer, size)
    build(compilation)
    assert log.count("cache intact") == 2


@scenario("allocate", in_process=True)
def the_driver_works_in_the_memory_that_it_gave_the_app():
    log = record_log()
    check_runs(session(fault="log_files"))
    assert [line.split()[0] for line in log] == ["/memfd:faulty"] * 2


@scenario("allocate_short", in_process=True)
def memory_that_is_too_small():
    with fails(None, "holds 255 bytes"):
        session().run(X)


@scenario("allocate_unsealable", in_process=True)
def memory_that_may_shrink():
    with fails(None, "may shrink"):
        session().run(X)


@scenario()
def the_apps_own_file_is_shared_and_cannot_be_truncated():
    file = os.memfd_create("apps-own")
    os.ftruncate(file, 1 << 16)
    running = session(fault="truncate")
    runs = Runs(running, Tensor(running, "Input", file, 5000))
    runs.run()
    assert "apps-own" in Path(f"/proc/{hosts()[0]}/maps").read_text()
    np.testing.assert_array_equal(runs.x.values, X)
    np.testing.assert_array_equal(runs.y.values, Y)

    # The app may close the descriptor, and the number may come to mean another file.
    runs = Runs(running, Tensor(running, "Input", file), Tensor(running, "Output", file, 512))
    os.dup2(os.memfd_create("another"), file)
    runs.run()
    np.testing.assert_array_equal(runs.y.values, Y)


@scenario()
def the_host_lets_go_of_what_the_app_frees():
    def held():
        return Path(f"/proc/{host}/maps").read_text().count("memfd:"), len(open_files(host))

    inherited = os.open("secret", os.O_CREAT | os.O_WRONLY)
    os.set_inheritable(inherited, True)
    with session() as running:
        (host,) = hosts()
        for _ in range(100):
            check_runs(running)
        assert max(held()) < 10
    assert not any("secret" in name for name in open_files(host))
    wait_until(lambda: held()[0] == 0 and len(list(Path(f"/proc/{host}/task").iterdir())) <= 3)


@scenario()
def more_tensors_than_one_message_has_descriptors():
    made = ohnn.Model()
    inputs, outputs = ([made.tensor(np.float32, [2]) for _ in range(150)] for _ in range(2))
    for x, y in zip(inputs, outputs, strict=True):
        made.add("ADD", [x, x], [y])
    values = np.arange(300, dtype=np.float32).reshape(150, 2)
    np.testing.assert_array_equal(session(made.finish(inputs, outputs)).run(*values), 2 * values)


@scenario()
def a_crash_is_an_error_and_the_next_build_works():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    for fault, text in [("crash_in_run", "signal 6"), ("exit", "status 7"), ("write_input", "")]:
        bystander = session()
        runs = Runs(session(fault=fault))
        with fails("UNAVAILABLE_DEVICE", text):
            runs.run()
        assert runs.events.get_nowait() == ("died", None)
        np.testing.assert_array_equal(runs.x.values, X)
        assert not hosts()
        with fails("UNAVAILABLE_DEVICE", "faulty_driver.so"):
            bystander.run(X)
    with fails("UNAVAILABLE_DEVICE", "signal 6"):
        session(fault="crash_in_prepare")
    runs = Runs(session(fault="crash_in_run"))
    runs.start()
    assert runs.finish() == [DIED, ENUMS["UNAVAILABLE_DEVICE"]]
    check_runs(session())


@scenario("crash_in_query")
def a_crash_while_asked_for_support():
    with fails("UNAVAILABLE_DEVICE", "signal 6"):
        session()


@scenario()
def a_hang_is_a_timeout_and_the_next_build_works():
    runs = Runs(session(fault="hang_in_run"))
    runs.start(timeout_ms=200)
    assert runs.finish() == [DIED, ENUMS["TIMEOUT"]]
    os.environ["NNRT_DRIVER_TIMEOUT_MS"] = "1000"
    with fails("TIMEOUT", "no answer within 1000 ms"):
        session(fault="hang_in_prepare")
    running = session()
    os.kill(hosts()[0], signal.SIGSTOP)
    wait_until(lambda: process_state(hosts()[0])[0] == "T")
    with fails("TIMEOUT"):
        running.run(X)
    assert not hosts()
    del os.environ["NNRT_DRIVER_TIMEOUT_MS"]
    check_runs(session())


@scenario()
def a_long_run_shows_that_it_lives():
    running = session(fault="slow")
    check_runs(running)
    # A limit that the user chose is not put off.
    os.environ["NNRT_DRIVER_TIMEOUT_MS"] = "1500"
    with fails("TIMEOUT", "no answer within 1500 ms"):
        session(fault="slow").run(X)


@scenario("declines", in_process=True)
def a_driver_declines_async_runs_and_caches():
    running = session()
    check_runs(running)
    with fails("OPERATION_FORBIDDEN"):
        Runs(running).start()
    with fails("OPERATION_FORBIDDEN"), model() as made:
        ohnn.CachedSession(made, ".", "faulty")
    assert not list(Path().glob("*.nncache"))


@scenario(in_process=True)
def the_environment_turns_the_fallback_on():
    made = ohnn.Model()
    x, sine, y = (made.tensor(np.float32, [X.size]) for _ in range(3))
    made.add("SIN", [x], [sine])
    made.add("MUL", [sine, x], [y])
    made.finish([x], [y])
    with fails("FAILED", "Sin"):
        session(made)
    os.environ["NNRT_FALLBACK"] = "cpu"
    np.testing.assert_allclose(session(made).run(X)[0], np.sin(X) * X, atol=1e-6)
    with fails("FAILED", "Sin"):
        session(made, fallback="none")


@scenario()
def a_forked_child_gets_a_copy_of_what_a_driver_shares():
    runs = Runs(session())
    runs.run()
    if (child := os.fork()) == 0:
        is_copy = np.array_equal(runs.y.values, Y)
        runs.x.values[:] = 7
        os._exit(not is_copy)
    assert os.waitpid(child, 0)[1] == 0
    runs.y.values[:] = 0
    runs.run()
    np.testing.assert_array_equal(runs.y.values, Y)


@scenario(in_process=True)
def a_driver_that_stops_when_asked_lives_on():
    bystander = session()
    runs = Runs(session(fault="wait_for_stop"))
    for _ in range(2):
        runs.start(timeout_ms=30)
        assert runs.finish() == [ENUMS["TIMEOUT"]]
    runs.start()
    time.sleep(0.05)
    runs.close()
    assert runs.finish() == [ENUMS["FAILED"]]
    check_runs(bystander)


@scenario(in_process=True)
def threads_share_one_host_which_outlives_them():
    def work(_):
        running = session()
        for _ in range(20):
            check_runs(running)
        return running

    with ThreadPoolExecutor(8) as pool:
        sessions = list(pool.map(work, range(8)))
    for running in sessions:
        check_runs(running)
    assert len(hosts()) == (1 if ISOLATED else 0)


@scenario()
def a_forked_child_leaves_the_host_alone():
    running = session()
    if (child := os.fork()) == 0:
        with fails("UNAVAILABLE_DEVICE", "forked"):
            running.run(X)
        running.close()
        check_runs(session())
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
    check_runs(running)


@scenario()
def an_app_that_reaps_all_its_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    with fails("UNAVAILABLE_DEVICE"):
        session(fault="crash_in_run").run(X)
    check_runs(session())


@scenario()
def the_host_ends_with_a_killed_app():
    report, release = os.pipe(), os.pipe()
    if (app := os.fork()) == 0:
        runs = Runs(session(fault="hang_in_run"))
        os.write(report[1], str(hosts()[0]).encode())
        if os.fork() == 0:  # It keeps the app's sockets open.
            os.close(release[1])
            os.read(release[0], 1)
            os._exit(0)
        runs.start()
        time.sleep(0.05)
        os.kill(os.getpid(), signal.SIGKILL)
    os.close(report[1])
    host = int(os.read(report[0], 32))
    assert os.waitpid(app, 0)[1] == signal.SIGKILL
    wait_until(lambda: (process_state(host) or "Z")[0] == "Z")


@scenario("allocate")
def two_hundred_kills():
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    check_runs(session())
    files_before = len(open_files())
    rng = random.Random(6)
    killed = set()

    def kill(delay):
        while not (new := set(hosts()) - killed):
            pass
        time.sleep(delay)
        killed.add(host := new.pop())
        os.kill(host, signal.SIGKILL)

    def work(stack):
        """Pauses before each step, and never ends."""
        yield
        running = stack.enter_context(session())
        yield
        x = stack.enter_context(contextlib.closing(Tensor(running, "Input")))
        y = stack.enter_context(contextlib.closing(Tensor(running, "Output")))
        runs = Runs(running, x, y)
        while True:
            yield
            y.values[:] = 0
            runs.run()
            np.testing.assert_array_equal(y.values, Y)
            runs.start()
            assert runs.finish() in ([0], [DIED, ENUMS["UNAVAILABLE_DEVICE"]])

    for _ in range(200):
        killer = threading.Thread(target=kill, args=[rng.uniform(0, 0.004)], daemon=True)
        first_step = rng.randrange(3)
        try:
            with contextlib.ExitStack() as stack:
                for step, _ in enumerate(work(stack)):
                    if step == first_step:
                        killer.start()
                    elif step > first_step + 2 and not killer.is_alive():
                        break
        except ohnn.Error as error:
            assert error.code in (None, ENUMS["UNAVAILABLE_DEVICE"]), error
            assert "lost the process" in error.text, error
        killer.join()
    assert len(killed) == 200
    check_runs(session())
    assert len(hosts()) == 1
    assert len(open_files()) == files_before


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    SCENARIOS[sys.argv[1]][0]()
