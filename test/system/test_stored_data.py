"""Files of earlier releases, and files that meet damage, a kill, a race or a disk that refuses."""

import itertools
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import ohnn
import pytest
from ohnn import ENUMS, CachedSession, Error, Model, Session, call

RELEASED = ohnn.ROOT / "test/data/format1"
NETWORKS = dict(np.load(RELEASED / "networks.npz"))
NOBODY = 65534


def check(session, arrays, case):
    def listed(side):
        keys = (f"{case}/{side}{i}" for i in itertools.count())
        return [arrays[key] for key in itertools.takewhile(arrays.__contains__, keys)]

    with session:
        results = session.run(*listed("input"))
    for result, expected in zip(results, listed("output"), strict=True):
        assert (result.dtype, result.shape) == (expected.dtype, expected.shape), case
        # A quantised result may be one step off.
        step = 1 if case.endswith("_quantized") else 1 / 16 if case == "quantized" else 0
        np.testing.assert_allclose(
            np.float64(result), np.float64(expected), 1e-4, step + 1e-4, err_msg=case
        )


def test_every_operator_of_format_1_still_computes(device):
    arrays = dict(np.load(RELEASED / "operators.npz"))
    cases = [key.removesuffix("/model") for key in arrays if key.endswith("/model")]
    assert len(cases) == 147
    for case in cases:
        check(Session(arrays[f"{case}/model"].tobytes(), device), arrays, case)


@pytest.mark.parametrize("case", ["convnet", "quantized", "control"])
def test_networks_of_format_1_still_compute(device, case):
    session = Session(RELEASED / f"{case}.nnrt", device)
    assert (session.inputs[0].name, session.outputs[0].name) == ("x", "y")
    assert session.inputs[0].shape[0] == -1
    check(session, NETWORKS, case)


@pytest.mark.parametrize("case", ["convnet", "quantized"])
@pytest.mark.parametrize("with_model", [False, True])
def test_a_released_cache_directory_still_serves(tmp_path, case, with_model):
    folder = shutil.copytree(RELEASED / "cache", tmp_path / "cache")
    source = RELEASED / f"{case}.onnx" if with_model else None
    check(CachedSession(source, folder, ModelName=case), NETWORKS, case)
    check(CachedSession(None, folder, ModelName=case), NETWORKS, case)


def test_a_released_cache_buffer_still_serves(device):
    buffer = (RELEASED / "convnet.nncache").read_bytes()
    check(CachedSession(None, buffer, device, ModelName="convnet"), NETWORKS, "convnet")


def damaged(good):
    """Every cut, and every byte with one bit flipped."""
    for at in range(len(good)):
        yield good[:at]
        yield good[:at] + bytes([good[at] ^ 1 << at % 8]) + good[at + 1 :]


def scaling(factor, size=2):
    """A model that multiplies by `factor`, with weights that `cpu` packs."""
    model = Model()
    x, y = (model.tensor(np.float32, [1, size]) for _ in range(2))
    model.add("MATMUL", [x, model.constant(np.eye(size, dtype=np.float32) * factor)], [y])
    return model.finish([x], [y])


def factor_of(session):
    with session:
        (factor,) = np.unique(session.run(np.ones(session.inputs[0].shape, np.float32)))
    return factor


def save(model, path):
    call("NNRT_SaveModel", model.handle, os.fsencode(path))


def test_any_damage_to_a_model_file_or_a_cache_buffer_is_refused():
    for bad in filter(None, damaged((RELEASED / "control.nnrt").read_bytes())):
        with pytest.raises(Error, match="cannot load"):
            Session(bad)
    for bad in filter(None, damaged((RELEASED / "cache/quantized0.nncache").read_bytes())):
        with pytest.raises(Error, match="cannot load"):
            CachedSession(None, bad)


@pytest.mark.parametrize("name", ["0.nncache", "cache_info.nncache"])
def test_any_damage_to_a_cache_causes_a_rebuild(memory_path, name):
    model, file = scaling(3), memory_path / name
    CachedSession(model, memory_path).close()
    good = file.read_bytes()
    for bad in damaged(good):
        file.write_bytes(bad)
        with pytest.raises(Error, match=name):
            CachedSession(None, memory_path)
        assert factor_of(CachedSession(model, memory_path)) == 3
        assert file.read_bytes() == good


def in_child(work):
    """Forks, and gives the child's id. Its exit code is the return code of a call that fails."""
    if child := os.fork():
        return child
    code = 255
    try:
        work()
        code = 0
    except Error as error:
        code = error.code
    finally:
        os._exit(code)


def exit_code(child):
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def test_processes_that_race_on_one_cache_each_get_their_own_model(tmp_path):
    def build_again_and_again(factor):
        model = scaling(factor, 64)
        for _ in range(100):
            assert factor_of(CachedSession(model, tmp_path)) == factor
            assert factor_of(CachedSession(None, tmp_path)) in (2, 3)

    children = [in_child(lambda f=factor: build_again_and_again(f)) for factor in (2, 3)]
    assert [exit_code(child) for child in children] == [0, 0]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["0.nncache", "cache_info.nncache"]


