"""Runs clang-tidy on the files that have changed since it last passed them.

Usage, from the project's root: clang_tidy.py BUILD_FOLDER FILE...

Nearly all of clang-tidy's time goes to library headers, so sources with the same flags are
checked several to a translation unit. A pass is remembered in the user's cache folder, under a
hash of the source, all its headers, its flags, the configuration, this script and the tool.
"""

import hashlib
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

ROOT = Path.cwd()
PASSES = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "nnrt/clang-tidy"
JOBS = int(os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or len(os.sched_getaffinity(0)))
BATCH_SIZE = 32
# Each file of a family has a private table of such a name.
TABLES = (ROOT / "cmake/tables.txt").read_text(encoding="utf-8").split()
# A Highway kernel is the same text for each SIMD target, so one target is enough.
EXTRA_FLAGS = ("-Wno-unknown-warning-option", "-DHWY_COMPILE_ONLY_STATIC")
# These name the output, GCC's precompiled header and its own flags, which Clang cannot read.
DROPPED_WITH_VALUE = ("-o", "-c", "-include")
DROPPED = ("-fpch-preprocess", "-Winvalid-pch", "-fno-reorder-blocks-and-partition")
ERROR = re.compile(r"^(.+?):\d+:\d+: (?:fatal )?error: ", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    flags: tuple[str, ...]
    reads: frozenset[Path]  # The source itself and every header that it includes.


@cache
def tool(name: str) -> str:
    """A program of the same LLVM release as clang-tidy."""
    return str(Path(shutil.which("clang-tidy") or "clang-tidy").resolve().with_name(name))


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)


def clang_flags(command: str) -> Iterator[str]:
    words = iter(shlex.split(command)[1:])
    for word in words:
        if word in DROPPED_WITH_VALUE:
            next(words)
        elif word not in DROPPED:
            yield word
    yield from EXTRA_FLAGS


def read_sources(build: Path) -> list[Source]:
    flags = {
        Path(entry["file"]): tuple(clang_flags(entry["command"]))
        for entry in json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
        # That leaves out generated sources, and nanobind's in the virtual environment.
        if Path(entry["file"]).is_relative_to(ROOT)
        and not Path(entry["file"]).is_relative_to(ROOT / "build")
    }
    commands = [
        {"directory": str(build), "file": str(path), "arguments": [tool("clang"), *args, str(path)]}
        for path, args in flags.items()
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(commands, database)
        database.flush()
        scan = run(tool("clang-scan-deps"), f"-compilation-database={database.name}", f"-j={JOBS}")
    if scan.returncode != 0:
        sys.exit(scan.stderr)
    sources = []
    for rule in scan.stdout.replace("\\\n", " ").splitlines():
        names = re.findall(r"(?:\\ |\S)+", rule.partition(": ")[2])
        paths = [Path(os.path.normpath(name.replace("\\ ", " "))) for name in names]
        sources.append(Source(paths[0], flags[paths[0]], frozenset(paths)))
    return sorted(sources, key=lambda source: source.path)


def covering(sources: list[Source], files: set[Path]) -> list[Source]:
    """The sources among `files`, and for each header left over, one that includes it."""
    chosen = [source for source in sources if source.path in files]
    left = files.difference(*(source.reads for source in chosen))
    for source in sources:
        if left & source.reads:
            chosen.append(source)
            left -= source.reads
    return chosen


@cache
def digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def settings() -> tuple[str, ...]:
    files = [Path(tool("clang-tidy")), Path(__file__), ROOT / ".clang-tidy"]
    return tuple(map(digest, files + sorted(ROOT.glob("*/.clang-tidy"))))


def pass_marker(source: Source) -> Path:
    # Without the root, so that clones share their passes.
    def portable(text: str) -> str:
        return text.replace(str(ROOT), "")

    contents = sorted(portable(f"{path} {digest(path)}") for path in source.reads)
    key = "\n".join([*settings(), *map(portable, source.flags), *contents])
    return PASSES / hashlib.sha256(key.encode()).hexdigest()


def batches(sources: list[Source]) -> Iterator[list[Source]]:
    groups = defaultdict(list)
    for source in sources:
        groups[source.flags].append(source)
    for group in groups.values():
        for start in range(0, len(group), BATCH_SIZE):
            yield group[start : start + BATCH_SIZE]


def check(batch: list[Source]) -> list[str]:
    """Returns clang-tidy's reports, and remembers the sources that pass."""
    flags = batch[0].flags
    # Inside the checkout, because clang-tidy looks for its configuration above the file.
    with tempfile.NamedTemporaryFile("w", suffix=batch[0].path.suffix, dir=ROOT / "build") as unit:
        for index, source in enumerate(batch):
            for name in TABLES:
                unit.write(f"#undef {name}\n#define {name} {name}{index}  // NOLINT\n")
            unit.write(f'#include "{source.path}"\n')
        unit.flush()
        if len(batch) > 1:
            trial = run(tool("clang"), "-fsyntax-only", "-ferror-limit=0", *flags, unit.name)
            if trial.returncode != 0:
                return [report for part in split(batch, trial.stderr) for report in check(part)]
        result = run(tool("clang-tidy"), "--quiet", unit.name, "--", *flags)

    blamed = blamed_files(result.stdout)
    explained = any(blamed & source.reads for source in batch)
    if result.returncode == 0 or (explained and "clang-diagnostic-error" not in result.stdout):
        for source in batch:
            if not blamed & source.reads:
                pass_marker(source).touch()
    return [result.stdout or result.stderr] if result.returncode != 0 else []


def blamed_files(output: str) -> set[Path]:
    return {Path(os.path.normpath(name)) for name in ERROR.findall(output)}


def split(batch: list[Source], errors: str) -> tuple[list[Source], list[Source]]:
    """Parts sources that do not compile together, as when two use one private name."""
    blamed = blamed_files(errors)
    clashing = [source for source in batch if source.path in blamed]
    if not 0 < len(clashing) < len(batch):
        clashing = batch[len(batch) // 2 :]
    return [source for source in batch if source not in clashing], clashing


def main() -> int:
    build, *files = (Path(argument).resolve() for argument in sys.argv[1:])
    sources = covering(read_sources(build), set(files))
    changed = [source for source in sources if not pass_marker(source).exists()]
    print(f"{len(changed)} of {len(sources)} sources to check", flush=True)
    PASSES.mkdir(parents=True, exist_ok=True)
    status = 0
    with ThreadPoolExecutor(JOBS) as pool:
        for reports in pool.map(check, batches(changed)):
            for report in reports:
                print(report, end="", flush=True)
                status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
