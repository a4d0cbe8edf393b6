"""Keeps a file from optimize_for_mobile loaded in PyTorch, to be timed through `bench.older`.

Importing this does not import PyTorch, which stays out of the process that times.
"""

from collections.abc import Callable, Sequence
from importlib import metadata
from pathlib import Path

from bench.accuracy import Array

_loaded: list[Callable[[], list[Array]]] = []


def start(path: Path, inputs: Sequence[Array], threads: int) -> list[Array]:
    """Returns the outputs."""
    import torch

    from bench import saving

    torch.set_num_threads(threads)  # of XNNPACK's pool too
    network = saving.load(path)
    _loaded[:] = [lambda: saving.run(network, tuple(inputs))]
    return _loaded[0]()


def run_again() -> None:
    _loaded[0]()


def version() -> str:
    return metadata.version("torch")
