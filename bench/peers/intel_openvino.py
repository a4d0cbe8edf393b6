"""OpenVINO, which reads the ONNX file itself."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

from bench.accuracy import Array
from bench.decoding import Runner, Step, by_hand
from bench.engines import Engine
from bench.peers.peer import Peer


@dataclass(frozen=True)
class _Uncompiled:
    core: Any
    model: Any
    threads: int

    def compile(self) -> Runner:
        settings = {
            "PERFORMANCE_HINT": "LATENCY",
            "INFERENCE_NUM_THREADS": self.threads,
            "INFERENCE_PRECISION_HINT": "f32",  # otherwise bfloat16, where the processor has it
            "KV_CACHE_PRECISION": "f32",
        }
        request = self.core.compile_model(self.model, "CPU", settings).create_infer_request()
        return lambda feeds: list(
            request.infer(feeds, share_inputs=True, share_outputs=True).to_tuple()
        )


def _open(openvino: ModuleType, path: Path, threads: int) -> _Uncompiled:
    core = openvino.Core()
    return _Uncompiled(core, core.read_model(path), threads)


def _runner(source: _Uncompiled) -> Runner:
    """Fixes the shapes at the first run, since static models are faster."""

    @cache
    def compiled(*shapes: tuple[str, tuple[int, ...]]) -> Runner:
        source.model.reshape({name: list(shape) for name, shape in shapes})
        return source.compile()

    def run(feeds: dict[str, Array]) -> list[Array]:
        return compiled(*((name, array.shape) for name, array in feeds.items()))(feeds)

    return run


def _stepper(source: _Uncompiled) -> Step:
    """Two requests would be needed to share the cache too: one's outputs are the next's inputs."""
    run = source.compile()
    names = [port.any_name for port in source.model.outputs]
    return by_hand(lambda feeds: [array.copy() for array in run(feeds)], names)


PEER = Peer(Engine("OpenVINO", "openvino", _open, _runner, (_stepper,)), "openvino")
