"""Times rival functions in short alternating rounds, so that a noisy machine slows all alike."""

import statistics
import time
from collections.abc import Callable, Sequence

_MIN_ROUNDS = 5
_ROUND_SECONDS = 0.2
_PAUSE_SECONDS = 0.02
_MAX_PAUSES = 100


def interleaved_medians(rivals: Sequence[Callable[[], object]], seconds: float) -> list[float]:
    """Returns each rival's median time in seconds, spending about `seconds` on all together."""
    times: list[list[float]] = [[] for _ in rivals]
    turns = list(zip(rivals, times, strict=True))
    deadline = time.perf_counter() + seconds
    rounds = 0
    while rounds < _MIN_ROUNDS or time.perf_counter() < deadline:
        for rival, its_times in turns:
            _wait_until_idle()
            its_times.extend(_time_round(rival))
        turns.reverse()
        rounds += 1
    return [statistics.median(its_times) for its_times in times]


def seconds_for(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def _time_round(run: Callable[[], object]) -> list[float]:
    run()  # untimed: it wakes the workers and refills the caches that the rival emptied
    times: list[float] = []
    deadline = time.perf_counter() + _ROUND_SECONDS
    while (start := time.perf_counter()) < deadline:
        run()
        times.append(time.perf_counter() - start)
    return times


def _wait_until_idle() -> None:
    """ONNX Runtime's workers spin on after a run, and would take a core from whoever is next."""
    for _ in range(_MAX_PAUSES):
        before = time.process_time()
        time.sleep(_PAUSE_SECONDS)
        if time.process_time() - before < _PAUSE_SECONDS / 10:
            return
    raise RuntimeError("An engine's threads stay busy between runs, so no timing would be fair.")
