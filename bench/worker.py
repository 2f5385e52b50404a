"""A fresh process for each runtime: none shares another's memory, threads or crash."""

import os
import subprocess
import sys
from multiprocessing import Pipe
from pathlib import Path
from typing import Any, Self

ROOT = Path(__file__).resolve().parents[1]
ANSWER_SECONDS = 120


class WorkerError(Exception):
    """The runtime failed, crashed or hung."""


class Worker:
    def __init__(self, log: Path) -> None:
        self._connection, theirs = Pipe()
        with theirs, log.open("ab") as output:
            self._process = subprocess.Popen(
                [sys.executable, "-m", "bench.probe", str(theirs.fileno())],
                cwd=ROOT,
                # NumPy's own threads would spin beside the runtime's.
                env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
                pass_fds=[theirs.fileno()],
                stdout=output,
                stderr=output,
            )

    def ask(self, method: str, *arguments: object) -> Any:
        """Calls a method of the process's Probe, and returns once its threads are at rest."""
        try:
            self._connection.send((method, arguments))
            if not self._connection.poll(ANSWER_SECONDS):
                self._process.kill()
                raise WorkerError(f"no answer in {ANSWER_SECONDS} s")
            failure, answer = self._connection.recv()
        except (EOFError, ConnectionError):
            raise WorkerError(f"crashed with status {self._process.wait()}") from None
        if failure is not None:
            raise WorkerError(failure)
        return answer

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._connection.close()
