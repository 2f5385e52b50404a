"""Checks that includes follow the order of the folders, and that every source is built.

Usage, from the project's root: structure.py BUILD_FOLDER FILE...
"""

import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder includes from itself and from earlier rows.
LAYERS = (
    ("interfaces",),
    ("graph",),
    ("ops",),
    ("device/hal",),
    ("device/reference",),
    ("device/plan",),
    ("device/cpu",),
    ("device/gpu", "device/npu"),
    ("frameworks/writer",),
    ("frameworks/compiler",),
    ("frameworks/import",),
    ("frameworks/runtime",),
    ("frameworks/language",),
    ("frameworks/lite",),
    ("frameworks/capi",),
    ("tools", "python"),
    ("test", "bench", "examples"),
)
RANKS = {folder: rank for rank, row in enumerate(LAYERS) for folder in row}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def layer_of(path: Path) -> str | None:
    return next((folder for folder in RANKS if path.is_relative_to(folder)), None)


def include_faults(path: Path) -> Iterator[str]:
    own = layer_of(path)
    if own is None:
        yield f"{path}: its folder has no place in the order of includes"
        return
    for number, line in enumerate(path.read_text(encoding="utf-8").splitlines(), 1):
        if not (match := INCLUDE.match(line)):
            continue
        header = Path(match[1])
        other = layer_of(header)
        if ".." in header.parts:
            yield f"{path}:{number}: name {header} by its path from the project's root"
        elif other and other != own and RANKS[other] >= RANKS[own]:
            yield f"{path}:{number}: {own} may not include from {other}"


def main() -> int:
    build, *files = map(Path, sys.argv[1:])
    commands = json.loads((build / "compile_commands.json").read_text(encoding="utf-8"))
    built = {Path(command["file"]) for command in commands}
    faults = [fault for path in files for fault in include_faults(path)]
    faults += [
        f"{path}: no target builds it; add it to a sources.txt"
        for path in files
        if path.suffix != ".h" and path.resolve() not in built
    ]
    for fault in faults:
        print(fault)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
