"""ncnn, with the model converted from a trace by pnnx."""

import importlib
import subprocess
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from bench.accuracy import Array
from bench.catalog import Model, read_arrays
from bench.decoding import Runner
from bench.engines import Engine
from bench.peers.peer import Converter, Peer

_TYPES = {"float32": "f32", "int64": "i64"}
_NARROW_TYPES = ("fp16_packed", "fp16_storage", "fp16_arithmetic", "bf16_storage")


def _convert(model: Model, _onnx: Path, target: Path) -> None:
    from bench.export import save_timed_trace

    inputs = read_arrays(model.input_path).values()
    shapes = ",".join(f"{list(x.shape)}{_TYPES[x.dtype.name]}".replace(" ", "") for x in inputs)
    program = importlib.import_module("pnnx").EXEC_PATH
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        work = Path(folder)
        save_timed_trace(model, work / "model.pt")
        command = [program, "model.pt", f"inputshape={shapes}", "fp16=0"]
        subprocess.run(command, cwd=work, check=True)
        (work / "model.ncnn.bin").replace(target.with_suffix(".bin"))
        (work / "model.ncnn.param").replace(target)


def _open(ncnn: ModuleType, path: Path, threads: int, gpu: str = "", halves: bool = False) -> Any:
    net = ncnn.Net()
    net.opt.num_threads = threads
    net.opt.use_vulkan_compute = bool(gpu)
    if gpu:
        names = [ncnn.get_gpu_info(i).device_name() for i in range(ncnn.get_gpu_count())]
        net.set_vulkan_device(names.index(gpu))
    for narrow in _NARROW_TYPES:
        setattr(net.opt, f"use_{narrow}", halves and narrow.startswith("fp16"))
    if net.load_param(str(path)) != 0 or net.load_model(str(path.with_suffix(".bin"))) != 0:
        raise RuntimeError("it lacks a layer of the converted model")
    return ncnn, net


def _runner(opened: Any) -> Runner:
    """ncnn has no batch axis, and no integers of 64 bits."""
    ncnn, net = opened
    outputs = sorted(net.output_names())

    def run(feeds: dict[str, Array]) -> list[Array]:
        arrays = [x[0].astype(np.int32) if x.dtype == np.int64 else x[0] for x in feeds.values()]
        with net.create_extractor() as extractor:
            for index, array in enumerate(arrays):
                extractor.input(f"in{index}", ncnn.Mat(array))
            return [np.array(extractor.extract(name)[1])[None] for name in outputs]

    return run


PEER = Peer(
    Engine("ncnn", "ncnn", _open, _runner, ()),
    "ncnn",
    Converter(_convert, ".param", reads_onnx=False),
)


def on_gpu(name: str, halves: bool) -> Engine:
    """Its Vulkan back end, on the GPU of that name."""
    return replace(PEER.engine, loader=partial(_open, gpu=name, halves=halves))
