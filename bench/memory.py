"""Measures what loading and running a model adds to a fresh process's peak resident memory."""

import multiprocessing
import resource
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

from bench.catalog import INPUT_NAME
from bench.engines import Engine

_RUNS = 3  # ONNX Runtime settles its memory plan in the second


def peak_growth(engine: Engine, model_path: Path, input_path: Path, threads: int) -> int:
    """Returns bytes, the resident pages of mapped files included."""
    with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as fresh_process:
        return fresh_process.submit(_measure, engine, model_path, input_path, threads).result()


def _measure(engine: Engine, model_path: Path, input_path: Path, threads: int) -> int:
    inputs = {INPUT_NAME: np.load(input_path)}
    engine.module()
    before = _peak_resident_bytes()
    run = engine.load(model_path, threads)
    for _ in range(_RUNS):
        run(inputs)
    return _peak_resident_bytes() - before


def _peak_resident_bytes() -> int:
    if sys.platform == "darwin":
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    # On Linux, ru_maxrss starts from the parent's peak.
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024
