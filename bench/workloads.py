"""What is timed: the same run again and again, or the steps of a decoder."""

import time
from collections.abc import Callable

import numpy as np

from bench.engines import Engine
from bench.job import Array


def seconds_of(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


class Repeats:
    TURN_SECONDS = 0.15

    def __init__(self, engine: Engine) -> None:
        self.engine = engine

    def start(self) -> None:
        for name, value in self.engine.job.feeds.items():
            self.engine.feed(name, value)
        self.engine.run()

    def warm_up(self) -> None:
        self.engine.run()

    def outputs(self) -> list[Array]:
        return [self.engine.output(name).copy() for name in self.engine.job.outputs]

    def turn(self) -> list[float]:
        """The seconds of each run."""
        # The first run refills the processor's caches. That hardly shows in a long one.
        first = seconds_of(self.engine.run)
        times = [first] if first > self.TURN_SECONDS else []
        while sum(times) < self.TURN_SECONDS:
            times.append(seconds_of(self.engine.run))
        return times


class TokenSteps(Repeats):
    """The cache grows from turn to turn, so that each step has shapes not seen before."""

    TURN_STEPS = 12
    MAX_POSITIONS = 1024

    def start(self) -> None:
        super().start()
        self._length: int = self.engine.job.feeds["input_ids"].size

    def warm_up(self) -> None:
        for _ in range(3):
            self._step()

    def turn(self) -> list[float]:
        if self._length + self.TURN_STEPS >= self.MAX_POSITIONS:
            self.start()
        self._step()
        return [seconds_of(self._step) for _ in range(self.TURN_STEPS)]

    def _step(self) -> None:
        engine, position = self.engine, self._length
        self._length += 1
        engine.carry()
        # Not the likeliest token: after a near tie, runtimes would have different inputs.
        engine.feed("input_ids", np.array([[1000 + position]], np.int64))
        engine.feed("position_ids", np.array([[position]], np.int64))
        engine.feed("attention_mask", np.ones((1, self._length), np.int64))
        engine.run()
        engine.output("logits")