def test_a_process_killed_while_saving_leaves_a_good_file(tmp_path, rng):
    models, path = [scaling(factor, 256) for factor in (2, 3)], tmp_path / "model.nnrt"

    def save_both(model):
        save(model, path)
        CachedSession(model, tmp_path).close()

    def save_forever():
        for model in itertools.cycle(models):
            save_both(model)

    save_both(models[1])
    # A draft that stays behind shows that the kill came in the middle of a save.
    drafts = set()
    for kills in itertools.count():
        drafts.update(tmp_path.glob(".nnrt-*.tmp"))
        if len(drafts) >= 20:
            break
        assert kills < 5000
        child = in_child(save_forever)
        time.sleep(rng.uniform(0, 0.03))
        os.kill(child, signal.SIGKILL)
        assert exit_code(child) == -signal.SIGKILL
        assert factor_of(Session(path)) in (2, 3)
        assert factor_of(CachedSession(None, tmp_path)) in (2, 3)
    save(models[0], path)
    assert not list(tmp_path.glob(".*"))


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o666, 0o444], ids=oct)
def test_a_replaced_file_keeps_its_permissions(tmp_path, mode):
    path = tmp_path / "model.nnrt"
    path.touch()
    path.chmod(mode)
    save(scaling(2), path)
    assert (path.stat().st_mode & 0o777, factor_of(Session(path))) == (mode, 2)


@pytest.mark.parametrize(
    ("file_mode", "folder_mode", "cache_mode"),
    [(0o644, 0o755, 0o644), (0o640, 0o755, 0o640), (0o600, 0o755, 0o600), (0o644, 0o700, 0o600)],
    ids=oct,
)
def test_a_cache_is_no_more_readable_than_its_model(
    memory_path, tmp_path, file_mode, folder_mode, cache_mode
):
    path = memory_path / "model.nnrt"
    save(scaling(2), path)
    path.chmod(file_mode)
    memory_path.chmod(folder_mode)
    assert exit_code(in_child(lambda: (os.umask(0o22), CachedSession(path, tmp_path)))) == 0
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {cache_mode}


@pytest.mark.parametrize("size", [2, 512])
def test_a_model_outlives_whatever_happens_to_its_file(tmp_path, device, size):
    path, other = tmp_path / "model.nnrt", tmp_path / "other.nnrt"
    save(scaling(2, size), path)
    save(scaling(3, size), other)
    first, second = Session(path, device), Session(path, device)
    shutil.copyfile(other, path)
    assert factor_of(first) == 2
    try:
        call("NNRT_SaveCompilation", second.compilation, os.fsencode(other))
        assert factor_of(Session(other)) == 2
    except Error as error:
        assert "overwritten" in error.text
    os.truncate(path, 0)
    assert factor_of(second) == 2


def limit_file_size():
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))


def forbid_writing():
    Path().chmod(0o555)
    if os.geteuid() == 0:
        for path in Path().iterdir():
            os.chown(path, NOBODY, -1)
        os.setuid(NOBODY)


@pytest.fixture
def good_files(tmp_path, monkeypatch):
    """A model file and a cache in the working directory, which must end as they began."""
    monkeypatch.chdir(tmp_path)
    save(scaling(2), "model.nnrt")
    CachedSession(scaling(2), ".").close()
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    yield
    tmp_path.chmod(0o700)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.usefixtures("good_files")
@pytest.mark.parametrize(
    ("obstruct", "model_code", "cache_code"),
    [
        (limit_file_size, "FAILED", "SAVE_CACHE_EXCEPTION"),
        (forbid_writing, "INVALID_PATH", "INVALID_PARAMETER"),
    ],
)
def test_a_folder_that_takes_no_file_keeps_its_old_ones(obstruct, model_code, cache_code):
    def obstructed(work):
        return exit_code(in_child(lambda: (obstruct(), work())))

    old, new = scaling(2), scaling(3, 64)
    assert obstructed(lambda: save(new, "model.nnrt")) == ENUMS[model_code]
    assert obstructed(lambda: CachedSession(new, ".")) == ENUMS[cache_code]
    assert obstructed(lambda: CachedSession(old, ".")) == 0


def test_the_limit_on_files_does_not_bound_a_tensor():
    def run():
        limit_file_size()
        assert factor_of(session) == 2

    session = Session(scaling(2, 1025), "reference")
    assert exit_code(in_child(run)) == 0


# Makes each draft's writes go to /dev/full.
FULL_DISK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

ssize_t write(int fd, const void* data, size_t size) {
  char link[32], path[4096] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  if (readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".nnrt-")) {
    fd = open("/dev/full", O_WRONLY);
  }
  return ((__typeof__(&write))dlsym(RTLD_NEXT, "write"))(fd, data, size);
}
"""


@pytest.mark.usefixtures("good_files")
def test_a_full_disk_keeps_the_old_files(tmp_path_factory):
    shim = tmp_path_factory.mktemp("shim") / "full_disk.so"
    command = ["cc", "-xc", "-shared", "-fPIC", "-o", shim, "-"]
    subprocess.run(command, input=FULL_DISK.encode(), check=True)
    script = """from test_stored_data import *
for write, place in ((save, "model.nnrt"), (CachedSession, ".")):
    with pytest.raises(Error, match="No space left on device"):
        write(scaling(3), place)"""
    settings = {"LD_PRELOAD": str(shim), "PYTHONPATH": str(Path(__file__).parent)}
    subprocess.run([sys.executable, "-c", script], env=os.environ | settings, check=True)
