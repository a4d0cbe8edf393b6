"""ExecuTorch with its XNNPACK delegate. What that cannot take runs on ExecuTorch's own kernels."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import Any

from bench.catalog import Model, read_arrays
from bench.decoding import Runner
from bench.engines import Engine
from bench.peers.peer import Converter, Peer


def _convert(model: Model, _onnx: Path, target: Path) -> None:
    import torch

    from bench.export import network_of

    exir = importlib.import_module("executorch.exir")
    xnnpack = importlib.import_module("executorch.backends.xnnpack.partition.xnnpack_partitioner")
    inputs = tuple(map(torch.from_numpy, read_arrays(model.input_path).values()))
    program = torch.export.export(network_of(model), inputs)
    lowered = exir.to_edge_transform_and_lower(program, partitioner=[xnnpack.XnnpackPartitioner()])
    target.write_bytes(lowered.to_executorch().buffer)


def _open(runtime: ModuleType, path: Path, threads: int) -> Any:
    runtime._unsafe_reset_threadpool(threads)  # its only way to choose the number of threads
    return runtime._load_for_executorch(str(path))


def _runner(module: Any) -> Runner:
    import torch

    return lambda feeds: [
        result.numpy() for result in module.forward(list(map(torch.from_numpy, feeds.values())))
    ]


PEER = Peer(
    Engine("ExecuTorch", "executorch.extension.pybindings.portable_lib", _open, _runner, ()),
    "executorch",
    Converter(_convert, ".pte", reads_onnx=False),
)
