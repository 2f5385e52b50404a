"""nnrt inside another CMake project."""

import json
import os
import shutil
from pathlib import Path

import ohnn
import pytest
from apps import check_classifier, check_xor, run, write_project

CCACHE_SLOPPINESS = "pch_defines,time_macros,include_file_mtime,include_file_ctime"


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A Git repository of the sources as they are now, committed or not."""
    folder = tmp_path_factory.mktemp("repository")
    run("git", "init", folder)
    git = ["git", f"--git-dir={folder}/.git", f"--work-tree={ohnn.ROOT}"]
    run(*git, "add", "--all", cwd=ohnn.ROOT)
    author = ["-c", "user.name=test", "-c", "user.email=test", "-c", "commit.gpgsign=false"]
    run(*git, *author, "commit", "--no-verify", "--message=sources")
    run(*git, "tag", "--no-sign", "tested")
    return folder


def configure(app, *options):
    """Gives the words of each file's compile command."""
    run("cmake", "-S", app, "-B", app / "build", "-DCMAKE_EXPORT_COMPILE_COMMANDS=ON", *options)
    commands = json.loads((app / "build/compile_commands.json").read_text())
    return {Path(entry["file"]): entry["command"].split() for entry in commands}


def test_add_subdirectory_leaves_the_parent_alone(tmp_path):
    own_targets = "add_library(own own.cc)\nadd_custom_target(products)"
    lines = f"enable_language(CXX)\n{{}}\n{own_targets}"
    app = tmp_path / "app"

    def settings(getting_nnrt):
        shutil.rmtree(app, ignore_errors=True)
        write_project(app, lines.format(getting_nnrt))
        (app / "own.cc").touch()
        commands = configure(app)
        cache = (app / "build/CMakeCache.txt").read_text().splitlines()
        prefixes = ("CMAKE_BUILD_TYPE", "CMAKE_C_", "CMAKE_CXX_", "CMAKE_INSTALL_", "CPACK_")
        return commands, [line for line in cache if line.startswith(prefixes)]

    stand_ins = [f"add_library(nnrt::{name} INTERFACE IMPORTED)" for name in ("core", "runtime")]
    plain_commands, plain_cache = settings("\n".join(stand_ins))
    commands, cache = settings(f'add_subdirectory("{ohnn.ROOT}" nnrt)')

    assert cache == plain_cache
    assert commands[app / "own.cc"] == plain_commands[app / "own.cc"]
    headers = f"-I{ohnn.ROOT}/interfaces/kits/c"
    assert set(commands[app / "xor.c"]) == {*plain_commands[app / "xor.c"], headers}
    # The parent names no build type.
    assert "-O2" in commands[ohnn.ROOT / "device/cpu/kernels/float/kernels.cc"]
    run("cmake", "--install", app / "build", "--prefix", tmp_path / "prefix")
    assert not (tmp_path / "prefix").exists()


def test_fetch_content_builds_and_runs(repository, tmp_path):
    # With these folders, and Make, which compiles from the subproject's own, the commands are
    # those of build/release, and ccache has their results.
    source = tmp_path / "nnrt"
    fetch = f"""
        include(FetchContent)
        FetchContent_Declare(nnrt GIT_REPOSITORY "{repository.as_uri()}" GIT_TAG tested
          SOURCE_DIR "{source}" BINARY_DIR "{source}/build/release"
          PATCH_COMMAND mkdir -p build/release)
        FetchContent_MakeAvailable(nnrt)
    """
    app = write_project(tmp_path / "app", fetch)
    options = ["-DCMAKE_RULE_MESSAGES=OFF"]
    if shutil.which("ccache"):
        options.append("-DCMAKE_CXX_COMPILER_LAUNCHER=ccache")
    configure(app, "-GUnix Makefiles", "-DCMAKE_BUILD_TYPE=Release", *options)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL", len(os.sched_getaffinity(0)))
    cached = {"CCACHE_BASEDIR": source, "CCACHE_SLOPPINESS": CCACHE_SLOPPINESS}
    run("cmake", "--build", app / "build", "--parallel", jobs, **cached)
    check_xor(app / "build/xor")
    check_xor(app / "build/xor", NNRT_DEVICES="npu-emulated")
    check_classifier(app / "build/classify_async", tmp_path)
