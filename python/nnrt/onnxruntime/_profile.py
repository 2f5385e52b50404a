"""A session's profile, in the JSON that ONNX Runtime writes for Chrome's tracing."""

import json
import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nnrt import _native
from nnrt._values import decode


class Profile:
    def __init__(self, prefix: str) -> None:
        self.start_ns = time.time_ns()
        self._origin = time.monotonic_ns()
        self._prefix = prefix
        self._events: list[dict[str, Any]] = []

    @contextmanager
    def span(self, name: str) -> Iterator[None]:
        start = time.monotonic_ns()
        yield
        self._add("Session", name, start, time.monotonic_ns())

    def save(self, session: _native.Session) -> str:
        for name, index, operator, kernel, start, end in session.end_profile():
            label = f"{decode(name) or f'{operator}_{index}'}_kernel_time"
            details = {"op_name": operator, "node_index": str(index), "kernel": kernel}
            self._add("Node", label, start, end, provider="CPUExecutionProvider", **details)
        moment = time.strftime("%Y-%m-%d_%H-%M-%S")
        path = f"{self._prefix}_{moment}_{self.start_ns % 10**9:09}.json"
        Path(path).write_text(json.dumps(sorted(self._events, key=lambda event: event["ts"])))
        return path

    def _add(self, category: str, name: str, start: int, end: int, **details: str) -> None:
        self._events.append(
            {
                "cat": category,
                "name": name,
                "ph": "X",
                "pid": os.getpid(),
                "tid": threading.get_native_id(),
                "ts": (start - self._origin) // 1000,
                "dur": (end - start) // 1000,
                "args": details,
            }
        )
