"""What a worker process is asked to load and run."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Job:
    runtime: str
    model: Path
    threads: int
    # The folder of nnrt's shared libraries.
    libraries: Path
    feeds: dict[str, Array]
    outputs: list[str]
    # The sizes of the named dynamic dimensions, if every run has the same.
    pinned: dict[str, int] = field(default_factory=dict)
    # For token steps: the input that each output becomes in the next run.
    carried: dict[str, str] = field(default_factory=dict)
    # nnrt's further extension configs.
    configs: dict[str, str] = field(default_factory=dict)
    # nnrt's cache folder. If it is empty it is filled, and else the model is not opened.
    cache: Path | None = None
    # Whether nnrt may compute in float16.
    float16: bool = False
